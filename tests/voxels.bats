#!/usr/bin/env bats
# vvoxel: its geometry against OpenCV's, its rigs, and how it matches images with cameras.

load lib/common

@test "every lens model gives the grid that OpenCV's projection does" {
    py <<'EOF'
import synthetic
random = np.random.default_rng(1)
counts, voxel, slack = np.array([13, 12, 11]), 0.25, 0.7
corners = np.stack(np.meshgrid(*map(np.arange, counts + 1), indexing="ij"), -1) * voxel - 1.5

def evidence(camera, image):
    lattice = camera.project(corners).reshape(*counts + 1, 2)
    cells = np.lib.stride_tricks.sliding_window_view(lattice, (2, 2, 2), (0, 1, 2))
    low, high = cells.min((4, 5, 6)), cells.max((4, 5, 6))
    in_view = np.all((low + high >= -1) & (low + high < 2 * np.array(camera.size) - 1), -1)
    (x0, y0), (x1, y1) = (np.moveaxis(np.clip(np.floor(edge), 0, camera.size).astype(int), -1, 0)
                          for edge in (low - slack + 0.5, high + slack + 1.5))
    sums = np.pad(image.astype(float).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    total = sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]
    return np.where(in_view, total / np.maximum((x1 - x0) * (y1 - y0), 1), 0).astype(np.float32)

lenses = [([], False), ([-0.2, 0.1, 0.004, -0.003], False),
          ([0.1, -0.05, 0.002, 0.001, 0.04], False),
          ([2.1, 0.6, 0.001, -0.002, 0.02, 2.4, 1.1, 0.1], False),
          ([0.05, -0.02, 0.01, -0.002], True),
          ([-0.2, 0.1, 0.004, -0.003, 0, 0, 0, 0, 0.02, -0.01, -0.03, 0.02, 0.2, -0.15], False)]
cameras = [synthetic.aimed(f"c{i}", [5 * np.cos(i), 5 * np.sin(i), i - 2], [0.3, 0, 0], 300,
                         (200 + i, 150), *lens) for i, lens in enumerate(lenses)]
images = [random.integers(0, 256, c.size[::-1], np.uint8) * (random.random(c.size[::-1]) < 0.01)
            for c in cameras]
expected = [evidence(*pair) for pair in zip(cameras, images)]

def grid(chosen, options):
    synthetic.write_rig("rig.json", [cameras[i] for i in chosen])
    return array(f"vvoxel --cameras rig.json --voxel {voxel} --box -1.5:1.6,-1.5:1.5,-1.5:1.25 "
                 f"--slack {slack} {options}",
                 tsr.write(*[tsr.Record(images[i], {"camera": [f"c{i}"]}) for i in chosen]))

for backend in "ref", "cpu":
    for i in range(6):
        assert 0.3 < np.mean(expected[i] > 0) < 0.98
        same(grid([i], f"--min-views 1 --backend {backend}"), expected[i])
    for k in 2, 5:
        same(grid(range(5), f"--min-views {k} --backend {backend}"), np.sort(expected[:5], 0)[-k])
same(grid(range(5), ""), np.sort(expected[:5], 0)[-3])
same(grid([4, 0, 2], ""), np.sort([expected[i] for i in (4, 0, 2)], 0)[-2])
EOF
}

@test "a camera given by position and field of view is the same camera" {
    py <<'EOF'
import synthetic, json
camera = synthetic.aimed("a", [4, 1, 2], [0, 0, 0], 100, (120, 80))
camera.matrix = np.array([[100, 0, 59.5], [0, 100, 39.5], [0, 0, 1]])
image = np.random.default_rng(2).integers(0, 256, (80, 120), np.uint8)

def grid(entry):
    json.dump({"cameras": [entry]}, open("rig.json", "w"))
    return array("vvoxel --cameras rig.json --grid 9 --voxel 0.3 --min-views 1",
                 tsr.write(tsr.Record(image, {"camera": ["a"]})))

placed = {"name": "a", "position": [4, 1, 2],
          "rotation": (camera.rotation.T * [1, -1, -1]).tolist()}
expected = grid(camera.entry())
same(grid({**placed, "width": 120, "height": 80, "fov": 2 * np.arctan(0.6)}), expected)
same(grid({**placed, "fov_degrees": np.degrees(2 * np.arctan(0.6))}), expected)
EOF
}

