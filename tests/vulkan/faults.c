/* Stands between the tools and the real Vulkan loader, as TENSORUTILS_VULKAN, and changes what
 * lavapipe appears to be. Devices are counted from 0, in the order of their enumeration.
 *
 *   FAULT_KINDS=di        a letter a device: discrete, integrated or software
 *   FAULT_NVIDIA=10-      a character a device: the CUDA stand-in's card that it is, or none
 *   FAULT_PLAIN=1         no device has f64 or 64-bit integers
 *   FAULT_NO_F64=1        no device has f64
 *   FAULT_LOSE=0:5,1:9    device 0 is lost at its fifth submission, and device 1 at its ninth
 *   FAULT_SLOW=1:20       each wait on device 1 takes 20 ms more
 *   FAULT_LARGEST=BYTES   a larger storage buffer finds no memory
 *   FAULT_CALL=N          the Nth call that can run out of memory does so
 *   FAULT_CUT=N           the Nth dispatch loses a workgroup, as in a reset that is not reported
 *   FAULT_FLOPS=RATE      a product in large tiles adds only its first term, and by the timestamps
 *                         runs at this rate. For one thread
 *   FAULT_LOG=FILE        gets a line for each submission, allocation, refusal and cache, and with
 *                         FAULT_FLOPS one with the microseconds of each submission
 */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include "kernels/vulkan/gemm.h"

enum {
    MAX_DEVICES = 16
};

static struct {
    VkPhysicalDevice card;
    _Atomic(VkDevice) device;
    _Atomic(VkQueue) queue; /* lavapipe has one */
    atomic_ulong submissions;
} devices[MAX_DEVICES];

static PFN_vkGetInstanceProcAddr find;
static VkInstance instance;

#define REAL(name) ((PFN_vk##name)find(instance, "vk" #name))

static unsigned long number(const char *variable)
{
    const char *text = getenv(variable);

    return text ? strtoul(text, NULL, 10) : 0;
}

/* The number that a list of DEVICE:NUMBER has for a device, or 0. */
static unsigned long number_for(const char *variable, size_t device)
{
    for (char *text = getenv(variable); text && *text; text += *text == ',') {
        bool wanted = strtoul(text, &text, 10) == device;
        unsigned long value = strtoul(text + 1, &text, 10);

        if (wanted)
            return value;
    }
    return 0;
}

static size_t index_of(const void *handle)
{
    for (size_t i = 0; i < MAX_DEVICES; i++) {
        if (handle == devices[i].card || handle == devices[i].device || handle == devices[i].queue)
            return i;
    }
    abort();
}

static void log_event(const char *event, const void *handle, size_t size)
{
    const char *path = getenv("FAULT_LOG");
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;

    if (fd >= 0) {
        dprintf(fd, "%s %zu %zu\n", event, index_of(handle), size);
        close(fd);
    }
}

static bool is_failing_call(void)
{
    static atomic_ulong calls;

    if (++calls != number("FAULT_CALL"))
        return false;
    log_event("refused", devices[0].card, 0);
    return true;
}

static bool is_lost(size_t device)
{
    unsigned long last = number_for("FAULT_LOSE", device);

    return last > 0 && devices[device].submissions >= last;
}

static VkResult enumerate(VkInstance from, uint32_t *count, VkPhysicalDevice *cards)
{
    VkResult result = REAL(EnumeratePhysicalDevices)(from, count, cards);

    for (size_t i = 0; result == VK_SUCCESS && cards && i < *count; i++)
        devices[i].card = cards[i];
    return result;
}

/* The number of the stand-in's card, or -1. */
static int nvidia_card(VkPhysicalDevice card)
{
    const char *cards = getenv("FAULT_NVIDIA");
    size_t index = index_of(card);

    return cards && index < strlen(cards) && cards[index] != '-' ? cards[index] - '0' : -1;
}

static void get_further_properties(VkPhysicalDevice card, VkPhysicalDeviceProperties2 *properties)
{
    REAL(GetPhysicalDeviceProperties2)(card, properties);
    for (VkBaseOutStructure *next = properties->pNext; next; next = next->pNext) {
        if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES &&
            nvidia_card(card) >= 0)
            memset(((VkPhysicalDeviceIDProperties *)next)->deviceUUID, 100 + nvidia_card(card),
                   VK_UUID_SIZE);
    }
}

static void get_properties(VkPhysicalDevice card, VkPhysicalDeviceProperties *properties)
{
    const char *kinds = getenv("FAULT_KINDS");
    size_t index = index_of(card);

    REAL(GetPhysicalDeviceProperties)(card, properties);
    if (nvidia_card(card) >= 0)
        properties->vendorID = 0x10de;
    if (kinds && index < strlen(kinds) && kinds[index] != 's')
        properties->deviceType = kinds[index] == 'd' ? VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
                                                     : VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
}

