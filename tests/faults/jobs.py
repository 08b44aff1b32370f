"""Typical jobs: at least one for each tool, and one for each reader and writer of a format.

Usage: jobs.py FOLDER, to make their inputs there.
"""

import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    """`source` is the main input: it takes the place of IN, or else is standard input. Other
    inputs are @NAME. `output` goes with -o; without one the tool prints, or names its own."""

    command: str
    source: str = ""
    output: str = ""
    slow: bool = False  # it starts other programs, or computes for long

    def __str__(self) -> str:
        return f"{self.command} ({self.source} to {self.output})"

    @property
    def tool(self) -> str:
        return self.command.split()[0]

    @property
    def can_pipe(self) -> bool:
        return "/" not in self.output and "scene" not in self.command

    def words(self, piped: bool) -> list[str]:
        """Piped, it writes standard output, and reads standard input unless it needs a name."""
        source = "-" if piped and self.pipes_source else f"@{self.source}"
        tool, *words = shlex.split(self.command.replace("IN", source).replace("@", "../in/"))
        output = ["--to", self.output.split(".")[-1]] if piped else ["-o", self.output]
        return [tool, *(["-j2"] + output * bool(self.output)), *words]

    @property
    def pipes_source(self) -> bool:
        return bool(Path(self.source).suffix) and not self.source.endswith(".json")


RAYS = "--method rays --accumulate --grid 16 --voxel 0.3 --center 0,0,2"
CAMERAS = "@scene/cam02.y4m @scene/cam03.y4m"

TOOLS = [
    Job("icolor --pixfmt rgb IN", "clip.y4m", "out.tsr"),
    Job("icolor --colormap viridis IN", "a.npy", "out.png"),
    Job("iscale --size 100x IN", "clip.y4m", "out.y4m"),
    Job("iscale --fit 20x20 --skip-bad IN", "photos", "small/{name}.png"),
    Job("tbench matmul/f32 --shape 64x32x16 -n 1 --no-limits --backend cpu --json"),
    Job("tcat IN", "a.npy", "out.tsr"),
    Job("tcat --stack --permute 2,0,1 --dtype f16 IN", "records.tsr", "out.npy"),
    Job("tcat --skip-bad IN @fortran.npy", "a.npy", "out.tsr"),
    Job("tcmp -v IN @a.npy", "a.npy"),
    Job("tfold mean --init @mean.tsr IN", "records.tsr", "out.npy"),
    Job("tfold std --axis 0 IN", "a.npy", "out.csv"),
    Job("tfold argmax --axis 0 IN", "shards.tsr", "out.tsr"),
    Job("tgather IN @odd.tsr", "even.tsr", "out.npy"),
    Job("tgather IN", "partial.tsr", "out.tsr"),
    Job("tgather IN", "moments.tsr", "out.npy"),
    Job("tgen normal 300x400 --records 2", "", "out.tsr"),
    Job("tgen scene scene --cameras 2 --frames 2 --size 64x48"),
    Job("tinfo --stats IN", "model.safetensors"),
    Job("tinfo --json IN", "grids.tsr"),
    Job("tmap sub @a.npy mul 2 normalize", "a.npy", "out.npy"),
    Job("tmap gt 0 where @a.npy 0 softmax --dtype f16 IN", "a.npy", "out.npy"),
    Job("tmatmul IN @b.npy", "a.npy", "out.npy"),
    Job("tmatmul --transpose-a @a.npy IN", "a.npy", "out.tsr"),
    Job("tmatmul --gram IN", "a.npy", "out.npy"),
    Job("tmatmul --cov IN", "shards.tsr", "out.tsr"),
    Job("trun -n 2 -- tmatmul - @b.npy", "shards.tsr", "out.tsr", slow=True),
    Job("trun -n 2 --fresh --send @b.npy -- tmatmul - b.npy", "shards.tsr", "out.tsr", slow=True),
    Job("tsearch --queries @queries.npy --labels @labels.txt IN", "a.npy", "out.csv"),
    Job("tsearch --metric l2 --threshold 8 IN", "a.npy", "out.npy"),
    Job("trun --via env --shards 1 -- tshard -n 1 @a.npy", "", "out.tsr", slow=True),
    Job("tshard -n 3 IN", "table.csv", "out.tsr"),
    Job("tshard --frames 2 --overlap 1 IN", "clip.y4m", "parts/%d.tsr"),
    Job("tshard -n 2 IN", "photos", "out.tsr"),
    Job("tslice 10:,::-2 IN", "a.npy", "out.npy"),
    Job("tslice --take @rows.csv IN", "a.npy", "out.npy"),
    Job("vblur IN", "a.npy", "out.npy"),
    Job("vblur IN", "grids.tsr", "out.ply"),
    Job("vcalib --lenses @phones/cameras.json --plot rig.svg IN", "phones.csv", slow=True),
    Job("vcalib --cameras @phones/cameras.json IN", "phones.csv", slow=True),
    Job(f"vdraw --cameras @scene/cameras.json --points IN {CAMERAS}", "scene/truth.csv",
        "drawn/{name}.y4m"),
    Job(f"vdraw --cameras @scene/cameras.json --points @scene/truth.csv --mosaic IN {CAMERAS}",
        "scene/cam01.y4m", "out.y4m"),
    Job(f"vmotion --mode background --window 2 IN {CAMERAS}", "scene/cam01.y4m", "out.tsr"),
    Job("vmotion --camera a=IN --mask a=@mask.png", "clip.y4m", "out.tsr"),
    Job("vmotion --cameras @late/cameras.json --camera cam01=IN @late/cam02.y4m",
        "late/cam01.y4m", "out.tsr"),
    Job("vvoxel --cameras @late/cameras.json --voxel 0.2 IN", "late.tsr", "out.tsr"),
    Job("vpeaks --errors IN", "grids.tsr", "out.csv"),
    Job("vpeaks IN", "motion.tsr", "out.csv"),
    Job("vtrack --min-length 1 --smooth --plot plot.svg IN", "pixels.csv", "out.csv"),
    Job("vtrack --min-length 2 --plot plot.svg IN", "scene/truth.csv", "out.csv"),
    Job("vtriangulate --cameras @flight/cameras.json IN", "named.csv", "out.csv"),
    Job("vtriangulate --cameras @flight/cameras.json @flight/cam01.y4m @flight/cam02.y4m", "",
        "out.csv"),
    Job("vvoxel --cameras @scene/cameras.json IN", "motion.tsr", "out.tsr"),
    Job(f"vvoxel --cameras @scene/cameras.json {RAYS} IN", "motion.tsr", "out.bin"),
]

