# For suites that run GPU backends. Load it after lib/common.
# shellcheck shell=bash

# use_lavapipe [N]: Vulkan has N software devices (default 1), under the validation layers.
# A suite that has a teardown of its own must call validation_is_silent there.
use_lavapipe() {
    local folder=$BATS_TEST_TMPDIR/vulkan driver i shell=$BASHPID
    [[ -e $BUILD/tests/libvulkan_faults.so ]] || skip 'this build has no Vulkan'
    driver=$(compgen -G "/usr/share/vulkan/icd.d/lvp_icd.$(uname -m).json" ||
        compgen -G /usr/share/vulkan/icd.d/lvp_icd.json)
    mkdir -p "$folder"
    VK_ICD_FILENAMES=
    for ((i = 0; i < ${1:-1}; i++)); do
        cp "$driver" "$folder/$i.json"
        VK_ICD_FILENAMES+=${VK_ICD_FILENAMES:+:}$folder/$i.json
    done

    # The layer would write to standard output, and would empty a plain file in each process.
    if [[ -z ${VALIDATION_PIPE:-} ]]; then
        exec {VALIDATION_PIPE}> >(exec cat >"$folder/validation.log" 3>&- 2>&-)
        VALIDATION_READER=$!
    fi
    cat >"$folder/vk_layer_settings.txt" <<END
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.report_flags = error,warn
khronos_validation.log_filename = /proc/$shell/fd/$VALIDATION_PIPE
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
END
    export VK_ICD_FILENAMES VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
    export VK_LAYER_SETTINGS_PATH=$folder/vk_layer_settings.txt
    # Compiled shaders are shared among tests and builds.
    export MESA_SHADER_CACHE_DIR=$ROOT/build/mesa
    export LSAN_OPTIONS=suppressions=$ROOT/tests/vulkan/leaks.txt:print_suppressions=0
}

# use_fake_cards KINDS: the same, through tests/vulkan/faults.c, which has further variables. KINDS
# has a letter for each device: d passes for discrete, i for integrated, and s stays software.
use_fake_cards() {
    use_lavapipe ${#1}
    export TENSORUTILS_VULKAN=$BUILD/tests/libvulkan_faults.so FAULT_KINDS=$1
}

# use_gpu vulkan|cuda: lavapipe, or the stand-in for CUDA's driver.
use_gpu() {
    if [[ $1 == vulkan ]]; then
        use_lavapipe
    else
        load lib/cuda
        use_cuda_stand_in
    fi
}

validation_is_silent() {
    local log=$BATS_TEST_TMPDIR/vulkan/validation.log
    [[ -n ${VALIDATION_PIPE:-} ]] || return 0
    exec {VALIDATION_PIPE}>&-
    wait "$VALIDATION_READER"
    VALIDATION_PIPE=
    [[ ! -s $log ]] || {
        head -c 4000 "$log"
        return 1
    }
}

teardown() { validation_is_silent; }
