/* Leaving images and video compressed while tshard cuts them, for whoever reads the shards to
 * decode: see "Deferred records" in tsr(5), and io/deferred.h. */
#ifndef FORMAT_DEFERRAL_H
#define FORMAT_DEFERRAL_H

#include "stream/content.h"

#define DEFERRED_TAG "deferred"

/* The value of that tag. */
enum {
    DEFERRED_REQUIRED,
    DEFERRED_SKIPPABLE, /* if it is damaged, it is skipped with a warning */
};

/* A reader gives a deferred record for each frame of a video, so that frames are numbered and
 * interleaved as ever. Its payload is the packets that the frame needs and no earlier one did, so
 * these records mean nothing alone: op/shard/video_packer.h joins them. They have this tag. */
#define PLACE_TAG "frame-place"

/* Its integers. Times are in the track's time base. */
enum {
    PLACE_VIDEO,      /* a number for the video, from deferral_add_video */
    PLACE_PTS,        /* of the frame */
    PLACE_KEY_PTS,    /* of the key frame that it is decoded from; INT64_MIN for the first packet */
    PLACE_BEFORE_KEY, /* 1 if decoding can start at the next frame */
    PLACE_IS_LAST,    /* 1 if there is no next frame */
    PLACE_FIELDS,
};

/* What tshard and the readers of its operands tell each other. */
struct deferral {
    bool defers_images;
    bool checks_images; /* by decoding them, so that a damaged one is found at once */
    bool defers_videos; /* once this is cleared, the remaining frames are decoded */

    /* Each video may leave out the frames before this number. It may be raised between frames. */
    uint64_t first_wanted;

    /* Of the video files that have been opened. */
    size_t videos;
    uint64_t length; /* the frames of the longest, perhaps estimated */
    double rate;
    bool lacks_length; /* one of them has no estimate */
    bool is_irregular; /* frames of one number may differ in time */
};

/* `length` is 0 if it is unknown, and `rate` unless frame n is known to be shown at n / rate.
 * Returns a number for the video. */
static inline size_t deferral_add_video(struct deferral *deferral, uint64_t length, double rate)
{
    deferral->length = size_max(deferral->length, length);
    deferral->lacks_length |= length == 0;
    deferral->is_irregular |= rate == 0 || (deferral->videos > 0 && rate != deferral->rate);
    deferral->rate = rate;
    return deferral->videos++;
}

static inline bool record_is_deferred(const struct record *record)
{
    return content_of(record) & CONTENT_ENCODED && tags_has(&record->tags, DEFERRED_TAG);
}

#endif
