/* A dense payload of known size is always divided in the same way, so equal records give equal
 * files however they were computed. In a plain stream it is one chunk, whose bytes follow as they
 * come. */
#include <string.h>

#include "stream/tsr.h"
#include "stream/wire.h"

/* Keep a sparse chunk well under WIRE_MAX_SPARSE_BODY, and in cache. */
enum {
    CHUNK_RUNS = 32768
};
#define CHUNK_VALUES_SIZE MIB

struct writer {
    struct sink sink;
    enum wire_version version;
    uint64_t start; /* the output's size before the start marker */
    struct buffer split;
    struct buffer chunk;                 /* dense elements that wait for their checksum */
    int64_t input[SHARD_INPUT_PAIRS][2]; /* of the shard, until a record has carried it */
};

static int write_header(struct writer *writer, enum wire_kind kind, struct wire_header header)
{
    wire_sign(&header, kind);
    return output_write(writer->sink.output, &header, sizeof header);
}

static int pad(struct writer *writer)
{
    return output_zeros(writer->sink.output,
                        wire_padding(writer->sink.output->size - writer->start));
}

/* A mark is sent on at once, as the next tool or a scheduler may be waiting for it. */
static int write_mark(struct writer *writer, enum wire_kind kind, struct wire_header header)
{
    return write_header(writer, kind, header) < 0 ? -1 : output_publish(writer->sink.output);
}

static int write_record(struct writer *writer, const struct record *record)
{
    struct output *output = writer->sink.output;
    const struct buffer *tags = &record->tags.stored;
    size_t dims_size = record->shape.rank * sizeof record->shape.dims[0];
    unsigned flags = (record->open ? WIRE_FLAG_OPEN : 0U) |
                     (record->sparse ? WIRE_FLAG_SPARSE : 0U) |
                     (record->lead_in ? WIRE_FLAG_LEAD_IN : 0U);
    struct wire_header header = {
        .body_size = dims_size + tags->size,
        .fields = {record->dtype, record->shape.rank, flags, record->partial,
                   record->partial ? record->final_dtype : DTYPE_NONE},
        .body_checksum =
            wire_checksum(wire_checksum(0, record->shape.dims, dims_size), tags->data, tags->size),
    };

    if (write_header(writer, WIRE_RECORD, header) < 0 ||
        output_write(output, record->shape.dims, dims_size) < 0 ||
        output_write(output, tags->data, tags->size) < 0)
        return -1;
    return pad(writer);
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct record *record = &sink->record;

    if (writer->input[0][0] != 0 && tags_set(&record->tags, SHARD_INPUT_TAG, TAG_INTEGERS,
                                             writer->input, sizeof writer->input) < 0)
        return -1;
    writer->input[0][0] = 0;
    if (write_record(writer, record) < 0)
        return -1;
    if (writer->version == WIRE_CHECKED || record->open || record->sparse ||
        record_size(record) == 0)
        return 0;
    return write_header(writer, WIRE_DENSE, (struct wire_header){.body_size = record_size(record)});
}

static int write_checked_chunk(struct writer *writer, const void *data, size_t size)
{
    struct wire_header header = {.body_size = size, .body_checksum = wire_checksum(0, data, size)};

    if (write_header(writer, WIRE_DENSE, header) < 0 ||
        output_write(writer->sink.output, data, size) < 0)
        return -1;
    return pad(writer);
}

static int flush_chunk(struct writer *writer)
{
    size_t size = writer->chunk.size;

    writer->chunk.size = 0;
    return size > 0 ? write_checked_chunk(writer, writer->chunk.data, size) : 0;
}

static int put_checked(struct writer *writer, struct piece rest)
{
    struct buffer *chunk = &writer->chunk;

    for (struct piece front; rest.size > 0;) {
        if (piece_split(&rest, size_min(rest.size, WIRE_CHECKED_CHUNK - chunk->size), NULL,
                        &front) < 0)
            return -1;

        bool is_whole = front.kind == PIECE_MEMORY && front.size == WIRE_CHECKED_CHUNK;
        if ((is_whole ? write_checked_chunk(writer, front.data, front.size)
                      : piece_append(&front, chunk)) < 0 ||
            (chunk->size == WIRE_CHECKED_CHUNK && flush_chunk(writer) < 0))
            return -1;
    }
    /* The rows of an open record may be live, and somebody may be following the file. */
    return writer->sink.record.open && !writer->sink.output->hidden ? flush_chunk(writer) : 0;
}

