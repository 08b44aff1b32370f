#!/usr/bin/env bats
# vvoxel --method rays against a grid traversal in NumPy, and --accumulate.

load lib/common

@test "rays match a double-precision traversal from all six sides and from inside" {
    py <<'EOF'
import synthetic, rays
random = np.random.default_rng(1)
grid = rays.Grid([-2.4, -1.4, 0.6], [48, 48, 48], 0.1)
middle = np.array([0, 1, 3])
lenses = [([], False), ([-0.2, 0.1, 0.004, -0.003, 0.01], False), ([0.05, -0.02, 0.01, -0.002], True),
          ([2.1, 0.6, 0.001, -0.002, 0.02, 2.4, 1.1, 0.1], False),
          ([-0.2, 0.1, 0.004, -0.003, 0, 0, 0, 0, 0.02, -0.01, -0.03, 0.02, 0.2, -0.15], False)]
places = np.vstack([7 * np.eye(3), -7 * np.eye(3), np.zeros((1, 3))]) + random.uniform(-1, 1, (7, 3))
cameras = [synthetic.aimed(f"c{i}", middle + place, middle, 70, (64, 48), *lenses[i % 5])
           for i, place in enumerate(places)]
images = [rays.specks(random, camera, 0.7) for camera in cameras]

def lit(chosen, options):
    synthetic.write_rig("rig.json", cameras[chosen])
    return array(f"vvoxel --cameras rig.json --method rays {grid.options()} {options}",
                 tsr.write(*rays.frame(cameras[chosen], images[chosen])))

for attenuation in 0, 0.3:
    expected = [rays.dense(*pair, grid, attenuation) for pair in zip(cameras, images)]
    for i in range(7):
        error = distance(lit(slice(i, i + 1), f"--attenuation {attenuation}"), expected[i])
        assert expected[i].any() and error < 1e-6, (i, attenuation, error)
    for backend in "ref", "cpu":
        got = lit(slice(7), f"--attenuation {attenuation} --backend {backend}")
        assert got.dtype == "f4" and distance(got, sum(expected)) < 1e-6
EOF
}

@test "rays do not drift in a 500^3 grid, and a grid of 5770x4123x3752 takes little memory" {
    py <<'EOF'
import synthetic, rays
random = np.random.default_rng(2)
for grid, share in (rays.Grid([-1500, -1500, -1000], [500] * 3, 6), 0.1), (
        rays.Grid([-1400, -1000, -900], [5770, 4123, 3752], 0.5), 0.004):
    cameras = [synthetic.aimed("far", [9000, -7001, 5002], [0, 0, 0], 200, (64, 48)),
               synthetic.aimed("within", [601.1, 302.2, -703.3], [-300, 100, 400], 60, (64, 48))]
    images = [rays.specks(random, camera, share) for camera in cameras]
    synthetic.write_rig("rig.json", cameras)
    open("in.tsr", "wb").write(tsr.write(*rays.frame(cameras, images)))
    got = run(f"vvoxel --cameras rig.json --method rays --attenuation 0.001 {grid.options()} in.tsr")
    expected = [rays.walk(*pair, grid, 0.001) for pair in zip(cameras, images)]
    assert min(len(offsets) for offsets, _ in expected) > 10000
    error = rays.sparse_distance(rays.stored(got), tuple(map(np.concatenate, zip(*expected))))
    assert error < 1e-6, (grid, error)
EOF
    local huge=(vvoxel --cameras rig.json --method rays --box '-1400:1485,-1000:1061.5,-900:976' in.tsr)
    fails 1 'ref.*2\^28 voxels' "${huge[@]}" --voxel 0.5 --backend ref
    fails 1 '1048576 voxels a side' "${huge[@]}" --voxel 0.0027
    needs_plain_build
    within_megabytes 160 "${huge[@]}" --voxel 0.5 -j 2 --accumulate >/dev/null
}

