/* NumPy's .npy. A file may hold several arrays end to end, as repeated np.save calls leave it. */
#include "format/array/npy.h"

#include "format/format.h"
#include "format/record_stack.h"
#include "format/reorder.h"
#include "kernels/array/convert.h"
#include "stream/spill.h"

#define SWAP_STEP (256 * KIB)

struct reader {
    struct source source;
    struct npy_header header;
    bool has_header;     /* of the next array already */
    struct piece stored; /* the data, as far as it has not been given */
    struct reorder reorder;
    struct buffer swapped;
};

static enum sniff sniff(const unsigned char *head, size_t size)
{
    return format_sniff_magic(head, size, NPY_MAGIC, NPY_MAGIC_SIZE);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    struct npy_header *header = &reader->header;
    bool at_end = false;

    if (!reader->has_header && (input_at_end(source->input, &at_end) < 0 ||
                                (!at_end && npy_header_read(source->input, header) < 0)))
        return -1;
    reader->has_header = false;
    *item = at_end ? ITEM_END : ITEM_RECORD;
    if (at_end)
        return 0;

    source->record.dtype = header->dtype;
    source->record.shape = header->shape;
    uint64_t size = record_size(&source->record);
    header->fortran_order &= header->shape.rank > 1 && size > 0;
    header->big_endian &= dtype_size(header->dtype) > 1;
    reader->stored = piece_of_input(source->input, size);
    return input_expect(source->input, size);
}

/* Fortran order is C order with the axes reversed. */
static int next_in_c_order(struct reader *reader, struct piece *piece)
{
    const struct npy_header *header = &reader->header;

    if (reader->stored.size > 0) {
        struct shape reversed = header->shape;
        unsigned axes[MAX_RANK];

        for (unsigned axis = 0; axis < reversed.rank; axis++) {
            axes[axis] = reversed.rank - 1 - axis;
            reversed.dims[axis] = header->shape.dims[axes[axis]];
        }
        if (stored_payload_take_piece(&reader->reorder.stored, &reader->stored) < 0)
            return -1;
        reader->stored.size = 0;
        reorder_start(&reader->reorder, header->dtype, &reversed, axes);
    }
    return reorder_piece(&reader->reorder, piece);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;
    const struct npy_header *header = &reader->header;
    uint64_t step = size_min(reader->stored.size, header->big_endian ? SWAP_STEP : UINT64_MAX);

    if ((header->fortran_order ? next_in_c_order(reader, piece)
                               : piece_split(&reader->stored, step, NULL, piece)) < 0)
        return -1;
    if (!header->big_endian)
        return 0;

    size_t element_size = dtype_size(header->dtype);
    if (buffer_prepare(&reader->swapped, piece->size, 1) < 0 ||
        piece_read(piece, reader->swapped.data) < 0)
        return -1;
    swap_bytes(reader->swapped.data, piece->size / element_size, element_size);
    *piece = piece_of_memory(reader->swapped.data, piece->size);
    return 0;
}

static void release_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    reorder_free(&reader->reorder);
    buffer_free(&reader->swapped);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release_reader};

    (void)options;
    return source_new(&ops, sizeof(struct reader), input, NULL);
}

struct source *npy_open_after_header(struct input *input, const struct npy_header *header)
{
    struct reader *reader = (struct reader *)new_reader(input, NULL);

    if (!reader)
        return NULL;
    reader->header = *header;
    reader->has_header = true;
    return &reader->source;
}

/* The shape is known only at the end. In a file, zeros (an invalid header) hold the header's place
 * until then. For a pipe the data waits in a spill file. */
struct writer {
    struct sink sink;
    struct record_stack stack;
    struct buffer header;
    struct spill spill;
};

/* Sizes the header for the longest shape that this first record can lead to. */
static int reserve_header(struct writer *writer, const struct record *first)
{
    struct shape longest = first->shape;

    if (first->open || record_is_table(first))
        longest.dims[0] = SIZE_LIMIT;
    if (longest.rank < MAX_RANK && shape_prepend(&longest, SIZE_LIMIT) < 0)
        return -1;
    if (npy_header_make(first->dtype, &longest, 0, &writer->header) < 0)
        return -1;
    if (writer->sink.output->patchable)
        return output_zeros(writer->sink.output, writer->header.size);
    return spill_open(&writer->spill);
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (record_require_array(&sink->record) < 0 ||
        record_stack_begin(&writer->stack, &sink->record) < 0)
        return -1;
    return writer->stack.records == 0 ? reserve_header(writer, &sink->record) : 0;
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;

    return output_piece(sink->output->patchable ? sink->output : &writer->spill.output, piece);
}

static int end(struct sink *sink)
{
    return record_stack_end(&((struct writer *)sink)->stack, &sink->record);
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct buffer *header = &writer->header;
    struct shape shape;

    if (record_stack_shape(&writer->stack, &shape) < 0 ||
        npy_header_make(writer->stack.first.dtype, &shape, header->size, header) < 0)
        return fail_at("%s", sink->output->name);
    if (sink->output->patchable)
        return output_patch(sink->output, 0, header->data, header->size);
    if (output_write(sink->output, header->data, header->size) < 0)
        return -1;
    return spill_replay(&writer->spill, sink->output);
}

static void release_writer(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    record_stack_free(&writer->stack);
    buffer_free(&writer->header);
    spill_free(&writer->spill);
}

static const struct writer_ops writer_ops = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release_writer,
    .sink.takes_input = true,
    .size = sizeof(struct writer),
};

const struct format format_npy = {
    .name = "npy",
    .sniff = sniff,
    .reader = new_reader,
    .writer = &writer_ops,
};
