#!/usr/bin/env bats
# tfold against NumPy.

load lib/common

# As py, with what these tests share.
folding() {
    {
        cat <<'END'
import cuts, grids
rng = np.random.default_rng(1)
OPS = ["sum", "mean", "min", "max", "std"]
def sample(kind, shape, filled=1):
    values = rng.normal(size=shape) * 100 if kind[0] == "f" else rng.integers(-30000, 30000, shape)
    values = np.where(rng.random(shape) < filled, values, 0)
    return (abs(values) if kind == "u8" else values % 2 if kind == "?" else values).astype(kind)
def check(got, op, values, axis):
    floats = values.dtype.kind == "f"
    with np.errstate(all="ignore"):
        expected = np.array(getattr(values.astype("f8") if floats else values, op)(axis))
    if op in ("min", "max") or (op == "sum" and not floats):
        return same(got, expected.astype(values.dtype if op != "sum" else expected.dtype))
    dtype = "f4" if op != "sum" and floats and values.itemsize < 8 else "f8"
    assert (got.dtype, got.shape) == (dtype, expected.shape), (op, got.dtype, got.shape)
    # A one-pass mean is no more precise than the spacing of f64 at these values.
    spacing = np.spacing(float(abs(values[np.isfinite(values)].astype("f8")).max(initial=0)))
    assert np.allclose(got, expected, 1e-7 if dtype == "f4" else 1e-12, 1e-9 + 2 * spacing,
                       True), (op, got, expected)
END
        cat
    } | py
}

@test "every operation folds a stream of every type" {
    folding <<'END'
for kind in ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]:
    values = sample(kind, (5, 7, 331))
    for op in OPS:
        check(array(f"tfold {op}", tsr.write(*values, chunk=1000)), op, values, 0)
for op in OPS:
    for shape in [(1, 3), (3,), (2, 0, 3)]:
        values = sample("f4", shape)
        check(array(f"tfold {op}", tsr.write(*map(np.array, values))), op, values, 0)
    assert records(f"tfold {op}", tsr.write()) == []
END
}

@test "--axis reduces each record, by number, name or several at once" {
    folding <<'END'
for kind in ["u1", "i2", "f2", "f4", "f8"]:
    arrays = [sample(kind, shape) for shape in [(3, 5, 4), (2, 1, 2500), (40, 70, 1), (1, 1, 1)]]
    for op in OPS:
        for axis in [0, 1, -1, (0, 1), (2, 1), (0, 1, 2)]:
            flags = int(rng.integers(2)) * tsr.OPEN
            stream = tsr.write(*(tsr.Record(each, flags=flags) for each in arrays), chunk=777)
            text = ",".join(map(str, np.ravel(axis)))
            for got, values in zip(records(f"tfold {op} --axis {text}", stream), arrays,
                                   strict=True):
                check(got.array, op, values, axis)
same(array("tfold sum --axis 1", tsr.write(np.zeros((2, 0), "f4"))), np.zeros(2))
same(array("tfold max --axis 1", tsr.write(np.zeros((0, 2), "f4"))), np.zeros(0, "f4"))
for axis in (0, 1):
    assert "length 0" in refused(f"tfold max --axis {axis}", tsr.write(np.zeros((0, 0))))
assert "no axis '2'" in refused("tfold max --axis 2", tsr.write(np.zeros((1, 1))))
assert "different axes" in refused("tfold max --axis 0,-3", tsr.write(np.zeros((1, 1, 1))), 2)
values = sample("i2", (3, 2, 5, 4), 0.5)
stream = tsr.write(*(tsr.Record(values, {"axes": list("nchw")}, flags) for flags in range(4)))
for op, axis in zip(OPS, [(0, 2, 3), (0, 2), (1, 3), (3, 0), (0, 1, 3)]):
    for got in records(f"tfold {op} --axis {','.join(map(str, axis))}", stream):
        check(got.array, op, values, axis)
        assert got.tags["axes"] == [name for i, name in enumerate("nchw") if i not in axis]
END
}

