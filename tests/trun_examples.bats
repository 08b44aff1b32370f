#!/usr/bin/env bats
# The examples, on the real programs: ssh, make, GNU parallel and Slurm.
# shellcheck disable=SC2016 # scripts for `sh -c` are quoted on purpose

load lib/common
load lib/slurm
load lib/sshd
load lib/trun

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
    slurm_start "$BATS_FILE_TMPDIR/slurm"
}

teardown_file() {
    sshd_stop "$BATS_FILE_TMPDIR/sshd"
    slurm_stop "$BATS_FILE_TMPDIR/slurm"
}

setup() {
    trun_setup
    EXAMPLES=$ROOT/scripts/examples
    export SSH="ssh -F $BATS_FILE_TMPDIR/sshd/ssh_config" PARALLEL_HOME=$BATS_TEST_TMPDIR
    export SLURM_CONF=$BATS_FILE_TMPDIR/slurm/slurm.conf
}

is_product() {
    py "$1" <<<'assert distance(np.load(sys.argv[1]), np.load("A.npy") @ np.load("B.npy")) < 1e-5'
}

@test "the example with plain ssh" {
    "$EXAMPLES/ssh.sh" A.npy B.npy got.npy testhost testhost2 testhost3
    is_product got.npy
    run -1 "$EXAMPLES/ssh.sh" A.npy A.npy got.npy testhost testhost2
    is_product got.npy
}

@test "the example with make" {
    make -j3 -f "$EXAMPLES/product.mk" C=here.npy SHARDS=5
    is_product here.npy
    rm here.npy.parts/3-of-5.tsr
    equal "$(make -f "$EXAMPLES/product.mk" C=here.npy SHARDS=5 | grep -c ^tshard)" 1
    make -j3 -f "$EXAMPLES/product.mk" B="$PWD/B.npy" C=there.npy SHARDS=3 \
        HOSTS='testhost testhost2'
    is_product there.npy

    # Another input is noticed even if it is older than the parts.
    tgen normal 64x32 --seed 3 -o old.npy
    touch -d 2020-01-01 old.npy
    make -j3 -f "$EXAMPLES/product.mk" B=old.npy C=here.npy SHARDS=5
    mv old.npy B.npy
    is_product here.npy
}

@test "the example with previews follows a change of size" {
    tgen uniform 16x16x3 --dtype u8 -o 'in/%d.png'
    for side in 8 4; do
        make -f "$EXAMPLES/previews.mk" IN=in SIZE="${side}x$side" SQUARE="${side}x$side"
        [[ $(tinfo previews/0.png.jpg) == "u8 [$side,$side,3]"* ]]
        [[ $(tinfo previews/photos.npy) == *"$side,$side,3]"* ]]
    done
}

@test "the example in Python finds damage in a stored stream" {
    tgen uniform 64x64 -o s.tsr
    python "$EXAMPLES/median.py" <s.tsr | tcat -o whole.npy
    dd if=/dev/zero of=s.tsr bs=512 seek=2 count=1 conv=notrunc status=none
    fails 1 damaged python "$EXAMPLES/median.py" <s.tsr
}

@test "the example with GNU parallel" {
    SHARDS=2 "$EXAMPLES/parallel.sh" A.npy B.npy got.npy 2/testhost
    is_product got.npy
    equal "$(find "$BATS_FILE_TMPDIR/sshd" -name B -o -name '*.tsr' -o -name '*.out')" ''
}

@test "the example with Slurm" {
    mkdir got.npy.parts
    touch got.npy.parts/mine
    sbatch --wait --output=messages "$EXAMPLES/slurm.sh" A.npy B.npy got.npy || cat messages
    is_product got.npy
    equal "$(<messages)" ''
    equal "$(ls got.npy.parts)" mine
}

@test "the example with a shared disk" {
    SHARDS=3 "$EXAMPLES/shared-disk.sh" A.npy B.npy got.npy \
        -F "$BATS_FILE_TMPDIR/sshd/ssh_config" -H testhost 2>messages
    is_product got.npy
    equal "$(<messages)" ''
}

@test "in an allocation, each task is a worker in a job step, and bytes pass unchanged" {
    tgen uniform 2000x1000 | tshard -n 6 >in.tsr
    salloc --quiet --ntasks=3 trun --strategy round-robin -- \
        sh -c 'echo "$TRUN_HOST/$TRUN_SLOT $SLURM_STEP_ID" >>steps; exec tcat' <in.tsr >out.tsr
    cmp in.tsr out.tsr
    equal "$(cut -d' ' -f1 steps | sort | xargs)" 'node01/0 node01/1 node01/2'
    equal "$(cut -d' ' -f2 steps | sort | xargs)" '0 1 2'
    [[ $(salloc --quiet trun --ping) == 'node01  ok'* ]]
    [[ $(salloc --quiet trun --ping -n 1) == 'local  ok'* ]]
}

@test "in an allocation, bare nodes get the tools, shards of a shared file and their cores" {
    multiplies() {
        salloc --quiet "$1" env PATH=/usr/bin:/bin "$BUILD/bin/trun" "${@:2}" <in.tsr |
            tgather | tcmp - C.npy
    }
    multiplies --ntasks=2 --send B.npy -- "${PRODUCT[@]}"
    multiplies --ntasks=1 --shards 4 -- sh -c 'echo $TRUN_THREADS >>threads
        [ $TRUN_SHARD != 2 ] || ! mkdir killed 2>&- || kill -KILL $$
        tshard -n $TRUN_SHARDS -i $TRUN_SHARD A.npy | tmatmul --backend cpu - B.npy'
    equal "$(xargs <threads)" '1 1 1 1 1'
}

@test "in an allocation, a crash is retried and an interrupt leaves no step behind" {
    salloc --quiet --ntasks=2 --no-shell
    SLURM_JOB_ID=$(squeue --noheader --states=running --format=%i)
    export SLURM_JOB_ID SLURM_JOB_NODELIST=node01 SLURM_TASKS_PER_NODE=2
    copies --strategy round-robin -- "${WORKER[@]}" '*:3:once=crashed' '*:3:crash'
    logged 'warning: node01: .*shard 3 will run again'
    ends_workers_on INT
    scancel "$SLURM_JOB_ID"
}
