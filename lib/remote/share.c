#include "remote/share.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpu_share.h"
#include "base/size.h"
#include "remote/child.h"

unsigned share_cores(void)
{
    return cpu_share_limit(cpu_share(), "SLURM_CPUS_ON_NODE");
}

unsigned share_threads(size_t slot, size_t sharers)
{
    return (unsigned)size_max((share_cores() + sharers - 1 - slot % sharers) / sharers, 1);
}

bool share_may_divide_cards(size_t sharers, bool for_any_program)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char path[PATH_MAX];

    return sharers > 1 &&
           (visible ? strchr(visible, ',') != NULL
                    : for_any_program && child_find_program("nvidia-smi", path, sizeof path));
}
