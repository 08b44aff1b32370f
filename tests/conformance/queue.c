/* A GPU's queues by themselves: order, odd sizes, batches that fill, and running out of memory. */
#include <string.h>

#include "base/size.h"
#include "device/gpu/gpu.h"
#include "kernels/common/gpu/probe.h"
#include "tests/conformance/suite.h"

static void launch_probe(struct gpu_queue *queue, struct gpu_region words, uint32_t factor)
{
    const probe_arguments arguments = {factor};

    gpu_launch(queue,
               &(struct gpu_launch){
                   "probe", words.size / sizeof(uint32_t), &arguments, sizeof arguments, {words}});
}

static void try_launches(struct gpu_queue *queue, size_t count, uint32_t launches)
{
    size_t size = count * sizeof(uint32_t);
    uint32_t *words = guarded_new(size);
    struct gpu_region there =
        gpu_part(gpu_scratch(queue, 0, GPU_ALIGNMENT + size), GPU_ALIGNMENT, size);

    for (uint32_t i = 0; i < count; i++)
        words[i] = i ^ 0x5a5a;
    gpu_write(queue, there, words);
    memset(words, 0, size);
    for (uint32_t launch = 0; launch < launches; launch++)
        launch_probe(queue, there, 2 * launch + 3);
    gpu_read(queue, there, words);
    CHECK(gpu_finish(queue) == 0);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t expected = i ^ 0x5a5a;

        for (uint32_t launch = 0; launch < launches; launch++)
            expected = expected * (2 * launch + 3) + i;
        CHECK(words[i] == expected);
    }
    guarded_free(words, size);
}

static unsigned char pattern(size_t row, size_t column)
{
    return (unsigned char)(1 + (row * 7 + column) % 251);
}

/* Rows go up with one stride and come back with another, and bytes 4 to 11 are zeroed between. */
static void try_rows(struct gpu_queue *queue, size_t rows, size_t length)
{
    unsigned char *sent = guarded_new(rows * (length + 3));
    unsigned char *got = guarded_new(rows * (length + 1));
    struct gpu_region all = gpu_scratch(queue, 1, 1 + rows * length);

    for (size_t i = 0; i < rows * length; i++)
        sent[i / length * (length + 3) + i % length] = pattern(i / length, i % length);
    gpu_write_rows(queue, gpu_part(all, 1, rows * length), sent, rows, length + 3);
    gpu_zero(queue, gpu_part(all, 4, 7));
    gpu_read_rows(queue, gpu_part(all, 1, rows * length), got, rows, length + 1);
    CHECK(gpu_finish(queue) == 0);
    for (size_t i = 0; i < rows * (length + 1); i++) {
        size_t row = i / (length + 1);
        size_t column = i % (length + 1);
        size_t place = 1 + row * length + column;

        CHECK(got[i] == (column == length           ? 0xff
                         : place >= 4 && place < 12 ? 0
                                                    : pattern(row, column)));
    }
    guarded_free(sent, rows * (length + 3));
    guarded_free(got, rows * (length + 1));
}

struct allocation {
    size_t largest_buffer;
    size_t affordable;
    size_t room;
};

static int allocate_room(void *context, struct gpu_queue *queue, size_t room)
{
    struct allocation *allocation = context;
    size_t size = room > allocation->affordable ? allocation->largest_buffer + 1 : room;

    allocation->room = room;
    gpu_zero(queue, gpu_scratch(queue, 0, size));
    return 0;
}

static void try_shortage(struct device *device)
{
    struct allocation allocation = {gpu_largest_buffer(device), MIB};
    struct gpu_queue *queue = gpu_queue_new(device);

    CHECK(!gpu_buffer_new(device, allocation.largest_buffer + 1));
    CHECK(error_last()->kind == ERROR_DEVICE_MEMORY);
    CHECK(queue && gpu_in_tiles(queue, allocate_room, &allocation) == 0);
    CHECK(allocation.room <= MIB && (allocation.room > MIB / 2 || device->memory_cap > 0));
    allocation.affordable = 0;
    CHECK(gpu_in_tiles(queue, allocate_room, &allocation) < 0 &&
          error_last()->kind == ERROR_DEVICE_MEMORY);
    try_launches(queue, 5, 1);
    gpu_queue_free(queue);
}

static int launch_side_by_side(void *context, size_t index, struct gpu_queue *queue)
{
    ((bool *)context)[index] = true;
    try_launches(queue, 1000 + index, 2);
    return 0;
}

/* The first that the options name. */
static struct device *variant_device(const struct variant *variant)
{
    struct device_entry *entries;
    size_t count;
    size_t i = 0;

    CHECK(engine_list(variant->engine, &entries, &count) == 0);
    while (i < count && !entries[i].named)
        i++;
    CHECK(i < count);
    CHECK(inventory_open(&entries[i]) == 0);
    return &entries[i].device;
}

size_t conform_queue(const struct variant *variant)
{
    /* The last has more threads than one of Vulkan's dispatches, and fills many batches. */
    static const uint32_t launches[][2] = {{1, 1}, {129, 300}, {65535 * 128 + 77, 1}};
    static const size_t rows[][2] = {{1, 11}, {7, 5}, {1301, 3331}};
    struct device *device = variant_device(variant);
    bool done[10] = {false};

    for (size_t i = 0; i < COUNT_OF(launches); i++)
        try_launches(gpu_queue_of(device, 0), launches[i][0], launches[i][1]);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        try_rows(gpu_queue_of(device, 0), rows[i][0], rows[i][1]);
    try_shortage(device);
    CHECK(gpu_parallel_for(device, COUNT_OF(done), launch_side_by_side, done) == 0);
    CHECK(!memchr(done, false, sizeof done));
    return COUNT_OF(launches) + COUNT_OF(rows) + 1 + COUNT_OF(done);
}
