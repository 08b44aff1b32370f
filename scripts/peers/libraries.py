"""The peers' kernels. Each function prepares one for given arrays, and returns what runs it.

Arrays are frames end to end, flat. Libraries are loaded when they are first asked for, so that none
is needed to build or test the tools."""

import ctypes
import ctypes.util
import importlib
import os
import sys
from ctypes import c_char, c_double, c_int, c_size_t, c_ssize_t, c_uint, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np

from timing import Array, Failure

Work = Callable[[], object]


class NotInstalled(Exception):
    """A peer is not installed."""


@dataclass(frozen=True)
class Task:
    source: Array
    target: Array
    frames: int
    size: tuple[int, int]  # width and height of the source
    new_size: tuple[int, int]

    def pairs(self) -> Iterator[tuple[Array, Array]]:
        return zip(self.source.reshape(self.frames, -1), self.target.reshape(self.frames, -1))


Peer = Callable[[Task], Work]


def call_each(function: Callable[..., object], calls: list[tuple[Any, ...]]) -> Work:
    return lambda: [function(*arguments) for arguments in calls]


@cache
def library(name: str) -> ctypes.CDLL:
    """The one in Python's environment, or else the system's."""
    own = Path(sys.prefix, "lib", f"lib{name}.so")
    path = str(own) if own.exists() else ctypes.util.find_library(name)
    if not path:
        raise NotInstalled(name)
    return ctypes.CDLL(path)


@cache
def opencv() -> Any:
    try:
        module = importlib.import_module("cv2")
    except ImportError as error:
        raise NotInstalled("OpenCV") from error
    module.setNumThreads(1)
    return module


def openblas_version() -> str:
    """The version that NumPy has loaded. Its wheels rename the library and the functions."""
    paths = [line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()
             if "libopenblas" in line or "libscipy_openblas64_" in line]
    if not paths:
        raise NotInstalled("OpenBLAS")
    name = "scipy_openblas_get_config64_" if "libscipy" in paths[0] else "openblas_get_config"
    config = ctypes.CDLL(paths[0])[name]
    config.restype = ctypes.c_char_p
    return str(config().decode().split()[1])


def zimg_version() -> str:
    parts = [c_uint() for _ in range(3)]
    library("zimg").zimg_get_version_info(*map(ctypes.byref, parts))
    return ".".join(str(part.value) for part in parts)


def libyuv_version() -> str:
    """It has no function for that, but its file's name ends with its revision."""
    library("yuv")
    maps = Path("/proc/self/maps").read_text().splitlines()
    return next(line for line in maps if "libyuv" in line).rsplit(".", 1)[1]


def openblas(task: Task) -> Work:
    """The source is A."""
    openblas_version()
    b = np.load("B.npy")
    a, c = task.source.reshape(-1, b.shape[0]), task.target.reshape(-1, b.shape[1])
    return lambda: np.matmul(a, b, out=c)


# zimg.h, as of its API 2.4.
ZIMG_API = 0x204
ZIMG_FILTERS = {"bilinear": 1, "bicubic": 2, "lanczos": 5}
ZIMG_TYPES = {"uint8": 0, "uint16": 1, "float32": 3}
ZIMG_RANGE_FULL = 1
ZIMG_CPU_AUTO, ZIMG_CPU_AUTO_64B = 1, 2


class ZimgFormat(ctypes.Structure):
    INTEGERS = ("version width height pixel_type subsample_w subsample_h color_family matrix"
                " transfer primaries depth pixel_range field_parity chroma_location").split()
    _fields_ = [*((name, c_uint) for name in INTEGERS), ("active_region", c_double * 4),
                ("alpha", c_int)]


class ZimgParameters(ctypes.Structure):
    _fields_ = [("version", c_uint), ("filter", c_int), ("a", c_double), ("b", c_double),
                ("filter_uv", c_int), ("a_uv", c_double), ("b_uv", c_double), ("dither", c_int),
                ("cpu", c_int), ("peak", c_double), ("approximate_gamma", c_char)]


class ZimgPlane(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("stride", c_ssize_t), ("mask", c_uint)]


class ZimgBuffer(ctypes.Structure):
    _fields_ = [("version", c_uint), ("planes", ZimgPlane * 4)]


def aligned(count: int, dtype: Any) -> Array:
    memory = np.zeros(count * np.dtype(dtype).itemsize + 64, np.uint8)
    return memory[-memory.ctypes.data % 64:][:memory.size - 64].view(dtype)