# GLib aborts when an allocation fails, so the formats that need libvips are left out.
FORMATS = [
    Job("tcat IN", "fortran.npy", "out.safetensors"),
    Job("tcat IN", "model.safetensors", "out.safetensors"),
    Job("tcat IN", "model.safetensors", "out.npz"),
    Job("tcat --small IN", "table.csv", "out.npz"),
    Job("tcat IN", "stored.npz", "out.tsr"),
    Job("tcat IN", "deflated.npz", "out.tsr"),
    Job("tcat IN", "fp8.safetensors", "out.tsr"),
    Job("tcat IN", "index.json", "out.tsr"),
    Job("tcat IN", "data.h5", "out.tsr", slow=True),
    Job("tcat --from fvecs IN", "rows.fvecs", "out.npy"),
    Job("tcat --from ibin IN", "ids.ibin", "out.npy"),
    Job("tshard -n 2 IN", "words.txt", "out.tsr"),
    Job("tcat IN", "word2vec.bin", "out.npy"),
    Job("tcat --columns b,a IN", "table.csv", "out.tsv"),
    Job("tcat IN", "photos/1.png", "out.jpg"),
    Job("tcat IN", "photos/2.jpg", "out.ppm"),
    Job("tcat IN", "photos/3", "out.pam"),
    Job("tcat IN", "photos/1.png", "out.bmp"),
    Job("tcat IN", "photo.bmp", "out.png"),
    Job("tcat IN", "pages.tif", "out.npy"),
    Job("tcat --small IN", "records.tsr", "out.tiff"),
    Job("tcat IN", "grid.bin", "out.nrrd"),
    Job("tcat --raw u8:-1 IN", "a.npy", "out.raw"),
    Job("tcat IN", "metadata.json", "out.tsr"),
    Job("tcat IN", "clip.mkv", "out.y4m", slow=True),
    Job("tcat IN", "clip.mp4", "out.tsr", slow=True),
    Job("tshard --frames 2 --overlap 1 IN @clip.mkv", "clip.mp4", "out.tsr", slow=True),
    Job("tcat IN", "deferred-images.tsr", "out.tsr"),
    Job("tgather IN", "deferred-video.tsr", "out.tsr", slow=True),
    Job("tcat IN", "clip.y4m", "out.mp4", slow=True),
    *(Job(f"vvoxel --cameras @rigs/{rig} {RAYS}", "nothing.tsr", "out.tsr")
      for rig in ("anipose.toml", "colmap.txt", "matrices.json", "matrices.txt", "metadata.json",
                  "transforms.json")),
]

