#!/usr/bin/env bats
# tslice --take, against NumPy.

load lib/common

@test "rows come in any order and with repeats, from files, pipes and several records" {
    py <<'END'
rng = np.random.default_rng(1)
for kind, shape in ("u1", (7, 3)), ("f4", (90000,)), ("f8", (300, 5, 90)), ("f4", (4, 0)):
    x, n = rng.integers(0, 99, shape).astype(kind), shape[0]
    np.save("x.npy", x), np.save("a.npy", x[:n // 3]), np.save("b.npy", x[n // 3:])
    run("tcat x.npy -o x.tsr")
    stream = tsr.write(tsr.Record(x[:2], flags=tsr.SPARSE * (x.size < 99)), x[2:2], x[2:], chunk=70001)
    for rows in [rng.integers(0, n, min(n, 3000)), np.array([n - 1, -n, -1], "i4"), rng.random(n) < 0.6,
                 np.array([1, n - 1], "u8"), np.zeros(0, "i8")]:
        np.save("rows.npy", rows)
        for files in "x.npy", "x.tsr", "a.npy b.npy", "":
            same(array(f"tslice --take rows.npy {files}", b"" if files else stream), x[rows])
x = rng.integers(0, 99, (3, 1100000), "u1")
np.save("x.npy", x)
for command in "tslice --take <(echo 2,0) x.npy", "cat x.npy | tslice --take <(echo 2,0)":
    same(array(command), x[[2, 0]])
END
}

@test "the list may be a table's column row, whatever else the table holds" {
    printf 'a,b\n0,0\n1,10\n2,20\n3,30\n' >x.csv
    takes() { equal "$(printf %b "$1" | tslice --take - x.csv --to csv | xargs)" "$2"; }
    takes 'query,row,score,label\n0,3,0.9,"a, ""b""\nc"\n0,1,0.5,row\n1,3,0.1,\n' 'a,b 3,30 1,10 3,30'
    takes 'Name;Row\ncat;2\ndog;0\n' 'a,b 2,20 0,0'
    takes 'query,row,score,label\n' 'a,b'
    takes 'index\n2\n' 'a,b 2,20'
    takes '2,-1,0\n' 'a,b 2,20 3,30 0,0'
    takes '1.000e+00\n0\n' 'a,b 1,10 0,0'
    equal "$(tfold argmax --axis 0,1 x.csv | tmap sub 5 | tslice --take - :,1 x.csv --to csv)" 20
    py <<'END'
def table(rows, texts):
    return tsr.Record(np.array([[0.0, row] for row in rows]),
                      {"columns": ["label", "row"], "text-columns": [0], "text-list": texts})
same(array("tslice --take - x.csv", tsr.write(table([3, 1], ["a"]), table([2], ["b"]))),
     np.float64([[3, 30], [1, 10], [2, 20]]))
END
}

@test "a list that does not name rows of the input is refused, and the old output survives" {
    tgen ones 4x2 -o x.npy
    echo old >out.csv
    refuses() { printf %b "$1" >rows.csv && fails 1 "$2" tslice --take rows.csv "${3:-x.npy}" -o out.csv; }
    refuses '0\n4\n' 'x.npy.*found 4 rows, so no row 4, which rows.csv lists'
    refuses '9\n0\n' 'found 4 rows, so no row 9' - <x.npy
    refuses '-5\n' 'found 4 rows, so no row -5'
    refuses '9007199254740000\n' 'no row 9007199254740000'
    refuses '1\n1.5\n' 'rows.csv.*found 1.5 at \[1\], expected the number of a row'
    refuses 'query,row\n0,\n' 'found an empty cell or NaN at \[0\]'
    refuses 'ca. 3\n1\n' '\(ca. 3\), expected one named row'
    refuses 'a,b\n0,1\n' '\(a,b\), expected one named row'
    refuses '0,1\n2,3\n' '\[2,2\], expected a vector'
    equal "$(<out.csv)" old
    fails 1 'found 4 rows, expected 3 as in the mask' tslice --take <(tgen ones 3 --dtype bool) x.npy
    fails 1 'shards.*tgather' tslice --take <(echo 0) <(tshard -n 2 x.npy)
    fails 1 'found 0 rows' tslice --take <(echo 0) <(tgen ones 1 --records 0)
    fails 2 'both be standard input' tslice --take -
    fails 2 'no option that picks records' tslice --take rows.csv --records 0 x.npy
}

@test "only the listed rows of a file are read" {
    py <<'END'
x = np.lib.format.open_memmap("huge.npy", "w+", "f4", (2**30, 256))  # a terabyte, as a hole
x[-1], x[2**29] = 1, 2
x.flush()
for rows in [-1, 2**29, 0, 2**29], [5, 2**29, 2**30 - 1]:
    np.save("rows.npy", rows)
    same(array("tslice --take rows.npy huge.npy"), np.array(x[rows]))
same(array("tslice --take - huge.npy huge.npy", b"%d\n-1\n0" % (2**30 + 2**29)), np.array(x[[2**29, -1, 0]]))
END
}
