#!/usr/bin/env bats
# Everyday jobs that take several tools.

load lib/common

@test "a folder of mixed photos becomes normalised 224x224 NCHW batches" {
    mkdir photos
    py <<'END'
import cv2
from PIL import Image, ImageOps
rng = np.random.default_rng(1)
def photo(width, height, mode):
    coarse = rng.integers(0, 256, (12, 16, 3), "u1")
    return Image.fromarray(coarse).resize((width, height), Image.BICUBIC).convert(mode)
photo(448, 300, "L").save("photos/1.png")
photo(301, 517, "RGBA").save("photos/2.png")
deep = np.array(photo(260, 240, "RGB"), "u2") * 257
cv2.imwrite("photos/3.png", deep[..., ::-1])
photo(640, 480, "RGB").save("photos/4.jpg")
photo(100, 150, "P").save("photos/10.png")

run("icolor --pixfmt rgb photos | iscale --fill 224x224 |"
    " tmap div 255 sub 0.485,0.456,0.406 div 0.229,0.224,0.225 |"
    " tcat --permute 2,0,1 --batch 3 -o batch%d.npy")

batches = [np.load(f"batch{i}.npy") for i in (0, 1)]
assert [(b.dtype, b.shape) for b in batches] == [("f4", (3, 3, 224, 224)), ("f4", (2, 3, 224, 224))]
mean, deviation = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
for got, name in zip(np.concatenate(batches), ["1.png", "2.png", "3.png", "4.jpg", "10.png"]):
    pixels = np.array(ImageOps.fit(Image.open("photos/" + name).convert("RGB"), (224, 224),
                                   Image.BICUBIC))
    expected = ((pixels / 255 - mean) / deviation).transpose(2, 0, 1)
    levels = abs(got - expected) * deviation[:, None, None] * 255
    assert np.mean(levels < 1.01) > 0.99 and levels.max() < 3, (name, np.mean(levels < 1.01),
                                                                levels.max())
END
}

@test "embeddings are centred, normalised and projected, whole or in shards" {
    tgen normal 5000x96 --seed 1 | tmap add 3 -o E.npy
    tgen normal 96x16 --seed 2 -o P.npy
    tfold mean --axis 0 E.npy -o mean.csv
    tmap sub mean.csv normalize <E.npy | tmatmul - P.npy -o whole.npy
    tshard -n 7 E.npy | tmap sub mean.csv normalize | tmatmul - P.npy | tgather | tcmp - whole.npy
    py <<'END'
centred = np.load("E.npy").astype("f8")
centred -= centred.mean(0)
assert distance(np.load("whole.npy"), centred / np.linalg.norm(centred, axis=1,
                                                           keepdims=True) @ np.load("P.npy")) < 1e-6
END
}

@test "the Python example is a stage of a pipeline, and passes on a failure" {
    py "${PYTHON:-/usr/bin/python3} $ROOT/scripts/examples/median.py" <<'END'
import cv2
rng = np.random.default_rng(1)
frames = [tsr.Record(rng.integers(0, 256, shape, "u1"), {"frame": [i]}) for i,
          shape in enumerate([(30, 41), (9, 8, 3)])]
stream = tsr.write(*frames, chunk=100)
for got, frame in zip(records(f"{sys.argv[1]} | tcat", stream * 2), frames * 2, strict=True):
    same(got.array, cv2.medianBlur(frame.array, 3))
    assert got.tags == frame.tags
done = attempt(sys.argv[1], stream[:-64])
assert done.returncode == 1 and "cut off" in refused("tcat", done.stdout)
END
}
