#!/usr/bin/env bats
# Tables in text, as tensorutils-tables(7) describes them.

load lib/common

# read_both_ways TEXT [OPTION]...: prints the table, if a file and single bytes give the same.
read_both_ways() {
    # shellcheck disable=SC2059
    printf -- "$1" >given
    tcat --to csv "${@:2}" <given >whole.out 2>whole.log || echo "status $?" >>whole.log
    dribble given tcat --to csv "${@:2}" >bytes.out 2>bytes.log || echo "status $?" >>bytes.log
    diff whole.out bytes.out && diff whole.log bytes.log && cat whole.out && cat whole.log >&2
}

# dribble FILE COMMAND...: the command can read only one byte at a time, but never has to wait.
dribble() {
    python -IS "$ROOT/tests/lib/dribble.py" "$@"
}

# reads TEXT EXPECTED [OPTION]...: both as printf formats. Nothing is said on standard error.
reads() {
    # shellcheck disable=SC2059
    equal "$(read_both_ways "$1" "${@:3}" 2>&1)" "$(printf -- "$2")"
}

# refuses TEXT PATTERN [OPTION]...
refuses() {
    # shellcheck disable=SC2059
    printf -- "$1" >bad.csv
    fails 1 "$2" tcat bad.csv "${@:3}"
}

# warns TEXT EXPECTED PATTERN [OPTION]...
warns() {
    # shellcheck disable=SC2059
    equal "$(read_both_ways "$1" "${@:4}" 2>log)" "$(printf -- "$2")"
    grep -E "$3" log
}

@test "a table is f64 rows with column names, and one bare column is a vector" {
    py <<'END'
(table,) = records("tcat", b"x,y\n1,2.5\n3,-4e2\n")
same(table.array, np.array([[1, 2.5], [3, -400]]))
assert table.tags == {"columns": ["x", "y"]}, table.tags
same(array("tcat", b"1,2\n"), np.array([[1.0, 2]]))
same(array("tcat", b"1\n2\n"), np.array([1.0, 2]))
same(array("tcat", b"7"), np.array([7.0]))
same(array("tcat", b"x\n1\n2\n"), np.array([[1.0], [2]]))
same(array("tcat", b"x,y\n"), np.zeros((0, 2)))
END
}

@test "every way of saving a table reads as the clean file does" {
    py <<'END'
clean = "time,größe,z\n1,2.5,-3\n4,nan,6000.25\n"
def swap(*pairs):
    text = clean
    for old, new in pairs:
        text = text.replace(old, new)
    return text
german = swap((",", ";"), (".", ","))
texts = [
    "\ufeff" + clean, swap(("\n", "\r\n")), swap(("\n", "\r")), swap(("\n", "\r\r\n")), clean[:-1],
    '"' + swap((",", '","'), ("\n", '"\n"'))[:-1], german, "sep=;\n" + german,
    german.replace("6000", "6.000"), german.replace("6000", "6\u00a0000"),
    german.replace(";", "\t"), german.replace(";", " "), swap((",", "\t")), swap((",", "|")),
    swap((",", "   "), ("\n", " \n  ")), swap((",", ", ")), swap((",", ",\t")), swap((",", ";")),
    swap(("\n", ",\n")), swap(("\n", "\n\n")), swap(("\n", "\n \t\n")),
    "# a, b\n#\n" + swap(("\n", '\n# 1,"2,3\n')), swap(("-3", "-3 # low, 2")),
    swap(("\n", "\n% note 1\n// 2,3\n")),
    "```csv\n" + clean + "```\n", swap(("-3\n", "-3\ntime,größe,z\n")),
    swap(("6000.25", '"6,000.25"')), swap(("2.5", '"2,5"'), ("6000.25", '"6000,25"')),
    swap(("-3", "\u22123"), ("2.5", "+.25D1")),
]
texts += [swap(("nan", word)) for word in ["", " ", '""', "NA", "n/a", "#N/A", "NULL", "NaN",
                                           "-nan", "-nan(ind)"]]
for title in ["Report", "Report 2015", "Report,,", "Sizes, 2015",  '"Two\nlines"',
              'A 5" pipe', "Site,North\nSamples,2\n", "Group,,Other", "A;b\nc"]:
    texts += [f"{title}\n{clean}", f"{title}\n\n{german}", f"{title}\n\n" + swap((",", " "))]
files = [(text.encode(), "") for text in texts + ["One, two, three\n\n" + swap((",", " "))]]
files += [(clean.encode("latin-1"), "--encoding latin1"), (clean.encode("utf-16"), "--encoding utf-16"),
          (clean.encode("utf-8-sig"), "--encoding latin1"),
          (f"One, two, three\n{clean}".encode(), "--skip-lines 1")]
files += [((mark + swap(("\n", "\r\n"))).encode(order), f"--encoding {order}")
          for mark in ["\ufeff", ""] for order in ["utf-16le", "utf-16be"]]
for data, options in files:
    done = attempt(f"tcat --to csv {options}", data)
    assert (done.stdout.decode(), done.stderr) == (clean, b""), (data, done)
END
    printf 'a;b\n1,5;2\n' >T.CSV
    LC_ALL=de_DE.UTF-8 LC_NUMERIC=de_DE.UTF-8 tcat T.CSV -o OUT.TSV
    equal "$(<OUT.TSV)" $'a\tb\n1.5\t2'
}

