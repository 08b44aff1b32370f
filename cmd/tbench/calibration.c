#include <math.h>

#include "cmd/tbench/bench.h"

/* Less than this stays in a cache, and says little about more. */
#define LEAST_HELD_BYTES 8e6

int calibration_start(struct profile *profile, struct engine *engine)
{
    struct device_entry *entries;
    size_t count;

    if (engine_list(engine, &entries, &count) < 0)
        return -1;
    profile->processor = processor_fingerprint(engine_host(engine)->isa);
    profile->drivers = drivers_fingerprint();
    for (const struct device_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->exists && !entry->device.backend->only_by_name) {
            profile->devices[profile->count] = profile_device_of(&entry->device);
            profile->devices[profile->count++].rates = engine_rates(engine, entry);
        }
    }
    return 0;
}

/* Ignores a figure that is not finite and above 0. */
static void set_rate(struct profile *profile, const struct device *device, unsigned rate,
                     double figure)
{
    struct profile_device *known = profile_find(profile, device);

    if (known && figure > 0 && isfinite(figure)) {
        known->rates.of[rate] = figure;
        known->rates.measured[rate] = true;
    }
}

void calibration_add_run(struct profile *profile, const struct trial *trial, double seconds)
{
    const struct device *device = trial->device;
    struct cost cost = work_cost(&(struct work){trial->operation, {trial->problem}});
    double effort = cost.effort * (double)size_max(trial->sizes.frames, 1);
    unsigned threads = device_is_gpu(device) ? 1 : pool_threads(device->host.pool);

    set_rate(profile, device, rate_index(cost.throughput), effort / seconds / threads);
    if (cost.resident >= LEAST_HELD_BYTES)
        set_rate(profile, device, RATE_HOLD, cost.resident / trial->plan_seconds);
}

void calibration_add_device(struct profile *profile, const struct device_entry *entry,
                            const double rates[LIMIT_COUNT])
{
    const struct device *device = &entry->device;

    if (entry->is_open && device->backend->startup_seconds > 0)
        set_rate(profile, device, RATE_STARTUP, inventory_startup_seconds(entry));
    set_rate(profile, device, RATE_UPLOAD, rates[LIMIT_SENDING]);
    set_rate(profile, device, RATE_DOWNLOAD, rates[LIMIT_FETCHING]);
    if (rates[LIMIT_ROUND_TRIPS] > 0)
        set_rate(profile, device, RATE_DISPATCH, 1 / rates[LIMIT_ROUND_TRIPS]);
}
