/* Buffers: in the device's own memory, or in the host's for staging. Each is one allocation, since
 * they are few and long-lived. */
#include <stdlib.h>

#include "device/vulkan/vulkan.h"

/* Below 0 if the type is unsuitable. */
static int memory_type_score(const struct vulkan_card *card, const VkMemoryType *type, bool staging)
{
    const VkMemoryPropertyFlags shared =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkMemoryPropertyFlags plain =
        shared | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    VkMemoryPropertyFlags flags = type->propertyFlags;
    bool local = flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;

    if (flags & ~plain)
        return -1;
    if (!staging)
        return local ? type->heapIndex == card->heap : -1;
    if ((flags & shared) != shared)
        return -1;
    /* The host reads uncached memory a hundred times more slowly. */
    return (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT ? 2 : 0) + !local;
}

static int back_with_memory(const struct vulkan *vulkan, struct vulkan_buffer *buffer, bool staging)
{
    const VkPhysicalDeviceMemoryProperties *memory = &vulkan->card.memory;
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO};
    VkMemoryRequirements needs;
    VkDeviceMemory made;
    int best = -1;

    vk.GetBufferMemoryRequirements(vulkan->device, buffer->handle, &needs);
    info.allocationSize = needs.size;
    for (uint32_t i = 0; i < memory->memoryTypeCount; i++) {
        int value = memory_type_score(&vulkan->card, &memory->memoryTypes[i], staging);

        if (needs.memoryTypeBits >> i & 1 && value > best) {
            best = value;
            info.memoryTypeIndex = i;
        }
    }
    if (best < 0)
        return fail_device("the device has no memory of the kind needed");
    if (vulkan_check(vk.AllocateMemory(vulkan->device, &info, NULL, &made), "allocate") < 0)
        return -1;
    buffer->memory = made;
    if (vulkan_check(vk.BindBufferMemory(vulkan->device, buffer->handle, made, 0), "allocate") < 0)
        return -1;
    if (!staging)
        return 0;
    return vulkan_check(vk.MapMemory(vulkan->device, made, 0, VK_WHOLE_SIZE, 0, &buffer->mapped),
                        "map staging memory");
}

static struct vulkan_buffer *create(struct vulkan *vulkan, size_t size, bool staging)
{
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 (staging ? 0U : VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
    };
    struct vulkan_buffer *buffer = allocate(1, sizeof *buffer);
    VkBuffer made;

    if (!buffer)
        return NULL;
    buffer->buffer = (struct gpu_buffer){&vulkan->gpu, size};
    if (vulkan_check(vk.CreateBuffer(vulkan->device, &info, NULL, &made), "allocate") == 0) {
        buffer->handle = made;
        if (back_with_memory(vulkan, buffer, staging) == 0)
            return buffer;
    }
    vulkan_buffer_free(&buffer->buffer);
    return NULL;
}

struct vulkan_buffer *vulkan_staging_new(struct vulkan *vulkan, size_t size)
{
    return create(vulkan, size, true);
}

struct gpu_buffer *vulkan_buffer_new(struct gpu *gpu, size_t size)
{
    return (struct gpu_buffer *)create((struct vulkan *)gpu, size, false);
}

void vulkan_buffer_free(struct gpu_buffer *buffer)
{
    const struct vulkan *vulkan = (struct vulkan *)buffer->gpu;
    struct vulkan_buffer *own = (struct vulkan_buffer *)buffer;

    vk.DestroyBuffer(vulkan->device, own->handle, NULL);
    vk.FreeMemory(vulkan->device, own->memory, NULL);
    free(own);
}
