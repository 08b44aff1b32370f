#include "camera/number_table.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CELLS = 1 << 15 /* 32 for each camera of the largest rig */
};

struct line {
    size_t number;
    size_t first_cell;
    size_t cells;
    char separator;
};

static const struct line *line_at(const struct number_table *table, size_t index)
{
    return (const struct line *)(const void *)table->lines.data + index;
}

static struct words cell_at(const struct number_table *table, const struct line *line, size_t index)
{
    return ((const struct words *)(const void *)table->cells.data)[line->first_cell + index];
}

/* A comma that is left in a cell separated nothing, so it is a decimal comma. */
static bool to_number(struct words cell, double *value)
{
    struct phrase copy = words_copy(cell);
    char *comma = strchr(copy.text, ',');

    if (comma)
        *comma = '.';
    return words_length(cell) < sizeof copy.text && text_to_double(copy.text, value);
}

static char separator_of(struct words text)
{
    const char *separator = ";\t|, ";

    while (separator[1] && !memchr(text.begin, *separator, words_length(text)))
        separator++;
    return *separator;
}

static struct words next_cell(struct words *rest, char separator)
{
    struct words cell = {rest->begin, rest->begin};

    for (bool quoted = false; cell.end < rest->end && (quoted || *cell.end != separator);
         cell.end++)
        quoted ^= *cell.end == '"';
    rest->begin = cell.end + (cell.end < rest->end);
    cell = words_trimmed(cell);
    if (words_length(cell) >= 2 && *cell.begin == '"' && cell.end[-1] == '"')
        return words_trimmed((struct words){cell.begin + 1, cell.end - 1});
    return cell;
}

static int split_line(struct number_table *table, struct words text, size_t number)
{
    struct line line = {number, table->cells.size / sizeof text, 0, separator_of(text)};

    while (text.begin < text.end && line.cells <= MOST_CELLS) {
        struct words cell = next_cell(&text, line.separator);

        if (words_length(cell) > 0 && buffer_append(&table->cells, &cell, sizeof cell) < 0)
            return -1;
        line.cells += words_length(cell) > 0;
    }
    return line.cells > 0 ? buffer_append(&table->lines, &line, sizeof line) : 0;
}

/* At least half of its cells are numbers; more if blanks separate them, as in a title. */
static bool is_row(const struct number_table *table, const struct line *line)
{
    size_t numbers = 0;
    double value;

    for (size_t i = 0; i < line->cells; i++)
        numbers += to_number(cell_at(table, line, i), &value);
    return 2 * numbers >= line->cells + (line->separator == ' ');
}

/* The table ends with the last row, and begins with the first of that length. */
static void find_rows(struct number_table *table)
{
    size_t end = table->lines.size / sizeof(struct line);
    size_t first = 0;
    double value;

    while (end > 0 && !is_row(table, line_at(table, end - 1)))
        end--;
    if (end == 0)
        return;

    size_t cells = line_at(table, end - 1)->cells;
    while (line_at(table, first)->cells != cells || !is_row(table, line_at(table, first)))
        first++;
    table->first_row = first;
    table->first_column = !to_number(cell_at(table, line_at(table, first), 0), &value) &&
                          !to_number(cell_at(table, line_at(table, end - 1), 0), &value);
    table->rows = end - first;
    table->columns = cells - table->first_column;
}

int number_table_split(struct number_table *table, const char *text)
{
    struct words rest = words_of(text);
    struct words line;

    for (size_t number = 1; words_next_line(&rest, &line); number++) {
        line = words_trimmed(line);
        if (*line.begin != '#' && *line.begin != '%' && split_line(table, line, number) < 0)
            return -1;
        if (table->cells.size / sizeof line > MOST_CELLS)
            return 0;
    }
    find_rows(table);
    return 0;
}

void number_table_free(struct number_table *table)
{
    buffer_free(&table->lines);
    buffer_free(&table->cells);
}

static bool counts(const struct number_table *table, bool down)
{
    size_t count = down ? table->rows : table->columns;
    double first;
    double value;

    if (count < 2 || number_table_get(table, 0, 0, &first) < 0 || (first != 0 && first != 1))
        return false;
    for (size_t i = 1; i < count; i++) {
        if (number_table_get(table, down ? i : 0, down ? 0 : i, &value) < 0 ||
            value != first + (double)i)
            return false;
    }
    return true;
}

void number_table_drop_counters(struct number_table *table)
{
    if (table->rows > 1 && counts(table, false)) {
        table->first_row++;
        table->rows--;
    }
    if (table->first_column == 0 && table->columns > 1 && counts(table, true)) {
        table->first_column++;
        table->columns--;
    }
}

int number_table_get(const struct number_table *table, size_t row, size_t column, double *value)
{
    const struct line *line = line_at(table, table->first_row + row);

    if (line->cells != table->first_column + table->columns)
        return fail("line %zu: found %zu values, expected %zu as in the last row", line->number,
                    line->cells, table->first_column + table->columns);

    struct words cell = cell_at(table, line, table->first_column + column);
    if (!to_number(cell, value) || !isfinite(*value))
        return fail("line %zu: found %s, expected a number", line->number, words_quote(cell).text);
    return 0;
}

size_t number_table_line(const struct number_table *table, size_t row)
{
    return line_at(table, table->first_row + row)->number;
}

static struct words as_name(struct words cell)
{
    double value;

    return to_number(cell, &value) ? words_of("") : cell;
}

struct words number_table_row_name(const struct number_table *table, size_t row)
{
    if (table->first_column == 0)
        return words_of("");
    return as_name(cell_at(table, line_at(table, table->first_row + row), 0));
}

struct words number_table_column_name(const struct number_table *table, size_t column)
{
    if (table->first_row == 0)
        return words_of("");

    const struct line *header = line_at(table, table->first_row - 1);
    if (header->separator != header[1].separator || header->cells < table->columns ||
        header->cells > table->first_column + table->columns)
        return words_of("");
    return as_name(cell_at(table, header, header->cells - table->columns + column));
}
