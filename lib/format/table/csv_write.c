#include "format/table/csv_write.h"

#include <stdlib.h>
#include <string.h>

#include "base/charconv.h"
#include "base/pipeline.h"
#include "format/table/csv_columns.h"
#include "format/table/csv_number.h"
#include "kernels/array/convert.h"
#include "stream/content.h"
#include "stream/spill.h"
#include "stream/text_columns.h"

/* Elements that one worker prints at a time. Their text stays in the level 2 cache. */
#define JOB_ELEMENTS (8 * KIB)

/* A vector that must wait does so in memory up to this size. */
#define HELD_LIMIT MIB

struct job {
    struct buffer elements;
    struct buffer widened;
    struct buffer text;
    const void *data;
    size_t count;
    uint64_t column; /* of its first element */
};

struct writer {
    struct sink sink;
    char delimiter;
    struct pool *pool;
    struct job *jobs;
    size_t job_count;

    struct record first;
    uint64_t records;
    uint64_t width;  /* elements in a line */
    uint64_t column; /* of the next element */
    struct piece rest;
    struct text_columns text_columns; /* of the current record */

    /* Whether the first vector is a column or a row depends on whether another follows. */
    bool holding;
    struct buffer held;
    struct spill spill;
};

static enum dtype printed_type(enum dtype dtype)
{
    if (dtype_is_float(dtype))
        return dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
    return dtype == DTYPE_U64 ? DTYPE_U64 : DTYPE_I64;
}

static int read_job(void *context, unsigned slot, bool *ended)
{
    struct writer *writer = context;
    struct job *job = &writer->jobs[slot];
    size_t element_size = dtype_size(writer->first.dtype);
    struct piece piece;

    job->count = size_min(writer->rest.size / element_size, JOB_ELEMENTS);
    *ended = job->count == 0;
    if (*ended)
        return 0;
    if (writer->rest.kind == PIECE_INPUT)
        job->count = size_clamp(input_available(writer->rest.input) / element_size, 1, job->count);
    job->column = writer->column;
    writer->column = (writer->column + job->count) % writer->width;
    if (piece_split(&writer->rest, job->count * element_size, NULL, &piece) < 0)
        return -1;
    job->data = piece.data;
    if (piece.kind == PIECE_MEMORY)
        return 0;
    if (buffer_prepare(&job->elements, piece.size, 1) < 0)
        return -1;
    job->data = job->elements.data;
    return piece_read(&piece, job->elements.data);
}

static char *print_element(char *out, enum dtype dtype, const void *data, size_t index)
{
    if (dtype == DTYPE_F64)
        return charconv_print_f64(out, ((const double *)data)[index]);
    if (dtype == DTYPE_F32)
        return charconv_print_f32(out, ((const float *)data)[index]);
    if (dtype == DTYPE_U64)
        return charconv_print_u64(out, ((const uint64_t *)data)[index]);
    return charconv_print_i64(out, ((const int64_t *)data)[index]);
}

static int print_job(void *context, unsigned slot, unsigned worker)
{
    const struct writer *writer = context;
    struct job *job = &writer->jobs[slot];
    enum dtype dtype = printed_type(writer->first.dtype);
    const void *data = job->data;

    (void)worker;
    if (buffer_prepare(&job->text, job->count, CHARCONV_LONGEST + 1) < 0)
        return -1;
    if (dtype != writer->first.dtype) {
        if (buffer_prepare(&job->widened, job->count, dtype_size(dtype)) < 0)
            return -1;
        convert(ISA_PORTABLE, dtype, job->widened.data, writer->first.dtype, data, job->count);
        data = job->widened.data;
    }

    char *out = (char *)job->text.data;
    uint64_t left = writer->width - job->column;
    for (size_t i = 0; i < job->count; i++) {
        out = print_element(out, dtype, data, i);
        *out++ = (char)(--left ? writer->delimiter : '\n');
        left = left ? left : writer->width;
    }
    job->text.size = (size_t)(out - (char *)job->text.data);
    return 0;
}

/* Whether a reader could take the bare text for a value or a comment, or would trim it. */
static bool is_ambiguous(const char *text)
{
    struct cell cell = {.text = text, .size = strlen(text)};

    return cell_kind(&cell, ';') != CELL_TEXT || strchr(" #%`", text[0]) ||
           text[cell.size - 1] == ' ' || strncmp(text, "//", 2) == 0 || strstr(text, " #");
}

