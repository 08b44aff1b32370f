#include <inttypes.h>
#include <string.h>

#include "stream/tsr.h"
#include "stream/wire.h"

/* A chunk of a file that is larger than this is verified only if some of it is wanted. */
#define LAZY_CHUNK (64 * KIB)

struct reader {
    struct source source;
    bool began;            /* a start marker has been read */
    bool in_stream;        /* and its end has not */
    uint64_t stream_start; /* its offset */
    enum wire_version version;
    uint64_t block_start; /* the offset of the last header */

    /* Of the current record, whatever a caller does to source.record. */
    bool sparse;
    size_t element_size;
    uint64_t elements; /* so far */
    uint64_t size;     /* in bytes, or UINT64_MAX if it is open */
    size_t padding;    /* that follows the last dense chunk */

    struct buffer body;
};

int tsr_fail_not_a_stream(const void *bytes, size_t size)
{
    const char *magic = memmem(bytes, size, WIRE_MAGIC, WIRE_KIND_SIZE);

    if (has_failure_line(bytes, size))
        return fail("cut off: " FAILURE_CAUSE);
    if (magic)
        return fail("found %s before the tensor stream; does a login script print it?",
                    text_quote(bytes, (size_t)(magic - (const char *)bytes)).text);
    return fail("found %s, expected the start of a tensor stream", text_quote(bytes, size).text);
}

static int fail_cut_off(const struct input *input, size_t buffered)
{
    return fail("cut off after %" PRIu64 " bytes, expected the rest of the stream and its end "
                "marker; did a program before this one fail?",
                input->position + buffered);
}

static int read_header(struct reader *reader, struct wire_header *header, enum wire_kind *kind)
{
    struct input *input = reader->source.input;
    const unsigned char *bytes;
    size_t size;

    if (input_peek(input, sizeof *header, &bytes, &size) < 0)
        return -1;
    if (!reader->in_stream && memcmp(bytes, WIRE_MAGIC, size_min(size, WIRE_KIND_SIZE)) != 0)
        return tsr_fail_not_a_stream(bytes, size);
    if (size < sizeof *header)
        return fail_cut_off(input, size);
    memcpy(header, bytes, sizeof *header);
    reader->block_start = input->position;
    input_consume(input, sizeof *header);

    *kind = wire_kind_of(header);
    if (!wire_is_intact(header))
        return fail("found a wrong checksum at byte %" PRIu64 ": the stream is damaged, or was "
                    "cut off and has another behind it",
                    reader->block_start);
    return wire_check_known(header, *kind, reader->block_start, &reader->version);
}

static int fail_misplaced(const struct reader *reader, enum wire_kind kind, const char *expected)
{
    return fail("found %s at byte %" PRIu64 ", expected %s%s", wire_kind_phrase(kind),
                reader->block_start, expected,
                kind == WIRE_START ? ": the stream before it was cut off" : "");
}

static int check_padding(const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != 0)
            return fail("found other bytes than zeros in a block's padding: the stream is damaged");
    }
    return 0;
}

static int skip_padding(struct input *input, size_t size)
{
    unsigned char bytes[WIRE_ALIGNMENT];

    return input_read(input, bytes, size) < 0 ? -1 : check_padding(bytes, size);
}

static int read_body(struct reader *reader, uint64_t size, uint64_t limit)
{
    struct input *input = reader->source.input;

    if (size > limit)
        return fail("found a block of %" PRIu64 " bytes at byte %" PRIu64
                    ", expected at most %" PRIu64,
                    size, reader->block_start, limit);
    if (input_expect(input, size) < 0 || buffer_prepare(&reader->body, size, 1) < 0 ||
        input_read(input, reader->body.data, size) < 0)
        return -1;
    return skip_padding(input, wire_padding(size));
}

static int fail_damaged(const char *what, uint64_t offset)
{
    return fail("found a wrong checksum in the %s at byte %" PRIu64 ": the stream is damaged", what,
                offset);
}

static bool is_dtype(uint64_t number)
{
    return number > DTYPE_NONE && number < DTYPE_COUNT;
}

