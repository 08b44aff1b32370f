#include "op/array/meaning.h"

#include <string.h>

#include "stream/image.h"

unsigned meaning_axis(const struct record *record, const char *name)
{
    const char *own = tags_text(&record->tags, "axes");

    for (unsigned axis = 0; own && axis < record->shape.rank; axis++, own += strlen(own) + 1) {
        if (strcmp(own, name) == 0)
            return axis;
    }
    return MAX_RANK;
}

/* Whether the shape, and the names that are not empty, are those of [H,W] or [H,W,C]. */
static bool fits_image(const struct record *record)
{
    static const char *const expected[] = {"y", "x", "channel"};
    const struct shape *shape = &record->shape;
    const char *name = tags_text(&record->tags, "axes");

    if (shape->rank != 2 && (shape->rank != 3 || shape->dims[2] > 4))
        return false;
    for (unsigned axis = 0; name && axis < shape->rank; axis++, name += strlen(name) + 1) {
        if (*name && strcmp(name, expected[axis]) != 0)
            return false;
    }
    return true;
}

struct image_axes meaning_image(const struct record *record)
{
    const struct image_axes none = {MAX_RANK, MAX_RANK, MAX_RANK};
    const struct tags *tags = &record->tags;
    struct image_axes named = {meaning_axis(record, "y"), meaning_axis(record, "x"),
                               meaning_axis(record, "channel")};

    if (tags_has(tags, "voxel") || tags_has(tags, "columns") ||
        meaning_axis(record, "z") < MAX_RANK)
        return none;
    if (fits_image(record) &&
        (record_is_frame(record) || tags_has(tags, "pixfmt") || tags_has(tags, "view")))
        return (struct image_axes){0, 1, record->shape.rank == 3 ? 2 : MAX_RANK};
    return named.y < named.x && named.x < MAX_RANK ? named : none;
}

void meaning_retype(struct record *record, enum dtype dtype)
{
    const char *name = tags_text(&record->tags, "pixfmt");
    const struct pixfmt *pixfmt = name ? pixfmt_named(name) : NULL;

    /* A format that fixes its depth fixes its type too. */
    if (pixfmt && pixfmt->depth > 0 && dtype != record->dtype)
        tags_remove(&record->tags, "pixfmt");
    record->dtype = dtype;
}

void meaning_recompute(struct record *record, enum dtype dtype)
{
    meaning_retype(record, dtype);
    tags_remove(&record->tags, "noise");
    tags_remove(&record->tags, "count");
}
