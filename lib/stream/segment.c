#include "stream/segment.h"

/* From a pipe, a segment stays in the level 2 cache. From a file it is mapped, and long enough to
 * share among threads. */
#define PIPE_SEGMENT_SIZE (256 * KIB)
#define FILE_SEGMENT_SIZE (8 * MIB)

#define FLUSH_SIZE (256 * KIB)

void segment_reader_start(struct segment_reader *reader, struct source *source)
{
    reader->source = source;
    reader->piece = (struct piece){0};
    reader->piece_start = 0;
}

static int next_piece(struct segment_reader *reader, size_t element_size)
{
    bool ended;

    reader->piece_start += reader->piece.size / element_size;
    if (source_payload_ended(reader->source, &ended) < 0)
        return -1;

    const struct input *input = source_live_input(reader->source);
    size_t most = input && !input->is_file ? PIPE_SEGMENT_SIZE : FILE_SEGMENT_SIZE;
    return source_take_piece(reader->source, most / element_size, &reader->block, &reader->piece);
}

int segment_read(struct segment_reader *reader, struct segment *segment)
{
    size_t element_size = dtype_size(reader->source->record.dtype);
    struct piece *piece = &reader->piece;

    while (piece->kind != PIECE_RUNS || piece->run_count == 0) {
        if (next_piece(reader, element_size) < 0)
            return -1;
        if (piece->kind != PIECE_RUNS || piece->size == 0) {
            *segment =
                (struct segment){reader->piece_start, piece->size / element_size, piece->data};
            return 0;
        }
    }
    *segment = (struct segment){reader->piece_start + piece->runs->offset, piece->runs->length,
                                piece->data};
    piece->data = (const char *)piece->data + segment->length * element_size;
    piece->runs++;
    piece->run_count--;
    return 0;
}

void segment_reader_free(struct segment_reader *reader)
{
    block_free(&reader->block);
}

int segment_writer_begin(struct segment_writer *writer, struct sink *sink,
                         const struct record *record)
{
    writer->sink = sink;
    writer->element_size = dtype_size(record->dtype);
    writer->written = 0;
    runs_clear(&writer->runs);
    return sink_begin(sink, record);
}

int segment_writer_flush(struct segment_writer *writer, uint64_t offset)
{
    struct piece piece = runs_piece(&writer->runs, offset - writer->written, writer->element_size);

    if (piece.size == writer->runs.values.size)
        piece = piece_of_memory(piece.data, piece.size);
    writer->written = offset;
    runs_clear(&writer->runs);
    return sink_put(writer->sink, &piece);
}

void *segment_writer_room(struct segment_writer *writer, uint64_t offset, size_t length)
{
    struct runs *runs = &writer->runs;
    struct buffer *values = &runs->values;
    size_t size = length * writer->element_size;

    if (runs->table.size + values->size >= FLUSH_SIZE && segment_writer_flush(writer, offset) < 0)
        return NULL;
    if (buffer_reserve(values, values->size + size) < 0 ||
        runs_extend(runs, offset - writer->written, length) < 0)
        return NULL;
    values->size += size;
    return values->data + values->size - size;
}

int segment_writer_end(struct segment_writer *writer, uint64_t elements)
{
    return segment_writer_flush(writer, elements) < 0 ? -1 : sink_end(writer->sink);
}

void segment_writer_free(struct segment_writer *writer)
{
    runs_free(&writer->runs);
}
