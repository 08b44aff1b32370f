/* safetensors: the length of a JSON header, the header, then the named tensors end to end. The
 * header's __metadata__ becomes the `metadata` tag of the first record, and the other way round. */
#include "format/array/safetensors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/array/fp8.h"

const char *const safetensors_type_names[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "BOOL", [DTYPE_U8] = "U8",   [DTYPE_I8] = "I8",     [DTYPE_U16] = "U16",
    [DTYPE_I16] = "I16",   [DTYPE_U32] = "U32", [DTYPE_I32] = "I32",   [DTYPE_U64] = "U64",
    [DTYPE_I64] = "I64",   [DTYPE_F16] = "F16", [DTYPE_BF16] = "BF16", [DTYPE_F32] = "F32",
    [DTYPE_F64] = "F64",
};

struct entry {
    const char *name;
    const char *type_name;
    const struct fp8_type *fp8;
    enum dtype dtype; /* DTYPE_NONE if no record can have its type or rank */
    struct shape shape;
    uint64_t start;
    uint64_t end;
    size_t order; /* in the header */
};

struct reader {
    struct source source;
    struct tensor_choice own_choice;
    struct tensor_choice *choice; /* that, or a sharded model's */
    const json_t *names;          /* in a shard: its keys are the tensors to read */
    json_t *header;
    struct entry *entries; /* in the order of their data */
    size_t count;
    size_t next;
    uint64_t data_start; /* as a position of the input */
    uint64_t data_size;
    const struct entry *first_readable;
    struct fp8_reader fp8;
};

static enum sniff sniff(const unsigned char *head, size_t size)
{
    uint64_t length = 0;

    memcpy(&length, head, size_min(size, SAFETENSORS_LENGTH_SIZE));
    /* A header that is too long still matches, so that the reader reports it. But four bytes of a
     * live table, such as "1,2\n", must not wait for more. */
    if (length > UINT32_MAX ||
        (length > SAFETENSORS_MAX_HEADER && memchr(head, '\n', sizeof(uint32_t))))
        return SNIFF_NO;
    if (size <= SAFETENSORS_LENGTH_SIZE)
        return SNIFF_MORE;
    return head[SAFETENSORS_LENGTH_SIZE] == '{' ? SNIFF_YES : SNIFF_NO;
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
        if (strcmp(entry->type_name, safetensors_type_names[dtype]) == 0)
            entry->dtype = dtype;
    }
    entry->fp8 = fp8_type_named(entry->type_name);
    if (entry->fp8)
        entry->dtype = fp8_widened_dtype(entry->fp8);
    if (json_array_size(dims) > MAX_RANK)
        entry->dtype = DTYPE_NONE;
    if (entry->dtype == DTYPE_NONE)
        return 0;
    if (parse_shape(dims, &entry->shape) < 0 || shape_check(&entry->shape, entry->dtype) < 0)
        return -1;

    uint64_t size = shape_product(&entry->shape, 0) * (entry->fp8 ? 1 : dtype_size(entry->dtype));
    if (size != entry->end - entry->start)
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

        if (strcmp(name, SAFETENSORS_METADATA) == 0)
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
    for (size_t i = reader->count; i-- > 0;) {
        if (reader->entries[i].dtype != DTYPE_NONE)
            reader->first_readable = &reader->entries[i];
    }
    reader->data_size = covered;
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
    if (length > SAFETENSORS_MAX_HEADER)
        return fail("found a safetensors header of %" PRIu64 " bytes, expected at most %d", length,
                    SAFETENSORS_MAX_HEADER);
    if (input_expect(input, length) < 0 || input_peek(input, length, &text, &available) < 0)
        return -1;
    if (available < length)
        return input_skip(input, length);
    reader->header = json_read_text((const char *)text, length, 0, &problem);
    if (!reader->header && error_last()->kind == ERROR_DATA)
        error_prefix("found a broken safetensors header at byte %d",
                     SAFETENSORS_LENGTH_SIZE + problem.position);
    if (!reader->header)
        return -1;
    input_consume(input, length);
    reader->data_start = input->position;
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
    if (entry->fp8 && fp8_reader_start(&reader->fp8, entry->fp8, reader->source.input,
                                       entry->end - entry->start) < 0)
        return -1;
    if (entry == reader->first_readable &&
        tag_metadata(json_object_get(reader->header, SAFETENSORS_METADATA), &record->tags) < 0)
        return -1;
    return tags_set_text(&record->tags, "name", entry->name);
}