/* Adds quotes if `quoted` or if the text needs them, and an apostrophe before a formula. */
static int write_text(struct output *output, const char *text, bool quoted)
{
    quoted = quoted || strpbrk(text, ",;|\t\"\n\r");
    if ((quoted && output_write(output, "\"", 1) < 0) ||
        (name_is_formula(text) && output_write(output, "'", 1) < 0))
        return -1;
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        if (output_write(output, text, (size_t)(quote - text)) < 0 ||
            output_write(output, "\"\"", 2) < 0)
            return -1;
    }
    if (output_write(output, text, strlen(text)) < 0)
        return -1;
    return quoted ? output_write(output, "\"", 1) : 0;
}

static int write_text_cell(const struct writer *writer, const void *element)
{
    union table_cell cell;
    size_t index;

    memcpy(&cell, element, sizeof cell);
    if (text_columns_index(&writer->text_columns, cell, &index) < 0)
        return -1;

    const char *text = writer->text_columns.texts[index];
    return write_text(writer->sink.output, text, is_ambiguous(text));
}

/* A job prints text cells as their indices. The texts take their places only here, so that a job's
 * memory does not depend on their lengths. */
static int write_with_texts(const struct writer *writer, const struct job *job)
{
    const char *unwritten = (const char *)job->text.data;
    const char *cell = unwritten;
    uint64_t column = job->column;

    for (size_t i = 0; i < job->count; i++) {
        bool ends_line = column + 1 == writer->width;
        const char *end = rawmemchr(cell, ends_line ? '\n' : writer->delimiter);

        if (writer->text_columns.is_text[column]) {
            if (output_write(writer->sink.output, unwritten, (size_t)(cell - unwritten)) < 0 ||
                write_text_cell(writer, (const char *)job->data + i * sizeof(union table_cell)) < 0)
                return -1;
            unwritten = end;
        }
        cell = end + 1;
        column = ends_line ? 0 : column + 1;
    }
    return output_write(writer->sink.output, unwritten, (size_t)(cell - unwritten));
}

static int write_job(void *context, unsigned slot)
{
    const struct writer *writer = context;
    const struct job *job = &writer->jobs[slot];
    int status = writer->text_columns.is_text
                     ? write_with_texts(writer, job)
                     : output_write(writer->sink.output, job->text.data, job->text.size);

    return status < 0 ? -1 : output_publish(writer->sink.output);
}

static int print_piece(struct writer *writer, const struct piece *piece)
{
    uint64_t jobs = piece->size / dtype_size(writer->first.dtype) / JOB_ELEMENTS;
    struct pipeline pipeline = {
        .read = read_job,
        .compute = print_job,
        .write = write_job,
        .context = writer,
        .workers = (unsigned)size_clamp(jobs, 1, pool_threads(writer->pool)),
    };

    writer->rest = *piece;
    return pipeline_run(&pipeline, writer->pool);
}

static int hold(struct writer *writer, const struct piece *piece)
{
    if (!writer->spill.opened && writer->held.size + piece->size <= HELD_LIMIT)
        return piece_append(piece, &writer->held);
    return spill_open(&writer->spill) < 0 ? -1 : output_piece(&writer->spill.output, piece);
}

static int print_held(struct writer *writer, uint64_t width)
{
    struct piece piece = piece_of_memory(writer->held.data, writer->held.size);

    writer->holding = false;
    writer->width = width;
    if (print_piece(writer, &piece) < 0)
        return -1;
    if (!writer->spill.opened)
        return 0;

    struct input *input = spill_read_all(&writer->spill);
    piece = piece_of_input(input, writer->spill.output.size);
    int status = input ? print_piece(writer, &piece) : -1;
    input_close(input);
    return status;
}

