/* A table of the objects in each motion image: see "Motion images" in vpeaks(1). */
#ifndef OP_IMAGE_PEAKS_H
#define OP_IMAGE_PEAKS_H

#include "op/sighting/patches.h"
#include "stream/sink.h"

/* Set the first two, and leave the rest zero. */
struct image_peaks {
    uint64_t top; /* 0 is all */
    double min_score;

    uint64_t images; /* of this shard or input, without lead-in; the caller resets it */
    struct spans pixels;
    struct block scratch;
    struct patches patches;
    struct record table;
};

/* Whether a record is meant as an image rather than a grid. */
bool image_peaks_takes(const struct record *record);

MUST_CHECK int image_peaks_list(struct image_peaks *peaks, struct source *in, struct sink *out);
void image_peaks_free(struct image_peaks *peaks);

#endif
