#!/usr/bin/env bats
# Y4M, and video through ffmpeg.

load lib/common

card() {
    ffmpeg -v error -f lavfi -i testsrc=s=160x120:r=10 -pix_fmt yuv420p "$@"
}

# Puts a script before ffmpeg on the PATH. $REAL is the real one.
stand_in() {
    mkdir -p bin
    printf '#!/bin/bash\nREAL=%q\n%s\n' "$(PATH=${PATH#"$PWD/bin:"} command -v ffmpeg)" "$1" >bin/ffmpeg
    chmod +x bin/ffmpeg
    PATH=$PWD/bin:${PATH#"$PWD/bin:"}
}

@test "real videos give the frames of ffmpeg" {
    needs_data
    for file in "$DATA"/y4m/*.y4m "$DATA"/*/*.mp4; do
        tcat "$file" --to raw | cmp - \
            <(ffmpeg -nostdin -v error -i "$file" -fps_mode passthrough -f rawvideo -)
    done
}

@test "Y4M: header variants are read, with the right tags" {
    py <<'END'
from media import *
def read(header, size, frames=2, mark=b"FRAME\n"):
    data = b"YUV4MPEG2 " + header + b"\n" + b"".join(mark + bytes([n]) * size for n in range(frames))
    open("clip.y4m", "wb").write(data)
    got = records("tcat clip.y4m")
    assert payloads(got) == payloads(records("tcat", data)) == b"".join(bytes([n]) * size for n in range(frames))
    return got[-1].tags if got else None

assert read(b"W19 H19 F30000:1001", 561) == {
    "camera": ["clip"], "frame": [1], "time": [33366667], "rate": [30000, 1001], "size": [19, 19],
    "pixfmt": ["yuv420p"], "siting": ["center"], "source": ["clip.y4m"]}
assert read(b"W176 H144 F15:1 Ip A128:117", 38016)["aspect"] == [128, 117]
assert "time" not in read(b"H2  W2 F0:0 I? X" + b"y" * 500, 6, mark=b"FRAME Itp? Xa=b\n")
assert "range" not in read(b"W2 H2 C420jpeg", 6)
assert read(b"W2 H2 C420mpeg2 XCOLORRANGE=FULL", 6)["range"] == ["full"]
assert read(b"W3 H3 C420p10", 34)["pixfmt"] == ["yuv420p10"]
assert read(b"W3 H1 Cmono12", 6)["pixfmt"] == ["gray12"]
assert read(b"W2 H2", 6, frames=0) is None
joined = b"YUV4MPEG2 W1 H1 F10:1 Cmono\nFRAME\naFRAME\nbYUV4MPEG2 W1 H1 F50:1 Cmono\nFRAME\ncFRAME\nd"
assert tag_of(records("tcat", joined), "time") == [n * 10**7 for n in (0, 10, 20, 22)]
END
}

@test "truncated or invalid Y4M is an error" {
    py <<'END'
whole = b"YUV4MPEG2 W2 H2 F1:1\nFRAME\n123456FRAME\n123456"
cases = [(whole[:size], "cut off") for size in (12, 23, 27, 30, 35, len(whole) - 1)]
cases += [(b"YUV4MPEG2 " + header + b"\n", complaint) for header, complaint in (
    (b"W2", "without W and H"), (b"W0 H2", '"W0"'), (b"W2 H-2", '"H-2"'), (b"W2 H2 F25", "ratio"),
    (b"W99999999999999999999 H2", "side"), (b"W2 H2 C411", '"411"'), (b"W2 H2 C420p11", "420p11"),
    (b"W2 H2 X" + b"x" * 70000, "no end"))]
for data, complaint in cases + [(whole + b"7", "expected FRAME")]:
    open("bad", "wb").write(data)
    assert complaint in refused("tcat bad -o a.tsr"), data
    assert complaint in refused("tcat -o a.tsr", data), data
END
    equal "$(ls)" bad
}

@test "Y4M of every sampling goes to and from ffmpeg unchanged" {
    py <<'END'
from media import *
formats = "gray gray10 gray16 yuv420p yuv422p yuv444p yuv420p10 yuv422p12 yuv444p16".split()
test_card(" ".join(f"-frames:v 2 -strict -1 -pix_fmt {each} {each}.y4m" for each in formats), 2, "20x19")
for each in formats:
    run(f"tcat {each}.y4m -o ours.y4m")
    theirs, ours = records(f"tcat < {each}.y4m"), records("tcat < ours.y4m")
    assert ours[1].tags == theirs[1].tags and tag_of(ours, "pixfmt")[0] == each.replace("gray16", "gray")
    assert ffmpeg_pixels("ours.y4m") == payloads(theirs) == payloads(ours)
END
}

@test "Y4M that we write keeps rate, siting and an unusual matrix, and refuses what it cannot hold" {
    py <<'END'
def frame(size=2, **tags):
    tags = {"pixfmt": ["yuv420p"], "size": [size, size], **tags}
    return tsr.Record(np.zeros(size * size * 3 // 2, "u1"), tags)
def header(options, record):
    return run(f"tcat --to y4m {options}", tsr.write(record)).split(b"\n")[0]
assert header("", frame(matrix=["601"])) == b"YUV4MPEG2 W2 H2 F25:1 Ip A0:0 C420jpeg"
assert b" F2997:100 " in header("--fps 29.97", frame(rate=[10, 1]))
assert b" F24000:1001 " in header("--fps 24000/1001", frame())
tags = {"matrix": ["709"], "range": ["full"], "siting": ["left"], "rate": [5, 2], "aspect": [4, 3]}
assert tags.items() <= records("tcat --to y4m | tcat", tsr.write(frame(**tags)))[0].tags.items()
for stream, complaint in (([np.zeros((2, 2, 3), "u1")], "icolor"), ([np.zeros((2, 2))], "--dtype"),
                          ([frame(), frame(4)], "4x4 u8 yuv420p after 2x2"), ([], "no frame"),
                          ([frame(), frame(range=["full"])], "range")):
    assert complaint in refused("tcat -o a.y4m", tsr.write(*stream))
for rate in "0", "-3", "1/0", "fast":
    assert "frames a second" in refused(f"tcat --fps {rate}", status=2)
END
}

@test "a live Y4M frame comes out before the next goes in" {
    mkfifo live
    tcat live --to raw >out &
    exec 7>live
    printf 'YUV4MPEG2 W2 H2\nFRAME\n123456' >&7
    eventually grep -q 123456 out
    exec 7>&-
    wait $!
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

test_card("-pix_fmt yuv444p -c:v ffv1 -colorspace ycgco other.mkv", 2, "33x17")
assert "matrix is ycgco" in refused("tcat other.mkv", status=0)
END
}

@test "a rotated video is read upright, and sound and cover art are ignored" {
    ffmpeg -v error -f lavfi -i sine -f lavfi -i testsrc=s=160x120:r=10 -t 0.3 plain.mp4
    tgen ones 300x300 --dtype u8 -o cover.png
    ffmpeg -v error -i cover.png -i plain.mp4 -map 0 -map 1 -c copy -disposition:0 attached_pic art.mp4
    py <<'END'
import struct
from media import *
plain = records("tcat plain.mp4")
assert len(plain) == 3 and payloads(records("tcat art.mp4")) == payloads(plain)
data = bytearray(open("plain.mp4", "rb").read())
at = data.index(b"tkhd") + 44
data[at : at + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
open("turned.mp4", "wb").write(data)
for ours, theirs in zip(records("tcat turned.mp4"), plain, strict=True):
    assert ours.tags["size"] == [120, 160]
    same(ours.array.reshape(3, 160, 120), np.rot90(theirs.array.reshape(3, 120, 160), -1, (1, 2)))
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
    [[ ! -e out.tsr ]]
}

@test "an ffmpeg that is missing, dies or fails is an error, however many frames it decoded" {
    card -frames:v 4 clip.mp4
    tcat clip.mp4 -o clip.tsr
    fails 1 'clip.mp4: .*needs the ffmpeg program' env PATH="$BUILD/bin" tcat clip.mp4
    fails 1 'out.mp4: .*needs the ffmpeg program' env PATH="$BUILD/bin" tcat clip.tsr -o out.mp4
    # shellcheck disable=SC2016
    for bytes in 0 28800 30000 115200; do
        stand_in '"$REAL" "$@" | head -c '$bytes'; kill -KILL $$'
        fails 1 'ffmpeg died of signal 9' tcat clip.mp4 -o out.tsr
    done
    # shellcheck disable=SC2016
    stand_in '"$REAL" "$@"; exit 3'
    fails 1 'ffmpeg failed with status 3' tcat clip.mp4 -o out.tsr
    fails 1 'out.mp4: ffmpeg failed with status 3' tcat clip.tsr -o out.mp4
    # shellcheck disable=SC2016
    stand_in '"$REAL" "$@" >all; head -c 28800 all; rm all'
    fails 1 'described 4 frames' tcat clip.mp4 -o out.tsr
    equal "$(echo ./*)" './bin ./clip.mp4 ./clip.tsr'
}

@test "no file name or content makes ffmpeg open a connection, another file or a shell" {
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
server.setblocking(False)
try:
    server.accept()
    assert False, "something connected"
except BlockingIOError:
    pass
END
}

@test "video that we write losslessly is read back equal, in every pixel format" {
    py <<'END'
from media import *
def frames(name, size, dtype, top):
    tags = {"pixfmt": [name], **({"size": [22, 14]} if len(size) == 1 else {})}
    return [tsr.Record(np.random.default_rng(n).integers(0, top, size, dtype), tags) for n in range(3)]
for name, theirs, size, bits in (
        ("gray", "gray", (14, 22), 8), ("gray", "gray16le", (14, 22), 16),
        ("graya", "ya8", (14, 22, 2), 8), ("rgb", "rgb24", (14, 22, 3), 8),
        ("bgra", "bgra", (14, 22, 4), 8), ("rgb", "rgb48le", (14, 22, 3), 16),
        ("rgba", "rgba64le", (14, 22, 4), 16), ("nv12", "nv12", (462,), 8),
        ("yuv422p", "yuv422p", (616,), 8), ("yuv420p10", "yuv420p10le", (462,), 10),
        ("yuv444p12", "yuv444p12le", (924,), 12)):
    given = frames(name, size, "u1" if bits == 8 else "u2", 1 << bits)
    run("tcat --codec ffv1 -o a.mkv", tsr.write(*given))
    assert ffmpeg_pixels("a.mkv", f"-pix_fmt {theirs}") == payloads(given), theirs
tags = {"matrix": ["709"], "range": ["full"], "siting": ["topleft"], "rate": [30000, 1001], "aspect": [4, 3]}
given = [tsr.Record(each.array, {**each.tags, **tags}) for each in frames("yuv420p", (462,), "u1", 256)]
back = records("tcat --crf 0 -o a.mp4 >&2 && tcat a.mp4", tsr.write(*given))
assert payloads(back) == payloads(given) and tags.items() <= back[0].tags.items(), back[0].tags
END
}

@test "RGB becomes video that players support, in the right colours, in a file or a pipe" {
    py <<'END'
from media import *
def check(command, height, width, layout):
    given = np.zeros((4, height, width, 3), "u1") + np.array([200, 40, 90], "u1")
    run(f"tcat --unstack --fps 20 {command}", tsr.write(given))
    path = command.split()[-1]
    back = np.frombuffer(ffmpeg_pixels(path, "-pix_fmt rgb24"), "u1").reshape(given.shape)
    assert np.abs(back.astype(int) - given).max() <= 4, (command, back[0, 0, 0])
    assert ffprobe(path, "stream=pix_fmt,r_frame_rate") == [layout, "20/1"], command
for command in "-o a.mp4", "-o a.mov", "-o a.avi", "-o a.webm", "--to mp4 | cat > b.mp4":
    check(command, 48, 64, "yuv420p")
check("-o a.mkv", 720, 32, "yuv420p")
check("-o a.mp4", 47, 63, "yuv444p")
check("-o a.gif", 47, 63, "bgra")
assert run("cat a.gif | tcat --to raw") == ffmpeg_pixels("a.gif", "-pix_fmt rgba")
END
}

@test "colours and times that an encoder cannot keep are converted, or print a warning" {
    py <<'END'
red = np.repeat(np.array([63, 102, 240], "u1"), 16 * 16)
tags = {"pixfmt": ["yuv444p"], "size": [16, 16], "matrix": ["709"], "rate": [10, 1]}
clip = tsr.write(*[tsr.Record(red, {**tags, "time": [i * 10**7]}) for i in range(4)])
run("tcat --fps 10 --codec libx264rgb -o rgb.mp4", clip)
assert abs(records("tcat rgb.mp4")[0].array.astype(int) - [255, 0, 0]).max() <= 3
done = attempt("tcat --codec mjpeg -o old.avi", clip)
assert done.returncode == 0 and b"--matrix 601" in done.stderr and b"shown late" in done.stderr
END
}

@test "a video replaces its file only on success, and ffmpeg's reason is given" {
    card -frames:v 20 clip.y4m
    echo old >out.mp4
    head -c 300000 clip.y4m | fails 1 'cut off' tcat -o out.mp4
    fails 1 'out.mp4: ffmpeg failed: Unknown encoder' tcat clip.y4m --codec nosuch -o out.mp4
    fails 2 'expected an encoder' tcat clip.y4m --codec 'ffv1 x.mkv' -o out.mp4
    fails 1 'No space left' tcat clip.y4m --to mkv -o /dev/full
    equal "$(cat out.mp4)" old

    mkfifo live
    tcat live -o out.mp4 &
    exec 7>live
    cat clip.y4m >&7
    eventually pgrep -P $! ffmpeg
    kill -TERM $!
    wait $! || equal $? 143
    exec 7>&-
    equal "$(cat out.mp4)" old
    equal "$(ls -A)" $'clip.y4m\nlive\nout.mp4'

    tcat clip.y4m -o out.mp4
    tcat out.mp4 -o out.mp4
    equal "$(tinfo out.mp4 | wc -l)" 20
}

@test "a closed pipe ends reading and writing quietly" {
    card -frames:v 200 -c:v ffv1 clip.mkv
    for options in '' '--to mkv --codec rawvideo'; do
        # shellcheck disable=SC2002,SC2086
        { cat clip.mkv | tcat $options 2>>errors || equal $? 141; } | head -c 1 >/dev/null
    done
    equal "$(cat errors)" ''
}

@test "memory does not grow with the frames" {
    needs_plain_build
    tgen zeros 1080x1920 --dtype u8 --records 60 -o clip.y4m
    within_megabytes 12 tcat clip.y4m -o copy.y4m
    cmp clip.y4m copy.y4m
}
