#!/usr/bin/env bats
# tslice against NumPy.

load lib/common

@test "random slices give NumPy's result, of dense, open and sparse records" {
    py <<'END'
import random
choose = random.Random(1)
def item():
    bounds = [choose.choice(["", "", choose.randint(-9, 9)]) for _ in "ab"]
    step = choose.choice(["", "", ":", ":2", ":-1", ":-3", ":5"])
    return choose.choice([f"{bounds[0]}:{bounds[1]}{step}"] * 4 + [":", str(choose.randint(-3, 2))])
for _ in range(250):
    items = [item() for _ in range(choose.randint(1, 3))]
    for extra in choose.sample(["...", "None", "", "", ""], 2):
        items.insert(choose.randint(0, len(items)), extra)
    spec = ", ".join(filter(None, items))
    inputs = []
    for flags in [0, tsr.OPEN, tsr.SPARSE, tsr.OPEN | tsr.SPARSE]:
        shape = [choose.randint(3, 8) for _ in range(choose.randint(3, 4))]
        values = np.arange(np.prod(shape)).reshape(shape)
        inputs.append(tsr.Record((values * (values % 7 < 4)).astype(choose.choice(["u1", "i2", "f4",
                                                                              "f8"])), flags=flags))
    for got, given in zip(records(f"tslice '{spec}'", tsr.write(*inputs, chunk=50)), inputs,
                          strict=True):
        same(got.array, np.array(eval(f"given.array[{spec}]")))
same(array("tslice '..., None'", tsr.write(np.array(3))), np.array([3]))
same(array("tslice -2:99999999999999999999", tsr.write(np.arange(5))), np.array([3, 4]))
same(array("tslice ::-1,1:", tsr.write(np.ones((0, 3)))), np.ones((0, 2)))
END
}

@test "large records are sliced identically from files and pipes" {
    py <<'END'
values = np.random.default_rng(2).integers(0, 256, (4, 500, 400, 3), "u1")
np.save("frames.npy", values)
open("open.tsr", "wb").write(tsr.write(tsr.Record(values, flags=tsr.OPEN)))
for spec in ["1:3", "2", "::-1", ":, 100:400", "::2, ::-1", ":, ::7, 5:-5", "..., ::-1", "..., 1",
             ":, ::100, ::-3", "1:99, 499"]:
    for command in [f"tslice -j3 '{spec}' frames.npy", f"cat open.tsr | tslice '{spec}'"]:
        same(array(command), eval(f"values[{spec}]"))
np.save("long.npy", values.ravel())
for spec in ["5::3", "::-2", "::40000", "-7"]:
    same(array(f"cat long.npy | tslice {spec}"), np.array(eval(f"values.ravel()[{spec}]")))
END
}

@test "a huge sparse grid is never made dense" {
    py <<'END'
import grids
grid = tsr.stream(grids.tensor((5770, 4123, 3752), {(0, 0, 0): 1, (10, 8, 6): 2, (11, 8, 6): 3}))
assert grids.read(run("tslice 2::2,::2,::2", grid)) == ((2884, 2062, 1876), {(4, 4, 3): 2})
assert grids.read(run("tslice ::-1,:,6", grid)) == ((5770, 4123), {(5759, 8): 2, (5758, 8): 3})
END
}

