/* safetensors: the length of a JSON header, the header, then the named tensors end to end. The
 * header's __metadata__ becomes the `metadata` tag of the first record, and the other way round. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/utf8.h"
#include "format/format.h"
#include "stream/spill.h"

/* The format's own limit. */
enum {
    MAX_HEADER_SIZE = 100000000,
    LENGTH_SIZE = 8
};

static const char metadata_key[] = "__metadata__";

static const char *const type_names[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "BOOL", [DTYPE_U8] = "U8",   [DTYPE_I8] = "I8",     [DTYPE_U16] = "U16",
    [DTYPE_I16] = "I16",   [DTYPE_U32] = "U32", [DTYPE_I32] = "I32",   [DTYPE_U64] = "U64",
    [DTYPE_I64] = "I64",   [DTYPE_F16] = "F16", [DTYPE_BF16] = "BF16", [DTYPE_F32] = "F32",
    [DTYPE_F64] = "F64",
};

struct entry {
    const char *name;
    const char *type_name;
    enum dtype dtype; /* DTYPE_NONE for an unsupported one, which matters only if it is wanted */
    struct shape shape;
    uint64_t start;
    uint64_t end;
    size_t order; /* in the header */
};

struct reader {
    struct source source;
    const char *wanted;
    json_t *header;
    struct entry *entries; /* in the order of their data */
    size_t count;
    size_t next;
};

static enum sniff sniff(const unsigned char *head, size_t size)
{
    uint64_t length = 0;

    memcpy(&length, head, size_min(size, LENGTH_SIZE));
    /* A header that is too long still matches, so that the reader reports it. But four bytes of a
     * live table, such as "1,2\n", must not wait for more. */
    if (length > UINT32_MAX || (length > MAX_HEADER_SIZE && memchr(head, '\n', sizeof(uint32_t))))
        return SNIFF_NO;
    if (size <= LENGTH_SIZE)
        return SNIFF_MORE;
    return head[LENGTH_SIZE] == '{' ? SNIFF_YES : SNIFF_NO;
}

static int parse_shape(const json_t *dims, struct shape *shape)
{
    if (!json_is_array(dims))
        return fail("expected a list as its shape");
    for (size_t i = 0; i < json_array_size(dims); i++) {
        const json_t *length = json_array_get(dims, i);

        if (!json_is_integer(length) || json_integer_value(length) < 0)
            return fail("expected whole numbers in its shape");
        if (shape_append(shape, (uint64_t)json_integer_value(length)) < 0)
            return -1;
    }
    return 0;
}

/* -1 if it is not an integer. */
static json_int_t offset_at(const json_t *offsets, size_t index)
{
    const json_t *offset = json_array_get(offsets, index);

    return json_is_integer(offset) ? json_integer_value(offset) : -1;
}

