/* Tables in text: see tensorutils-tables(7). The rows are read in batches of what has come, and a
 * large batch is cut at line ends for several threads. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "format/table/csv_doubt.h"
#include "format/table/csv_rows.h"
#include "format/table/csv_write.h"

/* Text for one task. With its values it stays in the level 2 cache. */
#define STRETCH_SIZE (128 * KIB)

enum {
    STRETCHES_PER_THREAD = 4,
    MOST_THREADS = 16,
};

/* How far to look for the end of a quoted cell, and for a number that proves the decimal mark. */
#define LOOK_AHEAD MIB

struct reader {
    struct source source;
    const char *columns;
    struct pool *pool;
    struct csv_text text;
    struct layout layout;
    uint64_t lines; /* before the text that is held */

    struct rows *stretches;
    size_t capacity;
    size_t count; /* that hold rows of this batch */
    size_t given;
    uint64_t empty_line; /* the first that may be a row, or 0 */
    bool warned_of_empty;
    bool ends_in_total;
    bool starved; /* the text that is held gives no more rows */
};

static int parse_stretch(void *context, size_t index, unsigned worker)
{
    struct reader *reader = context;

    (void)worker;
    rows_parse(&reader->stretches[index], &reader->layout);
    return 0;
}

/* A cut may fall inside quotes. Then the stretch before it says so, and those after are void. */
static size_t cut_stretches(struct reader *reader, size_t most)
{
    const char *at = csv_text_at(&reader->text, 0);
    const char *end = at + reader->text.whole;
    size_t count = 0;

    for (; at < end; at = reader->stretches[count++].end) {
        struct rows *rows = &reader->stretches[count];
        bool is_last = count + 1 == most || (size_t)(end - at) <= STRETCH_SIZE;

        rows->at = at;
        rows->end = is_last ? end : (const char *)rawmemchr(at + STRETCH_SIZE - 1, '\n') + 1;
    }
    return count;
}

/* The mark that is proved by the lines that are held and begin within LOOK_AHEAD, or 0. */
static char proven_mark(const struct reader *reader)
{
    const char *at = csv_text_at(&reader->text, 0);
    const char *last = at + size_min(reader->text.whole, LOOK_AHEAD) - 1;

    return rows_proven_mark(at, (const char *)rawmemchr(last, '\n') + 1, &reader->layout);
}

static int seek_mark(struct reader *reader)
{
    struct notation *notation = &reader->layout.notation;

    notation->mark = proven_mark(reader);
    if (!notation->mark) {
        if (csv_text_look_ahead(&reader->text, LOOK_AHEAD) < 0)
            return -1;
        notation->mark = proven_mark(reader);
    }
    notation->certain = notation->mark != 0;
    return 0;
}

/* Drops the text that has been `taken`, so that the search begins at the doubtful row. Without
 * proof, a comma is a decimal mark between semicolons, and a point is one elsewhere. */
static int settle_mark(struct reader *reader, const struct rows *rows, size_t taken)
{
    struct layout *layout = &reader->layout;
    struct phrase found = text_quote(rows->doubtful.text, rows->doubtful.size);
    bool has_comma = memchr(rows->doubtful.text, ',', rows->doubtful.size);
    bool semicolons = layout->delimiter == ';';

    csv_text_drop(&reader->text, taken);
    if (seek_mark(reader) < 0)
        return -1;
    if (layout->notation.mark)
        return 0;
    if (has_comma != semicolons)
        return fail("line %" PRIu64 ", column %zu: found %s, and no number that tells whether its "
                    "%s is a decimal mark or sets off thousands: give --decimal . or --decimal ,",
                    reader->lines + 1, rows->column + 1, found.text, has_comma ? "comma" : "point");
    layout->notation.mark = has_comma ? ',' : '.';
    return 0;
}

/* An empty line that may be a row matters most if rows follow, which would move up without it. */
static int judge_empty_line(struct reader *reader, const struct rows *rows)
{
    bool is_followed = rows->last_row != NULL;

    if (reader->empty_line == 0 && rows->empty) {
        reader->empty_line = reader->lines + rows->empty_line + 1;
        is_followed = is_followed && rows->last_row > rows->empty;
    }
    if (reader->empty_line == 0 || !is_followed || reader->warned_of_empty)
        return 0;
    if (!layout_is_one_cell(&reader->layout))
        return fail("line %" PRIu64 ": found only empty cells, which may be a row or not: "
                    "--empty-rows skip skips such lines, and --empty-rows nan reads them",
                    reader->empty_line);
    reader->warned_of_empty = true;
    warning("%s: line %" PRIu64 ": took this empty line, and any like it, for no row; "
            "--empty-rows nan reads them as missing values",
            reader->text.input->name, reader->empty_line);
    return 0;
}

static int fail_at_line(const struct reader *reader, const struct rows *rows)
{
    const char *line_end = rawmemchr(rows->at, '\n');
    uint64_t line = reader->lines + 1;

    if (csv_text_require_plain(rows->at, (size_t)(line_end - rows->at), reader->lines) < 0)
        return -1;
    if (rows->outcome == ROWS_NO_ROW)
        return fail("line %" PRIu64 "%s; --skip-lines %" PRIu64 "-%" PRIu64 " skips the line", line,
                    rows->error.text, line, line);
    error_set(rows->error.kind, "line %" PRIu64 "%s", line, rows->error.text);
    return -1;
}