@test "results are bit-identical for any thread count, ISA, backend, sparsity and kind of input" {
    folding <<'END'
for kind, shape, options in [("f4", (3, 1100000), ["--axis 0", "--axis 1"]),
                             ("u1", (2, 4200000), ["--axis 0"]),
                             ("f8", (90, 70, 50), ["--axis 0", "--axis 1", "--axis 2"])]:
    values = sample(kind, shape, 0.002)
    open("dense.tsr", "wb").write(tsr.write(values))
    sparse = tsr.write(tsr.Record(values, flags=tsr.SPARSE))
    for op in OPS:
        for option in options:
            first = array(f"tfold {op} {option} -j3 dense.tsr")
            check(first, op, values, int(option[-1]))
            for got in [array(f"cat dense.tsr | tfold {op} {option} --backend ref"),
                        array(f"tfold {op} {option}", sparse)]:
                assert got.tobytes() == first.tobytes(), (kind, op, option)
END
}

@test "sums are exact past 16 and 32 bits, and overflow of 64 is an error" {
    folding <<'END'
same(array("tfold sum", tsr.write(*np.full((600, 40), 255, "u1"))), np.full(40, 153000, "u8"))
same(array("tfold sum --axis 0", tsr.write(np.full((70000, 2), 65535, "u2"))),
     np.full(2, 65535 * 70000, "u8"))
same(array("tfold sum", tsr.write(np.array([2**62 + 1]), np.array([2**61]))),
     np.array([2**62 + 2**61 + 1]))
for big in [np.array([2**62] * 2), np.array([-2**62 - 1] * 2), np.array([2**63] * 2, "u8")]:
    assert "overflows" in refused("tfold sum", tsr.write(big, big))
    assert "overflows" in refused("tfold sum --axis 1", tsr.write(big[None]))
END
}

@test "NaN propagates, and a large mean does not make a deviation less precise" {
    folding <<'END'
values = sample("f4", (40, 40))
values[np.arange(20), np.arange(20) * 2] = np.nan
values[30, 1], values[31, 3] = np.inf, -np.inf
for op in OPS:
    for axis in (0, 1):
        check(array(f"tfold {op} --axis {axis}", tsr.write(values)), op, values, axis)
offset = 1e9 + rng.normal(size=(100, 3000))
assert distance(array("tfold std", tsr.write(*offset)), offset.std(0)) < 1e-6
assert distance(array("tfold std --axis 1", tsr.write(offset)), offset.std(1)) < 1e-6
same(array("tfold std", tsr.write(*np.full((7, 2), 0.1))), np.zeros(2))
END
}

@test "--scan writes each result so far, and --init resumes from a saved one" {
    folding <<'END'
for kind in ["?", "u1", "f8"]:
    values = sample(kind, (6, 1500))
    for op in OPS:
        frames = [tsr.Record(each, {"frame": [i]}) for i, each in enumerate(values)]
        for i, got in enumerate(records(f"tfold {op} --scan", tsr.write(*frames))):
            check(got.array, op, values[: i + 1], 0)
            assert got.tags["frame"] == [i]
        if op != "std":
            run(f"tfold {op} -o saved.tsr", tsr.write(*values[:2]))
            run(f"tfold {op} --init saved.tsr -o saved.tsr", tsr.write())
            check(array(f"tfold {op} --init saved.tsr", tsr.write(*values[2:])), op, values, 0)
ones = tsr.write(np.ones(2, "u1"))
open("start.csv", "w").write("5\n300\n")
same(array("tfold sum --init start.csv", ones), np.array([6, 301], "u8"))
assert "found 300, expected a value of u8" in refused("tfold max --init start.csv", ones)
assert "no count" in refused("tfold mean --init start.csv", ones)
assert "[2], expected f64 [3]" in refused("tfold sum --init start.csv", tsr.write(np.ones(3)))
END
    fails 2 'std' tfold std --init saved.tsr
    fails 2 'neither' tfold sum --axis 0 --scan
    fails 2 "median.*sum" tfold median
    fails 2 'expected sum' tfold
}

@test "a record that differs from the first in type, shape or geometry is refused, showing both" {
    folding <<'END'
first = tsr.Record(np.ones((2, 3), "f4"), {"axes": ["y", "x"], "voxel": [1.0]})
for other, words in [(np.ones((2, 3)), "f64 [2,3], expected f32 [2,3]"),
                     (np.ones((3, 2), "f4"), "[3,2], expected f32 [2,3]"),
                     (tsr.Record(first.array, {"axes": ["x", "y"]}), "(x,y), expected (y,x)"),
                     (tsr.Record(first.array, {"voxel": [2.0]}), "voxel"),
                     (tsr.Record(np.ones((1, 3), "f4"), flags=tsr.OPEN),
                      "[1,3], expected f32 [2,3]"),
                     (tsr.Record(np.ones((4, 3), "f4"), flags=tsr.OPEN),
                      "[4,3], expected f32 [2,3]")]:
    message = refused("tfold max", tsr.write(first, other))
    assert words in message and "record 1" in message, message
END
}

