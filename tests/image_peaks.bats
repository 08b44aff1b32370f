#!/usr/bin/env bats
# vpeaks on motion images.

load lib/common

@test "objects in motion images are SciPy's regions, the strongest first, in the original's pixels" {
    py <<'END'
import csv
from scipy import ndimage
import cuts
y, x = np.mgrid[:60, :90]
image = sum(level * (np.hypot(x - cx, y - cy) < radius)
            for cx, cy, radius, level in [(12.3, 9.6, 3, 200), (70.5, 14.2, 5, 90), (40, 48.7, 4, 60)]).astype("u1")
labels, count = ndimage.label(image)
wanted = np.array([[*ndimage.center_of_mass(image, labels, i)[::-1], image[labels == i].sum(), (labels == i).sum()]
                   for i in range(1, count + 1)])
wanted = wanted[np.argsort(-wanted[:, 2])]

def listed(options, *images):
    header, *rows = csv.reader(run(f"vpeaks {options}", tsr.write(*images)).decode().splitlines())
    assert header == "frame time camera x y score pixels".split()
    return [row[:3] for row in rows], np.array([row[3:] for row in rows], float)

tags = {"camera": ["left, 2"], "frame": [7], "time": [1500000000]}
for flags in 0, tsr.SPARSE:
    moments, rows = listed("", tsr.Record(image, tags, flags))
    assert moments == [["7", "1.5", "left, 2"]] * 3 and np.allclose(rows, wanted)
assert np.allclose(listed("--top 2", image, image)[1], wanted[[0, 1, 0, 1]])
assert np.allclose(listed(f"--min-score {wanted[1, 2]}", image)[1], wanted[:2])
assert listed("--top 1", image * 0, image)[0] == [["1", "nan", ""]] and listed("", image * 0)[0] == []
scaled = tsr.Record(image, {"view": [400.0, 300.0, 10.0, 20.0, 2.0, 3.0]})
assert np.allclose(listed("", scaled)[1][:, :2], (wanted[:, :2] + 0.5) * [2, 3] + [9.5, 19.5])

assert "vmotion first" in refused("vpeaks", tsr.write(image + 1))
assert "vmotion first" in refused("vpeaks", run("icolor --pixfmt yuv420p", tsr.write(image)))
frames = lambda random: tsr.write(*[
    tsr.Record(np.roll(image, n, 1) * (random.random() < 0.7), {"camera": [name], "frame": [n]})
    for n in range(5) for name in "ab"])
cuts.check("vpeaks --to tsr", frames, ["frames"], rounds=3)
END
}

@test "one camera is enough to track an object, and noise alone gives none" {
    py <<'END'
import synthetic
(camera,) = synthetic.ring(1, (160, 120), 200)
paths = synthetic.orbits(1, 30, 0.2)
synthetic.write_video("ball", synthetic.frames(camera, paths, 0.12, 3))
synthetic.write_video("empty", synthetic.frames(camera, paths[:, :0], 0.12, 3))
assert run("vmotion empty.y4m | vpeaks") == b"frame,time,camera,x,y,score,pixels\n"
lines = run("vmotion ball.y4m | vpeaks | vtrack").decode().split()
rows = np.loadtxt(lines[1:], delimiter=",", usecols=[0, 1, 4, 5])
assert len(rows) == 30 and not rows[:, 0].any() and lines[1].split(",")[3] == "ball"
assert np.median(np.linalg.norm(rows[:, 2:] - camera.project(paths[rows[:, 1].astype(int)]), axis=1)) < 0.5
END
}
