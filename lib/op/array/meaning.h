/* What the axes and values of a record mean, for operations that must update its tags. */
#ifndef OP_MEANING_H
#define OP_MEANING_H

#include "stream/record.h"

/* The first axis of that name, or MAX_RANK. */
unsigned meaning_axis(const struct record *record, const char *name);

/* Each is MAX_RANK if there is none. */
struct image_axes {
    unsigned y;
    unsigned x;
    unsigned channel;
};

/* By their names; or without names, in a frame or a tagged image, as image tools take them. */
struct image_axes meaning_image(const struct record *record);

/* Gives a record another type for the same values. */
void meaning_retype(struct record *record, enum dtype dtype);

/* Gives a record a type and values that have been computed from its own. */
void meaning_recompute(struct record *record, enum dtype dtype);

#endif
