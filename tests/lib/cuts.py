"""The property that every tool keeps: shard, tool, gather gives the unsharded run or is refused.

A suite calls check() with the tool's command, inputs that suit it, and the cuts that it must take.
"""

import random
from typing import Callable, Collection

import numpy as np

import tsr
from tools import attempt, records, run

Maker = Callable[[np.random.Generator], bytes]


def random_cut(choose: random.Random, kind: str, size: int, overlap: int) -> str:
    """Sizes go past that of the input, so some shards are empty."""
    count = choose.choice([1, 2, choose.randint(1, size + 1), size + choose.randint(1, 4)])
    if kind == "rows":
        return f"{choose.choice(['-n', '--rows'])} {count}"
    return f"--frames {count} --overlap {overlap + choose.choice([0, 0, 1, 3])}"


def shuffled(choose: random.Random, stream: bytes) -> bytes:
    """The same shards in another order, each as a stream of its own."""
    shards: list[bytes] = []
    for kind, fields, body in tsr.blocks(stream):
        if kind == b"shard":
            shards.append(b"")
        if kind not in (tsr.MAGIC, b"end", b""):
            shards[-1] += tsr.block(kind, fields, body)
    choose.shuffle(shards)
    return b"".join(tsr.stream(shard) for shard in shards)


def assert_same(got: list[tsr.Record], expected: list[tsr.Record], rtol: float, case: str) -> None:
    assert len(got) == len(expected), (case, len(got), len(expected))
    for ours, whole in zip(got, expected):
        a, b = ours.array, whole.array
        assert (a.dtype, a.shape, ours.tags) == (b.dtype, b.shape, whole.tags), (case, ours, whole)
        assert not ours.shard and not ours.partial, case
        assert np.allclose(a, b, rtol, 0, True) if rtol else a.tobytes() == b.tobytes(), case


def check(command: str, make: Maker, takes: Collection[str], overlap: int = 0, rtol: float = 0,
          rounds: int = 6, seed: int = 1) -> None:
    """`make` gives a stream. `takes` has "rows", "frames", both or neither; the tool must refuse
    the others. `overlap` is the lead-in that it needs. Only sums of floats should need `rtol`."""
    choose = random.Random(seed)
    for round_number in range(rounds):
        stream = make(np.random.default_rng([seed, round_number]))
        source = tsr.read(stream)
        expected = records(command, stream)
        for kind in ["frames"] + ["rows"] * (len(source) == 1 and source[0].array.ndim > 0):
            size = len(source[0].array) if kind == "rows" else len(source)
            cut = random_cut(choose, kind, size, overlap)
            case = f"round {round_number}: tshard {cut} | {command}"
            done = attempt(command, run(f"tshard {cut}", stream))
            if kind in takes:
                assert done.returncode == 0, (case, done.stderr)
                assert_same(records("tgather", shuffled(choose, done.stdout)), expected, rtol, case)
            else:
                assert done.returncode == 1 and b"shard" in done.stderr, (case, done.stderr)
                assert attempt("tgather", done.stdout).returncode == 1, case