@test "text that is not UTF-8 is refused with the name of --encoding, which reads it" {
    py <<'END'
for text, encodings in [("größe,z\n1,2\n", ["cp1252", "utf-16", "utf-16be", "utf-32"]),
                        ("1,2\n3,4\n", ["utf-16", "utf-16le", "utf-16be"]),
                        ("a;b\n1;2\n3\u00a0000;4\n", ["latin1"]),
                        ('"表","ポ"\n1,2\n', ["cp932", "utf-16"]), ("א\n1\n", ["cp1255"])]:
    for encoding in encodings:
        data = text.encode(encoding)
        assert "--encoding" in refused("tcat", data), (text, encoding)
        assert run(f"tcat --to csv --encoding {encoding}", data) == run("tcat --to csv", text.encode())
END
    reads '\xff\xfe=\xd8\0\xde\r\0\n\0\x31\0' '😀\n1' --encoding UTF-16
    reads 'Gr\xf6\xdfe\na,b\n1,2\n' 'a,b\n1,2' --skip-lines 1
    refuses 'a\n1\n\xe9\n' 'byte 0xe9, which is not text in ASCII.*--encoding' --encoding ASCII
    fails 2 'expected an encoding' tcat bad.csv --encoding none
    fails 2 'expected an encoding' tcat bad.csv --encoding ''
}

@test "--delimiter sets what separates cells" {
    refuses 'a:b\n1:2\n' 'line 2, column 1.*--delimiter'
    reads 'a:"b:\nc"\n1:2,5\n' 'a,"b:\nc"\n1,2.5' --delimiter :
    refuses 'a:b\n:\n1:2\n' 'line 2: found only empty cells' --delimiter :
    reads '1,5\n2,5\n' '1.5\n2.5' --delimiter ';'
    reads 'a b\n1 000\n' 'a,b\n1,0' --delimiter blanks
    reads 'a,b\tc\n1,5\t2\n' '"a,b",c\n1.5,2' --delimiter tab --columns 1,c
    reads 'a,\tb\n1,\t2\n' 'a,b\n1,2'
    fails 2 'expected tab, blanks or one of' tcat bad.csv --delimiter .
}

@test "R's row names are left out, unless they are numbers with a cell in the header" {
    reads '"x" "y"\n"1" 2.5 3\n"2" 4 NA\n' 'x,y\n2.5,3\n4,nan'
    reads '"x"\n"1" 2.5\n"2" 4\n' 'x\n2.5\n4'
    reads '"x" "y"\n"Fiat 128" 2.5 3\n' 'y\n3' --columns y
    reads 'x\ty\nTP53\t2.5\t3\nEGFR\t4\t5\n' 'x,y\n2.5,3\n4,5'
    reads 'x\ty\nTP53\t2.5\t3\nEGFR\t4\t5\n' 'y\n3\n5' --columns y
    reads '"";"x";"y"\n"Fiat 128";2,5;3\n' 'x,y\n2.5,3'
    reads '"","x"\n"1",2.5\n' '"","x"\n1,2.5'
    refuses 'x,y\n1,2.5,3\n' 'line 2, column 3.*row names, give --columns 2-'
    reads 'x,y\n1,2.5,3\n' 'x,y\n2.5,3' --columns 2-
    refuses ',x\n1O,2\n3,4\n' 'line 2, column 1'
}

@test "True and False are 1 and 0" {
    reads 'a,b\nTrue,FALSE\ntrue,false\n' 'a,b\n1,0\n1,0'
    reads 'True\nFalse\n' '1\n0' --dtype i64
    reads '"True","False"\n1,2\n' '"True","False"\n1,2'
}

@test "empty cells at the end of a row are missing values, unless every row has them" {
    reads '1,2,\n3,4,5\n' '1,2,nan\n3,4,5'
    reads '1,2,\n3,4,\n' '1,2\n3,4'
    reads 'a,b,c\n1,2,\n3,4,\n' 'a,b,c\n1,2,nan\n3,4,nan'
    reads 'a;b\n1,5;\n' 'a,b\n1.5,nan'
    reads '\t2\n3\t4\n' 'nan,2\n3,4'
    reads 'x\n1\n""\n2\n' 'x\n1\nnan\n2'
    reads '1 # one\n2\n' '1\n2'
    reads '#N/A,1\n2,3\n#N/A,4\n' 'nan,1\n2,3\nnan,4'
}

