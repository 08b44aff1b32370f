#!/usr/bin/env bats
# tmap against NumPy.

load lib/common

@test "each step gives NumPy's result, in f64 for f64 and wide integers and otherwise in f32" {
    py <<'END'
np.seterr(all="ignore")
rng = np.random.default_rng(1)
steps = {"add 0.1": lambda x: x + 0.1, "sub -3": lambda x: x + 3, "mul -.5": lambda x: x * -0.5,
         "div 255": lambda x: x / 255, "div 0": lambda x: x / 0,
         "min 2": lambda x: np.minimum(x, 2),
         "max -inf": lambda x: x, "max nan": lambda x: x * np.nan, "gt 1": lambda x: x > 1,
         "lt 1": lambda x: x < 1, "ge 1": lambda x: x >= 1, "le 1": lambda x: x <= 1,
         "eq 1": lambda x: x == 1, "ne 1": lambda x: x != 1, "ne nan": lambda x: x != np.nan,
         "neg": np.negative, "round": np.round, "floor": np.floor, "ceil": np.ceil,
         "relu": lambda x: np.maximum(x, 0), "pow 2": np.square, "pow 0.5": np.sqrt,
         "pow 0": np.ones_like, "where 0 nan": lambda x: np.where(x, 0, np.nan),
         "abs": abs, "sqrt": np.sqrt, "clip -1 2.5": lambda x: np.clip(x, -1, 2.5),
         "sub 1 abs sqrt gt 2 mul 255": lambda x: (np.sqrt(abs(x - 1)) > 2) * 255}
reals = np.append(rng.normal(size=5000) * 9, [0, 1, np.nan, np.inf, -np.inf, -0.0, 0.5, -2.5])
arrays = [reals.astype(kind) for kind in ["f2", "f4", "f8"]] + [np.array(2.0), np.zeros((0, 3))]
arrays += [rng.integers(-99, 99, (3, 40)).astype(kind)
           for kind in ["?", "u1", "i1", "u2", "i4", "i8"]]
for step, function in steps.items():
    for got, values in zip(records("tmap " + step, tsr.write(*arrays)), arrays, strict=True):
        dtype = "f8" if values.dtype in ("f8", "i4", "i8") else "f4"
        same(got.array, np.array(function(values.astype(dtype)), dtype))
END
}

@test "exp and log are within two units in the last place, over all the range" {
    py <<'END'
np.seterr(all="ignore")
values = np.append(np.arange(0, 2**32, 8191).astype("u4").view("f4"),
                   np.float32([1, -0.0, np.inf, -np.inf, 88.72, -103.9]))
for name, function in [("exp", np.exp), ("log", np.log)]:
    got, exact = array("tmap " + name, tsr.write(values)), function(values.astype("f8"))
    rounded = exact.astype("f4")
    finite = np.isfinite(rounded)
    same(got[~finite], rounded[~finite])
    assert np.max(abs(got - exact)[finite] / abs(np.spacing(rounded[finite]))) <= 2
    wide = np.linspace(0.001, 700, 999)
    assert distance(array("tmap " + name, tsr.write(wide)) / function(wide), np.ones(999)) < 1e-15
END
}

@test "the activations are within their stated units in the last place, in f32 and f64" {
    py <<'END'
import math
np.seterr(all="ignore")
rng = np.random.default_rng(5)
def gelu(x):
    """What rounding has taken from erfc's argument is made up for by its derivative."""
    z = -x / np.sqrt(np.longdouble(2))
    near = z.astype("f8")
    slope = 2 / np.sqrt(np.longdouble(np.pi)) * np.exp(-z * z)
    return x * (np.array([math.erfc(each) for each in near]) - np.nan_to_num((z - near) * slope)) / 2
functions = [("exp", np.exp, 2), ("log", np.log, 2), ("tanh", np.tanh, 3),
             ("sigmoid", lambda x: 1 / (1 + np.exp(-x)), 3), ("gelu", gelu, 8)]
for kind, reach in ("f4", 110), ("f8", 750):
    values = np.concatenate([np.frombuffer(rng.bytes(8000), kind), rng.normal(size=5000) * 3,
                             rng.uniform(-reach, reach, 3000),
                             [0, -0.0, np.inf, -np.inf, np.nan, np.finfo(kind).max]]).astype(kind)
    for name, function, limit in functions:
        got, exact = array("tmap " + name, tsr.write(values)), function(values.astype(np.longdouble))
        rounded = exact.astype(kind)
        finite = abs(rounded) < np.finfo(kind).max
        same(got[~finite], rounded[~finite])
        assert np.max(abs(got - exact)[finite] / np.spacing(abs(rounded[finite]))) <= limit, (name, kind)
END
}