/* A header that could be taken for a row or a comment is put in quotes from end to end. */
static int write_header(struct writer *writer)
{
    const char *names = tags_text(&writer->first.tags, "columns");
    const char *name = names;
    bool all_quoted = strchr("#%/`", *names) != NULL;
    bool has_name = false;

    for (uint64_t i = 0; i < writer->width; i++, name += strlen(name) + 1) {
        struct cell cell = {name, strlen(name), false};

        all_quoted |= cell_kind(&cell, ';') != CELL_TEXT || (*name >= '0' && *name <= '9');
        has_name |= cell_is_name(&cell);
    }
    name = names;
    for (uint64_t i = 0; i < writer->width; i++, name += strlen(name) + 1) {
        if (write_text(writer->sink.output, name, all_quoted || !has_name) < 0 ||
            output_write(writer->sink.output, i + 1 < writer->width ? &writer->delimiter : "\n",
                         1) < 0)
            return -1;
    }
    return output_publish(writer->sink.output);
}

static bool has_names(const struct record *record)
{
    const struct shape *shape = &record->shape;

    return shape->rank > 0 && shape->dims[shape->rank - 1] > 0 &&
           tags_count(&record->tags, "columns") == shape->dims[shape->rank - 1];
}

static int begin_first(struct writer *writer, const struct record *record)
{
    const struct shape *shape = &record->shape;
    bool is_row = shape->rank == 1 && (has_names(record) || record_is_frame(record));

    if (record_copy(&writer->first, record) < 0)
        return -1;
    /* An open vector may be live, and is printed at once unless nobody can be watching. */
    writer->holding =
        shape->rank == 1 && (record->open ? is_row || writer->sink.output->hidden : !is_row);
    writer->width = shape->rank == 2 || is_row ? shape->dims[shape->rank - 1] : 1;
    return has_names(record) ? write_header(writer) : 0;
}

static int require_fit(const struct writer *writer, const struct record *record)
{
    if (has_names(record) != has_names(&writer->first))
        return fail("found records with and without column names, but the output is one table");
    if ((record->shape.rank == 2 ? record_require_appendable(record, &writer->first)
                                 : record_require_alike(record, &writer->first, 0)) < 0)
        return fail_within("the output is one table (%%d in its name gives a file a record)");
    return 0;
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    const struct record *record = &sink->record;

    if (record_require_array(record) < 0 || text_columns_load(&writer->text_columns, record) < 0)
        return -1;
    if (record->shape.rank > 2)
        return fail("found %s, but a table has two axes: use tcat --reshape or tslice",
                    record_phrase(record).text);
    if (writer->records == 0)
        return begin_first(writer, record);
    if (require_fit(writer, record) < 0)
        return -1;
    if (record->shape.rank != 1)
        return 0;
    if (writer->holding)
        return print_held(writer, size_max(writer->first.shape.dims[0], 1));
    if (writer->width != writer->first.shape.dims[0] && writer->first.shape.dims[0] > 0)
        return fail("found a second vector, but the first has been written as a column: join them "
                    "with tcat --concat or --stack");
    return 0;
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;

    if (!writer->holding && writer->width == 0)
        return require_fit(writer, &sink->record) < 0 ? -1 : fail("found rows of unequal length");
    return writer->holding ? hold(writer, piece) : print_piece(writer, piece);
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (writer->records++ > 0)
        return require_fit(writer, &sink->record);
    writer->first.open = false;
    writer->first.shape = sink->record.shape;
    if (writer->holding && record_is_frame(&sink->record))
        return print_held(writer, size_max(sink->record.shape.dims[0], 1));
    return 0;
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    return writer->holding ? print_held(writer, 1) : 0;
}

static void release(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    for (size_t i = 0; writer->jobs && i < writer->job_count; i++) {
        buffer_free(&writer->jobs[i].elements);
        buffer_free(&writer->jobs[i].widened);
        buffer_free(&writer->jobs[i].text);
    }
    free(writer->jobs);
    pool_free(writer->pool);
    record_free(&writer->first);
    text_columns_free(&writer->text_columns);
    buffer_free(&writer->held);
    spill_free(&writer->spill);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;
    unsigned threads = options->threads ? options->threads : 1;

    writer->delimiter = format == &format_tsv ? '\t' : ',';
    writer->job_count = (size_t)threads * PIPELINE_SLOTS_PER_WORKER;
    writer->jobs = allocate(writer->job_count, sizeof *writer->jobs);
    writer->pool = writer->jobs ? pool_new(threads) : NULL;
    return writer->pool ? 0 : -1;
}

const struct writer_ops csv_writer = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release,
    .sink.takes_input = true,
    .sink.accepted = CONTENT_TEXT,
    .size = sizeof(struct writer),
    .open = open_writer,
};