@test "cameras on all six sides fill the grid equally, even where rays run through edges" {
    py <<'EOF'
import synthetic, rays

def lit(camera, center, options="--grid 20 --voxel 0.1"):
    camera.matrix[:2] = [[40, 0, center], [0, 40, center]]
    synthetic.write_rig("rig.json", [camera])
    done = attempt(f"vvoxel --cameras rig.json --method rays {options}",
                   tsr.write(*rays.frame([camera], [np.ones(camera.size, "f4")])))
    assert done.returncode == 0, done.stderr
    return tsr.read(done.stdout)[0].array, done.stderr

faces = []
for axis, sign in np.ndindex(3, 2):
    side = np.eye(3)[axis] * (3 - 6 * sign)
    grid = np.moveaxis(lit(synthetic.aimed("a", side, [0, 0, 0], 40, (100, 100)), 49.5)[0], axis, 0)
    faces.append(grid[::-1] if sign else grid)
    same(faces[-1], faces[0])
assert faces[0].min() > 0
same(faces[0], faces[0].transpose(0, 2, 1)[:, ::-1])

# Nothing goes backwards, and a camera that looks away gives zeros and a warning.
inside, _ = lit(synthetic.aimed("a", [0, 0, 0], [1, 0, 0], 40, (100, 100)), 49.5)
assert inside[:10].max() == 0 and inside[10].sum() >= 100 * 100 and inside[19].min() > 0
away, said = lit(synthetic.aimed("a", [3, 0, 0], [9, 0, 0], 40, (100, 100)), 49.5)
assert away.max() == 0 and b"warning: camera a cannot see the grid" in said

# A ray along an edge hits the voxels of higher index, and one through corners the diagonal.
along, _ = lit(synthetic.aimed("a", [3, 0.3, -0.7], [0, 0.3, -0.7], 40, (1, 1)), 0)
assert along[:, 13, 3].min() == 1 and along.sum() == 20
across, _ = lit(synthetic.aimed("a", [3, 3, 3], [0, 0, 0], 40, (1, 1)), 0)
assert np.einsum("iii", across) == across.sum() == 20
EOF
}

@test "pixels that cannot be undistorted cast no ray" {
    py <<'EOF'
import synthetic, rays
camera = synthetic.aimed("a", [0.013, 0.021, 0.034], [1, 0.2, 0.1], 40, (100, 100), [-0.3, 0, 0, 0])
synthetic.write_rig("rig.json", [camera])
grid = rays.Grid([-1, -1, -1], [20] * 3, 0.1)
v, u = np.mgrid[:100, :100]
bent = np.hypot((u - camera.matrix[0, 2]) / 40, (v - camera.matrix[1, 2]) / 40.08)
lit = lambda image: array(f"vvoxel --cameras rig.json --method rays {grid.options()}",
                            tsr.write(*rays.frame([camera], [image])))
# Radii beyond 0.7027 cannot be undistorted.
assert lit(np.uint8(bent > 0.703)).max() == 0
assert lit(np.uint8(bent < 0.7))[10, 10, 10] == np.sum(bent < 0.7)
assert distance(lit(np.uint8(bent < 0.69)), rays.dense(camera, np.uint8(bent < 0.69), grid)) < 1e-6
EOF
}

@test "any image casts rays from its pixels above --min-value" {
    py <<'EOF'
import synthetic, rays
from PIL import Image
random = np.random.default_rng(3)
camera = synthetic.ring(1, (40, 30), 60)[0]
synthetic.write_rig("rig.json", [camera])
grid = rays.Grid([-2, -2, -2], [16, 17, 18], 0.25)
command = f"vvoxel --cameras rig.json --method rays {grid.options()} "
lit = lambda image, options="": array(command + options, tsr.write(*rays.frame([camera], [image])))

values = random.choice(np.float32([-1, 0, 0.0005, 0.001, 0.002, 0.5, 2, np.nan, np.inf]), (30, 40))
for options, least in ("", 0.001), ("--min-value 0", 0), ("--min-value 0.5", 0.5):
    kept = np.where(np.isfinite(values) & (values > np.float32(least)), values, 0)
    assert distance(lit(values, options), rays.dense(camera, kept, grid)) < 1e-6
assert lit(values, "--min-value 1e300").max() == 0

colour = Image.fromarray(random.integers(0, 256, (30, 40, 3), np.uint8))
colour.save("cam0.png")
grey = np.array(colour.convert("L"))
same(array(command + "cam0.png"), lit(grey))
assert distance(lit(grey), rays.dense(camera, grey, grid)) < 1e-6
cut = array(f"tslice 5:25,10:33 cam0.png | {command}")
assert distance(cut, rays.dense(camera, np.pad(grey[5:25, 10:33], ((5, 5), (10, 7))), grid)) < 1e-6
EOF
    fails 2 'need --method views' vvoxel --cameras rig.json --method rays --min-views 2
    fails 2 'need --method rays' vvoxel --cameras rig.json --attenuation 0
    fails 2 'attenuation' vvoxel --cameras rig.json --method rays --attenuation -1
}

