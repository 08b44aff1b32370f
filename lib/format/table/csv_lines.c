#include "format/table/csv_lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "format/table/csv_number.h"

#define LONGEST_QUOTED MIB

struct cells head_cells(const struct head *head, const struct line *line, char delimiter)
{
    return (struct cells){csv_text_at(head->text, line->start), csv_text_at(head->text, line->end),
                          delimiter};
}

bool head_line_has(const struct head *head, const struct line *line, const char *part)
{
    return memmem(csv_text_at(head->text, line->start), line->end - line->start, part,
                  strlen(part));
}

static bool begins_as_number(const struct cell *cell)
{
    size_t signs = strspn(cell->text, "+-.");

    return signs < cell->size && isdigit((unsigned char)cell->text[signs]);
}

static bool is_filler(const struct cell *cell)
{
    return !cell->quoted &&
           (strspn(cell->text, "-=?*.") >= cell->size || csv_is_spreadsheet_error(cell->text));
}

static bool is_unit(const struct cell *cell)
{
    char last = cell->text[cell->size - 1];

    return (*cell->text == '[' && last == ']') || (*cell->text == '(' && last == ')') ||
           strspn(cell->text, "-=") >= cell->size;
}

struct tally head_tally(const struct head *head, const struct line *line, char delimiter)
{
    struct cells cells = head_cells(head, line, delimiter);
    struct tally tally = {0};

    for (struct cell cell; cells_next(&cells, &cell);) {
        bool taken = head->wanted.count == 0 || columns_cover(&head->wanted, tally.cells);
        enum cell_kind kind = cell_kind(&cell, delimiter);

        /* A comment may follow a row. */
        if (tally.numbers > 0 && tally.texts == 0 && kind == CELL_TEXT && !cell.quoted) {
            const char *mark = memchr(cell.text, '#', cell.size);

            if (mark && csv_is_blank(mark[-1], delimiter) && csv_line_is_comment(mark, NULL)) {
                cells.ended = true;
                if (mark == cell.text && delimiter == CSV_BLANKS)
                    break;
                kind = CELL_NUMBER;
            }
        }
        tally.cells++;
        tally.quoted += cell.quoted && !memchr(cell.text, ',', cell.size);
        if (kind == CELL_EMPTY)
            continue;
        tally.filled++;
        tally.extent = tally.cells;
        tally.numbers += kind == CELL_NUMBER;
        tally.texts += kind == CELL_TEXT;
        tally.damaged += kind == CELL_TEXT && !cell.quoted && begins_as_number(&cell);
        tally.units += kind == CELL_TEXT && is_unit(&cell);
        tally.fillers += kind == CELL_TEXT && is_filler(&cell);
        tally.taken_texts += taken && kind == CELL_TEXT;
        tally.taken_values += taken && kind != CELL_TEXT;
    }
    return tally;
}

size_t head_line_end(const struct csv_text *text, size_t start)
{
    const char *bytes = csv_text_at(text, 0);
    bool plain = start < text->whole && csv_line_is_comment(bytes + start, text->options->comment);
    bool inside = false;

    for (size_t at = start; at < text->whole; at++) {
        if (bytes[at] == '\n' && !inside)
            return at + 1;
        if (bytes[at] == '"' && !plain)
            inside = !inside && (at == start || strchr("\t;,| \"", bytes[at - 1]));
    }
    return 0;
}

/* Finds the line after those scanned. Its size is 0 at the end of the text. */
static int scan_line(struct head *head, struct line *line)
{
    struct csv_text *text = head->text;

    line->start = head->scanned;
    line->number = head->scanned_lines + 1;
    while (!(line->end = head_line_end(text, line->start))) {
        size_t open = text->whole - line->start;

        if (open > 0 && csv_text_require_plain(csv_text_at(text, 0), text->whole, 0) < 0)
            return -1;
        if (open > LONGEST_QUOTED || (open > 0 && text->ended))
            return fail("line %" PRIu64 ": found a quote that is never closed", line->number);
        line->end = line->start;
        if (text->ended)
            return 0;
        if (csv_text_read(text, HEAD_STEP) < 0)
            return -1;
    }

    const char *bytes = csv_text_at(text, line->start);
    head->scanned = line->end;
    head->scanned_lines += csv_text_count_lines(bytes, line->end - line->start);
    if (csv_text_require_plain(bytes, line->end - line->start, 0) < 0)
        return csv_text_require_plain(csv_text_at(text, 0), text->whole, 0);
    return 0;
}

int head_have_line(struct head *head, size_t index)
{
    for (struct line line = {0}; head->count <= index;) {
        if (scan_line(head, &line) < 0)
            return -1;
        if (line.end == line.start)
            return 0;

        const char *text = csv_text_at(head->text, line.start);
        if (line.number == 1 && line.end == strlen("sep=,\n") && strncmp(text, "sep=", 4) == 0 &&
            strchr(CSV_DELIMITERS, text[4])) {
            head->declared = text[4];
        } else if (csv_line_is_empty(text)) {
            line.after_gap = true;
        } else if (!csv_line_is_comment(text, head->text->options->comment)) {
            head->lines[head->count++] = line;
            line.after_gap = false;
        } else if (head->count == 0 && *text != CSV_SKIPPED_LINE) {
            head->comment = line;
        }
    }
    return 1;
}

bool tally_is_as_wide(struct tally a, struct tally b)
{
    return a.extent <= b.cells && b.extent <= a.cells;
}
