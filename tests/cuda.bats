#!/usr/bin/env bats
# The CUDA backend, on the stand-in for NVIDIA's libraries in tests/cuda.
# shellcheck disable=SC2030,SC2031  # Each test exports its own variables.

load lib/common
load lib/cuda

setup() {
    common_setup
    use_cuda_stand_in
    export STAND_IN_RACES=1
}

@test "every kernel is compiled for every family of cards, and none spills registers" {
    kernels=$(find "$ROOT"/kernels/{*/gpu,cuda} -name '*.c' | wc -l)
    for family in sm_{75,80,90,100,120}; do
        equal "$(grep -c "Compiling entry function .* for '$family'" "$BUILD/ptxas.log")" "$kernels"
    done
    equal "$(grep -c ' 0 bytes spill stores, 0 bytes spill loads' "$BUILD/ptxas.log")" \
        "$(grep -c 'Compiling entry function' "$BUILD/ptxas.log")"
}

@test "every operation conforms to ref" {
    env -u STAND_IN_RACES "$BUILD/tests/conformance" --backend cuda
}

@test "products are exact in every type and layout, whatever NVIDIA_TF32_OVERRIDE says" {
    NVIDIA_TF32_OVERRIDE=1 "$BUILD/tests/cuda/products"
}

@test "no threads race, and results do not depend on work being put off" {
    cuda_inputs 3
    for job in "${CUDA_JOBS[@]}"; do
        cuda_job "$job" --backend cuda >late.tsr
        STAND_IN_EAGER=1 cuda_job "$job" --backend cuda --gpu-memory 64K |
            tcmp --rtol 1e-5 --atol 1e-5 late.tsr
    done
}

@test "f32 is rounded to TF32 only on request, and only on a card that has it" {
    tgen normal 16x16 -o a.npy
    tmatmul --backend ref a.npy a.npy -o expected.npy
    is_close() { tmatmul --backend cuda "$@" a.npy a.npy | tcmp -s --atol 1e-5 expected.npy; }
    is_close
    run -1 is_close --tf32
    STAND_IN_CARDS=7.5 is_close --tf32
}

@test "the fatbin has code for each card from Turing on, and PTX for those to come" {
    tgen uniform 4x4 --dtype u8 -o a.npy
    tmatmul --backend ref a.npy a.npy -o expected.npy
    for card in 7.5 8.0 8.6 8.9 9.0 10.0 10.3 12.0 12.1 15.0; do
        STAND_IN_CARDS=$card tmatmul --backend cuda a.npy a.npy | tcmp expected.npy
    done
}

@test "only products load cuBLAS" {
    tgen uniform 8x8 --dtype u8 --records 2 -o frames.tsr
    tgen ones 2x2 -o a.npy
    export TENSORUTILS_CUBLAS=$PWD/libcublas.so
    echo 'no library' >libcublas.so
    vmotion --backend cuda frames.tsr >motion.tsr
    fails 1 'cuBLAS is missing or too old: .*libcublas.so' tmatmul --backend cuda a.npy a.npy
}

@test "a library is found under the first of its names that is installed" {
    ln -s "$STAND_IN" libstand_in.so.12
    echo 'no library' >libstand_in.so.11
    LD_LIBRARY_PATH=/nonexistent::$PWD "$BUILD/tests/cuda/library" libstand_in.so.{13,12,11}
    run -1 "$BUILD/tests/cuda/library" libstand_in.so.{13,12,11}
    [[ $output == 'not installed: the library is missing or too old: libstand_in.so.13: '* ]]
}

@test "products stay under the cap on memory, with cuBLAS's workspace" {
    for dtype in f32 u8; do
        tgen uniform 1500x300 --dtype $dtype -o a.npy
        tgen uniform 300x40 --dtype $dtype -o b.npy
        env -u STAND_IN_RACES tmatmul --backend cuda -j 2 --gpu-memory 1M a.npy b.npy -o c.npy
        (($(cuda_count cublasSetWorkspace) > 0 && $(cuda_count peak_bytes) <= 1024 * 1024))
    done
}

# allocations: how much the last tool has made of each thing that is slow to make.
allocations() {
    local name
    for name in cuMem{,Host}Alloc cu{Stream,Event,blas}Create cuModuleLoadData; do
        echo -n "$name $(cuda_count "$name") "
    done
}

