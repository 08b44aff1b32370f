#include "device/select/cost.h"

#include <math.h>

struct cost work_cost(const struct work *work)
{

    struct cost total = {0};

    for (size_t i = 0; i < WORK_MAX_PARTS && work->parts[i]; i++) {
        struct cost part = work->operation->cost(work->parts[i]);
        double jobs = ceil((part.bytes_in + part.bytes_out) / DISPATCH_BYTES);

        total.throughput = part.throughput;
        total.arithmetic += part.arithmetic;
        total.effort += part.effort;
        total.bytes_in += part.bytes_in;
        total.bytes_out += part.bytes_out;
        total.resident += part.resident;
        total.host_seconds += part.host_seconds;
        total.dispatches += fmax(fmax(part.dispatches, jobs), 1);
    }
    return total;
}
