#!/usr/bin/env bats
# trun on this machine: workers, strategies, --fresh, --send and its usage.
# shellcheck disable=SC2016 # scripts for `sh -c` are quoted on purpose

load lib/common
load lib/trun

@test "local workers give the same bytes as one process, in input order" {
    "${PRODUCT[@]}" <in.tsr | cat >expected.tsr
    for options in '' '-n 1' '-n 3' '-n 20' '-n 3 --fresh' '-n 3 --strategy round-robin' \
        '-n 3 --strategy first-complete' '-n 3 --strategy first-complete --fresh'; do
        # shellcheck disable=SC2086
        pv -q in.tsr | trun $options -- "${PRODUCT[@]}" 2>messages | cmp - expected.tsr
        equal "$(<messages)" ''
    done
}

@test "sharding through trun gives the unsharded result" {
    py <<'END'
import cuts, random

choose = random.Random(1)
command = "tmatmul --backend cpu - B.npy"
for case in range(18):
    kind, count = [("rows", 1), ("frames", 5)][case % 2]
    arrays = np.random.default_rng(case).integers(0, 2, (count, 9, 64)).astype("f4")
    flags = [0, tsr.OPEN, tsr.SPARSE][case % 3]
    stream = tsr.write(*[tsr.Record(each, flags=flags) for each in arrays], chunk=100)
    cut = cuts.random_cut(choose, kind, 9, 0)
    shards = cuts.shuffled(choose, run(f"tshard {cut}", stream))
    got = records(f"trun -n 3 {'--fresh' * (case >= 12)} -- {command} | tgather", shards)
    cuts.assert_same(got, records(command, stream), 0, cut)
stream = tsr.write(np.eye(3))
got = records("tshard -n 2 | trun -n 2 -- tcat --unstack | tgather", stream)
cuts.assert_same(got, records("tcat --unstack", stream), 0, "rows that become frames")
END
}

@test "a worker handles many shards, and --fresh starts a process for each" {
    copies -n 2 --strategy round-robin -- "${WORKER[@]}" log=served
    equal "$(cut -d' ' -f2 served | sort -u | wc -l)" 2
    copies -n 2 --strategy round-robin --fresh -- "${WORKER[@]}" log=fresh
    equal "$(cut -d' ' -f2 fresh | sort -u | wc -l) $(wc -l <fresh)" '8 8'
}

@test "the next shard is sent before the previous result arrives" {
    tshard -n 2 A.npy >in.tsr
    # All but the end marker must have come before anything is written.
    copies -n 1 -- sh -c 'head -c $(($0 - 64)) >held; cat held -' "$(wc -c <in.tsr)"
}

@test "a result is written while the input is still open" {
    mkfifo live
    trun -n 2 -o '%d.tsr' -- "${PRODUCT[@]}" <live 3>&- &
    {
        tshard -n 2 -i 0 A.npy
        eventually test -e 0.tsr
        tshard -n 2 -i 1 A.npy
    } >live
    wait $!
    tgather 0.tsr 1.tsr --to npy | cmp - C.npy
}

@test "thousands of tiny shards, and none at all" {
    tgen uniform 5000x2 | tshard --rows 1 >in.tsr
    copies -n 3 -- cat
    py <<<'sys.stdout.buffer.write(tsr.write())' >in.tsr
    trun -- false <in.tsr | cat >out.tsr
    cmp in.tsr out.tsr
}

@test "round-robin takes turns, and first-complete gives each shard to all" {
    copies --via env -H a,b:2 --strategy round-robin -- "${WORKER[@]}" log=log
    equal "$(sort -nk3 log | cut -d' ' -f1 | xargs)" 'a/0 b/0 b/1 a/0 b/0 b/1 a/0 b/0'
    copies --via env -H a,b --strategy first-complete -- "${WORKER[@]}" \
        a:0:touch=begun a:0:hang b:0:await=begun
}

@test "least-loaded runs a straggler again on an idle worker" {
    for options in '' --fresh; do
        rm -f stuck log
        copies -n 3 $options -- "${WORKER[@]}" log=log '*:5:once=stuck' '*:5:hang'
        (($(grep -c ' 5$' log) >= 2))
        cut -d' ' -f2 log >pids
        are_gone pids
    done
}

@test "a command that answers only at the end of its input does not hang" {
    tgen uniform 4x2 | tshard -n 4 >in.tsr
    copies -n 1 -- sh -c 'cat >all; cat all'
}

@test "--fresh restores shard marks on output in any format" {
    multiplies -n 2 --fresh -- sh -c 'tcat --to npy | tmatmul --backend cpu - B.npy'
    multiplies -n 2 --fresh -- sh -c 'tcat --to npy | tmatmul --backend cpu - B.npy --to npy'
    printf 'x,y\n1,2\n3,4\n5,6\n' >table.csv
    tshard -n 3 table.csv | trun --fresh -- sh -c 'tcat --to csv | tr 1 7' | tgather --to csv >got
    equal "$(xargs <got)" 'x,y 7,2 3,4 5,6'
}

