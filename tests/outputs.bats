#!/usr/bin/env bats
# What an output's name means, and what becomes of a file that is replaced.

load lib/common

# traced CALLS COMMAND...: leaves those of its system calls in $TMPDIR/calls.
traced() { ASAN_OPTIONS=detect_leaks=0 strace -f -o "$TMPDIR/calls" -e "trace=$1" "${@:2}"; }

# as_user UID GROUPS COMMAND...: with the group 61000, and the tools in a folder that it can reach.
as_user() { PATH=$PWD:$PATH setpriv --reuid "$1" --regid 61000 --groups "$2" "${@:3}"; }

enter_shared_folder() {
    ((EUID == 0)) || skip 'only root can be several users'
    shared=$(mktemp -d /tmp/tensorutils-test.XXXXXX)
    cd "$shared" || return
    chmod 777 .
    cp "$BUILD/bin/tgen" .
}

teardown() { [[ -z ${shared:-} ]] || rm -r "$shared"; }

@test "a redirection to a file with a known extension selects that format" {
    tgen eye 3 >x.npy
    tgen eye 2 >x.CSV
    tgen ones 4x6 --dtype u8 -o - >x.png
    tgen eye 2 -o /dev/fd/5 5>y.npy
    tgen eye 2 >>appended.npy
    tgen eye 2 --to tsr >told.npy
    tgen eye 2 >x.out
    tgen zeros 2x2x2 | vpeaks >peaks.npy
    tgen zeros 2x2x2 | vpeaks >peaks.txt
    equal "$(xargs <x.CSV) $(cat peaks.txt)" '1,0 0,1 frame,time,x,y,z,score,voxels'
    py <<'END'
from PIL import Image
same(np.load("x.npy"), np.eye(3, dtype="f4"))
assert np.load("y.npy").shape == np.load("appended.npy").shape == (2, 2)
assert np.load("peaks.npy").shape == (0, 7) and Image.open("x.png").size == (6, 4)
assert all(open(name, "rb").read(8) == tsr.MAGIC for name in ("told.npy", "x.out"))
END
}

@test "a redirection does not append what other programs would not read" {
    for name in x.npy x.png x.y4m x.safetensors; do
        tgen ones 4x6 --dtype u8 >"$name"
        cp "$name" before
        fails 1 "$name already holds data" bash -c "tgen ones 4x6 --dtype u8 >>$name"
        cmp "$name" before
    done
    fails 123 'all.npy already holds data' bash -c 'echo 2 3 | xargs -n 1 tgen eye >all.npy'
    echo 2 2 | xargs -n 1 tgen eye --to npy >told.npy
    echo 2 2 | xargs -n 1 tgen eye >all.tsr
    echo 2 2 | xargs -n 1 tgen eye >all.csv
    tcmp told.npy all.tsr
    equal "$(xargs <all.csv)" '1,0 0,1 1,0 0,1'
}

@test "a name that only resembles a pattern is not expanded" {
    for name in my%20data.npy 100%.npy 'a%%b.npy' 'a{b.npy' 'caf%C3%A9%2Ddoc.npy'; do
        tgen eye 2 -o "$name"
        equal "$(ls -A)" "$name"
        rm "$name"
    done
    for name in 100%done.npy %4d.npy %d0%9f.npy; do
        fails 2 "found %4?d, which may be a number's place" tgen eye 2 -o "$name"
    done
    for field in nmae Name name:3 '' 0; do
        fails 2 "found the field \{$field\}, expected \{name\}" tgen eye 2 -o "{$field}.npy"
    done
    equal "$(ls -A)" ''
    tgen eye 2 -o 100%%done.npy
    tgen eye 2 -o '{{name}}.npy'
    tgen eye 2 -o 'my%20data%01dx{{y}}%%.npy'
    equal "$(LC_ALL=C ls -A)" $'100%done.npy\nmy%20data0x{y}%.npy\n{name}.npy'
}