static void get_features(VkPhysicalDevice card, VkPhysicalDeviceFeatures *features)
{
    REAL(GetPhysicalDeviceFeatures)(card, features);
    if (number("FAULT_PLAIN"))
        features->shaderFloat64 = features->shaderInt64 = VK_FALSE;
    if (number("FAULT_NO_F64"))
        features->shaderFloat64 = VK_FALSE;
}

static VkResult create_device(VkPhysicalDevice card, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkResult result = is_failing_call() ? VK_ERROR_OUT_OF_HOST_MEMORY
                                        : REAL(CreateDevice)(card, info, allocator, device);
    VkQueue queue;

    if (result == VK_SUCCESS) {
        REAL(GetDeviceQueue)(*device, 0, 0, &queue);
        devices[index_of(card)].device = *device;
        devices[index_of(card)].queue = queue;
    }
    return result;
}

static void destroy_device(VkDevice device, const VkAllocationCallbacks *allocator)
{
    size_t index = index_of(device);

    devices[index].device = NULL;
    devices[index].queue = NULL;
    REAL(DestroyDevice)(device, allocator);
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *info, VkFence fence)
{
    size_t index = index_of(queue);

    if (is_lost(index))
        return VK_ERROR_DEVICE_LOST;
    if (is_failing_call())
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    devices[index].submissions++;
    log_event("submit", queue, 0);
    /* The work that a device is lost in is not done, and only the wait for it says so. */
    return REAL(QueueSubmit)(queue, is_lost(index) ? 0 : count, info, fence);
}

static VkResult wait_for(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                         uint64_t timeout)
{
    VkResult result = REAL(WaitForFences)(device, count, fences, all, timeout);

    usleep((useconds_t)number_for("FAULT_SLOW", index_of(device)) * 1000);
    return is_lost(index_of(device)) ? VK_ERROR_DEVICE_LOST : result;
}

/* For FAULT_FLOPS. */
static struct {
    double group_seconds; /* of the product that is being recorded */
    double seconds;       /* of the submission that is being recorded */
    struct {
        VkQueryPool pool;
        double seconds;
    } ended[2]; /* the latest first */
} simulation;

static void push_constants(VkCommandBuffer commands, VkPipelineLayout layout,
                           VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                           const void *values)
{
    gemm_arguments product;

    if (number("FAULT_FLOPS") && size == sizeof product) {
        memcpy(&product, values, sizeof product);
        simulation.group_seconds =
            2.0 * GEMM_LARGE_SIDE * GEMM_LARGE_SIDE * product.depth / (double)number("FAULT_FLOPS");
        product.depth = 1;
        values = &product;
    }
    REAL(CmdPushConstants)(commands, layout, stages, offset, size, values);
}

static void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    static atomic_ulong dispatches;

    if (number("FAULT_FLOPS"))
        simulation.seconds += x * simulation.group_seconds;
    REAL(CmdDispatch)(commands, x - (++dispatches == number("FAULT_CUT")), y, z);
}

static void write_timestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage,
                            VkQueryPool pool, uint32_t query)
{
    if (number("FAULT_FLOPS") && query == 1) {
        simulation.ended[1] = simulation.ended[0];
        simulation.ended[0].pool = pool;
        simulation.ended[0].seconds = simulation.seconds;
        log_event("busy", devices[0].card, (size_t)(simulation.seconds * 1e6));
        simulation.seconds = 0;
    }
    REAL(CmdWriteTimestamp)(commands, stage, pool, query);
}

/* Lavapipe's ticks are nanoseconds. */
static VkResult get_timestamps(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                               size_t size, void *data, VkDeviceSize stride,
                               VkQueryResultFlags flags)
{
    VkResult result =
        REAL(GetQueryPoolResults)(device, pool, first, count, size, data, stride, flags);
    uint64_t *ticks = data;

    if (number("FAULT_FLOPS"))
        ticks[1] =
            ticks[0] + (uint64_t)(simulation.ended[simulation.ended[0].pool != pool].seconds * 1e9);
    return result;
}

static VkResult create_buffer(VkDevice device, const VkBufferCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkBuffer *buffer)
{
    bool storage = info->usage & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    unsigned long largest = number("FAULT_LARGEST");

    if (is_failing_call() || (storage && largest > 0 && info->size > largest))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    log_event(storage ? "storage" : "staging", device, info->size);
    return REAL(CreateBuffer)(device, info, allocator, buffer);
}

