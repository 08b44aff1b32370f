#!/usr/bin/env bats
# tsearch.
load lib/common
load lib/gpu

small() {
    printf '1,0\n0,1\n3,4\n6,8\n-1,0\n' >X.csv
    printf '3,4\n-2,0\n' >Q.csv
}

@test "each metric gives the best first, ties to the lower row, and rows run on across files" {
    small
    equal "$(tsearch --queries Q.csv -k 3 X.csv | xargs)" \
        'query,row,score 0,2,1 0,3,1 0,1,0.8 1,4,1 1,1,0 1,2,-0.6'
    equal "$(tsearch --queries Q.csv -k 2 --metric dot X.csv | xargs)" \
        'query,row,score 0,3,50 0,2,25 1,4,2 1,1,0'
    equal "$(tcat X.csv --dtype i8 | tsearch --queries Q.csv -k3 --metric l2 X.csv - | sed -n 2,3p | xargs)" \
        '0,2,0 0,7,0'
    equal "$(tsearch --queries Q.csv --metric l2 --threshold 5 X.csv | grep -c '^0,')" 4
    equal "$(tsearch --queries Q.csv --metric l2 --threshold 5 X.csv | grep '^0,3')" 0,3,5
    equal "$(tsearch --threshold 1 X.csv | xargs)" 'query,row,score 2,3,1 3,2,1'
    equal "$(tsearch --threshold 2 X.csv)" query,row,score
    equal "$(tsearch --queries Q.csv X.csv X.csv X.csv | wc -l)" 21
    equal "$(tsearch --queries Q.csv --threshold -1 X.csv X.csv X.csv | wc -l)" 31
    equal "$(tsearch --queries Q.csv -k 999999999999 X.csv | wc -l)" 11
    tsearch --queries Q.csv -k 1 X.csv -o best.npy
    equal "$(tcat best.npy --to csv | xargs)" '0,2,1 1,4,1'
}

@test "the matches are NumPy's in f64 for each metric and type, on awkward data, in any shards" {
    py <<'END'
import itertools, random
import cuts, neighbours
rng, choose = np.random.default_rng(20), random.Random(20)
for metric, (number, kind) in itertools.product(neighbours.METRICS, enumerate(neighbours.KINDS)):
    for dtype in ("f4", "f8", neighbours.TYPES[2 + number % 4]):
        rows, width, count = choose.randint(30, 200), choose.choice([2, 13, 40, 100]), choose.choice([1, 9, 20])
        queries, corpus = np.split(neighbours.awkward(rng, kind, count + rows, width, dtype), [count])
        open("Q.tsr", "wb").write(neighbours.stream(queries, dtype))
        open("names", "w").write("".join(f"row {i}\n" for i in range(rows)))
        k, threshold = choose.choice([1, 10, 10, 50, 1000]), None
        options = f"--metric {metric} --labels names -k {k}"
        if choose.random() < 0.3:
            scores = neighbours.scores(metric, queries, corpus)[0] * (-1 if metric == "l2" else 1)
            threshold, k = float(choose.choice([0, *scores[np.isfinite(scores)]])), None
            options = f"--metric {metric} --labels names --threshold {threshold}"
        data = neighbours.stream(corpus, dtype)
        done = attempt(f"tsearch --queries Q.tsr {options}", data)
        neighbours.check(done.stdout, metric, queries, corpus, k, threshold)
        assert all(label == f"row {row}" for _, row, _, label in neighbours.table(done.stdout)[1:])
        cut = run(f"tshard {cuts.random_cut(choose, 'rows', rows, 0)}", data)
        parts = attempt(f"tsearch --queries Q.tsr {options}", cut).stdout
        assert run("tgather", cuts.shuffled(choose, parts)) == done.stdout, (metric, kind, dtype)
    own = corpus[:40]
    neighbours.check(attempt(f"tsearch --metric {metric} -k 3", neighbours.stream(own, dtype)).stdout, metric, None, own, 3)
END
}

@test "the table is the same for any backend, ISA, number of threads and form of the corpus" {
    tgen normal 9000x70 -o X.npy
    tgen normal 70x70 --seed 1 -o Q.npy
    tsearch --backend ref --queries Q.npy X.npy -o expected.csv
    for isa in portable avx2 avx512; do
        TENSORUTILS_ISA=$isa tsearch -j 3 --queries Q.npy X.npy | cmp - expected.csv
    done
    tcat X.npy --dtype f64 | tsearch -j 1 --queries Q.npy | cmp - expected.csv
    tcat X.npy --unstack | tsearch --queries <(tcat Q.npy --unstack) | cmp - expected.csv
    tcat X.npy --to raw | tsearch --raw f32:-1x70 --queries Q.npy | cmp - expected.csv
    tshard -n 7 X.npy | trun -n 2 -- tsearch --queries Q.npy | tgather | cmp - expected.csv
    tshard X.npy | trun -- tsearch --queries Q.npy | tgather | cmp - expected.csv
}

