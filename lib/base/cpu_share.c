#include "base/cpu_share.h"

#include <stdlib.h>

#include "base/cpu.h"
#include "base/text.h"

unsigned cpu_share(void)
{
    return cpu_share_limit(cpu_count(), CPU_SHARE_VARIABLE);
}

unsigned cpu_share_limit(unsigned cpus, const char *variable)
{
    const char *text = getenv(variable);
    uint64_t limit;

    return text && text_to_u64(text, &limit) && limit > 0 && limit < cpus ? (unsigned)limit : cpus;
}
