#!/usr/bin/env bats
# The steps of tcat, against NumPy.

load lib/common

@test "--dtype rounds to even and --saturate clamps, between every pair of types" {
    py <<'END'
import math
types = list(dict.fromkeys(tsr.TYPES.values()))
edges = [sign * (2**bits + step) for sign in (1, -1) for bits in (0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64)
         for step in (-1, 0, 1)]
def samples(dtype):
    if dtype.kind == "f":
        return np.array(edges + [0.5, 1.5, 2.5, -0.5, -1.5, 254.5, 0.1, 1e-7, 65519, 65520, np.inf, -np.inf],
                        "f8").astype(dtype)
    if dtype.kind == "b":
        return np.array([True, False])
    return np.array([n for n in edges if np.iinfo(dtype).min <= n <= np.iinfo(dtype).max], dtype)
def converted(values, dtype):
    if dtype.kind in "fb":
        return values.astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([min(max(x if math.isinf(x) else round(x), low), high) for x in values.tolist()], dtype)
with np.errstate(over="ignore"):
    sent = [samples(np.dtype(each)) for each in types]
    for dtype in map(np.dtype, types):
        for isa in ("portable", ""):
            got = records(f"env TENSORUTILS_ISA={isa} tcat --saturate --dtype {dtype.name}", tsr.write(*sent))
            assert len(got) == len(sent)
            for record, values in zip(got, sent):
                same(record.array, converted(values, dtype))
END
}

@test "bf16 rounds to even, and a NaN pixel becomes 0 with a warning" {
    py <<'END'
bits = np.array([0x3F808000, 0x3F818000, 0x3F808001, 0x7F7FFFFF, 0x80000000], "u4")
same(array("tcat --dtype bf16", tsr.write(bits.view("f4"))), np.array([0x3F80, 0x3F82, 0x3F81, 0x7F80, 0x8000], "u2"))
nan = tsr.write(np.array([0x7F800001], "u4").view("f4"))
assert np.isnan(array("tcat --dtype bf16 --dtype f32", nan)).all()
assert "NaN becomes 0" in refused("tcat --dtype u8", nan, status=0)
END
}

@test "an id that does not fit its new type is an error" {
    echo 3000000000 >id.csv
    tcat --dtype i64 id.csv -o id.npy
    for id in id.npy id.csv; do
        fails 1 "$id.*3000000000 at \[0(,0)?\].*i32.*--saturate" tcat --dtype i32 $id -o o.npy
    done
    [[ ! -e o.npy ]]
    py <<'END'
kinds = [np.iinfo(kind) for kind in "u1 i1 u2 i2 u4 i4 u8 i8".split()]
for to in kinds:
    fitting = [np.array([max(to.min, each.min), min(to.max, each.max)], each.dtype) for each in kinds]
    for got, sent in zip(records(f"tcat --dtype {to.dtype}", tsr.write(*fitting)), fitting, strict=True):
        same(got.array, sent.astype(to.dtype))
    for each in kinds:
        for n in [n for n in (to.min - 1, to.max + 1) if each.min <= n <= each.max]:
            assert f"found {n} at [1]" in refused(f"tcat --dtype {to.dtype}", tsr.write(np.array([0, n], each.dtype)))
values = np.zeros((70000, 2), "i4")
values[69000, 1] = 256
for flags in 0, tsr.OPEN, tsr.SPARSE:
    assert "256 at [69000,1]" in refused("tcat --dtype u8", tsr.write(tsr.Record(values, flags=flags), chunk=5000))
assert "256" in refused("tcat --unstack --dtype u8", tsr.write(values[None]))
same(array("tcat --dtype i8", tsr.write(np.array([-128.5, 127.49]))), np.int8([-128, 127]))
same(array("tcat --dtype u32", tsr.write(np.array([-0.5, 2**32 - 1]))), np.uint32([0, 2**32 - 1]))
same(array("tcat --dtype f16", tsr.write(np.array([65519, -np.inf, np.nan]))), np.float16([65504, -np.inf, np.nan]))
for value, kind in [(127.5, "i8"), (-128.51, "i8"), (np.nan, "i32"), (np.inf, "u64"), (2.0**63, "i64"),
                    (-0.6, "u32"), (np.float32(2**31), "i32"), (np.float16(np.inf), "i32"),
                    (np.float16(32768), "i16")]:
    assert f"does not fit {kind}" in refused("tcat --dtype " + kind, tsr.write(np.array([value])))
same(array("tcat --saturate --dtype i32", tsr.write(np.array([np.nan]))), np.int32([0]))
END
}

