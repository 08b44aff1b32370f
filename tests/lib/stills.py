"""Files in the formats of stills that Pillow cannot make, and what a viewer shows of a file."""

import functools
import io
import struct
from typing import Sequence, Union

import numpy as np

from media import Pixels, pillow_bytes
from tools import run

Page = tuple[dict[int, Union[int, Sequence[int], bytes]], list[bytes]]


def near(got: Pixels, expected: Pixels, most: float, on_average: bool = False) -> None:
    assert got.shape == expected.shape, (got.shape, expected.shape)
    errors = abs(got.astype("f8") - expected)
    error = errors.mean() if on_average else errors.max()
    assert error <= most, error


@functools.cache
def p3_profile() -> bytes:
    """Display P3, which libvips carries."""
    from PIL import Image  # type: ignore

    with open("for-profile.png", "wb") as file:
        file.write(pillow_bytes(np.zeros((1, 1, 3), "u1"), "png"))
    run("vips icc_transform for-profile.png for-profile.jpg p3")
    profile: bytes = Image.open("for-profile.jpg").info["icc_profile"]
    return profile


def as_srgb(data: bytes) -> Pixels:
    """Pillow's reading of a file, through its profile."""
    from PIL import Image, ImageCms

    image = Image.open(io.BytesIO(data))
    if "icc_profile" in image.info:
        image = ImageCms.profileToProfile(image, io.BytesIO(image.info["icc_profile"]),
                                          ImageCms.createProfile("sRGB"), outputMode="RGB")
    return np.asarray(image.convert("RGB"))


def tiff(*pages: Page, order: str = "<", big: bool = False) -> bytes:
    """Each page is its fields, and its strips or, with field 322, its tiles."""
    word, count, kind = ("Q", "Q", 16) if big else ("I", "H", 4)
    size = struct.calcsize(word)
    file = bytearray(b"II" if order == "<" else b"MM")
    file += struct.pack(order + "3H8x", 43, 8, 0) if big else struct.pack(order + "H4x", 42)
    link = size
    for fields, blocks in pages:
        offsets = [len(file) + sum(map(len, blocks[:i])) for i in range(len(blocks))]
        file += b"".join(blocks)
        places = (324, 325) if 322 in fields else (273, 279)
        fields = fields | {places[0]: offsets, places[1]: list(map(len, blocks))}
        entries = b""
        for tag, value in sorted(fields.items()):
            values = [value] if isinstance(value, int) else value
            is_text = isinstance(value, bytes)
            data = struct.pack(f"{order}{len(values)}{'B' if is_text else word}", *values)
            entries += struct.pack(order + "2H" + word, tag, 2 if is_text else kind, len(values))
            if len(data) > size:
                data, file = struct.pack(order + word, len(file)), file + data
            entries += data.ljust(size, b"\0")
        struct.pack_into(order + word, file, link, len(file))
        file += struct.pack(order + count, len(fields)) + entries + bytes(size)
        link = len(file) - size
    return bytes(file)


def page(pixels: Pixels, photometric: int = 1) -> Page:
    """In one strip, without compression."""
    height, width, samples = np.atleast_3d(pixels).shape
    return {256: width, 257: height, 258: [8 * pixels.itemsize] * samples, 262: photometric,
            277: samples, 339: ["uif".index(pixels.dtype.kind) + 1] * samples}, [pixels.tobytes()]


def bmp(width: int, height: int, bits: int, compression: int, table: bytes, data: bytes) -> bytes:
    """`table` is the palette or the masks."""
    start = 54 + len(table)
    return b"BM" + struct.pack("<4I2i2HI20x", start + len(data), 0, start, 40, width, height, 1,
                               bits, compression) + table + data
