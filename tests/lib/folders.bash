# For the suites on folders and trees.
# shellcheck shell=bash

# stills FOLDER NAME...: images of one pixel, whose values count from 1.
stills() {
    local folder=$1 value=0
    shift
    mkdir -p "$folder"
    for name; do
        echo "P2 1 1 255 $((++value))" >"$folder/$name"
    done
}

values() { tcat --to raw "$@" | od -An -v -tu1 -w1000 | xargs; }
tag() { grep -o " $1=[^ ]*" | cut -d= -f2 | xargs; }