/* Parses the text that is held, up to the first line that stops it. */
static int parse_batch(struct reader *reader, size_t most)
{
    struct csv_text *text = &reader->text;
    size_t count = cut_stretches(reader, most);
    const struct rows *rows = NULL;

    if (pool_run(reader->pool, count, parse_stretch, reader) < 0)
        return -1;
    for (reader->count = reader->given = 0; reader->count < count;) {
        rows = &reader->stretches[reader->count++];
        if (judge_empty_line(reader, rows) < 0)
            return -1;
        reader->lines += rows->lines;
        if (rows->last_row)
            reader->ends_in_total = rows_is_total(rows->last_row, &reader->layout);
        if (rows->outcome != ROWS_DONE)
            break;
    }
    reader->starved = true;
    if (!rows)
        return 0;
    if (rows->outcome == ROWS_FAILED || rows->outcome == ROWS_NO_ROW)
        return fail_at_line(reader, rows);

    size_t taken = (size_t)(rows->at - csv_text_at(text, 0));
    bool is_open = rows->outcome == ROWS_UNCLOSED && reader->count == count;
    if (is_open && csv_text_require_complete(rows->at, text->whole - taken) < 0)
        return -1;
    if (is_open && (text->ended || text->whole - taken > LOOK_AHEAD))
        return fail("line %" PRIu64 ": found a quote that is never closed", reader->lines + 1);
    reader->starved = is_open || rows->outcome == ROWS_DONE;
    if (rows->outcome == ROWS_NEEDS_MARK)
        return settle_mark(reader, rows, taken);
    csv_text_drop(text, taken);
    return 0;
}

static bool has_ended(const struct reader *reader)
{
    return reader->text.ended && reader->text.whole == 0;
}

static int next_batch(struct reader *reader)
{
    /* After a cut inside quotes, the rest of the batch is parsed in one stretch. */
    bool was_cut_badly = !reader->starved && reader->count > 0 &&
                         reader->stretches[reader->count - 1].outcome == ROWS_UNCLOSED;

    if (reader->starved && csv_text_read(&reader->text, reader->capacity * STRETCH_SIZE) < 0)
        return -1;
    return parse_batch(reader, was_cut_badly ? 1 : reader->capacity);
}

/* The line of a failed tool may break a row in any way, and is then the better explanation. */
static int explain_failure(const struct reader *reader)
{
    const struct csv_text *text = &reader->text;
    struct error cause = *error_last();

    if (text->buffer.size > 0 &&
        csv_text_require_complete(csv_text_at(text, 0), text->buffer.size) < 0)
        return -1;
    if (!text->options->from_command_line && strstr(cause.text, " --"))
        error_set(cause.kind, "%s (this file takes no options here: pass it through tcat)",
                  cause.text);
    return -1;
}

static void warn_of_last_lines(const struct reader *reader)
{
    const char *name = reader->source.name;

    if (reader->ends_in_total)
        warning("%s: the last row is labelled as a total, but was read like the others; "
                "tslice :-1 leaves it out",
                name);
    if (reader->empty_line > 0 && !layout_is_one_cell(&reader->layout))
        warning("%s: line %" PRIu64 ": took the empty cells below the last row for no rows; "
                "--empty-rows nan reads them as missing values",
                name, reader->empty_line);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    const struct selection *columns = &reader->layout.columns;
    struct record *record = &source->record;

    *item = source->records == 0 ? ITEM_RECORD : ITEM_END;
    if (*item == ITEM_END) {
        warn_of_last_lines(reader);
        return 0;
    }
    if (layout_read(&reader->layout, &reader->text, reader->columns, &reader->lines) < 0)
        return explain_failure(reader);
    record->dtype = reader->layout.dtype;
    record->open = true;
    record->shape.rank = columns->count > 1 || columns->names.count > 0 ? 2 : 1;
    record->shape.dims[1] = record->shape.rank == 2 ? columns->count : 0;
    if (columns->names.count == 0)
        return 0;
    return tags_set(&record->tags, "columns", TAG_TEXTS, columns->names.texts.data,
                    columns->names.texts.size);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;

    while (piece->size == 0 && (reader->given < reader->count || !has_ended(reader))) {
        if (reader->given == reader->count) {
            if (next_batch(reader) < 0 && explain_failure(reader) < 0)
                return fail_at("%s", source->name);
            continue;
        }

        const struct buffer *values = &reader->stretches[reader->given++].values;
        *piece = piece_of_memory(values->data, values->size);
        piece->input = source->input;
    }
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    for (size_t i = 0; reader->stretches && i < reader->capacity; i++)
        buffer_free(&reader->stretches[i].values);
    free(reader->stretches);
    pool_free(reader->pool);
    layout_free(&reader->layout);
    csv_text_free(&reader->text);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    static const struct notation notations[] = {
        [DECIMAL_POINT] = {'.', true},
        [DECIMAL_COMMA] = {',', true},
    };
    bool is_exact = options->table_dtype == DTYPE_I64 || options->table_dtype == DTYPE_U64;
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);
    unsigned threads = (unsigned)size_clamp(options->threads, 1, MOST_THREADS);

    if (!reader)
        return NULL;
    reader->columns = options->columns;
    reader->text.input = input;
    reader->text.options = reader->layout.options = &options->table;
    reader->layout.dtype = is_exact ? options->table_dtype : DTYPE_F64;
    reader->layout.notation = notations[options->table.decimal];
    reader->capacity = threads > 1 ? threads * STRETCHES_PER_THREAD : 1;
    reader->stretches = allocate(reader->capacity, sizeof *reader->stretches);
    reader->pool = reader->stretches ? pool_new(threads) : NULL;
    if (!reader->pool) {
        source_free(&reader->source);
        return NULL;
    }
    return &reader->source;
}

const struct format format_csv = {
    .name = "csv",
    .is_text = true,
    .reader = new_reader,
    .writer = csv_writer,
};

const struct format format_tsv = {
    .name = "tsv",
    .extensions = {"tab"},
    .is_text = true,
    .reader = new_reader,
    .writer = csv_writer,
};
