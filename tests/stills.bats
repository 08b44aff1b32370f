#!/usr/bin/env bats
# WebP, TIFF, HEIC, AVIF, BMP, GIF and JPEG XL.

load lib/common

# A small photo in each format, written by vips and by ffmpeg, and each as they read it.
setup_file() {
    export PHOTOS=$BATS_FILE_TMPDIR/photos SEEN=$BATS_FILE_TMPDIR/seen
    mkdir "$PHOTOS" "$SEEN"
    ffmpeg -v error -f lavfi -i gradients=s=67x45:seed=1:c0=orange:c1=teal,format=rgb24 \
        -frames:v 1 "$SEEN/bmp.png" -frames:v 1 "$PHOTOS/bmp.bmp"
    for format in webp tif heic avif gif jxl; do
        vips copy "$SEEN/bmp.png" "$PHOTOS/$format.$format" --vips-concurrency 1
        vips copy "$PHOTOS/$format.$format" "$SEEN/$format.png" 2>/dev/null
    done
}

@test "each format reads as vips reads it: from a file, a folder and a pipe" {
    py "$PHOTOS" "$SEEN" <<'END'
from pathlib import Path
from media import *
photos, seen = map(Path, sys.argv[1:])
paths = sorted(photos.iterdir(), key=lambda path: (path.suffix == ".jxl", path.name))
expected = [pillow_read((seen / f"{path.stem}.png").read_bytes(), "RGB") for path in paths]
named = records("tcat " + " ".join(map(str, paths)))
piped = records("tcat", b"".join(path.read_bytes() for path in paths))
listed = {Path(each.tags["source"][0]): each for each in records(f"tcat -j 3 {photos}")}
for path, pixels, *got in zip(paths, expected, named, piped, strict=True):
    for record in *got, listed[path]:
        same(record.array, pixels)
        assert not {"page", "time", "icc", "transfer"} & set(record.tags), (path, record.tags)
assert "name each file" in refused("tcat", paths[-1].read_bytes() * 2)
END
}

@test "what we write is read by vips and Pillow: with alpha, with 16 bits and with its profile" {
    # x265 leaks its parameters.
    echo leak:libx265 >leaks
    export LSAN_OPTIONS=suppressions=$PWD/leaks:print_suppressions=0
    py <<'END'
import io
from PIL import Image
from media import *
from stills import *
p3 = p3_profile()
rgba, deep, rgb = photo(20, 27, 4), photo(20, 27, 3, "u2"), photo(20, 27)
rgba[..., 3] = np.where(rgba[..., 3] > 128, 255, 0)
images = tsr.write(rgba, deep, tsr.Record(rgb, {"icc": p3}), photo(20, 27, 1))
shown = as_srgb(pillow_bytes(rgb, "png", icc_profile=p3))
for kind, most in ("webp", 4), ("tif", 0), ("heic", 4), ("avif", 4), ("bmp", 0), ("gif", 3), ("jxl", 4):
    run(f"tcat -o %d.{kind}", images)
    paths = [f"{number}.{kind}" for number in range(4)]
    ours = [each.array for each in records("tcat " + " ".join(paths))]
    if kind in ("heic", "avif", "jxl"):
        paths = [f"{path}.png" for path in paths[:3]]
        for path in paths:
            assert attempt(f"vips copy {path[:-4]} {path}").returncode == 0
    for got in ours[0], np.asarray(Image.open(paths[0]).convert("RGBA")):
        near(got[..., 3], rgba[..., 3], most, on_average=True)
        near(got[rgba[..., 3] > 0], rgba[rgba[..., 3] > 0], most, on_average=True)
    is_deep = kind not in ("webp", "bmp", "gif")
    assert ours[1].dtype == ("u2" if is_deep else "u1"), kind
    near(ours[1] / (257 if is_deep else 1), deep / 257, max(most, 0.5), on_average=True)
    near(as_srgb(open(paths[2], "rb").read()), shown, most + 1, on_average=True)
    assert kind in ("bmp", "gif", "jxl") or Image.open(paths[2]).info["icc_profile"] == p3
    near(np.atleast_3d(ours[3])[..., 0], photo(20, 27, 1), most, on_average=True)
for kind in "webp", "jxl":
    same(array(f"tcat --to {kind} --quality 100 | tcat", tsr.write(rgb)), rgb)
assert len(run("tcat --to webp --quality 20", tsr.write(rgb))) < len(open("3.webp", "rb").read())
assert "at most 16383" in refused("tgen ones 1x20000 --dtype u8 -o wide.webp")
END
}