@test "a GPU gives that table too, also in tiles" {
    tgen normal 700x40 -o X.npy
    tgen normal 70x40 --seed 1 -o Q.npy
    tsearch --backend cpu --queries Q.npy X.npy -o expected.csv
    use_gpu vulkan
    tsearch --backend vulkan --gpu-memory 256K --queries Q.npy X.npy | cmp - expected.csv
}

@test "queries that do not fit in one pass, and matches that do not fit in memory" {
    py <<'END'
import neighbours
rng = np.random.default_rng(1)
queries, corpus = rng.integers(-99, 99, (17000, 2)), rng.integers(-99, 99, (40, 2))
np.save("Q.npy", queries)
def expected(queries, corpus, k):
    scores = queries @ corpus.T
    rows = np.argsort(-scores, kind="stable")[:, :k]
    return np.c_[np.arange(len(rows)).repeat(k), rows.ravel(), np.take_along_axis(scores, rows, 1).ravel()] * 1.0
search = "tsearch --metric dot --queries Q.npy"
same(array(f"{search} -k 2 --to tsr", tsr.write(corpus)), expected(queries, corpus, 2))
same(array(f"tshard -n 2 | {search} -k 2 | tgather --to tsr", tsr.write(corpus)), expected(queries, corpus, 2))
np.save("Q.npy", queries[:16])
corpus = np.r_[queries, queries]
for options, k in (("-k 3000", 3000), ("--threshold -1e9 -k 33000", 33000)):
    same(array(f"{search} {options} --to tsr", tsr.write(corpus)), expected(queries[:16], corpus, k))

# A join in two passes, of a corpus that comes through a pipe and waits in a temporary file.
wide = rng.integers(0, 200, (60, 70000)).astype("u2")
wide[59] = wide[3]
assert run("tsearch --threshold 0.99", tsr.write(wide, wide[:1].astype("u1"))).split()[1:] == [b"0,60,1", b"3,59,1", b"59,3,1", b"60,0,1"]
END
}

@test "memory does not grow with the corpus" {
    needs_plain_build
    tgen normal 16x64 -o Q.npy
    tgen ones 1000000x64 | within_megabytes 40 tsearch -j 2 --queries Q.npy -o best.csv
    equal "$(tail -n 1 best.csv | cut -d, -f1,2)" 15,9
}

@test "NaN is never a match, and one warning gives its row" {
    printf '1,0\n0,0\nnan,1\n2,nan\ninf,1\n' >X.csv
    echo 1,1 >Q.csv
    fails 0 'row 2 \(and 1 more\) has a NaN, so it is never' tsearch --queries Q.csv --metric dot X.csv -o out.csv
    equal "$(xargs <out.csv)" 'query,row,score 0,4,inf 0,0,1 0,1,0'
    fails 0 'row 1 \(and 3 more\) has a NaN, an infinity or only zeros' tsearch X.csv -o out.csv
    equal "$(<out.csv)" query,row,score
    fails 0 'query 2 .* has no matches' tsearch --queries X.csv --metric l2 Q.csv -o out.csv
    equal "$(cut -d, -f1 out.csv | xargs)" 'query 0 1 4'
    equal "$(printf '1e200,1e200\n1e-200,1e-200\n' | tsearch --queries Q.csv --threshold 0.9999999 | wc -l)" 3
}

@test "labels are lines or a manifest, and stay text" {
    py <<'END'
import neighbours
np.save("X.npy", np.eye(6))
def labels(text, options=""):
    open("names", "wb").write(text)
    header, *lines = neighbours.table(run(f"tsearch --queries X.npy -k 1 --labels names {options} X.npy"))
    assert header == ["query", "row", "score", "label"]
    return [line[3] for line in lines]
names = ["=1+1", "007", "", 'a,"b"', " é", ""]
for text in ("\n".join(names) + "\n", "\ufeff" + " \r\n".join(names) + "\r\n\r\n"):
    assert labels(text.encode()) == ["'=1+1", *names[1:]]
assert b',"007"\n' in run("tsearch --queries X.npy --labels names X.npy")
assert labels("\n".join("abcdeé").encode("utf-16"), "--encoding UTF-16") == list("abcdeé")
manifest = 'row,source,frame,time\n0,a,,\n1,"b,""c""",,\n2," d\ne ",,\n3,f,0,0\n4,f,1,0.5\n5,g,,\n'
assert labels(manifest.encode()) == ["a", 'b,"c"', " d\ne ", "f", "f", "g"]
assert labels(b'"Source";"Row"\r\n' + b"".join(b"x,%d;%d\r\n" % (i, i) for i in range(6)) + b";\r\n")[5] == "x,5"
for text, cause in ((b"a\nb\n", "2 labels for 6 rows"), (b"name\n" + b"a\n" * 6, "7 labels for 6 rows"),
                    (b"row,source\n1,a\n", 'line 2: found "1", expected row 0'), (b"\xe9\n", "--encoding"),
                    (b'row,source\n0,"a\n', "never closed")):
    open("names", "wb").write(text)
    assert cause in refused("tsearch --labels names X.npy"), cause
open("names", "w").write("a\n" * 7)
assert "7 labels" in refused("tsearch --queries X.npy --labels names", run("tshard -n 2 X.npy"))
assert "7 labels for 6 queries" in refused("tsearch --query-labels names X.npy")
END
}

