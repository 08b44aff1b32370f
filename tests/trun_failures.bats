#!/usr/bin/env bats
# trun when workers, hosts, readers and disks fail, and the bounds on what it holds.
# shellcheck disable=SC2016 # scripts for `sh -c` are quoted on purpose

load lib/common
load lib/trun

TWO=(--via env -H 'bad,good')

@test "a crash halfway through a result sends the shard elsewhere" {
    for options in --strategy={round-robin,least-loaded,first-complete} --fresh; do
        rm -f met
        echoes "${TWO[@]}" "$options" -- \
            "${WORKER[@]}" 'bad:*:touch=met' 'bad:*:crash' 'good:*:await=met'
        [[ $options != *robin ]] || says 'warning: bad: .*status 137; shard 0 will run again'
    done
    echoes -n 1 -- "${WORKER[@]}" '*:3:once=crashed' '*:3:crash'
    says 'warning: local: .*signal 9.*shard 3 will run again'
}

@test "a damaged, doubled or misnumbered result never reaches the output" {
    local -A complaints=([garbage]='oops' [double]='found (shard 2|more shards)'
        [renumber]='found shard 3, expected shard 2' [miscount]='close says')
    for fault in "${!complaints[@]}"; do
        echoes "${TWO[@]}" --strategy round-robin -- "${WORKER[@]}" "bad:2:$fault"
        says "warning: bad: the output of .*${complaints[$fault]}"
    done
}

@test "a command that writes no shards is pointed to --fresh" {
    gives_up 'NUMPY.*--fresh' -n 1 --retries 0 -- sh -c 'cat A.npy; exec cat'
    gives_up 'ended without a whole result' -n 1 -- true
    gives_up 'closed its output' -n 1 --retries 0 -- sh -c 'exec sleep 600 >&-'
}

@test "a shard that fails everywhere fails the run, with the host and its last lines" {
    gives_up '^trun: shard 4 failed 3 times, last: [ab]: .*status 137: .*two \| three' \
        --via env -H a,b --retries 2 --strategy round-robin -- \
        "${WORKER[@]}" log=log '*:4:say='{one,two,three} '*:4:crash'
    equal "$(grep ' 4$' log | cut -c1 | head -n 2 | xargs) $(grep -c ' 4$' log)" 'a b 3'
    says '^trun: a: one$'
    says '^trun: b: one$'
    for options in --strategy={least-loaded,first-complete} --fresh --retries=0; do
        gives_up 'shard 4 failed' --via env -H a,b "$options" -- "${WORKER[@]}" '*:4:crash'
    done
}

@test "many bad hosts do not use up a shard's retries" {
    tshard -n 40 A.npy >in.tsr
    echoes --via env -H a,b,c,d,good --strategy round-robin -- \
        sh -c '[ "$TRUN_HOST" = good ] && exec cat'
    says 'giving up on this host'
}

@test "a host that cannot be reached costs a shard no retry" {
    local launcher="sh -c '[ \$0 = good ] && exec sh; echo no route >&2; exit 9' {host}"
    echoes --via "$launcher" -H bad:2,good --retries 0 --strategy round-robin -- cat
    says '^trun: bad: no route$'
    gives_up 'no host is left: .*cannot connect: .*status 9: no route' \
        --via "$launcher" -H bad,worse --retries 1 -- cat
    gives_up 'cannot run absent' --via absent -- cat
    echoes --via "sh -c 'mkdir tried || exec sh; exit 1'" -- cat
}

@test "--timeout ends a connection that hangs, and a command that makes no progress" {
    gives_up 'a: timed out: no answer within 0.2 s' -H a --timeout 0.2 \
        --via "sh -c 'echo \$\$ >pids; exec sleep 600'" -- cat
    are_gone pids
    gives_up 'failed 2 times.*no progress for 0.2 s' -n 1 --retries 1 --timeout 0.2 -- sleep 600
    echoes -n 1 --timeout 2 --retries 99 -- "${WORKER[@]}" '*:3:once=stuck' '*:3:hang'
    says 'timed out.*shard 3 will run again'
}

