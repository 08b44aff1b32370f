"""Whole processes against the programs that one would run instead.

Each function here makes its input in the current folder, and describes a comparison."""

import importlib.util
import json
import shlex
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Sequence

import numpy as np

from timing import (Array, Settings, Failure, Result, in_shell, make_input, output_of,
                    require_close, shell, time_alternately, timed)

Command = Sequence[str]
HERE = Path(__file__).resolve().parent
FFMPEG = "ffmpeg -nostdin -v error"
GRID = "--grid {side} --center 0,0,2 --voxel {voxel}"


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


def product(shape: tuple[int, int, int], shrink: int) -> Comparison:
    rows, depth, columns = (side if side <= 128 else side // shrink for side in shape)
    make_input(f"tgen uniform {rows}x{depth} -o A.npy; tgen normal {depth}x{columns} -o B.npy")
    peer = script("np.save('out.peer.npy', np.load('A.npy', 'r') @ np.load('B.npy', 'r'))")
    return Comparison(f"tmatmul, f32 {rows}x{depth}x{columns}",
                      shlex.split("tmatmul A.npy B.npy -o out.ours.npy"), {"NumPy": peer},
                      files_agree(1e-5))


def byte_product(shrink: int) -> Comparison:
    """The peer is our own product of the same numbers in f32."""
    side = 4096 // shrink
    make_input(f"for seed in 0 1; do tgen normal {side}x{side} --seed $seed | tmap mul 15 |"
               " tcat --dtype i8 -o i8-$seed.npy; tcat --dtype f32 i8-$seed.npy -o f32-$seed.npy;"
               " done")
    return Comparison(f"tmatmul, i8 {side}x{side}x{side}",
                      shlex.split("tmatmul i8-0.npy i8-1.npy -o out.ours.npy"),
                      {"our f32": shlex.split("tmatmul f32-0.npy f32-1.npy -o out.peer.npy")},
                      files_agree(1e-6))


def gram(rows: int, columns: int, shrink: int) -> Comparison:
    shape = f"{rows // shrink}x{columns}"
    make_input(f"tgen normal {shape} -o X.npy")
    peer = script("x = np.load('X.npy', 'r'); np.save('out.peer.npy', x.T @ x)")
    return Comparison(f"tmatmul, X'X of f32 {shape}",
                      shlex.split("tmatmul --transpose-a X.npy X.npy -o out.ours.npy"),
                      {"NumPy": peer}, files_agree(1e-5))


def search(queries: int, shrink: int) -> Comparison:
    """The peer adds the corpus to a flat index, and writes the same table."""
    rows = 500000 // shrink
    make_input(f"tgen normal {rows}x384 -o X.npy; tgen normal {queries}x384 --seed 1 -o Q.npy")
    peer = script("import faiss; x, q = np.load('X.npy'), np.load('Q.npy');"
                  " faiss.normalize_L2(x); faiss.normalize_L2(q);"
                  " index = faiss.IndexFlatIP(384); index.add(x); score, row = index.search(q, 10);"
                  " table = np.c_[np.arange(len(q)).repeat(10), row.ravel(), score.ravel()];"
                  " np.savetxt('out.peer.csv', table, '%d,%d,%.9g', header='query,row,score')")
    peers = {"faiss": peer} if importlib.util.find_spec("faiss") else {}

    def check() -> None:
        """Rows whose scores tie in f32 may change places."""
        ours, theirs = (np.loadtxt(f"out.{side}.csv", delimiter=",", skiprows=1)
                        for side in ("ours", "peer"))
        require_close(ours[:, 2], theirs[:, 2], 1e-5)
        require_close(ours[:, 1] == theirs[:, 1], np.ones(len(theirs)), 0.05)

    return Comparison(f"tsearch, {queries} in f32 {rows}x384",
                      shlex.split("tsearch --queries Q.npy X.npy -o out.ours.csv"), peers, check)


def covariance(shrink: int) -> Comparison:
    shape = f"{500000 // shrink}x128"
    make_input(f"tgen normal {shape} -o X.npy")
    peer = script("np.save('out.peer.npy', np.cov(np.load('X.npy', 'r'), rowvar=False))")
    return Comparison(f"tmatmul --cov, f32 {shape}",
                      shlex.split("tmatmul --cov X.npy -o out.ours.npy"), {"np.cov": peer},
                      files_agree(1e-12))


def classifier(shrink: int) -> Comparison:
    """The peer reads the weights from npy files. Rounding may decide a near tie either way."""
    rows = 200000 // shrink
    shapes = {"X": f"{rows}x384", "w1": "256x384", "b1": "256", "w2": "10x256", "b2": "10"}
    make_input("".join(f"tgen normal {shape} --seed {seed} -o {name}.npy; "
                       for seed, (name, shape) in enumerate(shapes.items()))
               + "tcat w1.npy b1.npy w2.npy b2.npy -o m.safetensors")
    ours = ("tmatmul --transpose-b X.npy m.safetensors:w1 | tmap add m.safetensors:b1 relu |"
            " tmatmul --transpose-b - m.safetensors:w2 | tmap add m.safetensors:b2 |"
            " tfold argmax --axis 1 -o out.ours.npy")
    peer = script(f"x, w1, b1, w2, b2 = (np.load(name + '.npy', 'r') for name in {list(shapes)});"
                  " h = x @ w1.T; h += b1; np.maximum(h, 0, out=h);"
                  " np.save('out.peer.npy', (h @ w2.T + b2).argmax(1))")
    return Comparison(f"classifier, {rows} of 384-256-10", in_shell(ours), {"NumPy": peer},
                      files_agree(0.02))


def video(job: str, ours: str, filters: dict[str, str], shrink: int,
          agree: Callable[[Array, Array], None]) -> Comparison:
    """The input is a test pattern with noise. Its first frames are compared."""
    make_input(f"{FFMPEG} -y -f lavfi -i testsrc2=size={3840 // shrink}x{2160 // shrink}"
               " -frames:v 60 -vf noise=alls=6:allf=t -pix_fmt yuv420p in.y4m")

    def check() -> None:
        found = shell(f"{ours} in.y4m | tslice --records :2 --to raw")
        for graph in filters.values():
            expected = shell(f"{FFMPEG} -i in.y4m -vf {graph} -frames:v 2 -fps_mode passthrough"
                             " -f rawvideo -")
            agree(np.frombuffer(found, np.uint8), np.frombuffer(expected, np.uint8))

    return Comparison(job, shlex.split(f"{ours} in.y4m"),
                      {name: shlex.split(f"{FFMPEG} -i in.y4m -vf {graph} -f null -")
                       for name, graph in filters.items()}, check)


def scale(shrink: int) -> Comparison:
    width, height = 1280 // shrink, 720 // shrink
    return video(f"iscale, 60 of {2160 // shrink}p to {height}p",
                 f"iscale --size {width}x{height} --filter lanczos",
                 {"ffmpeg zscale": f"zscale={width}:{height}:filter=lanczos",
                  "ffmpeg scale": f"scale={width}:{height}:flags=lanczos"},
                 shrink, partial(require_close, tolerance=0.03))


def thumbnails(shrink: int) -> Comparison:
    """Each library runs in a process for each core. They round and filter differently."""
    side = 512 // shrink
    program = [sys.executable, str(HERE / "thumbnails.py")]
    make_input(shlex.join([*program, "photos", str(shrink)]))
    modules = {"Pillow": "PIL", "libvips": "pyvips"}
    peers: dict[str, Command] = {name: [*program, name, str(side)] for name in modules
                                 if importlib.util.find_spec(modules[name])}

    def pixels(name: str) -> Array:
        return np.frombuffer(shell(f"iscale --size 32x32 out.{name}.*.jpg --to raw"), np.uint8)

    def check() -> None:
        for name in peers:
            require_close(pixels("ours"), pixels(name), 0.04)

    return Comparison(f"iscale, {len(list(Path('photos').iterdir()))} JPEGs to {side} pixels",
                      shlex.split(f"iscale --fit {side}x{side} photos -o out.ours.{{name}}.jpg"),
                      peers, check)


def color(shrink: int) -> Comparison:
    return video(f"icolor, 60 of {2160 // shrink}p to RGB",
                 "icolor --pixfmt rgb --matrix 601 --chroma nearest", {"ffmpeg": "format=rgb24"},
                 shrink, partial(require_close, tolerance=0.02))


def motion(shrink: int) -> Comparison:
    return video(f"vmotion, 60 of {2160 // shrink}p", "vmotion --mode diff --threshold 20",
                 {"ffmpeg tblend": "extractplanes=y,tblend=all_mode=difference"}, shrink,
                 lambda ours, theirs: require_close(ours, theirs * (theirs > 20), 0))


def make_h264(shrink: int, copies: int) -> None:
    """Ten seconds of a test pattern with noise, with a key frame every two, repeated."""
    make_input(f"{FFMPEG} -y -f lavfi -i testsrc2=s={1280 // shrink}x{720 // shrink}:r=30:d=10"
               " -vf noise=alls=4:allf=t -pix_fmt yuv420p -preset veryfast -g 60 part.mp4 &&"
               f" {FFMPEG} -y -stream_loop {copies - 1} -i part.mp4 -c copy in.mp4")


def same_frames(ours: str, theirs: str) -> Callable[[], None]:
    return lambda: require_close(np.frombuffer(shell(f"{ours} --to raw"), np.uint8),
                                 np.frombuffer(shell(f"{theirs} -f rawvideo -"), np.uint8), 0)


def decode(shrink: int) -> Comparison:
    make_h264(shrink, 1)
    peer = f"{FFMPEG} -i in.mp4"
    return Comparison(f"vmotion, H.264, 300 of {720 // shrink}p", shlex.split("vmotion in.mp4"),
                      {"ffmpeg": shlex.split(f"{peer} -f null -")},
                      same_frames("tslice --records :9 in.mp4", f"{peer} -frames:v 9"))


def seek(shrink: int) -> Comparison:
    make_h264(shrink, 30)
    ours, peer = "tslice --time 299: in.mp4", f"{FFMPEG} -ss 299 -i in.mp4"
    return Comparison("tslice, last second of 300, H.264", shlex.split(ours),
                      {"ffmpeg -ss": shlex.split(f"{peer} -f null -")}, same_frames(ours, peer))


def fold(shrink: int) -> Comparison:
    make_input(f"tgen uniform 300x{1080 // shrink}x{1920 // shrink} --dtype u8 -o F.npy")
    ours = "tcat --unstack F.npy | tfold max"
    return Comparison(f"tcat | tfold max, 300 of {1080 // shrink}p", in_shell(ours),
                      {"cat | cat": in_shell("cat F.npy | cat")},
                      lambda: require_close(np.frombuffer(shell(f"{ours} --to raw"), np.uint8),
                                            mapped("F.npy").max(0), 0))


def cameras(shrink: int) -> Comparison:
    tolerance = 0.008 * shrink
    make_input(f"tgen scene . --cameras 10 --size {7680 // shrink}x{4320 // shrink}"
               " --frames 12 --noise 3")
    ours = "vmotion cam*.y4m | vvoxel --cameras cameras.json | vpeaks"

    def check() -> None:
        found = np.loadtxt(shell(ours).decode().splitlines(), delimiter=",", skiprows=1, ndmin=2)
        truth = np.loadtxt("truth.csv", delimiter=",", skiprows=1)
        if len(found) != len(truth) or np.abs(found[:, 2:5] - truth[:, 3:6]).max() > tolerance:
            raise Failure("found positions that differ from the object's true ones")

    return Comparison(f"10 cameras, 12 of {4320 // shrink}p, to peaks", in_shell(ours),
                      {"cat": in_shell("cat cam*.y4m")}, check)


def rays(shrink: int) -> Comparison:
    """The peer has the grid's low corner at its origin, and voxels of side 1."""
    side, width, height = 500 // shrink, 1920 // shrink, 1080 // shrink
    voxel = 4 / side
    make_input(f"tgen scene . --cameras 3 --size {width}x{height} --frames 1 --distortion 0")
    output_of("cc", "-O2", "-o", "walk", str(HERE / "walk.c"), "-lm")
    random = np.random.default_rng(0)
    ours = shlex.split("vvoxel --method rays --cameras cameras.json "
                       + GRID.format(side=side, voxel=voxel))
    peer = ["./walk", str(side), str(width), str(height)]
    for camera in json.loads(Path("cameras.json").read_text())["cameras"]:
        lit = random.random((height, width)) < 0.1
        image = random.integers(1, 256, lit.shape, np.uint8) * lit
        to_world = np.reshape(camera["R"], (3, 3)).T
        position = (-to_world @ camera["t"] - np.array([-2, -2, 0])) / voxel
        to_ray = to_world @ np.linalg.inv(np.reshape(camera["K"], (3, 3)))
        ours.append(f"{camera['name']}.npy")
        np.save(ours[-1], image)
        peer.append(f"{camera['name']}.view")
        Path(peer[-1]).write_bytes(position.tobytes() + to_ray.tobytes() + image.tobytes())

    def check() -> None:
        shell(f"{shlex.join(ours)} -o out.ours.npy && {shlex.join(peer)} >out.peer")
        require_close(mapped("out.ours.npy"), np.memmap("out.peer", np.float32, "r"), 0.01)

    return Comparison(f"rays, 10% of 3 of {height}p, {side}^3", ours, {"a plain walk": peer}, check)


def blur(shrink: int) -> Comparison:
    """SciPy reflects at the border, so a margin of one radius is not compared."""
    side = 400 // shrink
    make_input(f"tgen uniform {side}x{side}x{side} -o V.npy")
    peer = script("from scipy.ndimage import gaussian_filter; np.save('out.peer.npy',"
                  " gaussian_filter(np.load('V.npy', 'r'), 1.5, truncate=4 / 1.5))")
    inner = (slice(4, -4),) * 3
    return Comparison(f"vblur --sigma 1.5, f32 {side}^3",
                      shlex.split("vblur --sigma 1.5 V.npy -o out.ours.npy"), {"SciPy": peer},
                      lambda: require_close(mapped("out.ours.npy")[inner],
                                            mapped("out.peer.npy")[inner], 1e-5))


def normalize(shrink: int) -> Comparison:
    shape = f"{500000 // shrink}x128"
    make_input(f"tgen normal {shape} -o E.npy")
    peer = script("e = np.load('E.npy', 'r');"
                  " np.save('out.peer.npy', e / np.linalg.norm(e, axis=1, keepdims=True))")
    return Comparison(f"tmap normalize, f32 {shape}",
                      in_shell("tmap normalize -o out.ours.npy <E.npy"),
                      {"NumPy": peer}, files_agree(1e-5))


def read_csv(shrink: int) -> Comparison:
    shape = f"{200000 // shrink}x10"
    make_input(f"tgen normal {shape} --dtype f64 -o T.csv")
    peer = script("np.save('out.peer.npy', np.loadtxt('T.csv', delimiter=','))")
    return Comparison(f"tcat, CSV to npy, f64 {shape}", shlex.split("tcat T.csv -o out.ours.npy"),
                      {"np.loadtxt": peer}, files_agree(0))


def write_csv(shrink: int) -> Comparison:
    shape = f"{200000 // shrink}x10"
    make_input(f"tgen normal {shape} --dtype f64 -o T.npy")
    peer = script("np.savetxt('out.peer.csv', np.load('T.npy'), '%.17g', ',')")
    return Comparison(f"tcat, npy to CSV, f64 {shape}", shlex.split("tcat T.npy -o out.ours.csv"),
                      {"np.savetxt": peer},
                      lambda: require_close(np.loadtxt("out.ours.csv", delimiter=","),
                                            np.loadtxt("out.peer.csv", delimiter=","), 0))


def embeddings(job: str, operand: str, save: str, peer: str, load: str, shrink: int) -> Comparison:
    """Both sides convert the file to npy. `save` writes it from the array x, and `load` gives x."""
    if peer == "h5py" and not importlib.util.find_spec(peer):
        return Comparison(job, [], {}, files_agree(0))
    rows = 50000 // shrink
    make_input(f"tgen normal {rows}x300 -o X.npy; "
               + shlex.join(script(f"x = np.load('X.npy'); {save}")))
    return Comparison(f"tcat, {job}, {rows}x300", ["tcat", operand, "-o", "out.ours.npy"],
                      {peer: script(f"{load}; np.save('out.peer.npy', x)")}, files_agree(0))


def hdf5(job: str, options: str, shrink: int) -> Comparison:
    save = f"import h5py; h5py.File('in.h5', 'w').create_dataset('x', data=x, {options})"
    return embeddings(job, "in.h5:x", save, "h5py", "import h5py; x = h5py.File('in.h5')['x'][:]",
                      shrink)


COMPARISONS: dict[str, Callable[[int], Comparison]] = {
    "tall": partial(product, (2000000, 128, 128)),
    "square": partial(product, (4096, 4096, 4096)),
    "bytes": byte_product,
    "small": partial(product, (64, 64, 64)),
    "search": partial(search, 1000),
    "search-one": partial(search, 1),
    "gram": partial(gram, 500000, 128),
    "wide-gram": partial(gram, 100000, 768),
    "cov": covariance,
    "classifier": classifier,
    "iscale": scale,
    "thumbnails": thumbnails,
    "icolor": color,
    "vmotion": motion,
    "decode": decode,
    "seek": seek,
    "tfold": fold,
    "cameras": cameras,
    "rays": rays,
    "vblur": blur,
    "normalize": normalize,
    "read-csv": read_csv,
    "write-csv": write_csv,
    "npz": partial(embeddings, "npz", "in.npz", "np.savez('in', x=x)",
                   "NumPy", "x = np.load('in.npz')['x']"),
    "npz-deflated": partial(embeddings, "deflated npz", "in.npz", "np.savez_compressed('in', x=x)",
                            "NumPy", "x = np.load('in.npz')['x']"),
    "hdf5": partial(hdf5, "HDF5", ""),
    "hdf5-gzip": partial(hdf5, "HDF5 with gzip", "compression='gzip'"),
    "fvecs": partial(embeddings, "fvecs", "in.fvecs",
                     "np.insert(x.view('i4'), 0, 300, axis=1).tofile('in.fvecs')",
                     "NumPy", "x = np.fromfile('in.fvecs', 'f4').reshape(-1, 301)[:, 1:].copy()"),
    "glove": partial(embeddings, "GloVe text", "in.txt",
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
