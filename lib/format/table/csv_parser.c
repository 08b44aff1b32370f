#include "format/table/csv_parser.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/charconv.h"
#include "base/text.h"

/* How far to look for a number that proves the decimal mark. */
#define MARK_LOOK_AHEAD MIB

/* Each cell of a text column is compared with all earlier texts. */
enum {
    MOST_TEXTS = 4096
};

/* Besides -1. */
enum {
    PARSED_ROW,
    PARSED_NO_ROW,
    PARSE_AGAIN, /* more text has been read */
};

/* Reads a number that needs no checks, and returns where it ends; or returns NULL. */
static inline const char *scan_value(const struct csv_parser *parser, const char *text, char mark,
                                     union table_value *value)
{
    if (parser->dtype != DTYPE_F64)
        return integer_scan(text, parser->dtype, &value->integer);

    const char *end =
        charconv_scan_f64(text, csv_text_at(&parser->text, parser->text.whole), mark, &value->real);
    if (!end || fabs(value->real) < 0x1p53)
        return end;
    return isfinite(value->real) && memchr(text, mark, (size_t)(end - text)) ? end : NULL;
}

/* The fast path, for bare numbers and skipped cells without quotes. Returns the next line, or NULL
 * for any other row. */
static const char *parse_plain_row(const struct csv_parser *parser, const char *at,
                                   union table_value *row)
{
    const size_t *places = parser->layout.columns.places;
    char delimiter = parser->layout.delimiter;
    char mark = parser->notation.mark;

