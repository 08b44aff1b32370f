/* NumPy's .npy. A file may hold several arrays end to end, as repeated np.save calls leave it. */
#include <inttypes.h>
#include <string.h>

#include "format/format.h"
#include "format/record_stack.h"
#include "format/reorder.h"
#include "kernels/array/convert.h"
#include "stream/spill.h"

#define NPY_MAGIC "\x93NUMPY"
#define SWAP_STEP (256 * KIB)
#define MAX_HEADER_SIZE MIB

enum {
    NPY_MAGIC_SIZE = 6,
    PREFIX_SIZE = NPY_MAGIC_SIZE + 4, /* with the version, and the length as version 1 has it */
    ALIGNMENT = 64
};

/* In the file it is a Python dict literal. */
struct npy_header {
    enum dtype dtype;
    struct shape shape;
    bool big_endian;
    bool fortran_order;
};

static const char *const type_codes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "b1", [DTYPE_U8] = "u1",  [DTYPE_I8] = "i1",  [DTYPE_U16] = "u2",
    [DTYPE_I16] = "i2",  [DTYPE_U32] = "u4", [DTYPE_I32] = "i4", [DTYPE_U64] = "u8",
    [DTYPE_I64] = "i8",  [DTYPE_F16] = "f2", [DTYPE_F32] = "f4", [DTYPE_F64] = "f8",
};

static void skip_blanks(const char **cursor)
{
    *cursor += strspn(*cursor, " \t\r\n");
}

static bool accept(const char **cursor, const char *token)
{
    skip_blanks(cursor);
    if (strncmp(*cursor, token, strlen(token)) != 0)
        return false;
    *cursor += strlen(token);
    return true;
}

static bool accept_string(const char **cursor, char *text, size_t size)
{
    if (!accept(cursor, "'") && !accept(cursor, "\""))
        return false;

    const char *end = strchr(*cursor, (*cursor)[-1]);
    if (!end || (size_t)(end - *cursor) >= size)
        return false;
    memcpy(text, *cursor, (size_t)(end - *cursor));
    text[end - *cursor] = '\0';
    *cursor = end + 1;
    return true;
}

static int fail_syntax(const char *cursor, const char *expected)
{
    return fail("found %s in the npy header, expected %s",
                text_quote(cursor, size_min(strlen(cursor), 24)).text, expected);
}

static int parse_descr(const char **cursor, struct npy_header *header)
{
    char descr[32];

    if (accept(cursor, "["))
        return fail("found a structured array, expected plain numbers");
    if (!accept_string(cursor, descr, sizeof descr))
        return fail_syntax(*cursor, "a type");

    const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
    header->big_endian = descr[0] == '>';
    for (header->dtype = DTYPE_BOOL; header->dtype < DTYPE_COUNT; header->dtype++) {
        if (type_codes[header->dtype] && strcmp(code, type_codes[header->dtype]) == 0)
            return 0;
    }
    if (code[0] == 'O')
        return fail("found pickled Python objects, which are never loaded; expected numbers");
    return fail("found type %s, expected booleans, integers or real floats of up to 64 bits",
                text_quote(descr, strlen(descr)).text);
}

static int parse_order(const char **cursor, struct npy_header *header)
{
    header->fortran_order = accept(cursor, "True");
    if (!header->fortran_order && !accept(cursor, "False"))
        return fail_syntax(*cursor, "True or False");
    return 0;
}

static int parse_shape(const char **cursor, struct npy_header *header)
{
    if (!accept(cursor, "("))
        return fail_syntax(*cursor, "a shape");
    header->shape.rank = 0;
    for (bool more = true; !accept(cursor, ")"); more = accept(cursor, ",")) {
        uint64_t length;

        if (!more || !text_scan_u64(cursor, &length))
            return fail_syntax(*cursor, "the length of an axis");
        if (shape_append(&header->shape, length) < 0)
            return -1;
        accept(cursor, "L"); /* as Python 2 wrote a long */
    }
    return 0;
}

