"""Puts jobs through kinds of fault.

Usage: faults.py FOLDER KIND...

FOLDER has shim.so, and the inputs that jobs.py has made. Each kind is tried on a seeded sample of
the jobs, which has every tool, and at a sample of the points where it can strike. With
TENSORUTILS_TEST_SWEEP set, it is tried on all at all. TENSORUTILS_TEST_JOBS is a pattern that
picks jobs.
"""

import fcntl
import os
import random
import re
import select
import signal
import sys
import time
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Sequence

from jobs import JOBS, TOOLS, Job
from trial import PATIENCE, Outcome, Process, Trial, read_files

SWEEP = bool(os.environ.get("TENSORUTILS_TEST_SWEEP"))
PIPE_SIZE = 1 << 20
FORMAT_CASES = 3

# What was tried, what came of it, and what is wrong with that.
Findings = Iterator[tuple[str, Outcome, str]]


def sample(trial: Trial, points: Sequence[int], count: int) -> Sequence[int]:
    if SWEEP:
        return points
    count = min(1 if trial.job.slow else count, len(points))
    return random.Random(" ".join(trial.words)).sample(points, count)


def shimmed(trial: Trial, kind: str, point: int) -> Outcome:
    assert (trial.root / "shim.so").exists()
    return trial.run({"LD_PRELOAD": str(trial.root / "shim.so"), "FAULT": f"{kind} {point}",
                      "FAULT_COUNT": str(trial.root / "count"), "MALLOC_PERTURB_": "165",
                      "FAULT_INPUTS": str(trial.root / "in")})


def points_of(trial: Trial, kind: str, count: int) -> Sequence[int]:
    assert trial.is_right(shimmed(trial, kind, 0)), (trial.words, kind)
    return sample(trial, range(1, int((trial.root / "count").read_text()) + 1), count)


def failed_calls(kinds: Sequence[str], reason: str, count: int, trial: Trial) -> Findings:
    for number, point in enumerate(points_of(trial, kinds[0], count)):
        for kind in kinds if SWEEP else [kinds[number % len(kinds)]]:
            outcome = shimmed(trial, kind, point)
            yield f"{kind} {point}", outcome, trial.judge(outcome, reason)


def bad_medium(trial: Trial) -> Findings:
    """A file that cannot be read is just what --skip-bad is asked to pass over."""
    if "--skip-bad" not in trial.words:
        yield from failed_calls(["medium"], "Input/output error", 2, trial)


def signals(trial: Trial) -> Findings:
    kind, number = ("interrupt", signal.SIGINT) if trial.piped else ("terminate", signal.SIGTERM)
    for point in points_of(trial, kind, 4):
        outcome = shimmed(trial, kind, point)
        yield f"{kind} {point}", outcome, trial.judge(outcome, death=number)


def stuttering(trial: Trial) -> Findings:
    for seed in sample(trial, range(1, 11), 1):
        outcome = shimmed(trial, "stutter", seed)
        yield f"stutter {seed}", outcome, trial.judge(outcome)


def shrinking(trial: Trial) -> Findings:
    """A file may also have shrunk before it was opened for good, and be read as it is now."""
    inputs = trial.root / "in"
    whole = read_files(inputs)
    for number, point in enumerate(points_of(trial, "halve", 4)):
        for kind in ("halve", "trim") if SWEEP else [("halve", "trim")[number % 2]]:
            outcome = shimmed(trial, kind, point)
            wrong = trial.judge(outcome, "shrank|cut off|changed|none of the files")
            if wrong and trial.is_right(outcome, trial.run()):
                wrong = ""
            for name, content in whole.items():
                if (inputs / name).stat().st_size != len(content):
                    (inputs / name).write_bytes(content)
            yield f"{kind} {point}", outcome, wrong


def few_descriptors(trial: Trial) -> Findings:
    for most in sample(trial, range(4, 24), 2):
        outcome = trial.run(launcher=["prlimit", f"--nofile={most}"])
        yield f"{most} descriptors", outcome, trial.judge(outcome, "Too many open|sh exited")


