#!/usr/bin/env bats
# From video to positions: real, rendered by OpenCV, and rendered by tgen scene.

load lib/common

# locate_real RIG VPEAKS_OPTION SOURCE...: found.csv, by default options, which give no warning.
locate_real() {
    needs_data
    vmotion "${@:3}" | vvoxel --cameras "$DATA/$1" 2>said | vpeaks "$2" >found.csv
    equal "$(grep warning said)" ''
}

# gaps_at_most TRUTH MEDIAN NINTH_DECILE: from each row of found.csv to the nearest true point.
gaps_at_most() {
    py "$DATA/$1" "$2" "$3" <<'EOF'
import synthetic
rows = synthetic.table(open("found.csv", "rb").read())
truth = np.genfromtxt(sys.argv[1], delimiter=",", skip_header=1)
frames = np.unique(truth[:, 0])
gaps = [np.nanmin(np.linalg.norm(truth[truth[:, 0] == row[0], -3:] - row[2:5], axis=1))
        for row in rows if row[0] in frames]
found = np.quantile(gaps, [0.5, 0.9])
assert len(gaps) >= 0.95 * len(frames) and np.all(found <= np.float64(sys.argv[2:])), found
EOF
}

@test "the strongest object in real video from four cameras lies on the man" {
    locate_real four-cameras/cameras.json --top=1 "$DATA"/four-cameras/cam0?.mp4
    gaps_at_most four-cameras/joints.csv 0.10 0.15
}

@test "the strongest object in real video from four webcams lies on the board" {
    locate_real board/camera_array.toml --top=1 "$DATA"/board/cam_?.mp4
    gaps_at_most board/corners.csv 0.08 0.2
}

@test "real tracer particles are found among hundreds" {
    locate_real particles/rig.json --min-score=0 "$DATA"/particles/cam?
    py "$DATA/particles/particles.csv" <<'EOF'
import synthetic
rows = synthetic.table(open("found.csv", "rb").read())
listed = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
gaps = [np.linalg.norm(rows[rows[:, 0] == frame, 2:5] - place, axis=1).min()
        for frame, *place in listed if 1 <= frame <= 3]
assert np.mean(np.array(gaps) < 0.5) >= 0.85 and len(rows) < 5 * 300, np.mean(np.array(gaps) < 0.5)
EOF
}

@test "a blurred ball is found among players, despite flicker, H.264 and a rig that is 1% off" {
    py <<'EOF'
import cv2, synthetic
size, count = (480, 270), 30
cameras = [synthetic.aimed(f"cam{i}", place, [0, 0, 1.8], 400, size, [-0.1, 0.02, 0, 0])
           for i, place in enumerate([[-4, -10, 4.5], [9, -5, 4]])]
ball = lambda n: np.array([n / 12 - 1.2, n / 5 - 3, 1.9 + 2.2 * np.sin(n * np.pi / count)])

def limbs(n):
    for phase, start in enumerate([[-1, -3, 0], [1, 3, 0]]):
        hip, swing = np.add(start, [np.sin(n / 15 + phase), 0, 1]), 0.4 * np.sin(n / 3 + phase)
        neck = hip + [0, 0, 0.6]
        yield hip, neck, 9, 210
        for side in 1, -1:
            yield hip, hip + [0.2 * side, swing * side, -1], 4, 20
            yield neck, neck + [0.6 * side, 0, swing * side], 3, 190

def frames(camera, random):
    still = synthetic.backdrop(random, size)
    noise = np.where(np.arange(size[0]) < 150, 5, 1.5) * random.standard_normal((2 * size[1], size[0]))
    for n in range(count):
        image, shade = still.copy(), np.ones_like(still)
        line = lambda ends: map(tuple, np.rint(camera.project(np.array(ends))).astype(int))
        for *ends, width, level in limbs(n):
            cv2.line(shade, *line([[x + z / 2, y, 0] for x, y, z in ends]), 0.75, width)
            cv2.line(image, *line(ends), level, width)
        exposures = [image * shade for _ in range(3)]
        for exposure, moment in zip(exposures, (-0.2, 0, 0.2)):
            synthetic.draw_ball(exposure, camera, ball(n + moment), 0.06, 250)
        image = sum(exposures) / 3 * (1 + 0.01 * np.sin(2 * n))
        yield np.clip(image + noise[random.integers(size[1]):][:size[1]], 0, 255).astype("u1")

for i, camera in enumerate(cameras):
    synthetic.write_video(camera.name, frames(camera, np.random.default_rng(i)), 23)
cameras[1].matrix[1, 2] += 4.8
synthetic.write_rig("rig.json", cameras)
done = attempt("vmotion cam?.mp4 | vvoxel --cameras rig.json | vpeaks")
rows = synthetic.table(done.stdout)
gaps, _ = synthetic.misses(rows, np.array([[ball(n)] for n in range(count)]), range(count))
assert np.mean(gaps < 0.2) >= 0.8 and len(rows) <= 6 * count, (gaps, len(rows))
assert done.stderr.count(b"warning") == 1 and b"pixels off" in done.stderr, done.stderr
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
