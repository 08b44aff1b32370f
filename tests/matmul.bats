#!/usr/bin/env bats
# tmatmul, against NumPy.

load lib/common

@test "products of odd, empty, batched and transposed shapes match NumPy on every backend" {
    py <<'END'
rng = np.random.default_rng(1)
shapes = [((1, 1), (1, 1)), ((7, 13), (13, 5)), ((61, 257), (257, 33)), ((1001, 3), (3, 3)),
          ((500, 700), (700, 1)), ((301, 530), (530, 290)), ((3, 40000), (40000, 2)),
          ((9,), (9,)), ((9,), (9, 4)), ((4, 9), (9,)), ((9,), (2, 3, 9, 4)), ((2, 3, 4, 9), (9,)),
          ((0, 3), (3, 4)), ((3, 0), (0, 4)), ((3, 4), (4, 0)), ((0,), (0,)), ((0, 2, 3), (3, 4)),
          ((2, 0, 3), (2, 3, 4)), ((5, 7, 3), (3, 4)), ((7, 3), (5, 3, 4)), ((5, 7, 3), (5, 3, 4)),
          ((2, 1, 7, 3), (5, 3, 4)), ((1, 7, 3), (2, 5, 3, 4)), ((2, 5, 7, 3), (2, 1, 3, 4))]
def stored(x, transposed):
    return np.ascontiguousarray(x.swapaxes(-1, -2)) if transposed and x.ndim > 1 else x
for dtype, limit in (("f4", 1e-5), ("f8", 1e-13)):
    for a_shape, b_shape in shapes:
        a, b = rng.normal(size=a_shape).astype(dtype), rng.normal(size=b_shape).astype(dtype)
        expected = np.asarray(a @ b)
        for ta, tb in ((0, 0), (1, 0), (0, 1), (1, 1)):
            np.save("a.npy", stored(a, ta)), np.save("b.npy", stored(b, tb))
            got = {name: array(f"tmatmul --backend {name} a.npy b.npy"
                               + " --transpose-a" * ta + " --transpose-b" * tb)
                   for name in ("cpu", "blas") + ("ref",) * (a.size < 20000)}
            for name, c in got.items():
                assert c.dtype == dtype and distance(c, expected) <= limit, (name, a_shape, ta, tb)
            same(got.get("ref", got["cpu"]), got["cpu"])
END
}

@test "integer products are exact, and mixed types promote" {
    py <<'END'
rng = np.random.default_rng(2)
def make(dtype, shape):
    if dtype[0] in "f?":
        return (rng.random(shape) < 0.5 if dtype == "?" else rng.normal(size=shape)).astype(dtype)
    return rng.integers(max(np.iinfo(dtype).min, -2**24), min(np.iinfo(dtype).max, 2**24), shape,
                        dtype, endpoint=True)
for left, right, result in [each.split() for each in """u1 u1 i4, i1 i1 i4, u1 i1 i4, ? i1 i4,
        i1 u1 i4, ? u1 i4, u1 ? i4, i1 ? i4,
        i2 u1 i8, u2 u2 i8, i4 i4 i8, u8 i8 i8, f2 f2 f4, f2 f4 f4, u1 f4 f4, i2 f2 f4, f4 f8 f8,
        i4 f4 f8, f2 i8 f8""".split(",")]:
    a, b = make(left, (37, 301)), make(right, (301, 19))
    np.save("b.npy", b)
    got, expected = array("tmatmul - b.npy", tsr.write(a)), a.astype(result) @ b.astype(result)
    assert got.dtype == result, (left, right, got.dtype)
    assert distance(got, expected) <= {"f4": 1e-5, "f8": 1e-13}.get(result, 0), (left, right)

a = (make("f4", (9, 33)).view("u4") >> 16).astype("u2")
wide = (a.astype("u4") << 16).view("f4")
open("a.tsr", "wb").write(tsr.write(tsr.Record(a, bf16=True)))
assert distance(array("tmatmul --transpose-b a.tsr a.tsr"), wide @ wide.T) <= 1e-5
END
}

@test "an integer product that overflows is an error, and one that just fits is not" {
    py <<'END'
for terms, fits in ((33025, True), (33026, False)):
    np.save("a.npy", np.full((2, terms), 255, "u1"))
    command = "tmatmul --transpose-b a.npy a.npy"
    if fits:
        same(array(command), np.full((2, 2), 255 * 255 * terms, "i4"))
    else:
        assert "overflows i32" in refused(command)
np.save("a.npy", np.array([[1, 0], [0, 2**32]]))
assert "element [1,1] of the product overflows i64" in refused("tmatmul a.npy a.npy")
np.save("a.npy", np.array([[2**63]], "u8"))
assert f"B: found {2**63}" in refused("tmatmul a.npy a.npy")
np.save("b.npy", np.array([1]))
assert f"a.npy: record 0: found {2**63}" in refused("tmatmul a.npy b.npy")
END
}

