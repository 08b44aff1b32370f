#!/usr/bin/env bats
# iscale against Pillow, and against geometry where Pillow has no planar YUV.

load lib/common

@test "iscale: edge cases that other scalers get wrong" {
    py <<'END'
def image(values, dtype):
    pixels = np.array(values, dtype)
    return tsr.Record(pixels, {"pixfmt": ["rgba"]} if pixels.ndim == 3 else {})
def scaled(options, values):
    return array(f"iscale {options}", tsr.write(image([values], "u1")))[0].tolist()

assert scaled("--size 3x1 --filter nearest", [0, 1, 2, 3, 4]) == [0, 2, 4]
assert scaled("--size 2x1 --filter bilinear", [0, 0, 0, 255, 0, 0, 0, 0]) == [46, 27]
for name in "box bilinear bicubic lanczos".split():
    red_and_clear = [[255, 0, 0, 255], [0, 255, 0, 0]]
    assert scaled(f"--size 1x1 --filter {name}", red_and_clear) == [[255, 0, 0, 128]]
for dtype, white, half in ("u2", 65535, 32768), ("f4", 1, 0.5):
    pixels = image([[[white, 0, 0, white], [0, white, 0, 0]]], dtype)
    got = array("iscale --size 1x1 --filter box", tsr.write(pixels))
    assert got.tolist() == [[[white, 0, 0, half]]]
END
}

@test "iscale: every filter is within 1 of Pillow on noise and hard edges, up and down" {
    py <<'END'
from PIL import Image
rng = np.random.default_rng(1)
shapes = [(61, 97), (97, 61, 3), (120, 640), (75, 83, 2), (83, 75, 4), (1, 50), (50, 1, 3)]
images = [rng.integers(0, 256, shape, "u1") for shape in shapes]
images.append(np.kron(rng.integers(0, 2, (23, 31), "u1") * 255, np.ones((5, 3), "u1")))
def tagged(image):
    names = {2: "graya", 3: "rgb", 4: "rgba"}
    return tsr.Record(image, {"pixfmt": [names[image.shape[2]]]} if image.ndim == 3 else {})
stream = tsr.write(*map(tagged, images))
for name in "nearest box bilinear bicubic lanczos".split():
    for size in (37, 23), (211, 149), (96, 131), (97, 18), (31, 7), (1, 1):
        got = records(f"iscale --filter {name} --size {size[0]}x{size[1]}", stream)
        for ours, image in zip(got, images, strict=True):
            theirs = np.array(Image.fromarray(image).resize(size, Image.Resampling[name.upper()]))
            assert (ours.array.dtype, ours.array.shape) == (theirs.dtype, theirs.shape)
            error = np.abs(ours.array.astype(int) - theirs)
            case = name, size, image.shape, error.max(), np.mean(error > 1)
            # Dividing by a small alpha magnifies the last bit.
            has_alpha = image.ndim == 3 and image.shape[2] % 2 == 0
            assert np.mean(error > 1) < (0.01 if has_alpha else 0.001), case
            assert name not in ("nearest", "box") or size == (1, 1) or error.max() == 0, case
END
}

