#!/usr/bin/env bats
# The calibration files of other programs, and the images of a metadata.json.

load lib/common

# As py, with ways to check a calibration by the rays that random images cast.
with_rig() {
    local script
    script=$(cat)
    cat - <(echo "$script") <<'EOF' | py
import calibrations, synthetic, json, os, rays, re
from dataclasses import replace
from pathlib import Path

def outcome(path, rig, options=""):
    random = np.random.default_rng(1)
    return attempt(f"vvoxel --cameras {path} --method rays --grid 24 --voxel 0.15 {options}",
                   tsr.write(*rays.frame(rig, [rays.specks(random, each, 0.1) for each in rig])))

def check(path, rig, said="", options=""):
    """The file gives what our own does. All that the tool says must match `said`."""
    synthetic.write_rig("rig.json", rig)
    done, expected = outcome(path, rig, options), tsr.read(outcome("rig.json", rig, options).stdout)[0].array
    assert done.returncode == 0 and re.fullmatch(said, done.stderr.decode(), re.S), (path, done.stderr)
    assert expected.any() and distance(tsr.read(done.stdout)[0].array, expected) < 1e-6, path

def check_text(text, rig, said=""):
    Path("file").write_bytes(text.encode())
    check("file", rig, said)

def broken(text, old, new, cause, line=None, path="file"):
    """The error gives the cause, and the line of the change, or of the text `line`."""
    assert old in text, old
    number = text[:text.index(line or old)].count("\n") + 1
    Path(path).write_text(text.replace(old, new, 1))
    said = refusal(path)
    assert said.startswith(f"vvoxel: {path}: line {number}: ") and cause in said, (number, said)

def refusal(path):
    return refused(f"vvoxel --cameras {path} --grid 4 --voxel 1", tsr.write())

def named(rig, *names):
    return [replace(camera, name=name) for camera, name in zip(rig, names)]

def seen_from_first(rig):
    """In the frame of the first camera, where what they look at is AHEAD."""
    return [replace(each, rotation=each.rotation @ rig[0].rotation.T, position=rig[0].local(each.position)[0])
            for each in rig]

AHEAD = "--center 0.01,0.02,8"
BY_ORDER = "vvoxel: no name matches.*\n"
plain = synthetic.ring(3, (64, 48), 80)
for camera in plain:
    camera.dist = []
EOF
}

@test "one rig in every format gives the same positions" {
    py <<'EOF'
import calibrations, synthetic
rig = synthetic.ring(4, (160, 120), 200)
for camera in rig:
    camera.dist, camera.matrix[:2] = [], [[200, 0, 80], [0, 200, 60]]
paths = synthetic.orbits(1, 4, 0.05)
synthetic.film(rig, paths, 0.1, 0)
calibrations.write_all(rig)
motion = run("vmotion --mode diff --threshold 9 cam0.y4m cam1.y4m cam2.y4m cam3.y4m")

def positions(path):
    done = attempt(f"vvoxel --cameras {path} --grid 81 --voxel 0.05 | vpeaks --top 1", motion)
    assert done.returncode == 0 and b"warning" not in done.stderr, (path, done.stderr)
    return synthetic.table(done.stdout)[:, 2:5]

expected = positions("rig.json")
assert np.abs(expected - (paths[1:, 0] + paths[:-1, 0]) / 2).max() < 0.05
for path in *calibrations.WRITERS, "colmap", "project/sparse/0":
    assert np.abs(positions(path) - expected).max() < 1e-6, path
EOF
}

@test "every lens model is read from each format that supports it" {
    with_rig <<'EOF'
lenses = [([-0.2, 0.1, 0.004, -0.003, 0.05], False), ([], False), ([0.1, -0.05, 0.002, 0.001], False),
          ([0.05, -0.02, 0.01, -0.002], True), ([2.1, 0.6, 0.001, -0.002, 0.02, 2.4, 1.1, 0.1], False)]
rig = [synthetic.aimed(f"c{i}", [5 * np.cos(i), 5 * np.sin(i), i - 2], [0.3, 0, 0], 70 + i,
                     (60 + i, 50), *lens) for i, lens in enumerate(lenses)]
calibrations.write_all(rig)
for path in "anipose.toml", "pose2sim.toml", "colmap", "colmap/images.txt", "project", "project/sparse/0/images.bin":
    check(path, rig)
check("caliscope.toml", rig, BY_ORDER)
check_text(calibrations.nerf(rig[:4]), rig[:4])

camera = rig[0]
camera.matrix[:2] = [[70, 0, 30.5], [0, 70, 22]]
for model, camera.dist, camera.fisheye in [
    ("SIMPLE_PINHOLE", [], False), ("SIMPLE_RADIAL", [0.1, 0, 0, 0], False),
    ("RADIAL", [0.1, -0.2, 0, 0], False), ("SIMPLE_RADIAL_FISHEYE", [0.1, 0, 0, 0], True),
    ("RADIAL_FISHEYE", [0.1, -0.2, 0, 0], True), ("SIMPLE_FISHEYE", [0] * 4, True),
]:
    lens = calibrations.words(7, model, 60, 50, 70, 31, 22.5, *filter(None, camera.dist))
    check_text(lens + calibrations.colmap_images([camera]), [camera])
camera.dist = [0.1, -0.2, 0.03, 0.04]
check_text("7 THIN_PRISM_FISHEYE 60 50 70 70 31 22.5 0.1 -0.2 0 0 0.03 0.04 0 0\n"
           + calibrations.colmap_images([camera]), [camera])
EOF
}