@test "tags are updated" {
    folding <<'END'
def tags(options, *items):
    (result,) = records("tfold " + options, tsr.write(*items))
    return result.tags
image = {"axes": ["y", "x", "channel"], "pixfmt": ["rgb"], "view": [8.0, 8.0, 1.0, 1.0, 1.0, 1.0]}
frames = [tsr.Record(np.ones((2, 2, 3), "u1"), {**image, "frame": [i], "camera": [c]}) for i,
          c in enumerate("ab")]
assert tags("max", *frames) == image
assert tags("mean", frames[0]) == {**image, "camera": ["a"], "count": [1]}
assert tags("max --axis channel", frames[0]) == {"axes": ["y", "x"], "view": image["view"],
                                                 "frame": [0], "camera": ["a"]}
assert tags("max --axis x", frames[0]) == {"axes": ["y", "channel"], "frame": [0], "camera": ["a"]}
table = tsr.Record(np.ones((2, 2)), {"columns": ["a", "b"], "row": [4]})
assert tags("sum --axis 0", table) == {"columns": ["a", "b"]} and tags("sum --axis 1",
                                                                       table) == {"row": [4]}
planar = tsr.Record(np.ones(6, "u1"), {"pixfmt": ["yuv420p"], "size": [2, 2]})
assert tags("max", planar) == planar.tags and "icolor" in refused("tfold mean", tsr.write(planar))
grid = tsr.Record(rng.random((4, 5, 6), "f4"),
                  {"axes": list("xyz"), "origin": [0.0, 0.0, 0.0], "voxel": [1.0]})
assert tags("sum", grid, grid) == grid.tags and tags("max --axis z", grid) == {}
assert array("tfold max --axis 2 | icolor --colormap viridis", tsr.write(grid)).shape == (4, 5, 3)
END
}

@test "a huge sparse grid is never made dense" {
    folding <<'END'
shape = (5770, 4123, 3752)
a, b = {(0, 0, 0): 2, (9, 8, 7): -4, (9, 8, 3751): 6}, {(9, 8, 7): -2, (5769, 4122, 3751): 8}
both = tsr.stream(grids.tensor(shape, a) + grids.tensor(shape, b))
for op in OPS:
    expected = {at: getattr(np, op)([a.get(at, 0), b.get(at, 0)]) for at in a | b}
    assert grids.read(run(f"tfold {op}", both)) == (shape,
                                                    {at: x for at, x in expected.items() if x}), op
one = tsr.stream(grids.tensor(shape, a))
assert grids.read(run("tfold max --axis 2", one)) == (shape[:2], {(0, 0): 2, (9, 8): 6})
assert grids.read(run("tfold min --axis 1", one)) == (shape[::2], {(9, 7): -4})
assert grids.read(run("tfold sum --axis 0", one)) == (shape[1:], {at[1:]: x for at, x in a.items()})
assert grids.read(run("tfold max --axis 0,1,2", one)) == ((), {(): 6})
assert grids.read(run("tfold sum --axis 0,2", one)) == (shape[1:2], {(0,): 2, (8,): 2})
assert grids.read(run("tshard --frames 1 | tfold sum | tgather",
                      both)) == grids.read(run("tfold sum", both))
END
}

