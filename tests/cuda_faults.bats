#!/usr/bin/env bats
# What the tools do when a CUDA call fails. The stand-in aborts if anything leaks afterwards.

load lib/common
load lib/cuda

setup() {
    common_setup
    use_cuda_stand_in
    export VK_ICD_FILENAMES=/nonexistent
}

is_right() { cmp -s got.tsr first.tsr || tcmp --rtol 1e-4 --atol 1e-4 got.tsr expected.tsr; }

# ends_cleanly STATUS LINE...: with the right result, or with one line that blames the call.
ends_cleanly() {
    if (($1 == 0)); then is_right; else (($1 == 1 && $# == 2)) && [[ $2 == *'error '[1-9]* ]]; fi
}

# One warning at most, and the right result.
recovers() { (($1 == 0 && $# <= 2)) && is_right; }

is_unharmed() { (($1 == 0 && $# == 1)) && is_right; }

# sweep VARIABLE FUNCTION JUDGE JOB OPTION...: points the variable at each call of the function in
# turn, or of any if that is "calls". Bats's tracing would take longer than the tools do.
sweep() (
    trap - DEBUG
    local variable=$1 function=$2 judge=$3 job=$4 prefix='' call calls status said
    shift 4
    [[ $function == calls ]] || prefix=$function:
    cuda_job "$job" --backend ref >expected.tsr
    cuda_job "$job" -j 1 "$@" >first.tsr
    tcmp --rtol 1e-4 --atol 1e-4 first.tsr expected.tsr
    calls=$(cuda_count "$function")
    ((calls > 0))
    for ((call = 1; call <= calls; call++)); do
        export "$variable=$prefix$call"
        status=0
        cuda_job "$job" -j 1 "$@" >got.tsr 2>said.txt || status=$?
        mapfile -t said <said.txt
        "$judge" "$status" "${said[@]}" || {
            echo "$job with $variable=$prefix$call: status $status: ${said[*]}"
            return 1
        }
    done
)

# Between them, these two jobs call every function.
@test "a failure of any one call gives the right result or a clean error" {
    cuda_inputs 2
    sweep STAND_IN_FAIL calls ends_cleanly bytes --backend cuda
    sweep STAND_IN_FAIL calls ends_cleanly motion --backend cuda
}

# An operation learns of a failure only when it allocates or waits.
@test "in every operation, an allocation that fails is made good, and a wait is a clean error" {
    cuda_inputs 2
    for job in "${CUDA_JOBS[@]}"; do
        sweep STAND_IN_FAIL cuMemAlloc is_unharmed "$job" --backend cuda
        sweep STAND_IN_FAIL cuEventSynchronize ends_cleanly "$job" --backend cuda
    done
    sweep STAND_IN_FAIL cublasCreate is_unharmed floats --backend cuda
}

@test "a card that is lost at any call gives the right result or a clean error" {
    cuda_inputs 2
    STAND_IN_EAGER=1 sweep STAND_IN_LOSE calls ends_cleanly floats --backend cuda
}

@test "a card that is lost at any call hands its work to the processor" {
    cuda_inputs 3
    sweep STAND_IN_LOSE calls recovers motion --select prefer-gpu
}

# Only in turns is the first card sure to get the second job, at which it is lost.
@test "a card that is lost hands its work to another, with one warning" {
    use_cuda_stand_in 9.0 8.0
    cuda_inputs 6
    for job in "${CUDA_JOBS[@]}"; do
        cuda_job "$job" --backend ref >expected.tsr
        STAND_IN_LOSE=cuEventSynchronize:2 cuda_job "$job" --backend cuda --device all \
            --strategy round-robin >got.tsr 2>said.txt
        is_right
        equal "$(wc -l <said.txt)" 1
        grep -q 'cuda:0.*unspecified launch failure' said.txt
    done
}

@test "out of memory means smaller tiles" {
    tgen uniform 300x200 --dtype u8 -o a.npy
    tgen uniform 200x300 --dtype i8 -o b.npy
    tgen scene scene --cameras 1 --frames 2 --size 320x240
    for job in 'tmatmul a.npy b.npy' 'vmotion --mode diff scene/cam01.y4m'; do
        $job --backend ref >expected.tsr
        $job --backend cuda -j 1 | tcmp expected.tsr
        ample=$(cuda_count peak_bytes)
        STAND_IN_LARGEST=25000 $job --backend cuda -j 1 | tcmp expected.tsr
        (($(cuda_count peak_bytes) < ample / 3))
    done
    STAND_IN_LARGEST=100 fails 1 'cuMemAlloc: out of memory' tmatmul --backend cuda a.npy b.npy
}
