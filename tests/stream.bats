#!/usr/bin/env bats
# The stream: our reader and writer against the second ones in tests/lib/tsr.py, and against damage.

load lib/common

@test "the stored streams of version 1 are read completely by both readers" {
    py "$ROOT/tests/data/tsr" <<'END'
import glob, os
from samples import SAMPLES
assert sorted(map(os.path.basename, glob.glob(sys.argv[1] + "/*"))) == sorted(f"{n}.tsr" for n in SAMPLES)
for name, expected in SAMPLES.items():
    path = f"{sys.argv[1]}/{name}.tsr"
    for got in (tsr.read(open(path, "rb").read()), records(f"tcat {path}")):
        assert len(got) == len(tsr.read(expected)), name
        for ours, known in zip(got, tsr.read(expected)):
            same(ours.array, known.array)
            ours.tags = {key: value for key, value in ours.tags.items() if value != [path]}
            ours.array = known.array = None
            assert ours == known, (name, ours, known)
END
}

@test "the files that release 0.1.0 wrote open with the values and tags that it saw in them" {
    cd "$ROOT/tests/data/tsr-0.1.0"
    for file in *.tsr; do tinfo --json --stats "$file"; done | diff - tinfo.jsonl
    py <<'END'
import glob
for path in glob.glob("*.tsr"):
    stored = open(path, "rb").read()
    assert list(map(tsr.tensor, records("tcat", stored))) == list(map(tsr.tensor, tsr.read(stored)))
END
    for parts in rows frames sums; do tgather "shards-$parts.tsr" | tcmp - "joined-$parts.tsr"; done
}

@test "a stored stream has the checksums of version 2, and a pipe stays at version 1" {
    py "$ROOT/scripts/examples/median.py" <<'END'
import cv2
rng = np.random.default_rng(2)
image = rng.integers(0, 256, (1500, 1500), "u1")
plain = tsr.write(image, image[:1024, :1024].copy(), np.ones((0, 3)), tsr.Record(image, flags=tsr.OPEN),
                  tsr.Record(np.eye(9), flags=tsr.SPARSE), chunk=70001)
run("tcat -o a.tsr", plain), run("tcat a.tsr > b.tsr")
assert open("a.tsr", "rb").read() == tsr.with_checksums(plain)
for command in "tcat < a.tsr", "cat a.tsr | tcat", "cat b.tsr | tslice ...", "tslice ::-1 a.tsr | tslice ::-1":
    piped = run(command)
    assert piped[:64] == plain[:64]
    for got, expected in zip(tsr.read(piped), tsr.read(plain), strict=True):
        same(got.array, expected.array)
same(array(f"tslice --records 0 a.tsr -o one.tsr && {sys.executable} {sys.argv[1]} < one.tsr"),
     cv2.medianBlur(image, 3))
END
}

@test "in a stream with checksums, any flipped byte is an error" {
    py "$ROOT/tests/data/tsr2/checksums.tsr" <<'END'
import os
stream = open(sys.argv[1], "rb").read()
# A sanitized process starts slowly. The plain build is tried on every byte.
for at in range(0, len(stream), 5 if os.environ.get("TENSORUTILS_SANITIZED") else 1):
    damaged = stream[:at] + bytes([stream[at] ^ 1 << at % 8]) + stream[at + 1:]
    open("a.tsr", "wb").write(damaged)
    refused(["tcat", "tcat a.tsr", "tgather a.tsr"][at % 3], damaged)
END
}

@test "damage in a large stored stream is found before it is used, and what is skipped is not read" {
    tgen uniform 1000x1000 -o a.npy
    tgen eye 1000 -o b.npy
    tcat a.npy -o good.tsr
    tshard -n 2 a.npy -o shards.tsr
    for at in 1048850 1500000; do # in the header of the second chunk, and in its body
        cp good.tsr a.tsr
        printf x | dd of=a.tsr bs=1 seek="$at" conv=notrunc status=none
        for command in tcat 'tcat --dtype f64' 'tcat --permute 1,0' 'tslice ::-1' 'tslice 300:301' \
            'tmatmul b.npy' 'tfold max' 'tshard -n 2 -i 0' 'iscale --size 9x9' 'vblur --sigma 1'; do
            # shellcheck disable=SC2086
            fails 1 'a.tsr: record 0: .*wrong checksum' $command a.tsr -o 'out/%d.tsr'
        done
        fails 1 'wrong checksum' tinfo --stats < <(cat a.tsr)
        [[ -z $(ls -A out) ]]
        tslice 600: a.tsr | tcmp - <(tslice 600: a.npy)
    done
    trun -n 1 -- tcat <shards.tsr | tgather | tcmp - a.npy
    printf x | dd of=shards.tsr bs=1 seek=1500000 conv=notrunc status=none
    fails 1 'wrong checksum' tgather shards.tsr
    fails 1 'wrong checksum' trun -n 1 -- cat <shards.tsr
    fails 1 'wrong checksum' trun -n 1 -- cat < <(cat shards.tsr)
}