JOBS = TOOLS + FORMATS

# Those that are large enough are mapped, sent inside the kernel and shared among threads.
SETUP_SCRIPT = f"""
tgen normal 1200x64 -o a.npy
tgen normal 64x16 --seed 1 -o b.npy
tgen normal 9x64 --seed 2 -o queries.npy
seq 1200 >labels.txt
tgen normal 300x300 --records 3 -o records.tsr
tgen ones 1 --records 0 -o nothing.tsr
tfold mean records.tsr -o mean.tsr
tcat --permute 1,0 b.npy --to npy | sed "1s/False, 'shape': (16, 64)/True,  'shape': (64, 16)/" \
    >fortran.npy
tcat a.npy b.npy -o model.safetensors
tcat a.npy b.npy -o stored.npz
tcat a.npy b.npy --small -o deflated.npz
echo '{{"weight_map": {{"a": "model.safetensors", "b": "model.safetensors"}}}}' >index.json
cp "$ROOT"/tests/data/vectors/{{rows.fvecs,word2vec.bin}} .
head -c 32 "$ROOT/tests/data/vectors/truth.ibin" >ids.ibin
cp "$ROOT/tests/data/safetensors/fp8.safetensors" .
cp "$ROOT/tests/data/hdf5/latest.h5" data.h5
tcat a.npy --to tsv | tr '\\t' ' ' | sed 's/^/word /' >words.txt
{{ echo a,b,c; tgen normal 6000x3 --to csv; }} >table.csv
tshard -n 4 a.npy -o shards.tsr
for i in 2 0; do tshard -n 4 -i $i a.npy; done >even.tsr
for i in 1 3; do tshard -n 4 -i $i a.npy; done >odd.tsr
tfold sum --axis 0 shards.tsr -o partial.tsr
tmatmul --cov shards.tsr -o moments.tsr
printf 'row,label\\n1100,a\\n-3,b\\n7,c\\n' >rows.csv
tgen scene scene --cameras 3 --frames 4 --size 96x64
vmotion scene/*.y4m -o motion.tsr
tgen scene late --unsynchronised --cameras 2 --frames 5 --size 96x64 --stagger 0.05 --readout 0.02
vmotion late/*.y4m -o late.tsr 2>/dev/null
vpeaks motion.tsr -o pixels.csv
tgen scene phones --unsynchronised --cameras 3 --frames 90 --stagger 0.3 --size 240x180
vmotion phones/*.y4m 2>/dev/null | vpeaks >phones.csv
rm phones/*.y4m
tgen scene flight --cameras 2 --frames 10 --size 192x144
vmotion flight/*.y4m | vpeaks | sed '1s/$/,track/; 2,$s/$/,ball/' >named.csv
vvoxel --cameras scene/cameras.json --voxel 0.2 motion.tsr -o grids.tsr
vvoxel --cameras scene/cameras.json {RAYS} motion.tsr -o grid.bin
tgen uniform 384x480x3 --dtype u8 --records 3 | icolor --pixfmt yuv420p -o clip.y4m
tgen ones 384x480 --dtype u8 -o mask.png
iscale --size 64x48 clip.y4m -o small.y4m
tcat small.y4m -o clip.mp4
tcat small.y4m --codec ffv1 -o clip.mkv
tgen uniform 40x50x3 --dtype u8 --to pnm >photos/3
tcat photos/3 -o photo.bmp
tshard --frames 2 photos -o deferred-images.tsr
tshard --frames 2 --overlap 1 clip.mp4 clip.mkv -o deferred-video.tsr
tcat records.tsr -o pages.tif
echo '[{{"image_file": "photos/1.png"}}, {{"frame_index": 1, "image_file": "photos/2.jpg"}}]' \
    >metadata.json
cp -r "$ROOT/tests/data/rig" rigs
"""


def make_inputs(folder: Path) -> None:
    # This is too slow to load for those who only want the list.
    from PIL import Image  # type: ignore

    (folder / "photos").mkdir(parents=True)
    turned = Image.Exif()
    turned[0x0112] = 6
    photo = Image.effect_mandelbrot((60, 40), (-2, -1, 1, 1), 50).convert("RGB")
    for name in ("1.png", "2.jpg"):
        photo.save(folder / "photos" / name, exif=turned)
    subprocess.run(["bash", "-euo", "pipefail", "-c", SETUP_SCRIPT], cwd=folder, check=True)


if __name__ == "__main__":
    make_inputs(Path(sys.argv[1]))
