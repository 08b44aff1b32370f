#!/usr/bin/env bats
# Folders, batches of images, --skip-bad, and several cameras.

load lib/common
load lib/folders

@test "a folder is read as its images in natural order, as the frames of one camera" {
    stills cam.1 1.png 02.PGM 2.png 10.jpg 99999999999999999999998.pnm 99999999999999999999999.pnm \
        a2b9.ppm a2b10.ppm a10.ppm bare
    stills cam.1 .hidden.png ._1.png 1.png.bak
    stills cam.1/inner.png 1.png
    echo words | tee cam.1/README >cam.1/notes.txt
    mkfifo cam.1/pipe.png
    for threads in 1 2 7; do
        equal "$(values -j $threads cam.1)" "$(seq 10 | xargs)"
    done
    equal "$(tinfo cam.1/ | tag frame)" "$(seq 0 9 | xargs)"
    equal "$(cd cam.1 && tinfo . | sed -n 1p | tag camera)" cam.1
    equal "$(tinfo cam.1/:3 | tag source)" cam.1/10.jpg
    equal "$(tinfo cam.1/1.png cam.1/2.png | tag frame)" ''
    stills one a.png
    tcat one -o one.npy
    [[ $(tinfo one.npy) == 'u8 [1,1,1]'* ]]
    mv one/a.png one/a.jfif
    tcat one -o '{name}.npy'
    [[ $(tinfo a.npy) == 'u8 [1,1]'* ]]
}

@test "a folder without images is an error, and images that are left out are named" {
    mkdir empty
    fails 1 'empty: found a folder with no PNG' tcat empty
    stills mixed a.png b.CR2
    fails 0 'warning: left out mixed/b.CR2' tcat mixed
    ln -s nowhere mixed/c.png
    rm mixed/b.CR2
    fails 1 'mixed/c.png: cannot open' tcat mixed
}

@test "sequences are decoded and encoded identically with any thread count" {
    py <<'END'
import os
from media import *
os.mkdir("in")
expected = []
for n in range(40):
    kind = ["png", "jpeg", "ppm"][n % 3]
    data = pillow_bytes(photo(10 + n * 37 % 200, 90, 1 + n % 2 * 2, seed=n), kind)
    open(f"in/{n}.{kind}", "wb").write(data)
    expected.append(pillow_read(data))
for threads in 1, 2, 9:
    os.mkdir(f"{threads}")
    run(f"tcat -j {threads} in -o {threads}/{{name}}.png")
    for n, pixels in enumerate(expected):
        same(pillow_read(open(f"{threads}/{n}.png", "rb").read()), pixels)
    run(f"diff -r 1 {threads}")
END
}

@test "a failure in a sequence is reported, and the files before it are whole" {
    stills in 0.png 1.png 2.png 3.png 4.png 5.png
    for threads in 1 4; do
        mkdir -p "out$threads/5.png" "stop$threads"
        fails 1 "out$threads/5.png: cannot write" tcat -j $threads in -o "out$threads/%d.png"
        fails 1 'missing.png' tcat -j $threads in missing.png -o "stop$threads/%d.png"
        equal "$(values "stop$threads")" '1 2 3 4 5 6'
    done
    stills in 0.jpg
    fails 1 'would write 0.png a second time' tcat in -o '{name}.png'
    tshard --frames 2 in | fails 1 'holds one image' tcat -o 'shard%d.png'
    { tcat in/1.png && tshard --frames 1 in; } | fails 1 'n0.png a second time' tcat -o 'n%d.png'
}

@test "a pattern replaces no operand that is still to be read" {
    stills in {0..3}.pgm
    fails 1 'would replace ./in/1.pgm before' tcat -j 1 in/{0,2,3,1}.pgm -o './in/%d.pgm'
    equal "$(values in)" '1 2 3 4'
    tcat -j 1 in/{1..3}.pgm -o 'in/%d.pgm'
    tcat -j 1 in/{0..3}.pgm -o 'in/{name}.pgm'
    equal "$(values in)" '2 3 4 4'
}

@test "with live input, each file of a sequence is written before the next record arrives" {
    stills . a.pgm
    for threads in 1 3; do
        mkfifo "live$threads"
        tcat -j $threads "live$threads" -o "$threads-%d.png" &
        exec 7>"live$threads"
        tcat a.pgm --to jpeg >&7
        eventually test -e "$threads-0.png"
        exec 7>&-
        wait $!
    done
}