static int parse_entry(const json_t *value, struct entry *entry)
{
    const json_t *dims = json_object_get(value, "shape");
    const json_t *offsets = json_object_get(value, "data_offsets");
    json_int_t start = offset_at(offsets, 0);
    json_int_t end = offset_at(offsets, 1);

    entry->type_name = json_string_value(json_object_get(value, "dtype"));
    if (!entry->type_name || !dims || json_array_size(offsets) != 2 || start < 0 || end < start)
        return fail("expected a dtype, a shape and two ascending data_offsets");
    entry->start = (uint64_t)start;
    entry->end = (uint64_t)end;
    for (enum dtype dtype = DTYPE_BOOL; dtype < DTYPE_COUNT; dtype++) {
        if (strcmp(entry->type_name, type_names[dtype]) == 0)
            entry->dtype = dtype;
    }
    if (parse_shape(dims, &entry->shape) < 0 || shape_check(&entry->shape, entry->dtype) < 0)
        return -1;

    uint64_t size = shape_product(&entry->shape, 0) * dtype_size(entry->dtype);
    if (entry->dtype != DTYPE_NONE && size != entry->end - entry->start)
        return fail("found %" PRIu64 " bytes of data, expected %" PRIu64 " for its shape",
                    entry->end - entry->start, size);
    return 0;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static int list_entries(struct reader *reader)
{
    const char *name;
    json_t *value;
    uint64_t covered = 0;

    reader->entries = allocate(json_object_size(reader->header), sizeof *reader->entries);
    if (!reader->entries)
        return -1;
    json_object_foreach (reader->header, name, value) {
        struct entry *entry = &reader->entries[reader->count];

        if (strcmp(name, metadata_key) == 0)
            continue;
        entry->name = name;
        entry->order = reader->count++;
        if (parse_entry(value, entry) < 0)
            return fail_within("tensor '%s'", name);
    }
    qsort(reader->entries, reader->count, sizeof *reader->entries, compare_entries);
    for (size_t i = 0; i < reader->count; covered = reader->entries[i++].end) {
        if (reader->entries[i].start != covered)
            return fail("tensor '%s': found its data at %" PRIu64 ", expected it at %" PRIu64,
                        reader->entries[i].name, reader->entries[i].start, covered);
    }
    return input_expect(reader->source.input, covered);
}

static int read_header(struct reader *reader)
{
    struct input *input = reader->source.input;
    const unsigned char *text;
    size_t available;
    uint64_t length;
    json_error_t problem;

    if (input_read(input, &length, sizeof length) < 0)
        return -1;
    if (length > MAX_HEADER_SIZE)
        return fail("found a safetensors header of %" PRIu64 " bytes, expected at most %d", length,
                    MAX_HEADER_SIZE);
    if (input_expect(input, length) < 0 || input_peek(input, length, &text, &available) < 0)
        return -1;
    if (available < length)
        return input_skip(input, length);
    reader->header = json_read_text((const char *)text, length, 0, &problem);
    if (!reader->header && error_last()->kind == ERROR_DATA)
        error_prefix("found a broken safetensors header at byte %d",
                     LENGTH_SIZE + problem.position);
    if (!reader->header)
        return -1;
    input_consume(input, length);
    return list_entries(reader);
}

static int tag_metadata(json_t *metadata, struct tags *tags)
{
    struct buffer pairs = {0};
    const char *key;
    json_t *value;
    int status = 0;

    json_object_foreach (metadata, key, value) {
        const char *text = json_string_value(value);

        if (text && (buffer_append(&pairs, key, strlen(key) + 1) < 0 ||
                     buffer_append(&pairs, text, strlen(text) + 1) < 0))
            status = -1;
    }
    if (status == 0 && pairs.size > 0)
        status = tags_set(tags, "metadata", TAG_TEXTS, pairs.data, pairs.size);
    buffer_free(&pairs);
    return status;
}

static int describe(struct reader *reader, const struct entry *entry)
{
    struct record *record = &reader->source.record;

    record->dtype = entry->dtype;
    record->shape = entry->shape;
    if (entry->dtype == DTYPE_NONE && (!reader->wanted || strcmp(reader->wanted, entry->name) == 0))
        return fail("tensor '%s': found type %s, expected booleans, integers, or floats of 16 bits "
                    "or more (FILE:NAME picks another tensor)",
                    entry->name, entry->type_name);
    if (entry->dtype == DTYPE_NONE) {
        record->dtype = DTYPE_U8;
        record->shape = (struct shape){1, {entry->end - entry->start}};
    }
    if (entry == reader->entries &&
        tag_metadata(json_object_get(reader->header, metadata_key), &record->tags) < 0)
        return -1;
    return tags_set_text(&record->tags, "name", entry->name);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    bool at_end;

    if (!reader->header && read_header(reader) < 0)
        return -1;
    if (reader->next < reader->count) {
        *item = ITEM_RECORD;
        return describe(reader, &reader->entries[reader->next++]);
    }
    *item = ITEM_END;
    if (input_at_end(source->input, &at_end) < 0)
        return -1;
    return at_end ? 0 : fail("found more bytes after the last tensor, expected the end");
}

static void release_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    json_decref(reader->header);
    free(reader->entries);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, source_input_piece, release_reader};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->wanted = options->wanted;
    return &reader->source;
}

/* The header names every tensor and comes first, so the data waits in a spill. */
struct writer {
    struct sink sink;
    json_t *header;
    struct spill spill;
    struct buffer name;
};

