/* Joins the deferred frames of videos, as format/deferral.h describes them, into records that can
 * be decoded by themselves: see "Deferred records" in tsr(5). */
#ifndef OP_VIDEO_PACKER_H
#define OP_VIDEO_PACKER_H

#include "stream/sink.h"

/* All zero is empty. Frames are known by serial numbers, in the order in which they were added. */
struct video_packer {
    struct packed_video *videos;
    size_t video_count;

    struct packed_frame *frames;
    size_t capacity;
    uint64_t oldest; /* frames[0] */
    uint64_t end;
    uint64_t held_bytes;
    uint64_t kept_bytes; /* when frames were last freed */

    struct selection {
        uint64_t first;
        uint64_t count;
        uint64_t lead_in; /* the first so many */
        uint64_t bytes;
        uint64_t sound_bytes;
    } selected;
};

/* Whether a record is one for video_packer_add. */
bool record_is_deferred_frame(const struct record *record);

/* Reads the current record of `in`. `position` is any measure of time that does not fall. */
MUST_CHECK int video_packer_add(struct video_packer *packer, struct source *in, uint64_t position,
                                uint64_t *serial);

/* The latest position at or after which each unfinished video has a key frame that is added, or is
 * next; UINT64_MAX if there is no such video. */
uint64_t video_packer_key_position(const struct video_packer *packer);

/* Has a frame written, now or at the next flush. Until then, frames must follow one another, and
 * lead-in must come first. */
MUST_CHECK int video_packer_select(struct video_packer *packer, uint64_t serial, bool lead_in,
                                   struct sink *out);
MUST_CHECK int video_packer_flush(struct video_packer *packer, struct sink *out);

/* Says that no frame before this one will be selected any more. */
void video_packer_forget(struct video_packer *packer, uint64_t serial);

/* Leaves it empty. */
void video_packer_free(struct video_packer *packer);

#endif
