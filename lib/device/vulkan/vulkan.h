/* What the files of the Vulkan driver share. device/gpu/driver.h says what each function does. */
#ifndef DEVICE_VULKAN_VULKAN_H
#define DEVICE_VULKAN_VULKAN_H

#include "base/buffer.h"
#include "device/gpu/driver.h"
#include "device/vulkan/vulkan_api.h"

enum {
    VULKAN_PUSH_SIZE = 128,
    VULKAN_STORAGE_BUFFERS = GPU_MAX_REGIONS + 1,
    VULKAN_GROUP_SIZE = 128,    /* of the portable kernels: see dialect.glsl */
    VULKAN_LARGEST_GROUP = 256, /* that any shader may have */
};

/* The cooperative matrices that multiply f16 into f32, or all 0 if none can be used. */
struct vulkan_matrices {
    uint32_t rows;
    uint32_t columns;
    uint32_t terms;
    uint32_t down; /* a workgroup's subgroups, along each side of its tile */
    uint32_t across;
};

struct vulkan_card {
    struct device_facts facts;
    VkPhysicalDevice handle;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    uint64_t largest_buffer;
    uint32_t heap;   /* the largest of the device's own */
    uint32_t family; /* of the queues to use */
    uint32_t queues;
    uint32_t timestamp_bits; /* 0 if those queues cannot be timed */
    struct vulkan_matrices matrices;
};

/* Streams share these in turn. */
struct vulkan_queue {
    VkQueue handle;
    pthread_mutex_t lock;
};

/* Every shader has one layout: GPU_MAX_REGIONS storage buffers at binding 0, the count of finished
 * workgroups at binding 1, and push constants. */
struct vulkan_pipelines {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipelineCache cache;
    uint64_t cache_hash; /* of what was on disk */
    pthread_mutex_t lock;
    struct vulkan_pipeline *list;
};

struct vulkan {
    struct gpu gpu;
    struct vulkan_card card;
    VkDevice device;
    struct vulkan_queue queues[GPU_MAX_QUEUES];
    atomic_uint streams_made;
    struct vulkan_pipelines pipelines;
};

struct vulkan_buffer {
    struct gpu_buffer buffer;
    VkBuffer handle;
    VkDeviceMemory memory;
    void *mapped; /* only staging memory is */
};

/* vulkan_card.c. The first loads Vulkan, and lists at least one card. If a card cannot be used, the
 * second gives the reason in its facts. */
MUST_CHECK int vulkan_list_cards(VkPhysicalDevice handles[BACKEND_MAX_DEVICES], size_t *count);
void vulkan_describe_card(VkPhysicalDevice handle, struct vulkan_card *card);
bool vulkan_has_extension(VkPhysicalDevice handle, const char *name);

/* vulkan_matrices.c. The second is vkCreateDevice, and adds what the card's matrices need. */
struct vulkan_matrices vulkan_find_matrices(const struct vulkan_card *card);
VkResult vulkan_create_device(const struct vulkan_card *card, VkDeviceCreateInfo info,
                              VkDevice *device);

/* vulkan_memory.c */
MUST_CHECK struct vulkan_buffer *vulkan_staging_new(struct vulkan *vulkan, size_t size);
MUST_CHECK struct gpu_buffer *vulkan_buffer_new(struct gpu *gpu, size_t size);
void vulkan_buffer_free(struct gpu_buffer *buffer);

/* vulkan_pipelines.c */
enum {
    VULKAN_CONSTANTS = 8
};

/* A GPU kernel's file or a .comp of kernels/vulkan, by its stem, with the values of the
 * specialisation constants from 0 on. */
struct vulkan_program {
    const char *shader;
    uint32_t constants[VULKAN_CONSTANTS];
    bool has_full_subgroups; /* the same for every use of a shader */
};

struct vulkan_pipeline {
    struct vulkan_pipeline *next;
    struct vulkan_program program;
    VkPipeline handle;
    _Atomic double seconds_a_step; /* as vulkan_stream.c has measured it, or 0 */
};

/* Closing saves the pipelines for the next process, and follows a failed opening too. */
MUST_CHECK int vulkan_pipelines_open(struct vulkan *vulkan);
void vulkan_pipelines_close(struct vulkan *vulkan);

/* It lasts until the device is closed. */
MUST_CHECK struct vulkan_pipeline *vulkan_pipeline(struct vulkan *vulkan,
                                                   const struct vulkan_program *program);

/* vulkan_stream.c */
extern const struct gpu_driver vulkan_driver;

/* vulkan_dispatch.c */
struct vulkan_work {
    struct vulkan_program program;
    const struct gpu_region *regions; /* GPU_MAX_REGIONS of them */
    void *push;                       /* its first word is set to each dispatch's first workgroup */
    size_t push_size;
    size_t groups;       /* which may run in any order, or at once */
    double steps;        /* of one workgroup: a measure of its time, for this program alone */
    double flops_a_step; /* the time of a step until it is measured, in f32 operations */
};

MUST_CHECK int vulkan_dispatch(struct gpu_stream *stream, const struct vulkan_work *work);
MUST_CHECK int vulkan_launch(struct gpu_stream *stream, const struct gpu_launch *launch);

/* vulkan_gemm.c */
MUST_CHECK int vulkan_multiply(struct gpu_stream *stream, const struct gpu_product *product);

#endif
