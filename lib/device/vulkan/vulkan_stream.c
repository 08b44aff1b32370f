/* Streams. A batch is a command buffer, with its descriptors, its staging memory and a fence. */
#include <inttypes.h>
#include <stdlib.h>

#include "device/vulkan/vulkan_stream.h"

#define COUNT_SIZE 16

/* A shorter submission is mostly overhead, so it gives only an upper bound on a step's time. */
#define LEAST_TIMED_SECONDS 0.01

static struct vulkan_stream *own(struct gpu_stream *stream)
{
    return (struct vulkan_stream *)stream;
}

/* A call that fails leaves its handle undefined, so each is stored only afterwards. */
static int make_batch(struct vulkan *vulkan, struct vulkan_batch *batch, size_t staging_size)
{
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
        .queueFamilyIndex = vulkan->card.family,
    };
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       GPU_BATCH_COMMANDS * VULKAN_STORAGE_BUFFERS};
    const VkDescriptorPoolCreateInfo descriptors = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = GPU_BATCH_COMMANDS,
        .poolSizeCount = 1,
        .pPoolSizes = &size,
    };
    const VkQueryPoolCreateInfo timestamps = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = 2,
    };
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const char *doing = "make a queue";
    VkDevice device = vulkan->device;
    struct vulkan_batch made;

    if (vulkan_check(vk.CreateCommandPool(device, &pool, NULL, &made.pool), doing) < 0)
        return -1;
    batch->pool = made.pool;
    if (vulkan_check(vk.CreateDescriptorPool(device, &descriptors, NULL, &made.descriptors),
                     doing) < 0)
        return -1;
    batch->descriptors = made.descriptors;
    if (vulkan_check(vk.CreateQueryPool(device, &timestamps, NULL, &made.timestamps), doing) < 0)
        return -1;
    batch->timestamps = made.timestamps;
    if (vulkan_check(vk.CreateFence(device, &fence, NULL, &made.done), doing) < 0)
        return -1;
    batch->done = made.done;

    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = batch->pool,
        .commandBufferCount = 1,
    };
    if (vulkan_check(vk.AllocateCommandBuffers(device, &commands, &batch->commands), doing) < 0)
        return -1;
    batch->staging =
        vulkan_staging_new(vulkan, size_round_up(staging_size, COUNT_SIZE) + COUNT_SIZE);
    return batch->staging ? 0 : -1;
}

static VkResult await(const struct vulkan *vulkan, struct vulkan_batch *batch)
{
    VkResult result = vk.WaitForFences(vulkan->device, 1, &batch->done, VK_TRUE, UINT64_MAX);

    batch->pending = false;
    return result;
}

static void stream_free(struct gpu_stream *stream)
{
    const struct vulkan *vulkan = own(stream)->vulkan;

    for (unsigned i = 0; i < GPU_BATCHES; i++) {
        struct vulkan_batch *batch = &own(stream)->batches[i];

        if (batch->pending)
            await(vulkan, batch);
        vk.DestroyCommandPool(vulkan->device, batch->pool, NULL);
        vk.DestroyDescriptorPool(vulkan->device, batch->descriptors, NULL);
        vk.DestroyQueryPool(vulkan->device, batch->timestamps, NULL);
        vk.DestroyFence(vulkan->device, batch->done, NULL);
        if (batch->staging)
            vulkan_buffer_free(&batch->staging->buffer);
    }
    if (own(stream)->finished)
        vulkan_buffer_free(own(stream)->finished);
    free(stream);
}

static struct gpu_stream *stream_new(struct gpu *gpu, size_t staging_size)
{
    struct vulkan *vulkan = (struct vulkan *)gpu;
    struct vulkan_stream *stream = allocate(1, sizeof *stream);

    if (!stream)
        return NULL;
    stream->stream.gpu = gpu;
    stream->vulkan = vulkan;
    stream->queue =
        &vulkan->queues[atomic_fetch_add(&vulkan->streams_made, 1) % vulkan->card.queues];
    stream->finished = vulkan_buffer_new(gpu, COUNT_SIZE);
    for (unsigned i = 0; i < GPU_BATCHES; i++) {
        if (!stream->finished || make_batch(vulkan, &stream->batches[i], staging_size) < 0) {
            stream_free(&stream->stream);
            return NULL;
        }
        stream->stream.staging[i] = stream->batches[i].staging->mapped;
    }
    return &stream->stream;
}

VkCommandBuffer vulkan_order(struct vulkan_stream *stream, VkPipelineStageFlags stage,
                             VkAccessFlags access)
{
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = access,
    };
    VkCommandBuffer commands = stream->open->commands;

    vk.CmdPipelineBarrier(commands,
                          VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                          stage, 0, 1, &barrier, 0, NULL, 0, NULL);
    return commands;
}