@test "every TOML syntax is read" {
    with_rig <<'EOF'
import tomllib
text = calibrations.anipose(plain)
tables = [table for key, table in tomllib.loads(text).items() if key != "metadata"]
pairs = [[f"{key} = {json.dumps(value)}" for key, value in table.items()] for table in tables]
notes = r'''
"quoted key" = 'C:\path' # a comment
long = """
two "lines" \
   joined \u00e9\U0001F3A5""""
raw = [0x1F, 0o17, 0b11, 1_000, +1e-3, -inf, nan, 1979-05-27 07:32:00Z, 07:32:00, [], {}, ""]
'''
for form in [
    notes + text, text.replace(",", ", # ]\n\t"), text.replace("[cam_", "[ 'cam_").replace("]\nname", "' ]\nname"),
    text.replace('"cam1"', r'"c\u0061m1"').replace('"cam2"', "'''cam2'''").replace("64,", "6_4,"),
    "".join("[[cameras]]\n" + "\n".join(each) + "\n" for each in pairs),
    "".join(f"cameras.{i}.{pair}\n" for i, each in enumerate(pairs) for pair in each),
    "[cameras]\n" + "".join(f"{i} = {{ {', '.join(each)} }}\n" for i, each in enumerate(pairs)),
]:
    tomllib.loads(form)
    check_text(form, plain)
check_text("\ufeff" + text.replace("\n", "\r\n").rstrip(), plain)
check_text(text.replace("\n", "\r"), plain)

# Caliscope names its videos by camera number, and it marks cameras that are not to be used.
text = calibrations.caliscope(plain)
for prefix, key in ("port_", "port"), ("cam_", "cam_id"):
    for i, camera in enumerate(plain):
        camera.name = f"{prefix}{i}"
    check_text(text.replace("cam_id", key), plain[::-1])
check_text(text.replace("cam_id", "port"), plain, BY_ORDER)
check_text(text.replace("cam_id", "port"), plain[::-1], BY_ORDER)
check_text(text.replace("false", "true", 1), plain[1:], ".*warning: camera cam_0 is left out.*")
check_text(text + '[cameras.9]\nrotation = "null"\ntranslation = "null"\n', plain, ".*9 is left out.*")

# Pose2Sim guesses a size from the principal point where it has none.
guess = "{}, {}".format(*2 * plain[0].matrix[:2, 2])
check_text(text.replace("64, 48", guess), plain)
EOF
}

@test "COLMAP and NeRF name cameras by their images" {
    with_rig <<'EOF'
lenses = calibrations.colmap_cameras(plain)
os.makedirs("project/sparse/0")
Path("project/sparse/0/cameras.txt").write_text(lenses)
for image in "take 1/{}.JPG", "rig/{}/0001.png", "{}\\0001.png":
    images = calibrations.colmap_images(plain, image)
    Path("project/sparse/0/images.txt").write_text(images)
    check("project", plain[::-1])
check_text(lenses + images.replace("\n\n", "\n"), plain)
check("<(cat project/sparse/0/*.txt)", plain)
check_text(lenses + calibrations.colmap_images(plain, "still_{}.png"), plain, BY_ORDER)

for camera in plain:
    camera.matrix[:2] = [[80, 0, 31.5], [0, 80, 23.5]]
frames = [calibrations.nerf_frame(camera) for camera in plain]
angle = {"camera_angle_x": 2 * np.arctan(32 / 80)}
for lens in angle, {**angle, "w": 128.0, "h": 96.0}, {"fl_x": 80, "w": 64, "h": 48}, {
        "fl_x": 80, "cx": 32, "cy": 24}:
    check_text(json.dumps({**lens, "frames": frames}).replace(".png", ""), plain[::-1])
for camera in plain:
    camera.matrix[1, 1] = 90
check_text(json.dumps({**angle, "camera_angle_y": 2 * np.arctan(24 / 90), "w": 64, "h": 48,
                       "frames": frames}), plain)
EOF
}

