#include "format/table/csv_head.h"

#include <ctype.h>

enum {
    LEAST_KNOWN_NAMES = 3
};

size_t head_line_end(const struct csv_text *text, size_t start)
{
    const char openers[] = {'\t', ';', ',', '|', ' ', '"', text->options->delimiter, '\0'};
    const char *bytes = csv_text_at(text, 0);
    bool has_cells =
        start < text->whole && csv_line_kind(bytes + start, text->options) == LINE_CELLS;
    bool inside = false;

    for (size_t at = start; at < text->whole; at++) {
        if (bytes[at] == '\n' && !inside)
            return at + 1;
        if (bytes[at] == '"' && has_cells)
            inside = !inside && (at == start || strchr(openers, bytes[at - 1]));
    }
    return 0;
}

int head_read_line(struct head *head, size_t index)
{
    struct csv_text *text = head->text;

    for (bool after_empty = false; head->count <= index;) {
        struct line line = {head->scanned.end, 0, head->scanned.number + 1, after_empty};

        while (!(line.end = head_line_end(text, line.start))) {
            if (line.start == text->whole && text->ended)
                return 0;
            if ((line.start == text->whole
                     ? csv_text_read(text)
                     : csv_text_read_quoted(text, line.start, line.number)) < 0)
                return -1;
        }

        const char *bytes = csv_text_at(text, line.start);
        enum line_kind kind = csv_line_kind(bytes, text->options);
        head->scanned.end = line.end;
        head->scanned.number += csv_text_count_lines(bytes, line.end - line.start);
        after_empty |= kind == LINE_EMPTY;
        if (line.end == strlen("sep=,\n") && line.start == 0 && strncmp(bytes, "sep=", 4) == 0 &&
            strchr(DELIMITERS, bytes[4])) {
            head->declared = (char)(head->declared ? head->declared : bytes[4]);
        } else if (kind == LINE_CELLS) {
            if (csv_text_require_utf8(text, line.start, line.end, line.number) < 0)
                return -1;
            head->lines[head->count++] = line;
            after_empty = false;
        } else if (kind != LINE_EMPTY && head->count == 0 && *bytes != CSV_SKIPPED_LINE) {
            head->comment = line;
        }
    }
    return 1;
}

struct cells head_split(const struct head *head, struct line line, char delimiter)
{
    return (struct cells){csv_text_at(head->text, line.start), csv_text_at(head->text, line.end),
                          delimiter};
}

struct counts head_count_cells(const struct head *head, struct line line, char delimiter)
{
    struct cells cells = head_split(head, line, delimiter);
    struct counts counts = {0};

    for (struct cell cell; cells_next(&cells, &cell); counts.cells++) {
        enum cell_kind kind = cell_kind(&cell, delimiter);

        /* A comment may follow a number, but a name may have a # in it. */
        if (kind == CELL_TEXT && counts.texts == 0 &&
            (counts.numbers > 0 || isdigit((unsigned char)cell.text[strspn(cell.text, "+-.")]))) {
            if (!cells_cut_comment(&cells, &cell))
                break;
            kind = cell_kind(&cell, delimiter);
        }

        bool is_read = head->wanted.count == 0 || columns_cover(&head->wanted, counts.cells);
        if (counts.cells == 0) {
            counts.first = kind;
            counts.first_is_name = kind == CELL_TEXT && cell_is_name(&cell);
            counts.first_is_quoted = cell.quoted;
        }
        counts.filled += kind != CELL_EMPTY;
        counts.extent = kind != CELL_EMPTY ? counts.cells + 1 : counts.extent;
        counts.quoted += cell.quoted && !memchr(cell.text, ',', cell.size);
        counts.numbers += kind == CELL_NUMBER;
        counts.texts += kind == CELL_TEXT;
        counts.names += kind == CELL_TEXT && cell_is_name(&cell);
        counts.read += is_read && kind != CELL_EMPTY;
        counts.read_texts += is_read && kind == CELL_TEXT;
    }
    return counts;
}

struct counts head_counts_at(const struct head *head, size_t index)
{
    return head_count_cells(head, head->lines[index], head->delimiter);
}

int head_want_known_names(struct head *head, struct line line, char delimiter)
{
    struct names names = {0};
    struct names found = {0};
    size_t column;

    if (head->wanted.count > 0 || head->known.count == 0)
        return 0;

    int status = names_add_cells(&names, head_split(head, line, delimiter), SIZE_MAX);
    for (size_t i = 0; status == 0 && i < head->known.count; i++) {
        const char *name = names_at(&head->known, i);

        if (names_find(&names, name, &column) > 0)
            status = names_add(&found, &(struct cell){name, strlen(name)});
    }
    if (found.count >= size_min(head->known.count, LEAST_KNOWN_NAMES))
        head->wanted = found;
    else
        buffer_free(&found.texts);
    buffer_free(&names.texts);
    return status;
}
