/* A row of vtrack's result. */
#ifndef OP_TRACK_ROW_H
#define OP_TRACK_ROW_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

struct track_row {
    double track;
    double frame;
    double time;
    struct vector position;
    struct vector velocity; /* once it is smoothed */
    uint32_t camera;
    bool filled; /* it stands for no detection */
};

#endif
