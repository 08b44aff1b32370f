"""One rig in the files of other programs. Rotations are converted by SciPy."""

import json
import struct
from pathlib import Path
from typing import Any, Callable, Sequence

import cv2  # type: ignore[import]
import numpy as np
from scipy.spatial.transform import Rotation  # type: ignore[import]

from synthetic import Array, Camera

Rig = Sequence[Camera]


def translation(camera: Camera) -> Array:
    result: Array = -camera.rotation @ camera.position
    return result


def toml_table(camera: Camera, rotation: Array) -> str:
    return (f"size = {list(camera.size)}\nmatrix = {camera.matrix.tolist()}\n"
            f"distortions = {camera.dist or [0.0] * 5}\nrotation = {rotation.tolist()}\n"
            f"translation = {translation(camera).tolist()}\n"
            + "fisheye = true\n" * camera.fisheye)


def anipose(rig: Rig) -> str:
    tables = [f'[cam_{i}]\nname = "{camera.name}"\n'
              + toml_table(camera, Rotation.from_matrix(camera.rotation).as_rotvec())
              for i, camera in enumerate(rig)]
    text = "\n".join(tables).replace("= [", "= [ ").replace("0]", "0,]").replace("_0,]", "_0]")
    return text + "\n[metadata]\nadjusted = true\nerror = 0.21\n"


def pose2sim(rig: Rig) -> str:
    text = anipose(rig).replace("[cam_", "[int_img_")
    for width, height in {camera.size for camera in rig}:
        text = text.replace(f"{width}, {height}", f"{width}.0, {height}.0")
    return text


def caliscope(rig: Rig) -> str:
    tables = [f'[cameras.{i}]\ncam_id = {i}\nexposure = "null"\nignore = false\n' + toml_table(
        camera, camera.rotation if i % 2 else Rotation.from_matrix(camera.rotation).as_rotvec())
        for i, camera in enumerate(rig)]
    return ("CreationDate = 2024-02-03T10:11:12.131415\n\n" + "\n".join(tables)
            + "\n[stereo_0_1]\nrotation = [0.0, 0.1, 0.2]\ntranslation = [1.0, 0.0, 0.0]\n")


def halves(camera: Camera) -> list[float]:
    """The focal lengths, and the principal point with pixel centres on halves."""
    matrix = camera.matrix
    return [matrix[0, 0], matrix[1, 1], matrix[0, 2] + 0.5, matrix[1, 2] + 0.5]


def words(*values: Any) -> str:
    return " ".join(map(str, values)) + "\n"


def colmap_cameras(rig: Rig) -> str:
    text = "# Camera list with one line of data per camera:\n"
    for i, camera in enumerate(rig):
        dist = camera.dist + [0] * 3 * (len(camera.dist) == 5)
        model = {0: "PINHOLE", 4: "OPENCV", 8: "FULL_OPENCV"}[len(dist)]
        text += words(7 + i, model + "_FISHEYE" * camera.fisheye, *camera.size, *halves(camera),
                      *dist)
    return text


def colmap_images(rig: Rig, image: str = "{}.png") -> str:
    """From the last to the first, and every other one without points."""
    text = "# Image list with two lines of data per image:\n"
    for i, camera in reversed(list(enumerate(rig))):
        quaternion = np.roll(Rotation.from_matrix(camera.rotation).as_quat(), 1) * (-1) ** i
        text += words(1 + i, *quaternion, *translation(camera), 7 + i, image.format(camera.name))
        text += words(*[10.5, 20.25, -1] * 4 * (i % 2))
    return text


def write_colmap_binary(folder: str, rig: Rig) -> None:
    """The same model as the text, in COLMAP's binary files."""
    numbers = {"PINHOLE": 1, "OPENCV": 4, "OPENCV_FISHEYE": 5, "FULL_OPENCV": 6}
    lenses = shots = struct.pack("<Q", len(rig))
    for line in colmap_cameras(rig).splitlines()[1:]:
        number, model, width, height, *values = line.split()
        lenses += struct.pack(f"<IiQQ{len(values)}d", int(number), numbers[model], int(width),
                              int(height), *map(float, values))
    for points, line in enumerate(colmap_images(rig).splitlines()[1::2]):
        number, *pose, lens, name = line.split()
        shots += struct.pack("<I7dI", int(number), *map(float, pose), int(lens)) + name.encode()
        shots += struct.pack("<xQ", points) + struct.pack("<2dq", 10.5, 20.25, -1) * points
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "cameras.bin").write_bytes(lenses)
    Path(folder, "images.bin").write_bytes(shots)


def write_storage(path: str, **members: Any) -> None:
    """By OpenCV itself, in the format of the extension."""
    storage = cv2.FileStorage(path, cv2.FILE_STORAGE_WRITE)
    for key, value in members.items():
        storage.write(key, np.array(value, float) if isinstance(value, (list, tuple)) else value)
        storage.writeComment("flags: +fix_aspectRatio")
    storage.release()


