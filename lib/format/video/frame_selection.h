/* Which frames a tool wants, so that a reader of video need not decode the others.
 *
 * The reader may leave out any frame that is not wanted, and gives some that are not: the tool must
 * still choose. The sound of a frame that is left out goes with the next one that is given, unless
 * it lies before the first frame that is wanted or after the range. */
#ifndef FORMAT_FRAME_SELECTION_H
#define FORMAT_FRAME_SELECTION_H

#include <stdbool.h>
#include <stdint.h>

/* In nanoseconds, and for each video alone: the frames from `start` and before `end`. With a
 * period, only the first of them at or after each multiple of it, counted from the start. */
struct time_range {
    int64_t start; /* or INT64_MIN, and then multiples count from 0 */
    int64_t end;   /* or INT64_MAX */
    int64_t period;
};

#define ALL_TIMES ((struct time_range){INT64_MIN, INT64_MAX, 0})

/* Positions count records over all the input. */
struct position_range {
    uint64_t first;
    uint64_t stop;
    uint64_t step;
};

#define ALL_POSITIONS ((struct position_range){0, INT64_MAX, 1})

/* At most one of `times`, `positions` and `last` leaves out any frame. */
struct frame_selection {
    struct time_range times;
    struct position_range positions;
    uint64_t last; /* if not 0, only so many at the end are wanted */

    /* The position of the next record. The tool counts those that it gets, and the reader those
     * that it leaves out. */
    uint64_t *position;
};

bool time_range_is_all(struct time_range range);

/* After a frame at `time` has been taken, the earliest time at which another is. */
int64_t time_range_next(struct time_range range, int64_t time);

/* The first position from `position` on that is taken, if that is below range.stop. */
uint64_t position_range_next(struct position_range range, uint64_t position);

#endif