@test "a line of empty cells is refused above a row, and left out with a warning below the last" {
    local table='a,b\n1,2\n,\n3,4\n,\n'
    refuses "$table" 'line 3: found only empty cells.*--empty-rows skip.*--empty-rows nan'
    reads "$table" 'a,b\n1,2\n3,4' --empty-rows skip
    reads "$table" 'a,b\n1,2\nnan,nan\n3,4\nnan,nan' --empty-rows nan
    reads 'a,b\nx,2\n,\n\n' 'b\n2\nnan' --empty-rows nan --columns b
    refuses ',\n1,2\n' 'line 1: found only empty cells'
    refuses '# a,b\n,\n1,2\n' 'line 2: found only empty cells'
    refuses 'a,\n1,\n,\n3,\n' 'line 3: found only empty cells'
    warns 'a,b\n1,2\n,\n,\n' 'a,b\n1,2' 'line 3: took the empty cells below the last row'
    equal "$(wc -l <log)" 1
    tgen ones 70000x2 --to tsv >long.tsv
    cat long.tsv <(printf '\t\n') long.tsv >gap.tsv
    fails 1 'line 70001: found only empty cells' tcat -j 3 gap.tsv -o gap.npy
    tcat -j 3 --empty-rows skip gap.tsv -o gap.npy
    tcat --concat long.tsv long.tsv | tcmp - gap.npy
}

@test "an empty line above a row of one column gets a message" {
    warns 'a\r\n1\r\n\r\n3\r\n\r\n4\r\n' 'a\n1\n3\n4' 'line 3: took this empty line.*--empty-rows nan'
    equal "$(wc -l <log)" 1
    warns 'a\n\n1\n' 'a\n1' 'line 2: took this empty line'
    warns '\n1\n2\n' '1\n2' 'line 1: took this empty line'
    reads 'a\n1\n\n3\n' 'a\n1\nnan\n3' --empty-rows nan
    reads 'a\n1\n\n3\n' 'a\n1\n3' --empty-rows skip
    reads '# a note\n\n1\n3\n\n\n' '1\n3'
}

@test "a line with a row's cells is never passed over, and the option that its refusal names skips it" {
    py <<'END'
import re
def check(top, rows, line, place, options=""):
    lines = top + rows[:place] + [line] + rows[place:]
    data = "\n".join(lines + [""]).encode()
    said = refused(f"tcat {options}", data)
    assert f"line {len(top) + place + 1}" in said, (data, said)
    option = re.search(r"--skip-lines \d+-\d+|--comment '[^']+'", said)[0]
    assert run(f"tcat --to csv {options} {option}", data) == run(
        f"tcat --to csv {options}", "\n".join(top + rows).encode()), (data, said)
for line in ["########,3", "####,####", "#DIV/0!,3", "#1,2", "# 1,2", " #1,2", "%1,2", "//1,2",
             "-,-", "---,---", "[m],[s]", "(1),(2)", "1, ####", "#1,2,", "# so, far", "#1,2,3"]:
    for place in 0, 2:
        check(["a,b"], ["1,2", "4,5"], line, place)
for line in ["########,3", "####,####", "#1,2", "-,-"]:
    for place in 0, 1:
        check([], ["1,2", "4,5"], line, place)
for line in ["########", "#1", "# 1", "%5", "//", "-", "[m]"]:
    for place in 0, 1:
        check(["a"], ["1", "4"], line, place)
for line in ["#### 3", "#1 2", "- -", "[m] [s]"]:
    check(["a b"], ["1 2", "4 5"], line, 0)
for line in ["#ff0000,3", "# of items,3", "-,-", "name,[s]"]:
    check(["a,b"], ["x,2", "y,5"], line, 0, "--columns b")
check([], ["x,2", "y,5"], "#ff0000,3", 0, "--columns 2")
check(["a,b"], ["1,2"], "-------", 0)
check([",b"], ["1,2"], "[m],[s]", 0)
check(["a, b"], ["1, 2"], "[m],[s]", 0)
check(["a,b", ""], ["1,2"], "[m],[s]", 0)
END
    reads 'n,b\nx,1\n#ff0000,2\n' 'b\n1\n2' --columns b --comment ''
    reads 'a,b\n#N/A,1\n#1,2\n' 'a,b\nnan,1' --comment '#'
    refuses 'a\n2\n# 1\n' 'line 3, column 1' --comment ''
    printf 'a,b\n1,2\n#3,4\n' >side.csv
    tgen ones 2x2 -o ones.npy
    fails 1 'side.csv: line 3.*pass it through tcat' tmap add side.csv <ones.npy
}

