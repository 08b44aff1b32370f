"""Images and videos for tests, made and read by programs other than ours."""

import io
import struct
import zlib
from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
import numpy.typing as npt

import tsr
from tools import run

Pixels = npt.NDArray[Any]


def photo(height: int, width: int, channels: int = 3, dtype: str = "u1", seed: int = 0) -> Pixels:
    """Waves with a little noise. One channel gives rank 2."""
    y, x, c = np.ogrid[:height, :width, :channels]
    noise = np.random.default_rng(seed).random((height, width, channels))
    unit = 0.48 + 0.24 * (np.sin(x / 17 + c + seed) + np.cos(y / 13 - 2 * c)) + 0.03 * noise
    pixels: Pixels = (unit * np.iinfo(dtype).max).astype(dtype)
    return pixels[..., 0] if channels == 1 else pixels


def png_chunk(kind: bytes, body: bytes = b"") -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def exif(orientation: int, order: str = "<") -> bytes:
    mark = b"II" if order == "<" else b"MM"
    return mark + struct.pack(order + "HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, orientation, 0, 0)


def pillow_bytes(pixels: Pixels, kind: str, mode: Optional[str] = None, **options: object) -> bytes:
    from PIL import Image  # type: ignore

    file = io.BytesIO()
    Image.fromarray(pixels, mode).save(file, kind, **options)
    return file.getvalue()


def pillow_read(data: bytes, mode: Optional[str] = None) -> Pixels:
    """Upright."""
    from PIL import Image, ImageOps

    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    return np.asarray(image.convert(mode) if mode else image)


def ffmpeg(arguments: str, data: bytes = b"") -> bytes:
    return run(f"ffmpeg -v error -y {arguments}", data)


def test_card(arguments: str, frames: int = 6, size: str = "64x48", rate: str = "10") -> bytes:
    return ffmpeg(f"-f lavfi -i testsrc=s={size}:r={rate} -frames:v {frames} {arguments}")


def ffmpeg_pixels(path: str, arguments: str = "") -> bytes:
    """Every frame once, end to end."""
    return ffmpeg(f"-i {path} -fps_mode passthrough {arguments} -f rawvideo -")


def ffprobe(path: str, entries: str) -> list[str]:
    return run(f"ffprobe -v error -select_streams v -show_entries {entries} "
               f"-of default=nw=1:nk=1 {path}").decode().split()


def payloads(frames: list[tsr.Record]) -> bytes:
    return b"".join(frame.array.tobytes() for frame in frames)


def tag_of(frames: list[tsr.Record], key: str) -> list[object]:
    """The first value of a tag in each record, or None."""
    return [frame.tags[key][0] if key in frame.tags else None for frame in frames]


@dataclass
class SoundTrack:
    tags: dict[str, tsr.Value]
    packets: npt.NDArray[Any]  # a row of packet-list for each
    data: bytes


def sound_tracks(stream: list[tsr.Record]) -> list[SoundTrack]:
    """All the sound in the tags of frames and between them."""
    tracks: dict[object, list[tsr.Record]] = {}
    for record in stream:
        tag = record.tags.get("sound-packets")
        for part in [record, *(tsr.read(tag) if isinstance(tag, bytes) else [])]:
            if "packet-track" in part.tags:
                tracks.setdefault(part.tags["packet-track"][0], []).append(part)
    sound = []
    for parts in tracks.values():
        packets = np.array([n for part in parts for n in part.tags["packet-list"]]).reshape(-1, 5)
        sound.append(SoundTrack(parts[0].tags, packets, payloads(parts)))
    return sound
