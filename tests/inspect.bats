#!/usr/bin/env bats
# tinfo, tcmp, and the tensors of tgen.

load lib/common

@test "tinfo prints one line per record" {
    tgen ones 2x3 -o 'my a.npy'
    equal "$(tinfo 'my a.npy')" 'f32 [2,3] source="my a.npy"'
    equal "$(tgen eye 2 --dtype u8 | tinfo --stats)" \
        'u8 [2,2] min=0 max=1 mean=0.5 std=0.5 nonzero=2 nan=0'
    equal "$(tgen ones 3x2 | tshard -n 2 | tinfo)" \
        $'f32 [2,2] shard=0 row=0 rows=3\nf32 [1,2] shard=1 row=2 rows=3'
}

@test "tinfo prints a time in seconds, and --json keeps its nanoseconds" {
    py <<'END'
import json
for time, shown in {0: "0", 33333333: "0.033333333", 1500000000: "1.5", 60 * 10**9: "60",
                    -40000000: "-0.04", -2 * 10**9: "-2", -2**63: "-9223372036.854775808"}.items():
    stream = tsr.write(tsr.Record(np.zeros(1, "u1"), {"time": [time], "duration": [time]}))
    assert run("tinfo", stream).decode() == f"u8 [1] duration={shown} time={shown}\n"
    assert json.loads(run("tinfo --json", stream))["tags"]["time"] == time
END
}

@test "tinfo --json is JSON Lines whose statistics are NumPy's" {
    py <<'END'
import json
rng = np.random.default_rng(1)
sent = [rng.normal(1e9, 1, (700, 500)), rng.integers(-9, 9, 5000).astype("i1"),
        np.array([1, np.nan, 0, 3], "f4")]
stream = tsr.write(*[tsr.Record(a, {"name": ['a "b"\n']}, flags) for flags, a in enumerate(sent)])
lines = [json.loads(line) for line in run("tinfo --stats --json", stream).splitlines()]
assert len(lines) == len(sent)
for line, a in zip(lines, sent):
    wide, stats = a.astype("f8"), line["stats"]
    assert line["shape"] == list(a.shape) and line["tags"]["name"] == 'a "b"\n'
    assert (stats["min"], stats["max"], stats["nan"]) == (np.nanmin(a), np.nanmax(a), np.isnan(a).sum())
    assert np.allclose([stats["mean"], stats["std"]], [np.nanmean(wide), np.nanstd(wide)], 1e-7, 0)
assert json.loads(run("tinfo --stats --json", tsr.write(np.zeros(0))))["stats"]["mean"] is None
END
}

@test "tcmp reports the position and size of differences beyond its tolerances" {
    py <<'END'
def status(a, b, options="", flags=0):
    open("b.tsr", "wb").write(tsr.write(*[tsr.Record(np.array(each), flags=flags) for each in b]))
    done = attempt(f"tcmp {options} - b.tsr", tsr.write(*[tsr.Record(np.array(each), flags=flags) for each in a]))
    assert not done.stderr and bool(done.stdout) == bool(done.returncode)
    return done.stdout.decode()
assert not status([[1, np.nan, np.inf, -0.0]], [[1, np.nan, np.inf, 0]])
assert not status([[1, 2]], [[1.0, 2.0]])
assert not status([[100.0]], [[101.0]], "--rtol 0.01") and status([[101.5]], [[100.0]], "--rtol 0.01")
assert not status([[0.0]], [[0.5]], "--atol 0.5") and status([[0.0]], [[0.5]], "--atol 0.4")
assert status([[np.nan]], [[1.0]], "--atol 1e300") and status([[1.0]], [[np.inf]], "--rtol 1")
assert status([[2**62]], [[2**62 + 1]])
assert not status([[13, 13]], [[10, 10]], "--rtol 0.3") and np.isclose(13, 10, 0.3, 0)
assert not status([[13, np.nan]], [[10.0, np.nan]], "--rtol 0.3")
assert "shapes [2] and [1,2]" in status([[1, 2]], [[[1, 2]]])
assert "shapes [2] and [3]" in status([[1, 2]], [[1, 2, 3]], flags=tsr.OPEN)
assert "record 1: only the second" in status([1], [1, 2])
a = np.zeros((900, 1000))
b = a.copy()
b[500, 3], b[899, 999] = 1, 7
for flags in (0, tsr.SPARSE):
    assert "2 of 900000 elements, first at [500,3] (0 and 1), most at [899,999] (by 7)" in status([a], [b], flags=flags)
END
}