@test "comments that are plainly no rows are passed over" {
    reads 'a,b\n1,2\n# a note\n########\n%% 5\n3,4\n' 'a,b\n1,2\n3,4'
    reads '# a,b\n1,2\n# a,b\n3,4\n' '1,2\n3,4'
    reads '#a,b\n1,2\n' '1,2'
    reads '# 100 3\n1 2 3\n# second block\n# run 2\n4 5 6\n' '1,2,3\n4,5,6'
    reads '#x\n1\n# a note\n2\n' '1\n2'
    refuses 'a\n1\n# a note\n2\n' 'line 3.*--comment'
    refuses 'a b\n1 2\n# note\n3 4\n' 'line 3.*--comment'
    reads '\x60\x60\x60\nx\n1\n\x60\x60\x60\n' 'x\n1'
}

@test "--skip-lines takes the first lines or ranges, and --comment any prefix" {
    reads '1 title\n\n"\na,b\n1,2\n' 'a,b\n1,2' --skip-lines 3
    reads 'a,b\r\nm,s\r\n1,2\r\n\r\n3,4\r\nend\r\n5' 'a,b\n1,2\n3,4' --skip-lines 2-2,4-4 --skip-lines 6-
    refuses 'x\ny\na,b\n1,2\n3,?\n' 'line 5, column 2' --skip-lines 2
    reads 'n,v\na,1\nTotal,1\n' 'v\n1' --columns v --comment Total
    reads '1,2\n-9,3\n4,5\n' '1,2\n4,5' --comment -9
    local ranges
    for ranges in '' 2,3 0-1 3-2 '1-2,' x; do
        fails 2 'expected a count of lines' tcat bad.csv --skip-lines "$ranges"
    done
    seq 300000 >long.txt
    tcat -j 3 long.txt --skip-lines 7 --skip-lines 99999-250000 --to csv |
        cmp - <(seq 8 99998 && seq 250001 300000)
}

@test "the line with which a failed tool ends its output is refused wherever it stands" {
    py <<'END'
failed = b'"\x18tensorutils: a tool failed, so this output is incomplete\n'
for text, options in [(b"@", ""), (b"@1,2\n", ""), (b"a,@1,2\n", ""), (b"1,2\n3,4@5,6\n", ""),
                      (b"1,2\n# note @5,6\n", ""), (b"# note @5,6\n", ""), (b"1,2\n3,4 # @", ""),
                      (b'1,x\n2,@3,"y"\n', "--columns 1"), (b"1,x\n2,y@3,z\n", "--columns 1"),
                      (b'1,x\n2,"y@3,z"\n', "--columns 1"), (b'1,x\n2,@3,y"\n', "--columns 1"),
                      (b"1,2\n@3,4\n", "--skip-lines 2-2"), (b"1,2\n@3,4\n", "--comment '\"'"),
                      (b"1,2\n" * 200000 + b"@" + b"3,4\n" * 200000, "-j 3")]:
    said = refused(f"tcat {options} -o out.npy", text.replace(b"@", failed))
    assert "a program before this one failed" in said, (text[:40], said)
END
}

@test "a text column, a ragged row and a damaged cell are errors with line and column" {
    refuses 'a,b\n1,x\n2,y\n' 'line 2, column 2 \(b\): found "x".*--columns'
    refuses 'a,b\r\n\r\n# c\r\n1,2\r\n3\r\n' \
        'line 5, column 2: found 1 cell, expected 2 as in line 1'
    refuses '1,2\n3,4,5\n' 'line 2, column 3: found 3 cells'
    refuses '1 2\n3 4 5\n' 'line 2, column 3'
    refuses 'a,b,c\n1,2\n3,4,5\n' 'line 2, column 3'
    refuses 'a,b\n1,2,3\n4,5,6\n' 'line 2, column 3'
    refuses 'a,b\n1,2\n#DIV/0!,3\n' 'line 3, column 1 \(a\): found "#DIV/0!"'
    refuses 'a,b\n1,2\nTotal,3\n' 'line 3, column 1'
    refuses 'a,b\n1,2\n3,"4\n' 'line 3: found a quote that is never closed'
    refuses 'a,b\n"x,1\n"y",2\n' 'line 2' --columns b
    refuses 'n,b\n"x\ny",1\nz,?\n' 'line 4, column 2' --columns b
    refuses 'n,b\nx,1\n#ff0000,2\n' 'line 3, column 1.*comment or a row' --columns b
    refuses 'n,b\nx,1\n//host/share,2\n' 'line 3, column 1.*comment or a row' --columns b
    local cell
    for cell in 1e 1e+ 0x10 1_000 1.2.3 --1 . - 12% '1 2' 2024-01-05 1e999 1.234.567; do
        refuses "a,b\n1,2\n3,${cell/\%/%%}\n" 'line 3, column 2'
    done
}

