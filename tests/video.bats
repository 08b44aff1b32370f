#!/usr/bin/env bats
# Reading compressed video, and choosing its frames.

load lib/common

card() {
    ffmpeg -v error -f lavfi -i testsrc=s=160x120:r=10 -pix_fmt yuv420p "$@"
}

@test "real videos give the frames of ffmpeg" {
    needs_data
    for file in "$DATA"/y4m/*.y4m "$DATA"/*/*.mp4; do
        tcat "$file" --to raw | cmp - \
            <(ffmpeg -nostdin -v error -i "$file" -fps_mode passthrough -f rawvideo -)
    done
}

@test "live compressed video is decoded before its pipe ends" {
    card -frames:v 300 -g 10 -movflags frag_keyframe+empty_moov clip.mp4
    mkfifo live
    tcat live --to raw >out &
    exec 7>live
    cat clip.mp4 >&7
    eventually test -s out
    exec 7>&-
    wait $!
    equal "$(stat -c %s out)" $((300 * 28800))
}

@test "frames of a variable rate come once each, with the container's times, and keep them" {
    card -vf "setpts='if(lt(N,5),N,3*N-10)'" -frames:v 12 -fps_mode passthrough vfr.mp4
    py <<'END'
from media import *
times = [(n if n < 5 else 3 * n - 10) * 10**8 for n in range(12)]
got = records("tcat vfr.mp4")
assert tag_of(got, "time") == times and tag_of(got, "frame") == list(range(12))
assert tag_of(got, "camera") == ["vfr"] * 12 and got[0].tags["rate"] == [10, 1]
assert payloads(got) == ffmpeg_pixels("vfr.mp4")
def written(options):
    run(f"tcat {options} -o out.mp4")
    return sorted(round(float(time) * 1e9) for time in ffprobe("out.mp4", "packet=pts_time"))
assert written("vfr.mp4 vfr.mp4") == times + [time + times[-1] + 10**8 for time in times]
assert written("vfr.mp4 --fps 50") == [n * 2 * 10**7 for n in range(12)]
END
}

@test "frames that share a time are all read" {
    card -vf 'setpts=floor(N/2)' -frames:v 8 -fps_mode passthrough -c:v ffv1 twins.mkv
    py <<<'assert [each.tags["time"] for each in records("tcat twins.mkv")] == [[n // 2 * 10**8] for n in range(8)]'
}

@test "containers are detected from their content, in both files and pipes" {
    py <<'END'
import os
from media import *
kinds = {"late.mp4": "", "live.mp4": "-movflags frag_keyframe", "a.mov": "", "a.mkv": "", "a.avi": "",
         "a.webm": "-c:v vp8", "a.ts": "", "a.m2ts": "", "a.mpg": "", "a.flv": "", "a.wmv": "",
         "a.h264": "", "a.nut": "", "a.ogv": ""}
test_card(" ".join(f"-frames:v 6 -pix_fmt yuv420p {options} {name}" for name, options in kinds.items()), rate="25")
ffmpeg(" ".join([f"-i {name}" for name in kinds] + [f"-map {n} -fps_mode passthrough -f rawvideo {name}.raw"
                                                    for n, name in enumerate(kinds)]))
for name in kinds:
    os.rename(name, "video")
    expected = open(name + ".raw", "rb").read()
    assert len(expected) == 6 * 64 * 48 * 3 // 2 and run("tcat video --to raw") == expected, name
    if name.endswith(("mp4", "mkv", "ts")):
        assert run("cat video | tcat --to raw") == run("tcat --to raw < video") == expected, name
END
}

