#include <stdlib.h>

#include "base/size.h"
#include "device/multi/state.h"

struct device *multi_device_new(const struct multi_device_options *options)
{
    struct multi_device *multi = allocate(1, sizeof *multi);
    size_t queues = 0;

    if (!multi)
        return NULL;
    multi->strategy = options->strategy;
    multi->count = options->count;
    for (size_t i = 0; i <= multi->count; i++) {
        multi->members[i].device = i < multi->count ? options->members[i] : options->fallback;
        pthread_mutex_init(&multi->members[i].planning, NULL);
        queues += i < multi->count ? options->members[i]->queues : 0;
    }
    pthread_mutex_init(&multi->lock, NULL);
    pthread_cond_init(&multi->changed, NULL);

    multi->device = *options->members[0];
    multi->device.is_multi = true;
    multi->device.state = multi;
    multi->device.queues = (unsigned)size_min(queues, pool_threads(multi->device.host.pool));
    return &multi->device;
}

void multi_device_free(struct device *device)
{
    if (!device)
        return;

    struct multi_device *multi = device->state;
    for (size_t i = 0; i < COUNT_OF(multi->dispatchers); i++)
        dispatcher_free(multi->dispatchers[i]);
    for (size_t i = 0; i <= multi->count; i++)
        pthread_mutex_destroy(&multi->members[i].planning);
    pthread_cond_destroy(&multi->changed);
    pthread_mutex_destroy(&multi->lock);
    free(multi);
}

bool multi_races(const struct device *device)
{
    const struct multi_device *multi = device->state;

    return multi->strategy == STRATEGY_FIRST_COMPLETE && multi->count > 1;
}

size_t multi_width(const struct device *device)
{
    const struct multi_device *multi = device->state;

    return multi_races(device) ? 1 : multi->count;
}