@test "a damaged first row is never taken for a title or a header unnoticed" {
    refuses '1,2x,3\n4,5,6\n' 'line 1, column 2'
    refuses '1,2\n3,4,5\n6,7,8\n' 'line 2'
    refuses '1.2.3\n4\n' 'line 1, column 1'
    refuses 'x\n1O\n2\n' 'line 2, column 1'
    refuses 'a,b\nfoo,bar\n1,2\n' 'line 2: found "foo,bar", which may be the header'
    refuses 'a,b\n1,x\nc,d\n3,4\n' 'line 3: found "c,d", which may be the header'
    warns '1,x\nc,d\n3,4\n' 'c,d\n3,4' 'line 1: took "1,x" for a title'
    refuses 'a b\n1 x\n3 4\n' 'line 2, column 2'
    refuses 'a,b\n1;2\n3,4\n' 'line 2'
    refuses 'a,b,c\noops\n1,2,3\n' 'line 2'
    refuses '1x,2y\n3,4\n' 'line 1, column 1.*--header yes'
    reads '1x,2y\n3,4\n' '"1x","2y"\n3,4' --header yes
    refuses 'x\noops\n2\n' 'line 2: found "oops", which may be the header .* --skip-lines 1 .* 2-2'
    reads 'x\noops\n2\n' 'oops\n2' --skip-lines 1
    reads 'x\noops\n2\n' 'x\n2' --skip-lines 2-2
    refuses 'a,b\n\nx,y\n1,2\n' 'line 3: found "x,y", which may be the header.* --skip-lines 2 '
    refuses 'x\n#DIV/0!\n2\n' 'line 2'
    refuses '#DIV/0!,#REF!\n1,2\n' 'line 1, column 1'
    refuses '-,-\n1,2\n' 'line 1, column 1'
    refuses 'Title\nx,1\n2,3\n' 'line 2'
    refuses 'Title\n1,2\n' 'no column 2.* give --skip-lines 1' --columns 2
    refuses 'Title\n1,2,3\n' 'line 2.* if that line is a title, give --skip-lines 1'
}

@test "numbers may be column names where the file shows that they are" {
    reads '"1","2"\n3,4\n' '"1","2"\n3,4'
    reads '"1","2"\n"3","4"\n' '1,2\n3,4'
    reads ',0,1\n0,5,6\n' '"","0","1"\n0,5,6'
    refuses ',0,1\n0,5,6\n,0,1\n1,7,8\n' 'line 3: .* the header again or a row; --skip-lines 3-3'
    reads ',0,1\n0,5,6\n,0,1\n1,7,8\n' '"","0","1"\n0,5,6\n1,7,8' --skip-lines 3-3
    reads '"1","2"\n3,4\n"1","2"\n5,6\n' '"1","2"\n3,4\n5,6'
    reads ',0\n0,1.5\n1,2\n' '"","0"\n0,1.5\n1,2'
    reads ',0\n7,1.5\n' 'nan,0\n7,1.5'
    warns '0,1,2\n0.5,1,2\n' '0,1,2\n0.5,1,2' "line 1: took .* a row; if it is pandas's header"
    warns '0,1\n0.5,0.25\n' '0,1\n0.5,0.25' 'line 1: .* --header yes'
    warns '0\n0.5\n' '0\n0.5' 'line 1: .* --header yes'
    warns '0;1\n0,5;2\n' '0,1\n0.5,2' 'line 1: .* --header yes'
    reads '0,1\n0.5,0.25\n' '"0","1"\n0.5,0.25' --header yes
    reads '0,1\n0.5,0.25\n' '0,1\n0.5,0.25' --header no
    reads '0,1\n2,3\n' '0,1\n2,3'
    refuses 'a,b\n1,2\n' 'line 1, column 1' --header no
    reads 'land,2019,2020\nFR,5,6\n' '"2019","2020"\n5,6' --columns 2-3
    reads 'land,2019,2020\nFR,5,6\n' '"2020"\n6' --columns 2020
    reads 'nm,400,500\n1,5,6\n' '"nm","500"\n1,6' --columns nm,500
    reads 'Na,K\n1,2\n' '"Na","K"\n1,2'
}

@test "1,234 is read only where the file shows what it means" {
    reads 'a;b\n1,234;5,678\n' 'a,b\n1.234,5.678'
    reads 'a\tb\n1,234\t1\n0,5\t2\n' 'a,b\n1.234,1\n0.5,2'
    reads 'a\tb\n1,234\t1\n0.5\t2\n' 'a,b\n1234,1\n0.5,2'
    reads 'a;b\n1.234;1\n0,5;2\n' 'a,b\n1234,1\n0.5,2'
    reads 'a,b\n"1,234,567",1\n' 'a,b\n1234567,1'
    reads 'a,b\n1.234,5.678\n' 'a,b\n1.234,5.678'
    reads 'sep=;\nx\n1,5\n' 'x\n1.5'
    refuses 'a;b\n1.234;1\n' 'line 2, column 1: found "1.234".*thousands: give --decimal'
    reads 'a;b\n1.234;1\n' 'a,b\n1.234,1' --decimal .
    reads 'a;b\n1.234;1\n' 'a,b\n1234,1' --decimal ,
    reads 'a,b\n1,"1,234"\n' 'a,b\n1,1234' --decimal .
    reads 'a,b\n1,"1,234"\n' 'a,b\n1,1.234' --decimal ,
    reads '1,5\n2,5\n' '1.5\n2.5' --decimal ,
    reads 'x\n1\n2,5\n' 'x\n1\n2.5' --decimal ,
    refuses 'a\tb\n1\t1,234\n' 'line 2, column 2: found "1,234".*thousands'
    refuses 'a,b\n1,"1,234"\n' 'line 2, column 2: found "1,234".*thousands'
    refuses 'a;b\n1,5;2\n3;4.5\n' 'line 3, column 2.*decimal comma'
    refuses 'x\n1,5\n2,5\n' 'line 2.*sep=;'
}

