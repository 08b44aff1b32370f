/* Cards, their contexts and their memory. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "tests/cuda/stand_in.h"

/* As a float or a double this is huge, and as an index far out of bounds. */
enum {
    RUBBISH = 0x7e
};

static struct CUctx_st cards[20];
static int card_count;
static bool initialised;

/* Keeps the cards that the list names, in its order, up to the first entry that names none. */
static void hide_cards(const char *list)
{
    struct CUctx_st all[COUNT_OF(cards)];
    long count = card_count;

    memcpy(all, cards, sizeof all);
    for (card_count = 0; *list && card_count < count; list += *list == ',') {
        bool is_uuid = strncmp(list, "GPU-", 4) == 0;
        long index = is_uuid ? (strtol(list + 4, NULL, 16) & 0xff) - 100 : strtol(list, NULL, 10);

        if (index < 0 || index >= count || (!is_uuid && !isdigit(*list)))
            break;
        cards[card_count++] = all[index];
        list += strcspn(list, ",");
    }
}

__attribute__((constructor)) static void make_cards(void)
{
    const char *chosen = getenv("STAND_IN_CARDS");
    const char *text = chosen ? chosen : "9.0";
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char *sizes = getenv("STAND_IN_SIZES");

    while (*text && card_count < (int)COUNT_OF(cards)) {
        struct CUctx_st *card = &cards[card_count];
        char *end = NULL;

        card->major = (int)strtol(text, &end, 10);
        card->minor = (int)strtol(end + (*end == '.'), &end, 10);
        card->multiprocessors = sizes ? (int)strtol(sizes, &sizes, 10) : 42;
        card->uuid_byte = (unsigned char)(100 + card_count++);
        text = end;
    }
    if (visible && strcmp(visible, "99") != 0)
        hide_cards(visible);
    cards[setting("STAND_IN_VICTIM", 0)].used = setting("STAND_IN_TAKEN", 0);
}

struct CUctx_st *card_at(int ordinal)
{
    return ordinal >= 0 && ordinal < card_count ? &cards[ordinal] : NULL;
}

static size_t memory_size(void)
{
    return setting("STAND_IN_MEMORY", 16 * GIB);
}

/* A CUdevice is not the ordinal, so that one cannot pass for the other. */
enum {
    FIRST_DEVICE = 100
};

static CUresult enter_card(const char *function, CUdevice device, unsigned traits)
{
    CUresult result = enter(function, card_at(device - FIRST_DEVICE), traits | SURVIVES_LOSS);

    REQUIRE(initialised, "cuInit has not been called");
    REQUIRE(card_at(device - FIRST_DEVICE), "there is no such card");
    return result;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = error == CUDA_ERROR_OUT_OF_MEMORY   ? "out of memory"
            : error == CUDA_ERROR_LAUNCH_FAILED ? "unspecified launch failure"
                                                : "unknown error";
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags)
{
    CUresult result = enter(__func__, NULL, PLAIN);

    REQUIRE(flags == 0, "the flags must be 0");
    if (result == CUDA_SUCCESS && card_count == 0)
        result = CUDA_ERROR_NO_DEVICE;
    initialised |= result == CUDA_SUCCESS;
    return leave(result);
}

CUresult cuDriverGetVersion(int *version)
{
    CUresult result = enter(__func__, NULL, PLAIN);

    *version = result == CUDA_SUCCESS ? (int)setting("STAND_IN_DRIVER", CUDA_VERSION) : -1;
    return leave(result);
}

CUresult cuDeviceGetCount(int *count)
{
    CUresult result = enter(__func__, NULL, PLAIN);

    REQUIRE(initialised, "cuInit has not been called");
    *count = result == CUDA_SUCCESS ? card_count : -1;
    return leave(result);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    CUresult result = enter_card(__func__, FIRST_DEVICE + ordinal, PLAIN);

    *device = result == CUDA_SUCCESS ? FIRST_DEVICE + ordinal : -1;
    return leave(result);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    CUresult result = enter_card(__func__, device, PLAIN);

    if (result == CUDA_SUCCESS)
        snprintf(name, (size_t)size, "CUDA stand-in");
    return leave(result);
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    CUresult result = enter_card(__func__, device, PLAIN);

    memset(uuid->bytes, card_at(device - FIRST_DEVICE)->uuid_byte, sizeof uuid->bytes);
    return leave(result);
}

