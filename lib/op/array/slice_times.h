/* The text of tslice's --time and --every. Failure is a usage error. */
#ifndef OP_SLICE_TIMES_H
#define OP_SLICE_TIMES_H

#include "base/error.h"
#include "format/video/frame_selection.h"

/* Sets start and end from "A:B" in seconds, or from "A-B" in [[H:]M:]S. Either may be left out. */
MUST_CHECK int time_range_parse(const char *text, struct time_range *range);

/* Sets the period from seconds. */
MUST_CHECK int time_range_parse_period(const char *text, struct time_range *range);

#endif
