"""Our kernels alone, on one thread, against those of other libraries.

tbench times ours and reports the size. The peer gets as many frames of that size, in memory, and
must give the same result as our tool."""

import json
import statistics
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import libraries as lib
from timing import (Array, Settings, Result, make_input, output_of, require_close, shell,
                    time_alternately, timed)

# In these, {...} is filled in from the sizes. Images are smooth, so that filters which differ in
# their details agree.
SMOOTH = "tgen uniform {coarse}%s --records {frames} --dtype %s | iscale --size {width}x{height}"
GRAY, RGB = SMOOTH % ("", "u8"), SMOOTH % ("x3", "u8")
DEEP, REAL = SMOOTH % ("", "u16"), SMOOTH % ("", "f32")
YUV = RGB + " | icolor --matrix 601 --pixfmt "
SCALE = "iscale --size {new_width}x{new_height} --filter "


@dataclass(frozen=True)
class Kernel:
    job: str
    source: str  # a command that makes the input
    tool: str
    peers: dict[str, lib.Peer]
    tolerance: float
    dtype: type = np.uint8
    factor: float = 1  # scales width and height


def product(job: str, dtype: type) -> Kernel:
    name = np.dtype(dtype).name
    return Kernel(job, f"tgen normal {{depth}}x{{columns}} --dtype {name} -o B.npy;"
                  f" tgen uniform {{rows}}x{{depth}} --dtype {name}", "tmatmul - B.npy",
                  {"OpenBLAS": lib.openblas}, 1e-5, dtype)


# By the names of tbench's cases.
KERNELS = {
    "matmul/tall": product("f32 {rows}x{depth}x{columns}", np.float32),
    "matmul/vector": product("f32 {rows}x{depth}x{columns}", np.float32),
    "matmul/f32": product("f32 {rows}x{depth}x{columns}", np.float32),
    "matmul/f64": product("f64 {rows}x{depth}x{columns}", np.float64),
    "scale/lanczos": Kernel("u8 {height}p to {new_height}p, Lanczos", GRAY, SCALE + "lanczos",
                            {"zimg": lib.zimg("lanczos")}, 0.01, factor=1 / 3),
    "scale/u16": Kernel("u16 {height}p to {new_height}p, Lanczos", DEEP, SCALE + "lanczos",
                        {"zimg": lib.zimg("lanczos")}, 0.01, np.uint16, 1 / 3),
    "scale/f32": Kernel("f32 {height}p to {new_height}p, bicubic", REAL, SCALE + "bicubic",
                        {"zimg": lib.zimg("bicubic")}, 0.01, np.float32, 1 / 2),
    "scale/bilinear": Kernel("u8 {height}p to {new_height}p, bilinear", GRAY, SCALE + "bilinear",
                             {"zimg": lib.zimg("bilinear")}, 0.01, factor=1 / 2),
    "scale/box": Kernel("u8 {height}p to {new_height}p, box", GRAY, SCALE + "box",
                        {"libyuv": lib.libyuv_box, "OpenCV": lib.opencv_resize("INTER_AREA")},
                        0.01, factor=1 / 2),
    "scale/rgb": Kernel("RGB {height}p to {new_height}p, box", RGB, SCALE + "box",
                        {"OpenCV": lib.opencv_resize("INTER_AREA")}, 0.01, factor=1 / 3),
    "scale/enlarge": Kernel("RGB {height}p to {new_height}p, bicubic", RGB, SCALE + "bicubic",
                            {"OpenCV": lib.opencv_resize("INTER_CUBIC")}, 0.01, factor=2),
    "color/rgb": Kernel("yuv420p {height}p to RGB", YUV + "yuv420p",
                        "icolor --pixfmt rgb --chroma nearest",
                        {"libyuv": lib.libyuv("I420ToRAW", "I420", "packed"),
                         "OpenCV": lib.opencv_color("COLOR_YUV2RGB_I420")}, 0.01),
    "color/nv12": Kernel("nv12 {height}p to BGRA", YUV + "nv12",
                         "icolor --pixfmt bgra --chroma nearest",
                         {"libyuv": lib.libyuv("NV12ToARGB", "NV12", "packed"),
                          "OpenCV": lib.opencv_color("COLOR_YUV2BGRA_NV12")}, 0.01),
    "color/yuv": Kernel("RGB {height}p to yuv420p", RGB, "icolor --pixfmt yuv420p --matrix 601",
                        {"libyuv": lib.libyuv("RAWToI420", "packed", "I420"),
                         "OpenCV": lib.opencv_color("COLOR_RGB2YUV_I420")}, 0.02),
    "color/gray": Kernel("RGB {height}p to grey", RGB, "icolor --pixfmt gray",
                         {"libyuv": lib.libyuv("RAWToJ400", "packed", "packed"),
                          "OpenCV": lib.opencv_color("COLOR_RGB2GRAY")}, 0.01),
    "motion/diff": Kernel("u8 {height}p, motion", GRAY.replace("{frames}", "$(({frames} + 1))"),
                          "vmotion --mode diff --threshold 20", {"OpenCV": lib.opencv_motion}, 0),
    "blur/image": Kernel("f32 {height}p, Gaussian", REAL, "vblur --sigma 1.5",
                         {"OpenCV": lib.opencv_each(lambda cv, source, target: cv.GaussianBlur(
                             source, (9, 9), 1.5, target))}, 0.01, np.float32),
    "fold/max": Kernel("u8 {height}p, maximum of frames", GRAY, "tfold max",
                       {"OpenCV": lib.opencv_maximum}, 0),
    "map/exp": Kernel("f32 {height}p, exp", REAL, "tmap exp",
                      {"OpenCV": lib.opencv_each(lambda cv, source, target: cv.exp(
                          source, target))}, 1e-5, np.float32),
}


