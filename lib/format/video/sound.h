/* Compressed sound on its way into or out of the tag `sound-packets`: see "Encoded payloads" in
 * tsr(5). This needs no FFmpeg. Times are in nanoseconds, except those of a packet. */
#ifndef FORMAT_SOUND_H
#define FORMAT_SOUND_H

#include "stream/source.h"

#define SOUND_TAG "sound-packets"

/* The most sound, by sound_size, that is put in one tag. */
#define SOUND_TAG_LIMIT (12 * MIB)

/* Before the first sample that is played, a decoder needs up to this much to converge. */
#define SOUND_PREROLL 200000000

#define SOUND_NO_TIME INT64_MIN

enum {
    SOUND_KEY = 1,
    SOUND_DISCARD = 2, /* decoded for the sake of later packets, but not played */
};

/* Five integers of `packet-list`. Times are in the track's time base, and `pts` is always known. */
struct sound_packet {
    int64_t size;
    int64_t pts;
    int64_t dts;
    int64_t duration;
    int64_t flags;
};

struct sound_track {
    struct tags tags; /* of its records, without `packet-list` */
    int64_t timebase[2];
    struct sound_packet *packets; /* that wait, oldest first */
    size_t count;
    size_t capacity;
    struct buffer data;    /* of those packets, end to end */
    int64_t next_pts;      /* where the last packet that was added ends, or SOUND_NO_TIME */
    int64_t last_duration; /* of that packet */
};

/* Packets that wait, by track. All zero is no sound. */
struct sound {
    struct sound_track *tracks;
    size_t count;
};

/* Whether a record is sound that did not fit in the tags of the frames around it. */
bool record_is_sound(const struct record *record);

/* Returns the index of the track with exactly these tags, which is added if it is new; or -1. */
MUST_CHECK int sound_find_track(struct sound *sound, const struct tags *tags);

MUST_CHECK int sound_add_packet(struct sound_track *track, struct sound_packet packet,
                                const void *data);

/* These add the sound in a frame's tags, if it has any, and that of a source's current record, for
 * which record_is_sound holds. A record without packets adds only its track. */
MUST_CHECK int sound_add_tag(struct sound *sound, const struct tags *frame);
MUST_CHECK int sound_add_record(struct sound *sound, struct source *source);

/* The same for a record that has passed record_check, and whose payload is in memory. */
MUST_CHECK int sound_add_payload(struct sound *sound, const struct record *record,
                                 const void *data);

/* The bytes that wait, with their entries in `packet-list`. */
size_t sound_size(const struct sound *sound);

/* A time of a track in nanoseconds, clamped to the range of the type. */
int64_t sound_time(const struct sound_track *track, int64_t ticks);

/* Removes a track's oldest packets. */
void sound_remove(struct sound_track *track, size_t count);

/* Makes the sound begin at `start`: what is before it is removed, but for SOUND_PREROLL of packets
 * that are marked SOUND_DISCARD. */
void sound_trim_start(struct sound *sound, int64_t start);

/* Removes only what sound_trim_start would, for a start that may yet turn out to be later. */
void sound_forget(struct sound *sound, int64_t start);

/* Makes the sound end at `end`, unless that is INT64_MAX. */
void sound_trim_end(struct sound *sound, int64_t end);

/* Moves the packets that begin before `end` to a frame's tag, which it replaces. Every track gets a
 * record, even one without packets, so that a writer learns of them all from any frame. At most
 * SOUND_TAG_LIMIT may be waiting. */
MUST_CHECK int sound_attach(struct sound *sound, int64_t end, struct tags *frame);

/* Moves all packets of the track that has the most to a cleared record and its payload. The
 * record gets a tag without packets, which shows that it is part of a video. */
MUST_CHECK int sound_take_record(struct sound *sound, struct record *record,
                                 struct buffer *payload);

/* Leaves no sound. */
void sound_free(struct sound *sound);

#endif
