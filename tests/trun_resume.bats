#!/usr/bin/env bats
# trun --resume, and inputs that change during a run.
# shellcheck disable=SC2016 # scripts for `sh -c` are quoted on purpose

load lib/common
load lib/trun

setup() {
    trun_setup
    tgen ones 2x1 | tshard -n 2 >ones.tsr
}

# A shard that is run again gets a new file.
list_kept() { find kept -name '*.shard' -printf '%i %T@ %f\n' 2>/dev/null | sort || true; }

# resumes ARGUMENT...: leaves the results in out.tsr, and in RAN whether any shard was run.
resumes() {
    local before
    before=$(list_kept)
    trun --resume kept "$@" <"${SHARDS:-ones.tsr}" >out.tsr 2>messages || { cat messages && false; }
    RAN=yes
    [[ $(list_kept) != "$before" ]] || RAN=no
}

values() { tgather out.tsr --to csv | xargs; }

# runs VALUE ARGUMENT... and reuses VALUE ARGUMENT...: both shards of ones give that value.
runs() { resumes "${@:2}" && equal "$RAN $(values)" "yes $1 $1"; }
reuses() { resumes "${@:2}" && equal "$RAN $(values) $(<messages)" "no $1 $1 "; }

# reruns PATTERN VALUE ARGUMENT...: it runs them and gives one warning, which names the option.
reruns() {
    runs "${@:2}"
    logged "warning: --resume runs shards again: .*$1.*--trust-command"
    equal "$(wc -l <messages)" 1
}

@test "--resume redoes only what a killed run had not finished" {
    local command=(-n 1 --resume kept/here --trust-command -- "${WORKER[@]}" log=log '*:5:await=go')
    trun "${command[@]}" <in.tsr >/dev/null 3>&- &
    eventually has_lines log 6
    eventually eval '(($(find kept -name "*.shard" | wc -l) == 5))'
    kill -KILL $!
    cut -d' ' -f2 log >pids
    touch go
    eventually are_gone pids

    rm log
    copies "${command[@]}"
    equal "$(cut -d' ' -f3 log | xargs)" '5 6 7'
    rm log
    copies "${command[@]}"
    [[ ! -e log ]]
}

