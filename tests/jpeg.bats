#!/usr/bin/env bats
# JPEG: profiles, a missing end marker, and scaling while decoding. images.bats has the rest.

load lib/common

@test "jpeg: a profile of several segments is read and written again, unless it cannot apply" {
    py <<'END'
import io
from PIL import Image, ImageCms
from media import *
profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + bytes(150000)
data = pillow_bytes(photo(40, 50), "jpeg", icc_profile=profile)
assert records("tcat", data)[0].tags["icc"] == profile
for command in "tcat", "iscale --fit 16x16":
    assert Image.open(io.BytesIO(run(f"{command} --to jpeg", data))).info["icc_profile"] == profile

incomplete = data.replace(b"ICC_PROFILE\0\2", b"ICC_PROFILE\0\1")
gray = pillow_bytes(photo(40, 50, 1), "jpeg", icc_profile=profile)
assert ["icc" in got.tags for got in records("tcat", data + incomplete + gray)] == [True, False, False]
END
}

@test "jpeg: CMYK and YCCK go by their profile" {
    py <<<'from media import *; open("rgb.png", "wb").write(pillow_bytes(photo(24, 32), "png"))'
    vips icc_transform rgb.png 'cmyk.jpg[Q=95]' cmyk --input-profile srgb
    py <<'END'
import io
from PIL import Image, ImageCms
data = bytearray(open("cmyk.jpg", "rb").read())
for transform in 0, 2:
    data[data.index(b"Adobe") + 11] = transform
    image = Image.open(io.BytesIO(data))
    shown = ImageCms.profileToProfile(image, io.BytesIO(image.info["icc_profile"]),
                                      ImageCms.createProfile("sRGB"), outputMode="RGB")
    (got,) = records("tcat", bytes(data))
    assert "icc" not in got.tags
    assert np.abs(got.array - np.array(shown, int)).mean() < 1
    assert np.abs(got.array - np.array(image.convert("RGB"), int)).mean() > 3
END
}

@test "jpeg: a whole image needs no end marker, but one that lacks any data is an error" {
    py <<'END'
from media import *
trailer = bytes(range(256)) + b"\xff\xd8\xff\xd9SEFT"
for options in {}, {"progressive": True}:
    data = pillow_bytes(photo(40, 50), "jpeg", **options)
    whole, pixels = data[:-2], pillow_read(data)
    for i, rest in enumerate([b"", b"\xff", bytes(99), trailer, b"\xff\xfe\0\4hi\xff\xd9"]):
        open(f"{i}.jpg", "wb").write(whole + rest)
    done = attempt("tcat 0.jpg 1.jpg 2.jpg 3.jpg 4.jpg --to raw")
    assert (done.stdout, done.stderr) == (pixels.tobytes() * 5, b"")
    assert run("tcat --to raw", whole * 2 + data + whole) == pixels.tobytes() * 4
    assert "behind it an image" in refused("tcat", whole + pillow_bytes(pixels, "png"))
    assert array("iscale --factor 0.2", whole).shape == (8, 10, 3)

    last_scan = data.rindex(b"\xff\xda")
    for cut in (whole[:-1], whole[:-9], whole[:-1] + b"\xff", whole[:last_scan],
                whole[:-60] + bytes(9000)):
        open("cut.jpg", "wb").write(cut)
        assert "cut off" in refused("tcat cut.jpg"), (options, len(cut))
        assert "cut off" in refused("iscale --factor 0.2", cut), (options, len(cut))
    for cut in whole[:last_scan], whole[:-300]:
        open("cut.jpg", "wb").write(cut + trailer[:99])
        refused("tcat cut.jpg")
END
}

@test "jpeg: a size that the data cannot have is refused before memory is spent" {
    needs_plain_build
    py <<'END'
import struct
from media import *
data = pillow_bytes(photo(16, 16), "jpeg", progressive=True)
at = data.index(b"\xff\xc2")
lying = data[:at + 5] + struct.pack(">2H", 16000, 16000) + data[at + 9:]
open("short.jpg", "wb").write(lying)
open("padded.jpg", "wb").write(lying + bytes(600000))
open("arithmetic.jpg", "wb").write(lying[:at] + b"\xff\xca" + lying[at + 2:])
END
    for file in *.jpg; do
        fails 1 'cut off|premature end' iscale --fit 99x99 "$file" -o out.npy
        within_megabytes 30 sh -c "! iscale --fit 99x99 $file -o out.npy 2>/dev/null"
    done
}

