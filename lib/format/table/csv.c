/* Reads tables in text, a block of lines at a time: see tensorutils-tables(7). */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/charconv.h"
#include "base/text.h"
#include "format/table/csv_layout.h"
#include "format/table/csv_number.h"
#include "format/table/csv_write.h"

/* How far to look for a number that proves the decimal mark. */
#define MARK_LOOK_AHEAD MIB

/* Each cell of a text column is compared with all earlier texts. */
enum {
    MOST_TEXTS = 4096
};

struct reader {
    struct source source;
    const struct read_options *options;
    enum dtype dtype; /* f64, i64 or u64 */
    struct csv_text text;
    struct layout layout;
    struct notation notation;

    size_t at;     /* of the next line in the text */
    uint64_t line; /* its number */
    struct buffer values;
    uint64_t empty_line; /* the first that may be a row, or 0 */
    bool has_rows;
    bool warned_of_empty;
    bool ends_in_total;

    /* A record lists its texts before its rows, so rows with a new text begin a new record. */
    struct names texts;
    size_t listed_texts;
    bool holds_values; /* that have not been given yet */
};

/* Besides -1. */
enum {
    PARSED_ROW,
    PARSED_NO_ROW,
    PARSE_AGAIN, /* more text has been read */
};

/* Reads a number that needs no checks, and returns where it ends; or returns NULL. */
static inline const char *scan_value(const struct reader *reader, const char *text, char mark,
                                     union table_value *value)
{
    if (reader->dtype != DTYPE_F64)
        return integer_scan(text, reader->dtype, &value->integer);

    const char *end =
        charconv_scan_f64(text, csv_text_at(&reader->text, reader->text.whole), mark, &value->real);
    if (!end || fabs(value->real) < 0x1p53)
        return end;
    return isfinite(value->real) && memchr(text, mark, (size_t)(end - text)) ? end : NULL;
}

/* The fast path, for bare numbers and skipped cells without quotes. Returns the next line, or NULL
 * for any other row. */
static const char *parse_plain_row(const struct reader *reader, const char *at,
                                   union table_value *row)
{
    const size_t *places = reader->layout.columns.places;
    char delimiter = reader->layout.delimiter;
    char mark = reader->notation.mark;

    if (!mark || mark == delimiter)
        mark = '\r'; /* which no number has */
    for (size_t left = reader->layout.width;; left--, at++, places++) {
        while (*at == ' ')
            at++;
        if (*places != COLUMN_SKIPPED) {
            at = scan_value(reader, at, mark, &row[*places]);
        } else {
            while (*at != delimiter && *at != '\n' && *at != '"' && *at != '\t')
                at++;
        }
        if (!at || *at != (left > 1 ? delimiter : '\n'))
            return NULL;
        if (left == 1)
            return at + 1;
    }
}

/* The decimal mark that the first number to prove one has, from the current line on; or 0. */
static char find_proven_mark(const struct reader *reader)
{
    const struct layout *layout = &reader->layout;
    const char *at = csv_text_at(&reader->text, reader->at);
    const char *end = csv_text_at(&reader->text, reader->text.whole);
    const char *limit = at + size_min((size_t)(end - at), MARK_LOOK_AHEAD);

    while (at < limit) {
        struct cells cells = {at, end, layout->delimiter,
                              .ended = csv_line_kind(at, reader->text.options) != LINE_CELLS};
        struct cell cell;

        for (size_t column = 0; cells_next(&cells, &cell); column++) {
            if (column > 0 && !cells_cut_comment(&cells, &cell))
                break;
            if (layout_reads(layout, column) && !layout_is_text(layout, column) &&
                cell_proven_mark(&cell, layout->delimiter))
                return cell_proven_mark(&cell, layout->delimiter);
        }
        if (cells.unclosed)
            break;
        at = cells.at > at ? cells.at : csv_next_line(at);
    }
    return 0;
}

/* For the first cell with a point or a comma. Without proof, the mark is a comma between
 * semicolons, and a point elsewhere. */
