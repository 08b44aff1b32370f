#!/usr/bin/env bats
# vmotion pairs cameras by time.

load lib/common

@test "cameras of any rates, offsets and dropped frames show one instant under each number" {
    py <<'EOF'
from footage import *

# Two balls on curved paths, which move 6 pixels in a thirtieth of a second.
def places(time):
    return [(15 + 170 * time, 45 - 120 * time + 190 * time**2), (145 - 170 * time, 100 - 40 * time**2)]

def film(name, rate, times, late=0):
    frames = np.maximum(*(clip([places(time - late)[ball] for time in times], 3) for ball in (0, 1)))
    tagged = [tsr.Record(frame, {"frame": [n], "time": [round(time * 1e9)], "rate": rate})
              for n, (frame, time) in enumerate(zip(frames, times))]
    open(f"{name}.tsr", "wb").write(tsr.write(*tagged))

def check(options, rate, numbers):
    done = attempt(f"vmotion {options}")
    assert done.returncode == 0, done.stderr
    got = tsr.read(done.stdout)
    order = [(r.tags["frame"][0], r.tags["camera"][0]) for r in got]
    assert order == sorted((n, name) for name in numbers for n in numbers[name]), (options, order)
    for record in got:
        time, balls = record.tags["frame"][0] / rate, places(record.tags["time"][0] / 1e9)
        assert abs(record.tags["time"][0] / 1e9 - time) < 1e-3 and record.tags["rate"] == [rate, 1]
        errors = miss(record.array, balls[0], balls[1:]), miss(record.array, balls[1], balls[:1])
        # The first interval has no frame before it to bend the path.
        assert max(errors) < (0.6 if time < 0.07 else 0.25), (options, record.tags, errors)

ticks = np.arange(21)
film("a", [30, 1], ticks / 30)
film("b", [15, 1], ticks[:11] / 15)
check("a.tsr b.tsr", 30, {"a": ticks, "b": ticks})
film("b", [60, 1], np.arange(41) / 60)
film("c", [25, 1], np.arange(17) / 25)
check("b.tsr c.tsr", 60, {"b": range(41), "c": range(39)})
film("b", [30, 1], np.delete(ticks, [5, 11, 12]) / 30)
check("a.tsr b.tsr", 30, {"a": ticks, "b": ticks})
check("--camera a=b.tsr --camera b=a.tsr", 30, {"a": ticks, "b": ticks})
film("b", [30, 1], np.delete(ticks, range(8, 14)) / 30)
check("a.tsr b.tsr", 30, {"a": ticks, "b": np.delete(ticks, range(8, 14))})
film("b", [30, 1], (ticks + 0.3 * np.sin(ticks * np.pi / 2)) / 30)
check("a.tsr b.tsr", 30, {"a": ticks, "b": ticks})
film("b", [30, 1], np.arange(23) / 30, 2.4 / 30)
for offset in "2.4", "0.08s":
    check(f"--offset b={offset} a.tsr b.tsr", 30, {"a": ticks, "b": range(20)})
film("b", [30, 1], ticks[:18] / 30, -2.5 / 30)
check("--offset b=-2.5 a.tsr b.tsr", 30, {"a": ticks, "b": range(3, 20)})

for options in "", "--mode diff":
    film("b", [30, 1], np.delete(ticks, 13) / 30)
    assert b"run tshard after vmotion" in attempt(f"tshard --frames 5 --overlap 60 a.tsr b.tsr | vmotion {options}").stderr
assert "whole frames" in refused("vmotion --offset a=1s", run("tshard --frames 5 a.tsr"))
EOF
}

