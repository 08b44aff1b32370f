"""ICC profiles for tests, what Pillow shows of a file, and the formulas of BT.2100 and BT.2390."""

import io
import struct
from typing import Any

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageCms  # type: ignore

Array = npt.NDArray[Any]

D50 = [0.9642, 1.0, 0.8249]
# From linear RGB to XYZ under D50, as the published profiles have them.
SRGB = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
P3 = np.array([[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]])
SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
# Between linear values: ITU-R BT.2407.
BT2020_TO_709 = np.array([[1.660491, -0.587641, -0.072850], [-0.124550, 1.132900, -0.008349],
                          [-0.018151, -0.100579, 1.118730]])


def _fixed(*values: float) -> bytes:
    return b"".join(struct.pack(">i", round(value * 65536)) for value in values)


def _profile(space: bytes, tags: dict[bytes, bytes]) -> bytes:
    tags = tags | {b"wtpt": b"XYZ \0\0\0\0" + _fixed(*D50)}
    table, data, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, value in tags.items():
        table += name + struct.pack(">II", start + len(data), len(value))
        data += value + bytes(-len(value) % 4)
    header = struct.pack(">I4xI4s4s4s12x4s28x", start + len(data), 0x02400000, b"mntr", space,
                         b"XYZ ", b"acsp") + _fixed(*D50)
    return header.ljust(128, b"\0") + table + data


def _curve(*parameters: float) -> bytes:
    return b"para" + struct.pack(">4xH2x", 3 if len(parameters) > 1 else 0) + _fixed(*parameters)


def rgb_profile(colorants: Array, curve: tuple[float, ...] = SRGB_CURVE) -> bytes:
    tags = {bytes([name]) + b"TRC": _curve(*curve) for name in b"rgb"}
    for name, xyz in zip(b"rgb", colorants.T):
        tags[bytes([name]) + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed(*xyz)
    return _profile(b"RGB ", tags)


def gray_profile(gamma: float) -> bytes:
    return _profile(b"GRAY", {b"kTRC": _curve(gamma)})


def table_profile(space: bytes) -> bytes:
    """A look-up table for b"RGB " or b"CMYK", whose colours are duller than those of sRGB."""
    inputs = len(space.strip())
    grid = np.moveaxis(np.indices((5,) * inputs), 0, -1) / 4
    rgb = grid if inputs == 3 else (1 - grid[..., :3]) * (1 - grid[..., 3:])
    xyz = (0.7 * rgb**2 + 0.3 * rgb.mean(-1, keepdims=True) ** 2) @ SRGB.T
    line = struct.pack(">HH", 0, 65535)
    table = (b"mft2" + struct.pack(">4xBBBx", inputs, 3, 5) + _fixed(*np.eye(3).ravel()) +
             struct.pack(">HH", 2, 2) + line * inputs +
             (xyz * 32768).round().astype(">u2").tobytes() + line * 3)
    return _profile(space, {b"A2B0": table})


def in_srgb(image: Image.Image, profile: bytes | None) -> Array:
    """By lcms2 without its approximations."""
    if profile:
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, 0, "RGB", flags=0x100)
    return np.array(image.convert("RGB"), int)


def shown(path: str) -> Array:
    with Image.open(path) as image:
        return in_srgb(image, image.info.get("icc_profile"))


def srgb_encode(light: Array) -> Array:
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def srgb_decode(value: Array) -> Array:
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def pq_encode(nits: Any) -> Any:
    power = (nits / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def pq_decode(value: Array) -> Any:
    root = value ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return 10000 * ratio ** (1 / 0.1593017578125)


def hlg_decode(value: Array) -> Any:
    """To the light of a display of 1,000 cd/m^2."""
    upper = (np.exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(value <= 0.5, value**2 / 3, upper)
    return 1000 * scene * (scene @ [0.2627, 0.6780, 0.0593])[..., None] ** 0.2


def tone_mapped(nits: Array, peak: float = 1000) -> Array:
    """From the light of BT.2020 to sRGB, by the EETF on the greatest channel."""
    light = nits @ BT2020_TO_709.T
    greatest = np.maximum(light.max(-1, keepdims=True), 1e-9)
    signal = np.minimum(pq_encode(greatest) / pq_encode(peak), 1)
    white = pq_encode(203) / pq_encode(peak)
    knee = 1.5 * white - 0.5
    t = (signal - knee) / (1 - knee)
    spline = ((2 * t**3 - 3 * t**2 + 1) * knee + (t**3 - 2 * t**2 + t) * (1 - knee) +
              (3 * t**2 - 2 * t**3) * white)
    mapped = pq_decode(np.where(t > 0, spline, signal) * pq_encode(peak))
    return srgb_encode(light * mapped / greatest / 203)
