#!/usr/bin/env bats
# Y4M in both directions, and the writing of compressed video.

load lib/common

card() {
    ffmpeg -v error -f lavfi -i testsrc=s=160x120:r=10 -pix_fmt yuv420p "$@"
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

@test "Y4M keeps interlacing and HDR in lines that ffmpeg reads" {
    py <<'END'
from media import *
from video_output import *
for letter, order in ("t", "top"), ("b", "bottom"):
    given = f"YUV4MPEG2 W2 H2 F25:1 I{letter} A1:1 C420jpeg\nFRAME\n123456".encode()
    assert run("tcat --to y4m", given) == given and records("tcat", given)[0].tags["field-order"] == [order]
mixed = b"YUV4MPEG2 W1 H1 Im Cmono\nFRAME Itii\naFRAME I1pp\nbFRAME Ibii\nc"
assert tag_of(records("tcat", mixed), "field-order") == ["top", None, "bottom"]

given = yuv_frames(2, "yuv420p10", rate=[60000, 1001], aspect=[128, 117], **HDR10)
assert "other programs ignore the primaries" in warned("tcat -o hdr.y4m", tsr.write(*given))
assert given[1].tags.items() <= records("tcat hdr.y4m")[1].tags.items()
assert ffmpeg_pixels("hdr.y4m") == payloads(given)
usual = run("tcat --to y4m", tsr.write(*yuv_frames(1, primaries=["bt709"], transfer=["bt709"])))
assert b" XCICP=1:1\nFRAME\n" in usual
END
}

@test "Y4M and AVI keep times by repeating frames, and Y4M has the rate of chosen frames" {
    py <<'END'
from media import *
from video_output import *
def written(frames, options="", check=run):
    check(f"tcat {options} -o out.y4m", tsr.write(*frames))
    back = records("tcat out.y4m")
    return back[0].tags["rate"], [int(each.array[0]) for each in back]
def numbered(numbers, rate=10, **more):
    return [tsr.Record(np.full(3, n, "u1"), {"pixfmt": ["yuv444p"], "size": [1, 1],
            "frame": [n], "time": [n * 10**9 // rate], "rate": [rate, 1], **more}) for n in numbers]
def at(times, **tags):
    return [tsr.Record(each.array, {**each.tags, "time": [time * 10**6], **tags})
            for each, time in zip(numbered(range(len(times))), times)]
assert written(at([0, 100, 400, 500])) == ([10, 1], [0, 1, 1, 1, 2, 3])
assert written(at([0, 100, 400, 500]), "--fps 10") == ([10, 1], [0, 1, 2, 3])
assert written(at([0, 151, 249, 351])) == ([10, 1], [0, 0, 1, 2, 3])
assert written(at([0, 100], duration=[3 * 10**8])) == ([10, 1], [0, 1, 1, 1])
assert written(at([0, 100, 110, 120, 400]), check=warned) == ([10, 1], [0, 1, 3, 3, 4])
assert written(numbered(range(70, 74))) == ([10, 1], [70, 71, 72, 73])
assert written(numbered(range(3, 60, 4)) * 2) == ([5, 2], list(range(3, 60, 4)) * 2)
tenths = [(5 * n + 1) // 2 for n in range(30)]
assert written(numbered(tenths, 25)) == ([10, 1], tenths)
assert written(numbered([0, 4, 5])) == ([10, 1], [0, 0, 0, 0, 4, 5])
assert "copies of a frame" in refused("tcat -o out.y4m", tsr.write(*at([0, 10**9])))

# A frame is repeated from the input, from memory, or from the output.
big = [tsr.Record(np.full((400, 400), n, "u1"), {"time": [time * 10**8], "rate": [10, 1]})
       for n, time in enumerate([0, 1, 4])]
open("big.tsr", "wb").write(tsr.write(*big))
expected = payloads([big[n] for n in (0, 1, 1, 1, 2)])
for command in "tcat big.tsr --to y4m", "cat big.tsr | tcat --to y4m", "tcat big.tsr -o big.y4m | cat; cat big.y4m":
    assert payloads(records("tcat", run(command))) == expected, command
run("tcat big.tsr --codec ffv1 -o big.avi")
assert ffmpeg_pixels("big.avi") == expected
END
}

@test "Y4M does not change the times of a variable rate" {
    ffmpeg -v error -f lavfi -i testsrc2=s=64x64:r=60:d=4 -vf "select='lt(t,2)+not(mod(n,6))'" \
        -fps_mode vfr -pix_fmt yuv420p -preset ultrafast v.mp4
    py <<'END'
from media import *
given, back = records("tcat v.mp4"), records("tcat v.mp4 --to y4m | tcat")
shown = {each.tags["time"][0]: each.array for each in back}
assert all(np.array_equal(shown[each.tags["time"][0]], each.array) for each in given)
END
}

@test "frames keep their times and the last its duration, and further sources are appended" {
    card -vf "setpts='if(lt(N,5),N,3*N-10)'" -frames:v 12 -fps_mode passthrough vfr.mp4
    py <<'END'
from media import *
from video_output import *
times = [(n if n < 5 else 3 * n - 10) * 10**8 for n in range(12)]
def written(command, data=b""):
    run(f"tcat {command}", data)
    found = probe(command.split()[-1])
    return sorted(round(float(each["pts_time"]) * 1e9) for each in found["packets"]), float(found["format"]["duration"])
last = records("tcat vfr.mp4")[-1].tags["duration"][0]
assert written("vfr.mp4 vfr.mp4 -o out.mp4")[0] == times + [time + times[-1] + last for time in times]
assert written("vfr.mp4 --fps 50 -o out.mp4")[0] == [n * 2 * 10**7 for n in range(12)]

times = [n * 10**7 for n in (0, 2, 4, 6, 8, 13, 50, 52, 97, 150)]
given = [tsr.Record(each.array, {**each.tags, "time": [time + 7 * 10**9], "duration": [9 * 10**8]})
         for each, time in zip(yuv_frames(10, rate=[10, 1], noise=False), times)]
for name in "a.mp4", "a.mkv", "a.webm", "a.gif":
    assert written(f"-o {name}", tsr.write(*given)) == (times, 2.4), name
fast = tsr.write(*yuv_frames(10, rate=[100, 1]))
assert "50 frames a second" in warned("tcat -o a.gif", fast)
assert [each["pts"] for each in probe("a.gif")["packets"]] == [0, 2, 4, 6, 8]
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
def check(command, height, width, layout, grown=0):
    given = np.zeros((4, height, width, 3), "u1") + np.array([200, 40, 90], "u1")
    run(f"tcat --unstack --fps 20 {command}", tsr.write(given))
    path = command.split()[-1]
    back = np.frombuffer(ffmpeg_pixels(path, "-pix_fmt rgb24"), "u1").reshape(4, height + grown, width + grown, 3)
    assert np.abs(back.astype(int) - given[0, 0, 0]).max() <= 4, (command, back[0, 0, 0])
    assert ffprobe(path, "stream=pix_fmt,r_frame_rate") == [layout, "20/1"], command
for command in "-o a.mp4", "-o a.mov", "-o a.avi", "-o a.webm", "--to mp4 | cat > b.mp4":
    check(command, 48, 64, "yuv420p")
check("-o a.mkv", 720, 32, "yuv420p")
check("-o a.mp4", 47, 63, "yuv420p", grown=1)
check("-o a.gif", 47, 63, "bgra")
data = open("a.mp4", "rb").read()
assert data.index(b"moov") < data.index(b"mdat") and b"moof" not in data and b"moof" in open("b.mp4", "rb").read()
assert run("cat a.gif | tcat --to raw") == ffmpeg_pixels("a.gif", "-pix_fmt rgba")
END
}

@test "4:2:0 of an odd size stays 4:2:0, with its last row and column repeated" {
    ffmpeg -v error -f lavfi -i testsrc=s=320x180 -frames:v 2 -pix_fmt yuv420p in.y4m
    iscale --size x120 in.y4m -o out.mp4
    py <<'END'
from media import *
from video_output import *
assert probe("out.mp4")["streams"][0]["pix_fmt"] == "yuv420p"
planes = np.random.default_rng(0).integers(0, 256, 15 * 9 + 2 * 8 * 5, "u1")
run("tcat --crf 0 -o odd.mp4", tsr.write(tsr.Record(planes, {"pixfmt": ["yuv420p"], "size": [15, 9]})))
luma = np.pad(planes[: 15 * 9].reshape(9, 15), (0, 1), "edge")
assert ffmpeg_pixels("odd.mp4") == luma.tobytes() + planes[15 * 9 :].tobytes()
END
}

@test "HDR, pixel aspect and field order are stated, and no encoder prints" {
    py <<'END'
from fractions import Fraction
from media import *
from video_output import *
given = yuv_frames(2, "yuv420p10", 64, aspect=[3, 2], **HDR10)
for options in "-o a.mp4", "-o a.webm", "--codec libx265 -o a.mov", "--codec ffv1 -o a.mkv", "--codec libsvtav1 -o b.mkv":
    # x265 3.5 never frees its own copy of its parameters.
    prefix = "env LSAN_OPTIONS=detect_leaks=0" if "x265" in options else ""
    run(f"{prefix} tcat {options}", tsr.write(*given))
    (stream,) = probe(options.split()[-1])["streams"]
    assert [stream[key] for key in ("pix_fmt", "color_space", "color_primaries", "color_transfer", "sample_aspect_ratio")] \
        == ["yuv420p10le", "bt2020nc", "bt2020", "smpte2084", "3:2"], (options, stream)
    side = {key: value for each in stream["side_data_list"] for key, value in each.items()}
    values = [float(Fraction(side[key])) for key in ("red_x", "green_y", "max_luminance", "max_content", "max_average")]
    assert np.allclose(values, [0.708, 0.797, 1000, 900, 300], 1e-4), (options, side)
for options, order in ("-o a.mp4", "top"), ("-o a.mp4", "bottom"), ("--codec ffv1 -o a.mkv", "bottom"):
    run(f"tcat {options}", tsr.write(*yuv_frames(2, size=18, **{"field-order": [order]})))
    assert ffprobe(options.split()[-1], "frame=interlaced_frame,top_field_first")[:2] == ["1", str(int(order == "top"))]
assert "interlaced" in warned("tcat -o a.webm", tsr.write(*yuv_frames(1, **{"field-order": ["top"]})))
assert "primaries or transfer" in refused("tcat -o a.mp4", tsr.write(given[0], *yuv_frames(1, "yuv420p10", 64, matrix=["2020"])))
END
}

@test "colours that an encoder cannot state are converted, or print a warning if it is lossless" {
    py <<'END'
from media import *
from video_output import *
red = np.repeat(np.array([63, 102, 240], "u1"), 16 * 16)
clip = tsr.write(*[tsr.Record(red, {"pixfmt": ["yuv444p"], "size": [16, 16], "matrix": ["709"]})] * 4)
names = {"rgb.mp4": "libx264rgb", "jpeg.avi": "mjpeg", "vp8.webm": "libvpx", "old.avi": "mpeg4", "a.gif": "gif"}
for name, codec in names.items():
    run(f"tcat --codec {codec} -o {name}", clip)
for name, pixels in zip(names, decoded(names, "rgb24")):
    assert abs(pixels.reshape(-1, 3) - [255, 0, 0]).max() <= 3, (name, pixels[:3])
assert "--matrix 601" in warned("tcat --codec ffv1 -o a.avi", clip)

# The white of HDR, 203 cd/m^2, is 58% of the signal. Shown as it is coded, it would be grey.
white = tsr.Record(np.repeat(np.array([573, 512, 512], "u2"), 16 * 16),
                   {"pixfmt": ["yuv444p10"], "size": [16, 16], "aspect": [3, 2], **HDR10})
run("tcat -o hdr.gif", tsr.write(white))
shown = pillow_read(open("hdr.gif", "rb").read(), "RGB")
assert shown.shape == (16, 24, 3) and shown.min() > 200, shown[0, 0]
assert "u8 or u16" in refused("tcat -o a.mp4", tsr.write(np.full((4, 4, 3), 200.0)))
END
}

@test "alpha is kept where the codec has it, and otherwise shows the background" {
    py <<'END'
from media import *
from video_output import *
given = tsr.write(np.zeros((16, 16, 4), "u1") + np.array([200, 40, 90, 102], "u1"))
for options in "-o a.webm", "--codec prores_ks -o a.mov", "--codec qtrle -o b.mov", "-o a.mp4", "--background 0000ff -o b.mp4":
    run(f"tcat {options}", given)
expected = {"-c:v libvpx-vp9 -i a.webm": [200, 40, 90, 102], "a.mov": [200, 40, 90, 102], "b.mov": [200, 40, 90, 102],
            "a.mp4": [233, 169, 189, 255], "b.mp4": [80, 16, 189, 255]}
for name, pixels in zip(expected, decoded(expected, "rgba")):
    assert abs(pixels.reshape(-1, 4) - expected[name]).max() <= 4, (name, pixels[:4])
END
}

@test "GIF keeps few colours exactly, dithers many, and clears a frame before a transparent one" {
    py <<'END'
from PIL import Image, ImageSequence
from media import *
from video_output import *
def shown(frames):
    run("tcat -o a.gif", tsr.write(*frames))
    return [np.asarray(each.convert("RGBA")).astype(int) for each in ImageSequence.Iterator(Image.open("a.gif"))]
colors = np.random.default_rng(0).integers(0, 256, (16, 16, 3), "u1")
frames = [colors // 64, colors, colors[::-1] // 2, colors // 64]
assert all(np.array_equal(got[..., :3], each) for got, each in zip(shown(frames), frames, strict=True))

smooth = photo(96, 128)
error = shown([smooth])[0][..., :3] - smooth
theirs = np.asarray(Image.fromarray(smooth).quantize().convert("RGB")).astype(int) - smooth
blurred = lambda each: each.reshape(24, 4, 32, 4, 3).mean((1, 3))
assert blurred(error).std() < blurred(theirs).std() and error.std() < 1.5 * theirs.std(), (error.std(), theirs.std())

frames = np.full((2, 8, 8, 4), 255, "u1")
frames[1, :4, :, 3] = 0
run("tcat -o a.gif", tsr.write(*frames))
same(decoded(["a.gif"], "rgba")[0].reshape(frames.shape)[..., 3].astype("u1"), frames[..., 3])
END
}

@test "sound is copied where the container allows, else encoded, and stays in step" {
    py <<'END'
from media import *
from video_output import *
make_clips({"aac.mp4": "", "opus.mp4": "-c:a libopus", "pcm.mov": "-c:a pcm_s16le", "aac.ts": "-c:v libx264 -c:a aac"})
jobs = {"a.mp4": ("aac.mp4", "aac"), "a.mkv": ("aac.mp4", "aac"), "a.avi": ("aac.mp4", "aac"), "a.webm": ("aac.mp4", "opus"),
        "b.webm": ("opus.mp4", "opus"), "b.mov": ("opus.mp4", "aac"), "c.mov": ("pcm.mov", "pcm_s16le"),
        "c.mp4": ("pcm.mov", "aac"), "d.mp4": ("aac.ts", "aac")}
for name, (source, _) in jobs.items():
    run(f"iscale --factor .5 {source} | icolor --pixfmt rgb -o {name}")
run("tcat aac.mp4 --to mp4 | cat > piped.mp4 && cp aac.mp4 own.mp4 && iscale --factor .5 own.mp4 -o own.mp4")
run("tcat aac.ts --to mp4 | cat > e.mp4")
jobs.update({"piped.mp4": ("aac.mp4", "aac"), "e.mp4": ("aac.ts", "aac"), "own.mp4": ("aac.mp4", "aac")})
assert_in_step({name: [0.5, 1.5] for name in jobs})
found = sound_packets([*jobs, "aac.mp4", "opus.mp4"])
assert {name: found[name][0] for name in jobs} == {name: codec for name, (_, codec) in jobs.items()}
for name in "a.mp4", "a.mkv", "b.webm", "piped.mp4", "own.mp4":
    assert found[name] == found[jobs[name][0]], name
END
}

@test "sound stays in step in a slice, in appended sources, and when it starts before the frames" {
    py <<'END'
from media import *
from video_output import *
make_clips({"aac.mp4": "", "opus.mp4": "-c:a libopus", "silent.mp4": "-an", "long.mp4": "-af apad=pad_dur=1",
            "late.mkv": "-vf trim=0.3 -fps_mode passthrough -c:a flac"})
for name in "a.mp4", "a.mkv", "a.avi", "a.webm":
    run(f"tslice --time 1.2:2 aac.mp4 | tcat -o {name}")
run("tslice --time 1.2:2 opus.mp4 -o b.webm")
run("tcat long.mp4 silent.mp4 opus.mp4 aac.mp4 -o joined.mp4")
run("tcat silent.mp4 aac.mp4 -o joined.webm")
run("tcat aac.mp4 opus.mp4 --to mkv | cat > joined.mkv")
run("tslice --time 1.2:2 aac.mp4 --to mp4 | cat > piped.mp4")
run("tcat late.mkv -o late.mp4")
apart = []
for frame in records("tcat < aac.mp4"):
    apart += [*tsr.read(frame.tags.pop("sound-packets")), frame]
run("tcat -o apart.mp4", tsr.write(*apart))
assert_in_step({"a.mp4": [0.3], "a.mkv": [0.3], "a.avi": [0.3], "a.webm": [0.3], "b.webm": [0.3], "piped.mp4": [0.3],
                "joined.mp4": [0.5, 1.5, 4.5, 5.5, 6.5, 7.5], "joined.webm": [2.5, 3.5],
                "joined.mkv": [0.5, 1.5, 2.5, 3.5], "late.mp4": [0.5, 1.5], "apart.mp4": [0.5, 1.5]})
END
}

@test "--audio replaces the sound or drops it, and any other loss of it prints one warning" {
    py <<'END'
import os
from media import *
from video_output import *
make_clips({"aac.mp4": "", "silent.mp4": "-an", "sound.wav": "-af apad=pad_dur=3",
            "two.mkv": "-map 0:v -map 0:a -map 0:a -c:a:0 flac -c:a:1 aac -metadata:s:a:1 language=fra"})
for options in "silent.mp4 --audio sound.wav -o a.mp4", "aac.mp4 --fps 10 -o b.mp4", "two.mkv -o two.mp4":
    run(f"tcat {options}")
assert_in_step({"a.mp4": [0.5, 1.5], "b.mp4": [0.5, 1.5]})
assert abs(float(probe("a.mp4")["format"]["duration"]) - 2) < 0.03
assert [(each["codec_name"], each["tags"]["language"]) for each in probe("two.mp4")["streams"][1:]] == [("flac", "und"), ("aac", "fra")]
for options, reason in ("-o a.gif", "gif holds none"), ("-o a.y4m", "y4m holds none"), ("--fps 20 -o c.mp4", "--fps"):
    run(f"tcat aac.mp4 --audio none {options}")
    assert reason in warned(f"tcat aac.mp4 {options}")
assert len(probe("c.mp4")["streams"]) == 1
assert "after the header" in warned("tcat silent.mp4 aac.mp4 --codec ffv1 --to mkv")
assert "silent.mp4: found no sound" in refused("tcat aac.mp4 --audio silent.mp4 -o d.mp4")
assert "nosuch.wav" in refused("tcat aac.mp4 --audio nosuch.wav -o d.mp4") and not os.path.exists("d.mp4")
END
}

@test "a video replaces its file only on success, and FFmpeg's reason is given" {
    card -frames:v 20 clip.y4m
    echo old >out.mp4
    head -c 300000 clip.y4m | fails 1 'cut off' tcat -o out.mp4
    fails 1 'out.mp4: Unknown encoder' tcat clip.y4m --codec nosuch -o out.mp4
    fails 1 'out.mp4: .*codec not currently supported' tcat clip.y4m --codec huffyuv -o out.mp4
    tgen ones 8x8x3 --dtype u8 | fails 1 'will be unreadable' tcat --codec rawvideo -o out.avi
    fails 2 'expected an encoder' tcat clip.y4m --codec 'ffv1 x.mkv' -o out.mp4
    fails 1 'No space left' tcat clip.y4m --to mkv -o /dev/full
    equal "$(cat out.mp4)" old

    mkfifo live
    tcat live -o out.mp4 &
    exec 7>live
    cat clip.y4m >&7
    eventually grep -q libavformat /proc/$!/maps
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
    # Packets wait for the end, in case a later source has sound.
    within_megabytes 100 tcat clip.y4m --codec rawvideo -o raw.avi
    tcat raw.avi --to raw | cmp - <(tcat clip.y4m --to raw)
}
