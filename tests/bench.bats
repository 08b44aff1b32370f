#!/usr/bin/env bats
# tbench and scripts/bench-peers, at small sizes. Nothing here depends on how long anything takes.

load lib/common
load lib/cuda
load lib/gpu

QUICK=(--shrink 32 -n 2)

# With this set, bench-peers installs nothing.
export PYTHON=${PYTHON:-/usr/bin/python3}

# judge FILE <<'END': runs a script with the JSON lines of a file as `lines`, and those that are
# about cases as `cases`.
judge() {
    python -c 'import json, math, sys
lines = [json.loads(line) for line in open(sys.argv[1])]
cases = [line for line in lines if "case" in line]
near = lambda a, b: math.isclose(a, b, rel_tol=1e-4)
exec(sys.stdin.read())' "$@"
}

# From here on, OpenBLAS's products of f32 are off in one element after $GOOD calls.
use_wrong_blas() {
    cc -shared -fPIC -o wrong.so -x c - -Wl,--no-as-needed -l:libopenblas.so.0 <<'END'
#include <dlfcn.h>
#include <stdlib.h>
void cblas_sgemm(int order, int ta, int tb, int m, int n, int k, float alpha, const float *a,
                 int lda, const float *b, int ldb, float beta, float *c, int ldc)
{
    static int calls;
    __typeof__(cblas_sgemm) *real = dlsym(dlopen("libopenblas.so.0", RTLD_LAZY), "cblas_sgemm");

    real(order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    if (calls++ >= atoi(getenv("GOOD")))
        c[m / 2 * ldc + n / 2] += 0.05F;
}
END
    export TENSORUTILS_OPENBLAS=$PWD/wrong.so
}

@test "every default case is timed on the processor, with rates that follow from its sizes" {
    tbench --list --json >list
    TENSORUTILS_CUDA=./none.so TENSORUTILS_VULKAN=./none.so tbench "${QUICK[@]}" --json >out
    judge out <<'END'
listed = {each["case"] for each in map(json.loads, open("list")) if each["default"]}
on_gpus = {name for name in listed if name.startswith(("transfer/", "resident/"))
           or name in ("limit/upload", "limit/download")}
timed = {(each["case"], each["device"]): each for each in cases if "seconds" in each}
assert {name for name, device in timed if device == "cpu"} == listed - on_gpus
assert {name.split("/")[0] for name, device in timed if device == "ref"} == {
    "matmul", "scale", "color", "motion", "blur", "fold", "map", "views", "rays", "search"}
assert ("matmul/f32", "blas") in timed
assert ["matmul/i8", "matmul/i16"] == [each["case"] for each in cases
                                       if each["device"] == "blas" and "obstacle" in each]
for each in timed.values():
    assert each["checked"] and each["iterations"] == 2, each
    assert near(each["seconds"], (each["fastest"] + each["slowest"]) / 2), each
    assert math.isclose(each["spread"], (each["slowest"] - each["fastest"]) / 2 / each["seconds"],
                        abs_tol=1e-4), each

product, peak = timed["matmul/f32", "cpu"], timed["limit/f32", "cpu"]
assert product["shape"] == [64, 64, 64] and product["limit"] == "f32"
assert near(product["flops_per_second"] * product["seconds"], 2 * 64**3)
assert near(product["bytes_per_second"] * product["seconds"], 3 * 4 * 64**2)
assert near(product["share"], product["flops_per_second"] / peak["flops_per_second"])
color = timed["color/rgb", "cpu"]
assert color["size"] == [120, 67] and color["frames"] == 4
assert near(color["pixels_per_second"] * color["seconds"], 4 * 120 * 67)
assert near(color["bytes_per_second"] * color["seconds"], 4 * (4 * 120 * 67 + 2 * 60 * 34))
stream, pipe = timed["pipe/frames", "cpu"], timed["limit/pipe", "cpu"]
assert near(stream["share"], stream["bytes_per_second"] / pipe["bytes_per_second"])
END
}

@test "the table has the limits that its cases need, and says why a device is not timed" {
    TENSORUTILS_OPENBLAS=./none.so tbench matmul/f64 --shape 33x17x5 "${QUICK[@]}" >out
    grep -E '^blas +not timed: OpenBLAS is not installed' out
    equal "$(awk '$1 ~ "/" && $2 !~ ":" { print $1, $2 }' out | xargs)" \
        'limit/f64 cpu matmul/f64 ref matmul/f64 cpu'
    grep -E '^matmul/f64 +cpu +[0-9.]+ [um]?s +[0-9.]+% +[0-9.]+ GFLOP/s .*% f64 +33x17x5$' out
    tbench matmul/f64 --no-limits --backend cpu "${QUICK[@]}" >out
    equal "$(awk '$1 ~ "/" { print $1, $2 }' out)" 'matmul/f64 cpu'
}

@test "voxel has its defaults and options, and counts frame sets for both methods" {
    tbench voxel --list --json >list
    judge list <<'END'
assert [each["case"] for each in cases] == ["voxel/views", "voxel/rays"]
for each in cases:
    assert (each["size"], each["cameras"], each["grid"]) == ([7680, 4320], 10, 500)
END
    tbench voxel --backend cpu --size 161x91 --cameras 3 --grid 21 --moving 0.02 --json >out
    judge out <<'END'
assert [each["case"] for each in cases] == ["voxel/views", "voxel/rays"]
for each in cases:
    assert [each[key] for key in ("size", "cameras", "grid", "moving", "iterations")] == [
        [161, 91], 3, 21, 0.02, 100]
    assert near(each["frame_sets_per_second"] * each["seconds"], 1)
END
    tbench voxel --backend cpu --size 1x1 --cameras 1 --grid 1 --moving 1 -n 1 >out
    equal "$(grep -c ' sets/s ' out)" 2
}

@test "a wrong result, first or last, gets no figure and is not calibrated by" {
    use_wrong_blas
    for good in 0 1; do
        export GOOD=$good
        fails 1 '^tbench: matmul/f32 on blas: wrong result: .* row 32' \
            tbench matmul/f32 matmul/f64 --backend blas -j 1 --json "${QUICK[@]}"
        judge "$BATS_TEST_TMPDIR/stdout" <<'END'
wrong, right = (each for each in cases if each["device"] == "blas")
assert set(wrong) == {"case", "backend", "device", "shape", "error"}
assert right["case"] == "matmul/f64" and right["checked"]
END
    done
    fails 1 'wrong result' tbench --calibrate matmul/f32 "${QUICK[@]}"
    grep -E '^matmul/f32 +blas +FAILED: wrong result' "$BATS_TEST_TMPDIR/stdout"
    run ! compgen -G "$XDG_CACHE_HOME/tensorutils/profile*"
}

@test "on a GPU, no case can be timed for work that it has not done" {
    use_cuda_stand_in
    "$BUILD/tests/unit/bench" cuda | tee tried
    equal "$(cut -d/ -f1 tried | uniq | xargs)" \
        'limit transfer resident matmul scale color motion blur views rays search voxel'
}

@test "a GPU's cases are set beside its link, and one in software is timed only by name" {
    use_lavapipe
    tbench resident/f32 scale/box "${QUICK[@]}" >out
    grep -E '^vulkan:0 .*not timed: it runs in software' out
    run ! grep resident out

    tbench transfer resident/f32 scale/box --device vulkan:0 "${QUICK[@]}" --json >out
    judge out <<'END'
timed = {each["case"]: each for each in cases if each["device"] == "vulkan:0" and each["checked"]}
assert list(timed) == [each["case"] for each in cases] == [
    "limit/upload", "limit/download", "transfer/upload", "transfer/download", "transfer/trip",
    "resident/f32", "scale/box"]
up, down = (timed["limit/" + way]["bytes_per_second"] for way in ("upload", "download"))
assert near(timed["transfer/download"]["share"],
            timed["transfer/download"]["bytes_per_second"] / down)
scale = timed["scale/box"]
assert near(scale["share"] * scale["seconds"], 8 * max(120 * 67 / up, 60 * 33 / down))
assert "share" not in timed["resident/f32"]
END
}

@test "a card that is lost fails its own cases, and the others are timed" {
    use_cuda_stand_in 9.0 8.0
    STAND_IN_LOSE=cuLaunchKernel:2 fails 1 '^tbench: scale/box on cuda:0: .*; and 1 more failed$' \
        tbench scale/box color/gray --backend cuda --no-limits "${QUICK[@]}"
    equal "$(awk '$1 ~ "/" { print $2, $3 == "FAILED:" }' "$BATS_TEST_TMPDIR/stdout" | xargs)" \
        'cuda:0 1 cuda:1 0 cuda:0 1 cuda:1 0'
}

@test "--calibrate saves every rate that the selector goes by, and keeps those of before" {
    use_cuda_stand_in
    export TENSORUTILS_VULKAN=./none.so
    profile=$XDG_CACHE_HOME/tensorutils/profile
    rates() { sed -n "/^device $1/,/^device/p" "$profile" | grep -vE '^(device|check) '; }

    tbench --calibrate "${QUICK[@]}" --json >out
    equal "$(tail -1 out)" "{\"profile\": \"$profile\"}"
    tbench --calibrate --backend cuda --shape 16x1024x1024 -n 1 matmul/{f32,f64,f16}
    rates cuda >before
    equal "$(cut -d' ' -f1 before | xargs)" "f32 small narrow short f64 half i8 i64 scale color \
motion blur views rays search hold upload download dispatch wake"

    tbench --calibrate -j 1 --backend cpu "${QUICK[@]}" matmul/tall --json >out
    rates cuda | cmp - before
    judge out "$(rates cpu | sed -n 's/^small //p')" <<'END'
assert near(cases[0]["flops_per_second"], float(sys.argv[2]))
END
}

@test "bad options are refused before anything is timed" {
    fails 2 'found the case "mat"' tbench matmul mat
    [[ ! -s $BATS_TEST_TMPDIR/stdout ]]
    fails 2 '"voxel".*--calibrate --list' tbench --calibrate voxel
    for size in 0x4 4 4x4x4 x; do
        fails 2 "found '$size', expected WxH" tbench --size "$size"
    done
    fails 2 'expected MxKxN' tbench --shape 4x4
    fails 2 'moving: found 1.5, expected at most 1' tbench --moving 1.5
    fails 2 'cameras: found 100000' tbench --cameras 100000
    fails 2 'both' tbench -n 1 --seconds 1
    fails 1 'GB of data' tbench scale/box --device cpu --no-limits --size 32768x32768 --frames 99999
    fails 1 'no device that can' tbench scale --backend blas
    fails 1 'cuda' env TENSORUTILS_CUDA=./none.so tbench --backend cuda
}

@test "bench-peers prints the rows that it is asked for, and removes its files" {
    mkdir files
    "$ROOT/scripts/bench-peers" --quick --folder files small color/gray >out
    grep -E '^tmatmul, f32 64x64x64 +NumPy( +[0-9.]+){3}$' out
    grep -E '^RGB 216p to grey +OpenCV( +[0-9.]+){3}$' out
    rmdir files
}

@test "bench-peers gives no figure for a result that is not the peer's" {
    mkdir -p wrong/bin files
    printf '#!/bin/sh\nexec "%s" --transpose-b "$@"\n' "$BUILD/bin/tmatmul" >wrong/bin/tmatmul
    chmod +x wrong/bin/tmatmul
    TENSORUTILS_BUILD=$PWD/wrong fails 1 "^bench-peers: small: .*off the peer's" \
        "$ROOT/scripts/bench-peers" --quick --folder files small
    run ! grep tmatmul "$BATS_TEST_TMPDIR/stdout"
    rmdir files
}
