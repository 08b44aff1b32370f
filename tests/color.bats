#!/usr/bin/env bats
# Profiles, HDR, alpha and the range of samples, in icolor, the writers of stills and the array
# tools: against Pillow's lcms2, ffmpeg and the standards' formulas.

load lib/common

@test "color: --srgb applies a profile as lcms2 does, each image its own" {
    py <<'END'
from PIL import Image
from colors import *
rng = np.random.default_rng(1)
rgba = rng.integers(0, 256, (9, 300, 4), "u1")
rgb, gray = rgba[..., :3].copy(), rgba[..., 0].copy()
# More profiles than are cached, so that the first is built again.
profiles = [rgb_profile(P3), rgb_profile(SRGB)]
profiles += [rgb_profile(P3, (1.5 + i / 20,)) for i in range(16)] + profiles[:1]
expected = [in_srgb(Image.fromarray(rgb), each) for each in profiles]
assert np.abs(expected[0] - rgb).max() > 40
for pixels, white in (rgba, 255), (rgb.astype("u2") * 257, 65535), ((rgb / 255).astype("f4"), 1):
    images = [tsr.Record(pixels, {"icc": each, "primaries": ["bt2020"]}) for each in profiles]
    got = records("icolor --srgb", tsr.write(*images))
    for ours, theirs in zip(got, expected, strict=True):
        assert set(ours.tags) == {"axes", "pixfmt"} and ours.array.dtype == pixels.dtype
        assert np.abs(ours.array[..., :3] * (255 / white) - theirs).max() <= 1
        same(ours.array[..., 3:], pixels[..., 3:])
    same(got[1].array, pixels)

def ours(options, pixels, profile):
    return array(f"icolor {options}", tsr.write(tsr.Record(pixels, {"icc": profile})))
table = table_profile(b"RGB ")
theirs = in_srgb(Image.fromarray(rgb), table)
assert np.abs(ours("--srgb --pixfmt rgbf32", rgb, table) * 255 - theirs).max() <= 1
assert np.abs(ours("--srgb", rgba, table)[..., :3] - theirs).mean() < 1
same(ours("--srgb", rgba, table)[..., 3], rgba[..., 3])

# A profile cannot follow a change between grey, RGB and YUV, so it is applied.
linear = 255 * srgb_encode(gray / 255)
assert np.abs(ours("--srgb", gray, gray_profile(1)) - linear).max() < 0.55
assert np.abs(ours("--pixfmt bgr", gray, gray_profile(1)) - linear[..., None]).max() < 0.55
stream = tsr.write(tsr.Record(rgb, {"icc": profiles[0]}))
for name in "gray", "yuv420p":
    (got,) = records(f"icolor --pixfmt {name}", stream)
    assert "icc" not in got.tags
    same(got.array, array(f"icolor --srgb | icolor --pixfmt {name}", stream))
(got,) = records("icolor --pixfmt bgra", stream)
assert got.tags["icc"] == profiles[0] and np.array_equal(got.array[..., 2::-1], rgb)
(got,) = records("icolor --colormap gray", tsr.write(tsr.Record(gray, {"icc": gray_profile(1)})))
assert "icc" not in got.tags
END
}

@test "color: a profile that is damaged or for other channels is ignored, with one warning" {
    py <<'END'
from PIL import Image
from colors import *
rgb = np.random.default_rng(2).integers(0, 256, (4, 5, 3), "u1")
good = rgb_profile(P3)
for profile, cause in ((b"", b"damaged"), (good[:-8], b"damaged"),
                       (gray_profile(1), b"not for RGB"),
                       (good[:128] + b"\xff" * 4 + good[132:], b"damaged"),
                       (good.replace(b"gTRC", b"none"), b"damaged")):
    image = tsr.Record(rgb, {"icc": profile})
    done = attempt("icolor --srgb", tsr.write(image, image))
    assert done.returncode == 0 and done.stderr.count(cause) == 1, done.stderr
    same(tsr.read(done.stdout)[1].array, rgb)
done = attempt("tcat -o gray.jpg", tsr.write(tsr.Record(rgb[..., 0].copy(), {"icc": good})))
assert b"not for grey" in done.stderr and "icc_profile" not in Image.open("gray.jpg").info
unknown = tsr.write(tsr.Record(rgb, {"transfer": ["later"]}))
assert "'later'" in refused("icolor --srgb", unknown)
END
}

