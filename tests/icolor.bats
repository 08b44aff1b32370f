#!/usr/bin/env bats
# icolor against the standards' formulas, OpenCV, Pillow and ffmpeg. What it shares with iscale,
# such as live streams and bounded memory, is in iscale.bats.

load lib/common

@test "icolor: all 2^24 colours are within 0.55 of the formulas, either way" {
    py <<'END'
import subprocess
import yuv
cube = np.indices((256,) * 3, "u1")
image = yuv.record("yuv444p", cube.reshape(3, 4096, 4096))
open("yuv.tsr", "wb").write(tsr.write(image, chunk=1 << 30))
np.save("rgb.npy", np.stack(list(cube), -1).reshape(4096, 4096, 3))

def check(got, formula):
    """The formulas are affine, so a slice of the cube is the first slice plus a constant."""
    first = formula(np.stack(list(cube[:, 0]), -1).astype(float))
    step = formula(np.array([1.0, 0, 0])) - formula(np.zeros(3))
    error = np.empty((256, 256), "f4")
    for channel in range(3):
        start = first[..., channel].astype("f4")
        for i in range(256):
            np.add(start, i * step[channel], out=error)
            np.clip(error, 0, 255, out=error)
            error -= got[channel, i]
            assert -0.55 < error.min() and error.max() < 0.55

def output(command):
    with subprocess.Popen([*command.split(), "--to", "raw"], stdout=subprocess.PIPE) as tool:
        assert tool.stdout.readinto(result) == result.size
    assert tool.returncode == 0
    return result

result = np.empty(3 << 24, "u1")
for matrix in yuv.WEIGHTS:
    for limits in "limited", "full":
        options = f"--matrix {matrix} --range {limits}"
        rgb = output(f"icolor --pixfmt rgb {options} yuv.tsr").reshape(256, 256, 256, 3)
        check(rgb.transpose(3, 0, 1, 2), lambda stored: 255 * yuv.to_rgb(stored, matrix, limits))
        planes = output(f"icolor --pixfmt yuv444p {options} rgb.npy").reshape(3, 256, 256, 256)
        check(planes, lambda rgb: yuv.from_rgb(rgb / 255, matrix, limits))
END
}

