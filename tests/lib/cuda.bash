# CUDA without a card. tests/cuda/stand_in.h lists the variables that set the scene.
# shellcheck shell=bash

STAND_IN=$BUILD/tests/cuda/stand_in.so

# use_cuda_stand_in [CAPABILITY]...: the tools find these cards, or else one of 9.0.
use_cuda_stand_in() {
    grep -q HAVE_CUDA "$BUILD/flags" || skip 'this build has no CUDA backend'
    export TENSORUTILS_CUDA=$STAND_IN TENSORUTILS_CUBLAS=$STAND_IN STAND_IN_CARDS=${*:-9.0}
    export STAND_IN_COUNTS=$BATS_TEST_TMPDIR/cuda-counts
    unset CUDA_VISIBLE_DEVICES SLURM_JOB_ID SLURM_JOBID
}

# cuda_count NAME: how often the last tool to end has called that function or run that kernel.
cuda_count() {
    awk -v name="$1" '$1 == name { count = $2 } END { print count + 0 }' "$STAND_IN_COUNTS"
}

# A small job for each operation.
# shellcheck disable=SC2034
CUDA_JOBS=(floats bytes motion scale color blur views rays search)

# cuda_inputs FRAMES: makes their inputs in the current folder.
cuda_inputs() {
    rm -rf scene
    tgen scene scene --cameras 2 --frames "$1" --size 64x48
    tgen normal 5x24 --records "$1" -o a.tsr
    tgen normal 24x8 -o b.npy
    tgen uniform 5x24 --dtype u8 --records "$1" -o a8.tsr
    tgen uniform 24x8 --dtype i8 -o b8.npy
    vmotion --backend cpu scene/*.y4m -o motion.tsr
}

# cuda_job JOB [OPTION]...
cuda_job() {
    local job=$1 grid=(--cameras scene/cameras.json --voxel 0.25 --box '-2:2,-2:2,0:4')
    shift
    case $job in
    floats) tmatmul "$@" a.tsr b.npy ;;
    bytes) tmatmul "$@" a8.tsr b8.npy ;;
    motion) vmotion --window 4 "$@" scene/cam01.y4m ;;
    scale) iscale "$@" --size 20x15 scene/cam01.y4m ;;
    color) icolor "$@" --pixfmt rgb scene/cam01.y4m ;;
    search) tsearch "$@" --to tsr -k 2 a.tsr ;;
    blur) vblur "$@" a.tsr ;;
    views | rays) vvoxel "$@" "${grid[@]}" --method "$job" motion.tsr ;;
    esac
}
