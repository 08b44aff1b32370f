#include "kernels/common/gpu/probe.h"

KERNEL(probe, probe_arguments)
{
    store_word(REGION(0), index, load_word(REGION(0), index) * arguments.factor + index);
}
