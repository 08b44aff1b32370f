#!/usr/bin/env bats
# PLY, NRRD and voxelbin.

load lib/common

# Leaves a small grid, as g.npy and with its world position as g.tsr, and sparse as s.tsr.
setup() {
    common_setup
    py <<'END'
import struct
rng = np.random.default_rng(1)
grid = (rng.normal(size=(4, 5, 6)) * (rng.random((4, 5, 6)) < 0.3)).astype("f4")
tags = {"origin": [-2.0, 10.0, 0.5], "voxel": [0.02]}
np.save("g.npy", grid)
open("g.tsr", "wb").write(tsr.write(tsr.Record(grid, tags), chunk=7))
open("s.tsr", "wb").write(tsr.write(tsr.Record(grid, tags, tsr.SPARSE | tsr.OPEN), chunk=47))
side = 5000
open("huge.tsr", "wb").write(tsr.stream(
    tsr.block(b"record", [12, 3, tsr.SPARSE], struct.pack("<3Q", side, side, side))
    + tsr.block(b"sparse", [side**3, 1], struct.pack("<2Q48xf", side**3 - 2, 1, 7))
    + tsr.block(b"close", [side**3])))
END
}

# The file as Teem sees it: Teem reads the file and writes it again as text.
through_teem() { teem-unu save -i "$1" -f nrrd -e ascii -o -; }

field() { through_teem "$1" | sed -n "s/^$2: //p"; }

@test "Teem reads NRRD with the right spacing, origin and values" {
    tcat g.tsr -o g.nrrd
    tcat s.tsr --to nrrd | cmp - g.nrrd
    equal "$(field g.nrrd sizes)" '4 5 6'
    equal "$(field g.nrrd 'space directions')" '(0.02,0,0) (0,0.02,0) (0,0,0.02)'
    equal "$(field g.nrrd centerings)" 'cell cell cell'
    # Teem itself works out where one voxel lies.
    teem-unu crop -i g.nrrd -min 3 1 4 -max 3 1 4 -o one.nrrd
    through_teem g.nrrd | sed '1,/^$/d' >values.txt
    py "$(field g.nrrd 'space origin')" "$(field one.nrrd 'space origin')" <<'END'
first, other = [np.array(text.strip("()").split(","), float) for text in sys.argv[1:]]
assert np.allclose(first, [-1.99, 10.01, 0.51], 0, 1e-12) and np.allclose(other, [-1.93, 10.03, 0.59], 0, 1e-12)
values = np.array(open("values.txt").read().split(), "f4")
assert np.allclose(values.reshape(6, 5, 4).T, np.load("g.npy"), 1e-6, 0)
END
}

@test "NRRD keeps each type, and stacks grids that have the same position" {
    for pair in 'bool:unsigned char' 'i16:short' 'u64:unsigned long long int' 'f16:float' 'f64:double'; do
        tgen ones 2x3x5 --dtype "${pair%:*}" -o a.nrrd
        equal "$(field a.nrrd type) $(through_teem a.nrrd | sed '1,/^$/d' | xargs -n 1 | uniq -c | xargs)" \
            "${pair#*:} 30 1"
    done
    tgen normal 40x50x60 --records 3 -o three.tsr
    tcat three.tsr -o three.nrrd
    equal "$(field three.nrrd sizes) $(field three.nrrd kinds)" '40 50 60 3 domain domain domain list'
    teem-unu permute -i three.nrrd -p 2 1 0 3 | teem-unu data - | cmp - <(tcat three.tsr --to raw)

    fails 1 'origin|apart|place' tcat <(tslice :2 g.tsr) <(tslice 2: g.tsr) -o x.nrrd
    fails 1 'expected a grid' tgen ones 3x3 -o x.nrrd
    fails 1 'empty' tgen ones 3x0x3 -o x.nrrd
    fails 1 '5000x5000x5000.* 500 GB' tcat huge.tsr -o x.nrrd
    [[ ! -e x.nrrd ]]
}

@test "PLY has a coloured point at the centre of each voxel that is not zero" {
    py <<'END'
import cv2
def points(command, data=b""):
    head, body = run(f"{command} --to ply", data).split(b"end_header\n", 1)
    lines = [line.split() for line in head.decode().splitlines()]
    assert lines[:2] == [["ply"], ["format", "binary_little_endian", "1.0"]]
    types = {"float": "<f4", "double": "<f8", "uchar": "u1", "int": "<i4"}
    vertices = np.frombuffer(body, [(name, types[kind]) for _, kind, name in lines[3:]])
    assert lines[2] == ["element", "vertex", str(len(vertices))]
    return vertices, np.column_stack([vertices[axis] for axis in "xyz"])

grid = np.load("g.npy")
for name in ("g.tsr", "s.tsr"):
    vertices, places = points(f"tcat {name}")
    assert np.allclose(places, [-2, 10, 0.5] + (np.argwhere(grid) + 0.5) * 0.02, 0, 1e-6)
    same(vertices["value"], grid[grid != 0])
ends = vertices[[vertices["value"].argmin(), vertices["value"].argmax()]][["blue", "green", "red"]]
viridis = cv2.applyColorMap(np.array([0, 255], "u1"), cv2.COLORMAP_VIRIDIS)[:, 0]
assert abs(np.array(ends.tolist()) - viridis).max() <= 1

far = [tsr.Record(np.ones((9, 9, 30), "u1"), {"origin": [5e6, 0.0, 0.0], "voxel": [0.01], "frame": [i]})
       for i in (7, 9)]
vertices, places = points("tcat", tsr.write(*far))
assert vertices["frame"].tolist() == [7] * 2430 + [9] * 2430 and abs(places[0, 0] - 5000000.005) < 1e-8
assert points("tcat huge.tsr")[1].tolist() == [[4999.5, 4999.5, 4998.5]]
assert len(points("tgen zeros 3x3x3")[0]) == len(points("tcat", tsr.write())[0]) == 0
END
}

@test "voxelbin is detected from its content, and written byte for byte" {
    py <<'END'
import struct
for side, voxel in [(1, 6.0), (10, 0.02), (49, 1e-4), (71, 2500.0)]:
    grid = np.random.default_rng(side).random((side,) * 3, "f4")
    data = struct.pack("<if", side, voxel) + grid.tobytes()
    open("grid.dat", "wb").write(data)
    for (got,) in (records("tcat grid.dat"), records("tcat", data)):
        same(got.array, grid)
        assert got.tags["voxel"] == [voxel] and got.tags["origin"] == [-voxel * side / 2] * 3
    run("tcat --dtype f64 grid.dat -o again.bin")
    assert open("again.bin", "rb").read() == data
    assert run("tcat --to voxelbin", tsr.write(tsr.Record(grid, got.tags, tsr.SPARSE))) == data
    for bad in (data[:-1], data + b"\0"):
        open("bad.bin", "wb").write(bad)
        assert f"expected {4 * side**3}" in refused("tcat bad.bin") and refused("tcat", bad)
END
    fails 1 'found f32 \[4,5,6\], but voxelbin holds a cube' tcat g.tsr -o x.bin
    fails 1 'second grid' tgen ones 2x2x2 --records 2 -o x.bin
    fails 1 '500 GB' tcat huge.tsr -o x.bin
    [[ ! -e x.bin ]]
}