@test "all six sides fill the grid equally, and nothing behind a camera or past its lens model" {
    py <<'EOF'
import synthetic

def grid(camera):
    camera.matrix[:2] = [[40, 0, 49.5], [0, 40, 49.5]]
    synthetic.write_rig("rig.json", [camera])
    return array("vvoxel --cameras rig.json --grid 20 --voxel 0.1 --min-views 1",
                 tsr.write(tsr.Record(np.ones((100, 100), np.float32), {"camera": ["a"]})))

for side in np.vstack([np.eye(3), -np.eye(3)]):
    same(grid(synthetic.aimed("a", 3 * side, [0, 0, 0], 40, (100, 100))), np.ones((20,) * 3, "f4"))

inside = grid(synthetic.aimed("a", [0, 0, 0], [1, 0, 0], 40, (100, 100)))
assert inside[:11].max() == 0 and inside[19].min() == 1

# This distortion peaks at a radius of 1.05, and maps radii up to 1.8 back into the image.
folded = grid(synthetic.aimed("a", [-1.05, 0, 0], [1, 0, 0], 40, (100, 100), [-0.3, 0, 0, 0]))
x, y, z = (np.argwhere(folded) * 0.1 - 0.95).T
assert 0.95 < (np.hypot(y, z) / (x + 1.05)).max() < 1.05
EOF
}

@test "by default half the cameras that have a voxel in view must agree, and at least three" {
    py <<'EOF'
import synthetic
cameras = synthetic.ring(10, (40, 30), 50)

def is_lit(agreeing, rig):
    synthetic.write_rig("rig.json", rig)
    frames = [tsr.Record(np.full((30, 40), i < agreeing, "u1"), {"camera": [c.name]})
              for i, c in enumerate(rig)]
    return array("vvoxel --cameras rig.json --grid 40 --voxel 0.5", tsr.write(*frames))[20, 20, 20]

for count, needed in (2, 2), (3, 2), (4, 3), (6, 3), (7, 4), (10, 5):
    assert is_lit(needed, cameras[:count]) and not is_lit(needed - 1, cameras[:count]), count
askew = [synthetic.aimed(c.name, c.position, c.position[[1, 0, 2]] * [1, -1, 1] + c.position, 50,
                       (40, 30)) for c in cameras[4:]]
assert is_lit(3, cameras[:4] + askew)
EOF
}

@test "the grid is as specified, or else covers the space that the cameras share" {
    tgen scene s --frames 2 --size 64x48
    vmotion s/*.y4m -o motion.tsr
    grid() { vvoxel --cameras s/cameras.json motion.tsr "$@" | tinfo | sed -E 's/ (sightings|camera-[a-z]*)=[^ ]*//g'; }
    equal "$(grid --box -2:0,-1.2:1,0:2.001 --voxel 0.02 | cut -d' ' -f1-6)" \
        'f32 [100,110,101] sparse axes=x,y,z frame=1 origin=-2,-1.2,0'
    grid --grid 7 --voxel 0.5 --center 1,-1,2 |
        grep -q '\[7,7,7\].*origin=-0.75,-2.75,0.25 .*voxel=0.5'

    # The line that is printed gives the same grid.
    grid >shared 2>note
    read -ra options < <(sed -E 's/.*using //' note)
    equal "$(grid "${options[@]}")" "$(<shared)"
    py <<'EOF'
import synthetic
cameras = synthetic.ring(5)
synthetic.write_rig("rig.json", cameras)
said = attempt("vvoxel --cameras rig.json --voxel 0.1", tsr.write()).stderr.decode()
low, high = np.array([r.split(":") for r in said.split("--box ")[1].split()[0].split(",")], float).T
points = np.random.default_rng(1).uniform(-20, 20, (300000, 3))
shared = points[sum(camera.sees(points) * 1 for camera in cameras) >= 3]
assert np.mean(np.all((shared >= low) & (shared <= high), 1)) > 0.999
assert np.all(high - low < 1.5 * np.ptp(shared, axis=0)), (low, high)
EOF
    fails 2 'X0:X1' vvoxel --cameras s/cameras.json --box 0:1,0:1
    fails 2 'rise' vvoxel --cameras s/cameras.json --box 0:1,1:0,0:1
    fails 2 'one or the other' vvoxel --cameras s/cameras.json --box 0:1,0:1,0:1 --grid 4
    fails 2 'needs --voxel' vvoxel --cameras s/cameras.json --grid 4
    fails 2 '1000000000x1000000000x1000000000' \
        vvoxel --cameras s/cameras.json --box 0:1,0:1,0:1 --voxel 1e-9
    fails 2 '4 cameras.*5 of --min-views' vvoxel --cameras s/cameras.json --min-views 5
    fails 2 'expected --cameras' vvoxel motion.tsr
}