@test "--fresh keeps frame numbers, and gives different commands different fingerprints" {
    tgen uniform 5x4x6 | tcat --unstack >frames.tsr
    tshard --frames 2 frames.tsr >in.tsr
    trun --fresh -- sh -c 'tcat --to npy | tcat --unstack' <in.tsr | tgather >got.tsr
    py <<'END'
got, expected = (tsr.read(open(name, "rb").read()) for name in ["got.tsr", "frames.tsr"])
assert [each.tags["frame"] for each in got] == [[n] for n in range(5)]
same(np.stack([each.array for each in got]), np.stack([each.array for each in expected]))
END
    tshard -n 2 -i 0 A.npy | trun --fresh -- tcat --to npy >0.tsr
    tshard -n 2 -i 1 A.npy | trun --fresh -- sh -c 'tcat --to npy' >1.tsr
    fails 1 foreign tgather 0.tsr 1.tsr
}

@test "--fresh refuses output that would not gather to the unsharded result" {
    local once=(-n 1 --fresh --retries 0 --)
    run_fails 'f32 \[64,64\] for 125 rows' "${once[@]}" \
        sh -c 'tcat --to npy >x; tmatmul --transpose-a x x'
    run_fails 'too many records' "${once[@]}" sh -c 'tcat --to npy >x; tcat x x'
    run_fails 'no bytes at all' "${once[@]}" true
    run_fails 'exited with status 3' "${once[@]}" sh -c 'cat; exit 3'
    run_fails 'more after the shard' "${once[@]}" sh -c 'cat >x; cat x x'
    tgen uniform 5x4x6 | tcat --unstack | tshard --frames 2 >in.tsr
    run_fails 'too few records' "${once[@]}" tcat --to npy
    tgen uniform 5x4x6 | tcat --unstack | tshard --frames 1 --overlap 1 >in.tsr
    run_fails 'lead-in' "${once[@]}" tcat --to npy
}

@test "--send gives a file its name and its relative path, in a folder that is then removed" {
    mkdir -p deep/er other
    mv B.npy deep/er
    printf '#!/bin/sh\nexec tmatmul --backend cpu - deep/er/B.npy\n' >other/go
    chmod +x other/go
    for options in '-n 2' '--via env -H a:2'; do
        # shellcheck disable=SC2086
        multiplies $options --send "$PWD/deep/er/B.npy" -- "${PRODUCT[@]}"
        # shellcheck disable=SC2086
        multiplies $options --send ./deep/er/B.npy --send other/go -- ./go
        equal "$(ls "$TMPDIR")" ''
    done
    cp A.npy other/B.npy
    multiplies --send deep/er/B.npy --send other/B.npy --send other/go -- ./go
    fails 2 'same name' trun --send "$PWD/deep/er/B.npy" --send "$PWD/other/B.npy" -- cat <in.tsr
    fails 1 'other: found a folder' trun --send other -- cat <in.tsr
    fails 1 'absent: cannot open' trun --send absent -- cat <in.tsr
}

