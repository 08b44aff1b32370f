/* What vulkan_stream.c offers vulkan_dispatch.c, which records the shaders' commands. */
#ifndef DEVICE_VULKAN_VULKAN_STREAM_H
#define DEVICE_VULKAN_VULKAN_STREAM_H

#include "device/vulkan/vulkan.h"

/* The dispatches of one submission. All zero is none. */
struct vulkan_load {
    uint32_t groups;
    double seconds; /* predicted */

    /* The pipeline with the longest dispatch, which is charged with the measured time. */
    struct vulkan_pipeline *pipeline;
    double steps; /* of its dispatches from that one on */
    double longest_seconds;
};

struct vulkan_batch {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkDescriptorPool descriptors;
    VkQueryPool timestamps;
    VkFence done;
    struct vulkan_buffer *staging; /* the count of finished workgroups comes back at its end */
    struct vulkan_load load;
    bool recording;
    bool pending;
};

struct vulkan_stream {
    struct gpu_stream stream;
    struct vulkan *vulkan;
    struct vulkan_queue *queue;
    struct gpu_buffer *finished; /* each workgroup adds 1 to it as it ends */
    struct vulkan_batch batches[GPU_BATCHES];
    struct vulkan_batch *open;
};

static inline VkBuffer vulkan_handle(const struct gpu_buffer *buffer)
{
    return ((const struct vulkan_buffer *)buffer)->handle;
}

/* Makes what follows in this stage of the open batch wait for, and see, all that came before. */
VkCommandBuffer vulkan_order(struct vulkan_stream *stream, VkPipelineStageFlags stage,
                             VkAccessFlags access);

/* Submits what the open batch has, waits for it, and goes on with the same staging memory. */
MUST_CHECK int vulkan_flush(struct vulkan_stream *stream);

#endif
