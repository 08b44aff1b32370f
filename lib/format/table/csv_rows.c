#include "format/table/csv_rows.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/decimal.h"
#include "base/size.h"
#include "base/text.h"
#include "format/table/csv_doubt.h"

static const char *next_line(const char *line)
{
    return (const char *)rawmemchr(line, '\n') + 1;
}

static inline const char *scan_value(const char *text, char mark, enum dtype dtype,
                                     union table_value *value)
{
    return dtype == DTYPE_F64 ? decimal_scan(text, mark, &value->real)
                              : integer_scan(text, mark, dtype, &value->integer);
}

/* What nearly all rows are: bare numbers, and cells without quotes to pass over. Returns the next
 * line, or this one for a row of any other kind. */
static inline const char *parse_plain_row(const char *line, const struct layout *layout, char mark,
                                          enum dtype dtype, union table_value *row)
{
    const size_t *places = layout->columns.places;
    char delimiter = layout->delimiter;
    const char *at = line;

    for (size_t left = layout->width; left > 0; left--, at++, places++) {
        while (*at == ' ')
            at++;
        if (*places != COLUMN_SKIPPED) {
            at = scan_value(at, mark, dtype, &row[*places]);
        } else {
            while (*at != delimiter && *at != '\n' && *at != '"' && *at != '\t')
                at++;
        }
        if (!at || *at != (left > 1 ? delimiter : '\n'))
            return line;
    }
    return at;
}

static enum rows_outcome fail_in_column(const struct layout *layout, size_t column)
{
    const char *name = names_at(&layout->names, column);
    struct error cause = *error_last();

    if (name && *name)
        error_set(ERROR_DATA, ", column %zu (%.100s): %s", column + 1, name, cause.text);
    else
        error_set(ERROR_DATA, ", column %zu: %s", column + 1, cause.text);
    return ROWS_FAILED;
}

static const char *ragged_advice(const struct layout *layout, size_t count)
{
    if (layout->is_trimmed && count > layout->width)
        return "; an empty cell at the end of that line was taken for no column: fill it in";
    if (layout->width == 1 && count == 2 && layout->delimiter == ',')
        return "; if that is a decimal comma, give --decimal , or begin the file with a line sep=;";
    return "";
}

static enum rows_outcome fail_ragged(const struct layout *layout, size_t count)
{
    error_set(ERROR_DATA, ", column %zu: found %zu cell%s, expected %zu as in line %" PRIu64 "%s",
              (count < layout->width ? count : layout->width) + 1, count, count == 1 ? "" : "s",
              layout->width, layout->width_line, ragged_advice(layout, count));
    return ROWS_NO_ROW;
}

/* Ends the line at a comment in or after its last cell. Returns whether the cell is still one. */
static bool cut_comment(struct cells *cells, struct cell *cell, size_t column, size_t width)
{
    const char *mark = cell->quoted ? NULL : memchr(cell->text, '#', cell->size);

    /* It must follow a cell. In place of a value, ######## is one that was too wide to show. */
    if (!mark || (mark == cell->text && column < width && (column == 0 || mark[1] != ' ')) ||
        !csv_line_is_comment(mark, NULL) || !csv_is_blank(mark[-1], cells->delimiter))
        return true;
    cells->at = next_line(mark);
    cells->ended = true;
    while (mark > cell->text && csv_is_blank(mark[-1], CSV_BLANKS))
        mark--;
    cell->size = (size_t)(mark - cell->text);
    return cell->size > 0 || cells->delimiter != CSV_BLANKS;
}

static enum rows_outcome take_cell(struct rows *rows, const struct layout *layout,
                                   const struct cell *cell, size_t column, union table_value *value)
{
    char mark = layout->notation.mark;

    if (mark && scan_value(cell->text, mark, layout->dtype, value) == cell->text + cell->size)
        return ROWS_DONE;
    if (!mark && cell_has_mark(cell, layout->delimiter)) {
        rows->doubtful = *cell;
        rows->column = column;
        return ROWS_NEEDS_MARK;
    }
    if (cell_value(cell, layout->delimiter, layout->notation, layout->dtype, value) == 0)
        return ROWS_DONE;

    enum rows_outcome outcome = fail_in_column(layout, column);
    return cell_kind(cell, layout->delimiter) == CELL_TEXT ? ROWS_NO_ROW : outcome;
}

