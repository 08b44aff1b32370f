#!/usr/bin/env bats
# The files that embeddings and models come in: npz, HDF5, fvecs, fbin, word vectors, and fp8 and
# sharded safetensors.

load lib/common

@test "npz of every type and order, stored and deflated, reads as NumPy reads it" {
    py <<'END'
arrays = {f"{dtype}/{order}": (np.arange(24) * 3).reshape(2, 3, 4).astype(ends + dtype, order=order)
          for dtype in dict.fromkeys(tsr.TYPES.values()) for order, ends in ("C<", "F>")}
arrays.update({"größe": np.array(2.5), "none": np.zeros((0, 3), "f4")})
for save in np.savez, np.savez_compressed:
    save("a.npz", **arrays)
    for got in records("tcat a.npz"), records("cat a.npz | tcat"):
        assert [each.tags["name"][0] for each in got] == list(arrays)
        for record, values in zip(got, arrays.values()):
            same(record.array, values.astype(values.dtype.newbyteorder("<")))
    same(array("tcat a.npz:größe"), np.array(2.5))
    same(array("tcat a.npz:größe.npy"), np.array(2.5))
    assert "no tensor 'x'; it has ?/C, " in refused("tcat a.npz:x")
np.savez("empty.npz")
assert records("tcat empty.npz") == []
END
}

@test "NumPy and zipfile read the npz that we write, stored and deflated, to a file or a pipe" {
    py <<'END'
import io, zipfile
a = np.random.default_rng(1).integers(0, 9, (3000, 40)).astype("f4")
stream = tsr.write(tsr.Record(a, {"name": ["größe"]}), tsr.Record(a[:5], flags=tsr.OPEN | tsr.SPARSE),
                   tsr.Record(a[0, 0], {"name": ["größe"]}), tsr.Record(a[:0], {"source": ["d/b.npy"]}))
expected = {"größe": a, "arr_1": a[:5], "größe.2": np.array(a[0, 0]), "b": a[:0]}
for option, method in ("", zipfile.ZIP_STORED), ("--small", zipfile.ZIP_DEFLATED):
    run(f"tcat {option} -o out.npz", stream)
    for data in open("out.npz", "rb").read(), run(f"tcat {option} --to npz", stream):
        archive, loaded = zipfile.ZipFile(io.BytesIO(data)), np.load(io.BytesIO(data))
        assert archive.testzip() is None and list(loaded) == list(expected)
        assert {each.compress_type for each in archive.infolist()} == {method}
        for (name, values), again in zip(expected.items(), records("tcat", data), strict=True):
            same(loaded[name], values), same(again.array, values)
assert run("tcat --to npz", stream).index(b"\x93NUMPY") % 64 == 0
assert not list(np.load(io.BytesIO(run("tcat --to npz", tsr.write()))))
assert "--dtype" in refused("tcat --dtype bf16 -o out.npz", stream)
END
}

@test "the fields of zip64 are read" {
    py <<'END'
import zipfile
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 1
for save in np.savez, np.savez_compressed:
    save("a.npz", a=np.eye(3), b=np.arange(5))
    assert b"PK\6\6" in open("a.npz", "rb").read()
    same(array("tcat a.npz:b"), np.arange(5))
END
}

@test "an npz that is cut off or has any byte changed gives an error or the same arrays" {
    py <<'END'
import zipfile
for save in np.savez, np.savez_compressed:
    save("a.npz", a=np.arange(9.0))
    whole = open("a.npz", "rb").read()
    good = run("tcat", whole)
    for size in range(4, len(whole), 23):
        assert "cut off" in refused("tcat", whole[:size]), size
    for at in range(4, len(whole), 5):
        done = attempt("tcat", whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1:])
        assert done.returncode == 1 or (done.returncode, done.stdout) == (0, good), at
    assert "damaged" in refused("tcat", whole + whole)
# Fortran order is read in tiles, not from the first byte to the last.
for order in "CF":
    np.savez("a.npz", np.ones((1500, 1500), "f4", order))
    with open("a.npz", "r+b") as file:
        file.seek(5000000), file.write(b"x")
    assert "checksum" in refused("tcat a.npz -o out.npy")
with zipfile.ZipFile("b.npz", "w", zipfile.ZIP_BZIP2) as archive:
    archive.writestr("a.npy", b"")
