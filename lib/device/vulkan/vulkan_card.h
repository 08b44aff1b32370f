/* What Vulkan says of its physical devices. */
#ifndef DEVICE_VULKAN_VULKAN_CARD_H
#define DEVICE_VULKAN_VULKAN_CARD_H

#include "device/backend.h"
#include "device/vulkan/vulkan_api.h"

enum {
    VULKAN_PUSH_SIZE = 128,
    VULKAN_GROUP_SIZE = 128,    /* of the portable kernels: see dialect.glsl */
    VULKAN_LARGEST_GROUP = 256, /* that any shader may have */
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
};

/* Loads Vulkan. Lists at least one. */
MUST_CHECK int vulkan_list_cards(VkPhysicalDevice handles[BACKEND_MAX_DEVICES], size_t *count);

/* If it cannot be used, its facts give the reason. */
void vulkan_describe_card(VkPhysicalDevice handle, struct vulkan_card *card);

#endif
