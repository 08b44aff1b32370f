#!/usr/bin/env bats
# vmotion, vvoxel and vdraw go by the clocks of a rig, and tgen renders footage that needs them.

load lib/common

# As py, with three cameras that film a ball by the formula of tensorutils-cameras(7).
with_film() {
    local script
    script=$(cat)
    cat - <(echo "$script") <<'EOF' | py
import json, os, synthetic
from footage import clip, miss

cameras = [synthetic.aimed(name, place, [0, 0, 0], 170, (160, 120), [])
           for name, place in (("a", [0, -5, 1]), ("b", [5, 0.5, 0]), ("c", [-3, 4, 2]))]
RATES = [[30, 1], [25, 1], [30000, 1001]]
CLOCKS = [{"offset": -70.31, "readout": [0, 0.03]},
          {"offset": -0.113, "drift": 0.04, "frame_rate": 25, "readout": [-0.025, 0]},
          {"offset": 0.141, "drift": -0.001}]
FIRSTS = [2100, 0, 0]

def ball(time):
    return np.array([1.2 * np.sin(4 * time), np.cos(3 * time), 1.1 * np.cos(4.5 * time + 1)]).T

def write_rig(path, clocks):
    synthetic.write_rig(path, cameras)
    rig = json.load(open(path))
    for entry, clock in zip(rig["cameras"], clocks):
        entry["clock"] = clock
    json.dump(rig, open(path, "w"))

def pixel_at(index, own_time):
    clock, pixel = CLOCKS[index], np.zeros(2)
    for _ in range(6):
        time = (clock["offset"] + (1 + clock.get("drift", 0)) * own_time +
                np.dot(clock.get("readout", [0, 0]), (pixel + 0.5) / (160, 120) - 0.5))
        pixel = cameras[index].project(ball(time)[None])[0]
    return pixel

def film(index, count=30):
    rate, numbers = RATES[index], range(FIRSTS[index], FIRSTS[index] + count)
    times = [n * rate[1] / rate[0] for n in numbers]
    pixels = [pixel_at(index, time) for time in times]
    frames = clip(pixels, 2.5)
    open(f"{cameras[index].name}.tsr", "wb").write(tsr.write(*(
        tsr.Record(frame, {"frame": [n], "time": [round(time * 1e9)], "rate": rate})
        for n, frame, time in zip(numbers, frames, times))))
    return frames, pixels

def check_positions(command, tolerance=0.01, said=b""):
    done = attempt(f"{command} --box -2:2,-2:2,-2:2 --voxel 0.05 | vpeaks | vtrack --to tsr")
    assert done.returncode == 0 and said in done.stderr and (said or not done.stderr), done.stderr
    rows = np.concatenate([each.array for each in tsr.read(done.stdout)])
    assert set(rows[:, 0]) == {0} and rows[0, 1] <= -2 and len(rows) >= 34, (command, rows)
    assert np.allclose(rows[:, 2], rows[:, 1] / 30)
    errors = np.linalg.norm(rows[:, 3:] - ball(rows[:, 2]), axis=1)
    assert np.quantile(errors, 0.9) < tolerance and errors.max() < 0.04, (command, errors)

write_rig("rig.json", CLOCKS)
films = [film(index) for index in range(3)]
ALL = "a.tsr b.tsr c.tsr"
EOF
}

@test "vmotion shows each camera at the rig's instants, also when cropped or from a folder" {
    with_film <<'EOF'
from PIL import Image

def check(command, corner=(0, 0)):
    done = attempt(command)
    assert done.returncode == 0 and not done.stderr, done.stderr
    got = tsr.read(done.stdout)
    numbers = [each.tags["frame"][0] for each in got]
    assert numbers == sorted(numbers)
    for camera, frames in zip(cameras, (range(-9, 20), range(-3, 33), range(5, 34))):
        own = [each for each in got if each.tags["camera"] == [camera.name]]
        assert [each.tags["frame"][0] for each in own] == list(frames), camera.name
        for each, frame in zip(own, frames):
            assert each.tags["time"] == [round(frame / 30 * 1e9)] and each.tags["rate"] == [30, 1]
            error = miss(each.array, camera.project(ball(frame / 30)[None])[0] - corner)
            assert error < (0.3 if frame > frames[1] else 0.7), (command, each.tags, error)

check(f"vmotion --cameras rig.json {ALL}")
os.mkdir("cut")
for name in "abc":
    run(f"tslice :,25: {name}.tsr -o cut/{name}.tsr")
check("vmotion --cameras rig.json cut/a.tsr cut/b.tsr cut/c.tsr", (25, 0))
os.mkdir("b")
for n, frame in enumerate(films[1][0]):
    Image.fromarray(frame).save(f"b/{n:02}.pgm")
check("vmotion --cameras rig.json a.tsr b c.tsr")
assert 'camera c: found frames without a rate, expected a "frame_rate"' in refused(
    "vmotion --cameras rig.json --camera c=b a.tsr")
EOF
}

