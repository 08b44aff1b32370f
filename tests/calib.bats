#!/usr/bin/env bats
# vcalib, against simulated cameras and a drone's own receiver.

load lib/common

@test "real flights are found to centimetres, with or without the lenses" {
    needs_data
    local flights=$DATA/drone-flights
    while read -r flight known mean seconds; do
        vcalib --lenses "$flights/$flight/$known.json" "$flights/$flight"/cam?.csv -o rig.json
        vtriangulate --cameras rig.json "$flights/$flight"/cam?.csv >path.csv
        python -B "$flights/score.py" path.csv "$flights/$flight/rtk.csv" | tee score
        awk -v mean="$mean" -v seconds="$seconds" '{ exit !($2 < mean && $8 >= seconds) }' score
    done <<'END'
flight1 sizes 0.084 115
flight2 lenses 0.110 150
END
}

@test "poses, lenses, offsets, rates and shutters are found from sizes alone, the same on any threads" {
    py <<'END'
from uncalibrated import *
shots = ring(3, 1)
for shot, drift, readout in zip(shots, [0, 1e-3, -6e-4], [0.025, 0.012, -0.02]):
    shot.clock.drift, shot.clock.readout = drift, readout
write_tables(shots, [throws(1)], 25)
status, said = calibrate(shots, "size", "-j 1")
assert status == 0, said
error, found = errors(shots), read_rig()
assert error.shape < 0.005 and error.focal < 0.015 and error.time < 0.002, (said, error)
assert all(abs(a.clock.readout - b.clock.readout) < 0.004 for a, b in zip(found, shots)), said
assert min(shot.clock.offset for shot in found) == 0 and found[0].clock.drift == 0
assert all(abs(shot.camera.rotation[0, 2]) < 0.02 and shot.camera.rotation[1, 2] < 0 for shot in found)
assert "unit is arbitrary" in said and "warning" not in said, said
for shot, line in zip(found, said.splitlines()[1:]):
    name, offset, _, rate, _, _, used, _, seen, residual, *_ = line.split()[1:]
    assert name == shot.camera.name and abs(float(offset) - shot.clock.offset) < 1e-4, line
    assert abs(float(rate) - shot.clock.frame_rate / (1 + shot.clock.drift)) < 1e-4, line
    assert int(seen) / 2 < int(used) <= int(seen) and 0.2 < float(residual) < 0.6, line
first = Path("rig.json").read_bytes()
assert calibrate(shots, "size", "-j 3") == (0, said) and Path("rig.json").read_bytes() == first
END
}

@test "known lenses are kept, and two cameras are enough, a minute and more apart" {
    py <<'END'
from uncalibrated import *
shots = ring(2, 2)
shots[1].clock.offset = 75.31
write_tables(shots, [wander(2)], 100)
assert calibrate(shots, "lens")[0] == 0
error = errors(shots, [80, 95])
assert error.shape < 0.005 and error.focal == 0 and error.time < 0.002, error
Path("rig.json").unlink()
status, said = calibrate(shots, "size")
assert status == 1 and "does not fix its focal length" in said, said
END
}

@test "several objects, false detections and gaps are sorted out" {
    py <<'END'
from uncalibrated import *
shots = ring(3, 3, late=2)
write_tables(shots, [wander(3), wander(4), throws(5)], 12, false=0.2, hidden=0.15)
assert calibrate(shots, "lens")[0] == 0
assert errors(shots).shape < 0.003 and errors(shots).time < 0.003, errors(shots)
END
}

@test "cameras that never see the object together are joined through others, a fisheye among them" {
    py <<'END'
from uncalibrated import *
shots = ring(4, 4, late=2)
shots[0].span, shots[3].span = (0, 14), (15, 30)
shots[1].camera = aimed("cam1", [0, 4, 2], [0, 0, 2], 850, (1920, 1080), [0.05, -0.02, 0, 0], True)
write_tables(shots, [wander(4)], 30)
status, said = calibrate(shots, "size")
assert status == 0 and errors(shots).shape < 0.01 and errors(shots).focal < 0.02, said
assert [shot.camera.fisheye for shot in read_rig()] == [False, True, False, False]

Path("rig.json").unlink()
status, said = calibrate([shots[0], shots[2], shots[3]], "lens")
assert status == 1 and "from cam2 is unknown, because no third camera" in said, said
END
}

