"""A whole job, as our command and as those that one would run instead."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

import numpy as np

from timing import Array, require_close

Command = Sequence[str]
HERE = Path(__file__).resolve().parent
FFMPEG = "ffmpeg -nostdin -v error"


@dataclass(frozen=True)
class Comparison:
    job: str
    ours: Command
    peers: dict[str, Command]  # the fastest counts
    check: Callable[[], None]  # after each has run once. Files named out.* are their results.


def script(code: str) -> Command:
    return [sys.executable, "-c", f"import numpy as np; {code}"]


def mapped(path: str) -> Array:
    array: Array = np.load(path, mmap_mode="r")
    return array


def files_agree(tolerance: float) -> Callable[[], None]:
    return lambda: require_close(mapped("out.ours.npy"), mapped("out.peer.npy"), tolerance)