@test "cameras in step are unchanged, and 29.97 falls a frame behind 30 in a thousand" {
    py <<'EOF'
def film(name, rate, times):
    frames = [tsr.Record(np.uint8([[n % 100 * 2]]), {"time": [time], "rate": rate})
              for n, time in enumerate(times)]
    open(f"{name}.tsr", "wb").write(tsr.write(*frames))

listing = lambda stream, name: [(r.tags["frame"][0], r.tags["time"][0]) for r in tsr.read(stream)
                                if r.tags["camera"] == [name]]
both = "vmotion --mode diff --threshold 0 a.tsr b.tsr"

# Both miss a frame, and one has its times in whole milliseconds.
exact = [n * 10**9 // 60 for n in range(9) if n != 4]
rounded = [round(time, -6) for time in exact]
film("a", [60, 1], exact)
film("b", [60, 1], rounded)
for stream in run(both), run("tshard --frames 3 --overlap 1 a.tsr b.tsr | vmotion --mode diff | tgather"):
    assert listing(stream, "a") == list(enumerate(exact))[1:]
    assert listing(stream, "b") == list(enumerate(rounded))[1:]

film("b", [60, 1], [0] * 8)
assert b"b: the time of frame 1 is no later" in attempt(both).stderr

film("a", [30, 1], [n * 10**9 // 30 for n in range(1010)])
film("b", [30000, 1001], [n * 1001 * 10**6 // 30 for n in range(1005)])
stream = attempt(both).stdout
a, b = np.array(listing(stream, "a")), np.array(listing(stream, "b"))
assert list(b[:, 0]) == list(range(1, 1006)) and abs(a[:1005, 1] - b[:, 1]).max() < 7e5
EOF
}

@test "folders pair by the numbers in their names" {
    py <<'EOF'
import os
from PIL import Image
from footage import *
path = [(15 + 11 * n, 60) for n in range(12)]
frames = clip(path)

def check(names, numbers, warning=b""):
    for camera, files in names.items():
        run(f"rm -rf {camera}")
        os.mkdir(camera)
        for n, name in files.items():
            Image.fromarray(frames[n]).save(f"{camera}/{name}.pgm")
    for operands in "a b", "--camera b=b a/*":
        done = attempt(f"vmotion {operands} | cat")
        assert warning in done.stderr and (warning or not done.stderr), done.stderr
        got = tsr.read(done.stdout)
        assert [r.tags["frame"][0] for r in got if r.tags["camera"] == ["b"]] == list(numbers)
        assert max(miss(r.array, path[r.tags["frame"][0]]) for r in got) < 0.3, names

every = range(12)
check({"a": {n: f"cam1_{n + 95:03}" for n in every},
       "b": {n: f"cam2_{n + 95:03}" for n in every if n not in (0, 1, 6)}}, range(2, 12))
check({"a": {n: 10**18 + n * 33333333 for n in every},
       "b": {n: 10**18 + n * 33333333 + n % 3 * 999 for n in every if n != 4}}, every)
check({"a": {n: f"IMG_{n + 4310}" for n in every}, "b": {n: f"DSC{n + 10}" for n in every}}, every,
      b"each camera's first image is taken for frame 0")
check({"a": {n: n + 10 for n in every}, "b": {n: chr(97 + n) for n in every}}, every)
assert "give it in frames" in refused("vmotion --offset a=0.1s a b")
EOF
}

@test "a video that drops a frame, or has half the rate, stays in step through to positions" {
    py <<'EOF'
import synthetic
path = np.array([[[0.22 * n - 1.6, 0.5 * np.sin(n / 3), 0.02 * n]] for n in range(15)])
synthetic.film(synthetic.ring(2, (160, 120), 200), path, 0.12, 1)
run("ffmpeg -v error -i cam1.y4m -vf select=n-6 -fps_mode passthrough -c:v ffv1 dropped.mkv")
run("tslice --records ::2 cam1.y4m --fps 15 -o half.y4m")
for video in "dropped.mkv", "half.y4m":
    rows = synthetic.table(attempt(f"vmotion --camera cam1={video} cam0.y4m | vvoxel --cameras rig.json "
                                   "--box -2:2,-2:2,-1:1 --voxel 0.05 | vpeaks").stdout)
    assert np.concatenate(synthetic.misses(rows, path, range(15))).max() < 0.03, video
EOF
}
