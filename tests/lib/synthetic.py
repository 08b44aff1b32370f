"""Videos of moving balls, made by OpenCV, NumPy and ffmpeg. It shares nothing with lib/."""

import io
import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Iterator, Optional, Sequence

import cv2  # type: ignore[import]
import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]


@dataclass
class Camera:
    name: str
    size: tuple[int, int]
    matrix: Array
    rotation: Array
    position: Array
    dist: list[float] = field(default_factory=list)
    fisheye: bool = False

    def local(self, points: Array) -> Array:
        result: Array = (np.reshape(points, (-1, 3)) - self.position) @ self.rotation.T
        return result

    def project(self, points: Array) -> Array:
        """OpenCV's pixels, which it gives for points behind the camera too."""
        model = cv2.fisheye if self.fisheye else cv2
        dist = np.array(self.dist or [0] * 4, float)
        pixels: Array = model.projectPoints(self.local(points)[:, None], np.zeros(3), np.zeros(3),
                                            self.matrix, dist)[0][:, 0]
        return pixels

    def sees(self, points: Array) -> Array:
        """For lenses that are no wider than 140 degrees, and do not fold within that."""
        local, pixels = self.local(points), self.project(points)
        inside = np.all((pixels >= 0) & (pixels <= np.subtract(self.size, 1)), 1)
        result: Array = inside & (local[:, 2] > 0.35 * np.linalg.norm(local, axis=1))
        return result

    def entry(self) -> dict[str, Any]:
        return {"name": self.name, "width": self.size[0], "height": self.size[1],
                "K": self.matrix.ravel().tolist(), "dist": self.dist, "fisheye": self.fisheye,
                "R": self.rotation.ravel().tolist(), "t": (-self.rotation @ self.position).tolist()}


def aimed(name: str, position: Sequence[float], target: Sequence[float], focal: float,
          size: tuple[int, int], dist: Sequence[float] = (), fisheye: bool = False) -> Camera:
    forward = np.subtract(target, position) / np.linalg.norm(np.subtract(target, position))
    right = np.cross(forward, [0, 0, 1] if abs(forward[2]) < 0.99 else [0, 1, 0])
    right /= np.linalg.norm(right)
    matrix = np.array([[focal, 0, size[0] / 2 + 1.3], [0, focal * 1.002, size[1] / 2 - 2.1],
                       [0, 0, 1]])
    return Camera(name, size, matrix, np.array([right, np.cross(forward, right), forward]),
                  np.array(position, float), list(dist), fisheye)


def ring(count: int, size: tuple[int, int] = (320, 240), focal: float = 400) -> list[Camera]:
    """Cameras 8 from the origin, at uneven bearings and heights, that see all within 2 of it."""
    bearings = np.arange(count) * 2 * np.pi / (count + 0.7)
    return [aimed(f"cam{i}", [8 * np.cos(b), 8 * np.sin(b), 3.0 * (i % 3) - 2], [0, 0, 0], focal,
                  size, [-0.15, 0.05, 0.001, -0.002, 0]) for i, b in enumerate(bearings)]


def write_rig(path: str, cameras: Iterable[Camera]) -> None:
    Path(path).write_text(json.dumps({"cameras": [each.entry() for each in cameras]}, indent=1))


