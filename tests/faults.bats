#!/usr/bin/env bats
# Injects every kind of fault into every tool, at a seeded sample of the possible points.
# TENSORUTILS_TEST_SWEEP=1 tries every job at every point instead, which is far too slow for CI.
# That sweep finds faults of other libraries when memory is refused to the jobs with video or HDF5:
# GLib aborts or hangs as it is loaded, GnuTLS prints a line, and FFmpeg aborts or ignores it.

load lib/common
load lib/cuda

setup_file() {
    export FOLDER=$BATS_FILE_TMPDIR
    [[ -z ${TENSORUTILS_TEST_SWEEP:-} ]] || export BATS_TEST_TIMEOUT=86400
    [[ -z ${TENSORUTILS_SANITIZED:-} ]] || return 0
    cc -shared -fPIC -D_GNU_SOURCE -I"$ROOT/lib" -o "$FOLDER/shim.so" "$ROOT/tests/faults/shim.c" -ldl
    python "$ROOT/tests/faults/jobs.py" "$FOLDER/in"
}

setup() {
    needs_plain_build
    common_setup
}

survives() { python "$ROOT/tests/faults/faults.py" "$FOLDER" "$@"; }

@test "every tool handles a lack of memory, threads or descriptors" { survives memory descriptors; }
@test "every tool handles a disk that is full or cannot be read" { survives disk device medium; }
@test "every tool handles an input that shrinks" { survives shrinking; }
@test "every tool ends cleanly at a signal or a closed pipe" { survives signals stuck closed; }

@test "short and interrupted transfers, non-blocking pipes and pv change no tool's result" {
    survives stuttering non-blocking pv
}

@test "tshard does not take a short read or a lack of descriptors for a changed file" {
    TENSORUTILS_TEST_SWEEP=1 TENSORUTILS_TEST_JOBS='^tshard.*(csv|y4m|photos)' \
        survives stuttering descriptors
}

@test "a lack of memory does not pass for a damaged JPEG or TIFF" {
    TENSORUTILS_TEST_SWEEP=1 TENSORUTILS_TEST_JOBS='^iscale --fit 20x20|\(pages.tif' survives memory
}

@test "tools that use several GPUs handle the same faults" {
    use_cuda_stand_in 9.0 8.0
    unset STAND_IN_COUNTS
    export TENSORUTILS_{BACKEND=cuda,DEVICE=all,STRATEGY=round-robin}
    TENSORUTILS_TEST_JOBS='^(icolor --pixfmt|iscale|tmatmul|vblur|vmotion|vvoxel.*motion)' \
        survives memory closed
}

@test "no tool allocates memory for a header that declares terabytes" {
    python "$ROOT/tests/faults/liars.py" "$FOLDER"
}
