#!/usr/bin/env bats
# From video to positions: real, rendered by OpenCV, and rendered by tgen scene.

load lib/common

@test "the strongest object in real video from four cameras lies on the man" {
    needs_data
    vmotion "$DATA"/four-cameras/cam0?.mp4 |
        vvoxel --cameras "$DATA/four-cameras/cameras.json" --box -2:0,-1.2:1,0:2 --voxel 0.02 \
            --min-views 4 | vpeaks --top 1 >top.csv
    py "$DATA/four-cameras/joints.csv" <<'EOF'
import synthetic
rows = synthetic.table(open("top.csv", "rb").read())[1:99]
joints = np.genfromtxt(sys.argv[1], delimiter=",", skip_header=1)
gaps = [np.nanmin(np.linalg.norm(joints[joints[:, 0] == row[0], 2:] - row[2:5], axis=1))
        for row in rows]
assert np.allclose(rows[:, :2], np.arange(1, 99)[:, None] / [1, 60])
assert np.median(gaps) <= 0.10 and np.quantile(gaps, 0.9) <= 0.15, np.quantile(gaps, [0.5, 0.9])
EOF
}

@test "an object of 2 to 6 pixels is located to well within a voxel" {
    py <<'EOF'
import synthetic
path = synthetic.orbits(1, 12, 0.25)
for pixels in 2, 4, 6:
    synthetic.film(synthetic.ring(4), path, pixels / 100, 3)
    rows = synthetic.table(run("vmotion --mode three cam?.y4m | vvoxel --cameras rig.json "
                             "--grid 100 --voxel 0.04 | vpeaks | cat"))
    errors, _ = synthetic.misses(rows, path, range(1, 11))
    assert len(rows) == 10 and np.median(errors) < 0.15 * 0.04, (pixels, errors)
EOF
}

@test "five objects are found among six cameras, and most among three, without their ghosts" {
    py <<'EOF'
import synthetic
paths = synthetic.orbits(5, 26, 0.22, seed=1)
paths[..., 2] *= 0.3  # near the plane of the cameras, where lines of sight cross most
for count, crf, options in (6, None, ""), (6, 23, ""), (6, None, "--min-views 2"), (3, None, ""):
    synthetic.film(synthetic.ring(count), paths, 0.04, 3, crf)
    grids = run(f"vmotion --mode three cam[0-{count - 1}].{'mp4' if crf else 'y4m'} | "
                f"vvoxel --cameras rig.json --grid 100 --voxel 0.04 {options}")
    recall, precision = (np.mean(gaps < 0.04) for gaps in
                         synthetic.misses(synthetic.table(run("vpeaks", grids)), paths, range(1, 25)))
    assert min(recall, precision) >= (0.95 if count == 6 else 0.85), (count, crf, options)

# The ghosts were there: a grid without its tags shows them.
assert len(synthetic.table(run("tcat --to npy | tcat --unstack | vpeaks", grids))) > 5 * 24 * 1.2
EOF
}

@test "an empty noisy scene gives no object" {
    py <<'EOF'
import synthetic
for count, noise, crf in (2, 6, None), (6, 3, None), (2, 5, 23), (4, 4, 27):
    synthetic.film(synthetic.ring(count), np.zeros((16, 0, 3)), 0, noise, crf)
    for mode in "diff", "three":
        videos = f"cam[0-{count - 1}].{'mp4' if crf else 'y4m'}"
        rows = synthetic.table(run(f"vmotion --mode {mode} {videos} | "
                                 "vvoxel --cameras rig.json --grid 60 --voxel 0.08 | vpeaks"))
        assert len(rows) == 0, (count, crf, mode, rows)
EOF
}

@test "two cameras half a metre apart follow a ball from 2 to 12 m, with default options" {
    py <<'EOF'
import synthetic
cameras = [synthetic.aimed(f"cam{i}", [i / 2, 0, 1], [0.2, 20, 1], 500, (640, 360),
                         [-0.1, 0.02, 0, 0]) for i in range(2)]
t = np.linspace(0, 1, 25)
path = np.stack([3 * t * t - 0.3, 2 + 10 * t, 0.7 + 1.5 * np.sin(np.pi * t)], 1)[:, None]
for crf in None, 23:
    synthetic.film(cameras, path, 0.11, 5, crf)
    for mode, lags in ("diff", [0, 0.5, 1]), ("three", [0]):
        rows = synthetic.table(run(f"vmotion --mode {mode} cam?.{'mp4' if crf else 'y4m'} | "
                                 "vvoxel --cameras rig.json 2>/dev/null | vpeaks --top 1"))
        errors = [synthetic.misses(rows, path + lag * (np.roll(path, 1, 0) - path), range(1, 24))[0]
                  for lag in lags]
        shares = np.min(errors, 0) / path[1:24, 0, 1]
        assert np.median(shares) < 0.01 and shares.max() < 0.08, (crf, mode, shares)
EOF
}

