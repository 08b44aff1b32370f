/* The instants at which points are triangulated: the frames of the fastest camera, continued at its
 * rate wherever it has no point. */
#ifndef OP_INSTANTS_H
#define OP_INSTANTS_H

#include "op/triangulate/views.h"

/* In periods: times that are nearer are one instant. */
#define INSTANTS_TOLERANCE 0.02

struct time_span {
    double start;
    double end;
};

/* All zero is empty. */
struct instants {
    double period;
    double *times; /* ascending, on the rig's clock */
    size_t count;
    struct buffer memory;
};

/* Lists the instants within any of the spans, which are in order of their starts. Some view has a
 * track. */
MUST_CHECK int instants_make(struct instants *instants, const struct view *views, size_t view_count,
                             const struct time_span *spans, size_t span_count);

/* The first instant that is not before a time, or `count`. */
size_t instants_find(const struct instants *instants, double time);

void instants_free(struct instants *instants);

#endif
