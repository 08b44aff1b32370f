#include "format/video/frame_selection.h"

#include "base/size.h"

bool time_range_is_all(struct time_range range)
{
    return range.start == INT64_MIN && range.end == INT64_MAX && range.period == 0;
}

int64_t time_range_next(struct time_range range, int64_t time)
{
    if (range.period == 0)
        return range.start;

    __int128 elapsed = (__int128)time - (range.start == INT64_MIN ? 0 : range.start);
    __int128 phase = (elapsed % range.period + range.period) % range.period;
    __int128 next = time - phase + range.period;
    return next < INT64_MAX ? (int64_t)next : INT64_MAX;
}

uint64_t position_range_next(struct position_range range, uint64_t position)
{
    if (position <= range.first)
        return range.first;
    return size_min(range.first + size_round_up(position - range.first, range.step), range.stop);
}
