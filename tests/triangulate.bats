#!/usr/bin/env bats
# vtriangulate, and the readers of tracks in images that it shares with vcalib.

load lib/common

@test "exact points of cameras in step give the exact positions, however rough the path" {
    py <<'END'
from point_tables import *
import synthetic
cameras = synthetic.ring(3, (1920, 1080), 1600)
cameras[2].fisheye, cameras[2].dist = True, [0.1, -0.02, 0, 0]
rig(3, cameras=cameras)
places = np.random.default_rng(1).uniform(-1, 1, (60, 3))
rough = lambda times: places[np.rint(times * 30).astype(int)]
for motion, frames in (wander(0), 60), (bounce, 60), (rough, 60), (rough, 1), (wander(0), 2):
    for camera in cameras:
        write(camera.name, [seen(camera, motion, frames / 30)])
    rows, labels = triangulate()
    assert np.array_equal(rows[:, 0], np.arange(frames) / 30) and len(labels) == 0
    assert misses(rows, motion).max() < 1e-6 and np.all(rows[:, 4] == 3) and rows[:, 5].max() < 1e-3
END
}

@test "offsets, rates and rolling shutters are honoured, and a bounce between frames stays sharp" {
    py <<'END'
from point_tables import *
cameras = rig(4, HAND_STARTED)
for motion, bound in (wander(1), 2e-5), (bounce, 0.002):
    for camera, clock in zip(cameras, HAND_STARTED):
        write(camera.name, [seen(camera, motion, 4, clock)])
    rows, _ = triangulate()
    assert np.allclose(np.diff(rows[:, 0]), 0.998 / 50) and rows[0, 0] < -0.38 and rows[-1, 0] > 3.98
    inner = rows[(rows[:, 0] > 0.4) & (rows[:, 0] < 2.8)]
    assert misses(inner, motion).max() < bound and np.all(inner[:, 4] == 4), misses(inner, motion).max()
    for columns in "frame,x,y", "time,x,y":
        assert np.allclose(triangulate(options=f"--columns {columns}")[0], rows)
END
}

@test "noise is smoothed, also between bounces, and the error is in pixels" {
    py <<'END'
from point_tables import *
cameras = rig(3, HAND_STARTED)
for motion, mean, most in (wander(2), 0.0035, 0.02), (bounce, 0.006, 0.03):
    for camera, clock in zip(cameras, HAND_STARTED):
        write(camera.name, [seen(camera, motion, 6, clock, noise=1)])
    rows, _ = triangulate()
    off = misses(rows, motion)
    assert off.mean() < mean and off.max() < most and 0.9 < rows[:, 5].mean() < 1.4, (off.mean(), off.max())
END
}

@test "a view that disagrees is left out, and a camera that always does is named" {
    py <<'END'
from point_tables import *
from tools import attempt
cameras, motion = rig(3), wander(3)
tables = [seen(camera, motion, 4, noise=0.3) for camera in cameras]
tables[1][40:60, 2:] += [9, 14]
tables[0][[5, 80, 81], 2:] += [-200, 90]
for camera, table in zip(cameras, tables):
    write(camera.name, [table], ["ball"])
rows, labels = triangulate()
assert list(np.flatnonzero(rows[:, 4] == 2)) == [5, *range(40, 60), 80, 81] and set(labels) == {"ball"}
assert misses(rows, motion).max() < 0.005

write("cam1", [seen(cameras[1], motion, 4, noise=0.3) + [0, 0, 0, 40]], ["ball"])
done = attempt("vtriangulate --cameras rig.json " + files("cam?.csv"))
assert b"camera cam1 agrees with the others at only" in done.stderr, done.stderr
assert misses(parse(done.stdout)[0], motion).max() < 0.02
assert "vcalib --cameras" in refused("vtriangulate --cameras rig.json cam1.csv cam2.csv")
END
}

@test "short gaps are bridged, long ones are not, and false detections give no row" {
    py <<'END'
from point_tables import *
cameras, motion = rig(2), wander(4)
random = np.random.default_rng(0)
tables = [seen(camera, motion, 8, noise=0.2) for camera in cameras]
tables[0][[20, 21], 2:] = np.nan
tables[0][50:60, 2:] = 0
for strays in 0, 240:
    for camera, table in zip(cameras, tables):
        false = np.column_stack([table[:strays, :2], random.uniform(0, 1080, (strays, 2))])
        table = table.copy()
        table[random.integers(70, 230, 12), 2:] = random.uniform(0, 1080, (12, 2))
        write(camera.name, [table, false])
    rows, _ = triangulate()
    frames = set(np.rint(rows[:, 0] * 30))
    assert {20, 21, 49, 61} <= frames and not frames & {*range(50, 60)} and len(frames) == len(rows) > 220, len(rows)
    assert misses(rows, motion).max() < 0.01, misses(rows, motion).max()
END
}