assert "method 12" in refused("tcat b.npz")
END
}

@test "a tensor of a type that we lack does not keep the others from opening" {
    py <<'END'
import h5py, json
a = np.eye(2, dtype="f4")
np.savez("m.npz", z=np.ones(2, "c8"), a=a, words=np.array(["x"]), deep=np.ones([1] * 9))
with h5py.File("m.h5", "w") as file:
    file.update(z=np.ones(2, "c8"), a=a, words=["x"], deep=np.ones([1] * 9))
header = json.dumps({"z": {"dtype": "C64", "shape": [1], "data_offsets": [0, 8]},
                     "a": {"dtype": "F32", "shape": [2, 2], "data_offsets": [8, 24]},
                     "words": {"dtype": "F4", "shape": [2], "data_offsets": [24, 25]},
                     "deep": {"dtype": "U8", "shape": [1] * 9, "data_offsets": [25, 26]}}).encode()
open("m.safetensors", "wb").write(len(header).to_bytes(8, "little") + header + bytes(8) + a.tobytes() + b"xx")
for path in "m.npz", "m.h5", "m.safetensors":
    for command in f"tcat {path}", f"cat {path} | tcat":
        done = attempt(command)
        (record,), (line,) = tsr.read(done.stdout), done.stderr.decode().splitlines()
        assert done.returncode == 0 and "skipped 3 of 4 tensors" in line, line
        same(record.array, a)
    same(array(f"tcat {path}:a"), a)
    assert "tensor 'z': found" in refused(f"tcat {path}:z")
    assert "axes" in refused(f"tcat {path}:deep")
END
}

@test "npy of bfloat16, which has no type of its own there, is read" {
    py <<'END'
np.save("a.npy", np.array([0x3F80, 0x4020], "u2").view("V2"))
open("b.npy", "wb").write(open("a.npy", "rb").read().replace(b"|V2", b"<V2"))
for path in "a.npy", "b.npy":
    assert run(f"tcat {path} --dtype f32 --to csv").split() == [b"1", b"2.5"]
np.save("c.npy", np.zeros(2, "V1"))
assert "fp8" in refused("tcat c.npy")
END
}

@test "a model with fp8 tensors opens, and every code has its value" {
    py <<'END'
import json
def model(kind, codes):
    header = json.dumps({"w": {"dtype": kind, "shape": codes.shape, "data_offsets": [0, codes.size]},
                         "norm": {"dtype": "F32", "shape": [1], "data_offsets": [codes.size, codes.size + 4]}})
    open("in.safetensors", "wb").write(len(header).to_bytes(8, "little") + header.encode()
                                       + codes.astype("u1").tobytes() + np.float32(1).tobytes())
model("F8_E4M3", np.array([0x38, 0xC2, 0x7E, 0x20]))
assert len(run("tinfo in.safetensors").splitlines()) == 2
assert run("tcat in.safetensors:w --dtype f32 --to csv").split() == b"1 -2.5 448 0.125".split()

# With its bits at the top of an f16's mantissa, a code differs from that f16 only in its bias.
c = np.arange(256)
def like_f16(shift, bias):
    return ((c & 128) << 8 | (c & 127) << shift).astype("u2").view("f2").astype("f8") * 2.0**(15 - bias)
top = np.where(c & 128, -1, 1) * (4 + c % 4) * 2.0**13
np.seterr(invalid="ignore")
kinds = {"F8_E4M3": np.where(c & 127 == 127, np.nan, like_f16(7, 7)).astype("f2"),
         "F8_E5M2": like_f16(8, 15).astype("f2"),
         "F8_E4M3FNUZ": np.where(c == 128, np.nan, like_f16(7, 8)).astype("f2"),
         "F8_E5M2FNUZ": np.where(c == 128, np.nan, np.where(c & 124 == 124, top, like_f16(8, 16))).astype("f2"),
         "F8_E8M0": np.where(c == 255, np.nan, 2.0**(c - 127)).astype("f4")}
codes = np.arange(300 * 257).reshape(300, 257) % 256
for kind, values in kinds.items():
    model(kind, codes)
    for w, norm in records("tcat in.safetensors"), records("cat in.safetensors | tcat"):
        same(w.array, values[codes]), same(norm.array, np.ones(1, "f4"))
END
}

