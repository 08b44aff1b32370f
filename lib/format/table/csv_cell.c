#include "format/table/csv_cell.h"

static bool is_blank(char byte, char delimiter)
{
    return byte == ' ' || (byte == '\t' && delimiter != '\t');
}

/* The quote that closes a cell, or NULL. */
static const char *closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && at[1] == '"')
        at += 2;
    return at;
}

static const char *skip_blanks(const char *at, char delimiter)
{
    while (is_blank(*at, delimiter))
        at++;
    return at;
}

static const char *cell_end(const char *at, char delimiter)
{
    char other = (char)(delimiter == CSV_BLANKS ? '\t' : delimiter);

    while (*at != delimiter && *at != other && *at != '\n')
        at++;
    return at;
}

static struct cell trimmed(const char *start, const char *end, bool quoted)
{
    while (start < end && is_blank(*start, CSV_BLANKS))
        start++;
    while (start < end && is_blank(end[-1], CSV_BLANKS))
        end--;
    return (struct cell){start, (size_t)(end - start), quoted};
}

bool cells_next(struct cells *cells, struct cell *cell)
{
    if (cells->ended)
        return false;

    const char *start = skip_blanks(cells->at, cells->delimiter);
    const char *quote = *start == '"' ? closing_quote(start + 1, cells->end) : start;
    if (!quote) {
        cells->ended = cells->unclosed = true;
        return false;
    }

    const char *stop = cell_end(quote, cells->delimiter);
    *cell = trimmed(start, stop, false);
    if (quote > start && cell->text + cell->size == quote + 1)
        *cell = trimmed(start + 1, quote, true);
    cells->ended = *stop == '\n';
    cells->at = stop + 1;
    return cells->delimiter != CSV_BLANKS || stop > start;
}

/* Whether text begins like #DIV/0!, which a spreadsheet writes for a formula that failed. */
static bool is_spreadsheet_error(const char *text)
{
    if (*text != '#')
        return false;

    size_t length = 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(text, "#N/A", 4) == 0 || (length > 3 && strchr("!?", text[length]));
}

bool cells_cut_comment(struct cells *cells, struct cell *cell)
{
    const char *mark = cell->quoted ? NULL : memchr(cell->text, '#', cell->size);

    /* In place of a value, ######## is one that was too wide for a spreadsheet to show. */
    if (!mark || !is_blank(mark[-1], cells->delimiter) || is_spreadsheet_error(mark) ||
        (mark == cell->text && cells->delimiter != CSV_BLANKS && mark[1] != ' '))
        return true;
    cells->at = csv_next_line(mark);
    cells->ended = true;
    *cell = trimmed(cell->text, mark, false);
    return cell->size > 0 || cells->delimiter != CSV_BLANKS;
}

enum line_kind csv_line_kind(const char *line, const struct table_options *options)
{
    const char empty[] = {' ', '\t', ',', ';', '|', options->delimiter, '\0'};
    const char *prefix = options->comment;
    const char *start = skip_blanks(line, CSV_BLANKS);

    if (*start == CSV_SKIPPED_LINE)
        return LINE_SKIPPED;
    if (*start == '\n' || (strchr(empty, *start) && start[strspn(start, empty)] == '\n'))
        return LINE_EMPTY;

    /* A header may be "% change,year". */
    bool undivided = (*start == '%' || *start == '`') && start[strcspn(start, "\t;,|\n")] == '\n';
    if (undivided && strncmp(start, "```", 3) == 0)
        return LINE_SKIPPED;
    if (is_spreadsheet_error(start) && (!prefix || strcmp(prefix, "#") == 0))
        return LINE_CELLS;
    if (prefix)
        return *prefix && strncmp(start, prefix, strlen(prefix)) == 0 ? LINE_SKIPPED : LINE_CELLS;
    if (*start == '#' || strncmp(start, "//", 2) == 0 || (*start == '%' && undivided))
        return LINE_COMMENT;
    return LINE_CELLS;
}
