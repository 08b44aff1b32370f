#!/usr/bin/env bats
# Cases in which simple frame differencing goes wrong.

load lib/common

@test "a difference shows a fast object twice, and --mode three once, where it is" {
    py <<'EOF'
import synthetic
path = np.array([[[0.6 * n - 1.2, 0.1, 0.2]] for n in range(4)])
synthetic.film(synthetic.ring(4, (160, 120), 200), path, 0.1, 0)
found = lambda mode: synthetic.table(run(
    f"vmotion --threshold 9 --mode {mode} cam?.y4m | vvoxel --cameras rig.json --grid 80 --voxel 0.05 | vpeaks"))

both = np.concatenate([np.roll(path, 1, 0), path], 1)
assert np.concatenate(synthetic.misses(found("diff"), both, [1, 2, 3])).max() < 0.05
assert np.concatenate(synthetic.misses(found("three"), path, [1, 2])).max() < 0.05
EOF
}

@test "sensor noise exceeds a threshold of 2 in 40% of pixels, and the automatic one in few" {
    py <<'EOF'
import synthetic
synthetic.film(synthetic.ring(1), np.zeros((6, 0, 3)), 0, 2.1)
share = lambda option: np.mean([each.array > 0 for each in records(f"vmotion {option} cam0.y4m")])
assert 0.38 < share("--mode diff --threshold 2") < 0.42 and share("") < 0.001
EOF
}

@test "a warning names cameras of different rates or lengths" {
    tgen zeros 8x8 --dtype u8 --records 3 --fps 30 -o a.y4m
    tgen zeros 8x8 --dtype u8 --records 3 --fps 25 -o slow.y4m
    tgen zeros 8x8 --dtype u8 --records 2 --fps 30 -o short.y4m
    fails 0 'warning: .*rates differ: slow .* a ' vmotion a.y4m slow.y4m
    fails 0 'warning: .*lengths differ: a .* short ' vmotion a.y4m short.y4m
}