@test "projection matrices may have any scale, sign and layout" {
    with_rig <<'EOF'
all = [calibrations.projection(camera, scale) for camera, scale in zip(plain, [1e-200, -1, -3e200])]
flat = [" ".join(map(str, matrix.ravel())) for matrix in all]
rows = ["".join(calibrations.words(*row) for row in matrix) for matrix in all]
for text in ("\n".join(flat), "".join(rows), "# P\n" + "0 0 0 1\n".join(rows), "".join(rows).replace("\n", "\n\n"),
             json.dumps([each.tolist() for each in all], indent=1), np.array2string(np.array(all), 999, 17), "\n".join(flat).replace(" ", ";"),
             "".join(f"Camera {i}\n{each}" for i, each in enumerate(rows)),
             "".join(f"{i} {each}\n" for i, each in enumerate(flat))):
    check_text(text, plain, BY_ORDER)
for layout, bodies in ("cam{}: {}\n", flat), ("cam{},{}\n", flat), ("cam{}\n{}\n", rows), ("cam{} = [{}];\n", rows):
    check_text("".join(layout.format(*pair) for pair in enumerate(bodies)), plain[::-1])
check_text(json.dumps({f"cam{i}": each.tolist() for i, each in enumerate(all)}), plain[::-1])
check_text(json.dumps({"cameras": [{"name": f"cam{i}", "P": each.tolist()} for i, each in enumerate(all)]}),
           plain[::-1])
os.mkdir("folder")
Path("folder/README").write_text("From the shoot of 3 May\n")
for i, each in enumerate(rows):
    Path(f"folder/cam{i}.txt").write_text("CONTOUR\n" + each)
check("folder", plain[::-1])
np.save("all.npy", all)
check("<(tcat --reshape 3x12 all.npy --to csv)", plain, BY_ORDER)

# Matrices give no image size, so frames of another size only cause a warning.
for camera in plain:
    camera.size = 32, 24
assert outcome("folder", plain).stderr.count(b"32x24, whose middle is far") == 3
EOF
}

@test "DLT coefficients are read in every layout, with either origin and with their profiles" {
    with_rig <<'EOF'
rig = named(plain, "#1", "#2", "#3")
def coefficients(rig, pixels=np.eye(3), world=np.eye(4)):
    return calibrations.dlt([np.array(pixels) @ calibrations.projection(each) @ world for each in rig])
def csv(table, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in table)

table, from_one = coefficients(rig), coefficients(rig, [[1, 0, 1], [0, 1, 1], [0, 0, 1]])
for text in (csv(table), csv(table.T, " "), csv(table, ";").replace(".", ","), csv([*table, [1] * 3], "\t"),
             "Trial 4\n\n" + csv([[0, 1, 2], *table]), csv([["", 0, 1, 2], *([i, *row] for i, row in enumerate(table))]),
             csv([*table, *np.zeros((5, 3))]), "# 1-based\n" + csv(from_one)):
    check_text(text, rig)
check_text(csv([["", "cam0", "cam1", "cam2"], *([f"L{i + 1}", *row] for i, row in enumerate(table))]), plain[::-1])
check_text(csv([["camera", *(f"L{i + 1}" for i in range(11))], *([f"cam{i}", *row] for i, row in enumerate(table.T))]), plain)
for count in 4, 11, 12:  # as the rows of projection matrices might be
    many = [replace(each, name=f"#{i + 1}", dist=[]) for i, each in enumerate(synthetic.ring(count, (64, 48), 80))]
    check_text(csv(coefficients(many)), many)

# The origin of the world may be behind a camera.
moved = [replace(each, position=each.position - [20, 0, 0]) for each in rig]
Path("file").write_text(csv(coefficients(moved)))
check("file", moved, options="--center -20,0,0")

y_up, mirror = np.array([[1, 0, 0.5], [0, -1, 47.5], [0, 0, 1]]), np.diag([1, 1, -1, 1])
check_text(csv(coefficients(rig, y_up)), rig, ".*warning: .*count from the lower left.*")
check_text("# lower left\n" + csv(coefficients(rig, y_up)), rig)

def check_mirrored(path, rig, said=""):
    synthetic.write_rig("rig.json", rig)
    done, expected = (outcome(each, rig, "--center 0,0,0") for each in (path, "rig.json"))
    assert done.returncode == 0 and re.fullmatch(said, done.stderr.decode(), re.S), done.stderr
    assert distance(tsr.read(done.stdout)[0].array[..., ::-1], tsr.read(expected.stdout)[0].array) < 1e-6
Path("file").write_text("# upper left\n" + csv(coefficients(rig, world=mirror)))
check_mirrored("file", rig)

# Argus has y up and a left-handed world, and distorts in those pixels.
Path("a-dlt-coefficients.csv").write_text(csv(coefficients(rig, y_up, mirror)))
check_mirrored("a-dlt-coefficients.csv", rig, ".*warning: .*no a-clicker_profile.txt beside it.*")
bent = [replace(each, dist=[-0.2, 0.1, 0.004, -0.003, 0.05]) for each in rig]
lens, terms = [*(y_up @ rig[0].matrix)[:2, 2], 1.002], [-0.2, 0.1, -0.004, -0.003, 0.05]
Path("a-sba-profile.txt").write_text(csv([[80, *lens, 0, *terms, 1, *[0] * 6]] * 3, " "))
check_mirrored("a-dlt-coefficients.csv", bent)
profile = csv([[i + 1, 80, 64, 48, *lens, *terms] for i in range(3)], " ")
Path("a-clicker_profile.txt").write_text(profile)
check_mirrored("a-dlt-coefficients.csv", bent)
for text, cause in (profile.replace(" 80 ", " 160 "), "line 1: found a focal length of 160"), ("1 2 3\n", "1 rows of 3"):
    Path("a-clicker_profile.txt").write_text(text)
    assert re.search("a-clicker_profile.txt: .*" + cause, refusal("a-dlt-coefficients.csv"))

# easyWand counts from 1. Its profile need not have quite the matrix that the coefficients hold.
Path("b_dltCoefs.csv").write_text(csv(from_one))
Path("b_easyWandData.mat").touch()
check("b_dltCoefs.csv", rig)
Path("b_cam1Tforms.mat").touch()
assert "distortion in b_cam1Tforms.mat" in refusal("b_dltCoefs.csv")
Path("b_profile.txt").write_text(csv([[1, 84, 64, 48, 30, 26, 1, 1e-12, 0, 0, 0, 0]] * 3))
check("b_dltCoefs.csv", rig)

text, lines = csv(table), csv(table).splitlines(True)
for case in [(lines[3], "1,NaN,3\n", '"NaN"'), (lines[3], "1,3\n", "2 values, expected 3")]:
    broken(text, *case)
for rows, cause in [([*table, *np.full((5, 3), 1e-7)], "coefficient 12, a kind of distortion"), (table[:8], "a plane"),
                    (table[1:], "10 rows of 3"), (table * np.repeat([5, 1], [4, 7])[:, None], "no real camera")]:
    Path("file").write_text(csv(rows))
    assert cause in refusal("file")
EOF
}

