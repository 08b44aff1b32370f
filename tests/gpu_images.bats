#!/usr/bin/env bats
# tmatmul, iscale, icolor and vblur on lavapipe, under the validation layers, and on the stand-in
# for CUDA. The conformance suite has the small cases; these are whole commands, limits and streams.

load lib/common
load lib/gpu

products() {
    use_gpu "$1"
    py "$1" <<'END'
rng = np.random.default_rng(1)
def operand(kind, shape):
    """A record, and the numbers that it stands for."""
    if kind[0] in "iu":
        limits = np.iinfo(kind)
        values = rng.integers(max(limits.min, -2**24), min(limits.max, 2**24), shape, kind, True)
        return tsr.Record(values), values.astype("i8")
    if kind == "bf16":
        bits = rng.normal(size=shape).astype("f4").view("u4") >> 16
        return tsr.Record(bits.astype("u2"), bf16=True), (bits << 16).view("f4").astype("f8")
    values = rng.normal(size=shape).astype(kind)
    return tsr.Record(values), values.astype("f8")

def check(left, right, result, a_shape, b_shape, options=""):
    (a, a_values), (b, b_values) = operand(left, a_shape), operand(right, b_shape)
    open("b.tsr", "wb").write(tsr.write(b))
    got = array(f"tmatmul --backend {sys.argv[1]} {options} - b.tsr", tsr.write(a))
    expected = a_values @ (b_values.T if "--transpose-b" in options else b_values)
    limit = {"f4": 1e-5, "f8": 1e-13}.get(result, 0)
    assert got.dtype == result and distance(got, expected) <= limit, (left, right, a_shape, options)

for types in "f2 f2 f4", "bf16 bf16 f4", "f8 f8 f8", "i4 i2 i8":
    check(*types.split(), (2, 37, 301), (301, 19))
for types in "f4 f4 f4", "u1 i1 i4":
    check(*types.split(), (3, 70000), (70000, 2))
check("f4", "f4", "f4", (150, 300), (270, 300), "--transpose-b --gpu-memory 256K")

# Errors that never cancel: tensor cores truncate each term, and equal terms round the same way.
for a, limit in (rng.random((2, 4096)).astype("f2"), 1e-5), (np.full((1, 32768), 0.1), 1e-13):
    np.save("a.npy", a)
    got = array(f"tmatmul --backend {sys.argv[1]} --transpose-b a.npy a.npy")
    assert distance(got, (a[:, None].astype("f8") * a).sum(2)) <= limit, a.dtype
END
}

@test "Vulkan: products of every type, of 70,000 terms and in little memory match NumPy" {
    products vulkan
}

@test "CUDA: products of every type, of 70,000 terms and in little memory match NumPy" {
    products cuda
}

scaling() {
    use_gpu "$1"
    py "$1" <<'END'
from PIL import Image
import yuv
rng = np.random.default_rng(2)
gpu = f"--backend {sys.argv[1]}"
photo = rng.integers(0, 256, (130, 171, 3), "u1")
images = tsr.write(photo, photo, photo, rng.integers(0, 256, (40, 33, 4), "u1"),
                     yuv.record("yuv420p", yuv.noise(rng, "yuv420p", 37, 51), siting="left"),
                     yuv.record("nv12", yuv.noise(rng, "nv12", 18, 30)))
for options in "--size 77x201 --gpu-memory 256K", "--fill 40x90 --filter nearest":
    got = run(f"iscale {gpu} {options}", images)
    assert got == run(f"iscale --backend ref {options}", images), options

# Sums of 70,000 terms, which lavapipe would cut short.
ramp = np.linspace(0, 1, 70000, dtype="f4") + rng.random((2, 70000), "f4")
ramps = ramp, np.ascontiguousarray(ramp.T)
for got, each in zip(records(f"iscale {gpu} --size 1x1", tsr.write(*ramps)), ramps, strict=True):
    assert distance(got.array, np.array(Image.fromarray(each).resize((1, 1), Image.BICUBIC))) < 1e-5
END
}

@test "Vulkan: iscale gives the bytes of ref, and Pillow's sums of 70,000 terms" {
    scaling vulkan
}

@test "CUDA: iscale gives the bytes of ref, and Pillow's sums of 70,000 terms" {
    scaling cuda
}

