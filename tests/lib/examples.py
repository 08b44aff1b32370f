"""Runs the documented examples, each in a fresh copy of a folder of small files."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

import calibrations
import point_tables
import synthetic
import media
import uncalibrated
from manual import Example, examples
from tools import run

# Sizes and times that would take minutes or gigabytes. Nothing else is changed in an example.
SMALLER = {
    "--shards 64": "--shards 4",
    "--grid 500": "--grid 20",
    "--grid 200": "--grid 20",
    "--size 7680x4320": "--size 96x54",
    "--objects 5": "--objects 5 --frames 4 --size 160x120",
    "--size 480x270": "--size 160x120",
    "--records 9 ": "--records 1 ",
    r"--time [\d:.-]+": "--time 0:1",
    "-n 64": "-n 4",
    r"--shape \w+": "--shape 64x64x64",
    r"(tbench .*)--size \w+": r"\1--size 96x54",
    r"(?m)^(\$ )?tbench\b": r"\g<0> -n 1 --shrink 256 --no-limits",
}

# CI itself runs the scripts, and install.bats the rest.
RUN_ELSEWHERE = re.compile(r"^(scripts/(demo|test)|(sudo )?make (install|uninstall|dist))\b.*\n",
                           re.MULTILINE)
NEEDS_GPU = re.compile(r"cuda\b|vulkan|--device |--devices|prefer-gpu")

# Every host is this folder. The suites of trun have a real sshd.
STAND_INS = {
    "ssh": "while case $1 in -[oF]) shift ;; -*) ;; *) false ;; esac; do shift; done\n"
           'shift\nexec sh -c "$*"\n',
    "docker": 'shift 3\nexec "$@"\n',
    "model.py": "exec cat\n",
}


def copy(source: str, names: str) -> None:
    for name in names.split():
        shutil.copyfile(source, name)


def write_arrays() -> None:
    random = np.random.default_rng(1)
    np.save("A.npy", random.normal(size=(204, 8)).astype("f4"))
    np.save("B.npy", random.normal(size=(8, 8)).astype("f4"))
    np.save("C.npy", np.load("A.npy").astype("f8").dot(np.load("B.npy")).astype("f4"))
    np.save("mean.npy", np.load("A.npy").mean(0))
    np.save("volume.npy", random.random((6, 5, 7), "f4"))
    np.save("flow.npy", random.normal(size=(6, 8, 2)).astype("f4"))
    np.save("batch.npy", random.random((2, 3, 4, 5), "f4"))
    copy("A.npy", "E.npy embeddings.npy queries.npy matrix.npy got.npy expected.npy scores.npy")
    copy("B.npy", "P.npy projection.npy correlations.npy field.npy embed.npy keys.npy")
    run("tcat embed.npy keys.npy -o model.safetensors")
    for name, shape in {"fc1.weight": (16, 8), "fc1.bias": (16,), "fc2.weight": (3, 16),
                        "fc2.bias": (3,)}.items():
        np.save(f"{name}.npy", random.normal(size=shape).astype("f4"))
    run("tcat fc1.weight.npy fc1.bias.npy fc2.weight.npy fc2.bias.npy -o classifier.safetensors")
    run("tshard -n 2 A.npy -o part%d.tsr")
    Path("matches.csv").write_text("query,row,score,label\n0,7,0.9,cat\n0,2,0.8,dog\n")
    Path("table.csv").write_text("id,bill_length_mm,body_mass_g\n1,39.1,3750\n2,39.5,3800\n")
    copy("table.csv", "X.csv export.csv penguins.csv")


def write_images() -> None:
    Path("photos").mkdir()
    for seed, (name, kind) in enumerate([("photo.jpg", "jpeg"), ("photo.png", "png")]):
        Path(name).write_bytes(media.pillow_bytes(media.photo(48, 64, seed=seed), kind))
        copy(name, f"photos/{seed}{Path(name).suffix}")
    shutil.copytree("photos", "night")
    Path("photos/trip").mkdir()
    copy("photo.jpg", "photos/trip/2.JPG")
    media.test_card("-pix_fmt yuv420p clip.mp4 -frames:v 2 -pix_fmt yuv420p in.y4m", frames=2)
    copy("clip.mp4", "damaged.mp4")
    copy("in.y4m", "clip.y4m")
    run("icolor --pixfmt rgb in.y4m -o frames.npy")


def write_videos() -> None:
    """Formats are told by content, so Y4M under the name of MP4 saves many starts of ffmpeg."""
    rig = synthetic.ring(4, (64, 48), 80)
    for number, camera in enumerate(rig, 1):
        camera.name = f"cam0{number}"
    synthetic.film(rig, synthetic.orbits(1, 6, 0.4), radius=0.15, noise=0)
    Path("rig.toml").write_text(calibrations.anipose(rig))
    Path("metadata.json").write_text(calibrations.metadata(rig, frames=2))
    copy("rig.toml", "calibration.toml")
    copy("rig.json", "cameras.json")
    for index, camera in enumerate(rig):
        os.rename(f"{camera.name}.y4m", f"{camera.name}.mp4")
        run(f"tslice --records 0:2 {camera.name}.mp4 | icolor --pixfmt rgb -o {index}_%d.png")
        copy(f"{index}_0.png", f"{camera.name}.png")
    Path("frames").mkdir()
    for path in Path().glob("?_?.png"):
        shutil.copy(path, "frames")
    copy("cam01.png", "trees.png")
    copy("cam01.mp4", "yard.mp4 a.mp4 L.mp4 left.tsr right.tsr")
    Path("b.mp4").write_bytes(run("tcat --to y4m" + " cam02.mp4" * 3))
    copy("b.mp4", "R1.mp4 R2.mp4")
    run("vmotion --mode three cam01.mp4 cam02.mp4 cam03.mp4 cam04.mp4 -o motion.tsr")
    run("vvoxel --cameras rig.json --grid 40 --voxel 0.1 --center 0,0,0 motion.tsr -o grids.tsr")
    run("tfold max grids.tsr -o grid.tsr")
    run("vpeaks grids.tsr -o where.csv")
    run("vtrack --min-length 1 where.csv -o tracks.csv")
    for camera in rig:
        point_tables.write(camera.name, [point_tables.seen(camera, point_tables.wander(0), 1)])


def write_uncalibrated() -> None:
    run("tgen scene phones --unsynchronised --cameras 3 --frames 150 --stagger 1 --size 240x180")
    for number in 1, 2, 3:
        run(f"tcat phones/cam0{number}.y4m --crf 16 -o phone{number}.mp4")
    shutil.rmtree("phones")
    shots = uncalibrated.ring(3, 0, late=0)
    for shot, name in zip(shots, ["left", "middle", "right"]):
        shot.camera.name = name
    uncalibrated.write_tables(shots, [uncalibrated.throws(0)], 12)
    uncalibrated.write_rig("lenses.json", shots, "lens")
    Path("old.toml").write_text(calibrations.anipose([shot.camera for shot in shots]))


def write_files() -> None:
    """Fills the current folder with all that the examples read."""
    write_arrays()
    write_images()
    write_videos()
    write_uncalibrated()
    Path("hosts.txt").write_text("a\nb:2\n")
    for name, body in STAND_INS.items():
        Path(name).write_text("#!/bin/sh\n" + body)
        Path(name).chmod(0o755)


def check(example: Example, files: Path, folder: Path) -> None:
    """It succeeds and leaves the files that it names. After `$ `, it prints what is shown."""
    script, shown = RUN_ELSEWHERE.sub("", example.script), None
    for large, small in SMALLER.items():
        script = re.sub(large, small, script)
    if script.startswith("$ "):
        commands = re.compile(r"^\$ ((?:.*[|\\]\n)*.*\n)", re.MULTILINE)
        script, shown = "".join(commands.findall(script)), commands.sub("", script)
    outputs = re.findall(r"(?:-o|--plot|>) '?([\w./-]+)'?(?:\s|$)", script)
    if "\n\t" in script:
        script = f"make --always-make -f - <<'END'\n{script}END\n"

    shutil.copytree(files, folder)
    variables = {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}", "HOME": str(folder)}
    done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], cwd=folder, env=variables,
                          stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == 0, f"status {done.returncode}: {done.stderr.decode()}"
    assert shown is None or done.stdout.decode() + done.stderr.decode() == shown, done
    for name in outputs:
        assert (folder / name).is_file() and (folder / name).stat().st_size > 0, f"no {name}"


def check_all(files: Path, on_gpu: bool) -> int:
    """Returns how many there were."""
    chosen = [each for each in examples() if bool(NEEDS_GPU.search(each.script)) == on_gpu]
    failures = []
    for number, example in enumerate(chosen):
        try:
            check(example, files, Path(str(number)).absolute())
        except AssertionError as error:
            failures.append(f"{example.place}:\n{example.script}{error}")
    assert not failures, "\n\n" + "\n".join(failures)
    return len(chosen)
