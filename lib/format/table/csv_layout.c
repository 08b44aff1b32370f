#include "format/table/csv_layout.h"

#include <inttypes.h>

#include "format/table/csv_head.h"

/* An empty last column is dropped if it is empty in this much text. A column of labels holds
 * numbers if it does so here. */
#define TRIM_LOOK_AHEAD (64 * KIB)

/* R leaves the column of row names without a name. It puts them in quotes, unless told not to;
 * bare numbers need --columns 2-. */
static bool has_row_names(const struct head *head)
{
    struct counts header = head_counts_at(head, head->row - 1);
    struct counts row = head_counts_at(head, head->row);

    if (row.first == CELL_TEXT && head->row + 1 < head->count &&
        head_counts_at(head, head->row + 1).first == CELL_NUMBER)
        return false; /* a damaged number */
    if (header.cells + 1 != row.cells || row.extent < row.cells)
        return header.first == CELL_EMPTY && row.first_is_name && row.cells > 1;
    return row.first_is_name ||
           (row.first_is_quoted && header.quoted > 0 && row.quoted < row.cells) ||
           (head->wanted.count == 1 && strcmp(names_at(&head->wanted, 0), "2-") == 0);
}

/* A delimiter at the end of each of the first lines makes no column. */
static int measure_width(struct layout *layout, const struct head *head, struct line line)
{
    struct counts first = head_count_cells(head, line, head->delimiter);
    size_t reach = head->scanned.end + TRIM_LOOK_AHEAD;
    size_t width = size_max(first.extent, 1);

    layout->width_line = line.number;
    if (width < first.cells && csv_text_look_ahead(head->text, reach) < 0)
        return -1;
    while (width < first.cells && line.end < reach) {
        line = (struct line){line.end, head_line_end(head->text, line.end)};
        if (line.end == 0)
            break;
        if (csv_line_kind(csv_text_at(head->text, line.start), head->text->options) == LINE_CELLS)
            width = size_clamp(head_count_cells(head, line, head->delimiter).extent, width,
                               first.cells);
    }
    layout->width = width;
    layout->is_trimmed = width < first.cells;
    return 0;
}

/* Joins the cells above each other by dots, as in "mouse.nose.x". The first column numbers the
 * frames. */
static int name_stacked_columns(struct layout *layout, const struct head *head)
{
    struct cells lines[MOST_STACKED_LINES + 1];
    struct buffer name = {0};
    int status = 0;

    for (size_t i = 0; i <= head->stacked; i++)
        lines[i] =
            head_split(head, head->lines[head->row - 1 - head->stacked + i], head->delimiter);
    for (size_t column = 0; status == 0 && column < layout->width; column++) {
        struct cell cell;

        name.size = 0;
        for (size_t i = 0; status == 0 && i <= head->stacked && cells_next(&lines[i], &cell); i++)
            status = buffer_print(&name, "%s%.*s", i > 0 ? "." : "", (int)cell.size, cell.text);
        cell = column == 0 || name.size == 0 ? (struct cell){"frame", column ? 0 : strlen("frame")}
                                             : (struct cell){(char *)name.data, name.size, true};
        status = status < 0 ? -1 : names_add(&layout->names, &cell);
    }
    buffer_free(&name);
    return status;
}

/* From the header; or, for the names of --columns, from the comment where NumPy writes them. */
static int name_columns(struct layout *layout, struct head *head)
{
    struct line line = head->has_header ? head->lines[head->row - 1] : head->comment;
    const char *text = csv_text_at(head->text, line.start);

    if (line.end == line.start)
        return 0;
    if (head->stacked > 0)
        return name_stacked_columns(layout, head);
    if (buffer_append(&layout->header, text, line.end - line.start) < 0)
        return -1;
    line.start += head->has_header ? 0 : strspn(text, " \t#");

    struct counts counts = head_count_cells(head, line, head->delimiter);
    if (counts.cells == layout->width && head_want_known_names(head, line, head->delimiter) < 0)
        return -1;
    if (!head->has_header && !(columns_by_name(&head->wanted) && counts.cells == layout->width))
        return 0;
    layout->header_is_numeric =
        head->has_header && counts.texts == 0 && counts.quoted < counts.cells;
    if (csv_text_require_utf8(head->text, line.start, line.end, line.number) < 0)
        return -1;
    if (head->has_header && head->row < head->count && has_row_names(head)) {
        if (counts.first != CELL_EMPTY && names_add(&layout->names, &(struct cell){""}) < 0)
            return -1;
        layout->width += layout->names.count;
        if (head->wanted.count == 0 && names_from_list(&head->wanted, "2-") < 0)
            return -1;
    }
    return names_add_cells(&layout->names, head_split(head, line, head->delimiter), layout->width);
}

