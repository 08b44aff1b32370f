#!/usr/bin/env bats
# The selector as the tools meet it, and what tinfo says of the machine. tests/unit/select.c has the
# table of decisions by cost.
# shellcheck disable=SC2030,SC2031  # Each test exports its own variables.

load lib/common
load lib/cuda
load lib/gpu

# Whatever cards this machine has are hidden.
setup() {
    common_setup
    export CUDA_VISIBLE_DEVICES='' VK_ICD_FILENAMES=/nonexistent
}

LARGE=8192x8192x8192

# plan ARG...: the devices that tinfo --plan chooses, and the reason.
plan() { tinfo -j 1 --json --plan "$@" | jq -r '(.devices | join(",")) + ": " + .reason'; }

# plans <<'END': each line is VARIABLES | ARGUMENTS OF plan | A PATTERN FOR WHAT IT GIVES.
plans() {
    local variables arguments pattern got
    while IFS='|' read -r variables arguments pattern; do
        # shellcheck disable=SC2086
        got=$(eval "$variables" plan $arguments)
        [[ $got =~ ^${pattern# } ]] || equal "$variables $arguments: $got" "$pattern"
    done
}

# sign <TEXT: saves it as the profile. gzip ends with the CRC-32 of its input.
sign() {
    local text
    text=$(cat)
    {
        echo "$text"
        echo "check$(gzip <<<"$text" | tail -c 8 | od -An -N4 -tx4)"
    } >"$XDG_CACHE_HOME/tensorutils/profile"
}

# calibrate BACKEND=RATE...: a profile of this scene in which those backends do all work at those
# rates. Transfers cost next to nothing, and start-up a millisecond.
calibrate() {
    tbench --calibrate --backend cpu --no-limits -n 1 --shrink 64 matmul/f32 >/dev/null
    awk -v wanted="$*" '
        BEGIN {
            for (i = split(wanted, words, "[ =]"); i > 0; i -= 2) rates[words[i - 1]] = words[i]
            split("f32 small narrow short scale color blur motion views rays", names)
        }
        NR <= 2 || $1 == "device"
        $1 == "device" && $2 in rates {
            for (i in names) print names[i], rates[$2]
            print "hold 1e15\nupload 1e15\ndownload 1e15\ndispatch 1e-9"
            if ($2 != "cpu") print "wake 1e-3"
        }' "$XDG_CACHE_HOME/tensorutils/profile" | sign
}

# libraries COMMAND...: those for GPUs or BLAS that it loads, or looks for.
libraries() {
    LD_DEBUG=files "$@" 2>log >/dev/null
    grep -q 'file=libc.so' log
    { grep -o 'file=[^ ]*' log || true; } | { grep -oE 'blas|cuda|vulkan' || true; } | sort -u | xargs
}

@test "policies, presets and lists come from options, and else from variables" {
    use_cuda_stand_in 9.0 8.0
    plans <<END
| 64x64x64 | cpu: too little work
| $LARGE | cuda:0: the least predicted time
| $LARGE --select prefer-cpu | cpu: the CPU is preferred
| $LARGE --gpu-overhead 1e6 | cpu: the least
| $LARGE --gpu-threshold 2T | cpu: .* below the threshold of 2000000000000
| 2x2x2 --select prefer-gpu | cuda:0: a GPU is preferred
| 50x50x20 --select threshold | cuda:0: 100000 operations reach
| 50x50x20 --select threshold --preset inference | cpu: .* below the threshold of 1000000
| 2x2x2 --device 1 | cuda:1: a GPU is preferred
| 2x2x2 --device all | cuda:0,cuda:1:
| 2x2x2 --device all --select auto | cpu: too little work
| 2x2x2 --device cuda | cuda:0: asked for by name
| $LARGE --backend ref | ref: asked for by name
| $LARGE --dtype i64 --select prefer-cpu | cpu: .*blas: BLAS has no integer products
TENSORUTILS_SELECT=prefer-gpu | 2x2x2 | cuda:0
TENSORUTILS_SELECT=prefer-gpu | 2x2x2 --select auto | cpu
TENSORUTILS_SELECT=threshold TENSORUTILS_GPU_THRESHOLD=16 | 2x2x2 | cuda:0
TENSORUTILS_SELECT=threshold TENSORUTILS_PRESET=inference | 50x50x20 | cpu
TENSORUTILS_GPU_THRESHOLD=16 | 2x2x2 --select threshold --preset default | cpu
TENSORUTILS_GPU_OVERHEAD=1e6 | $LARGE | cpu
TENSORUTILS_GPU_MEMORY=1M | 2048x1048576x1024 | cpu: the least predicted time
| 2048x1048576x1024 | cuda:0
TENSORUTILS_DEVICE=1 | 2x2x2 | cuda:1
TENSORUTILS_DEVICE=1 | 2x2x2 --backend cpu | cpu
TENSORUTILS_BACKEND=cpu | 2x2x2 --device 1 | cuda:1
TENSORUTILS_BACKEND= TENSORUTILS_SELECT= | 2x2x2 | cpu
END
    TENSORUTILS_STRATEGY=round-robin tinfo --plan 2x2x2 --device all | grep '; round-robin)'
}

@test "a discrete card comes before an integrated one, and software is used only by name" {
    use_fake_cards sid
    plans <<END
| 2x2x2 --select prefer-gpu | vulkan:2:
| 2x2x2 --device all | vulkan:1,vulkan:2:
| 2x2x2 --device 0 | vulkan:0:
FAULT_PLAIN=1 | 2x2x2 --select prefer-gpu --dtype f64 | cpu: .*vulkan:2: it has no f64
FAULT_KINDS=sss | $LARGE | cpu: .*vulkan:0: auto never picks a software device
FAULT_KINDS=sss | 2x2x2 --select prefer-gpu | cpu: a GPU is preferred, but none is usable
FAULT_KINDS=sss | 2x2x2 --backend vulkan | vulkan:0: asked for by name
END
}

@test "the best card is chosen, by its size and by the memory that it has free" {
    use_cuda_stand_in 9.0 9.0 9.0
    plans <<END
STAND_IN_SIZES='20 132 60' | $LARGE | cuda:1: the least
STAND_IN_SIZES='20 132 60' | $LARGE --backend cuda | cuda:1:
STAND_IN_TAKEN=$((1 << 30)) | 65536x16384x16384 | cuda:0: the least
STAND_IN_TAKEN=$((15 << 30)) | 65536x16384x16384 | cuda:1: the least
STAND_IN_TAKEN=$((15 << 30)) STAND_IN_CARDS=9.0 | 8192x1048576x256 | cpu: the least
STAND_IN_CARDS=9.0 | 8192x1048576x256 | cuda:0: the least
TRUN_SLOT=4 | $LARGE | cuda:1: the least
END
}

@test "a card that both backends have is used through CUDA, unless that cannot multiply" {
    use_cuda_stand_in
    use_fake_cards d
    export FAULT_NVIDIA=0 TENSORUTILS_ISA=portable TENSORUTILS_OPENBLAS=/nonexistent
    plans <<END
| 2200x2200x2200 | cuda:0: the least
| 99999x32768x16384 --device all | cuda:0: .*vulkan:0: another backend has this card
STAND_IN_SIZES=1 | 99999x32768x16384 | cuda:0: .*vulkan:0: another backend has this card
TENSORUTILS_CUBLAS=/nonexistent | $LARGE | vulkan:0: the least
END
    equal "$(libraries tinfo -j 1 --plan $LARGE)" cuda

    tgen normal 8x8 -o a.npy
    STAND_IN_WRONG=1 fails 1 'wrong result' tmatmul --backend cuda a.npy a.npy
    plans <<<"| $LARGE | cpu: .*vulkan:0: this card has failed under CUDA"
}

# Each line lists what is left: CUDA's cards by their capability, and Vulkan's by their kind.
@test "CUDA_VISIBLE_DEVICES and Slurm bind every backend" {
    use_cuda_stand_in 9.0 8.0
    use_fake_cards ddd
    export FAULT_NVIDIA=10- FAULT_KINDS=did
    while IFS='|' read -r variables expected; do
        # shellcheck disable=SC2086
        equal "$variables:$(env $variables tinfo --devices --json --device all | jq -j '
            select(.available) | " " + (.compute_capability // .kind)')" "$variables:$expected"
    done <<'END'
| 9.0 8.0 discrete integrated discrete
CUDA_VISIBLE_DEVICES= | discrete
CUDA_VISIBLE_DEVICES=-1 FAULT_NVIDIA=102 |
CUDA_VISIBLE_DEVICES=0 | 9.0 integrated discrete
CUDA_VISIBLE_DEVICES=GPU-65656565,7,0 | 8.0 discrete discrete
CUDA_VISIBLE_DEVICES=GPU-64646464-6464 TENSORUTILS_CUDA=/nonexistent | integrated discrete
CUDA_VISIBLE_DEVICES=0 TENSORUTILS_CUDA=/nonexistent | discrete
CUDA_VISIBLE_DEVICES=1,0 TENSORUTILS_CUDA=/nonexistent | discrete integrated discrete
SLURM_JOB_ID=7 |
SLURM_JOB_ID=7 SLURM_JOB_GPUS=3 |
SLURM_JOB_ID=7 SLURM_JOB_GPUS=3 CUDA_VISIBLE_DEVICES=0 | 9.0 integrated
SLURM_JOB_ID=7 SLURM_GPUS_ON_NODE=3 | 9.0 8.0 discrete integrated discrete
END
    SLURM_JOB_ID=7 fails 1 'Slurm has given this job no GPU' tinfo --plan 2x2x2 --backend vulkan
}

@test "a small job loads no library for GPUs or BLAS, and nor does a decision against them" {
    use_cuda_stand_in
    use_fake_cards d
    cuda_inputs 2
    for job in floats bytes motion scale color blur views rays; do
        equal "$job: $(libraries cuda_job $job)" "$job: "
    done
    equal "$(libraries tinfo -j 1 --plan 1024x1024x1024)" ''
    equal "$(libraries tinfo -j 1 --plan $LARGE --select prefer-cpu)" ''
    equal "$(libraries tinfo -j 1 --plan $LARGE --gpu-threshold 2T)" ''
    equal "$(libraries cuda_job floats --select prefer-gpu)" cuda
}

@test "what is named and absent is an error, and a preference falls back" {
    tgen normal 8x8 -o a.npy
    for backend in cuda vulkan; do
        fails 1 "backend $backend is not available: ." tmatmul --backend $backend a.npy a.npy -o c.npy
        fails 1 "backend $backend is not available: ." tmatmul --device $backend:0 a.npy a.npy -o c.npy
    done
    fails 1 'backend cuda is not available' env TENSORUTILS_BACKEND=cuda tinfo --plan 2x2x2
    fails 1 'no device 0, nor any GPU' tmatmul --device 0 a.npy a.npy -o c.npy
    [[ ! -e c.npy ]]

    tmatmul --backend ref a.npy a.npy -o expected.npy
    for wish in --select=prefer-gpu --device=all '--select=threshold --gpu-threshold=1'; do
        # shellcheck disable=SC2086
        fails 0 'backend cpu .*but none is usable' tmatmul $wish --explain a.npy a.npy -o c.npy
        tcmp c.npy expected.npy
    done

    use_cuda_stand_in
    fails 1 'no device cuda:1' tmatmul --device 1 a.npy a.npy
    fails 2 'cuda:0 twice' tmatmul --device 0,cuda:0 a.npy a.npy
    fails 1 'backend cuda cannot do .*lacks the operation' tfold --backend cuda sum a.npy
}

@test "a bad setting is refused by its name" {
    while read -r option variable value; do
        fails 2 "$option: found '$value', expected" tinfo --plan 2x2x2 "$option" "$value"
        fails 2 "_$variable: found '$value', expected" \
            env "TENSORUTILS_$variable=$value" tinfo --plan 2x2x2
    done <<'END'
--backend BACKEND opencl
--select SELECT gpu
--preset PRESET training
--gpu-threshold GPU_THRESHOLD -1
--gpu-memory GPU_MEMORY 0
--gpu-overhead GPU_OVERHEAD nan
--device DEVICE 0,
--device DEVICE cpu:0
--strategy STRATEGY random
END
    fails 2 'expected devices of cuda' tinfo --plan 2x2x2 --backend cuda --device vulkan:0
    for sizes in 2x2 2x0x2 2x2x2x2 big; do
        fails 2 'expected three sizes' tinfo --plan $sizes
    done
    fails 2 'expected no file' tinfo --devices a.npy
    fails 2 'is for --plan' tinfo --dtype f16 a.npy
    fails 2 'is for files' tinfo --stats --devices
}

@test "when the one GPU fails there is one warning and the CPU goes on, unless it was named" {
    use_cuda_stand_in
    cuda_inputs 6
    cuda_job floats --backend ref >expected.tsr
    cuda_job floats --backend cuda >c.tsr

    # At its opening, and near the end.
    for call in cuDevicePrimaryCtxRetain:1 $(($(cuda_count calls) * 3 / 4)); do
        STAND_IN_LOSE=$call fails 0 'warning: .*cuda:0' cuda_job floats --select prefer-gpu -o c.tsr
        tcmp --atol 1e-5 c.tsr expected.tsr
        STAND_IN_LOSE=$call fails 1 '^tmatmul: ' cuda_job floats --backend cuda -o c.tsr
    done
}

# backends LOG: those that --explain has named, in order.
backends() { sed -E 's/^[^:]*:[^:]*: backend ([a-z]*) .*/\1/' "$1" | xargs; }

@test "a long stream moves to the GPU on the way, and a long file starts there" {
    use_cuda_stand_in
    export TENSORUTILS_ISA=portable
    calibrate cpu=1e9 blas=1e6 cuda=1e12
    tgen uniform 128x128 -o b.npy
    while IFS='|' read -r input command; do
        read -ra tool <<<"$command -j 1"
        # shellcheck disable=SC2086
        tgen uniform $input -o in.tsr
        "${tool[@]}" --backend cpu <in.tsr >expected.tsr

        "${tool[@]}" --explain < <(cat in.tsr) 2>log | tcmp --rtol 1e-5 expected.tsr
        equal "$command: $(backends log)" "$command: cpu cuda"
        tslice --records :8 in.tsr | "${tool[@]}" --explain 2>log >/dev/null
        equal "$command: $(backends log)" "$command: cpu"
    done <<'END'
16x128 --records 128 | tmatmul - b.npy
96x128 --records 200 --dtype u8 | iscale --size 64x48
96x128x3 --records 100 --dtype u8 | icolor --pixfmt gray
96x128 --records 50 | vblur --sigma 1
96x128 --records 90 --dtype u8 | vmotion --mode background --threshold 200
END

    tgen uniform 16x128 --records 128 -o in.tsr
    fails 0 'backend cuda .* for 1[0-9]{2} such records' tmatmul -j 1 --explain in.tsr b.npy

    # One record, whose length is not known until its end.
    tmatmul --backend cpu in.tsr b.npy | tcat --concat -o expected.npy
    tcat --concat in.tsr | tmatmul -j 1 --explain - b.npy 2>log | tcmp --rtol 1e-5 expected.npy
    equal "$(backends log)" 'cpu cuda'
}

@test "voxels move to the GPU too, even in the middle of a sum" {
    use_cuda_stand_in
    calibrate cpu=1e9 cuda=1e12
    tgen scene scene --cameras 2 --frames 14 --size 64x48
    tshard --frames 14 scene/*.y4m | tgather -o frames.tsr
    for method in views 'rays --accumulate'; do
        read -ra tool <<<"vvoxel -j 1 --cameras scene/cameras.json --voxel 0.25 --method $method"
        tool+=(--box '-2:2,-2:2,0:4')
        "${tool[@]}" --backend cpu frames.tsr >expected.tsr
        "${tool[@]}" --explain frames.tsr 2>log | tcmp --rtol 1e-3 expected.tsr
        equal "$method: $(backends log)" "$method: cpu cuda"
    done
}

@test "measured rates decide, and a GPU that is known to be slow is not loaded" {
    use_cuda_stand_in
    calibrate cpu=1e10 blas=2e10 cuda=1e9
    plans <<<"| 1000x1000x1000 | blas: .*predicted 101 ms; cpu 200 ms; cuda:0 2 s with start-up"
    equal "$(libraries tinfo --plan $LARGE)" blas
    calibrate cpu=1e10 blas=1.05e10 cuda=1e9
    plans <<<"| $LARGE | cpu"
    calibrate cpu=1e10 cuda=1e11
    plans <<<"| 1000x1000x1000 | cuda:0: .*predicted 22 ms"
    equal "$(tinfo -j 2 --devices --json | jq -c '[.device, .rates.f32] | select(.[1])' | xargs)" \
        '[cpu,20000000000] [cuda:0,100000000000]'
    tinfo --devices --backend cuda | grep 'measured: f32 100 GFLOP/s'

    # OpenBLAS has not been timed, and so is not taken to be spared what slows the processor.
    calibrate cpu=1e9 cuda=1e6
    plans <<<"| $LARGE | cpu"
}

# The stand-in takes a quarter of a second for each of these two jobs.
@test "a card that is slow twice in a row is no longer chosen, or even loaded" {
    use_cuda_stand_in
    export TENSORUTILS_OPENBLAS=/nonexistent
    tgen uniform 300x300 -o b.npy
    tgen uniform 16x300 --records 2 -o a.tsr
    run_slowly() { STAND_IN_DELAY=260 tmatmul -j 1 --backend cuda a.tsr b.npy -o c.tsr; }

    XDG_CACHE_HOME=$PWD/b.npy run_slowly
    run_slowly
    plans <<<"| $LARGE | cuda:0"
    run_slowly
    plans <<<"| $LARGE | cpu: the least"
    equal "$(libraries tinfo -j 1 --plan $LARGE)" ''

    # After a week it gets another chance.
    learned=$(compgen -G "$XDG_CACHE_HOME/tensorutils/learned-*")
    awk '{ $4 -= 8; print } END { print "cuda 0 f32 nonsense" }' "$learned" >old
    mv old "$learned"
    plans <<<"| $LARGE | cuda:0"
}

@test "a stale or damaged profile is ignored, and tinfo says why" {
    use_cuda_stand_in
    calibrate cpu=1e10 cuda=1e9
    profile=$XDG_CACHE_HOME/tensorutils/profile
    head -n -1 "$profile" >good
    is_ignored() {
        plans <<<"| $LARGE | cuda:0"
        tinfo --devices --backend cpu | grep "$1"
    }
    plans <<<"| $LARGE | cpu"
    CUDA_VISIBLE_DEVICES=0 is_ignored 'cards or drivers have changed'
    TENSORUTILS_OPENBLAS=./other.so is_ignored 'from another processor'

    sed -i 's/^f32 1e10/f32 2e10/' "$profile"
    is_ignored 'checksum is wrong'
    : >"$profile"
    is_ignored 'only 0 bytes'
    sed '1s/ [0-9.]* / 0.0.0 /' good | sign
    is_ignored 'another version'
    for line in 'f64 0' 'f64 nan' 'wake 1e-3' 'speed 1' 'device cuda 0 1 0 0' 'device cuda 16 1 0 0'; do
        cat good - <<<"$line" | sign
        is_ignored "damaged at line $(wc -l <good | awk '{ print $1 + 1 }')"
    done
    rm "$profile"
    mkfifo "$profile"
    is_ignored 'missing or unreadable'
}

@test "tinfo --devices gives the facts of each device, or the reason why there is none" {
    use_cuda_stand_in 8.6 7.0
    export STAND_IN_MEMORY=$((3 << 30))
    tinfo --devices --json >devices
    equal "$(jq -r '"\(.device)=\(.available)"' devices | xargs)" \
        'ref=true cpu=true blas=true cuda:0=true cuda:1=false vulkan=false'
    equal "$(jq -c 'select(.device == "cuda:0") |
        [.kind, .compute_capability, .multiprocessors, .memory, .cache, .features]' devices)" \
        '["discrete","8.6",42,3221225472,6291456,["f64","i64","tensor-cores","blas"]]'
    jq -se 'all(.available == (.reason == null))' devices

    TENSORUTILS_BACKEND=cpu tinfo --devices >text
    grep 'discrete, compute capability 8.6, 42 multiprocessors' text
    grep '3.0 GiB of memory, 6 MiB of cache' text
    grep '^cuda:1 .*unavailable: .' text
    grep '^vulkan *unavailable: .' text
    equal "$(tinfo --devices --json --device 0 | jq -r .device)" cuda:0
}

@test "tinfo --require answers by its exit status" {
    tinfo --require cpu --require blas
    fails 1 'cuda: .*; vulkan: .' tinfo --require gpu
    fails 1 'cuda: .' tinfo --require cpu --require cuda:8.0
    fails 1 'OpenBLAS is not installed' env TENSORUTILS_OPENBLAS=./none.so tinfo --require blas
    for bad in cuda: cuda:8. cuda:8.0.1 cuda:x cpu:1 gpu:1 metal; do
        fails 2 "found '$bad'" tinfo --require $bad
    done

    use_lavapipe
    tinfo --require vulkan:1.1
    fails 1 'vulkan:0: found a software device' tinfo --require gpu

    use_cuda_stand_in 7.5 8.6
    for met in gpu cuda cuda:7.5 cuda:8 cuda:8.6; do
        output=$(tinfo --require $met 2>&1)
        equal "$output" ''
    done
    fails 1 'cuda:0: found 7.5, expected at least 8.10; cuda:1: found 8.6' tinfo --require cuda:8.10
    fails 1 'expected at least 10.0' tinfo --require cuda:10
}