@test "pixels saturate, and the columns of a table do not" {
    py <<'END'
levels = np.array([[-3, 300], [7, 70000]])
for kind in "f4", "f8":
    same(array("tcat --dtype u8", tsr.write(levels.astype(kind))), np.uint8([[0, 255], [7, 255]]))
    same(array("tcat --dtype u16", tsr.write(levels.astype(kind))), np.uint16([[0, 300], [7, 65535]]))
for tags in {"pixfmt": ["gray"]}, {"axes": ["y", "x"]}:
    same(array("tcat --dtype u8", tsr.write(tsr.Record(levels, tags))), np.uint8([[0, 255], [7, 255]]))
assert "300 at [0,1]" in refused("tcat --dtype u8", b"a,b\n1,300\n")
END
}

@test "records are joined by the names of their columns, or refused" {
    printf 'a,b\n1,2\n' >ab.csv
    printf 'B,a\n4,3\n' >ba.csv
    printf 'a,c\n5,6\n' >ac.csv
    echo 7,8 >plain.csv
    equal "$(tcat --concat ab.csv ba.csv ab.csv --to csv | xargs)" 'a,b 1,2 3,4 1,2'
    fails 1 'ac.csv.*\(a,c\).*\(a,b\)' tcat --concat plain.csv ab.csv ac.csv
    for all in all.csv all.npy; do
        fails 1 '\(B,a\).*\(a,b\)' tcat ab.csv ba.csv -o $all
    done
    py <<'END'
rng = np.random.default_rng(5)
for kind, shape in [("u1", (3,)), ("f4", (30000, 3)), ("i8", (2, 2, 3000))]:
    values = rng.integers(0, 3, shape).astype(kind)
    orders = [np.arange(shape[-1])] + [rng.permutation(shape[-1]) for _ in range(3)]
    stream = tsr.write(*[tsr.Record(values[..., order], {"columns": [f"c{i}" for i in order]}, flags)
                         for flags, order in enumerate(orders)])
    same(array("tcat --stack", stream), np.stack([values] * 4))
    for batch in records("tcat --batch 2", stream):
        same(batch.array, np.stack([values] * 2))
        assert batch.tags["columns"] == [f"c{i}" for i in orders[0]]
END
}

@test "--permute and --reshape match NumPy, from known, open and sparse records" {
    py <<'END'
rng = np.random.default_rng(1)
for case in range(120):
    shape = rng.integers(1 if case % 10 else 0, 7, rng.integers(1, 6))
    a = rng.integers(0, 3, shape).astype(["u1", "i2", "f4", "f8"][case % 4])
    flags = int(rng.integers(0, 4)) & (3 if all(shape[1:]) else 2)
    stream = tsr.write(tsr.Record(a, flags=flags), chunk=int(rng.integers(5, 500)))
    axes = rng.permutation(a.ndim)
    same(array(f"tcat --permute {','.join(map(str, axes))}", stream), a.transpose(axes))
    if a.size:
        same(array(f"tcat --reshape -1,{shape[0]}", stream), a.reshape(-1, shape[0]))
        same(array(f"tcat --reshape {shape[-1]}x-1", stream), a.reshape(shape[-1], -1))
END
}

@test "large tensors are permuted correctly in bounded memory" {
    py <<<'np.save("a.npy", np.arange(301 * 403 * 331, dtype="u4").reshape(301, 403, 331))'
    bounded=(within_megabytes 128)
    [[ -z ${TENSORUTILS_SANITIZED:-} ]] || bounded=()
    for axes in 2,1,0 0,2,1; do
        tcat a.npy | "${bounded[@]}" tcat --permute "$axes" -o b.npy
        py <<<"same(np.load('b.npy', 'r'), np.load('a.npy', 'r').transpose($axes))"
    done
}