@test "HDR and wide colour that are stated by code points are kept, and white is 65535" {
    ffmpeg -v error -f lavfi -i color=white:s=16x16 -frames:v 1 -pix_fmt yuv444p10le \
        -color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc -cpu-used 8 hlg.avif
    py <<'END'
import struct
from media import *
from stills import *
(hlg,) = records("tcat hlg.avif")
assert hlg.tags["primaries"] == ["bt2020"] and hlg.tags["transfer"] == ["arib-std-b67"]
assert hlg.array.dtype == "u2" and hlg.array.min() >= 65535 - 64 and hlg.array.max() == 65535
run("tcat hlg.avif -o again.avif")
assert b"colrnclx" + struct.pack(">2H", 9, 18) in open("again.avif", "rb").read()

# The JPEG XL encoder turns a profile into code points where they fit, and else into linear light.
shadows = photo(24, 24) // 6
p3 = p3_profile()
at = p3.index(b"curv") + 8
odd = p3[:at] + struct.pack(">IH", 1, 563) + p3[at + 6 :]
for profile in p3, odd:
    data = run("tcat --to jxl --quality 99", tsr.write(tsr.Record(shadows, {"icc": profile})))
    near(array("icolor --srgb", data), as_srgb(pillow_bytes(shadows, "png", icc_profile=profile)), 1,
         on_average=True)
END
}

@test "an orientation is applied once" {
    py <<'END'
from media import *
from stills import *
pixels = photo(16, 24)
open("exif.webp", "wb").write(pillow_bytes(pixels, "webp", lossless=True, exif=exif(6)))
bands = photo(16, 24, 5, "u2")
fields, strips = page(bands)
open("bands.tif", "wb").write(tiff((fields | {274: 6}, strips)))
run("vips copy exif.webp exif.heic")
webp, tif, heic = (each.array for each in records("tcat exif.webp bands.tif exif.heic"))
same(webp, np.rot90(pixels, -1))
same(tif, np.rot90(bands, -1))
# In HEIF only the property irot counts, which later releases of libvips write too.
has_irot = b"irot" in open("exif.heic", "rb").read()
near(heic, np.rot90(pixels, -has_irot), 5, on_average=True)
END
}

@test "TIFF of every layout and type reads as it was stored" {
    py <<'END'
from media import *
from stills import *
cases = []
def case(expected, *pages, **options):
    cases.append((expected, tiff(*pages, **options)))
def changed(original, fields, blocks=None):
    return original[0] | fields, blocks or original[1]

grey, rgb, deep = photo(20, 21, 1), photo(20, 21), photo(20, 21, 3, "u2")
for dtype in "i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split():
    values = (grey - 100.0 * (dtype[0] != "u")).clip(-99, 99).astype(dtype)
    case(values, page(values.astype(">" + dtype)), order=">", big=dtype[1] == "8")
case(255 - grey, page(grey, 0))
padded = np.pad(deep, ((0, 12), (0, 11), (0, 0)))
tiles = [padded[y : y + 16, x : x + 16, c].tobytes() for c in range(3) for y in (0, 16) for x in (0, 16)]
case(deep, changed(page(deep, 2), {284: 2, 322: 16, 323: 16}, tiles))
case(np.array([[0, 0x8008, 0xFFFF]], "u2"), changed(page(grey[:1, :3]), {258: 12}, [b"\0\x08\0\xff\xf0"]))
case(np.array([[[255, 128, 0, 2]]], "u1"), changed(page(np.array([[[2, 1, 0, 2]]], "u1"), 2), {338: 1}))
case(grey, page(grey), changed(page(grey[::2, ::2]), {254: 1}))
case(photo(5, 6, 7), page(photo(5, 6, 7)))
got = records("tcat", b"".join(data for _, data in cases))
for record, (expected, _) in zip(got, cases, strict=True):
    same(record.array, expected)
    assert ("pixfmt" in record.tags) == (np.atleast_3d(expected).shape[2] < 5)

for fields, complaint in (({254: 1, 330: 8}, "raw file"), ({258: 24}, "24 bits"),
                          ({270: b"ImageJ=1.54\nimages=900\n\0"}, "only its first page")):
    assert complaint in refused("tcat", tiff(changed(page(grey), fields, [bytes(2000)])))
END
}

