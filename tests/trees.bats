#!/usr/bin/env bats
# -r, --files-from, {dir}, --update and --manifest.

load lib/common
load lib/folders

sources() { tinfo "$@" | tag source; }
files() { (cd "$1" && find . -type f -printf '%P\n' | LC_ALL=C sort | xargs); }
states() { find "$@" -printf '%p %i %T@ %C@\n' | sort; }
age() { find "$@" -type f -exec touch -d '1 hour ago' {} +; }

# Root may list any folder, unless it gives that up.
unprivileged() {
    if ((EUID == 0)); then
        setpriv --bounding-set -dac_override,-dac_read_search "$@"
    else
        "$@"
    fi
}

@test "numbers in names sort by value, decimals too" {
    local number=0
    while read -ra names; do
        stills "$((++number))" "${names[@]/%/.png}"
        equal "$(values "$number")" "$(seq ${#names[@]} | xargs)"
    done <<'END'
10.0 10.125 10.25 10.375 10.5 10.625
t0.05s t0.50s t0.5s t0.75s t1s t1.10s t1.9s t9.99s t10s
img.2 img.10 rev1.25 rev1.5 v1.9 v1.10
2024.1.9 2024.01.10 2024.2.1 2024.10.1
-10 -2.5 -2.25 -0.5 0 02 3 x-1 x-2 x_-2 x_-1 x_1
3.1 3.2 3.9 3.10 3.11 4.1
END
}

@test "-r reads files, then subfolders, but nothing hidden and no loop" {
    stills t z.png
    stills t/10 a.PNG
    stills t/9 b.png
    stills t/9/deep.png c.png
    stills t/.cache d.png
    stills other e.png
    mkdir t/empty
    ln -s ../other t/link
    for threads in 1 3; do
        equal "$(sources -j $threads -r t/)" 't/z.png t/9/b.png t/9/deep.png/c.png t/10/a.PNG t/link/e.png'
    done
    equal "$(tinfo --recursive t | tag subfolder)" '9 9/deep.png 10 link'
    equal "$(sources t)" t/z.png
    for target in . .. ../..; do
        ln -sfn $target t/9/loop
        fails 0 'warning: t/9/loop: leads back' tcat -r t
        equal "$(values -r t 2>said)" '1 1 1 1 1'
    done
    rm t/z.png
    fails 1 't: found a folder with no .*; -r reads its subfolders' tcat t
}

@test "a subfolder that cannot be listed is an error, or with --skip-bad a warning" {
    stills t/a 1.png
    stills t/b 2.png
    chmod 0 t/a
    fails 1 '^tcat: t/a: cannot open: Permission denied$' unprivileged tcat -r t
    fails 0 'warning: t/a: cannot open.*skipped' unprivileged tcat -r --skip-bad t -o '{name}.npy'
    chmod 700 t/a
    equal "$(echo ./*.npy)" ./2.npy
}

@test "of all that a photo tree holds, no image or video is left out silently" {
    stills t a.JPG b .DS_Store
    echo '<x/>' | tee t/a.xmp t/a.json t/Thumbs.db t/README >t/notes.md
    fails 0 '^$' sh -c 'tcat -r t >/dev/null && echo >&2'
    for name in c.NEF c.jpg_large; do
        stills t/sub $name
        fails 0 "warning: left out t/sub/$name: an image" tcat -r t
        rm t/sub/$name
    done
    printf 'YUV4MPEG2 W1 H1 Cmono\nFRAME\naFRAME\nb' | tee t/sub/w.y4m >t/sub/v.y4m
    fails 0 'warning: left out t/sub/v.y4m and 1 more: .*videos' tcat -r t
    equal "$(tinfo t/sub | tag frame)" '0 1 0 1'
    fails 0 'warning: left out t/a.JPG and 1 more' tcat -r t -o 'out/{dir}/{name}.y4m'
    equal "$(files out)" 'sub/v.y4m sub/w.y4m'
}