@test "folders in an output pattern are created, unless a file has that name" {
    stills in a.png b.png
    tcat in -o '{name}/big/%d.png'
    equal "$(values a/big b/big)" '1 2'
    tcat in -o 'new/frames/%d.png'
    equal "$(values new/frames)" '1 2'
    fails 1 'in/a.png/frames: cannot make the folder' tcat in -o 'in/a.png/frames/%d.png'
}

@test "--skip-bad names each bad file and writes none of its data" {
    stills in 1.png 2.png 3.png 4.png 5.png
    tgen uniform 64x64x3 | tcat --dtype u8 --to jpeg | head -c -5 >in/2.png
    : >in/4.png
    printf 'YUV4MPEG2 W1 H1 Cmono\nFRAME\nxFRAME\n' >short.y4m
    printf 'P2 1 1 255 7 P2 1 1 255' >second.pgm
    ffmpeg -v error -f lavfi -i testsrc=s=64x48 -frames:v 50 -c:v ffv1 whole.mkv
    head -c -5000 whole.mkv >short.mkv
    fails 1 'in/2.png: cut off' tcat in
    for threads in 1 3; do
        equal "$(values -j $threads --skip-bad short.y4m in short.mkv second.pgm gone.jpg 2>said)" '1 3 5'
        equal "$(sed -n 's/tcat: warning: \([^:]*\): .*; skipped$/\1/p' said | xargs)" \
            'short.y4m in/2.png in/4.png short.mkv second.pgm gone.jpg'
    done
    equal "$(tinfo --skip-bad in 2>/dev/null | tag frame)" '0 2 4'
    equal "$(tshard --frames 9 --skip-bad short.y4m in 2>/dev/null | tgather | values)" '1 3 5'
    run -1 tcat --skip-bad in/2.png in/4.png -o out.tsr
    [[ $output == *'none of the files could be read' && ! -e out.tsr ]]
}

# strays FOLDER: files that are not images but have image extensions.
strays() {
    echo 404 >"$1/2.jpg"
    printf '<html>\n<p>Not found\n' >"$1/3.jpg"
    printf 'a,b\n1,2\n' >"$1/4.png"
    tgen ones 2x2 --dtype u8 --to npy -o "$1/5.png"
    echo '[{"error": 404}]' >"$1/6.jpg"
    : >"$1/7.jpg"
}

@test "--skip-bad skips whatever is not an image in a batch of images" {
    stills in 1.png 8.png
    strays in
    echo 7 >in/notes.txt
    tgen ones 3x3 -o in/features.npy
    tgen ones 3 --dtype u8 -o in/labels.tsr
    for threads in 1 3; do
        equal "$(values -j $threads --skip-bad in 2>said)" '1 2'
        equal "$(grep -c '^tcat: warning: in/[2-7].*; skipped$' said)" 6
        equal "$(values -j $threads --skip-bad in/* 2>said)" '1 2'
        equal "$(grep -c '^tcat: warning: in/.*; skipped$' said)" 9
    done
    equal "$(values --skip-bad in in/notes.txt 2>said)" '1 2'
    iscale --skip-bad --fit 8x8 in -o 'out/{name}.jpg' 2>said
    equal "$(echo out/*)" 'out/1.jpg out/8.jpg'
    tcat in/8.png -o pixels.npy
    equal "$(values --skip-bad in/1.png pixels.npy)" '1 2'
    mkdir old
    equal "$(tcat --skip-bad in/notes.txt old --to csv 2>said)" 7
}