static int decode_record_fields(const uint64_t *fields, bool in_shard, struct record *record)
{
    if (!is_dtype(fields[0]))
        return fail("found element type %" PRIu64 ", which this release does not know", fields[0]);
    if (fields[1] > MAX_RANK)
        return fail("found rank %" PRIu64 ", expected at most %d", fields[1], MAX_RANK);
    if (fields[2] > WIRE_FLAGS_KNOWN || fields[3] >= PARTIAL_COUNT ||
        (fields[3] == PARTIAL_NONE ? fields[4] != 0 : !is_dtype(fields[4])))
        return fail("found record flags that this release does not know");

    record->dtype = (enum dtype)fields[0];
    record->shape.rank = (unsigned)fields[1];
    record->open = fields[2] & WIRE_FLAG_OPEN;
    record->sparse = fields[2] & WIRE_FLAG_SPARSE;
    record->lead_in = fields[2] & WIRE_FLAG_LEAD_IN;
    record->partial = (enum partial)fields[3];
    record->final_dtype = (enum dtype)fields[4];
    if (!in_shard && (record->lead_in || record->partial))
        return fail("found a lead-in or partial record outside any shard");
    return 0;
}

static int read_record(struct reader *reader, const struct wire_header *header)
{
    struct record *record = &reader->source.record;
    const struct buffer *body = &reader->body;

    if (decode_record_fields(header->fields, reader->source.in_shard, record) < 0)
        return -1;

    size_t dims_size = record->shape.rank * sizeof record->shape.dims[0];
    if (read_body(reader, header->body_size, dims_size + TAGS_MAX_SIZE) < 0)
        return -1;
    if (body->size < dims_size || wire_checksum(0, body->data, body->size) != header->body_checksum)
        return fail_damaged("record", reader->block_start);
    memcpy(record->shape.dims, body->data, dims_size);

    reader->sparse = record->sparse;
    reader->element_size = dtype_size(record->dtype);
    reader->elements = 0;
    reader->size = record_size(record);
    if (tags_load(&record->tags, body->data + dims_size, body->size - dims_size) < 0)
        return -1;
    tags_remove(&record->tags, SHARD_INPUT_TAG);
    return 0;
}

/* The marks of a shard have no room for the state of its input, so that is a tag of its first
 * record. Whatever is wrong with that record is reported when it is read. */
static int peek_input_state(struct input *input, struct shard *shard)
{
    struct wire_header header;
    const unsigned char *bytes;
    size_t size;

    if (input_peek(input, sizeof header, &bytes, &size) < 0)
        return -1;
    if (size < sizeof header)
        return 0;
    memcpy(&header, bytes, sizeof header);

    size_t dims_size = size_min(header.fields[1], MAX_RANK) * sizeof(uint64_t);
    if (wire_kind_of(&header) != WIRE_RECORD || !wire_is_intact(&header) ||
        header.body_size < dims_size || header.body_size - dims_size > TAGS_MAX_SIZE)
        return 0;
    if (input_peek(input, sizeof header + header.body_size, &bytes, &size) < 0)
        return -1;
    if (size < sizeof header + header.body_size)
        return 0;

    struct tags tags = {0};
    int status = tags_load(&tags, bytes + sizeof header + dims_size, header.body_size - dims_size);
    tags_integers(&tags, SHARD_INPUT_TAG, &shard->input[0][0],
                  sizeof shard->input / sizeof(int64_t));
    tags_free(&tags);
    return status < 0 && error_last()->kind == ERROR_RESOURCE ? -1 : 0;
}

static int read_shard(struct shard *shard, const uint64_t *fields)
{
    if (fields[2] != CUT_ROWS && fields[2] != CUT_FRAMES)
        return fail("found a shard with cut %" PRIu64 ", which this release does not know",
                    fields[2]);
    if (fields[1] > SIZE_LIMIT || fields[3] > SIZE_LIMIT || fields[4] > SIZE_LIMIT)
        return fail("found a shard numbered or placed at 2^63 or beyond");
    *shard = (struct shard){
        .fingerprint = fields[0],
        .index = fields[1],
        .cut = (enum cut)fields[2],
        .first = fields[3],
        .overlap = fields[4],
    };
    return 0;
}

