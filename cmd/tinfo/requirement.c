#include "cmd/tinfo/requirement.h"

#include <limits.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "device/select/inventory.h"

static bool read_version(const char *text, struct requirement *requirement)
{
    uint64_t major;
    uint64_t minor = 0;

    if (!text_scan_u64(&text, &major) ||
        (*text && (*text != '.' || !text_to_u64(text + 1, &minor))))
        return false;
    requirement->major = (unsigned)major;
    requirement->minor = (unsigned)minor;
    return major <= UINT_MAX && minor <= UINT_MAX;
}

int requirements_add(struct requirements *requirements, const char *text)
{
    size_t length = strcspn(text, ":");
    const struct backend *backend = backend_named(text, length);

    if (requirements->count == MAX_REQUIREMENTS)
        return fail_usage("found more than %d requirements", MAX_REQUIREMENTS);

    struct requirement *requirement = &requirements->each[requirements->count++];
    *requirement = (struct requirement){backend};
    if (strcmp(text, "gpu") == 0 ||
        (backend && (!text[length] ||
                     (backend_is_gpu(backend) && read_version(text + length + 1, requirement)))))
        return 0;
    return fail_usage("found '%s', expected gpu, a backend, or a least version such as cuda:8.0 or "
                      "vulkan:1.2",
                      text);
}

static int check_entry(const struct requirement *requirement, struct device_entry *entry)
{
    const struct device_facts *facts = &entry->device.facts;

    if (*facts->obstacle)
        return fail("%s", facts->obstacle);
    if (!requirement->backend && facts->kind == DEVICE_SOFTWARE)
        return fail("found a software device, expected a card");
    if (facts->major < requirement->major ||
        (facts->major == requirement->major && facts->minor < requirement->minor))
        return fail("found %u.%u, expected at least %u.%u", facts->major, facts->minor,
                    requirement->major, requirement->minor);
    return inventory_open(entry);
}

/* Sets *met, or adds to the reasons. */
static int check_backend(const struct requirement *requirement, struct inventory *inventory,
                         const struct backend *backend, struct buffer *reasons, bool *met)
{
    struct device_entry *entry;

    inventory_enumerate(inventory, backend);
    for (unsigned index = 0; !*met && (entry = inventory_find(inventory, backend, index));
         index++) {
        *met = check_entry(requirement, entry) == 0;
        if (!*met && buffer_print(reasons, "%s%s: %s", reasons->size ? "; " : "", entry->label,
                                  error_last()->text) < 0)
            return -1;
    }
    return 0;
}

static int check(const struct requirement *requirement, struct inventory *inventory)
{
    struct buffer reasons = {0};
    bool met = false;
    int status = 0;

    for (const struct backend *const *backend = backends; *backend && status == 0 && !met;
         backend++) {
        if (requirement->backend ? requirement->backend == *backend : backend_is_gpu(*backend))
            status = check_backend(requirement, inventory, *backend, &reasons, &met);
    }
    if (status == 0 && !met)
        status = fail("%s", (const char *)reasons.data);
    buffer_free(&reasons);
    return status;
}

int requirements_check(const struct requirements *requirements, struct pool *pool)
{
    static const struct policy anything;
    struct inventory inventory;
    int status = 0;

    inventory_init(&inventory, &anything, (struct host){isa_native(), pool});
    for (size_t i = 0; status == 0 && i < requirements->count; i++)
        status = check(&requirements->each[i], &inventory);

    struct error error = *error_last();
    inventory_free(&inventory);
    *error_last() = error;
    return status;
}