@test "pow and the steps that round have C's special cases and signs of zero" {
    py <<'END'
np.seterr(all="ignore")
edges = [0, 1e-42, 0.25, 0.49999997, 0.5, 0.7, 1, 1.5, 2, 3, 10, 2**23 + 1, 2**52 + 1, 3e38, np.inf]
for kind in "f4", "f8":
    values = np.array([*edges, *np.negative(edges), np.nan], kind)
    np.save("y.npy", values)
    exact = (values[:, None].astype(np.longdouble) ** values).astype(kind)
    cases = [("pow y.npy", values[:, None], exact)]
    cases += [(name, values, getattr(np, name)(values)) for name in ("round", "floor", "ceil")]
    for steps, x, expected in cases:
        got = array("tmap " + steps, tsr.write(x))
        close = (got == expected) | (abs(got - expected) <= np.spacing(abs(expected)) * (x.ndim - 1))
        assert np.all(np.where(np.isnan(expected), np.isnan(got),
                               close & (np.signbit(got) == np.signbit(expected)))), (steps, kind)
    rng = np.random.default_rng(9)
    x = np.exp(rng.normal(size=9000) * 10 ** rng.uniform(-4, 1, 9000)).astype(kind)
    y = (rng.uniform(-1, 1, 9000) * np.log(np.finfo(kind).max) * 0.99 / np.log(x + (x == 1))).astype(kind)
    np.save("y.npy", y)
    exact = x.astype(np.longdouble) ** y
    assert np.max(abs(array("tmap pow y.npy", tsr.write(x)) - exact) / np.spacing(exact.astype(kind))) <= 1
    whole = np.arange(-255, 256).astype(kind)
    same(array("tmap pow 3", tsr.write(whole)), whole * whole * whole)
END
}

@test "softmax runs along the last axis, whatever the offset" {
    py <<'END'
np.seterr(all="ignore")
rng = np.random.default_rng(6)
def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)
for kind, result in ("f2", "f4"), ("f4", "f4"), ("f8", "f8"), ("i2", "f4"), ("i8", "f8"):
    arrays = [(rng.normal(size=shape) * 3 + offset).astype(kind)
              for shape, offset in [((5,), 0), ((300, 10), 9000), ((40, 37), -9000), ((2, 2, 2500), 0)]]
    for got, values in zip(records("tmap softmax", tsr.write(*arrays)), arrays, strict=True):
        assert got.array.dtype == result
        assert np.allclose(got.array, softmax(values.astype(np.longdouble)), 20 * np.finfo(result).eps, 0)
for width in 2, 32:
    edges = np.zeros((5, width))
    edges[:4, 0], edges[4] = [-np.inf, np.inf, np.nan, 1e308], -np.inf
    same(array("tmap softmax", tsr.write(edges)), softmax(edges))
assert "axis for softmax" in refused("tmap softmax", tsr.write(np.array(1)))
assert "tgather" in refused("tmap softmax", run("tshard -n 2", tsr.write(np.ones(4))))
END
}

@test "where chooses between operands that broadcast, and keeps their digits" {
    py <<'END'
rng = np.random.default_rng(7)
x, a, b = rng.normal(size=(3000, 3)).astype("f4"), rng.normal(size=(3000, 1)), np.int8([1, 0, -1])
np.save("a.npy", a), np.save("b.npy", b), np.save("x.npy", x)
same(array("tmap gt 0 where a.npy b.npy x.npy"), np.where(x > 0, a, b))
same(array("tmap lt 0 where 0,1,2 x.npy neg x.npy"), -np.where(x < 0, np.float32([0, 1, 2]), x))
same(array("tmap where a.npy 7", tsr.write(b != 0)), np.where(b, a, 7))
assert "does not broadcast with 1,2" in refused("tmap where 0 1,2 x.npy")
END
}

