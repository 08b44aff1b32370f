#include <stdlib.h>

#include "base/size.h"
#include "device/multi/state.h"

struct device *device_pool_new(const struct device_pool_options *options)
{
    struct device_pool *pool = allocate(1, sizeof *pool);
    size_t queues = 0;

    if (!pool)
        return NULL;
    pool->strategy = options->strategy;
    pool->count = options->count;
    for (size_t i = 0; i <= pool->count; i++) {
        pool->members[i].device = i < pool->count ? options->members[i] : options->fallback;
        pthread_mutex_init(&pool->members[i].planning, NULL);
        queues += i < pool->count ? options->members[i]->queues : 0;
    }
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);

    pool->device = *options->members[0];
    pool->device.state = pool;
    pool->device.queues = (unsigned)size_min(queues, pool_threads(pool->device.host.pool));
    pooled_matmul(&pool->matmul);
    pooled_scaling(&pool->scaling);
    pooled_coloring(&pool->coloring);
    pooled_blurring(&pool->blurring);
    pooled_motion(&pool->motion);
    pooled_views(&pool->views);
    pooled_rays(&pool->rays);
    return &pool->device;
}

void device_pool_free(struct device *device)
{
    if (!device)
        return;

    struct device_pool *pool = device->state;
    for (size_t i = 0; i < COUNT_OF(pool->teams); i++)
        team_dismiss(pool->teams[i]);
    for (size_t i = 0; i <= pool->count; i++)
        pthread_mutex_destroy(&pool->members[i].planning);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

const void *device_pool_functions(const struct device *device, enum operation operation)
{
    const struct device_pool *pool = device->state;
    const void *const tables[] = {
        [OPERATION_MATMUL] = &pool->matmul,  [OPERATION_SCALE] = &pool->scaling,
        [OPERATION_COLOR] = &pool->coloring, [OPERATION_BLUR] = &pool->blurring,
        [OPERATION_MOTION] = &pool->motion,  [OPERATION_VIEWS] = &pool->views,
        [OPERATION_RAYS] = &pool->rays,
    };

    return tables[operation];
}
