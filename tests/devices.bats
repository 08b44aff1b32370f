#!/usr/bin/env bats
# Several devices at once, and what happens when they fail.

load lib/common
load lib/gpu
load lib/cuda

strategies=(round-robin least-loaded first-complete)

# Small integers, so that every device gives the same bits.
make_products() {
    tgen uniform 70x33 --records 24 | tmap mul 9 | tcat --dtype i8 | tcat --dtype f32 -o a.tsr
    tgen uniform 33x20 --seed 2 | tmap mul 9 | tcat --dtype i8 | tcat --dtype f32 -o b.npy
    tmatmul --backend ref a.tsr b.npy -o expected.tsr
    export FAULT_LOG=$PWD/log
}

submissions() { grep -c "^submit $1 " log || true; }

# warns PATTERN COMMAND...: the command succeeds, with one line on standard error.
warns() { fails 0 "$@"; }

# each_operation FUNCTION: calls it with a command for each operation that a GPU has.
each_operation() {
    local grid=(--cameras s/cameras.json --voxel 1) job
    make_products
    tgen scene s --frames 5 --size 96x64 --cameras 3 --diameter 8
    vmotion --backend ref s/cam*.y4m -o motion.tsr
    tgen uniform 24x32x3 --records 8 --dtype u8 -o rgb.tsr
    tgen normal 9x33 -o Q.npy
    for job in 'tmatmul a.tsr b.npy' 'iscale --size 20x9 rgb.tsr' 'icolor --pixfmt nv12 rgb.tsr' \
        'vblur rgb.tsr' 'tsearch -k 2 --queries Q.npy a.tsr' \
        'vmotion --mode three s/cam01.y4m s/cam02.y4m' \
        "vvoxel ${grid[*]} motion.tsr" "vvoxel ${grid[*]} --method rays motion.tsr"; do
        echo "$job"
        read -ra job <<<"$job"
        "${job[@]}" --backend ref -o expected.tsr 2>/dev/null
        tinfo --stats --json expected.tsr | grep -E '"max": ?[1-9]' >/dev/null
        "$1" "${job[@]}" -j 2 -o got.tsr
    done
}

agrees() { tcmp --rtol 1e-4 --atol 1e-2 got.tsr expected.tsr; }

@test "two Vulkan devices give the records in order, under each strategy" {
    use_fake_cards ss
    make_products
    for strategy in "${strategies[@]}"; do
        rm -f log
        tmatmul -j 2 --backend vulkan --device all --strategy "$strategy" a.tsr b.npy -o got.tsr
        tcmp got.tsr expected.tsr
        (($(submissions 0) > 0 && $(submissions 1) > 0))
    done
}

@test "a slow device gets its turn under round-robin, and less under the other strategies" {
    use_fake_cards dd
    make_products
    for strategy in "${strategies[@]}"; do
        rm -f log
        FAULT_SLOW=1:100 tmatmul -j 2 --device 0,1 --strategy "$strategy" a.tsr b.npy -o got.tsr
        tcmp got.tsr expected.tsr
        echo "$strategy: $(submissions 0) and $(submissions 1)"
        if [[ $strategy == round-robin ]]; then
            equal "$(submissions 0)" "$(submissions 1)"
        else
            (($(submissions 0) > $(submissions 1)))
        fi
    done
}

@test "a Vulkan device that is lost midway costs one warning and no record, under each strategy" {
    use_fake_cards dd
    make_products
    for strategy in "${strategies[@]}"; do
        FAULT_SLOW=1:30 FAULT_LOSE=0:3 warns 'vulkan:0 .* failed: .* goes to the other devices' \
            tmatmul -j 2 --backend vulkan --device all --strategy "$strategy" a.tsr b.npy -o got.tsr
        tcmp got.tsr expected.tsr
    done
}

@test "when every device is lost the processor goes on, unless a backend was named" {
    use_fake_cards dd
    make_products
    export FAULT_LOSE=0:3,1:6
    tmatmul -j 2 --device all --strategy round-robin a.tsr b.npy -o got.tsr 2>said
    tcmp got.tsr expected.tsr
    equal "$(grep -o 'goes to .*' said)" $'goes to the other devices\ngoes to the processor'

    run -1 tmatmul -j 2 --backend vulkan --device all --strategy round-robin a.tsr b.npy -o got.tsr
    equal "${#lines[@]}" 2
    [[ ${lines[1]} == *'device vulkan:1 '*' failed: '* ]]
    tcmp got.tsr expected.tsr
}

@test "a CUDA card and a Vulkan card share a stream" {
    use_fake_cards d
    use_cuda_stand_in
    make_products
    tmatmul -j 2 --device cuda:0,vulkan:0 --strategy round-robin a.tsr b.npy -o got.tsr
    tcmp got.tsr expected.tsr
    (($(submissions 0) > 0 && $(cuda_count bytes_down) > 0))
}

@test "every operation conforms to ref when it is shared, and when it is raced" {
    use_cuda_stand_in 9.0 8.0
    conform() { "$BUILD/tests/conformance" --backend cuda --device all --gpu-memory 64M "$@"; }
    conform --strategy first-complete
    # The others hand a job on as it is.
    conform --strategy round-robin matmul motion views rays
}

survives_loss() {
    local calls part
    "$@" --device 0 2>/dev/null
    calls=$(cuda_count calls)
    for part in 4 6 8; do
        STAND_IN_LOSE=$((calls * part / 10)) "$@" --device 0 2>said
        agrees
        equal "$(grep -c 'its work goes to the processor' said)" 1
    done
    STAND_IN_LOSE=$((calls / 2)) "$@" --backend cuda --device all --strategy round-robin 2>said
    agrees
    equal "$(grep -c 'its work goes to the other devices' said)" 1
}

@test "every operation goes on after a loss, on another card or on the processor" {
    use_cuda_stand_in 9.0 8.0
    each_operation survives_loss
}