@test "NaN and infinity reach only their own rows and columns" {
    py <<'END'
for columns in (3, 40):
    a, b = np.ones((50, 7), "f4"), np.ones((7, columns), "f4")
    a[11, 2], a[20, 0], b[3, 1] = np.nan, np.inf, -np.inf
    np.save("b.npy", b)
    with np.errstate(invalid="ignore"):
        same(array("tmatmul - b.npy", tsr.write(a)), (a[:, :, None] * b).sum(1))
END
}

@test "a long sum keeps its precision" {
    py <<'END'
np.save("a.npy", np.full(3_000_000, 0.1, "f4"))
exact = np.float64(np.float32(0.1)) ** 2 * 3_000_000
assert abs(array("tmatmul a.npy a.npy") / exact - 1) < 1e-5
END
}

@test "results are bit-identical for any thread count, chunking, sparsity or unknown length" {
    py <<'END'
rng = np.random.default_rng(3)
a = (rng.normal(size=(3000, 300)) * (rng.random((3000, 300)) < 0.3)).astype("f4")
np.save("a.npy", a), np.save("b.npy", rng.normal(size=(300, 70)).astype("f4"))
expected = array("tmatmul --backend cpu -j 1 a.npy b.npy")
for threads, flags, chunk in ((2, 0, 1 << 20), (7, 0, 1013), (3, tsr.OPEN, 7777), (2, tsr.SPARSE, 50021)):
    stream = tsr.write(tsr.Record(a, flags=flags), chunk=chunk)
    same(array(f"tmatmul --backend cpu -j {threads} - b.npy", stream), expected)
END
}

@test "each record is multiplied, whatever its type, and tags are updated" {
    py <<'END'
b = np.arange(6, dtype="i1").reshape(3, 2)
open("b.tsr", "wb").write(tsr.write(tsr.Record(b, {"columns": ["p", "q"]})))
inputs = [np.ones((4, 3), "f4"), np.ones(3, "u1"), np.ones((2, 3)), np.ones((1, 3), "f4")]
tags = {"columns": ["x", "y", "z"], "frame": [7], "mine": ["kept"]}
results = records("tmatmul - b.tsr", tsr.write(*[tsr.Record(a, tags) for a in inputs]))
assert len(results) == len(inputs)
for a, result in zip(inputs, results):
    assert np.array_equal(result.array, a @ b)
    assert [result.tags[key] for key in tags] == [["p", "q"], [7], ["kept"]], result.tags
for axes, keeps_view in (["y", "x", "channel"], True), (["frame", "y", "x"], False):
    crop = tsr.Record(np.ones((2, 2, 3)), {"axes": axes, "view": [9.0, 9.0, 1.0, 1.0, 1.0, 1.0]})
    assert ("view" in records("tmatmul - b.tsr", tsr.write(crop))[0].tags) == keeps_view
END
}

@test "the real files multiply as in NumPy" {
    needs_data
    py "$DATA" <<'END'
import glob
count = 0
for path in glob.glob(sys.argv[1] + "/npy/data_*.npy"):
    a, command = np.load(path), f"tmatmul --transpose-b {path} {path}"
    if a.ndim == 0:
        assert "scalar" in refused(command)
        continue
    wide = a.astype("f8")
    limit = {"float32": 1e-5, "float64": 1e-13}.get(a.dtype.name, 0)
    assert distance(array(command), wide @ (wide.swapaxes(-1, -2) if a.ndim > 1 else wide)) <= limit
    count += 1
assert count > 50
for name in ("longley", "sunspots"):
    path = f"{sys.argv[1]}/csv-statsmodels/{name}.csv"
    a = np.loadtxt(path, delimiter=",", skiprows=1)
    assert distance(array(f"tmatmul --transpose-a {path} {path}"), a.T @ a) <= 1e-13
    assert distance(array(f"tmatmul --transpose-b {path} {path}"), a @ a.T) <= 1e-13
END
}

@test "incompatible operands are refused, and the error gives both shapes" {
    tgen ones 4x3 -o a.npy
    tgen ones 2x3x3 -o two.npy
    tgen ones 5x3x3 -o five.npy
    tgen ones 3x3 --dtype bool -o mask.npy
    tgen ones 3x3 --records 2 -o many.tsr
    fails 1 'a.npy.*\[4,3\].*\[4,3\].*fit with --transpose-b' tmatmul a.npy a.npy
    fails 1 '\[2,3,3\].*\[5,3,3\]' tmatmul two.npy five.npy
    fails 1 'bool.*tcat --dtype' tmatmul mask.npy mask.npy
    fails 1 'many.tsr.*expected (just )?one' tmatmul a.npy many.tsr
    fails 2 'expected A and B' tmatmul a.npy
    fails 2 'both be standard input' tmatmul - -
}

