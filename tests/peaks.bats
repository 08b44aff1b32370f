#!/usr/bin/env bats
# vpeaks on plain grids, against SciPy. tests/scenes.bats tests it on video.

load lib/common

@test "objects are SciPy's regions above half their peak, in world units" {
    py <<'EOF'
from scipy import ndimage
import synthetic

def objects(grid):
    for peak in sorted(map(tuple, np.argwhere(grid > 0)), key=lambda at: -grid[at]):
        if grid[peak] == highest[peak]:
            labels, _ = ndimage.label(grid > grid[peak] / 2, np.ones((3, 3, 3)))
            region = grid * (labels == labels[peak])
            if region.max() == grid[peak]:
                yield [*ndimage.center_of_mass(np.float64(region)), grid[peak], (region > 0).sum()]

for seed, shape, share, blur in [(1, (20, 17, 23), 0.06, 0), (2, (25, 22, 19), 0.01, 0.8),
                                 (3, (30, 1, 30), 0.06, 0.6)]:
    random = np.random.default_rng(seed)
    grid = random.random(shape) ** 4 * (random.random(shape) < share)
    grid = ndimage.gaussian_filter(grid, blur).astype(np.float32)
    highest = ndimage.maximum_filter(grid, 3)
    expected = np.array(list(objects(grid)))
    expected[:, :3] = (expected[:, :3] + 0.5) * 0.25 + [-1, 2, 30]
    assert len(expected) > 15
    tags = {"origin": [-1.0, 2.0, 30.0], "voxel": [0.25], "frame": [7], "time": [1500000000]}
    for flags in 0, tsr.SPARSE:
        stream = tsr.write(tsr.Record(grid, tags, flags), chunk=1001)
        rows = synthetic.table(run("vpeaks", stream))
        assert np.all(rows[:, :2] == [7, 1.5]) and np.allclose(rows[:, 2:], expected, 1e-9)
    same(synthetic.table(run("vpeaks --top 3", stream)), rows[:3])
    same(synthetic.table(run(f"vpeaks --min-score {rows[4, 5]!r}", stream)), rows[:5])
EOF
}

@test "grids without tags are numbered in order, and only positive finite values count" {
    py <<'EOF'
grid = np.zeros((3, 4, 9))
grid[0, 0, :] = [np.nan, 0, np.inf, 0, -5, 0, 0, 0, 0]
grid[2, 3, 7:] = 3, 3
plateau = np.ones((2, 2, 2), np.uint8)
assert run("vpeaks", tsr.write(grid, grid * 0, plateau)).decode().lower().split() == [
    "frame,time,x,y,z,score,voxels", "0,nan,2.5,3.5,8,3,2", "2,nan,1,1,1,1,8"]
assert run("vpeaks", tsr.write()) == run("vpeaks", tsr.write(np.zeros((3, 2, 0))))
assert run("vpeaks", tsr.write()) == b"frame,time,x,y,z,score,voxels\n"
same(array("vpeaks --to tsr", tsr.write(tsr.Record(plateau, {"frame": [6], "rate": [4, 1]}))),
     np.array([[6, 1.5, 1, 1, 1, 1, 8]]))

assert "expected a grid" in refused("vpeaks", tsr.write(np.ones(4)))
assert "--unstack" in refused("vpeaks", tsr.write(np.ones((2, 4, 4, 4))))
for tags, cause in [({"axes": ["z", "y", "x"]}, "axes"), ({"voxel": [0.0]}, "above 0"),
                    ({"sightings": [1.0]}, "10 reals"), ({"sightings": [np.nan] * 10}, "entry 0")]:
    assert cause in refused("vpeaks", tsr.write(tsr.Record(plateau, tags)))
EOF
}

@test "sharded input gives sharded output" {
    py <<'EOF'
import cuts
grids = lambda random: tsr.write(*(random.random((7, 5, 5, 5)) - 0.97))
cuts.check("vpeaks --to tsr", grids, ["frames"])
cuts.check("vpeaks --to tsr", lambda random: tsr.write(random.random((5, 5, 5))), ["frames"])
stream = grids(np.random.default_rng(1))
run("tshard --frames 3 --overlap 1 | vpeaks | tgather -o joined.csv", stream)
assert open("joined.csv", "rb").read() == run("vpeaks", stream)
EOF
}
