#!/usr/bin/env bats
# Shards of images and video that travel compressed, and tshard -n of folders, lists and video.

load lib/common

# Videos of 250 frames: MP4 is sought by its index only over some 150.
setup_file() {
    mkdir "$BATS_FILE_TMPDIR/videos"
    cd "$BATS_FILE_TMPDIR/videos" || return
    local video=(-map 0 -t 10 -pix_fmt yuv420p -threads 1 -preset veryfast)
    ffmpeg -v error -f lavfi -i testsrc2=s=64x48:r=25 -f lavfi -i sine=r=8000 \
        "${video[@]}" -map 1 -g 20 sound.mp4 \
        "${video[@]}" -x264-params keyint=16:open-gop=1:b-adapt=0 open.mp4 \
        "${video[@]}" -g 999 single.mp4 \
        "${video[@]}" -g 20 -intra-refresh 1 gradual.mp4 \
        "${video[@]}" -g 20 -vf "setpts='if(lt(N,50),N,3*N-100)',setsar=4/3" -fps_mode passthrough \
        -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084 -color_range pc varied.mkv \
        "${video[@]}" -g 20 -vf "setpts='if(lt(N,90),N,floor(N/2)+45)'" -fps_mode passthrough -bf 0 twins.mkv \
        -map 0 -t 1 -pix_fmt yuv420p plain.y4m
    ffmpeg -v error -ss 1.3 -i sound.mp4 -c copy -metadata:s:v rotate=90 edited.mp4
}