def full_devices(trial: Trial) -> Findings:
    """Unlike the shim, these reach the C library's own writes."""
    if trial.piped:
        outcome = trial.run(launcher=["sh", "-c", 'exec "$@" >/dev/full', "sh"])
        yield "/dev/full", outcome, trial.judge(outcome, "No space left")
    elif trial.expected.files:
        size = max(map(len, trial.expected.files.values()))
        for most in sample(trial, [0, size // 2, size - 1], 1):
            outcome = trial.run(launcher=["prlimit", f"--fsize={most}"])
            yield f"{most} bytes a file", outcome, trial.judge(outcome, "too large|signal")


def await_sleep(process: Process) -> None:
    """Until the process waits for something, or has ended."""
    deadline = time.monotonic() + PATIENCE
    while Path(f"/proc/{process.pid}/stat").read_text().rsplit(") ")[1][0] not in "SZ":
        assert time.monotonic() < deadline, process.args
        time.sleep(0.001)


def reluctantly(trial: Trial, flags: int, last_straw: Callable[[Process], bool]) -> Outcome:
    """The tool finds its input empty and its output full. It gets more, or else room, only once it
    waits; and the first time that it needs room, `last_straw` says whether to close the output."""
    theirs_in, feeding = os.pipe2(flags)
    draining, theirs_out = os.pipe2(flags)
    fcntl.fcntl(theirs_out, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
    filler = os.write(theirs_out, bytes(PIPE_SIZE))
    os.set_blocking(feeding, False)

    def converse(process: Process) -> bytes:
        rest, printed = memoryview(trial.fed or b""), b""
        with open(feeding, "wb", 0) as feed, open(draining, "rb", 0) as drain:
            while True:
                await_sleep(process)
                if not rest:
                    feed.close()
                    await_sleep(process)
                ready = select.select([drain], [feed] if rest else [], [], PATIENCE)
                assert any(ready), process.args
                if ready[1]:
                    rest = rest[feed.write(rest) or 0:]
                elif (not printed and last_straw(process)) or not (more := drain.read(PIPE_SIZE)):
                    return printed[filler:]
                else:
                    printed += more

    return trial.run(pipes=(theirs_in, theirs_out), converse=converse)


def non_blocking(trial: Trial) -> Findings:
    outcome = reluctantly(trial, os.O_NONBLOCK, lambda process: False)
    yield "non-blocking", outcome, trial.judge(outcome)


def closed_pipe(trial: Trial) -> Findings:
    outcome = reluctantly(trial, 0, lambda process: True)
    yield "closed", outcome, trial.judge(outcome, death=signal.SIGPIPE)


def signal_while_stuck(trial: Trial) -> Findings:
    def terminate(process: Process) -> bool:
        process.terminate()
        return bool(process.wait(PATIENCE))

    outcome = reluctantly(trial, 0, terminate)
    yield "stuck", outcome, trial.judge(outcome, death=signal.SIGTERM)


def through_pv(trial: Trial) -> Findings:
    """pv splices, and so holds on to whatever pages it is lent."""
    copy = "tcat --raw u8:-1 --to raw"
    before = f"{copy} ../in/{trial.job.source} | pv -q |" if trial.fed else ""
    outcome = trial.run(launcher=["bash", "-o", "pipefail", "-c",
                                  f'{before} "$@" | pv -q | {copy}', "bash"])
    yield "pv", outcome, trial.judge(outcome)


FILES, PIPES, BOTH = [False], [True], [False, True]
KINDS: dict[str, tuple[Callable[[Trial], Findings], list[bool]]] = {
    "memory": (partial(failed_calls, ["memory", "famine"], "[Mm]emory|start a thread", 5), BOTH),
    "descriptors": (few_descriptors, FILES),
    "disk": (partial(failed_calls, ["disk"], "No space left", 3), BOTH),
    "device": (full_devices, BOTH),
    "medium": (bad_medium, FILES),
    "shrinking": (shrinking, FILES),
    "signals": (signals, BOTH),
    "stuck": (signal_while_stuck, PIPES),
    "closed": (closed_pipe, PIPES),
    "stuttering": (stuttering, BOTH),
    "non-blocking": (non_blocking, PIPES),
    "pv": (through_pv, PIPES),
}
HARMLESS = ("stuttering", "non-blocking", "pv")


def cases(kind: str) -> list[tuple[Job, bool]]:
    """Jobs, and whether each is piped."""
    pattern = os.environ.get("TENSORUTILS_TEST_JOBS", "")
    every = [(job, piped) for job in JOBS if re.search(pattern, str(job))
             for piped in KINDS[kind][1] if job.can_pipe or not piped]
    if SWEEP:
        return every
    random.Random(kind).shuffle(every)
    by_tool = {job.tool: (job, piped) for job, piped in every if job in TOOLS}
    return [*by_tool.values(), *[case for case in every if case[0] not in TOOLS][:FORMAT_CASES]]


def survives(root: Path, kind: str) -> bool:
    runs = stopped = wrongs = 0
    for job, piped in cases(kind):
        trial = Trial(root, job, piped)
        for what, outcome, wrong in KINDS[kind][0](trial):
            runs += 1
            stopped += outcome.status != 0
            wrongs += wrong != ""
            if wrong:
                print(f"{' '.join(trial.words)}: {what}: {wrong}: {outcome.messages}", flush=True)
    print(f"{kind}: {runs} runs, {stopped} stopped, {wrongs} wrong", flush=True)
    # A fault that has stopped nothing cannot have struck.
    return wrongs == 0 and (runs if kind in HARMLESS else stopped) > 0


def main(root: Path, kinds: Sequence[str]) -> int:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # the tools would inherit SIG_IGN
    built = set(os.listdir(Path(os.environ["BUILD"], "bin")))
    assert {job.tool for job in TOOLS} == built - {"tensorutils"}
    return int(not all([survives(root, kind) for kind in kinds]))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
