#include "base/cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/size.h"
#include "base/text.h"

static const char *const isa_names[ISA_COUNT] = {"portable", "avx2", "avx512", "neon"};

const char *isa_name(enum isa isa)
{
    return isa_names[isa];
}

bool isa_allows(enum isa chosen, enum isa needed)
{
    return needed == ISA_PORTABLE || needed == chosen ||
           (needed == ISA_AVX2 && chosen == ISA_AVX512);
}

enum isa isa_native(void)
{
#if defined(__x86_64__)
    /* Every processor with AVX2 and FMA has F16C. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return ISA_PORTABLE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return ISA_AVX512;
    return ISA_AVX2;
#elif defined(__aarch64__)
    return ISA_NEON;
#else
    return ISA_PORTABLE;
#endif
}

int isa_choose(enum isa *isa)
{
    const char *name = getenv("TENSORUTILS_ISA");

    *isa = isa_native();
    if (!name || !*name)
        return 0;
    for (enum isa cap = ISA_PORTABLE; cap < ISA_COUNT; cap++) {
        if (strcmp(name, isa_names[cap]) != 0)
            continue;
        if (!isa_allows(cap, *isa))
            *isa = isa_allows(*isa, cap) ? cap : ISA_PORTABLE;
        return 0;
    }
    return fail_usage("TENSORUTILS_ISA: found '%s', expected portable, avx2, avx512 or neon", name);
}

/* A container often sees all of the host's CPUs but may use only a share of their time. */
static uint64_t quota_cpus(void)
{
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    char line[64];
    const char *cursor = line;
    uint64_t quota;
    uint64_t period;

    if (!file)
        return UINT64_MAX;
    bool limited = fgets(line, sizeof line, file) && text_scan_u64(&cursor, &quota) &&
                   *cursor++ == ' ' && text_scan_u64(&cursor, &period) && period > 0;
    fclose(file);
    return limited ? size_div_up(quota, period) : UINT64_MAX;
}

unsigned cpu_count(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);

    return count > 1 ? (unsigned)size_clamp(quota_cpus(), 1, (uint64_t)count) : 1;
}

double clock_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