setup() {
    common_setup
    cp "$BATS_FILE_TMPDIR"/videos/* .
}

# like_whole FILE...: the streams on standard input gather to what tcat reads, tags and all.
like_whole() { tgather | cmp - <(tcat "$@"); }

# alone N ARGUMENT...: each of N shards from a process of its own, the last first.
alone() { for ((i = $1 - 1; i >= 0; i--)); do tshard -n "$1" -i "$i" "${@:2}" || return; done; }

# bytes_read FILE COMMAND...
bytes_read() {
    strace -f --seccomp-bpf -e trace=read,pread64 -P "$PWD/$1" -o trace "${@:2}" >/dev/null &&
        awk '{ n += $NF } END { print n + 0 }' trace
}

# photos [EXTENSION]: that of the third. WebP makes each tool load libvips, which is slow.
photos() {
    py "${1:-png}" <<'END'
import os
from media import *
os.makedirs("in/sub/deep")
names = f"0.jpg 1.png 2.{sys.argv[1]} 3.tif 4.bmp 5 sub/6.jpg sub/7.ppm sub/deep/8.png"
for n, name in enumerate(names.split()):
    kind = {"jpg": "jpeg", "tif": "tiff", "": "png"}.get(extension := name.partition(".")[2], extension)
    options = {"exif": b"Exif\0\0" + exif(6)} if n == 6 else {}
    open(f"in/{name}", "wb").write(pillow_bytes(photo(96, 128, seed=n), kind, **options))
END
}

@test "images travel as their files, and tools see what they see in files" {
    photos webp
    py <<'END'
sent = records("tshard -r --frames 2 in")
assert [each.array.tobytes() for each in sent] == [open(each.tags["source"][0], "rb").read() for each in sent]
assert [each.tags["encoded-as"][0] for each in sent] == "jpeg png webp tiff bmp png jpeg pnm png".split()
for tool in ("tcat -j 1", "iscale --fit 24x24"):
    assert run(f"tshard -r --frames 4 --overlap 1 in | {tool} | tgather") == run(f"{tool} -r in"), tool
assert run("iscale --fit 24x24 in/0.jpg") != run("iscale --fit 24x24 --full-decode in/0.jpg")
run("rm in/2.webp")
plain = records("tshard -r --frames 2 --overlap 1 --decode in")
assert list(map(tsr.tensor, plain)) == list(map(tsr.tensor, records("tshard -r --frames 2 --overlap 1 in | tcat")))
assert len(plain) == 11 and plain[0].array.shape == (96, 128, 3)
END
    tshard -r --frames 2 in | trun -n 2 -- icolor --pixfmt gray | tgather -o 'far/{dir}/{name}.pgm'
    icolor -r --pixfmt gray in -o 'near/{dir}/{name}.pgm'
    diff -r near far
    tshard -r --frames 2 -i 0 in -o two.npy
    equal "$(tinfo <two.npy)" 'u8 [2,96,128,3]'
}

@test "files of several images, and photos with data behind them, keep their records" {
    photos
    py <<'END'
import struct
from PIL import Image
from media import *
pages = [Image.fromarray(photo(8, 8, seed=n)) for n in range(3)]
for name in ("in/0b.tif", "in/1b.webp", "in/2b.gif"):
    pages[0].save(name, save_all=True, append_images=pages[1:], duration=40)
jpeg = open("in/0.jpg", "rb").read()
index = b"\xff\xe2\0\x1cMPF\0MM" + struct.pack(">HIHHHII", 42, 8, 1, 0xB001, 4, 1, 2)
open("in/3b.jpg", "wb").write(jpeg[:2] + index + jpeg[2:] + jpeg)
open("in/4b.jpg", "wb").write(jpeg + b"a camera's own data")
sent = {each.tags["source"][0] for each in records("tshard -n 1 in") if "encoded-as" in each.tags}
assert {"in/3b.jpg", "in/4b.jpg"} <= sent and not {"in/0b.tif", "in/1b.webp", "in/2b.gif"} & sent
END
    alone 3 in | like_whole in
    cat in/0.jpg in/1.png >in/0a.jpg
    tshard --frames 3 in | like_whole in
    tshard -n 3 in | like_whole in
    fails 1 '0a.jpg: found 2 records.*without -i' tshard -n 3 -i 0 in
}

@test "a damaged image is named, or skipped by whoever has --skip-bad" {
    photos
    head -c 900 in/0.jpg >in/0cut.jpg
    fails 1 '^tshard: in/0cut.jpg: cut off' tshard --frames 2 in
    mv in/0cut.jpg .
    printf damage | dd of=in/1.png bs=1 seek=500 conv=notrunc status=none
    tshard --frames 2 in -o shards.tsr
    fails 1 '^tgather: in/1.png: .*damaged' tgather shards.tsr
    fails 1 '^iscale: in/1.png: .*damaged' iscale --factor 1 shards.tsr
    tcat --skip-bad shards.tsr 2>said | like_whole --skip-bad in
    grep -q 'in/1.png: .*; skipped' said
    mv 0cut.jpg in
    for cut in 'tshard --frames 1' 'tshard --frames 2 --overlap 1' 'alone 7'; do
        { $cut --skip-bad in | tgather; } 2>said | cmp - <(tcat --skip-bad in)
        equal "$(grep -o 'in/[^:]*' said | sort | xargs)" 'in/0cut.jpg in/1.png'
    done
}

@test "-n cuts folders and lists by files, and images that are operands by rows" {
    photos
    alone 4 -r in | like_whole -r in
    alone 12 in/sub in/0.jpg in | like_whole in/sub in/0.jpg in
    tgen normal 3x2 --records 2 -o two.tsr
    printf '%s\n' in/1.png two.tsr plain.y4m in/sub edited.mp4 in/5 >list
    alone 3 --files-from list | like_whole --files-from list
    equal "$(tshard -n 3 -i 1 --files-from list | tinfo --json | jq .shard.first | uniq)" 28
    mkdir clips
    mv single.mp4 twins.mkv plain.y4m clips
    alone 2 clips | like_whole clips
    equal "$(tshard -n 4 -r in | tinfo --json | jq .shard.index | xargs)" '0 0 0 1 1 2 2 3 3'
    equal "$(tshard -n 3 in/1.png in/5 | tgather | tinfo | cut -d ' ' -f 2)" '[192,128,3]'
    fails 1 'pipe.*--frames' tshard -n 2 --overlap 1 <(tcat in)
}

@test "lone shards of copies join, whatever their dates, but not those of other data" {
    photos
    tgen uniform 100000x4 -o A.npy
    mkdir other
    cp -r in plain.y4m A.npy other
    touch -d 2001-01-01 other/in/* other/*
    pair() { tshard -n 2 -i 0 "$1" && (cd other && tshard -n 2 -i 1 "$1"); }
    for name in in plain.y4m A.npy; do
        pair "$name" | like_whole "$name"
    done
    for file in in/4.bmp plain.y4m A.npy; do
        printf other | dd of="other/$file" bs=1 seek=3000 conv=notrunc status=none
    done
    for name in in plain.y4m A.npy; do
        pair "$name" >pair.tsr
        fails 1 'shard 1.*foreign' tgather pair.tsr
    done
}

@test "each frame of a video arrives once, with all its tags and sound" {
    for video in edited.mp4 open.mp4 varied.mkv twins.mkv plain.y4m; do
        alone 2 --overlap 3 "$video" | like_whole "$video"
    done
    ffmpeg -v error -i varied.mkv -f lavfi -i anullsrc=r=8000:d=90 -c:v copy -c:a flac shorter.mkv
    alone 2 --decode shorter.mkv | like_whole shorter.mkv
    tshard --frames 7 open.mp4 | tgather --to raw |
        cmp - <(ffmpeg -nostdin -v error -i open.mp4 -f rawvideo -)
    for input in sound.mp4 gradual.mp4 '--decode sound.mp4'; do
        read -ra words <<<"$input"
        for i in 0 1; do tshard --frames 210 -i $i "${words[@]}"; done | like_whole "${words[-1]}"
    done
}

@test "shards of video begin at key frames, and add little to its size" {
    firsts() { tshard "$@" | tinfo --json | jq '.shard.first' | uniq | xargs; }
    equal "$(firsts --frames 50 sound.mp4)" '0 60 100 160 200'
    equal "$(firsts --frames 50 --overlap 3 sound.mp4)" '0 63 103 163 203'
    equal "$(firsts --frames 100 --decode single.mp4)" '0 100 200'
    equal "$(firsts -n 4 single.mp4)" 0
    (($(tshard --frames 30 sound.mp4 | wc -c) * 10 <= $(stat -c %s sound.mp4) * 12))
    fails 1 'no shard 5: the last is 4' tshard --frames 50 -i 5 single.mp4
}

@test "cameras keep their turns and their lead-in" {
    motion=(vmotion --mode three --threshold 9)
    for i in 0 1; do tshard --frames 200 -i $i --overlap 2 sound.mp4 open.mp4; done |
        "${motion[@]}" | tgather | cmp - <("${motion[@]}" sound.mp4 open.mp4)
    alone 2 --overlap 60 single.mp4 | vmotion | tgather | cmp - <(vmotion single.mp4)
    for other in varied.mkv plain.y4m twins.mkv; do
        tshard -n 5 --overlap 1 open.mp4 "$other" 2>said | tgather |
            cmp - <(tshard --decode --frames 999 open.mp4 "$other" 2>said | tgather)
    done
}

@test "frames that change in size are scaled to the first, in any shard" {
    for size in 64x48 32x32; do
        ffmpeg -v error -f lavfi -i "testsrc2=s=$size" -frames:v 9 -bf 0 -f h264 -
    done | ffmpeg -v error -r 25 -i - -c copy resized.mp4
    tshard --frames 9 resized.mp4 -o shards.tsr
    like_whole resized.mp4 <shards.tsr 2>said
    grep -q '^tgather: warning: resized.mp4: the size changes' said
}

@test "a damaged video is named, and --skip-bad leaves it out" {
    py <<'END'
data = bytearray(open("single.mp4", "rb").read())
start = data.find(b"moov") // 2
data[start : start + 400] = bytes(400)
open("bad.mp4", "wb").write(data)
END
    tshard --frames 50 bad.mp4 -o shards.tsr
    fails 1 'shard 0: bad.mp4: frame [0-9]+: found a damaged' tgather shards.tsr
    tshard --frames 50 --skip-bad bad.mp4 open.mp4 2>said | like_whole open.mp4
    grep -q 'bad.mp4.*skipped' said
}

@test "a lone shard reads little more than its part" {
    needs_plain_build
    tgen uniform 96x96 --dtype u8 --records 1000 -o long.y4m
    ffmpeg -v error -i long.y4m -c:v libx264 -preset ultrafast -qp 0 -g 10 long.mp4
    for video in long.mp4 long.y4m; do
        (($(bytes_read "$video" tshard -n 20 -i 15 "$video") * 3 < $(stat -c %s "$video")))
    done
    mkdir in
    for i in {0..7}; do tgen uniform 512x512 --dtype u8 --seed "$i" -o "in/$i.png"; done
    (($(bytes_read in/1.png tshard -n 4 -i 2 in) * 3 < $(stat -c %s in/1.png)))
}

@test "stored deferred records keep opening, and wrong ones are refused" {
    stored=$ROOT/tests/data/tsr-deferred
    "$BUILD/tests/replay/tsr" "$stored"/*
    equal "$(tgather "$stored/images.tsr" --to csv | xargs)" '0,85,170,255 0,85,170,255'
    py "$stored" <<'END'
from dataclasses import replace
from media import *
from samples import shards
for name in ("cameras", "deflated"):
    got = records(f"tgather {sys.argv[1]}/{name}.tsr")
    assert tag_of(got, "camera") == ["a", "b"] * 6 and tag_of(got, "frame") == [n // 2 for n in range(12)]
    assert tag_of(got, "time") == [n // 2 * 10**8 for n in range(12)]
    assert [int(each.array[0]) for each in got] == [16 + n // 2 * 20 for n in range(12)]
a, b, *_ = tsr.read(open(f"{sys.argv[1]}/cameras.tsr", "rb").read())
packets, numbers = a.tags["packet-list"], a.tags["packet-video"]
for reason, key, value in [
    ("packet-order", "packet-order", [0, 1, 2]),
    ("packet-order", "packet-order", [0, 1]),
    ("packet-order", "packet-order", [-1]),
    ("impossible size", "packet-video", numbers[:2] + [1 << 30] * 2 + numbers[4:]),
    ("pixel format", "packet-pixels", ["yuv420p", "pal8"]),
    ("does not know", "encoded-as", ["aac"]),
    ("cut off", "packet-side-data", b"\0\0\0\0\x09\0\0\0x"),
    ("impossible numbers", "duration", [1]),
    ("deflated", "packet-tags", b"\x09\0\0\0junk"),
    ("frame 0", "packet-list", packets[:1] + [packets[6] + 1] + packets[2:]),
]:
    wrong = replace(a, tags={**a.tags, key: value})
    assert reason in (line := refused("tgather", shards(2, [wrong, b]))), (reason, line)
END
}
