/* When a frame was taken, as tables state it. */
#ifndef OP_MOMENT_H
#define OP_MOMENT_H

#include <math.h>

#include "stream/tags.h"

struct moment {
    double frame;
    double time; /* in seconds, or NaN */
};

/* A record without a number has `frame`, and one without a time has that of its number and rate. */
static inline struct moment moment_of(const struct tags *tags, int64_t frame)
{
    int64_t time;
    int64_t rate[2];

    tags_integers(tags, "frame", &frame, 1);

    struct moment moment = {(double)frame, NAN};
    if (tags_integers(tags, "time", &time, 1))
        moment.time = (double)time / 1e9;
    else if (tags_integers(tags, "rate", rate, 2) && rate[0] > 0)
        moment.time = moment.frame * (double)rate[1] / (double)rate[0];
    return moment;
}

#endif
