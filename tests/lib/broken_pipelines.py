"""Random pipelines of the tools, run whole and then with one thing broken."""

import os
import random
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

PATIENCE = 120  # seconds: this only ends a hang
OLD = b"what an earlier run left\n"
OUTPUT = Path("result.npy")


@dataclass
class Family:
    """Stages that keep one kind of record, the formats that hold it, and how to read it raw."""

    source: str
    stages: list[str]
    formats: list[str]
    raw: str


FAMILIES = [
    Family("tgen normal 30000x4 --dtype f64",
           ["tcat", "tmap mul 2", "tslice :,::-1", "tmatmul - b.npy", "tmap abs sqrt"],
           ["tsr", "csv", "tsv", "npy", "raw", "safetensors"], "f64:-1x4"),
    Family("tgen uniform 120x160 --dtype u8 --records 60",
           ["tcat", "tslice ::-1", "iscale --size 160x120", "tfold max --scan"],
           ["tsr", "y4m", "raw", "safetensors"], "u8:120x160"),
]


def random_pipeline(rng: random.Random, first_format: str = "") -> list[list[str]]:
    family = rng.choice([each for each in FAMILIES if first_format in ["", *each.formats]])
    commands = [family.source]
    for stage in rng.choices(family.stages, k=rng.randint(1, 3)):
        between = (len(commands) == 1 and first_format) or rng.choice(family.formats)
        commands[-1] += f" --to {between}"
        commands.append(stage + (f" --raw {family.raw}" if between == "raw" else ""))
    commands[-1] += f" -o {OUTPUT}"
    return [command.split() for command in commands]


def bytes_written(pid: int) -> Optional[int]:
    """By a process that is still running; a transfer by reference counts as nothing."""
    if Path(f"/proc/{pid}/stat").read_text().rsplit(") ")[1][0] == "Z":
        return None
    return int(Path(f"/proc/{pid}/io").read_text().split()[3])


def run_pipeline(commands: list[list[str]], victim: Optional[int] = None,
                 number: int = signal.SIGKILL, after_seconds: float = 0,
                 after_bytes: int = 0) -> tuple[int, bytes, float]:
    """The last stage's status, the output file, and the time taken. The victim gets its signal once
    that much time has passed and it has written that much."""
    OUTPUT.write_bytes(OLD)
    start = time.monotonic()
    stages: list[subprocess.Popen[bytes]] = []
    for command in commands:
        before = stages[-1].stdout if stages else None
        stages.append(subprocess.Popen(command, stdin=before, stdout=subprocess.PIPE,
                                       stderr=subprocess.DEVNULL))
        if before:
            before.close()
    if victim is not None:
        pid = stages[victim].pid
        time.sleep(max(0, start + after_seconds - time.monotonic()))
        while (written := bytes_written(pid)) is not None and written < after_bytes:
            assert time.monotonic() < start + PATIENCE, commands
            time.sleep(0.0002)
        os.kill(pid, number)
    stages[-1].communicate(timeout=PATIENCE)
    for stage in stages:
        stage.wait(PATIENCE)
    return stages[-1].returncode, OUTPUT.read_bytes(), time.monotonic() - start


def check_kills(seed: int, pipelines: int, kills: int) -> int:
    """Returns in how many runs the last tool failed because of another's death."""
    rng = random.Random(seed)
    noticed = 0
    for _ in range(pipelines):
        commands = random_pipeline(rng)
        status, whole, seconds = run_pipeline(commands)
        assert status == 0 and whole != OLD, commands
        for _ in range(kills):
            victim = rng.randrange(len(commands))
            number = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
            moment = rng.choice([(rng.uniform(0, seconds), 0), (0.0, int(2 ** rng.uniform(0, 20)))])
            status, result, _ = run_pipeline(commands, victim, number, *moment)
            # The last tool may be killed just after it has put the whole result in place.
            allowed = [whole] if status == 0 else [OLD, whole] if status < 0 else [OLD]
            assert result in allowed and status in (0, 1, -number), (commands, victim, status)
            noticed += status == 1
    return noticed


def check_cuts(seed: int, pipelines: int, cuts: int) -> None:
    """The first stage's output, as tsr or npy, reaches the others only in part."""
    rng = random.Random(seed)
    for _ in range(pipelines):
        source, *stages = random_pipeline(rng, rng.choice(["tsr", "npy"]))
        data = subprocess.run(source, stdout=subprocess.PIPE, check=True).stdout
        Path("whole").write_bytes(data)
        assert run_pipeline([["cat", "whole"], *stages])[0] == 0, stages
        for _ in range(cuts):
            near = int(2 ** rng.uniform(0, 9))
            size = rng.choice([near - 1, rng.randrange(len(data)), len(data) - near])
            status, result, _ = run_pipeline([["head", "-c", str(size), "whole"], *stages])
            assert (status, result) == (1, OLD), (source, stages, size)