static enum rows_outcome parse_any_row(struct rows *rows, const struct layout *layout,
                                       struct cells *cells, union table_value *row)
{
    size_t column = 0;
    enum rows_outcome outcome = ROWS_DONE;
    size_t count = 0;

    for (struct cell cell; cells_next(cells, &cell);) {
        if (column + 1 >= layout->width && !cut_comment(cells, &cell, column, layout->width))
            break;
        if (column >= layout->width) {
            column++;
            count = cell.size > 0 ? column : count;
            continue;
        }

        size_t place = layout->columns.places[column];
        if (outcome == ROWS_DONE && place != COLUMN_SKIPPED) {
            outcome = take_cell(rows, layout, &cell, column, &row[place]);
        } else if (outcome == ROWS_DONE && !cell.quoted && memchr(cell.text, '\n', cell.size)) {
            error_set(ERROR_DATA, "found a quote that is closed only inside a later line");
            outcome = fail_in_column(layout, column);
        }
        count = ++column;
    }
    if (cells->unclosed)
        return ROWS_UNCLOSED;
    return count == layout->width ? outcome : fail_ragged(layout, count);
}

/* As where files have been joined by cat. */
static bool repeats_header(const char *line, const char *end, const struct layout *layout)
{
    const struct buffer *header = &layout->header;

    return header->size > 0 && *line == (char)*header->data &&
           header->size <= (size_t)(end - line) && memcmp(line, header->data, header->size) == 0;
}

static struct phrase quote_line(const char *line)
{
    return text_quote(line, (size_t)(next_line(line) - 1 - line));
}

static enum rows_outcome fail_comment(const char *line)
{
    const char *mark = line + strspn(line, " \t");

    error_set(ERROR_DATA,
              ", column 1: found %s, which may be a comment or a row: --comment '%.*s' skips such "
              "lines, and --comment '' reads them",
              quote_line(line).text, *mark == '/' ? 2 : 1, mark);
    return ROWS_FAILED;
}

static void add_row(struct rows *rows, const struct layout *layout)
{
    rows->values.size += layout->columns.count * sizeof(union table_value);
    rows->last_row = rows->at;
}

/* By default it is only noted, since what it is depends on whether rows follow. */
static enum rows_outcome take_empty_row(struct rows *rows, const struct layout *layout,
                                        union table_value *row)
{
    const struct cell empty = {rows->at};

    if (layout->options->empty_rows == EMPTY_ROWS_AUTO && !rows->empty) {
        rows->empty = rows->at;
        rows->empty_line = rows->lines;
    }
    if (layout->options->empty_rows != EMPTY_ROWS_NAN)
        return ROWS_DONE;
    for (size_t column = 0; column < layout->width; column++) {
        size_t place = layout->columns.places[column];

        if (place != COLUMN_SKIPPED &&
            cell_value(&empty, layout->delimiter, layout->notation, layout->dtype, &row[place]) < 0)
            return fail_in_column(layout, column);
    }
    add_row(rows, layout);
    return ROWS_DONE;
}

/* For any line at all. Sets *next to the one after it. */
static enum rows_outcome take_line(struct rows *rows, const struct layout *layout,
                                   union table_value *row, const char **next)
{
    const char *line = rows->at;
    struct cells cells = {line, rows->end, layout->delimiter};

    if (repeats_header(line, rows->end, layout)) {
        *next = line + layout->header.size;
        if (!layout->header_is_numeric)
            return ROWS_DONE;
        error_set(ERROR_DATA, ": found %s, which may be the header again or a row",
                  quote_line(line).text);
        return ROWS_NO_ROW;
    }
    if (csv_line_is_empty(line)) {
        *next = next_line(line);
        return empty_line_may_be_row(line, layout) ? take_empty_row(rows, layout, row) : ROWS_DONE;
    }
    if (csv_line_is_comment(line, layout->options->comment)) {
        *next = next_line(line);
        return comment_may_be_row(line, layout) ? fail_comment(line) : ROWS_DONE;
    }