@test "vvoxel applies the clocks once, whether or not vmotion has" {
    with_film <<'EOF'
film(0, 45)
run(f"vmotion --cameras rig.json {ALL} -o motion.tsr")
check_positions("vvoxel --cameras rig.json motion.tsr")
check_positions("tshard --frames 9 motion.tsr | tgather | vvoxel --cameras rig.json")
check_positions(f"vmotion {ALL} 2>/dev/null | vvoxel --cameras rig.json", 0.015)
locate = "vvoxel --cameras rig.json --voxel 0.1 2>/dev/null"
assert run(f"tshard --frames 9 motion.tsr | {locate} | vpeaks | tgather --to csv") == \
    run(f"{locate} motion.tsr | vpeaks")

# A rig without clocks changes nothing, before or after.
synthetic.write_rig("plain.json", cameras)
check_positions("vvoxel --cameras plain.json motion.tsr", said=b"has no image for frame -9")
assert run("vmotion --cameras plain.json b.tsr") == run("vmotion b.tsr")
EOF
}

@test "no clock is applied twice, or passed over in silence" {
    with_film <<'EOF'
motion = run(f"vmotion --cameras rig.json {ALL}")
locate = "vvoxel --cameras rig.json --grid 4 --voxel 1"
said = lambda command: attempt(command).stderr.decode()
write_rig("other.json", [CLOCKS[0], {"offset": 0.2}, CLOCKS[2]])
assert "camera b: found frames on the clock of another rig" in refused(locate.replace("rig", "other"), motion)
assert "has moved in time already" in refused("vmotion --cameras rig.json", motion)
assert "found --offset and the clocks of rig.json" in refused(f"vmotion --cameras rig.json --offset b=2 {ALL}", status=2)
assert "clocks are not used" in said(f"vmotion --offset b=2 b.tsr c.tsr | {locate}")
for command in "vmotion --cameras rig.json", locate:
    assert "run tshard after vmotion --cameras" in refused(command, run("tshard --frames 9 --overlap 60 b.tsr"))
    assert "rig does not name (d)" in refused(command, run("vmotion --camera d=b.tsr"))
assert "found both images with their own times" in said(f"(vmotion --cameras rig.json b.tsr; vmotion c.tsr) | {locate}")
write_rig("late.json", [{}, {"offset": 9}, {"offset": 5}])
warnings = said(f"vmotion b.tsr c.tsr | {locate.replace('rig', 'late')}")
assert "camera a has no images" in warnings and "no two cameras filmed at the same time" in warnings

for clock, cause in (({"ofset": 1}, 'found "ofset" in "clock"'), (3, 'a "clock" that is not a table'),
                     ({"offset": None}, 'no "offset"'), ({"offset": "1"}, 'in "offset", expected a number'),
                     ({"offset": 1e10}, "the offset 1e+10"), ({"drift": -1}, "the drift -1"),
                     ({"frame_rate": -30}, "the frame rate -30"), ({"readout": 0.02}, "expected 2 numbers"),
                     ({"readout": [0.01, 0.01]}, "along one axis")):
    write_rig("bad.json", [{}, clock])
    message = refused("vmotion --cameras bad.json b.tsr")
    assert "bad.json: line 1: camera b: " in message and cause in message, message
EOF
}

@test "vdraw rings the ball where each frame shows it, and a mosaic shows one instant" {
    with_film <<'EOF'
from drawings import *
write_table("p.csv", "track,time,x,y,z", [[0, time, *ball(time)] for time in np.arange(-60, 150) / 100])
for name in "abc":
    frames = tsr.read(open(f"{name}.tsr", "rb").read())
    open(f"{name}.tsr", "wb").write(tsr.write(*(
        tsr.Record(np.full((120, 160), GROUND, "u1"), {**each.tags, "pixfmt": ["gray"]}) for each in frames)))

def assert_ring(image, pixel):
    assert abs(rings(image) - pixel).max(1).min() < 0.4, (rings(image), pixel)

draw = "vdraw --cameras rig.json --points p.csv --trail 0"
drawn = records(f"{draw} {ALL}")
for each, pixel in zip(drawn, [pixel for _, pixels in films for pixel in pixels], strict=True):
    assert_ring(each.array, pixel)
assert drawn[30].tags["time"] == [0]
assert_ring(records(f"tslice 10:,20: b.tsr | {draw}")[7].array, films[1][1][7] - [20, 10])
assert_ring(records(f"vmotion --cameras rig.json {ALL} | tmap add {GROUND} | tcat --dtype u8 | {draw}")[4].array,
            cameras[0].project(ball(-5 / 30)[None])[0])

mosaic = records(f"{draw} --mosaic {ALL}")
assert [each.tags["frame"][0] for each in mosaic] == list(range(-9, 34))
assert records(f"{draw} --mosaic b.tsr c.tsr")[0].tags["rate"] == [30000, 1001]
at_ten = mosaic[19].array
for index, frame in enumerate((19, 11, 6)):
    y, x = index // 2 * 120, index % 2 * 160
    assert_ring(at_ten[y:y + 120, x:x + 160], films[index][1][frame])
assert b"clocks are not used" in attempt(f"{draw} --offset b=1 b.tsr").stderr
EOF
}

