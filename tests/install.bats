#!/usr/bin/env bats
# make install, uninstall, dist and deb, and the completions.

load lib/common
load lib/bare_host

# build_in TREE [ARGUMENT]...: make starts from the objects of the build under test, since compiling
# them again would take minutes. It still needs every source and header, compiles tmatmul and
# links the programs. scripts/release-check builds a tarball from nothing.
build_in() {
    # In CI, clang-tidy's files come and go meanwhile.
    rsync -r --exclude='*.tidy*' --exclude=tmatmul.o --ignore-missing-args \
        "$BUILD"/{flags,sources,include,obj,libtensorutils.a,vulkan,cuda} "$1/build"
    find "$1/build" -exec touch -r "$1/build" {} +
    MAKEFLAGS='' make -s -j2 -C "$1" BUILD=build "${@:2}"
}

setup_file() {
    [[ -z ${TENSORUTILS_SANITIZED:-} ]] || return 0
    cd "$BATS_FILE_TMPDIR" || return
    tar -xzf "$(MAKEFLAGS='' make -s -C "$ROOT" dist BUILD="$PWD/dist")"
    cp -r tensorutils-* source
    build_in source install DESTDIR="$PWD/a stage" PREFIX=/opt/tensors
    MAKEFLAGS='' make -s -C source BUILD=build deb >deb.txt
    mv "source/$(tail -n 1 deb.txt)" package.deb
    rm -r source
    export INSTALLED="$PWD/a stage/opt/tensors"
}

setup() {
    [[ -z ${TENSORUTILS_SANITIZED:-} ]] || skip 'what is installed is the plain build'
    common_setup
}

# does_main_job PREFIX: by the tools there, and without a look into the tree under test.
does_main_job() {
    strace -f --seccomp-bpf -e trace=%file -o trace env -i "PATH=$1/bin:/usr/bin:/bin" \
        bash -e -o pipefail -c '
        tgen normal 300x40 -o A.npy
        tgen normal 40x9 -o B.npy
        tshard -n 3 A.npy | trun -n 2 -- tmatmul - B.npy | tgather -o C.npy
        tgen scene s --frames 3 --size 320x240
        vmotion --mode three s/*.y4m | vvoxel --cameras s/cameras.json --voxel 0.04 | vpeaks >found.csv'
    grep -qF "$1/bin/vpeaks" trace
    run ! grep -F -e "\"$ROOT/" -e "\"$BUILD/" trace
    py <<'END'
assert distance(np.load("C.npy"), np.load("A.npy") @ np.load("B.npy")) < 1e-5
found, truth = (np.loadtxt(name, delimiter=",", skiprows=1) for name in ("found.csv", "s/truth.csv"))
assert np.linalg.norm(found[2:5] - truth[1, 3:]) < 0.04, (found, truth)
END
}

@test "the tools from the tarball work without their source, and man finds their pages" {
    does_main_job "$INSTALLED"
    equal "$(ls "$INSTALLED/bin")" "$(basename -s .c "$ROOT"/cmd/*)"
    for page in "$ROOT"/man/*.[1-9]; do
        cmp "$page" "$INSTALLED/share/man/man${page##*.}/${page##*/}"
    done
    equal "$(ls "$BATS_FILE_TMPDIR/a stage")" opt
}

@test "two stripped programs are installed, and the tools need only the C library" {
    equal "$(find "$INSTALLED/bin" -mindepth 1 ! -lname tensorutils -printf '%f\n' | sort | xargs)" \
        'tensorutils trun'
    (($(du -sb "$INSTALLED" | cut -f1) < 15000000))
    readelf --sections --dynamic "$INSTALLED"/bin/{tensorutils,trun} >both
    run ! grep -E '\.symtab|\.debug_' both
    readelf --dynamic "$INSTALLED/bin/tensorutils" >needed
    equal "$(grep -oP 'NEEDED.*\[\Klib[^.]*' needed | sort | xargs)" 'libc libm'
}

@test "the Debian package has working tools, and only recommends what is loaded on demand" {
    local package=$BATS_FILE_TMPDIR/package.deb
    dpkg-deb --extract "$package" root
    does_main_job "$PWD/root/usr"
    zcmp root/usr/share/man/man1/tcat.1.gz "$ROOT/man/tcat.1"
    equal "$(dpkg-deb --contents "$package" | awk '{ print $2 }' | sort -u)" root/root
    equal "tcat (tensorutils) $(dpkg-deb --field "$package" Version)" "$(tcat --version)"

    dpkg-deb --field "$package" Depends >depends
    dpkg-deb --field "$package" Recommends >recommends
    grep -w libc6 depends
    for name in libavcodec libswscale libvips libhdf5 libopenblas openssh-client; do
        grep -F "$name" recommends
        run ! grep -F "$name" depends
    done
    # This machine has all that the package names, so none is misspelt.
    printf 'Source: x\nBuild-Depends: %s, %s\n' "$(<depends)" "$(<recommends)" >control
    dpkg-checkbuilddeps -I control
}

@test "the installed trun sends the installed program to a host without libraries" {
    needs_namespaces
    make_bare_host "$PWD"
    tgen uniform 8x8x3 --dtype u8 -o a.png
    tshard -n 2 a.png | "$INSTALLED/bin/trun" --via ./enter -- tcat | tgather | tcmp - a.png
    cmp -i 64 -n 1000000 root/home/.cache/tensorutils/sent/* "$INSTALLED/bin/tensorutils"
}

@test "the tools from a clone work without their source, and uninstall takes only what is ours" {
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    # A repository of its own, since this tree may have changes, or may have come from a tarball.
    cp -r "$BATS_FILE_TMPDIR"/tensorutils-* origin
    git -C origin init -q
    git -C origin add .
    git -C origin -c user.name=test -c user.email= commit -qm 'All of it'
    git clone -q "file://$PWD/origin" clone

    mkdir -p prefix/bin
    touch prefix/bin/other
    HOME=$PWD build_in clone install 'PREFIX=~/prefix'
    equal "$(git -C clone status --porcelain)" ''
    rm -rf clone
    does_main_job "$PWD/prefix"

    MAKEFLAGS='' make -s -C origin uninstall BUILD=build PREFIX="$PWD/prefix"
    equal "$(find prefix ! -type d -o -name '*tensorutils*')" prefix/bin/other
}

@test "bash and zsh complete options, their values, operands and files" {
    touch left.npy
    py "$INSTALLED/share" <<'END'
import manual, shells
taken = {tool: manual.options_accepted(tool) | manual.options_in_help(manual.help_of(tool))
         for tool in manual.TOOLS}
for name in "bash", "zsh":
    shell = shells.Shell(name, sys.argv[1])
    for typed, added in [("tmatmul --transpose-a --expl", "ain"), ("tmatmul --backend vu", "lkan"),
                         ("iscale --filter=lan", "czos"), ("tcat --dtype bf", "16"),
                         ("tcat --to saf", "etensors"), ("tcat -o le", "ft.npy"),
                         ("tcat --output=le", "ft.npy"), ("tcmp le", "ft.npy"), ("tfold me", "an"),
                         ("tfold max le", "ft.npy"), ("tgen scene s --diam", "eter"),
                         ("tcat -j le", ""), ("tmatmul --gpu-ov", "erhead")]:
        line = shell.completes(typed)
        assert line.rstrip("=") == typed + added, (name, typed, line)
    for tool in manual.TOOLS:
        missing = {each for each in taken[tool] if each[1] == "-"} - shell.offers(f"{tool} --")
        assert not missing, (name, tool, missing)
    shell.close()
END
}
