/* Usage: misuse FAULT
 * Commits a fault on purpose, beneath the checks of gpu/queue.c, to show that the stand-in catches
 * it. Most faults abort. Those of order show as stale data: then it prints "stale" or "fresh". */
#include <pthread.h>
#include <string.h>

#include "device/cuda/cuda_device.h"
#include "kernels/common/gpu/probe.h"
#include "kernels/cuda/bytes.h"
#include "tests/lib/check.h"

enum {
    SIZE = 1024,
    MARK = 42
};

static struct device device;
static const struct gpu_driver *driver;
static struct gpu_stream *streams[2];
static struct gpu_region memory;

static CUstream handle_of(const struct gpu_stream *stream)
{
    return ((const struct cuda_stream *)stream)->handle;
}

static void finish(struct gpu_stream *stream)
{
    CHECK(driver->submit(stream, 0) == 0 && driver->wait(stream, 0) == 0);
}

static void copy_beyond(void)
{
    CHECK(driver->upload(streams[0], gpu_part(memory, 1, SIZE), 0) == 0);
}

static void copy_unpinned(void)
{
    static const char pageable[SIZE];

    CHECK(CUDA_CALL(cuMemcpyHtoDAsync, cuda_address(memory), pageable, SIZE,
                    handle_of(streams[0])) == 0);
}

static void launch(size_t threads, size_t arguments_size, struct gpu_region words)
{
    const probe_arguments arguments[2] = {{1}};

    CHECK(driver->launch(
              streams[0],
              &(struct gpu_launch){"probe", threads, arguments, arguments_size, {words}}) == 0);
    finish(streams[0]);
}

static void launch_beyond(void)
{
    launch(SIZE / sizeof(uint) + 1, sizeof(probe_arguments), memory);
}

static void launch_askew(void)
{
    launch(1, sizeof(probe_arguments), gpu_part(memory, sizeof(uint), sizeof(uint)));
}

static void launch_with_more_arguments(void)
{
    launch(1, 2 * sizeof(probe_arguments), memory);
}

/* With a stride of 0, two rows are stored in one place. */
static void launch_race(void)
{
    const bytes_finish_arguments arguments = {.rows = 2, .columns = 1};
    const struct gpu_launch both = {"bytes_finish",
                                    2,
                                    &arguments,
                                    sizeof arguments,
                                    {memory, gpu_part(memory, SIZE / 2, SIZE / 2)}};

    CHECK(driver->launch(streams[0], &both) == 0);
    finish(streams[0]);
}

static void multiply(enum dtype dtype, size_t side, size_t stride)
{
    struct gpu_matrix operand = {memory, dtype, stride};
    struct gpu_matrix result = {memory, dtype == DTYPE_I8 ? DTYPE_I32 : dtype, side};

    CHECK(cuda_blas_multiply((struct cuda_stream *)streams[0],
                             &(struct gpu_product){operand, operand, result, side, side, side}) ==
          0);
}

static void multiply_beyond(void)
{
    multiply(DTYPE_F32, 16, 17);
}

static void multiply_with_short_stride(void)
{
    multiply(DTYPE_F32, 8, 4);
}

static void multiply_unpacked_bytes(void)
{
    multiply(DTYPE_I8, 16, 16);
}

static void free_in_use(void)
{
    CHECK(driver->zero(streams[0], memory) == 0);
    driver->buffer_free(memory.buffer);
}

static void *wait_without_context(void *stream)
{
    CHECK(CUDA_CALL(cuStreamSynchronize, handle_of(stream)) == 0);
    return NULL;
}

static void call_from_new_thread(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, wait_without_context, streams[0]) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void leak_memory(void)
{
    CUdeviceptr address = 0;

    CHECK(CUDA_CALL(cuMemAlloc, &address, SIZE) == 0);
}

static void leak_context(void)
{
    CUcontext context = NULL;

    CHECK(CUDA_CALL(cuDevicePrimaryCtxRetain, &context, cuda_gpu_of(device.state)->card) == 0);
}

/* A byte goes up on one stream and comes down on the other. Each of these steps keeps it right. */
enum care {
    KEEP_STAGING = 1 << 0,
    AWAIT_UPLOAD = 1 << 1,
    AWAIT_DOWNLOAD = 1 << 2,
};

static void relay(unsigned neglected)
{
    struct gpu_region byte = gpu_part(memory, 0, 1);

    *streams[0]->staging[0] = MARK;
    CHECK(driver->upload(streams[0], byte, 0) == 0);
    if (neglected & KEEP_STAGING)
        *streams[0]->staging[0] = 0;
    if (!(neglected & AWAIT_UPLOAD))
        finish(streams[0]);
    CHECK(driver->download(streams[1], byte, 0) == 0);
    if (!(neglected & AWAIT_DOWNLOAD))
        finish(streams[1]);
    puts(*streams[1]->staging[0] == MARK ? "fresh" : "stale");
}

static const struct fault {
    const char *name;
    void (*commit)(void); /* NULL for a fault of order */
    unsigned neglected;
} faults[] = {
    {"copy-beyond", copy_beyond},
    {"copy-unpinned", copy_unpinned},
    {"launch-beyond", launch_beyond},
    {"launch-askew", launch_askew},
    {"launch-arguments", launch_with_more_arguments},
    {"launch-race", launch_race},
    {"product-beyond", multiply_beyond},
    {"product-stride", multiply_with_short_stride},
    {"product-bytes", multiply_unpacked_bytes},
    {"free-in-use", free_in_use},
    {"no-context", call_from_new_thread},
    {"leak-memory", leak_memory},
    {"leak-context", leak_context},
    {"none"},
    {"reuse-staging", NULL, KEEP_STAGING},
    {"race-streams", NULL, AWAIT_UPLOAD},
    {"read-early", NULL, AWAIT_DOWNLOAD},
};

static void start(struct pool *pool)
{
    struct device_facts facts[BACKEND_MAX_DEVICES];
    size_t count = 0;

    CHECK(pool && backend_cuda.enumerate(facts, &count) == 0);
    device = (struct device){&backend_cuda, {ISA_PORTABLE, pool}, 0, facts[0]};
    CHECK(backend_cuda.open(&device) == 0);
    driver = ((struct gpu *)device.state)->driver;
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        streams[i] = driver->stream_new(device.state, SIZE);
        CHECK(streams[i] && driver->begin(streams[i], 0) == 0);
    }
    memory = (struct gpu_region){driver->buffer_new(device.state, SIZE), 0, SIZE};
    CHECK(memory.buffer);
}

static void stop(void)
{
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        driver->stream_free(streams[i]);
    driver->buffer_free(memory.buffer);
    backend_cuda.close(&device);
    pool_free(device.host.pool);
}

int main(int argc, char **argv)
{
    const struct fault *fault = faults;

    CHECK(argc == 2);
    while (strcmp(fault->name, argv[1]) != 0)
        CHECK(++fault < faults + COUNT_OF(faults));
    start(pool_new(1));
    if (fault->commit)
        fault->commit();
    else
        relay(fault->neglected);
    stop();
    return 0;
}