@test "--resume reuses no result of another input, command or side input, and no damaged one" {
    expect() { "$@" <in.tsr | tgather -o C.npy; }
    multiplies --resume kept -- "${PRODUCT[@]}"

    # The fingerprint covers only the start of the data.
    py <<<'a = np.load("A.npy"); a[-1, -1] += 1; np.save("A.npy", a)'
    tshard -n 8 A.npy >in.tsr
    expect "${PRODUCT[@]}"
    multiplies --resume kept -- "${PRODUCT[@]}"

    tgen normal 64x32 --seed 3 -o B.npy
    expect "${PRODUCT[@]}"
    multiplies --resume kept -- "${PRODUCT[@]}"

    for seed in 4 5; do
        tgen normal 64x32 --seed $seed --to npy >weights
        expect tmatmul --backend cpu - weights
        multiplies --resume kept --send weights -- tmatmul --backend cpu - weights
    done
    for seed in 6 7; do
        tgen normal 64x32 --seed $seed -o B.npy
        cp B.npy 'my B.npy'
        expect "${PRODUCT[@]}"
        multiplies --resume kept -- sh -c 'tmatmul --backend cpu - B.npy|tcat'
        multiplies --resume kept -- sh -c 'tmatmul --backend cpu - "my B.npy"'
        multiplies --resume kept --trust-command -- env B=B.npy sh -c 'tmatmul --backend cpu - $B'
        copies -n 1 --resume kept --trust-command -- sh -c 'echo 1 >>runs.csv; exec cat'
    done
    equal "$(<runs.csv)" 1
    for dtype in f16 f64; do
        expect tcat --dtype $dtype
        multiplies --resume kept -- tcat --dtype $dtype
        printf '#!/bin/sh\nexec tcat --dtype %s\n' $dtype >script
        chmod +x script
        multiplies --resume kept --trust-command -- ./script
        multiplies --resume kept --trust-command -- sh -c 'cat | ./script'
    done

    local files=(kept/*)
    truncate -s 10 "${files[@]::${#files[@]}/2}"
    for file in "${files[@]}"; do printf oops | dd of="$file" bs=1 seek=999 conv=notrunc; done
    multiplies --resume kept --trust-command -- ./script
    equal "$(grep -c 'warning: .*damaged' messages)" 8
    fails 1 'A.npy: cannot keep results' trun --resume A.npy -- cat <in.tsr
}

@test "--resume notices a changed file or variable" {
    tgen ones 2x1 -o A.npy
    job() { tshard -n 2 A.npy | trun -n 1 --resume "$1" -- "${@:2}" | tgather --to csv | xargs; }
    for k in 2 9; do
        echo $k >w.txt
        equal "$(job a tmap mul w.txt)" "$k $k"
        equal "$(K=$k job b sh -c 'tmap mul $K')" "$k $k"
    done
}

@test "our tools' results are reused until a file that they name changes" {
    for k in 2 9; do
        echo $k | tee w.txt log 'a b=c:d' >-infile
        for word in w.txt w.txt:0 log 'a b=c:d' -infile; do
            runs $k -n 1 -- tmap mul "$word"
            touch -c -- "$word"
            reuses $k -n 2 -- tmap mul "$word"
        done
        runs $k -n 1 -- sh -c $'tcat --dtype=f64 |\n tmap max -inf \\\n mul "l"\'og\'|tcat\n'
        reuses $k -n 1 -- sh -c $'tcat --dtype=f64 |\n tmap max -inf \\\n mul "l"\'og\'|tcat\n'
    done
    TENSORUTILS_BACKEND=ref runs 9 -n 1 -- tmap mul w.txt
    TENSORUTILS_BACKEND=ref reuses 9 -n 1 -- tmap mul w.txt
    OTHER=1 reuses 9 -n 1 -- tmap mul w.txt
}

@test "the images of a folder and of a metadata.json are inputs" {
    mkdir -p folder list/images
    echo '[{"camera_index": 0, "frame_index": 0, "image_file": "p.pgm"}]' >list/metadata.json
    for k in 2 9; do
        echo "P2 1 1 255 $k" | tee folder/p.pgm >list/images/p.pgm
        for word in folder list/metadata.json; do
            runs $k -n 1 -- tmap mul $word
            reuses $k -n 1 -- tmap mul $word
        done
    done
    echo 'P2 1 1 255 5' >list/p.pgm
    runs 5 -n 1 -- tmap mul list/metadata.json
    reruns 'lists images' 5 --via env --send list/metadata.json --send list/p.pgm -- \
        tmap mul list/metadata.json
}

@test "all files of a calibration, and a mask, are inputs" {
    local command=(vvoxel --method rays --grid 4 --center '0,0,4' --voxel 1 --backend cpu)
    tgen uniform 2x8x8 --dtype u8 | tcat --unstack -o a.y4m
    tshard --frames 2 --overlap 1 a.y4m >frames.tsr
    reruns_once() {
        SHARDS=frames.tsr resumes -n 1 -- "$@"
        equal "$RAN" yes
        SHARDS=frames.tsr resumes -n 1 -- "$@"
        equal "$RAN $(<messages)" 'no '
        "$@" <frames.tsr >expected.tsr
        cmp expected.tsr out.tsr
    }
    mkdir -p model/sparse/0
    echo '1 PINHOLE 8 8 8 8 4 4' >model/sparse/0/cameras.txt
    echo 'K_a: [8, 0, 4, 0, 8, 4, 0, 0, 1]' >intri.yml
    for shift in 0 1; do
        printf '1 1 0 0 0 %d 0 0 1 a.png\n\n' $shift >model/sparse/0/images.txt
        reruns_once "${command[@]}" --cameras model
        reruns_once "${command[@]}" --cameras=model/sparse/0/cameras.txt
        printf 'R_a: [0, 0, 0]\nT_a: [%d, 0, 0]\n' $shift >extri.yml
        reruns_once "${command[@]}" --cameras intri.yml
        tgen uniform 8x8 --dtype u8 --seed $shift --to png >mask
        reruns_once vmotion --mode diff --mask a=mask
    done
}

@test "any other command runs again and says why, unless it is trusted" {
    echo 3 >w.txt
    for script in 'tmap mul $((3))' 'tmap mul "$(echo 3)"' 'tmap mul w.t?t' 'tmap mul 3 2>log' \
        'tmap mul 3 | cat' 'tmap mul 3;' 'X=bin/tcat tmap mul 3' \
        'tmap mul 3 || tcat' $'tmap mul 3\ntrue' 'tmap mul w\.txt'; do
        reruns 'not a pipeline' 3 -n 1 -- sh -c "$script"
    done
    reruns 'env may read' 3 -n 1 -- env tmap mul 3
    reruns 'env may read' 3 -n 1 -- env tmap mul 3
    reuses 3 -n 1 --trust-command -- env tmap mul 3
}

@test "a pipe or a descriptor is an unknown input" {
    mkfifo fifo
    for k in 2 9; do
        echo $k >fifo 3>&- &
        reruns 'fifo is a pipe' $k -n 1 -- tmap mul fifo
        echo $k >w.txt
        reruns '/dev/fd/7 is a' $k -n 1 -- tmap mul /dev/fd/7 7<w.txt
    done
}

@test "a local script with a tool's name is not trusted" {
    local real
    real=$(command -v tmap)
    mkdir bin
    runs 2 -n1 -- tmap mul 2
    printf '#!/bin/sh\n[ "$1" = --version ] || set -- mul $K\nexec %s "$@"\n' "$real" >bin/tmap
    chmod +x bin/tmap
    for k in 3 4; do
        K=$k PATH=$PWD/bin:$PATH reruns 'bin/tmap is not a program of' $k -n1 -- tmap mul 2
    done
    ln -sf "$real" bin/tmap
    PATH=$PWD/bin:$PATH runs 5 -n1 -- tmap mul 5
    PATH=$PWD/bin:$PATH reuses 5 -n1 -- tmap mul 5
    printf '#!/bin/sh\nexec /bin/sh "$@"\n' >bin/sh
    chmod +x bin/sh
    PATH=$PWD/bin:$PATH reruns 'sh is not /bin/sh' 2 -n 1 -- sh -c 'tmap mul 2'
}

@test "a host's own files, programs and variables are not assumed to be unchanged" {
    local far=(-H far --via "env -C '$PWD/far'") version
    mkdir far bin
    runs 2 "${far[@]}" -- tmap mul 2 abs
    reuses 2 "${far[@]}" -- tmap mul 2 abs
    for k in 3 4; do
        echo $k | tee far/weights >sent
        reruns 'on far, weights is a file that was not sent' $k "${far[@]}" -- tmap mul weights
        reruns 'not sent' $k "${far[@]}" --send sent -- tmap mul "$PWD/far/weights"
        runs $k "${far[@]}" --send sent -- tmap mul sent
        reuses $k "${far[@]}" --send sent -- tmap mul sent
    done
    reuses 4 "${far[@]}" --trust-command -- tmap mul weights

    reruns 'no host that answers' 2 --via 'env TENSORUTILS_BACKEND=ref' -- tmap mul 2 abs
    reuses 2 --via 'env TENSORUTILS_BACKEND=ref' -- tmap mul 2 abs

    # A host with another build gets ours. Here, another build and then another version.
    cat "$(command -v tmap)" - <<<more >bin/tmap
    chmod +x bin/tmap
    runs 6 --via "env 'PATH=$PWD/bin:$PATH'" -- tmap mul 6
    reuses 6 --via 'env PATH=/usr/bin:/bin' -- tmap mul 6
    reuses 6 --via env -- tmap mul 6
    version=$(tmap --version | cut -d' ' -f3)
    PATH=$PWD/bin:$PATH runs 6 -n 1 -- tmap mul 6
    LC_ALL=C sed -i "s/${version//./\\.}\\x00/9${version:1}\\x00/g" bin/tmap
    PATH=$PWD/bin:$PATH reruns 'another version' 6 -n 1 -- tmap mul 6
}

@test "--resume recognises every tool that writes records" {
    for tool in "$BUILD"/bin/*; do
        [[ ! ${tool##*/} =~ ^(tbench|tcmp|tinfo|trun|tensorutils)$ ]] || continue
        py <<<'sys.stdout.buffer.write(tsr.write())' | trun -n 1 --resume kept -- "$tool" \
            >out.tsr 2>messages
        equal "$(<messages)" ''
    done
}