@test "OpenCV's and ROS's files are read, as one, as a pair or as a folder" {
    with_rig <<'EOF'
import cv2
from calibrations import translation, write_storage
rig = synthetic.ring(3, (64, 48), 80)
rig[1].dist = [-0.2, 0.1, 0.004, -0.003, 0.01, 0.02, 0.03, 0.04, 0.02, -0.01, -0.03, 0.02, 0.2, -0.15]
rvec = lambda camera: cv2.Rodrigues(camera.rotation)[0]
a, b, c = seen_from_first(rig)
pose, rectified = dict(R=b.rotation, T=translation(b)), dict(R1=c.rotation, R2=c.rotation, P1=np.eye(3, 4), Q=np.eye(4))
for kind in "yml", "xml", "json":
    write_storage(f"intrinsics.{kind}", M1=a.matrix, D1=a.dist, M2=b.matrix, D2=b.dist)
    write_storage(f"extrinsics.{kind}", **pose, **rectified)
    check(f"intrinsics.{kind}", named([a, b], "1", "2"), options=AHEAD)
    os.mkdir(kind)
    for each in rig:
        write_storage(f"{kind}/{each.name}.{kind}", calibration_time="Mon 3 May", image_width=128, image_height=96,
                      board_width=9, camera_matrix=np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]) @ each.matrix,
                      distortion_coefficients=each.dist, new_camera_matrix=np.eye(3), avg_error=[np.nan],
                      rvec=rvec(each), tvec=translation(each))
    check(kind, rig)
check("extrinsics.xml", named([a, b], "1", "2"), options=AHEAD)
write_storage("stereo.yml", cameraMatrixR=b.matrix, distCoeffsR=b.dist, left_K=a.matrix, left_dist=a.dist,
              imageSize=(64, 48), **pose)
check("<(cat stereo.yml)", named([a, b], "left", "right"), options=AHEAD)
write_storage("three.yml", **{key + str(i + 1): value for i, each in enumerate(rig)
                              for key, value in [("cameraMatrix", each.matrix), ("distCoeffs", each.dist)]},
              R12=b.rotation, T12=translation(b), R13=c.rotation, T13=translation(c))
check("three.yml", named([a, b, c], "1", "2", "3"), options=AHEAD)

# EasyMocap, whose rotations come in two forms.
rig[2].dist, rig[2].fisheye = [0.05, -0.02, 0.03, -0.002], True
rig = named(rig, "01", "02", "03")
members = lambda **makers: {f"{key}_{each.name}": make(each) for each in rig for key, make in makers.items()}
os.mkdir("mocap")
write_storage("mocap/extri.yml", **members(R=rvec, Rot=lambda each: each.rotation.round(3), T=translation))
lenses = members(K=lambda each: each.matrix, dist=lambda each: each.dist, H=lambda _: -1, W=lambda _: -1)
write_storage("mocap/intri.yml", **lenses, fisheye_03=1)
for path in "mocap", "mocap/intri.yml":
    check(path, rig)
write_storage("mocap/intri.yml", **lenses)
assert re.search("intri.yml: line .*camera 03: .*seem to be a fisheye's", refusal("mocap"))
Path("nested.yaml").write_text("size: &size [64, 48]\ncameras:\n" + "".join(
    f"- name: '{each.name}'\n  image_size: *size\n  camera_matrix: {each.matrix.tolist()}\n  dist_coeffs: {each.dist}\n"
    f"  fisheye: {each.fisheye}\n  extrinsics: {{R: {each.rotation.tolist()}, t: {translation(each).tolist()}}}\n" for each in rig))