@test "the example in tsr(5) is what we write, byte for byte" {
    py <<'END'
stream = tsr.write(np.array([1, 2, 3], "f4"))
assert len(stream) == 448 and run("tcat", stream) == stream
END
}

@test "random records pass through unchanged, however they are chunked or stored" {
    py <<'END'
rng = np.random.default_rng(1)
def record():
    shape = rng.integers(0 if rng.random() < 0.2 else 1, 5, rng.integers(0, 7))
    dtype = rng.choice(list(tsr.TYPES.values()))
    values = np.asarray(rng.integers(0, 100, shape) * (rng.random(shape) < rng.random())).astype(dtype)
    may_open = len(shape) > 0 and all(shape[1:])
    return tsr.Record(values, flags=int(rng.integers(0, 4)) & (3 if may_open else 2))
for _ in range(20):
    sent = [record() for _ in range(20)]
    stream = tsr.write(*sent, chunk=int(rng.integers(1, 200)))
    for option in ("", "--sparse", "--dense"):
        got = records(f"tcat {option}", stream)
        assert len(got) == len(sent)
        for a, b in zip(got, sent):
            same(a.array, b.array)
END
}

@test "a stream cut at any byte fails the next tool, and the old output survives" {
    py <<'END'
import os
a = np.eye(2, dtype="f4")
np.save("b.npy", a)
parts = [tsr.Record(a, {"row": [2 * i]}, flags) for i, flags in enumerate((tsr.OPEN, tsr.SPARSE))]
stream = tsr.stream(b"".join(tsr.part(tsr.Shard(1, i, 1, 2 * i, 0, 2, i == 1), tsr.tensor(part))
                             for i, part in enumerate(parts)))
tools = ["tgather", "tcat", "tmatmul - b.npy"]
for tool in tools:
    run(f"{tool} -o out.tsr", stream)
kept = open("out.tsr", "rb").read()
# A sanitized process starts slowly. The plain build is tried on every byte.
for size in range(0, len(stream), 5 if os.environ.get("TENSORUTILS_SANITIZED") else 1):
    for tool in tools if size % 64 == 0 else [tools[size % 3]]:
        line = refused(f"{tool} -o out.tsr", stream[:size])
        assert ("cut off" if size else "no bytes") in line, (size, line)
assert open("out.tsr", "rb").read() == kept and sorted(os.listdir()) == ["b.npy", "out.tsr"]
END
}

@test "a flipped bit anywhere but in the elements is refused by both readers" {
    py <<'END'
stream = tsr.write(tsr.Record(np.array([1, 2, 3], "f4"), {"name": ["x"]}))
for at in [*range(256), *range(268, len(stream))]:
    damaged = stream[:at] + bytes([stream[at] ^ 1 << at % 8]) + stream[at + 1:]
    refused("tcat", damaged)
    try:
        tsr.read(damaged)
    except tsr.Refused:
        continue
    raise AssertionError(at)
END
}

