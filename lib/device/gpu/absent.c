/* The backends that a build has left out. */
#include "device/backend.h"

#if !defined(HAVE_CUDA) || !defined(HAVE_VULKAN)

static const char *why_absent(void)
{
    return "it is not part of this build";
}

static int enumerate(struct device_facts facts[BACKEND_MAX_DEVICES], size_t *count)
{
    (void)facts;
    *count = 0;
    return fail("%s", why_absent());
}

#endif

#ifndef HAVE_CUDA
const struct backend backend_cuda = {
    .name = "cuda", .why_absent = why_absent, .enumerate = enumerate};
#endif

#ifndef HAVE_VULKAN
const struct backend backend_vulkan = {
    .name = "vulkan", .why_absent = why_absent, .enumerate = enumerate};
#endif