def extrinsics(camera: Camera) -> Array:
    return np.vstack([np.column_stack([camera.rotation, translation(camera)]), [0, 0, 0, 1]])


def kalibr(rig: Rig, key: str = "T_cn_cnm1") -> str:
    text = ""
    for i, camera in enumerate(rig):
        pose = {"T_cn_cnm1": extrinsics(camera) @ np.linalg.inv(extrinsics(rig[i - 1])),
                "T_cam_imu": extrinsics(camera), "T_imu_cam": np.linalg.inv(extrinsics(camera))}
        text += f"cam{i}:\n"
        if i > 0 or key != "T_cn_cnm1":
            text += f"  {key}:\n" + "".join(f"  - {row}\n" for row in pose[key].tolist())
        model = "equidistant" if camera.fisheye else "radtan" if camera.dist else "none"
        text += (f"  camera_model: pinhole\n  distortion_coeffs: {camera.dist}\n"
                 f"  distortion_model: {model}\n"
                 f"  intrinsics: {camera.matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()}\n"
                 f"  resolution: {list(camera.size)}\n  rostopic: /cam{i}/image_raw\n")
    return text


def to_world(camera: Camera) -> Array:
    """For a camera that looks along -z, with y up."""
    result: Array = camera.rotation.T * [1, -1, -1]
    return result


def nerf_frame(camera: Camera) -> dict[str, Any]:
    rows = np.column_stack([to_world(camera), camera.position]).tolist()
    return {"file_path": f"./images/{camera.name}.png", "transform_matrix": rows + [[0, 0, 0, 1]]}


def nerf_lens(camera: Camera) -> dict[str, Any]:
    lens: dict[str, Any] = {"w": camera.size[0], "h": camera.size[1]}
    lens.update(zip(["fl_x", "fl_y", "cx", "cy"], halves(camera)))
    lens.update(k1=0, k2=0, k3=0, k4=0, p1=0, p2=0)
    lens.update(zip(("k1 k2 k3 k4" if camera.fisheye else "k1 k2 p1 p2 k3").split(), camera.dist))
    return {**lens, "camera_model": "OPENCV" + "_FISHEYE" * camera.fisheye}


def nerf(rig: Rig) -> str:
    """What a frame has in common with the first is given once."""
    lenses = [nerf_lens(camera) for camera in rig]
    frames = [{**nerf_frame(camera), **{k: v for k, v in lens.items() if v != lenses[0][k]}}
              for camera, lens in zip(rig, lenses)]
    return json.dumps({**lenses[0], "frames": frames}, indent=1)


def projection(camera: Camera, scale: float = 1) -> Array:
    result: Array = scale * camera.matrix @ np.column_stack([camera.rotation, translation(camera)])
    return result


def dlt(projections: Sequence[Array]) -> Array:
    """A column for each camera."""
    return np.array([matrix.ravel()[:11] / matrix[2, 3] for matrix in projections]).T


def dlt_coefficients(rig: Rig) -> str:
    rows = dlt([projection(camera) for camera in rig])
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def matrices(rig: Rig) -> str:
    return "\n".join("".join(words(*row) for row in projection(camera, (-30.0) ** (i - 2)))
                     for i, camera in enumerate(rig))


def metadata_entry(camera: Camera, index: int, frame: int) -> dict[str, Any]:
    """For square pixels, with the axis through pixel (W/2, H/2)."""
    yaw, roll, pitch = Rotation.from_matrix(to_world(camera)).as_euler("ZYX", degrees=True)
    return {"camera_index": index, "frame_index": frame, "yaw": yaw, "pitch": pitch, "roll": roll,
            "camera_position": camera.position.tolist(), "image_file": f"{index}_{frame}.png",
            "fov_degrees": np.degrees(2 * np.arctan(camera.size[0] / 2 / camera.matrix[0, 0]))}


def metadata(rig: Rig, frames: int = 4) -> str:
    return json.dumps([metadata_entry(camera, i, frame) for frame in range(frames)
                       for i, camera in enumerate(rig)], indent=1)


WRITERS: dict[str, Callable[[Rig], str]] = {
    "anipose.toml": anipose, "pose2sim.toml": pose2sim, "caliscope.toml": caliscope,
    "colmap/cameras.txt": colmap_cameras, "colmap/images.txt": colmap_images,
    "transforms.json": nerf, "matrices.txt": matrices, "metadata.json": metadata,
    "dltCoefs.csv": dlt_coefficients,
}


def write_all(rig: Rig) -> None:
    Path("colmap").mkdir(exist_ok=True)
    for path, writer in WRITERS.items():
        Path(path).write_text(writer(rig))
    write_colmap_binary("project/sparse/0", rig)