@test "the video's pixel format is kept: high depth, odd size, full range, grey or RGB" {
    py <<'END'
from media import *
cases = {"yuv420p10le": ("ffv1", {"pixfmt": ["yuv420p10"], "size": [33, 17]}),
         "yuvj422p": ("mjpeg", {"pixfmt": ["yuv422p"], "range": ["full"], "siting": ["center"]}),
         "yuv444p": ("ffv1 -colorspace bt709 -color_range tv", {"matrix": ["709"], "range": ["limited"]}),
         "gray16le": ("ffv1", {"pixfmt": ["gray"]}), "rgb24": ("libx264rgb", {"pixfmt": ["rgb"]}),
         "rgba": ("png", {"pixfmt": ["rgba"]})}
test_card(" ".join(f"-frames:v 2 -pix_fmt {each} -c:v {cases[each][0]} {each}.mkv" for each in cases), 2, "33x17")
for each, (_, tags) in cases.items():
    got = records(f"tcat {each}.mkv")
    assert tags.items() <= got[1].tags.items(), got[1].tags
    assert payloads(got) == ffmpeg_pixels(f"{each}.mkv", f"-pix_fmt {each}"), each
END
}

@test "a rotated video is read upright, and cover art is ignored" {
    ffmpeg -v error -f lavfi -i sine=d=0.3 -f lavfi -i testsrc=s=160x120:r=10:d=0.3 plain.mp4 \
        -an -frames:v 1 -vf setsar=4/3 -pix_fmt yuv420p wide.mp4
    tgen ones 300x300 --dtype u8 -o cover.png
    ffmpeg -v error -i cover.png -i plain.mp4 -map 0 -map 1 -c copy -disposition:0 attached_pic art.mp4
    py <<'END'
import struct
from media import *
plain = records("tcat plain.mp4")
assert len(plain) == 3 and payloads(records("tcat art.mp4")) == payloads(plain)
data = bytearray(open("plain.mp4", "rb").read())
def shown(data, a, b, c, d):
    at = data.index(b"tkhd") + 44
    return records("tcat", data[:at] + struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16) + data[at + 20 :])
for ours, theirs in zip(shown(data, 0, 1, -1, 0), plain, strict=True):
    assert ours.tags["size"] == [120, 160]
    same(ours.array.reshape(3, 160, 120), np.rot90(theirs.array.reshape(3, 120, 160), -1, (1, 2)))