@test "streams that tsr(5) says to refuse are refused, with the reason" {
    py <<'END'
import struct
one = tsr.tensor(tsr.Record(np.ones(2, "u1")))
def header(fields, *dims, tags=b""):
    return tsr.block(b"record", fields, struct.pack(f"<{len(dims)}Q", *dims) + tags)
def runs(extent, *table):
    body = struct.pack(f"<{len(table)}Q", *table).ljust(64, b"\0") + b"\1" * sum(table[1::2])
    return header([2, 1, 2], extent) + tsr.block(b"sparse", [extent, len(table) // 2], body)
close = tsr.block(b"close", [2])
for reason, contents in {
    "future": tsr.block(b"future"),
    "secret": header([2, 1], 0, tags=tsr.tag("secret", [1], critical=True)) + tsr.block(b"close"),
    "start": one + tsr.stream(one),
    "type": header([99, 0]),
    "rank": header([2, 9], *[1] * 9),
    "flag": header([2, 0, 8]),
    "2^63": header([2, 2], 1 << 40, 1 << 40),
    "expected 3": header([2, 1], 3) + tsr.block(b"dense", [], b"ab") + close,
    "run": runs(4, 2, 1, 0, 1) + tsr.block(b"close", [4]),
    "shard": tsr.block(b"shard", [1, 0, 1]) + one,
}.items():
    assert reason in refused("tcat", tsr.stream(contents)), (reason, refused("tcat", tsr.stream(contents)))
assert "version 3" in refused("tcat", tsr.block(tsr.MAGIC, [3]))
assert "bytes" in refused("tcat", tsr.block(tsr.MAGIC, [1]) + one + tsr.block(b"end", [128]))
assert "Last login: today" in refused("tcat", b"Last login: today\n" + tsr.stream(one))
assert "logout" in refused("tcat", tsr.stream(one) + b"logout\n")
END
}

@test "a header that declares a terabyte is refused at once under a memory limit" {
    needs_plain_build
    py <<'END'
import struct
head = tsr.block(tsr.MAGIC, [1]) + tsr.block(b"record", [12, 2], struct.pack("<2Q", 1 << 19, 1 << 19))
chunk = struct.pack("<8s6QI", b"dense", 1 << 40, *[0] * 6)
open("liar.tsr", "wb").write(head + chunk + struct.pack("<I", tsr.zlib.crc32(chunk)) + bytes(64))
np.save("b.npy", np.ones(1 << 19, "f4"))
END
    ulimit -v 100000
    for tool in tcat 'tcat --permute 1,0' 'tmatmul - b.npy' 'tmatmul b.npy -' 'tinfo --stats'; do
        # shellcheck disable=SC2086
        fails 1 'cut off' $tool <liar.tsr
        # shellcheck disable=SC2086
        fails 1 'cut off' $tool < <(cat liar.tsr)
    done
}

@test "a huge sparse grid is cut, converted, joined and described without being made dense" {
    py <<'END'
import json, struct
side = 8192
body = struct.pack("<2Q", side**3 - 1, 1).ljust(64, b"\0") + np.float32(3).tobytes()
grid = tsr.stream(tsr.block(b"record", [12, 3, tsr.SPARSE], struct.pack("<3Q", *[side] * 3))
                  + tsr.block(b"sparse", [side**3, 1], body) + tsr.block(b"close", [side**3]))
joined = run("tshard -n 3 | tcat --dtype u8 | tgather", grid)
assert len(joined) < 2000
open("grid.tsr", "wb").write(grid)
run("tcmp - grid.tsr", joined)
line = json.loads(run("tinfo --stats --json", joined))
assert line["shape"] == [side] * 3 and (line["stats"]["min"], line["stats"]["max"]) == (0, 3), line
END
}

@test "live input gives live output" {
    tgen eye 2 -o b.npy
    py <<'END'
import subprocess
rows = np.array([[1, 2], [3, 4]], "f4")
tools = subprocess.Popen("tcat --dtype f32 | tmatmul - b.npy | tcat --to raw", shell=True, bufsize=0,
                         stdin=subprocess.PIPE, stdout=subprocess.PIPE)
stream = tsr.write(tsr.Record(rows, flags=tsr.OPEN), rows[0], chunk=2)
for start, end, expected in ((0, 320, rows[0]), (320, 448, rows[1]), (448, -64, rows[0])):
    tools.stdin.write(stream[start:end])
    assert tools.stdout.read(8) == expected.tobytes()
tools.communicate(stream[-64:])
assert tools.returncode == 0
END
}

@test "pv, slow readers and non-blocking pipes between two tools change nothing" {
    tgen normal 300x1000 --records 60 -o a.tsr
    tgen normal 300x1000 --records 60 | pv -q | tcat | pv -q | tcmp - a.tsr
    tgen normal 300x1000 --records 60 | tcat | tcat --dtype f64 | tcmp - a.tsr
    tcat a.tsr | pv -q | tcmp - a.tsr
    py <<'END'
import os, subprocess
for writer in ("tcat a.tsr", "tgen normal 300x1000 --records 60"):
    out, into = os.pipe2(os.O_NONBLOCK)
    ends = [subprocess.Popen(writer.split(), stdout=into), subprocess.Popen(["tcmp", "a.tsr"], stdin=out)]
    os.close(out), os.close(into)
    assert [each.wait() for each in ends] == [0, 0]
END
}

@test "zero-copy writes need a reader that copies, and the buffer is free once a write returns" {
    py <<'END'
import fcntl, os, subprocess
command = "tgen normal 300x1000 --records 8"
expected = run(command)
for promised in (False, True):
    out, into = os.pipe()
    writer = subprocess.Popen(f"read; exec strace -fo log -e vmsplice {command}", shell=True,
                              executable="bash", stdin=subprocess.PIPE, stdout=into,
                              env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    os.close(into)
    if promised:
        fcntl.lockf(out, fcntl.LOCK_SH, 1, 0x747372)
    writer.stdin.close()
    assert b"".join(iter(lambda: os.read(out, 5000), b"")) == expected and writer.wait() == 0
    assert ("vmsplice" in open("log").read()) == promised
END
}
