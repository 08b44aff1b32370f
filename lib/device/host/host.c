/* The two backends that need nothing but the processor. Each thread is a queue. */
#include <stdio.h>

#include "device/backend.h"

static int open_host(struct device *device, const char *code)
{
    device->queues = pool_threads(device->host.pool);
    snprintf(device->facts.name, sizeof device->facts.name, "%s, %u thread%s", code, device->queues,
             device->queues == 1 ? "" : "s");
    return 0;
}

static int open_ref(struct device *device)
{
    return open_host(device, "plain C");
}

static int open_cpu(struct device *device)
{
    return open_host(device, isa_name(device->host.isa));
}

const struct backend backend_ref = {.name = "ref", .only_by_name = true, .open = open_ref};
const struct backend backend_cpu = {.name = "cpu", .open = open_cpu};
