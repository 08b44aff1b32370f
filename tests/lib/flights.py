"""Detections of objects whose paths are known, and a score for the tracks that vtrack finds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

import tsr
from tools import array

Array = npt.NDArray[Any]
RATE = 30
COLUMNS = ["frame", "time", "x", "y", "z", "object"]
STRAY = -1


def directions(rng: np.random.Generator, count: int) -> Array:
    vectors = rng.normal(size=(count, 3))
    return np.array(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


# Paths are [frame, object, axis], and objects move about 1 a frame.


def crossing(rng: np.random.Generator, objects: int = 5, frames: int = 100) -> Array:
    """Straight lines that all pass through one point at one time."""
    velocities = directions(rng, objects) * rng.uniform(0.7, 1.3, (objects, 1))
    return np.array((np.arange(frames) - frames // 2)[:, None, None] * velocities)


def circling(rng: np.random.Generator, objects: int = 5, frames: int = 100) -> Array:
    """Circles that all pass through one point at one time, and again after each turn."""
    first = directions(rng, objects)
    second = np.cross(first, directions(rng, objects))
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    angle = (np.arange(frames) - frames // 3)[:, None, None] / 10
    return np.array(10 * (first * (np.cos(angle) - 1) + second * np.sin(angle)))


def bouncing(rng: np.random.Generator, objects: int = 5, frames: int = 100) -> Array:
    """Straight lines between the walls of a box."""
    free = rng.uniform(0, 30, (objects, 3)) + crossing(rng, objects, frames)
    return np.array(abs(free % 60 - 30))


def wandering(rng: np.random.Generator, objects: int = 5, frames: int = 100) -> Array:
    """Random walks, each about a place of its own."""
    homes = 60 * np.stack(np.unravel_index(np.arange(objects), (9, 9, 9)), 1)
    return np.array(homes + np.cumsum(rng.normal(0, 0.6, (frames, objects, 3)), 0))


def detections(rng: np.random.Generator, paths: Array, noise: float = 0, missing: float = 0,
               strays: int = 0) -> Array:
    """A table of COLUMNS, shuffled within each frame. Each frame has `strays` false detections."""
    frames, objects, _ = paths.shape
    false = rng.uniform(paths.min((0, 1)), paths.max((0, 1)), (frames, strays, 3))
    places = np.concatenate([paths + rng.normal(0, noise, paths.shape), false], 1).reshape(-1, 3)
    frame = np.repeat(np.arange(frames), objects + strays)
    owner = np.tile([*range(objects), *[STRAY] * strays], frames)
    table = np.column_stack([frame, frame / RATE, places, owner])
    table = table[(owner == STRAY) | (rng.random(len(table)) >= missing)]
    return np.array(table[np.lexsort([rng.random(len(table)), table[:, 0]])])


def stream(table: Array) -> bytes:
    return tsr.write(tsr.Record(table, {"columns": COLUMNS[: table.shape[1]]}))


def track(table: Array, options: str = "") -> Array:
    return array(f"vtrack --to tsr {options}", stream(table))


@dataclass
class Score:
    tracks: int
    wrong: int  # rows that lie farther than the tolerance from the object that their track follows
    lost: int  # true detections that are in no track


def score(rows: Array, table: Array, paths: Array, tolerance: float) -> Score:
    """Where objects lie within `tolerance` of each other, their detections cannot be told apart."""
    labels = np.unique(rows[:, 0])
    wrong = 0
    for label in labels:
        own = rows[rows[:, 0] == label]
        distances = np.linalg.norm(paths[own[:, 1].astype(int)] - own[:, None, 3:], axis=2)
        wrong += int((distances > tolerance).sum(0).min())
    listed = {tuple(row) for row in rows[:, [1, 3, 4, 5]]}
    true = table[table[:, 5] != STRAY][:, [0, 2, 3, 4]]
    return Score(len(labels), wrong, sum(tuple(row) not in listed for row in true))
