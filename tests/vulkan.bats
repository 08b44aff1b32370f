#!/usr/bin/env bats
# The Vulkan driver, on lavapipe. Every test also fails if the validation layers say anything.

load lib/common
load lib/gpu

@test "Vulkan conforms to ref" {
    use_lavapipe
    "$BUILD/tests/conformance" --backend vulkan
}

@test "the validation layers are listening" {
    use_lavapipe
    sed -i 's/error,warn/info/' "$VK_LAYER_SETTINGS_PATH"
    tgen ones 2x2 -o a.npy
    tmatmul --backend vulkan a.npy a.npy -o c.npy
    if validation_is_silent >said; then false; fi
    grep -q 'Layer Active' said
    grep -q SYNCHRONIZATION_VALIDATION said
}

make_product() {
    tgen uniform "${1:-8x8}" --records "${2:-1}" -o a.tsr
    tgen uniform "${1:-8x8}" --seed 2 -o b.npy
    tmatmul --backend ref a.tsr b.npy -o expected.tsr
    export FAULT_LOG=$PWD/log
}

multiply() {
    rm -f log got.tsr
    tmatmul -j 1 --backend vulkan a.tsr b.npy -o got.tsr && tcmp --rtol 1e-5 got.tsr expected.tsr
}

@test "pipelines are kept on disk, and a damaged cache never reaches the driver" {
    use_fake_cards d
    make_product
    multiply
    grep -x 'cache 0 0' log
    cache=$(compgen -G "$XDG_CACHE_HOME/tensorutils/vulkan-*")
    multiply
    grep -x "cache 0 $(($(stat -c %s "$cache") - 8))" log

    cp "$cache" whole
    printf x | dd of="$cache" bs=1 seek=20 conv=notrunc status=none
    multiply
    grep -x 'cache 0 0' log
    cmp "$cache" whole

    XDG_CACHE_HOME=$PWD/whole multiply
}

@test "a longer stream allocates no more" {
    use_fake_cards d
    make_product 8x8 2
    multiply
    grep -E '^(storage|staging)' log >few
    make_product 8x8 20
    multiply
    (($(grep -c ^submit log) >= 20))
    grep -E '^(storage|staging)' log | diff - few
}

@test "memory that the device refuses means smaller tiles" {
    use_fake_cards d
    make_product 200x200
    FAULT_LARGEST=50000 multiply
}

# The work is simulated, and so are the timestamps. The terms are those of an 8192^3 product.
@test "on an integrated GPU, slow or fast, a submission takes about 100 ms" {
    use_fake_cards i
    export FAULT_LOG=$PWD/log
    tgen zeros 512x8192 --dtype f16 -o a.npy
    tgen zeros 8192x2048 --dtype f16 -o b.npy
    for rate in 80 150; do
        rm -f log
        FAULT_FLOPS=${rate}000000000 tmatmul -j 1 --backend vulkan a.npy b.npy >/dev/null
        awk '$1 == "busy" { n++; if ($3 > most) most = $3 }
            END { exit !(n >= 2 && n <= 4 && most > 50000 && most < 200000) }' log
    done
}

@test "work that a reset has cut short is not used" {
    use_fake_cards d
    tgen uniform 8x8 --dtype u8 --records 3 -o frames.tsr
    make_product
    FAULT_CUT=1 fails 1 'reset the device: 0 of 1 workgroups' tmatmul --backend vulkan a.tsr b.npy
    iscale --backend ref --factor 2 frames.tsr >expected.tsr
    FAULT_CUT=4 iscale --select prefer-gpu --factor 2 frames.tsr 2>said | tcmp expected.tsr
    grep 'vulkan:0.*reset the device' said
}

@test "a device without f64 says so, and is passed over" {
    use_fake_cards d
    export FAULT_PLAIN=1
    tgen ones 2x2 --dtype f64 -o a.npy
    fails 1 'vulkan.*f64' tmatmul --backend vulkan a.npy a.npy -o c.npy
    equal "$(tmatmul --select prefer-gpu a.npy a.npy --to csv)" $'2,2\n2,2'
}

# The layers also report any object that is left behind.
@test "whichever call runs out of memory, the result is right or the error is clear" {
    use_fake_cards d
    make_product
    for ((call = 1; ; call++)); do
        if FAULT_CALL=$call multiply 2>said; then
            grep -q '^refused' log || break
        else
            equal "$(grep -c '^tmatmul: .*memory' said) $(wc -l <said)" '1 1'
            [[ ! -e got.tsr ]]
        fi
    done
    ((call > 20))
}
