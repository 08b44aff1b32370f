#!/usr/bin/env bats
# tshard and tgather.

load lib/common
load lib/sshd

teardown() { sshd_stop "$BATS_TEST_TMPDIR/sshd"; }

@test "a sharded product runs through a real sshd, and a failure there fails tgather" {
    sshd_start "$BATS_TEST_TMPDIR/sshd"
    remote() { ssh -F "$BATS_TEST_TMPDIR/sshd/ssh_config" testhost "$@"; }
    py <<'END'
rng = np.random.default_rng(1)
np.save("A.npy", rng.normal(size=(40001, 96)).astype("f4"))
np.save("B.npy", rng.normal(size=(96, 50)).astype("f4"))
END
    tshard -n 4 A.npy | remote tmatmul - "$PWD/B.npy" | tgather -o C.npy
    py <<<'assert distance(np.load("C.npy"), np.load("A.npy") @ np.load("B.npy")) <= 1e-5'

    cp C.npy kept.npy
    fails 1 'cut off' tgather -o C.npy <(
        exec 2>/dev/null
        tshard -n 4 A.npy | remote "tmatmul - $PWD/B.npy | head -c 5000000"
    )
    fails 1 'Welcome to big' tgather -o C.npy <(
        exec 2>/dev/null
        tshard -n 4 A.npy | remote "echo Welcome to big; tmatmul - $PWD/B.npy"
    )
    cmp C.npy kept.npy
}

@test "rows are divided as the manual says, from files, pipes and several files" {
    py <<'END'
a = np.arange(30).reshape(10, 3)
np.save("a.npy", a), np.save("top.npy", a[:3]), np.save("rest.npy", a[3:])
for cut, lengths in (("-n 4", [3, 3, 2, 2]), ("--rows 4", [4, 4, 2]), ("--rows 5", [5, 5]),
                     ("-n 12", [1] * 10 + [0, 0])):
    for operands in ("a.npy", "top.npy rest.npy", "-"):
        data = tsr.write(tsr.Record(a, flags=tsr.OPEN), chunk=7) if operands == "-" else b""
        parts = records(f"tshard {cut} {operands}", data)
        assert [len(part.array) for part in parts] == lengths, (cut, operands)
        assert [part.tags["row"] for part in parts] == [[sum(lengths[:i])] for i in range(len(parts))]
        alone = [run(f"tshard {cut} -i {i} {operands}", data) for i in range(len(parts))]
        same(array("tgather", b"".join(reversed(alone))), a)
END
}

@test "one shard of a file is read without the others" {
    py <<'END'
np.lib.format.open_memmap("huge.npy", "w+", "u1", (1 << 20, 1 << 20))[-1, -1] = 7
END
    tshard --rows 1 -i 1048575 huge.npy -o last.npy
    py <<<'a = np.load("last.npy"); assert a.shape == (1, 1 << 20) and a.sum() == a[0, -1] == 7'
    fails 1 'no shard 1048576' tshard --rows 1 -i 1048576 huge.npy
}

@test "shards of frames hold all cameras of a frame, after their lead-in" {
    py <<'END'
for name in "ab":
    open(f"{name}.tsr", "wb").write(tsr.write(*np.arange(5.0)))
got = [(each.shard.index, each.tags["frame"][0], each.tags["camera"][0], bool(each.flags & tsr.LEAD_IN))
       for each in records("tshard --frames 2 --overlap 3 a.tsr b.tsr")]
assert got == [(shard, frame, name, frame < 2 * shard) for shard in range(3)
               for frame in range(max(2 * shard - 3, 0), min(2 * shard + 2, 5)) for name in "ab"], got
joined = records("tshard --frames 2 --overlap 3 a.tsr b.tsr | tgather")
assert [float(each.array) for each in joined] == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
assert records("tshard --frames 2 | tgather", tsr.write()) == []
short_of_one = run("tshard --frames 3 -i 0 a.tsr b.tsr") + run("tshard --frames 3 -i 1 a.tsr")
assert "foreign" in refused("tgather", short_of_one)
END
}

