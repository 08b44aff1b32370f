/* The fbin of DiskANN and big-ann-benchmarks, and its relatives of other types: the rows and the
 * width as two u32, and then the values. */
#include <inttypes.h>

#include "format/array/by_name.h"

struct reader {
    struct source source;
    enum dtype dtype;
    struct shape shape;
    bool has_distances; /* as a ground truth has, after its ids */
};

static int read_header(struct reader *reader)
{
    struct input *input = reader->source.input;
    uint32_t header[2];

    if (input_read(input, header, sizeof header) < 0)
        return -1;
    reader->shape = (struct shape){2, {header[0], header[1]}};
    if (shape_check(&reader->shape, reader->dtype) < 0)
        return -1;

    uint64_t size = shape_product(&reader->shape, 0) * dtype_size(reader->dtype);
    uint64_t found = input_available(input);
    if (!input->is_file || found == size)
        return 0;
    reader->has_distances = reader->dtype == DTYPE_I32 && found == 2 * size;
    if (reader->has_distances)
        return 0;
    return fail("%s %" PRIu64 " bytes of values, expected %" PRIu64 " for the header's %s %s",
                found < size ? "cut off after" : "found", found, size, dtype_name(reader->dtype),
                shape_phrase(&reader->shape, false).text);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    bool is_first = source->records == 0;
    bool at_end;

    if (is_first && read_header(reader) < 0)
        return -1;
    *item = source->records <= reader->has_distances ? ITEM_RECORD : ITEM_END;
    if (*item == ITEM_END) {
        if (input_at_end(source->input, &at_end) < 0)
            return -1;
        return at_end ? 0 : fail("found more bytes after the last row, expected the end");
    }
    source->record.dtype = is_first ? reader->dtype : DTYPE_F32;
    source->record.shape = reader->shape;
    if (!reader->has_distances)
        return 0;
    return tags_set_text(&source->record.tags, "name", is_first ? "ids" : "distances");
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, source_input_piece};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->dtype = by_name_dtype(input, options);
    return &reader->source;
}

const struct format format_fbin = {.name = "fbin", .reader = new_reader};
