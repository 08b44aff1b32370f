#include "device/check/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/size.h"
#include "device/select/failure.h"

/* A card's first jobs are checked whole, for this share of its start-up time. */
#define STARTUP_SHARE 0.02

/* Guards the `usage` of every device. */
static pthread_mutex_t usage_lock = PTHREAD_MUTEX_INITIALIZER;

int check_attach(struct op_plan *gpu)
{
    const struct implementation *implementation = gpu->operation->check;
    struct check *check = allocate(1, size_max(implementation->plan_size, sizeof *check));

    if (!check)
        return -1;
    *check = (struct check){
        .plan = {gpu->operation, implementation, gpu->device, gpu->problem},
        .gpu = gpu,
        .cost = gpu->operation->cost(gpu->problem),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .processor = {&backend_cpu, gpu->device->host},
    };
    gpu->check = check;
    if (implementation->init && implementation->init(&check->plan) < 0)
        return -1;
    return backend_cpu.open(&check->processor);
}

void check_free(struct check *check)
{
    if (!check)
        return;
    if (check->plan.implementation->release)
        check->plan.implementation->release(&check->plan);
    op_plan_free(check->cpu);
    for (size_t i = 0; i < COUNT_OF(check->scratch); i++)
        buffer_free(&check->scratch[i]);
    pthread_mutex_destroy(&check->lock);
    free(check);
}

static void count_running(const struct check *check, bool starts)
{
    struct device_usage *usage = &check->plan.device->usage;

    pthread_mutex_lock(&usage_lock);
    if (usage->throughput != check->cost.throughput) {
        usage->throughput = check->cost.throughput;
        usage->effort = usage->bytes = usage->busy_seconds = 0;
    }
    if (starts && usage->running++ == 0)
        usage->busy_since = clock_seconds();
    if (!starts && --usage->running == 0)
        usage->busy_seconds += clock_seconds() - usage->busy_since;
    pthread_mutex_unlock(&usage_lock);
}

int check_run_on_gpu(struct check *check, const void *job, unsigned queue)
{
    count_running(check, true);

    int status = check->gpu->implementation->run(check->gpu, job, queue);
    count_running(check, false);
    return status;
}

void check_count(struct check *check, double share)
{
    struct device_usage *usage = &check->plan.device->usage;

    pthread_mutex_lock(&usage_lock);
    usage->effort += share * check->cost.effort;
    usage->bytes += share * (check->cost.bytes_in + check->cost.bytes_out);
    pthread_mutex_unlock(&usage_lock);
}

/* The allowance is the device's, for a folder of images may need a plan for each. */
bool check_afford_whole(struct check *check, double seconds)
{
    struct device *device = check->plan.device;

    pthread_mutex_lock(&usage_lock);

    double total = device->usage.fully_checked + seconds;
    bool is_affordable = total <= STARTUP_SHARE * device->backend->startup_seconds;
    if (is_affordable)
        device->usage.fully_checked = total;
    pthread_mutex_unlock(&usage_lock);
    return is_affordable;
}

struct op_plan *check_processor_plan(struct check *check)
{
    pthread_mutex_lock(&check->lock);
    if (!check->cpu)
        check->cpu = op_plan_new(check->plan.operation, &check->processor, check->plan.problem);

    struct op_plan *cpu = check->cpu;
    pthread_mutex_unlock(&check->lock);
    return cpu;
}

int check_run_on_processor(struct check *check, const void *job, unsigned queue)
{
    struct op_plan *cpu = check_processor_plan(check);

    return cpu ? op_plan_run(cpu, job, queue) : -1;
}

void check_set_wrong(const struct check *check, const char *format, ...)
{
    char detail[128];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    error_set(ERROR_DEVICE, "wrong result from the GPU in %s: %s", check->plan.operation->name,
              detail);
    failure_remember(check->plan.device);
}
