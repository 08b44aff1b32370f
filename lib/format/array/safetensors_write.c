#include <string.h>

#include "base/utf8.h"
#include "format/array/safetensors.h"
#include "format/array/tensor_names.h"
#include "stream/spill.h"

/* The header names every tensor and comes first, so the data waits in a spill. */
struct writer {
    struct sink sink;
    json_t *header;
    struct spill spill;
    struct tensor_names names;
};

static int begin(struct sink *sink)
{
    return record_require_array(&sink->record);
}

static int put(struct sink *sink, const struct piece *piece)
{
    return output_piece(&((struct writer *)sink)->spill.output, piece);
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

    if (pairs > 0 && !json_object_get(header, SAFETENSORS_METADATA) &&
        json_object_set_new(header, SAFETENSORS_METADATA, json_object()) < 0)
        return -1;
    for (; pairs > 0; pairs--) {
        const char *value = key + strlen(key) + 1;

        if (json_object_set_new(json_object_get(header, SAFETENSORS_METADATA), key,
                                json_string(value)) < 0)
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

    if (tensor_names_choose(&writer->names, &record->tags, "tensor",
                            json_object_size(writer->header)) < 0 ||
        require_utf8(&writer->names.last, &record->tags) < 0)
        return -1;

    json_t *dims = json_array();
    int status = 0;
    for (unsigned axis = 0; axis < record->shape.rank; axis++)
        status |= json_array_append_new(dims, json_integer((json_int_t)record->shape.dims[axis]));
    json_t *entry = json_pack("{s:s, s:o, s:[II]}", "dtype", safetensors_type_names[record->dtype],
                              "shape", dims, "data_offsets", (json_int_t)(data_end - sink->written),
                              (json_int_t)data_end);
    status |= json_object_set_new(writer->header, (const char *)writer->names.last.data, entry);
    return status < 0 || add_metadata(writer->header, &record->tags) < 0 ? fail_memory() : 0;
}

static int write_header(struct output *output, const struct buffer *text)
{
    uint64_t length = size_round_up(text->size, SAFETENSORS_LENGTH_SIZE);

    if (length > SAFETENSORS_MAX_HEADER)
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
    tensor_names_free(&writer->names);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;

    (void)format;
    (void)options;
    if (tensor_names_reserve(&writer->names, SAFETENSORS_METADATA) < 0)
        return -1;
    writer->header = json_object();
    return writer->header ? spill_open(&writer->spill) : fail_memory();
}

const struct writer_ops safetensors_writer = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release_writer,
    .sink.takes_input = true,
    .size = sizeof(struct writer),
    .open = open_writer,
};