@test "a sharded model opens by its index, and only the files that are needed" {
    mkdir model
    py <<'END'
import json, os
import safetensors_reference as reference
a, b, c = (np.full((2, 2), n, "f4") for n in range(3))
open("model/1.safetensors", "wb").write(reference.dump({"a": a, "c": c, "unlisted": a}, {}))
open("model/2.safetensors", "wb").write(reference.dump({"b": b, "c": a}, {}))
def index(**files):
    json.dump({"metadata": {"total_size": 48}, "weight_map": files}, open("model/i.json", "w"), indent=2)
index(b="2.safetensors", a="1.safetensors", c="1.safetensors")
got = records("tcat model/i.json")
assert [each.tags["name"][0] for each in got] == ["a", "c", "b"]
same(np.stack([each.array for each in got]), np.stack([a, c, b]))
assert "no tensor 'd'; it has b, a, c" in refused("tcat model/i.json:d")

run("tshard -n 2 -i 0 model/i.json:b -o 0.tsr")
open("model/2.safetensors", "wb").write(reference.dump({"b": b, "c": c}, {}))
run("tshard -n 2 -i 1 model/i.json:b -o 1.tsr")
refused("tgather 0.tsr 1.tsr")

os.truncate("model/2.safetensors", 150)
assert "2.safetensors: cut off" in refused("tcat model/i.json")
os.remove("model/2.safetensors")
assert "2.safetensors: cannot open" in refused("tcat model/i.json")
same(array("tcat model/i.json:c"), c)
for file, reason in ("1.safetensors", "as the index says"), ("../model/1.safetensors", "folder"), ("i.json", "expected safetensors"):
    index(d=file)
    assert reason in refused("tcat model/i.json")
END
}

@test "trun --resume notices a change to a file of a sharded model" {
    echo '{"weight_map": {"w": "w.safetensors"}}' >index.json
    tgen ones 4x2 | tshard -n 2 -o shards.tsr
    for kind in ones zeros; do
        tgen $kind 2x2 -o w.npy
        tcat w.npy -o w.safetensors
        trun -n 1 --resume saved -- tmatmul - index.json:w <shards.tsr 2>/dev/null | tgather -o got.npy
        tgen ones 4x2 | tmatmul - w.npy | tcmp - got.npy
    done
}

@test "HDF5 of every type, byte order and layout reads as h5py reads it" {
    py <<'END'
import h5py
random = np.random.default_rng(2)
layouts = [{}, {"chunks": (2, 3, 2)}, {"compression": "gzip", "fletcher32": True},
           {"compression": "lzf"}, {"compression": "gzip", "shuffle": True, "chunks": (9, 4, 3)}]
for version in "earliest", "latest":
    expected = {"scalar": np.array(2.5), "none": np.zeros((0, 3), "f4")}
    with h5py.File("a.h5", "w", libver=version, userblock_size=512 * (version == "latest")) as file:
        file.update(expected)
        for dtype in dict.fromkeys(tsr.TYPES.values()):
            for n, (ends, layout) in enumerate((ends, layout) for ends in "<>" for layout in layouts):
                values = expected[f"layers/{dtype}/{n}"] = random.integers(0, 3, (50, 7, 3)).astype(dtype)
                file.create_dataset(f"layers/{dtype}/{n}", data=values.astype(ends + dtype), **layout)
        file.create_dataset("unwritten", (3,), "i2", fillvalue=7)
        file.create_dataset("big scalar", data=np.array(3, ">i4"))
        expected.update({"unwritten": np.full(3, 7, "i2"), "big scalar": np.array(3, "i4")})
        file["alias"], file["layers/loop"] = h5py.SoftLink("/scalar"), file["layers"]
    for command in ["tcat a.h5"] + ["cat a.h5 | tcat"] * (version == "earliest"):
        got = {each.tags["name"][0]: each.array for each in records(command)}
        assert got.keys() == expected.keys()
        for name, values in expected.items():
            same(got[name], values)
same(array("tcat a.h5:/layers/f2/2"), expected["layers/f2/2"])
same(array("tcat a.h5:alias"), expected["scalar"])
assert [each.tags["name"][0] for each in records("tcat a.h5:layers/u1")] == [f"layers/u1/{n}" for n in range(10)]
assert "no tensor 'train'; it has big scalar, layers/" in refused("tcat a.h5:train")

with h5py.File("keras.weights.h5", "w") as file:
    file["vars/0"] = np.array([0x3F80, 0x4020], "u2").view("V2")
    file["vars/0"].attrs["dtype"] = "bfloat16"
assert run("tcat keras.weights.h5 --dtype f32 --to csv").split() == [b"1", b"2.5"]
END
}

