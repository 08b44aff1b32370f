#include "device/select/rates.h"

#include <math.h>
#include <string.h>

/* Lists the throughputs by index, and returns their count. */
static unsigned list_throughputs(const struct throughput *list[RATE_HOLD])
{
    unsigned count = 0;

    for (const struct operation *const *operation = operations; *operation; operation++) {
        const struct throughput *each = (*operation)->throughputs;

        for (; each && each->name && count < RATE_HOLD; each++)
            list[count++] = each;
    }
    return count;
}

unsigned rate_index(const struct throughput *throughput)
{
    const struct throughput *list[RATE_HOLD];
    unsigned count = list_throughputs(list);

    for (unsigned rate = 0; rate < count; rate++) {
        if (list[rate] == throughput)
            return rate;
    }
    return 0;
}

const char *rate_name(unsigned rate)
{
    static const char *const names[RATE_COUNT] = {
        [RATE_HOLD] = "hold",         [RATE_UPLOAD] = "upload", [RATE_DOWNLOAD] = "download",
        [RATE_DISPATCH] = "dispatch", [RATE_STARTUP] = "wake",
    };
    const struct throughput *list[RATE_HOLD];

    return rate < list_throughputs(list) ? list[rate]->name : names[rate];
}

unsigned rate_named(const char *name)
{
    unsigned rate = 0;

    while (rate < RATE_COUNT && !(rate_name(rate) && strcmp(rate_name(rate), name) == 0))
        rate++;
    return rate;
}

double isa_flops(enum isa isa)
{
    static const double flops[ISA_COUNT] = {
        [ISA_PORTABLE] = 20e9, [ISA_AVX2] = 75e9, [ISA_AVX512] = 90e9, [ISA_NEON] = 35e9};

    return flops[isa];
}

/* A GPU is taken for the slowest of its kind that is still in use, unless its size is known. An
 * estimate that is too low only leaves work on the processor. */
double device_flops(const struct device *device)
{
    static const double least[] = {
        [DEVICE_DISCRETE] = 2e12, [DEVICE_INTEGRATED] = 200e9, [DEVICE_SOFTWARE] = 2e9};
    const double per_multiprocessor = 100e9; /* 64 lanes at 1 GHz, busy 80% of the time */
    const struct device_facts *facts = &device->facts;

    if (!device_is_gpu(device))
        return isa_flops(device->host.isa);

    /* Vulkan tells only the memory of a card. Since 2016 few have had less arithmetic for it. */
    double by_memory = facts->kind == DEVICE_DISCRETE ? 250 * (double)facts->memory : 0;
    double flops =
        fmax(least[facts->kind],
             facts->multiprocessors > 0 ? facts->multiprocessors * per_multiprocessor : by_memory);

    /* cuBLAS is tuned for each card, and our shaders are not. */
    return device->backend == &backend_cuda ? flops : 0.7 * flops;
}

static void estimate(struct rates *rates, unsigned rate, double value)
{
    if (!rates->measured[rate])
        rates->of[rate] = value;
}

void rates_complete(struct rates *rates, const struct device *device)
{
    const struct throughput *list[RATE_HOLD];
    unsigned count = list_throughputs(list);

    for (unsigned rate = 0; rate < count; rate++) {
        const struct throughput *base = list[rate]->base;
        double correction = base && rates->measured[rate_index(base)]
                                ? rates->of[rate_index(base)] / base->estimate(device)
                                : 1;

        estimate(rates, rate, list[rate]->estimate(device) * correction);
    }
    estimate(rates, RATE_HOLD, 2e9);
    estimate(rates, RATE_STARTUP, device->backend->startup_seconds);

    /* For a GPU, whose transfers pass through staging memory. */
    estimate(rates, RATE_UPLOAD, 6e9);
    estimate(rates, RATE_DOWNLOAD, 6e9);
    estimate(rates, RATE_DISPATCH, 100e-6);
}

void rates_follow(struct rates *rates, const struct rates *cpu_rates, const struct device *cpu)
{
    const struct throughput *list[RATE_HOLD];
    unsigned count = list_throughputs(list);
    struct rates estimated = {0};

    for (unsigned rate = 0; rate < count; rate++) {
        if (list[rate]->base && rates->measured[rate_index(list[rate]->base)])
            return;
    }
    rates_complete(&estimated, cpu);
    for (unsigned rate = 0; rate <= RATE_HOLD; rate++) {
        if (estimated.of[rate] > 0)
            estimate(rates, rate, rates->of[rate] * cpu_rates->of[rate] / estimated.of[rate]);
    }
}
