#!/usr/bin/env bats
# trun on hosts that lack the tools: what is sent, the cache, and each worker's share of a host.
# shellcheck disable=SC2016 # scripts for `sh -c` are quoted on purpose

load lib/common
load lib/bare_host
load lib/cuda
load lib/trun

setup() {
    trun_setup
    unset TRUN_THREADS OMP_NUM_THREADS CUDA_VISIBLE_DEVICES SLURM_CPUS_ON_NODE
    mkdir bin
    BARE=(--via "env 'PATH=$PWD/bin:/usr/bin:/bin'" -H bare)
    CACHE=$XDG_CACHE_HOME/tensorutils/sent
    VERSION=$(trun --version | cut -d' ' -f3)
}

# host_has NAME SCRIPT: a program on the PATH of the bare host.
host_has() {
    rm -f "bin/$1"
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

@test "the program runs where there is only a C library, and reads PNG, JPEG and JSON there" {
    needs_plain_build
    needs_namespaces
    make_bare_host "$PWD"
    tgen uniform 8x8x3 --dtype u8 -o a.png
    tcat a.png -o b.jpg
    tcat B.npy -o B.safetensors
    multiplies --via ./enter --send a.png --send b.jpg --send B.safetensors -- \
        sh -c 'tinfo a.png b.jpg >&2 && tmatmul --backend cpu - B.safetensors'
    equal "$(grep -c 'u8 \[8,8,3\]' messages)" 2

    # find needs libm too.
    find root -name 'libm.so*' -delete
    host_has find 'echo "$1"'
    cp bin/find root/bin
    fails 1 'does not start: .*libm.so' trun --via ./enter -- tcat <in.tsr
}

@test "--ping says what would happen, and sends nothing" {
    [[ $(trun --ping "${BARE[@]}") == "bare  ok, would send tensorutils $VERSION ("*' MB), '*core* ]]
    equal "$(ls -A "$CACHE")" ''
    host_has tinfo 'echo "tinfo (tensorutils) 0.1.0"'
    [[ $(trun --ping "${BARE[@]}") == *'would send'*'in place of its own build of 0.1.0'* ]]
    [[ $(XDG_CACHE_HOME=$PWD/A.npy trun --ping "${BARE[@]}") == *'to each worker'* ]]
    copies "${BARE[@]}" -- tcat
    [[ $(trun --ping "${BARE[@]}") == "bare  ok, tensorutils $VERSION in its cache, "* ]]
    [[ $(trun --ping -n 1) == "local  ok, tensorutils $VERSION, $(nproc) core"* ]]
    run -1 env PATH=/usr/bin:/bin "$BUILD/bin/trun" --ping -n 1
    equal "$output" 'local  unusable: tensorutils is not installed or not on PATH'
}

@test "a host uses its own tools only if all are this very build, stripped or not" {
    local where=(sh -c 'command -v tmap >where; exec tcat')
    cp -P "$BUILD"/bin/* bin
    strip bin/tensorutils
    copies "${BARE[@]}" -- "${where[@]}"
    equal "$(<where)" "$PWD/bin/tmap"
    [[ ! -e $CACHE ]]

    cp bin/tensorutils same
    LC_ALL=C sed -i 's/Run a tool/Use a tool/' bin/tensorutils
    copies "${BARE[@]}" -- "${where[@]}"
    [[ $(<where) == "$CACHE"/*/tmap ]]

    cp same bin/tensorutils
    host_has vtrack "echo 'vtrack (tensorutils) $VERSION'"
    copies "${BARE[@]}" -- "${where[@]}"
    [[ $(<where) == "$CACHE"/*/tmap ]]
    equal "$(<messages)" ''
}

@test "the cached program and its links are private, and are checked before they run" {
    local program before
    umask 022
    copies "${BARE[@]}" -- sh -c 'umask >mask; exec tcat'
    equal "$(<mask) $(find "$CACHE" ! -type l -perm /077)" '0022 '
    program=$(echo "$CACHE"/*)
    before=$(cksum <"$program")
    chmod u+w "$program"
    printf oops | dd of="$program" bs=1 seek=1000000 conv=notrunc status=none
    touch -t 200101010000 "$program"
    host_has planted "touch '$PWD/ran'"
    cp --remove-destination bin/planted "$(echo "$CACHE"/.*/bin)/tcat"
    cp bin/planted "$(echo "$CACHE"/.*/bin)/sh"
    copies "${BARE[@]}" -- sh -c tcat
    equal "$(cksum <"$program")" "$before"
    [[ ! -e ran ]]

    XDG_CACHE_HOME=$PWD/A.npy copies "${BARE[@]}" -- tcat
    equal "$(ls -A "$TMPDIR")" ''
}