def backdrop(random: np.random.Generator, size: tuple[int, int]) -> Array:
    """A smooth sky above rough ground."""
    rough = sum(cv2.resize(random.normal(0, 12, (size[1] // s + 2, size[0] // s + 2)), size)
                for s in (2, 9, 40))
    height = np.linspace(0, 1, size[1])[:, None]
    result: Array = np.where(height < 0.45, 150 - 40 * height, 90 + rough).astype(np.float32)
    return result


def draw_ball(image: Array, camera: Camera, center: Array, radius: float, level: float) -> None:
    """Fills the projected outline of a sphere, sampled 8 by 8 in each pixel."""
    toward = center - camera.position
    across = np.linalg.svd(toward[None])[2][1:]
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)[:, None]
    rim = camera.project(center + radius * (np.cos(turn) * across[0] + np.sin(turn) * across[1]))
    low = np.maximum(np.floor(rim.min(0)).astype(int) - 1, 0)
    high = np.minimum(np.ceil(rim.max(0)).astype(int) + 2, camera.size)
    fine = np.zeros((high - low)[::-1] * 8, np.uint8)
    cv2.fillConvexPoly(fine, np.rint(((rim - low + 0.5) * 8 - 0.5) * 16).astype(np.int32), 1, 8, 4)
    cover = fine.reshape(high[1] - low[1], 8, -1, 8).mean((1, 3))
    part = image[low[1]:high[1], low[0]:high[0]]
    part += cover * (level - part)


def frames(camera: Camera, paths: Array, radius: float, noise: float, level: float = 240,
           seed: int = 0) -> Iterator[Array]:
    """`paths` is [frame, object, 3]."""
    random = np.random.default_rng([seed, *camera.name.encode()])
    still = backdrop(random, camera.size)
    for places in paths:
        image = still.copy()
        for place in places[camera.sees(places)] if len(places) else []:
            draw_ball(image, camera, place, radius, level)
        if noise:
            image += noise * random.standard_normal(image.shape, np.float32)
        yield np.clip(np.rint(image), 0, 255).astype(np.uint8)


def write_video(stem: str, images: Iterable[Array], crf: Optional[int] = None) -> None:
    """STEM.y4m, or with a quality STEM.mp4 in H.264."""
    listed = list(images)
    height, width = listed[0].shape
    data = f"YUV4MPEG2 W{width} H{height} F30:1 Ip A1:1 Cmono\n".encode()
    data += b"".join(b"FRAME\n" + image.tobytes() for image in listed)
    if crf is None:
        Path(f"{stem}.y4m").write_bytes(data)
        return
    options = f"-c:v libx264 -preset veryfast -crf {crf} -g 12 -pix_fmt yuv420p -threads 1"
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", "-", *options.split(), f"{stem}.mp4"],
                   input=data, check=True)


def film(cameras: Sequence[Camera], paths: Array, radius: float, noise: float,
         crf: Optional[int] = None, level: float = 240) -> None:
    """Writes a video for each camera, and rig.json."""
    write_rig("rig.json", cameras)
    for camera in cameras:
        write_video(camera.name, frames(camera, paths, radius, noise, level), crf)


def orbits(count: int, length: int, step: float, seed: int = 0) -> Array:
    """Objects that fly circles within 1.9 of the origin, `step` a frame."""
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.normal(size=(count, 3, 2)))[0]
    turn = (np.arange(length) * step)[:, None, None]
    result: Array = (random.uniform(-0.9, 0.9, (count, 3)) + np.cos(turn) * axes[..., 0]
                     + np.sin(turn) * axes[..., 1])
    return result


def table(csv: bytes) -> Array:
    """The rows that vpeaks printed."""
    header, _, rows = csv.partition(b"\n")
    assert header == b"frame,time,x,y,z,score,voxels", header
    return np.loadtxt(io.BytesIO(rows), delimiter=",", ndmin=2) if rows else np.zeros((0, 7))


def misses(rows: Array, paths: Array, numbers: Iterable[int]) -> tuple[Array, Array]:
    """How far each true object of those frames is from the nearest row, and each row from the
    nearest true object. Rows and objects are paired one to one."""
    of_objects, of_rows = [], []
    for number in numbers:
        found = rows[rows[:, 0] == number, 2:5]
        gaps = np.linalg.norm(paths[number][:, None] - found, axis=2)
        paired = []
        for _ in range(min(gaps.shape)):
            true, row = np.unravel_index(gaps.argmin(), gaps.shape)
            paired.append(gaps[true, row])
            gaps[true] = gaps[:, row] = np.inf
        of_objects += paired + [np.inf] * (gaps.shape[0] - len(paired))
        of_rows += paired + [np.inf] * (gaps.shape[1] - len(paired))
    return np.array(of_objects), np.array(of_rows)