static VkCommandBuffer order_transfer(struct gpu_stream *stream)
{
    return vulkan_order(own(stream), VK_PIPELINE_STAGE_TRANSFER_BIT,
                        VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
}

static int begin(struct gpu_stream *stream, unsigned index)
{
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    const char *doing = "begin a batch";
    VkDevice device = own(stream)->vulkan->device;
    struct vulkan_batch *batch = &own(stream)->batches[index];

    own(stream)->open = batch;
    batch->load = (struct vulkan_load){0};
    if (vulkan_check(vk.ResetCommandPool(device, batch->pool, 0), doing) < 0 ||
        vulkan_check(vk.ResetDescriptorPool(device, batch->descriptors, 0), doing) < 0 ||
        vulkan_check(vk.ResetFences(device, 1, &batch->done), doing) < 0 ||
        vulkan_check(vk.BeginCommandBuffer(batch->commands, &info), doing) < 0)
        return -1;
    batch->recording = true;
    return 0;
}

static size_t count_place(const struct vulkan_batch *batch)
{
    return batch->staging->buffer.size - COUNT_SIZE;
}

static uint32_t *fetched_count(const struct vulkan_batch *batch)
{
    return (uint32_t *)batch->staging->mapped + count_place(batch) / sizeof(uint32_t);
}

static void end_dispatches(struct gpu_stream *stream, struct vulkan_batch *batch)
{
    if (own(stream)->vulkan->card.timestamp_bits > 0)
        vk.CmdWriteTimestamp(batch->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                             batch->timestamps, 1);
    *fetched_count(batch) = 0;
    vk.CmdCopyBuffer(order_transfer(stream), vulkan_handle(own(stream)->finished),
                     batch->staging->handle, 1,
                     &(VkBufferCopy){0, count_place(batch), sizeof(uint32_t)});
}

static int submit(struct gpu_stream *stream, unsigned index)
{
    struct vulkan_queue *queue = own(stream)->queue;
    struct vulkan_batch *batch = &own(stream)->batches[index];
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &batch->commands,
    };

    if (!batch->recording)
        return fail_device("an earlier part of the batch has failed");
    batch->recording = false;
    if (batch->load.groups > 0)
        end_dispatches(stream, batch);
    vulkan_order(own(stream), VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    if (vulkan_check(vk.EndCommandBuffer(batch->commands), "record a batch") < 0)
        return -1;
    pthread_mutex_lock(&queue->lock);
    VkResult result = vk.QueueSubmit(queue->handle, 1, &info, batch->done);
    pthread_mutex_unlock(&queue->lock);
    batch->pending = result == VK_SUCCESS;
    return vulkan_check(result, "start work");
}

static void learn_rate(const struct vulkan *vulkan, const struct vulkan_batch *batch)
{
    uint32_t bits = vulkan->card.timestamp_bits;
    _Atomic double *known = &batch->load.pipeline->seconds_a_step;
    uint64_t ticks[2];

    if (bits == 0 ||
        vk.GetQueryPoolResults(vulkan->device, batch->timestamps, 0, 2, sizeof ticks, ticks,
                               sizeof *ticks, VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
        return;

    double seconds = (double)((ticks[1] - ticks[0]) & UINT64_MAX >> (64 - bits)) *
                     vulkan->card.properties.limits.timestampPeriod * 1e-9;
    if (seconds >= LEAST_TIMED_SECONDS || (seconds > 0 && seconds < batch->load.longest_seconds))
        atomic_store(known, seconds / batch->load.steps);
}

/* A driver that ends a long submission may still signal its fence as if all were well. */
static int wait_for(struct gpu_stream *stream, unsigned index)
{
    const struct vulkan *vulkan = own(stream)->vulkan;
    struct vulkan_batch *batch = &own(stream)->batches[index];

    if (vulkan_check(await(vulkan, batch), "finish work") < 0)
        return -1;
    if (batch->load.groups == 0)
        return 0;
    if (*fetched_count(batch) != batch->load.groups)
        return fail_device("the driver has reset the device: %" PRIu32 " of %" PRIu32
                           " workgroups finished",
                           *fetched_count(batch), batch->load.groups);
    learn_rate(vulkan, batch);
    return 0;
}

int vulkan_flush(struct vulkan_stream *stream)
{
    unsigned index = (unsigned)(stream->open - stream->batches);

    if (submit(&stream->stream, index) < 0 || wait_for(&stream->stream, index) < 0)
        return -1;
    return begin(&stream->stream, index);
}

static int upload(struct gpu_stream *stream, struct gpu_region to, size_t place)
{
    vk.CmdCopyBuffer(order_transfer(stream), own(stream)->open->staging->handle,
                     vulkan_handle(to.buffer), 1, &(VkBufferCopy){place, to.offset, to.size});
    return 0;
}

static int download(struct gpu_stream *stream, struct gpu_region from, size_t place)
{
    vk.CmdCopyBuffer(order_transfer(stream), vulkan_handle(from.buffer),
                     own(stream)->open->staging->handle, 1,
                     &(VkBufferCopy){from.offset, place, from.size});
    return 0;
}

static int zero(struct gpu_stream *stream, struct gpu_region region)
{
    vk.CmdFillBuffer(order_transfer(stream), vulkan_handle(region.buffer), region.offset,
                     region.size, 0);
    return 0;
}

const struct gpu_driver vulkan_driver = {
    .buffer_new = vulkan_buffer_new,
    .buffer_free = vulkan_buffer_free,
    .stream_new = stream_new,
    .stream_free = stream_free,
    .begin = begin,
    .submit = submit,
    .wait = wait_for,
    .upload = upload,
    .download = download,
    .zero = zero,
    .launch = vulkan_launch,
    .multiply = vulkan_multiply,
};
