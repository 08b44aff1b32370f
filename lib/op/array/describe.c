/* The facts are gathered once, as a JSON object. The text line is made from that. */
#include "op/array/describe.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "op/array/statistics.h"
#include "stream/content.h"

/* The text line shows this many values of a tag. */
enum {
    SHOWN_VALUES = 16
};

/* JSON has no NaN and no infinity. */
static json_t *real_value(double number)
{
    if (isnan(number))
        return json_null();
    if (isinf(number))
        return json_string(number > 0 ? "inf" : "-inf");
    return json_real(number);
}

static json_t *element_value(double number, enum dtype dtype)
{
    bool exact_integer = !dtype_is_float(dtype) && fabs(number) < 0x1p53;

    return exact_integer ? json_integer((json_int_t)number) : real_value(number);
}

static json_t *next_tag_value(const struct tag *tag, size_t *at)
{
    const char *bytes = (const char *)tag->value + *at;
    int64_t integer;
    double real;

    *at += tag->type == TAG_TEXTS ? strlen(bytes) + 1 : sizeof integer;
    if (tag->type == TAG_TEXTS)
        return json_of_text(bytes);
    memcpy(&integer, bytes, sizeof integer);
    memcpy(&real, bytes, sizeof real);
    return tag->type == TAG_INTEGERS ? json_integer(integer) : real_value(real);
}

static json_t *tag_value(const struct tag *tag)
{
    if (tag->type == TAG_BYTES)
        return json_pack("{s:I}", "bytes", (json_int_t)tag->size);
    if (tag->type < TAG_TEXTS || tag->type > TAG_REALS)
        return json_null();

    json_t *list = json_array();
    for (size_t at = 0; list && at < tag->size;) {
        if (json_array_append_new(list, next_tag_value(tag, &at)) < 0) {
            json_decref(list);
            return NULL;
        }
    }
    if (json_array_size(list) != 1 || tag_is_list(tag->key))
        return list;

    json_t *only = json_incref(json_array_get(list, 0));
    json_decref(list);
    return only;
}

static int add_tags(json_t *object, const struct tags *tags)
{
    json_t *all = json_object();
    int status = json_object_set_new(object, "tags", all);
    struct tag tag;

    for (size_t cursor = 0; status == 0 && tags_next(tags, &cursor, &tag);) {
        json_t *key = json_of_text(tag.key);

        status = json_object_set_new(all, json_string_value(key), tag_value(&tag));
        json_decref(key);
    }
    return status;
}

static int add_shape(json_t *object, const struct source *source)
{
    const struct shape *shape = &source->record.shape;
    json_t *dims = json_array();
    int status = json_object_set_new(object, "shape", dims);

    for (unsigned axis = 0; status == 0 && axis < shape->rank; axis++) {
        uint64_t length = axis == 0 ? source_rows(source) : shape->dims[axis];

        status = json_array_append_new(dims, json_integer((json_int_t)length));
    }
    return status;
}

static json_t *shard_value(const struct source *source)
{
    static const char *const partials[] = {NULL,  "sum",   "min",    "max",    "mean",
                                           "std", "top-k", "argmin", "argmax", "covariance"};
    _Static_assert(COUNT_OF(partials) == PARTIAL_COUNT, "each kind of partial record has a name");
    const struct shard *shard = &source->shard;
    char fingerprint[sizeof "0123456789abcdef"];

    snprintf(fingerprint, sizeof fingerprint, "%016" PRIx64, shard->fingerprint);
    return json_pack("{s:I, s:s, s:I, s:I, s:s, s:b, s:s*}", "index", (json_int_t)shard->index,
                     "cut", cut_name(shard->cut), "first", (json_int_t)shard->first, "overlap",
                     (json_int_t)shard->overlap, "fingerprint", fingerprint, "lead_in",
                     source->record.lead_in, "partial", partials[source->record.partial]);
}

static json_t *statistics_value(const struct statistics *found, enum dtype dtype)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:I, s:I}", "min", element_value(found->min, dtype),
                     "max", element_value(found->max, dtype), "mean", real_value(found->mean),
                     "std", real_value(found->deviation), "nonzero", (json_int_t)found->nonzero,
                     "nan", (json_int_t)found->nans);
}

