"""Tables from simulated cameras that were started by hand, and the errors of the rig that vcalib
finds for them. Projection is OpenCV's."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import cv2  # type: ignore[import]
import numpy as np

import point_tables
from point_tables import Array, Clock, Motion
from synthetic import Camera, aimed
from tools import attempt


@dataclass
class Shot:
    camera: Camera
    clock: Clock
    span: tuple[float, float] = (-np.inf, np.inf)  # of the world's time, in which it sees anything

    def film(self, motion: Motion, until: float, noise: float = 0.3, seed: int = 0) -> Array:
        """Rows of frame, time, x and y."""
        rows = point_tables.seen(self.camera, motion, until - self.clock.offset, self.clock, noise,
                                 seed)
        times = self.clock.offset + (1 + self.clock.drift) * rows[:, 1]
        visible = np.all([self.camera.sees(motion(times + lag)) for lag in (-0.02, 0.02)], 0)
        return np.array(rows[visible & (times >= self.span[0]) & (times < self.span[1])])


def ring(count: int, seed: int, late: float = 5) -> list[Shot]:
    """Around a space of about 6 x 6 x 3 m, with z up, started up to `late` seconds apart."""
    random = np.random.default_rng(seed)
    shots = []
    for i in range(count):
        angle = 2 * np.pi * (i + random.uniform(-0.2, 0.2)) / max(count, 4)
        reach = random.uniform(8, 11)
        position = [reach * np.cos(angle), reach * np.sin(angle), random.uniform(1, 3)]
        camera = aimed(f"cam{i}", position, list(random.normal([0, 0, 2], 0.4)),
                       random.uniform(1200, 1900), (1920, 1080),
                       [random.uniform(-0.1, 0.05), 0.02, 0, 0])
        camera.matrix[1, 1] = camera.matrix[0, 0]
        shots.append(Shot(camera, Clock((30, 25, 29.97, 50)[i % 4], random.uniform(0, late))))
    return shots


def wander(seed: int, extent: Sequence[float] = (1.4, 1.4, 0.7)) -> Motion:
    """A smooth path that never repeats."""
    random = np.random.default_rng(seed)
    rates, phases = random.uniform(0.3, 2, (6, 3)), random.uniform(0, 2 * np.pi, (6, 3))
    return lambda t: np.array(np.sin(t[:, None, None] * rates + phases).sum(1) / 3**0.5 * extent
                              + [0, 0, 2])


def throws(seed: int) -> Motion:
    """Flights of 1.2 s, each in a plane of its own. Between them the object is far underground."""
    random = np.random.default_rng(seed)
    starts = np.cumsum(random.uniform(1.4, 2.2, 1000)) - 4
    origins = random.uniform([-3, -3, 0.5], [3, 3, 1.5], (1000, 3))
    speeds = random.uniform([-1, -1, 5], [1, 1, 7], (1000, 3)) - origins * [1.3, 1.3, 0]

    def motion(times: Array) -> Array:
        which = np.searchsorted(starts, times) - 1
        since = (times - starts[which])[:, None]
        at = origins[which] + speeds[which] * since - [0, 0, 9.81 / 2] * since**2
        return np.where(since < 1.2, at, [0, 0, -100])
    return motion


def write_tables(shots: Sequence[Shot], motions: Sequence[Motion], until: float,
                 false: float = 0, hidden: float = 0) -> None:
    """NAME.csv for each. `false` is the false detections for each true one, and `hidden` the share
    of the seconds in which an object is not seen."""
    for index, shot in enumerate(shots):
        random = np.random.default_rng(index)
        tracks = [shot.film(motion, until, seed=seed) for seed, motion in enumerate(motions)]
        shown = random.random((len(tracks), int(until) + 2)) >= hidden
        rows = np.concatenate([track[seconds[track[:, 1].astype(int)]]
                               for track, seconds in zip(tracks, shown)])
        extra = rows[random.random(len(rows)) < false]
        extra[:, 2:] = random.uniform(0, shot.camera.size, (len(extra), 2))
        point_tables.write(shot.camera.name, [rows, extra])


def write_rig(path: str, shots: Sequence[Shot], detail: str) -> None:
    """With each camera's "size", its "lens" too, or its "pose" too."""
    count = {"size": 3, "lens": 6, "pose": 8}[detail]
    keys = "name width height K dist fisheye R t".split()[:count]
    entries = [{key: shot.camera.entry()[key] for key in keys} for shot in shots]
    Path(path).write_text(json.dumps({"cameras": entries}))


