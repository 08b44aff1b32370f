#!/usr/bin/env bats
# vtrack: on simulated detections, on rendered video, and its plot.

load lib/common

# line FRAME...: CSV of one object that flies along x at 3 a second, seen in these frames.
line() {
    echo frame,time,x,y,z
    for frame; do echo "$frame,${frame}e-1,$((3 * frame))e-1,1,2"; done
}

# lengths ARG...: how many rows each track of `vtrack ARG...` has.
lengths() { vtrack "$@" | tail -n +2 | cut -d , -f 1 | sort -n | uniq -c | awk '{ print $1 }' | xargs; }

@test "the assignment costs what SciPy's does" {
    py "$BUILD/tests/unit/assignment" <<'END'
from scipy.optimize import linear_sum_assignment
rng = np.random.default_rng(1)
for _ in range(60):
    rows, columns = rng.integers(1, 90, 2)
    unpaired = rng.choice([-1, 0.3, 1e3])
    costs = np.where(rng.random((rows, columns)) < rng.random(), np.inf, rng.normal(size=(rows, columns)))
    answer = np.frombuffer(run(f"{sys.argv[1]} -", np.append([rows, columns, unpaired], costs).tobytes()))
    chosen = np.where(answer < 0, columns + np.arange(rows), answer).astype(int)
    whole = np.hstack([costs, np.where(np.eye(rows), unpaired, np.inf)])
    assert len(set(chosen)) == rows
    assert np.isclose(whole[range(rows), chosen].sum(), whole[linear_sum_assignment(whole)].sum(), 1e-12)

# With no history, the links between two frames are those of least squared distance.
from flights import track
for _ in range(20):
    before, after = rng.random((2, 7, 3))
    table = np.vstack([np.insert(before, [0, 0], 0, 1), np.insert(after, [0, 0], 1, 1)])
    rows = track(table, "--min-length 2 --max-speed 9")
    best = linear_sum_assignment(((before[:, None] - after) ** 2).sum(2))[1]
    assert rows[7:, 0].tolist() == np.argsort(best).tolist()
END
}

@test "objects keep their identity through crossings, gaps, bounces and false detections" {
    py <<'END'
from flights import *
for kind, noise, strays in [(crossing, 0, 0), (crossing, 0.3, 0), (crossing, 0.1, 10), (circling, 0, 0),
                            (circling, 0.1, 0), (bouncing, 0.05, 0), (wandering, 0, 0)]:
    for seed in range(8):
        rng = np.random.default_rng(seed)
        paths = kind(rng)
        table = detections(rng, paths, noise, missing=0.1, strays=strays)
        for options in ("", f"--max-speed {4 * RATE}"):
            result = score(track(table, options), table, paths, 1 + 5 * noise)
            assert result.tracks == 5 and result.wrong == 0 and result.lost <= 5, (kind, seed, result)
END
}

@test "an object is followed through 300 false detections a frame, on any number of threads" {
    py <<'END'
rng = np.random.default_rng(1)
points = rng.random((12, 301, 3))
points[:, 150] = 0.2 + np.arange(12)[:, None] * [0.03, 0.02, 0.01]
table = np.c_[np.arange(12).repeat(301), points.reshape(-1, 3)]
stream = tsr.write(tsr.Record(table, {"columns": ["frame", "x", "y", "z"]}))
one, three = (run(f"vtrack --min-length 10 -j {threads}", stream) for threads in (1, 3))
assert one == three
same(np.loadtxt(one.decode().splitlines()[1:], delimiter=",")[:, 3:], points[:, 150])
END
}

@test "two objects that are detected as one for a while keep their identities" {
    py <<'END'
from flights import *
rng = np.random.default_rng(1)
paths = (np.arange(80) - 40)[:, None, None] * np.array([[1, 0.3, 0], [1, -0.3, 0]])
table = detections(rng, paths, 0.03)
table[abs(table[:, 0] - 40) <= 4, 3] = 0
table = table[(abs(table[:, 0] - 40) > 4) | (table[:, 5] == 0)]
assert score(track(table), table, paths, 1.5) == Score(2, 0, 0)
END
}

@test "the defaults give the same tracks in any unit, at any place and frame rate" {
    py <<'END'
from flights import *
rng = np.random.default_rng(2)
table = detections(rng, circling(rng), 0.1, missing=0.1, strays=1)[:, :5]
wanted = track(table)
for scale, shift, tempo in [(1e-5, 0, 1), (0.02, 5e6, 0.001), (3000, -1e4, 60), (1, 0, np.nan)]:
    rows = track(table * [1, tempo, scale, scale, scale] + [0, 0, shift, shift, 0])
    same(rows[:, :2], wanted[:, :2])
END
}