@test "--dtype converts as tcat does, and a wide type makes the computation f64" {
    py <<'END'
import grids
x = np.random.default_rng(8).normal(size=(700, 200)).astype("f4")
np.save("x.npy", x)
for name in "bool u8 i16 f16 bf16 f32".split():
    assert (array(f"tmap mul 99 --dtype {name} x.npy").tobytes()
            == array(f"tmap mul 99 x.npy | tcat --dtype {name}").tobytes()), name
same(array("tmap --dtype f64 div 3 x.npy"), x.astype("f8") / 3)
same(array("tmap --dtype i32 mul 1e8 x.npy"), np.round(x.astype("f8") * 1e8).astype("i4"))
same(array("tmap --dtype i8 --saturate mul 1000", tsr.write(np.int8([-1, 0, 1]))), np.int8([-128, 0, 127]))
values = np.zeros((90000, 2), "f4")
values[89000, 1] = 64
for flags in 0, tsr.SPARSE:
    said = refused("tmap mul 2 --dtype i8", tsr.write(tsr.Record(values, flags=flags)))
    assert "found 128 at [89000,1], which does not fit i8" in said, said
shape = (5770, 4123, 3752)
grid = tsr.stream(grids.tensor(shape, {(1, 2, 3): 4, (5769, 0, 0): -9}))
assert grids.read(run("tmap ge 1 where 3 0 --dtype u8 | tcat --dtype f32", grid)) == (shape, {(1, 2, 3): 3})
END
}

@test "words that are not steps or their operands are the input" {
    echo 1,2 >a.csv
    echo 10,20 | tee b.csv >log
    equal "$(echo 1,2 | tmap sub a.csv b.csv - ./log --to csv | xargs)" '9,18 0,0 9,18'
    equal "$(tmap a.csv add log neg --to csv)" '-11,-22'
}

@test "lists and files broadcast" {
    py <<'END'
rng = np.random.default_rng(2)
shapes = [(), (1,), (3,), (700, 1), (700, 3), (90, 1, 1), (90, 1, 3), (1, 700, 1), (90, 700, 3),
          (2, 1, 1, 1)]
arrays = [np.array(rng.normal(size=shape), "f4") for shape in shapes]
for operand in arrays:
    np.save("operand.npy", operand.astype("f8"))
    items = [tsr.Record(each, flags=flags) for each in arrays
             for flags in {0, tsr.OPEN * (each.ndim > 0)}]
    for got, item in zip(records("tmap -j3 sub operand.npy", tsr.write(*items)), items,
                         strict=True):
        same(got.array, np.array(item.array - operand))
same(array("tmap mul 1,-2,3 clip 0,-1,0 1", tsr.write(arrays[4])),
     np.clip(arrays[4] * np.float32([1, -2, 3]), np.float32([0, -1, 0]), 1))
planes = tsr.Record(np.ones((2, 3, 3, 3)), {"axes": ["frame", "channel", "y", "x"]})
same(array("tmap mul 1,2,3", tsr.write(planes)), planes.array * np.array([1, 2, 3])[:, None, None])
chw = tsr.write(tsr.Record(planes.array[0], {"axes": ["channel", "y", "x"]}, tsr.OPEN))
same(array("tmap mul 1,2,3", chw), planes.array[0] * np.array([1, 2, 3])[:, None, None])
assert "tgather" in refused("tmap mul 1,2,3", run("tshard -n 3", chw))
assert "f32 [700,3], which does not broadcast with 1,2, of shape [2]" in refused("tmap add 1,2",
                                                                               tsr.write(arrays[4]))
END
}

