/* What Vulkan says of its physical devices. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/select/visibility.h"
#include "device/vulkan/vulkan.h"

enum {
    MAX_FAMILIES = 16,
    NVIDIA = 0x10de /* on the PCI bus */
};

struct identity {
    bool is_nvidia;
    bool is_card;
    unsigned char uuid[VK_UUID_SIZE];
};

static struct identity identity_of(VkPhysicalDevice handle)
{
    VkPhysicalDeviceIDProperties id = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &id};
    VkPhysicalDeviceProperties properties;

    vk.GetPhysicalDeviceProperties(handle, &properties);
    if (properties.apiVersion >= VK_API_VERSION_1_1)
        vk.GetPhysicalDeviceProperties2(handle, &all);

    struct identity identity = {properties.vendorID == NVIDIA,
                                properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU};
    memcpy(identity.uuid, id.deviceUUID, sizeof identity.uuid);
    return identity;
}

/* Leaves out the cards that are not ours to use. As in CUDA, the rest are numbered from 0. */
static int keep_visible(VkPhysicalDevice handles[BACKEND_MAX_DEVICES], size_t *count)
{
    struct identity identities[BACKEND_MAX_DEVICES];
    const char *reason = NULL;
    size_t cards = 0;
    size_t of_nvidia = 0;
    size_t kept = 0;

    for (size_t i = 0; i < *count; i++) {
        identities[i] = identity_of(handles[i]);
        cards += identities[i].is_card;
        of_nvidia += identities[i].is_nvidia;
    }
    for (size_t i = 0; i < *count; i++) {
        const struct identity *each = &identities[i];

        if (!each->is_nvidia)
            reason = each->is_card ? visibility_why_none(false, cards) : NULL;
        else
            reason = visibility_why_none(true, of_nvidia);
        if (!reason && each->is_nvidia && !visibility_has_nvidia(each->uuid, of_nvidia))
            reason = "CUDA_VISIBLE_DEVICES names none of Vulkan's cards";
        if (!reason)
            handles[kept++] = handles[i];
    }
    *count = kept;
    return kept > 0 ? 0 : fail("%s", reason);
}

int vulkan_list_cards(VkPhysicalDevice handles[BACKEND_MAX_DEVICES], size_t *count)
{
    uint32_t found = BACKEND_MAX_DEVICES;

    if (vulkan_load() < 0)
        return -1;

    /* The loader reports a failure when it has drivers but none of them has a device. */
    VkResult result = vk.EnumeratePhysicalDevices(vk.instance, &found, handles);
    if (result == VK_ERROR_INITIALIZATION_FAILED || (result == VK_SUCCESS && found == 0))
        return fail("Vulkan has no device");
    if (result != VK_INCOMPLETE && vulkan_check(result, "list Vulkan's devices") < 0)
        return -1;
    *count = found;
    return keep_visible(handles, count);
}

bool vulkan_has_extension(VkPhysicalDevice handle, const char *name)
{
    uint32_t count = 0;
    bool found = false;

    if (vk.EnumerateDeviceExtensionProperties(handle, NULL, &count, NULL) != VK_SUCCESS)
        return false;

    VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
    if (extensions &&
        vk.EnumerateDeviceExtensionProperties(handle, NULL, &count, extensions) == VK_SUCCESS) {
        for (uint32_t i = 0; i < count; i++)
            found |= strcmp(extensions[i].extensionName, name) == 0;
    }
    free(extensions);
    return found;
}

static enum device_kind kind_of(VkPhysicalDeviceType type)
{
    if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
        return DEVICE_DISCRETE;
    return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? DEVICE_SOFTWARE : DEVICE_INTEGRATED;
}