@test "--files-from takes names in order, as find and editors write them" {
    stills t 1.png '2 #.png' $'3\n\r\xff.png'
    stills . x -
    printf '\xef\xbb\xbft/2 #.png\r\n\r\n-\n \nt/1.png' >list
    equal "$(values --files-from list </dev/null)" '2 2 1'
    iconv -f UTF-8 -t UTF-16LE list >wide
    fails 1 'wide: found a NUL byte.*-0.*--encoding' tcat --files-from wide
    equal "$(values --files-from wide --encoding UTF-16LE)" '2 2 1'
    equal "$(find t -print0 | sort -z | values -0 --files-from -)" '1 2 3'
    equal "$(printf 't\0x' | values --files-from - --null)" '1 2 3 1'
    equal "$(tgen eye 2 | values --files-from /dev/null)" ''
    equal "$(tgen ones 1 | tmap mul -0 --to csv)" -0

    echo t/1.png | fails 1 'leave out -0' tcat -0 --files-from -
    echo gone.png | fails 1 'gone.png: cannot open' tcat --files-from -
    head -c 99999 /dev/zero | tr '\0' x | fails 1 'expected a name of at most' tcat --files-from -
    fails 2 "found 'x', expected no file" tcat --files-from list x
    fails 1 'the empty list of files: found no tensor' tshard -n 2 -0r --files-from /dev/null
    fails 2 'goes with --files-from' tcat --null x
    stills n {0..2}.pgm
    printf 'n/%s.pgm\n' 0 2 1 | fails 1 'would replace n/1.pgm before' tcat --files-from - -o n/%d.pgm
}