@test "two cameras pair the objects in one epipolar plane in order" {
    py <<'EOF'
import synthetic
cameras = [synthetic.aimed(f"cam{i}", [i / 2, 0, 0], [i / 2, 1, 0], 500, (640, 120))
           for i in range(2)]
paths = np.array([[[x + n / 20, 5, z] for x in (-0.2, 0.1, 0.4)] for n, z in enumerate([9, 0, 9])])
synthetic.film(cameras, paths, 0.03, 2)
rows = synthetic.table(run("vmotion --mode three cam?.y4m | vvoxel --cameras rig.json "
                         "--box -2:2,1:16,-1:1 --voxel 0.02 | vpeaks"))
assert len(rows) == 3 and synthetic.misses(rows, paths, [1])[0].max() < 0.05, rows
EOF
}

@test "six mixed cameras in a field follow a drone that three or four see, with default options" {
    py <<'EOF'
import synthetic
lenses = [((640, 360), 300, [0.02, -0.01, 0.003, 0], True),
          ((480, 360), 330, [-0.1, 0.02, 0, 0], False),
          ((720, 400), 430, [-0.25, 0.08, 0.001, 0, 0], False)]
places = [(35, 5, -10, 10), (15, 30, 0, -20), (-20, 25, -40, -20), (-38, -5, 10, -5),
          (-10, -30, -45, 10), (25, -28, 45, 20)]
cameras = [synthetic.aimed(f"cam{i}", [x, y, 1.5], [u, v, 15], lenses[i % 3][1], lenses[i % 3][0],
                         *lenses[i % 3][2:]) for i, (x, y, u, v) in enumerate(places)]
path = np.linspace([-14, -8, 22], [18, 12, 14], 24)[:, None]
assert set(sum(camera.sees(path) * 1 for camera in cameras)) == {3, 4}
for crf in None, 23:
    synthetic.film(cameras, path, 0.25, 3, crf, level=30)
    rows = synthetic.table(run(f"vmotion --mode three cam?.{'mp4' if crf else 'y4m'} | "
                             "vvoxel --cameras rig.json 2>/dev/null | vpeaks"))
    errors, _ = synthetic.misses(rows, path, range(1, 23))
    assert len(rows) == 22 and errors.max() < 0.25, (crf, errors)
EOF
}

@test "--slack compensates for a calibration that is a few pixels off" {
    py <<'EOF'
import synthetic
cameras, path = synthetic.ring(3), synthetic.orbits(1, 8, 0.25)
synthetic.film(cameras, path, 0.03, 2)
cameras[0].matrix[1, 2] += 9
synthetic.write_rig("rig.json", cameras)
locate = lambda slack: synthetic.table(run("vmotion --mode three cam?.y4m | vvoxel --grid 200 "
                                         f"--voxel 0.02 --cameras rig.json {slack} 2>said | vpeaks"))
assert len(locate("--min-views 3 --slack 1")) == 0
assert synthetic.misses(locate("--min-views 3 --slack 5"), path, range(1, 7))[0].max() < 0.15
assert "camera cam0 is about" in open("said").read()
EOF
}