check("nested.yaml", rig)

# ROS's world is the rectified left camera.
pair = [synthetic.aimed(name, [x, 0, 0], [0.3, 1, 8], 80, (64, 48), a.dist) for name, x in [("left", 0), ("right", 0.7)]]
for each in pair:
    matrices = dict(camera_matrix=each.matrix, distortion_coefficients=np.array([each.dist]), rectification_matrix=each.rotation.T,
                    projection_matrix=np.array([[90, 0, 30, -90 * each.position[0]], [0, 90, 20, 0], [0, 0, 1, 0]]))
    Path(f"{each.name}.yaml").write_text("image_width: 64\nimage_height: 48\ndistortion_model: plumb_bob\n" + "".join(
        f"{key}:\n  rows: {len(m)}\n  cols: {len(m.T)}\n  data: {m.ravel().tolist()}\n" for key, m in matrices.items()))
check("right.yaml", pair, options=AHEAD)
os.remove("left.yaml")
assert "camera right: found no pose" in refusal("right.yaml")

text = Path("stereo.yml").read_text()
for case in [("R: !!opencv-matrix\n   rows: 3", "R: !!opencv-matrix\n   rows: 2", "its 2 rows of 3"),
             ("left_K", "xi_1: 0.9\nleft_K", '0.9 in "xi_1"'), ("left_K", "model: omnidir\nleft_K", 'model "omnidir"')]:
    broken(text, *case)
for old, new, cause in [("left_K", "T: 1\nleft_K", '"T" twice'), ("left_dist", "left_distorsion", "no pose"),
                        ("left_", "ir_", "which is the first"), ("dt: d", "dt: [d", "broken YAML"),
                        ("left_K", "tvec: [1, 2, 3]\nleft_K", 'differs from "tvec"'), ("dist", "lens", '"lensCoeffsR"')]:
    Path("file").write_text(text.replace(old, new))
    assert cause in refusal("file"), (cause, refusal("file"))
EOF
}

@test "Kalibr's camchain is read, and its other models are refused" {
    with_rig <<'EOF'
rig = [replace(each, dist=dist, fisheye=fisheye) for each, dist, fisheye in zip(
    plain, [[-0.2, 0.1, 0.004, -0.003], [0.05, -0.02, 0.01, -0.002], []], [False, True, False])]
text = calibrations.kalibr(rig)
Path("file").write_text(text)
check("file", seen_from_first(rig), options=AHEAD)
for key in "T_cam_imu", "T_imu_cam":
    check_text(calibrations.kalibr(rig, key), rig)
for case in [("pinhole", "omni", 'camera cam0: found the model "omni"'), ("pinhole", "ds", '"ds"'), ("radtan", "fov", '"fov"'),
             ("T_cn_cnm1", "T", 'no "T_cn_cnm1"'), ("  rostopic", "  line_delay: 1e-5\n  rostopic", '"line_delay"')]:
    broken(text, *case)
EOF
}

@test "no lens term is passed over, and no file takes memory without bound" {
    with_rig <<'EOF'
synthetic.write_rig("rig.json", plain)
pair = '"{}": {},\n'
for text, before, member in [(Path("rig.json").read_text(), '"K"', pair), (calibrations.anipose(plain), "matrix", "{} = {}\n"),
                             (calibrations.nerf(plain), '"fl_x"', pair), (calibrations.metadata(plain), '"yaw"', pair)]:
    for key, value in ("k6", 0.25), ("xi", 0.25), ("thin_prism", [0, 0.25]), ("radial_distortion", [0.25]):
        broken(text, before, member.format(key, value) + before, f'0.25 in "{key}"')
    if "yaw" not in before:
        broken(text, before, member.format("distortion_model", '"ds"') + before, 'model "ds"')
        check_text(text.replace(before, member.format("k6", 0) + member.format("model", '"GoPro"') + before), plain)

laughs = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
for text, cause in [(laughs, "an alias for more than"), ("a: &a [*a]", "before its anchor's end"), ("<<: {}", "merge key"),
                    ("a: " + "[" * 100000, "32 deep"), ("<opencv_storage>" + "<a>" * 100000, "32 deep"),
                    ('<!DOCTYPE a [<!ENTITY b "c">]><opencv_storage>&b;</opencv_storage>', "DOCTYPE"),
                    ("<opencv_storage>\n<a></b>", "line 2: found broken XML"), ("<calibration/>", 'XML of "calibration"')]:
    Path("file.yml").write_text("%YAML:1.0\n" * ("<<" in text) + text)
    assert cause in refusal("file.yml"), cause

calibrations.write_colmap_binary("model", plain)
lenses, shots = Path("model/cameras.bin").read_bytes(), Path("model/images.bin").read_bytes()
for name, data, cause in [
    ("images", shots[:-1], "entry 3 of 3: .*cut off"), ("images", shots[:74], "cut off"), ("images", b"\xff" * 8 + shots[8:], "cut off"),
    ("cameras", lenses[:12] + b"\x10" + lenses[13:], '"EUCM"'), ("cameras", lenses[:12] + b"\x63" + lenses[13:], "number 99"),
    ("cameras", lenses + b"\0", "1 bytes after"),
]:
    Path(f"model/{name}.bin").write_bytes(data)
    assert re.search(f"model/{name}.bin: .*{cause}", refusal("model")), cause
EOF
}