static int choose_mark(struct reader *reader, const struct cell *cell, size_t column)
{
    struct phrase found = text_quote(cell->text, cell->size);
    bool has_comma = memchr(cell->text, ',', cell->size);
    char mark = cell_proven_mark(cell, reader->layout.delimiter);

    if (!mark && !find_proven_mark(reader) &&
        csv_text_look_ahead(&reader->text, reader->at + MARK_LOOK_AHEAD) < 0)
        return -1;
    mark = (char)(mark ? mark : find_proven_mark(reader));
    if (!mark && has_comma != (reader->layout.delimiter == ';'))
        return fail("line %" PRIu64 ", column %zu: found %s, and no number that tells whether its "
                    "%s is a decimal mark or separates thousands: give --decimal . or --decimal ,",
                    reader->line, column + 1, found.text, has_comma ? "comma" : "point");
    reader->notation = (struct notation){(char)(mark ? mark : has_comma ? ',' : '.'), mark != 0};
    return PARSE_AGAIN;
}

/* Puts the line and the column before the last error, and if `is_skippable` the options after it.
 * Bytes that are not text are the likelier cause, and replace it. */
static int fail_in_line(const struct reader *reader, size_t column, const char *name,
                        bool is_skippable)
{
    const struct layout *layout = &reader->layout;
    const char *line = csv_text_at(&reader->text, reader->at);
    bool is_named = name && *name;
    bool may_be_header = reader->line == layout->width_line;
    struct error cause = *error_last();

    if (csv_text_require_utf8(&reader->text, reader->at,
                              reader->at + (size_t)(csv_next_line(line) - line), reader->line) < 0)
        return -1;
    error_set(cause.kind, "line %" PRIu64 ", column %zu%s%.100s%s: %s", reader->line, column + 1,
              is_named ? " (" : "", is_named ? name : "", is_named ? ")" : "", cause.text);
    if (!is_skippable)
        return -1;
    cause = *error_last();
    return fail("%s; --skip-lines %" PRIu64 "-%" PRIu64 " skips the line%s%s", cause.text,
                reader->line, reader->line, may_be_header ? "; --header yes reads it as names" : "",
                layout->width == 1 ? "; --delimiter sets what separates cells" : "");
}

static int fail_ragged(const struct reader *reader, size_t count)
{
    const struct layout *layout = &reader->layout;
    bool is_first = layout->names.count > 0 && !reader->has_rows;
    const char *advice = "";
    char title[80] = "";

    if (is_first)
        snprintf(title, sizeof title, "; if that line is a title, give --skip-lines %" PRIu64,
                 layout->width_line);
    if (layout->is_trimmed && count > layout->width)
        advice = "; an empty cell at the end of that line was taken for no column: fill it in";
    else if (layout->width == 1 && count == 2 && layout->delimiter == ',')
        advice =
            "; if this is a decimal comma, give --decimal , or begin the file with a line sep=;";
    else if (is_first && count == layout->width + 1)
        advice = "; if the first column has row names, give --columns 2-";
    error_set(ERROR_DATA, "found %zu cell%s, expected %zu as in line %" PRIu64 "%s%s", count,
              count == 1 ? "" : "s", layout->width, layout->width_line, title, advice);
    return fail_in_line(reader, size_min(count, layout->width), NULL, true);
}

/* The next cell of a row. A comment may begin in the last one, or after it. */
static bool next_cell(const struct layout *layout, struct cells *cells, size_t column,
                      struct cell *cell)
{
    if (!cells_next(cells, cell))
        return false;
    if (column + 1 < layout->width ||
        (column < layout->width && *cell->text == '#' && (column == 0 || cell->text[1] != ' ')))
        return true;
    return cells_cut_comment(cells, cell);
}

static int parse_text(struct reader *reader, const struct cell *cell, size_t column,
                      union table_value *value)
{
    size_t index;

