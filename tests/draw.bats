#!/usr/bin/env bats
# vdraw: on flat grey footage, where all that it draws can be measured.

load lib/common

@test "rings lie where OpenCV projects, through any lens and in rescaled or cropped footage" {
    py <<'END'
import synthetic
from drawings import *
bent = synthetic.aimed("bent", [0, -4, 1], [0, 0, 0], 260, (320, 240), [-0.3, 0.1, 0.004, -0.003, 0])
fish = synthetic.aimed("fish", [3, 0.3, 0], [0, 0, 0], 130, (200, 300), [0.1, -0.02, 0, 0], True)
synthetic.write_rig("rig.json", [bent, fish])
seen = np.array([[0, 0, 0], [1.2, 0.9, 1.3], [-1.8, -0.8, -1.2], [0.9, -1.3, -0.9]])
behind = [2 * camera.position + [0.2, 0.1, 0.3] for camera in (bent, fish)]
write_table("p.csv", "frame,x,y,z", [[0, *point] for point in [*seen, *behind, [np.nan] * 3]])

def drawn(camera, size, before="tcat"):
    ground = tsr.Record(np.full(size[::-1], GROUND, "u1"), {"camera": [camera.name], "axes": ["y", "x"], "pixfmt": ["gray"]})
    return array(f"{before} | vdraw --cameras rig.json --points p.csv", tsr.write(ground))

for camera in bent, fish:
    pixels = camera.project(seen)
    assert_rings(drawn(camera, camera.size), pixels)
    assert_rings(drawn(camera, np.multiply(camera.size, 3) // 2), pixels * 1.5 + 0.25)
pixels = bent.project(seen)
assert_rings(drawn(bent, bent.size, "tslice 10:,20:"), pixels - [20, 10])

# Four times the size has rings of a size to match, with shades between ink and ground.
large = drawn(bent, (1280, 960))
x, y = pixels[0] * 4 + 1.5
rows, columns = np.nonzero(painted(large)[int(y) - 30:int(y) + 30, int(x) - 30:int(x) + 30])
assert 27 <= np.ptp(rows) <= 32 and len(np.unique(large[..., 0])) > 50
assert large.min() == 0 and (large == [255, 224, 20]).all(2).any()
END
}

@test "every pixel format keeps its layout and gets the same colours, and nothing else changes" {
    py <<'END'
from drawings import *
write_table("p.csv", "frame,x,y", [[0, 200.3, 99.6]])
ground = tsr.write(tsr.Record(np.full((200, 300, 3), GROUND, "u1"), {"frame": [0]}))
wanted = array("vdraw --points p.csv", ground)
assert_rings(wanted, [200.3, 99.6])
changes = [f"icolor --pixfmt {name}" for name in
           ("bgra", "rgb48", "yuv444p --range full --matrix 601", "yuv444p12 --matrix 2020", "yuv422p10 --matrix 709", "nv12",
            "yuv420p --siting topleft")] + ["tmap div 255"]
# Each is compared with the conversion of what was drawn in RGB.
converted = [records(change, ground + tsr.write(tsr.Record(wanted, {"frame": [1]}))) for change in changes]
drawn = records("vdraw --points p.csv", tsr.write(*[old for old, _ in converted]))
for change, (old, expected), new in zip(changes, converted, drawn, strict=True):
    assert (old.array.dtype, old.array.shape) == (new.array.dtype, new.array.shape) and old.tags.items() <= new.tags.items(), (old.tags, new.tags)
    ours, theirs = (np.ravel(image.array - old.array.astype(float)) for image in (new, expected))
    exact = 200 * 300 if "42" in change or "nv12" in change else None
    assert 0 < np.mean(ours != 0) < 4e-3 and distance(ours[:exact], theirs[:exact]) < 0.015, change
    assert exact is None or distance(ours[exact:], theirs[exact:]) < 0.2, (change, distance(ours[exact:], theirs[exact:]))

clear = array("vdraw --points p.csv", tsr.write(np.full((200, 300, 4), [9, 9, 250, 0], "u1")))
assert ((clear[..., 3] > 0) >= (painted(wanted) > 0)).all() and clear[clear[..., 3] > 0, 2].max() <= 20
wide = array("vdraw --points p.csv", tsr.write(tsr.Record(wanted * 0 + GROUND, {"aspect": [2, 1]})))
rows, columns = np.nonzero(painted(wide))
assert abs(np.ptp(rows) - 2 * np.ptp(columns)) <= 2 and abs(columns.mean() - 200.3) < 0.3
assert "i32" in refused("vdraw --points p.csv", tsr.write(np.zeros((9, 9), "i4")))
END
}

@test "tracks have numbers and trails, and meet the frames of any camera by time" {
    py <<'END'
from drawings import *
place = lambda time: [20 + 360 * time, 60]
write_table("tracks.csv", "track,frame,time,x,y,filled",
            [[8, n, round(n / 20, 3), *place(n / 20), int(n == 3)] for n in (9, 8, 7, 4, 3, 2, 1, 0)])
write_table("positions.csv", "time,x,y", [[n / 20, *place(n / 20)] for n in range(10)])
write_table("untimed.csv", "frame,x,y", [[n, *place(n / 20)] for n in range(10)])
write_ground("fast.y4m", (240, 100), 20, 40)
write_ground("slow.y4m", (240, 100), 5, 10)
frames = lambda options: [record.array for record in records(f"vdraw --points {options}")]

fast = frames("tracks.csv fast.y4m")
for n, image in enumerate(fast):
    assert_rings(image, [] if 8 < n < 14 or n > 18 else place(n / 40))
for n, image in enumerate(frames("positions.csv fast.y4m")):
    assert_rings(image, [] if n % 2 else place(n / 40))
for table, step in ("positions.csv", 10), ("untimed.csv", 20):
    for n, image in enumerate(frames(f"{table} slow.y4m")):
        assert_rings(image, place(n / step))
        assert (painted(image) > 0).sum() < 170

# In frame 8 the object is at x = 92, and a row earlier it was filled in.
assert painted(fast[8])[60, 20:85].all() and not painted(fast[8])[:, :16].any() and painted(fast[11])[60, 20:92].all()
short, bare = (frames(f"tracks.csv --trail {length} fast.y4m") for length in (2, 0))
assert painted(short[8])[60, 56:85].all() and not painted(short[8])[:, :52].any()
assert not painted(bare[8])[:, :84].any() and not painted(bare[11]).any()
assert (painted(bare[6])[54:] > 0).sum() < 0.9 * (painted(bare[8])[54:] > 0).sum()

write_table("numbers.csv", "track,frame,x,y", [[n % 10, n, 30, 40] for n in range(10)] + [[10, 10, 238, 1]])
*digits, corner = [painted(image) > 0 for image in frames("numbers.csv --trail 0 fast.y4m")[:11]]
assert len({image[:34, 34:].tobytes() for image in digits}) == 10 and corner[8:, 215:232].sum() > 40
END
}

@test "each camera gets a file, or a cell of a mosaic, whatever its size, rate, length and offset" {
    py <<'END'
import os, synthetic
from drawings import *
rig = synthetic.ring(3, (160, 120), 200)
synthetic.write_rig("rig.json", rig)
path = lambda time: np.array([2 * time - 0.5, 0.3, 0.5 - time])
write_table("t.csv", "track,frame,time,x,y,z", [[0, n, n / 30, *path(n / 30)] for n in range(8)])
write_ground("cam0.y4m", (160, 120), 8)
write_ground("cam1.y4m", (80, 60), 2, 15)
write_ground("early.y4m", (160, 120), 11)
command = "vdraw --cameras rig.json --points t.csv --trail 0 --camera cam2=early.y4m --offset cam2=0.1s cam?.y4m 2>said"
pixel = lambda index, time: rig[index].project(path(time))[0]

run(f"{command} -o 'out/{{name}}.tsr' && {command} -o 'out/{{name}}.y4m'")
for index, count, rate, scale in (0, 8, 30, 1), (1, 2, 15, 0.5), (2, 8, 30, 1):
    frames = records(f"tcat out/cam{index}.tsr")
    video = open(f"out/cam{index}.y4m", "rb").read()
    assert len(frames) == video.count(b"FRAME") == count and f" F{rate}:1 ".encode() in video
    for n, frame in enumerate(frames):
        assert_rings(frame.array, (pixel(index, n / rate) + 0.5) * scale - 0.5)

mosaic = records(f"{command} --mosaic")
assert run(f"{command} --mosaic --to y4m").count(b"FRAME") == 8
assert len(mosaic) == 8 and mosaic[7].tags["rate"] == [30, 1] and mosaic[7].array.shape == (240, 320, 3)
for n, frame in enumerate(mosaic):
    assert_rings(frame.array[:120, :160], pixel(2, n / 30))
    assert_rings(frame.array[:120, 160:], pixel(0, n / 30))
    slow = frame.array[120:, :160]
    assert_rings(slow, pixel(1, n // 2 / 15)) if n < 4 else None
    assert not frame.array[120:, 160:].any() and (n < 5 or not slow.any())

# Cameras that take turns in one stream, and folders, with a table of pixels.
write_table("p.csv", "frame,camera,x,y", [[n, name, x + n, 20] for n in range(3) for name, x in (("a.1", 20), ("b", 40))])
ground = np.full((40, 60), GROUND, "u1")
run("vdraw --points p.csv -o 'turns/{name}.npy'",
    tsr.write(*[tsr.Record(ground, {"camera": [name], "frame": [n]}) for n in range(3) for name in ("a.1", "b")]))
for name in "a.1", "b":
    run(f"tcat -o {name}/%d.png", tsr.write(*[ground] * 3))
run("vdraw --points p.csv a.1 b -o 'folders/{name}.npy'")
run("vdraw --points p.csv a.1 b -o 'stills/{name}/%d.png'")
assert sorted(os.listdir("stills/b")) == ["0.png", "1.png", "2.png"]
for name, x in ("a.1", 20), ("b", 40):
    same(np.load(f"turns/{name}.npy"), np.load(f"folders/{name}.npy"))
    assert_rings(np.load(f"turns/{name}.npy")[2], [x + 2, 20])
END
}

@test "what would be drawn wrongly, or over the footage, is refused" {
    tgen scene s --cameras 2 --frames 2 --size 64x48
    cd s
    draw=(vdraw --cameras cameras.json --points truth.csv)
    cp cam01.y4m left.y4m
    cp cam02.y4m right.y4m
    cp cam01.y4m c0.y4m
    cp cam02.y4m c1.y4m
    tcat cam01.y4m -o 'frames/%d.png'
    fails 1 'over the footage cam01.y4m' "${draw[@]}" cam0?.y4m -o '{name}.y4m'
    fails 1 'over the footage cam01.y4m' "${draw[@]}" --camera cam01=cam02.y4m --camera cam02=cam01.y4m -o '{name}.y4m'
    fails 1 'over the footage frames' "${draw[@]}" --camera cam01=frames -o 'frames/%d.png'
    cmp cam01.y4m left.y4m
    fails 1 'rig does not name \(left, right\)' "${draw[@]}" left.y4m right.y4m
    fails 1 'two cameras named cam01' "${draw[@]}" cam01.y4m ./cam01.y4m
    tcmp <("${draw[@]}" c1.y4m c0.y4m) <("${draw[@]}" cam02.y4m cam01.y4m)
    fails 1 'camera cam01: found frames of 64x20' "${draw[@]}" --camera cam01=<(iscale --size 64x20 cam01.y4m --to y4m)
    fails 2 'expected --points' vdraw cam01.y4m
    fails 2 'expected --cameras' vdraw --points truth.csv cam01.y4m
    fails 2 'both come from standard input' vdraw --points - </dev/null
    fails 1 "no column 'z'" "${draw[@]}" --columns frame,x,y cam01.y4m
    fails 1 'found 2 cameras, expected one' vdraw --points <(echo $'frame,x,y\n0,1,1') cam0?.y4m
    fails 1 'found the camera yard' vdraw --points <(echo $'frame,camera,x,y\n0,yard,1,1') cam01.y4m
    fails 1 'row 1: found the track 0.5' vdraw --points <(echo $'track,frame,x,y\n0,0,1,1\n0.5,1,1,1') cam01.y4m
    fails 1 'frame without a time' vdraw --points <(echo $'time,x,y\n0,1,1') frames
    fails 0 'cam01: no row of the table lies within' vdraw --points <(echo $'time,x,y\n9,1,1') cam01.y4m -o none.tsr
    fails 0 'the table has no position' vdraw --points <(echo $'time,x,y\n0,1,') cam01.y4m -o none.tsr
    fails 0 'cam02: the table has no row' vdraw --points <(echo $'frame,camera,x,y\n0,cam01,1,1') cam0?.y4m -o one.tsr
}

@test "sharded input gives sharded output, but no mosaic" {
    py <<'END'
import cuts
from drawings import *
write_table("t.csv", "track,frame,x,y", [[0, n, 9 + 3 * n, 12] for n in range(6)])
frames = lambda random: tsr.write(*random.integers(0, 255, (6, 24, 32), "u1"))
cuts.check("vdraw --points t.csv", frames, ["frames"], rounds=3)
cuts.check("vdraw --points t.csv --mosaic", frames, [], rounds=1)
END
}