def calibrate(shots: Sequence[Shot], detail: str, options: str = "") -> tuple[int, str]:
    """Runs vcalib for rig.json. Gives its status and its messages."""
    write_rig("known.json", shots, detail)
    tables = " ".join(f"{shot.camera.name}.csv" for shot in shots)
    given = "--cameras" if detail == "pose" else "--lenses"
    done = attempt(f"vcalib {given} known.json {options} {tables} -o rig.json")
    assert Path("rig.json").exists() == (done.returncode == 0), done
    return done.returncode, done.stderr.decode()


def read_rig(path: str = "rig.json") -> list[Shot]:
    shots = []
    for entry in json.loads(Path(path).read_text())["cameras"]:
        rotation, clock = np.reshape(entry["R"], (3, 3)), entry.get("clock", {})
        camera = Camera(entry["name"], (entry["width"], entry["height"]),
                        np.reshape(entry["K"], (3, 3)), rotation, -rotation.T @ entry["t"],
                        entry["dist"], entry["fisheye"])
        shots.append(Shot(camera, Clock(**{**clock, "readout": sum(clock.get("readout", []))})))
    return shots


def triangulate(found: Sequence[Shot], true: Sequence[Shot], points: Array) -> Array:
    """Where the cameras that were found put the points that the true ones see."""
    normal, right = np.zeros((len(points), 3, 3)), np.zeros((len(points), 3))
    for camera, truth in zip((shot.camera for shot in found), (shot.camera for shot in true)):
        model: Any = cv2.fisheye if camera.fisheye else cv2
        flat = model.undistortPoints(truth.project(points)[:, None], camera.matrix,
                                     np.array(camera.dist, float))[:, 0]
        rays: Array = np.column_stack([flat, np.ones(len(flat))]) @ camera.rotation
        rays /= np.linalg.norm(rays, axis=1)[:, None]
        across = np.eye(3) - rays[:, :, None] * rays[:, None]
        normal += across
        right += across @ camera.position
    return np.array(np.linalg.solve(normal, right[..., None])[..., 0])


def shape_errors(found: Array, truth: Array) -> Array:
    """The distances after the best similarity."""
    p, q = found - found.mean(0), truth - truth.mean(0)
    u, s, vt = np.linalg.svd(q.T @ p)
    flip = np.array([1, 1, np.linalg.det(u @ vt)])
    return np.array(np.linalg.norm(s @ flip / (p * p).sum() * p @ (u * flip @ vt).T - q, axis=1))


@dataclass
class Errors:
    world: float  # the mean distance, in metres, of points from where they are
    shape: float  # the same after a similarity
    focal: float  # of the worst camera, as a share
    time: float  # the most by which two cameras disagree on an instant, in seconds


def errors(true: Sequence[Shot], instants: Sequence[float] = (5, 15)) -> Errors:
    """Of rig.json."""
    found = read_rig()
    points = np.random.default_rng(0).uniform([-1.5, -1.5, 1.2], [1.5, 1.5, 2.8], (100, 3))
    placed = triangulate(found, true, points)
    times = []
    for got, clock in zip((shot.clock for shot in found), (shot.clock for shot in true)):
        frames = (np.array(instants) - clock.offset) / (1 + clock.drift) * clock.frame_rate
        times.append(got.offset + (1 + got.drift) * frames / got.frame_rate)
    return Errors(np.linalg.norm(placed - points, axis=1).mean(),
                  shape_errors(placed, points).mean(),
                  max(abs(a.camera.matrix[0, 0] / b.camera.matrix[0, 0] - 1)
                      for a, b in zip(found, true)),
                  np.ptp(times, axis=0).max())