static int read_seal(struct shard *shard, const uint64_t *fields)
{
    if (fields[0] != shard->index || fields[1] > SIZE_LIMIT - shard->first || fields[2] > 1)
        return fail("found a seal that does not fit this shard");
    shard->length = fields[1];
    shard->last = fields[2];
    return 0;
}

/* Reads a block between records. Leaves *item at ITEM_END if it is only a stream's marker. */
static int read_outer_block(struct reader *reader, enum item *item)
{
    struct source *source = &reader->source;
    struct wire_header header;
    enum wire_kind kind;

    if (read_header(reader, &header, &kind) < 0)
        return -1;
    if (!reader->in_stream) {
        reader->began = reader->in_stream = true;
        reader->stream_start = reader->block_start;
        return 0;
    }
    if (kind == WIRE_RECORD) {
        *item = ITEM_RECORD;
        return read_record(reader, &header);
    }
    if (source->in_shard) {
        *item = ITEM_SHARD_CLOSE;
        return kind == WIRE_SEAL ? read_seal(&source->shard, header.fields)
                                 : fail_misplaced(reader, kind, "a record or the shard's seal");
    }
    if (kind == WIRE_SHARD) {
        *item = ITEM_SHARD_OPEN;
        return read_shard(&source->shard, header.fields) < 0
                   ? -1
                   : peek_input_state(source->input, &source->shard);
    }
    if (kind != WIRE_END)
        return fail_misplaced(reader, kind, "a record, a shard or the end marker");
    reader->in_stream = false;
    return wire_check_length(&header, source->input->position - reader->stream_start);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;

    for (*item = ITEM_END; *item == ITEM_END;) {
        bool at_end = false;

        if (!reader->in_stream && input_at_end(source->input, &at_end) < 0)
            return -1;
        if (at_end)
            return reader->began ? 0 : fail("found no bytes at all, expected a tensor stream");
        if (read_outer_block(reader, item) < 0)
            return -1;
    }
    return 0;
}

/* With checksums, in a dense record that is not open. */
static uint64_t next_chunk_size(const struct reader *reader)
{
    return size_min(reader->size - reader->elements * reader->element_size, WIRE_CHECKED_CHUNK);
}

static int describe_dense(struct reader *reader, uint64_t size, struct piece *piece)
{
    if (size % reader->element_size != 0 || size > SIZE_LIMIT)
        return fail("found a chunk of %" PRIu64 " bytes, expected whole elements", size);
    reader->padding = wire_padding(size);
    *piece = piece_of_input(reader->source.input, size);
    return input_expect(reader->source.input, size);
}

/* An input_verifier for a dense block, from its header to the end of its body. */
static int verify_dense(const unsigned char *bytes, size_t size, uint64_t offset)
{
    struct wire_header header = {.body_size = size - sizeof header};

    header.body_checksum = wire_checksum(0, bytes + sizeof header, header.body_size);
    wire_sign(&header, WIRE_DENSE);
    return memcmp(&header, bytes, sizeof header) == 0 ? 0 : fail_damaged("data", offset);
}

/* For a stream with checksums, where the input stands at the body of a dense block. */
static int describe_checked(struct reader *reader, const struct wire_header *header,
                            struct piece *piece)
{
    struct input *input = reader->source.input;
    uint64_t size = header->body_size;
    const unsigned char *body;
    size_t held;

    if (size > WIRE_CHECKED_CHUNK ||
        (reader->size != UINT64_MAX && size != next_chunk_size(reader)))
        return fail("found a chunk of %" PRIu64 " bytes at byte %" PRIu64
                    ", which version 2 does not allow there",
                    size, reader->block_start);
    if (describe_dense(reader, size, piece) < 0)
        return -1;
    if (input->is_file && size > LAZY_CHUNK) {
        input_verify_lazily(input, reader->block_start, input->position + size, verify_dense);
        return 0;
    }
    if (input_peek(input, size, &body, &held) < 0)
        return -1;
    if (held < size)
        return fail_cut_off(input, held);
    return wire_checksum(0, body, size) == header->body_checksum
               ? 0
               : fail_damaged("data", reader->block_start);
}

