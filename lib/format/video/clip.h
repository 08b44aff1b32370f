/* What all frames of a video share, and how frames are tagged. */
#ifndef FORMAT_CLIP_H
#define FORMAT_CLIP_H

#include "format/format.h"
#include "stream/image.h"

#define NANOSECONDS 1000000000

struct clip {
    struct image image;
    struct ratio rate;   /* frames a second */
    struct ratio aspect; /* of a pixel */
};

/* In lowest terms; unknown if that is 0 or does not fit. */
struct ratio ratio_of(uint64_t numerator, uint64_t denominator);
double ratio_value(struct ratio ratio);

/* Reads "A" `separator` "B" at *cursor and moves past it. If either is 0, so is the ratio. */
bool ratio_scan(const char **cursor, char separator, struct ratio *ratio);

/* Reads a frame rate: "30", "29.97" or "30000/1001". Failure is a usage error. */
MUST_CHECK int ratio_parse_rate(const char *text, struct ratio *rate);

/* Describes frame `number`, which is shown after `ticks` of `tick` seconds. Without a `tick` the
 * frame gets no time. */
MUST_CHECK int clip_to_record(const struct clip *clip, int64_t number, int64_t ticks,
                              struct ratio tick, struct record *record);

/* For a writer, at each record: the first sets `clip`, which was all zero, and the others must be
 * like it. The rate is that of the options, or of the tags, or 25. */
MUST_CHECK int clip_accept(struct clip *clip, const struct record *record,
                           const struct write_options *options);

/* For a writer, at the end: fails if it has accepted no frame. */
MUST_CHECK int clip_require_frames(const struct clip *clip);

#endif
