#include "device/check/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/size.h"
#include "device/select/failure.h"

int check_attach(struct op_plan *gpu)
{
    const struct implementation *implementation = gpu->operation->check;
    struct check *check = allocate(1, size_max(implementation->plan_size, sizeof *check));

    if (!check)
        return -1;
    *check = (struct check){
        .plan = {gpu->operation, implementation, gpu->device, gpu->problem},
        .gpu = gpu,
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

int check_run_on_gpu(struct check *check, const void *job, unsigned queue)
{
    return check->gpu->implementation->run(check->gpu, job, queue);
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
