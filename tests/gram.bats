#!/usr/bin/env bats
# tmatmul --gram and --cov, against NumPy.

load lib/common
load lib/cuda

@test "X'X is NumPy's for every type and shape, and cpu gives the bits of ref on every ISA" {
    py <<'END'
rng = np.random.default_rng(1)
shapes = [(1, 1), (9,), (0, 3), (3, 0), (300, 7), (260, 50), (3, 2, 5, 17), (0, 4, 2), (2, 0, 3)]
arrays = [rng.normal(size=shape).astype(kind) for shape in shapes for kind in ("f4", "f8")]
arrays += [rng.normal(size=(3, 400)).astype(kind) for kind in ("f2", "f8")]
arrays += [rng.integers(0, 100, (300, 5)).astype(kind) for kind in ("u1", "i1", "i2", "u4", "i8")]
arrays += [rng.normal(size=(33000, 2)).astype("f4")]
stream = tsr.write(*(tsr.Record(x, flags=int(rng.integers(4)) * (x.size > 0)) for x in arrays), chunk=999)
results = {}
for isa in ["", "TENSORUTILS_ISA=portable"] + ["TENSORUTILS_ISA=avx2"] * ("avx512f" in open("/proc/cpuinfo").read()):
    for backend in "cpu", "ref":
        results[backend] = records(f"env {isa} tmatmul --gram --backend {backend}", stream)
    for x, got, defined in zip(arrays, results["cpu"], results["ref"], strict=True):
        wide = x.astype("f8" if x.dtype.kind == "f" else "i8")
        kind = {"f2": "f4", "u1": "i4", "i1": "i4", "i2": "i8", "u4": "i8"}.get(x.dtype.str[1:], x.dtype)
        expected = np.asarray((wide.swapaxes(-1, -2) if x.ndim > 1 else wide) @ wide)
        assert got.array.dtype == kind
        assert distance(got.array, expected) <= {"f": 5 * np.finfo("f8" if kind == "f8" else "f4").eps}.get(x.dtype.kind, 0)
        same(got.array, defined.array)
END
}

@test "threads, pipes and the way of asking change no bit, and NaN stays in its row and column" {
    py <<'END'
rng = np.random.default_rng(2)
for shape in (9000, 130), (2100, 800):
    x = rng.standard_normal(shape, "f4")
    x[77, 5] = np.nan
    np.save("x.npy", x)
    first = array("tmatmul --backend cpu -j1 --gram x.npy")
    spoilt = np.arange(shape[1]) == 5
    same(np.isnan(first), spoilt | spoilt[:, None])
    assert distance(first[6:, 6:], x[:, 6:].T @ x[:, 6:]) < 1e-6
    same(first, first.T)
    for command in "tmatmul -j3 --transpose-a x.npy ./x.npy", "cat x.npy | tmatmul -j2 --transpose-a - -":
        same(array(command + " --backend cpu"), first)
assert distance(array("tmatmul --backend blas --gram x.npy")[6:, 6:], first[6:, 6:]) < 1e-6
END
    printf 'a,b\n1,2\n3,4\n' >x.csv
    equal "$(tmatmul --transpose-a x.csv x.csv --to csv | xargs)" 'a,b 10,14 14,20'
    equal "$(tmatmul --transpose-a --columns b x.csv x.csv --to csv | xargs)" 'a,b 14,20'
    equal "$(tmatmul --gram --columns b x.csv --to csv | xargs)" 'b 20'
}

