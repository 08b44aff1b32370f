#!/usr/bin/env bats
# trun when workers, hosts, readers and disks fail, and its limits on memory and disk space.
# shellcheck disable=SC2016 # scripts for `sh -c` are quoted on purpose

load lib/common
load lib/trun

TWO=(--via env -H 'bad,good')

@test "a crash halfway through a result sends the shard elsewhere" {
    for options in --strategy={round-robin,least-loaded,first-complete} --fresh; do
        rm -f met
        copies "${TWO[@]}" "$options" -- \
            "${WORKER[@]}" 'bad:*:touch=met' 'bad:*:crash' 'good:*:await=met'
        [[ $options != *robin ]] || logged 'warning: bad: .*status 137; shard 0 will run again'
    done
    copies -n 1 -- "${WORKER[@]}" '*:3:once=crashed' '*:3:crash'
    logged 'warning: local: .*signal 9.*shard 3 will run again'
}

@test "a damaged, duplicated or misnumbered result never reaches the output" {
    local -A expected=([garbage]='oops' [double]='found (shard 2|more shards)'
        [renumber]='found shard 3, expected shard 2' [miscount]='close says')
    for fault in "${!expected[@]}"; do
        copies "${TWO[@]}" --strategy round-robin -- "${WORKER[@]}" "bad:2:$fault"
        logged "warning: bad: the output of .*${expected[$fault]}"
    done
}

@test "a command that writes no shards gets a message that suggests --fresh" {
    run_fails 'NUMPY.*--fresh' -n 1 --retries 0 -- sh -c 'cat A.npy; exec cat'
    run_fails 'ended without a whole result' -n 1 -- true
    run_fails 'closed its output' -n 1 --retries 0 -- sh -c 'exec sleep 600 >&-'
}

@test "a shard that fails everywhere fails the run, with the host and its last lines" {
    run_fails '^trun: shard 4 failed 3 times, last: [ab]: .*status 137: .*two \| three' \
        --via env -H a,b --retries 2 --strategy round-robin -- \
        "${WORKER[@]}" log=log '*:4:say='{one,two,three} '*:4:crash'
    equal "$(grep ' 4$' log | cut -c1 | head -n 2 | xargs) $(grep -c ' 4$' log)" 'a b 3'
    logged '^trun: a: one$'
    logged '^trun: b: one$'
    for options in --strategy={least-loaded,first-complete} --fresh --retries=0; do
        run_fails 'shard 4 failed' --via env -H a,b "$options" -- "${WORKER[@]}" '*:4:crash'
    done
}

@test "many bad hosts do not use up a shard's retries" {
    tshard -n 40 A.npy >in.tsr
    copies --via env -H a,b,c,d,good --strategy round-robin -- \
        sh -c '[ "$TRUN_HOST" = good ] && exec cat'
    logged 'giving up on this host'
}

@test "a host that cannot be reached does not use up a shard's retries" {
    local launcher="sh -c '[ \$0 = good ] && exec sh; echo no route >&2; exit 9' {host}"
    copies --via "$launcher" -H bad:2,good --retries 0 --strategy round-robin -- cat
    logged '^trun: bad: no route$'
    run_fails 'no host is left: .*cannot connect: .*status 9: no route' \
        --via "$launcher" -H bad,worse --retries 1 -- cat
    run_fails 'cannot run absent' --via absent -- cat
    copies --via "sh -c 'mkdir tried || exec sh; exit 1'" -- cat
}

@test "--timeout ends a connection that hangs, and a command that makes no progress" {
    run_fails 'a: timed out: no answer within 0.2 s' -H a --timeout 0.2 \
        --via "sh -c 'echo \$\$ >pids; exec sleep 600'" -- cat
    are_gone pids
    run_fails 'failed 2 times.*no progress for 0.2 s' -n 1 --retries 1 --timeout 0.2 -- sleep 600
    copies -n 1 --timeout 2 --retries 99 -- "${WORKER[@]}" '*:3:once=stuck' '*:3:hang'
    logged 'timed out.*shard 3 will run again'
}

@test "a command that is refused or not found fails the run at once, with its message once" {
    # refused PATTERN SCRIPT: none of three workers starts it twice.
    refused() {
        : >starts
        run_fails "$1" "${where[@]}" -- sh -c "echo >>starts; $2"
        equal "$(grep -cE -- "$1" messages)" 1
        run ! grep warning messages
        (($(wc -l <starts) <= 3))
    }
    local where
    for options in -n3 '--via env -H a,b:2' '-n3 --shards 8'; do
        read -ra where <<<"$options"
        refused 'tmatmul: .*--oops.*see --help' 'tmatmul --oops'
        refused 'tmap: .*see --help' 'tmap oops | tcat'
        refused 'absent: .*not found$' 'absent | tcat'
        refused 'status 2: the reason$' 'echo usage >&2; echo the reason >&2; exit 2'
        equal "$(grep -c usage messages)" 1
    done
    fails 1 '^trun: local: .*--oops' trun -n 3 --fresh -- tmatmul --oops <in.tsr
    fails 1 '^trun: [ab]: .*absent: not found$' trun --via env -H a,b -- absent <in.tsr
    fails 1 '^trun: local: cannot run absent' trun -n 3 -- absent <in.tsr
    fails 1 'status 126: .*A.npy' trun --via env -- ./A.npy <in.tsr
}

