/* Which camera of a rig took which footage, by geometry alone. */
#ifndef OP_ASSIGNMENT_H
#define OP_ASSIGNMENT_H

#include "op/rig_fit/epipolar.h"

/* The search takes time as the fourth power of the cameras. */
enum {
    ASSIGNMENT_MOST_CAMERAS = 16
};

struct assignment {
    size_t members[ASSIGNMENT_MOST_CAMERAS]; /* for each camera of the window */
    bool is_clear;                           /* it fits clearly better than any other */
    double gain; /* in agreement, over camera i being member i; 0 unless that is clearly worse */
};

/* Every camera of the window must have had an image. */
MUST_CHECK int assignment_find(struct assignment *best, const struct sample_window *window);

#endif
