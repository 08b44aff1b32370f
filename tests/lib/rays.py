"""Amanatides and Woo's voxel walk in double precision, on OpenCV's rays. It shares nothing with
lib/."""

from dataclasses import dataclass
from typing import Sequence

import cv2  # type: ignore[import]
import numpy as np

import tsr
from synthetic import Array, Camera


@dataclass
class Grid:
    low: Sequence[float]
    counts: Sequence[int]
    voxel: float

    def options(self) -> str:
        ranges = [f"{low}:{low + n * self.voxel}" for low, n in zip(self.low, self.counts)]
        return f"--voxel {self.voxel} --box {','.join(ranges)}"


def directions(camera: Camera, pixels: Array) -> Array:
    points, dist = pixels.astype(float)[:, None], np.array(camera.dist or [0] * 4, float)
    until = (cv2.TERM_CRITERIA_COUNT, 200, 0)
    places = (cv2.fisheye.undistortPoints(points, camera.matrix, dist) if camera.fisheye
              else cv2.undistortPointsIter(points, camera.matrix, dist, None, None, until))
    world = np.column_stack([places[:, 0], np.ones(len(places))]) @ camera.rotation
    result: Array = world / np.linalg.norm(world, axis=1, keepdims=True)
    return result


def walk(camera: Camera, image: Array, grid: Grid, attenuation: float = 0) -> tuple[Array, Array]:
    """The offset and the share of each step. No ray may run along an axis."""
    low, counts = np.array(grid.low) - camera.position, np.array(grid.counts)
    way, value = directions(camera, np.argwhere(image > 0)[:, ::-1]), image[image > 0]
    faces = np.array([low / way, (low + counts * grid.voxel) / way])
    now = np.maximum(faces.min(0).max(1), 0)
    index = np.clip((now[:, None] * way - low) // grid.voxel, 0, counts - 1).astype(int)
    inside = now < faces.max(0).min(1)
    offsets, shares = [np.zeros(0, int)], [np.zeros(0)]
    while inside.any():
        way, value, now, index = way[inside], value[inside], now[inside], index[inside]
        offsets.append((index[:, 0] * counts[1] + index[:, 1]) * counts[2] + index[:, 2])
        shares.append(value / (1 + attenuation * now))
        times = (low + (index + (way > 0)) * grid.voxel) / way
        step = np.arange(len(way)), times.argmin(1)
        now = times[step]
        index[step] += np.where(way[step] > 0, 1, -1)
        inside = np.all((index >= 0) & (index < counts), 1)
    return np.concatenate(offsets), np.concatenate(shares)


def dense(camera: Camera, image: Array, grid: Grid, attenuation: float = 0) -> Array:
    sums = np.bincount(*walk(camera, image, grid, attenuation), int(np.prod(grid.counts)))
    return sums.reshape(grid.counts)


def stored(stream: bytes) -> tuple[Array, Array]:
    """The offsets and values of a stream's one sparse f32 record."""
    offsets, values, start = [], [], 0
    for kind, fields, body in tsr.blocks(stream):
        if kind == b"sparse":
            firsts, lengths = np.frombuffer(body, "<i8", 2 * fields[1]).reshape(-1, 2).T
            offsets.append(start + np.repeat(firsts - lengths.cumsum() + lengths, lengths)
                           + np.arange(lengths.sum()))
            values.append(np.frombuffer(body[tsr.padded(16 * fields[1]):], "<f4"))
            start += fields[0]
    return np.concatenate(offsets), np.concatenate(values)


def sparse_distance(got: tuple[Array, Array], expected: tuple[Array, Array]) -> float:
    """By relative norm. Offsets may repeat."""
    places = np.unique(np.concatenate([got[0], expected[0]]), return_inverse=True)[1]
    error = np.bincount(places, np.concatenate([-got[1], expected[1]]))
    whole = np.bincount(places[len(got[0]):], expected[1])
    return float(np.linalg.norm(error) / np.linalg.norm(whole))


def frame(cameras: Sequence[Camera], images: Sequence[Array],
          number: int = 0) -> list[tsr.Record]:
    return [tsr.Record(image, {"camera": [camera.name], "frame": [number]})
            for camera, image in zip(cameras, images)]


def specks(random: np.random.Generator, camera: Camera, share: float) -> Array:
    shape = camera.size[::-1]
    result: Array = random.integers(1, 256, shape, np.uint8) * (random.random(shape) < share)
    return result
