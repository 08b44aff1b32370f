#include "format/table/csv_cell.h"

#include <string.h>

/* The quote that closes a cell, or NULL. */
static const char *closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && at[1] == '"')
        at += 2;
    return at;
}

static const char *skip_blanks(const char *at, char delimiter)
{
    while (csv_is_blank(*at, delimiter))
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
    while (start < end && csv_is_blank(*start, CSV_BLANKS))
        start++;
    while (start < end && csv_is_blank(end[-1], CSV_BLANKS))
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

bool csv_line_is_empty(const char *line)
{
    return line[strspn(line, " \t,;|")] == '\n';
}

bool csv_line_is_fence(const char *line)
{
    return strncmp(skip_blanks(line, CSV_BLANKS), "```", 3) == 0 &&
           line[strcspn(line, "\t;,|\n")] == '\n';
}

bool csv_is_spreadsheet_error(const char *text)
{
    if (*text != '#')
        return false;

    size_t length = 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(text, "#N/A", 4) == 0 || (length > 3 && strchr("!?", text[length]));
}

bool csv_line_is_comment(const char *line, const char *prefix)
{
    const char *start = skip_blanks(line, CSV_BLANKS);

    if (*start == CSV_SKIPPED_LINE || (*start == '`' && csv_line_is_fence(start)))
        return true;
    if (prefix && strcmp(prefix, "#") != 0)
        return *prefix && strncmp(start, prefix, strlen(prefix)) == 0;
    if (*start == '#' || prefix)
        return *start == '#' && !csv_is_spreadsheet_error(start);
    if (*start == '%') /* unless it begins a header such as "% change,year" */
        return start[strcspn(start, "\t;,|\n")] == '\n';
    return start[0] == '/' && start[1] == '/';
}