static int check_runs(const struct piece *piece, uint64_t extent)
{
    uint64_t covered = 0;

    for (const struct run *run = piece->runs; run < piece->runs + piece->run_count; run++) {
        if (run->length == 0 || run->offset < covered ||
            !size_add(run->offset, run->length, &covered) || covered > extent)
            return fail("found a run that is empty, out of order or outside its chunk");
    }
    return 0;
}

static int describe_sparse(struct reader *reader, const struct wire_header *header,
                           struct piece *piece)
{
    const struct buffer *body = &reader->body;
    uint64_t extent = header->fields[0];
    uint64_t run_count = header->fields[1];
    uint64_t size;

    if (read_body(reader, header->body_size, WIRE_MAX_SPARSE_BODY) < 0)
        return -1;
    if (reader->version == WIRE_CHECKED &&
        wire_checksum(0, body->data, body->size) != header->body_checksum)
        return fail_damaged("data", reader->block_start);

    size_t table_size = size_min(run_count, body->size) * sizeof(struct run);
    size_t values_at = table_size + wire_padding(table_size);
    if (run_count > body->size || values_at > body->size ||
        !size_mul(extent, reader->element_size, &size))
        return fail("found a sparse chunk whose counts do not fit its size");
    *piece = (struct piece){
        .kind = PIECE_RUNS,
        .size = size,
        .data = body->data + values_at,
        .input = reader->source.input,
        .runs = (const void *)body->data,
        .run_count = run_count,
        .element_size = reader->element_size,
    };
    if (check_runs(piece, extent) < 0)
        return -1;
    if (piece_values_size(piece) != body->size - values_at)
        return fail("found a sparse chunk whose values do not match its runs");
    return check_padding(body->data + table_size, values_at - table_size);
}

/* Where the shape gives a chunk's size, its header is left to be verified with its body. So a file
 * can be skipped through without reading either. */
static int read_chunk_header(struct reader *reader, struct wire_header *header,
                             enum wire_kind *kind)
{
    struct input *input = reader->source.input;
    bool is_known =
        reader->version == WIRE_CHECKED && !reader->sparse && reader->size != UINT64_MAX;

    if (!is_known || !input->is_file || next_chunk_size(reader) <= LAZY_CHUNK)
        return read_header(reader, header, kind);
    *kind = WIRE_DENSE;
    *header = (struct wire_header){.body_size = next_chunk_size(reader)};
    reader->block_start = input->position;
    return input_skip(input, sizeof *header);
}

static int describe_chunk(struct reader *reader, const struct wire_header *header,
                          struct piece *piece)
{
    if (reader->sparse)
        return describe_sparse(reader, header, piece);
    if (reader->version == WIRE_CHECKED)
        return describe_checked(reader, header, piece);
    return describe_dense(reader, header->body_size, piece);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;
    struct wire_header header;
    enum wire_kind kind;

    while (piece->size == 0) {
        if (skip_padding(source->input, reader->padding) < 0 ||
            read_chunk_header(reader, &header, &kind) < 0)
            return -1;
        reader->padding = 0;
        if (kind == WIRE_CLOSE && header.fields[0] != reader->elements)
            return fail("found %" PRIu64 " elements, but the record's close says %" PRIu64,
                        reader->elements, header.fields[0]);
        if (kind == WIRE_CLOSE)
            return 0;
        if (kind != (reader->sparse ? WIRE_SPARSE : WIRE_DENSE))
            return fail_misplaced(reader, kind, "more of the record");
        if (describe_chunk(reader, &header, piece) < 0)
            return -1;
    }
    reader->elements += piece->size / reader->element_size;
    return 0;
}

static void release(struct source *source)
{
    buffer_free(&((struct reader *)source)->body);
}

struct source *tsr_reader(struct input *input)
{
    static const struct source_ops ops = {next, next_piece, release};

    return input ? source_new(&ops, sizeof(struct reader), input, NULL) : NULL;
}

void tsr_reader_seek_shard(struct source *source, struct tsr_place place)
{
    struct reader *reader = (struct reader *)source;

    reader->in_stream = true;
    reader->version = place.version;
    input_seek(source->input, place.offset);
}

struct tsr_place tsr_reader_shard_place(const struct source *source)
{
    const struct reader *reader = (const struct reader *)source;

    return (struct tsr_place){reader->block_start, reader->version};
}