@test "a table of pixels gives the same positions and rings, whether or not vmotion has used the clocks" {
    with_film <<'EOF'
from drawings import *
run("for c in a b c; do vmotion $c.tsr; done | vpeaks >own.csv")
run(f"vmotion --cameras rig.json {ALL} | vpeaks >common.csv")
run("vtrack --smooth common.csv >tracks.csv; mkdir blank; for c in a b c; do tmap mul 0 add 1 $c.tsr | "
    f"tmap mul {GROUND} --dtype u8 -o blank/$c.tsr; done")
assert open("own.csv").readline() == "frame,time,camera,x,y,score,pixels\n"
assert open("tracks.csv").readline().endswith(",filled,common_clock\n")

for table in "own.csv", "common.csv", "tracks.csv":
    rows = np.loadtxt(run(f"vtriangulate --cameras rig.json {table}").splitlines(),
                      delimiter=",", skiprows=1)
    errors = np.linalg.norm(rows[:, 1:4] - ball(rows[:, 0]), axis=1)
    assert len(rows) >= 30 and np.quantile(errors, 0.9) < 0.01, (table, errors)

run("vtrack own.csv >own-tracks.csv; cut -d, -f1,2,4- own-tracks.csv >frames.csv")
for table in "own-tracks.csv", "frames.csv", "tracks.csv":
    draw = f"vdraw --cameras rig.json --points {table} --trail 0"
    mosaic = records(f"{draw} --mosaic blank/a.tsr blank/b.tsr blank/c.tsr")[19].array
    for image in records(f"{draw} blank/b.tsr")[11].array, mosaic[:120, 160:]:
        assert abs(rings(image) - films[1][1][11]).max() < 1, (table, rings(image))

run("grep -v ,b, common.csv >ac.csv; grep -v ,[ac], own.csv >b.csv")
for command, cause in (("vtriangulate --cameras rig.json ac.csv b.csv", "c but not for b"),
                       ("vtrack ac.csv b.csv", "with and without the column 'common_clock'"),
                       ("vcalib --size 160x120 common.csv", "the camera's own times"),
                       ("vdraw --points tracks.csv b.tsr", "that vmotion was given")):
    done = attempt(command)
    assert done.returncode == 1 and cause in done.stderr.decode(), (command, done.stderr)
EOF
}

@test "tgen's unsynchronised cameras have the rates and the clocks that their rig states" {
    tgen scene s --unsynchronised --cameras 3 --size 160x120 --frames 30 --stagger 0.3 --readout 0.03 \
        --diameter 3 --noise 0 --distortion 0
    fails 2 'need --unsynchronised' tgen scene t --readout 0.01
    py <<'EOF'
import json
from scipy.interpolate import CubicSpline
truth = np.loadtxt("s/truth.csv", delimiter=",", skiprows=1)
path = CubicSpline(truth[:, 1], truth[:, 3:])
assert len(truth) == 39 and np.linalg.svd(truth[:, 3:] - truth[:, 3:].mean(0))[1][2] > 1
rig = json.load(open("s/cameras.json"))["cameras"]
assert len({each["K"][0] for each in rig}) == len({each["clock"]["offset"] for each in rig}) == 3
for camera, rate, count in zip(rig, (30, 25, 30000 / 1001), (30, 25, 30)):
    frames, clock = records(f"tcat s/{camera['name']}.y4m"), camera["clock"]
    assert len(frames) == count and np.divide(*frames[0].tags["rate"]) == rate == clock["frame_rate"]
    ground = np.median([each.array for each in frames], 0)
    for n, frame in enumerate(frames):
        cover = (frame.array - ground) / (235 - ground)
        seen = np.average(np.argwhere(cover)[:, ::-1], 0, cover[cover != 0])
        time = clock["offset"] + (1 + clock["drift"]) * n / rate + 0.03 * ((seen[1] + 0.5) / 120 - 0.5)
        pixel = np.reshape(camera["K"], (3, 3)) @ (np.reshape(camera["R"], (3, 3)) @ path(time) + camera["t"])
        assert abs(pixel[:2] / pixel[2] - seen).max() < 0.15, (camera["name"], n)
EOF
}