def tbench(case: str, settings: Settings, *options: str) -> Any:
    lines = output_of("tbench", case, "--json", "--backend=cpu", "-j1", "--no-limits",
                      f"--shrink={settings.shrink}", *options)
    return json.loads(lines.splitlines()[-1])


def sizes_of(listed: Any, factor: float) -> dict[str, Any]:
    rows, depth, columns = listed.get("shape", (0, 0, 0))
    width, height = listed.get("size", (0, 0))
    return dict(rows=rows, depth=depth, columns=columns, frames=listed.get("frames", 1),
                width=width, height=height, coarse=f"{height // 12}x{width // 12}",
                new_width=round(width * factor), new_height=round(height * factor))


def read_raw(command: str, dtype: type) -> Array:
    data: Array = np.frombuffer(shell(f"{command} | tcat --to raw"), dtype)
    array = lib.aligned(data.size, dtype)
    array[:] = data
    return array


def time_ours(case: str, settings: Settings) -> float:
    """OpenBLAS packs B in each call, so our packing counts too."""
    outcome = tbench(case, settings, f"--seconds={settings.round_seconds}")
    return float(outcome["seconds"] + outcome.get("plan_seconds", 0))


def time_theirs(work: lib.Work, settings: Settings) -> float:
    """As tbench does."""
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < settings.round_seconds:
        times.append(timed(work))
    return statistics.median(times)


def compare(case: str, settings: Settings) -> list[Result]:
    kernel = KERNELS[case]
    sizes = sizes_of(tbench(case, settings, "--iterations=1"), kernel.factor)
    job = kernel.job.format(**sizes)
    make_input(kernel.source.format(**sizes) + " >in.tsr")
    ours = read_raw(kernel.tool.format(**sizes) + " <in.tsr", kernel.dtype)
    task = lib.Task(read_raw("cat in.tsr", kernel.dtype), lib.aligned(ours.size, kernel.dtype),
                    sizes["frames"], (sizes["width"], sizes["height"]),
                    (sizes["new_width"], sizes["new_height"]))
    works = {}
    for name, peer in kernel.peers.items():
        try:
            works[name] = peer(task)
        except lib.NotInstalled:
            continue
        task.target[:] = 0
        works[name]()
        require_close(ours, task.target, kernel.tolerance)

    absent = [Result(job, name, None, None) for name in kernel.peers if name not in works]
    if not works:
        return absent
    runners = [partial(time_theirs, work, settings) for work in works.values()]
    seconds, *theirs = time_alternately([partial(time_ours, case, settings), *runners], settings)
    return [Result(job, name, seconds / task.frames, each / task.frames)
            for name, each in zip(works, theirs)] + absent
