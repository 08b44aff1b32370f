/* The Vulkan backend: finding, opening and closing devices. */
#include <glob.h>
#include <stdlib.h>

#include "base/library.h"
#include "device/select/visibility.h"
#include "device/vulkan/vulkan.h"

static const char *why_absent(void)
{
    /* Mesa's drivers, NVIDIA's, WSL's, and those of Qualcomm and Arm. */
    static const char nodes[] = "/dev/{dri/renderD*,nvidiactl,nvgpu,dxg,kgsl-3d0,mali0}";
    const char *hidden = visibility_why_none(true, 1) ? visibility_why_none(false, 1) : NULL;
    glob_t found = {0};

    if (hidden)
        return hidden;
    if (library_override(VULKAN_VARIABLE))
        return NULL;

    int status = glob(nodes, GLOB_BRACE | GLOB_NOSORT, NULL, &found);
    globfree(&found);
    return status == GLOB_NOMATCH ? "there is no GPU in /dev" : NULL;
}

static int enumerate(struct device_facts facts[BACKEND_MAX_DEVICES], size_t *count)
{
    VkPhysicalDevice handles[BACKEND_MAX_DEVICES];
    struct vulkan_card card;

    if (vulkan_list_cards(handles, count) < 0)
        return -1;
    for (size_t i = 0; i < *count; i++) {
        vulkan_describe_card(handles[i], &card);
        facts[i] = card.facts;
    }
    return 0;
}

static int create_device(struct vulkan *vulkan)
{
    static const float priorities[GPU_MAX_QUEUES];
    const struct vulkan_card *card = &vulkan->card;
    const VkDeviceQueueCreateInfo queues = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = card->family,
        .queueCount = card->queues,
        .pQueuePriorities = priorities,
    };
    const VkPhysicalDeviceFeatures features = {
        .shaderFloat64 = (card->facts.features & FEATURE_F64) != 0,
        .shaderInt64 = (card->facts.features & FEATURE_I64) != 0,
        .shaderStorageBufferArrayDynamicIndexing = VK_TRUE,
    };
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queues,
        .pEnabledFeatures = &features,
    };
    VkDevice device;

    if (vulkan_check(vulkan_create_device(card, info, &device), "open the device") < 0)
        return -1;
    vulkan->device = device;
    for (uint32_t i = 0; i < card->queues; i++) {
        vk.GetDeviceQueue(device, card->family, i, &vulkan->queues[i].handle);
        pthread_mutex_init(&vulkan->queues[i].lock, NULL);
    }
    return 0;
}

static void destroy(struct vulkan *vulkan)
{
    if (vulkan->device) {
        gpu_close(&vulkan->gpu);
        vulkan_pipelines_close(vulkan);
        for (uint32_t i = 0; i < vulkan->card.queues; i++)
            pthread_mutex_destroy(&vulkan->queues[i].lock);
        vk.DestroyDevice(vulkan->device, NULL);
    }
    free(vulkan);
}

static int open_vulkan(struct device *device)
{
    VkPhysicalDevice handles[BACKEND_MAX_DEVICES];
    size_t count;

    if (vulkan_list_cards(handles, &count) < 0)
        return -1;
    if (device->index >= count)
        return fail_device("Vulkan's device %u has gone", device->index);

    struct vulkan *vulkan = allocate(1, sizeof *vulkan);
    if (!vulkan)
        return -1;
    vulkan_describe_card(handles[device->index], &vulkan->card);
    vulkan->gpu.driver = &vulkan_driver;
    vulkan->gpu.largest_buffer = vulkan->card.largest_buffer;
    vulkan->gpu.free_memory = vulkan->card.facts.free_memory;
    if (create_device(vulkan) == 0 && vulkan_pipelines_open(vulkan) == 0 &&
        gpu_open(device, &vulkan->gpu) == 0)
        return 0;
    destroy(vulkan);
    return -1;
}

static void close_vulkan(struct device *device)
{
    destroy(device->state);
}

const struct backend backend_vulkan = {
    .name = "vulkan",
    .startup_seconds = 0.15,
    .why_absent = why_absent,
    .enumerate = enumerate,
    .open = open_vulkan,
    .close = close_vulkan,
};
