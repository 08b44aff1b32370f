/* Streams. A batch is a command buffer, with its descriptors, its staging memory and a fence. */
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/vulkan.h"

struct batch {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkDescriptorPool descriptors;
    VkFence done;
    struct vulkan_buffer *staging;
    bool pending;
};

struct vulkan_stream {
    struct gpu_stream stream;
    struct vulkan *vulkan;
    struct vulkan_queue *queue;
    struct batch batches[GPU_BATCHES];
    struct batch *open;
};

static struct vulkan_stream *own(struct gpu_stream *stream)
{
    return (struct vulkan_stream *)stream;
}

static VkBuffer handle_of(struct gpu_region region)
{
    return ((const struct vulkan_buffer *)region.buffer)->handle;
}

/* A call that fails leaves its handle undefined, so each is stored only afterwards. */
static int make_batch(struct vulkan *vulkan, struct batch *batch, size_t staging_size)
{
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
        .queueFamilyIndex = vulkan->card.family,
    };
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       GPU_BATCH_COMMANDS * GPU_MAX_REGIONS};
    const VkDescriptorPoolCreateInfo descriptors = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = GPU_BATCH_COMMANDS,
        .poolSizeCount = 1,
        .pPoolSizes = &size,
    };
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const char *doing = "make a queue";
    VkDevice device = vulkan->device;
    struct batch made;

    if (vulkan_check(vk.CreateCommandPool(device, &pool, NULL, &made.pool), doing) < 0)
        return -1;
    batch->pool = made.pool;
    if (vulkan_check(vk.CreateDescriptorPool(device, &descriptors, NULL, &made.descriptors),
                     doing) < 0)
        return -1;
    batch->descriptors = made.descriptors;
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
    batch->staging = vulkan_staging_new(vulkan, staging_size);
    return batch->staging ? 0 : -1;
}

static VkResult await(const struct vulkan *vulkan, struct batch *batch)
{
    VkResult result = vk.WaitForFences(vulkan->device, 1, &batch->done, VK_TRUE, UINT64_MAX);

    batch->pending = false;
    return result;
}

static void stream_free(struct gpu_stream *stream)
{
    const struct vulkan *vulkan = own(stream)->vulkan;

    for (unsigned i = 0; i < GPU_BATCHES; i++) {
        struct batch *batch = &own(stream)->batches[i];

        if (batch->pending)
            await(vulkan, batch);
        vk.DestroyCommandPool(vulkan->device, batch->pool, NULL);
        vk.DestroyDescriptorPool(vulkan->device, batch->descriptors, NULL);
        vk.DestroyFence(vulkan->device, batch->done, NULL);
        if (batch->staging)
            vulkan_buffer_free(&batch->staging->buffer);
    }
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
    for (unsigned i = 0; i < GPU_BATCHES; i++) {
        if (make_batch(vulkan, &stream->batches[i], staging_size) < 0) {
            stream_free(&stream->stream);
            return NULL;
        }
        stream->stream.staging[i] = stream->batches[i].staging->mapped;
    }
    return &stream->stream;
}

static int begin(struct gpu_stream *stream, unsigned index)
{
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    const char *doing = "begin a batch";
    VkDevice device = own(stream)->vulkan->device;
    struct batch *batch = &own(stream)->batches[index];

    own(stream)->open = batch;
    if (vulkan_check(vk.ResetCommandPool(device, batch->pool, 0), doing) < 0 ||
        vulkan_check(vk.ResetDescriptorPool(device, batch->descriptors, 0), doing) < 0 ||
        vulkan_check(vk.ResetFences(device, 1, &batch->done), doing) < 0)
        return -1;
    return vulkan_check(vk.BeginCommandBuffer(batch->commands, &info), doing);
}

/* Makes what follows in this stage wait for, and see, all that came before. */
static VkCommandBuffer order(struct gpu_stream *stream, VkPipelineStageFlags stage,
                             VkAccessFlags access)
{
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = access,
    };
    VkCommandBuffer commands = own(stream)->open->commands;

    vk.CmdPipelineBarrier(commands,
                          VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                          stage, 0, 1, &barrier, 0, NULL, 0, NULL);
    return commands;
}

