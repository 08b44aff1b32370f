"""Tables of what cameras with clocks see of known paths, and what vtriangulate makes of them."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

import numpy as np
import numpy.typing as npt

from synthetic import Camera, ring
from tools import run

Array = npt.NDArray[Any]
Motion = Callable[[Array], Array]  # from times to [time, 3]


@dataclass
class Clock:
    frame_rate: float = 30
    offset: float = 0
    drift: float = 0
    readout: float = 0


HAND_STARTED = [Clock(30, -0.412, 0, 0.02), Clock(25, 0.287, 1e-3, 0.03),
                Clock(50, -1.1, -2e-3, 0.01), Clock(29.97, 0.05, 0, -0.025)]


def rig(count: int, clocks: Sequence[Clock] = (), cameras: Sequence[Camera] = ()) -> list[Camera]:
    """Writes rig.json. A pixel is about 5 mm."""
    chosen = list(cameras) or ring(count, (1920, 1080), 1600)
    entries = [each.entry() for each in chosen]
    for entry, clock in zip(entries, clocks):
        entry["clock"] = {**vars(clock), "readout": [0, clock.readout]}
    Path("rig.json").write_text(json.dumps({"cameras": entries}))
    return chosen


def wander(seed: int) -> Motion:
    """A smooth path within 2 of the origin, at about 2 a second."""
    random = np.random.default_rng(seed)
    rates, phases = random.uniform(0.8, 2.5, (2, 3)), random.uniform(0, 7, (2, 3))
    return lambda times: np.array(0.55 * np.sin(times[:, None, None] * rates + phases).sum(1))


def bounce(times: Array) -> Array:
    """A ball that meets the floor every 0.93 s."""
    flight = (times + 0.31) % 0.93
    return np.stack([0.4 * times - 1, 0.2 * times - 0.5, 4.9 * flight * (0.93 - flight) - 0.5], 1)


def seen(camera: Camera, motion: Motion, seconds: float, clock: Clock = Clock(), noise: float = 0,
         seed: int = 0) -> Array:
    """Rows of frame, time, x and y."""
    frames = np.arange(round(seconds * clock.frame_rate))
    middle = clock.offset + (1 + clock.drift) * frames / clock.frame_rate
    pixels = camera.project(motion(middle))
    for _ in range(4 if clock.readout else 0):
        share = (pixels[:, 1] + 0.5) / camera.size[1] - 0.5
        pixels = camera.project(motion(middle + clock.readout * share))
    pixels += np.random.default_rng([seed, *camera.name.encode()]).normal(0, noise, pixels.shape)
    return np.column_stack([frames, frames / clock.frame_rate, pixels])


def write(name: str, tracks: Sequence[Array], labels: Optional[Sequence[Any]] = None) -> None:
    """NAME.csv, with its rows in no order."""
    rows = [[*row, *([labels[i]] if labels else [])]
            for i, track in enumerate(tracks) for row in track.tolist()]
    with open(f"{name}.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["frame", "time", "x", "y", "track"][:4 + bool(labels)])
        writer.writerows(rows[i] for i in np.random.default_rng(0).permutation(len(rows)))


def parse(text: bytes) -> tuple[Array, Array]:
    """The six columns of numbers, and the labels."""
    header, *rows = csv.reader(text.decode().splitlines())
    assert header[:6] == "time x y z views error".split() and header[6:] in ([], ["track"]), header
    labels = [row[6] for row in rows if header[6:]]
    return np.array([row[:6] for row in rows], float), np.array(labels)


def files(pattern: str) -> str:
    return " ".join(sorted(map(str, Path().glob(pattern))))


def triangulate(pattern: str = "cam*.csv", options: str = "") -> tuple[Array, Array]:
    return parse(run(f"vtriangulate --cameras rig.json {options} {files(pattern)}"))


def misses(rows: Array, *motions: Motion) -> Array:
    """[motion, row]"""
    return np.array([np.linalg.norm(rows[:, 1:4] - each(rows[:, 0]), axis=1) for each in motions])
