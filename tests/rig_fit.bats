#!/usr/bin/env bats
# What vvoxel learns from the motion: its grid and slack, which camera is which, and whether the rig
# fits.

load lib/common

# As py, with motion images that are drawn directly: discs where OpenCV projects the objects.
with_motion() {
    local script
    script=$(cat)
    cat - <(echo "$script") <<'EOF' | py
import copy, re, cv2, synthetic

def draw(camera, paths, radius=0.06):
    images = np.zeros((len(paths), *camera.size[::-1]), "u1")
    for image, places in zip(images, paths):
        for place, size in zip(places, np.broadcast_to(radius, len(places))):
            if np.isfinite(place[0]) and camera.sees(place[None])[0]:
                pixels = size * camera.matrix[0, 0] / camera.local(place)[0, 2]
                cv2.circle(image, np.rint(camera.project(place)[0] * 16).astype(int),
                           round(pixels * 16), 200, -1, cv2.LINE_AA, 4)
    return images

def save(videos, names=None):
    names = names or [f"cam{i}" for i in range(len(videos))]
    open("motion.tsr", "wb").write(tsr.write(*[
        tsr.Record(np.ascontiguousarray(image), {"camera": [name], "frame": [n]})
        for n, images in enumerate(zip(*videos)) for name, image in zip(names, images)]))

def locate(rig, options=""):
    synthetic.write_rig("rig.json", rig)
    done = attempt(f"vvoxel --cameras rig.json {options} motion.tsr | vpeaks")
    assert done.returncode == 0, done.stderr
    said = done.stderr.decode()
    return synthetic.table(done.stdout), re.findall("warning: (.*)", said), said

def turned(camera, pixels):
    other = copy.copy(camera)
    other.rotation = cv2.Rodrigues(np.array([pixels / camera.matrix[0, 0], 0, 0]))[0] @ camera.rotation
    return other

def worst(rows, paths):
    return np.concatenate(synthetic.misses(rows, paths, range(len(paths)))).max()

rig = synthetic.ring(3, (160, 160), 200)
paths = synthetic.orbits(2, 24, 0.2, seed=3)
videos = [draw(camera, paths) for camera in rig]
EOF
}

@test "a camera that is late, flipped, moved or swapped is named, and a good rig is not" {
    with_motion <<'EOF'
save(videos)
rows, warnings, _ = locate(rig)
assert not warnings and worst(rows, paths) < 0.03, warnings

def warning(second, cameras=rig):
    save([videos[0], second, *videos[2:len(cameras)]])
    (text,) = locate(cameras)[1]
    return text

own = videos[1]
for changed, cause in [
    (own[1:], "started 1 frame later .*--offset cam1=-1,"),
    (np.concatenate([0 * own[:3], own]), "started 3 frames earlier .*--offset cam1=3,"),
    (own[:, :, ::-1], "mirrored left to right"), (own[:, ::-1], "mirrored top to bottom"),
    (own[:, ::-1, ::-1], "rotated by 180"), (np.rot90(own, -1, (1, 2)), "90 degrees clockwise"),
    (np.rot90(own, 1, (1, 2)), "90 degrees anticlockwise"),
    (np.roll(own, 9, 1), "about (8|9|10) pixels off"), (np.roll(own, 50, 1), "no better than by chance"),
]:
    text = warning(changed)
    assert text.startswith("camera cam1 ") and re.search(cause, text), (cause, text)
assert re.search("cam0.*1 frame earlier.*cam1|cam1.*1 frame later.*cam0", warning(own[1:], rig[:2]))

save([videos[0], videos[2], videos[1]])
assert "cam1 fits the rig's cam2, cam2 fits the rig's cam1" in locate(rig)[1][0]

# The numbers in these names are only a guess, so a swap is an error.
save([videos[0], videos[2], videos[1]], ["x0", "x1", "x2"])
done = attempt("vvoxel --cameras rig.json motion.tsr")
assert done.returncode == 1 and b"x1 fits the rig's cam2" in done.stderr, done.stderr
EOF
}