    if (names_intern(&reader->texts, cell, &index) < 0)
        return -1;
    value->real = (double)index;
    if (index < MOST_TEXTS)
        return PARSED_ROW;
    error_set(ERROR_DATA, "found more than %d different texts", MOST_TEXTS);
    return fail_in_line(reader, column, names_at(&reader->layout.names, column), false);
}

static int parse_cell(struct reader *reader, const struct cell *cell, size_t column,
                      union table_value *row)
{
    const struct layout *layout = &reader->layout;
    char mark = reader->notation.mark;

    if (!layout_reads(layout, column)) {
        if (cell->quoted || !memchr(cell->text, '\n', cell->size))
            return PARSED_ROW;
        error_set(ERROR_DATA, "found a quote that is closed only inside a later line");
        return fail_in_line(reader, column, names_at(&layout->names, column), false);
    }

    union table_value *value = &row[layout->columns.places[column]];
    if (layout_is_text(layout, column))
        return parse_text(reader, cell, column, value);
    if (scan_value(reader, cell->text, (char)(mark ? mark : '\r'), value) ==
        cell->text + cell->size)
        return PARSED_ROW;
    if (!mark && cell_has_mark(cell, layout->delimiter))
        return choose_mark(reader, cell, column);
    if (cell_value(cell, layout->delimiter, reader->notation, reader->dtype, value) == 0)
        return PARSED_ROW;
    return fail_in_line(reader, column, names_at(&layout->names, column),
                        cell_kind(cell, layout->delimiter) == CELL_TEXT);
}

/* The cells are counted first, since a wrong number of them explains any that cannot be read. */
static int parse_row(struct reader *reader, struct cells *cells, union table_value *row)
{
    const struct layout *layout = &reader->layout;
    struct cells again = *cells;
    struct cell cell;
    size_t count = 0;
    int status = PARSED_ROW;

    for (size_t column = 0; next_cell(layout, cells, column, &cell); column++)
        count = column < layout->width || cell.size > 0 ? column + 1 : count;
    if (cells->unclosed)
        return csv_text_read_quoted(&reader->text, reader->at, reader->line) < 0 ? -1 : PARSE_AGAIN;
    if (count != layout->width)
        return fail_ragged(reader, count);
    for (size_t i = 0; status == PARSED_ROW && i < count && next_cell(layout, &again, i, &cell);
         i++)
        status = parse_cell(reader, &cell, i, row);
    return status;
}

/* By default the line is only remembered, since the result depends on whether rows follow. */
static int parse_empty_row(struct reader *reader, const char *line, union table_value *row)
{
    enum table_empty_rows choice = reader->text.options->empty_rows;

    if (!layout_empty_may_be_row(&reader->layout, line))
        return PARSED_NO_ROW;
    if (choice == EMPTY_ROWS_AUTO && reader->empty_line == 0)
        reader->empty_line = reader->line;
    if (choice != EMPTY_ROWS_NAN)
        return PARSED_NO_ROW;
    for (size_t column = 0; column < reader->layout.width; column++) {
        if (parse_cell(reader, &(struct cell){csv_next_line(line) - 1}, column, row) < 0)
            return -1;
    }
    return PARSED_ROW;
}

static struct phrase quote_line(const char *line)
{
    return text_quote(line, (size_t)(csv_next_line(line) - 1 - line));
}

