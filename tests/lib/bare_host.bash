# A host that has the C library, the programs that trun(1) asks for, and nothing else.
# shellcheck shell=bash

needs_namespaces() {
    unshare --map-root-user --mount true || skip 'this system allows no user namespaces'
}

# make_bare_host DIR: afterwards `DIR/enter` is a launcher, and DIR/root the host's file system.
make_bare_host() {
    local root=$1/root programs libraries
    mkdir -p "$root"/{bin,dev,home,tmp}
    mapfile -t programs < <(type -P sh cat chmod cksum cut du find head ln ls mkdir mktemp mv rm \
        rmdir setsid sleep tail touch)
    cp -L "${programs[@]}" "$root/bin"
    mapfile -t libraries < <(ldd "${programs[@]}" | grep -oP '\s\K/\S+' | sort -u)
    cp -L --parents "${libraries[@]}" "$root"
    equal "$(find "$root" | grep -E 'lib(png|jpeg|jansson|deflate|xxhash|z)[.0-9]')" ''
    touch "$root/dev/null"
    cat >"$1/enter" <<END
#!/bin/sh
exec unshare --map-root-user --mount sh -c 'mount --bind /dev/null "$root/dev/null" &&
    exec env -i HOME=/home PATH=/bin "$(command -v unshare)" --root "$root" "\$@"' sh "\$@"
END
    chmod +x "$1/enter"
}