@test "pixels are taken in the orientation that the calibration meant" {
    with_rig <<'EOF'
import struct
from media import exif, png_chunk
camera = replace(plain[0], dist=[-0.2, 0.1, 0.004, -0.003])
png = run("tcat --to png", tsr.write(rays.specks(np.random.default_rng(1), camera, 0.1)))
synthetic.write_rig("rig.json", [camera])
calibrations.write_colmap_binary("colmap", [camera])
Path("matrix").write_text("cam0\n" + calibrations.matrices([camera]))

def cast(path, source="cam0.png", said=""):
    done = attempt(f"vvoxel --cameras {path} --method rays --grid 24 --voxel 0.15 --center 0,0,0 {source}")
    assert done.returncode == 0 and re.fullmatch(said, done.stderr.decode(), re.S), done.stderr
    return tsr.read(done.stdout)[0].array

Path("cam0.png").write_bytes(png)
expected, undistorted = cast("rig.json"), cast("matrix")
for orientation in range(2, 9):
    Path("cam0.png").write_bytes(png[:33] + png_chunk(b"eXIf", exif(orientation)) + png[33:])
    assert distance(cast("colmap"), expected) < 1e-6, orientation
    assert (distance(cast("rig.json"), expected) < 1e-6) == (orientation > 4)
    if orientation == 6:
        assert distance(cast("matrix"), undistorted) < 1e-6
    if orientation == 3:
        cast("matrix", said=".*warning: camera cam0: .*used for the upright frames.*")
        upside_down = cast("rig.json")

moved = records("tcat cam0.png cam0.png cam0.png | vmotion --mode diff --threshold 1")
assert moved and all(each.tags["orientation"] == [1, 0, 1, 0] for each in moved)

# COLMAP reads no video, so it was given frames that may have been turned already.
run("ffmpeg -v error -f png_pipe -i - -c copy plain.mov", png)
movie = Path("plain.mov").read_bytes()
at = movie.index(b"tkhd") + 44
for (a, b, c, d), result, said in ((0, 1, -1, 0), expected, ""), ((-1, 0, 0, -1), upside_down, ".*used for the upright frames.*"):
    Path("cam0.mov").write_bytes(movie[:at] + struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16) + movie[at + 20:])
    assert distance(cast("colmap", "cam0.mov", said), result) < 1e-6
EOF
}

@test "a calibration that is not UTF-8 is refused with the name of --encoding, which reads it" {
    with_rig <<'EOF'
synthetic.write_rig("rig.json", plain)
expected = outcome("rig.json", plain).stdout
def check_encoded(path, encoding):
    done = outcome(path, plain)
    assert done.returncode == 1 and b"--encoding" in done.stderr, (path, done.stderr)
    done = outcome(path, plain, f"--encoding {encoding}")
    assert done.returncode == 0, (path, done.stderr)
    assert distance(tsr.read(done.stdout)[0].array, tsr.read(expected)[0].array) < 1e-6, path
os.mkdir("folder")
for encoding in "cp1252", "utf-16":
    Path("file").write_text("# Größe\n" + calibrations.anipose(plain), encoding)
    check_encoded("file", encoding)
    for i, camera in enumerate(plain):
        np.savetxt(f"folder/cam{i}.txt", calibrations.projection(camera), header="Größe", encoding=encoding)
    check_encoded("folder", encoding)
EOF
}