@test "icolor: matrix and range come from the options, the tags or the height" {
    py <<'END'
import yuv
def red(options="", height=2, **tags):
    parts = [np.full((height, 2), 63), *(np.full((height // 2, 1), each) for each in (102, 240))]
    image = yuv.record("yuv420p", parts, **tags)
    return array(f"icolor --pixfmt rgb {options}", tsr.write(image))[0, 0]

def expect(got, matrix, limits="limited"):
    assert yuv.worst(got, 255 * yuv.to_rgb(np.array([63, 102, 240]), matrix, limits), 255) < 0.55

assert np.abs(red("--matrix 709 --range limited") - np.array([255, 0, 0])).max() <= 1
expect(red(height=576), "601")
expect(red(height=578), "709")
expect(red(matrix="2020", range="full"), "2020", "full")
expect(red("--matrix 709 --range limited", matrix="2020", range="full"), "709")

for height, matrix in (576, "601"), (577, "709"):
    (got,) = records("icolor --pixfmt yuv420p", tsr.write(np.zeros((height, 2, 3), "u1")))
    assert got.tags == {"pixfmt": ["yuv420p"], "size": [2, height], "matrix": [matrix],
                        "range": ["limited"], "siting": ["center"]}
    assert records("icolor --pixfmt bgr", tsr.write(got))[0].tags == {
        "pixfmt": ["bgr"], "axes": ["y", "x", "channel"]}

# From YUV to YUV the options describe the output, and also an untagged input.
parts = yuv.noise(np.random.default_rng(1), "yuv444p", 9, 9)
exact = yuv.from_rgb(yuv.to_rgb(np.dstack(parts), "601", "full"), "709", "limited")
for options, tags, expected in (("", {"matrix": "601", "range": "full"}, exact),
                                ("--from-matrix 601 --from-range full", {"matrix": "2020"}, exact),
                                ("", {}, np.dstack(parts))):
    (got,) = records(f"icolor --pixfmt yuv444p --matrix 709 --range limited {options}",
                     tsr.write(yuv.record("yuv444p", parts, **tags)))
    assert yuv.worst(np.dstack(yuv.planes(got)), expected, 255) < 0.55
END
}

@test "icolor: any format to any other, at an odd size" {
    py <<'END'
import yuv
packed = {f"{name}{suffix}": (name, dtype, white) for name, suffixes in
          dict(gray=16, graya=16, rgb=48, bgr=48, rgba=64, bgra=64).items()
          for suffix, dtype, white in (("", "u1", 255), (suffixes, "u2", 65535), ("f32", "f4", 1))}
packed["gray10"] = "gray10", "u2", 1023
planar = "nv12 yuv420p yuv422p yuv444p yuv420p10 yuv422p12 yuv444p16".split()

def store(name, rgba):
    """The exact numbers, and the greatest that can be stored."""
    if name in planar:
        bits = yuv.depth(name)
        return yuv.from_rgb(rgba[..., :3], "709", "limited", bits), 2**bits - 1
    layout, _, white = packed[name]
    gray = rgba[..., :3] @ [0.2126, 0.7152, 0.0722]
    channels = dict(zip("rgba", np.moveaxis(rgba, -1, 0)), y=gray)
    letters = layout.replace("gray", "y").rstrip("10")
    return np.squeeze(np.dstack([channels[letter] for letter in letters])) * white, white

def load(name, stored):
    if name in planar:
        return np.dstack([yuv.to_rgb(stored, "709", "limited", yuv.depth(name)), np.ones((7, 37))])
    letters = packed[name][0].replace("gray", "y").rstrip("10")
    channels = dict(zip(letters, np.moveaxis(np.atleast_3d(stored) / packed[name][2], -1, 0)))
    alpha = channels.get("a", np.ones((7, 37)))
    return np.dstack([channels.get(letter, channels.get("y")) for letter in "rgb"] + [alpha])

def on_white(rgba, in_bytes):
    """From bytes to bytes, the blend is rounded before it is converted."""
    if rgba[..., 3].min() == 1:
        return rgba
    blend = rgba * rgba[..., 3:] + 1 - rgba[..., 3:]
    return (blend * 255).round() / 255 if in_bytes else blend

# With each 2x2 block of one colour, nearest chroma loses nothing.
scene = np.random.default_rng(2).random((4, 19, 4)).repeat(2, 0).repeat(2, 1)[:7, :37]
images, colors = [], []
for name in [*packed, *planar]:
    stored = store(name, scene)[0]
    stored = stored if name.endswith("f32") else stored.round()
    colors.append(load(name, stored))
    if name in planar:
        down, across = yuv.steps(name)
        chroma = np.moveaxis(stored[::down, ::across, 1:], -1, 0)
        images.append(yuv.record(name, [stored[..., 0], *chroma]))
    else:
        images.append(tsr.Record(stored.astype(packed[name][1]), {"pixfmt": [packed[name][0]]}))

for name in [*packed, *planar]:
    got = records(f"icolor --pixfmt {name} --matrix 709 --chroma nearest", tsr.write(*images))
    for ours, image, color in zip(got, images, colors, strict=True):
        if name in planar or "a" not in packed[name][0].replace("gray", ""):
            color = on_white(color, image.array.dtype == ours.array.dtype == "u1")
        exact, largest = store(name, color)
        case = image.tags, image.array.dtype, name
        if name in planar:
            (down, across), (y, cb, cr) = yuv.steps(name), yuv.planes(ours)
            values = np.dstack([y, np.dstack([cb, cr]).repeat(down, 0).repeat(across, 1)[:7, :37]])
        else:
            values = ours.array
            assert (ours.tags["pixfmt"][0], values.dtype) == packed[name][:2], case
        if largest == 1:
            assert np.abs(values - exact).max() < 1e-6, case
        else:
            assert yuv.worst(values, exact, largest) < 0.55, case
END
}

@test "icolor: chroma is interpolated and averaged at its siting" {
    py <<'END'
import yuv
rng = np.random.default_rng(3)
def interpolate(plane, axis, step, cosited, to):
    places = yuv.positions(plane.shape[axis], step, cosited)
    return np.apply_along_axis(lambda line: np.interp(to, places, line), axis, plane)

def average(plane, axis, cosited):
    weights = [0.25, 0.5, 0.25] if cosited else [0, 0.5, 0.5]
    return np.apply_along_axis(
        lambda line: np.correlate(np.pad(line, 1, "edge"), weights)[::2], axis, plane)

for height, width in (9, 71), (10, 66), (1, 1):
    for siting in "center", "left", "topleft":
        on_left, on_top = siting != "center", siting == "topleft"
        y, *chroma = parts = yuv.noise(rng, "yuv420p", height, width)
        stream = tsr.write(yuv.record("yuv420p", parts, siting=siting))
        full = [interpolate(interpolate(each, 0, 2, on_top, np.arange(height) + 0.5), 1, 2, on_left,
                            np.arange(width) + 0.5) for each in chroma]
        exact = 255 * yuv.to_rgb(np.dstack([y, *full]), "601", "limited")
        assert yuv.worst(array("icolor --pixfmt rgb", stream), exact, 255) < 0.55

        for ours, part in zip(yuv.planes(records("icolor --pixfmt yuv420p10", stream)[0]), parts):
            assert np.array_equal(ours, 4 * part)
        moved = yuv.planes(records("icolor --pixfmt nv12 --siting left", stream)[0])[1]
        exact = interpolate(chroma[0], 1, 2, on_left, yuv.positions(chroma[0].shape[1], 2, True))
        exact = interpolate(exact, 0, 2, on_top, yuv.positions(len(exact), 2, False))
        assert yuv.worst(moved, exact, 255) < 0.55

        rgb = rng.integers(0, 256, (height, width, 3), "u1")
        (got,) = records(f"icolor --pixfmt yuv420p --siting {siting}", tsr.write(rgb))
        cr = yuv.from_rgb(rgb / 255, "601", "limited")[..., 2]
        exact = average(average(cr, 0, on_top), 1, on_left)
        assert yuv.worst(yuv.planes(got)[2], exact, 255) < 0.55
END
}

@test "icolor: a real frame matches ffmpeg and OpenCV" {
    needs_data
    local frame=$DATA/y4m/kodim03_yuv420_8bpc.y4m
    ffmpeg -v error -i "$frame" \
        -vf zscale=matrixin=470bg:chromalin=center:filter=bilinear,format=gbrp,format=rgb24 \
        -f rawvideo theirs.raw
    py "$frame" <<'END'
import cv2
ours = array(f"icolor --pixfmt rgb {sys.argv[1]}").astype(int)
assert np.abs(ours - np.fromfile("theirs.raw", "u1").reshape(ours.shape)).max() <= 1

(limited,) = records(f"icolor --pixfmt yuv420p --range limited {sys.argv[1]}")
theirs = cv2.cvtColor(limited.array.reshape(-1, ours.shape[1]), cv2.COLOR_YUV2BGR_I420)
ours = array("icolor --pixfmt bgr --chroma nearest", tsr.write(limited))
assert np.abs(ours.astype(int) - theirs).max() <= 1
END
}

@test "icolor: grey has the full range, and floats go from 0 to 1" {
    py <<'END'
from PIL import Image
import yuv
rgb = np.random.default_rng(4).integers(0, 256, (600, 31, 3), "u1")
theirs = np.array(Image.fromarray(rgb).convert("L"), int)
assert yuv.worst(array("icolor --pixfmt gray", tsr.write(rgb)), theirs, 255) <= 1

ends = np.array([[16, 235]], "u1")
for image in yuv.record("yuv444p", [ends] * 3), tsr.Record(ends, {"range": ["limited"]}):
    assert array("icolor --pixfmt gray", tsr.write(image)).tolist() == [[0, 255]]
same(array("icolor --pixfmt gray", tsr.write(ends)), ends)
black_and_white = tsr.write(np.array([[0, 255]], "u1"))
assert array("icolor --pixfmt yuv444p --range limited", black_and_white).tolist() == [
    16, 235, 128, 128, 128, 128]

levels = np.arange(256, dtype="u1")[None]
same(array("icolor --pixfmt gray16le", tsr.write(levels)), levels.astype("u2") * 257)
for dtype in "f2", "f4", "f8":
    reals = np.array([[-0.25, 0.5, 1.25, np.nan, np.inf]], dtype)
    assert array("icolor --pixfmt gray", tsr.write(reals)).tolist() == [[0, 128, 255, 0, 255]]
done = attempt("icolor --pixfmt gray", tsr.write(levels / 170, levels / 170))
assert done.returncode == 0 and done.stderr.count(b"clipped the value 1.5") == 1
END
}

@test "icolor: a colour map draws any 2-D array" {
    py <<'END'
import cv2
levels = np.arange(256).reshape(8, 32)
viridis = cv2.applyColorMap(levels.astype("u1"), cv2.COLORMAP_VIRIDIS)[..., ::-1]
arrays = [levels.astype("u1"), (levels - 128).astype("i1"), levels * 10**12, levels.astype("f2"),
          levels * 1e-300, (levels - 127.5) * 1.4e306, levels[..., None].astype("f4")]
for got in records("icolor --colormap viridis", tsr.write(*arrays)):
    same(got.array, viridis)
assert viridis[0, 0].tolist() == [68, 1, 84] and viridis[-1, -1].tolist() == [253, 231, 37]

def drawn(values, options=""):
    return array(f"icolor --colormap gray {options}", tsr.write(np.array([values])))[0].tolist()
assert drawn([True, False]) == [255, 0]
assert drawn([3.0, 3.0]) == drawn([np.nan, np.nan]) == [0, 0]
assert drawn([-np.inf, 1, 2, 3, np.inf]) == [0, 0, 128, 255, 255]
assert drawn([-5, 0, 5], "--limits -1:1") == drawn([5, 0, -5], "--limits 1:-1") == [0, 128, 255]
assert drawn([np.nan, 0, 1], "--pixfmt graya") == [[0, 0], [0, 255], [255, 255]]
assert array("icolor --colormap gray", b"a,b\n1,2\n3,5\n").tolist() == [[0, 64], [128, 255]]
END
}

@test "icolor: results are bit-identical for any backend, ISA, thread count and kind of input" {
    py <<'END'
import yuv
rng = np.random.default_rng(5)
images = [yuv.record("yuv420p", yuv.noise(rng, "yuv420p", 701, 603)),
            tsr.Record(rng.integers(0, 256, (31, 17, 4), "u1"), flags=tsr.OPEN),
            tsr.Record(rng.random((401, 303, 3), "f4")),
            tsr.Record(np.eye(90, dtype="u2") * 999, flags=tsr.SPARSE)]
stream = tsr.write(*images, chunk=100003)
open("in.tsr", "wb").write(tsr.write(*images, chunk=1 << 30))
for color in "icolor --pixfmt bgra", "icolor --pixfmt nv12 --siting topleft":
    expected = run(f"{color} --backend ref", stream)
    for command in (f"{color} -j1", f"{color} -j7", f"{color} -j3 <in.tsr",
                    f"env TENSORUTILS_ISA=portable {color} -j2"):
        assert run(command, stream if "<" not in command else b"") == expected, command
END
}

@test "icolor: shards of rows are accepted only where rows are independent" {
    py <<'END'
import cuts
def make(shape):
    return lambda rng: tsr.write(*rng.integers(0, 256, (rng.choice([1, 1, 4]), *shape), "u1"))
cuts.check("icolor --pixfmt gray16", make((7, 5, 3)), ["rows", "frames"])
cuts.check("icolor --colormap viridis --limits 0:255", make((7, 5)), ["rows", "frames"], rounds=3)
cuts.check("icolor --colormap viridis", make((7, 5)), ["frames"], rounds=3)
cuts.check("icolor --pixfmt yuv444p", make((7, 5, 3)), ["frames"], rounds=3)
END
}

@test "icolor: unsupported input and options give a one-line error" {
    tgen zeros 4x4x3 --dtype u8 -o rgb.npy
    tgen zeros 4x4 --dtype i32 -o counts.npy
    fails 2 'expected --pixfmt or --colormap' icolor rgb.npy
    fails 2 "found 'cmyk', expected gray" icolor --pixfmt cmyk rgb.npy
    fails 2 'expected one of.* 709' icolor --pixfmt rgb --matrix 240 rgb.npy
    fails 2 'expected --colormap' icolor --pixfmt rgb --limits 0:1 rgb.npy
    for limits in 1 1:1 :1 0:nan 0:1:2; do
        fails 2 'two different numbers' icolor --colormap gray --limits "$limits" counts.npy
    done
    fails 1 'rgb.npy.*one number a pixel' icolor --colormap viridis rgb.npy
    fails 1 'counts.npy.*i32.*--colormap' icolor --pixfmt rgb counts.npy
    py <<'END'
short = tsr.Record(np.zeros(560, "u1"), {"pixfmt": ["yuv420p"], "size": [19, 19]})
assert "expected 561 bytes" in refused("icolor --pixfmt rgb", tsr.write(short))
END
}