static int parse_dict(const char *cursor, struct npy_header *header)
{
    static const struct {
        const char *key;
        int (*parse)(const char **cursor, struct npy_header *header);
    } entries[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    unsigned seen = 0;

    if (!accept(&cursor, "{"))
        return fail_syntax(cursor, "a dict");
    for (bool more = true; !accept(&cursor, "}"); more = accept(&cursor, ",")) {
        const char *start = cursor;
        char key[16];
        size_t i = 0;

        if (!more || !accept_string(&cursor, key, sizeof key) || !accept(&cursor, ":"))
            return fail_syntax(start, "a key");
        while (i < COUNT_OF(entries) && strcmp(key, entries[i].key) != 0)
            i++;
        if (i == COUNT_OF(entries))
            return fail_syntax(start, "descr, fortran_order or shape");
        if (entries[i].parse(&cursor, header) < 0)
            return -1;
        seen |= 1U << i;
    }
    skip_blanks(&cursor);
    if (*cursor || seen != (1U << COUNT_OF(entries)) - 1)
        return fail_syntax(cursor, "just descr, fortran_order and shape");
    return shape_check(&header->shape, header->dtype);
}

static int read_prefix(struct input *input, uint32_t *size)
{
    const unsigned char *head;
    size_t available;
    unsigned char prefix[NPY_MAGIC_SIZE + 2];

    if (input_peek(input, NPY_MAGIC_SIZE, &head, &available) < 0)
        return -1;
    if (memcmp(head, NPY_MAGIC, size_min(available, NPY_MAGIC_SIZE)) != 0)
        return fail("found %s after the array, expected the end or another array",
                    text_quote(head, size_min(available, 16)).text);
    if (input_read(input, prefix, sizeof prefix) < 0)
        return -1;

    unsigned version = prefix[NPY_MAGIC_SIZE];
    if (version < 1 || version > 3)
        return fail("found npy version %u, expected 1 to 3", version);
    *size = 0;
    if (input_read(input, size, version == 1 ? sizeof(uint16_t) : sizeof(uint32_t)) < 0)
        return -1;
    if (*size > MAX_HEADER_SIZE)
        return fail("found an npy header of %" PRIu32 " bytes, expected at most %zu", *size,
                    MAX_HEADER_SIZE);
    return 0;
}

/* Reads versions 1 to 3, and leaves the input at the data. */
static int read_header(struct input *input, struct npy_header *header)
{
    struct buffer text = {0};
    uint32_t size;
    int status = -1;

    if (read_prefix(input, &size) == 0 && buffer_reserve(&text, size + 1) == 0 &&
        input_read(input, text.data, size) == 0) {
        text.data[size] = '\0';
        status = parse_dict((const char *)text.data, header);
    }
    buffer_free(&text);
    return status;
}

/* Makes a little-endian, C-order header, padded to a multiple of 64 and to at least `size`. */
static int make_header(enum dtype dtype, const struct shape *shape, size_t size,
                       struct buffer *bytes)
{
    if (!type_codes[dtype])
        return fail("found %s, which npy cannot hold: convert it with tcat --dtype f32",
                    dtype_name(dtype));

    bytes->size = 0;
    if (buffer_append(bytes, NPY_MAGIC "\1\0\0\0", PREFIX_SIZE) < 0 ||
        buffer_print(bytes, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                     dtype_size(dtype) == 1 ? '|' : '<', type_codes[dtype]) < 0)
        return -1;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        if (buffer_print(bytes, "%s%" PRIu64, axis ? ", " : "", shape->dims[axis]) < 0)
            return -1;
    }
    if (buffer_print(bytes, "%s), }", shape->rank == 1 ? "," : "") < 0)
        return -1;

    size = size_round_up(size_max(size, bytes->size + 1), ALIGNMENT);
    if (buffer_print(bytes, "%*s", (int)(size - bytes->size), "\n") < 0)
        return -1;
    uint16_t length = (uint16_t)(size - PREFIX_SIZE);
    memcpy(bytes->data + PREFIX_SIZE - sizeof length, &length, sizeof length);
    return 0;
}

struct reader {
    struct source source;
    struct npy_header header;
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
    bool at_end;

    if (input_at_end(source->input, &at_end) < 0)
        return -1;
    *item = at_end ? ITEM_END : ITEM_RECORD;
    if (at_end)
        return 0;
    if (read_header(source->input, header) < 0)
        return -1;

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
    if (make_header(first->dtype, &longest, 0, &writer->header) < 0)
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
        make_header(writer->stack.first.dtype, &shape, header->size, header) < 0)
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
