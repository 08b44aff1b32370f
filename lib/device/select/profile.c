#include "device/select/profile.h"

#include "base/cache.h"
#include "base/hash.h"
#include "base/size.h"

#define FILE_NAME "profile"

/* Twice what every rate of every device takes. */
#define LARGEST_FILE (64 * KIB)

int profile_path(struct buffer *path)
{
    return cache_path(FILE_NAME, path);
}

static void forget_gpus(struct profile *profile)
{
    size_t kept = 0;

    for (size_t i = 0; i < profile->count; i++) {
        if (!backend_is_gpu(profile->devices[i].backend))
            profile->devices[kept++] = profile->devices[i];
    }
    profile->count = kept;
    profile->knows_gpus = false;
}

int profile_load(struct profile *profile, enum isa isa)
{
    struct buffer text = {0};
    int status = cache_read(FILE_NAME, LARGEST_FILE, &text)
                     ? profile_parse(profile, (const char *)text.data, text.size)
                     : fail("it is missing or unreadable");

    buffer_free(&text);
    if (status == 0 && profile->processor != processor_fingerprint(isa))
        status = fail("it is from another processor, ISA or OpenBLAS");
    if (status < 0)
        profile->count = 0;
    else if (profile->drivers != drivers_fingerprint())
        status = fail("its GPUs are ignored: cards or drivers have changed");
    if (status < 0)
        forget_gpus(profile);
    return status;
}

int profile_save(const struct profile *profile)
{
    struct buffer text = {0};
    int status =
        profile_print(profile, &text) < 0 ? -1 : cache_write(FILE_NAME, text.data, text.size);

    buffer_free(&text);
    return status;
}

struct profile_device profile_device_of(const struct device *device)
{
    const struct device_facts *facts = &device->facts;
    struct profile_device known = {device->backend, device->index, facts->kind, facts->features};

    /* The name of the processor's devices has the number of threads. */
    if (backend_is_gpu(device->backend))
        known.identity = hash_bytes(hash_text(hash_text(0, facts->name), facts->driver),
                                    facts->uuid, sizeof facts->uuid);
    return known;
}

struct profile_device *profile_find(struct profile *profile, const struct device *device)
{
    uint64_t identity = profile_device_of(device).identity;

    for (size_t i = 0; i < profile->count; i++) {
        struct profile_device *known = &profile->devices[i];

        if (known->backend == device->backend && known->index == device->index)
            return known->identity == identity ? known : NULL;
    }
    return NULL;
}
