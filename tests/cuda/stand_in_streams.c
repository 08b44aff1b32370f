/* Streams, events and copies. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/size.h"
#include "tests/cuda/stand_in.h"

struct CUstream_st {
    struct object object;
    struct work *first;
    struct work *last;
    bool used;
};

struct CUevent_st {
    struct object object;
    CUstream stream; /* where it was recorded last */
};

void *work_new(CUstream stream, size_t size, void (*run)(const struct work *work))
{
    struct work *work = calloc(1, size);

    REQUIRE(work, "the host is out of memory");
    work->stream = object_find("cuStreamCreate", (uintptr_t)stream);
    work->run = run;
    return work;
}

static void use(struct work *work, struct object *object)
{
    work->used[work->used_count++] = object;
    object->users++;
}

static void *reach(struct work *work, const char *kind, uint64_t address, size_t size)
{
    struct object *object = object_find(kind, address);
    size_t offset = address - object->handle;

    REQUIRE(size <= object->size - offset, "%zu bytes at %zu lie outside the %zu from %s", size,
            offset, object->size, kind);
    use(work, object);
    return object->memory + offset;
}

void *work_reach(struct work *work, CUdeviceptr address, size_t size, size_t alignment)
{
    REQUIRE(address % alignment == 0, "an address is not a multiple of %zu", alignment);
    return reach(work, "cuMemAlloc", address, size);
}

/* Counts the victim's work of one kind, and says whether the variable names this. */
static bool strikes(const struct work *work, const char *variable, const char *kind)
{
    if (work->stream->object.card != card_at((int)setting("STAND_IN_VICTIM", 0)))
        return false;

    uint64_t count = ++*counter(kind);
    uint64_t first = setting(variable, UINT64_MAX);
    return getenv("STAND_IN_ONCE") ? count == first : count >= first;
}

static void step(CUstream stream)
{
    struct work *work = stream->first;

    if (work->run && !stream->object.card->lost &&
        !(work->computes && strikes(work, "STAND_IN_DROP", "computations")))
        work->run(work);
    if (work->computes && getenv("STAND_IN_DELAY"))
        usleep((useconds_t)setting("STAND_IN_DELAY", 0) * 1000);
    for (size_t i = 0; i < work->used_count; i++)
        work->used[i]->users--;
    stream->object.users--;
    stream->first = work->next;
    free(work);
}

void stream_drain(CUstream stream)
{
    while (stream->first)
        step(stream);
}

void work_submit(struct work *work)
{
    CUstream stream = work->stream;

    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->object.users++;
    *counter("streams_used") += !stream->used;
    stream->used = true;
    if (getenv("STAND_IN_EAGER"))
        stream_drain(stream);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    CUresult result = enter_context(__func__, ALLOCATES);

    REQUIRE(flags == CU_STREAM_NON_BLOCKING, "this stream would wait for the default one");
    if (result == CUDA_SUCCESS)
        *stream = object_new("cuStreamCreate", sizeof **stream);
    return leave(result);
}

/* A wait that fails has still outlasted the work. */
CUresult cuStreamSynchronize(CUstream stream)
{
    CUresult result = enter_context(__func__, PLAIN);

    stream_drain(object_find("cuStreamCreate", (uintptr_t)stream));
    return leave(result);
}

CUresult cuStreamDestroy(CUstream stream)
{
    return leave_freeing(enter_context(__func__, FREES), "cuStreamCreate", (uintptr_t)stream);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    CUresult result = enter_context(__func__, ALLOCATES);

    REQUIRE(flags & CU_EVENT_DISABLE_TIMING, "timing is not modelled");
    REQUIRE(flags & CU_EVENT_BLOCKING_SYNC, "a wait for this event would spin");
    if (result == CUDA_SUCCESS)
        *event = object_new("cuEventCreate", sizeof **event);
    return leave(result);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    CUresult result = enter_context(__func__, PLAIN);

    if (result == CUDA_SUCCESS) {
        struct object *object = object_find("cuEventCreate", (uintptr_t)event);
        struct work *work = work_new(stream, sizeof *work, NULL);

        REQUIRE(object->users == 0, "nobody has waited for its last recording");
        event->stream = stream;
        use(work, object);
        work_submit(work);
    }
    return leave(result);
}

CUresult cuEventSynchronize(CUevent event)
{
    CUresult result = enter_context(__func__, PLAIN);
    const struct object *object = object_find("cuEventCreate", (uintptr_t)event);

    while (result == CUDA_SUCCESS && object->users > 0)
        step(event->stream);
    return leave(result);
}

CUresult cuEventDestroy(CUevent event)
{
    return leave_freeing(enter_context(__func__, FREES), "cuEventCreate", (uintptr_t)event);
}

struct copy {
    struct work work;
    void *to;
    const void *from;
    size_t size;
};

static void run_copy(const struct work *work)
{
    const struct copy *copy = (const struct copy *)work;

    memcpy(copy->to, copy->from, copy->size);
}

/* The bit changes an f32 by a quarter to a half, and a byte by 64. */
static void run_download(const struct work *work)
{
    const struct copy *copy = (const struct copy *)work;
    size_t words = copy->size / 4;

    run_copy(work);
    if (!strikes(work, "STAND_IN_WRONG", "downloads"))
        return;

    bool is_slight = getenv("STAND_IN_SLIGHT") != NULL;
    for (size_t word = 0; word < words; word++) {
        if (!is_slight || word == words / 2)
            ((unsigned char *)copy->to)[4 * word + 2] ^= 0x40;
    }
}

/* From memory that is not pinned, a copy would hold up the thread. */
static CUresult leave_copying(CUresult result, CUdeviceptr device, const void *host, size_t size,
                              CUstream stream, bool up)
{
    if (result == CUDA_SUCCESS) {
        struct copy *copy = work_new(stream, sizeof *copy, up ? run_copy : run_download);
        void *there = work_reach(&copy->work, device, size, 1);
        void *here = reach(&copy->work, "cuMemHostAlloc", (uintptr_t)host, size);

        copy->to = up ? there : here;
        copy->from = up ? here : there;
        copy->size = size;
        *counter(up ? "bytes_up" : "bytes_down") += size;
        work_submit(&copy->work);
    }
    return leave(result);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    return leave_copying(enter_context(__func__, PLAIN), to, from, size, stream, true);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    return leave_copying(enter_context(__func__, PLAIN), from, to, size, stream, false);
}

struct fill {
    struct work work;
    uint32_t *words;
    size_t count;
    uint32_t word;
};

static void run_fill(const struct work *work)
{
    const struct fill *fill = (const struct fill *)work;

    for (size_t i = 0; i < fill->count; i++)
        fill->words[i] = fill->word;
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned word, size_t count, CUstream stream)
{
    CUresult result = enter_context(__func__, PLAIN);

    if (result == CUDA_SUCCESS) {
        struct fill *fill = work_new(stream, sizeof *fill, run_fill);

        fill->words = work_reach(&fill->work, to, count * sizeof word, sizeof word);
        fill->count = count;
        fill->word = word;
        work_submit(&fill->work);
    }
    return leave(result);
}
