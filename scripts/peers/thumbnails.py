"""The input and the peers of the row for thumbnails.

Usage: thumbnails.py photos SHRINK, or thumbnails.py Pillow|libvips SIDE.
Each job imports only its own library, because its start is timed."""

import importlib
import os
import sys
from functools import partial
from multiprocessing import get_context
from pathlib import Path

FOLDER = Path("photos")
QUALITY = 90  # of the thumbnails, as is our default
ORIENTATION = 0x0112
KINDS = 4


def make_photos(shrink: int) -> None:
    """12 megapixels of smooth colour with a sensor's noise, 3 to 5 MB each. Half are rotated."""
    np = importlib.import_module("numpy")
    pillow = importlib.import_module("PIL.Image")
    random = np.random.default_rng(0)
    width, height = 4032 // shrink, 3024 // shrink
    FOLDER.mkdir(exist_ok=True)
    for kind in range(KINDS):
        scene = pillow.fromarray(random.integers(20, 236, (12, 16, 3), np.uint8))
        scene = np.asarray(scene.resize((width, height), pillow.Resampling.BICUBIC))
        noise = random.standard_normal((height, width, 1), np.float32) * (4 + kind)
        tags = pillow.Exif()
        tags[ORIENTATION] = 6 if kind % 2 else 1
        photo = pillow.fromarray((scene + noise).clip(0, 255).astype(np.uint8))
        photo.save(FOLDER / f"{kind}.jpg", quality=92, exif=tags)
    for number in range(KINDS, 96 // shrink):
        (FOLDER / f"{number}.jpg").write_bytes((FOLDER / f"{number % KINDS}.jpg").read_bytes())


def by_pillow(side: int, path: Path) -> None:
    image = importlib.import_module("PIL.Image").open(path)
    image.draft("RGB", (side, side))
    image.thumbnail((side, side))
    image = importlib.import_module("PIL.ImageOps").exif_transpose(image)
    image.save(f"out.Pillow.{path.name}", quality=QUALITY)


def by_libvips(side: int, path: Path) -> None:
    image = importlib.import_module("pyvips").Image.thumbnail(str(path), side)
    image.jpegsave(f"out.libvips.{path.name}", Q=QUALITY, subsample_mode="on")


def main() -> None:
    job, number = sys.argv[1], int(sys.argv[2])
    if job == "photos":
        make_photos(number)
        return
    os.environ["VIPS_CONCURRENCY"] = "1"
    work = partial({"Pillow": by_pillow, "libvips": by_libvips}[job], number)
    with get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        pool.map(work, sorted(FOLDER.iterdir()), chunksize=1)


if __name__ == "__main__":
    main()