@test "HDF5 chunks of any shape stream in bounded memory" {
    py <<'END'
import h5py
with h5py.File("a.h5", "w") as file:
    for name, shape, chunks in ("columns", (9000000, 9), (9000000, 1)), ("wide", (2, 2, 70000000), (1, 2, 1000000)):
        dataset = file.create_dataset(name, shape, "u1", chunks=chunks, compression="lzf")
        dataset[(*[-1] * (len(shape) - 1), slice(-2, None))] = 3, 4
assert array("tslice -j2 -- -2:,-2: a.h5:columns").tolist() == [[0, 0], [3, 4]]
assert array("tslice -j2 :,:,-2: a.h5:wide").tolist() == [[[0, 0], [0, 0]], [[0, 0], [3, 4]]]
END
    needs_plain_build
    within_megabytes 120 tslice -j2 :,:,-1 a.h5:wide -o out.npy
}

@test "HDF5 that is cut off or damaged, or leads to other files, is refused" {
    py <<'END'
import h5py, os
with h5py.File("a.h5", "w") as file:
    start = file.create_dataset("a", data=np.arange(999), compression="gzip").id.get_chunk_info(0).byte_offset
whole = open("a.h5", "rb").read()
open("short.h5", "wb").write(whole[:-1])
assert "short.h5: cut off" in refused("tinfo short.h5") and "cut off" in refused("tcat", whole[:40])
assert "damaged" in refused("tcat", whole[:start + 50] + b"xx" + whole[start + 52:])
with h5py.File("b.h5", "w") as file:
    file["link"] = h5py.ExternalLink("a.h5", "a")
    file.create_dataset("external", (4,), "u1", external=[("a.h5", 0, 4)])
    layout = h5py.VirtualLayout((999,), "i8")
    layout[:] = h5py.VirtualSource("a.h5", "a", (999,))
    file.create_virtual_dataset("virtual", layout)
    file.create_dataset("filtered", (4,), "u1", compression=300, allow_unknown_filter=True)
    file.flush()
    assert "open for writing" in refused("tcat b.h5")
for name, reason in ("link", "another file"), ("external", "other files"), ("virtual", "other files"), ("filtered", "filter 300"):
    assert reason in refused(f"tcat b.h5:{name}")
os.environ["TENSORUTILS_HDF5"] = "absent.so"
assert "needs libhdf5" in refused("tcat a.h5")
END
}

@test "fvecs, fbin and their relatives are told by their extension, or by --from in a pipe" {
    py <<'END'
types = {"fvecs": "f4", "ivecs": "i4", "bvecs": "u1", "fbin": "f4", "f16bin": "f2", "ibin": "i4", "u8bin": "u1", "I8BIN": "i1"}
for extension, dtype in types.items():
    # 0x4D42 begins as BMP does.
    for shape in [(5, 3)] + [(0x4D42, 1), (3, 0x4D42), (2, 40000)] * (dtype == "f4"):
        a = np.random.default_rng(3).integers(0, 100, shape).astype(dtype)
        data = (b"".join(np.int32(shape[1]).tobytes() + row.tobytes() for row in a) if "vecs" in extension
                else np.array(shape, "u4").tobytes() + a.tobytes())
        open(f"a.{extension}", "wb").write(data)
        same(array(f"tcat a.{extension}"), a)
        same(array(f"tcat --from {extension}", data), a)
    same(array(f"tcat <a.{extension}"), a)
    assert "cut off" in refused(f"tcat --from {extension}", data[:-1])
    open(f"a.{extension}", "wb").write(data[:-1])
    assert "cut off" in refused(f"tinfo a.{extension}")
assert "fvecs" in refused("tcat --from xvecs", status=2)

np.array([2, 0, 0, 2, 0, 0, 5, 0, 0], "i4").tofile("a.ivecs")
for command in "tcat a.ivecs", "cat a.ivecs | tcat --from ivecs":
    assert "row 2: found the width 5, expected 2" in refused(command)
open("truth.ibin", "wb").write(np.array([1, 2, 7, 8], "i4").tobytes() + np.array([0.5, 1], "f4").tobytes())
assert [array(f"tcat truth.ibin:{name}").tolist() for name in ("ids", "distances")] == [[[7, 8]], [[0.5, 1]]]
np.array([1, 2, 7, 8, 9], "i4").tofile("long.fbin")
assert "found 12 bytes of values, expected 8" in refused("tcat long.fbin")
END
}

