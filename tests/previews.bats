#!/usr/bin/env bats
# scripts/examples/previews.mk, a batch over a folder of photos and clips.

load lib/common

setup() {
    common_setup
    unset MAKEFLAGS MAKELEVEL
    MAKE=(make -s -j4 -f "$ROOT/scripts/examples/previews.mk" IN=in SIZE=32x32 SQUARE=8x8)
    mkdir in
    py <<'END'
from media import *
for name, kind, channels in ("a.jpg", "jpeg", 3), ("a.png", "png", 4), ("it's&(2).JPG", "jpeg", 1):
    open(f"in/{name}", "wb").write(pillow_bytes(photo(48, 64, channels), kind))
test_card("-pix_fmt yuv420p in/clip.y4m")
END
}

@test "the batch makes each preview, and after an interrupt or a kill only the missing ones" {
    "${MAKE[@]}" OUT=whole
    [[ $(tinfo "whole/it's&(2).JPG.jpg") == 'u8 [24,32,3]'* ]]
    [[ $(tinfo whole/photos.npy) == 'u8 [3,8,8,3]'* ]]
    equal "$(tinfo whole/clip.y4m.mp4 | grep -c size=32,24)" 6

    # This iscale gets the whole clip through a pipe, which then does not end.
    mkdir bin
    cat >bin/iscale <<'END'
#!/bin/bash
[[ $SOURCE == *.y4m ]] || exec "$BUILD/bin/iscale" "$@"
{ cat "$SOURCE" && touch stalled && exec sleep 200; } | "$BUILD/bin/iscale" --fit 32x32 -o "$TARGET"
END
    chmod +x bin/iscale
    for signal in INT KILL; do
        rm -f stalled
        PATH=$PWD/bin:$PATH setsid env --default-signal "${MAKE[@]}" OUT=$signal 2>/dev/null 3>&- &
        eventually test -e stalled -a -e $signal/photos.npy -a -e $signal/a.jpg.jpg
        kill -$signal -- -$!
        run ! wait $!
        [[ ! -e $signal/clip.y4m.mp4 ]]
        inode=$(stat -c %i $signal/a.jpg.jpg)
        "${MAKE[@]}" OUT=$signal
        diff -r whole $signal
        equal "$(stat -c %i $signal/a.jpg.jpg)" "$inode"
        "${MAKE[@]}" OUT=$signal --question
    done
}

@test "the batch fails on a damaged photo, writes no preview of it, and refuses names with blanks" {
    head -c 900 in/a.png >in/bad.png
    rm in/clip.y4m
    run -2 "${MAKE[@]}" OUT=out --keep-going
    [[ $output == *'in/bad.png: cut off'* ]]
    equal "$(echo out/*)" "out/a.jpg.jpg out/a.png.jpg out/it's&(2).JPG.jpg"
    mv in/bad.png 'in/two words.png'
    fails 2 'blank in the name that ends in "words.png"' "${MAKE[@]}"
}