CUresult cuDeviceTotalMem(size_t *size, CUdevice device)
{
    CUresult result = enter_card(__func__, device, PLAIN);

    *size = result == CUDA_SUCCESS ? memory_size() : 0;
    return leave(result);
}

static int attribute_of(const struct CUctx_st *card, CUdevice_attribute attribute)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return card->major;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return card->minor;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return card->multiprocessors;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
        return 6 * MIB;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
        return 0;
    default:
        misuse("attribute %d is not modelled", (int)attribute);
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    CUresult result = enter_card(__func__, device, PLAIN);

    *value = result == CUDA_SUCCESS ? attribute_of(card_at(device - FIRST_DEVICE), attribute) : 0;
    return leave(result);
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    CUresult result = enter_card(__func__, device, PLAIN);

    REQUIRE(__builtin_popcount(flags & CU_CTX_SCHED_MASK) <= 1, "only one way to wait may be set");
    return leave(result);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    CUresult result = enter_card(__func__, device, ALLOCATES);

    if (result == CUDA_SUCCESS) {
        *context = card_at(device - FIRST_DEVICE);
        (*context)->retained++;
    }
    return leave(result);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    CUresult result = enter_card(__func__, device, FREES);
    struct CUctx_st *card = card_at(device - FIRST_DEVICE);

    REQUIRE(card->retained > 0, "the context is not retained");
    if (result == CUDA_SUCCESS && --card->retained == 0 && !card->may_leak) {
        for (const struct object *object = objects; object; object = object->next)
            REQUIRE(object->card != card, "something from %s has leaked", object->kind);
    }
    return leave(result);
}

/* Nothing can be freed without it. */
CUresult cuCtxSetCurrent(CUcontext context)
{
    CUresult result = enter(__func__, context, FREES | SURVIVES_LOSS);

    REQUIRE(!context || context->retained > 0, "the context has been released");
    if (result == CUDA_SUCCESS)
        current = context;
    return leave(result);
}

CUresult cuMemGetInfo(size_t *free_size, size_t *size)
{
    CUresult result = enter_context(__func__, PLAIN);

    *size = memory_size();
    *free_size = result == CUDA_SUCCESS ? *size - current->used : 0;
    return leave(result);
}

static struct object *memory_new(const char *kind, size_t size, size_t spoilt)
{
    struct object *object = object_new(kind, sizeof *object);

    REQUIRE(size > 0, "the size is 0");
    object->size = size;
    object->memory = malloc(size);
    REQUIRE(object->memory, "the host is out of memory");
    memset(object->memory, RUBBISH, size_min(size, spoilt));
    return object;
}

/* The host faults on these addresses. They are never reused, and aligned no more than promised. */
CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    static CUdeviceptr next = ((CUdeviceptr)1 << 55) + 256;
    CUresult result = enter_context(__func__, ALLOCATES);

    if (result == CUDA_SUCCESS &&
        size > size_min(memory_size() - current->used, setting("STAND_IN_LARGEST", SIZE_MAX)))
        result = CUDA_ERROR_OUT_OF_MEMORY;
    if (result == CUDA_SUCCESS) {
        *address = memory_new("cuMemAlloc", size, size)->handle = next;
        next += size_round_up(size, 4 * GIB) + 4 * GIB;
        current->used += size;
        *counter("peak_bytes") = size_max(*counter("peak_bytes"), current->used);
    }
    return leave(result);
}

CUresult cuMemFree(CUdeviceptr address)
{
    return leave_freeing(enter_context(__func__, FREES), "cuMemAlloc", address);
}

/* Most of it is never used, and touching it all would take longer than a test. */
CUresult cuMemHostAlloc(void **memory, size_t size, unsigned flags)
{
    CUresult result = enter_context(__func__, ALLOCATES);

    REQUIRE(flags == 0, "flags are not modelled");
    if (result == CUDA_SUCCESS) {
        struct object *object = memory_new("cuMemHostAlloc", size, 16 * KIB);

        object->handle = (uintptr_t)object->memory;
        *memory = object->memory;
    }
    return leave(result);
}

CUresult cuMemFreeHost(void *memory)
{
    return leave_freeing(enter_context(__func__, FREES), "cuMemHostAlloc", (uintptr_t)memory);
}