@test "an integer that f64 cannot hold is refused" {
    reads '9007199254740992,-9007199254740994\n' '9007199254740992,-9007199254740994'
    reads '18446744073709551616,9007199254740993.0\n' '1.8446744073709552e+19,9007199254740992'
    refuses 't\n9007199254740993\n' 'line 2, column 1 \(t\).*cannot hold exactly.*tcat --dtype i64'
    refuses '1,-1700000000123456789\n' 'line 1, column 2.*cannot hold exactly'
}

@test "what is not a table is refused" {
    refuses 'hello\n' 'found "hello", expected a tensor or a table'
    refuses 'ssh: connect to host big port 22: refused\n' 'found'
    refuses '{"a": 1, "b": 2}\n' 'found'
    refuses 'Permission denied, please try again.\n' 'found'
    refuses '<html>\n<body>\n' 'found'
    refuses '\n# nothing\n' 'only comments and empty lines'
    refuses '\xef\xbb\xbf\r\n' 'only comments and empty lines'
    refuses '1,2\n3,4\n5,\0\0\0\n' 'line 3: found the byte 0x00.*not text'
    refuses '#\0\0\n3\n' 'line 1: found the byte 0x00.*not text'
    refuses '\xff\xfe1\0\n\0002' 'cut off inside a character' --encoding UTF-16
    tgen uniform 100x100 | tail -c +65 >tail.tsr
    fails 1 'not text' tcat tail.tsr
    fails 1 'not text' tcat /dev/zero
    fails 1 'Welcome.* before the tensor stream' tcat <(echo Welcome && sleep 0.1 && tgen ones 3)
}

@test "--columns takes names, numbers from 1 and ranges, in the order given" {
    local table='id,"a, b",Z,z\nx,1,2,3\n"y,""w",4,5,6\n'
    reads "$table" 'z,"a, b"\n3,1\n6,4' --columns 'z,"a, b"'
    reads "$table" 'Z,z,"a, b"\n2,3,1\n5,6,4' --columns 3-,2
    reads 'x,1,2\ny,3,4\n' '1,2\n3,4' --columns 2-3
    reads 'Mass,n\n1,x\n' 'Mass\n1' --columns mass
    reads 'n,v\nfoo,\nbar,\nbaz,2\n' 'v\nnan\nnan\n2' --columns 2
    reads 'Report,\nn,v\nfoo,2\n' 'v\n2' --columns 2
    reads '# x y\n1 2\n' 'y\n2' --columns y
    refuses "$table" "no column 'q'; there are id, a, b, Z, z" --columns q
    refuses "$table" 'no column 5: the table has columns 1 to 4' --columns 2,5
    refuses "$table" 'no column 0' --columns 0
    refuses 'a,a\n1,2\n' "2 columns named 'a'" --columns a
    refuses '1,2\n' 'no header' --columns a
    fails 2 'twice' tcat bad.csv --columns 1,1
    fails 2 'expected names or numbers' tcat bad.csv --columns ''
}

@test "a row of totals does not pass for data unnoticed" {
    equal "$(printf 'n,v\na,1\nb,2\nTotal,3\n\n' | tcat --columns v --to csv 2>log)" $'v\n1\n2\n3'
    grep 'last row is labelled as a total' log
    reads 'n,v\ntotal,1\nb,2\n' 'v\n1\n2' --columns v
}

@test "real tables read as NumPy and Python's csv read them" {
    needs_data
    py "$DATA" <<'END'
import csv
for name, columns in [("csv-statsmodels/longley.csv", range(8)),
                      ("csv-statsmodels/sunspots.csv", [0, 1]),
                      ("csv-penguins/penguins.csv", [2, 3, 4, 5, 7]),
                      ("csv-penguins/penguins_raw.csv", [1, 9, 10, 11, 12, 14, 15]),
                      ("four-cameras/joints.csv", [0, 2, 3, 4])]:
    path = f"{sys.argv[1]}/{name}"
    header, *rows = csv.reader(open(path))
    expected = np.array([[float(row[c].replace("NA", "nan")) for c in columns] for row in rows])
    names = [header[c] for c in columns]
    for choice in [",".join(names), ",".join(str(c + 1) for c in columns)]:
        (table,) = records(f"tcat {path} --columns '{choice}'")
        same(table.array, expected)
        assert table.tags["columns"] == names
    if len(columns) < len(header):
        assert "line 2, column" in refused(f"tcat {path}")
    else:
        same(array(f"tcat {path}"), np.loadtxt(path, delimiter=",", skiprows=1))
END
}

