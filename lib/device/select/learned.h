/* Rates that GPUs have shown at work, for those that `tbench --calibrate` has not measured.
 * tensorutils-backends(7) gives the rules. */
#ifndef DEVICE_SELECT_LEARNED_H
#define DEVICE_SELECT_LEARNED_H

#include "device/select/rates.h"

enum {
    LEARNED_MAX_RATES = 64
};

struct learned {
    char file[32];
    size_t count;
    struct learned_rate {
        const struct backend *backend;
        unsigned index;
        unsigned rate;
        uint64_t day;      /* of the last figure, since 1970 */
        double figures[2]; /* the last, and the one before */
    } rates[LEARNED_MAX_RATES];
};

/* Reads what holds for these cards and so many threads. A damaged line is passed over. */
void learned_load(struct learned *learned, unsigned threads);

/* Sets the rates that have been learned and are not measured, and marks them as measured. For a
 * card that is only presumed, it takes the best of its backend. */
void learned_apply(const struct learned *learned, const struct device *device, bool is_presumed,
                   struct rates *rates);

/* `expected` stands in for the figure before, if this is the first. */
void learned_add(struct learned *learned, const struct device *device, unsigned rate, double figure,
                 double expected);

/* Replaces the file in one step, or does nothing if the cache cannot be written. */
void learned_save(const struct learned *learned);

#endif