@test "TIFF in other colours and compressions reads as Pillow shows it" {
    vips colourspace "$SEEN/bmp.png" inks.tif cmyk
    py <<'END'
import io
from PIL import Image, ImageCms
from media import *
from stills import *
pixels = photo(20, 21)
image = Image.fromarray(pixels)
def saved(image, **options):
    file = io.BytesIO()
    image.save(file, "tiff", **options)
    return file.getvalue()
files = [saved(image.convert(mode), compression=compression) for mode, compression in (
    ("P", "packbits"), ("CMYK", "tiff_lzw"), ("RGB", "jpeg"), ("YCbCr", "raw"), ("1", "group4"))]
lab = ImageCms.profileToProfile(image, *map(ImageCms.createProfile, ("sRGB", "LAB")), outputMode="LAB")
*got, from_lab, from_inks = (each.array for each in records("tcat - inks.tif", b"".join(files) + saved(lab)))
for ours, data in zip(got, files, strict=True):
    theirs = image.convert("YCbCr") if data is files[3] else Image.open(io.BytesIO(data))
    near(ours, np.asarray(theirs.convert("L" if ours.ndim == 2 else "RGB")), 1)
near(from_lab, pixels, 1, on_average=True)
near(from_inks, as_srgb(open("inks.tif", "rb").read()), 2.5, on_average=True)
fax = saved(image, dpi=(204, 98))
for data in fax, run("tcat --to tiff", fax):
    (record,) = records("tcat", data)
    assert record.tags["aspect"] == [49, 102]
    same(record.array, pixels)
END
}

@test "records become the pages of a TIFF, and pages become records, also in a folder" {
    py <<'END'
import cv2, os
from media import *
pages = [photo(300, 400), photo(7, 5, 1, "u2"), photo(9, 4, 1).astype("f4") * 3 - 200,
         photo(3, 3, 1).astype("i2") - 99, photo(2, 2, 1) / 7]
os.mkdir("in")
run("tcat -o in/pages.tif", tsr.write(*pages))
open("small.tif", "wb").write(run("tcat --small --to tiff", tsr.write(*pages)))
assert os.path.getsize("small.tif") < 0.8 * os.path.getsize("in/pages.tif")
bands = photo(4, 5, 6).astype("i4")
run("tcat -o in/bands.tif", tsr.write(bands))
run("tcat in -o out/{name}.tif")
for path in "in/pages.tif", "small.tif", "out/pages.tif":
    for theirs, ours in zip(cv2.imreadmulti(path, flags=cv2.IMREAD_UNCHANGED)[1], pages, strict=True):
        same(theirs[..., ::-1] if theirs.ndim == 3 else theirs, ours)
got = records("tcat out")
assert tag_of(got, "page") == [None, 0, 1, 2, 3, 4]
for record, expected in zip(got, [bands, *pages]):
    same(record.array, expected)
assert "second record" in refused("tcat small.tif -o one.png")
END
}