@test "every format gives the rows that npy gives to tslice, tshard -i and a transposition" {
    py <<'END'
import h5py, json
a = np.random.default_rng(4).integers(0, 2, (12000, 101)).astype("f4")
np.savez("stored.npz", a), np.savez("few.npz", a[:2000]), run("tcat few.npz --small -o deflated.npz")
np.column_stack([np.full(len(a), 101, "i4").view("f4"), a]).tofile("a.fvecs")
with h5py.File("a.h5", "w") as file:
    file["plain"] = a
    file.create_dataset("rows", data=a, chunks=(70, 101), compression=1)
    file.create_dataset("tiles", data=a.astype(">f4"), chunks=(5000, 7), compression="lzf")
header = json.dumps({"w": {"dtype": "F8_E4M3", "shape": a.shape, "data_offsets": [0, a.size]}}).encode()
open("a.safetensors", "wb").write(len(header).to_bytes(8, "little") + header + (a * 0x38).astype("u1").tobytes())
np.save("rows.npy", [1999, 5, 700, 5])
for path in "stored.npz", "deflated.npz", "a.fvecs", "a.h5:plain", "a.h5:rows", "a.h5:tiles", "a.safetensors":
    b = a[:2000] if "deflated" in path else a.astype("f2") if "safetensors" in path else a
    same(array(f"tslice -j3 3::777,5: {path}"), b[3::777, 5:])
    same(array(f"tslice -j3 ::-901 {path}"), b[::-901])
    same(array(f"tslice -j3 --take rows.npy {path}"), b[[1999, 5, 700, 5]])
    same(array(f"tcat -j3 --permute 1,0 {path}"), b.T)
    same(array("tgather", b"".join(run(f"tshard -n 2 -i {i} {path}") for i in (1, 0))), b)
END
}

@test "rows of a file of 100 GB are reached without reading those before them" {
    py <<'END'
import h5py
rows, last = 250000000, np.arange(99, dtype="f4")
with open("a.fvecs", "wb") as file:
    for row in 0, rows - 1:
        file.seek(row * 400), file.write(np.int32(99).tobytes() + last.tobytes())
with h5py.File("a.h5", "w") as file:
    file.create_dataset("a", (rows, 99), "f4", chunks=(100, 99), compression="gzip")[-1] = last
for path in "a.fvecs", "a.h5":
    same(array(f"tslice -- -1 {path}"), last)
END
}

@test "word vectors in text, with any token and a count line" {
    printf '3 2\n#ml 1 2\n" 3 4\nthe 5 6\n' >words.vec
    equal "$(tcat words.vec --to csv | xargs)" '1,2 3,4 5,6'
}

@test "word2vec, GloVe and fastText give their values, and shards carry their tokens" {
    py <<'END'
tokens = ["the", ",", "</s>", '"', "größe", "#", "1990", "nan", ". . .", "at a@b.c", "route 66", "", "a\u00a0b", "a\rb"]
tokens += [f"w{n}" for n in range(4000)]
a = np.random.default_rng(5).normal(size=(len(tokens), 30)).astype("f4")
lines = [token + "".join(f" {value:.9f}" for value in row) for token, row in zip(tokens, a)]
b = np.array([line.split(" ")[-30:] for line in lines], "f8").astype("f4")
count = f"{len(a)} 30\n"
binary = [token.replace(" ", "_") for token in tokens]
files = {"glove.txt": ("\n".join(lines).encode(), tokens, b),
         "fasttext.vec": ((count + " \n".join(lines) + " \n").encode(), tokens, b),
         "windows.txt": (("\ufeff" + count + "\r\n".join(lines) + "\r\n\r\n").encode(), tokens, b)}
for name, end in ("google.bin", b"\n"), ("gensim.bin", b""):
    rows = (token.encode() + b" " + row.tobytes() + end for token, row in zip(binary, a))
    files[name] = count.encode() + b"".join(rows), binary, a
for name, (data, labels, values) in files.items():
    open(name, "wb").write(data)
    same(array(f"tcat -j3 {name}"), values)
    same(array("tcat -j1", data), values)
    for cut in "-n 3", "--rows 1500":
        shards = run(f"tshard {cut} {name}")
        assert sum((each.tags["row-labels"] for each in tsr.read(shards)), []) == labels
    (joined,) = records("tgather", shards)
    same(joined.array, values)
    assert not any("row-labels" in each.tags for each in [joined, *records("tmap abs", shards)])
np.save("plain.npy", a[:2])
shards = b"".join(run(f"tshard -n 2 -i {i} google.bin plain.npy gensim.bin") for i in range(2))
assert sum((each.tags["row-labels"] for each in tsr.read(shards)), []) == binary + ["", ""] + binary
END
}

