/* The backends that a build has left out. */
#include "device/backend.h"

#if !defined(HAVE_CUDA) || !defined(HAVE_VULKAN)

static const char *rules_out(void)
{
    return "it is not part of this build";
}

static int survey(struct device_facts facts[BACKEND_MAX_DEVICES], size_t *count)
{
    (void)facts;
    *count = 0;
    return fail("%s", rules_out());
}

#endif

#ifndef HAVE_CUDA
const struct backend backend_cuda = {.name = "cuda", .rules_out = rules_out, .survey = survey};
#endif

#ifndef HAVE_VULKAN
const struct backend backend_vulkan = {.name = "vulkan", .rules_out = rules_out, .survey = survey};
#endif