static int begin(struct sink *sink)
{
    return record_require_array(&sink->record);
}

static int put(struct sink *sink, const struct piece *piece)
{
    return output_piece(&((struct writer *)sink)->spill.output, piece);
}

/* The record's name, or its source's stem, or "tensor". If that is taken, the record's index in the
 * header is appended. */
static int choose_name(struct writer *writer)
{
    const struct tags *tags = &writer->sink.record.tags;
    const char *name = tags_text(tags, "name");
    const char *path = tags_text(tags, "source");
    struct phrase stem = path_stem(path ? path : "tensor");
    size_t number = json_object_size(writer->header);

    writer->name.size = 0;
    if (buffer_print(&writer->name, "%s", name ? name : stem.text) < 0)
        return -1;
    while (json_object_get(writer->header, (const char *)writer->name.data) ||
           strcmp((const char *)writer->name.data, metadata_key) == 0) {
        if (buffer_print(&writer->name, ".%zu", number) < 0)
            return -1;
    }
    return 0;
}

static int require_utf8(const struct buffer *name, const struct tags *tags)
{
    struct tag metadata;

    if (!utf8_is_valid(name->data, name->size) ||
        (tags_find(tags, "metadata", &metadata) && !utf8_is_valid(metadata.value, metadata.size)))
        return fail(
            "tensor %s: found a name or metadata that safetensors cannot hold, expected UTF-8",
            text_quote(name->data, name->size).text);
    return 0;
}

static int add_metadata(json_t *header, const struct tags *tags)
{
    const char *key = tags_text(tags, "metadata");
    size_t pairs = tags_count(tags, "metadata") / 2;

    if (pairs > 0 && !json_object_get(header, metadata_key) &&
        json_object_set_new(header, metadata_key, json_object()) < 0)
        return -1;
    for (; pairs > 0; pairs--) {
        const char *value = key + strlen(key) + 1;

        if (json_object_set_new(json_object_get(header, metadata_key), key, json_string(value)) < 0)
            return -1;
        key = value + strlen(value) + 1;
    }
    return 0;
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    const struct record *record = &sink->record;
    uint64_t data_end = writer->spill.output.size;

    if (choose_name(writer) < 0 || require_utf8(&writer->name, &record->tags) < 0)
        return -1;

    json_t *dims = json_array();
    int status = 0;
    for (unsigned axis = 0; axis < record->shape.rank; axis++)
        status |= json_array_append_new(dims, json_integer((json_int_t)record->shape.dims[axis]));
    json_t *entry =
        json_pack("{s:s, s:o, s:[II]}", "dtype", type_names[record->dtype], "shape", dims,
                  "data_offsets", (json_int_t)(data_end - sink->written), (json_int_t)data_end);
    status |= json_object_set_new(writer->header, (const char *)writer->name.data, entry);
    return status < 0 || add_metadata(writer->header, &record->tags) < 0 ? fail_memory() : 0;
}

static int write_header(struct output *output, const struct buffer *text)
{
    uint64_t length = size_round_up(text->size, LENGTH_SIZE);

    if (length > MAX_HEADER_SIZE)
        return fail("found too many tensors for one safetensors header");
    if (output_write(output, &length, sizeof length) < 0 ||
        output_write(output, text->data, text->size) < 0)
        return -1;
    return output_write(output, "        ", length - text->size);
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct buffer text = {0};
    bool ok = json_append_text(&text, writer->header, JSON_COMPACT) == 0 &&
              write_header(sink->output, &text) == 0;

    buffer_free(&text);
    return ok ? spill_replay(&writer->spill, sink->output) : -1;
}

static void release_writer(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    json_decref(writer->header);
    spill_free(&writer->spill);
    buffer_free(&writer->name);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;

    (void)format;
    (void)options;
    writer->header = json_object();
    return writer->header ? spill_open(&writer->spill) : fail_memory();
}

static const struct writer_ops writer_ops = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release_writer,
    .sink.takes_input = true,
    .size = sizeof(struct writer),
    .open = open_writer,
};

const struct format format_safetensors = {
    .name = "safetensors",
    .sniff = sniff,
    .reader = new_reader,
    .writer = &writer_ops,
};