@test "word vectors that are cut off or ragged are refused with their line" {
    py <<'END'
for text, reason in {"3 2\na 1 2\nb 3 4\n": "cut off after 2 vectors", "3 2\n": "cut off after 0 vectors",
                     "1 2\na 1 2\nb 3 4\n": "more vectors than the 1", "2 3\na 1 2\nb 3 4\n": "line 2: found 2 values",
                     "a 1 2\n\nb 3\n": "line 3: found 1 value after the token, expected 2",
                     "a 1 2\nb 3 4 5\n": "line 2: found 3 values", "a 1 2\nb 0.3 0.4 0.5\n": "line 2: found 3 values",
                     "a 1 2\nb 3 4,5\n": 'line 2: found "4,5"', "a 1 2\nb 3 1e39\n": "fits f32",
                     "a 1 2\nb\0 3 4\n": "zero byte", "a 1.0000 2.0000 3.0000\nb 0.1234 0.5678 0.9": "cut off in the value",
                     "1 70000\n": "at most 65536", "2 1\na \0\0\0\0\nb \0\0": "row 1: cut off"}.items():
    open("a.vec", "w").write(text)
    assert reason in refused("tcat a.vec"), (text, refused("tcat a.vec"))
assert array("tcat", b"a 0.418 0.24968 0.41242\nb 0.70853 0.57088 0.4716").shape == (2, 3)
END
}

@test "a table is not taken for word vectors" {
    py <<'END'
for top in "", "# 5 6\n# 7 8\n", "x y\n", "Gain 0.5 0.7\nBias 0.1 0.2\n\nx y\n":
    for command in ["tcat"] + ["tcat --from vec"] * ("Gain" not in top):
        same(array(command, f"{top}1 2\n3 4\n".encode()), np.array([[1.0, 2], [3, 4]]))
for text in ("1 2\n3 4 5\n", "year 2001 2002\nfoo 1 2\n", "name 1 2\nfoo 0.5 0.2\n", "1 2 3\ntotal 5 7\n",
             "al 1234567891 5\nbo 1234567892 6\n", "2024-01-01 1 2\n2024-01-02 3 4\n", "a\t1\t2\nb\t3\t4\n"):
    refused("tcat", text.encode())
words = b"a 1 2\nb 3 4\n"
assert array("tcat", words).dtype == "f4" and array("tcat --columns 2-", words).dtype == "f8"
same(array("tcat --from vec", b"7\t1000.0\nb\t3\n"), np.array([[1000], [3]], "f4"))
END
}

@test "tsearch labels its matches with the tokens, also in shards" {
    printf 'cat 0.9 0.1\nhot dog 0.8 0.3\n", 0.1 0.9\n' >words.txt
    printf 'kitten 1.0 0.1\ntruck 0.0 1.0\n' >queries.txt
    tsearch -k 2 --queries queries.txt words.txt >whole.csv
    py <<'END'
import csv
assert [row["label"] for row in csv.DictReader(open("whole.csv"))] == ["cat", "hot dog", '",', "hot dog"]
END
    for cut in '-n 2' '-n 5' '--rows 1'; do
        # shellcheck disable=SC2086
        tshard $cut words.txt | tsearch -k 2 --queries queries.txt | tgather --to csv | cmp - whole.csv
    done
    tshard -n 2 words.txt | trun -n 2 -- tsearch -k 2 --queries queries.txt | tgather --to csv | cmp - whole.csv
}