@test "a host's copy is not trusted once it has been written to" {
    multiplies --via env --send B.npy -- "${PRODUCT[@]}"
    chmod u+w "$XDG_CACHE_HOME"/tensorutils/sent/*
    printf x | dd of="$(echo "$XDG_CACHE_HOME"/tensorutils/sent/*)" bs=1 seek=999 conv=notrunc
    multiplies --via env --send B.npy -- "${PRODUCT[@]}"
}

@test "a host's copy that is damaged in place is sent again, and the cache is private" {
    local cache=$XDG_CACHE_HOME/tensorutils/sent copy
    mkdir -p "$cache"
    chmod 755 "$cache"
    multiplies --via env --send B.npy -- "${PRODUCT[@]}"
    equal "$(stat -c %a "$cache")" 700
    copy=$(echo "$cache"/*)
    chmod u+w "$copy"
    dd if=/dev/zero of="$copy" bs=512 seek=2 count=1 conv=notrunc
    touch -t 200101010000 "$copy"
    multiplies --via env -n 2 --send B.npy -- "${PRODUCT[@]}"
    cmp B.npy "$copy"
}

@test "a host that takes long to check its copy does not time out" {
    mkdir bin
    printf '#!/bin/sh\nmkdir %s && sleep 4; PATH=${PATH#*:} exec cksum\n' "$PWD/once" >bin/cksum
    chmod +x bin/cksum
    copies --via "env 'PATH=$PWD/bin:$PATH'" --timeout 3 --retries 0 --send B.npy -- cat
}

@test "a copy that another host has put in a shared home is not replaced" {
    # During the upload, this wrapper of head lets the other host finish first.
    mkdir bin
    cat >bin/head <<'END'
#!/bin/sh
PATH=${PATH#*:}
for part in "$XDG_CACHE_HOME"/tensorutils/sent/*; do copy=${part%.*}; done
head "$@" | tee "$copy" && touch -t 200101010000 "$copy" && ls -i "$copy" >"$FIRST"
END
    chmod +x bin/head
    multiplies --via "env 'PATH=$PWD/bin:$PATH' 'FIRST=$PWD/first'" --send B.npy -- "${PRODUCT[@]}"
    equal "$(ls -i "$XDG_CACHE_HOME"/tensorutils/sent/*)" "$(<first)"
}

@test "a host without a writable cache still gets a sent file" {
    XDG_CACHE_HOME=$PWD/A.npy multiplies --via env --send B.npy -- "${PRODUCT[@]}"
    equal "$(ls "$TMPDIR")" ''
}

@test "a file that changes while it is being sent fails the run and is not kept" {
    run_fails 'B.npy: the file changed' --send B.npy -H a \
        --via 'sh -c "printf x | dd of=B.npy seek=1 conv=notrunc status=none; exec sh"' -- cat
    equal "$(find "$XDG_CACHE_HOME" -name '*-400')" ''
}

@test "arguments, file names and host names are not interpreted by a shell" {
    keeps_words -n 1
    keeps_words --via 'env -u {host}' -H 'a b$(touch pwned)'"'"
    copies --via 'env "AT=<{host}>" {host}=1' -H '$(x) "y' -- sh -c 'echo "$AT$TRUN_HOST" >&2; cat'
    equal "$(<messages)" 'trun: $(x) "y: <$(x) "y>$(x) "y'
    fails 2 'take for an option' trun --via 'env {host}' -H -i -- cat <in.tsr

    mkdir bin
    ln -s "$(command -v tcat)" bin/-c
    PATH=$PWD/bin:$PATH copies --via env -- -c
}

@test "a launcher may pass its arguments unchanged, or join them for any shell" {
    ln -s "$(command -v bash)" sh
    for launcher in env 'sh -c' 'bash -c "cd /; $0"' 'setsid -w' "env PATH=$PWD:$PATH"; do
        multiplies --via "${launcher//\"/\'}" -n 2 --send B.npy -- "${PRODUCT[@]}"
    done
}

@test "a host file may be written as for parallel, MPI or PBS" {
    printf '\xef\xbb\xbf# ours\r\n\r\n a:2 # fast\r\n2/b\r\nc slots=2\r\nd\r\nd' >hosts
    copies --via env --hostfile hosts --strategy round-robin -- "${WORKER[@]}" log=log
    equal "$(sort -nk3 log | cut -d' ' -f1 | xargs)" 'a/0 b/0 c/0 d/0 a/1 b/1 c/1 d/1'
    printf 'a\nb 4\n' >hosts
    fails 1 "hosts: line 2: found '4'" trun --hostfile hosts -- cat
    : >hosts
    fails 1 'found no hosts' trun --hostfile hosts -- cat
}

@test "bad usage is one line and status 2" {
    fails 2 'expected a command' trun
    fails 2 'number of slots' trun -H a:0 -- cat
    fails 2 'empty name' trun -H a,,b -- cat
    fails 2 'port belongs' trun -H a:2222 -- cat
    fails 2 'round-robin least-loaded first-complete' trun --strategy fastest -- cat
    fails 2 'only one of' trun --via env --transport ssh -- cat
    fails 2 'expected --resume' trun --trust-command -- cat
    fails 2 'has none' trun --via 'env {host}' -- cat
    fails 2 'quotes closed' trun --via 'env $(touch pwned)' -- cat
    [[ ! -e pwned ]]
}

@test "input that is not whole shards is refused, from a file and from a pipe" {
    cp in.tsr good.tsr
    refuses() {
        fails 1 "standard input: .*$1" trun -o out.tsr -- cat <in.tsr
        fails 1 "standard input: .*$1" trun -o out.tsr -- cat < <(cat in.tsr)
        [[ ! -e out.tsr ]]
    }
    cp A.npy in.tsr && refuses 'expected the start of a tensor stream'
    tcat A.npy >in.tsr && refuses 'outside any shard.*tshard'
    : >in.tsr && refuses 'no bytes'
    for size in 30 64 200 100000 -64 -1; do
        head -c $size good.tsr >in.tsr && refuses 'cut off'
    done
    cp good.tsr in.tsr
    printf x | dd of=in.tsr bs=1 seek=200 conv=notrunc && refuses 'checksum'
}