@test "a missing, repeated, cut-off or foreign shard is named, and the old output survives" {
    tgen normal 40x8 -o a.npy
    tgen normal 40x8 --seed 1 -o other.npy
    tgen normal 8x8 -o b.npy
    tgen normal 8x8 --seed 1 -o old.npy
    tshard -n 3 a.npy | tmatmul - b.npy -o %d.tsr
    tshard -n 3 -i 1 other.npy | tmatmul - b.npy -o input.tsr
    tshard -n 3 -i 1 a.npy | tmatmul - old.npy -o side.tsr
    tshard -n 3 -i 1 a.npy | tmatmul --transpose-b - b.npy -o option.tsr
    tshard -n 4 -i 1 a.npy | tmatmul - b.npy -o cut.tsr
    tshard -n 3 -i 1 a.npy -o skipped.tsr
    head -c 500 1.tsr >short.tsr
    tgather 2.tsr 0.tsr 1.tsr -o c.npy

    fails 1 'shard 0 is missing' tgather 1.tsr 2.tsr -o c.npy
    fails 1 'shard 1 is missing' tgather 0.tsr 2.tsr -o c.npy
    fails 1 'shard 2 is missing' tgather 0.tsr 1.tsr -o c.npy
    for index in 0 1 2; do
        fails 1 "shard $index.*repeated" tgather 0.tsr 1.tsr 2.tsr <(cat "$index.tsr") -o c.npy
    done
    for foreign in input side option cut skipped; do
        fails 1 "$foreign.tsr: shard 1.*foreign" tgather 0.tsr "$foreign.tsr" 2.tsr -o c.npy
    done
    fails 1 'short.tsr: shard 1.*cut off' tgather 0.tsr short.tsr 2.tsr -o c.npy
    fails 1 'outside any shard' tgather <(tcat a.npy) -o c.npy
    tmatmul a.npy b.npy | tcmp - c.npy
}

@test "shards cannot be cut again, or written together to a format without shards" {
    tgen ones 4x2 | tshard -n 2 -o shards.tsr
    fails 1 'shards' tshard -n 2 shards.tsr
    fails 1 'shards' tshard --frames 2 shards.tsr
    fails 1 'shards.*tgather' tcat shards.tsr:1
    for format in npy safetensors csv; do
        fails 1 'tgather' tcat shards.tsr -o "all.$format"
    done
    equal "$(ls)" shards.tsr
    equal "$(tgen zeros 3x20000000 --dtype u8 | tshard | tinfo | grep -o 'u8 .[0-9]*' | xargs)" 'u8 [2 u8 [1'
    fails 2 'at most one' tshard -n 2 --rows 2
    fails 2 'found 2, expected 0 to 1' tshard -n 2 -i 2
}

@test "FIFOs are drained together, whichever is written first, in bounded memory" {
    needs_plain_build
    mkfifo fifo{0,1,2}
    tgen uniform 300000x128 -o a.npy
    for index in 2 1 0; do tshard -n 3 -i "$index" a.npy >"fifo$index"; done 3>&- &
    within_megabytes 32 tgather fifo{0,1,2} | tcmp - a.npy
    wait $!
    equal "$(ls -A "$TMPDIR")" ''
}

@test "buffered shards stay intact for a reader that splices them" {
    tgen uniform 450x256 -o a.npy
    tshard -n 3 a.npy -o %d.tsr
    py <<'END'
import os, subprocess
gather = subprocess.Popen("cat 2.tsr 1.tsr 0.tsr | tgather", shell=True, stdout=subprocess.PIPE)
held, moved = [], 1
while moved:
    out, into = os.pipe()
    moved = os.splice(gather.stdout.fileno(), into, 1 << 20)
    os.close(into), held.append(out)
assert gather.wait() == 0
same(array("tcat", b"".join(os.read(each, 1 << 20) for each in held)), np.load("a.npy"))
END
}

@test "a shard of a grid keeps its world position when it is written alone" {
    py <<'END'
grid = tsr.write(tsr.Record(np.ones((4, 1, 1), "f4"), {"origin": [10.0, 0.0, 0.0], "voxel": [2.0]}))
assert b"space origin: (15,1,1)" in run("tshard -n 2 -i 1 --to nrrd", grid)
assert records("tshard -n 2 | tgather", grid)[0].tags["origin"] == [10, 0, 0]
END
}