static VkCommandBuffer order_transfer(struct gpu_stream *stream)
{
    return order(stream, VK_PIPELINE_STAGE_TRANSFER_BIT,
                 VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
}

static int submit(struct gpu_stream *stream, unsigned index)
{
    struct vulkan_queue *queue = own(stream)->queue;
    struct batch *batch = &own(stream)->batches[index];
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &batch->commands,
    };

    order(stream, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    if (vulkan_check(vk.EndCommandBuffer(batch->commands), "record a batch") < 0)
        return -1;
    pthread_mutex_lock(&queue->lock);
    VkResult result = vk.QueueSubmit(queue->handle, 1, &info, batch->done);
    pthread_mutex_unlock(&queue->lock);
    batch->pending = result == VK_SUCCESS;
    return vulkan_check(result, "start work");
}

static int wait_for(struct gpu_stream *stream, unsigned index)
{
    return vulkan_check(await(own(stream)->vulkan, &own(stream)->batches[index]), "finish work");
}

static int upload(struct gpu_stream *stream, struct gpu_region to, size_t place)
{
    vk.CmdCopyBuffer(order_transfer(stream), own(stream)->open->staging->handle, handle_of(to), 1,
                     &(VkBufferCopy){place, to.offset, to.size});
    return 0;
}

static int download(struct gpu_stream *stream, struct gpu_region from, size_t place)
{
    vk.CmdCopyBuffer(order_transfer(stream), handle_of(from), own(stream)->open->staging->handle, 1,
                     &(VkBufferCopy){from.offset, place, from.size});
    return 0;
}

static int zero(struct gpu_stream *stream, struct gpu_region region)
{
    vk.CmdFillBuffer(order_transfer(stream), handle_of(region), region.offset, region.size, 0);
    return 0;
}

static int describe_regions(struct gpu_stream *stream,
                            const struct gpu_region regions[GPU_MAX_REGIONS], VkDescriptorSet *set)
{
    const struct vulkan *vulkan = own(stream)->vulkan;
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = own(stream)->open->descriptors,
        .descriptorSetCount = 1,
        .pSetLayouts = &vulkan->pipelines.set_layout,
    };
    VkDescriptorBufferInfo buffers[GPU_MAX_REGIONS];
    const struct gpu_region *any = regions;

    /* Every descriptor of an array must be valid, used or not. */
    while (!any->buffer && any < regions + GPU_MAX_REGIONS - 1)
        any++;
    for (unsigned i = 0; i < GPU_MAX_REGIONS; i++) {
        struct gpu_region region = regions[i].buffer ? regions[i] : *any;

        buffers[i] =
            (VkDescriptorBufferInfo){handle_of(region), region.offset, gpu_held_size(region.size)};
    }
    if (vulkan_check(vk.AllocateDescriptorSets(vulkan->device, &info, set), "bind buffers") < 0)
        return -1;

    const VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = *set,
        .descriptorCount = GPU_MAX_REGIONS,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = buffers,
    };
    vk.UpdateDescriptorSets(vulkan->device, 1, &write, 0, NULL);
    return 0;
}

int vulkan_bind(struct gpu_stream *stream, const struct vulkan_program *program,
                const struct gpu_region regions[GPU_MAX_REGIONS])
{
    struct vulkan *vulkan = own(stream)->vulkan;
    VkPipeline pipeline;
    VkDescriptorSet set;

    if (vulkan_pipeline(vulkan, program, &pipeline) < 0 ||
        describe_regions(stream, regions, &set) < 0)
        return -1;

    VkCommandBuffer commands = order(stream, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                     VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
    vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, vulkan->pipelines.layout, 0,
                             1, &set, 0, NULL);
    return 0;
}

void vulkan_dispatch(struct gpu_stream *stream, const void *push, size_t push_size, size_t groups)
{
    VkCommandBuffer commands = own(stream)->open->commands;

    vk.CmdPushConstants(commands, own(stream)->vulkan->pipelines.layout,
                        VK_SHADER_STAGE_COMPUTE_BIT, 0, (uint32_t)push_size, push);
    vk.CmdDispatch(commands, (uint32_t)groups, 1, 1);
}

static int launch(struct gpu_stream *stream, const struct gpu_launch *work)
{
    /* The launch_block of dialect.glsl. */
    struct {
        uint32_t first;
        uint32_t end;
        unsigned char arguments[GPU_MAX_ARGUMENTS];
    } push = {.end = (uint32_t)work->threads};
    _Static_assert(sizeof push == VULKAN_PUSH_SIZE, "arguments fill the push constants");

    if (vulkan_bind(stream, &(struct vulkan_program){work->kernel}, work->regions) < 0)
        return -1;
    memcpy(push.arguments, work->arguments, work->arguments_size);
    for (; push.first < push.end; push.first += VULKAN_MAX_GROUPS * VULKAN_GROUP_SIZE) {
        size_t groups = size_div_up(push.end - push.first, VULKAN_GROUP_SIZE);

        vulkan_dispatch(stream, &push, sizeof push, size_min(groups, VULKAN_MAX_GROUPS));
    }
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
    .launch = launch,
    .multiply = vulkan_multiply,
};