static VkResult create_cache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkPipelineCache *cache)
{
    log_event("cache", device, info->initialDataSize);
    return is_failing_call() ? VK_ERROR_OUT_OF_HOST_MEMORY
                             : REAL(CreatePipelineCache)(device, info, allocator, cache);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists. */
#define FALLIBLE(name, parameters, arguments)                                          \
    static VkResult fallible_##name parameters                                         \
    {                                                                                  \
        return is_failing_call() ? VK_ERROR_OUT_OF_HOST_MEMORY : REAL(name) arguments; \
    }
#define FALLIBLE_MAKER(name, info_type, type)                                                 \
    FALLIBLE(name, (VkDevice d, const info_type *i, const VkAllocationCallbacks *a, type *t), \
             (d, i, a, t))
/* NOLINTEND(bugprone-macro-parentheses) */

FALLIBLE_MAKER(AllocateMemory, VkMemoryAllocateInfo, VkDeviceMemory)
FALLIBLE_MAKER(CreateCommandPool, VkCommandPoolCreateInfo, VkCommandPool)
FALLIBLE_MAKER(CreateDescriptorPool, VkDescriptorPoolCreateInfo, VkDescriptorPool)
FALLIBLE_MAKER(CreateFence, VkFenceCreateInfo, VkFence)
FALLIBLE_MAKER(CreatePipelineLayout, VkPipelineLayoutCreateInfo, VkPipelineLayout)
FALLIBLE_MAKER(CreateQueryPool, VkQueryPoolCreateInfo, VkQueryPool)
FALLIBLE_MAKER(CreateShaderModule, VkShaderModuleCreateInfo, VkShaderModule)
FALLIBLE(BeginCommandBuffer, (VkCommandBuffer c, const VkCommandBufferBeginInfo *i), (c, i))
FALLIBLE(AllocateDescriptorSets,
         (VkDevice d, const VkDescriptorSetAllocateInfo *i, VkDescriptorSet *s), (d, i, s))

static const struct {
    const char *name;
    PFN_vkVoidFunction function;
} replacements[] = {
    {"vkEnumeratePhysicalDevices", (PFN_vkVoidFunction)enumerate},
    {"vkGetPhysicalDeviceProperties", (PFN_vkVoidFunction)get_properties},
    {"vkGetPhysicalDeviceProperties2", (PFN_vkVoidFunction)get_further_properties},
    {"vkGetPhysicalDeviceFeatures", (PFN_vkVoidFunction)get_features},
    {"vkCreateDevice", (PFN_vkVoidFunction)create_device},
    {"vkDestroyDevice", (PFN_vkVoidFunction)destroy_device},
    {"vkQueueSubmit", (PFN_vkVoidFunction)submit},
    {"vkWaitForFences", (PFN_vkVoidFunction)wait_for},
    {"vkCmdPushConstants", (PFN_vkVoidFunction)push_constants},
    {"vkCmdDispatch", (PFN_vkVoidFunction)dispatch},
    {"vkCmdWriteTimestamp", (PFN_vkVoidFunction)write_timestamp},
    {"vkGetQueryPoolResults", (PFN_vkVoidFunction)get_timestamps},
    {"vkCreateBuffer", (PFN_vkVoidFunction)create_buffer},
    {"vkCreatePipelineCache", (PFN_vkVoidFunction)create_cache},
    {"vkAllocateMemory", (PFN_vkVoidFunction)fallible_AllocateMemory},
    {"vkCreateCommandPool", (PFN_vkVoidFunction)fallible_CreateCommandPool},
    {"vkCreateDescriptorPool", (PFN_vkVoidFunction)fallible_CreateDescriptorPool},
    {"vkCreateFence", (PFN_vkVoidFunction)fallible_CreateFence},
    {"vkCreatePipelineLayout", (PFN_vkVoidFunction)fallible_CreatePipelineLayout},
    {"vkCreateQueryPool", (PFN_vkVoidFunction)fallible_CreateQueryPool},
    {"vkCreateShaderModule", (PFN_vkVoidFunction)fallible_CreateShaderModule},
    {"vkBeginCommandBuffer", (PFN_vkVoidFunction)fallible_BeginCommandBuffer},
    {"vkAllocateDescriptorSets", (PFN_vkVoidFunction)fallible_AllocateDescriptorSets},
};

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance of, const char *name);

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance of, const char *name)
{
    if (!find) {
        void *address = dlsym(dlopen("libvulkan.so.1", RTLD_LAZY), "vkGetInstanceProcAddr");

        memcpy(&find, &address, sizeof find);
    }
    instance = of;
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++) {
        if (strcmp(name, replacements[i].name) == 0)
            return replacements[i].function;
    }
    return find(of, name);
}
