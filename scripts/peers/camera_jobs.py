"""Jobs with several cameras. Each function makes its input in the current folder."""

import json
import shlex
from pathlib import Path

import numpy as np

from comparison import FFMPEG, HERE, Comparison, mapped
from timing import Array, Failure, in_shell, make_input, output_of, require_close, shell


def cameras(shrink: int) -> Comparison:
    tolerance = 0.008 * shrink
    make_input(f"tgen scene . --cameras 10 --size {7680 // shrink}x{4320 // shrink}"
               " --frames 12 --noise 3")
    ours = "vmotion cam*.y4m | vvoxel --cameras cameras.json | vpeaks"

    def check() -> None:
        found = np.loadtxt(shell(ours).decode().splitlines(), delimiter=",", skiprows=1, ndmin=2)
        truth = np.loadtxt("truth.csv", delimiter=",", skiprows=1)
        if len(found) != len(truth) or np.abs(found[:, 2:5] - truth[:, 3:6]).max() > tolerance:
            raise Failure("found positions that differ from the object's true ones")

    return Comparison(f"10 cameras, 12 of {4320 // shrink}p, to peaks", in_shell(ours),
                      {"cat": in_shell("cat cam*.y4m")}, check)


def rays(shrink: int) -> Comparison:
    """The peer has the grid's low corner at its origin, and voxels of side 1."""
    side, width, height = 500 // shrink, 1920 // shrink, 1080 // shrink
    voxel = 4 / side
    make_input(f"tgen scene . --cameras 3 --size {width}x{height} --frames 1 --distortion 0")
    output_of("cc", "-O2", "-o", "walk", str(HERE / "walk.c"), "-lm")
    random = np.random.default_rng(0)
    ours = shlex.split("vvoxel --method rays --accumulate --cameras cameras.json"
                       f" --grid {side} --center 0,0,2 --voxel {voxel} -o out.ours.npy")
    peer = ["./walk", str(side), str(width), str(height)]
    for camera in json.loads(Path("cameras.json").read_text())["cameras"]:
        lit = random.random((height, width)) < 0.1
        image = random.integers(1, 256, lit.shape, np.uint8) * lit
        to_world = np.reshape(camera["R"], (3, 3)).T
        position = (-to_world @ camera["t"] - np.array([-2, -2, 0])) / voxel
        to_ray = to_world @ np.linalg.inv(np.reshape(camera["K"], (3, 3)))
        ours.append(f"{camera['name']}.npy")
        np.save(ours[-1], image)
        peer.append(f"{camera['name']}.view")
        Path(peer[-1]).write_bytes(position.tobytes() + to_ray.tobytes() + image.tobytes())

    return Comparison(f"rays, 10% of 3 of {height}p, {side}^3", ours,
                      {"a plain walk": in_shell(f"{shlex.join(peer)} >out.peer")},
                      lambda: require_close(mapped("out.ours.npy"),
                                            np.memmap("out.peer", np.float32, "r"), 0.01))


def make_phones(shrink: int) -> str:
    """Twenty seconds from three cameras that were started apart. Returns what decodes them."""
    size = "1280x720" if shrink == 1 else "480x270"
    make_input(f"tgen scene . --unsynchronised --cameras 3 --frames 600 --size {size} --noise 1;"
               f" for video in cam*.y4m; do {FFMPEG} -y -i $video -pix_fmt yuv420p"
               " -preset veryfast -crf 18 ${video%y4m}mp4; rm $video; done")
    return f"{FFMPEG} -i cam01.mp4 -i cam02.mp4 -i cam03.mp4 -map 0 -map 1 -map 2 -f null -"


def calibrate(shrink: int) -> Comparison:
    peer = make_phones(shrink)

    def focal_lengths(rig: str) -> Array:
        return np.array([np.ravel(camera["K"])[0]
                         for camera in json.loads(Path(rig).read_text())["cameras"]])

    return Comparison("vcalib, 3 of H.264, 20 s", in_shell("vcalib cam*.mp4 -o out.ours.json"),
                      {"ffmpeg": shlex.split(peer)},
                      lambda: require_close(focal_lengths("out.ours.json"),
                                            focal_lengths("cameras.json"), 0.02))


def triangulate(shrink: int) -> Comparison:
    peer = make_phones(shrink)

    def check() -> None:
        found, truth = (np.loadtxt(name, delimiter=",", skiprows=1)
                        for name in ("out.ours.csv", "truth.csv"))
        for axis in range(3):
            expected = np.interp(found[:, 0], truth[:, 1], truth[:, 3 + axis])
            require_close(found[:, 1 + axis], expected, 0.02)

    return Comparison("vtriangulate, 3 of H.264, 20 s",
                      in_shell("vtriangulate --cameras cameras.json cam*.mp4 -o out.ours.csv"),
                      {"ffmpeg": shlex.split(peer)}, check)


def clutter(shrink: int) -> Comparison:
    """The peer is our own run on a tenth of the points. Neither may take many for objects."""
    frames, counts = 500 // shrink, {"ours": 200, "peer": 20}
    random = np.random.default_rng(0)
    for side, count in counts.items():
        table = np.c_[np.arange(frames).repeat(count), random.random((frames * count, 3))]
        np.savetxt(f"{side}.csv", table, "%d,%.6f,%.6f,%.6f", header="frame,x,y,z", comments="")

    def check() -> None:
        for side, count in counts.items():
            if len(Path(f"out.{side}.csv").read_text().splitlines()) > 0.05 * frames * count:
                raise Failure("found tracks among random points")

    return Comparison(f"vtrack, {frames} of 200 random points",
                      shlex.split("vtrack ours.csv -o out.ours.csv"),
                      {"20 points": shlex.split("vtrack peer.csv -o out.peer.csv")}, check)