@test "tcmp compares the stored elements of a sparse record with the implicit zeros of another" {
    py <<'END'
import grids
shape = (1 << 20, 1 << 20, 1 << 20)
a, b = ({(i, 9, k): 1 for i in range(40) for k in range(first, first + 3)} for first in (5, 6))
b[shape[0] - 1, 0, 0] = 4
open("a.tsr", "wb").write(tsr.stream(grids.tensor(shape, a)))
assert run("tcmp a.tsr a.tsr") == b""
assert attempt("tcmp - a.tsr", tsr.stream(grids.tensor(shape, b))).stdout.decode().endswith(
    f"81 of {1 << 60} elements, first at [0,9,5] (0 and 1), most at [1048575,0,0] (by 4)\n")
END
}

@test "tcmp compares named columns by name, and integers exactly" {
    printf 'a,b\n1,2\n' >A.csv
    printf 'b,a\n2,1\n' | tcmp A.csv
    run -1 tcmp A.csv <<<$'b,a\n1,2'
    run -1 tcmp A.csv <<<$'a,c\n1,2'
    equal "$output" 'A.csv - differ: record 0: columns (a,b) and (a,c)'
    echo 1,2 | tcmp A.csv
    py <<'END'
np.save("a.npy", np.array([2**62 + 1]))
for other in np.array([2**62]), np.uint64([2**62]), np.float64([2**62]):
    assert attempt("tcmp --atol 0.5 a.npy", tsr.write(other)).returncode == 1
END
}

@test "tgen refuses normal numbers in an unsigned type" {
    fails 2 'negative values.*u8' tgen normal 4 --dtype u8
}

@test "tcmp --verbose prints the largest difference and the relative norm" {
    equal "$(tgen zeros 4 | tcmp -v --atol 1 - <(tgen ones 4))" \
        'largest difference 1, relative norm 1'
    equal "$(tgen eye 2 | tcmp -v --atol 1 - <(tgen ones 2x2))" \
        'largest difference 1, relative norm 0.707'
}

@test "tcmp exits 2 on any error" {
    tgen ones 3 -o a.tsr
    fails 2 'absent.npy' tcmp a.tsr absent.npy
    fails 2 'cut off' tcmp a.tsr <(head -c -64 a.tsr)
    fails 2 'rtol' tcmp --rtol -1 a.tsr a.tsr
}

@test "tgen generates each kind of tensor, identically for any thread count" {
    py <<'END'
same(array("tgen zeros 2x0x3 --dtype i16"), np.zeros((2, 0, 3), "i2"))
same(array("tgen ones 700x1000 --dtype f16"), np.ones((700, 1000), "f2"))
same(array("tgen eye 900x700"), np.eye(900, 700, dtype="f4"))
normal, uniform = array("tgen normal 1000x1000 --dtype f64"), array("tgen uniform 1000000")
assert abs(normal.mean()) < 0.005 and abs(normal.std() - 1) < 0.005 and abs((normal**4).mean() - 3) < 0.05
import math
many = np.sort(array("tgen normal 8000000"))
for edge in np.arange(-4.5, 4.6, 0.25):
    share = math.erfc(-edge / 2**0.5) / 2
    assert abs(np.searchsorted(many, np.float32(edge)) - share * many.size) < 4 * (share * (1 - share) * many.size) ** 0.5, edge
assert 0 <= uniform.min() and uniform.max() < 1 and abs(uniform.mean() - 0.5) < 0.002
assert len(np.unique(array("tgen uniform 10000 --dtype u8"))) == 256
same(array("tgen normal 1000x1000 --dtype f64 -j 5"), normal)
assert len({each.array.tobytes() for seed in (0, 1) for each in records(f"tgen uniform 4 --records 3 --seed {seed}")}) == 6
END
}