@test "a broken rig is refused, and the error names the camera" {
    py <<'EOF'
import synthetic, json
good = [camera.entry() for camera in synthetic.ring(4)]
command = "vvoxel --cameras rig.json --grid 8 --voxel 0.1"

def write(**changes):
    entry = {key: value for key, value in {**good[2], **changes}.items() if value is not None}
    json.dump({"cameras": good[:2] + [entry, good[3]]}, open("rig.json", "w"))

R, K = np.reshape(good[2]["R"], (3, 3)), np.reshape(good[2]["K"], (3, 3))
for changes, cause in [
    (dict(R=(R * 1.1).tolist()), "rotation that is none"),
    (dict(R=[0] * 9), "rotation that is none"),
    (dict(R=(-R).tolist()), "reflection"), (dict(R=[1, 2, 3]), 'found 3 in "R", expected 9'),
    (dict(R=good[0]["R"], t=good[0]["t"]), "identical to that of cam0"), (dict(t=None), 'no "t"'),
    (dict(t=[0, "1", 2]), '"1" in "t"'), (dict(t=[0, 1e99, 2]), "beyond"),
    (dict(K=K.T.tolist()), "transposed"), (dict(K=(K * [[-1], [1], [1]]).tolist()), "focal"),
    (dict(dist=[0.1] * 6), "6 distortion"), (dict(dist=[0.1] * 5, fisheye=True), "4 for a fisheye"),
    (dict(dist=None, distortion=[0.1] * 5), 'expected "dist"'), (dict(fisheye="yes"), "true or"),
    (dict(width=0), "size 0x240"), (dict(height=None), 'no "height"'), (dict(fov=1), "found 2 of"),
    (dict(K=None, fov=60), "60 radians"),
]:
    write(**changes)
    line = refused(command, tsr.write())
    assert line.startswith("vvoxel: rig.json: line 1: camera cam2: ") and cause in line, line
write(name="cam1")
assert "camera cam1: found the name twice" in refused(command, tsr.write())
write(name=None)
assert "camera 3 of 4" in refused(command, tsr.write())

write(R=np.round(R, 3).tolist(), dist=[0.1] * 8 + [0] * 6, serial="kept by the user")
run(command, tsr.write())
write(t=[0, 0, -8])
done = attempt(command, tsr.write())
assert done.returncode == 0 and b"warning: camera cam2 cannot see the grid" in done.stderr
assert "camera cam2 cannot see the grid" in refused(command + " --min-views 4", tsr.write())
EOF
    printf '{"cameras": [\n{"name": "a",}]}' >rig.json
    fails 1 'rig.json: line 2: .*JSON' vvoxel --cameras rig.json
    fails 1 'no cameras' vvoxel --cameras <(echo '{"cameras": []}')
    fails 1 'found "P5.*expected a calibration' vvoxel --cameras <(echo P5)
    fails 1 'UTF-16' vvoxel --cameras <(iconv -t UTF-16 rig.json)
    fails 1 'absent.json: .*No such file' vvoxel --cameras absent.json
    tgen scene s --frames 1 --size 8x8
    vvoxel --grid 4 --voxel 1 --cameras <(printf '\xef\xbb\xbf' && sed 's/$/\r/' s/cameras.json) \
        <(tgen zeros 1 --records 0) >/dev/null
}