@test "thousands of shards join under a small limit on open files" {
    tgen normal 2000x2 -o a.npy
    ulimit -n 32
    tshard --rows 1 a.npy -o %d.tsr
    tgather ./*.tsr | tcmp - a.npy
}

@test "partial results are combined in order of index, and only by tgather" {
    py <<'END'
parts = np.array([[1e16, 4, -2], [1, 2, np.nan], [-1e16, 9, 5]])
def job(partial):
    return tsr.stream(b"".join(
        tsr.part(tsr.Shard(5, i, 2, i, 0, 1, i == 2),
                 tsr.tensor(tsr.Record(parts[i], tags[i], partial=partial, final_type=12)))
        for i in (2, 0, 1)))
tags = [{f"x-{i}": [0], "x-a": [1], "x-b": [i // 2], "x-c": ["same"]} for i in range(3)]
assert records("tgather", job(1))[0].tags == {"x-a": [1], "x-c": ["same"]}
for partial, expected in ((1, parts[0] + parts[1] + parts[2]), (2, parts.min(0)), (3, parts.max(0))):
    same(array("tcat | tgather", job(partial)), expected.astype("f4"))
assert "tgather" in refused("tcat --dtype f32", job(1))
END
}

# The input of the next tests. Byte 70,000 lies past the start and between the sampled blocks.
make_input() { tgen uniform 1000000x4 -o "$1"; }
poke() { printf x | dd of="$1" bs=1 seek="${2:-70000}" conv=notrunc status=none; }

@test "shards of two versions of a file are not joined, however it was changed" {
    for change in 'poke A.npy' 'cp -p A.npy old; poke A.npy; touch -r old A.npy' \
        'cp A.npy new; poke new; mv new A.npy' 'poke A.npy; mv A.npy B.npy; ln -s B.npy A.npy'; do
        rm -f A.npy
        make_input A.npy
        tshard -n 2 -i 0 A.npy | tmap mul 2 | tfold sum --axis 0 -o 0.tsr
        eval "$change"
        tshard -n 2 -i 1 <A.npy | tmap mul 2 | tfold sum --axis 0 -o 1.tsr
        fails 1 '1.tsr: shard 1: it is foreign: the input was changed' tgather 0.tsr 1.tsr -o Z.npy
    done
}

@test "equal copies join, and so does a file that was moved or given another mode" {
    make_input A.npy
    cp A.npy copy.npy
    tshard -n 4 -i 0 A.npy -o 0.tsr
    tshard -n 4 -i 1 copy.npy -o 1.tsr
    chmod 600 A.npy
    tshard -n 4 -i 2 A.npy -o 2.tsr
    mv A.npy B.npy
    tshard -n 4 -i 3 B.npy -o 3.tsr
    tgather ./?.tsr -o joined.tsr
    tcmp joined.tsr B.npy
    equal "$(tinfo joined.tsr)" 'f32 [1000000,4] source=A.npy'
}

@test "copies that differ in size or in a sampled block do not join, in any operand" {
    py <<<'x = np.ones((100000, 4), "f4"); np.save("A.npy", x); x[5000:] = 2; np.save("next.npy", x)'
    tshard -n 2 -i 0 A.npy -o 0.tsr
    fails 1 'foreign: found fingerprint' tgather 0.tsr <(tshard -n 2 -i 1 next.npy) -o Z.npy
    tshard -n 2 -i 0 A.npy A.npy -o 0.tsr
    fails 1 'foreign: found fingerprint' tgather 0.tsr <(tshard -n 2 -i 1 A.npy next.npy) -o Z.npy

    tgen uniform 8x8 --dtype u8 --records 6 -o 'a/f/%d.pgm'
    cp -r a b
    tshard --frames 3 -i 0 a/f -o 0.tsr
    tgather 0.tsr <(tshard --frames 3 -i 1 b/f) | tcmp - a/f
    poke b/f/5.pgm 40
    fails 1 foreign tgather 0.tsr <(tshard --frames 3 -i 1 b/f) -o Z.npy
}

@test "shards of two pipes join only if all their data is equal" {
    make_input A.npy
    cp A.npy B.npy
    poke B.npy 15000000
    for cut in 'tshard -n 2' 'tcat --sparse | tshard --rows 500000' \
        'tcat --reshape 2x-1 --unstack | tshard --frames 1'; do
        bash -c "tcat A.npy | $cut -i 0 -o 0.tsr; tcat <A.npy | $cut -i 1 -o 1.tsr; tcat B.npy | $cut -i 1 -o B.tsr"
        tgather 0.tsr 1.tsr -o Z.tsr
        fails 1 'the input was changed' tgather 0.tsr B.tsr -o Z.tsr
    done
}