@test "shards give the unsharded result or are refused" {
    folding <<'END'
def frames(kind):
    return lambda _: tsr.write(*(tsr.Record(sample(kind, (3, 4)),
                                   {"frame": [i // 2], "camera": ["ab"[i % 2]]}) for i in range(7)))
def lone(kind):
    return lambda _: tsr.write(sample(kind, (9, 4)))
np.save("start.npy", np.arange(12).reshape(3, 4))
cuts.check("tfold sum", frames("u1"), ["frames"], overlap=2, rounds=3)
cuts.check("tfold sum --init start.npy", frames("f4"), ["frames"], rtol=1e-12, rounds=2)
for command, kind in [("min", "f2"), ("max", "i2"), ("max", "?"), ("std --axis 0", "f4")]:
    cuts.check("tfold " + command, frames(kind), ["frames"], overlap=1, rounds=2)
for command in ["sum --axis 0", "min --axis 0", "max --axis 0,1", "std --axis 1"]:
    cuts.check("tfold " + command, lone("i2"), ["rows", "frames"], rounds=3)
cuts.check("tfold sum --axis 0,2", lambda _: tsr.write(sample("i2", (9, 4, 3))), ["rows", "frames"],
           rounds=1)
for command, takes in [("max --scan", []), ("sum", ["frames"])]:
    cuts.check("tfold " + command, lone("i2"), takes, rounds=1)
assert "length 0" in refused("tfold min --axis 0", run("tshard -n 2", tsr.write(np.ones((0, 2)))))
shards = [run(f"tshard --frames 4 -i {i} | tfold {op}", tsr.write(*np.ones((8, 2)))) for i,
          op in enumerate(["min", "max"])]
assert "foreign" in refused("tgather", b"".join(shards))
END
}

@test "means and deviations are combined across shards" {
    folding <<'END'
def frames(_):
    return tsr.write(*(tsr.Record(sample("f4", (3, 4)), {"frame": [i // 2], "camera": ["ab"[i % 2]]})
                       for i in range(7)))
for op in "mean", "std":
    cuts.check(f"tfold {op}", frames, ["frames"], overlap=1, rtol=2e-7, rounds=2)
    for kind, axis, flags in ("u1", "0", 0), ("f8", "0,2", tsr.OPEN), ("i8", "0", tsr.SPARSE):
        cuts.check(f"tfold {op} --axis {axis}",
                   lambda _: tsr.write(tsr.Record(sample(kind, (9, 4, 3), 0.5), flags=flags)),
                   ["rows", "frames"], rtol=1e-13, rounds=1)
    assert "length 0" in refused(f"tfold {op} --axis 0", run("tshard -n 2", tsr.write(np.ones((0, 2)))))
values = sample("f8", (9, 5))
run("tfold mean -o saved.tsr", tsr.write(*values[:4]))
check(array("tshard --frames 2 | tfold mean --init saved.tsr | tgather", tsr.write(*values[4:])),
      "mean", values, 0)
END
}

@test "many terms with a large offset cost a mean or a deviation no digits" {
    folding <<'END'
noise = rng.integers(-999, 999, (200000, 2)) / 1024 + [0, 0.125]
np.save("x.npy", 2.0**40 + noise), np.save("across.npy", (2.0**40 + noise).T.copy())
for command, limit in [("tfold {} --axis 0 x.npy", 1e-13), ("tfold {} --axis 1 across.npy", 1e-13),
                       ("tshard -n 7 x.npy | tfold {} --axis 0 | tgather", 1e-6)]:
    assert np.all(abs(array(command.format("mean")) - 2.0**40 - noise.mean(0)) <= 2.0**-11), command
    assert distance(array(command.format("std")), noise.std(0)) < limit, command
same(array("tfold mean --axis 0", tsr.write(np.full(2**18, 0.1))), np.array(0.1))
END
}

@test "argmin and argmax give NumPy's positions: the first of a tie, and the first NaN" {
    folding <<'END'
def tied(kind, shape):
    """Few different values, with the ends of the type's range."""
    if kind[0] == "f":
        values = np.array([-np.inf, -1, -0.0, 0, 1, np.inf, np.nan], kind)
    else:
        low, high = (0, 1) if kind == "?" else (np.iinfo(kind).min, np.iinfo(kind).max)
        values = np.array([low, low + 1, 0, high - 1, high], kind)
    return rng.choice(values, shape, p=rng.dirichlet([0.3] * len(values)))
kinds = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
arrays = [tied(kind, shape) for kind in kinds for shape in [(3, 5, 40), (70, 2, 1), (2, 1, 2100)]]
arrays += [rng.permutation(3 * 5000).astype(kind).reshape(shape) for kind in ["i2", "f2", "f4"]
           for shape in [(1, 3, 5000), (15000, 1, 1)]]
stream = tsr.write(*(tsr.Record(each, flags=int(rng.integers(4))) for each in arrays), chunk=777)
for op in "argmin", "argmax":
    for axes in [0], [1], [2], [0, 1, 2], [2, 0]:
        results = records(f"tfold {op} --axis {','.join(map(str, axes))}", stream)
        for got, values in zip(results, arrays, strict=True):
            last = np.moveaxis(values, sorted(axes), range(-len(axes), 0))
            same(got.array, np.array(getattr(np, op)(last.reshape(*last.shape[:-len(axes)], -1), -1)))
    for kind in "u1", "i8", "f4":
        values = tied(kind, (6, 50))
        same(array(f"tfold {op}", tsr.write(*values)), getattr(values, op)(0))
    for i, got in enumerate(records(f"tfold {op} --scan", tsr.write(*values))):
        same(got.array, getattr(values[: i + 1], op)(0))
    for kind, axis in ("u8", "0"), ("i8", "0,1"), ("f2", "0"):
        cuts.check(f"tfold {op} --axis {axis}", lambda _: tsr.write(tied(kind, (9, 30))),
                   ["rows", "frames"], rounds=1, seed=len(axis) + 2)
    cuts.check(f"tfold {op}", lambda _: tsr.write(*(
        tsr.Record(tied("f4", 30), {"frame": [i // 2], "camera": ["ab"[i % 2]]}) for i in range(7))),
        ["frames"], overlap=1, rounds=2)
    assert "length 0" in refused(f"tfold {op} --axis 1", tsr.write(np.ones((2, 0))))
    assert "cannot resume" in refused(f"tfold {op} --init saved.tsr", status=2)

shape = (5770, 4123, 3752)
a, b = {(0, 0, 0): 2, (9, 8, 7): -4}, {(9, 8, 7): -2, (5769, 0, 1): 8}
three = tsr.stream(grids.tensor(shape, a) + grids.tensor(shape, b) + grids.tensor(shape, {}))
for command in "tfold argmax", "tshard --frames 1 | tfold argmax | tgather":
    assert grids.read(run(command, three)) == (shape, {(9, 8, 7): 2, (5769, 0, 1): 1})
assert grids.read(run("tcat --dtype f64 | tfold mean", three))[1][9, 8, 7] == -2
assert np.isclose(grids.read(run("tcat --dtype f64 | tfold std", three))[1][5769, 0, 1], np.std([0, 8, 0]))
parts = records("tshard -n 2 -i 1 | tfold argmax --axis 0", tsr.write(np.int8([9, 9, 9, -2, -1])))
assert [(part.partial, part.tags["partial-terms"], part.array) for part in parts] == [
    (tsr.ARGMAX, [2], -1), (tsr.ARGMAX, [2], 1)]
image = tsr.Record(np.ones((2, 2), "u1"), {"axes": ["y", "x"], "pixfmt": ["gray"], "range": ["full"]})
assert b"add --axis -1" in attempt("tfold argmax", tsr.write(image)).stderr
assert records("tfold argmax", tsr.write(image, image))[0].tags == {"axes": ["y", "x"]}
END
}

@test "memory does not grow with the stream" {
    needs_plain_build
    tgen ones 1000x1000 --records 50 | within_megabytes 40 tfold sum |
        tfold max --axis 0,1 --to csv >out
    equal "$(<out)" 50
    tgen ones 10000000x4 | within_megabytes 16 tfold mean --axis 0 --to csv >out
    equal "$(<out)" $'1\n1\n1\n1'
}

@test "a mean, a deviation or --init refuses an integer that it cannot represent" {
    py <<'END'
T = 1700000000000000001
times = np.array([T - 1, T, T + 4])
for op in "mean", "std":
    assert f"found {T} at [1]" in refused(f"tfold {op} --axis 0", tsr.write(times))
    assert f"found {T}," in refused(f"tfold {op}", tsr.write(*times))
    assert np.isclose(array(f"tmap sub {T} | tfold {op} --axis 0", tsr.write(times)), getattr(np, op)([-1, 0, 4]))
for op, saved, kind in [("max", np.uint64(2**63), "i8"), ("sum", np.int64(T), "f8"),
                        ("max", np.int32(2**24 + 1), "f4"), ("max", np.float64(1e300), "f4")]:
    np.save("saved.npy", saved)
    assert "expected a value of" in refused(f"tfold {op} --init saved.npy", tsr.write(np.ones((), kind)))
END
}

@test "records and --init pair named columns by name" {
    printf 'a,b\n1,100\n' >ab.csv
    printf 'b,a\n200,2\n' >ba.csv
    printf 'a,c\n5,6\n' >ac.csv
    echo 7,8 >plain.csv
    equal "$(tfold sum ab.csv ba.csv --to csv | xargs)" 'a,b 3,300'
    equal "$(tfold sum --init ba.csv ab.csv ab.csv --to csv | xargs)" 'b,a 400,4'
    equal "$(tfold max --axis 0 ab.csv ba.csv | tfold mean --to csv | xargs)" 'a,b 1.5,150'
    fails 1 'ac.csv.*\(a,c\).*\(a,b\)' tfold sum ab.csv plain.csv ac.csv
    fails 1 '\(a,c\).*\(a,b\)' tfold sum --init ab.csv ac.csv
}