def zimg_graph(task: Task, filter_name: str) -> c_void_p:
    lib = library("zimg")
    formats = ZimgFormat(), ZimgFormat()
    parameters = ZimgParameters()
    for each, size in zip(formats, (task.size, task.new_size)):
        lib.zimg_image_format_default(ctypes.byref(each), ZIMG_API)
        each.width, each.height = size
        each.pixel_type, each.pixel_range = ZIMG_TYPES[task.source.dtype.name], ZIMG_RANGE_FULL
    lib.zimg_graph_builder_params_default(ctypes.byref(parameters), ZIMG_API)
    parameters.filter = ZIMG_FILTERS[filter_name]
    # zimg uses AVX-512 only on request.
    capped = os.environ.get("TENSORUTILS_ISA") == "avx2"
    parameters.cpu = ZIMG_CPU_AUTO if capped else ZIMG_CPU_AUTO_64B
    if filter_name == "bicubic":
        parameters.a, parameters.b = 0, 0.5
    lib.zimg_filter_graph_build.restype = c_void_p
    graph = lib.zimg_filter_graph_build(*map(ctypes.byref, (*formats, parameters)))
    if not graph:
        raise Failure("zimg cannot build the filter graph")
    return c_void_p(graph)


def zimg(filter_name: str) -> Peer:
    def buffer(frame: Array, width: int) -> object:
        plane = ZimgPlane(frame.ctypes.data, width * frame.itemsize, c_uint(-1))
        return ctypes.pointer(ZimgBuffer(ZIMG_API, (ZimgPlane * 4)(plane)))

    def prepare(task: Task) -> Work:
        graph, size = zimg_graph(task, filter_name), c_size_t()
        library("zimg").zimg_filter_graph_get_tmp_size(graph, ctypes.byref(size))
        scratch = aligned(size.value, np.uint8).ctypes
        return call_each(library("zimg").zimg_filter_graph_process,
                         [(graph, buffer(source, task.size[0]), buffer(target, task.new_size[0]),
                           scratch, None, None, None, None) for source, target in task.pairs()])

    return prepare


def yuv_planes(frame: Array, size: tuple[int, int], layout: str) -> list[object]:
    """A pointer and a stride for each plane. The layout is I420, NV12 or packed."""
    width, height = size
    pixels = width * height
    planes = {"I420": [(0, width), (pixels, width // 2), (pixels * 5 // 4, width // 2)],
              "NV12": [(0, width), (pixels, width)], "packed": [(0, frame.size // height)]}[layout]
    return [each for offset, stride in planes for each in (frame[offset:].ctypes, stride)]


def libyuv(function: str, source_layout: str, target_layout: str) -> Peer:
    return lambda task: call_each(
        library("yuv")[function],
        [(*yuv_planes(source, task.size, source_layout),
          *yuv_planes(target, task.size, target_layout), *task.size)
         for source, target in task.pairs()])


def libyuv_box(task: Task) -> Work:
    box_filter = 3
    return call_each(library("yuv").ScalePlane,
                     [(source.ctypes, task.size[0], *task.size, target.ctypes, task.new_size[0],
                       *task.new_size, box_filter) for source, target in task.pairs()])


def as_image(frame: Array, size: tuple[int, int]) -> Array:
    """OpenCV takes 4:2:0 as a grey image of 1.5 times the height."""
    width, height = size
    if frame.size % (width * height):
        return frame.reshape(-1, width)
    return frame.reshape(height, width, -1)


def opencv_each(call: Callable[[Any, Array, Array], object]) -> Peer:
    return lambda task: call_each(
        call, [(opencv(), as_image(source, task.size), as_image(target, task.new_size))
               for source, target in task.pairs()])


def opencv_resize(interpolation: str) -> Peer:
    return opencv_each(lambda cv, source, target: cv.resize(
        source, target.shape[1::-1], target, interpolation=getattr(cv, interpolation)))


def opencv_color(conversion: str) -> Peer:
    return opencv_each(lambda cv, source, target: cv.cvtColor(source, getattr(cv, conversion),
                                                              target))


def opencv_motion(task: Task) -> Work:
    """The source has one frame more than the target."""
    cv = opencv()
    sources, targets = (each.reshape(-1, *task.size[::-1]) for each in (task.source, task.target))

    def compare(before: Array, now: Array, target: Array) -> None:
        cv.threshold(cv.absdiff(now, before, target), 20, 0, cv.THRESH_TOZERO, target)

    return call_each(compare, list(zip(sources, sources[1:], targets)))


def opencv_maximum(task: Task) -> Work:
    frames, target = task.source.reshape(-1, *task.size[::-1]), task.target.reshape(task.size[::-1])
    return call_each(opencv().max,
                     [(frames[0], frames[1], target)] + [(target, f, target) for f in frames[2:]])