@test "an object that leaves is not joined to one that appears, and one at rest is a track" {
    py <<'END'
from flights import *
frames = np.arange(40)
table = np.column_stack([frames, frames / 30, frames % 20 * 0.1, frames // 20 * 3, 0 * frames])
assert track(table)[:, 0].tolist() == [0] * 20 + [1] * 20
assert track(table * [1, 1, 0, 0, 0])[:, 0].tolist() == [0] * 40
END
}

@test "an object that turns while it is hidden keeps its track, alone or among others" {
    py <<'END'
from flights import *
frames = np.arange(80)
turns = {"bounces": abs(frames - 40), "stops": np.minimum(frames, 40), "sets off": np.maximum(frames, 40),
         "swings": 12 * np.cos((frames - 40) / 12) + (frames > 40) * 1.0}
for name, height in turns.items():
    for others in 0, 2:
        rng = np.random.default_rng(1)
        own = np.column_stack([0.1 * frames, 0 * frames, height])[:, None]
        paths = np.concatenate([own, crossing(rng, others, 80) + [0, 90, 0]], 1)
        table = detections(rng, paths, 0.02)
        table = table[(table[:, 5] != 0) | (table[:, 0] < 38) | (table[:, 0] > 49)]
        if name != "swings" or not others:
            assert score(track(table), table, paths, 0.5) == Score(1 + others, 0, 0), (name, others)
END
}

@test "--smooth is exact on cubics, fills short gaps, and does not depend on the unit" {
    py <<'END'
from flights import *
frames = np.arange(200)
time = frames / 30 + 0.004 * np.sin(frames // 50 * frames) * (frames >= 150)
terms = np.array([[0.01, 0, 0], [0, 0.2, -4.9], [3, -1, 30], [1e3, 2, 1]])
path = np.vander(time, 4) @ terms
speed = np.vander(time, 3) @ (terms[:3] * [[3], [2], [1]])
short = np.isin(frames, [7, 30, 31, 32, *range(40, 55), 63, 64, 65])
long = (frames >= 90) & (frames < 106)
table = np.column_stack([frames, time, path])[~short & ~long]
(record,) = records("vtrack --smooth --max-gap 20 --to tsr", stream(table))
assert record.tags["columns"] == "track frame time x y z vx vy vz filled".split()
wanted = np.column_stack([0 * frames, frames, time, path, speed, short])[~long]
assert abs(record.array - wanted).max() < 1e-4, abs(record.array - wanted).max(0)

table[:, 2:] += np.random.default_rng(1).normal(0, 0.02, (len(table), 3))
rows = track(table, "--smooth")
assert np.allclose(track(table * [1, 60, 1e3, 1e3, 1e3], "--smooth")[:, 3:9] * np.repeat([1e-3, 0.06], 3), rows[:, 3:9])
assert np.isnan(track(table[:1], "--smooth --min-length 1")[0, 6:9]).all()
END
    equal "$(line {0..9} | cut -d , -f 1,3- | vtrack --smooth 2>said | tcat --columns vx --dtype f32 --to csv | uniq | xargs)" 'vx 0.3'
    grep -q -- '--smooth counts a frame as a second' said
    fails 1 'times that rise, for --smooth' vtrack --smooth <(echo $'frame,time,x,y,z\n0,1,0,0,0\n1,nan,0,0,0')
}

@test "--smooth nearly matches the best Savitzky-Golay filter on a circle, and beats it at bounces" {
    py <<'END'
from scipy.signal import savgol_filter
from flights import *
rms = lambda errors: np.sqrt(np.mean(errors**2))
frames = np.arange(300)
since = (frames + 0.4) % 24 / RATE
ball = np.column_stack([frames / RATE, 0 * frames, 3.92 * since - 4.9 * since**2])
rng = np.random.default_rng(2)
paths = np.stack([circling(rng, 1, 300)[:, 0] / 10 + 20, ball], 1)
table = detections(rng, paths, 0.005)
rows = track(table, "--smooth")
assert rows[:, 1].tolist() == np.repeat(frames, 2).tolist() and rows[:, 0].tolist() == [0, 1] * 300
for index, factor in (0, 1.3), (1, 0.65):
    seen, ours = table[table[:, 5] == index, 2:5], rows[(rows[:, 3] < 15) == index]
    best = min(rms(savgol_filter(seen, width, degree, axis=0) - paths[:, index])
               for width in range(5, 45, 4) for degree in (2, 3))
    assert rms(ours[:, 3:6] - paths[:, index]) < factor * best < 0.0035, (index, best)
# The vertical speed jumps by 7.84 at a bounce, and is right in the frames on both sides of it.
assert abs(ours[:, 8] - (3.92 - 9.8 * since)).max() < 0.4 and rms(ours[:, 6] - 1) < 0.03
END
}

@test "each camera's detections are linked apart, whatever its name and the order of the rows" {
    py <<'END'
import csv, io
from xml.etree import ElementTree
from flights import *
rng = np.random.default_rng(7)
names = ["left", "01", 'a, "b" <c>', "late"]
tables = {name: detections(rng, crossing(rng, 3, 200) + rng.uniform(0, 300, (3, 3)), 0.05, 0.1)[:, :4]
          for name in names}
tables["late"] = tables["late"][-100:]
rows = [[*row[:2], name, *row[2:]] for name, table in tables.items() for row in table.tolist()]

def linked(rows, options, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["Frame", "time", "Camera", "x", "y"], *rows])
    return list(csv.reader(run(f"vtrack {options}", text.getvalue().encode()).decode().splitlines()))

for options, more in ("--plot p.svg", []), ("--smooth", ["vx", "vy", "filled"]):
    for header, *result in linked(rows, options), linked(sorted(rows, key=lambda row: row[0]), options, ";"):
        assert header == ["track", "frame", "time", "camera", "x", "y", *more]
        assert len({row[0] for row in result}) == len({(row[0], row[3]) for row in result}) == 12
        for name, table in tables.items():
            own = np.array([row[1:3] + row[4:] for row in result if row[3] == name], float)
            same(own, track(table, options.replace("p.svg", "q.svg"))[:, 1:])
views = ElementTree.parse("p.svg").findall("{*}g")
assert [view.find("{*}text").text for view in views] == names
assert [len(view.findall(".//{*}polyline")) for view in views] == [3] * 4
END
    # Read a byte at a time, each new name begins a record.
    printf '%s\n' frame,camera,x,y 0,a,1,1 1,a,2,1 0,b,5,5 2,a,3,1 0,c,7,7 >late.csv
    python "$ROOT/tests/lib/dribble.py" late.csv vtrack --min-length 1 >linked.csv
    equal "$(cut -d , -f 1,4,5 linked.csv | xargs)" 'track,camera,x 0,a,1 0,a,2 0,a,3 1,b,5 2,c,7'
    echo 0,a,1,1 >>late.csv
    fails 1 'row 5: found frame 0 after frame 2' python "$ROOT/tests/lib/dribble.py" late.csv vtrack
}

@test "--max-speed is in world units a second, whatever the frame rate" {
    equal "$(line {0..19} | lengths --max-speed 3.1)" 20
    fails 0 'found no track in 20 detections' vtrack --max-speed 2.9 <(line {0..19})
    equal "$(<"$BATS_TEST_TMPDIR/stdout")" track,frame,time,x,y,z
    equal "$(line {0..9} {15..24} | lengths --max-speed 3.1)" 20
    equal "$(line {0..19} | sed 's/e-1/e-2/' | lengths --max-speed 31)" 20
    equal "$(line {0..3} | sed 's/e-1/e-2/' | lengths --max-speed 29 --min-length 1)" '1 1 1 1'

    line {0..19} | cut -d , -f 1,3- >untimed.csv
    equal "$(vtrack untimed.csv | sed -n 3p)" 0,1,nan,0.3,1,2
    fails 0 'no time.*a frame as a second' vtrack --max-speed 0.31 untimed.csv
}

@test "predictions use the timestamps when frames are unevenly spaced" {
    py <<'END'
from flights import *
rng = np.random.default_rng(3)
times = np.cumsum(rng.choice([1, 1, 3], 60))
paths = (times - times[30])[:, None, None] * directions(rng, 5)
table = detections(rng, paths, 0.02)
table[:, 1] = times[table[:, 0].astype(int)] / 30
assert score(track(table), table, paths, 0.5) == Score(5, 0, 0)
END
}

@test "--max-gap and --min-length apply exactly at their limits" {
    equal "$(line {0..9} {13..20} | lengths --max-gap 3)" 18
    equal "$(line {0..9} {13..20} | lengths --max-gap 2)" '10 8'
    equal "$(line {0..9} {11..20} | lengths --max-gap 0)" '10 10'
    equal "$(line {0..9} {110..119} | lengths --max-gap 100)" 20
    equal "$(line {0..9} {30..32} {50..53} | lengths --min-length 4)" '10 4'
    equal "$(line {0..9} {30..32} {50..53} | lengths --min-length 3)" '10 3 4'
    equal "$(line 0 1 20 | lengths --min-length 1)" '2 1'
}

@test "any table with the required columns is accepted, and others are refused" {
    line {0..9} >a.csv
    vtrack a.csv -o wanted.csv
    equal "$(sed -n 3p wanted.csv)" 0,1,0.1,0.3,1,2
    tcat --columns z,y,frame,x,time a.csv | vtrack | cmp - wanted.csv
    sed 's/$/,1,1/; 1d' a.csv | tcat --to npy | vtrack | cmp - wanted.csv
    vtrack <(line {0..4}) <(line {5..9}) | cmp - wanted.csv
    sed '4a 2,0.2,nan,nan,nan' a.csv | vtrack | cmp - wanted.csv
    equal "$(line | vtrack)" track,frame,time,x,y,z

    sed '1s/$/,label,views/; 2,$s/$/,"a, b",/' a.csv | vtrack | cmp - wanted.csv
    sed 's/$/,1,1,2,0,5,5,6,6/; 1d' a.csv | tcat --to npy | vtrack | cmp - wanted.csv
    sed '1s/^/# /' a.csv | vtrack | cmp - wanted.csv
    cut -d , -f 1-4 a.csv | vtrack | cmp - <(cut -d , -f 1-5 wanted.csv)

    fails 1 "no column 'y'" vtrack <(cut -d , -f 1-3,5 a.csv)
    fails 1 "no column 'frame'" vtrack <(cut -d , -f 3- a.csv)
    fails 1 "with and without the column 'z'" vtrack a.csv <(cut -d , -f 1-4 a.csv)
    fails 1 'found f32 \[4,4,4\], expected a table' vtrack <(tgen ones 4x4x4)
    fails 1 'row 2: found frame 1 after frame 5' vtrack <(line 0 5 1)
    fails 1 'row 0: found the frame 0.5' vtrack <(echo $'frame,x,y,z\n0.5,0,0,0')
    fails 1 'found \(inf, 0, 0\)' vtrack <(echo $'frame,x,y,z\n0,inf,0,0')
    fails 1 'times that rise' vtrack --max-speed 1 <(echo $'frame,time,x,y,z\n0,1,0,0,0\n1,1,0,0,0')
    py <<'END'
import cuts, flights
cuts.check("vtrack --to tsr", lambda rng: flights.stream(flights.detections(rng, flights.crossing(rng))), [])
END
}

@test "extreme values lose no row" {
    py <<'END'
from flights import *
rng = np.random.default_rng(6)
for round_number in range(40):
    table = detections(rng, circling(rng, frames=30), 0.1, missing=0.3, strays=2)[:, :5]
    table[:, 2:] *= rng.choice([0, 1e-300, 1, 1e97])
    odd = rng.random(len(table)) < 0.1
    table[odd, 2:] = rng.choice([0, 1e-200, -1e99], (odd.sum(), 3))
    frames = table[:, 0].astype(int)
    table[:, 0] = np.cumsum(rng.choice([1, 1, 1, 2, 1e14], 30))[frames] - 1e15
    table[:, 1] = np.cumsum(rng.choice([1e-300, -1, 1, 1, 1e300, np.nan][: round_number % 7 + 1], 30))[frames]
    same(track(table, f"--min-length 1 --max-gap {10**18} --plot p.svg")[:, 1:], table)
END
}

@test "rows come out while the input is still open" {
    mkfifo in
    vtrack in >out.csv 3>&- &
    exec 5>in
    line {0..20} >&5
    eventually grep -q '^0,13,' out.csv
    exec 5>&-
    wait $!
    equal "$(wc -l <out.csv)" 22

    # In a stream, the empty tables of later frames release the last rows too.
    py <<'END'
import subprocess
from flights import COLUMNS
tables = [np.array([[i, i / 10, i, 0, 0]] * (i < 8), "f8").reshape(-1, 5) for i in range(30)]
data = tsr.write(*[tsr.Record(t, {"columns": COLUMNS[:5], "frame": [i]}) for i, t in enumerate(tables)])
tool = subprocess.Popen(["vtrack"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
tool.stdin.write(data[:-64])
assert [tool.stdout.readline() for _ in range(9)][-1] == b"0,7,0.7,7,0,0\n"
assert tool.communicate(data[-64:])[0] == b"" and tool.returncode == 0
END
}

@test "memory stays constant over a long input, even with --plot" {
    needs_plain_build
    # Two objects throughout, and a third that is replaced every 20 frames.
    awk 'BEGIN {
        print "frame,x,y,z"
        for (f = 0; f < 340000; f++)
            printf "%d,%f,0,0\n%d,9,%f,9\n%d,%f,-9,%d\n", f, sin(f / 50), f, cos(f / 70), f, f % 20 / 50, int(f / 20) % 3 * 5
    }' | within_megabytes 30 vtrack -j 2 --plot long.svg | tail -n 3 >last.csv
    equal "$(cut -d , -f 1,2 last.csv | xargs)" '0,339999 1,339999 17001,339999'
    grep -q 'The first 16384 of 17002 tracks' long.svg
    grep -q 'track 1, frames 0 to 339999' long.svg
}

@test "the plot puts each point where its axes say, in a colour for each track" {
    py <<'END'
import re
from xml.etree import ElementTree
from flights import *
rng = np.random.default_rng(4)
table = detections(rng, circling(rng, 12) * [1, 2, 0.5])

def ruler(view, kind, coordinate, shift):
    ticks = view.findall(f"{{*}}text[@class='{kind}']")
    assert len(ticks) >= 2
    return np.polyfit([float(t.text) for t in ticks], [float(t.get(coordinate)) - shift for t in ticks], 1)

# For each view: the axis to the right, the vertical one, and whether that rises up the page.
for up, scale, shift, wanted in [("z", 1, 0, ["xy+", "xz+"]), ("y", 1e-4, 0, ["xz-", "xy+"]),
                                 ("-y", 1, 4e6, ["xz+", "xy-"]), ("x", 1e3, 0, ["yz+", "yx+"])]:
    rows = track(table[:, :5] * [1, 1, scale, scale, scale] + [0, 0, shift, 0, 0], f"--plot p.svg --up {up}")
    views = ElementTree.parse("p.svg").findall("{*}g")
    for view, (right, vertical, sense) in zip(views, wanted, strict=True):
        assert [t.text for t in view.findall("{*}text[@class='axis']")] == [right, vertical]
        across, down = ruler(view, "across", "x", 0), ruler(view, "down", "y", 4)
        assert np.isclose(down[0] / across[0], -1 if sense == "+" else 1, 0.01)
        lines = view.findall(".//{*}polyline")
        assert len({line.get("stroke") for line in lines}) == len(lines) == 12
        for label, line in enumerate(lines):
            own = rows[rows[:, 0] == label]
            drawn = np.array(re.split("[ ,]", line.get("points")), float).reshape(-1, 2)
            assert abs(drawn[:, 0] - np.polyval(across, own[:, 3 + "xyz".index(right)])).max() < 0.5
            assert abs(drawn[:, 1] - np.polyval(down, own[:, 3 + "xyz".index(vertical)])).max() < 0.5

for count in (0, 1):
    track(table[:count], "--plot p.svg --min-length 1")
    assert len(ElementTree.parse("p.svg").findall(".//{*}polyline")) == 2 * count
    assert not re.search("nan|inf", open("p.svg").read())
END
}

@test "a failure leaves the old plot" {
    echo old >p.svg
    fails 1 'frame order' vtrack --plot p.svg <(line {0..20} 3)
    fails 1 'space' vtrack --plot p.svg --to npy -o /dev/full <(line {0..20})
    equal "$(ls -A) $(<p.svg)" 'p.svg old'
    fails 1 'absent/p.svg' vtrack --plot absent/p.svg <(line 0)
    fails 2 'p.png.*svg' vtrack --plot p.png <(line 0)
    fails 2 "'w'" vtrack --up w <(line 0)
}

@test "five rendered objects whose paths cross give five tracks, also with a tenth missing" {
    py <<'END'
import flights, synthetic
paths = flights.circling(np.random.default_rng(5), frames=60) * 0.09
np.save("paths.npy", paths)
synthetic.film(synthetic.ring(5), paths, radius=0.04, noise=2)
END
    unset MAKEFLAGS MAKELEVEL
    example=(make -j2 -f "$ROOT/scripts/examples/trajectories.mk" 'VIDEOS=cam*.y4m' CAMERAS=rig.json
        'GRID=--voxel 0.025 --box -2:2,-2:2,-2:2' OUT=out)
    "${example[@]}"
    py <<'END'
import flights, synthetic
from PIL import Image
paths = np.load("paths.npy")
peaks = synthetic.table(open("out/peaks.csv", "rb").read())[:, :5]
results = [(peaks, np.loadtxt("out/tracks.csv", delimiter=",", skiprows=1))]
for seed in range(20):
    fewer = peaks[np.random.default_rng(seed).random(len(peaks)) >= 0.1]
    results.append((fewer, flights.track(fewer)))
for given, rows in results:
    assert np.unique(rows[:, 0]).tolist() == [0, 1, 2, 3, 4] and len(rows) >= len(given) - 5
    owners = set()
    for label in range(5):
        own = rows[rows[:, 0] == label]
        errors = np.linalg.norm(paths[own[:, 1].astype(int)] - own[:, None, 3:], axis=2)
        owner = errors.max(0).argmin()
        # Objects within 0.25 of each other may be one region, whose centre lies between them.
        apart = np.sort(errors, 1)[:, 1] > 0.25
        assert errors[apart, owner].max() < 0.025 and errors[:, owner].max() < 0.25, (label, errors)
        owners.add(owner)
    assert len(owners) == 5

image = np.asarray(Image.open("out/seen.png").convert("RGB"))
columns, lines = ((paths[1:-1, :, :2].reshape(-1, 2) + 2) / 0.025).astype(int).T
lit = (image != image[0, 0]).any(2)
assert lit[159 - lines, columns].all() and not lit[:10].any() and not lit[:, :10].any()
assert lit[lines, columns].mean() < 0.8 and lit[columns, lines].mean() < 0.8
END
    [[ -s out/tracks.svg && -s out/seen.ply && -s out/seen.nrrd ]]
    "${example[@]}" --question
    # Make compares timestamps, which the clock gives only to a few milliseconds.
    touch -d '1 minute ago' cam*.y4m rig.json out/* out/.[a-z]*
    equal "$("${example[@]}" --no-print-directory 'TRACK=--up y' | cut -d ' ' -f 1)" vtrack
}

@test "with default options, one fast object in a short clip is one track" {
    py <<'END'
import synthetic
frames = np.arange(11)
path = np.column_stack([0.26 * frames - 1.2, 0.6 * np.sin(frames / 2), 0.1 * frames])
synthetic.film(synthetic.ring(3, (160, 120), 200), path[:, None], radius=0.1, noise=1)
rows = array("vmotion cam0.y4m cam1.y4m cam2.y4m | vvoxel --cameras rig.json 2>said | vpeaks | vtrack --to tsr")
assert rows[:, :2].tolist() == [[0, n] for n in frames] and abs(rows[:, 3:] - path).max() < 0.02
END
}

@test "on real video, tracks follow limbs and do not jump between them" {
    needs_data
    real=$DATA/four-cameras
    vmotion --mode three "$real"/*.mp4 | vvoxel --cameras "$real/cameras.json" --box -2:0,-1.2:1,0:2 --voxel 0.02 |
        vpeaks | vtrack -o tracks.npy
    py <<'END'
rows = np.load("tracks.npy")
tracks = [rows[rows[:, 0] == label] for label in np.unique(rows[:, 0])]
steps = np.concatenate([np.linalg.norm(np.diff(each[:, 3:], axis=0), axis=1) for each in tracks])
assert max(map(len, tracks)) >= 30 and np.median(steps) < 0.05 and steps.max() < 0.5, steps.max()
END
}

@test "a repeated column, or an integer that f64 cannot represent, is refused" {
    fails 1 "2 columns named 'x'" vtrack <<<$'frame,x,y,z,x\n0,1,2,3,4'
    equal "$(vtrack --min-length 1 <<<$'frame,X,y,z,x\n0,1,2,3,4' | tail -1)" 0,0,nan,4,2,3
    py <<'END'
def table(names):
    return tsr.write(tsr.Record(np.array([[0, 2**53 + 1, 1, 2, 3]]), {"columns": names.split()}))
for names in "time frame x y z", "frame time x y z":
    assert f"found {2**53 + 1} at [0,1]" in refused("vtrack", table(names))
run("vtrack", table("frame id x y z"))
END
}
