"""Jobs on photos and video. Each function makes its input in the current folder."""

import importlib.util
import os
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Callable

import numpy as np

from comparison import FFMPEG, HERE, Command, Comparison, files_agree
from timing import Array, in_shell, make_input, require_close, shell

PHOTOS = [sys.executable, str(HERE / "thumbnails.py")]


def ffmpeg_with(graph: str) -> str:
    """conda-forge's build has no zscale, so the system's stands in for it."""
    return f"env PATH={os.defpath} {FFMPEG}" if graph.startswith("zscale") else FFMPEG


def video(job: str, ours: str, filters: dict[str, str], shrink: int,
          agree: Callable[[Array, Array], None]) -> Comparison:
    """The input is a test pattern with noise. Its first frames are compared."""
    make_input(f"{FFMPEG} -y -f lavfi -i testsrc2=size={3840 // shrink}x{2160 // shrink}"
               " -frames:v 60 -vf noise=alls=6:allf=t -pix_fmt yuv420p in.y4m")

    def check() -> None:
        found = shell(f"{ours} in.y4m | tslice --records :2 --to raw")
        for graph in filters.values():
            expected = shell(f"{ffmpeg_with(graph)} -i in.y4m -vf {graph} -frames:v 2"
                             " -fps_mode passthrough -f rawvideo -")
            agree(np.frombuffer(found, np.uint8), np.frombuffer(expected, np.uint8))

    return Comparison(job, shlex.split(f"{ours} in.y4m"),
                      {name: shlex.split(f"{ffmpeg_with(graph)} -i in.y4m -vf {graph} -f null -")
                       for name, graph in filters.items()}, check)


def scale(shrink: int) -> Comparison:
    width, height = 1280 // shrink, 720 // shrink
    return video(f"iscale, 60 of {2160 // shrink}p to {height}p",
                 f"iscale --size {width}x{height} --filter lanczos",
                 {"ffmpeg zscale": f"zscale={width}:{height}:filter=lanczos",
                  "ffmpeg scale": f"scale={width}:{height}:flags=lanczos"},
                 shrink, partial(require_close, tolerance=0.03))


def make_photos(shrink: int) -> int:
    """Returns their number."""
    make_input(shlex.join([*PHOTOS, "photos", str(shrink)]))
    return len(list(Path("photos").iterdir()))


def same_thumbnails(peers: list[str], tolerance: float) -> Callable[[], None]:
    def pixels(name: str) -> Array:
        return np.frombuffer(shell(f"iscale --size 32x32 out.{name}.*.jpg --to raw"), np.uint8)

    def check() -> None:
        for name in peers:
            require_close(pixels("ours"), pixels(name), tolerance)

    return check


def thumbnails(shrink: int) -> Comparison:
    """Each library runs in a process for each core. They round and filter differently."""
    side = 512 // shrink
    modules = {"Pillow": "PIL", "libvips": "pyvips"}
    peers: dict[str, Command] = {name: [*PHOTOS, name, str(side)] for name in modules
                                 if importlib.util.find_spec(modules[name])}
    return Comparison(f"iscale, {make_photos(shrink)} JPEGs to {side} pixels",
                      shlex.split(f"iscale --fit {side}x{side} photos -o out.ours.{{name}}.jpg"),
                      peers, same_thumbnails(list(peers), 0.04))


def workers(shrink: int) -> Comparison:
    """The peer is one of our processes with all cores."""
    tool = f"iscale --fit {512 // shrink}x{512 // shrink}"
    ours = f"tshard --frames 4 photos | trun -n 2 -- {tool} | tgather -o out.ours.{{name}}.jpg"
    return Comparison(f"trun -n 2, {make_photos(shrink)} JPEGs to {512 // shrink}", in_shell(ours),
                      {"one iscale": shlex.split(f"{tool} photos -o out.peer.{{name}}.jpg")},
                      same_thumbnails(["peer"], 0))


def training_set(shrink: int) -> Comparison:
    """The side is never shrunk: Pillow's draft shifts a small image by much of a pixel."""
    side = 224
    ours = f"iscale --fill {side}x{side} photos | icolor --pixfmt rgb -o out.ours.npy"
    return Comparison(f"{make_photos(shrink)} JPEGs to npy of {side}x{side}", in_shell(ours),
                      {"Pillow": [*PHOTOS, "array", str(side)]}, files_agree(0.04))


def color(shrink: int) -> Comparison:
    return video(f"icolor, 60 of {2160 // shrink}p to RGB",
                 "icolor --pixfmt rgb --matrix 601 --chroma nearest", {"ffmpeg": "format=rgb24"},
                 shrink, partial(require_close, tolerance=0.02))


def motion(shrink: int) -> Comparison:
    return video(f"vmotion, 60 of {2160 // shrink}p", "vmotion --mode diff --threshold 20",
                 {"ffmpeg tblend": "extractplanes=y,tblend=all_mode=difference"}, shrink,
                 lambda ours, theirs: require_close(ours, theirs * (theirs > 20), 0))


def make_h264(shrink: int, copies: int) -> None:
    """Ten seconds of a test pattern with noise, with a key frame every two, repeated."""
    make_input(f"{FFMPEG} -y -f lavfi -i testsrc2=s={1280 // shrink}x{720 // shrink}:r=30:d=10"
               " -vf noise=alls=4:allf=t -pix_fmt yuv420p -preset veryfast -g 60 part.mp4 &&"
               f" {FFMPEG} -y -stream_loop {copies - 1} -i part.mp4 -c copy in.mp4")


def same_frames(ours: str, theirs: str) -> Callable[[], None]:
    return lambda: require_close(np.frombuffer(shell(f"{ours} --to raw"), np.uint8),
                                 np.frombuffer(shell(f"{theirs} -f rawvideo -"), np.uint8), 0)


def decode(shrink: int) -> Comparison:
    make_h264(shrink, 1)
    peer = f"{FFMPEG} -i in.mp4"
    return Comparison(f"vmotion, H.264, 300 of {720 // shrink}p", shlex.split("vmotion in.mp4"),
                      {"ffmpeg": shlex.split(f"{peer} -f null -")},
                      same_frames("tslice --records :9 in.mp4", f"{peer} -frames:v 9"))


def transcode(shrink: int) -> Comparison:
    """Both sides use the default settings of x264."""
    make_h264(shrink, 1)
    width, height = 640 // shrink, 360 // shrink
    peer = f"{FFMPEG} -i in.mp4 -vf scale={width}:{height} out.peer.mp4"

    def pixels(side: str) -> Array:
        return np.frombuffer(shell(f"{FFMPEG} -i out.{side}.mp4 -f rawvideo -"), np.uint8)

    return Comparison(f"iscale, H.264, 300 to {height}p H.264",
                      shlex.split(f"iscale --size {width}x{height} in.mp4 -o out.ours.mp4"),
                      {"ffmpeg": shlex.split(peer)},
                      lambda: require_close(pixels("ours"), pixels("peer"), 0.05))


def seek(shrink: int) -> Comparison:
    make_h264(shrink, 30)
    ours, peer = "tslice --time 299: in.mp4", f"{FFMPEG} -ss 299 -i in.mp4"
    return Comparison("tslice, last second of 300, H.264", shlex.split(ours),
                      {"ffmpeg -ss": shlex.split(f"{peer} -f null -")}, same_frames(ours, peer))