@test "jpeg: scaling while decoding is within 45 dB of a full decode, on hard content too" {
    py <<'END'
import os
import cv2
from PIL import Image, ImageDraw, ImageFile
from media import *
ImageFile.MAXBLOCK = 1 << 20
rng = np.random.default_rng(1)
y, x = np.mgrid[:203, :277]
text = Image.new("RGB", (277, 203), "white")
for line in range(20):
    ImageDraw.Draw(text).text((line, 10 * line), "Sphinx of black quartz, judge my vow. " * 2,
                              ("black", "red", "blue")[line % 3])
def colored(mask, on, off):
    return np.where(mask[..., None], on, off).astype("u1")
contents = [
    np.array(text), photo(203, 277), rng.integers(0, 2, (203, 277, 3), "u1") * 255,
    colored(x % 2 == 0, (255, 0, 0), (0, 0, 255)),
    colored((x // 13 + y // 13) % 2 == 0, (255, 0, 255), (0, 255, 0)),
    (127.5 + 127.5 * np.cos((x * x + y * y) * np.pi / 554)).astype("u1")]

files = []
for pixels in contents:
    for orientation in range(1, 9):
        tags = Image.Exif()
        tags[274] = orientation
        turn = len(files) + len(files) // 8
        files.append(pillow_bytes(pixels, "jpeg", exif=tags, quality=(30, 75, 92, 100)[turn % 4],
                                  subsampling=turn % 3, progressive=turn % 5 < 2,
                                  optimize=turn % 2 == 0))
    for progressive in 0, 1:
        settings = [cv2.IMWRITE_JPEG_RST_INTERVAL, 7, cv2.IMWRITE_JPEG_PROGRESSIVE, progressive]
        files.append(cv2.imencode(".jpg", pixels, settings)[1].tobytes())
files += [pillow_bytes(photo(*shape), "jpeg") for shape in ((128, 512), (257, 129))]
# A square of 4:2:2 has as many blocks as one of 4:4:0.
files.append(pillow_bytes(photo(128, 128), "jpeg", subsampling=1).replace(b"\3\1\x21", b"\3\1\x12", 1))
os.mkdir("in")
for i, data in enumerate(files):
    open(f"in/{i}.jpg", "wb").write(data)

for name in "box bilinear bicubic lanczos".split():
    for option in "--factor 0.45", "--fit 50x50", "--fill 24x7":
        command = f"iscale --filter {name} {option} in"
        pairs = list(zip(records(command), records(f"{command} --full-decode"), strict=True))
        assert len(pairs) == len(files)
        for i, (fast, full) in enumerate(pairs):
            assert (fast.array.shape, fast.tags) == (full.array.shape, full.tags), (command, i)
            error = np.mean((fast.array - full.array.astype(float)) ** 2)
            assert error < 255**2 / 10**4.5, (command, i, error)
        if option == "--factor 0.45":
            # A difference shows that the file did not fall back to libjpeg.
            assert all((fast.array != full.array).any() for fast, full in pairs[:30]), command

joined = b"".join(files)
decoded = run("tcat", joined)
for option in ("--fit 50x50 --full-decode", "--fit 50x50 --filter nearest", "--short-side 30",
               "--fit 50x50 --crop 9x9", "--factor 0.6"):
    assert run(f"iscale {option}", joined) == run(f"iscale {option}", decoded), option
expected = run("iscale --fit 50x50 --to raw in")
for isa in "portable", "avx2" if "avx2" in open("/proc/cpuinfo").read() else "portable":
    assert run(f"env TENSORUTILS_ISA={isa} iscale --fit 50x50 --to raw", joined) == expected, isa
END
}

@test "jpeg: real photos that are scaled while decoding are within 45 dB" {
    needs_data
    py "$DATA"/exif-orientation/*_[167].jpg "$DATA"/photos/*.jpg <<'END'
for name in "box bilinear bicubic lanczos".split():
    command = f"iscale --fit 200x200 --filter {name} {' '.join(sys.argv[1:])}"
    for fast, full in zip(records(command), records(f"{command} --full-decode"), strict=True):
        assert 0 < np.mean((fast.array - full.array.astype(float)) ** 2) < 255**2 / 10**4.5
END
}

@test "jpeg: damaged files are refused alike with and without scaling while decoding" {
    py <<'END'
import os
from media import *
rng = np.random.default_rng(2)
os.mkdir("in")
for i in range(400):
    data = bytearray(pillow_bytes(photo(35, 43), "jpeg", progressive=i % 2, optimize=True))
    data[rng.integers(data.index(b"\xff\xc4"), len(data))] ^= 1 << rng.integers(8)
    open(f"in/{i}.jpg", "wb").write(data)
fast, full = (attempt(f"iscale -j1 --skip-bad --size 9x7 --to raw {option} in")
              for option in ("", "--full-decode"))
assert fast.returncode == full.returncode == 0 and 20 < fast.stderr.count(b"skipped") < 380
assert set(fast.stderr.splitlines()) == set(full.stderr.splitlines())
assert len(fast.stdout) == len(full.stdout)
END
}