@test "normalize gives rows of length 1 at any scale, and leaves zeros" {
    py <<'END'
rng = np.random.default_rng(3)
for kind, scales in [("f4", [1, 1e37, 1e-30]), ("f8", [1, 1e300, 1e-300])]:
    for shape in [(5,), (900, 37), (2, 3, 5000)]:
        values = rng.normal(size=shape)
        unit = values / np.linalg.norm(values, axis=-1, keepdims=True)
        for scale in scales:
            got = array("tmap normalize", tsr.write(tsr.Record((values * scale).astype(kind),
                                                               flags=tsr.OPEN)))
            assert distance(got, unit) < 3 * np.finfo(kind).eps, (kind, shape, scale)
same(array("tmap sub 1 normalize mul 5", tsr.write(np.array([[1, 1], [4, 5]]))),
     np.float64([[0, 0], [3, 4]]))
assert "scalar" in refused("tmap normalize", tsr.write(np.array(1)))
assert "after normalize" in refused("tmap normalize mul 1,2", tsr.write(np.ones((2, 1))))
END
}

@test "results are bit-identical for any threads, backend and sparsity, and zeros stay sparse" {
    py <<'END'
import grids
rng = np.random.default_rng(4)
values = np.where(rng.random((3000, 200)) < 0.01, rng.normal(size=(3000, 200)), 0).astype("f4")
for steps in ["abs sqrt mul 3", "mul -1", "exp normalize log", "gt 0.5"]:
    first = array(f"tmap -j3 {steps}", tsr.write(values)).tobytes()
    assert array(f"tmap --backend ref {steps}", tsr.write(values)).tobytes() == first
    assert array(f"tmap {steps}", tsr.write(tsr.Record(values,
                                                       flags=tsr.SPARSE))).tobytes() == first
shape = (5770, 4123, 3752)
grid = tsr.stream(grids.tensor(shape, {(1, 2, 3): 4, (5769, 0, 0): -9}))
assert grids.read(run("tmap max 0 sqrt", grid)) == (shape, {(1, 2, 3): 2})
END
}

@test "tags are updated" {
    py <<'END'
def tags(steps, values, given):
    return records("tmap " + steps, tsr.write(tsr.Record(values, given)))[0].tags
kept = {"axes": ["y", "x"], "frame": [3], "mine": ["x"]}
assert tags("div 2", np.ones((2, 2), "u2"), {**kept, "pixfmt": ["gray10"], "noise": [3.0],
                                             "range": ["full"]}) == kept
assert tags("div 2", np.ones((2, 2)), {"columns": ["a", "b"]}) == {"columns": ["a", "b"]}
assert tags("mul 1,2", np.ones((2, 1)), {"columns": ["a"]}) == {}
assert "icolor" in refused("tmap abs", tsr.write(tsr.Record(np.ones(6, "u1"),
                                                          {"pixfmt": ["yuv420p"], "size": [2, 2]})))
END
}

@test "tmap keeps the digits of wide integers" {
    equal "$(printf '1700000001\n1700000060\n' | tcat --dtype i64 | tmap sub 1700000000 --to csv)" $'1\n60'
    py <<'END'
def exact(values):
    assert all(int(float(n)) == n for n in np.ravel(values))
    return np.array(values, "f8")
T = 1700000000000000001
times = T + np.arange(9000).reshape(3000, 3) ** 3
whole = times.astype(object)
np.save("start.npy", times[0])
np.save("first.npy", times[:, :1].astype("u8"))
np.save("all.npy", times[::-1])
np.save("float.npy", np.float64([1.7e18]))
for steps, expected in {
        f"sub {T}": whole - T, f"add -{T}": whole - T, "sub 1.7e18": whole - (T - 1),
        "sub 1.700000000000000001e18": whole - T, "sub float.npy": whole - (T - 1),
        f"sub {T},{T + 2},{T - 9}": whole - [T, T + 2, T - 9], "sub start.npy": whole - whole[0],
        "sub first.npy add 7": whole - whole[:, :1] + 7, "sub all.npy": whole - whole[::-1],
        f"add {2**64 - 1} sub {T} sub {2**64}": whole - T - 1}.items():
    for kind in "i8", "u8":
        same(array("tmap " + steps, tsr.write(times.astype(kind))), exact(expected))
same(array(f"tmap sub {T} div 1e9", tsr.write(times)), exact(whole - T) / 1e9)
same(array(f"tmap sub {T} normalize", tsr.write(T + np.tile([0, 0, 0, 2], 1024))),
     np.tile([0, 0, 0, 1 / 32], 1024))
same(array("tmap sub all.npy", tsr.write(times[0])), exact(whole[0] - whole[::-1]))
same(array(f"tmap sub all.npy add {T}", tsr.write(np.int8([-1, 2, 3]))),
     exact([-1, 2, 3] - whole[::-1] + T))
same(array(f"tmap sub {2**64 - 1}", tsr.write(np.uint64([2**64 - 4, 2**63 - 1]))), exact([-3, -2**63]))
same(array(f"tmap add {2**63 - 1}", tsr.write(np.int64([-2**63, 1]))), exact([-1, 2**63]))
same(array("tmap abs", tsr.write(np.int64([-2**63, 2**53, 2**53 + 2]))), exact([2**63, 2**53, 2**53 + 2]))
same(array(f"tshard -n 3 | tmap sub {T} | tgather", tsr.write(times)), exact(whole - T))
shards = [run(f"tshard -n 2 -i {i} | tmap sub {T + i}", tsr.write(times)) for i in (0, 1)]
assert "foreign" in refused("tgather", b"".join(shards))
END
}