/* Fails only if memory runs out, and sets no error. */
static int add_facts(json_t *object, const struct source *source, uint64_t number,
                     const struct statistics *found)
{
    const struct record *record = &source->record;
    uint64_t size = source_rows(source) * record_row_size(record);

    if (json_object_set_new(object, "record", json_integer((json_int_t)number)) < 0 ||
        json_object_set_new(object, "dtype", json_string(dtype_name(record->dtype))) < 0 ||
        add_shape(object, source) < 0 ||
        json_object_set_new(object, "bytes", json_integer((json_int_t)size)) < 0 ||
        json_object_set_new(object, "sparse", json_boolean(record->sparse)) < 0 ||
        add_tags(object, &record->tags) < 0 ||
        (source->in_shard && json_object_set_new(object, "shard", shard_value(source)) < 0))
        return -1;
    return found ? json_object_set_new(object, "stats", statistics_value(found, record->dtype)) : 0;
}

static int print_json(struct buffer *line, const json_t *value)
{
    return json_append_text(line, value, JSON_COMPACT);
}

/* Text is quoted only if it could be mistaken for the line's own punctuation. */
static int print_word(struct buffer *line, const char *text)
{
    bool plain = *text != '\0';

    for (const char *at = text; *at; at++)
        plain &= (unsigned char)*at > ' ' && !strchr("\"=,\x7f", *at);
    if (plain)
        return buffer_print(line, "%s", text);

    json_t *quoted = json_string(text);
    int status = print_json(line, quoted);
    json_decref(quoted);
    return status;
}

static int print_value(struct buffer *line, const json_t *value)
{
    if (json_is_string(value))
        return print_word(line, json_string_value(value));
    if (json_is_real(value))
        return buffer_print(line, "%.7g", json_real_value(value));
    if (json_is_null(value))
        return buffer_print(line, "nan");
    if (!json_is_array(value))
        return print_json(line, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (i == SHOWN_VALUES)
            return buffer_print(line, ",...");
        if ((i > 0 && buffer_print(line, ",") < 0) ||
            print_value(line, json_array_get(value, i)) < 0)
            return -1;
    }
    return 0;
}

/* Exactly, without trailing zeros. */
static int print_seconds(struct buffer *line, int64_t nanoseconds)
{
    lldiv_t parts = lldiv(nanoseconds, 1000000000);
    long long fraction = llabs(parts.rem);
    int digits = 9;

    if (fraction == 0)
        return buffer_print(line, "%lld", parts.quot);
    for (; fraction % 10 == 0; digits--)
        fraction /= 10;
    return buffer_print(line, "%s%lld.%0*lld", nanoseconds < 0 ? "-" : "", llabs(parts.quot),
                        digits, fraction);
}

static int print_members(struct buffer *line, json_t *object)
{
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value) {
        bool is_time =
            (strcmp(key, "time") == 0 || strcmp(key, "duration") == 0) && json_is_integer(value);

        if (buffer_print(line, " ") < 0 || print_word(line, key) < 0 ||
            buffer_print(line, "=") < 0 ||
            (is_time ? print_seconds(line, json_integer_value(value)) : print_value(line, value)) <
                0)
            return -1;
    }
    return 0;
}

static int print_text(struct buffer *line, const struct source *source, json_t *object)
{
    const struct record *record = &source->record;
    const char *partial =
        json_string_value(json_object_get(json_object_get(object, "shard"), "partial"));
    struct shape shape = record->shape;

    shape.dims[0] = source_rows(source);
    if (buffer_print(line, "%s %s%s%s", dtype_name(record->dtype), shape_phrase(&shape, false).text,
                     record->sparse ? " sparse" : "", record->lead_in ? " lead-in" : "") < 0 ||
        (source->in_shard && buffer_print(line, " shard=%" PRIu64, source->shard.index) < 0) ||
        (partial && buffer_print(line, " partial=%s", partial) < 0) ||
        print_members(line, json_object_get(object, "tags")) < 0)
        return -1;
    return print_members(line, json_object_get(object, "stats"));
}

int describe_record(struct source *source, uint64_t number, struct describe_options options,
                    struct buffer *line)
{
    bool measured = options.statistics && content_of(&source->record) == CONTENT_PLAIN;
    struct statistics found;

    if ((measured ? statistics_of(source, &found) : source_skip(source, UINT64_MAX)) < 0)
        return -1;

    json_t *object = json_object();
    int status = -1;
    line->size = 0;
    if (add_facts(object, source, number, measured ? &found : NULL) < 0)
        error_set_memory();
    else
        status = options.json ? print_json(line, object) : print_text(line, source, object);
    json_decref(object);
    return status;
}
