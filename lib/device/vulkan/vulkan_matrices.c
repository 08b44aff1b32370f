/* Whether a card has cooperative matrices that gemm_cooperative.comp can use, and enabling them. */
#include "device/vulkan/vulkan.h"

#ifdef HAVE_COOPERATIVE_MATRICES

#include "kernels/vulkan/gemm.h"

enum {
    MOST_SHAPES = 256,
    QUAD_ELEMENTS = 8, /* a matrix begins at a quad of a slab */
    SLABS_SIZE = 2 * GEMM_LARGE_SIDE * (GEMM_COOPERATIVE_SLAB + QUAD_ELEMENTS) * 2,
};

static const char *const extensions[] = {VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME,
                                         VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME};

/* A chain, from `core` on. */
struct features {
    VkPhysicalDeviceVulkan12Features core;
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups;
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices;
};

/* The shader counts its workgroups at the scope of the device. */
static void set_needed(struct features *features)
{
    *features = (struct features){
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features->subgroups,
         .shaderFloat16 = VK_TRUE, .vulkanMemoryModel = VK_TRUE,
         .vulkanMemoryModelDeviceScope = VK_TRUE},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT, &features->matrices,
         .computeFullSubgroups = VK_TRUE},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
         .cooperativeMatrix = VK_TRUE},
    };
}

static bool has_features(const struct vulkan_card *card)
{
    struct features has;
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &has.core};

    if (card->properties.apiVersion < VK_API_VERSION_1_2)
        return false;
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (!vulkan_has_extension(card->handle, extensions[i]))
            return false;
    }
    set_needed(&has);
    vk.GetPhysicalDeviceFeatures2(card->handle, &all);
    return has.core.shaderFloat16 && has.core.vulkanMemoryModel &&
           has.core.vulkanMemoryModelDeviceScope && has.subgroups.computeFullSubgroups &&
           has.matrices.cooperativeMatrix;
}

/* The subgroups of a workgroup, or 0 if a compute shader cannot have matrices. */
static uint32_t count_subgroups(const struct vulkan_card *card)
{
    VkPhysicalDeviceCooperativeMatrixPropertiesKHR matrices = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
    VkPhysicalDeviceSubgroupProperties subgroups = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, &matrices};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};

    vk.GetPhysicalDeviceProperties2(card->handle, &all);
    if (!(matrices.cooperativeMatrixSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT))
        return 0;
    return VULKAN_LARGEST_GROUP / subgroups.subgroupSize;
}

static bool has_our_types(const VkCooperativeMatrixPropertiesKHR *shape)
{
    return shape->AType == VK_COMPONENT_TYPE_FLOAT16_KHR && shape->BType == shape->AType &&
           shape->CType == VK_COMPONENT_TYPE_FLOAT32_KHR && shape->ResultType == shape->CType &&
           shape->scope == VK_SCOPE_SUBGROUP_KHR && !shape->saturatingAccumulation;
}

static bool fits_tiles(const struct vulkan_card *card, struct vulkan_matrices matrices)
{
    uint32_t height = matrices.rows * matrices.down;
    uint32_t width = matrices.columns * matrices.across;

    return (matrices.rows | matrices.columns | matrices.terms) % QUAD_ELEMENTS == 0 &&
           GEMM_SMALL_SIDE % height == 0 && GEMM_SMALL_SIDE % width == 0 &&
           GEMM_COOPERATIVE_SLAB % matrices.terms == 0 &&
           SLABS_SIZE + sizeof(float) * height * width <=
               card->properties.limits.maxComputeSharedMemorySize;
}

static uint32_t volume_of(struct vulkan_matrices matrices)
{
    return matrices.rows * matrices.columns * matrices.terms;
}

struct vulkan_matrices vulkan_find_matrices(const struct vulkan_card *card)
{
    PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
        (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)vk.GetInstanceProcAddr(
            vk.instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    uint32_t subgroups = list && has_features(card) ? count_subgroups(card) : 0;
    VkCooperativeMatrixPropertiesKHR shapes[MOST_SHAPES] = {0};
    uint32_t count = MOST_SHAPES;
    struct vulkan_matrices largest = {0};

    for (size_t i = 0; i < MOST_SHAPES; i++)
        shapes[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
    if (subgroups == 0 || list(card->handle, &count, shapes) < VK_SUCCESS)
        return largest;

    uint32_t across = 1U << highest_bit(subgroups) / 2;
    for (const VkCooperativeMatrixPropertiesKHR *shape = shapes; shape < shapes + count; shape++) {
        const struct vulkan_matrices each = {shape->MSize, shape->NSize, shape->KSize,
                                             subgroups / across, across};

        if (has_our_types(shape) && volume_of(each) > volume_of(largest) && fits_tiles(card, each))
            largest = each;
    }
    return largest;
}

VkResult vulkan_create_device(const struct vulkan_card *card, VkDeviceCreateInfo info,
                              VkDevice *device)
{
    struct features features;

    if (card->matrices.rows > 0) {
        set_needed(&features);
        info.pNext = &features.core;
        info.enabledExtensionCount = COUNT_OF(extensions);
        info.ppEnabledExtensionNames = extensions;
    }
    return vk.CreateDevice(card->handle, &info, NULL, device);
}

#else

struct vulkan_matrices vulkan_find_matrices(const struct vulkan_card *card)
{
    (void)card;
    return (struct vulkan_matrices){0};
}

VkResult vulkan_create_device(const struct vulkan_card *card, VkDeviceCreateInfo info,
                              VkDevice *device)
{
    return vk.CreateDevice(card->handle, &info, NULL, device);
}

#endif
