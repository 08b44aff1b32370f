#!/usr/bin/env bats
# vblur, against SciPy.

load lib/common

@test "grids match SciPy, with weights renormalised at the border" {
    py <<'END'
from blurs import *
for shape, sigma in [((30, 41, 52), 1.5), ((48, 48, 48), 1), ((9, 8, 7), 0.2), ((20, 3, 70), 4),
                     ((1, 1, 5), 2), ((5, 6, 7), 50), ((90, 70, 130), 0.7)]:
    grid = rng.normal(size=shape)
    got = array(f"vblur --sigma {sigma}", tsr.write(grid.astype("f4"), chunk=1001))
    assert got.dtype == "f4"
    close(got, expected(grid, [sigma] * 3))
    close(array(f"vblur --sigma {sigma}", tsr.write(grid)), expected(grid, [sigma] * 3), 1e-13)
for dtype in ("?", "u1", "i2", "u8", "f2"):
    grid = rng.integers(0, 2, (6, 7, 8)).astype(dtype)
    got = array("vblur", tsr.write(grid))
    assert got.dtype == "f4"
    close(got, expected(grid, [1] * 3))
close(array("vblur --sigma 3", tsr.write(np.full((9, 9, 9), 7, "f4"))), np.full((9, 9, 9), 7), 1e-6)
END
}

@test "tags decide whether a record is a thin grid or an image, and are kept" {
    py <<'END'
from blurs import *
thin = rng.random((10, 12, 3), "f4")
close(array("vblur", tsr.write(thin)), expected(thin, [1, 1]))
(got,) = records("vblur", tsr.write(tsr.Record(thin, GRID | {"frame": [7]})))
close(got.array, expected(thin, [1, 1, 1]))
assert got.tags == GRID | {"frame": [7]}
close(array("vblur", tsr.write(tsr.Record(thin, GRID, tsr.OPEN))), expected(thin, [1, 1, 1]))
assert array("vblur", tsr.write(np.zeros((0, 5, 5), "u1"))).shape == (0, 5, 5)
END
}

@test "images match SciPy and keep their type" {
    py <<'END'
from blurs import *
for shape, dtype, top in [((50, 67), "u1", 255), ((300, 400, 3), "u1", 255), ((31, 9, 4), "u2", 65535)]:
    image = rng.integers(0, top + 1, shape).astype(dtype)
    wanted = expected(image, [2.5, 2.5])
    got = array("vblur --sigma 2.5", tsr.write(image))
    assert got.dtype == dtype and abs(got - wanted).max() <= 0.5 + 1e-6 * top
    close(array("tcat --dtype f32 | vblur --sigma 2.5", tsr.write(image)), wanted)

planes = [rng.integers(0, 256, shape).astype("u1") for shape in [(19, 21), (10, 11), (10, 11)]]
frame = tsr.Record(np.concatenate([each.ravel() for each in planes]),
                   {"pixfmt": ["yuv420p"], "size": [21, 19]})
wanted = np.concatenate([expected(each, [s, s]).ravel() for each, s in zip(planes, [2, 1, 1])])
for got in records("vblur --sigma 2", tsr.write(frame, frame)):
    assert abs(got.array - wanted).max() <= 0.501 and got.tags == frame.tags

red_and_clear_green = np.array([[[255, 0, 0, 255], [0, 255, 0, 0]]], "u1")
got = array("vblur --sigma 99", tsr.write(tsr.Record(red_and_clear_green, {"pixfmt": ["rgba"]})))
assert got.tolist() == [[[255, 0, 0, 128], [255, 0, 0, 127]]], got
END
}

@test "results are bit-identical for any sparsity, backend, ISA and thread count" {
    py <<'END'
from blurs import *
def speckled(shape, share, dtype):
    return (rng.random(shape) * 200 * (rng.random(shape) < share)).astype(dtype)
odd = speckled((20, 20, 37), 0.002, "f4")
odd[0, 0, 0], odd[9, 9, 36], odd[19, 3, 16] = np.nan, np.inf, -0.0
for data in [speckled((40, 50, 70), 0.001, "f4"), speckled((9, 7, 33), 0.1, "f8"), odd,
             speckled((150, 90, 160), 0.3, "f4"), speckled((200, 300), 0.002, "u1"),
             speckled((8, 9, 10), 0.1, "u2"), speckled((20, 30, 3), 0.1, "u1"), np.zeros((5, 5, 5))]:
    for sigma in (1.5, 7)[: 1 + (data.size < 1e5)]:
        dense = tsr.write(data)
        sparse = tsr.write(tsr.Record(data, flags=tsr.SPARSE), chunk=7777)
        wanted = array(f"vblur --sigma {sigma} -j 1", dense)
        for how in ["vblur -j 3", "env TENSORUTILS_ISA=portable vblur"] + ["vblur --backend ref"] * (data.size < 1e6):
            for stream in (dense, sparse):
                (got,) = records(f"{how} --sigma {sigma}", stream)
                assert got.array.tobytes() == wanted.tobytes(), (data.shape, sigma, how)
                assert bool(got.flags & tsr.SPARSE) == (stream is sparse)
END
}

@test "a huge sparse grid is never made dense" {
    py <<'END'
from blurs import *
import struct
shape, spots = (5770, 4123, 3752), [(0, 0, 0), (3000, 2000, 15), (5769, 4122, 3751)]
size = int(np.prod(shape))
table = b"".join(struct.pack("<2Q", np.ravel_multi_index(spot, shape), 1) for spot in spots)
open("huge.tsr", "wb").write(tsr.stream(
    tsr.block(b"record", [12, 3, tsr.SPARSE], struct.pack("<3Q", *shape))
    + tsr.block(b"sparse", [size, 3], table.ljust(64, b"\0") + np.ones(3, "f4").tobytes())
    + tsr.block(b"close", [size])))
run("vblur --sigma 2 huge.tsr -o soft.tsr")
assert len(open("soft.tsr", "rb").read()) < 50000
for part, spot in [(":20,:20,:20", (0, 0, 0)), ("2985:3015,1985:2015,:30", (15, 15, 15)),
                   ("5750:,4103:,3732:", (19, 19, 19))]:
    got = array(f"tslice {part} soft.tsr")
    impulse = np.zeros(got.shape)
    impulse[spot] = 1
    close(got, expected(impulse, [2] * 3))
END
}

@test "memory depends on the size of a plane, not of the grid" {
    needs_plain_build
    tgen ones 4000x100x100 | within_megabytes 30 vblur -j 2 --sigma 1.5 -o /dev/null
}

@test "a record that is neither a grid nor an image is refused" {
    tgen ones 2x5x5x5 -o frames.npy
    fails 1 'found f32 \[2,5,5,5\], expected a grid .* --unstack' vblur frames.npy
    fails 1 'found f32 \[9\], expected a grid' vblur <(tgen ones 9)
    fails 1 'cut off|ends' vblur <(tgen ones 50x50x50 | head -c 300000)
    fails 2 'sigma' vblur --sigma 0 frames.npy
    fails 2 'sigma.*at most' vblur --sigma 1e9 frames.npy
    fails 1 'blas' vblur --backend blas <(tgen ones 5x5)
}

@test "vblur takes shards of frames and refuses shards of rows" {
    py <<'END'
import cuts
def make(rng):
    grids = [rng.random((5, 6, 7), "f4") for _ in range(rng.integers(1, 4))]
    return tsr.write(*[tsr.Record(grid, {"frame": [i]}) for i, grid in enumerate(grids)])
cuts.check("vblur", make, ["frames"])
END
}
