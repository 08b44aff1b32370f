#!/usr/bin/env bats
# The npy and safetensors formats.

load lib/common

@test "npy of every type, order, byte order and version reads as NumPy reads it" {
    py <<'END'
import io
from numpy.lib.format import write_array
sent, file = [], io.BytesIO()
for dtype in dict.fromkeys(tsr.TYPES.values()):
    for shape in ((), (0, 3), (5,), (2, 3), (2, 3, 4)):
        for order, ends, version in (("C", "<", 1), ("F", "<", 2), ("C", ">", 3), ("F", ">", 1)):
            sent.append((np.arange(np.prod(shape, dtype=int)) * 3).reshape(shape).astype(dtype))
            write_array(file, sent[-1].astype(ends + dtype, order=order), (version, 0))
open("all.npy", "wb").write(file.getvalue())
for got in (records("tcat all.npy"), records("tcat", file.getvalue())):
    assert len(got) == len(sent)
    for record, values in zip(got, sent):
        same(record.array, values)
END
}

@test "an npy header need not be aligned, or spelt as NumPy spells it" {
    py <<'END'
a = np.arange(200000, dtype="f8").reshape(-1, 2)
header = b'{"shape":(100000L,2L),"fortran_order":False,"descr":"<f8"} \n'
assert (10 + len(header)) % 8
open("a.npy", "wb").write(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + a.tobytes())
np.save("eye.npy", np.eye(2))
same(array("tmatmul a.npy eye.npy"), a)
END
}

@test "NumPy reads back the npy that we write, to a file or a pipe" {
    py <<'END'
import io
def check(stream, expected):
    run("tcat -o out.npy", stream)
    same(np.load("out.npy"), expected)
    assert run("tcat --to npy", stream) == open("out.npy", "rb").read()
for dtype in dict.fromkeys(tsr.TYPES.values()):
    for shape in ((), (0, 3), (3, 0), (5,), (2, 3, 4)):
        a = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
        check(tsr.write(a), a)
a = np.eye(3)
check(tsr.write(tsr.Record(a, flags=tsr.OPEN | tsr.SPARSE)), a)
check(tsr.write(tsr.Record(a, {"frame": [0]})), a[None])
check(tsr.write(a, 2 * a), np.stack([a, 2 * a]))
check(tsr.write(*[tsr.Record(part, {"columns": list("xyz")}) for part in (a, a[:1])]), np.vstack([a, a[:1]]))
assert "[1,3]" in refused("tcat -o out.npy", tsr.write(a, a[:1]))
assert "no record" in refused("tcat -o out.npy", tsr.write())
assert "--dtype" in refused("tcat --dtype bf16 -o out.npy", tsr.write(a))
END
}

@test "npy with a non-numeric type, or truncated, is refused" {
    py <<'END'
for name, a in {"pickle": np.array([{}]), "<c8": np.ones(2, "c8"), "<U1": np.array(["a"]),
                "structured": np.zeros(2, "f4,i4"), "8 axes": np.ones([1] * 9)}.items():
    np.save("a.npy", a)
    assert name in refused("tcat a.npy"), refused("tcat a.npy")
np.save("a.npy", np.ones((2, 3), "f4"))
whole = open("a.npy", "rb").read()
for size in range(1, len(whole)):
    assert "cut off" in refused("tcat", whole[:size]), size
refused("tcat", whole + b"junk")
END
}

@test "the real npy files read as NumPy reads them, except the pickle" {
    needs_data
    py "$DATA/npy" <<'END'
import glob
paths = sorted(set(glob.glob(sys.argv[1] + "/*.npy")) - {sys.argv[1] + "/ragged-array.npy"})
got = records("tcat " + " ".join(paths))
assert len(got) == len(paths) > 80
for record, path in zip(got, paths):
    same(record.array, np.load(path))
assert array(f"tcat {sys.argv[1]}/data_float32_2x3_forder.npy").tolist() == [[0, 2, 4], [1, 3, 5]]
assert "pickle" in refused(f"tcat {sys.argv[1]}/ragged-array.npy")
END
}

@test "safetensors keep names, types and metadata, both ways" {
    py <<'END'
import safetensors_reference as reference
tensors = {dtype: np.arange(6).reshape(2, 3).astype(dtype) for dtype in reference.TYPES.values()}
tensors.update({"größe.0": np.array(2.5), "none": np.zeros((0, 3), "f4")})
open("m.safetensors", "wb").write(reference.dump(tensors, {"format": "pt"}))
got = {each.tags["name"][0]: each.array for each in records("tcat m.safetensors")}
again, metadata = reference.load(run("tcat m.safetensors | tcat --to safetensors"))
assert got.keys() == again.keys() == tensors.keys() and metadata == {"format": "pt"}
for name, expected in tensors.items():
    same(got[name], expected), same(again[name], expected)
same(array("tcat m.safetensors:i2"), tensors["i2"])
line = refused("tcat m.safetensors:absent")
assert "absent" in line and "i2" in line
assert len(reference.load(run("tgen ones 2 --records 3 | tcat --to safetensors"))[0]) == 3
END
}

@test "safetensors with a 61-byte header have their data at byte 69" {
    py <<'END'
header = b'{"t":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}}'.ljust(61)
whole = (61).to_bytes(8, "little") + header + np.array([1, 2], "f4").tobytes()
same(array("tcat", whole), np.array([1, 2], "f4"))
for size in range(9, len(whole)):
    assert "cut off" in refused("tcat", whole[:size]), size
for old, new, reason in ((b"[2]", b"[3]", "expected 12"), (b"F32", b"F31", "F31"), (b"}}", b"},", "broken")):
    assert reason in refused("tcat", whole.replace(old, new))
# This header length looks like the start of DV video, and arrives in a read of its own.
open("a", "wb").write((0x71F).to_bytes(8, "little") + header.ljust(0x71F) + whole[-8:])
same(array("{ head -c 8 a; sleep 0.1; tail -c +9 a; } | tcat"), np.array([1, 2], "f4"))
END
}

@test "the real safetensors files are read and written back without loss" {
    needs_data
    py "$DATA/safetensors" <<'END'
import safetensors_reference as reference
for stem in ("jfk-codes", "voices"):
    path = f"{sys.argv[1]}/{stem}.safetensors"
    expected, metadata = reference.load(open(path, "rb").read())
    got = {each.tags["name"][0]: each.array for each in records(f"tcat {path}")}
    again, kept = reference.load(run(f"tcat {path} --to safetensors"))
    assert got.keys() == again.keys() == expected.keys() and kept == metadata and got
    for name in expected:
        same(got[name], expected[name]), same(again[name], expected[name])
END
}
