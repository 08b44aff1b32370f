"""Times the tools and their kernels against other programs and libraries, and prints the tables
of tensorutils-performance(7). All of it takes about five minutes and 5 GB in the folder."""

import argparse
import dataclasses
import importlib.metadata
import os
import platform
import re
import shutil
import signal
import sys
import tempfile
import textwrap
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, Optional

import kernels
import libraries
import processes
from timing import Settings, Failure, Result, output_of, shell

WIDTH = 72
FULL = Settings(shrink=1, rounds=5, seconds=2, round_seconds=0.1)
QUICK = Settings(shrink=10, rounds=1, seconds=0, round_seconds=0.001)

PROCESSES = ("Whole processes, with all cores on both sides. Files are in {folder} ({kind}), and"
             " streams go to /dev/null. A peer's time includes its start.")
KERNELS = "Kernels alone, on one thread and in memory, for one product or frame."
METHOD = ("Each time is the median of {rounds} or more, alternating with the peer's, after the"
          " results were found to agree. The ratio is the peer's time over ours.")


def machine() -> str:
    facts = dict(re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    model = facts.get("model name", platform.machine())
    if "cpu family" in facts:
        model += f", family {facts['cpu family']}, model {facts['model']}"
    virtual = "virtual " if "hypervisor" in facts.get("flags", "") else ""
    isa = output_of("tbench", "limit/f32", "--backend=cpu", "-n1").decode().split()[1].rstrip(",")
    return (f"{len(os.sched_getaffinity(0))} {virtual}cores of {model}, with the {isa} kernels;"
            f" {platform.freedesktop_os_release()['PRETTY_NAME']}")


def versions() -> Iterator[str]:
    queries: dict[str, Callable[[], object]] = {
        "NumPy": lambda: importlib.metadata.version("numpy"),
        "OpenBLAS": libraries.openblas_version,
        "SciPy": lambda: importlib.metadata.version("scipy"),
        "faiss": lambda: importlib.metadata.version("faiss-cpu"),
        "ffmpeg": lambda: output_of("ffmpeg", "-version").decode().split()[2].split("-")[0],
        "zimg": libraries.zimg_version,
        "libyuv": libraries.libyuv_version,
        "Pillow": lambda: importlib.metadata.version("pillow"),
        "pyvips": lambda: importlib.metadata.version("pyvips"),
        "OpenCV": lambda: libraries.opencv().__version__,
    }
    for name, query in queries.items():
        try:
            yield f"{name} {query()}"
        except (libraries.NotInstalled, Failure, ImportError):
            yield f"no {name}"


def digits(value: Optional[float]) -> str:
    """Three, or all those before the point, but at most three after it."""
    if value is None:
        return ""
    return f"{value:.{sum(value < bound for bound in (99.95, 9.995, 0.9995))}f}"


def row(job: str, peer: str, *figures: str) -> str:
    return (f"{job:34} {peer:13}" + "".join(f" {each:>5}" for each in figures)).rstrip()


def result_row(result: Result) -> str:
    if result.ours is None or result.theirs is None:
        return row(result.job, result.peer, "not installed")
    return row(result.job, result.peer, digits(result.ours * 1e3), digits(result.theirs * 1e3),
               digits(result.theirs / result.ours))


@contextmanager
def work_folder(name: str, folder: Path, keep: bool) -> Iterator[None]:
    """Changes to a folder for one row's files."""
    place = folder / ("bench-peers." + name.replace("/", "-"))
    if keep:
        place.mkdir(exist_ok=True)
    else:
        place = Path(tempfile.mkdtemp(prefix=place.name + ".", dir=folder))
    try:
        os.chdir(place)
        yield
    except Failure as failure:
        raise Failure(f"{name}: {failure}") from failure
    finally:
        os.chdir(folder)
        if not keep:
            shutil.rmtree(place)


def report(names: list[str], settings: Settings, folder: Path, keep: bool) -> Iterator[str]:
    def paragraph(text: str) -> list[str]:
        return textwrap.wrap(text, WIDTH, break_on_hyphens=False)

    os.chdir(folder)
    kind = shell("stat -f -c %T .").decode().strip()
    yield from paragraph(f"Machine: {machine()}.")
    yield from paragraph(f"Peers: {', '.join(versions())}.")
    yield from paragraph(METHOD.format(rounds=settings.rounds))
    for text, known, compare in (
            (PROCESSES.format(folder=folder, kind=kind), list(processes.COMPARISONS),
             processes.compare),
            (KERNELS, list(kernels.KERNELS), kernels.compare)):
        chosen = [name for name in names if name in known]
        if chosen:
            yield from ["", *paragraph(text), ""]
            yield row("Job (times in ms)", "Against", "Ours", "Peer", "Ratio")
        for name in chosen:
            with work_folder(name, folder, keep):
                results = compare(name, settings)
            yield from map(result_row, results)


def parse_arguments() -> argparse.Namespace:
    groups = {"processes": list(processes.COMPARISONS), "kernels": list(kernels.KERNELS)}
    for name in kernels.KERNELS:
        groups.setdefault(name.split("/")[0], []).append(name)
    rows = groups["processes"] + groups["kernels"]
    parser = argparse.ArgumentParser(
        prog="bench-peers", description=__doc__, allow_abbrev=False,
        epilog=f"Rows: {', '.join(rows)}. Groups of them: {', '.join(groups)}.")
    parser.add_argument("rows", nargs="*", metavar="ROW", help="compare only these")
    parser.add_argument("--quick", action="store_true",
                        help="only check that it works: a tenth of each dimension, one round")
    parser.add_argument("--rounds", type=int, metavar="N",
                        help="time each side N times (default: 5, or more to fill 2 seconds)")
    parser.add_argument("--folder", type=Path, default="/dev/shm", metavar="DIR",
                        help="where files are made and removed (default %(default)s)")
    parser.add_argument("--keep", action="store_true",
                        help="leave the inputs in DIR/bench-peers.ROW, and use those left before")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in rows and name not in groups:
            parser.error(f"found the row '{name}', expected one that --help lists")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error(f"--rounds: found {arguments.rounds}, expected 1 or more")
    arguments.rows = [row for name in arguments.rows or rows for row in groups.get(name, [name])]
    return arguments


def main() -> None:
    arguments = parse_arguments()
    settings = QUICK if arguments.quick else FULL
    if arguments.rounds:
        settings = dataclasses.replace(settings, rounds=arguments.rounds, seconds=0)
    # Ending by an exception removes the files.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        for line in report(arguments.rows, settings, arguments.folder.absolute(), arguments.keep):
            print(line, flush=True)
    except (Failure, OSError) as failure:
        sys.exit(f"bench-peers: {failure}")


if __name__ == "__main__":
    main()
