#include "device/select/inventory.h"

#include <stdio.h>
#include <string.h>

#include "device/select/failure.h"

static struct device_entry *enter(struct inventory *inventory, const struct backend *backend,
                                  unsigned index)
{
    const struct policy *policy = inventory->policy;
    struct device_entry *entry = &inventory->entries[inventory->count++];
    bool unlisted = !policy_lists_devices(policy);

    *entry = (struct device_entry){
        .device = {.backend = backend,
                   .host = inventory->host,
                   .index = index,
                   .memory_cap = policy->memory},
        .exists = true,
        .admitted = unlisted && (!policy->backend || policy->backend == backend),
        .named = unlisted && policy->backend == backend,
    };
    snprintf(entry->label, sizeof entry->label, "%s", backend->name);
    return entry;
}

void inventory_init(struct inventory *inventory, const struct policy *policy, struct host host)
{
    inventory->policy = policy;
    inventory->host = host;
    inventory->has_named = false;
    inventory->count = 0;
    for (const struct backend *const *backend = backends; *backend; backend++) {
        if (!backend_is_gpu(*backend))
            enter(inventory, *backend, 0);
    }
}

void inventory_free(struct inventory *inventory)
{
    while (inventory->count > 0) {
        struct device_entry *entry = &inventory->entries[--inventory->count];

        if (entry->is_open && entry->device.backend->close)
            entry->device.backend->close(&entry->device);
    }
}

struct device_entry *inventory_find(struct inventory *inventory, const struct backend *backend,
                                    unsigned index)
{
    for (size_t i = 0; i < inventory->count; i++) {
        struct device_entry *entry = &inventory->entries[i];

        if (entry->device.backend == backend && entry->device.index == index)
            return entry;
    }
    return NULL;
}

static void keep_error(struct device_facts *facts)
{
    snprintf(facts->obstacle, sizeof facts->obstacle, "%.*s", (int)sizeof facts->obstacle - 1,
             error_last()->text);
}

void inventory_enumerate(struct inventory *inventory, const struct backend *backend)
{
    if (inventory_find(inventory, backend, 0))
        return;

    struct device_facts facts[BACKEND_MAX_DEVICES] = {0};
    size_t count;
    double start = clock_seconds();
    if (backend->enumerate(facts, &count) < 0) {
        struct device_entry *none = enter(inventory, backend, 0);

        none->exists = false;
        keep_error(&none->device.facts);
        return;
    }

    double seconds = clock_seconds() - start;
    for (unsigned index = 0; index < count; index++) {
        struct device_entry *entry = enter(inventory, backend, index);

        entry->device.facts = facts[index];
        for (unsigned other = 0; other < index; other++)
            entry->device.twins +=
                memcmp(facts[other].uuid, facts[index].uuid, sizeof facts->uuid) == 0;
        entry->was_wrong = failure_recall(&entry->device);
        entry->startup_seconds = seconds;
        snprintf(entry->label, sizeof entry->label, "%s:%u", backend->name, index);
    }
}

int inventory_open(struct device_entry *entry)
{
    struct device *device = &entry->device;

    if (entry->is_open)
        return 0;
    if (*device->facts.obstacle)
        return fail("%s", device->facts.obstacle);

    double start = clock_seconds();
    if (device->backend->open(device) < 0) {
        keep_error(&device->facts);
        entry->failed = backend_is_gpu(device->backend);
        return -1;
    }
    entry->startup_seconds += clock_seconds() - start;
    entry->is_open = true;
    return 0;
}

/* A GPU loads more at its first job: pipelines, or the library for products. */
double inventory_startup_seconds(const struct device_entry *entry)
{
    const struct device *device = &entry->device;

    return entry->startup_seconds +
           (device_is_gpu(device) ? device->backend->startup_seconds / 4 : 0);
}

static int require_backend(struct inventory *inventory, const struct backend *backend)
{
    inventory_enumerate(inventory, backend);

    struct device_entry *first = inventory_find(inventory, backend, 0);
    if (backend_is_gpu(backend) ? !first->exists : inventory_open(first) < 0)
        return fail("backend %s is not available: %s", backend->name, first->device.facts.obstacle);
    return 0;
}

static const struct backend *first_with_devices(struct inventory *inventory)
{
    const struct backend *const *backend = backends;

    for (; *backend; backend++) {
        inventory_enumerate(inventory, *backend);
        if (backend_is_gpu(*backend) && inventory_find(inventory, *backend, 0)->exists)
            break;
    }
    return *backend;
}

static int find_one(struct inventory *inventory, struct device_name name)
{
    const struct backend *backend = name.backend ? name.backend : first_with_devices(inventory);

    if (!backend)
        return fail("found no device %u, nor any GPU: tinfo --devices says why", name.index);
    if (require_backend(inventory, backend) < 0)
        return -1;

    struct device_entry *entry = inventory_find(inventory, backend, name.index);
    if (!entry)
        return fail("found no device %s:%u: tinfo --devices lists those that there are",
                    backend->name, name.index);
    if (entry->named)
        return fail_usage("found the device %s twice in a list", entry->label);
    entry->admitted = true;
    entry->named = true;
    return 0;
}

/* Software devices are used only if there is no card, which they would slow down. */
static void find_all(struct inventory *inventory)
{
    const struct backend *only = inventory->policy->backend;
    struct device_entry *end;
    bool has_card = false;

    for (const struct backend *const *backend = backends; *backend; backend++) {
        if (!only || only == *backend)
            inventory_enumerate(inventory, *backend);
    }
    end = inventory->entries + inventory->count;
    for (struct device_entry *entry = inventory->entries; entry < end; entry++) {
        const struct device *device = &entry->device;

        entry->admitted = only ? only == device->backend : backend_is_gpu(device->backend);
        has_card |= entry->admitted && entry->exists && device->facts.kind != DEVICE_SOFTWARE;
    }
    for (struct device_entry *entry = inventory->entries; entry < end; entry++)
        entry->named =
            entry->admitted && (!has_card || entry->device.facts.kind != DEVICE_SOFTWARE);
}

int inventory_find_named(struct inventory *inventory)
{
    const struct policy *policy = inventory->policy;

    if (inventory->has_named)
        return 0;
    if (policy->backend && require_backend(inventory, policy->backend) < 0)
        return -1;
    if (policy->devices.all)
        find_all(inventory);
    for (size_t i = 0; i < policy->devices.count; i++) {
        if (find_one(inventory, policy->devices.names[i]) < 0)
            return -1;
    }
    inventory->has_named = true;
    return 0;
}
