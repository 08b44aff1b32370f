/* Runs shaders, in submissions that are too short for a display's driver to end them. */
#include <math.h>
#include <string.h>

#include "device/gpu/gpu_tile.h"
#include "device/select/rates.h"
#include "device/vulkan/vulkan_stream.h"

/* Some drivers reset a device after 2 seconds. */
#define SUBMISSION_SECONDS 0.1

/* For a thread of a GPU kernel, which takes no longer for a step than for this many operations. */
#define KERNEL_FLOPS_A_STEP 1000

enum {
    LEAST_GROUPS = 8,    /* of a dispatch, which are no slower than one */
    MOST_GROUPS = 65535, /* that any device takes along an axis */
};

static int describe_buffers(struct vulkan_stream *stream, const struct gpu_region *regions,
                            VkDescriptorSet *set)
{
    const struct vulkan *vulkan = stream->vulkan;
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = stream->open->descriptors,
        .descriptorSetCount = 1,
        .pSetLayouts = &vulkan->pipelines.set_layout,
    };
    VkDescriptorBufferInfo buffers[VULKAN_STORAGE_BUFFERS];

    /* Every descriptor of an array must be valid, used or not. */
    for (unsigned i = 0; i < VULKAN_STORAGE_BUFFERS; i++) {
        struct gpu_region region =
            i < GPU_MAX_REGIONS && regions[i].buffer ? regions[i] : gpu_whole(stream->finished);

        buffers[i] = (VkDescriptorBufferInfo){vulkan_handle(region.buffer), region.offset,
                                              gpu_held_size(region.size)};
    }
    if (vulkan_check(vk.AllocateDescriptorSets(vulkan->device, &info, set), "bind buffers") < 0)
        return -1;

    /* What binding 0 has no room for goes to binding 1. */
    const VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = *set,
        .descriptorCount = VULKAN_STORAGE_BUFFERS,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = buffers,
    };
    vk.UpdateDescriptorSets(vulkan->device, 1, &write, 0, NULL);
    return 0;
}

/* Before a submission's first dispatch. */
static void start_counting(struct vulkan_stream *stream)
{
    VkCommandBuffer commands =
        vulkan_order(stream, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT);

    vk.CmdFillBuffer(commands, vulkan_handle(stream->finished), 0, VK_WHOLE_SIZE, 0);
    if (stream->vulkan->card.timestamp_bits == 0)
        return;
    vk.CmdResetQueryPool(commands, stream->open->timestamps, 0, 2);
    vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stream->open->timestamps,
                         0);
}

static int record(struct vulkan_stream *stream, const struct vulkan_work *work, VkPipeline pipeline,
                  struct span groups)
{
    VkPipelineLayout layout = stream->vulkan->pipelines.layout;
    VkDescriptorSet set;

    if (describe_buffers(stream, work->regions, &set) < 0)
        return -1;
    if (stream->open->load.groups == 0)
        start_counting(stream);

    VkCommandBuffer commands = vulkan_order(stream, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                            VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
    vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    for (struct span part = {0}; gpu_next_part(&part, groups, MOST_GROUPS);) {
        const uint32_t first = (uint32_t)part.first;

        memcpy(work->push, &first, sizeof first);
        vk.CmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            (uint32_t)work->push_size, work->push);
        vk.CmdDispatch(commands, (uint32_t)part.count, 1, 1);
    }
    return 0;
}

static double seconds_a_group(const struct gpu *gpu, const struct vulkan_work *work,
                              struct vulkan_pipeline *pipeline)
{
    double measured = atomic_load(&pipeline->seconds_a_step);

    return work->steps * (measured > 0 ? measured : work->flops_a_step / device_flops(gpu->device));
}

static void add_load(struct vulkan_load *load, struct vulkan_pipeline *pipeline, size_t groups,
                     double steps, double seconds)
{
    if (seconds > load->longest_seconds && pipeline != load->pipeline) {
        load->pipeline = pipeline;
        load->steps = 0;
    }
    if (pipeline == load->pipeline)
        load->steps += steps;
    load->longest_seconds = fmax(load->longest_seconds, seconds);
    load->seconds += seconds;
    load->groups += (uint32_t)groups;
}

int vulkan_dispatch(struct gpu_stream *base, const struct vulkan_work *work)
{
    struct vulkan_stream *stream = (struct vulkan_stream *)base;
    struct vulkan_load *load = &stream->open->load;
    struct vulkan_pipeline *pipeline = vulkan_pipeline(stream->vulkan, &work->program);

    if (!pipeline)
        return -1;
    for (struct span groups = {0}; groups.first < work->groups; groups.first += groups.count) {
        double left = (double)(work->groups - groups.first);
        double each = seconds_a_group(base->gpu, work, pipeline);

        if (load->groups > 0 &&
            (groups.first > 0 || load->seconds + left * each > SUBMISSION_SECONDS)) {
            if (vulkan_flush(stream) < 0)
                return -1;
            each = seconds_a_group(base->gpu, work, pipeline);
        }

        double count = fmin(left, fmax(floor(SUBMISSION_SECONDS / each), LEAST_GROUPS));
        groups.count = (size_t)count;
        if (record(stream, work, pipeline->handle, groups) < 0)
            return -1;
        add_load(load, pipeline, groups.count, count * work->steps, count * each);
    }
    return 0;
}

int vulkan_launch(struct gpu_stream *stream, const struct gpu_launch *launch)
{
    /* The launch_block of dialect.glsl. */
    struct {
        uint32_t first_group;
        uint32_t threads;
        unsigned char arguments[GPU_MAX_ARGUMENTS];
    } push = {.threads = (uint32_t)launch->threads};
    _Static_assert(sizeof push == VULKAN_PUSH_SIZE, "arguments fill the push constants");
    const struct vulkan_work work = {
        .program = {launch->kernel},
        .regions = launch->regions,
        .push = &push,
        .push_size = sizeof push,
        .groups = size_div_up(launch->threads, VULKAN_GROUP_SIZE),
        .steps = VULKAN_GROUP_SIZE * (double)size_max(launch->steps, 1),
        .flops_a_step = KERNEL_FLOPS_A_STEP,
    };

    memcpy(push.arguments, launch->arguments, launch->arguments_size);
    return vulkan_dispatch(stream, &work);
}