# locate COMMAND: the scene in s, with COMMAND between vmotion and vvoxel.
locate() {
    vmotion --mode three s/*.y4m | eval "$1" |
        vvoxel --cameras s/cameras.json --box -2:2,-2:2,0:4 --voxel 0.04 | vpeaks
}

# near_truth LIMIT <CSV: all objects of s are there, and no others.
near_truth() {
    cat >rows.csv
    py "$1" <<'EOF'
import synthetic
truth = np.loadtxt("s/truth.csv", delimiter=",", skiprows=1)
paths = truth[:, 3:].reshape(int(truth[-1, 0]) + 1, -1, 3)
rows = synthetic.table(open("rows.csv", "rb").read())
gaps = np.concatenate(synthetic.misses(rows, paths, range(1, len(paths) - 1)))
assert gaps.max() < float(sys.argv[1]), gaps
EOF
}

@test "tgen scene draws each object where OpenCV projects its true position" {
    tgen scene s --cameras 3 --frames 5 --noise 0 --distortion -0.3 --size 400x300 --seed 3
    tgen --seed 3 -j 1 scene --cameras=3 again --frames 5 --noise 0 --distortion -0.3 \
        --size 400x300
    diff -r s again
    tgen scene bare --objects 0 --frames 1 --noise 0 --size 400x300
    tgen scene noisy --objects 0 --frames 2 --noise 5 --cameras 1
    py <<'EOF'
import cv2, json
truth = np.loadtxt("s/truth.csv", delimiter=",", skiprows=1)
backdrop = array("tcat bare/cam01.y4m") * 1.0
for camera in json.load(open("s/cameras.json"))["cameras"]:
    frames = [record.array for record in records(f"tcat s/{camera['name']}.y4m")]
    R, K = (np.reshape(camera[key], (3, 3)) for key in "RK")
    pixels = cv2.projectPoints(truth[:, 3:].copy(), cv2.Rodrigues(R)[0], np.array(camera["t"]), K,
                               np.array(camera["dist"]))[0][:, 0]
    for frame, pixel in zip(truth[:, 0].astype(int), pixels):
        y, x = np.mgrid[:300, :400]
        cover = (frames[frame] - backdrop) / (235 - backdrop)
        assert np.hypot(*(pixel - [np.average(at, weights=cover) for at in (x, y)])) < 0.1
first, second = (record.array * 1.0 for record in records("tcat noisy/cam01.y4m"))
assert abs(np.std(second - first) / 2**0.5 - 5) < 0.1
EOF
    fails 2 'expected scene and a folder' tgen scene
    fails 2 'WxH' tgen scene t --size 640
    fails 2 'cameras: found 1025' tgen scene t --cameras 1025
    fails 1 'cannot make the folder' tgen scene no/such
    [[ ! -e t ]]
}

@test "the calibration still applies after iscale and tslice" {
    tgen scene s --objects 2 --frames 6 --diameter 8
    locate cat | near_truth 0.004
    locate 'iscale --factor 0.5' | near_truth 0.008
    locate 'iscale --size 900x300' | near_truth 0.008
    locate "tslice '21:-9, 100:'" | near_truth 0.004
    locate "tslice '::-1, 33::2' | iscale --factor 1.5" | near_truth 0.008

    # Before vmotion too; and a video that was scaled elsewhere has no tag to say so.
    for video in s/*.y4m; do iscale --factor 0.5 "$video" -o "$video"; done
    locate cat | near_truth 0.008
    for video in s/*.y4m; do tslice '11:, 30:' "$video" -o "$(basename "$video" .y4m).tsr"; done
    vmotion --mode three cam*.tsr | vvoxel --cameras s/cameras.json --voxel 0.04 |
        vpeaks | near_truth 0.008
}

@test "shards around any part of the pipeline give the unsharded answer" {
    tgen scene s --objects 3 --frames 12 --size 320x240
    stages=('vmotion --mode three' 'vvoxel --cameras s/cameras.json --voxel 0.05' vpeaks)
    eval "${stages[0]} s/*.y4m | ${stages[1]} | ${stages[2]}" >whole.csv
    near_truth 0.05 <whole.csv
    for first in 0 1 2; do
        for ((last = first; last < 3; last++)); do
            line=("${stages[@]}")
            line[first]="tshard --frames 5 --overlap 2 | ${line[first]}"
            line[last]+=' | tgather'
            ((first > 0)) || line[0]=${line[0]/|/s/*.y4m |}
            ((first == 0)) || line[0]+=' s/*.y4m'
            eval "${line[0]} | ${line[1]} | ${line[2]} -o parts.csv"
            cmp parts.csv whole.csv
        done
    done
}

@test "a 4096^3 grid, and a larger one, take little memory" {
    needs_plain_build
    tgen scene s --objects 3 --frames 4 --size 1920x1080
    vmotion --mode three s/*.y4m -o motion.tsr
    for grid in '--grid 4096 --center 0,0,2 --voxel 0.001' \
        '--box -3:2.77,-2:2.123,0:3.752 --voxel 0.001'; do
        # shellcheck disable=SC2086 # several words
        within_megabytes 64 vvoxel --cameras s/cameras.json $grid motion.tsr |
            within_megabytes 64 vpeaks | near_truth 0.002
    done
}
