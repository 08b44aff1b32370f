#!/usr/bin/env bats
# Records whose elements are not simply their values: text columns, encoded payloads, and the
# partial results of a mean, a standard deviation and a top-k.

load lib/common

STORED=$ROOT/tests/data/tsr2

@test "the stored streams with these kinds of record are read completely by both readers" {
    py "$STORED" <<'END'
import os
from samples import SAMPLES_2
assert sorted(os.listdir(sys.argv[1])) == sorted(f"{name}.tsr" for name in SAMPLES_2)
for name, expected in SAMPLES_2.items():
    stored = open(f"{sys.argv[1]}/{name}.tsr", "rb").read()
    for got in (tsr.read(stored), records("tcat", stored)):
        assert list(map(tsr.tensor, got)) == list(map(tsr.tensor, tsr.read(expected))), name
        assert [each.shard for each in got] == [each.shard for each in tsr.read(expected)], name
END
    "$BUILD/tests/replay/tsr" "$STORED"/*
}

@test "the stored streams keep their meaning" {
    people=$'row,source,score\n0,a.jpg,0.5\n1,"b, c.jpg",2\n2,"",-1\n3,größe.png,nan'
    equal "$(tcat "$STORED/text.tsr" --to csv)" "$people"
    equal "$(tgather "$STORED/text-shards.tsr" --to csv)" "$people"
    equal "$(tgather "$STORED/moments.tsr" --to csv)" $'4,2\n3,2'
    equal "$(tgather "$STORED/top-k.tsr" --to csv | xargs)" \
        'query,row,score,label 0,2,0.75,eel 0,0,0.5,cat 1,1,1,dog 1,2,0.5,eel'
    equal "$(tslice --records 1 "$STORED/colors.tsr" | icolor --pixfmt gray --to csv)" 255,0
}

@test "the tools that only move records pass them on unchanged" {
    cat "$STORED"/{text,file,packets,sound}.tsr >mixed.tsr
    py "$STORED" <<'END'
def contents(all_records):
    return [tsr.tensor(each) for each in all_records]
mixed = open("mixed.tsr", "rb").read()
sent = contents(tsr.read(mixed))
for command in ("tcat", "tslice --records 0:", "tshard --frames 2 --overlap 1 | tcat | tgather",
                "tshard --frames 2 | trun -j 2 -- tcat | tgather"):
    assert contents(records(command, mixed)) == sent, command
silent = [each for each in tsr.read(mixed) if "packet-sampling" not in each.tags]
for each in silent:
    each.tags.pop("sound-packets", None)
assert contents(records("tslice --records ::-1 2>said", mixed)) == contents(silent)[::-1]
assert "sound is dropped" in open("said").read() and len(silent) > 3
run("tcat -o 'each%d.tsr'", mixed)
assert contents(records("tcat", open("each3.tsr", "rb").read())) == sent[3:4]
for name in ("moments", "top-k", "text-shards"):
    job = open(f"{sys.argv[1]}/{name}.tsr", "rb").read()
    assert run("trun -j 2 -- tcat | tgather", job) == run("tgather", job), name
END
}

@test "every other tool, step, side input and format refuses them in one line" {
    tgen eye 3 -o plain.npy
    tgen scene scene --frames 1 --size 16x16
    py "$STORED" <<'END'
import os
filters = ["tcat --dtype f32", "tcat --stack", "tcat --unstack", "tcat --concat", "tcat --sparse",
           "tcat --reshape -1", "tcat --permute 0", "tslice 0:1", "tslice --records 0 0:1",
           "tmap add 1", "tfold max", "tfold sum --axis 0", "tmatmul - plain.npy",
           "icolor --pixfmt rgb", "iscale --factor 2", "vblur --sigma 1", "vmotion", "vpeaks",
           "vdraw --cameras scene/cameras.json --points scene/truth.csv",
           "vvoxel --cameras scene/cameras.json --box 0:1,0:1,0:1 --voxel 1"]
side_inputs = ["tmap add {}", "tmatmul plain.npy {}", "tfold sum --init {} plain.npy",
               "vmotion --mask cam01={} scene/cam01.y4m"]
outputs = [f"tcat -o out.{extension}" for extension in
           "npy safetensors raw png jpg pgm pam y4m mp4 ply nrrd".split()] + ["tcat -o out%d.png"]
before = sorted(os.listdir())
for name, cause, more in (("text", "text columns", []),
                          ("file", 'encoded as "pnm"', ["tcat -o out.csv", "tshard -n 2", "vtrack"])):
    path = f"{sys.argv[1]}/{name}.tsr"
    data = open(path, "rb").read()
    for command in filters + side_inputs + outputs + more:
        line = refused(command.format(path), data)
        assert cause in line, (command, line)
    assert cause in refused(f"tcmp {path} -", data, 2)
for name in ("moments", "top-k"):
    path = f"{sys.argv[1]}/{name}.tsr"
    for command in ("tmap add 1", "tcat --dtype f32", "tcat --to csv", "tcat -o out.npy"):
        assert "tgather" in refused(command, open(path, "rb").read()), command
    assert "tgather" in refused(f"tcmp {path} {path}", status=2)
assert "text columns" in refused(f"tgather {sys.argv[1]}/top-k.tsr -o out.npy")
assert sorted(os.listdir()) == before

# Such a record is no error if it is not selected.
open("both.tsr", "wb").write(data + tsr.write(np.ones(2)))
same(array("tcat both.tsr:1 --dtype f32"), np.ones(2, "f4"))
END
}

@test "a frame's sound passes through the tools and through a stage that does not handle sound" {
    py "$STORED/sound.tsr" "$ROOT/scripts/examples/median.py" <<'END'
from samples import SOUND
stages = f"iscale --factor 2 | {sys.executable} {sys.argv[2]} | icolor --pixfmt rgb"
(frame,) = records(stages, open(sys.argv[1], "rb").read())
assert frame.array.shape == (4, 6, 3) and frame.tags["sound-packets"] == tsr.write(SOUND)
assert "sound-packets" not in records(f"tcat --stack {sys.argv[1]}")[0].tags
END
    fails 1 'critical tag' python "$ROOT/scripts/examples/median.py" <"$STORED/text.tsr"
}

@test "a record that breaks the rules of its kind is refused, with the reason" {
    py <<'END'
import struct
from dataclasses import replace
from samples import PEOPLE, SOUND, mean_and_std_parts, shards, top_k_part
def tagged(record, key, value=None):
    tags = record.tags | {key: value}
    return replace(record, tags={key: value for key, value in tags.items() if value is not None})
text, mean = PEOPLE[0], mean_and_std_parts(np.ones((2, 2)))[0]
top = top_k_part(text, [0, 2, 0, 1, 1])
for reason, record in [
    ("f64 or i64", replace(text, array=text.array.astype("f4"))),
    ("column names", tagged(text, "columns")),
    ("text-list", tagged(text, "text-list")),
    ("empty", tagged(text, "text-columns", (2, b""))),
    ("text column 3", tagged(text, "text-columns", [3])),
    ("text column -1", tagged(text, "text-columns", [-1])),
    ("ascending", tagged(text, "text-columns", [1, 1])),
    ("not a top-k", replace(text, partial=1, final_type=13)),
    ("vector of u8", replace(SOUND, array=SOUND.array.reshape(2, 3))),
    ("vector of u8", replace(SOUND, array=SOUND.array.astype("i1"))),
    ("do not fill", replace(SOUND, array=SOUND.array[:5])),
    ("do not fill", replace(SOUND, flags=tsr.OPEN)),
    ("time base", tagged(SOUND, "packet-timebase")),
    ("time base", tagged(SOUND, "packet-timebase", [1, 0])),
    ("for each packet", tagged(SOUND, "packet-list", [6, 0, 0, 0])),
    ("packet 1", tagged(SOUND, "packet-list", [7, 0, 0, 0, 0, -1, 0, 0, 0, 0])),
    ("packet 0", tagged(SOUND, "packet-list", [6, 0, 0, 0, 4])),
    ("another type", tagged(SOUND, "packet-setup", ["text"])),
    ("partial-terms", tagged(mean, "partial-terms")),
    ("partial-terms", tagged(mean, "partial-terms", [-1])),
    ("expected f64", replace(mean, array=mean.array.astype("i8"))),
    ("valid tag", tagged(top, "top-k")),
    ("valid tag", tagged(top, "top-k", [0, 2, 0, 2, 1])),
    ("valid tag", tagged(top, "top-k", [0, 2, 0, 1, -1])),
    ("column 3", tagged(top, "top-k", [0, 3, 0, 1, 1])),
    ("column 1", tagged(top, "top-k", [1, 2, 0, 1, 1])),
    ("final type", replace(top, final_type=12)),
    ("does not know", replace(top, partial=99)),
]:
    assert reason in (line := refused("tcat", shards(2, [record]))), (reason, line)
unmarked = tsr.block(b"record", [2, 1], struct.pack("<Q", 0) + tsr.tag("encoded-as", ["png"]))
assert "critical mark" in refused("tcat", tsr.stream(unmarked + tsr.block(b"close")))
END
}

@test "tinfo describes these records, without statistics of text indices or encoded bytes" {
    equal "$(tinfo --stats <"$STORED/file.tsr")" 'u8 [13] encoded-as=pnm source=dot.pgm'
    py "$STORED" <<'END'
import json
from samples import SAMPLES_2
partials = {0: None, tsr.MEAN: "mean", tsr.STD: "std", tsr.TOP_K: "top-k"}
for name, data in SAMPLES_2.items():
    lines = [json.loads(line) for line in run("tinfo --json --stats", data).splitlines()]
    assert len(lines) == len(tsr.read(data)) == len(run("tinfo", data).splitlines())
    for line, record in zip(lines, tsr.read(data)):
        assert ("stats" in line) == (name in ("sound", "checksums", "colors", "orientation", "cameras", "row-labels", "clock")), line
        assert line.get("shard", {}).get("partial") == partials[record.partial], line
        for key, value in record.tags.items():
            shown = [{"bytes": len(value)}] if isinstance(value, bytes) else [value, value[0]]
            assert line["tags"][key] in shown, (key, line)
END
}

@test "text cells in CSV and TSV read back as they were, and none is a formula or a comment" {
    py <<'END'
import csv, io
from samples import text_table
plain = ["cat", "a b", "/photos/1.jpg", "größe", "it's", "caf\udce9", "x" * 300_000]
quoted = ["", " a", "a ", "a,b", "a;b", "a\tb", 'say "hi"', '"', "a\nb", "a\r\nb", "007", "1e3", "NA",
          "#ml", "a #b", "%", "//a"]
formulas = ["=1+1", "+a", "-a", "@a", " =a", "\t=a", "'=a", '=a("b",1)']
csv.field_size_limit(1 << 20)
rng = np.random.default_rng(1)
texts = plain[:-1] + quoted + formulas
for kind, delimiter, dtype in (("csv", ",", "f8"), ("tsv", "\t", "i8")):
    rows = [[texts[a], i, texts[b]] for i, (a, b) in enumerate(rng.integers(0, len(texts), (9000, 2)))]
    rows[5][2] = plain[-1]
    tables = [text_table("a n b", part, [0, 2], dtype) for part in ([], rows[:7], rows[7:40], rows[40:])]
    tables[1].flags, tables[2].flags = tsr.OPEN, tsr.SPARSE
    expected = [["a", "n", "b"]] + [["'" * (cell in formulas) + str(cell) for cell in row] for row in rows]
    for chunk in (1000, 1 << 20):
        out = run(f"tcat --to {kind}", tsr.write(*tables, chunk=chunk))
        lines = io.StringIO(out.decode(errors="surrogateescape"), newline="")
        assert list(csv.reader(lines, delimiter=delimiter)) == expected
    same(array("tcat --columns n", out).ravel(), np.arange(9000.0))
def printed(cells):
    out = run("tcat --to csv", tsr.write(text_table("label", [[cell] for cell in cells], [0])))
    return out.decode(errors="surrogateescape").removeprefix("label\n")
assert printed(plain) == "".join(f"{cell}\n" for cell in plain)
assert printed(quoted) == "".join('"' + cell.replace('"', '""') + '"\n' for cell in quoted)
END
}

@test "a cell that is not a valid index, and tables with different text columns, are refused" {
    py <<'END'
from samples import shards, text_table, top_k_part
for value in (-1, 2, 0.5, np.nan, np.inf):
    table = text_table("n label", [[0, "a"], [1, "b"]], [1])
    table.array[1, 1] = value
    assert "of its 2 texts" in refused("tcat --to csv", tsr.write(table))
    assert "of its 2 texts" in refused("tgather", shards(1, [top_k_part(table, [0, 0, 0, 1, 1])]))
left, numbers = text_table("a b", [["x", 0]], [0]), text_table("a b", [[0, 0]], [])
for pair in ((left, text_table("a b", [[0, "x"]], [1])), (left, numbers), (numbers, left)):
    assert "other columns" in refused("tcat --to csv", tsr.write(*pair))
    assert "other columns" in refused("tgather", shards(1, *([each] for each in pair)))
END
}

@test "shards of rows with text columns join, whatever their lists" {
    py <<'END'
from samples import SOUND, shards, text_table
rows = [[i, f"file{i % 5}.png"] for i in range(7)]
expected = "row,source\n" + "".join(f"{i},{name}\n" for i, name in rows)
def table(start, stop):
    return text_table("row source", rows[start:stop], [1], "i8")
whole = table(0, 7)
for plan in ("-n 1", "-n 3", "-n 9", "--rows 2"):
    (joined,) = records(f"tshard {plan} | tgather", tsr.write(whole))
    same(joined.array, whole.array)
    assert joined.tags == whole.tags
job = shards(1, [table(0, 2), table(2, 3)], [table(3, 3)], [table(3, 6)], [table(6, 7)])
assert run("tgather --to csv", job).decode() == expected
assert run("tgather | tcat --to csv", job).decode() == expected
whole.tags["rows"] = [8]
assert "expected 8" in refused("tgather", shards(1, [whole]))
for name, part in (("a", table(0, 2)), ("b", table(2, 4))):
    open(f"{name}.tsr", "wb").write(tsr.write(part))
assert "another list" in refused("tshard -n 2 a.tsr b.tsr")
assert "encoded" in refused("tgather", shards(1, [SOUND], [SOUND]))
END
}

@test "means and deviations over any shards are NumPy's, also far from zero" {
    py <<'END'
from samples import mean_and_std_parts, shards
rng = np.random.default_rng(2)
for trial in range(30):
    shape = [(), (5,), (2, 3), (0,), (1, 2, 1, 1, 1, 1, 1, 2)][trial % 5]
    terms = rng.normal(size=(40, *shape)) + (1e9 if trial % 3 == 0 else 0)
    flags, cut = tsr.SPARSE * (trial % 3 == 1), 1 + trial % 2
    if flags:
        terms *= rng.random(terms.shape) < 0.1
    edges = np.sort(rng.integers(0, 41, rng.integers(0, 6)))
    parts = [mean_and_std_parts(each, flags) for each in [terms[:0], *np.split(terms, edges)]]
    parts.insert(rng.integers(0, len(parts) + 1), [])
    mean, std = records("tgather", shards(cut, *parts))
    assert distance(mean.array, terms.astype(np.longdouble).mean(0)) < 1e-14
    assert distance(std.array, terms.astype(np.longdouble).std(0)) < (1e-14 if trial % 3 else 1e-6)
    assert (mean.tags, std.tags) == ({"count": [40]} if cut == 2 else {}, {})

terms = np.array([[1, np.nan, np.inf, 3], [2, 0, 0, 3], [6, 0, 0, 3]], "f4")
parts = [mean_and_std_parts(each, final_type=12) for each in (terms[:1], terms[1:])]
mean, std = records("tgather", shards(1, *parts))
same(mean.array, np.array([3, np.nan, np.inf, 3], "f4"))
same(std.array, np.array([(14 / 3) ** 0.5, np.nan, np.nan, 0], "f4"))

assert "no terms" in refused("tgather", shards(1, mean_and_std_parts(terms[:0])))
assert "squares" in refused("tgather", shards(1, parts[0][:2]))
assert "squares" in refused("tgather", shards(1, [parts[0][1], parts[1][2]]))
assert "another kind" in refused("tgather", shards(1, parts[0][:1], parts[1][1:]))
assert "[3]" in refused("tgather", shards(1, parts[0], mean_and_std_parts(terms[:, :3], 0, 12)))
parts[0][0].tags["partial-terms"] = [2**63 - 1]
assert "2^63" in refused("tgather", shards(1, *parts))
END
}

@test "an integer result that does not fit its final type is an error" {
    py <<'END'
from samples import shards
def job(*values):
    return shards(2, *([tsr.Record(np.array([value]), partial=1, final_type=2)] for value in values))
same(array("tgather", job(200, 55)), np.array([255], "u1"))
for values in ((200, 56), (1, -2)):
    assert "does not fit" in refused("tgather", job(*values))
END
}

@test "a top-k over any shards is that of all the rows, with ties to the lower row" {
    py <<'END'
from samples import shards, text_table, top_k_part
rng = np.random.default_rng(3)
for trial in range(48):
    largest, labelled, dtype = trial % 2, trial // 2 % 2, ("f8", "i8")[trial // 4 % 2]
    k = [0, 1, 3, 50][rng.integers(4)]
    choices = ([-np.inf, -1.5, -0.0, 0.0, 1e-300, 2, np.inf, np.nan] if dtype == "f8"
               else [-(2**63), -1, 0, 2**53, 2**53 + 1, 2**63 - 1])
    scores = rng.choice(np.array(choices, dtype), (4, rng.integers(0, 30)))
    def row(query, at):
        return [scores[query, at], at, query - 1] + [f"label {at // 2}"] * labelled
    def best(query, among):
        among = among[scores[query, among] == scores[query, among]]
        ranks = np.unique(scores[query, among], return_inverse=True)[1]
        order = among[np.lexsort((among, -ranks if largest else ranks))]
        return [row(query, at) for at in order[:k or None]]
    def table(rows):
        return text_table("score row query" + " label" * labelled, rows, [3] * labelled, dtype)
    corpus = np.arange(scores.shape[1])
    parts = [[]]
    for among in np.split(rng.permutation(corpus), np.sort(rng.integers(0, 30, rng.integers(0, 5)))):
        found = [each for query in rng.permutation(4)
                 for each in (best(query, among) if trial % 3 else [row(query, at) for at in among])]
        split = rng.integers(0, len(found) + 1)
        parts.append([top_k_part(table(rows), [2, 0, 1, largest, k])
                      for rows in (found[:split], found[split:])[rng.integers(2) * (split == 0):]])
        parts[-1][-1].flags = int(rng.integers(0, 4))
    (got,) = records("tgather --to tsr", shards(1, *parts))
    expected = table([each for query in range(4) for each in best(query, corpus)])
    same(got.array[:, :3], expected.array[:, :3])
    labels = [[each.tags["text-list"][int(index)] for index in each.array[:, 3:].ravel()]
              for each in (got, expected)]
    assert labels[0] == labels[1] and got.tags.keys() == expected.tags.keys() and got.partial == 0

def part(rows, rule=(0, 1, 0, 1, 2), names="key score note"):
    return [top_k_part(text_table(names, rows, []), list(rule))]
same(array("tgather --to tsr", shards(2, part([[0, 1, 9], [0, 1, 7]]), part([[0, 1, 5]])))[:, 2], np.array([9.0, 7]))
assert "NaN" in refused("tgather", shards(1, part([[np.nan, 1, 0]])))
assert "top-k" in refused("tgather", shards(1, part([]), part([], (0, 1, 0, 1, 3))))
assert "columns" in refused("tgather", shards(1, part([]), part([], names="key other note")))
END
}

@test "a top-k whose texts do not fit one tag becomes several records" {
    py <<'END'
from samples import shards, text_table, top_k_part
rows = [[i % 3, i, f"text {i} " + "x" * 100_000] for i in range(200)]
parts = [[top_k_part(text_table("key row label", rows[at : at + 50], [2]), [0, 1, 1, 0, 0])]
         for at in range(0, 200, 50)]
got = [[key, row, table.tags["text-list"][int(index)]]
       for table in records("tgather --to tsr", shards(1, *parts)) for key, row, index in table.array]
assert got == sorted(rows)
END
}

@test "the memory of a top-k does not grow with the number of shards" {
    needs_plain_build
    py <<'END'
from samples import shards, text_table, top_k_part
parts = [[top_k_part(text_table("key row label", [[i % 10, at + i, f"{at + i:0500}"] for i in range(1000)], [2]),
                     [0, 1, 1, 1, 2])] for at in range(0, 100_000, 1000)]
open("job.tsr", "wb").write(shards(1, *parts))
END
    within_megabytes 20 tgather job.tsr -o best.csv
    equal "$(cut -d, -f2 best.csv | sed -n '2,3p;21p' | xargs)" '99990 99980 99989'
}