@test "objects are paired by geometry, whether their tracks have other numbers or none" {
    py <<'END'
from point_tables import *
motions = [wander(seed) for seed in range(10, 15)]
for count in 2, 3:
    cameras = rig(count, HAND_STARTED)
    for numbered in True, False:
        for shift, (camera, clock) in enumerate(zip(cameras, HAND_STARTED)):
            tracks = [seen(camera, each, 5, clock, 0.3, seed) for seed, each in enumerate(motions)]
            write(camera.name, tracks, list(np.roll(range(5), shift)) if numbered else None)
        rows, labels = triangulate()
        off = misses(rows, *motions)
        assert off.min(0).max() < 0.02 and len(rows) > 0.97 * 5 * len(set(rows[:, 0])), (off.min(0).max(), len(rows))
        assert not numbered or len(set(zip(labels, off.argmin(0)))) == len(set(labels)) == 5
END
}

@test "numbers that fit are kept, also where one camera's tracker swaps them" {
    py <<'END'
from point_tables import *
cameras = rig(3)
motions = [wander(20), wander(21), lambda times: wander(20)(times) + 0.004]
for camera in cameras:
    tracks = [seen(camera, each, 4, noise=0.1, seed=seed) for seed, each in enumerate(motions)]
    if camera.name == "cam0":
        tracks[0][90:], tracks[1][90:] = tracks[1][90:].copy(), tracks[0][90:].copy()
    write(camera.name, tracks, [7, 12, 3])
rows, labels = triangulate()
for label, motion in zip(["7", "12", "3"], motions):
    assert (labels == label).sum() == 120 and misses(rows[labels == label], motion).max() < 0.002 and rows[:, 4].min() == 3
END
}

@test "names that are swapped, or that one camera spells otherwise, get a warning" {
    py <<'END'
from point_tables import *
from tools import attempt
cameras, motions = rig(2), [wander(20), wander(21)]
for names, message, count in (["b", "a"], b"paired by geometry", 60), (["a", "B"], b"agree on 'b' and other", 30):
    for camera, labels in zip(cameras, [["a", "b"], names]):
        write(camera.name, [seen(camera, each, 1) for each in motions], labels)
    done = attempt("vtriangulate --cameras rig.json cam0.csv cam1.csv")
    rows, labels = parse(done.stdout)
    assert message in done.stderr and len(rows) == count and misses(rows[labels == "a"], motions[0]).max() < 1e-6
END
}

@test "DeepLabCut's tables are read as they are, with one animal or several" {
    py <<'END'
from point_tables import *
from tools import attempt
cameras = rig(3)
parts = ["nose", "left ear"]
for animals in [None], ["a", "b"]:
    motions = {(animal, part): (lambda times, i=i, j=j: wander(30 + i)(times) + 0.05 * j)
               for i, animal in enumerate(animals) for j, part in enumerate(parts)}
    for camera in cameras:
        order = animals[::-1] if camera.name == "cam1" else animals
        cells = np.hstack([np.column_stack([seen(camera, motions[animal, part], 2)[:, 2:], np.full(60, 0.98)])
                           for animal in order for part in parts])
        cells[10:20, :3] += [1, 1, -0.9] if camera.name == "cam0" else 0
        cells[0, 3:6] = np.nan
        head = [["scorer", *["DLC_resnet50_ratsMay1shuffle1_5000"] * cells.shape[1]],
                *[["individuals", *np.repeat(animals, 6)]] * (len(animals) > 1),
                ["bodyparts", *list(np.repeat(parts, 3)) * len(animals)],
                ["coords", *["x", "y", "likelihood"] * 2 * len(animals)]]
        with open(f"{camera.name}DLC_resnet50_ratsMay1shuffle1_5000.csv", "w", newline="") as file:
            csv.writer(file).writerows(head + [[n, *("" if x != x else x for x in row)] for n, row in enumerate(cells)])
    rows, labels = triangulate(options="--rate 30")
    assert len(set(labels)) == len(motions) and (rows[:, 4] == 2).sum() in (10, 11), set(labels)
    for (animal, part), motion in motions.items():
        own = rows[labels == (f"{animal}.{part}" if animal else part)]
        assert len(own) >= 59 and misses(own, motion).max() < 1e-4
done = attempt("vtriangulate --cameras rig.json " + files("cam*.csv"))
assert b"a frame counts as a second" in done.stderr and parse(done.stdout)[0][-1, 0] == 59
assert run("tcat --to csv " + files("cam0*.csv")).startswith(b"frame,a.nose.x,a.nose.y,a.nose.likelihood,a.left ear.x,")
END
}

@test "where two lines of sight are nearly parallel there is no row" {
    py <<'END'
from point_tables import *
from synthetic import aimed
cameras = rig(2, cameras=[aimed(f"cam{i}", [x, 0, 0], [0, 0, 0], 1600, (1920, 1080)) for i, x in enumerate([-8, 8])])
motion = lambda times: np.stack([np.sin(times), times - 2, 0.1 * (times - 2)], 1)
for camera in cameras:
    write(camera.name, [seen(camera, motion, 4, noise=1)])
rows, _ = triangulate()
assert 90 < len(rows) < 118 and abs(rows[:, 0] - 2).min() > 0.1 and misses(rows, motion).max() < 0.1
END
}