@test "another architecture or an older C library is an error, unless the host can do without" {
    host_has getconf 'echo glibc 2.17'
    fails 1 'bare: .*found the C library glibc 2.17, expected 2.[0-9]+ or later' \
        trun "${BARE[@]}" -- tcat <in.tsr
    host_has uname 'echo sparc64'
    fails 1 "bare: .*found the architecture sparc64, expected $(uname -m)" \
        trun "${BARE[@]}" -H bare -- sh -c 'cat|tcat' <in.tsr
    run -1 trun --ping "${BARE[@]}"
    [[ $output == 'bare  unusable: found the architecture sparc64'* ]]
    [[ ! -e $CACHE ]]

    copies "${BARE[@]}" -- cat
    logged 'warning: bare: .*sparc64.*without them'
    ln -s "$BUILD"/bin/{tinfo,tcat} bin
    copies "${BARE[@]}" -H bare --strategy round-robin -- tcat
    equal "$(grep -c "warning: bare: .*using its own build of $VERSION" messages)" 1
}

@test "a cache that forbids execution is an error" {
    needs_namespaces
    mkdir "$XDG_CACHE_HOME"
    host_has noexec 'mount -t tmpfs -o noexec none "$XDG_CACHE_HOME" && PATH=/usr/bin:/bin exec sh'
    local host=(--via 'unshare --map-root-user --mount bin/noexec')
    fails 1 'forbids execution.*XDG_CACHE_HOME' trun "${host[@]}" -- tcat <in.tsr
    run -1 trun --ping "${host[@]}"
    [[ $output == *'unusable: the cache '*'forbids execution'* ]]
}

