/* What can be known of NVIDIA's cards without a context. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/library.h"
#include "base/size.h"
#include "device/cuda/cuda_device.h"
#include "device/select/visibility.h"

/* The oldest architecture in the fatbin. */
enum {
    LEAST_MAJOR = 7,
    LEAST_MINOR = 5
};

const char *cuda_why_absent(void)
{
    static const char *const signs[] = {
        "/dev/nvidiactl",
        "/proc/driver/nvidia", /* a server may get its nodes only when the driver is first used */
        "/dev/dxg",            /* WSL */
        "/dev/nvmap",          /* Jetson */
    };

    const char *hidden = visibility_why_none(true, 1);
    if (hidden)
        return hidden;
    if (library_override(cuda_api_library.library.variable))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (access(signs[i], F_OK) == 0)
            return NULL;
    }
    return "there is no NVIDIA card with a driver (no /dev/nvidiactl)";
}

static int ask(CUdevice card, CUdevice_attribute attribute, unsigned *answer)
{
    int value = 0;
    int status = CUDA_CALL(cuDeviceGetAttribute, &value, attribute, card);

    *answer = (unsigned)value;
    return status;
}

/* Every card since Ampere has them. Of Turing's, the small ones do not. */
static bool has_tensor_cores(const struct device_facts *facts)
{
    return facts->major >= 8 ||
           (facts->major == 7 && (strstr(facts->name, "RTX") || strstr(facts->name, "Tesla")));
}

/* Machine code from any toolkit runs on every driver of the same major version. */
static void find_obstacle(struct device_facts *facts, int version, unsigned compute_mode)
{
    char *text = facts->obstacle;
    size_t size = sizeof facts->obstacle;

    if (facts->major * 10 + facts->minor < LEAST_MAJOR * 10 + LEAST_MINOR)
        snprintf(text, size,
                 "the card is too old: compute capability %u.%u, expected %d.%d or more",
                 facts->major, facts->minor, LEAST_MAJOR, LEAST_MINOR);
    else if (version / 1000 < CUDA_VERSION / 1000)
        snprintf(
            text, size,
            "the driver is too old for this build: it is for CUDA %d.%d, expected %d.0 or later",
            version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    else if (compute_mode == CU_COMPUTEMODE_PROHIBITED)
        snprintf(text, size, "its compute mode is \"prohibited\" (see nvidia-smi --compute-mode)");
}

static int describe(int ordinal, int version, struct device_facts *facts)
{
    CUdevice card = 0;
    CUuuid uuid;
    size_t memory = 0;
    unsigned cache = 0;
    unsigned integrated = 0;
    unsigned compute_mode = 0;

    if (CUDA_CALL(cuDeviceGet, &card, ordinal) < 0 ||
        CUDA_CALL(cuDeviceGetName, facts->name, (int)sizeof facts->name - 1, card) < 0 ||
        CUDA_CALL(cuDeviceGetUuid, &uuid, card) < 0 ||
        CUDA_CALL(cuDeviceTotalMem, &memory, card) < 0 ||
        ask(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &facts->major) < 0 ||
        ask(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &facts->minor) < 0 ||
        ask(card, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &facts->multiprocessors) < 0 ||
        ask(card, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &cache) < 0 ||
        ask(card, CU_DEVICE_ATTRIBUTE_INTEGRATED, &integrated) < 0 ||
        ask(card, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &compute_mode) < 0)
        return -1;

    memcpy(facts->uuid, uuid.bytes, sizeof facts->uuid);
    facts->memory = memory;
    facts->cache = cache;
    facts->kind = integrated ? DEVICE_INTEGRATED : DEVICE_DISCRETE;
    facts->features |= has_tensor_cores(facts) ? FEATURE_TENSOR_CORES : 0;
    find_obstacle(facts, version, compute_mode);
    return 0;
}

int cuda_enumerate(struct device_facts facts[BACKEND_MAX_DEVICES], size_t *count)
{
    int version = 0;
    int cards = 0;
    const char *hidden = visibility_why_none(true, 1);

    *count = 0;
    if (hidden)
        return fail_device("%s", hidden);
    cuda_blas_prepare();
    if (cuda_api_start() < 0 || CUDA_CALL(cuDriverGetVersion, &version) < 0 ||
        CUDA_CALL(cuDeviceGetCount, &cards) < 0)
        return -1;
    if (cards == 0)
        return fail_device("NVIDIA's driver finds no card");
    hidden = visibility_why_none(true, (size_t)cards);
    if (hidden)
        return fail_device("%s", hidden);

    /* A newer one would load, and then fail. */
    cuda_blas_library.newest = (unsigned)version / 1000;

    bool has_blas = cuda_library_installed(&cuda_blas_library);
    struct device_facts common = {
        .kind = DEVICE_DISCRETE,
        .features = FEATURE_F64 | FEATURE_I64 | (has_blas ? FEATURE_BLAS : 0),
    };
    snprintf(common.driver, sizeof common.driver, "NVIDIA, for CUDA %d.%d", version / 1000,
             version % 1000 / 10);

    /* One broken card keeps its number, and does not hide the others. */
    for (int i = 0; i < cards && i < BACKEND_MAX_DEVICES; i++) {
        struct device_facts *card = &facts[(*count)++];

        *card = common;
        if (describe(i, version, card) < 0)
            snprintf(card->obstacle, sizeof card->obstacle, "%.*s", (int)sizeof card->obstacle - 1,
                     error_last()->text);
    }
    return 0;
}