static int skip_unsupported(struct reader *reader, const struct entry *entry)
{
    const json_t *dims = json_object_get(json_object_get(reader->header, entry->name), "shape");

    if (json_array_size(dims) > MAX_RANK)
        error_set(ERROR_DATA, "found %zu axes, expected at most %d", json_array_size(dims),
                  MAX_RANK);
    else
        error_set(ERROR_DATA,
                  "found type %s, expected booleans, integers, or real floats of 8 bits or more",
                  text_quote(entry->type_name, strlen(entry->type_name)).text);
    return tensor_choice_skip(reader->choice, entry->name);
}

static int skip_to(struct reader *reader, uint64_t offset)
{
    struct input *input = reader->source.input;

    return input_skip(input, offset - (input->position - reader->data_start));
}

static bool is_chosen(const struct reader *reader, const char *name)
{
    return (!reader->names || json_object_get(reader->names, name)) &&
           tensor_choice_includes(reader->choice, name);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    bool at_end;

    if (!reader->header && read_header(reader) < 0)
        return -1;
    *item = ITEM_RECORD;
    while (reader->next < reader->count) {
        const struct entry *entry = &reader->entries[reader->next++];

        if (!is_chosen(reader, entry->name))
            continue;
        if (entry->dtype != DTYPE_NONE)
            return skip_to(reader, entry->start) < 0 ? -1 : describe(reader, entry);
        if (skip_unsupported(reader, entry) < 0)
            return -1;
    }
    *item = ITEM_END;
    if (skip_to(reader, reader->data_size) < 0 || input_at_end(source->input, &at_end) < 0)
        return -1;
    if (!at_end)
        return fail("found more bytes after the last tensor, expected the end");
    return reader->names ? 0 : tensor_choice_finish(reader->choice, source->name);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;

    if (reader->entries[reader->next - 1].fp8)
        return fp8_reader_piece(&reader->fp8, piece);
    return source_input_piece(source, piece);
}

static void release_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    json_decref(reader->header);
    free(reader->entries);
    fp8_reader_free(&reader->fp8);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release_reader};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->own_choice.wanted = options->wanted;
    reader->choice = &reader->own_choice;
    return &reader->source;
}

static int check_shard(struct reader *reader, json_t *names)
{
    const unsigned char *head;
    size_t size;
    const char *name;
    json_t *unused;

    if (input_peek(reader->source.input, SAFETENSORS_LENGTH_SIZE + 1, &head, &size) < 0)
        return -1;
    if (sniff(head, size) == SNIFF_NO)
        return fail("found %s, expected safetensors", text_quote(head, size_min(size, 40)).text);
    if (read_header(reader) < 0)
        return -1;
    json_object_foreach (names, name, unused) {
        if (!json_object_get(reader->header, name) || strcmp(name, SAFETENSORS_METADATA) == 0)
            return fail("found no tensor '%s', expected it in this file as the index says", name);
    }
    return 0;
}

struct source *safetensors_open_shard(const char *path, json_t *names, struct tensor_choice *choice)
{
    struct input *input = input_open(path);
    struct source *source = input ? new_reader(input, &(struct read_options){0}) : NULL;
    struct reader *reader = (struct reader *)source;

    if (!source)
        return NULL;
    reader->choice = choice;
    reader->names = names;
    if (check_shard(reader, names) == 0)
        return source;
    source_locate(source);
    source_free(source);
    return NULL;
}

const struct format format_safetensors = {
    .name = "safetensors",
    .picks_tensors = true,
    .sniff = sniff,
    .reader = new_reader,
    .writer = &safetensors_writer,
};