@test "numbers are read as Python reads them" {
    py <<'END'
rng = np.random.default_rng(1)
bits = rng.integers(0, 0x7FE0 << 48, 8000, dtype=np.uint64).view(np.float64)
near = rng.normal(size=8000) * 10.0 ** rng.integers(-8, 12, 8000)
cells = [form % x for x in [*bits, *near] for form in ["%r", "%.18e", "%.7g", "%.25g", "%.4f"]]
cells += [f"{2**53 + 2 * i + 1}.0" for i in range(50)] + [f"{2**52 + i}.5" for i in range(50)]
cells += ["1e23", "8.5e-324", "2.2250738585072011e-308", "1.7976931348623157e308", "1e-400", "-0",
          "0e999999", "5.", ".5", "0." + "0" * 30 + "1", "0" * 30 + "1"]
cells = [cell + ".0" if cell.lstrip("-").isdigit() and len(cell) > 15 else cell for cell in cells]
got = array("tcat", "\n".join(cells).encode())
assert got.tobytes() == np.array([float(cell) for cell in cells]).tobytes()
END
}

@test "floats print in the fewest digits that read back, and integers in full" {
    py <<'END'
rng = np.random.default_rng(2)
def printed(values):
    return run("tcat --to csv", tsr.write(values)).decode().split()
wide = np.concatenate([rng.integers(0, 2**64, 30000, dtype=np.uint64).view(np.float64),
                       rng.normal(size=10000) * 10.0 ** rng.integers(-6, 18, 10000),
                       2.0 ** np.arange(-1074, 1024), 10.0 ** np.arange(-300, 300),
                       [-0.0, -np.inf]])
assert printed(wide) == [repr(x).removesuffix(".0") for x in wide.tolist()]
single = np.append(rng.integers(0, 0xFF << 23, 20000), np.arange(255) << 23).astype("u4").view("f4")
for text, x in zip(printed(single), single):
    assert float(text) == (int(x) if x < 1e16 and x == int(x) else float(str(x))), (text, x)
for values in [np.array([0x15AE43FD], "u4").view("f4"), np.arange(0x7C01, dtype="u2").view("f2")]:
    same(np.array(printed(values), float).astype(values.dtype), values)
for kind in ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]:
    limits = np.iinfo(kind)
    values = [limits.min, limits.max] + [10**n + d for n in range(20) for d in (-1, 0)
                                         if 10**n < limits.max]
    assert printed(np.array(values, kind)) == [str(x) for x in values]
assert printed(np.array([True, False])) == ["1", "0"]
END
}

@test "a lone vector is a column; several, and frames, are rows; tables share one header" {
    py <<'END'
def text(*items):
    return run("tcat --to csv", tsr.write(*items)).decode()
v, m = np.array([1, 2]), np.array([[1, 2], [3, 4]])
table = tsr.Record(m, {"columns": ["a", "b"]})
assert text() == "" and text(np.array(5)) == "5\n" and text(v) == "1\n2\n"
assert text(v, v + 2) == text(m) == "1,2\n3,4\n"
assert text(tsr.Record(v, {"frame": [0]})) == "1,2\n"
assert text(tsr.Record(v, table.tags)) == "a,b\n1,2\n"
assert text(table, tsr.Record(m[:0], table.tags),
            tsr.Record(m[:1], table.tags)) == "a,b\n1,2\n3,4\n1,2\n"
long = np.arange(200000)
assert text(long, long) == (",".join(map(str, long)) + "\n") * 2
for items, words in [((table, tsr.Record(m, {"columns": ["a", "c"]})), "(a,c), expected (a,b)"),
                     ((table, m), "without column names"),
                     ((v, long), "[200000], expected i64 [2]"),
                     ((np.zeros((2, 2, 2)),), "--reshape")]:
    assert words in refused("tcat --to csv", tsr.write(*items))
END
}

@test "column names survive, and those that would be formulas are written as text" {
    py <<'END'
import csv, io
for names in [["=1+1", "+a", "-b", "@c", "'=d", "e"], ['a "b"', "c,d", "e;f", "g\nh", "é"],
              ["#a", "b"],
              ["1", "2"], ["", "inf"], ["a b"], ["% a"], ["% a", "b"], ["x", "1st"],
              ["[m]", "(s)"], ["_"], ["true"]]:
    for form, delimiter in [("csv", ","), ("tsv", "\t")]:
        data = run(f"tcat --to {form}", tsr.write(tsr.Record(np.ones((2, len(names))),
                                                             {"columns": names})))
        header = next(csv.reader(io.StringIO(data.decode()), delimiter=delimiter))
        assert header == ["'" + n if n[:1] and n[0] in "=+-@'" else n for n in names], header
        assert records("tcat", data)[0].tags["columns"] == names, data
END
}