/* Parses the current line, of any kind. *next is the line after it. */
static int parse_line(struct reader *reader, union table_value *row, const char **next)
{
    const struct layout *layout = &reader->layout;
    const struct buffer *header = &layout->header;
    const char *line = csv_text_at(&reader->text, reader->at);
    const char *end = csv_text_at(&reader->text, reader->text.whole);

    /* The header is repeated where files have been joined by cat. */
    if (header->size > 0 && *line == (char)*header->data && header->size <= (size_t)(end - line) &&
        memcmp(line, header->data, header->size) == 0) {
        *next = line + header->size;
        if (!layout->header_is_numeric)
            return PARSED_NO_ROW;
        return fail("line %" PRIu64 ": found %s, which may be the header again or a row; "
                    "--skip-lines %" PRIu64 "-%" PRIu64 " skips the line",
                    reader->line, quote_line(line).text, reader->line, reader->line);
    }

    bool begins_with_number = !reader->text.options->comment && layout_reads(layout, 0);
    if (!layout_has_text(layout) &&
        (begins_with_number || csv_line_kind(line, reader->text.options) == LINE_CELLS) &&
        (*next = parse_plain_row(reader, line, row)))
        return PARSED_ROW;

    enum line_kind kind = csv_line_kind(line, reader->text.options);
    const char *mark = line + strspn(line, " \t");
    *next = csv_next_line(line);
    if (kind == LINE_EMPTY)
        return parse_empty_row(reader, line, row);
    if (kind == LINE_COMMENT && layout_comment_may_be_row(layout, line, false))
        return fail("line %" PRIu64 ", column 1: found %s, which may be a comment or a row: "
                    "--comment '%.*s' skips such lines, and --comment '' reads them",
                    reader->line, quote_line(line).text, *mark == '/' ? 2 : 1, mark);
    if (kind != LINE_CELLS)
        return PARSED_NO_ROW;

    struct cells cells = {line, end, layout->delimiter};
    int status = parse_row(reader, &cells, row);
    *next = cells.at;
    return status;
}

/* For a row below an empty line that may be one too: without that, it would move up. */
static int report_empty_line(struct reader *reader)
{
    if (!layout_is_one_cell(&reader->layout))
        return fail("line %" PRIu64 ": found only empty cells, which may be a row or not: "
                    "--empty-rows skip skips such lines, and --empty-rows nan reads them",
                    reader->empty_line);
    reader->warned_of_empty = true;
    warning("%s: line %" PRIu64 ": took this empty line, and any like it, for no row; "
            "--empty-rows nan reads them as missing values",
            reader->source.name, reader->empty_line);
    return 0;
}

static bool is_total(const struct reader *reader, const char *line)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum", NULL};
    struct cells cells = {line, csv_next_line(line), reader->layout.delimiter};

    for (struct cell cell; cells_next(&cells, &cell);) {
        if (cell_is_one_of(&cell, labels))
            return true;
    }
    return false;
}

/* Parses all the whole lines that have been read, or else reads more. */
static int parse_block(struct reader *reader)
{
    struct csv_text *text = &reader->text;
    struct buffer *values = &reader->values;
    size_t row_size = reader->layout.columns.count * sizeof(union table_value);
    size_t last_row = 0;

    if (reader->at == text->whole && csv_text_read(text) < 0)
        return -1;

    /* A quoted cell may read on, so the end is fixed first, which bounds the memory. */
    for (size_t end = text->whole; reader->at < end;) {
        const char *next;

        if (values->capacity - values->size < row_size &&
            buffer_reserve(values, values->size + row_size) < 0)
            return -1;

        int status = parse_line(reader, (void *)(values->data + values->size), &next);
        if (status < 0)
            return -1;
        if (status == PARSE_AGAIN)
            continue;
        if (status == PARSED_ROW) {
            if (reader->empty_line > 0 && !reader->warned_of_empty && report_empty_line(reader) < 0)
                return -1;
            values->size += row_size;
            last_row = reader->at;
            reader->has_rows = true;
        }

        const char *line = csv_text_at(text, reader->at);
        reader->line += csv_text_count_lines(line, (size_t)(next - line));
        reader->at += (size_t)(next - line);
    }
    if (values->size > 0)
        reader->ends_in_total = is_total(reader, csv_text_at(text, last_row));
    csv_text_drop(text, reader->at);
    reader->at = 0;
    return 0;
}

/* The options that an error names do not reach a file that is a tool's parameter. */
static int add_advice(const struct reader *reader)
{
    struct error cause = *error_last();

    if (!reader->options->table.from_command_line && strstr(cause.text, " --"))
        error_set(cause.kind, "%s (this file takes no options here: pass it through tcat)",
                  cause.text);
    return -1;
}