@test "the remaining pixels and voxels keep their original coordinates" {
    py <<'END'
def sliced(specs, values, tags):
    (result,) = records(" | ".join(f"tslice '{spec}'" for spec in specs),
                        tsr.write(tsr.Record(values, tags)))
    return result
centres = np.stack(np.meshgrid(np.arange(30) + 0.5, np.arange(20) + 0.5), -1)
for tags in [{"axes": ["y", "x", "channel"]}, {"frame": [0]}, {"frame": [0], "axes": [""] * 3}]:
    for specs in [["5:15, 3:"], ["1::3, ::2"], ["2:, ::-2", "::2, 3:9"]]:
        result = sliced(specs, centres, tags)
        width, height, left, top, step_x, step_y = result.tags["view"]
        y, x = np.indices(result.array.shape[:2]) + 0.5
        assert (width, height) == (30, 20)
        same(np.stack([left + x * step_x, top + y * step_y], -1), result.array)
world = (np.indices((8, 9, 10)) + 0.5) * 0.5 - 1
grid = {"axes": list("xyz"), "origin": [-1.0, -1.0, -1.0], "voxel": [0.5,]}
for axis in range(3):
    for spec in ["2:5, 1:, -4:", "1::3, ::3, 2::3"]:
        result = sliced([spec], world[axis], grid)
        places = np.indices(result.array.shape)[axis] + 0.5
        same(result.tags["origin"][axis] + places * result.tags["voxel"][0], result.array)
for given, left, voxel in [({"voxel": [0.5]}, 1, 0.5), ({"origin": [3.0, 0.0, 0.0]}, 5, 1),
                           ({"axes": list("xyz")}, 2, 1)]:
    assert sliced(["2:"], world[0], given).tags == {**given, "origin": [left, 0, 0], "voxel": [voxel]}
slab = tsr.write(tsr.Record(world[0], {"voxel": [0.5]}))
assert b"space origin: (2.25,0.25,0.25)" in run("tshard -n 2 -i 1 --to nrrd", slab)
assert sliced(["::2"], world[0], grid).tags == {"axes": list("xyz")}
assert sliced(["..., 0"], world[0], grid).tags == {}
END
}

@test "names, row numbers and pixel formats are updated" {
    py <<'END'
def tags(spec, shape, given):
    return records(f"tslice '{spec}'", tsr.write(tsr.Record(np.ones(shape, "u1"), given)))[0].tags
table = {"columns": ["a", "b", "c"], "row": [10]}
assert tags("2:, ::-2", (5, 3), table) == {"columns": ["c", "a"], "row": [12]}
assert tags("::2, 1", (5, 3), table) == {} and tags("1", (5, 3),
                                                    table) == {"columns": ["a", "b", "c"]}
image = {"axes": ["y", "x", "channel"], "pixfmt": ["bgra"], "aspect": [1, 1]}
assert tags("...", (4, 4, 4), image) == image
assert tags("..., :3", (4, 4, 4), image)["pixfmt"] == ["bgr"]
assert "pixfmt" not in tags("..., ::-1", (4, 4, 4), image)
assert "pixfmt" not in tags("..., ::-1", (4, 4, 4), {**image, "axes": ["y", "x", ""]})
vector = tsr.write(tsr.Record(np.ones(3), table))
assert records("tshard -n 2 | tslice : | tgather", vector)[0].tags == table
assert tags("..., 0", (4, 4, 4), image) == {"axes": ["y", "x"], "aspect": [1, 1]}
assert tags(":, ::2", (4, 4, 4), image)["aspect"] == [2, 1]
assert tags("0, None", (4, 4, 4), image) == {"axes": ["", "x", "channel"]}
assert "icolor" in refused("tslice :2", tsr.write(tsr.Record(np.ones(6, "u1"),
                                                          {"pixfmt": ["yuv420p"], "size": [2, 2]})))
END
}

@test "--records selects as a Python slice does" {
    py <<'END'
stream = tsr.write(*(tsr.Record(np.full(2, i), {"frame": [i]}) for i in range(20)))
open("all.tsr", "wb").write(stream)
for spec in ["3", "-1", "-20", ":", "2:9", "1::6", "5:5", "30:", "-3:", ":-4", "2:-3:5", "-15:9:2",
             "-8:-2", "::-3", "9:2:-1"]:
    expected = np.ravel(eval(f"np.arange(20)[{spec}]")).tolist()
    for command in [f"tslice --records {spec}", f"tslice --records {spec} 1: all.tsr"]:
        got = records(command, stream)
        assert [r.tags["frame"][0] for r in got] == [r.array[0] for r in got] == expected, command
assert len(records("tslice --records :2 all.tsr all.tsr")) == 2
for index in (20, -21):
    assert f"found 20 records, so no record {index}" in refused(f"tslice --records {index}", stream)
assert "cut off" in refused("tslice --records :2", stream[:-64])
END
    tslice --records :2 --quit --to csv <(tgen ones 2 --records 1000000000000) >out
    equal "$(<out)" $'1,1\n1,1'
}