@test "iscale: photographs are within 1 of Pillow" {
    needs_data
    py "$DATA"/photos/*.png <<'END'
from PIL import Image, ImageOps
photos = [Image.open(path) for path in sys.argv[1:]]
stream = tsr.write(*map(np.array, photos))
for name in "box bilinear bicubic lanczos".split():
    method = Image.Resampling[name.upper()]
    for option, expect in (("--size 701x533", lambda photo: photo.resize((701, 533), method)),
                           ("--fill 223x99", lambda photo: ImageOps.fit(photo, (223, 99), method))):
        got = records(f"iscale --filter {name} {option}", stream)
        for ours, photo in zip(got, photos, strict=True):
            error = np.abs(ours.array.astype(int) - np.array(expect(photo)))
            assert np.mean(error > 1) < 0.001, (name, option, photo.filename)
END
}

@test "iscale: u16 and f32 keep their precision, their range and their NaNs in place" {
    py <<'END'
from PIL import Image
import yuv
rng = np.random.default_rng(2)
words = rng.integers(0, 65536, (45, 67), "u2")
reals = rng.normal(0, 1000, (45, 67)).astype("f4")
for name in "nearest box bilinear bicubic lanczos".split():
    for size in (19, 13), (150, 101):
        def pillow(values):
            image = Image.fromarray(values.astype("f4"))
            return np.array(image.resize(size, Image.Resampling[name.upper()]))
        got = records(f"iscale --filter {name} --size {size[0]}x{size[1]}", tsr.write(words, reals))
        assert (got[0].array.dtype, got[1].array.dtype) == (np.uint16, np.float32)
        assert yuv.worst(got[0].array, pillow(words), 65535) < 0.52
        assert distance(got[1].array, pillow(reals)) < 1e-6

edge = tsr.Record(np.array([[0] * 8 + [1023] * 8], "u2"), {"pixfmt": ["gray10"]})
assert array("iscale --factor 3 --filter lanczos", tsr.write(edge)).max() == 1023

holed = np.ones((20, 20), "f4")
holed[9, 9] = np.nan
halved = array("iscale --factor 0.5 --filter box", tsr.write(holed))
assert np.argwhere(np.isnan(halved)).tolist() == [[4, 4]]
assert np.isnan(array("iscale --size 40x20 --filter lanczos", tsr.write(holed))).any(1).sum() == 1

flat = [np.full((3, 70001), value, dtype) for value, dtype in ((201, "u1"), (65001, "u2"))]
for ours, image in zip(records("iscale --size 2x7 --filter lanczos", tsr.write(*flat)), flat):
    assert (ours.array == image[0, 0]).all(), ours
END
}

@test "iscale: each way of giving a size, on images of mixed sizes" {
    py <<'END'
shapes = [(300, 451, 3), (451, 300), (10, 20, 1), (1, 1000, 4)]
stream = tsr.write(*[np.zeros(shape, "u1") for shape in shapes])
for option, sizes in {
    "--size 64x48": [(48, 64)] * 4,
    "--size 100x": [(67, 100), (150, 100), (50, 100), (1, 100)],
    "--size x30": [(30, 45), (30, 20), (30, 60), (30, 30000)],
    "--factor 0.5": [(150, 226), (226, 150), (5, 10), (1, 500)],
    "--fit 100x100": [(67, 100), (100, 67), (10, 20), (1, 100)],
    "--fit x150": [(150, 226), (150, 100), (10, 20), (1, 1000)],
    "--fill 32x24": [(24, 32)] * 4,
}.items():
    got = [each.array.shape for each in records(f"iscale {option}", stream)]
    assert got == [size + shape[2:] for size, shape in zip(sizes, shapes)], (option, got)

image = np.random.default_rng(3).integers(0, 256, (20, 30, 4), "u1")
same(array("iscale --fit 99x99 --filter lanczos", tsr.write(image)), image)
same(array("iscale --fill 20x20", tsr.write(image)), image[:, 5:25])
same(array("iscale --fill 30x10", tsr.write(image[..., :3])), image[5:15, :, :3])
END
}

@test "iscale: planar YUV stays planar, and its chroma stays where its siting says" {
    py <<'END'
from PIL import Image
import yuv
# Each sample holds its own position, so the result shows where it was taken from.
for pixfmt, siting in [("yuv420p16", each) for each in ("center", "left", "topleft", "")] + [
        ("yuv422p16", ""), ("yuv444p16", "")]:
    down, across = yuv.steps(pixfmt)
    on_left = siting in ("left", "topleft") or "422" in pixfmt
    def places(width, height):
        return np.meshgrid(yuv.positions(-(-width // across), across, on_left),
                           yuv.positions(-(-height // down), down, siting == "topleft"))
    x, y = places(203, 121)
    tags = {"siting": siting} if siting else {}
    image = yuv.record(pixfmt, [np.zeros((121, 203)), x * 256, y * 256], **tags)
    for option in "--size 67x41", "--size 406x301", "--fill 50x51":
        (got,) = records(f"iscale {option}", tsr.write(image))
        assert all(got.tags.get(key) == image.tags.get(key) for key in ("pixfmt", "siting"))
        _, _, left, top, step_x, step_y = got.tags["view"]
        x_out, y_out = places(*got.tags["size"])
        sources = left + x_out * step_x, top + y_out * step_y
        for plane, place, side in zip(yuv.planes(got)[1:], sources, (203, 121)):
            inside = (place > 15) & (place < side - 15)
            assert np.abs(plane / 256 - place)[inside].max() < 0.03, (pixfmt, siting, option)

parts = yuv.noise(np.random.default_rng(4), "yuv420p", 90, 126)
images = [yuv.record(pixfmt, parts) for pixfmt in ("yuv420p", "nv12")]
for got in records("iscale --size 50x38 --filter lanczos", tsr.write(*images)):
    for ours, part in zip(yuv.planes(got), parts):
        theirs = Image.fromarray(part.astype("u1")).resize(ours.T.shape, Image.Resampling.LANCZOS)
        assert yuv.worst(ours, np.array(theirs, int), 255) <= 1
END
}

@test "iscale: tags are updated" {
    py <<'END'
import yuv
tags = {"camera": ["a"], "frame": [7], "time": [5], "mine": [1.5], "aspect": [1, 1]}
frame = tsr.write(tsr.Record(np.zeros((100, 200), "u1"), tags))
(got,) = records("iscale --factor 0.5 | iscale --fill 10x10", frame)
assert got.tags == {**tags, "pixfmt": ["gray"], "axes": ["y", "x"],
                    "view": [200, 100, 50, 0, 10, 10]}
assert "view" not in records("iscale --factor 1", frame)[0].tags
assert records("iscale --size 30x30", frame)[0].tags["aspect"] == [2, 1]

# Without a tag, the height determines the matrix.
for height, option, matrix in (600, "x300", ["709"]), (300, "x600", ["601"]), (300, "x100", None):
    image = yuv.record("yuv444p", [np.zeros((height, 6))] * 3)
    assert records(f"iscale --size {option}", tsr.write(image))[0].tags.get("matrix") == matrix
END
}

@test "iscale: only a channel that is tagged as alpha weights the others" {
    py <<'END'
for channels, pixfmt in (2, "graya"), (4, "rgba"):
    flow = np.zeros((8, 8, channels), "f4")
    flow[..., :-1] = 3
    stream = tsr.write(flow, tsr.Record(flow, {"pixfmt": [pixfmt]}), flow)
    plain, clear, again = records("iscale --factor .5 | iscale --factor .5", stream)
    for got in plain, again:
        assert (got.array == flow[:2, :2]).all() and "pixfmt" not in got.tags
    assert not clear.array.any() and clear.tags["pixfmt"] == [pixfmt]
END
}

@test "iscale: --short-side and --crop are torchvision's Resize and CenterCrop" {
    py <<'END'
from PIL import Image
def resized(image, side, method):
    short, long = sorted(image.size)
    size = side, int(side * long / short)
    return image.resize(size if image.width <= image.height else size[::-1], method)
def corner(length, kept):
    return int(round((length - kept) / 2.0)) if kept <= length else -((kept - length) // 2)
def cropped(image, width, height):
    left, top = corner(image.width, width), corner(image.height, height)
    return image.crop((left, top, left + width, top + height))

rng = np.random.default_rng(6)
shapes = [(48, 49), (48, 51), (50, 48), (96, 135), (160, 120), (21, 17), (32, 35), (37, 32)]
images = [rng.integers(0, 256, (*shape, 3), "u1") for shape in shapes]
# Ramps put many samples on a tie between two levels, in both passes.
images += [(np.add.outer(np.arange(h) * a, np.arange(w)) % 256).astype("u1")
           for h, w in ((192, 288), (96, 192), (320, 320), (48, 72)) for a in (1, 3)]
stream = tsr.write(*images)
for name, tolerance in ("bilinear", 1), ("nearest", 0):
    for side, crop in (32, None), (32, (28, 28)), (32, (37, 45)), (None, (20, 51)):
        options = f"--short-side {side} " * bool(side) + ("--crop %dx%d" % crop if crop else "")
        for got, pixels in zip(records(f"iscale --filter {name} {options}", stream), images,
                               strict=True):
            image = Image.fromarray(pixels)
            scaled = resized(image, side, Image.Resampling[name.upper()]) if side else image
            theirs = np.array(cropped(scaled, *crop) if crop else scaled)
            assert got.array.shape == theirs.shape, (options, image.size)
            assert np.abs(got.array.astype(int) - theirs).max() <= tolerance, (options, image.size)
            if crop:
                steps = np.divide(image.size, scaled.size)
                origin = list(map(corner, scaled.size, crop)) * steps
                assert np.allclose(got.tags["view"], [*image.size, *origin, *steps])

tall = rng.integers(0, 256, (3, 1500), "u1")
same(array("iscale -j3 --crop 1501x3003", tsr.write(tall)), np.pad(tall, ((1500, 1500), (0, 1))))
END
}

@test "iscale: pixels that are not square, even sizes and black borders for YUV" {
    py <<'END'
import yuv
ramp = np.tile(np.arange(72, dtype="f4") + 0.5, (54, 1))
wide, square = tsr.Record(ramp, {"aspect": [4, 3], "icc": b"abc"}), tsr.Record(ramp)
for option, shape, aspect in [
        ("--fit 48x48", (27, 48), [1, 1]), ("--fit 200x200", (54, 96), [1, 1]),
        ("--size x27", (27, 48), [1, 1]), ("--short-side 18", (18, 32), [1, 1]),
        ("--factor 0.5", (27, 36), [4, 3]), ("--size 30x30", (30, 30), [16, 9]),
        ("--crop 10x10", (10, 10), [4, 3])]:
    (got,) = records(f"iscale {option}", tsr.write(wide))
    assert (got.array.shape, got.tags["aspect"], got.tags["icc"]) == (shape, aspect, b"abc"), option
for got, shown in zip(records("iscale --fill 27x27", tsr.write(wide, square)), (40.5, 54)):
    assert abs(got.array - (36 + (np.arange(27) - 13) * shown / 27)).max() < 0.05

parts = yuv.noise(np.random.default_rng(7), "yuv420p", 90, 160)
frames = tsr.write(yuv.record("yuv420p", parts), yuv.record("yuv444p", [parts[0]] * 3))
for option, sizes in {"--size x30": [[54, 30], [53, 30]], "--fit 75x75": [[74, 42], [75, 42]],
                      "--factor 0.5": [[80, 46], [80, 45]], "--short-side 30": [[52, 30], [53, 30]],
                      "--size 33x21": [[33, 21]] * 2}.items():
    assert [got.tags["size"] for got in records(f"iscale {option}", frames)] == sizes, option
for pixfmt, unit in ("yuv420p", 1), ("nv12", 1), ("yuv420p10", 4):
    (got,) = records("iscale --crop 164x98", tsr.write(yuv.record(pixfmt, parts)))
    for plane, part, border, black in zip(yuv.planes(got), parts, (2, 1, 1), (16, 128, 128)):
        assert (plane == np.pad(part, ((2 * border,), (border,)), constant_values=black * unit)).all()
END
}

@test "iscale: the fields of an interlaced frame are kept apart, or it is no longer interlaced" {
    py <<'END'
import yuv
def striped(height, width):
    return np.tile([[50], [200]], (height // 2, width))
frame = yuv.record("yuv420p", [striped(48, 32), striped(24, 16), striped(24, 16)])
stream = tsr.write(tsr.Record(frame.array, {**frame.tags, "field-order": ["top"]}), frame)
for option in ("--size 16x32", "--size 16x200 --filter box", "--size 16x36 --filter nearest",
               "--size 16x28 --filter bilinear", "--size 16x100 --filter lanczos", "--crop 16x44"):
    got, progressive = records(f"iscale {option}", stream)
    assert got.tags["field-order"] == ["top"] and "field-order" not in progressive.tags
    assert all((plane == striped(*plane.shape)).all() for plane in yuv.planes(got)), option
    assert (progressive.array != got.array).any(), option
blended = records("iscale --factor 0.5 --filter box", stream)[0]
assert "field-order" not in blended.tags and (blended.array == 125).all()

rows = tsr.Record(np.arange(60, dtype="f4")[:, None] + 0.5, {"field-order": ["bottom"]})
got = array("iscale --size 1x40", tsr.write(rows))[:, 0]
assert abs(got - (np.arange(40) + 0.5) * 1.5)[5:-5].max() < 0.1
END
}

@test "iscale: a still of anamorphic video has its shape, and 4:2:0 video stays 4:2:0" {
    ffmpeg -v error -f lavfi -i testsrc2=s=72x54 -vf setsar=4/3 -frames:v 1 -pix_fmt yuv420p in.mp4
    iscale --fit 64x64 in.mp4 | icolor --pixfmt rgb -o out.png
    py <<<'assert array("tcat out.png").shape == (36, 64, 3)'
    iscale --size x30 in.mp4 -o out.mp4
    equal "$(ffprobe -v error -of csv=p=0 -show_entries stream=width,height,pix_fmt out.mp4)" \
        54,30,yuv420p
}

@test "iscale: results are bit-identical for any backend, ISA, thread count and kind of input" {
    py <<'END'
import yuv
rng = np.random.default_rng(5)
images = [yuv.record("yuv420p", yuv.noise(rng, "yuv420p", 1501, 1803)),
            tsr.Record(rng.integers(0, 256, (31, 17, 4), "u1"), {"pixfmt": ["rgba"]}, flags=tsr.OPEN),
            tsr.Record(rng.random((901, 703), "f4")),
            tsr.Record(np.eye(90, dtype="u2") * 999, flags=tsr.SPARSE)]
images += [tsr.Record(rng.integers(0, 256, (90 + i, 150, 3), "u1")) for i in range(24)]
stream = tsr.write(*images, chunk=100003)
open("in.tsr", "wb").write(tsr.write(*images, chunk=1 << 30))
scale = "iscale --factor 0.37 --filter lanczos"
expected = run(f"{scale} --backend ref", stream)
for command in (f"{scale} -j1", f"{scale} -j7", f"{scale} -j3 <in.tsr",
                f"env TENSORUTILS_ISA=portable {scale} -j2"):
    assert run(command, stream if "<" not in command else b"") == expected, command
END
}

@test "iscale: shards of frames are accepted, and shards of rows are refused" {
    py <<'END'
import cuts
def frames(rng):
    return tsr.write(*[tsr.Record(rng.integers(0, 256, (9, 14, 3), "u1"), {"frame": [i]})
                       for i in range(rng.choice([1, 5]))])
cuts.check("iscale --size 5x7", frames, ["frames"], overlap=1)
END
}

@test "iscale: unsupported input gives a one-line error, after the earlier records are written" {
    tgen zeros 4x4 --dtype u8 -o a.npy
    fails 2 'exactly one of' iscale a.npy
    fails 2 'exactly one of' iscale --size 2x2 --factor 2 a.npy
    for size in 0x4 x 4 4x4x4 -4x4 4x99999999 1.5x2; do
        fails 2 'expected WxH' iscale --size "$size" a.npy
    done
    fails 2 'exactly one of' iscale --short-side 2 --fit 2x2 --crop 1x1 a.npy
    fails 2 'expected WxH' iscale --fill 4x a.npy
    fails 2 'expected WxH' iscale --crop 4x a.npy
    fails 1 'a.npy.*expected sides' iscale --factor 1e30 a.npy
    fails 1 'blas cannot do' iscale --factor 2 --backend blas a.npy
    py <<'END'
good = np.zeros((300, 400), "u1")
assert "--unstack" in refused("iscale --factor 2", tsr.write(np.zeros((3, 8, 8), "u1")))
assert "--dtype" in refused("iscale --factor 2", tsr.write(np.zeros((8, 8))))
assert "8x0" in refused("iscale --factor 2", tsr.write(np.zeros((0, 8), "u1")))
assert "record 5" in refused("iscale -j3 --factor 2 -o %d.npy", tsr.write(*[good] * 5, good[0]))
assert all(np.load(f"{i}.npy").shape == (600, 800) for i in range(5))
unlike = tsr.write(good, good.T, *[good] * 9)
assert "record 1" in refused("iscale -j3 --factor 2 -o all.npy", unlike)
refused("iscale --factor 2", tsr.write(good, good)[:-9000])
assert records("iscale --factor 2", tsr.write()) == []
END
}

@test "iscale and icolor: each frame of a live stream comes out before the next goes in" {
    py <<'END'
import subprocess
frame = tsr.tensor(tsr.Record(np.zeros((500, 400, 3), "u1")))
command = "iscale -j3 --size 250x200 | icolor -j3 --pixfmt gray --to raw"
with subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tools:
    tools.stdin.write(tsr.block(tsr.MAGIC, [1]))
    for _ in range(4):
        tools.stdin.write(frame)
        tools.stdin.flush()
        assert tools.stdout.read(250 * 200) == bytes(250 * 200)
    tools.stdin.write(tsr.block(b"end", [4 * len(frame) + 128]))
assert tools.returncode == 0
END
}

@test "iscale and icolor: memory grows neither with the frames nor with a huge image" {
    needs_plain_build
    tgen zeros 720x1280x3 --dtype u8 --records 150 |
        within_megabytes 30 icolor -j2 --pixfmt yuv420p |
        within_megabytes 30 iscale -j2 --factor 0.5 | tinfo >lines
    equal "$(grep -c yuv420p lines)" 150

    py <<<'np.lib.format.open_memmap("huge.npy", "w+", "u1", (12000, 12000))'
    within_megabytes 40 iscale -j2 --fit 999x999 huge.npy -o small.npy
    within_megabytes 40 icolor -j2 --pixfmt rgb huge.npy >/dev/null
}

@test "a frame of video that is stretched on request keeps that size in an image file" {
    py <<'END'
import io
from PIL import Image
for aspect in [1, 1], [4, 3]:
    frame = tsr.write(tsr.Record(np.zeros((54, 96, 3), "u1"), {"aspect": aspect, "frame": [0]}))
    for command, size in [("iscale --size 30x30", (30, 30)), ("tslice :,::2", (48, 54)),
                          ("iscale --size 30x30 | iscale --fit 10x20", (10, 10)),
                          ("iscale --size 30x20 | tcat --permute 1,0,2", (20, 30))]:
        assert Image.open(io.BytesIO(run(f"{command} | tcat --to png", frame))).size == size, command
END
}