def planes(frame):
    width, height = frame.tags["size"]
    luma, chroma = np.split(frame.array, [width * height])
    return [luma.reshape(height, width), *chroma.reshape(2, height // 2, width // 2)]
(stored,) = records("tcat wide.mp4")
for matrix, turn, aspect, siting in (((-1, 0, 0, 1), np.fliplr, [4, 3], "center"), ((1, 0, 0, -1), np.flipud, [4, 3], "left"),
                                     ((0, 1, 1, 0), np.transpose, [3, 4], "center"), ((0, -1, 1, 0), np.rot90, [3, 4], "center")):
    (ours,) = shown(open("wide.mp4", "rb").read(), *matrix)
    assert (ours.tags["aspect"], ours.tags["siting"]) == (aspect, [siting]), ours.tags
    for got, plane in zip(planes(ours), planes(stored)):
        same(got, turn(plane))
END
}

@test "a change of size or pixel format, or a start between key frames, prints a warning" {
    card -frames:v 30 -g 10 -c:v libx264 -bf 0 a.ts
    card -frames:v 5 -s 80x60 -c:v libx264 -bf 0 -output_ts_offset 3 b.ts
    cat a.ts b.ts >both.ts
    fails 0 'warning: both.ts: the size changes to 80x60 at frame 30' tcat both.ts -o both.y4m
    equal "$(tinfo both.y4m | grep -c size=160,120)" 35
    card -frames:v 2 -pix_fmt yuv444p -c:v libx264 -bf 0 -output_ts_offset 3 c.ts
    cat a.ts c.ts >mixed.ts
    fails 0 'warning: mixed.ts: the pixels change to yuv444p at frame 30' tcat mixed.ts -o mixed.raw
    ffmpeg -v error -i mixed.ts -fps_mode passthrough -f rawvideo - | cmp - mixed.raw
    tail -c +$((188 * 22 + 1)) a.ts >late.ts
    fails 0 'warning: late.ts: ffmpeg read it, but said' tcat late.ts -o late.y4m
    equal "$(tinfo late.y4m | wc -l)" 20
}

@test "a video that is cut off or damaged is an error" {
    card -frames:v 40 -movflags faststart early.mp4 -frames:v 40 late.mp4 -frames:v 40 a.mkv \
        -frames:v 40 a.avi -frames:v 40 a.gif
    for file in early.mp4 late.mp4 a.mkv a.avi a.gif; do
        head -c $(($(stat -c %s $file) * 4 / 5)) $file >short
        fails 1 'short: .*cut off' tcat short -o out.tsr
        fails 1 'standard input: ' tcat -o out.tsr < <(cat short)
    done
    # Just after a frame, so that no frame is damaged.
    head -c "$(ffprobe -v error -show_entries packet=pos -of csv=p=0 early.mp4 | sed -n 30p)" early.mp4 >short
    fails 1 'cut off' tcat -o out.tsr < <(cat short)
    card -frames:v 20 -c:v mpeg2video a.ts
    { head -c $((188 * 9)) a.ts && tail -c +$((188 * 14 + 1)) a.ts; } >gap.ts
    fails 1 'gap.ts: found a damaged frame' tcat gap.ts -o out.tsr
    ffmpeg -v error -f lavfi -i sine -t 0.1 sound.m4a
    fails 1 'sound.m4a: found no video' tcat sound.m4a -o out.tsr
    fails 0 'gap.ts: found a damaged frame.*skipped' tcat --skip-bad gap.ts a.ts -o rest.tsr
    equal "$(tinfo rest.tsr | wc -l)" 20
    fails 1 'a program before this one failed' tcat -o out.tsr < <(tcat a.ts gap.ts --to mkv 2>/dev/null)
    [[ ! -e out.tsr ]]
}

@test "no file name or content makes FFmpeg open a connection, another file or a shell" {
    card -frames:v 2 -metadata title='n: 0 pts: 7 pts_time:7 fmt:gray sar:1/1 s:1x1 color_range:pc' clip.mkv
    py <<'END'
import os, shutil, socket, subprocess
from media import *
server = socket.create_server(("127.0.0.1", 0))
place = "127.0.0.1:%d" % server.getsockname()[1]
expected = ffmpeg_pixels("clip.mkv")
os.makedirs(f"http:/{place}")
for name in f"http://{place}/a.mkv", "concat:a", "-i", "a b;$(touch made)'%d.mkv":
    shutil.copy("clip.mkv", name)
    ours = subprocess.run(["tcat", "--to", "raw", "--", name], capture_output=True)
    assert ours.stdout == expected and not ours.stderr, name
run(f"tcat clip.mkv -o http://{place}/out.mp4")
assert os.path.exists(f"http:/{place}/out.mp4") and not os.path.exists("made")
for text in (f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{place}/a.ts\n#EXT-X-ENDLIST\n",
             "ffconcat version 1.0\nfile clip.mkv\n"):
    for head in b"", b"\0\0\0\x08ftyp", b"RIFF\0\0\0\0AVI \n":
        open("list.mp4", "wb").write(head + text.encode())
        refused("tcat list.mp4")

# A QuickTime file whose samples are in another file, which its data reference names.
test_card("-c:v mjpeg whole.mov", 2)
data = open("whole.mov", "rb").read()
def box(kind, body):
    return (len(body) + 8).to_bytes(4, "big") + kind + body
def replace_reference(data):
    if not data:
        return b""
    size, kind = int.from_bytes(data[:4], "big"), data[4:8]
    body = data[8:size]
    if kind in (b"moov", b"trak", b"mdia", b"minf", b"dinf"):
        body = replace_reference(body)
    if kind == b"dref":
        body = body[:8] + box(b"alis", bytes(134) + b"\0\1\0\1" + bytes(16) + b"\0\2\0\x0a:whole.mov\xff\xff\0\0")
    return box(kind, body) + replace_reference(data[size:])
open("reference.mov", "wb").write(replace_reference(data))
assert "found no frame" in refused("tcat reference.mov")
server.setblocking(False)
try:
    server.accept()
    assert False, "something connected"
except BlockingIOError:
    pass
END
}

@test "without FFmpeg's libraries the error names the package, and no file is skipped for it" {
    mkdir broken
    touch broken/libavformat.so.{59..63}
    printf '\x1a\x45\xdf\xa3' >clip.mkv
    fails 1 'clip.mkv: .*install the package libavformat[0-9]+' \
        env LD_LIBRARY_PATH="$PWD/broken" tcat --skip-bad clip.mkv clip.mkv
}

@test "a decoder that runs out of memory does not call the video damaged" {
    needs_plain_build
    ffmpeg -v error -f lavfi -i testsrc2=s=3840x2160 -frames:v 12 -pix_fmt yuv420p \
        -preset ultrafast -bf 2 -refs 8 large.mp4
    export MALLOC_ARENA_MAX=1
    decode_in() (ulimit -v $(($1 * 1024)) && tcat -j2 large.mp4 >/dev/null)

    megabytes=1000
    decode_in "$megabytes"
    while decode_in "$megabytes"; do megabytes=$((megabytes - 40)); done
    for less in 40 60; do
        fails 1 'out of memory' decode_in $((megabytes - less))
    done
}

@test "a header that lies about the size is refused before memory is spent" {
    needs_plain_build
    card -frames:v 2 -c:v ffv1 clip.avi
    py <<'END'
import struct
data = open("clip.avi", "rb").read()
open("lie.avi", "wb").write(data.replace(struct.pack("<2i", 160, 120), struct.pack("<2i", 16000, 16000)))
END
    within_megabytes 80 bash -c '! tcat lie.avi -o out.tsr 2>error'
    grep -q 'found frames of 16000x16000' error
}

@test "frames are tagged with their colours, HDR metadata, field order and duration" {
    local hdr='master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)'
    ffmpeg -v error -f lavfi -i testsrc=s=64x64:r=10:d=0.3 \
        -vf setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc \
        -pix_fmt yuv420p10le -c:v libx265 -x265-params "log-level=0:$hdr:max-cll=1000,400" hdr.mp4 \
        -vf setfield=tff -pix_fmt yuv420p -c:v mpeg2video -flags +ildct top.ts \
        -vf setfield=bff -pix_fmt yuv422p -c:v ffv1 bottom.mkv \
        -vf 'setpts=N*N' -fps_mode passthrough -c:v mjpeg plain.mov
    py <<'END'
from PIL import ImageCms
from media import *
for frame in records("tcat hdr.mp4"):
    assert {"primaries": ["bt2020"], "transfer": ["smpte2084"], "matrix": ["2020"], "duration": [10**8],
            "content-light": [1000, 400]}.items() <= frame.tags.items(), frame.tags
    assert np.allclose(frame.tags["mastering-display"], [.68, .32, .265, .69, .15, .06, .3127, .329, .005, 1000])
assert tag_of(records("tcat top.ts bottom.mkv"), "field-order") == ["top"] * 3 + ["bottom"] * 3
plain = records("tcat plain.mov")
assert tag_of(plain, "duration")[:2] == [10**8, 3 * 10**8]
assert not {"primaries", "transfer", "field-order", "icc", "sound-packets"} & plain[0].tags.keys()

profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ffmpeg("-f image2pipe -i - -c copy profile.mov", pillow_bytes(photo(16, 16), "JPEG", icc_profile=profile))
assert records("tcat profile.mov")[0].tags["icc"] == profile
END
}

@test "alpha is read from WebM and ProRes, and a matrix that tsr lacks is converted" {
    py <<'END'
from media import *
color = [200, 40, 90, 127]
matrix = "-vf scale=out_color_matrix=bt709,setparams=colorspace=bt709"
ffmpeg(f"-f rawvideo -pix_fmt rgba -s 16x16 -i - {matrix} -pix_fmt yuva420p -c:v vp9 nine.webm "
       "-pix_fmt yuva420p -c:v vp8 -auto-alt-ref 0 eight.webm "
       f"{matrix} -pix_fmt yuva444p10le -c:v prores_ks deep.mov", bytes(color * 256))
for frame, top in zip(records("tcat nine.webm eight.webm deep.mov"), (255, 255, 65535), strict=True):
    assert frame.tags["pixfmt"] == ["rgba"] and abs(frame.array * (255 / top) - color).max() <= 3, frame.array[0, 0]

r, g, b = np.array(color[:3]) / 255
def ycbcr(red, blue):
    y = red * r + (1 - red - blue) * g + blue * b
    return [16 + 219 * y, 128 + 112 * (b - y) / (1 - blue), 128 + 112 * (r - y) / (1 - red)]
given = {"smpte240m": ycbcr(0.212, 0.087), "fcc": ycbcr(0.3, 0.11),
         "ycgco": [16 + 219 * (g / 2 + (r + b) / 4), 128 + 219 * (g / 2 - (r + b) / 4), 128 + 219 * (r - b) / 2]}
ffmpeg("-f rawvideo -pix_fmt yuv420p -s 4x4 -i - " +
       " ".join(f"-vf 'select=eq(n\\,{n}),setparams=colorspace={name}' -fps_mode passthrough -c:v ffv1 {name}.mkv"
                for n, name in enumerate(given)),
       np.repeat(np.round(list(given.values())), [16, 4, 4], 1).astype("u1").tobytes())
for name in given:
    done = attempt(f"tcat {name}.mkv")
    (frame,) = tsr.read(done.stdout)
    assert f"matrix is {name}".encode() in done.stderr and frame.tags["matrix"] == ["709"]
    assert abs(frame.array - np.repeat(ycbcr(0.2126, 0.0722), [16, 4, 4])).max() <= 1.2, (name, frame.array)
END
}

@test "frames carry every packet of every sound track, and a slice those of its range" {
    ffmpeg -v error -f lavfi -i testsrc=s=32x32:r=10:d=4 -f lavfi -i sine=r=8000:d=5 -map 0 -map 1 -map 1 \
        -vf setpts=PTS+5 -fps_mode passthrough -g 10 -c:a:0 aac -c:a:1 pcm_s16le -metadata:s:a:1 language=fra clip.mov
    py <<'END'
from media import *
whole = run("tcat clip.mov")
frames = tsr.read(whole)
aac, pcm = sound_tracks(frames)
assert frames[0].tags["time"] == [5 * 10**8] and len(frames) == 40
assert aac.tags["encoded-as"] == ["aac"] and aac.tags["packet-sampling"] == [8000, 1] and aac.tags["packet-setup"]
assert pcm.tags["encoded-as"] == ["pcm_s16le"] and pcm.tags["packet-language"] == ["fra"]
ffmpeg("-i clip.mov -map 0:1 -c copy -f data aac -map 0:2 -c copy -f data pcm")
samples = open("pcm", "rb").read()
assert aac.data == open("aac", "rb").read() and pcm.data == samples and len(samples) == 5 * 16000
assert aac.packets[:2, 1].tolist() == [-1024, 0] and aac.packets[0, 4] == 3

for options, start, end in (("--time 1.55:3", 1.6, 3), ("--time 1:4 --every 1.3", 1, 4), ("--records 10:30:7", 1.5, 3.5),
                            ("--every 3", 0, 5), ("--records=-8:", 3.7, 5)):
    got = run(f"tslice {options} clip.mov")
    assert got == run(f"tslice {options}", whole), options
    pcm = sound_tracks(tsr.read(got))[1]
    _, times, _, durations, flags = pcm.packets.T
    played = flags & 2 == 0
    assert times[played][0] <= start * 8000 < (times + durations)[played][0], options
    assert times[0] <= max(0, start - 0.2) * 8000 and times[-1] + durations[-1] == end * 8000, options
    assert samples[2 * times[0] :].startswith(pcm.data), options
done = attempt("tslice --records ::-1", whole)
assert b"sound is dropped" in done.stderr and not sound_tracks(tsr.read(done.stdout))
assert not sound_tracks(records("vmotion clip.mov"))
END
}

@test "sound that is too long for a tag becomes records, which stop no tool" {
    ffmpeg -v error -f lavfi -i testsrc=s=32x32:r=10:d=0.3 -f lavfi -i anullsrc=r=192000:cl=7.1:d=3 \
        -c:v ffv1 -c:a pcm_f32le clip.mkv
    py <<'END'
from media import *
whole = run("tcat clip.mkv")
assert len(sound_tracks(tsr.read(whole))[0].data) == 3 * 192000 * 8 * 4
assert len(run("tcat clip.mkv --to raw")) == len(run("tcat --to raw", whole)) == 3 * 32 * 32 * 3
assert len(records("vmotion --mode diff clip.mkv")) == 2
assert "some sound is dropped" in refused("iscale --factor 0.5 clip.mkv", status=0)
END
}

@test "a slice of a file has exactly the frames of decoding it all, and decodes no others" {
    local x264=(-c:v libx264 -preset veryfast -x264-params)
    ffmpeg -v error -f lavfi -i testsrc2=s=64x48:r=25:d=12,format=yuv420p \
        "${x264[@]}" open-gop=1:keyint=20:scenecut=0:b-adapt=0 open.mp4 \
        "${x264[@]}" intra-refresh=1:keyint=20 refresh.mp4 \
        -vf "select='lt(t,5)+not(mod(n,4))'" -fps_mode vfr "${x264[@]}" keyint=20 variable.mkv \
        -c:v libvpx -deadline realtime -g 20 clip.webm -c:v mpeg2video -bf 2 clip.ts -c:v mpeg4 -q 2 clip.avi
    ffmpeg -v error -ss 1.3 -i open.mp4 -c copy edited.mp4
    py <<'END'
from media import *
def chosen(frames, start, end, period):
    frames = [each for each in frames if start * 10**9 <= each.tags["time"][0] < end * 10**9]
    ticks = [(each.tags["time"][0] - start * 10**9) // period for each in frames]
    return [each for n, each in enumerate(frames) if n == 0 or ticks[n] != ticks[n - 1]]
def check(options, name, expected):
    got = records(f"tslice {options} {name}")
    assert expected and [each.tags for each in got] == [each.tags for each in expected], (options, name)
    assert payloads(got) == payloads(expected), (options, name)

for name in "open.mp4", "refresh.mp4", "variable.mkv", "clip.webm", "clip.ts", "clip.avi", "edited.mp4":
    frames = records(f"tcat {name}")
    check("--time 0:09.5-0:10", name, chosen(frames, 9.5, 10, 1))
    check("--time 1: --every 3.1", name, chosen(frames, 1, 99, 31 * 10**8))
    check("--records 1::164", name, frames[1::164])
    if name == "open.mp4":
        check("--records=-3:", name, frames[-3:])
        check("--records 290:600:250", f"{name} {name}", (frames * 2)[290:600:250])
    if name in ("open.mp4", "clip.ts"):
        data = bytearray(open(name, "rb").read())
        at = len(data) // 3 // 188 * 188
        for offset in range(at, at + 188 * 8, 188):
            if b"\0\0\1\0" not in data[offset : offset + 188]:  # with which a frame of MPEG-2 begins
                data[offset + 60 : offset + 180] = b"\xff" * 120
        open(name, "wb").write(data)
        assert "damage" in refused(f"tcat {name}")
        check("--time 9.5:10", name, chosen(frames, 9.5, 10, 1))
        check("--time :1", name, frames[:25])
END
}