@test "images match cameras by name or by number, and by size" {
    py <<'EOF'
import synthetic
synthetic.write_rig("rig.json", synthetic.ring(3, (200, 100), 200))
command = "vvoxel --cameras rig.json --grid 6 --voxel 0.5"
random = np.random.default_rng(3)
images = dict(zip("012", random.integers(0, 256, (3, 100, 200), np.uint8)))

def stream(names, frames=(4, 5), shape=None):
    return tsr.write(*[tsr.Record(np.ones(shape, "u1") if shape else images[name[-1]],
                                  {"camera": [name], "frame": [n], "time": [7 * n]})
                       for n in frames for name in names.split()])

def said(data):
    done = attempt(command, data)
    assert done.returncode == 0, done.stderr
    return done.stderr.decode().splitlines(), tsr.read(done.stdout)

grids = records(command, stream("cam0 cam1 cam2"))
assert [(g.tags["frame"], g.tags["time"]) for g in grids] == [([4], [28]), ([5], [35])]
same(records(command, stream("cam2 cam0 cam1"))[1].array, grids[1].array)
(line,), paired = said(stream("x0 y1 z2"))
assert line.endswith("by their numbers: x0 is cam0, y1 is cam1, z2 is cam2")
same(paired[1].array, grids[1].array)
(line,), _ = said(stream("cam0 cam2"))
assert "warning: camera cam1 has no image for frame 4" in line
for name, image in images.items():
    np.save(f"cam{name}.npy", image)
same(array(command + " cam1.npy cam0.npy cam2.npy"), grids[0].array)

late = [tsr.Record(images[i], {"camera": ["cam" + i], "time": [int(i) * 10**7], "rate": [20, 1]})
        for i in "012"]
assert "cameras cam0 and cam2 are 0.02 s apart" in said(tsr.write(*late))[0][0]

assert "does not name (z2)" in refused(command, stream("cam0 cam1 z2"))
assert "does not name (x0)" in refused(command, stream("x0 cam1 cam2"))
assert "2 cameras that" in refused(command, stream("x0 y1"))
assert "4 cameras that" in refused(command, stream("x0 y1 z2 w2"))
assert "cam0: found frame 4 twice" in refused(command, stream("cam0 cam0 cam1"))
assert "cam0: found frame 4 twice" in refused(command, stream("cam0 cam1 cam2", (4, 4)))
assert "frame 3 after frame 4" in refused(command, stream("cam0 cam1 cam2", (4, 3)))

sized = lambda *shape: stream("cam0 cam1 cam2", shape=shape)
run(command, sized(50, 100))
run(command, sized(34, 67))
lines, _ = said(sized(100, 198))
assert len(lines) == 3 and "198x100 and a calibration for 200x100" in lines[0]
assert "197x100, expected the calibration's 200x100" in refused(command, sized(100, 197))
assert "rotat" in refused(command, sized(200, 100)) and "rotat" in refused(command, sized(100, 50))
EOF
}

@test "a grid is written as soon as its frame is whole" {
    tgen scene s --frames 2 --size 64x48 --noise 0
    vmotion --threshold 9 s/*.y4m -o motion.tsr
    mkfifo live
    vvoxel --cameras s/cameras.json --grid 20 --voxel 0.2 --center 0,0,2 live 3>&- |
        vpeaks >out 3>&- &
    exec 5>live
    head -c -64 motion.tsr >&5
    eventually grep -q '^1,' out
    tail -c 64 motion.tsr >&5
    exec 5>&-
    wait $!
}

@test "shards of frames give the unsharded grids, and those of another rig do not join" {
    py <<'EOF'
import cuts, synthetic
cameras = synthetic.ring(3, (40, 30), 50)
synthetic.write_rig("rig.json", cameras)
synthetic.write_rig("copy.json", cameras)
cameras[1].position[0] += 0.01
synthetic.write_rig("other.json", cameras)

def motion(random):
    return tsr.write(*[tsr.Record(np.uint8(random.random((30, 40)) < 0.02),
                                  {"camera": [c.name], "frame": [n]}, tsr.SPARSE)
                       for n in range(5) for c in cameras])

command = "vvoxel --grid 18 --voxel 0.2 --cameras "
cuts.check(command + "rig.json", motion, ["frames"])
open("motion.tsr", "wb").write(motion(np.random.default_rng(1)))
half = lambda i, rig: run(f"tshard --frames 3 -i {i} motion.tsr | {command}{rig}.json")
run("tgather", half(0, "rig") + half(1, "copy"))
refused("tgather", half(0, "rig") + half(1, "other"))
EOF
}

@test "among specks of noise the octree finds the voxels that ref does, on any number of threads" {
    py <<'EOF'
import synthetic, rays
random = np.random.default_rng(2)
lenses = [([], False), ([-0.3, 0.1, 0.004, -0.003], False), ([0.05, -0.02, 0.01, -0.002], True),
          ([2.1, 0.6, 0.001, -0.002, 0.02, 2.4, 1.1, 0.1], False)]
cameras = [synthetic.aimed(f"c{i}", [5 * np.cos(i), 5 * np.sin(i), i - 2], [0.3, 0, 0], 800,
                           (640, 480), *lens) for i, lens in enumerate(lenses)]
synthetic.write_rig("rig.json", cameras)
stream = tsr.write(*rays.frame(cameras, [rays.specks(random, each, 0.001) for each in cameras]))
command = "vvoxel --cameras rig.json --box -1.4:1.4,-1.35:1.35,-0.4:0.4 --voxel 0.04 --slack 0.8"
expected = array(f"{command} --backend ref", stream)
assert expected.shape == (70, 68, 20) and 100 < np.count_nonzero(expected) < 2000
assert expected[64:].any() and expected[:, 64:].any()
for threads in 1, 3:
    same(array(f"{command} --backend cpu -j {threads}", stream), expected)
EOF
}
