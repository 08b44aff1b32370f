/* What a record says about itself besides its type and shape: see "Tags" in tsr(5).
 *
 * Tags are held as they are stored, sorted by key, so unknown ones pass through untouched. A known
 * tag always has the type and the count that the registry in tags.c gives it, and is critical if
 * that says so. */
#ifndef STREAM_TAGS_H
#define STREAM_TAGS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/size.h"

#define TAGS_MAX_SIZE (16 * MIB)

/* The numbers are those of tsr(5) and never change. */
enum tag_type {
    TAG_TEXTS = 1,    /* strings, each ended by a NUL */
    TAG_INTEGERS = 2, /* i64 */
    TAG_REALS = 3,    /* f64 */
    TAG_BYTES = 4,
};

/* All zero is no tags. */
struct tags {
    struct buffer stored;
    bool maybe_critical; /* false only if no tag is critical, which saves a search of each record */
};

/* A view of one tag, valid until its tags change. `value` need not be aligned. */
struct tag {
    const char *key;
    unsigned type; /* an enum tag_type, or one from a later release */
    bool critical;
    const void *value;
    size_t size;
};

/* Iterates: start with *cursor at 0. */
bool tags_next(const struct tags *tags, size_t *cursor, struct tag *tag);
bool tags_find(const struct tags *tags, const char *key, struct tag *tag);
bool tags_has(const struct tags *tags, const char *key);

/* One value of a tag of integers, which must have that many. */
int64_t tag_integer_at(const struct tag *tag, size_t index);

/* Whether a known tag may have any number of values, so that one is a list of one. */
bool tag_is_list(const char *key);

/* The first string of a text tag, or NULL. Each further one follows the NUL of the one before. */
const char *tags_text(const struct tags *tags, const char *key);

/* How many strings, numbers or bytes a tag holds: 0 if it is absent. */
size_t tags_count(const struct tags *tags, const char *key);

/* Copy out a tag of exactly `count` numbers, or return false and leave `values` alone. */
bool tags_integers(const struct tags *tags, const char *key, int64_t *values, size_t count);
bool tags_reals(const struct tags *tags, const char *key, double *values, size_t count);

/* Whether both lack the tag, or both have it with one value. */
bool tags_agree(const struct tags *a, const struct tags *b, const char *key);

/* These add or replace. The value may point into `tags`. */
MUST_CHECK int tags_set(struct tags *tags, const char *key, enum tag_type type, const void *value,
                        size_t size);
MUST_CHECK int tags_set_text(struct tags *tags, const char *key, const char *text);
MUST_CHECK int tags_set_integer(struct tags *tags, const char *key, int64_t value);

/* Gives `tags` what `from` has under `key`, which may be nothing. */
MUST_CHECK int tags_adopt(struct tags *tags, const struct tags *from, const char *key);

void tags_remove(struct tags *tags, const char *key);

/* What a known tag describes, and so which operations invalidate it. */
enum tag_subject {
    TAGS_ORIGIN = 1,  /* name, source, subfolder, metadata */
    TAGS_MOMENT = 2,  /* frame, page, time, duration, count, sightings, sound-packets */
    TAGS_CAMERA = 4,  /* camera, clock, rate */
    TAGS_ROWS = 8,    /* row, rows */
    TAGS_AXES = 16,   /* axes, columns */
    TAGS_PIXELS = 32, /* noise, and those under "Images" in tsr(5) */
    TAGS_GRID = 64,   /* origin, voxel, sightings */
    TAGS_LAYOUT = TAGS_ROWS | TAGS_AXES | TAGS_PIXELS | TAGS_GRID,
};

/* Removes the known tags on any of these subjects. */
void tags_drop(struct tags *tags, unsigned subjects);

/* Removes each tag that `other` lacks or has another value for. */
void tags_keep_shared(struct tags *tags, const struct tags *other);

/* Checks stored bytes and takes a copy of them. */
MUST_CHECK int tags_load(struct tags *tags, const void *stored, size_t size);

MUST_CHECK int tags_copy(struct tags *to, const struct tags *from);
void tags_free(struct tags *tags);

#endif
