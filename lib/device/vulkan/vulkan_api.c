#include "device/vulkan/vulkan_api.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/library.h"

struct vulkan_api vk;

int vulkan_check(VkResult result, const char *doing)
{
    switch (result) {
    case VK_SUCCESS:
        return 0;
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        error_set(ERROR_DEVICE_MEMORY, "cannot %s: out of memory", doing);
        return -1;
    case VK_ERROR_DEVICE_LOST:
        return fail_device("cannot %s: the device was lost", doing);
    case VK_ERROR_INCOMPATIBLE_DRIVER:
        return fail_device("cannot %s: no driver for Vulkan 1.1 is installed", doing);
    case VK_ERROR_INITIALIZATION_FAILED:
        return fail_device("cannot %s: the driver did not start", doing);
    default:
        return fail_device("cannot %s: Vulkan error %d", doing, result);
    }
}

static int create_instance(PFN_vkGetInstanceProcAddr find, VkInstance *instance)
{
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pApplicationName = "tensorutils",
        .apiVersion = VK_API_VERSION_1_2, /* what is used of it where a device has it */
    };
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
    };

    if (!create)
        return fail("the Vulkan loader has no vkCreateInstance");
    /* Mesa's layer for choosing a device asks the display server, complains where there is none,
     * and would make a device's index depend on the login. */
    if (!getenv("MESA_VK_DEVICE_SELECT"))
        setenv("NODEVICE_SELECT", "1", 0);
    return vulkan_check(create(&info, NULL, instance), "start Vulkan");
}

static int load(void)
{
#define VULKAN_ROW(name) {"vk" #name, &vk.name},
    static const struct {
        const char *name;
        void *function;
    } rows[] = {VULKAN_FUNCTIONS(VULKAN_ROW){NULL}};
    static PFN_vkGetInstanceProcAddr find;
    static const struct library_symbol symbols[] = {{"vkGetInstanceProcAddr", &find}, {0}};
    static struct library library = {symbols, .variable = VULKAN_VARIABLE};

    if (library_load(&library, "libvulkan.so.1") < 0)
        return fail_within("Vulkan is not installed");
    if (create_instance(find, &vk.instance) < 0)
        return -1;
    vk.GetInstanceProcAddr = find;
    for (size_t i = 0; rows[i].name; i++) {
        PFN_vkVoidFunction function = find(vk.instance, rows[i].name);

        if (!function)
            return fail("the Vulkan loader has no %s", rows[i].name);
        memcpy(rows[i].function, &function, sizeof function);
    }
    return 0;
}

static int load_status;
static struct error load_error;

static void load_once(void)
{
    load_status = load();
    load_error = *error_last();
}

int vulkan_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_once);
    if (load_status < 0)
        *error_last() = load_error;
    return load_status;
}