@test "an animated WebP or GIF keeps its frames and times, and a GIF of one image is a still" {
    py <<'END'
import io, os
from PIL import Image, ImageSequence
from media import *
from stills import *
frames = [photo(16, 20, seed=seed) for seed in range(3)]
os.mkdir("in")
first, *others = map(Image.fromarray, frames)
for kind in "webp", "gif":
    first.save(f"in/{kind}.{kind}", save_all=True, append_images=others, duration=[50, 100, 70], lossless=True)
first.save("in/still.gif")
got = records("tcat in/webp.webp")
assert payloads(got) == np.stack(frames).tobytes()
assert tag_of(got, "time") == [0, 50_000_000, 150_000_000]
assert tag_of(got, "duration") == [50_000_000, 100_000_000, 70_000_000]
assert array("tcat in/still.gif --to npy | tcat").shape == (16, 20, 3)
for kind in "webp", "gif":
    run(f"tcat in -o out/{{name}}.{kind}")
    for name, delays in ("webp", [50, 100, 70]), ("gif", [50, 100, 70]), ("still", [0]):
        theirs = [(np.asarray(frame.convert("RGB")), frame.info.get("duration", 0))
                  for frame in ImageSequence.Iterator(Image.open(f"out/{name}.{kind}"))]
        assert len(theirs) == len(delays) and (name == "still" or [d for _, d in theirs] == delays)
        near(theirs[-1][0], frames[len(delays) - 1], 8, on_average=True)

fast = tsr.write(*[tsr.Record(photo(16, 20, seed=n), {"time": [n * 6_000_000]}) for n in range(6)])
assert "some are dropped" in refused("tcat -o fast.webp", fast, status=0)
run("tcat --fps 90 -o all.webp", fast)
assert [Image.open(name).n_frames for name in ("fast.webp", "all.webp")] == [3, 6]
END
}

@test "BMP: palettes, runs, masks, both directions, and alpha only where it is used" {
    py <<'END'
import io, struct
from PIL import Image
from media import *
from stills import *
def saved(mode):
    file = io.BytesIO()
    Image.fromarray(photo(7, 9)).convert(mode).save(file, "bmp")
    return file.getvalue()
palette = bytes([0, 0, 0, 0, 30, 20, 10, 0, 60, 50, 40, 0])
colours = np.array([[0, 0, 0], [10, 20, 30], [40, 50, 60]], "u1")
cases = [(saved(mode), pillow_read(saved(mode), read)) for mode, read in (("1", "L"), ("L", "L"), ("P", "RGB"))]
cases += [
    (bmp(3, -2, 4, 0, palette, b"\x01\x20\0\0\x21\0\0\0"), colours[[[0, 1, 2], [2, 1, 0]]]),
    (bmp(4, 2, 8, 1, palette, b"\1\2\0\3\1\0\1\0\0\0\0\2\2\0\2\1\0\1"), colours[[[0, 0, 1, 1], [2, 1, 0, 1]]]),
    (bmp(6, 1, 4, 2, palette, b"\3\x12\0\3\x21\0\0\1"), colours[[[1, 2, 1, 2, 1, 0]]]),
    (bmp(2, 1, 16, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F), b"\xff\xff\x10\xf8"), [[[255] * 3, [255, 0, 132]]]),
    (bmp(1, 1, 32, 0, b"", b"\1\2\3\0"), [[[3, 2, 1]]]),
    (bmp(1, 1, 32, 0, b"", b"\1\2\3\4"), [[[3, 2, 1, 4]]]),
]
for record, (_, expected) in zip(records("tcat", b"".join(data for data, _ in cases)), cases, strict=True):
    same(record.array, np.asarray(expected, "u1"))
assert "compression 5" in refused("tcat", bmp(1, 1, 24, 5, b"", bytes(4)))
assert "more rows" in refused("tcat", bmp(1, 1, 8, 1, palette, b"\1\1\0\0\1\1\0\1"))
END
}