    if (!mark || mark == delimiter)
        mark = '\r'; /* which no number has */
    for (size_t left = parser->layout.width;; left--, at++, places++) {
        while (*at == ' ')
            at++;
        if (*places != COLUMN_SKIPPED) {
            at = scan_value(parser, at, mark, &row[*places]);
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
static char find_proven_mark(const struct csv_parser *parser)
{
    const struct layout *layout = &parser->layout;
    const char *at = csv_text_at(&parser->text, parser->at);
    const char *end = csv_text_at(&parser->text, parser->text.whole);
    const char *limit = at + size_min((size_t)(end - at), MARK_LOOK_AHEAD);

    while (at < limit) {
        struct cells cells = {at, end, layout->delimiter,
                              .ended = csv_line_kind(at, parser->text.options) != LINE_CELLS};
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
static int choose_mark(struct csv_parser *parser, const struct cell *cell, size_t column)
{
    struct phrase found = text_quote(cell->text, cell->size);
    bool has_comma = memchr(cell->text, ',', cell->size);
    char mark = cell_proven_mark(cell, parser->layout.delimiter);

    if (!mark && !find_proven_mark(parser) &&
        csv_text_look_ahead(&parser->text, parser->at + MARK_LOOK_AHEAD) < 0)
        return -1;
    mark = (char)(mark ? mark : find_proven_mark(parser));
    if (!mark && has_comma != (parser->layout.delimiter == ';'))
        return fail("line %" PRIu64 ", column %zu: found %s, and no number that tells whether its "
                    "%s is a decimal mark or separates thousands: give --decimal . or --decimal ,",
                    parser->line, column + 1, found.text, has_comma ? "comma" : "point");
    parser->notation = (struct notation){(char)(mark ? mark : has_comma ? ',' : '.'), mark != 0};
    return PARSE_AGAIN;
}

/* Puts the line and the column before the last error, and if `is_skippable` the options after it.
 * Bytes that are not text are the likelier cause, and replace it. */
static int fail_in_line(const struct csv_parser *parser, size_t column, const char *name,
                        bool is_skippable)
{
    const struct layout *layout = &parser->layout;
    const char *line = csv_text_at(&parser->text, parser->at);
    bool is_named = name && *name;
    bool may_be_header = parser->line == layout->width_line;
    struct error cause = *error_last();

    if (csv_text_require_utf8(&parser->text, parser->at,
                              parser->at + (size_t)(csv_next_line(line) - line), parser->line) < 0)
        return -1;
    error_set(cause.kind, "line %" PRIu64 ", column %zu%s%.100s%s: %s", parser->line, column + 1,
              is_named ? " (" : "", is_named ? name : "", is_named ? ")" : "", cause.text);
    if (!is_skippable)
        return -1;
    cause = *error_last();
    return fail("%s; --skip-lines %" PRIu64 "-%" PRIu64 " skips the line%s%s", cause.text,
                parser->line, parser->line, may_be_header ? "; --header yes reads it as names" : "",
                layout->width == 1 ? "; --delimiter sets what separates cells" : "");
}

static int fail_ragged(const struct csv_parser *parser, size_t count)
{
    const struct layout *layout = &parser->layout;
    bool is_first = layout->names.count > 0 && !parser->has_rows;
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
    return fail_in_line(parser, size_min(count, layout->width), NULL, true);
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

static int parse_text(struct csv_parser *parser, const struct cell *cell, size_t column,
                      union table_value *value)
{
    size_t index;

    if (names_intern(&parser->texts, cell, &index) < 0)
        return -1;
    value->real = (double)index;
    if (index < MOST_TEXTS)
        return PARSED_ROW;
    error_set(ERROR_DATA, "found more than %d different texts", MOST_TEXTS);
    return fail_in_line(parser, column, names_at(&parser->layout.names, column), false);
}

static int parse_cell(struct csv_parser *parser, const struct cell *cell, size_t column,
                      union table_value *row)
{
    const struct layout *layout = &parser->layout;
    char mark = parser->notation.mark;

    if (!layout_reads(layout, column)) {
        if (cell->quoted || !memchr(cell->text, '\n', cell->size))
            return PARSED_ROW;
        error_set(ERROR_DATA, "found a quote that is closed only inside a later line");
        return fail_in_line(parser, column, names_at(&layout->names, column), false);
    }

    union table_value *value = &row[layout->columns.places[column]];
    if (layout_is_text(layout, column))
        return parse_text(parser, cell, column, value);
    if (scan_value(parser, cell->text, (char)(mark ? mark : '\r'), value) ==
        cell->text + cell->size)
        return PARSED_ROW;
    if (!mark && cell_has_mark(cell, layout->delimiter))
        return choose_mark(parser, cell, column);
    if (cell_value(cell, layout->delimiter, parser->notation, parser->dtype, value) == 0)
        return PARSED_ROW;
    return fail_in_line(parser, column, names_at(&layout->names, column),
                        cell_kind(cell, layout->delimiter) == CELL_TEXT);
}

/* The cells are counted first, since a wrong number of them explains any that cannot be read. */
static int parse_row(struct csv_parser *parser, struct cells *cells, union table_value *row)
{
    const struct layout *layout = &parser->layout;
    struct cells again = *cells;
    struct cell cell;
    size_t count = 0;
    int status = PARSED_ROW;

    for (size_t column = 0; next_cell(layout, cells, column, &cell); column++)
        count = column < layout->width || cell.size > 0 ? column + 1 : count;
    if (cells->unclosed)
        return csv_text_read_quoted(&parser->text, parser->at, parser->line) < 0 ? -1 : PARSE_AGAIN;
    if (count != layout->width)
        return fail_ragged(parser, count);
    for (size_t i = 0; status == PARSED_ROW && i < count && next_cell(layout, &again, i, &cell);
         i++)
        status = parse_cell(parser, &cell, i, row);
    return status;
}

/* By default the line is only remembered, since the result depends on whether rows follow. */
static int parse_empty_row(struct csv_parser *parser, const char *line, union table_value *row)
{
    enum table_empty_rows choice = parser->text.options->empty_rows;

    if (!layout_empty_may_be_row(&parser->layout, line))
        return PARSED_NO_ROW;
    if (choice == EMPTY_ROWS_AUTO && parser->empty_line == 0)
        parser->empty_line = parser->line;
    if (choice != EMPTY_ROWS_NAN)
        return PARSED_NO_ROW;
    for (size_t column = 0; column < parser->layout.width; column++) {
        if (parse_cell(parser, &(struct cell){csv_next_line(line) - 1}, column, row) < 0)
            return -1;
    }
    return PARSED_ROW;
}

static struct phrase quote_line(const char *line)
{
    return text_quote(line, (size_t)(csv_next_line(line) - 1 - line));
}

/* Parses the current line, of any kind. *next is the line after it. */
static int parse_line(struct csv_parser *parser, union table_value *row, const char **next)
{
    const struct layout *layout = &parser->layout;
    const struct buffer *header = &layout->header;
    const char *line = csv_text_at(&parser->text, parser->at);
    const char *end = csv_text_at(&parser->text, parser->text.whole);

    /* The header is repeated where files have been joined by cat. */
    if (header->size > 0 && *line == (char)*header->data && header->size <= (size_t)(end - line) &&
        memcmp(line, header->data, header->size) == 0) {
        *next = line + header->size;
        if (!layout->header_is_numeric)
            return PARSED_NO_ROW;
        return fail("line %" PRIu64 ": found %s, which may be the header again or a row; "
                    "--skip-lines %" PRIu64 "-%" PRIu64 " skips the line",
                    parser->line, quote_line(line).text, parser->line, parser->line);
    }

    bool begins_with_number = !parser->text.options->comment && layout_reads(layout, 0);
    if (!layout_has_text(layout) &&
        (begins_with_number || csv_line_kind(line, parser->text.options) == LINE_CELLS) &&
        (*next = parse_plain_row(parser, line, row)))
        return PARSED_ROW;

    enum line_kind kind = csv_line_kind(line, parser->text.options);
    const char *mark = line + strspn(line, " \t");
    *next = csv_next_line(line);
    if (kind == LINE_EMPTY)
        return parse_empty_row(parser, line, row);
    if (kind == LINE_COMMENT && layout_comment_may_be_row(layout, line, false))
        return fail("line %" PRIu64 ", column 1: found %s, which may be a comment or a row: "
                    "--comment '%.*s' skips such lines, and --comment '' reads them",
                    parser->line, quote_line(line).text, *mark == '/' ? 2 : 1, mark);
    if (kind != LINE_CELLS)
        return PARSED_NO_ROW;

    struct cells cells = {line, end, layout->delimiter};
    int status = parse_row(parser, &cells, row);
    *next = cells.at;
    return status;
}

/* For a row below an empty line that may be one too: without that, it would move up. */
static int report_empty_line(struct csv_parser *parser)
{
    if (!layout_is_one_cell(&parser->layout))
        return fail("line %" PRIu64 ": found only empty cells, which may be a row or not: "
                    "--empty-rows skip skips such lines, and --empty-rows nan reads them",
                    parser->empty_line);
    parser->warned_of_empty = true;
    warning("%s: line %" PRIu64 ": took this empty line, and any like it, for no row; "
            "--empty-rows nan reads them as missing values",
            parser->name, parser->empty_line);
    return 0;
}

static bool is_total(const struct csv_parser *parser, const char *line)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum", NULL};
    struct cells cells = {line, csv_next_line(line), parser->layout.delimiter};

    for (struct cell cell; cells_next(&cells, &cell);) {
        if (cell_is_one_of(&cell, labels))
            return true;
    }
    return false;
}

int csv_parse_block(struct csv_parser *parser)
{
    struct csv_text *text = &parser->text;
    struct buffer *values = &parser->values;
    size_t row_size = parser->layout.columns.count * sizeof(union table_value);
    size_t last_row = 0;

    if (parser->at == text->whole && csv_text_read(text) < 0)
        return -1;

    /* A quoted cell may read on, so the end is fixed first, which bounds the memory. */
    for (size_t end = text->whole; parser->at < end;) {
        const char *next;

        if (values->capacity - values->size < row_size &&
            buffer_reserve(values, values->size + row_size) < 0)
            return -1;

        int status = parse_line(parser, (void *)(values->data + values->size), &next);
        if (status < 0)
            return -1;
        if (status == PARSE_AGAIN)
            continue;
        if (status == PARSED_ROW) {
            if (parser->empty_line > 0 && !parser->warned_of_empty && report_empty_line(parser) < 0)
                return -1;
            values->size += row_size;
            last_row = parser->at;
            parser->has_rows = true;
        }

        const char *line = csv_text_at(text, parser->at);
        parser->line += csv_text_count_lines(line, (size_t)(next - line));
        parser->at += (size_t)(next - line);
    }
    if (values->size > 0)
        parser->ends_in_total = is_total(parser, csv_text_at(text, last_row));
    csv_text_drop(text, parser->at);
    parser->at = 0;
    return 0;
}

void csv_parser_warn_of_last_lines(const struct csv_parser *parser)
{
    if (parser->ends_in_total)
        warning("%s: the last row is labelled as a total, but was read like the others; "
                "tslice :-1 leaves it out",
                parser->name);
    if (parser->empty_line > 0 && !layout_is_one_cell(&parser->layout))
        warning("%s: line %" PRIu64 ": took the empty cells below the last row for no rows; "
                "--empty-rows nan reads them as missing values",
                parser->name, parser->empty_line);
}

void csv_parser_free(struct csv_parser *parser)
{
    buffer_free(&parser->values);
    buffer_free(&parser->texts.texts);
    layout_free(&parser->layout);
    csv_text_close(&parser->text);
}
