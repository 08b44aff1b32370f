#include "stream/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "stream/content.h"

int record_copy(struct record *to, const struct record *from)
{
    struct tags kept = to->tags;

    *to = *from;
    to->tags = kept;
    return tags_copy(&to->tags, &from->tags);
}

void record_clear(struct record *record)
{
    *record = (struct record){.tags = record->tags};
    record->tags.stored.size = 0;
}

void record_free(struct record *record)
{
    tags_free(&record->tags);
    *record = (struct record){0};
}

int record_check(const struct record *record)
{
    const struct shape *shape = &record->shape;
    const struct tags *tags = &record->tags;

    if (shape_check(shape, record->dtype) < 0)
        return -1;
    if (record->open && (shape->rank == 0 || shape->dims[0] != 0))
        return fail("found an open record without a first axis of length 0");
    if (tags_has(tags, "axes") && tags_count(tags, "axes") != shape->rank)
        return fail("found %zu axis names, expected %u", tags_count(tags, "axes"), shape->rank);
    if (shape->rank >= 2 && tags_has(tags, "columns") &&
        tags_count(tags, "columns") != shape->dims[shape->rank - 1])
        return fail("found %zu column names, expected %" PRIu64, tags_count(tags, "columns"),
                    shape->dims[shape->rank - 1]);
    return content_check(record);
}

uint64_t record_row_size(const struct record *record)
{
    return shape_product(&record->shape, 1) * dtype_size(record->dtype);
}

uint64_t record_size(const struct record *record)
{
    return record->open ? UINT64_MAX : shape_product(&record->shape, 0) * dtype_size(record->dtype);
}

bool record_is_table(const struct record *record)
{
    return record->shape.rank == 2 && tags_has(&record->tags, "columns");
}

bool record_is_frame(const struct record *record)
{
    return tags_has(&record->tags, "frame") && !record_is_table(record);
}

bool record_is_planar(const struct record *record)
{
    return record->shape.rank == 1 && tags_has(&record->tags, "pixfmt") &&
           tags_has(&record->tags, "size");
}

int record_require_array(const struct record *record)
{
    if (content_require(record, CONTENT_ANY & ~CONTENT_ENCODED) < 0)
        return -1;
    if (record_is_planar(record))
        return fail("found planar %s, expected an array: convert it with icolor --pixfmt rgb",
                    tags_text(&record->tags, "pixfmt"));
    return 0;
}

/* "(a,b,c)", cut short if need be. */
static struct phrase names_phrase(const struct tags *tags, const char *key)
{
    struct phrase phrase = {"("};
    struct tag tag;

    if (!tags_find(tags, key, &tag) || tag.size == 0)
        return (struct phrase){"(none)"};
    size_t length = size_min(tag.size - 1, sizeof phrase.text - sizeof "(...)");
    for (size_t i = 0; i < length; i++) {
        char byte = ((const char *)tag.value)[i];
        phrase.text[1 + i] = (char)(byte ? byte : ',');
    }
    snprintf(phrase.text + 1 + length, sizeof "...)", length < tag.size - 1 ? "...)" : ")");
    return phrase;
}

/* A tag that only one of the two has contradicts nothing. */
static bool contradict(const struct record *a, const struct record *b, const char *key)
{
    return tags_has(&a->tags, key) && tags_has(&b->tags, key) &&
           !tags_agree(&a->tags, &b->tags, key);
}

static int require_same_layout(const struct record *record, const struct record *first,
                               unsigned first_axis)
{
    static const char *const names[] = {"axes", "columns", "pixfmt"};

    if (first_axis == 0 && (record->open || first->open))
        first_axis = 1;
    if (record->dtype != first->dtype || !shape_equal(&record->shape, &first->shape, first_axis))
        return fail("found %s, expected %s like the first record", record_phrase(record).text,
                    record_phrase(first).text);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (contradict(record, first, names[i]))
            return fail("found %s %s, expected %s like the first record", names[i],
                        names_phrase(&record->tags, names[i]).text,
                        names_phrase(&first->tags, names[i]).text);
    }
    if ((content_of(record) | content_of(first)) & CONTENT_TEXT &&
        !tags_agree(&record->tags, &first->tags, "text-columns"))
        return fail("found text in other columns than the first record has");
    return 0;
}

int record_require_alike(const struct record *record, const struct record *first,
                         unsigned first_axis)
{
    if (require_same_layout(record, first, first_axis) < 0)
        return -1;
    if (content_of(record) & CONTENT_TEXT && !tags_agree(&record->tags, &first->tags, "text-list"))
        return fail("found text columns with another list of texts than the first record has");
    return 0;
}

int record_require_appendable(const struct record *record, const struct record *first)
{
    return require_same_layout(record, first, 1);
}

int record_require_aligned(const struct record *record, const struct record *first)
{
    static const char *const places[] = {"size", "origin", "voxel"};

    if (record_require_alike(record, first, 0) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (contradict(record, first, places[i]))
            return fail("found another %s than the first record has, so their elements do not "
                        "stand for the same places (tinfo shows both)",
                        places[i]);
    }
    return 0;
}

int record_move_axis_names(struct record *record, const unsigned *from, const char *fresh)
{
    const char *names[MAX_RANK + 1] = {[MAX_RANK] = fresh};
    const char *name = tags_text(&record->tags, "axes");
    size_t count = size_min(tags_count(&record->tags, "axes"), MAX_RANK);
    struct buffer moved = {0};
    int status = 0;

    if (!name || record->shape.rank == 0) {
        tags_remove(&record->tags, "axes");
        return 0;
    }
    for (size_t axis = 0; axis < count; axis++, name += strlen(name) + 1)
        names[axis] = name;
    for (unsigned axis = 0; axis < record->shape.rank && status == 0; axis++) {
        name = names[from[axis]] ? names[from[axis]] : "";
        status = buffer_append(&moved, name, strlen(name) + 1);
    }
    if (status == 0)
        status = tags_set(&record->tags, "axes", TAG_TEXTS, moved.data, moved.size);
    buffer_free(&moved);
    return status;
}

int record_prepend_axis(struct record *record, uint64_t length, const char *name)
{
    static const unsigned from[MAX_RANK] = {MAX_RANK, 0, 1, 2, 3, 4, 5, 6};

    if (record->shape.rank == 1 && tags_count(&record->tags, "columns") != record->shape.dims[0])
        tags_remove(&record->tags, "columns");
    if (shape_prepend(&record->shape, length) < 0)
        return -1;
    tags_drop(&record->tags, TAGS_ROWS);
    return record_move_axis_names(record, from, name);
}

int record_remove_axis(struct record *record, unsigned axis)
{
    unsigned from[MAX_RANK];

    for (unsigned i = 0; i < MAX_RANK; i++)
        from[i] = i + (i >= axis);
    if (axis == record->shape.rank - 1)
        tags_remove(&record->tags, "columns");
    if (axis == 0) {
        tags_drop(&record->tags, TAGS_ROWS);
        record->open = false;
    }
    shape_remove(&record->shape, axis);
    return record_move_axis_names(record, from, NULL);
}

struct phrase record_phrase(const struct record *record)
{
    struct phrase phrase;

    snprintf(phrase.text, sizeof phrase.text, "%s %.200s", dtype_name(record->dtype),
             shape_phrase(&record->shape, record->open).text);
    return phrase;
}
