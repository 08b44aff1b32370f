#!/usr/bin/env bats
# What vmotion shows with its defaults, in scenes whose objects are known.

load lib/common

@test "an object shows once and where it is, fast or slow, from the first frame to the last" {
    py <<'EOF'
from footage import *
line = lambda speed, count: [(20 + speed * n, 40 + speed * n / 3) for n in range(count)]
rests = [(30, 30)] * 30 + [(42 + 9 * n, 60) for n in range(12)]
for case, path, shown in [("fast", line(2.5, 50), range(50)), ("slow", line(0.45, 50), range(50)),
                          ("five frames", line(12, 5), range(5)), ("two", line(12, 2), [1]),
                          ("copies", np.repeat(line(5, 24), 2, 0), range(48)),
                          ("leaves", rests, range(30, 42)), ("arrives", rests[::-1], range(12))]:
    images = motion(clip(path))
    assert [n for n in images if images[n].any()] == list(shown), case
    assert max(miss(images[n], path[n]) for n in shown) < 0.7, case

# A large object is whole if it is solid or flat. Of any other, only what changes shows.
images = motion(clip([(30 + 6 * n, 60) for n in range(20)], radius=20))
assert min(np.count_nonzero(image) for image in images.values()) > 0.95 * np.pi * 400
y, x = np.mgrid[:120, :160]
crosses = np.array([(abs(x - left) < 11) & (abs(y - 60) < 50) | (abs(x - left) < 22) & (abs(y - 50) < 9)
                    for left in range(25, 140, 4)])
for stripes, shares in (0, (0.95, 1)), (50, (0.2, 0.6)):
    level = [170 + stripes * ((x - 4 * n) % 16 < 4) for n in range(len(crosses))]
    images = motion(np.where(crosses, level, clip([None] * len(crosses))).astype("u1"))
    for n in range(1, len(crosses) - 1):
        assert np.count_nonzero(images[n][~crosses[n]]) < 3, (stripes, n)
        assert shares[0] < (images[n][crosses[n]] > 0).mean() <= shares[1], (stripes, n)
EOF
}

@test "a dim object shows in uneven noise, flicker and steps of exposure, and nothing else does" {
    py <<'EOF'
from footage import *
path = [(95 + 2 * n, 20 + 3 * n) for n in range(24)]
wall = np.arange(160) < 64
steps = np.arange(24)[:, None, None]
for case, light in [("a noisy wall", {"sigma": np.where(wall, 8, 1.2)}),
                    ("flicker", {"gain": 1 + 0.15 * np.sin(2.1 * steps)}),
                    ("a step", {"gain": np.where(steps < 15, 1, 1.4)}),
                    ("a pulse", {"offset": 25 * (steps % 7 == 3)})]:
    frames = clip(path, contrast=18, **light)
    for scaled in frames, frames * np.uint16(257), np.float32(frames / 255):
        images = motion(scaled)
        errors = np.array([miss(images[n], path[n]) for n in range(24) if images[n].any()])
        # It fades where it is just as bright as the ground was in another light.
        assert errors.max() < 4 and sum(errors < 1) >= (24 if "sigma" in light else 20), (case, errors)
    assert not any(image.any() for image in motion(clip([None] * 24, **light)).values()), case

# Its soft shadow does not show, and a dark object does.
frames = clip(path)
y, x = np.mgrid[:120, :160]
for frame, (left, top) in zip(frames, path):
    frame[:] = frame * (1 - 0.35 * np.exp(-((x - left + 60) ** 2 + (y - top) ** 2) / 130))
assert max(miss(image, path[n]) for n, image in motion(frames).items()) < 0.7
assert max(miss(image, path[n]) for n, image in motion(clip(path, 6, -30)).items()) < 0.7

# The same thresholds serve the other modes.
frames = clip([(95 + 9 * n, 60) for n in range(7)], contrast=18, sigma=np.where(wall, 8, 1.2))
assert all(miss(image, (95 + 9 * n, 60)) < 1 for n, image in motion(frames, "--mode three").items())
EOF
}

@test "H.264 of a still scene, and a camera that trembles, show next to nothing" {
    py <<'EOF'
import cv2, synthetic
from footage import *
synthetic.write_video("still", clip([None] * 30, sigma=4), 25)
assert sum(np.count_nonzero(record.array) for record in records("vmotion still.mp4")) < 30

random = np.random.default_rng(5)
blinds = np.float32(60 + 120 * (np.mgrid[:120, :160][1] % 50 < 4))
frames = [cv2.warpAffine(blinds, np.float32([[1, 0, shift], [0, 1, 0]]), (160, 120), borderMode=1)
          for shift in random.uniform(-0.3, 0.3, 24)]
assert sum(image.any() for image in motion(np.uint8(frames)).values()) <= 2
EOF
}

@test "a live stream's results follow within the window" {
    py <<'EOF'
import select, subprocess
for options, delay in ("--mode diff", 0), ("--mode three", 1), ("--window 8", 4):
    tool = subprocess.Popen(f"vmotion {options} | tcat --to raw", shell=True, bufsize=0,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    tool.stdin.write(b"YUV4MPEG2 W1 H1 F30:1 Cmono\n" + b"FRAME\na" * 20)
    for _ in range(20 - delay - ("mode" in options)):
        assert select.select([tool.stdout], [], [], 60)[0] and tool.stdout.read(1), options
    assert len(tool.communicate()[0]) == delay * ("window" in options)
EOF
}