@test "footage, motion images, and the tables of vpeaks and vtrack give the same path, which feeds vtrack and vdraw" {
    py <<'END'
from point_tables import *
import synthetic
cameras = synthetic.ring(3, (160, 120), 200)
motions = [lambda times, k=k: np.stack([np.cos(4 * times + 3 * k), np.sin(4 * times + 3 * k), 0 * times + k - 0.5], 1)
           for k in (0, 1)]
synthetic.film(cameras, np.stack([each(np.arange(40) / 30) for each in motions], 1), 0.1, 2)
run("vmotion -o motion.tsr " + files("cam?.y4m"))
run("vpeaks motion.tsr -o peaks.csv")
run("vtrack --smooth peaks.csv -o tracks.csv")
assert np.array_equal(parse(run("vpeaks motion.tsr | vtriangulate --cameras rig.json"))[0], triangulate("peaks.csv")[0])
for operands in "cam?.y4m", "motion.tsr", "peaks.csv", "tracks.csv":
    rows, labels = triangulate(operands)
    assert len(rows) >= 78 and misses(rows, *motions).min(0).max() < (0.008 if "csv" not in operands else 0.03), (operands, len(rows))

for camera in cameras:
    write(camera.name, [seen(camera, each, 40 / 30) for each in motions], ["red, big", "blue"])
run("vtriangulate --cameras rig.json -o path.csv " + files("cam?.csv"))
tracks = np.loadtxt(run("vtrack path.csv").decode().splitlines()[1:], delimiter=",")
assert np.array_equal(tracks[:, 0], [0, 1] * 40) and np.array_equal(tracks[:, 1], np.arange(80) // 2)
Path("linked.csv").write_bytes(run("vtrack path.csv"))
drawn = [run(f"vdraw --cameras rig.json --points {table} cam0.y4m --to y4m") for table in ("path.csv", "linked.csv")]
assert drawn[0] == drawn[1] != run("tcat cam0.y4m --to y4m")
END
}

@test "a slow ball and a walker are found by their centres, in folders that are numbered from anywhere" {
    py <<'END'
from point_tables import *
import cv2, synthetic
cameras = rig(2, cameras=synthetic.ring(3, (160, 120), 200)[:2])
motion = lambda times: np.stack([0.02 * times - 0.8, 0.012 * times - 0.5, 0.01 * times - 0.4], 1)
shape = np.array([[0, 0, 0], [0, 0, 0.35], [0, 0, -0.35], [0, 0, 0.7], [0, 0, -0.7]])
for parts, radius, bound in (shape[:1], 0.15, 0.01), (shape, 0.2, 0.04):
    for camera, first in zip(cameras, (0, 4)):
        Path(camera.name).mkdir(exist_ok=True)
        for n, image in enumerate(synthetic.frames(camera, motion(np.arange(first, 80))[:, None] + parts, radius, 1), first):
            cv2.imwrite(f"{camera.name}/{n:03}.pgm", image)
    rows, _ = triangulate("cam?", "--rate 1")
    assert len(rows) > 70 and misses(rows, motion).max() < bound, (len(rows), misses(rows, motion).max())
END
}

@test "what cannot be triangulated is refused with the cause" {
    py <<'END'
from point_tables import *
cameras = rig(3)
for camera in cameras:
    write(camera.name, [seen(camera, wander(0), 1)])
def error(second):
    Path("cam1.csv").write_text(second)
    return refused("vtriangulate --cameras rig.json cam0.csv cam1.csv")
assert "expected --cameras" in refused("vtriangulate cam0.csv cam1.csv", status=2)
assert "two or more" in refused("vtriangulate --cameras rig.json cam0.csv")
assert "'cam0' twice" in refused("vtriangulate --cameras rig.json cam0.csv cam0.csv")
Path("cam2.csv").rename("left.csv")
assert "'left', expected one of the rig's: cam0, cam1, cam2" in refused("vtriangulate --cameras rig.json cam0.csv left.csv")
assert "cam1.csv: found no column 'y'" in error("frame,time,x\n1,2,3\n")
assert "cam1.csv: found positions with a z" in error("time,x,y,z\n1,2,3,4\n")
assert "no time for the point (5, 6)" in error("time,x,y\n1,2,3\n,5,6\n")
assert "camera cam1: found frame numbers but no times" in error("frame,x,y\n1,2,3\n")
assert "no instant" in error("time,x,y\n100,2,3\n") and "no instant" in error("time,x,y\n")
assert "all times in seconds" in error("time,x,y\n0,2,3\n33,2,4\n67,2,5\n")
write("cam1", [seen(cameras[1], wander(5), 1)])
assert "vcalib --cameras" in refused("vtriangulate --cameras rig.json cam0.csv cam1.csv")
END
}

@test "vtrack counts the frames of a table that has only times, with its gaps" {
    awk 'BEGIN { print "time,x,y,z"; for (i = 0; i < 60; i++) if (i < 20 || i >= 40) print i / 25 "," i ",0,0" }' >a.csv
    equal "$(vtrack a.csv | cut -d , -f 1,2 | sed -n '21,22p' | xargs)" '0,19 1,40'
    fails 1 'order of time' vtrack <(cat a.csv a.csv)
}