@test "a huge sparse grid is permuted without being made dense" {
    py <<'END'
import grids
shape = (5770, 4123, 3752)
points = {(i % 131, i // 131, 3751 - i % 3): i + 1 for i in range(17000)} | {(5769, 4122, 3751): -1}
grid = tsr.stream(grids.tensor(shape, points))
assert grids.read(run("tcat --permute 2,0,1", grid)) == (
    (3752, 5770, 4123), {(k, i, j): x for (i, j, k), x in points.items()})
assert grids.read(run("tcat --permute 0,2,1", tsr.stream(grids.tensor(shape, {})))) == (
    (5770, 3752, 4123), {})
END
}

@test "--stack, --unstack, --concat and --batch match NumPy, in the order given" {
    py <<'END'
for shape in ((7, 3, 4), (7, 2, 0), (7, 0, 2)):
    a = np.arange(np.prod(shape), dtype="i2").reshape(shape)
    same(array("tcat --stack", tsr.write(*a)), a)
    same(array("tcat --concat", tsr.write(a[:2], a[:0], a[2:])), a)
    frames = records("tcat --unstack", tsr.write(a))
    assert [frame.tags["frame"] for frame in frames] == [[i] for i in range(7)]
    same(np.stack([frame.array for frame in frames]), a)
    batches = records("tcat --unstack --permute 1,0 --batch 3", tsr.write(a))
    assert [len(batch.array) for batch in batches] == [3, 3, 1]
    same(np.concatenate([batch.array for batch in batches]), a.transpose(0, 2, 1))
assert records("tcat --stack", tsr.write()) == []
END
}

@test "steps update axis and column names, and pass on unknown tags" {
    py <<'END'
tags = {"axes": ["time", "sensor"], "columns": ["a", "b", "c"], "mine": [1.5]}
stream = tsr.write(tsr.Record(np.ones((2, 3)), tags))
assert records("tcat --dtype u8", stream)[0].tags == tags
assert records("tcat --permute 1,0", stream)[0].tags == {"axes": ["sensor", "time"], "mine": [1.5]}
assert records("tcat --reshape 6", stream)[0].tags == {"mine": [1.5]}
others = [tsr.Record(np.ones(2), {"source": [name], "camera": [name], "mine": [1.5]}) for name in "ab"]
assert records("tcat --concat", tsr.write(*others))[0].tags == {"mine": [1.5]}
assert records("tcat --unstack", stream)[1].tags == {**tags, "axes": ["sensor"], "frame": [1]}
assert records("tcat --reshape -1,3", tsr.write(tsr.Record(np.ones((2, 3)), tags, tsr.OPEN)))[0].tags == tags
def image(**more):
    return tsr.Record(np.ones((2, 2)), {"axes": ["y", "x"], **more})
crops = [image(view=[9.0, 9.0, x, 0.0, 1.0, 1.0], noise=[x]) for x in (1.0, 2.0)]
assert records("tcat --stack", tsr.write(*crops))[0].tags == {"axes": ["frame", "y", "x"]}
assert "range" in refused("tcat --stack", tsr.write(image(range=["limited"]), image()))
unnumbered = [tsr.part(tsr.Shard(1, i, 1, 2 * i, 0, 2, i == 1), tsr.tensor(image())) for i in (0, 1)]
frames = records("tcat --unstack | tgather", tsr.stream(b"".join(unnumbered)))
assert [frame.tags["frame"] for frame in frames] == [[0], [1], [2], [3]]

stream = tsr.write(tsr.Record(np.ones((8, 9, 3), "u1"), {"axes": ["y", "x", "channel"]}))
for steps in ("tslice 2:,::-1 | tcat --permute 2,0,1 | tslice 1",
              "tcat --permute 2,0,1 | tslice :,2:,::-1 | tcat --permute 1,2,0",
              "tslice 2:,::-1,0 | tcat --reshape 6,9,1"):
    assert records(steps, stream)[0].tags["view"] == [9, 8, 9, 2, -1, 1]
for step in "--permute 1,0,2", "--reshape 9,6,3":
    assert "view" not in records(f"tslice 2: | tcat {step}", stream)[0].tags

photo = np.arange(18, dtype="u1").reshape(2, 3, 3)
stream = tsr.write(tsr.Record(photo, {"axes": ["y", "x", "channel"], "pixfmt": ["bgr"], "aspect": [4, 3]}))
assert records("tcat --permute 1,0,2", stream)[0].tags["aspect"] == [3, 4]
same(array("tcat --permute 1,0,2 | tslice :,::-1 | icolor --pixfmt rgb --to png | tcat", stream),
     np.rot90(photo[..., ::-1], -1))
END
}

@test "records that do not fit a step are refused" {
    tgen ones 2x3 -o a.npy
    tgen ones 2x4 -o b.npy
    tgen ones 2x3 --dtype u8 -o c.npy
    fails 1 'b.npy.*\[2,4\].*\[2,3\]' tcat --stack a.npy b.npy
    fails 1 'b.npy.*\[2,4\].*\[2,3\]' tcat --concat a.npy b.npy
    fails 1 'c.npy.*u8.*f32' tcat --concat a.npy c.npy
    fails 1 'a.npy.*\[2,3\]' tcat --reshape 4,-1 a.npy
    fails 1 'of 6 elements, expected 8 for the shape \[2,4\]' tcat --reshape 2x4 a.npy
    fails 1 'expected 3 axes' tcat --permute 2,0,1 a.npy
    fails 2 'each axis once' tcat --permute 1,1 a.npy
    fails 2 'f31' tcat --dtype f31 a.npy
}

@test "tcat on shards gives the unsharded result or an error" {
    py <<'END'
import cuts
def one(rng):
    return tsr.write(tsr.Record(rng.integers(-1, 2, (rng.integers(0, 12), 2, 3)) * 0.7, flags=int(rng.integers(4))))
def several(rng):
    return tsr.write(*rng.normal(size=(rng.integers(2, 9), 4, 2, 3)))
for steps, takes in {"": "rows frames", "--dtype i8 --sparse": "rows frames",
                     "--permute 0,2,1": "rows frames", "--permute 1,0,2": "frames",
                     "--reshape -1": "frames", "--unstack": "rows", "--stack": "", "--concat": "",
                     "--batch 2": ""}.items():
    for make in (one, several):
        cuts.check(f"tcat {steps}", make, takes.split(), rounds=4)
END
}