static void identify(struct vulkan_card *card)
{
    VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceMaintenance3Properties limits = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES,
        card->properties.apiVersion >= VK_API_VERSION_1_2 ? &driver : NULL};
    VkPhysicalDeviceIDProperties id = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, &limits};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &id};
    struct device_facts *facts = &card->facts;

    vk.GetPhysicalDeviceProperties2(card->handle, &all);
    memcpy(facts->uuid, id.deviceUUID, sizeof facts->uuid);
    if (*driver.driverName)
        snprintf(facts->driver, sizeof facts->driver, "%.40s %.50s", driver.driverName,
                 driver.driverInfo);
    else
        snprintf(facts->driver, sizeof facts->driver, "%#x", card->properties.driverVersion);
    card->largest_buffer =
        size_min(limits.maxMemoryAllocationSize, card->properties.limits.maxStorageBufferRange);
}

static void measure_memory(struct vulkan_card *card)
{
    bool has_budget = vulkan_has_extension(card->handle, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                             has_budget ? &budget : NULL};
    struct device_facts *facts = &card->facts;

    vk.GetPhysicalDeviceMemoryProperties2(card->handle, &all);
    card->memory = all.memoryProperties;
    for (uint32_t i = 0; i < card->memory.memoryHeapCount; i++) {
        const VkMemoryHeap *heap = &card->memory.memoryHeaps[i];

        if (!(heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) || heap->size <= facts->memory)
            continue;
        card->heap = i;
        facts->memory = heap->size;
        facts->free_memory =
            has_budget ? budget.heapBudget[i] - size_min(budget.heapUsage[i], budget.heapBudget[i])
                       : heap->size;
    }
}

/* Queues that cannot draw run beside the screen's, and cards have several of them. */
static void choose_family(struct vulkan_card *card)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;

    vk.GetPhysicalDeviceQueueFamilyProperties(card->handle, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        VkQueueFlags flags = families[i].queueFlags;

        if (flags & VK_QUEUE_COMPUTE_BIT && (!card->queues || !(flags & VK_QUEUE_GRAPHICS_BIT))) {
            card->family = i;
            card->queues = (uint32_t)size_min(families[i].queueCount, GPU_MAX_QUEUES);
            card->timestamp_bits = families[i].timestampValidBits;
        }
    }
}

static const char *lack_of(const struct vulkan_card *card, const VkPhysicalDeviceFeatures *features)
{
    const VkPhysicalDeviceLimits *limits = &card->properties.limits;

    if (card->queues == 0)
        return "a queue that can compute";
    if (limits->maxPerStageDescriptorStorageBuffers < VULKAN_STORAGE_BUFFERS ||
        !features->shaderStorageBufferArrayDynamicIndexing)
        return "9 storage buffers in a shader, indexed as an array";
    if (limits->maxComputeWorkGroupInvocations < VULKAN_LARGEST_GROUP ||
        limits->maxComputeWorkGroupSize[0] < VULKAN_LARGEST_GROUP)
        return "workgroups of 256";
    return NULL;
}

void vulkan_describe_card(VkPhysicalDevice handle, struct vulkan_card *card)
{
    struct device_facts *facts = &card->facts;
    VkPhysicalDeviceFeatures features;

    *card = (struct vulkan_card){.handle = handle};
    vk.GetPhysicalDeviceProperties(handle, &card->properties);
    snprintf(facts->name, sizeof facts->name, "%.127s", card->properties.deviceName);
    facts->kind = kind_of(card->properties.deviceType);
    facts->major = VK_API_VERSION_MAJOR(card->properties.apiVersion);
    facts->minor = VK_API_VERSION_MINOR(card->properties.apiVersion);
    if (card->properties.apiVersion < VK_API_VERSION_1_1) {
        snprintf(facts->obstacle, sizeof facts->obstacle, "it lacks Vulkan 1.1");
        return;
    }
    vk.GetPhysicalDeviceFeatures(handle, &features);
    facts->features = FEATURE_BLAS | (features.shaderFloat64 ? FEATURE_F64 : 0U) |
                      (features.shaderInt64 ? FEATURE_I64 : 0U);
    identify(card);
    measure_memory(card);
    choose_family(card);
    card->matrices = vulkan_find_matrices(card);

    const char *lack = lack_of(card, &features);
    if (lack)
        snprintf(facts->obstacle, sizeof facts->obstacle, "it lacks %s", lack);
}
