#!/usr/bin/env bats
# What every tool does: options, output files, signals and messages.

load lib/common

# stall ARG...: starts `tcat ARG...` as $pid, and returns once it has read part of a stream.
stall() {
    mkfifo "$TMPDIR/fifo"
    env --default-signal tcat "$@" <"$TMPDIR/fifo" 3>&- &
    pid=$!
    exec 5>"$TMPDIR/fifo"
    rm "$TMPDIR/fifo"
    head -c 3000000 <(tgen ones 1000000) >&5
}

@test "every tool has help with examples, and a version" {
    for source in "$ROOT"/cmd/*; do
        tool=$(basename "$source" .c)
        [[ $tool != tensorutils ]] || continue
        echo "$tool"
        "$tool" --help >usage
        grep -q "^Usage: $tool " usage
        grep -A 9 '^Examples:' usage | grep -q "$tool "
        [[ $("$tool" --version) == "$tool (tensorutils) "[0-9]* ]]
        fails 2 "^$tool: .*--hel\b" "$tool" --hel
        tensorutils "$tool" --help | cmp - usage
        tensorutils --help | grep -x "  $tool"
    done
}

@test "tensorutils runs the tool that its first argument names" {
    tensorutils tgen eye 4 | tensorutils tshard -n 2 | tensorutils trun -n 2 -- tcat |
        tensorutils tgather | tcmp - <(tgen eye 4)
    [[ $(tensorutils --version) == 'tensorutils '[0-9]* ]]
    fails 1 '^tcat: absent: .*No such file' tensorutils tcat absent
    fails 2 '^tensorutils: expected the name of a tool' tensorutils
    fails 2 "^tensorutils: found 'cat', expected the name of a tool" tensorutils cat
    fails 1 'No space left' sh -c 'tensorutils --help >/dev/full'
}

@test "a copy of a tool works alone, and a link to a tool may have any name" {
    mkdir links
    cp "$BUILD"/bin/{tgen,tensorutils} .
    ln -s "$BUILD/bin/tgen" links/first
    ln -s first links/second
    for command in ./tgen links/second './tensorutils tgen' "env PATH=$PWD/links second"; do
        equal "$($command ones 1 --to csv)" "$(tgen ones 1 --to csv)"
    done
    fails 1 'cannot run .*/trun: No such file' ./tensorutils trun --version
    mv tensorutils trun
    fails 1 'does not contain trun' ./trun --version
}

@test "options follow GNU habits" {
    tgen eye 4 -o ./-a.npy
    tcat ./-a.npy --dtype=u8 -j2 -oone.npy
    tcat --reshape -1,4 --dtype u8 --output two.npy -- -a.npy
    cmp one.npy two.npy
    fails 2 'dtype.*(needs|expected)' tcat --dtype
    fails 2 'stack' tcat --stack=yes
    fails 2 "option '-é'" tcat -é
    fails 1 'xxx: cannot open: File name too long' tcat "$(printf 'x%.0s' {1..3000})"
    equal "$(tgen ones 1 | tmap clip -Inf -.5 --to csv)" -0.5
    for count in 0 -1 2x 1.5 '' 99999999999999999999; do
        fails 2 "found '$count'" tshard -n "$count"
    done
}

@test "the format comes from content on the way in, and from --to or the extension on the way out" {
    tgen eye 3 -o A.NPY
    tcat A.NPY --to safetensors -o misnamed.npy
    tcmp misnamed.npy <(cat A.NPY)
    equal "$(tinfo misnamed.npy)" 'f32 [3,3] name=A source=misnamed.npy'
    fails 2 'xyz' tcat A.NPY -o a.xyz
    fails 2 'xyz' tcat A.NPY --to xyz
    fails 1 '^tcat: absent: .*No such file' tcat absent
    fails 1 'no bytes' tcat /dev/null
    fails 1 'absent' tcat $'absent\nline'
}

