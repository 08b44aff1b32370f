/* Vulkan's loader, which is opened on first use and stays for the life of the process. */
#ifndef DEVICE_VULKAN_VULKAN_API_H
#define DEVICE_VULKAN_VULKAN_API_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "base/error.h"

/* Names another loader than libvulkan.so.1. */
#define VULKAN_VARIABLE "TENSORUTILS_VULKAN"

/* clang-format off */
#define VULKAN_FUNCTIONS(each)                   \
    each(AllocateCommandBuffers)                 \
    each(AllocateDescriptorSets)                 \
    each(AllocateMemory)                         \
    each(BeginCommandBuffer)                     \
    each(BindBufferMemory)                       \
    each(CmdBindDescriptorSets)                  \
    each(CmdBindPipeline)                        \
    each(CmdCopyBuffer)                          \
    each(CmdDispatch)                            \
    each(CmdFillBuffer)                          \
    each(CmdPipelineBarrier)                     \
    each(CmdPushConstants)                       \
    each(CmdResetQueryPool)                      \
    each(CmdWriteTimestamp)                      \
    each(CreateBuffer)                           \
    each(CreateCommandPool)                      \
    each(CreateComputePipelines)                 \
    each(CreateDescriptorPool)                   \
    each(CreateDescriptorSetLayout)              \
    each(CreateDevice)                           \
    each(CreateFence)                            \
    each(CreatePipelineCache)                    \
    each(CreatePipelineLayout)                   \
    each(CreateQueryPool)                        \
    each(CreateShaderModule)                     \
    each(DestroyBuffer)                          \
    each(DestroyCommandPool)                     \
    each(DestroyDescriptorPool)                  \
    each(DestroyDescriptorSetLayout)             \
    each(DestroyDevice)                          \
    each(DestroyFence)                           \
    each(DestroyPipeline)                        \
    each(DestroyPipelineCache)                   \
    each(DestroyPipelineLayout)                  \
    each(DestroyQueryPool)                       \
    each(DestroyShaderModule)                    \
    each(EndCommandBuffer)                       \
    each(EnumerateDeviceExtensionProperties)     \
    each(EnumeratePhysicalDevices)               \
    each(FreeMemory)                             \
    each(GetBufferMemoryRequirements)            \
    each(GetDeviceQueue)                         \
    each(GetPhysicalDeviceFeatures)              \
    each(GetPhysicalDeviceFeatures2)             \
    each(GetPhysicalDeviceMemoryProperties2)     \
    each(GetPhysicalDeviceProperties)            \
    each(GetPhysicalDeviceProperties2)           \
    each(GetPhysicalDeviceQueueFamilyProperties) \
    each(GetPipelineCacheData)                   \
    each(GetQueryPoolResults)                    \
    each(MapMemory)                              \
    each(QueueSubmit)                            \
    each(ResetCommandPool)                       \
    each(ResetDescriptorPool)                    \
    each(ResetFences)                            \
    each(UpdateDescriptorSets)                   \
    each(WaitForFences)
/* clang-format on */

struct vulkan_api {
    VkInstance instance;
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr; /* for the functions of extensions */
#define VULKAN_MEMBER(name) PFN_vk##name name;
    VULKAN_FUNCTIONS(VULKAN_MEMBER)
#undef VULKAN_MEMBER
};

/* Valid once vulkan_load has succeeded. */
extern struct vulkan_api vk;

/* Safe to call again, and from any thread. */
MUST_CHECK int vulkan_load(void);

/* 0 for success; else sets the error, as "cannot DOING: WHY". */
MUST_CHECK int vulkan_check(VkResult result, const char *doing);

#endif