@test "tables of frames alone get their rates, and --size stands for --lenses" {
    py <<'END'
from uncalibrated import *
shots = ring(3, 5, late=2)
shots[1].clock.frame_rate = 60
write_tables(shots, [throws(5)], 12)
for shot in shots:
    Path(f"{shot.camera.name}.csv").write_bytes(run(f"cut -d, -f1,3,4 {shot.camera.name}.csv"))
assert "--size or --lenses" in refused("vcalib cam0.csv cam1.csv cam2.csv")
assert "outside its images of 640x480" in refused("vcalib --size 640x480 cam0.csv cam1.csv")
done = attempt("vcalib --size 1920x1080 cam0.csv cam1.csv cam2.csv -o rig.json")
assert b"taken to have 30 frames a second" in done.stderr, done
assert np.allclose([shot.clock.frame_rate for shot in read_rig()], [30, 60, 29.97], atol=0.01)
assert errors(shots).shape < 0.01
write_rig("known.json", shots, "lens")
assert "--rate" in refused("vcalib --lenses known.json --gravity cam0.csv cam2.csv")
END
}

@test "a distance, positions or gravity give metres, and TOML holds the same rig" {
    py <<'END'
from uncalibrated import *
import tomllib, xml.dom.minidom
shots = ring(3, 6, late=2)
write_tables(shots, [throws(6)], 12)
places = [shot.camera.position for shot in shots]
apart = np.linalg.norm(places[1] - places[2])
positions = " ".join(f"--position cam{i}={x},{y},{z}" for i, (x, y, z) in enumerate(places))
for options in f"--distance cam0,cam1={np.linalg.norm(places[0] - places[1])}", "--gravity", positions:
    status, said = calibrate(shots, "lens", options)
    found = [shot.camera.position for shot in read_rig()]
    assert "arbitrary" not in said and abs(np.linalg.norm(found[1] - found[2]) / apart - 1) < 0.01, said
assert errors(shots).world < 0.01
done = attempt(f"vcalib --lenses known.json {positions} --plot rig.svg cam0.csv cam1.csv cam2.csv -o rig.toml")
table = tomllib.loads(Path("rig.toml").read_text())["cam_1"]
assert table["name"] == "cam1", done
assert np.allclose(cv2.Rodrigues(np.array(table["rotation"]))[0], read_rig()[1].camera.rotation)
assert "cam2" in xml.dom.minidom.parse("rig.svg").toxml()
END
}

@test "--cameras mends a rig that is 15 pixels and two frames off, and keeps its world" {
    py <<'END'
from uncalibrated import *
import copy
for count, lags in (4, [2, 0, 0, 0]), (2, [0, -2]), (3, [0, 200, 90]):
    shots = ring(count, count, late=0)
    given = copy.deepcopy(shots)
    for i, (shot, wrong, lag) in enumerate(zip(shots, given, lags)):
        shot.clock.offset = lag / shot.clock.frame_rate
        turn = np.array([np.cos(2 * i), np.sin(2 * i), 0]) * 15 / wrong.camera.matrix[0, 0]
        wrong.camera.rotation = cv2.Rodrigues(turn)[0] @ wrong.camera.rotation
    write_tables(shots, [throws(count)], 10 + max(lags) / 25, false=0.1)
    write_rig("rig.json", given, "pose")
    before = errors(shots).world
    status, said = calibrate(given, "pose")
    error, found = errors(shots), read_rig()
    assert status == 0 and error.world < before / 2 and error.shape < 0.002, (said, before, error)
    for a, b in zip(found, shots):
        assert abs(a.clock.offset - b.clock.offset) < 0.003, said
        assert np.linalg.norm(a.camera.position - b.camera.position) < 0.05, said
END
}

