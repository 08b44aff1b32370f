/* The processor's instruction sets and cores, and a clock. */
#ifndef BASE_CPU_H
#define BASE_CPU_H

#include <stdbool.h>

#include "base/error.h"

enum isa {
    ISA_PORTABLE,
    ISA_AVX2,   /* with FMA and F16C */
    ISA_AVX512, /* F, BW, DQ and VL */
    ISA_NEON,
    ISA_COUNT,
};

const char *isa_name(enum isa isa);

/* Whether code for `needed` may run when `chosen` is in force. */
bool isa_allows(enum isa chosen, enum isa needed);

/* The best that this processor has. */
enum isa isa_native(void);

/* The same, capped by TENSORUTILS_ISA. An unknown name there is a usage error. */
MUST_CHECK int isa_choose(enum isa *isa);

/* The CPUs that this process may use, by its affinity and its control group's quota. */
unsigned cpu_count(void);

/* Seconds on a clock that never steps. */
double clock_seconds(void);

#endif
