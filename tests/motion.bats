#!/usr/bin/env bats
# vmotion, against NumPy.

load lib/common

@test "each mode gives NumPy's values, for every type of frame, on both backends" {
    py <<'EOF'
random = np.random.default_rng(1)

def expected(frames, mode, threshold):
    wide = frames.astype(np.float32)
    if mode == "background":
        ages = lambda n: [-(-k * min(n, 7) // 5) for k in range(1, 6)]
        motion = np.array([abs(wide[n] - np.median(wide[n - np.array(ages(n))], 0))
                           for n in range(1, len(wide))])
    else:
        motion = abs(np.diff(wide, axis=0))
        motion = np.minimum(motion[:-1], motion[1:]) if mode == "three" else motion
    return np.where(motion > threshold, motion, 0)

for dtype, scale, result in [("u1", 1, "u1"), ("u2", 257, "u2"), ("f4", 1 / 256, "f4"),
                             ("f8", 0.5, "f4"), ("i2", -100, "f4")]:
    frames = (random.integers(0, 256, (12, 37, 53)) * scale).astype(dtype)
    threshold = 90 * abs(scale)
    for mode in ["diff", "three", "background --window 7"]:
        for backend in ["ref", "cpu"]:
            got = records(f"vmotion --mode {mode} --threshold {threshold} --backend {backend}",
                          tsr.write(*frames))
            same(np.array([r.array for r in got]),
                 expected(frames, mode.split()[0], threshold).astype(result))
            assert [r.tags["frame"][0] for r in got] == list(range(1, len(got) + 1))
            assert all(r.flags & tsr.SPARSE for r in got)

    # Most of the image must stand still, or the exposure would be corrected.
    frames[:, 9:] = frames[0, 9:]
    wide = frames.astype(np.float32)
    for backend in ["ref", "cpu"]:
        got = records(f"vmotion --window 8 --threshold {threshold} --backend {backend}",
                      tsr.write(*frames))
        for n, record in zip(range(12), got, strict=True):
            five = wide[np.clip(n - 4, 0, 3) + np.array([0, 1, 4, 7, 8])]
            motion = np.minimum(abs(wide[n] - np.median(five, 0)), abs(wide[n] - five[-(n < 4)]))
            same(record.array, np.where(motion > threshold, motion, 0).astype(result))
EOF
}

@test "colour gives Pillow's luma, planar YUV its first plane, and non-finite values give 0" {
    py <<'EOF'
from PIL import Image
random = np.random.default_rng(2)
rgba = random.integers(0, 256, (2, 30, 41, 4), np.uint8)
luma = [np.array(Image.fromarray(frame).convert("L")).astype(int) for frame in rgba]
difference = abs(luma[1] - luma[0]).astype(np.uint8)
motion = lambda frames, **tags: array("vmotion --mode diff --threshold 0",
                                      tsr.write(*[tsr.Record(f, tags) for f in frames]))
same(motion(rgba), difference)
same(motion(rgba[..., :3].copy()), difference)
same(motion(rgba[..., 2::-1].copy(), pixfmt=["bgr"]), difference)
same(motion(np.stack([np.uint8(luma), rgba[..., 3]], -1)), difference)
assert abs(motion(rgba[..., :3] / 255) * 255 - difference).max() < 1.01
assert abs(motion(rgba[..., :3] * np.uint16(257)) / 257 - difference).max() < 1.01
planes = [np.concatenate([y.ravel(), random.integers(0, 256, 2 * 15 * 21)]).astype(np.uint8)
          for y in luma]
same(motion(planes, pixfmt=["yuv420p"], size=[41, 30]), difference)
same(motion(np.float32([[[0, np.nan, np.inf, 1]], [[2, 0, 0, np.nan]]])),
     np.float32([[2, 0, 0, 0]]))
EOF
}

@test "the automatic threshold keeps a small object and little else, in any noise and light" {
    py <<'EOF'
random = np.random.default_rng(3)
count, height, width = 10, 240, 320
steps = np.arange(count)[:, None, None]
texture = random.uniform(40, 100, (height, width))

def check(case, light=1.0, sigma=0.0, contrast=100, lit=1.0, scale=1, dtype=np.uint8, repeat=1):
    frames = (texture * light + sigma * random.normal(size=(count, height, width))) * lit
    for n in range(count):
        frames[n, 150:153, 20 * n + 5:20 * n + 8] += contrast
    frames = (np.clip(frames, 0, 255).round() * scale).astype(dtype).repeat(repeat, 0)
    for record in records("vmotion --mode diff", tsr.write(*frames)):
        n, stale = divmod(record.tags["frame"][0], repeat)
        speck = np.count_nonzero(record.array[150:153, 20 * n + 5:20 * n + 8])
        assert speck == 0 if stale else speck >= 7, (case, n, speck)
        allowed = 0 if stale else 18 + 12 * np.any(sigma)
        assert np.count_nonzero(record.array) <= allowed, (case, n)

check("noiseless", contrast=6)
check("quiet", sigma=1, contrast=12)
check("noisy", sigma=12, contrast=140)
check("dusk", light=1 - steps / 15, sigma=1 + steps)
check("a cloud", light=1 + 0.3 * (steps % 3 == 1), sigma=2)
check("repeated frames", sigma=5, repeat=2)
check("black bars", sigma=3, lit=abs(np.arange(height) - 150)[:, None] < 45)
check("16 bits", sigma=4, scale=257, dtype=np.uint16)
check("few of 16 bits", sigma=4, contrast=50, dtype=np.uint16)
check("floats", sigma=4, scale=1 / 255, dtype=np.float32)
check("noiseless floats", contrast=6, scale=1 / 255, dtype=np.float32)

# A third of the image moves.
frames = np.full((2, 48, 64), 50, np.uint8)
frames[1, :, :21] = 150
same(array("vmotion", tsr.write(*frames)), frames[1] - frames[0])
EOF
}

@test "the automatic threshold removes most H.264 noise" {
    py <<'EOF'
import synthetic
camera = synthetic.ring(1)[0]
for crf in 20, 28:
    synthetic.write_video("still", synthetic.frames(camera, np.zeros((16, 0, 3)), 0, 5), crf)
    shares = [np.mean(record.array > 0) for record in records("vmotion --mode diff still.mp4")]
    assert len(shares) == 15 and max(shares) < 0.004, shares
EOF
}

# Cameras a and b of different sizes and types, in a.tsr and b.tsr: frame n of each holds n * n.
squares() {
    py <<'EOF'
for name, shape, dtype in ("a", (4, 6), "u1"), ("b", (5, 3), "u2"):
    frames = [tsr.Record(np.full(shape, n * n, dtype), {"time": [n * 10**8], "rate": [10, 1]})
              for n in range(8)]
    open(f"{name}.tsr", "wb").write(tsr.write(*frames))
    open(f"{name}-early.tsr", "wb").write(tsr.write(*frames[:3]))
    late = [tsr.Record(r.array, frames[n].tags) for n, r in enumerate(frames[3:])]
    open(f"{name}-late.tsr", "wb").write(tsr.write(*late))
EOF
}

# Each record as CAMERA:FRAME@TENTHS=VALUE.
listing() {
    python -c 'import sys, tsr
print(*("%s:%d@%d=%d" % (r.tags["camera"][0], r.tags["frame"][0], r.tags["time"][0] / 1e8,
                         r.array.max()) for r in tsr.read(sys.stdin.buffer.read())))'
}

@test "cameras are interleaved, named, joined from files and offset" {
    squares
    equal "$(vmotion --mode diff --threshold 0 a-early.tsr b-early.tsr | listing)" \
        'a-early:1@1=1 b-early:1@1=1 a-early:2@2=3 b-early:2@2=3'
    equal "$(vmotion --mode diff --threshold 0 --camera x=a-early.tsr --camera b=b.tsr --camera x=a-late.tsr |
        listing)" "$(vmotion --mode diff --threshold 0 --camera x=a.tsr b.tsr | listing)"
    equal "$(vmotion --threshold 0 --offset a=4 --mode three a.tsr b.tsr | listing)" \
        'a:1@1=9 b:1@1=1 a:2@2=11 b:2@2=3 b:3@3=5 b:4@4=7 b:5@5=9 b:6@6=11'
    equal "$(vmotion --mode diff --threshold 0 --offset b=5 --camera x=a-early.tsr --camera y=a-early.tsr \
        --camera b=b.tsr | listing)" 'x:1@1=1 y:1@1=1 b:1@1=11 x:2@2=3 y:2@2=3 b:2@2=13'
    equal "$(vmotion --mode diff --threshold 0 --offset b-early=-1 a-early.tsr b-early.tsr | listing)" \
        'a-early:1@1=1 a-early:2@2=3 b-early:2@2=1 b-early:3@3=3'
    vmotion a.tsr b-early.tsr 2>warnings >/dev/null
    grep -q 'lengths differ: a .*b-early' warnings
}

@test "a folder is one camera, and so are all image operands together" {
    tgen scene s --cameras 1 --frames 4 --size 64x48
    mkdir left
    tcat s/cam01.y4m -o 'left/%d.png'
    vmotion s/cam01.y4m -o expected.npy
    for input in left 'left/*.png' '--camera c=left' "$(printf -- '--camera c=%s ' left/*)"; do
        # shellcheck disable=SC2086 # words and patterns
        vmotion $input -o got.npy
        cmp got.npy expected.npy
    done
    vmotion left s/cam01.y4m | tinfo >listed
    grep -q 'camera=left frame=3' listed
}

@test "a mask hides motion, also from the automatic threshold" {
    py <<'EOF'
from PIL import Image
frames = np.random.default_rng(4).integers(0, 256, (2, 60, 80), np.uint8)
frames[:, :, 60:] = 9
frames[1, 30, 70] = 30
mask = np.zeros((60, 80), np.uint8)
mask[:, 60:] = 255
Image.fromarray(mask).convert("RGB").save("mask.png")
Image.fromarray(mask[1:]).save("short.png")
open("yard.tsr", "wb").write(tsr.write(*frames))
same(array("vmotion --mask yard=mask.png yard.tsr"), np.where(mask, frames[1] - frames[0], 0))
assert "80x60, expected the 80x59" in refused("vmotion --mask yard=short.png yard.tsr")
assert "no camera named yrad" in refused("vmotion --mask yrad=mask.png yard.tsr")
open("lawn.y4m", "wb").write(run("tcat yard.tsr --to y4m") + b"never reached")
run("tcat yard.tsr -o shed/%d.png")
for cameras in "lawn.y4m", "--camera gate=lawn.y4m shed/":
    assert "no camera named yard" in refused(f"vmotion --offset yard=1 {cameras}")
run("vmotion --mask shed=mask.png --offset gate=0 --camera gate=yard.tsr shed/")
assert "absent.png" in refused("vmotion --mask yard=absent.png yard.tsr")
EOF
}

@test "bad input and options give a one-line error" {
    squares
    fails 1 'record 8: .*3x5 u16.*expected 6x4 u8' vmotion <(cat a.tsr b.tsr)
    fails 1 'tcat --unstack' vmotion <(tgen zeros 9x8x7)
    mkdir other
    cp a.tsr other
    fails 1 'camera a: found frame 0 after frame 0.*--camera' vmotion a.tsr other/a.tsr
    vmotion a.tsr b.tsr -o both.tsr
    fails 1 'cameras a and b, expected one' vmotion --camera c=both.tsr
    fails 2 'auto or a number' vmotion --threshold -1 a.tsr
    fails 2 "name, '='" vmotion --camera a.tsr
    fails 2 'frames such as 12, or seconds' vmotion --offset a=1.5m a.tsr
    fails 2 'needs --mode background' vmotion --mode diff --window 3 a.tsr
    fails 0 'warning: the input has too few frames' vmotion <(tgen zeros 4x4)
    fails 0 'warning: camera b has too few frames after its offset' vmotion --offset b=9 both.tsr
}

@test "shards of frames give the unsharded answer, or say what overlap they need" {
    py <<'EOF'
import cuts

def cameras(random):
    return tsr.write(*[tsr.Record(random.integers(0, 256, shape, np.uint8) // (n % 3 + 1),
                                  {"camera": [name], "frame": [n], "time": [n], "rate": [10**9, 1]})
                       for n in range(14) for name, shape in [("a", (9, 11)), ("b", (6, 20))]
                       if n < 12 or name == "a"])

def untagged(random):
    return tsr.write(*random.integers(0, 256, (9, 8, 8), np.uint8))

for options, overlap in [("--window 4", 6), ("--window 2 --offset b=2", 5),
                         ("--mode diff", 1), ("--mode three", 2), ("--mode background --window 6", 6),
                         ("--mode three --offset a=3", 5), ("--mode diff --offset a=-2 --offset b=1", 4)]:
    cuts.check(f"vmotion {options}", cameras, ["frames"], overlap, rounds=4)
    cuts.check(f"vmotion --threshold 9 {options}", cameras, ["frames"], overlap, rounds=3, seed=2)
    short = run(f"tshard --frames 3 --overlap {overlap - 1}", cameras(np.random.default_rng(1)))
    assert f"--overlap {overlap}" in refused(f"vmotion {options}", short)
cuts.check("vmotion --mode diff --threshold 9", untagged, ["frames"], 1)
cuts.check("vmotion --mode diff --threshold 9 | vmotion --mode diff --threshold 9", untagged, ["frames"], 2)

# The first camera starts late, and keeps its position although its results are buffered.
late = tsr.write(*[tsr.Record(np.full((2, 2), n * n, np.uint8), {"camera": [name], "frame": [n]})
                   for n in range(12) for name in "ab" if name == "b" or n > 0])
shifted = "vmotion --mode diff --threshold 0 --offset a=1"
whole = records(shifted, late)
parts = records(f"tshard --frames 4 --overlap 2 | {shifted} | tgather", late)
for got in whole, parts:
    assert "".join(r.tags["camera"][0] for r in got) == "ab" * 10 + "b"

# Camera b misses frame 2, which is all the lead-in of the second shard.
gappy = tsr.write(*[tsr.Record(np.zeros((2, 2), np.uint8), {"camera": [name], "frame": [n]})
                    for n in range(6) for name in "ab" if (name, n) != ("b", 2)])
assert "more --overlap" in refused("vmotion --mode diff", run("tshard --frames 3 --overlap 1", gappy))
EOF
}

@test "memory does not grow with the stream" {
    needs_plain_build
    tgen uniform 500x1000 --dtype u8 --records 200 -o long.tsr
    within_megabytes 25 vmotion --mode three --threshold 200 long.tsr >/dev/null
    tcat long.tsr | within_megabytes 25 vmotion --mode diff --threshold 200 --offset long=-150 >/dev/null
}