# Scratch memory grows with the motion, so the voxels get one clip over and over.
@test "nothing is allocated for each frame" {
    tgen scene clip --cameras 2 --frames 3 --size 64x48
    twice=(--camera={cam01=clip/cam01,cam02=clip/cam02}.y4m{,})
    cameras=()
    for frames in 6 12; do
        cuda_inputs $frames
        cameras+=("${twice[@]}")
        vmotion --mode diff --backend cpu "${cameras[@]}" -o motion.tsr
        for job in "${CUDA_JOBS[@]}"; do
            cuda_job "$job" --backend cuda -j 1 >result.tsr
            echo "$job: $(allocations)"
            (($(cuda_count cuMemcpyHtoDAsync) > 0))
        done >"$frames.txt"
    done
    diff 6.txt 12.txt
}

# The stand-in has no copy but the asynchronous ones, and refuses memory that is not pinned.
@test "each camera has a stream, and each frame crosses the bus once" {
    tgen scene s --cameras 3 --frames 8 --size 64x48
    vmotion --backend cuda --mode three --threshold 9 s/*.y4m >motion.tsr
    equal "$(cuda_count streams_used)" 3
    equal "$(cuda_count bytes_up)" $((3 * 8 * 64 * 48))
    equal "$(cuda_count cuMemHostAlloc)" 3
}

@test "the stand-in catches faults of bounds, arguments and lifetime" {
    ulimit -c 0
    while read -r fault complaint; do
        fails 134 "^CUDA stand-in: .*$complaint" "$BUILD/tests/cuda/misuse" "$fault"
    done <<'END'
copy-beyond       1024 bytes at 1 lie outside
copy-unpinned     is not from cuMemHostAlloc
launch-beyond     kernel probe, thread 256 of 257
launch-askew      not a multiple of 16
launch-arguments  got 8 bytes of arguments, expected 4
launch-race       kernel bytes_finish, thread 0 of 2: it races with another
product-beyond    1084 bytes at 0 lie outside
product-stride    a leading dimension is 4, expected 8
product-bytes     8-bit products must be TN
free-in-use       unfinished work still uses it
no-context        no current context
leak-memory       something from cuMemAlloc has leaked
leak-context      a context has leaked
END
}

@test "the stand-in turns faults of order into wrong data" {
    equal "$("$BUILD/tests/cuda/misuse" none)" fresh
    for fault in reuse-staging race-streams read-early; do
        equal "$("$BUILD/tests/cuda/misuse" $fault)" stale
    done
}

@test "tinfo --devices describes each card, and says why one cannot be used" {
    use_cuda_stand_in 9.0 6.1
    tinfo --devices --backend cuda | tr -s ' \n' ' ' >said.txt
    grep 'cuda:0 CUDA stand-in discrete, compute capability 9.0, 42 multiprocessors' said.txt
    grep '16.0 GiB of memory, 6 MiB of cache' said.txt
    grep 'cuda:1 CUDA stand-in: unavailable: the card is too old: compute capability 6.1' said.txt
    equal "$(cuda_count cuDevicePrimaryCtxRetain)" 0
}

# explains PATTERN: tinfo gives this reason, a named backend fails, and prefer-gpu falls back.
explains() {
    export VK_ICD_FILENAMES=/nonexistent TENSORUTILS_OPENBLAS=/nonexistent
    tinfo --devices | grep -E "$1"
    tinfo --devices --json | grep -E "$1"
    tgen ones 2x2 -o a.npy
    fails 1 "${2:-$1}" tmatmul --backend cuda a.npy a.npy
    tmatmul --select prefer-gpu a.npy a.npy | tcat --to csv | grep -x 2,2
}

@test "whatever keeps CUDA from use is given as the reason" {
    STAND_IN_DRIVER=11080 explains 'the driver is too old for this build: it is for CUDA 11.8'
    STAND_IN_CARDS=7.0 explains 'the card is too old'
    STAND_IN_CARDS='' explains "NVIDIA's driver finds no card"
    CUDA_VISIBLE_DEVICES='' explains 'CUDA_VISIBLE_DEVICES hides every card'
    TENSORUTILS_CUDA=$PWD/none explains "NVIDIA's driver is missing or too old: .*none"
    TENSORUTILS_CUDA=libm.so.6 explains 'too old: the library has no cuInit'
    TENSORUTILS_CUBLAS=$PWD/none explains 'cuBLAS is not installed' 'library for products is not'
}

@test "a cuBLAS that is newer than the driver is passed over" {
    ln -s "$STAND_IN" libcublas.so.14
    export TENSORUTILS_CUBLAS=$PWD/libcublas.so.14
    STAND_IN_DRIVER=13000 explains 'newer than the driver' 'library for products is not'
    STAND_IN_DRIVER=14000 tmatmul --backend cuda a.npy a.npy | tcat --to csv | grep -x 2,2
}

@test "the toolkit's stub has every function by its name, and is not taken for a driver" {
    include=$(grep -oE '/[^ ]*cuda[^ ]*/include' "$BUILD/flags") &&
        stub=$(compgen -G "$include/../lib*/stubs/libcuda.so" | head -n 1) ||
        stub=/usr/lib/$(uname -m)-linux-gnu/stubs/libcuda.so
    [[ -e $stub ]] || skip 'this toolkit has no stub library'
    TENSORUTILS_CUDA=$stub explains "found the toolkit's stub library"
}