@test "color: a writer keeps a profile, makes one or applies it, and arrays keep their values" {
    py <<'END'
from PIL import Image
from colors import *
rgb = np.tile(np.array([216, 70, 55], "u1"), (16, 16, 1))
profile = rgb_profile(P3)
expected = in_srgb(Image.fromarray(rgb), profile)
for tags in {"icc": profile}, {"primaries": ["smpte432"], "transfer": ["iec61966-2-1"]}:
    stream = tsr.write(tsr.Record(rgb, tags))
    for name in "a.jpg", "a.ppm", "a.npy":
        run(f"tcat -o {name}", stream)
    assert np.abs(np.array(Image.open("a.jpg"), int) - rgb).max() <= 1
    assert np.abs(shown("a.jpg") - expected).max() <= 2
    assert np.abs(shown("a.ppm") - expected).max() <= 1
    same(np.load("a.npy"), rgb)

# Linear light may exceed 1, and would lose its shadows in 8 bits.
light = np.array([[0, 0.001, 0.18, 1, 30]], "f4")
for tags in {"transfer": ["linear"]}, {"icc": gray_profile(1)}:
    for command in "tcat -o linear.png", "icolor --pixfmt gray -o linear.png":
        run(command, tsr.write(tsr.Record(light, tags)))
        assert np.abs(shown("linear.png")[..., 0] - 255 * srgb_encode(light)).max() < 0.55

inks = Image.fromarray(np.random.default_rng(3).integers(0, 256, (4, 4, 4), "u1"), "CMYK")
for profile in table_profile(b"CMYK"), None:
    inks.resize((32, 32), Image.NEAREST).save("inks.jpg", icc_profile=profile)
    (got,) = records("tcat inks.jpg")
    assert "icc" not in got.tags and np.abs(got.array - shown("inks.jpg")).max() <= 3
END
}