@test "a file that is cut off or damaged is an error of one line, and --skip-bad passes over it" {
    py "$PHOTOS" <<'END'
import os
from pathlib import Path
from media import *
from stills import *
os.mkdir("bad")
files = {path.suffix: path.read_bytes() for path in Path(sys.argv[1]).iterdir()}
for suffix, data in files.items():
    Path(f"bad/half{suffix}").write_bytes(data[: len(data) // 2])
    Path(f"bad/nearly{suffix}").write_bytes(data[:-1])
    assert ("damaged" if suffix == ".jxl" else "cut off") in refused("tcat", data[:-20])
for suffix in ".gif", ".jxl":
    Path(f"bad/noise{suffix}").write_bytes(files[suffix][:-60] + b"\xff" * 20 + files[suffix][-40:])
Path("bad/pages.tif").write_bytes(tiff(page(photo(9, 9, 1)), page(photo(9, 9, 1)))[:-30])
Path("bad/svg.webp").write_bytes(b"RIFF\x28\0\0\0WEBP<svg xmlns='http://www.w3.org/2000/svg'/>")
count = len(os.listdir("bad"))
Path("bad/whole.webp").write_bytes(files[".webp"])
done = attempt("tcat --skip-bad bad")
lines = done.stderr.decode().splitlines()
assert len(tsr.read(done.stdout)) == 1 and len(lines) == count, lines
assert all(line.endswith("; skipped") for line in lines)
END
}

@test "a false size in a header is refused before memory is spent on it" {
    needs_plain_build
    py "$PHOTOS" <<'END'
import os, struct
from pathlib import Path
from media import *
from stills import *
os.mkdir("liars")
def lie(kind, *changes):
    data = bytearray(Path(sys.argv[1], f"{kind}.{kind}").read_bytes())
    for mark, offset, size in changes:
        at = data.index(mark) + offset
        data[at : at + len(size)] = size
    Path(f"liars/a.{kind}").write_bytes(data)
small = struct.pack("<2H", 12000, 12000)
lie("gif", (b"GIF", 6, small), (b",\0\0\0\0", 5, small))
lie("webp", (b"\x9d\1\x2a", 3, small), (b"VP8X", 12, (11999 << 24 | 11999).to_bytes(6, "little")))
lie("avif", (b"ispe", 8, struct.pack(">2I", 12000, 12000)))
lie("bmp", (b"BM", 18, struct.pack("<2I", 12000, 12000)))
fields, strips = page(photo(9, 9, 1))
Path("liars/a.tif").write_bytes(tiff((fields | {256: 40000, 257: 40000, 259: 5}, strips)))
END
    within_megabytes 80 sh -c '! tcat --skip-bad liars 2>messages'
    equal "$(grep -cE '(cut off|damaged).*; skipped' messages)" 5
}

@test "npy, PNG and JPEG load no library of the other formats, and a missing one is named" {
    needs_plain_build
    tgen uniform 9x9x3 --dtype u8 -o a.npy
    LD_DEBUG=files sh -c 'tcat a.npy -o a.png; iscale --size 4x a.png -o a.jpg; tcat a.jpg -o b.npy' 2>loaded
    grep -q libm.so loaded
    equal "$(grep -cE 'libav|libsw|libvips|libtiff|liblcms' loaded)" 0
    touch libvips.so.42 libtiff.so.6
    export LD_LIBRARY_PATH=$PWD
    fails 1 'WebP needs libvips: install the package libvips42' tcat "$PHOTOS/webp.webp"
    fails 1 'AVIF needs libvips' tcat a.png -o a.avif
    fails 1 'needs libvips' tcat --skip-bad "$PHOTOS" -o 'out/{name}.png'
    fails 1 'TIFF needs libtiff: install the package libtiff6' tcat "$PHOTOS/tif.tif"
}
