"""What all comparisons share: running commands, timing them, and checking that results agree."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

import numpy.typing as npt

Array = npt.NDArray[Any]

# Does the work once, and returns the seconds that it took.
Runner = Callable[[], float]

TOLERATED_CORES = 0.15
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}


class Failure(Exception):
    """A command has failed, or two results differ."""


@dataclass(frozen=True)
class Settings:
    shrink: int  # divides each dimension
    rounds: int  # the minimum
    seconds: float  # more rounds are run until these have passed
    round_seconds: float  # for how long a kernel is repeated in one round


@dataclass(frozen=True)
class Result:
    job: str
    peer: str
    ours: Optional[float]  # seconds; None if the peer is not installed
    theirs: Optional[float]


def output_of(*words: str, keep: bool = True) -> bytes:
    try:
        done = subprocess.run(words, env=ENVIRONMENT, stdin=subprocess.DEVNULL, check=False,
                              stdout=subprocess.PIPE if keep else subprocess.DEVNULL,
                              stderr=subprocess.PIPE)
    except OSError as error:
        raise Failure(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise Failure(f"{' '.join(words)}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def in_shell(command: str) -> list[str]:
    return ["bash", "-o", "pipefail", "-c", command]


def shell(command: str) -> bytes:
    return output_of(*in_shell(command))


def make_input(command: str) -> None:
    """Runs the command, unless the input in this folder was already made by it."""
    note = Path("made-by")
    if not note.exists() or note.read_text() != command:
        note.unlink(missing_ok=True)
        shell(command)
        note.write_text(command)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def seconds_of_others() -> float:
    """CPU time that other programs have used on our cores. Only differences are meaningful."""
    cores = {f"cpu{core}" for core in os.sched_getaffinity(0)}
    ticks = 0
    for name, *counts in map(str.split, Path("/proc/stat").read_text().splitlines()):
        if name in cores:
            user, nice, system, _idle, _waiting, _interrupts, _soft, stolen = map(int, counts[:8])
            ticks += user + nice + system + stolen
    return ticks / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def time_alternately(runners: Sequence[Runner], settings: Settings) -> list[float]:
    """The median time of each. They alternate and rotate, because a machine's speed drifts."""
    times: list[list[float]] = [[] for _ in runners]
    began, others = time.monotonic(), seconds_of_others()
    while len(times[0]) < settings.rounds or time.monotonic() < began + settings.seconds:
        first = len(times[0])
        for turn in range(first, first + len(runners)):
            times[turn % len(runners)].append(runners[turn % len(runners)]())
    cores = (seconds_of_others() - others) / (time.monotonic() - began)
    if settings.rounds > 1 and cores > TOLERATED_CORES:
        print(f"bench-peers: other programs took {cores:.1f} cores during the next row",
              file=sys.stderr)
    return [statistics.median(each) for each in times]


def require_close(ours: Array, theirs: Array, tolerance: float) -> None:
    """The norm of the difference may be this fraction of the norm of the peer's result."""
    if ours.size != theirs.size:
        raise Failure(f"found {ours.size} elements, expected the peer's {theirs.size}")
    ours, theirs = ours.reshape(-1), theirs.reshape(-1)
    error = norm = 0.0
    step = 1 << 18
    for first in range(0, ours.size, step):
        expected = theirs[first:first + step].astype(float)
        difference = ours[first:first + step] - expected
        error += difference @ difference
        norm += expected @ expected
    if norm == 0:
        raise Failure("found only zeros in the peer's result")
    if not error <= tolerance**2 * norm:
        raise Failure(f"found a result that is off the peer's by {(error / norm)**0.5:.3g} in norm,"
                      f" expected at most {tolerance}")
