/* The fvecs, ivecs and bvecs of the TEXMEX corpora: each row is its width, as an i32, and then its
 * values. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/array/by_name.h"

/* Stays in the level 2 cache between the read and the copy. */
#define STEP_SIZE (128 * KIB)

enum {
    WIDTH_SIZE = sizeof(int32_t),
    MAX_WIDTH = 1 << 20,
};

struct rows {
    int32_t width;
    size_t size; /* of a row's values */
};

/* The values of a file without the widths between them. */
struct values {
    struct virtual_file file;
    struct input *stored;
    struct rows rows;
};

struct reader {
    struct source source;
    enum dtype dtype;
    struct rows rows;
    struct input *values;
    struct buffer batch; /* of a pipe */
};

static int check_width(struct rows rows, const unsigned char *stored, uint64_t row)
{
    int32_t width;

    memcpy(&width, stored, sizeof width);
    if (width == rows.width)
        return 0;
    return fail("row %" PRIu64 ": found the width %" PRId32 ", expected %" PRId32 " as in row 0",
                row, width, rows.width);
}

/* Takes whole rows, of which the first has the number `row`. `values` may be `stored`. */
static int strip_widths(struct rows rows, unsigned char *values, const unsigned char *stored,
                        uint64_t row, size_t count)
{
    for (size_t i = 0; i < count; i++, stored += WIDTH_SIZE + rows.size, values += rows.size) {
        if (check_width(rows, stored, row + i) < 0)
            return -1;
        memmove(values, stored + WIDTH_SIZE, rows.size);
    }
    return 0;
}

static int read_values(struct virtual_file *file, void *data, size_t size, uint64_t offset)
{
    const struct values *values = (struct values *)file;
    struct rows rows = values->rows;
    size_t stride = WIDTH_SIZE + rows.size;
    unsigned char stored[STEP_SIZE];

    for (size_t done = 0, step; done < size; done += step) {
        unsigned char *to = (unsigned char *)data + done;
        uint64_t row = (offset + done) / rows.size;
        size_t within = (offset + done) % rows.size;
        size_t count = within ? 0 : size_min((size - done) / rows.size, sizeof stored / stride);

        step = count > 0 ? count * rows.size : size_min(size - done, rows.size - within);
        if (input_read_at(values->stored, stored, size_max(count * stride, WIDTH_SIZE),
                          row * stride) < 0 ||
            strip_widths(rows, to, stored, row, count) < 0)
            return -1;
        if (count == 0 &&
            (check_width(rows, stored, row) < 0 ||
             input_read_at(values->stored, to, step, row * stride + WIDTH_SIZE + within) < 0))
            return -1;
    }
    return 0;
}

static void free_values(struct virtual_file *file)
{
    input_close(((struct values *)file)->stored);
    free(file);
}

static int open_values(struct reader *reader)
{
    struct input *input = reader->source.input;
    uint64_t size = input_available(input);
    size_t stride = WIDTH_SIZE + reader->rows.size;

    if (input_expect(input, size_round_up(size, stride)) < 0)
        return fail_within("rows of %" PRId32 " %s", reader->rows.width, dtype_name(reader->dtype));

    struct values *values = allocate(1, sizeof *values);
    if (!values)
        return -1;
    *values = (struct values){{read_values, free_values}, input_part(input, size), reader->rows};
    if (!values->stored) {
        free(values);
        return -1;
    }
    reader->source.record.shape.dims[0] = size / stride;
    reader->values = input_virtual(&values->file, size / stride * reader->rows.size, input->name);
    if (!reader->values)
        return -1;
    reader->values->meter = input->meter;
    return 0;
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    struct rows *rows = &reader->rows;
    const unsigned char *head;
    size_t size;

    *item = source->records == 0 ? ITEM_RECORD : ITEM_END;
    if (*item == ITEM_END)
        return 0;
    if (input_peek(source->input, WIDTH_SIZE, &head, &size) < 0)
        return -1;
    if (size < WIDTH_SIZE)
        return input_skip(source->input, WIDTH_SIZE);
    memcpy(&rows->width, head, WIDTH_SIZE);
    if (rows->width < 1 || rows->width > MAX_WIDTH)
        return fail("found the width %" PRId32 ", expected 1 to %d", rows->width, MAX_WIDTH);
    rows->size = (size_t)rows->width * dtype_size(reader->dtype);

    source->record.dtype = reader->dtype;
    source->record.shape = (struct shape){2, {0, (uint64_t)rows->width}};
    source->record.open = !source->input->is_file;
    return source->record.open ? 0 : open_values(reader);
}

static int next_from_pipe(struct reader *reader, struct piece *piece)
{
    struct input *input = reader->source.input;
    struct buffer *batch = &reader->batch;
    struct rows rows = reader->rows;
    size_t stride = WIDTH_SIZE + rows.size;
    bool at_end;

    if (input_at_end(input, &at_end) < 0)
        return -1;
    if (at_end)
        return 0;

    size_t count = size_max(1, size_min(input_available(input), STEP_SIZE) / stride);
    batch->size = 0;
    if (input_append(input, count * stride, batch) < 0 ||
        strip_widths(rows, batch->data, batch->data, reader->source.payload.fetched / rows.size,
                     count) < 0)
        return -1;
    *piece = piece_of_memory(batch->data, count * rows.size);
    piece->input = input;
    return 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;

    if (!reader->values)
        return next_from_pipe(reader, piece);
    *piece = piece_of_input(reader->values, reader->values->end - source->payload.fetched);
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    input_close(reader->values);
    buffer_free(&reader->batch);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->dtype = by_name_dtype(input, options);
    return &reader->source;
}

const struct format format_vecs = {.name = "vecs", .reader = new_reader};
