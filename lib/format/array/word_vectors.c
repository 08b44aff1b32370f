/* Word vectors as word2vec, GloVe and fastText write them. The values are a matrix of f32, and the
 * tokens go to the options' `labels`. Blocks of text are parsed on several threads. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/queue.h"
#include "format/array/word_layout.h"
#include "format/array/word_line.h"
#include "format/format.h"
#include "stream/row_labels.h"

/* The text and its values stay in the level 2 cache. */
#define BATCH_SIZE (512 * KIB)

/* Reading the text is serial, and supplies no more than these. */
enum {
    MOST_THREADS = 16
};

struct batch {
    struct buffer text; /* whole lines */
    struct buffer values;
    struct buffer tokens; /* each ended by a NUL */
    uint64_t lines;       /* that have been parsed; after a failure, up to the bad one */
    bool failed;
    struct error error;
};

struct reader {
    struct source source;
    struct row_labels *labels;
    struct word_layout layout;
    struct queue *queue;
    struct batch *batches;
    struct buffer partial_line; /* what followed the last batch */
    bool ended;
    uint64_t lines;
    uint64_t rows;
};

static size_t row_size(const struct reader *reader)
{
    return reader->layout.width * sizeof(float);
}

static int keep_token(const struct reader *reader, struct batch *batch, struct text_span token)
{
    if (reader->labels && (buffer_append(&batch->tokens, token.start, span_size(token)) < 0 ||
                           buffer_append(&batch->tokens, "", 1) < 0))
        return -1;
    return 0;
}

static int parse_lines(const struct reader *reader, struct batch *batch)
{
    const char *start = (const char *)batch->text.data;
    struct text_span text = {start, start + batch->text.size};
    size_t width = reader->layout.width;

    /* A value takes at least two bytes of text. */
    if (buffer_reserve(&batch->values, batch->text.size / 2 * sizeof(float) + row_size(reader)) < 0)
        return -1;
    for (float *row = (void *)batch->values.data; text.start < text.end;) {
        struct text_span line = word_line_take(&text);
        struct text_span token;

        batch->lines++;
        if (span_size(line) == 0)
            continue;
        if (word_line_parse(line, width, &token, row) < 0 || keep_token(reader, batch, token) < 0 ||
            (line.end == text.end &&
             word_line_check_complete(line, width, reader->layout.decimals) < 0))
            return -1;
        row += width;
        batch->values.size += row_size(reader);
    }
    return 0;
}

static void parse_batch(void *context, unsigned slot)
{
    const struct reader *reader = context;
    struct batch *batch = &reader->batches[slot];

    batch->values.size = batch->tokens.size = batch->lines = 0;
    batch->failed = parse_lines(reader, batch) < 0;
    if (batch->failed)
        batch->error = *error_last();
}

/* Waits for one more whole line or the end, and takes a batch of what else has arrived. */
static int read_lines(struct reader *reader, struct buffer *text)
{
    struct input *input = reader->source.input;
    struct buffer *partial = &reader->partial_line;
    const unsigned char *line_feed = NULL;

    text->size = 0;
    if (buffer_append(text, partial->data, partial->size) < 0)
        return -1;
    partial->size = 0;
    while (!line_feed) {
        if (text->size > WORD_MAX_LINE)
            return fail("found a line of over %zu MiB, expected word vectors", WORD_MAX_LINE / MIB);
        if (input_available(input) == 0 && input_at_end(input, &reader->ended) < 0)
            return -1;
        if (reader->ended)
            return 0;

        size_t size = size_min(input_available(input), BATCH_SIZE);
        if (input_append(input, size, text) < 0)
            return -1;
        line_feed = memrchr(text->data + text->size - size, '\n', size);
    }

    size_t rest = (size_t)(text->data + text->size - line_feed - 1);
    text->size -= rest;
    return buffer_append(partial, line_feed + 1, rest);
}

/* *batch is NULL at the end. Rows that are ready never wait for more of a pipe. */
static int next_text_batch(struct reader *reader, const struct batch **batch)
{
    struct queue *queue = reader->queue;

    while (!reader->ended && queue_length(queue) < queue_slots(queue) &&
           (queue_length(queue) == 0 || input_available(reader->source.input) > 0)) {
        struct buffer *text = &reader->batches[queue_next_slot(queue)].text;

        if (read_lines(reader, text) < 0)
            return -1;
        if (text->size > 0)
            queue_submit(queue);
    }
    *batch = queue_length(queue) > 0 ? &reader->batches[queue_collect(queue)] : NULL;
    if (!*batch)
        return 0;
    reader->lines += (*batch)->lines;
    if (!(*batch)->failed)
        return 0;
    *error_last() = (*batch)->error;
    return fail_within("line %" PRIu64, reader->lines);
}

