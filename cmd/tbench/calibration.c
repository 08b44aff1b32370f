#include "cmd/tbench/calibration.h"

#include <math.h>
#include <stdlib.h>

#include "device/select/profile.h"

/* Less than this stays in a cache, and says little about more. */
#define LEAST_HELD_BYTES 8e6

struct calibration {
    struct device_entry *entries;
    size_t entry_count;
    struct profile profile;
};

struct calibration *calibration_new(struct engine *engine)
{
    struct calibration *calibration = allocate(1, sizeof *calibration);

    if (!calibration || engine_list(engine, &calibration->entries, &calibration->entry_count) < 0) {
        free(calibration);
        return NULL;
    }

    struct profile *profile = &calibration->profile;
    profile->processor = processor_fingerprint(engine_host(engine)->isa);
    profile->drivers = drivers_fingerprint();
    for (size_t i = 0; i < calibration->entry_count; i++) {
        const struct device_entry *entry = &calibration->entries[i];

        if (entry->exists && !entry->device.backend->only_by_name) {
            profile->devices[profile->count] = profile_device_of(&entry->device);
            profile->devices[profile->count++].rates = engine_rates(engine, entry);
        }
    }
    return calibration;
}

void calibration_free(struct calibration *calibration)
{
    free(calibration);
}

static void set_rate(struct calibration *calibration, const struct device *device, unsigned rate,
                     double figure)
{
    struct profile_device *known = profile_find(&calibration->profile, device);

    if (known && figure > 0 && isfinite(figure)) {
        known->rates.of[rate] = figure;
        known->rates.measured[rate] = true;
    }
}

void calibration_add_run(struct calibration *calibration, const struct device *device,
                         const struct operation *operation, const void *problem, double prepare,
                         double run)
{
    struct cost cost = work_cost(&(struct work){operation, {problem}});
    unsigned threads = backend_is_gpu(device->backend) ? 1 : pool_threads(device->host.pool);

    set_rate(calibration, device, rate_index(cost.throughput), cost.effort / run / threads);
    if (cost.resident >= LEAST_HELD_BYTES)
        set_rate(calibration, device, RATE_HOLD, cost.resident / prepare);
}

void calibration_add_link(struct calibration *calibration, const struct device *device,
                          double upload, double download, double round_trip)
{
    set_rate(calibration, device, RATE_UPLOAD, upload);
    set_rate(calibration, device, RATE_DOWNLOAD, download);
    set_rate(calibration, device, RATE_DISPATCH, round_trip);
}

/* A GPU loads more at its first job: pipelines, or the library for products. */
static double startup_of(const struct device_entry *entry)
{
    const struct backend *backend = entry->device.backend;

    return entry->startup_seconds + (backend_is_gpu(backend) ? backend->startup_seconds / 4 : 0);
}

int calibration_save(struct calibration *calibration, struct buffer *path)
{
    for (size_t i = 0; i < calibration->entry_count; i++) {
        const struct device_entry *entry = &calibration->entries[i];

        if (entry->is_open && entry->device.backend->startup_seconds > 0)
            set_rate(calibration, &entry->device, RATE_STARTUP, startup_of(entry));
    }
    return profile_path(path) < 0 ? -1 : profile_save(&calibration->profile);
}