@test "the tokens of word vectors are labels, in shards too, and other files' rows have none" {
    printf '3 2\n=a 1 0\nb,c 0 1\nd 1 1\n' >words.vec
    printf '0,2\n-1,0\n' >Q.csv
    tsearch --queries Q.csv --metric dot -k 2 Q.csv words.vec >out.csv
    equal "$(tr '\n' ' ' <out.csv)" 'query,row,score,label 0,0,4,"" 0,3,2,"b,c" 1,1,1,"" 1,0,0,"" '
    tshard -n 5 words.vec | tsearch --queries Q.csv | tgather | cmp - <(tsearch --queries Q.csv words.vec)
    equal "$(tsearch -k 1 words.vec | cut -d, -f4 | tail -n 1)" "'=a"
}

@test "trun --resume takes the queries and the labels for side inputs" {
    small
    seq 5 >names
    tshard -n 2 X.csv -o shards.tsr
    for change in true 'seq 2 6 >names' 'echo 1,1 >>Q.csv'; do
        eval "$change"
        trun -n 1 --resume kept -- tsearch --queries=Q.csv -k 2 --metric l2 --labels names <shards.tsr |
            tgather | cmp - <(tsearch --queries Q.csv -k 2 --metric l2 --labels names X.csv)
    done
}

@test "near-duplicate photos are found in a tree, by a manifest that the same pipeline writes" {
    py <<'END'
import os, media
os.makedirs("photos/old")
for name, seed, kind in (("a.png", 1, "png"), ("b.png", 2, "png"), ("old/a, small.jpg", 1, "jpeg")):
    pixels = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), "u1").repeat(8, 0).repeat(8, 1)
    open(f"photos/{name}", "wb").write(media.pillow_bytes(pixels[::2, ::2] if seed == 1 and "old" in name else pixels, kind))
END
    iscale -r --size 16x16 photos | icolor --pixfmt gray | tcat --reshape 256 --stack --manifest photos.csv |
        tsearch --metric l2 --threshold 100 --labels photos.csv --query-labels photos.csv >out.csv
    equal "$(cut -d, -f1,2,4- out.csv)" 'query,row,label,query_label
0,2,"photos/old/a, small.jpg",photos/a.png
2,0,photos/a.png,"photos/old/a, small.jpg"'
}

@test "named columns pair by name, and empty inputs give an empty table" {
    printf 'a,b\n1,0\n0,1\n' >X.csv
    equal "$(printf 'b,a\n1,0\n' | tsearch --queries - -k 1 X.csv | tail -n 1)" 0,1,1
    fails 1 'do not pair by name' tsearch --queries <(printf 'b,c\n1,0\n') X.csv
    tgen ones 0x2 -o none.npy
    equal "$(tsearch --queries none.npy X.csv)" query,row,score
    equal "$(tsearch --queries X.csv --labels /dev/null none.npy)" query,row,score,label
    equal "$(tsearch none.npy)" query,row,score
}

@test "what cannot be searched is refused, with the cause" {
    small
    tgen ones 4x3 -o wide.npy
    fails 1 'wide.npy.*width 3 .*expected 2 as in the queries' tsearch --queries Q.csv X.csv wide.npy
    fails 1 'width 3 .*expected 2 as in the first record' tsearch X.csv wide.npy
    fails 1 'tcat --reshape' tsearch <(tgen ones 2x2x2)
    fails 1 'at least one element' tsearch <(tgen ones 2x0)
    fails 1 'missing' tsearch --labels missing X.csv
    fails 2 'standard input' tsearch --queries -
    fails 2 'top' tsearch -k 0 X.csv
    fails 2 'metric' tsearch --metric l1 X.csv
    fails 1 'shards.*--queries' tsearch <(tshard -n 2 X.csv)
    fails 1 'shards cut by frames' tsearch --queries Q.csv <(tshard --frames 2 X.csv)
    fails 1 'tgather' tsearch --queries <(tshard -n 2 X.csv) X.csv
    fails 1 'shard of a vector' tsearch --queries Q.csv <(tgen ones 4 | tshard -n 2)
}

@test "shards are joined only if their queries, labels and options agree, whatever the files' names" {
    small
    seq 5 >names
    cp Q.csv copy.csv
    part() { tshard -n 2 -i "$1" X.csv | tsearch "${@:2}" -o "$1.tsr"; }
    part 0 --queries Q.csv --labels names
    part 1 --queries copy.csv --labels <(seq 5) -k 10
    tgather 0.tsr 1.tsr | cmp - <(tsearch --queries Q.csv --labels names X.csv)
    seq 2 6 >others
    for options in '--queries X.csv' '--labels others' '-k 9' '--metric dot' '--threshold 0 -k 10'; do
        # shellcheck disable=SC2086
        part 1 --queries Q.csv --labels names $options
        fails 1 foreign tgather 0.tsr 1.tsr
    done
}