@test "threads, and where reads happen to end, change nothing" {
    py <<'END'
values = np.random.default_rng(3).normal(size=(40000, 2))
text = "note,x,y\r\n" + "".join(f'"a\r\n1,2,3\r\n😀",{x!r},{y!r}\r\n' for x, y in values.tolist())
for encoding in ["utf-8", "utf-16"]:
    open("big.csv", "w", encoding=encoding, newline="").write(text)
    for command in ["tcat -j1 big.csv", "tcat -j5 big.csv",
                    "dd if=big.csv bs=4099 status=none | tcat"]:
        same(array(command + f" --columns x,y --encoding {encoding}"), values)
assert "line 120002, column 3" in refused("tcat -j5 --columns x,y", (text + "a,1,?").encode())
assert run("tcat -j1 --to csv", tsr.write(values)) == run("tcat -j5 --to csv", tsr.write(values))
END
}

@test "live rows come out as they go in" {
    mkfifo in
    tcat in | tcat --to tsv >out &
    exec 7>in
    printf 'a,b\n1,2.5\n' >&7
    eventually grep -qx $'1\t2.5' out
    printf '3,4\n5,' >&7
    eventually grep -qx $'3\t4' out
    exec 7>&-
    wait $!
    equal "$(<out)" $'a\tb\n1\t2.5\n3\t4\n5\tnan'
}

@test "a live table in doubt is not held back, and a wrong guess is an error or a warning" {
    # late FIRST ROW REST: writes the rest only when that row has come out.
    # shellcheck disable=SC2059,SC2094
    late() {
        : >out
        { printf "$1" && eventually grep -qx "$2" out && printf "$3"; } | tcat --to csv >out 2>log
    }
    late '1,2,\n3,' '1,2' '4,\n'
    equal "$(cat out log)" $'1,2\n3,4'
    late '1.234 5\n' '1.234,5' '0.5 6\n'
    equal "$(cat out log)" $'1.234,5\n0.5,6'
    late '0,1,2\n' '0,1,2' '0.5,1,2\n'
    grep "line 1: .* pandas's header" log
    run -1 late '1,2,\n' '1,2' '3,4,5\n'
    grep 'line 2, column 3: .* an empty cell at the end of that line' log
    run -1 late '1.234\t1\n' '1.234,1' '0,5\t2\n'
    grep 'line 2, column 1: .* decimal point' log
}

@test "a file is searched for its decimal mark as far as the manual says, by any threads" {
    py <<'END'
def save(rows):
    open("far.tsv", "w").write("1\t1\n" * 5000 + "1.234\t1\n" * rows + "0,5\t1\n")
for command in ["tcat -j1 far.tsv", "tcat -j16 far.tsv"]:
    save(2**17 - 1)
    same(array(command)[:, 0], np.array([1] * 5000 + [1234] * (2**17 - 1) + [0.5]))
    save(2**17)
    assert f"line {5001 + 2**17}, column 1" in refused(command + " -o far.npy")
END
}

@test "memory does not grow with a table" {
    needs_plain_build
    tgen uniform 1000000x4 --dtype f64 | within_megabytes 16 tcat -j2 --to csv |
        within_megabytes 16 tcat -j2 | tcmp - <(tgen uniform 1000000x4 --dtype f64)
}

@test "tcat --dtype i64 and u64 read a table's numbers exactly" {
    py <<'END'
import random
from fractions import Fraction
random.seed(1)
cells = [str(random.randrange(-2**63, 2**63) >> random.randrange(64)) for _ in range(3000)]
cells += [str(-2**63), str(2**63 - 1), "+9007199254740993", "9007199254740993.0", "0.5", "1.5",
          "-2.5", "9007199254740993.5", "9007199254740994.5", "9007199254740994.51",
          "1.700000000123456789e18", "90071992547409945.1e-1"]
expected = np.array([round(Fraction(cell)) for cell in cells], "i8")
for form in "%s", '"%s"':
    same(array("tcat --dtype i64", "\n".join(form % cell for cell in cells).encode()), expected)
same(array("tcat --dtype u64", b"18446744073709551615\n-0.4\n"), np.array([2**64 - 1, 0], "u8"))
END
    refuses 'a,b\n1,\n' 'line 2, column 2 \(b\): found a missing value' --dtype i64
    refuses '1\n9223372036854775808\n' 'line 2, column 1.*does not fit i64' --dtype i64
    refuses '1\ninf\n' 'line 2, column 1.*does not fit i64' --dtype i64
    refuses '1\n18446744073709551616\n' 'line 2, column 1.*does not fit u64' --dtype u64
    refuses '1\n-1\n' 'line 2, column 1.*does not fit u64' --dtype u64
}