bool layout_comment_may_be_row(const struct layout *layout, const char *line, bool is_above)
{
    struct cells cells = {line, csv_next_line(line), layout->delimiter};
    const char *start = line + strspn(line, " \t");
    size_t marks = strspn(start, "#%/");
    bool spaced = marks <= 2 && start[marks] == ' '; /* as prose is */
    struct counts counts = {0};

    for (struct cell cell; cells_next(&cells, &cell); counts.cells++) {
        size_t skipped = size_min(strspn(cell.text, "#%/ "), cell.size);
        enum cell_kind kind =
            cell_kind(&(struct cell){cell.text + skipped, cell.size - skipped}, layout->delimiter);

        counts.extent = cell.size > 0 ? counts.cells + 1 : counts.extent;
        counts.numbers += kind == CELL_NUMBER;
        counts.texts += kind == CELL_TEXT &&
                        (counts.cells >= layout->width || layout_reads(layout, counts.cells));
    }

    bool as_wide =
        counts.cells >= layout->width && counts.extent <= layout->width + layout->is_trimmed;
    if (!spaced && counts.texts == 0 && (as_wide || (counts.cells > 1 && counts.numbers > 0)))
        return true;

    /* Bare columns of numbers, as for gnuplot, often have prose between them. */
    bool is_prose = layout->names.count == 0 && spaced && counts.texts > 0 &&
                    (layout->delimiter == CSV_BLANKS || counts.cells == 1);
    return as_wide && !is_above && !is_prose;
}

bool layout_empty_may_be_row(const struct layout *layout, const char *line)
{
    return layout_is_one_cell(layout) ||
           line[strspn(line, layout->delimiter == '\t' ? " " : " \t")] != '\n';
}

/* Without a header: the first row, or a comment or an empty line above it that may be a row too. */
static size_t find_body(const struct layout *layout, const struct head *head)
{
    size_t at = head->row > 0 ? head->lines[head->row - 1].end : 0;

    /* Empty lines after a title are spacing, and so are blank ones next to a comment. */
    bool is_spacing = head->row > 0 || (layout_is_one_cell(layout) && head->comment.number > 0);
    for (; at < head->lines[head->row].start; at = head_line_end(head->text, at)) {
        const char *line = csv_text_at(head->text, at);
        enum line_kind kind = csv_line_kind(line, head->text->options);

        if (kind == LINE_EMPTY
                ? !is_spacing && at >= head->comment.end && layout_empty_may_be_row(layout, line)
                : kind == LINE_COMMENT && layout_comment_may_be_row(layout, line, true))
            break;
    }
    return at;
}

static size_t find_read_column(const struct layout *layout, const char *name)
{
    size_t column;

    return name && names_find(&layout->names, name, &column) > 0 && layout_reads(layout, column)
               ? column
               : COLUMN_SKIPPED;
}

/* Labels are read as numbers where they can be, since only a few thousand texts are allowed. */
static int find_label_column(struct layout *layout, const struct head *head, size_t body)
{
    size_t column = find_read_column(layout, head->text->options->label_column);
    size_t reach = body + TRIM_LOOK_AHEAD;

    layout->label_column = COLUMN_SKIPPED;
    if (column == COLUMN_SKIPPED)
        return 0;
    if (csv_text_look_ahead(head->text, reach) < 0)
        return -1;
    for (struct line line = {body}; line.start < reach; line.start = line.end) {
        if ((line.end = head_line_end(head->text, line.start)) == 0)
            break;

        struct cells cells = head_split(head, line, head->delimiter);
        struct cell cell;
        size_t count = 0;
        if (csv_line_kind(cells.at, head->text->options) != LINE_CELLS)
            continue;
        while (count <= column && cells_next(&cells, &cell))
            count++;
        if (count > column && cell_kind(&cell, head->delimiter) == CELL_TEXT)
            layout->label_column = column;
    }
    return 0;
}

static int read_head(struct layout *layout, struct head *head, size_t *body)
{
    if (head_classify(head) < 0)
        return -1;

    struct line first = head->lines[head->row - head->has_header];
    layout->delimiter = head->delimiter;
    if (measure_width(layout, head, first) < 0 || name_columns(layout, head) < 0)
        return -1;
    if (selection_make(&layout->columns, &head->wanted, &layout->names, layout->width) < 0) {
        struct error cause = *error_last();

        if (head->row < head->count && head_counts_at(head, head->row).extent > layout->width)
            error_set(cause.kind, "%s; if line %" PRIu64 " is a title, give --skip-lines %" PRIu64,
                      cause.text, first.number, first.number);
        return -1;
    }

    layout->text_column = find_read_column(layout, head->text->options->text_column);
    *body = head->has_header ? first.end : find_body(layout, head);
    if (*body <= head->comment.start)
        layout->header.size = 0; /* that comment is among the rows */
    return find_label_column(layout, head, *body);
}

int layout_read(struct layout *layout, struct csv_text *text, const char *columns, size_t *body)
{
    struct head head = {.text = text, .declared = text->options->delimiter};
    int status = columns ? names_from_list(&head.wanted, columns) : 0;

    if (status == 0 && text->options->known_columns)
        status = names_from_list(&head.known, text->options->known_columns);
    if (status == 0)
        status = csv_text_read(text);
    if (status == 0)
        status = read_head(layout, &head, body);
    buffer_free(&head.wanted.texts);
    buffer_free(&head.known.texts);
    return status;
}

void layout_free(struct layout *layout)
{
    buffer_free(&layout->header);
    buffer_free(&layout->names.texts);
    selection_free(&layout->columns);
}
