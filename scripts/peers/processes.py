"""Whole processes against the programs that one would run instead."""

from functools import partial
from pathlib import Path
from typing import Callable

import array_jobs
import camera_jobs
import image_jobs
from comparison import Command, Comparison
from timing import Result, Settings, output_of, time_alternately, timed


COMPARISONS: dict[str, Callable[[int], Comparison]] = {
    "tall": partial(array_jobs.product, (2000000, 128, 128)),
    "square": partial(array_jobs.product, (4096, 4096, 4096)),
    "bytes": array_jobs.byte_product,
    "small": partial(array_jobs.product, (64, 64, 64)),
    "search": partial(array_jobs.search, 1000),
    "search-one": partial(array_jobs.search, 1),
    "gram": partial(array_jobs.gram, 500000, 128),
    "wide-gram": partial(array_jobs.gram, 100000, 768),
    "cov": array_jobs.covariance,
    "classifier": array_jobs.classifier,
    "iscale": image_jobs.scale,
    "thumbnails": image_jobs.thumbnails,
    "workers": image_jobs.workers,
    "training-set": image_jobs.training_set,
    "icolor": image_jobs.color,
    "vmotion": image_jobs.motion,
    "decode": image_jobs.decode,
    "transcode": image_jobs.transcode,
    "seek": image_jobs.seek,
    "tfold": array_jobs.fold,
    "cameras": camera_jobs.cameras,
    "rays": camera_jobs.rays,
    "vcalib": camera_jobs.calibrate,
    "vtriangulate": camera_jobs.triangulate,
    "vtrack": camera_jobs.clutter,
    "vblur": array_jobs.blur,
    "normalize": array_jobs.normalize,
    "read-csv": array_jobs.read_csv,
    "write-csv": array_jobs.write_csv,
    "npz": partial(array_jobs.embeddings, "npz", "in.npz", "np.savez('in', x=x)",
                   "NumPy", "x = np.load('in.npz')['x']"),
    "npz-deflated": partial(array_jobs.embeddings, "deflated npz", "in.npz",
                            "np.savez_compressed('in', x=x)",
                            "NumPy", "x = np.load('in.npz')['x']"),
    "hdf5": partial(array_jobs.hdf5, "HDF5", ""),
    "hdf5-gzip": partial(array_jobs.hdf5, "HDF5 with gzip", "compression='gzip'"),
    "fvecs": partial(array_jobs.embeddings, "fvecs", "in.fvecs",
                     "np.insert(x.view('i4'), 0, 300, axis=1).tofile('in.fvecs')",
                     "NumPy", "x = np.fromfile('in.fvecs', 'f4').reshape(-1, 301)[:, 1:].copy()"),
    "glove": partial(array_jobs.embeddings, "GloVe text", "in.txt",
                     "np.savetxt('in.txt', x, 'word' + ' %.5f' * 300)",
                     "np.loadtxt", "x = np.loadtxt('in.txt', 'f4', usecols=range(1, 301))"),
}


def remove_results() -> None:
    for result in Path().glob("out.*"):
        result.unlink()


def time_command(command: Command) -> float:
    """Freeing the last result's pages is not timed, for either side."""
    remove_results()
    return timed(lambda: output_of(*command, keep=False))


def compare(name: str, settings: Settings) -> list[Result]:
    comparison = COMPARISONS[name](settings.shrink)
    if not comparison.peers:
        return [Result(comparison.job, "", None, None)]
    commands = [comparison.ours, *comparison.peers.values()]
    remove_results()
    for command in commands:
        output_of(*command, keep=False)
    comparison.check()
    ours, *theirs = time_alternately([partial(time_command, each) for each in commands], settings)
    remove_results()
    seconds, peer = min(zip(theirs, comparison.peers))
    return [Result(comparison.job, peer, ours, seconds)]