static void warn_of_last_lines(const struct reader *reader)
{
    if (reader->ends_in_total)
        warning("%s: the last row is labelled as a total, but was read like the others; "
                "tslice :-1 leaves it out",
                reader->source.name);
    if (reader->empty_line > 0 && !layout_is_one_cell(&reader->layout))
        warning("%s: line %" PRIu64 ": took the empty cells below the last row for no rows; "
                "--empty-rows nan reads them as missing values",
                reader->source.name, reader->empty_line);
}

/* Leaves no values only at the end. */
static int fetch_values(struct reader *reader)
{
    if (reader->holds_values)
        return 0;
    reader->values.size = 0;
    while (reader->values.size == 0 && !(reader->text.ended && reader->text.whole == 0)) {
        if (parse_block(reader) < 0 && add_advice(reader) < 0)
            return fail_at("%s", reader->source.name);
    }
    reader->holds_values = reader->values.size > 0;
    return 0;
}

static int list_texts(struct reader *reader, struct tags *tags)
{
    const struct layout *layout = &reader->layout;
    const size_t columns[] = {layout->text_column, layout->label_column};
    int64_t places[COUNT_OF(columns)];
    size_t count = 0;

    for (size_t place = 0; place < layout->columns.count; place++) {
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            if (columns[i] != COLUMN_SKIPPED && layout->columns.places[columns[i]] == place)
                places[count++] = (int64_t)place;
        }
    }
    if (fetch_values(reader) < 0 ||
        tags_set(tags, "text-columns", TAG_INTEGERS, places, count * sizeof *places) < 0)
        return -1;
    reader->listed_texts = reader->texts.count;
    return tags_set(tags, "text-list", TAG_TEXTS, reader->texts.texts.data,
                    reader->texts.texts.size);
}

static int read_layout(struct reader *reader)
{
    if (csv_text_open(&reader->text, reader->source.input, &reader->options->table) < 0 ||
        layout_read(&reader->layout, &reader->text, reader->options->columns, &reader->at) < 0)
        return add_advice(reader);
    reader->line = 1 + csv_text_count_lines(csv_text_at(&reader->text, 0), reader->at);
    return 0;
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    const struct selection *columns = &reader->layout.columns;
    struct record *record = &source->record;

    *item = source->records == 0 || reader->holds_values ? ITEM_RECORD : ITEM_END;
    if (*item == ITEM_END) {
        warn_of_last_lines(reader);
        return 0;
    }
    if (source->records == 0 && read_layout(reader) < 0)
        return -1;
    record->dtype = reader->dtype;
    record->open = true;
    record->shape.rank = columns->count > 1 || columns->names.count > 0 ? 2 : 1;
    record->shape.dims[1] = record->shape.rank == 2 ? columns->count : 0;
    if (columns->names.count == 0)
        return 0;
    if (layout_has_text(&reader->layout) && list_texts(reader, &record->tags) < 0)
        return -1;
    return tags_set(&record->tags, "columns", TAG_TEXTS, columns->names.texts.data,
                    columns->names.texts.size);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;

    if (fetch_values(reader) < 0)
        return -1;
    reader->holds_values &= reader->texts.count > reader->listed_texts;
    *piece = piece_of_memory(reader->values.data, reader->holds_values ? 0 : reader->values.size);
    piece->input = source->input;
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    buffer_free(&reader->values);
    buffer_free(&reader->texts.texts);
    layout_free(&reader->layout);
    csv_text_close(&reader->text);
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

    if (!reader)
        return NULL;
    reader->options = options;
    reader->dtype = is_exact ? options->table_dtype : DTYPE_F64;
    reader->notation = notations[options->table.decimal];
    return &reader->source;
}

const struct format format_csv = {
    .name = "csv",
    .is_text = true,
    .can_append = true,
    .reader = new_reader,
    .writer = &csv_writer,
};

const struct format format_tsv = {
    .name = "tsv",
    .extensions = {"tab"},
    .is_text = true,
    .can_append = true,
    .reader = new_reader,
    .writer = &csv_writer,
};
