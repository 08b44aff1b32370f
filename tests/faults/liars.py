"""Gives every tool headers that promise terabytes, from files and pipes, with little memory.

Usage: liars.py FOLDER, as for faults.py. The refusal must never be for want of memory.
"""

import dataclasses
import io
import json
import random
import struct
import subprocess
import sys
import zlib
from pathlib import Path

from PIL import Image  # type: ignore

import tsr
from faults import SWEEP
from jobs import TOOLS

MEMORY = 120_000_000
SIDE = 1 << 20
SOME = bytes(range(1, 251)) * 8


def stream(dtype: int, shape: list[int], *tags: bytes, sharded: bool = False) -> bytes:
    size = {2: 1, 12: 4}[dtype]
    for length in shape:
        size *= length
    chunk = struct.pack("<8s6QI", b"dense", size, *[0] * 6)
    body = struct.pack(f"<{len(shape)}Q", *shape) + b"".join(tags)
    return (tsr.block(tsr.MAGIC, [1]) + tsr.block(b"shard", [1, 0, 1]) * sharded
            + tsr.block(b"record", [dtype, len(shape)], body)
            + chunk + struct.pack("<I", zlib.crc32(chunk)) + SOME)


def npy(descr: str, fortran: bool, shape: tuple[int, ...]) -> bytes:
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + SOME


def safetensors(shape: list[int], size: int) -> bytes:
    header = json.dumps({"w": {"dtype": "F32", "shape": shape, "data_offsets": [0, size]}}).encode()
    return struct.pack("<Q", len(header)) + header + SOME


def png(side: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">2I5B", side, side, 16, 6, 0, 0, 0))
            + chunk(b"IDAT" + zlib.compress(bytes(100_000))))


def jpeg(progressive: bool) -> bytes:
    file = io.BytesIO()
    Image.new("RGB", (64, 64)).save(file, "jpeg", progressive=progressive)
    data = file.getvalue()
    at = data.index(b"\xff\xc2" if progressive else b"\xff\xc0") + 5
    return data[:at] + struct.pack(">2H", 65000, 65000) + data[at + 4:-2]


def tiff(compression: int) -> bytes:
    fields = {256: SIDE, 257: SIDE, 258: 16, 259: compression, 262: 1, 273: 8, 279: len(SOME)}
    entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in fields.items())
    return (b"II*\0" + struct.pack("<I", 8 + len(SOME)) + SOME + struct.pack("<H", len(fields))
            + entries + bytes(4))


def bmp(bits: int, compression: int) -> bytes:
    return b"BM" + struct.pack("<4I2i2HI20x", 0, 0, 54, 40, SIDE, SIDE, 1, bits, compression) + SOME


LIARS = {
    "square.tsr": stream(12, [SIDE, SIDE]),
    "picture.tsr": stream(2, [SIDE, SIDE, 3], tsr.tag("camera", ["cam01"])),
    "grid.tsr": stream(12, [8192] * 3),
    "shard.tsr": stream(12, [SIDE * SIDE, 64], sharded=True),
    "tall.npy": npy("<f4", False, (SIDE * SIDE, 64)),
    "wide.npy": npy("<f4", False, (1200, SIDE * 1024)),
    "vector.npy": npy(">f8", False, (SIDE * SIDE,)),
    "fortran.npy": npy("<f4", True, (SIDE, SIDE)),
    "tensor.safetensors": safetensors([SIDE, SIDE], 4 * SIDE * SIDE),
    "header.safetensors": struct.pack("<Q", 100_000_000) + b"{" + SOME,
    "largest.y4m": b"YUV4MPEG2 W16777216 H16777216 F25:1\nFRAME\n" + SOME,
    "grid.bin": struct.pack("<if", 16384, 1) + SOME,
    "binary.ppm": b"P6 1000000 1000000 65535\n" + SOME,
    "plain.pbm": b"P1 1000000 1000000\n" + b"01" * 500,
    "deflated.tif": tiff(8),
    "runs.bmp": bmp(8, 1),
    "chunk.webp": b"RIFF\xff\xff\xff\xffWEBP" + SOME,
    "large.png": png(SIDE),
    "baseline.jpg": jpeg(False),
    "progressive.jpg": jpeg(True),
}


def main(root: Path) -> int:
    wrongs = 0
    (root / "work").mkdir(exist_ok=True)
    for name, liar in LIARS.items():
        (root / "in" / f"liar-{name}").write_bytes(liar)
        jobs = [job for job in TOOLS if job.source and not job.slow and "skip" not in job.command]
        for job in jobs if SWEEP else random.Random(name).sample(jobs, len(jobs) // 4):
            job = dataclasses.replace(job, source=f"liar-{name}")
            for piped in (False, True):
                with open(root / "in" / job.source, "rb") as file:
                    done = subprocess.run(
                        ["prlimit", f"--as={MEMORY}", *job.words(piped)], cwd=root / "work",
                        capture_output=True, check=False, timeout=120,
                        input=liar if piped else None, stdin=None if piped else file)
                said = done.stderr.decode().splitlines()
                if done.returncode not in (1, 2) or "out of memory" in "".join(said[-1:]):
                    print(f"{name}: {' '.join(job.words(piped))}: {done.returncode} {said}")
                    wrongs += 1
    return int(wrongs > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