@test "the bytes do not depend on the threads, the ISA or the backend" {
    tgen scene s --frames 1 --size 96x64
    lit() {
        tshard --frames 1 s/*.y4m | vvoxel --cameras s/cameras.json --method rays --attenuation 0.1 \
            --grid 70 --voxel 0.06 --center 0,0,2 "$@" | cksum
    }
    local expected
    expected=$(lit --backend ref)
    ((${expected#* } > 1000000))
    for threads in 1 2 7; do
        equal "$(lit -j "$threads")" "$expected"
    done
    equal "$(TENSORUTILS_ISA=portable lit -j 3)" "$expected"
}

@test "--accumulate sums the frames of either method, whole or in shards" {
    py <<'EOF'
import cuts, synthetic, rays
cameras = synthetic.ring(3, (40, 30), 50)
synthetic.write_rig("rig.json", cameras)

def motion(random):
    return tsr.write(*[record for n in range(5) for record in rays.frame(
        cameras, [rays.specks(random, camera, 0.02) for camera in cameras], n)])

stream = motion(np.random.default_rng(1))
for method in "--grid 18 --voxel 0.2", "--method rays --attenuation 0.2 --grid 170 --voxel 0.02":
    command = f"vvoxel --cameras rig.json {method}"
    frames = [each.array for each in records(command, stream)]
    (total,) = records(command + " --accumulate", stream)
    assert len(frames) == 5 and min(each.max() for each in frames) > 0
    same(total.array, np.float32(sum(each.astype(float) for each in frames)))
    assert sorted(total.tags) == ["axes", "origin", "voxel"]
    same(array(command + " --accumulate", tsr.write()), 0 * frames[0])
    same(array(f"tshard --frames 2 --overlap 1 | {command} --accumulate | tgather", stream), total.array)

for options in "--method rays", "--method rays --accumulate", "--accumulate":
    cuts.check(f"vvoxel --cameras rig.json --grid 18 --voxel 0.2 {options}", motion, ["frames"],
               rtol=2e-7 * ("accumulate" in options), rounds=4)
EOF
}

@test "a sum of one frame is that frame, also beside empty frames and in a shard" {
    py <<'EOF'
import synthetic, rays
cameras = synthetic.ring(3, (40, 30), 50)
synthetic.write_rig("rig.json", cameras)
lit = [rays.specks(np.random.default_rng(1), camera, 0.5) for camera in cameras]
dark = [0 * image for image in lit]
command = "vvoxel --cameras rig.json --method rays --grid 19 --voxel 0.1"
expected = array(command, tsr.write(*rays.frame(cameras, lit)))
assert expected.ravel()[-(19**3 % 16):].any()  # the last page of the sum is partial
for frames in [lit], [dark, lit], [lit, dark]:
    stream = tsr.write(*[record for n, images in enumerate(frames)
                         for record in rays.frame(cameras, images, n)])
    (total,) = records(f"{command} --accumulate", stream)
    same(total.array, expected)
    assert sorted(total.tags) == ["axes", "origin", "voxel"]
    same(array(f"tshard --frames 1 | {command} --accumulate | tgather", stream), expected)
EOF
}

@test "summed rays are brightest at a camera, where views finds the object" {
    py <<'EOF'
import synthetic
cameras = [synthetic.aimed(f"c{i}", [900 * np.cos(i * 2), 900 * np.sin(i * 2), 5], [0, 0, 800], 400,
                         (160, 120)) for i in range(3)]
path = np.array([[[20.0 * n - 40, 10, 800]] for n in range(5)])
synthetic.film(cameras, path, 12, 0)
command = ("vmotion --threshold 9 c0.y4m c1.y4m c2.y4m | vvoxel --cameras rig.json --accumulate "
           "--box -1000:1000,-1000:1000,0:1000 --voxel 20 --method ")

def brightest(method):
    grid = array(command + method)
    return (np.array(np.unravel_index(grid.argmax(), grid.shape)) + 0.5) * 20 - [1000, 1000, 0]

assert min(np.linalg.norm(brightest("rays") - camera.position) for camera in cameras) < 40
assert np.linalg.norm(brightest("views") - [0, 10, 800]) < 40
EOF
}
