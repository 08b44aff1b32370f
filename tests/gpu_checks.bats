#!/usr/bin/env bats
# What the tools do with a GPU that computes wrongly and reports nothing.

load lib/common
load lib/cuda

setup() {
    common_setup
    use_cuda_stand_in
    export VK_ICD_FILENAMES=/nonexistent
}

forget() { rm -f "$XDG_CACHE_HOME"/tensorutils/failed-*; }

# is_caught COMMAND...: the processor takes over after one warning, and a named backend fails.
is_caught() {
    "$@" --backend ref >expected.tsr
    "$@" --select prefer-gpu >got.tsr 2>said.txt
    tcmp --rtol 1e-4 --atol 1e-4 got.tsr expected.tsr
    equal "$(wc -l <said.txt)" 1
    grep -q 'cuda:0.*wrong result.*goes to the processor' said.txt
    forget
    fails 1 'wrong result' "$@" --backend cuda
    forget
}

@test "a card that is wrong from the start, or drops its work, is caught in every operation" {
    cuda_inputs 3
    for job in "${CUDA_JOBS[@]}"; do
        STAND_IN_WRONG=1 is_caught cuda_job "$job"
        STAND_IN_DROP=1 is_caught cuda_job "$job"
    done
    STAND_IN_WRONG=1 is_caught vblur motion.tsr

    # So few voxels cannot convict the card, but are not lost.
    coarse=(vvoxel --cameras scene/cameras.json --box '-2:2,-2:2,0:4' --voxel 4 motion.tsr)
    "${coarse[@]}" --backend ref >expected.tsr
    tinfo --stats expected.tsr | grep 'nonzero=1'
    STAND_IN_DROP=1 "${coarse[@]}" --backend cuda | tcmp expected.tsr
}

@test "one wrong element of a product, or one dropped job, is caught midway in every type" {
    export STAND_IN_ONCE=1 STAND_IN_SLIGHT=1
    for dtype in f32 f16 f64 i8 i16; do
        tgen uniform 70x300 --dtype $dtype --records 3 -o a.tsr
        tgen uniform 300x50 --dtype $dtype --seed 2 -o b.npy
        STAND_IN_WRONG=2 is_caught tmatmul a.tsr b.npy
    done
    tgen normal 300x70 --records 3 -o a.tsr
    tgen normal 50x300 -o b.npy
    STAND_IN_WRONG=3 is_caught tmatmul --transpose-a --transpose-b a.tsr b.npy
    STAND_IN_DROP=2 is_caught tmatmul --transpose-a --transpose-b a.tsr b.npy
}

@test "no product raises a false alarm, however hard its data" {
    /usr/bin/python3 - <<'END'
import numpy as np
rng = np.random.default_rng(1)
def save(name, a, b, dtype=np.float32):
    np.save(f'{name}.a.npy', a.astype(dtype))
    np.save(f'{name}.b.npy', b.astype(dtype))
    np.save(f'{name}.t.npy', np.swapaxes(b, -1, -2).astype(dtype).copy())
a, b = rng.normal(size=(2, 9, 2000)), rng.normal(size=(2, 2000, 6))
save('equal', np.full(a.shape, 0.1), np.full(b.shape, 0.7))
save('halves', abs(a), abs(b), np.float16)
save('cancelling', np.sort(a) - a.mean(-1, keepdims=True), 1e3 + b * 1e-3)
save('subnormal', a * 1e-30, b * 1e-14)
save('overflowing', a * 1e19, b * 1e18)
save('extreme', a * 1e160, b * 1e-170, np.float64)
save('wrapping', a * 1e7, b * 1e7, np.int64)
a[0, 2, 5], a[0, 4, 7], b[1, 3, 2], b[1, 9, 0] = np.nan, np.inf, np.nan, -np.inf
save('missing', a, b)
END
    for a in *.a.npy; do
        name=${a%.a.npy}
        tmatmul --backend cuda "$a" "$name.b.npy" -o "$name.npy"
        tmatmul --backend cuda --tf32 --transpose-b "$a" "$name.t.npy" >/dev/null
    done
    for name in missing extreme wrapping; do
        tmatmul --backend ref $name.{a,b}.npy | tcmp --rtol 1e-3 $name.npy
    done
    STAND_IN_WRONG=2 fails 1 'wrong result' tmatmul --backend cuda missing.{a,b}.npy -o c.npy
}

# Only the first 500 jobs can be checked whole.
@test "samples catch a card that goes wrong midway, and each large job that is dropped" {
    tgen uniform 8x8x3 --dtype u8 --records 700 -o small.tsr
    STAND_IN_WRONG=520 fails 1 'wrong result' icolor --backend cuda --pixfmt gray small.tsr -o c.tsr
    forget

    tgen uniform 400x8x3 --dtype u8 --records 520 -o tall.tsr
    STAND_IN_ONCE=1 STAND_IN_DROP=510 is_caught icolor -j 1 --pixfmt gray tall.tsr

    tgen uniform 8x16 --dtype u8 --records 520 -o frames.tsr
    STAND_IN_DROP=1530 is_caught vmotion -j 1 --mode diff --threshold 100 frames.tsr

    # The card does nothing from the start, but that shows only when the scene begins to move.
    tgen zeros 8x16 --dtype u8 --records 520 -o still.tsr
    tslice --records :2 frames.tsr | tcat still.tsr - -o late.tsr
    STAND_IN_DROP=1 is_caught vmotion -j 1 --mode diff --threshold 100 late.tsr
}

@test "a card that has failed is not chosen again until its record is removed" {
    use_cuda_stand_in 9.0 9.0
    tgen normal 8x8 -o a.npy
    chosen() { tinfo --json --plan 2x2x2 --select prefer-gpu | jq -r '.devices[0]'; }

    XDG_CACHE_HOME=$PWD/a.npy STAND_IN_WRONG=1 fails 0 'wrong result' \
        tmatmul --select prefer-gpu a.npy a.npy -o c.npy
    equal "$(chosen)" cuda:0
    STAND_IN_WRONG=1 fails 1 'wrong result' tmatmul --backend cuda a.npy a.npy -o c.npy
    equal "$(chosen)" cuda:1
    fails 1 'failed before' tmatmul --backend cuda --device 0 a.npy a.npy
    equal "$(STAND_IN_DRIVER=99000 chosen)" cuda:0

    said=$(tinfo --devices | grep '^cuda:0 .*failed before (wrong result.*matmul')
    rm "${said##*, remove }"
    equal "$(chosen)" cuda:0

    for case in resident/f32 color/gray; do
        STAND_IN_WRONG=1 run -1 tbench --device cuda:0 --no-limits -n 1 --shrink 64 $case
        equal "$(chosen)" cuda:1
        forget
    done
}