@test "the error for a broken file gives the line and the cause" {
    with_rig <<'EOF'
text = calibrations.anipose(plain)
name, size, turn = 'name = "cam1"', 'name = "cam1"\nsize = [ 64, 48]', re.findall("rotation.*", text)[1]
for case in [
    (name, 'name = "cam1', "a closing quote"), (name, "name = cam1", 'found "cam1", expected a number'),
    (name, "name", "no = after it"), (name, "name =", "no value"), (name, name + " x", "end of the line"),
    (name, r'name = "C:\data"', "single quotes"), (name, r'name = "\u12"', "hexadecimal"),
    (name, 'name = "cam0"', "camera cam0: found the name twice", "[cam_1]"),
    (name, "size = 1", '"size" twice', "\n" * 0 + size[len(name) + 1:] + text.split(size)[1]),
    ("[cam_1]", "[cam_0]", '"cam_0" twice'), ("[cam_1]", "[cam_1", "closes a table's name"),
    ("[cam_1]", "[cam_0.name.x]", '"name" twice'), (name, "= 1", "expected a key"),
    (name, "a = " + "[" * 100000, "more than 32 deep"), (name, "a." * 100000, "more than 32 deep"),
    ("64, 48", "64 48", "a comma"), ("64, 48", "64", 'camera cam0: found 1 in "size"'),
    ("64, 48", "0, 48", "size 0x48"), ("80.0", "8o.0", '"8o.0"'), ("80.0", "nan", '"nan" in "matrix"'),
    ("80.0, ", "", 'rows of 2 and 3 numbers in "matrix"'), ("distortions", "distortion", '"distortions"'),
    ("[ 0.0, 0.0, 0.0, 0.0,", "[", "1 distortion coefficients"),
    (turn, "rotation = [1, 0, 0, 0]", 'camera cam1: found 4 numbers in "rotation"'),
    (turn, "", 'no "rotation"', "[cam_1]"), (turn, f"rotation = {[1] * 9}", "rotation that is none", "[cam_1]"),
    (turn, turn[:-1], "the list that begins on line 14", text.split(turn)[1][1:]),
    (text[text.index(turn):], turn[:-9], "the end of the file"),
]:
    broken(text, *case)

lenses, images = calibrations.colmap_cameras(plain), calibrations.colmap_images(plain)
calibrations.write_all(plain)
shot = images.splitlines()[3]
for case in [(shot, shot.replace(" 8 cam1", " 3 cam1"), "camera cam1: found CAMERA_ID 3"),
             (shot, "2 1 2 3 4 0 0 0 8 a.png", "quaternion of length 5.4"),
             (shot, "2 1 0 0 0 0 0,5 0 8 a.png", '"0,5"'), (shot, "2 1 0 0 0 0 0 8 a.png", "IMAGE_ID QW"),
             (shot, shot.replace("cam1", "cam0"), "name twice"),
             (shot, "2" + images.splitlines()[5][1:].replace("cam0", "x"), "identical to that of cam0")]:
    broken(images, *case, path="colmap/images.txt")
for case in [("8 PINHOLE", "8 EUCM", 'model "EUCM"'), ("8 PINHOLE 64 48", "8 FOV 64 48 80", "as its parameter 5"), ("8 PINHOLE", "8 OPENCV", "8 parameters"),
             ("8 PINHOLE", "7 PINHOLE", "7 twice"), ("8 PINHOLE 64", "8 PINHOLE x", '"x"')]:
    broken(lenses, *case, path="colmap/cameras.txt")

text = calibrations.nerf(plain)
second = '{\n   "file_path": "./images/cam1'
for case in [('"k4": 0', '"k4": 0.1', '0.1 in "k4"'), ('"OPENCV"', '"EQUIRECTANGULAR"', "the model"),
             ('"fl_y": 80.16', '"fl_y": "80"', '"80" in "fl_y"'), ('"w": 64', '"w": 64 64', "broken JSON"),
             ("cam1.png", 'cam1.png", "transform_matrix": [], "x": "', "duplicate", '"transform_matrix' + text.split('"transform_matrix')[2]),
             (second, second.replace("cam1", "cam0"), "name twice"),
             ("1\n    ]\n   ]", "2\n    ]\n   ]", "last row", '"transform_matrix')]:
    broken(text, *case)

text = calibrations.matrices(plain)
lines = text.splitlines(True)
for case in [(lines[5], "1 2 3\n", "3 numbers, expected a row of 4"), (lines[5], "1 2 3 (4)\n", '"(4)"'),
             (lines[5], "", "2 rows", lines[4]), (lines[10], "", "2 rows", lines[8]),
             (lines[5], lines[4], "singular", lines[4]), (lines[6], "0 0 0 1\n", "singular", lines[4]),
             ("".join(lines[4:7]), "1 0 0 0 0 1 0 0 0 0 1 5\n", "K [R|t]")]:
    broken(text, *case)

text = calibrations.metadata(plain)
for case in [('"frame_index": 2', '"frame_index": 2.5', "whole number"),
             ('{\n  "camera_index": 1,\n  "frame_index": 2', '{"camera_index": 1', "frame 0 of camera 1 twice"),
             ('"fov_degrees": 43', '"fov_degrees": 243', "camera 0: found a field of view"),
             ('"roll"', '"roll": null, "x"', 'no "roll"', "{"), ("[", "// saved\n[", "JSON begins with"),
             ('"camera_position"', '"position"', 'no "camera_position"', "{")]:
    broken(text, *case)
EOF
    rm colmap/images.txt
    echo '1 PINHOLE 8 8 9 9 4 4' >colmap/cameras.txt
    fails 1 'needs images.txt beside it' vvoxel --cameras colmap
    mkdir binary && printf '\1\0\0\0' >binary/cameras.bin
    fails 1 'binary/cameras.bin: .*cut off' vvoxel --cameras binary
    fails 1 'binary data' vvoxel --cameras <(cat binary/cameras.bin)
    fails 1 'TOML with no camera' vvoxel --cameras <(printf '[project]\nname = "x"\n')
    fails 1 'expected a calibration' vvoxel --cameras <(printf '%%YAML:1.0\nT: [1, 2, 3, 4]\nrows: 3\n')
    fails 1 'an empty file' vvoxel --cameras /dev/null
}