@test "the name of an existing file or folder is taken literally" {
    mkdir -p '{id}/50%discount'
    tgen eye 2 -o '{id}/50%discount/a.npy'
    tgen eye 2 -o '{id}/50%discount/%d.npy'
    tgen scene 'take%d' --frames 1 --cameras 2 --size 32x32
    equal "$(echo '{id}'/*/* take*/cam01*)" '{id}/50%discount/0.npy {id}/50%discount/a.npy take%d/cam01.y4m'
}

@test "a pattern destroys no input that is still to be read, wherever that comes from" {
    tgen uniform 8x8 --dtype u8 --records 200 -o 'old/%05d.png'
    tgen zeros 8x8 --dtype u8 -o title.png
    for command in 'tcat -j1 title.png f' 'tcat title.png f/*.png | tcat' 'cat title.png f/* | tcat' \
        'ls title.png; ls f/* ) | xargs -n 50 tcat | ( tcat'; do
        rm -rf f
        cp -r old f
        bash -c "( $command -o 'f/%05d.png' )"
        tcat title.png old | tcmp - f
        equal "$(find f -type f | wc -l)" 201
    done
}

@test "a run that fails replaces none of a pattern's files, and leaves no others behind" {
    tgen ones 2x2 --dtype u8 --records 3 -o frames.tsr
    for format in npy png; do
        mkdir "$format"
        echo old | tee "$format"/{0,1}."$format"
        fails 1 missing tcat frames.tsr missing -o "$format/%d.$format"
        equal "$(cat "$format"/[01].*) $(find "$format" -type f | wc -l)" $'old\nold 3'
    done
}

@test "a run that a signal ends replaces none of a pattern's files, and leaves no others" {
    echo old >0.npy
    mkfifo "$TMPDIR/fifo"
    tcat "$TMPDIR/fifo" -o %d.npy 3>&- &
    exec 5>"$TMPDIR/fifo"
    tgen eye 2 --records 2 >&5
    eventually test -e 1.npy
    kill $!
    wait $! || true
    equal "$(cat 0.npy) $(find . -type f | wc -l)" 'old 2'
}

@test "new data is on disk before it replaces a file, and nothing is synced otherwise" {
    for name in a.npy %d.npy %d.png; do
        traced fsync,fdatasync,syncfs,sync,rename tgen eye 2 --dtype u8 -o "$name"
        equal "$(grep -oE '(sync\w*|rename)\(' "$TMPDIR/calls" | xargs)" 'rename('
        traced fsync,fdatasync,syncfs,sync,rename tgen eye 3 --dtype u8 -o "$name"
        equal "$(grep -oE '(sync\w*|rename)\(' "$TMPDIR/calls" | xargs)" 'sync( rename('
    done
}

@test "a replaced file keeps its ACL and attributes, and inherits none from its folder" {
    tgen eye 2 -o with.npy
    tgen eye 2 -o without.npy
    chmod 640 with.npy without.npy
    setfacl -m u:61001:rw,g::- with.npy || skip 'this file system has no ACLs'
    setfattr -n user.origin -v lab with.npy
    setfacl -d -m u:61002:r .
    before=$(getfacl with.npy without.npy)
    tgen eye 3 -o with.npy
    tgen eye 3 -o without.npy
    equal "$(getfacl with.npy without.npy)" "$before"
    equal "$(getfattr --only-values -n user.origin with.npy)" lab
}

@test "a file replaced by another group member keeps its group, and by root its owner too" {
    enter_shared_folder
    tgen eye 2 -o t.npy
    chown 61001:61005 t.npy
    chmod 660 t.npy
    tgen eye 3 -o t.npy
    equal "$(stat -c '%u %g %a' t.npy)" '61001 61005 660'
    as_user 61002 61005 tgen eye 4 -o t.npy
    equal "$(stat -c '%u %g %a' t.npy)" '61002 61005 660'
}

@test "if the group cannot be kept, the new group does not get its permissions" {
    enter_shared_folder
    tgen eye 2 -o t.npy
    chown 61001:61005 t.npy
    chmod 640 t.npy
    fails 0 'not in its group 61005' as_user 61001 61000 tgen eye 3 -o t.npy
    equal "$(stat -c '%g %a' t.npy)" '61000 600'
}