@test "--cov is np.cov, also far from zero and in shards" {
    py <<'END'
rng = np.random.default_rng(3)
noise = rng.integers(-99, 99, (70000, 3)) @ rng.integers(-3, 4, (3, 3))
for kind, offset in ("i2", 0), ("f4", 2**22), ("f8", 2**40), ("i8", 2**40):
    np.save("x.npy", (noise + offset).astype(kind))
    got = array("tmatmul --cov x.npy")
    assert got.dtype == "f8" and distance(got, np.cov(noise.T)) < 1e-14, kind
    assert distance(array("tshard -n 5 x.npy | tmatmul --cov | tgather"), got) < (1e-8 if offset else 1e-14)
small = [rng.normal(size=shape).astype("f2") for shape in [(2, 60), (9,), (2, 5, 3)]] + [noise[:9] > 0]
for got, x in zip(records("tmatmul --cov", tsr.write(*small)), small, strict=True):
    expected = np.array([np.cov(each.T) for each in x]) if x.ndim > 2 else np.atleast_2d(np.cov(x.T))
    assert distance(got.array, expected) < 1e-14
for command in "tmatmul --cov", "tshard -n 2 | tmatmul --cov | tgather":
    assert "found 1 row, expected at least 2" in refused(command, tsr.write(np.ones((1, 3))))
assert "f64 would change" in refused("tmatmul --cov", tsr.write(np.array([[1], [2**53 + 1]])))
END
}

@test "shards give the unsharded result" {
    py <<'END'
import cuts
def maker(kind, *shape):
    names = {"columns": list("abc")} if shape[-1] == 3 else {}
    return lambda rng: tsr.write(tsr.Record(rng.integers(0, 99, shape).astype(kind), names, int(rng.integers(2))))
for command, make in [("--gram", maker("f4", 9, 3)), ("--gram", maker("u1", 9)), ("--transpose-a - -", maker("i4", 9, 3)),
                      ("--gram", maker("f8", 5, 4, 3)), ("--cov", maker("f4", 9, 3)), ("--cov", maker("u1", 5, 4, 2))]:
    cuts.check("tmatmul " + command, make, ["rows", "frames"], rtol=1e-12, rounds=1, seed=len(command))
(part,) = records("tshard -n 1 | tmatmul --cov", tsr.write(np.array([[1, 10], [3, 6]])))
assert (part.partial, part.tags["partial-terms"]) == (tsr.COVARIANCE, [2])
same(part.array, np.float64([[2, 8], [2, -4], [-4, 8]]))
END
}

@test "overflow, bools, scalars and options that clash are refused" {
    py <<'END'
bytes_ = tsr.write(np.full((33026, 2), 255, "u1"))
assert "overflows i32" in refused("tmatmul --gram", bytes_)
assert "does not fit its final type, i32" in refused("tshard -n 2 | tmatmul --gram | tgather", bytes_)
wide = tsr.write(np.array([[1, 0], [0, 2**32]]))
for stream in wide, run("tshard -n 2", wide):
    assert "element [1,1] of the product overflows i64" in refused("tmatmul --gram", stream)
assert "bool" in refused("tmatmul --gram", tsr.write(np.ones((2, 2), "?")))
assert "scalar" in refused("tmatmul --gram", tsr.write(np.array(1.0)))
from samples import shards
square = tsr.Record(np.ones((2, 2)), {"partial-terms": [2]}, partial=tsr.COVARIANCE, final_type=13)
assert "a row of means above a square" in refused("tgather", shards(1, [square]))
END
    fails 2 'only one of' tmatmul --gram --cov
    fails 2 'only one of' tmatmul --gram --transpose-b
}

@test "a GPU takes the blocks too, and is checked" {
    use_cuda_stand_in 9.0
    tgen normal 300x20 -o x.npy
    for option in --gram --cov; do
        fails 0 'backend cuda' tmatmul --explain --backend cuda $option x.npy -o gpu.npy
        tmatmul --backend cpu $option x.npy | tcmp --atol 1e-3 - gpu.npy
    done
    STAND_IN_WRONG=1 run ! tmatmul --backend cuda --gram x.npy -o wrong.npy
}

@test "memory follows the smaller of X and X'X" {
    needs_plain_build
    tgen ones 1000000x16 -o x.npy
    within_megabytes 30 tmatmul -j2 --backend cpu --transpose-a x.npy x.npy | tfold min --axis 0,1 --to csv >out
    tgen ones 2x4000 -o wide.csv
    within_megabytes 150 tmatmul -j1 --backend cpu --transpose-a wide.csv wide.csv | tfold min --axis 0,1 --to csv >>out
    equal "$(xargs <out)" '1000000 2'
}