static int put_dense(struct writer *writer, const struct piece *piece)
{
    bool own_chunk = writer->sink.record.open;

    if (writer->version == WIRE_CHECKED)
        return put_checked(writer, *piece);
    if (own_chunk &&
        write_header(writer, WIRE_DENSE, (struct wire_header){.body_size = piece->size}) < 0)
        return -1;
    if (output_piece(writer->sink.output, piece) < 0)
        return -1;
    return own_chunk ? pad(writer) : 0;
}

/* How many bytes of `rest`, counted dense, fit in one chunk. */
static uint64_t chunk_extent(const struct piece *rest)
{
    uint64_t room = CHUNK_VALUES_SIZE / rest->element_size;

    for (size_t i = 0; i < rest->run_count; i++) {
        uint64_t from = size_max(rest->runs[i].offset, rest->passed);
        uint64_t length = rest->runs[i].offset + rest->runs[i].length - from;

        if (i == CHUNK_RUNS || length > room)
            return (from - rest->passed + (i == CHUNK_RUNS ? 0 : room)) * rest->element_size;
        room -= length;
    }
    return rest->size;
}

static uint32_t sparse_checksum(const struct piece *chunk, size_t table_size, size_t values_size)
{
    static const unsigned char zeros[WIRE_ALIGNMENT];
    uint32_t checksum = wire_checksum(0, chunk->runs, table_size);

    checksum = wire_checksum(checksum, zeros, wire_padding(table_size));
    return wire_checksum(checksum, chunk->data, values_size);
}

static int put_sparse(struct writer *writer, struct piece rest)
{
    for (struct piece chunk; rest.size > 0;) {
        if (piece_split(&rest, chunk_extent(&rest), &writer->split, &chunk) < 0)
            return -1;

        size_t table_size = chunk.run_count * sizeof(struct run);
        size_t values_size = piece_values_size(&chunk);
        struct wire_header header = {
            .body_size = table_size + wire_padding(table_size) + values_size,
            .fields = {chunk.size / chunk.element_size, chunk.run_count},
        };
        if (writer->version == WIRE_CHECKED)
            header.body_checksum = sparse_checksum(&chunk, table_size, values_size);
        if (write_header(writer, WIRE_SPARSE, header) < 0 ||
            output_write(writer->sink.output, chunk.runs, table_size) < 0 || pad(writer) < 0 ||
            output_write(writer->sink.output, chunk.data, values_size) < 0 || pad(writer) < 0)
            return -1;
    }
    return 0;
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;

    if ((sink->record.sparse ? put_sparse(writer, *piece) : put_dense(writer, piece)) < 0)
        return -1;
    /* The last piece goes out with the close, which is about to follow. */
    return sink->written == record_size(&sink->record) ? 0 : output_publish(sink->output);
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct wire_header header = {.fields = {sink->written / dtype_size(sink->record.dtype)}};

    return flush_chunk(writer) < 0 || pad(writer) < 0 ? -1 : write_mark(writer, WIRE_CLOSE, header);
}

static int open_shard(struct sink *sink, const struct shard *shard)
{
    struct writer *writer = (struct writer *)sink;
    struct wire_header header = {
        .fields = {shard->fingerprint, shard->index, shard->cut, shard->first, shard->overlap},
    };

    memcpy(writer->input, shard->input, sizeof writer->input);
    return write_header(writer, WIRE_SHARD, header);
}

static int close_shard(struct sink *sink, const struct shard *shard)
{
    struct writer *writer = (struct writer *)sink;
    struct wire_header header = {.fields = {shard->index, shard->length, shard->last}};

    writer->input[0][0] = 0;
    return write_mark(writer, WIRE_SEAL, header);
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct wire_header header = {.fields = {sink->output->size - writer->start + sizeof header}};

    return write_header(writer, WIRE_END, header) < 0 ? -1 : output_flush(sink->output);
}

static void release(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    buffer_free(&writer->split);
    buffer_free(&writer->chunk);
}

static struct sink *new_writer(struct output *output, enum wire_version version)
{
    static const struct sink_ops ops = {
        .begin = begin,
        .put = put,
        .end = end,
        .open_shard = open_shard,
        .close_shard = close_shard,
        .finish = finish,
        .release = release,
        .takes_input = true,
        .takes_runs = true,
    };
    struct writer *writer = sink_new(&ops, sizeof *writer, output);

    if (!writer)
        return NULL;
    writer->version = version;
    writer->start = output->size;
    if (write_header(writer, WIRE_START, (struct wire_header){.fields = {version}}) < 0) {
        sink_free(&writer->sink);
        return NULL;
    }
    return &writer->sink;
}

struct sink *tsr_writer(struct output *output)
{
    return new_writer(output, WIRE_PLAIN);
}

struct sink *tsr_checked_writer(struct output *output)
{
    return new_writer(output, WIRE_CHECKED);
}