@test "a host without the toolkit, or without the command, is told apart" {
    local bare=(--via 'env PATH=/usr/bin:/bin' -H bare)
    gives_up 'bare: .*tensorutils is not installed' "${bare[@]}" -- tcat
    gives_up 'bare: .*tensorutils is not installed' "${bare[@]}" -- sh -c 'tcat | tcat'
    gives_up 'absent: not found$' --via env -- absent
    gives_up 'local: cannot run absent' -- absent
    echoes "${bare[@]}" -- cat

    run -1 trun --ping "${bare[@]}" -n 1
    equal "${lines[0]}" \
        "bare   reachable, $(nproc) cores, but tensorutils is not installed or not on PATH"
    [[ ${lines[1]} == "local  ok, tensorutils $(trun --version | cut -d' ' -f3), $(nproc) core"* ]]
}

@test "a command that fails after its last result fails the run only if it always does" {
    gives_up 'after its last result: sh exited with status 3' -n 2 -- sh -c 'cat; exit 3'
    echoes "${TWO[@]}" --strategy round-robin -- sh -c 'cat; [ "$TRUN_HOST" = good ]'
    says 'warning: bad: after its last result'
}

@test "messages carry their host's name, however many or long, and a banner is one of them" {
    echoes --via "sh -c 'echo Welcome; printf prompt; exec sh'" -H a -- \
        sh -c 'seq 30000 >&2; cat; head -c 3000 /dev/zero | tr "\0" x >&2'
    # The banner and the numbers come by two pipes, each in its own order.
    equal "$(grep -vE '^trun: a: ([0-9]+|x+)$' messages | xargs)" 'trun: a: Welcome trun: a: prompt'
    grep -E '^trun: a: [0-9]+$' messages | cmp - <(seq -f 'trun: a: %g' 30000)
    equal "$(tr -cd x <messages | wc -c)" 3000
}

@test "a signal leaves no process behind" {
    for signal in INT TERM HUP; do leaves_nothing "$signal" -n 2; done
    for signal in INT USR1; do leaves_nothing "$signal" --via env -n 2 --send B.npy; done
    leaves_nothing KILL --via env -n 2 --send B.npy
    leaves_nothing INT --via "sh -c 'sh; exit'" -n 2 --send B.npy
    eventually rmdir "$TMPDIR"
}

@test "a worker that ignores SIGTERM is killed" {
    for options in -n1 --via=env; do
        gives_up 'timed out' "$options" --retries 0 --timeout 1 -- \
            sh -c 'trap "" TERM; echo $$ >pids; exec sleep 600'
        eventually are_gone pids
    done
}

@test "a closed pipe ends it quietly, and a full disk loudly" {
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

@test "the input is held back while nobody reads, and nothing is lost to a reader that splices" {
    tgen uniform 32000x1000 | tshard -n 128 | cat >in.tsr
    stands_still() {
        awk '/^pos/ { print $2 }' /proc/self/fdinfo/5 >>taken
        has_lines taken 10 && (($(tail -n 10 taken | uniq | wc -l) == 1))
    }
    # The reader shares the place in the file with dd, and starts once that no longer moves.
    exec 5<in.tsr
    dd bs=64K status=none <&5 | trun -n 2 -- cat | { eventually stands_still && pv -q; } |
        cmp - in.tsr
    (($(tail -n 1 taken) < 64000000))
}

@test "large results of small shards do not pile up behind a straggler" {
    tgen ones 4200000 -o wide.npy
    tgen uniform 20x1 | tshard --rows 1 | trun -n 2 --fresh -o /dev/null -- sh -c '
        cat >"shard$$" && cksum <"shard$$" >>log
        if mkdir stuck 2>/dev/null; then exec sleep 600; fi
        exec tmap mul wide.npy <"shard$$"'
    # It ran again before the last shard was begun.
    (($(head -n 20 log | sort -u | wc -l) < 20))
}

@test "many workers fit a low soft limit on descriptors, and a hard one is named" {
    tshard -n 200 A.npy >in.tsr
    (ulimit -Sn 64 && echoes -n 64 -- cat)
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
        gives_up 'status 1' --via ./launcher -n 1 --retries 0 -- false
    done
}
