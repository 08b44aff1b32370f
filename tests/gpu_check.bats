#!/usr/bin/env bats
# scripts/gpu-check, on lavapipe and the stand-in for CUDA.
# shellcheck disable=SC2016 # the fakes are scripts

load lib/common
load lib/gpu

setup() {
    common_setup
    export VK_ICD_FILENAMES=/nonexistent CUDA_VISIBLE_DEVICES=
    mkdir fakes
    PATH=$PWD/fakes:$PATH
    fake compute-sanitizer 'while [[ $1 != /* ]]; do shift; done; echo "sanitizing $*"'
}

# fake NAME SCRIPT
fake() { printf '#!/usr/bin/env bash\n%s\n' "$2" >"fakes/$1" && chmod +x "fakes/$1"; }

gpu_check() { TENSORUTILS_BUILD=$BUILD "$ROOT/scripts/gpu-check" "$@"; }

# reports PATTERN...: each matches a line of the report.
reports() {
    local pattern
    for pattern; do
        grep -qE -- "$pattern" gpu-check.txt || {
            echo "found no line like /$pattern/ in:"
            cat gpu-check.txt
            return 1
        }
    done
}

@test "a self-contained bundle checks a GPU, and reports each goal" {
    needs_plain_build
    use_gpu cuda
    gpu_check --bundle bundle
    (($(du -sm bundle | cut -f1) < 64))
    [[ -e bundle/lib/libvulkan.so.1 && ! -e bundle/lib/libc.so.6 ]]

    # On this machine the loader appears to find no library, so the bundle's must be used.
    fake ldconfig true
    fake nvidia-smi 'LD_PRELOAD=libvulkan.so.1 ldd "$(command -v tinfo)"'
    TENSORUTILS_BUILD='' PATH=$PWD/fakes:/usr/bin:/bin bundle/gpu-check --quick --device cuda:0
    reports "libvulkan.so.1 => $TMPDIR/" '^ok +cuda:0 conforms: queue' \
        '^ok +cuda:0 gives whole tools the results of cpu' '^ok +cuda:0, cuBLAS called directly' \
        'sanitizing .*/bundle/tests/conformance --backend cuda --device cuda:0 queue' \
        '^unjudged +cuda:0, f32 product on the card, against cuBLAS: [0-9.]+% .goal: at least 95%' \
        '^unjudged +cuda:0, motion/diff, against the link.s rate: [0-9.]+% .goal: at least 80%' \
        '^unjudged +cuda:0, voxel/rays, a frame set: [0-9.]+ ms .goal: under 20 ms' \
        '^[0-9]+ passed, 0 failed'
    equal "$(grep -c ^unmeasured gpu-check.txt)" 0
    equal "$(grep -cE '^.It [a-z]+/[a-z0-9]+ Ta [0-9.]+ Ta [0-9.]+ Ta' gpu-check.txt)" 12
}

@test "the check fails without a GPU, and a software device counts only if it is named" {
    use_lavapipe
    run -1 gpu_check
    reports '^not run vulkan:0: it runs in software' '^not run cuda: ' '^FAILED +finding a GPU'
    run -1 gpu_check --device vulkan:1
    reports '^FAILED +vulkan:1' 'lists no such device'
}

@test "a card that cannot be used is a failure, with the reason" {
    use_gpu cuda
    STAND_IN_DRIVER=11040 run -1 gpu_check
    reports '^FAILED +cuda:0' 'the driver is too old'
}

# A build whose programs only print, so that what is tested is how their answers are judged.
fake_build() {
    local name
    for name in tgen tcmp tmatmul tsearch iscale icolor vmotion vvoxel vblur products; do
        fake $name true
    done
    fake tinfo 'cat <<END
{"device": "cuda:0", "available": true, "name": "A, B", "features": ["i64"]}
{"device": "vulkan:0", "available": true, "name": "A, B", "features": ["f64"]}
END'
    fake conformance '[[ $1 != --list ]] || printf "%s\n" one views two; [[ $* != "$BROKEN" ]]'
    fake direct 'echo 1e12 5e11'
    fake tbench 'cat <<END
{"case": "resident/f32", "flops_per_second": 8e11}
{"case": "matmul/f32", "flops_per_second": 4.8e11}
{"case": "scale/lanczos", "share": 0.799}
{"case": "color/bilinear", "share": 0.8}
{"case": "motion/diff", "obstacle": "none"}
{"case": "voxel/views", "seconds": 0.0199, "plan_seconds": 1}
{"case": "voxel/rays", "seconds": 0.02}
END'
    mkdir -p build/tests
    ln -s ../fakes build/bin
    ln -s ../../fakes build/tests/cuda
    ln -s ../../fakes/conformance build/tests
    BUILD=$PWD/build
}

@test "goals are compared with the measurements, and a missed goal is not a failure" {
    fake_build
    gpu_check
    reports '^MISSED +cuda:0, f32 product on the card.*: 80.0%' \
        '^met +vulkan:0, f32 product on the card.*: 80.0% .goal: at least 70%' \
        '^met +cuda:0, f32 product with transfers.*: 96.0%' '^MISSED +cuda:0, scale/lanczos' \
        '^met +cuda:0, color/bilinear' '^unmeasured cuda:0, motion/diff' \
        '^met +cuda:0, voxel/views.*: 19.9 ms' '^MISSED +cuda:0, voxel/rays' \
        '^.It voxel/views Ta 19.9 Ta 19.9 Ta 19.9 Ta \\-$' '^.It matmul/f32 Ta .* Ta 2199$'
}

@test "a GPU without 64-bit integers is checked for everything except voxels" {
    fake_build
    fake vvoxel '[[ $* != *vulkan* ]]'
    BROKEN='--backend vulkan --device vulkan:0 views' gpu_check
    reports '^not run vulkan:0 conforms: views: .*lacks 64-bit' '^ok +vulkan:0 conforms: two' \
        '^not run vulkan:0, ten 8K' '^ok +cuda:0 conforms: views' '^ok +vulkan:0 gives whole tools'
}

@test "a failed case or a sanitizer finding fails the check, and the other results are shown" {
    fake_build
    fake compute-sanitizer 'echo "========= Error: Device not supported"; exit 1'
    BROKEN='--backend cuda --device cuda:0 one' run -1 gpu_check
    reports '^FAILED +cuda:0 conforms: one' '^ok +cuda:0 conforms: two' ' 1 failed' \
        '^not run cuda:0 under compute-sanitizer: one: it does not support this machine'
    fake compute-sanitizer 'echo "========= Invalid __global__ write"; exit 1'
    run -1 gpu_check
    reports '^FAILED +cuda:0 under compute-sanitizer: two' 'Invalid __global__ write'
}