@test "the toolkit's cuBLAS is found, and has every function by its name" {
    needs_plain_build
    unset TENSORUTILS_CUBLAS
    tinfo --devices --backend cuda --json | grep -q '"blas"' || skip 'cuBLAS is not installed'
    tgen ones 2x2 -o a.npy

    # It is loaded, and can then do nothing, as its own look for the driver finds none or no card.
    export CUDA_VISIBLE_DEVICES=99
    fails 1 'cublasCreate.*cuBLAS error' tmatmul -j 1 --backend cuda --gpu-memory 16K a.npy a.npy
}

# Only absent.c is compiled differently, so the other objects of this build will do.
@test "the build does without CUDA on request" {
    needs_plain_build
    equal "$(cd "$ROOT" && grep -rl HAVE_CUDA cmd lib kernels/*/*.[ch] tests/*/*.[ch])" \
        lib/device/gpu/absent.c
    bare=(make --no-print-directory -C "$ROOT" BUILD="$PWD/bare" WITHOUT=cuda)
    "${bare[@]}" -n all checks >commands.txt
    grep 'built without:.* cuda' commands.txt
    run -1 grep -E 'nvcc|fatbin|HAVE_CUDA|/cuda_|tests/cuda|isystem [^ ]*cuda' commands.txt
    "${bare[@]}" "$PWD/bare/obj/lib/device/gpu/absent.o"
    read -r compiler flags <"$BUILD/flags"
    # shellcheck disable=SC2086
    "$compiler" -o tinfo "$BUILD/obj/cmd/tensorutils.o" bare/obj/lib/device/gpu/absent.o \
        "$BUILD"/lib{tools,tensorutils}.a $flags
    fails 1 'not part of this build' ./tinfo --require cuda
    run -1 grep -q cuInit tinfo
}

@test "an nvcc that cannot compile a kernel is left out of the build, with the reason" {
    needs_plain_build
    plan_build() { make --no-print-directory -n -C "$ROOT" BUILD="$PWD/bare" "$@" all 2>&1; }
    plan_build NVCC=false >said.txt
    grep 'building without CUDA: false --version fails' said.txt
    grep 'built without:.* cuda' said.txt

    # In conda's layout.
    mkdir -p kit/{bin,targets/x86_64-linux/include}
    touch kit/targets/x86_64-linux/include/{cuda,cublas_v2}.h
    cat >kit/bin/nvcc <<'END'
#!/bin/sh
case $1 in
--version) echo "release $RELEASE" ;;
--list-gpu-code) echo sm_75 ;;
*) echo 'unsupported GNU version' >&2 && exit 1 ;;
esac
END
    chmod +x kit/bin/nvcc
    probe() { (cd "$ROOT" && kernels/cuda/probe "$OLDPWD/cache" "$OLDPWD/kit/bin/nvcc" 2>&1); }
    [[ $(RELEASE=11.8 probe) == *'is from CUDA 11, expected 12 or later' ]]
    [[ $(RELEASE=12.0 probe) == *'cannot compile a small kernel:'*'unsupported GNU version' ]]
}
