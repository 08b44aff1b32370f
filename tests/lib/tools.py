"""Runs the tools from tests."""

import shlex
import subprocess
from typing import Any

import numpy as np
import numpy.typing as npt

import tsr

__all__ = ["attempt", "run", "records", "array", "refused", "distance", "same"]


def attempt(command: str, data: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    """Runs a pipeline, which may fail, on `data`."""
    piped = "|" in command or "<" in command or ">" in command
    words = ["bash", "-o", "pipefail", "-c", command] if piped else shlex.split(command)
    return subprocess.run(words, input=data, capture_output=True, check=False)


def run(command: str, data: bytes = b"") -> bytes:
    """The output of a pipeline that must succeed and say nothing."""
    done = attempt(command, data)
    assert done.returncode == 0 and not done.stderr, (command, done.returncode, done.stderr)
    return done.stdout


def records(command: str, data: bytes = b"") -> list[tsr.Record]:
    return tsr.read(run(command, data))


def array(command: str, data: bytes = b"") -> npt.NDArray[Any]:
    """The one tensor that a pipeline writes."""
    (record,) = records(command, data)
    return record.array


def refused(command: str, data: bytes = b"", status: int = 1) -> str:
    """The one line with which a tool fails."""
    done = attempt(command, data)
    lines = done.stderr.decode().splitlines()
    assert done.returncode == status and len(lines) == 1, (command, done.returncode, lines)
    return lines[0]


def distance(got: npt.NDArray[Any], expected: npt.NDArray[Any]) -> float:
    """By relative norm."""
    assert got.shape == expected.shape, (got.shape, expected.shape)
    wide = expected.astype(np.longdouble)
    error = np.sqrt(np.sum((got - wide) ** 2))
    return float(error / np.sqrt(np.sum(wide**2))) if error != 0 else 0.0


def same(got: npt.NDArray[Any], expected: npt.NDArray[Any]) -> None:
    """Type, shape and every value agree."""
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), (got, expected)
    assert np.array_equal(got, expected, equal_nan=got.dtype.kind == "f"), (got, expected)