@test "skipped images keep their frame numbers among cameras, and in a metadata.json" {
    stills left 1.png 8.png
    strays left
    echo 7 >left/notes.txt
    stills right {1..8}.png
    tshard --frames 99 --skip-bad left/* right 2>said | tgather -o all.tsr
    equal "$(tinfo all.tsr | grep camera=left | tag frame)" '0 7'
    equal "$(tinfo all.tsr | wc -l)" 10
    vmotion --skip-bad --camera c=right/1.png --camera c=left/2.jpg --camera c=right/3.png \
        2>said -o named.tsr
    equal "$(tinfo named.tsr | tag frame | sed 's/.* //')" 2
    py <<'END'
import json
names = ["1.png", "2.jpg", "5.png", "notes.txt", "8.png"]
json.dump([{"camera_index": 0, "frame_index": n, "image_file": name} for n, name in enumerate(names)],
          open("metadata.json", "w"))
END
    equal "$(tinfo --skip-bad --images left metadata.json 2>said | tag frame)" '0 4'
}

@test "text with an image extension is never read as a table, and a folder gives only images" {
    stills in 1.png
    strays .
    for name in 2.jpg 3.jpg 4.png 6.jpg; do
        fails 1 "$name: found .*, expected an image" tcat $name
    done
    equal "$(values 5.png)" '1 1 1 1'
    mv 5.png in
    fails 1 'in/5.png: found npy data, expected an image' tcat in
    tgen ones 2x2 --dtype u8 --to gif -o in/5.png
    equal "$(tinfo in | tag frame)" '0 1'
}

@test "folders are listed before any record is written" {
    # late FOLDER: it gets an image only when the tool, after its first record, opens a FIFO.
    late() {
        tcat -j 1 title.png gate "$1" --to raw -o out &
        { stills "$1" new.png && cat title.png; } >gate
        wait $!
    }
    stills . title.png
    stills f old.png
    mkfifo gate
    late f
    equal "$(wc -c <out)" 3
    mkdir empty
    fails 1 'empty: found a folder with no PNG' late empty
    fails 1 'absent: found a folder that was not there' late absent
}

@test "100,000 photos, one of them damaged, are processed in little memory" {
    needs_plain_build
    py <<'END'
import os
from media import *
os.mkdir("photos")
data = pillow_bytes(photo(24, 32), "jpeg")
for n in range(100000):
    path = f"photos/IMG_{n}.jpg"
    if n % 1000 == 0 or n == 77777:
        open(path, "wb").write(data[:-50] if n == 77777 else data)
    else:
        os.link(f"photos/IMG_{n - n % 1000}.jpg", path)
END
    equal "$(within_megabytes 12 tcat -j 4 --skip-bad photos --to raw 2>said | wc -c)" \
        $((99999 * 24 * 32 * 3))
    [[ $(<said) == *'photos/IMG_77777.jpg: cut off'*skipped ]]
}

@test "cameras are interleaved: each folder or video is one, and all image operands are one" {
    stills left 0.png 1.png
    stills right 0.png 1.png
    printf 'YUV4MPEG2 W1 H1 Cmono\nFRAME\naFRAME\nb' >top.y4m
    tshard --frames 1 left right/0.png top.y4m right/1.png | tgather -o all.tsr
    equal "$(tinfo all.tsr | tag camera)" 'left right top left right top'
    equal "$(tinfo all.tsr | tag frame)" '0 0 0 1 1 1'
    for operands in left 'left/0.png right/1.png'; do
        # shellcheck disable=SC2086
        tshard --frames 1 $operands | tgather | cmp - <(tcat $operands)
    done
}

@test "operands are numbered by the same rules with and without --camera" {
    stills left 0.png 1.png 2.png
    stills right a b c
    echo 'P2 1 1 255' >right/b
    vmotion --mode diff --skip-bad --camera x=left right/{a,b,c} 2>said -o all.tsr
    equal "$(tinfo all.tsr | tag camera)" 'x x right'
    equal "$(tinfo all.tsr | tag frame)" '1 2 2'
    echo '[{"camera_index": 0, "image_file": "0.png"}, {"camera_index": 1, "image_file": "1.png"}]' \
        >left/metadata.json
    fails 1 'found the cameras .* expected one to be named x' vmotion --camera x=left/metadata.json
}

@test "a warning names cameras of different rates or lengths" {
    tgen ones 2x2 --dtype u8 --records 3 --fps 30 -o a.y4m
    tgen ones 2x2 --dtype u8 --records 3 --fps 29.97 -o slow.y4m
    tgen ones 2x2 --dtype u8 --records 2 --fps 30 -o short.y4m
    fails 0 'warning: the frame rates differ: slow has 29.97 .* a has 30' \
        tshard --frames 2 a.y4m slow.y4m
    fails 0 'warning: the lengths differ: a has 3 frames, short 2' tshard --frames 2 short.y4m a.y4m
}

@test "a folder and a video get a progress bar that moves" {
    mkdir in
    # Noise, so that the files are much larger than what a reader takes ahead.
    tgen uniform 400x400 --records 50 | tmap mul 255 | tcat --dtype u8 -o 'in/%d.pgm'
    tcat in --fps 1 --codec ffv1 -o clip.mkv
    py <<'END'
import os, re, select, subprocess
runs = []
for operand in "in", "clip.mkv":
    screen, terminal = os.openpty()
    runs.append((screen, subprocess.Popen(["tcat", operand], stdout=subprocess.PIPE, stderr=terminal)))
for screen, tool in runs:
    tool.stdout.read(4500000)
    drawn = b""
    while not re.search(rb" [4-8]\d%", drawn):
        assert select.select([screen], [], [], 60)[0] and b"100%" not in drawn, drawn
        drawn += os.read(screen, 999)
    tool.communicate()
END
}
