"""The input and the peers of the rows for photos.

Usage: thumbnails.py photos SHRINK, or thumbnails.py Pillow|libvips|array SIDE.
Each job imports only its own library, because its start is timed."""

import importlib
import os
import sys
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Callable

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


def square_by_pillow(side: int, path: Path) -> object:
    operations = importlib.import_module("PIL.ImageOps")
    image = importlib.import_module("PIL.Image").open(path)
    image.draft("RGB", (side, side))
    square = operations.exif_transpose(operations.fit(image, (side, side)))
    return importlib.import_module("numpy").asarray(square)


def main() -> None:
    job, number = sys.argv[1], int(sys.argv[2])
    if job == "photos":
        make_photos(number)
        return
    os.environ["VIPS_CONCURRENCY"] = "1"
    jobs: dict[str, Callable[[int, Path], object]] = {
        "Pillow": by_pillow, "libvips": by_libvips, "array": square_by_pillow}
    paths = sorted(FOLDER.iterdir(), key=lambda path: int(path.stem))
    with get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(partial(jobs[job], number), paths, chunksize=1)
    if job == "array":
        importlib.import_module("numpy").save("out.peer.npy", results)


if __name__ == "__main__":
    main()
