#!/usr/bin/env bats
# The limits of tensorutils(7): input at a limit is read, and input past it is refused at once.

load lib/common

setup() {
    common_setup
    [[ -n ${TENSORUTILS_SANITIZED:-} ]] || export LITTLE='prlimit --as=120000000'
}

@test "arrays: axes, sizes, tags and headers" {
    py <<'END'
import json, os, struct
tinfo = os.environ.get("LITTLE", "") + " tinfo"
def npy(shape, size=128):
    header = repr({"descr": "|u1", "fortran_order": False, "shape": shape}).encode().ljust(size)
    return b"\x93NUMPY\2\0" + struct.pack("<I", size) + header + b"\7"
def safetensors(shape):
    header = json.dumps({"w": {"dtype": "U8", "shape": shape, "data_offsets": [0, 1]}}).encode()
    return struct.pack("<Q", len(header)) + header + b"\7"
def noted(size):
    return tsr.write(tsr.Record(np.ones(1), {"note": ["x" * (size - len("12345678note\0\0"))]}))
for make in (npy, safetensors, lambda shape: tsr.write(np.ones(shape))):
    assert array("tcat", make((1,) * 8)).ndim == 8
    assert "8" in refused(tinfo, make((1,) * 9))
assert "8 axes" in refused("tgen ones 1x1x1x1x1x1x1x1x1", status=2)
assert "2^63" in refused(tinfo, npy((1 << 32, 1 << 31)))
assert run("tcat", noted(16 << 20)) == noted(16 << 20)
assert "at most" in refused(tinfo, noted((16 << 20) + 1))
assert array("tcat", npy((), 1 << 20)) == 7
assert "at most 1048576" in refused(tinfo, npy((), (1 << 20) + 1)[:200])
assert "cut off" in refused(tinfo, struct.pack("<Q", 100_000_000) + b'{"w": ')
assert "at most 100" in refused(tinfo, struct.pack("<Q", 100_000_001) + b'{"w": ')
END
}

@test "images: sides and header lines" {
    py <<'END'
import os
tinfo, side = os.environ.get("LITTLE", "") + " tinfo", 1 << 24
def y4m(width, length=0):
    return (f"YUV4MPEG2 W{width} H1 Cmono X".ljust(length - 1, "x") + "\nFRAME\n").encode()
for head in (y4m, lambda width: f"P5 {width} 1 255\n".encode()):
    assert f"[1,{side}]".encode() in run(tinfo, head(side) + bytes(side))
    assert str(side) in refused(tinfo, head(side + 1))
assert array("tcat", y4m(1, 64 << 10) + b"\7") == 7
assert "line" in refused(tinfo, y4m(1, (64 << 10) + 1) + b"\7")
assert array("tgen ones 1x65500 --dtype u8 --to jpeg | tcat").shape == (1, 65500)
assert "65500" in refused("tgen ones 1x65501 --dtype u8 --to jpeg")
END
}

@test "a line of a table may hold a million numbers, but its length is limited" {
    needs_plain_build
    tgen uniform 1x1000000 --dtype f64 -o wide.tsr
    tcat wide.tsr --to csv | tcmp - wide.tsr
    fails 1 'never closed' tinfo < <(printf 'a,b\n1,2\n3,"' && yes)
    ulimit -v 900000
    fails 1 '256 MiB' tinfo < <(tr '\0' 1 </dev/zero)
}

@test "calibrations: size, nesting and cameras" {
    py <<'END'
import json, os
vvoxel = os.environ.get("LITTLE", "") + " vvoxel -j2 --grid 4 --voxel 1 --center 0,0,-9 --cameras rig"
def camera(index):
    return {"name": f"c{index}", "position": [index / 1000, 0, 0], "fov": 1, "width": 8, "height": 8,
            "rotation": np.eye(3).tolist()}
def with_rig(text, check, count=2):
    open("rig", "w").write(text)
    lit = [tsr.Record(np.full((8, 8), 9, "u1"), {"camera": [f"c{i}"], "frame": [0]}) for i in range(count)]
    return check(vvoxel, tsr.write(*lit))
def native(count, depth=1):
    nest = "[" * (depth - 1) + "]" * (depth - 1) or "0"
    return f'{{"note": {nest}, "cameras": {json.dumps([camera(i) for i in range(count)])}}}'
def grid(command, stream):
    done = attempt(command, stream)
    assert done.returncode == 0, done.stderr
    return tsr.read(done.stdout)[0].array
assert (with_rig(native(1024), grid, 1024) == 9).all()
assert "more than 1024 cameras" in with_rig(native(1025), refused)
assert (with_rig(native(2, 2048), grid) == 9).all()
assert "depth" in with_rig(native(2, 2049), refused)
assert "no camera" in with_rig("[a]\nb = " + "[" * 31 + "]" * 31, refused)
assert "more than 32 deep" in with_rig("[a]\nb = " + "[" * 32 + "]" * 32, refused)
open("rig", "w").write('[{"image_file": "a.png"}')
os.truncate("rig", (256 << 20) + 1)
assert "256 MiB" in refused(vvoxel, tsr.write())
assert "256 MiB" in refused(os.environ.get("LITTLE", "") + " tinfo rig")
END
}

@test "shards and workers" {
    tgen eye 3x3 -o a.npy
    tshard -n 16777216 -i 16777215 a.npy -o last.tsr
    fails 1 'shard 0 .*missing|missing.*shard 0' tgather last.tsr
    fails 2 'at most 16777216' tshard -n 16777217 a.npy
    tshard -n 2 a.npy | trun -n 1024 -- tcat | tgather | tcmp - a.npy
    fails 2 '1024' trun -n 1025 -- tcat
}
