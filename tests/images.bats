#!/usr/bin/env bats
# PNG, JPEG and PNM.

load lib/common

@test "real PNG files read as OpenCV and Pillow read them: stored values, no gamma" {
    needs_data
    py "$DATA"/pngsuite/*.png "$DATA"/photos/*.png <<'END'
import cv2
from media import *
paths = sys.argv[1:]
for path, record in zip(paths, records("tcat " + " ".join(paths)), strict=True):
    data, got = open(path, "rb").read(), record.array
    depth, kind = data[24:26]
    channels = (3 if kind & 2 else 1) + (kind >= 4 or b"tRNS" in data)
    assert got.dtype == ("u2" if depth == 16 else "u1") and got[0, 0].size == channels, path
    theirs = np.atleast_3d(cv2.imread(path, cv2.IMREAD_UNCHANGED))
    theirs = theirs[..., [2, 1, 0, 3][: theirs.shape[2]]] if theirs.shape[2] > 1 else theirs
    if kind == 0 and channels == 2:  # OpenCV ignores the transparent grey
        clear = int.from_bytes(data.split(b"tRNS")[1][:2], "big") * (255 // (2**min(depth, 8) - 1))
        theirs = np.dstack([theirs] * 3 + [(theirs != clear) * got.dtype.type(np.iinfo(got.dtype).max)])
    same(np.atleast_3d(got), theirs[..., [0, 3]] if channels == 2 else theirs)
    if depth < 16 and channels != 2:
        same(got, pillow_read(data, [None, "L", None, "RGB", "RGBA"][channels]))
END
    [[ $(tinfo "$DATA/pngsuite/basn0g16.png") == 'u16 [32,32]'* ]]
}

@test "real JPEG files read as Pillow reads them, upright" {
    needs_data
    py "$DATA"/exif-orientation/*.jpg "$DATA"/photos/*.jpg <<'END'
from media import *
for path in sys.argv[1:]:
    got = array(f"tcat {path}")
    same(got, pillow_read(open(path, "rb").read()))
    assert "Landscape" not in path or got.shape == (1200, 1800, 3)
END
}

@test "every EXIF orientation is applied, in either byte order and for every pixel size" {
    py <<'END'
from media import *
turns = {1: lambda a: a, 2: lambda a: a[:, ::-1], 3: lambda a: a[::-1, ::-1], 4: lambda a: a[::-1],
         5: lambda a: a.swapaxes(0, 1), 6: lambda a: np.rot90(a, -1),
         7: lambda a: a[::-1, ::-1].swapaxes(0, 1), 8: np.rot90, 9: lambda a: a}
for orientation, turn in turns.items():
    for order in "<>":
        data = pillow_bytes(photo(67, 131), "jpeg", exif=b"Exif\0\0" + exif(orientation, order))
        same(array("tcat", data), pillow_read(data))
    for channels in 1, 2, 3, 4:
        for dtype in "u1", "u2":
            pixels = photo(67, 131, channels, dtype)
            png = run("tcat --to png", tsr.write(pixels))
            chunk = png_chunk(b"eXIf", exif(orientation))
            same(array("tcat", png[:33] + chunk + png[33:]), turn(pixels))
damaged = pillow_bytes(photo(9, 20), "jpeg", exif=b"Exif\0\0II*\0\xff\xff\xff\xff")
assert array("tcat", damaged).shape == (9, 20, 3)
END
}

@test "JPEG of every kind reads as Pillow reads it: grey, CMYK, progressive, subsampled" {
    py <<'END'
from media import *
for options in {}, {"progressive": True}, {"subsampling": 0}, {"subsampling": 1}:
    for shape in (37, 51, 1), (37, 51, 3), (1, 1, 3):
        data = pillow_bytes(photo(*shape), "jpeg", **options)
        same(array("tcat", data), pillow_read(data))
data = pillow_bytes(photo(37, 51, 4), "jpeg", "CMYK")
same(array("tcat", data), pillow_read(data, "RGB"))
END
}

@test "an image that is cut off anywhere is an error, from a file or a pipe" {
    py <<'END'
from media import *
pixels = photo(40, 50)
for kind, options in ("jpeg", {}), ("jpeg", {"progressive": True}), ("png", {}), ("ppm", {}):
    data = pillow_bytes(pixels, kind, **options)
    end = len(data) - 2 * (kind == "jpeg")  # which is whole without its end marker
    for size in 14, 40, 200, end // 2, end - 13, end - 2, end - 1:
        open("cut", "wb").write(data[:size])
        assert "cut: cut off" in refused("tcat cut -o out.npy"), (kind, size)
        assert "cut off" in refused("tcat -o out.npy", data[:size]), (kind, size)
END
    equal "$(ls)" cut
}

@test "damage within an image is an error, and libjpeg's grey fill is never output" {
    py <<'END'
from media import *
png = bytearray(pillow_bytes(photo(40, 50), "png"))
png[len(png) // 2] ^= 1
assert "damaged PNG" in refused("tcat", png)
jpeg = pillow_bytes(photo(80, 90), "jpeg")
assert "premature end" in refused("tcat", jpeg[: len(jpeg) // 2] + b"\xff\xd9")
padded = attempt("tcat", jpeg[:-2] + b"\x55" * 100 + b"\xff\xd9")
assert padded.returncode == 0 and b"may be damaged" in padded.stderr
same(array("tcat", jpeg[:-2] + b"\0\0\0\xff\xd9"), pillow_read(jpeg))
END
}

@test "a size in a header is not enough to allocate memory" {
    needs_plain_build
    py <<'END'
import struct, zlib
from media import *
header = png_chunk(b"IHDR", struct.pack(">2I5B", 40000, 40000, 8, 2, 0, 0, 0))
body = png_chunk(b"IDAT", zlib.compress(bytes(100))) + png_chunk(b"IEND")
open("huge.png", "wb").write(b"\x89PNG\r\n\x1a\n" + header + body)
jpeg = bytearray(pillow_bytes(photo(16, 16), "jpeg", progressive=True))
at = jpeg.index(b"\xff\xc2") + 5
jpeg[at : at + 4] = struct.pack(">2H", 30000, 30000)
open("huge.jpg", "wb").write(jpeg)
open("huge.ppm", "wb").write(b"P6 40000 40000 255 abc")
open("huge.y4m", "wb").write(b"YUV4MPEG2 W40000 H40000\nFRAME\nabc")
END
    for file in huge.*; do
        fails 1 'cut off' tcat "$file" -o out.npy
        within_megabytes 30 sh -c "! cat $file | tcat -o out.png 2>/dev/null"
    done
}

@test "images joined with cat are records, and data that cameras append to a photo is not" {
    py <<'END'
import struct
from media import *
a, b = photo(8, 9), photo(10, 7, seed=1)
files = [pillow_bytes(a, "png"), pillow_bytes(b, "jpeg"), pillow_bytes(b, "ppm")] * 2
open("joined.png", "wb").write(b"".join(files))
for got in records("tcat", b"".join(files)), records("tcat joined.png"):
    for record, data in zip(got, files, strict=True):
        same(record.array, pillow_read(data))
for data in files[:2]:
    same(array("tcat", data + b"\0\0\0\x18ftypmp42" * 9000), pillow_read(data))
assert "more data" in refused("tcat", files[2] + b"x")

index = b"MPF\0MM" + struct.pack(">HIHHHII", 42, 8, 1, 0xB001, 4, 1, 2)
main = files[1][:2] + b"\xff\xe2" + struct.pack(">H", len(index) + 2) + index + files[1][2:]
with_map = main + pillow_bytes(photo(2, 2, 1), "jpeg")
open("phone.jpg", "wb").write(with_map)
same(array("tcat phone.jpg"), pillow_read(files[1]))
open("phones.mjpeg", "wb").write(with_map * 2)
for got in records("tcat", with_map * 2), records("tcat phones.mjpeg"):
    assert [each.array.shape for each in got] == [b.shape] * 2
assert len(records("tcat", main * 3 + files[0])) == 4
preview = pillow_bytes(photo(4, 4), "jpeg")
for padding in b"", bytes(9):
    index = b"MPF\0MM" + struct.pack(">HIH" + "HHII" * 2 + "24xI8x", 42, 8, 2, 0xB001, 4, 1, 2,
                                     0xB002, 7, 32, 38, len(preview + padding))
    main = files[1][:2] + b"\xff\xe2" + struct.pack(">H", len(index) + 2) + index + files[1][2:]
    for after in preview + padding, b"":
        for other in b, photo(2, 2, 1):
            got = records("tcat", main + after + pillow_bytes(other, "jpeg"))
            assert [each.array.shape[:2] for each in got] == [b.shape[:2], other.shape[:2]]
END
}

@test "images, other files and a failure line after an image are not mistaken for its trailer" {
    py <<'END'
from media import *
failed = b'"\x18tensorutils: a tool failed, so this output is incomplete\n'
png, jpeg = pillow_bytes(photo(8, 9), "png"), pillow_bytes(photo(8, 9), "jpeg")
for data in png, jpeg:
    assert "and behind it an image" in refused("tcat", (data + b"junk") * 2)
    for other in tsr.write(np.ones(3)), run("tgen eye 2 --to npy"), b"\x89HDF\r\n\x1a\n":
        assert "another format" in refused("tcat", data + other)
    for rest in failed, failed + data, b"junk" + failed:
        assert "before this one failed" in refused("tcat", data + rest)
    open("failed.png", "wb").write(data + failed)
    assert "before this one failed" in refused("tcat failed.png")
    same(array("tcat", data + b"clip\xff\xd8\xff\xe1 by chance"), pillow_read(data))
END
}

@test "messages name an animated PNG and the unsupported formats" {
    py <<'END'
from PIL import Image
from media import *
more = [Image.fromarray(photo(8, 9, seed=1))]
done = attempt("tcat", pillow_bytes(photo(8, 9), "png", save_all=True, append_images=more))
assert b"animated PNG" in done.stderr
same(tsr.read(done.stdout)[0].array, photo(8, 9))
assert "OpenEXR" in refused("tcat", b"v/1\1" + bytes(100))
assert "CR3" in refused("tcat", b"\0\0\0\x18ftypcrx " + bytes(100))
END
}

@test "the colours of a PNG travel with it, by the chunk that viewers prefer" {
    py <<'END'
import io, struct, zlib
from PIL import Image
from media import *
from stills import *
pixels = photo(9, 11)
def read(*chunks, base=pillow_bytes(pixels, "png")):
    (record,) = records("tcat", base[:33] + b"".join(chunks) + base[33:])
    return record
def colours(*chunks):
    return {key: value for key, value in read(*chunks).tags.items() if key not in ("axes", "pixfmt")}
def shown(record):
    return as_srgb(run("tcat --to png", tsr.write(record)))
def gamma(value):
    return png_chunk(b"gAMA", struct.pack(">I", value))
def primaries(*xy):
    return png_chunk(b"cHRM", struct.pack(">8I", 31270, 32900, *xy, 15000, 6000))

p3 = p3_profile()
iccp = png_chunk(b"iCCP", b"P3\0\0" + zlib.compress(p3))
for option in "", "--small":
    assert Image.open(io.BytesIO(run(f"tcat --to png {option}", tsr.write(read(iccp))))).info["icc_profile"] == p3
assert colours(gamma(100000), iccp) == {"icc": p3}
assert colours(png_chunk(b"sRGB", b"\0"), gamma(100000)) == {}
assert colours(gamma(45455), primaries(64000, 33000, 30000, 60000)) == {}
same(read(gamma(100000)).array, pixels)
near(shown(read(gamma(100000))), 255 * (1.055 * (pixels / 255) ** (1 / 2.4) - 0.055), 3)
near(shown(read(primaries(68000, 32000, 26500, 69000))), shown(read(iccp)), 2)
plain = pillow_bytes(pixels, "png")
done = attempt("tcat", plain[:33] + png_chunk(b"iCCP", b"P3\0\0junk") + plain[33:])
assert done.returncode == 0 and b"damaged colour profile" in done.stderr

assert colours(iccp, png_chunk(b"cICP", bytes([12, 13, 0, 1]))) == {
    "primaries": ["smpte432"], "transfer": ["iec61966-2-1"]}
near(read(png_chunk(b"cICP", bytes([1, 13, 0, 0]))).array, np.clip((pixels - 16.0) * 255 / 219, 0, 255), 0.5)
deep = photo(9, 11, 3, "u2")
hdr = [png_chunk(b"cICP", bytes([9, 16, 0, 1])), png_chunk(b"cLLI", struct.pack(">2I", 10**7, 4 * 10**6)),
       png_chunk(b"mDCV", struct.pack(">8H2I", 34000, 16000, 13250, 34500, 7500, 3000, 15635, 16450, 10**7, 50))]
record = read(*hdr, base=run("tcat --to png", tsr.write(deep)))
assert record.tags["transfer"] == ["smpte2084"] and record.tags["content-light"] == [1000, 400]
assert record.tags["mastering-display"] == [0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329, 0.005, 1000]
again = run("tcat --to png", tsr.write(record))
assert all(chunk in again for chunk in hdr)
same(array("tcat", again), deep)

assert colours(png_chunk(b"pHYs", struct.pack(">2IB", 27, 32, 0))) == {"aspect": [32, 27]}
assert colours(png_chunk(b"pHYs", struct.pack(">2IB", 2835, 5670, 1))) == {}
for dtype in "u1", "u2":
    grey = np.array([[7, 9]], dtype)
    clear = read(png_chunk(b"tRNS", b"\0\x09"), base=run("tcat --to png", tsr.write(grey)))
    same(clear.array, np.array([[[7, np.iinfo(dtype).max], [9, 0]]], dtype))
END
}

@test "PNM: plain and binary, bitmaps, comments and any maximum" {
    py <<'END'
from media import *
for data in (b"P1\n# a comment\n3 2\n1 0 1\n010", b"P4 10 2\n\xa5\x80\x0f\x40",
             b"P2 2 2 #x\n15 0 1\n7 15\n", b"P3\n1 2\n255\n1 2 3 4 5 6",
             b"P5 3 1 100\n\0\x21\x64", b"P5\n2\n1\n255\n\n ", b"P6 1 1 255\r#\n\t"):
    same(array("tcat", data), pillow_read(data, "RGB" if data[1] in b"36" else "L"))
for data in b"P5 2 1 65535\n\1\2\3\4", b"P5 3 1 1023\n\0\0\2\1\3\xff":
    same(array("tcat", data), pillow_read(data).astype("u2"))
for header in b"P5\r\n3 1\r\n255\r\n", b"P5\r\n3 1\r\n255\n":
    same(array("tcat", header + b"\n\2\0"), np.array([[10, 2, 0]], "u1"))
for data, complaint in ((b"P2 1 1 15 16", "at most 15"), (b"P5 1 1 0 x", "maximum 0"),
                        (b"P5 0 1 255 ", "size of 0x1"), (b"P2 2 1 9 1 x", "whole number"),
                        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 5\nMAXVAL 1\nENDHDR\n", "5 channels")):
    assert complaint in refused("tcat", data), data
END
}

@test "a table whose columns are named P1 or G is still a table" {
    py <<'END'
same(array("tcat", b"P1 P2\n3 4\n"), np.array([[3.0, 4]]))
same(array("tcat", b"P1\n0.5\n2\n"), np.array([[0.5], [2]]))
same(array("tcat", b"G\n1\n"), np.array([[1.0]]))
same(array("tcat --encoding UTF-16", "\ufeffAGE\n1\n".encode("utf-16-le")), np.array([[1.0]]))
open("a.csv", "w").write("P2\n1\n1\n5\n")
same(array("tcat a.csv"), np.array([[1.0], [1], [5]]))
END
}

@test "PNG, PNM and PAM that we write are read back equal by OpenCV, Pillow and ffmpeg" {
    py <<'END'
import cv2
from media import *
layouts = {"u1": "gray ya8 rgb24 rgba", "u2": "gray16le ya16le rgb48le rgba64le"}
for dtype in layouts:
    for channels, layout in enumerate(layouts[dtype].split(), 1):
        for shape in (1, 1), (3, 5), (301, 277), (1, 5000), (5000, 1):
            pixels = photo(*shape, channels, dtype)
            for output in ["a.png", "a.png --small", "a.pam"] + ["a.pnm"] * (channels % 2):
                run(f"tcat -o {output}", tsr.write(pixels))
                path = output.split()[0]
                same(array(f"tcat {path}"), pixels)
                if path == "a.pam":
                    assert shape != (3, 5) or ffmpeg_pixels(path, f"-pix_fmt {layout}") == pixels.tobytes()
                    continue
                theirs = cv2.imread(path, cv2.IMREAD_UNCHANGED)
                order = [None, ..., [0, 3], [2, 1, 0], [2, 1, 0, 3]][channels]
                same(theirs if channels == 1 else theirs[..., order], pixels)
                if dtype == "u1":
                    same(pillow_read(open(path, "rb").read()), pixels)
END
}

@test "the fast PNG coder: flat, noisy and skewed images, and runs of every length" {
    py <<'END'
import zlib
from media import *
random = np.random.default_rng(1)
runs = np.concatenate([[n % 255 + 1] * n for n in range(1, 800)]).astype("u1")[None]
skewed = np.cumsum(random.geometric(0.5, (1, 150000)) - 1, axis=1).astype("u1")
for pixels in (np.zeros((700, 900, 3), "u1"), random.integers(0, 256, (500, 600, 4), "u1"),
               runs, skewed, photo(600, 700)):
    data = run("tcat --to png", tsr.write(pixels))
    same(pillow_read(data), pixels)
    packed, at = b"", 8
    while at < len(data):
        size = int.from_bytes(data[at : at + 4], "big")
        assert data[at : at + size + 12] == png_chunk(data[at + 4 : at + 8], data[at + 8 : at + 8 + size])
        packed += data[at + 8 : at + 8 + size] * (data[at + 4 : at + 8] == b"IDAT")
        at += size + 12
    assert len(zlib.decompress(packed)) == pixels.size + len(pixels)
    assert len(data) < (1.01 * pixels.size if pixels.any() else pixels.size / 200)
tiled = np.tile(photo(20, 30), (9, 9, 1))
small, fast = (len(run(f"tcat --to png {option}", tsr.write(tiled))) for option in ("--small", ""))
assert small < fast < tiled.size / 10
END
}

@test "JPEG that we write has the pixels of Pillow's at that quality" {
    py <<'END'
from media import *
for channels in 1, 3:
    pixels = photo(301, 411, channels)
    for option, quality, subsampling in ("", 90, 2), ("--quality 30", 30, 2), ("--quality 100", 100, 0):
        plain = run(f"tcat --to jpg {option}", tsr.write(pixels))
        small = run(f"tcat --to jpeg --small {option}", tsr.write(pixels))
        theirs = pillow_read(pillow_bytes(pixels, "jpeg", quality=quality, subsampling=subsampling))
        same(pillow_read(plain), theirs)
        same(pillow_read(small), theirs)
        assert len(small) < len(plain)
END
    fails 2 'expected 1 to 100' tcat --quality 101
    fails 0 'warning: --quality means nothing to png' \
        tgen ones 2x2 --dtype u8 --quality 50 -o a.png
}

@test "BGR, masks, sparse and open records are written as images" {
    py <<'END'
from media import *
pixels = photo(6, 7, 4)
def written(record):
    return pillow_read(run("tcat --to png", tsr.write(record, chunk=20)))
same(written(tsr.Record(pixels, {"pixfmt": ["bgra"]})), pixels[..., [2, 1, 0, 3]])
same(written(pixels[..., :1] > 128), np.where(pixels[..., 0] > 128, 255, 0).astype("u1"))
for flags in tsr.OPEN, tsr.SPARSE:
    same(written(tsr.Record(pixels, flags=flags)), pixels)
END
}

@test "a record that an image format cannot hold is refused with advice, and nothing is written" {
    fails 1 'tcat --dtype u8' tgen ones 4x4 --dtype i32 -o a.png
    fails 1 'tcat --unstack' tgen ones 2x4x4x3 --dtype u8 -o a.png
    fails 1 'a.jpg: .*65500' tgen ones 1x70000 --dtype u8 -o a.jpg
    fails 1 'sides of 1' tgen ones 0x4 --dtype u8 -o a.png
    fails 1 'second record.*%d' tgen ones 4x4 --dtype u8 --records 2 -o a.png
    py <<<'assert "no record" in refused("tcat -o a.png", tsr.write())'
    equal "$(ls -A)" ''
    fails 1 'No space left' tgen ones 4x4 --dtype u8 --to png -o /dev/full
}

@test "raw: records repeat to the end, the first axis may be open, and a remainder is an error" {
    py <<'END'
values = np.arange(24, dtype="<u2")
open("a.raw", "wb").write(values.tobytes())
for operand, data in ("a.raw", b""), ("-", values.tobytes()):
    same(array(f"tcat --raw u16:2x3 --stack {operand}", data), values.reshape(4, 2, 3))
    same(array(f"tcat --raw u16:-1x4 {operand}", data), values.reshape(6, 4))
    assert run(f"tcat --raw u16:12 --to raw {operand}", data) == values.tobytes()
    assert "cut off" in refused(f"tcat --raw u16:5 {operand}", data)
    assert "cut off" in refused(f"tcat --raw u16:-1x5 {operand}", data)
assert run("tcat --to raw", tsr.write(tsr.Record(values, flags=tsr.SPARSE))) == values.tobytes()
open("not.png", "wb").write(b"P5 1 1 255 x")
assert run("tcat --raw u8:12 --to raw not.png not.png") == b"P5 1 1 255 x" * 2
assert "DTYPE:SHAPE" in refused("tcat --raw 4x4 a.raw", status=2)
END
}

@test "a build without libpng and libjpeg refuses those files by name" {
    read -r compiler flags < <(sed 's/ -DHAVE_LIB[A-Z0-9]*//g' "$BUILD/flags")
    # shellcheck disable=SC2086
    (cd "$ROOT" && $compiler -o "$OLDPWD/lean" lib/format/image/{png,jpeg}.c cmd/tcat.c \
        "$BUILD/libtensorutils.a" $flags -Werror)
    for format in png jpeg; do
        tgen ones 2x2 --dtype u8 -o a.$format
        fails 1 "a.$format: $format needs lib$format" ./lean a.$format
        fails 1 "$format needs lib$format" ./lean -o "%d.$format"
    done
    echo 'P2 1 1 255 7' | ./lean -o a.pgm
}