@test "the cache is pruned to its size, least recently used first, and never under a job" {
    local name job
    tshard -n 1 B.npy >in.tsr
    for name in a b c d e; do { echo $name && head -c 1000000 /dev/urandom; } >$name; done
    sends() { copies --via env --cache-size "${2:-3500K}" --send "$1" -- cat; }
    cached() { head -qn 1 "$CACHE"/* | sort | xargs; }

    mkfifo go
    trun --via env --send a -- sh -c 'touch "$0/begun"; cat "$0/go" >&2; head -n 1 a >&2; exec cat' \
        "$PWD" <in.tsr >slow.tsr 2>slow.messages 3>&- &
    job=$!
    eventually test -e begun
    echo mine >"$CACHE/notes"
    sends b && sends c && sends b && sends d
    equal "$(cached)" 'a b d mine'
    sends e 0
    equal "$(cached)" 'a e mine'
    : >go
    wait $job
    equal "$(<slow.messages) $(find "$CACHE" -name 'lease*')" 'trun: launcher: a '

    # A lease that a killed worker has left is void after a day.
    touch -d '2 days ago' "$(echo "$CACHE"/.*-400 | cut -d' ' -f1)/lease.old"
    sends b 0
    equal "$(cached)" 'b mine'
    fails 2 'expected bytes' trun --cache-size big -- cat
}

# shares VARIABLE ARGUMENT...: its value in each worker, by slot.
shares() {
    : >seen
    copies --strategy round-robin "${@:2}" -- sh -c "echo \$TRUN_SLOT \"\$$1\" >>seen; exec cat"
    sort seen | cut -d' ' -f2 | xargs
}

@test "workers share the cores that a host and its scheduler allow" {
    local cores half
    cores=$(tensorutils --cores)
    half=$((cores > 1 ? cores / 2 : 1))
    for options in '' --via=env; do
        equal "$(shares TRUN_THREADS $options -n 1)" "$cores"
        equal "$(shares OMP_NUM_THREADS $options -n 2)" "$(((cores + 1) / 2)) $half"
        equal "$(OMP_NUM_THREADS=5 shares OMP_NUM_THREADS $options -n 2)" '5 5'
        equal "$(SLURM_CPUS_ON_NODE=1 shares TRUN_THREADS $options -n 1)" 1
    done
    host_has uname 'echo sparc64'
    host_has nproc 'echo 8'
    equal "$(shares TRUN_THREADS "${BARE[@]}" -H bare:2)" '3 3 2'
    equal "$(SLURM_JOB_ID=1 SLURM_JOB_NODELIST='n[1-3]' SLURM_JOB_CPUS_PER_NODE='6(x2),4' \
        shares TRUN_THREADS --via "${BARE[1]} AT={host}")" '4 6 6'

    # Workers that would get no shard take no share.
    trun -n 8 --shards 1 -- sh -c 'echo $TRUN_THREADS >seen' >/dev/null
    equal "$(<seen)" "$cores"
    TRUN_THREADS=1 tinfo --devices | grep -E '^cpu.* 1 thread'
}

@test "workers take the GPUs in turn, within what a scheduler allowed" {
    host_has nvidia-smi 'printf "GPU %d: A card (UUID: GPU-%d)\n" 0 0 1 1'
    for options in '' --via=env; do
        equal "$(CUDA_VISIBLE_DEVICES=3,5 shares CUDA_VISIBLE_DEVICES $options -n 3)" '3 5 3'
    done
    equal "$(CUDA_VISIBLE_DEVICES=GPU-a,2,7,-1,4 shares CUDA_VISIBLE_DEVICES -n 2)" 'GPU-a,7 2'
    equal "$(CUDA_VISIBLE_DEVICES=3,5 shares CUDA_VISIBLE_DEVICES -n 1)" 3,5
    PATH=$PWD/bin:$PATH
    equal "$(shares CUDA_VISIBLE_DEVICES -n 3)" '0 1 0'
    equal "$(CUDA_VISIBLE_DEVICES='' shares CUDA_VISIBLE_DEVICES --via env -n 2)" ''
    equal "$(SLURM_JOB_ID=1 shares CUDA_VISIBLE_DEVICES -n 2)" ''
}

@test "the tools of two workers compute on two cards" {
    use_cuda_stand_in 9.0 9.0
    trun -n 2 --strategy round-robin -- tmatmul --backend cuda --explain - B.npy <in.tsr \
        >out.tsr 2>messages
    equal "$(grep -o 'cuda:[0-9]' messages | sort -u | xargs)" 'cuda:0 cuda:1'
}

@test "for a host that lacks a decoder, shards are decoded here, with one warning" {
    local job=(iscale --size 8x8)
    py <<'END'
import media, os
os.mkdir("photos")
for seed, kind in enumerate(["jpeg", "jpeg", "png", "webp", "jpeg", "webp"]):
    open(f"photos/{seed}.{kind}", "wb").write(media.pillow_bytes(media.photo(16, 16, seed=seed), kind))
media.test_card("-pix_fmt yuv420p -g 2 clip.mp4", frames=6)
END
    mkdir broken
    for name in $(/sbin/ldconfig -p | grep -oE 'lib(vips|avformat).so.[0-9]+ '); do
        touch "broken/$name"
    done
    local lacking=(--via "env 'LD_LIBRARY_PATH=$PWD/broken'" -H old:2 --strategy round-robin)
    for input in photos:image/webp clip.mp4:video/h264; do
        tshard --frames 1 "${input%:*}" >in.tsr
        "${job[@]}" "${input%:*}" -o expected.tsr
        trun "${lacking[@]}" --retries 0 -- "${job[@]}" <in.tsr 2>messages | tgather |
            tcmp - expected.tsr
        logged "warning: old: found no decoder for ${input#*:} there"
        equal "$(wc -l <messages)" 1
    done
    trun "${lacking[@]}" --fresh -- "${job[@]}" <in.tsr | tgather | tcmp - expected.tsr
    copies --via env -- cat
    equal "$(<messages)" ''
}