@test "color: alpha that is dropped is composited on the background" {
    py <<'END'
from PIL import Image
from colors import *
levels = np.indices((256, 256), "u1")
rgba = np.dstack([levels[0], 255 - levels[0], levels[0] // 2, levels[1]])
stream, alpha = tsr.write(rgba), rgba[..., 3:] / 255

def over(pixels, background):
    return (pixels * alpha + np.array(background) * (1 - alpha)).round().astype("u1")

same(array("icolor --pixfmt rgb", stream), over(rgba[..., :3], 255))
for text, color in (("Black", 0), ("orange", (255, 165, 0)), ("'#1e9'", (17, 238, 153)),
                    ("0a80ff", (10, 128, 255)), ("1,20,255", (1, 20, 255))):
    same(array(f"icolor --pixfmt rgb --background {text}", stream), over(rgba[..., :3], color))
for text in "128", "1,2", "1,2,256", "1,2,3,", "'#12345'", "transparent":
    assert "expected a colour" in refused(f"icolor --pixfmt rgb --background {text}", stream, 2)
same(array("icolor --pixfmt bgra | icolor --pixfmt rgb --background red", stream),
     over(rgba[..., :3], (255, 0, 0)))

# One file, and the encoders of many. A coloured background makes RGB of grey.
run("tcat --background red -o one.ppm", stream)
run("tcat --background red -o 'many%d.ppm'", tsr.write(rgba, rgba[..., 2:].copy()))
for name, pixels in ("one", rgba[..., :3]), ("many0", rgba[..., :3]), ("many1", rgba[..., 2:3]):
    assert np.array_equal(shown(f"{name}.ppm"), over(pixels, (255, 0, 0)))

mark = np.zeros((64, 64, 4), "u1")
mark[16:48, 16:48, 3] = 255
Image.fromarray(mark).save("mark.png")
run("iscale --fit 32x32 mark.png -o mark.jpg")
assert shown("mark.jpg")[16, 16].max() < 5 and shown("mark.jpg")[0, 0].min() > 250

# The background is sRGB, whatever the image is.
clear = np.zeros((8, 8, 4), "u2")
run("tcat --background 200,60,40 -o p3.jpg", tsr.write(tsr.Record(clear, {"icc": rgb_profile(P3)})))
assert np.abs(shown("p3.jpg") - [200, 60, 40]).max() <= 2
for transfer, decode in ("smpte2084", pq_decode), ("arib-std-b67", hlg_decode):
    got = array("icolor --pixfmt rgb48 --background 255,60,40",
                tsr.write(tsr.Record(clear, {"transfer": [transfer]})))
    light = decode(got / 65535) @ BT2020_TO_709.T / 203
    assert np.abs(255 * srgb_encode(light) - [255, 60, 40]).max() < 0.5
END
}

@test "color: samples are scaled to the format's range, and floats far outside 0 to 1 are refused" {
    py <<'END'
import os
from PIL import Image
ramp = np.arange(1024, dtype="u2")[None]
images = [tsr.Record(ramp, {"pixfmt": ["gray10"]}), (ramp / 1023).astype("f2"), ramp / 1023,
          tsr.Record(np.array([[16, 235]], "u1"), {"range": ["limited"]}), np.array([[-0.2, 1.2]])]
run("tcat -o %d.png", tsr.write(*images))
for number, exact in enumerate([ramp / 1023 * 65535, images[1].astype(float) * 255,
                                ramp / 1023 * 255, [[0, 255]], [[0, 255]]]):
    assert np.abs(np.array(Image.open(f"{number}.png")) - exact).max() < 0.51, number

good = np.full((700, 600), 0.5, "f4")
for value in 2, 255, -1:
    bad = good.copy()
    bad[-1, -1] = value
    for command in "icolor --pixfmt rgb", "tcat -o bad.png", "tcat -o bad%d.jpg":
        assert f"the value {value}, but floats go from 0" in refused(command, tsr.write(bad))
    assert "tcat --dtype u8" in refused("icolor --pixfmt gray16", tsr.write(good, bad))
    same(array("icolor --pixfmt grayf32", tsr.write(bad)), bad)
assert "the value 1.5" in refused("tcat -o bad.png", tsr.write(good + 1))
assert not [name for name in os.listdir() if "bad" in name]

# The overshoot of Lanczos is no error, nor that of a white dot whose chroma is blue.
dots = np.tile(np.array([0, 0, 255], "u1"), (8, 8, 1))
dots[::4, ::4] = 255
floats = array("icolor --pixfmt yuv420p | icolor --pixfmt rgbf32", tsr.write(dots))
assert floats.max() > 1.6
run("tcat -o dots.png", tsr.write(floats))
checks = np.kron(np.indices((6, 6)).sum(0) % 2, np.ones((2, 2))).astype("f4")
assert attempt("iscale --factor 5 --filter lanczos -o sharp.png", tsr.write(checks)).returncode == 0
END
    tgen uniform 4x4x3 | tmap mul 200 add 2 -o bright.npy
    fails 1 'floats go from 0' icolor --pixfmt rgb bright.npy -o white.png
}

@test "color: HDR is tone-mapped into 8 bits by BT.2390, and otherwise keeps its tags" {
    py <<'END'
import yuv
from colors import *
rng = np.random.default_rng(4)
signal = rng.random((6, 300, 3))
signal[0] = np.linspace(0, 1, 300)[:, None]
deep = (signal * 65535).round().astype("u2")
pq = {"primaries": ["bt2020"], "transfer": ["smpte2084"]}
display = {"mastering-display": [0.0] * 9 + [4000.0]}
cases = [(pq, 1000), (pq | display, 4000), (pq | display | {"content-light": [600, 200]}, 600),
         (pq | display | {"content-light": [0, 0]}, 4000), ({"transfer": ["arib-std-b67"]}, 1000)]
stream = tsr.write(*(tsr.Record(deep, tags) for tags, _ in cases))
run("tcat -o %d.jpg --quality 100", stream)
for number, (ours, exact, kept, (tags, peak)) in enumerate(zip(
        records("icolor --pixfmt rgb", stream), records("icolor --srgb", stream),
        records("icolor --pixfmt rgbf32", stream), cases, strict=True)):
    decode = pq_decode if tags["transfer"] == ["smpte2084"] else hlg_decode
    expected = 255 * tone_mapped(decode(deep / 65535), peak)
    assert np.abs(ours.array - expected).max() < 0.75
    assert np.abs(exact.array / 257 - expected).max() < 0.25
    assert set(ours.tags) == set(exact.tags) == {"axes", "pixfmt"}
    assert (np.diff(exact.array[0, :, 1].astype(int)) >= -1).all() and ours.array[0, -1, 1] == 255
    assert np.abs((shown(f"{number}.jpg") - expected) @ [0.299, 0.587, 0.114])[0].mean() < 4
    assert tags.items() <= kept.tags.items() and np.abs(kept.array - signal).max() < 1e-5

(video,) = records("icolor --pixfmt yuv444p10", tsr.write(tsr.Record(deep, pq)))
assert video.tags["matrix"] == ["2020"] and pq.items() <= video.tags.items()
light = pq_decode(yuv.to_rgb(np.dstack(yuv.planes(video)), "2020", "limited", 10).clip(0, 1))
(sdr,) = records("icolor --pixfmt yuv444p", tsr.write(video))
assert sdr.tags["matrix"] == ["709"] and "transfer" not in sdr.tags
exact = yuv.from_rgb(tone_mapped(light), "709", "limited")
assert yuv.worst(np.dstack(yuv.planes(sdr)), exact, 255) < 0.75
run("tcat -o still.png", tsr.write(video))
assert np.abs(shown("still.png") - 255 * tone_mapped(light)).max() < 0.75
gray = array("icolor --pixfmt gray", tsr.write(video))
assert np.abs(gray - 255 * tone_mapped(light) @ [0.299, 0.587, 0.114]).max() < 0.75
END
}

@test "color: ffmpeg's HDR of an ordinary image comes back as that image, below the highlights" {
    py <<'END'
colored = np.random.default_rng(5).integers(60, 150, (8, 64, 3), "u1")
# zscale applies the system gamma of HLG to each channel, which is BT.2100's only for grey.
for transfer, original in ("smpte2084", colored), ("arib-std-b67", colored[..., [0, 0, 0]]):
    zscale = f"zscale=tin=iec61966-2-1:pin=709:t={transfer}:p=2020:npl=203:agamma=0"
    made = run("ffmpeg -v error -f rawvideo -pix_fmt rgb24 -s 64x8 -i - -f rawvideo "
               f"-vf format=gbrpf32le,{zscale},format=gbrpf32le -", original.tobytes())
    signal = np.frombuffer(made, "f4").reshape(3, 8, 64)[[2, 0, 1]].transpose(1, 2, 0).copy()
    got = array("icolor --pixfmt rgb", tsr.write(tsr.Record(signal, {"transfer": [transfer]})))
    assert np.abs(got.astype(int) - original).max() <= 1
END
}

@test "color: a still of ordinary video has its values, and square pixels" {
    py <<'END'
import yuv
from PIL import Image
parts = yuv.noise(np.random.default_rng(6), "yuv420p", 18, 24)
frames = [yuv.record("yuv420p", parts, matrix="709", primaries=name, transfer=name)
          for name in ("bt709", "smpte170m", "bt470bg", "bt709", "bt709")]
aspects = [1, 1], [0, 1], [1000, 1001], [4, 3], [2, 3]
for frame, aspect in zip(frames, aspects):
    frame.tags["aspect"] = aspect
run("tcat -o %d.png", tsr.write(*frames))
rgb = array("icolor --srgb --pixfmt rgb", tsr.write(frames[0]))
exact = yuv.to_rgb(np.dstack([parts[0], *(each.repeat(2, 0).repeat(2, 1) for each in parts[1:])]),
                   "709", "limited")
nearest = array("icolor --srgb --pixfmt rgb --chroma nearest", tsr.write(frames[1]))
assert yuv.worst(nearest, 255 * exact, 255) < 0.55
for number, width in enumerate([24, 24, 24, 32, 16]):
    image = Image.open(f"{number}.png")
    expected = Image.fromarray(rgb).resize((width, 18), Image.BICUBIC)
    assert not image.info and image.size == expected.size, image.info
    assert np.abs(np.array(image, int) - expected).max() <= 1
frames[0].tags["aspect"] = [10**9, 1]
assert "too wide" in refused("tcat -o wide.png", tsr.write(frames[0]))
END
}

@test "color: the results are the same for any backend, ISA, thread count and shards" {
    py <<'END'
import cuts, yuv
from colors import *
rng = np.random.default_rng(7)
profile = {"icc": rgb_profile(P3)}
stream = tsr.write(
    yuv.record("yuv420p10", yuv.noise(rng, "yuv420p10", 601, 603), transfer="arib-std-b67"),
    tsr.Record(rng.integers(0, 256, (701, 403, 4), "u1"), profile),
    tsr.Record(rng.random((31, 17, 2), "f4"), {"icc": gray_profile(1.8)}), chunk=100003)
color = "icolor --srgb --background teal --pixfmt nv12 --siting topleft"
expected = run(f"{color} --backend ref", stream)
for command in f"{color} -j5", f"env TENSORUTILS_ISA=portable {color} -j1":
    assert run(command, stream) == expected, command

# The rows around a strip are converted again for its chroma.
steps = ("icolor --srgb | icolor --pixfmt rgb --background teal | "
         "icolor --pixfmt nv12 --siting topleft")
same(records(steps, stream)[1].array, tsr.read(expected)[1].array)
assert run("tcat -j1 --to ppm", tsr.write(tsr.read(stream)[0])) == run(
    "icolor --pixfmt rgb | tcat -j5 --to ppm", tsr.write(tsr.read(stream)[0]))

def make(rng):
    return tsr.write(tsr.Record(rng.integers(0, 256, (7, 5, 4), "u1"), profile))
cuts.check("icolor --srgb --pixfmt rgb", make, ["rows", "frames"], rounds=2)
END
}

@test "color: the array tools keep the tags only while they are true" {
    py <<'END'
from colors import *
rgba = np.random.default_rng(8).integers(0, 256, (4, 6, 4), "u1")
layout = {"pixfmt": ["rgba"], "axes": ["y", "x", "channel"]}
p3, other = (tsr.Record(rgba, layout | {"icc": rgb_profile(each)}) for each in (P3, SRGB))
for command in ("tcat --dtype f32 | tmap div 255", "tcat --permute 2,0,1 | tcat --permute 1,2,0",
                "tslice 1:,::2,:3", "tslice :,:,2::-1", "tfold mean", "vblur --sigma 1"):
    assert records(command, tsr.write(p3))[0].tags["icc"] == p3.tags["icc"], command
for command in ("tslice :,:,0", "tslice :,:,1:", "tslice 0", "tfold max --axis 2",
                "tcat --reshape -1"):
    assert "icc" not in records(command, tsr.write(p3))[0].tags, command
for command in "tcat --stack | tcat --unstack", "tcat --batch 2", "tcat --concat", "tfold mean":
    assert all("icc" not in each.tags for each in records(command, tsr.write(p3, other))), command

hdr, sdr = (tsr.Record(rgba.astype("u2"), layout | {"time": [0], "transfer": [name]})
            for name in ("smpte2084", "bt709"))
frames = records("tcat --stack | tcat --unstack", tsr.write(hdr, hdr))
assert frames[1].tags["transfer"] == ["smpte2084"]
assert "icolor --srgb" in refused("tcat --stack", tsr.write(hdr, sdr))
END
}