@test "an integer that f64 cannot represent is refused, with its position" {
    py <<'END'
odd = 2**53 + 1
values = np.zeros((70000, 2), "i8")
values[69000, 1] = -odd
for flags in 0, tsr.OPEN, tsr.SPARSE:
    stream = tsr.write(tsr.Record(values, flags=flags), chunk=5000)
    for steps in "abs", "sub 0.5", "add 2 sub 2":
        said = refused("tmap " + steps, stream)
        assert f"found -{odd} at [69000,1]" in said and "tcat --dtype f64" in said, said
    same(array("tmap add 1", stream), (values + 1).astype("f8"))
assert f"found {odd} at [1,0]" in refused("tmap mul 1,2", tsr.write(np.array([[1], [odd]])))
assert "found 2 at [1]" in refused(f"tmap add {odd}", tsr.write(np.uint8([1, 2])))
assert "found 0 at [0]" in refused(f"tmap add {odd}", tsr.write(tsr.Record(np.int32([0, 1]), flags=tsr.SPARSE)))
assert "f64 would change" in refused(f"tmap sub {2**60}.5", tsr.write(np.array([2**60 + 1])))
np.save("odd.npy", np.array([1, odd]))
for steps, kind in [(f"gt {odd}", "i8"), (f"sub {odd}", "f8"), ("mul odd.npy", "u1"), ("abs add odd.npy", "i4")]:
    assert f"found {odd} " in refused("tmap " + steps, tsr.write(np.ones(2, kind)))
same(array(f"tmap mul {odd}.0", tsr.write(np.ones(1))), np.array([2.0**53]))
for word in f"0.5,{odd}", f"-1,{2**64 - 1}", f"{2**64 + 1}":
    assert "f64 would change" in refused("tmap add " + word, status=2)
END
}

@test "an operand that f32 is too narrow for makes the computation f64" {
    py <<'END'
np.save("ids.npy", np.int32([16777217, 5]))
np.save("small.npy", np.int64([3, 5]))
for steps, kind, expected in [
        ("add 1700000000", "u1", np.float64([1700000001, 1700000003])),
        ("add 1.7e9", "i2", np.float64([1700000001, 1700000003])),
        ("add 9000000 add 9000000", "u1", np.float64([18000001, 18000003])),
        ("add 1700000000", "f4", np.float64([1700000001, 1700000003])),
        ("mul ids.npy", "u1", np.float64([16777217, 15])), ("div 1e39", "f4", np.float64([1, 3]) / 1e39),
        ("mul small.npy", "f4", np.float32([3, 15])), ("add 65535", "u2", np.float32([65536, 65538])),
        ("mul 1e9 min 1e300", "f4", np.float32([1e9, 3e9]))]:
    same(array("tmap " + steps, tsr.write(np.array([1, 3], kind))), expected)
END
}

