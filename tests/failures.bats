#!/usr/bin/env bats
# A failure anywhere in a pipeline fails its last tool, whatever the format between them.

load lib/common

LINE=$'"\x18tensorutils: a tool failed, so this output is incomplete'

# last_fails PATTERN PIPELINE: without pipefail it exits 1, and its last message matches.
last_fails() {
    run --separate-stderr -1 bash -c "$2"
    grep -qE "$1" <<<"${stderr-}" || equal "${stderr-}" "$1"
}

@test "a truncated video fails vtrack, and the old output files are kept" {
    tgen scene s --frames 40 --size 320x240
    truncate -s 2000000 s/cam01.y4m
    echo old | tee t.csv >t.svg
    last_fails '^vtrack: .*before this one failed' \
        'vmotion --mode three s/*.y4m | vvoxel --cameras s/cameras.json | vpeaks | vtrack --plot t.svg -o t.csv'
    equal "$(cat t.csv t.svg)" $'old\nold'
}

@test "a writer that is killed between two records is noticed in any format, through FIFOs too" {
    tgen uniform 16x16 --dtype u8 --records 3 -o frames.tsr
    tgen zeros 4x4x4 -o grid.tsr
    py <<'END'
import os, select, subprocess
os.mkfifo("fifo")
for source, writer, reader in [("grid", "vpeaks", "vtrack"), ("frames", "tcat --to csv", "tcat"),
                               ("frames", "tcat --to y4m", "tcat"),
                               ("frames", "tcat --to raw", "tcat --raw u8:16x16")]:
    for named in False, True:
        first = subprocess.Popen(f"exec {writer}" + " -o fifo" * named, shell=True, bufsize=0,
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        pipe = open("fifo", "rb") if named else first.stdout
        first.stdin.write(run(f"tcat {source}.tsr")[:-64])
        # The reader starts only once the writer has written and died.
        assert select.select([pipe], [], [], 100)[0]
        first.kill(), first.wait()
        last = subprocess.run(f"{reader} -o out.tsr".split(), stdin=pipe, stderr=subprocess.PIPE)
        assert last.returncode == 1 and b"before this one failed" in last.stderr, (writer, last)
        assert not os.path.exists("out.tsr") and not os.stat("fifo").st_mode & 0o1000
        pipe.close()
END
}

@test "one of several writers that fails before its first record is noticed, in any format" {
    for i in 1 2 3; do tgen uniform 16x16 --dtype u8 -o "$i.jpg"; done
    for bad in 1 2 3; do
        mv "$bad.jpg" good && head -c 200 good >"$bad.jpg"
        for format in tsr csv y4m npy pnm raw; do
            reader="tcat -o b.tsr" && [[ $format == raw ]] && reader+=' --raw u8:16x16'
            last_fails '^tcat: .*before this one failed' "ls *.jpg | xargs -n 1 tslice : --to $format | $reader"
            [[ $format == raw ]] ||
                last_fails '^tcat: .*before this one failed' "ls *.jpg | xargs -n 1 tslice : --to $format | cat | $reader"
        done
        mv good "$bad.jpg"
    done
    [[ ! -e b.tsr ]]
    printf '%s\n' ./*.jpg | xargs -P 3 -n 1 tcat --to csv | tcat -o b.npy
    equal "$(tinfo b.npy)" 'f64 [48,16] source=b.npy'
}

@test "a usage error in one of several writers is noticed, and leaves its output empty" {
    last_fails 'before this one failed' '{ tgen eye 2; tgen eye 2 --oops; tgen eye 2; } | tcat -o a.npy'
    last_fails 'before this one failed' '{ tgen eye 2 | tshard -n 1; tshard --oops; } | trun -n 1 -- cat >/dev/null'
    equal "$(tgen eye 2 --oops 2>/dev/null | wc -c) $(tgen eye 2>/dev/null | wc -c)" '0 0'
}

@test "a tool that writes to a file, or writes no data, does not set the pipe flag" {
    { tcat missing -o x.npy || tcmp missing missing || tgen eye 2; } 2>/dev/null | tcat -o a.npy
}

@test "text output of a failed tool ends with a failure line that no reader accepts" {
    tgen ones 4x2 -o A.npy
    last_fails '^tcat: standard input: .*before this one failed' \
        'tcat A.npy missing.npy --to csv | cat | tcat -o o.npy'
    run -1 sh -c 'tcat A.npy missing.npy >x.csv'
    equal "$(tail -n 2 x.csv)" "1,1"$'\n'"$LINE"
    fails 1 'x.csv: .*before this one failed' tcat x.csv --columns 2 -o o.npy
    py <<'END'
import csv
for read, error in ((lambda: np.loadtxt("x.csv", delimiter=","), ValueError),
                    (lambda: list(csv.reader(open("x.csv"), strict=True)), csv.Error)):
    try:
        read()
    except error:
        continue
    raise AssertionError(error)
END
    equal "$(tcat A.npy --to csv | cat)" $'1,1\n1,1\n1,1\n1,1'
}

@test "text output of a tool that a signal ends also gets the failure line" {
    py <<'END'
import subprocess
tool = subprocess.Popen("tcat --to csv".split(), bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
tool.stdin.write(tsr.write(np.ones((1, 2)))[:-64])
assert tool.stdout.read(4) == b"1,1\n"
tool.terminate()
assert tool.stdout.read().startswith(b'"\x18tensorutils') and tool.wait() == -15
END
}

@test "the failure line is not added to raw output, a started stream, or an unwritten >> file" {
    tgen ones 2 -o a.npy
    tgen ones 2 -o all.csv
    run -1 sh -c 'tcat a.npy missing --to raw >raw; tcat a.npy missing >stream; tcat missing >>all.csv'
    equal "$(wc -c <raw) $(($(wc -c <stream) % 64)) $(xargs <all.csv)" '8 0 1 1'
}

@test "a failure on a FIFO does not affect its next use" {
    mkfifo fifo
    for writer in 'tgen eye 2 --to csv' 'echo 1'; do
        cat fifo >/dev/null 3>&- &
        run -1 sh -c 'tcat missing >fifo'
        wait $!
        [[ -k fifo ]]
        $writer >fifo 3>&- &
        tcat fifo -o a.npy
        wait $!
        [[ ! -k fifo ]]
    done
}

@test "a random pipeline with one stage killed at a random moment gives the whole result or fails" {
    tgen normal 4x4 --dtype f64 -o b.npy
    py <<<'import broken_pipelines; assert broken_pipelines.check_kills(1, pipelines=24, kills=5) > 0'
}

@test "a random pipeline whose tsr or npy input is cut at a random byte fails" {
    tgen normal 4x4 --dtype f64 -o b.npy
    py <<<'import broken_pipelines; broken_pipelines.check_cuts(2, pipelines=10, cuts=6)'
}

@test "a saved zip file that ends with the failure line is refused, as it is from a pipe" {
    tgen uniform 2x2 -o a.npz
    { tcat missing.npy || true; } | cat >>a.npz
    fails 1 'a program before this one failed' tcat a.npz
}