@test "a named backend runs the work or the tool fails" {
    tgen ones 8x8 -o f.npy
    tgen ones 8x8 --dtype i8 -o i.npy
    for name in ref cpu blas; do
        fails 0 "backend $name" tmatmul --explain --backend "$name" f.npy f.npy
        fails 0 "backend $name" env TENSORUTILS_BACKEND="$name" tmatmul --explain f.npy f.npy
    done
    fails 0 'backend cpu \(portable' env TENSORUTILS_ISA=portable tmatmul --explain f.npy f.npy
    fails 1 'no integer products' tmatmul --backend blas i.npy i.npy
    fails 1 'OpenBLAS is not installed' \
        env TENSORUTILS_OPENBLAS=./none.so tmatmul --backend blas f.npy f.npy
    fails 2 'quantum' tmatmul --backend quantum f.npy f.npy
    fails 2 'mmx' env TENSORUTILS_ISA=mmx tmatmul f.npy f.npy
}

@test "auto loads OpenBLAS only where it is faster, and works without it" {
    tgen ones 64x64 -o small.npy
    tgen ones 1024x1024 -o large.npy
    LD_DEBUG=files tmatmul small.npy small.npy -o c.npy 2>log
    grep -q libc.so log
    run ! grep -i blas log

    [[ $(tmatmul --explain small.npy small.npy 2>&1 >/dev/null) != *'(portable'* ]] ||
        skip 'this processor has no instructions that would put OpenBLAS ahead'
    export TENSORUTILS_ISA=portable
    fails 0 'backend blas' tmatmul -j 1 --explain large.npy large.npy -o blas.npy
    fails 0 'backend cpu' env TENSORUTILS_OPENBLAS=./none.so \
        tmatmul -j 1 --explain large.npy large.npy -o cpu.npy
    tcmp blas.npy cpu.npy
}

@test "under a tight memory limit OpenBLAS is refused, not left to hang" {
    needs_plain_build
    tgen ones 512x512 -o a.npy
    ulimit -v 150000
    fails 1 'address space' tmatmul --backend blas a.npy a.npy
    tmatmul a.npy a.npy -o c.npy
}

@test "2000000x128 rows go through pipes in 128 MB per tool" {
    needs_plain_build
    tgen eye 128 -o b.npy
    within_megabytes 128 tgen uniform 2000000x128 |
        within_megabytes 128 tshard -n 4 |
        within_megabytes 128 tmatmul - b.npy |
        within_megabytes 128 tgather |
        within_megabytes 128 tcat --to npy |
        within_megabytes 128 tcmp - <(tgen uniform 2000000x128)
}

@test "a file is mapped in windows, however many threads there are" {
    needs_plain_build
    tgen ones 500000x128 -o a.npy
    tgen eye 128 -o b.npy
    within_megabytes 128 tmatmul -j 64 a.npy b.npy | tcmp - a.npy
}

@test "tmatmul on shards gives the unsharded result or an error" {
    py <<'END'
import cuts
rng = np.random.default_rng(4)
np.save("b.npy", rng.normal(size=(5, 3))), np.save("batch.npy", rng.normal(size=(4, 5, 3)))
def shaped(*shape):
    return lambda rng: tsr.write(rng.normal(size=[n or rng.integers(0, 30) for n in shape]))
def several(rng):
    return tsr.write(*rng.normal(size=(rng.integers(2, 9), 4, 5)))
command = "tmatmul --backend cpu -"
for make in (shaped(0, 5), shaped(0, 2, 5), several):
    cuts.check(f"{command} b.npy", make, ["rows", "frames"])
cuts.check(f"{command} batch.npy", shaped(4, 2, 5), ["rows", "frames"])
cuts.check(f"{command} batch.npy", shaped(0, 5), ["frames"])
cuts.check(f"{command} b.npy", shaped(5), ["frames"])
cuts.check(f"{command} b.npy --transpose-a", shaped(5, 5), ["frames"])
END
}

@test "a product with floats refuses an integer that f64 cannot represent" {
    py <<'END'
np.save("wide.npy", np.array([[1, 2], [2**53 + 1, 4]]))
np.save("round.npy", np.array([[1, 2], [2**60, 4]]))
np.save("eye.npy", np.eye(2, dtype="f4"))
for operands in "wide.npy eye.npy", "eye.npy wide.npy", "--transpose-a wide.npy eye.npy":
    assert f"found {2**53 + 1} at [1,0]" in refused("tmatmul " + operands)
same(array("tmatmul round.npy eye.npy"), np.load("round.npy").astype("f8"))
END
}

@test "a sum over named columns pairs them by name" {
    printf 'a,b\n1,2\n3,4\n' >A.csv
    printf 'b,a\n100,1\n' >B.csv
    printf 'b,c\n100,1\n' >other.csv
    equal "$(tmatmul --transpose-b A.csv B.csv --to csv | xargs)" '201 403'
    equal "$(tslice 0 B.csv | tmatmul A.csv - --to csv | xargs)" '201 403'
    equal "$(tslice 0 B.csv | tmatmul --transpose-a A.csv - --to csv | xargs)" '103 204'
    fails 1 '\(a,b\).*\(b,c\) of B' tmatmul --transpose-b A.csv other.csv
}
