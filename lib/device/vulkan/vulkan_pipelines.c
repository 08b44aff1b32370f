/* Pipelines, made when first needed, and kept on disk for the next process. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cache.h"
#include "base/hash.h"
#include "device/vulkan/vulkan.h"
#include "kernels/vulkan/shaders.h"

/* A cache that has outgrown this, with the shaders of old releases, is discarded. */
#define LARGEST_CACHE (64 * MIB)

struct cache_name {
    char text[64];
};

static struct cache_name cache_name(const struct vulkan *vulkan)
{
    const VkPhysicalDeviceProperties *card = &vulkan->card.properties;
    const uint32_t ids[] = {card->vendorID, card->deviceID, card->driverVersion};
    struct cache_name name;

    snprintf(name.text, sizeof name.text, "vulkan-%016" PRIx64,
             hash_bytes(hash_bytes(0, ids, sizeof ids), card->pipelineCacheUUID, VK_UUID_SIZE));
    return name;
}

/* The file is a hash, then the driver's data: drivers trust what they are given, and may crash. */
static int load_cache(struct vulkan *vulkan)
{
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    struct buffer file = {0};
    VkPipelineCache cache;
    uint64_t hash;

    if (cache_read(cache_name(vulkan).text, LARGEST_CACHE, &file) && file.size > sizeof hash) {
        memcpy(&hash, file.data, sizeof hash);
        if (hash == hash_bytes(0, file.data + sizeof hash, file.size - sizeof hash)) {
            info.pInitialData = file.data + sizeof hash;
            info.initialDataSize = file.size - sizeof hash;
            vulkan->pipelines.cache_hash = hash;
        }
    }

    int status = vulkan_check(vk.CreatePipelineCache(vulkan->device, &info, NULL, &cache),
                              "make a cache of pipelines");
    if (status == 0)
        vulkan->pipelines.cache = cache;
    buffer_free(&file);
    return status;
}

static int write_cache(const struct vulkan *vulkan, struct buffer *file)
{
    VkPipelineCache cache = vulkan->pipelines.cache;
    uint64_t hash;
    size_t size;

    if (vk.GetPipelineCacheData(vulkan->device, cache, &size, NULL) != VK_SUCCESS ||
        buffer_prepare(file, sizeof hash + size, 1) < 0 ||
        vk.GetPipelineCacheData(vulkan->device, cache, &size, file->data + sizeof hash) !=
            VK_SUCCESS)
        return -1;
    hash = hash_bytes(0, file->data + sizeof hash, size);
    if (hash == vulkan->pipelines.cache_hash)
        return 0;
    memcpy(file->data, &hash, sizeof hash);
    return cache_write(cache_name(vulkan).text, file->data, sizeof hash + size);
}

/* Without a cache the next run is only slower, so a failure is ignored. */
static void save_cache(const struct vulkan *vulkan)
{
    struct error earlier = *error_last();
    struct buffer file = {0};

    if (write_cache(vulkan, &file) < 0)
        *error_last() = earlier;
    buffer_free(&file);
}

int vulkan_pipelines_open(struct vulkan *vulkan)
{
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, GPU_MAX_REGIONS, VK_SHADER_STAGE_COMPUTE_BIT},
        {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
    };
    const VkDescriptorSetLayoutCreateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = COUNT_OF(bindings),
        .pBindings = bindings,
    };
    const VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, VULKAN_PUSH_SIZE};
    struct vulkan_pipelines *pipelines = &vulkan->pipelines;
    const VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &pipelines->set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &push,
    };
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;

    pthread_mutex_init(&pipelines->lock, NULL);
    if (vulkan_check(vk.CreateDescriptorSetLayout(vulkan->device, &set_info, NULL, &set_layout),
                     "lay out a pipeline") < 0)
        return -1;
    pipelines->set_layout = set_layout;
    if (vulkan_check(vk.CreatePipelineLayout(vulkan->device, &info, NULL, &layout),
                     "lay out a pipeline") < 0)
        return -1;
    pipelines->layout = layout;
    return load_cache(vulkan);
}

void vulkan_pipelines_close(struct vulkan *vulkan)
{
    struct vulkan_pipelines *pipelines = &vulkan->pipelines;

    if (pipelines->list)
        save_cache(vulkan);
    while (pipelines->list) {
        struct vulkan_pipeline *pipeline = pipelines->list;

        pipelines->list = pipeline->next;
        vk.DestroyPipeline(vulkan->device, pipeline->handle, NULL);
        free(pipeline);
    }
    vk.DestroyPipelineCache(vulkan->device, pipelines->cache, NULL);
    vk.DestroyPipelineLayout(vulkan->device, pipelines->layout, NULL);
    vk.DestroyDescriptorSetLayout(vulkan->device, pipelines->set_layout, NULL);
    pthread_mutex_destroy(&pipelines->lock);
}

static int compile(const struct vulkan *vulkan, const struct shader *shader,
                   struct vulkan_pipeline *made)
{
    const VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = shader->size,
        .pCode = shader->code,
    };
    VkSpecializationMapEntry entries[VULKAN_CONSTANTS];
    const VkSpecializationInfo constants = {
        VULKAN_CONSTANTS, entries, sizeof made->program.constants, made->program.constants};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = vulkan->pipelines.layout,
    };

    if (made->program.has_full_subgroups)
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
    for (uint32_t i = 0; i < VULKAN_CONSTANTS; i++)
        entries[i] = (VkSpecializationMapEntry){i, i * (uint32_t)sizeof i, sizeof i};
    if (vulkan_check(vk.CreateShaderModule(vulkan->device, &code, NULL, &info.stage.module),
                     "load a shader") < 0)
        return -1;

    VkResult result = vk.CreateComputePipelines(vulkan->device, vulkan->pipelines.cache, 1, &info,
                                                NULL, &made->handle);
    vk.DestroyShaderModule(vulkan->device, info.stage.module, NULL);
    return vulkan_check(result, "compile a shader");
}

static struct vulkan_pipeline *find_or_make(struct vulkan *vulkan,
                                            const struct vulkan_program *program)
{
    const struct shader *shader = vulkan_shaders;

    for (struct vulkan_pipeline *known = vulkan->pipelines.list; known; known = known->next) {
        if (strcmp(known->program.shader, program->shader) == 0 &&
            memcmp(known->program.constants, program->constants, sizeof program->constants) == 0)
            return known;
    }
    while (shader->name && strcmp(shader->name, program->shader) != 0)
        shader++;
    if (!shader->name) {
        error_set(ERROR_DEVICE, "this build has no shader %s", program->shader);
        return NULL;
    }

    struct vulkan_pipeline *made = allocate(1, sizeof *made);
    if (!made)
        return NULL;
    made->program = *program;
    made->program.shader = shader->name; /* which outlasts the caller's */
    if (compile(vulkan, shader, made) < 0) {
        free(made);
        return NULL;
    }
    made->next = vulkan->pipelines.list;
    vulkan->pipelines.list = made;
    return made;
}

struct vulkan_pipeline *vulkan_pipeline(struct vulkan *vulkan, const struct vulkan_program *program)
{
    pthread_mutex_lock(&vulkan->pipelines.lock);
    struct vulkan_pipeline *pipeline = find_or_make(vulkan, program);
    pthread_mutex_unlock(&vulkan->pipelines.lock);
    return pipeline;
}