@test "a login's complaint, and status 2 after a result, are not taken for a refusal" {
    copies --via "sh -c 'module load; exec sh'" -- sh -c 'mkdir failed 2>&- || exec cat; exit 1'
    logged 'module: not found'
    trun -n 1 --shards 2 -- sh -c '[ $TRUN_SHARD = 1 ] && mkdir panic && exit 2
        tshard -n 2 -i $TRUN_SHARD A.npy' | tgather | tcmp - A.npy
}

@test "a command that fails after its last result fails the run only if it always does" {
    run_fails 'after its last result: sh exited with status 3' -n 2 -- sh -c 'cat; exit 3'
    copies "${TWO[@]}" --strategy round-robin -- sh -c 'cat; [ "$TRUN_HOST" = good ]'
    logged 'warning: bad: after its last result'
}

@test "all messages, long ones and login banners too, get their host's name" {
    copies --via "sh -c 'echo Welcome; printf prompt; exec sh'" -H a -- \
        sh -c 'seq 30000 >&2; cat; head -c 3000 /dev/zero | tr "\0" x >&2'
    # The banner and the numbers come by two pipes, each in its own order.
    equal "$(grep -vE '^trun: a: ([0-9]+|x+)$' messages | xargs)" 'trun: a: Welcome trun: a: prompt'
    grep -E '^trun: a: [0-9]+$' messages | cmp - <(seq -f 'trun: a: %g' 30000)
    equal "$(tr -cd x <messages | wc -c)" 3000
}

@test "a signal leaves no process behind" {
    for signal in INT TERM HUP; do ends_workers_on "$signal" -n 2; done
    for signal in INT USR1; do ends_workers_on "$signal" --via env -n 2 --send B.npy; done
    ends_workers_on KILL --via env -n 2 --send B.npy
    ends_workers_on INT --via "sh -c 'sh; exit'" -n 2 --send B.npy
    eventually rmdir "$TMPDIR"
}

@test "a worker that ignores SIGTERM is killed" {
    for options in -n1 --via=env; do
        run_fails 'timed out' "$options" --retries 0 --timeout 1 -- \
            sh -c 'trap "" TERM; echo $$ >pids; exec sleep 600'
        eventually are_gone pids
    done
}

@test "a closed pipe ends trun without a message, and a full disk with one" {
    tgen zeros 4000x1000 | tshard -n 16 >in.tsr
    cut_short() { trun -- sh -c 'echo $$ >>pids; exec cat' <in.tsr 2>messages | head -c 1 >byte; }
    run -141 cut_short
    equal "$(<messages)" ''
    are_gone pids
    fails 1 '/dev/full: .*No space' trun -o /dev/full -- cat <in.tsr
    fails 1 'TMPDIR.*too large' bash -c 'ulimit -f 100; trun -- cat <in.tsr'
    TMPDIR=absent fails 1 'absent: .*TMPDIR' trun -- cat <in.tsr
}

@test "memory stays small with shards larger than it" {
    needs_plain_build
    for options in -n2 --fresh; do
        tgen uniform 40000x1000 | tshard -n 2 |
            within_megabytes 40 trun "$options" -- cat | tgather | tcmp - <(tgen uniform 40000x1000)
    done
}

@test "a blocked reader stops the input, and a reader that splices loses nothing" {
    tgen uniform 32000x1000 | tshard -n 128 | cat >in.tsr
    has_stalled() {
        awk '/^pos/ { print $2 }' /proc/self/fdinfo/5 >>taken
        has_lines taken 10 && (($(tail -n 10 taken | uniq | wc -l) == 1))
    }
    # The reader shares dd's file offset, and starts once that stops advancing.
    exec 5<in.tsr
    dd bs=64K status=none <&5 | trun -n 2 -- cat | { eventually has_stalled && pv -q; } |
        cmp - in.tsr
    (($(tail -n 1 taken) < 64000000))
}

@test "large results of small shards do not accumulate behind a slow shard" {
    tgen ones 4200000 -o wide.npy
    tgen uniform 20x1 | tshard --rows 1 | trun -n 2 --fresh -o /dev/null -- sh -c '
        cat >"shard$$" && cksum <"shard$$" >>log
        if mkdir stuck 2>/dev/null; then exec sleep 600; fi
        exec tmap mul wide.npy <"shard$$"'
    # It ran again before the last shard was begun.
    (($(head -n 20 log | sort -u | wc -l) < 20))
}

@test "a low soft limit on descriptors is raised, and a low hard limit is reported" {
    tshard -n 200 A.npy >in.tsr
    (ulimit -Sn 64 && copies -n 64 -- cat)
    equal "$(<messages)" ''
    ulimit -n 64
    fails 1 'ulimit -n 64, expected 208 or more for 64 workers: Too many' trun -n 64 -- cat <in.tsr
    fails 1 'ulimit -n 64, expected 208' trun --ping --via env -H "$(seq -s , 64)"
}

@test "a command that fails at once leaves nothing that holds its connection open" {
    # Like sshd, this launcher lasts until nobody holds standard error.
    cat >launcher <<'END'
#!/usr/bin/env bash
set -o pipefail
{ setsid -w "$@" 2>&1 >&3 | cat >&2; } 3>&1
END
    chmod +x launcher
    for _ in {1..50}; do
        run_fails 'status 1' --via ./launcher -n 1 --retries 0 -- false
    done
}
