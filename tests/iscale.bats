#!/usr/bin/env bats
# iscale against Pillow, and against geometry where Pillow has no planar YUV.

load lib/common

@test "iscale: edge cases that other scalers get wrong" {
    py <<'END'
def scaled(options, values):
    return array(f"iscale {options}", tsr.write(np.array([values], "u1")))[0].tolist()

assert scaled("--size 3x1 --filter nearest", [0, 1, 2, 3, 4]) == [0, 2, 4]
assert scaled("--size 2x1 --filter bilinear", [0, 0, 0, 255, 0, 0, 0, 0]) == [46, 27]
for name in "box bilinear bicubic lanczos".split():
    red_and_clear = [[255, 0, 0, 255], [0, 255, 0, 0]]
    assert scaled(f"--size 1x1 --filter {name}", red_and_clear) == [[255, 0, 0, 128]]
for dtype, white, half in ("u2", 65535, 32768), ("f4", 1, 0.5):
    pixels = np.array([[[white, 0, 0, white], [0, white, 0, 0]]], dtype)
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
for name in "nearest box bilinear bicubic lanczos".split():
    for size in (37, 23), (211, 149), (96, 131), (97, 18), (31, 7), (1, 1):
        got = records(f"iscale --filter {name} --size {size[0]}x{size[1]}", tsr.write(*images))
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

flow = np.tile(np.array([3, -1], "f4"), (4, 4, 1))
assert attempt("iscale --factor 0.5", tsr.write(flow, flow)).stderr.count(b"for alpha") == 1
assert not attempt("iscale --factor 0.5", tsr.write(abs(flow))).stderr
same(array("tcat --permute 2,0,1 | tcat --unstack | iscale --factor 0.5 --filter box |"
           "tcat --stack | tcat --permute 1,2,0", tsr.write(flow)), flow[:2, :2])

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

@test "iscale: results are bit-identical for any backend, ISA, thread count and kind of input" {
    py <<'END'
import yuv
rng = np.random.default_rng(5)
images = [yuv.record("yuv420p", yuv.noise(rng, "yuv420p", 1501, 1803)),
            tsr.Record(rng.integers(0, 256, (31, 17, 4), "u1"), flags=tsr.OPEN),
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
    fails 2 'expected WxH' iscale --fill 4x a.npy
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
