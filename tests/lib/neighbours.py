"""Nearest neighbours by NumPy in f64, and data that is hard to search."""

import csv
import io
from typing import Any, Optional

import numpy as np
import numpy.typing as npt

import tsr

Array = npt.NDArray[Any]

METRICS = ("cosine", "dot", "l2")
TYPES = ("f4", "f8", "f2", "bf16", "u1", "i1")
KINDS = ("normal", "huge value", "huge column", "offset", "near ties", "duplicates", "any length",
         "not finite")


def awkward(rng: np.random.Generator, kind: str, rows: int, width: int, dtype: str) -> Array:
    """Values that the type holds exactly, as f64."""
    huge = {"f2": 3e3, "u1": 30, "i1": 30, "f8": 1e9}.get(dtype, 1e5)
    data = rng.normal(size=(rows, width))
    some = rng.integers(rows, size=4), rng.integers(width, size=4)
    if kind == "huge value":
        data[some] = huge
    elif kind == "huge column":
        data[:, rng.integers(width)] *= huge
    elif kind == "offset":
        data += huge
    elif kind == "near ties":
        data = data[rng.integers(3, size=rows)] + data / huge
    elif kind == "duplicates":
        data = data[rng.integers(5, size=rows)]
    elif kind == "any length":
        data *= huge ** rng.uniform(-1, 1, (rows, 1))
    elif kind == "not finite":
        data[some] = [np.nan, np.inf, -np.inf, 0] if "f" in dtype else 0
        data[rng.integers(rows)] = 0
    if dtype in ("u1", "i1"):
        limits = np.iinfo(dtype)
        data = np.clip(np.round(3 * data) + 20 * (dtype == "u1"), limits.min, limits.max)
    if dtype == "bf16":
        return (data.astype("f4").view("u4") & 0xFFFF0000).view("f4").astype("f8")
    return data.astype(dtype).astype("f8")


def stream(data: Array, dtype: str) -> bytes:
    if dtype == "bf16":
        return tsr.write(tsr.Record((data.astype("f4").view("u4") >> 16).astype("u2"), bf16=True))
    return tsr.write(data.astype(dtype))


def scores(metric: str, queries: Array, corpus: Array) -> tuple[Array, Array]:
    """Larger is better. The second is by how much the order of a sum could change each."""
    with np.errstate(all="ignore"):
        if metric == "l2":
            distance = np.sqrt(((queries[:, None] - corpus) ** 2).sum(2))
            return -distance, np.nan_to_num(distance, posinf=0) * 1e-14
        terms: Array = queries[:, None] * corpus
        if metric == "cosine":
            norms = [np.linalg.norm(each, axis=1) for each in (queries, corpus)]
            terms = terms / np.outer(*norms)[..., None]
        return terms.sum(2), np.nan_to_num(np.abs(terms).sum(2), posinf=0) * 1e-14


def table(text: bytes) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text.decode(), newline="")))


def check(text: bytes, metric: str, queries: Optional[Array], corpus: Array, k: Optional[int],
          threshold: Optional[float] = None) -> None:
    """The table has NumPy's matches and scores, but for the last digits of f64."""
    sign = -1 if metric == "l2" else 1
    least = -np.inf if threshold is None else sign * threshold
    expected, slack = scores(metric, corpus if queries is None else queries, corpus)
    if queries is None:
        np.fill_diagonal(expected, np.nan)
    header, *lines = table(text)
    assert header[:3] == ["query", "row", "score"], header
    found = np.array([line[:3] for line in lines], float).reshape(-1, 3) * [1, 1, sign]
    assert np.array_equal(np.lexsort((found[:, 1], -found[:, 2], found[:, 0])), range(len(found)))
    assert set(found[:, 0]) <= set(range(len(expected)))
    for query, (right, room) in enumerate(zip(expected, slack)):
        _, rows, got = found[found[:, 0] == query].T
        rows = rows.astype(int)
        assert len(set(rows)) == len(rows) <= (k or len(corpus)), query
        assert np.all((got >= right[rows] - room[rows]) & (got <= right[rows] + room[rows])), query
        assert np.all(got >= least), query
        left_out = np.delete(right - room, rows)
        if len(rows) == k:
            assert not np.any(left_out > got[-1]), query
        else:
            assert not np.any(left_out >= least), query
