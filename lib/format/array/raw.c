/* Elements alone: little-endian, in C order, with no header. */
#include <stdio.h>
#include <string.h>

#include "format/format.h"

/* Of a pipe, this much at most goes into one chunk of an open record. */
#define OPEN_PIECE_SIZE MIB

struct reader {
    struct source source;
    struct record layout;
};

static int parse_layout(const char *text, struct record *layout)
{
    const char *colon = strchr(text, ':');
    char name[16];
    unsigned unknown;

    if (!colon)
        return fail_usage("found '%s', expected DTYPE:SHAPE, such as f32:480x640", text);
    snprintf(name, sizeof name, "%.*s", (int)(colon - text), text);
    if (dtype_parse(name, &layout->dtype) < 0 ||
        shape_parse(colon + 1, &layout->shape, &unknown) < 0)
        return -1;
    if (unknown != 0 && unknown != MAX_RANK)
        return fail_usage("found '%s', but only the first axis may be -1", text);
    if (shape_check(&layout->shape, layout->dtype) < 0)
        return -1;
    if (record_size(layout) == 0)
        return fail_usage("found '%s', expected a shape with no empty axis", text);
    layout->open = unknown == 0;
    if (layout->open)
        layout->shape.dims[0] = 0;
    return 0;
}

/* Records of a known shape repeat to the end of the input. An open one takes it all. */
static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    struct record *record = &source->record;
    struct input *input = source->input;
    bool at_end;

    if (input_at_end(input, &at_end) < 0 || record_copy(record, &reader->layout) < 0)
        return -1;
    if (at_end && source->records == 0)
        return fail("found no bytes at all, expected %s", record_phrase(record).text);
    *item = at_end ? ITEM_END : ITEM_RECORD;
    if (record->open && input->is_file) {
        record->open = false;
        record->shape.dims[0] = size_div_up(input_available(input), record_row_size(record));
    }
    return at_end || record->open ? 0 : input_expect(input, record_size(record));
}

static int next_piece(struct source *source, struct piece *piece)
{
    const struct record *layout = &((struct reader *)source)->layout;
    struct input *input = source->input;
    bool at_end;

    if (!layout->open || input->is_file)
        return source_input_piece(source, piece);
    if (input_at_end(input, &at_end) < 0)
        return -1;

    uint64_t row_size = record_row_size(layout);
    uint64_t rows = size_max(size_min(input_available(input), OPEN_PIECE_SIZE) / row_size, 1);
    *piece = piece_of_input(input, at_end ? 0 : rows * row_size);
    return 0;
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, NULL};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    if (parse_layout(options->raw, &reader->layout) < 0) {
        error_locate("--raw");
        source_free(&reader->source);
        return NULL;
    }
    return &reader->source;
}

static int put(struct sink *sink, const struct piece *piece)
{
    return output_piece(sink->output, piece) < 0 ? -1 : output_publish(sink->output);
}

static const struct writer_ops writer_ops = {
    .sink.put = put,
    .sink.takes_input = true,
    .size = sizeof(struct sink),
};

const struct format format_raw = {
    .name = "raw",
    .can_append = true,
    .reader = new_reader,
    .writer = &writer_ops,
};
