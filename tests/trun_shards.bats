#!/usr/bin/env bats
# trun --shards, where the command finds its own input.
# shellcheck disable=SC2016 # scripts for `sh -c` are quoted on purpose

load lib/common
load lib/trun

CUT='tshard -n $TRUN_SHARDS -i $TRUN_SHARD'
JOB="$CUT A.npy | tmatmul --backend cpu - B.npy"

@test "--shards runs the command once for each shard, and reads no input" {
    for options in -n1 '-n3 --fresh' '--via env -H a,b:2 --send A.npy --send B.npy'; do
        # shellcheck disable=SC2086
        multiplies $options --shards 7 --strategy round-robin -- \
            sh -c "cat; echo \$TRUN_SHARD/\$TRUN_SHARDS >>'$PWD/log'; $JOB"
        equal "$(sort log | xargs)$(<messages)" '0/7 1/7 2/7 3/7 4/7 5/7 6/7'
        rm log
    done
    equal "$({ trun --shards 1 -- sh -c "$JOB" >out.tsr && cat; } <<<unread)" unread
    multiplies -n 2 --shards 3 --strategy first-complete -- sh -c "$JOB"
    trun --shards 5 -- sh -c "$CUT A.npy | tfold max --axis 0" <&- | tgather |
        tcmp - <(tfold max --axis 0 A.npy)
    fails 2 'at most 16777216' trun --shards 16777217 -- true
}

@test "--shards runs again a shard that fails, even after its output, or is overdue" {
    local once='[ $TRUN_SHARD != 2 ] || ! mkdir once 2>&- ||'
    for fault in 'kill -KILL $$' "{ $JOB | head -c 999; exit; }" "{ $CUT C.npy; exit 1; }"; do
        multiplies -n 1 --shards 4 -- sh -c "$once $fault; $JOB"
        logged 'shard 2 will run again'
        rmdir once
    done
    multiplies -n 2 --shards 4 -- sh -c "$once { echo \$\$ >pids; exec sleep 600; }; $JOB"
    eventually are_gone pids
    run_fails 'shard 0 failed 2 times.*no progress' -n 1 --shards 1 --retries 1 --timeout 0.1 -- \
        sleep 600
    ends_workers_on INT -n 2 --shards 2
}

@test "--shards refuses results that are not the shards of one job" {
    local once=(-n 1 --retries 0 --shards 3 -- sh -c)
    run_fails 'found shard 0, expected shard 1' "${once[@]}" 'tshard -n 3 -i 0 A.npy'
    run_fails 'found more than 3 shards' "${once[@]}" 'tshard -n 4 -i $TRUN_SHARD A.npy'
    run_fails 'found only 2 shards' "${once[@]}" 'tshard -n 2 -i $TRUN_SHARD A.npy'
    run_fails 'more after the shard' "${once[@]}" 'tshard -n 3 A.npy'
    run_fails 'no shard marks.*--fresh' "${once[@]}" 'tcat A.npy'
    run_fails 'no output for shard 1' "${once[@]}" "[ \$TRUN_SHARD = 1 ] || $CUT A.npy"
}

@test "hosts that see different data under one name are an error" {
    local hosts=(--via 'env -C {host}' -H 'a,b' --strategy round-robin --shards 4)
    mkdir a b
    for name in A.npy B.npy; do
        cp ./[AB].npy a && cp ./[AB].npy b
        multiplies "${hosts[@]}" -- sh -c "$JOB"
        tmap add 1 <$name -o b/$name
        run_fails 'from (a.*from b|b.*from a); they read different data' "${hosts[@]}" -- sh -c "$JOB"
    done
}

@test "with --shards a command may write files instead, or with --fresh any format" {
    trun --shards 3 -- sh -c "$JOB -o part\$TRUN_SHARD.tsr" >/dev/null
    tgather part?.tsr | tcmp - C.npy
    multiplies --shards 3 --fresh -- sh -c "$JOB | tcat --to npy"
    equal "$(trun --shards 3 --fresh -- sh -c 'echo $TRUN_SHARD,7' | tgather --to csv | xargs)" \
        '0,7 1,7 2,7'
    trun --shards 3 --fresh -- tgen ones 2x4x3 --dtype u8 --to png | tgather | tinfo >images
    equal "$(grep -c '^u8 \[2,4,3\]' images)" 3
}

@test "--shards with --resume reuses results until a shared file changes" {
    local before job=(--via env --resume kept --shards 3 -- sh -c "$JOB")
    multiplies "${job[@]}"
    before=$(ls -i kept)
    multiplies "${job[@]}"
    equal "$(ls -i kept)$(<messages)" "$before"
    rm "kept/${before##* }"
    multiplies "${job[@]}"
    [[ $(ls -i kept) == "$(head -n 2 <<<"$before")"$'\n'* ]]

    # Between the samples of the fingerprint, with the same size and mtime.
    tgen normal 9999x64 -o A.npy
    tmatmul --backend cpu A.npy B.npy -o C.npy
    multiplies "${job[@]}"
    touch -r A.npy old
    printf '\0\0\0\0' | dd of=A.npy bs=4 seek=$((1290000 / 4)) conv=notrunc status=none
    touch -r old A.npy
    tmatmul --backend cpu A.npy B.npy -o C.npy
    multiplies "${job[@]}"

    mkdir far
    cp ./[AB].npy far
    multiplies --via 'env -C far' "${job[@]:2}"
    logged 'A.npy is not the file of that name that trun sees; --trust-command'
    cp B.npy B0.npy
    multiplies --resume kept --shards 1 -- sh -c "${JOB/B.npy/B\$TRUN_SHARD.npy}"
    logged 'not a pipeline'
}