/* A token, a space and the values. Most writers add a line feed. */
static int read_binary_row(struct reader *reader, struct batch *batch)
{
    struct input *input = reader->source.input;
    const unsigned char *data;
    const unsigned char *space = NULL;

    for (size_t size = 0, wanted = 1; !space; wanted = size + 1) {
        if (input_peek(input, wanted, &data, &size) < 0)
            return -1;
        reader->ended = size < wanted && (size == 0 || (size == 1 && *data == '\n'));
        if (reader->ended)
            return 0;
        space = memchr(data, ' ', size);
        if (!space && size < wanted)
            return fail("cut off in a token, expected its values");
        if (!space && size > WORD_MAX_LINE)
            break;
    }

    struct text_span token = {(const char *)data + (*data == '\n'), (const char *)space};
    if (!space || memchr(token.start, '\0', span_size(token)))
        return fail("found %s, expected a token", text_quote(data, 2).text);
    if (keep_token(reader, batch, token) < 0)
        return -1;
    input_consume(input, (size_t)(space + 1 - data));
    return input_append(input, row_size(reader), &batch->values);
}

static int next_binary_batch(struct reader *reader, const struct batch **result)
{
    struct batch *batch = reader->batches;

    batch->values.size = batch->tokens.size = 0;
    if (buffer_reserve(&batch->values, BATCH_SIZE + row_size(reader)) < 0)
        return -1;
    while (!reader->ended && batch->values.size < BATCH_SIZE) {
        if (read_binary_row(reader, batch) < 0)
            return fail_within("row %" PRIu64,
                               reader->rows + batch->values.size / row_size(reader));
    }
    *result = batch->values.size > 0 ? batch : NULL;
    return 0;
}

static int check_count(const struct reader *reader, bool ended)
{
    const struct word_layout *layout = &reader->layout;

    if (layout->is_counted && reader->rows > layout->rows)
        return fail("found more vectors than the %" PRIu64 " that the first line states",
                    layout->rows);
    if (layout->is_counted && ended && reader->rows < layout->rows)
        return fail("cut off after %" PRIu64 " vectors, expected the %" PRIu64
                    " that the first line states (leave that line out to read them)",
                    reader->rows, layout->rows);
    return 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;
    const struct batch *batch;

    do {
        if ((reader->layout.is_binary ? next_binary_batch : next_text_batch)(reader, &batch) < 0)
            return -1;
    } while (batch && batch->values.size == 0);
    if (!batch)
        return check_count(reader, true);

    reader->rows += batch->values.size / row_size(reader);
    *piece = piece_of_memory(batch->values.data, batch->values.size);
    piece->input = source->input;
    if (reader->labels &&
        row_labels_add(reader->labels, (const char *)batch->tokens.data, batch->tokens.size) < 0)
        return -1;
    return check_count(reader, false);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    struct word_layout *layout = &reader->layout;

    *item = source->records == 0 ? ITEM_RECORD : ITEM_END;
    if (*item == ITEM_END)
        return 0;

    int found = word_layout_find(source->input, true, layout);
    if (found <= 0)
        return found < 0 ? -1 : fail("found no token with values after it, expected word vectors");
    if (layout->width > WORD_MAX_WIDTH)
        return fail("found word vectors of %zu values, expected at most %d", layout->width,
                    WORD_MAX_WIDTH);
    input_consume(source->input, layout->header_size);
    reader->lines = layout->is_counted;
    if (reader->labels)
        row_labels_declare(reader->labels);
    source->record.dtype = DTYPE_F32;
    source->record.open = !layout->is_counted;
    source->record.shape = (struct shape){2, {layout->rows, layout->width}};
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;
    unsigned slots = reader->batches ? queue_slots(reader->queue) : 0;

    queue_free(reader->queue);
    for (unsigned i = 0; i < slots; i++) {
        buffer_free(&reader->batches[i].text);
        buffer_free(&reader->batches[i].values);
        buffer_free(&reader->batches[i].tokens);
    }
    free(reader->batches);
    buffer_free(&reader->partial_line);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->labels = options->labels;
    reader->queue =
        queue_new((unsigned)size_min(options->threads, MOST_THREADS), parse_batch, reader);
    if (reader->queue)
        reader->batches = allocate(queue_slots(reader->queue), sizeof *reader->batches);
    if (reader->batches)
        return &reader->source;
    source_free(&reader->source);
    return NULL;
}

const struct format format_word_vectors = {
    .name = "vec",
    .is_text = true,
    .reader = new_reader,
};
