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
}
