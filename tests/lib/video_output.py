"""Inputs for the writers of video, and what ffmpeg and ffprobe find in their outputs."""

import json
from typing import Any, Iterable

import numpy as np
import numpy.typing as npt

import tsr
from media import ffmpeg
from tools import attempt, run

HDR10 = {
    "matrix": ["2020"], "range": ["limited"], "primaries": ["bt2020"], "transfer": ["smpte2084"],
    "mastering-display": [0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329, 0.005, 1000.0],
    "content-light": [900, 300],
}


def yuv_frames(count: int, pixfmt: str = "yuv420p", size: int = 16, noise: bool = True,
               **tags: Any) -> list[tsr.Record]:
    dtype, top = ("u2", 1024) if pixfmt.endswith("10") else ("u1", 256)
    return [tsr.Record(np.random.default_rng(n * noise).integers(0, top, size * size * 3 // 2)
                       .astype(dtype), {"pixfmt": [pixfmt], "size": [size, size], **tags})
            for n in range(count)]


def warned(command: str, data: bytes = b"") -> str:
    """The one line that a tool prints although it succeeds."""
    done = attempt(command, data)
    lines = done.stderr.decode().splitlines()
    assert done.returncode == 0 and len(lines) == 1, (command, done.returncode, lines)
    return lines[0]


def probe(path: str) -> Any:
    return json.loads(run(f"ffprobe -v error -of json -show_streams -show_format "
                          f"-show_entries packet=pts,pts_time {path}"))


def inputs(names: Iterable[str]) -> str:
    """A name may begin with options of its own, and then has its -i."""
    return " ".join(name if name.startswith("-") else f"-i {name}" for name in names)


def decoded(names: Iterable[str], pixfmt: str) -> list[npt.NDArray[Any]]:
    """All samples of each video."""
    numbers = range(len(list(names)))
    outputs = [f"-map {n}:v -fps_mode passthrough -sws_flags accurate_rnd+full_chroma_int "
               f"-pix_fmt {pixfmt} -f rawvideo {n}.raw" for n in numbers]
    ffmpeg(f"{inputs(names)} {' '.join(outputs)}")
    return [np.fromfile(f"{n}.raw", "u1").astype(int) for n in numbers]


def make_clips(options: dict[str, str]) -> None:
    """Two seconds, with a flash and a beep at 0.5 s and 1.5 s."""
    graph = ("color=s=32x32:r=10:d=2,format=yuv420p,"
             "geq=lum=16+200*eq(mod(N\\,10)\\,5):cb=128:cr=128[out0];"
             "aevalsrc=sin(4000*t)*between(mod(t\\,1)\\,0.5\\,0.6)/2:d=2[out1]")
    ffmpeg(f"-f lavfi -i '{graph}' " + " ".join(f"{options[name]} {name}" for name in options))


def onsets(is_on: npt.NDArray[np.bool_], rate: int) -> npt.NDArray[np.float64]:
    times = np.flatnonzero(is_on) / rate
    return times[np.diff(times, prepend=-1) > 0.2]


def assert_in_step(expected: dict[str, list[float]]) -> None:
    """Each video has beeps at those times, and a flash with each. FFmpeg 5.1 starts Matroska with
    the sound's priming, so only the distance between the two is exact."""
    outputs = [f"-map {n}:v -vf scale=2:2,fps=500:start_time=0 -pix_fmt gray -f rawvideo {n}.raw "
               f"-map {n}:a:0 -af aresample=8000:first_pts=0:min_comp=0.001:min_hard_comp=0.002 "
               f"-ac 1 -f f32le {n}.pcm" for n in range(len(expected))]
    ffmpeg(f"{inputs(expected)} {' '.join(outputs)}")
    for n, (name, times) in enumerate(expected.items()):
        flashes = onsets(np.fromfile(f"{n}.raw", "u1")[::4] > 128, 500)
        beeps = onsets(abs(np.fromfile(f"{n}.pcm", "f4")) > 0.15, 8000)
        assert len(beeps) == len(times) and abs(beeps - times).max() < 0.05, (name, beeps)
        tolerance = 0.013 if name.endswith("avi") else 0.004
        assert abs(beeps[:, None] - flashes).min(1).max() < tolerance, (name, beeps, flashes)


def sound_packets(names: list[str]) -> dict[str, tuple[str, list[str]]]:
    """The codec of each file's sound, and a hash of each packet."""
    outputs = [f"-map {n}:a -c copy -f framemd5 {n}.md5" for n in range(len(names))]
    ffmpeg(f"{inputs(names)} {' '.join(outputs)}")
    found = {}
    for n, name in enumerate(names):
        lines = open(f"{n}.md5").read().splitlines()
        (codec,) = [line.split()[-1] for line in lines if line.startswith("#codec_id")]
        found[name] = codec, [line.split(",")[5] for line in lines if not line.startswith("#")]
    return found
