#!/usr/bin/env bats
# Seeded round trips: random values come back, bit for bit, from any chain of formats that hold them.

load lib/common

@test "random arrays survive round trips through chains of formats, in files and pipes" {
    py <<'END'
import random
choose, rng = random.Random(1), np.random.default_rng(1)
def sides(count, least=0):
    return [choose.choice([least, 1, 2, 3, 7, 16, 33][count > 3:][:3 if count > 3 else 7]) for _ in range(count)]
def noise(dtype, shape):
    """Any bits, and stretches of zeros for sparse records to leave out."""
    if dtype == "?":
        return np.asarray(rng.random(shape) < 0.5)
    bits = np.frombuffer(rng.bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype)
    return np.where(rng.random(shape) < 0.7, bits.reshape(shape), np.zeros((), dtype))
def any_array():
    return noise(choose.choice(list(tsr.TYPES.values())), sides(choose.randint(0, 8))), []
def table():
    values = noise("f8", [choose.randint(1, 300), choose.randint(2, 9)])
    return np.where(np.isnan(values), np.nan, values), ["csv", "tsv"]
def image():
    channels = choose.choice([[], [2], [3], [4]])
    formats = ["png", "pam"] + ["pnm"] * (channels in ([], [3]))
    return noise(choose.choice(["u1", "u2"]), sides(2, 1) + channels), formats
for make in [any_array, table, image] * 20:
    sent, formats = make()
    flags = choose.choice([0, tsr.SPARSE]) | tsr.OPEN * (sent.ndim > 0 and sent.size > 0 and choose.random() < 0.5)
    data = tsr.write(tsr.Record(sent, flags=flags), chunk=choose.choice([5, 64, 1 << 20]))
    chain = choose.choices(formats * 3 + ["tsr", "npy", "safetensors"], k=3)
    for name in chain:
        if choose.random() < 0.5:
            data = run(f"tcat --to {name}", data)
        else:
            open("in", "wb").write(data)
            run(f"tcat in --to {name} -o out")
            data = open("out", "rb").read()
    got = array("tcat", data)
    assert (got.dtype, got.shape, got.tobytes()) == (sent.dtype, sent.shape, sent.tobytes()), (chain, sent)
END
}

@test "round trips: random frames through Y4M, grids through voxelbin, anything through raw" {
    py <<'END'
rng = np.random.default_rng(2)
for _ in range(8):
    count, height, width = rng.integers(1, [5, 40, 40])
    dtype = rng.choice(["u1", "u2"])
    frames = rng.integers(0, np.iinfo(dtype).max, (count, height, width), dtype, endpoint=True)
    same(np.stack([each.array for each in records("tcat", run("tcat --to y4m", tsr.write(*frames)))]), frames)

    bare = run("tcat --to raw", tsr.write(tsr.Record(frames, flags=tsr.SPARSE), chunk=50))
    assert bare == frames.tobytes()
    same(array(f"tcat --raw {frames.dtype.name}:-1x{height}x{width}", bare), frames)

    grid = rng.random([rng.integers(2, 20)] * 3, "f4")
    grid[grid < 0.9] = 0
    place = {"origin": [-len(grid) / 4] * 3, "voxel": [0.5]}
    (back,) = records("tcat", run("tcat --to voxelbin", tsr.write(tsr.Record(grid, place, flags=tsr.SPARSE))))
    same(back.array, grid)
    assert back.tags["voxel"] == place["voxel"]
END
}