@test "{dir} mirrors a tree, also after a pipe, and never leaves the output folder" {
    stills t a.png
    stills t/x/y a.png b.png
    tcat -r t | tcat -o 'piped/{dir}/{name}.pgm'
    equal "$(files piped) $(values piped/x/y)" 'a.pgm x/y/a.pgm x/y/b.pgm 1 2'
    mkdir here
    (cd here && tcat -r ../t -o '{dir}/{name}.pgm')
    diff -r here piped
    tcat t/x/y/b.png -o 'plain/{dir}/{name}.pgm'
    equal "$(files plain)" b.pgm
    printf '%s\n' ./t/a.png t/x/../x/y/a.png "$PWD/t/x//y/./b.png" |
        tcat --files-from - -o 'listed/{dir}/{name}.pgm'
    equal "$(tr ' ' '\n' <<<"$(files listed)" | sort)" \
        "$(printf '%s\n' t/a.pgm x/y/a.pgm "${PWD#/}/t/x/y/b.pgm" | sort)"
    py <<'END'
for name, subfolder in ("a", "../.."), ("b", "/abs/./x/"), ("c", "x/../../y"), ("d", ""):
    record = tsr.Record(np.zeros(1), {"source": [name], "subfolder": [subfolder]})
    run("tcat -o safe/{dir}/{name}.npy", tsr.write(record))
END
    equal "$(files safe)" '_../_../a.npy abs/x/b.npy d.npy x/_../_../y/c.npy'
}

@test "two sources for one output are both named, and nothing is replaced" {
    stills t/a x.jpg
    stills t/b x.jpg x.png
    age t
    mkdir out
    echo old >out/x.png
    for update in -j1 --update; do
        fails 1 'out/x.png .* both t/a/x.jpg and t/b/x.jpg; \{dir\}' tcat $update -r t -o 'out/{name}.png'
        tcat t/b | fails 1 'both t/b/x.jpg and t/b/x.png' tcat $update -o 'out/{name}.png'
        fails 1 'both t/b/x.jpg and t/b/x.png' tcat $update --skip-bad t/b -o 'out/{name}.png'
    done
    equal "$(ls -A out) $(<out/x.png)" 'x.png old'

    # More names than are kept in memory.
    local long
    long=$(printf './%.0s' {1..1500})
    stills many {1..200}.png 200.ppm
    fails 1 'would write .* for both \./\./' tcat "${long}many" -o 'm/{name}.raw'
}

@test "an output folder inside the tree is not read back" {
    local expected
    for command in 'tcat -r t -o t/out/{dir}/{name}.png' 'tcat -r t | tcat -o ./t/out/{dir}/{name}.png' \
        'tcat -r t -o t/{dir}/out/{name}.png' 'tcat -r t/ -o t/out/{name}.png' \
        'cd t; find . -name "*.png" | sort | tcat --files-from - -o out/{dir}/{name}.png'; do
        rm -rf t
        stills t a.png
        stills t/z b.png
        sh -c "$command"
        expected=$(files t)
        fails 0 'warning: left out .*/out/a.png and all else in the output folder' sh -c "$command"
        equal "$(files t)" "$expected"
    done
    find t -type f | fails 0 . sh -c '! tcat --files-from - -o t/{dir}/{name}.png 2>said; tail -1 said >&2'
    grep -q 'found no input outside the output folder' said

    stills own/raw a.png
    tcat -r own -o 'own/{dir}/{name}.png'
    tcat -r own/raw -o 'own/{dir}/{name}.png'
    equal "$(files own)" 'a.png raw/a.png'
}

@test "--update opens no source whose output is newer, and touches nothing" {
    local pattern='out/{dir}/{name}.pgm' before
    stills t/a 1.png 2.png
    stills t/b 3.png
    age t
    tcat -r --update t -o "$pattern"
    before=$(states out)
    tcat -r t | tcat --update -o "$pattern"
    echo damaged >t/a/1.png
    age t
    for tool in tcat 'iscale --fit 9x9' 'icolor --pixfmt gray' 'vblur -s 1'; do
        # shellcheck disable=SC2086
        ASAN_OPTIONS=detect_leaks=0 strace -fo calls -e trace=openat $tool -r --update t -o "$pattern"
        equal "$(grep -c '"t/b/"' calls) $(grep -c '\.png"' calls)" '1 0'
    done
    tcat --update t/a/1.png -o out/a/1.pgm
    equal "$(states out)" "$before"

    age out
    echo 'P2 1 1 255 7' >t/a/2.png
    tcat -r --update t -o "$pattern"
    equal "$(values -r out)" '1 7 1'
    echo 'P2 1 1 255 8' >t/b/3.png
    tcat t/b/3.png | tcat --update -o 'out/b/{name}.pgm'
    equal "$(values -r out)" '1 7 8'

    for words in 't/b -o all.npy' 't/b -o {name}%d.png' t/b/3.png '- -o x.png' 't/a/?.png -o x.npy'; do
        # shellcheck disable=SC2086
        fails 2 '--update needs a file for each source' tcat --update $words </dev/null
    done
    fails 2 '--update is for tools that read' tgen eye 2 --update -o x.npy
}

@test "--update skips videos too, and does not change which records are picked" {
    mkdir -p t/day
    tgen ones 16x16 --dtype u8 --records 2 -o t/day/a.y4m
    age t
    tcat -r --update t -o 'out/{dir}/{name}.mp4'
    local before
    before=$(states out)
    tcat -r t | tcat --update -o 'out/{dir}/{name}.mp4'
    echo damaged >t/day/a.y4m
    age t
    tcat -r --update t -o 'out/{dir}/{name}.mp4'
    equal "$(states out)" "$before"

    stills s {1..3}.png
    age s
    for _ in 1 2; do tslice --records :2 --update s -o 'first/{name}.png'; done
    equal "$(files first)" '1.png 2.png'
}

@test "a manifest traces each row, wherever it is written" {
    stills t 1.png 2.png 3.png
    stills 't/a,"b' $'c\n.png'
    echo damaged >t/2.png
    printf 'row,source\n0,t/1.png\n1,t/3.png\n2,"t/a,""b/c\n.png"\n' >expected
    iscale -r --skip-bad --factor 1 t --manifest first.csv 2>said | tee all.tsr |
        tcat --stack --manifest stack.csv -o all.npy
    tcat --batch 2 all.tsr --manifest new/batch.csv -o 'new/%d.npy'
    tshard --frames 2 --overlap 1 all.tsr | tgather --manifest gather.csv >/dev/null
    for name in first stack new/batch gather; do cmp expected $name.csv; done
    equal "$(tslice --records 1:2 all.tsr --manifest - -o one.npy | xargs)" 'row,source 0,t/3.png'
    tgen ones 2x1 --dtype u8 -o two.npy
    equal "$(tcat --concat two.npy t/1.png --manifest - -o rows.npy | xargs)" \
        'row,source 0,two.npy 1,two.npy 2,t/1.png'

    printf 'YUV4MPEG2 W1 H1 F8:1 Cmono\nFRAME\naFRAME\nbFRAME\nc' >v.y4m
    equal "$(tslice --records ::2 t/1.png t/3.png v.y4m --manifest - -o x.tsr | xargs)" \
        'row,source,frame,time 0,t/1.png,, 1,v.y4m,0,0 2,v.y4m,2,0.25'

    fails 1 't/2.png' tcat t --stack --manifest first.csv -o all.npy
    tshard --frames 1 v.y4m | fails 1 'found shards.*tgather' tcat --manifest first.csv
    tcat --stack all.tsr | fails 1 'found a record with no source' tcat --manifest first.csv
    cmp expected first.csv
    fails 2 'expected the name of a CSV file' tcat --manifest t/1.png t/3.png
    fails 2 'cannot both go to' tcat t/1.png --manifest t/../x.csv -o x.csv
    fails 2 'cannot both go to' tcat t/1.png --manifest -
}

@test "pages and animations in a tree keep their numbers, and are not cut short silently" {
    mkdir t
    stills t a.png
    py <<'END'
from PIL import Image
first, *others = (Image.new("RGB", (2, 2), (80 * n, 0, 0)) for n in range(3))
first.save("t/b.tif", save_all=True, append_images=others[:1])
first.save("t/c.gif", save_all=True, append_images=others, duration=500)
END
    equal "$(tcat t --manifest - -o all.tsr | xargs)" "row,source,frame,time 0,t/a.png,, \
1,t/b.tif,0, 2,t/b.tif,1, 3,t/c.gif,0,0 4,t/c.gif,1,0.5 5,t/c.gif,2,1"
    tcat all.tsr -o 'kept/{name}.tif'
    equal "$(tinfo kept | wc -l)" 6
    fails 1 't/b.tif: .*another page or frame' tcat t -o 'cut/{name}.png'
    tcat --skip-bad all.tsr -o 'first/{name}.png' 2>said
    equal "$(files first) $(grep -c 'holds only its first image' said)" 'a.png b.png c.png 2'
}

@test "shards and saved results of one version of a tree are not used for another" {
    stills t/sub 1.png 2.png
    tshard -r --frames 1 -i 0 t -o 0.tsr
    echo 'P2 1 1 255 9' >t/sub/2.png
    tshard -r --frames 1 -i 1 t -o 1.tsr
    fails 1 . tgather 0.tsr 1.tsr

    echo t/sub/2.png >list
    for words in '-r t' '--files-from list' '--manifest m.csv'; do
        # shellcheck disable=SC2086
        py <<<'sys.stdout.buffer.write(tsr.write())' |
            fails 0 'runs shards again: .*(a tree or a list|writes m.csv)' \
                trun -n 1 --resume kept -- tcat $words
    done
}

@test "the manual's thumbnails and training set of a mixed tree agree with Pillow" {
    py <<'END'
import csv, os
from pathlib import Path
from PIL import Image
import manual, media

thumbnails, training, _ = (each.script for each in manual.examples()
                           if each.place == "tensorutils-folders.7")
shapes = {"a.jpg": (90, 700, 3), "b.PNG": (70, 50, 1), "2023/c.webp": (40, 61, 3),
          "2023/d e/f.tif": (600, 300, 3), "2023/d e/g.bmp": (33, 33, 3), "2024/h.gif": (30, 40, 1)}
for seed, (name, shape) in enumerate(shapes.items()):
    Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(media.photo(*shape, seed=seed)).save(f"photos/{name}")
Path("photos/2023/bad.jpg").write_bytes(Path("photos/a.jpg").read_bytes()[:900])
Path("photos/a.xmp").write_text("<x/>")
for script in thumbnails, training:
    done = attempt(script + "true | true")
    assert done.returncode == 0 and done.stderr.count(b"\n") == 1, done
    assert b"photos/2023/bad.jpg" in done.stderr

assert sum(len(files) for _, _, files in os.walk("thumbs")) == len(shapes)
assert list(csv.reader(open("train.csv"))) == [
    ["row", "source"], *([str(row), f"photos/{name}"] for row, name in enumerate(shapes))]
array = np.load("train.npy")
assert (array.dtype, array.shape) == ("f4", (len(shapes), 3, 224, 224))
for row, name in zip(array, shapes):
    image = Image.open(f"photos/{name}").convert("RGB")
    small, written = image.copy(), Image.open(Path("thumbs", name).with_suffix(".jpg"))
    small.thumbnail((512, 512))
    assert written.size == small.size, name
    assert abs(np.array(written.convert("RGB"), int) - np.array(small)).mean() < 6, name

    width, height = (int(256 * side / min(image.size)) for side in image.size)
    top, left = round((height - 224) / 2), round((width - 224) / 2)
    crop = np.array(image.resize((width, height), Image.BILINEAR))[top:top + 224, left:left + 224]
    mean, std = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    levels = (row.transpose(1, 2, 0) * std + mean) * 255
    assert abs(levels - crop).max() < 1.001, name
END
}