@test "patterns write a file a record" {
    tgen normal 2 --records 3 -o all.tsr
    tcat all.tsr -o 'out/%03d.npy'
    tcat out/00?.npy -o 'out/{name}-%%.tsr'
    equal "$(echo out/*)" "$(echo out/00{0,1,2}{-%.tsr,.npy})"
    tcat out/*.tsr | tcmp - all.tsr
    fails 1 'all.npy' tcat all.tsr -o '{name}.npy'
}

@test "a frame that gets a file to itself is written as it is, and a clip or a shard as a stack" {
    mkdir photos
    tgen ones 1x2x3 --dtype u8 | tcat --unstack -o clip.tsr
    tcat clip.tsr -o photos/cat.png
    tcat clip.tsr -o record%d.npy
    tcat photos clip.tsr -o '{name}.npy'
    tshard --frames 1 clip.tsr -o shard%d.npy
    equal "$(tinfo record0.npy cat.npy clip.npy shard0.npy | cut -d' ' -f2 | xargs)" \
        '[2,3] [2,3] [1,2,3] [1,2,3]'
}

@test "--skip-bad names and skips what cannot be read, and nothing of it gets out" {
    tgen normal 100x100 -o good.npy
    head -c 30000 good.npy >short.npy
    fails 1 'short.npy' tcat good.npy short.npy good.npy -o out.npy
    fails 0 'short.npy' tcat --skip-bad good.npy short.npy good.npy -o out.npy
    tcat --stack good.npy good.npy | tcmp - out.npy
}

@test "files that no tool reads are named, with a way out" {
    py <<'END'
import bz2, gzip, lzma, pickle, zipfile
zipfile.ZipFile("model.pt", "w").writestr("model/data.pkl", pickle.dumps(np.eye(3)))
assert "no npy array" in refused("tinfo model.pt")
for pack, advice in (gzip.compress, "zcat"), (lzma.compress, "xzcat"), (bz2.compress, "bzcat"):
    assert f"through {advice}" in refused("tinfo", pack(b"1,2\n3,4\n"))
for protocol in range(2, 6):
    assert "pickle format" in refused("tinfo", pickle.dumps(np.eye(3), protocol))
for kind in "nrrd", "ply":
    assert f"{kind.upper()} format" in refused(f"tgen ones 2x2x2 --to {kind} | tcat")
assert "image_file" in refused("tcat", b'[{"a": 1}, {"a": 2}]')
assert "cut off" in refused("tcat", b"\x80\2\0\0\0\0\x80\x3f")  # a voxelbin grid of 640
assert array("tcat", b"PAR1,BZh\n1,2\n").tolist() == [[1, 2]]
END
}

@test "input and output may be one file, which keeps its mode and its links" {
    tgen normal 600x600 -o a.npy
    tmatmul a.npy a.npy -o expected.npy
    chmod 640 a.npy
    ln -s a.npy link.npy
    tmatmul a.npy a.npy -o link.npy
    cmp a.npy expected.npy
    equal "$(stat -c %a a.npy) $(readlink link.npy)" '640 a.npy'
}

@test "FIFOs and devices are written in place" {
    mkfifo pipe.npy
    tgen eye 3 -o pipe.npy 3>&- &
    tcmp pipe.npy <(tgen eye 3)
    wait $!
    [[ -p pipe.npy ]]
    tgen eye 3 -o /dev/stdout | tcmp - <(tgen eye 3)
}

@test "a full disk is an error, and the old output survives" {
    tgen ones 1000x1000 -o a.npy
    tshard -n 2 a.npy -o shards.tsr
    echo old >out.npy
    for command in 'tcat a.npy' 'tmatmul a.npy a.npy' 'tgather shards.tsr' 'tgen ones 1000000'; do
        read -ra words <<<"$command"
        fails 1 '/dev/full: .*No space left' "${words[@]}" -o /dev/full
        (ulimit -f 1000 && fails 1 'out.npy: .*too large' "${words[@]}" -o out.npy)
    done
    fails 1 'No space left' sh -c 'tinfo a.npy >/dev/full'
    fails 1 'absent/out.npy' tcat a.npy -o absent/out.npy
    equal "$(cat out.npy) $(echo ./* .[!.]*)" 'old ./a.npy ./out.npy ./shards.tsr .[!.]*'
}

@test "a signal leaves the old output and no litter" {
    echo old >out.npy
    for signal in INT TERM HUP USR1 KILL; do
        stall -o out.npy
        kill -s "$signal" "$pid"
        status=0
        wait "$pid" || status=$?
        equal "$(kill -l "$status") $(ls -A) $(cat out.npy)" "$signal out.npy old"
    done
}

@test "a parent that ignores SIGCHLD does no harm" {
    tgen uniform 16x16 --dtype u8 --records 3 | env --ignore-signal=CHLD tcat -o a.mkv --codec ffv1
    env --ignore-signal=CHLD tcmp a.mkv <(tgen uniform 16x16 --dtype u8 --records 3)
}

@test "a kill upstream fails the last tool, and the old output survives" {
    echo old >out.npy
    mkfifo "$TMPDIR/next"
    fails 1 'cut off' tcat "$TMPDIR/next" -o out.npy 3>&- &
    last=$!
    stall -o "$TMPDIR/next"
    kill -KILL "$pid"
    wait "$last"
    equal "$(ls -A) $(cat out.npy)" 'out.npy old'
}

@test "a closed pipe ends a tool quietly" {
    tgen ones 3000x1000 -o a.npy
    for command in 'tcat a.npy' 'tmatmul --transpose-b a.npy a.npy' 'tgen ones 9 --records 999999 | tinfo'; do
        run --separate-stderr -141 bash -c "set -o pipefail; $command | head -c 1 >/dev/null"
        equal "${stderr-unset}" ''
    done
}

@test "an input that shrinks while it is read is an error" {
    tgen eye 100 -o b.npy
    for command in 'tcat a.npy' 'tcat --dtype f64 a.npy' 'tmatmul -j 2 a.npy b.npy'; do
        tgen ones 200000x100 -o a.npy
        fails 1 'shrank' bash -c "set -o pipefail
            $command | { head -c 1000 >/dev/null; truncate -s 40000000 a.npy; cat >/dev/null; }"
    done
}

# meanwhile CHANGE COMMAND: runs CHANGE while COMMAND is blocked in the middle of its output.
meanwhile() {
    bash -c "set -o pipefail; $2 | { head -c 2000000 >/dev/null; $1; cat >/dev/null; }"
}

@test "an input that is rewritten while it is read is an error, even with its old date" {
    tgen ones 60000x100 -o old.npy
    tgen eye 100 -o b.npy
    for format in npy tsr csv; do
        for command in tcat 'tcat --dtype f16' 'tslice ::-1' 'tshard --rows 9000' 'tmatmul - b.npy <'; do
            tcat old.npy -o "a.$format"
            touch -d 2020-02-02 "a.$format"
            edit="printf 1 | dd of=a.$format bs=1 seek=9000000 conv=notrunc status=none"
            [[ $command == tslice* && $format != npy ]] && continue # all is read before it writes
            fails 1 'changed while' meanwhile "$edit; touch -d 2020-02-02 a.$format" "$command a.$format"
        done
    done
}

@test "a side input that stays mapped may not change either" {
    tgen ones 200000 -o b.npy
    fails 1 'b.npy: the file changed' meanwhile 'printf 1 | dd of=b.npy bs=1 seek=999 conv=notrunc status=none' \
        '{ tgen ones 200000 --records 20 2>/dev/null || true; } | tmap add b.npy'
}

@test "an input may be renamed, linked, replaced or given another mode while it is read" {
    for change in 'mv a.npy c.npy' 'ln a.npy d.npy' 'tgen eye 2 -o a.npy' 'chmod 600 a.npy' 'rm a.npy'; do
        tgen ones 60000x100 -o a.npy
        meanwhile "$change" 'tcat a.npy'
    done
}

@test "binary is kept from a terminal" {
    py <<'END'
import os, subprocess
_, terminal = os.openpty()
done = subprocess.run(["tgen", "eye", "2"], stdout=terminal, stderr=subprocess.PIPE)
assert done.returncode == 2 and b"terminal" in done.stderr
assert subprocess.run(["tgen", "eye", "2", "--to", "csv"], stdout=terminal).returncode == 0
END
}

@test "long work on a file draws a progress bar on a terminal, and takes it away" {
    tgen ones 20000000 -o a.npy
    py <<'END'
import os, subprocess
screen, terminal = os.openpty()
tools = [subprocess.Popen(command.split(), stdin=open("a.npy"), stdout=subprocess.PIPE, stderr=terminal)
         for command in ("tcat a.npy", "tmap abs")]
drawn = b""
while b"tcat: [" not in drawn or b"tmap: [" not in drawn:
    drawn += os.read(screen, 999)
assert all(tool.communicate() and tool.returncode == 0 for tool in tools)
os.write(terminal, b"$")
while not drawn.endswith(b"$"):
    drawn += os.read(screen, 999)
assert b"%" not in drawn.rsplit(b"\r", 1)[1] and b"\n" not in drawn, drawn
END
}