@test "the offset that is suggested for a late camera mends it" {
    tgen scene s --cameras 3 --frames 20 --objects 2 --size 160x120
    tslice --records 1: s/cam02.y4m -o s/cam02.y4m
    vmotion s/*.y4m 2>/dev/null | vvoxel --cameras s/cameras.json 2>said >/dev/null
    grep -q 'camera cam02 is out of step.* --offset cam02=-1,' said
    vmotion --offset cam02=-1 s/*.y4m | vvoxel --cameras s/cameras.json 2>said >/dev/null
    equal "$(grep -cE 'out of step|pixels off|does not fit' said)" 0
}

@test "a rig that is 1% off still works, with a warning, and a given slack is kept" {
    with_motion <<'EOF'
rig = synthetic.ring(3, (640, 200), 400)
paths = synthetic.orbits(1, 16, 0.2) * [1, 1, 0.5]
for count in 2, 3:
    save([draw(camera, paths, 0.03) for camera in rig[:count]])
    wrong = [rig[0], turned(rig[1], 6.4), *rig[2:count]]
    rows, (text,), said = locate(wrong)
    assert worst(rows, paths) < 0.15 and "cam1" in text and "pixels off" in text, said
    if count == 2:
        assert "slack of 1 to" in said and len(locate(wrong, "--slack 0 --voxel 0.01")[0]) < 8, said

# Among many cameras that are all off, several groups agree, and still there is one object.
rig = synthetic.ring(10, (640, 120), 400)
save([draw(camera, paths[:4] / 2, 0.05) for camera in rig])
assert len(locate([turned(camera, 6 * (-1) ** i) for i, camera in enumerate(rig)])[0]) == 4
EOF
}

@test "videos whose names say nothing are matched by geometry, or refused" {
    with_motion <<'EOF'
start = np.zeros((120, 160, 160), "u1")
save([np.concatenate([start, videos[i]]) for i in (2, 0, 1)], ["door", "roof", "IMG_7"])
rows, warnings, said = locate(rig)
assert "by geometry: door is cam2, roof is cam0, IMG_7 is cam1" in said and not warnings
assert worst(rows - np.eye(7)[0] * len(start), paths) < 0.03

save([start[:3]] * 3, ["door", "roof", "IMG_7"])
assert "does not tell which camera is which" in refused("vvoxel --cameras rig.json motion.tsr")

# Either way round, two cameras that face each other see a point on their axis in their middle.
facing = [synthetic.aimed(f"cam{i}", [x, 0, 0], [0, 0, 0], 200, (160, 160)) for i, x in enumerate([-8, 8])]
synthetic.write_rig("rig.json", facing)
save([draw(camera, paths * [0, 0, 1]) for camera in facing], ["left", "right"])
assert "does not tell which camera is which" in refused("vvoxel --cameras rig.json motion.tsr")
EOF
    tgen scene s --cameras 2 --frames 12 --size 160x120
    vmotion --mode three s/*.y4m | vvoxel --cameras s/cameras.json | vpeaks >named.csv
    mv s/cam01.y4m right.y4m
    mv s/cam02.y4m left.y4m
    vmotion --mode three ./*.y4m | vvoxel --cameras s/cameras.json | vpeaks | cmp - named.csv
}

@test "each frame has the grid that its motion needs, in shards too" {
    with_motion <<'EOF'
rig = [synthetic.aimed(f"cam{i}", [4 * i, 0, 0], [2 * i + 1, 3, 0], 500, (480, 240)) for i in range(2)]
absent = [np.nan] * 3
paths = np.array([[absent, absent], [[2, 5, 0], absent], [[2, 5, 1], [2, 7, -0.9]], [[2, 60, 1], absent]])
save([draw(camera, paths, [0.1, 0.6]) for camera in rig])
rows, warnings, said = locate(rig)
places = paths.reshape(-1, 3)[[2, 4, 5, 6]]
assert len(rows) == 4 and not warnings, said
for place in places:
    assert np.linalg.norm(rows[:, 2:5] - place, axis=1).min() < 0.03 * place[1], (place, rows)

grids = run("vvoxel --cameras rig.json motion.tsr 2>/dev/null | tinfo").decode()
empty, small, large, _ = map(float, re.findall(r"voxel=(\S+)", grids))
assert empty == small < large / 1.4 and "the frames had voxels of" in said, said
whole = run("vvoxel --cameras rig.json motion.tsr 2>/dev/null")
assert whole == run("tshard --frames 1 motion.tsr | vvoxel --cameras rig.json 2>/dev/null | tgather")

# A given voxel is kept, and all frames then have one grid.
grids = run("vvoxel --cameras rig.json --voxel 0.2 motion.tsr 2>/dev/null | tinfo").decode()
assert len(set(re.findall(r"(\[\S+\]).* origin=(\S+).* voxel=0.2$", grids, re.M))) == 1

save([draw(camera, np.array([[[2, 400, n]] for n in range(9)]), 2) for camera in rig])
assert "beyond the chosen region" in locate(rig)[1][0]
EOF
}

@test "--errors gives each camera's pixel, and the reprojection error that OpenCV does" {
    with_motion <<'EOF'
import io
rig = synthetic.ring(4, (160, 120), 200)
rig[3].dist, rig[3].fisheye = [0.05, -0.02, 0.01, -0.002], True
paths = paths[:4]
videos = [draw(camera, paths) for camera in rig]
videos[2][1] = 0
save(videos)
rig[0] = turned(rig[0], 1)
synthetic.write_rig("rig.json", rig)
run("vvoxel --cameras rig.json motion.tsr -o grids.tsr 2>/dev/null")
rows = np.genfromtxt(io.BytesIO(run("vpeaks --errors grids.tsr")), delimiter=",", names=True)
assert rows.dtype.names[7:] == ("views", "error", *(f"cam{i}_{axis}" for i in range(4) for axis in "xy"))
assert list(rows["views"]) == [4, 4, 3, 3, 4, 4, 4, 4]
points = np.column_stack([rows[axis] for axis in "xyz"])
seen = np.array([[rows[f"cam{i}_x"], rows[f"cam{i}_y"]] for i in range(4)]).transpose(0, 2, 1)
squares = ((seen - [camera.project(points) for camera in rig]) ** 2).sum(2)
assert np.allclose(rows["error"], np.sqrt(np.nanmean(squares, 0)), 1e-6) and rows["error"].min() > 0.2
for frame, pixel in zip(rows["frame"].astype(int), seen[3]):
    assert np.linalg.norm(rig[3].project(paths[frame]) - pixel, axis=1).min() < 0.5

# Grids that lack the cameras, as older ones do, still give their objects.
bare = records("tcat grids.tsr")
for grid in bare:
    del grid.tags["camera-names"], grid.tags["camera-models"]
assert run("vpeaks", tsr.write(*bare)) == run("vpeaks grids.tsr")
assert "without its cameras" in refused("vpeaks --errors", tsr.write(*bare))
EOF
}
