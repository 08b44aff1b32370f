"""Jobs on arrays and tables. Each function makes its input in the current folder."""

import importlib.util
import shlex

import numpy as np

from comparison import Comparison, files_agree, mapped, script
from timing import in_shell, make_input, require_close, shell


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


def fold(shrink: int) -> Comparison:
    make_input(f"tgen uniform 300x{1080 // shrink}x{1920 // shrink} --dtype u8 -o F.npy")
    ours = "tcat --unstack F.npy | tfold max"
    return Comparison(f"tcat | tfold max, 300 of {1080 // shrink}p", in_shell(ours),
                      {"cat | cat": in_shell("cat F.npy | cat")},
                      lambda: require_close(np.frombuffer(shell(f"{ours} --to raw"), np.uint8),
                                            mapped("F.npy").max(0), 0))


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