    enum rows_outcome outcome = parse_any_row(rows, layout, &cells, row);
    if (outcome == ROWS_DONE)
        add_row(rows, layout);
    *next = cells.at;
    return outcome;
}

static enum rows_outcome parse_line(struct rows *rows, const struct layout *layout,
                                    union table_value *row)
{
    const char *next;
    enum rows_outcome outcome = take_line(rows, layout, row, &next);

    if (outcome != ROWS_DONE)
        return outcome;

    /* The line of a failed tool begins with a quote, so it is never part of a plain row. */
    if (csv_text_require_complete(rows->at, (size_t)(next - rows->at)) < 0)
        return ROWS_FAILED;
    rows->lines += csv_text_count_lines(rows->at, (size_t)(next - rows->at));
    rows->at = next;
    return ROWS_DONE;
}

/* Inlined, so that the loop for f64 does not ask for the type. */
static inline __attribute__((always_inline)) enum rows_outcome
parse_lines(struct rows *rows, const struct layout *layout, enum dtype dtype)
{
    struct buffer *values = &rows->values;
    size_t row_size = layout->columns.count * sizeof(union table_value);
    const char *comment = layout->options->comment;
    bool comment_may_parse = comment || layout->columns.places[0] == COLUMN_SKIPPED;
    char mark = layout->notation.mark;

    /* No number in the text has a '\r', so that stands for no mark. */
    if (!mark || mark == layout->delimiter)
        mark = '\r';
    while (rows->at < rows->end) {
        if (values->capacity - values->size < row_size &&
            buffer_reserve(values, values->size + row_size) < 0) {
            error_prefix("%s", "");
            return ROWS_FAILED;
        }

        union table_value *row = (void *)(values->data + values->size);
        bool is_special = repeats_header(rows->at, rows->end, layout) ||
                          (comment_may_parse && csv_line_is_comment(rows->at, comment));
        const char *next =
            is_special ? rows->at : parse_plain_row(rows->at, layout, mark, dtype, row);
        if (next != rows->at) {
            values->size += row_size;
            rows->last_row = rows->at;
            rows->at = next;
            rows->lines++;
            continue;
        }

        enum rows_outcome outcome = parse_line(rows, layout, row);
        if (outcome != ROWS_DONE)
            return outcome;
    }
    return ROWS_DONE;
}

void rows_parse(struct rows *rows, const struct layout *layout)
{
    rows->values.size = 0;
    rows->lines = 0;
    rows->last_row = NULL;
    rows->empty = NULL;
    rows->outcome = layout->dtype == DTYPE_F64 ? parse_lines(rows, layout, DTYPE_F64)
                                               : parse_lines(rows, layout, layout->dtype);
    if (rows->outcome == ROWS_FAILED || rows->outcome == ROWS_NO_ROW)
        rows->error = *error_last();
}

bool rows_is_total(const char *line, const struct layout *layout)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    struct cells cells = {line, next_line(line), layout->delimiter};

    for (struct cell cell; cells_next(&cells, &cell);) {
        for (size_t i = 0; i < COUNT_OF(labels); i++) {
            if (cell.size == strlen(labels[i]) && strncasecmp(cell.text, labels[i], cell.size) == 0)
                return true;
        }
    }
    return false;
}

char rows_proven_mark(const char *at, const char *end, const struct layout *layout)
{
    while (at < end) {
        struct cells cells = {at, end, layout->delimiter,
                              .ended = csv_line_is_comment(at, layout->options->comment)};
        struct cell cell;

        for (size_t column = 0; cells_next(&cells, &cell); column++) {
            bool taken = column < layout->width && layout->columns.places[column] != COLUMN_SKIPPED;
            char mark = (char)(taken ? cell_proven_mark(&cell, layout->delimiter) : 0);

            if (mark)
                return mark;
        }
        if (cells.unclosed)
            break;
        at = cells.at > at ? cells.at : next_line(at);
    }
    return 0;
}