colours() {
    use_gpu "$1"
    py "$1" <<'END'
import yuv
rng = np.random.default_rng(3)
def agree(options, stream):
    got = run(f"icolor --backend {sys.argv[1]} --gpu-memory 256K {options}", stream)
    assert got == run(f"icolor --backend ref {options}", stream), options

frame = yuv.record("yuv420p", yuv.noise(rng, "yuv420p", 151, 203), siting="topleft")
for pixfmt in "bgra", "nv12":
    agree(f"--pixfmt {pixfmt}", tsr.write(frame, frame, rng.integers(0, 256, (149, 171, 3), "u1")))

# The GPU gets these strips from the steps that run on the CPU.
clear = tsr.Record(rng.integers(0, 256, (601, 403, 4), "u1"), {"primaries": ["smpte432"]})
agree("--srgb --pixfmt yuv420p --siting topleft", tsr.write(clear))

values = rng.normal(size=(23, 31)) * 50
values[0, :3] = np.nan, np.inf, -np.inf
whole = values[1:].astype("i8")
agree("--colormap viridis --pixfmt rgba",
      tsr.write(values, values.astype("f2"), whole.astype("i1"), whole + 2**40,
                np.array([[-1.7e308, 1e308, 1.7e308]]), np.zeros((2, 2), "u2"),
                values[:1, :3], np.arange(257)[None] * 5e-324))

# The edges of the steps. A GPU that divides by a reciprocal rounds some of them down.
edges = np.arange(-1, 258)[None] * 49.0
for limits in "0:12544", "12544:0":
    agree(f"--colormap gray --limits {limits}",
          tsr.write(np.vstack([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)])))
END
}

@test "Vulkan: icolor gives the bytes of ref, in tiles and through colour maps" {
    colours vulkan
}

@test "CUDA: icolor gives the bytes of ref, in tiles and through colour maps" {
    colours cuda
}

blurs() {
    use_gpu "$1"
    py "$1" <<'END'
from blurs import *
gpu = f"vblur --backend {sys.argv[1]}"
grid = rng.normal(size=(30, 41, 52))
specks = np.where(rng.random(grid.shape) < 0.002, grid, 0).astype("f4")
photo = rng.integers(0, 256, (90, 101, 3), "u1")
dense, sparse, image = records(f"{gpu} --sigma 1.5 --gpu-memory 1M -j2",
                                 tsr.write(grid, tsr.Record(specks, GRID, tsr.SPARSE), photo))
close(dense.array, expected(grid, [1.5] * 3), 1e-13)
close(sparse.array, expected(specks, [1.5] * 3))
assert abs(image.array - expected(photo, [1.5] * 2)).max() <= 0.501

# The largest sigma allowed.
line = np.zeros((1, 1, 70000), "f4")
line[0, 0, [5, 33000, 69999]] = 1, 2, 3
stream = tsr.write(tsr.Record(line, GRID, tsr.SPARSE))
close(array(f"{gpu} --sigma 10000", stream), array("vblur --backend cpu --sigma 10000", stream))
END
}

@test "Vulkan: vblur matches SciPy on dense and sparse grids and on images" {
    blurs vulkan
}

@test "CUDA: vblur matches SciPy on dense and sparse grids and on images" {
    blurs cuda
}

@test "Vulkan: a matrix and an image beyond lavapipe's buffers of 128 MiB are tiled" {
    use_lavapipe
    py <<'END'
rng = np.random.default_rng(4)
left, right = (rng.integers(1, 9, count).astype("f4") for count in (4100, 8200))
assert left.size * right.nbytes > 128 << 20
np.save("big.npy", np.outer(left, right))
same(array("tmatmul --backend vulkan - big.npy", tsr.write(left)), left @ left * right)
got = array("iscale --backend vulkan --filter box --size 8200x1 big.npy")
assert distance(got[0], left.mean() * right) < 1e-5
END
}

@test "CUDA: a longer stream allocates no more memory, and uploads only its images" {
    use_gpu cuda
    same_costs() {
        local allocations sent
        tgen uniform 30x40x3 --records 3 | "$@" -j1 --backend cuda >out.tsr
        allocations=$(cuda_count cuMemAlloc)
        sent=$(cuda_count bytes_up)
        ((allocations > 0))
        tgen uniform 30x40x3 --records 13 | "$@" -j1 --backend cuda >out.tsr
        equal "$(cuda_count cuMemAlloc)" "$allocations"
        equal "$(cuda_count bytes_up)" $((sent + 10 * 30 * 40 * 3 * 4))
    }
    same_costs iscale --size 20x20
    same_costs icolor --pixfmt yuv420p
    same_costs vblur
}

@test "CUDA: images stay under the memory limit, and use smaller tiles if memory runs out" {
    use_gpu cuda
    tgen uniform 300x400 --records 2 -o in.tsr
    same_bits() {
        "$@" --backend cpu in.tsr | cat >expected.tsr
        "$@" --backend cuda --gpu-memory 200K in.tsr | cmp - expected.tsr
        (($(cuda_count peak_bytes) > 0 && $(cuda_count peak_bytes) <= 200 * 1024))
        STAND_IN_LARGEST=100000 "$@" --backend cuda in.tsr | cmp - expected.tsr
    }
    same_bits iscale --size 500x90
    same_bits icolor --pixfmt rgb
    same_bits vblur
}

@test "CUDA: a wide blur in little memory uploads its grid a few times, not once per box" {
    use_gpu cuda
    tgen uniform 40x40x60 -o in.tsr
    vblur --sigma 7 --backend cuda --gpu-memory 200K -j1 in.tsr | cmp - <(vblur --sigma 7 in.tsr)
    (($(cuda_count bytes_up) < 10 * 40 * 40 * 60 * 4))
}