@test "metadata.json gives its images, and the pose of each frame" {
    py <<'EOF'
import calibrations, synthetic, json, os, rays
from PIL import Image
random = np.random.default_rng(4)
grid = rays.Grid([-2, -2, -2], [20] * 3, 0.2)
os.makedirs("shoot/images")
entries, expected, last = [], {}, {}
for frame, index in np.ndindex(4, 2):
    number, index, focal = 3 + 2 * frame, 10 - 8 * index, 50 + frame
    camera = synthetic.aimed("", random.uniform(3, 5, 3), random.uniform(-1, 1, 3), focal, (41, 30))
    camera.matrix[:2] = [[focal, 0, 20.5], [0, focal, 15]]
    camera.rotation = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]]) @ camera.rotation
    entries.append(calibrations.metadata_entry(camera, index, number))
    image = rays.specks(random, camera, 0.1)
    Image.fromarray(image).save("shoot/images/" + entries[-1]["image_file"])
    if frame:
        moved = np.abs(image - last[index].astype(int))
        expected[number] = expected.get(number, 0) + rays.dense(camera, moved * (moved > 2), grid)
    last[index] = image
random.shuffle(entries)
json.dump(entries, open("shoot/metadata.json", "w"))
json.dump(entries[1:], open("short.json", "w"))

project = f"vvoxel --cameras shoot/metadata.json --method rays {grid.options()}"
grids = records(f"vmotion --mode diff --threshold 2 shoot/metadata.json | {project}")
assert [each.tags["frame"] for each in grids] == [[5], [7], [9]]
for each in grids:
    assert distance(each.array, expected[each.tags["frame"][0]]) < 1e-6
for source in ("vmotion --mode diff --threshold 2 --images shoot/images < shoot/metadata.json",
               "tshard --frames 2 --overlap 2 shoot/metadata.json | vmotion --mode diff --threshold 2"):
    total = array(f"{source} | {project} --accumulate" + " | tgather" * ("tshard" in source))
    assert distance(total, sum(expected.values())) < 1e-6

moments = lambda stream: [(each.tags["frame"][0], *each.tags["camera"]) for each in tsr.read(stream)]
listed = moments(run("tcat shoot/metadata.json"))
assert listed == [(frame, camera) for frame in (3, 5, 7, 9) for camera in ("2", "10")]
assert "no pose for frame" in refused(project.replace("shoot/metadata", "short") + " shoot/metadata.json")
assert "--images DIR" in refused("vmotion short.json")
os.remove("shoot/images/10_5.png")
assert "shoot/images/10_5.png" in refused("vmotion shoot/metadata.json")
assert moments(attempt("tcat --skip-bad shoot/metadata.json").stdout) == listed[:3] + listed[4:]

# With no angles a camera looks down, and its axis goes through pixel (W/2, H/2).
json.dump([{"camera_position": [0.5, 0.5, 9], "image_file": "a\\dot.png"}], open("bare.json", "w"))
os.mkdir("a")
dots = np.zeros((4, 6), "u1")
dots[2, 3], dots[1, 4] = 1, 2
Image.fromarray(dots).save("a/dot.png")
floor = array("vvoxel --cameras bare.json bare.json --method rays --box -5:5,-5:5,0:1 --voxel 1")[..., 0]
assert floor[5, 5] == 1 and floor[7, 7] == 2 and floor.sum() == 3
EOF
    echo '[{"camera_index": 0}]' >list.json
    fails 1 'list.json: line 1: .*image_file' vmotion list.json
    echo '[{"image_file": "list.json"}]' >list.json
    fails 1 'a list within a list' vmotion list.json
}

@test "with Pose2Sim's calibration, the strongest object in its real video lies on the man" {
    needs_data
    local real=$DATA/four-cameras
    for name in cam0{1..4}.mp4; do
        ffmpeg -v error -i "$real/$name" -frames:v 13 -c copy "$name"
    done
    vmotion cam0?.mp4 |
        vvoxel --cameras "$real/rig.toml" --box -2:0,-1.2:1,0:2 --voxel 0.02 2>said |
        vpeaks --top 1 >found.csv
    grep -q 'cam01 is cam_01, cam02 is cam_02' said
    equal "$(grep -c '1080x1920 and a calibration for 1088x1920' said)" 2
    py "$real/joints.csv" <<'EOF'
import synthetic
joints = np.genfromtxt(sys.argv[1], delimiter=",", names=True)
found = synthetic.table(open("found.csv", "rb").read())
places = np.column_stack([joints[axis] for axis in "xyz"])
gaps = [np.nanmin(np.linalg.norm(places[joints["frame"] == row[0]] - row[2:5], axis=1)) for row in found]
assert len(gaps) >= 10 and np.median(gaps) < 0.1, (len(gaps), np.median(gaps))
EOF
}