@test "--cameras keeps the order of the rig, and a camera that has no source" {
    py <<'END'
from uncalibrated import *
shots = ring(3, 7, late=0)
write_tables(shots, [throws(7)], 8)
write_rig("known.json", shots, "pose")
assert attempt("vcalib --cameras known.json cam2.csv cam0.csv -o rig.json").returncode == 0
found = read_rig()
assert [shot.camera.name for shot in found] == ["cam0", "cam1", "cam2"] and errors(shots).world < 0.01
assert np.array_equal(found[1].camera.rotation, shots[1].camera.rotation)
END
}

@test "what footage cannot fix is refused, with the camera and the cause" {
    py <<'END'
from uncalibrated import *
def refusal(shots, detail="lens"):
    status, said = calibrate(shots, detail)
    assert status == 1 and said.count("\n") == 1 and "ilm" in said, said
    return said

shots = ring(3, 8, late=2)
for motion, cause in [(lambda t: wander(8)(t)[:, :1] * [1, 0.5, 0.2] + [0, 0, 2], "straight line"),
                      (lambda t: wander(8, (1.4, 1.4, 0.003))(t) - [0, 0, 2], "in a plane"),
                      (lambda t: np.sin(t[:, None] * [2, 4, 6] + [0, 1, 3]) + [0, 0, 2], "repeats"),
                      (lambda t: t[:, None] * 0 + [0, 0, 2], "nothing that moves")]:
    write_tables(shots, [motion], 15)
    assert cause in refusal(shots[:2])

for seed in range(3):
    write_tables(shots[:1], [wander(10 + seed)], 12)
    write_tables(shots[1:], [wander(20 + seed)], 12)
    assert "no moving object in common" in refusal(shots[:2], ["lens", "size", "pose"][seed])
assert "cam0: found no moving object in common" in refusal(shots)
END
}

@test "a camera that moved is named, with the time" {
    py <<'END'
from uncalibrated import *
import copy, re
shots = ring(3, 9, late=0)
write_tables(shots, [wander(9)], 24)
after = copy.deepcopy(shots[1])
after.camera.rotation = cv2.Rodrigues(np.array([0.015, 0.01, 0]))[0] @ after.camera.rotation
shots[1].span, after.span = (0, 15), (15, 24)
point_tables.write("cam1", [shots[1].film(wander(9), 24), after.film(wander(9), 24)])
status, said = calibrate(shots, "lens")
assert status == 1 and re.search("cam1: the camera moved, by [23]. pixels, about 1[456] s", said), said
END
}

@test "three rendered cameras give the path from video alone" {
    tgen scene s --unsynchronised --cameras 3 --frames 180 --stagger 2 --size 320x240
    vcalib s/*.y4m -o rig.json
    vmotion --cameras rig.json s/*.y4m | vvoxel --cameras rig.json | vpeaks | vtrack >tracks.csv
    py <<'END'
from uncalibrated import *
truth = np.genfromtxt("s/truth.csv", delimiter=",", names=True)
found = np.genfromtxt("tracks.csv", delimiter=",", names=True)
true = np.stack([np.interp(found["time"], truth["time"], truth[axis]) for axis in "xyz"], 1)
misses = shape_errors(np.stack([found[axis] for axis in "xyz"], 1), true)
assert len(found) > 100 and misses.mean() < 0.01 * np.ptp(true, axis=0).max(), (len(found), misses)
END
}

@test "bad usage is refused before any work, and an old rig is kept" {
    printf 'time,x,y\n0,1,1\n' | tee a.csv >b.csv
    echo old >rig.json
    fails 2 'expected one: a rig has its lenses' vcalib --lenses a --cameras b a.csv b.csv
    fails 2 "keeps the rig's world" vcalib --cameras b --gravity a.csv b.csv
    fails 2 'ends in .json or .toml' vcalib -o a.csv b.csv
    fails 2 'ends in .svg' vcalib --plot a.csv b.csv
    fails 2 'a size such as' vcalib --size 1920 a.csv b.csv
    fails 1 'found 1 camera, expected from 2' vcalib --size 64x64 a.csv -o rig.json
    fails 1 'a: found nothing that moves' vcalib --size 64x64 a.csv b.csv -o rig.json
    equal "$(<rig.json)" old
}