@test "--time and --every choose the frames of each camera by their times" {
    py <<'END'
def frame(camera, number):
    return tsr.Record(np.array([number]), {"camera": [camera], "frame": [number], "time": [number * 4 * 10**9]})
def taken(options, frames):
    return [each.array[0] for each in records(f"tslice {options}", tsr.write(*frames))]
one = [frame("a", number) for number in range(40)]
for options, numbers in {"--time 8:20": [2, 3, 4], "--time 7.5:20.5": [2, 3, 4, 5], "--time :5": [0, 1], "--time 150:": [38, 39],
                         "--time 1:30-1:40": [23, 24], "--time 0:02:30.5-": [38, 39], "--time=-0:05": [0, 1], "--time 200:": [],
                         "--every 50": [0, 13, 25, 38], "--time 10:40 --every 9": [3, 5, 7], "--time :9 --every 1": [0, 1, 2],
                         "--every 50 --records 1:3": [13, 25], "--time :20 --records=-2:": [3, 4]}.items():
    assert taken(options, one) == numbers, options
assert taken("--every 100", one * 2) == [0, 25, 0, 25]
assert taken("--every 100", [frame(camera, number) for number in range(40) for camera in "ab"]) == [0, 0, 25, 25]
assert len(records("tslice --time :5 --quit", tsr.write(*one)[:-64])) == 2
assert "cut off" in refused("tslice --time :5", tsr.write(*one)[:-64])
assert "without a time" in refused("tslice --every 1", tsr.write(np.ones(2)))
assert "found shards" in refused("tslice --time 1:", run("tshard --frames 20", tsr.write(*one)))
for options in "--time 5", "--time 1:30:2", "--time 9:3", "--time 1:75-", "--time a:b", "--every 0", "--every=-1":
    assert "found '" in refused(f"tslice {options}", status=2)
END
}

@test "shards give the unsharded result or are refused" {
    py <<'END'
import cuts
def table(rng):
    return tsr.write(tsr.Record(rng.normal(size=(9, 3)), {"columns": list("abc")}))
def image(rng):
    return tsr.write(tsr.Record(rng.normal(size=(9, 8)), {"axes": ["y", "x"]}))
for make in (table, image):
    for spec in [":, ::-2", "..., 1"]:
        cuts.check(f"tslice '{spec}'", make, ["rows", "frames"], rounds=2)
for spec in ["1:", "::2", "0", "None", ":9"]:
    cuts.check(f"tslice {spec}", table, ["frames"], rounds=1)
cuts.check("tslice 1:", lambda rng: tsr.write(*rng.normal(size=(6, 3))), ["frames"], overlap=2,
           rounds=2)
cuts.check("tslice --records 1:", table, [], rounds=1)
END
}

@test "with live input, rows are written as they arrive" {
    mkfifo in
    tslice '1:, ::-1' in | tmap mul 2 | tfold max --axis 1 --to csv >out &
    exec 7>in
    printf '9,9\n1,2\n' >&7
    eventually grep -qx 4 out
    exec 7>&-
    wait $!
}

@test "wrong slices are errors that say why" {
    tgen eye 3 -o eye.npy
    for spec in '' a 1:2:3:4 1,,2 ...,... 1.5 '[0,1]'; do
        fails 2 'expected NumPy' tslice "$spec" eye.npy
    done
    fails 2 'step cannot be 0' tslice ::0 eye.npy
    fails 2 'expected slices' tslice
    fails 2 'A:B:STEP' tslice --records 1,2 eye.npy
    fails 1 'no index -4 along axis 1' tslice :,-4 eye.npy
    fails 1 'f32 \[3,3\], expected at least 3 axes' tslice :,:,: eye.npy
    fails 1 'found 2 rows, so no index 2' tslice 2 <(seq 2)
    fails 1 'the input: record 0: .*no index 3' tslice --records -2 3 eye.npy <(seq 9)
}