@test "kept results are private" {
    umask 022
    runs 2 -n 1 -- tmap mul 2
    equal "$(stat -c %a kept kept/* | xargs)" '700 600 600'
}

# changes_midway COMMAND ARGUMENT...: the command runs between the results of two shards.
changes_midway() {
    local status=0
    rm -rf live parts
    mkfifo live
    trun -o 'parts/%d.tsr' "${@:2}" <live 2>messages 3>&- &
    {
        tgen ones 2x1 | tshard -n 2 -i 0
        eventually test -e parts/0.tsr
        eval "$1"
        tgen ones 2x1 | tshard -n 2 -i 1 || true # trun need not wait for the end marker
    } >live
    wait $! || status=$?
    cat messages
    equal "$status $(ls parts)" '1 0.tsr'
}

@test "a side input or sent file that changes fails the run, and nothing made from it is kept" {
    local change options
    for change in 'echo 9 >w.txt' 'echo 9 >new; touch -r w.txt new; mv new w.txt'; do
        for options in -n1 '-n1 --fresh' '-n1 --send w.txt' '--via env --send w.txt'; do
            rm -rf kept
            echo 2 >w.txt
            # shellcheck disable=SC2086
            changes_midway "$change" $options --resume kept -- tmap mul w.txt
            logged '^trun: w.txt: the file (changed|was replaced) during the run$'
            equal "$(list_kept | wc -l)" 1
            echo 2 >w.txt
            # shellcheck disable=SC2086
            runs 2 $options -- tmap mul w.txt
        done
    done
    echo 2 | tee w.txt >w.csv
    changes_midway 'echo 9 >w.txt' -n 1 --fresh -- tmap mul w.txt
    changes_midway 'echo 9 >w.csv' -n 1 --fresh -- sh -c 'cat | tmap mul w.csv'
    mkdir folder
    echo 'P2 1 1 255 2' >folder/a.pgm
    changes_midway 'cp folder/a.pgm folder/b.pgm' -n 1 -- tmap mul folder
    logged 'folder: the folder changed'
}

@test "a file of shards that changes fails the run" {
    run_fails 'standard input: the file changed' -n 1 --fresh --resume kept -- \
        sh -c 'cat; touch -d 2020-01-01 in.t*'
    equal "$(list_kept)" ''
}

@test "outputs, and files that only share a name with a step or a value, may change" {
    mkdir f64
    echo old | tee log x.npy y.csv >z.csv
    trun -n 1 -o 'f64/%d.tsr' -- sh -c 'tmap log --explain | tcat --dtype f64' <ones.tsr 2>>log
    equal "$(tgather f64/* --to csv | xargs)" '0 0'
    trun -n 1 --fresh -- sh -c 'tcat -o x.npy; echo 1 >y.csv; tcat x.npy --to csv | tee z.csv' \
        <ones.tsr >out.tsr
    equal "$(values)" '1 1'
}

@test "--fresh gives two versions of a side input different fingerprints" {
    for i in 0 1; do
        echo $i >w.csv
        tshard -n 2 -i $i A.npy |
            trun -n 1 --fresh -- sh -c 'tcat --to npy | tmap mul w.csv --to npy' >$i.tsr
    done
    fails 1 foreign tgather 0.tsr 1.tsr
}