@test "tmap pairs named columns by name" {
    printf 'a,b\n5,700\n7,900\n' >x.csv
    check() { equal "$(tmap "${@:2}" --to csv <x.csv 2>&1 | xargs)" "$1"; }
    printf 'b,a\n100,1\n200,2\n' >swapped.csv
    check 'a,b 4,600 5,700' sub swapped.csv
    for mean in mean.tsr mean.csv; do
        tfold mean --axis 0 swapped.csv -o $mean
        check 'a,b 3.5,550 5.5,750' sub $mean
    done
    printf 'c,B,c,A\n0,100,0,1\n' >more.csv
    check 'a,b 4,600 6,800' sub more.csv
    printf 'A,b,a\n0,100,1\n' >cases.csv
    check 'a,b 4,600 6,800' sub cases.csv
    printf 'weight\n2\n3\n' >weights.csv
    check 'a,b 10,1400 21,2700' mul weights.csv
    equal "$(tmap sub swapped.csv --to csv <mean.tsr | xargs)" 'b,a 50,0.5 -50,-0.5'
    equal "$(tcat x.csv swapped.csv x.csv | tmap sub mean.csv | tfold sum --axis 0 | tcat --stack --to csv | xargs)" \
        'a,b 9,1300 0,0 9,1300'
    equal "$(tmap sub swapped.csv --columns b --to csv <x.csv | xargs)" 'b 600 700'
    equal "$(echo 10,1000 | tmap sub x.csv add swapped.csv --to csv | xargs)" '6,400 5,300'
    for names in c,a c,d a,a b,a,a a; do
        printf '%s\n%s\n' $names "${names//[a-d]/1}" >other.csv
        fails 1 "\(a,b\).* \($names\) of other.csv" tmap sub other.csv <x.csv
    done
    printf 'a,a\n1,2\n' >twice.csv
    equal "$(tcat twice.csv | tmap add twice.csv --to csv | xargs)" 'a,a 2,4'
    for i in 0 1; do
        printf '%s\n1,2\n' "$( ((i)) && echo a,b || echo b,a)" >other.csv
        tshard -n 2 -i $i x.csv | tmap sub other.csv -o $i.tsr
    done
    fails 1 foreign tgather 0.tsr 1.tsr
}

@test "shards give the unsharded result or are refused" {
    py <<'END'
import cuts
def maker(*shape):
    return lambda rng: tsr.write(rng.normal(size=shape))
np.save("rows.npy", np.ones((7, 1)))
cuts.check("tmap sub 1,2,3 normalize", maker(7, 3), ["rows", "frames"], rounds=4)
cuts.check("tmap mul 1,2,3", maker(7, 1), ["rows", "frames"], rounds=2)
cuts.check("tmap exp", lambda rng: tsr.write(*rng.normal(size=(6, 3))), ["frames"], overlap=1,
           rounds=2)
for steps, shape in [("add rows.npy", (7, 3)), ("normalize", (7,)), ("add 1,2,3", (3,))]:
    cuts.check("tmap " + steps, maker(*shape), ["frames"], rounds=1)
shards = b""
for i in (0, 1):
    np.save("mean.npy", np.full(2, i))
    shards += run(f"tshard -n 2 -i {i} | tmap sub mean.npy", tsr.write(np.ones((4, 2))))
assert "foreign" in refused("tgather", shards)
END
}

@test "a wrong step is a usage error" {
    fails 2 'expected a step' tmap
    fails 2 "found 'sqr', expected a file or a step" tmap abs sqr
    fails 2 "found '0.5', expected a file or a step" tmap add 1 0.5
    fails 1 'absent.npy: cannot open' tmap abs absent.npy
    fails 2 'where needs A and B' tmap where 1
    fails 2 'add needs a number' tmap add
    fails 2 'clip needs LO and HI' tmap clip 1
    fails 2 'lower bound first' tmap clip 1 0
    fails 2 "found '1,,2'" tmap add 1,,2
    fails 2 'too large' tmap add 1e999
    fails 1 'absent.npy' tmap add absent.npy
}

@test "memory does not grow with a record" {
    needs_plain_build
    tgen ones 10000000x4 | within_megabytes 16 tmap -j2 normalize |
        tfold max --axis 0,1 --to csv >out
    equal "$(<out)" 0.5
}
