/* The way is to find the first line that is plainly a row, and to judge those above it from there.
 * A doubtful line is left among the rows, where the error about it gives its line and column. */
#include "format/table/csv_head.h"

#include <inttypes.h>
#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "format/table/csv_doubt.h"
#include "format/table/csv_lines.h"

/* With decimal commas, commas divide cells only where there are quotes to tell the two apart. */
static bool may_divide(const struct head *head, size_t index, char delimiter)
{
    return delimiter != ',' || head->text->options->decimal != DECIMAL_COMMA ||
           head_line_has(head, &head->lines[index], "\"");
}

/* Best is one that splits the line above alike, and then one that leaves only numbers. A line
 * that none splits is a lone cell, and is given the comma if it may be. */
static char choose_delimiter(const struct head *head, size_t index)
{
    char best = may_divide(head, index, ',') ? ',' : ';';
    size_t best_score = 0;

    if (head->declared)
        return head->declared;
    for (const char *delimiter = CSV_DELIMITERS; *delimiter; delimiter++) {
        struct tally tally = head_tally(head, &head->lines[index], *delimiter);
        bool clean = tally.texts == 0 && tally.filled > 1;

        /* Text has blanks in it, so they divide it only if nothing else does. */
        if (tally.cells < 2 || (*delimiter == CSV_BLANKS && best_score > 0 && !clean) ||
            !may_divide(head, index, *delimiter))
            continue;

        struct tally above = index ? head_tally(head, &head->lines[index - 1], *delimiter) : tally;
        bool agrees = above.cells > 1 && tally_is_as_wide(above, tally);
        size_t score =
            (agrees ? 8U : 1U) + (clean ? 4U : 0U) + (tally.texts == 0) + (tally.numbers > 0);
        if (score > best_score) {
            best = *delimiter;
            best_score = score;
        }
    }
    return best;
}

/* How many cells are left, if they are whole numbers that count up from *first; else 0. */
static uint64_t count_up(struct cells cells, uint64_t *first)
{
    uint64_t count = 0;

    *first = 0;
    for (struct cell cell; cells_next(&cells, &cell); count++) {
        const char *end = cell.text;
        uint64_t value;

        if (!text_scan_u64(&end, &value) || end != cell.text + cell.size)
            return 0;
        *first = count ? *first : value;
        if (value != *first + count)
            return 0;
    }
    return count;
}

/* Whether a line is a label and then 0,1,2..., as pandas heads a bare array, or years in turn.
 * Returns -1 on failure. */
static int has_counted_names(struct head *head, size_t index, char delimiter)
{
    struct cells cells = head_cells(head, &head->lines[index], delimiter);
    struct cell label;
    uint64_t first;

    if (!cells_next(&cells, &label))
        return 0;

    uint64_t count = count_up(cells, &first);
    if (first >= 1800 && first <= 2200)
        return count >= 2 && cell_kind(&label, delimiter) == CELL_TEXT;
    if (first != 0 || count == 0 || label.size > 0)
        return 0;
    if (count >= 2)
        return 1;

    /* A lone 0 says too little, unless pandas's index begins below the label. */
    int more = head_have_line(head, index + 1);
    if (more <= 0)
        return more;
    const char *below = csv_text_at(head->text, head->lines[index + 1].start);
    return below[0] == '0' && below[1] == delimiter;
}

/* Whether a line is a header although it has numbers. Returns -1 on failure. */
static int has_numbers_as_names(struct head *head, size_t index, char delimiter)
{
    struct tally tally = head_tally(head, &head->lines[index], delimiter);

    if (index > 0) {
        struct tally above = head_tally(head, &head->lines[index - 1], delimiter);

        if (above.filled >= tally.filled)
            return 0;
    }

    int counted = has_counted_names(head, index, delimiter);
    if (counted != 0)
        return counted;
    if (tally.quoted < tally.cells || tally.texts == tally.filled)
        return 0;

    int more = head_have_line(head, index + 1);
    if (more <= 0)
        return more;
    struct tally below = head_tally(head, &head->lines[index + 1], delimiter);
    return below.quoted < below.numbers;
}

/* Whether a line has all the names that are wanted, over a line as wide. Sets the delimiter. */
static int has_wanted_names(struct head *head, size_t index, char *chosen)
{
    for (const char *delimiter = CSV_DELIMITERS; *delimiter; delimiter++) {
        struct tally tally = head_tally(head, &head->lines[index], *delimiter);
        struct cells cells = head_cells(head, &head->lines[index], *delimiter);

        if (tally.cells < 2 || (head->declared && *delimiter != head->declared))
            continue;
        if (names_from_cells(&head->scratch, cells, SIZE_MAX) < 0)
            return -1;
        if (!columns_found(&head->wanted, &head->scratch))
            continue;

        int more = head_have_line(head, index + 1);
        *chosen = *delimiter;
        if (more <= 0 ||
            tally_is_as_wide(tally, head_tally(head, &head->lines[index + 1], *delimiter)))
            return more < 0 ? -1 : 1;
    }
    return 0;
}

/* What the first lines are. Those before `header`, or else before `row`, are a title. */
struct roles {
    char delimiter;
    bool has_header;
    size_t header;
    size_t row; /* the first, which may be past the lines that there are */
};

/* Stops at a line that is a header for certain, or a row for certain. Failing both it gives the
 * first line with a number, or the second line. */
static int find_landmark(struct head *head, struct roles *roles)
{
    bool by_name = columns_by_name(&head->wanted);
    size_t first_mixed = SIZE_MAX;
    int found = 0;

    for (size_t i = 0; i < MOST_LINES && (found = head_have_line(head, i)) > 0; i++) {
        found = by_name ? has_wanted_names(head, i, &roles->delimiter) : 0;
        if (found == 0) {
            roles->delimiter = choose_delimiter(head, i);
            found = first_mixed < i ? 0 : has_numbers_as_names(head, i, roles->delimiter);
        }
        if (found != 0) {
            *roles = (struct roles){roles->delimiter, true, i, i + 1};
            return found;
        }

        struct tally tally = head_tally(head, &head->lines[i], roles->delimiter);
        roles->row = i;
        if (tally.texts == 0 || (!by_name && tally.taken_texts == 0 && tally.taken_values > 0))
            return 0;
        if (tally.numbers > 0 && roles->delimiter != CSV_BLANKS)
            first_mixed = size_min(first_mixed, i);
    }
    if (found < 0)
        return -1;
    roles->row = first_mixed < SIZE_MAX ? first_mixed : 1;
    roles->delimiter = choose_delimiter(head, size_min(roles->row, head->count - 1));
    return 0;
}

static struct tally tally_at(const struct head *head, const struct roles *roles, size_t index)
{
    return head_tally(head, &head->lines[index], roles->delimiter);
}

static struct phrase quote_line(const struct head *head, size_t index)
{
    const struct line *line = &head->lines[index];

    return text_quote(csv_text_at(head->text, line->start), line->end - line->start - 1);
}

static void warn_of_line(const struct head *head, size_t index, const char *role)
{
    warning("%s: line %" PRIu64 ": took %s for %s", head->text->input->name,
            head->lines[index].number, quote_line(head, index).text, role);
}

/* Of the lines of one width that stand together over the rows, the header is the fullest. */
static void climb_to_header(const struct head *head, struct roles *roles)
{
    const char spaced[] = {roles->delimiter, ' ', '\0'};
    struct tally best = tally_at(head, roles, roles->header);
    bool is_spaced = head_line_has(head, &head->lines[roles->header], spaced);

    for (size_t i = roles->header; i > 0 && !head->lines[i].after_gap; i--) {
        struct tally above = tally_at(head, roles, i - 1);

        /* In a title, a comma has a space after it. */
        if (above.cells != best.cells ||
            (!is_spaced && head_line_has(head, &head->lines[i - 1], spaced)))
            break;
        if (above.filled >= best.filled) {
            best = above;
            roles->header = i - 1;
        }
    }
}

/* Whether a line is one cell of text over rows that it cannot be the header of. Over two columns
 * with commas it may head one with decimal commas. */
static bool is_lone_title(const struct head *head, const struct roles *roles)
{
    struct tally line = tally_at(head, roles, roles->header);
    struct tally row = tally_at(head, roles, roles->row);
    char own = choose_delimiter(head, roles->header);

    /* It may be the row that has the wrong delimiter. */
    if (own != CSV_BLANKS && head_tally(head, &head->lines[roles->header], own).cells > 1)
        return false;
    return line.cells == 1 && line.damaged == 0 && row.extent > (roles->delimiter == ',' ? 2 : 1) &&
           (roles->header == 0 || tally_at(head, roles, roles->header - 1).cells == 1);
}

static struct tally tally_above_header(const struct head *head, const struct roles *roles)
{
    return roles->header ? tally_at(head, roles, roles->header - 1) : (struct tally){0};
}

/* The line above may be the header instead, and this one a damaged row. */
static int judge_rival_header(const struct head *head, const struct roles *roles, bool is_prose)
{
    const struct line *line = &head->lines[roles->header];
    struct tally header = tally_at(head, roles, roles->header);
    struct tally above = tally_above_header(head, roles);
    bool reads_as_title = is_prose || roles->header == 0 || head_line_has(head, line - 1, ", ");

    if (above.filled == header.cells && is_prose && !line->after_gap)
        return fail("line %" PRIu64 ": found %s, which may be the header or a damaged row: "
                    "--skip-lines %" PRIu64 " skips the lines above it, and --skip-lines %" PRIu64
                    "-%" PRIu64 " this one",
                    line->number, quote_line(head, roles->header).text, line->number - 1,
                    line->number, line->number);
    if (header.damaged == header.filled ||
        (above.filled == header.cells && (above.numbers > 0 || !reads_as_title)))
        warn_of_line(head, roles->header,
                     "the header, not for a row; --header and --skip-lines settle that");
    return 0;
}

static int judge_lines_above(const struct head *head, struct roles *roles)
{
    while (roles->row > 0 && tally_at(head, roles, roles->row - 1).numbers > 0)
        roles->row--;
    if (roles->row == 0)
        return 0;
    roles->header = roles->row - 1;
    if (roles->row < head->count && is_lone_title(head, roles)) {
        warn_of_line(head, roles->header, "a title over a table with no header");
        return 0;
    }

    /* Where blanks divide cells, or nothing does, a title may well be as wide as the table. */
    struct tally header = tally_at(head, roles, roles->header);
    bool is_prose = roles->delimiter == CSV_BLANKS || header.cells == 1;
    struct tally above = tally_above_header(head, roles);
    if (header.units == header.filled && above.cells == header.cells &&
        above.filled + 1 >= above.cells)
        roles->header--;
    else if (!is_prose || header.units + header.damaged == header.filled)
        climb_to_header(head, roles);
    header = tally_at(head, roles, roles->header);
    roles->has_header = header.numbers == 0 && (header.cells > 1 || header.damaged == 0) &&
                        (header.fillers == 0 || header.fillers < header.texts);
    roles->row = roles->header + roles->has_header;
    if (!roles->has_header || roles->row == head->count)
        return 0;
    return judge_rival_header(head, roles, is_prose);
}

/* Any text could pass for a header with no rows. */
static int judge_lone_header(const struct head *head, const struct roles *roles)
{
    const struct line *line = &head->lines[roles->header];
    struct tally tally = tally_at(head, roles, roles->header);

    if (tally.quoted == tally.cells)
        return 0;
    if (tally.filled < 2 || head_line_has(head, line, ", ") || roles->delimiter == CSV_BLANKS ||
        tally.damaged == tally.filled || strchr("{[<", *csv_text_at(head->text, line->start)))
        return fail("found %s, expected a tensor or a table of numbers",
                    quote_line(head, roles->header).text);
    if (head_line_has(head, line, " "))
        warn_of_line(head, roles->header, "the header of a table with no rows");
    return 0;
}

/* Without its index, pandas heads a bare array with what is also a row. Fractions below it make
 * that likely, and a line that is slow to come does not rule it out. */
static int doubt_first_row(const struct head *head, const struct roles *roles)
{
    const struct line *line = &head->lines[roles->row];
    uint64_t first;
    uint64_t count = count_up(head_cells(head, line, roles->delimiter), &first);

    if (count == 0 || first != 0)
        return 0;
    if (csv_text_look_ahead(head->text, line->end + 1) < 0)
        return -1;

    const struct line below = {line->end, head_line_end(head->text, line->end)};
    bool has_fraction =
        below.end > 0 && (head_line_has(head, &below, ".") ||
                          (roles->delimiter != ',' && head_line_has(head, &below, ",")));
    if (has_fraction || (below.end == 0 && count > 1 && !head->text->ended))
        warn_of_line(head, roles->row, "a row; if it is pandas's header, give --header yes");
    return 0;
}

/* Judges the first lines, for want of --header. */
static int guess_roles(struct head *head, struct roles *roles)
{
    if (find_landmark(head, roles) < 0 ||
        (!roles->has_header && judge_lines_above(head, roles) < 0))
        return -1;

    int has_row = head_have_line(head, roles->row);
    if (has_row <= 0)
        return has_row < 0 ? -1 : judge_lone_header(head, roles);
    return roles->has_header ? 0 : doubt_first_row(head, roles);
}

/* Afterwards the first row is among the lines, unless there is none. */
static int assign_roles(struct head *head, struct roles *roles)
{
    enum table_header header = head->text->options->header;
    int found = head_have_line(head, 0);

    if (found <= 0)
        return found < 0 ? -1 : fail("found only comments and empty lines, expected a table");
    if (header == HEADER_AUTO)
        return guess_roles(head, roles);
    roles->has_header = header == HEADER_YES;
    roles->row = roles->has_header;
    if (head_have_line(head, roles->row) < 0)
        return -1;
    roles->delimiter = choose_delimiter(head, size_min(roles->row, head->count - 1));
    return 0;
}

/* From the header or else the first row. A delimiter at the end of each of the first lines makes no
 * column; a later row that fills it is then refused. */
static int measure_width(struct layout *layout, const struct head *head, struct line line)
{
    struct tally first = head_tally(head, &line, layout->delimiter);
    size_t reach = head->scanned + HEAD_STEP;
    size_t width = size_max(first.extent, 1);

    layout->width_line = line.number;
    if (width < first.cells && csv_text_look_ahead(head->text, reach) < 0)
        return -1;
    for (line.start = line.end; width < first.cells && line.start < reach &&
                                (line.end = head_line_end(head->text, line.start));
         line.start = line.end) {
        if (!csv_line_is_comment(csv_text_at(head->text, line.start), layout->options->comment))
            width =
                size_clamp(head_tally(head, &line, layout->delimiter).extent, width, first.cells);
    }
    layout->width = width;
    layout->is_trimmed = width < first.cells;
    return 0;
}

static int name_columns(struct layout *layout, const struct head *head, const struct roles *roles)
{
    struct line line = roles->has_header ? head->lines[roles->header] : head->comment;
    const char *text = csv_text_at(head->text, line.start);

    if (line.end == 0)
        return 0;
    if (buffer_append(&layout->header, text, line.end - line.start) < 0)
        return -1;
    if (!roles->has_header)
        line.start += strspn(text, " \t#");

    struct tally tally = head_tally(head, &line, layout->delimiter);
    layout->header_is_numeric = roles->has_header && tally.texts == 0 && tally.quoted < tally.cells;
    if (!roles->has_header && !(columns_by_name(&head->wanted) && tally.cells == layout->width))
        return 0;
    return names_from_cells(&layout->names, head_cells(head, &line, layout->delimiter),
                            layout->width);
}

/* At the first row, or at a comment or an empty line above it that may be a row too. */
static size_t start_without_header(const struct layout *layout, const struct head *head,
                                   const struct roles *roles)
{
    size_t row = head->lines[roles->row].start;
    size_t at = roles->row > 0 ? head->lines[roles->row - 1].end : 0;

    /* Empty lines after a title are spacing, and so are blank ones next to a comment. */
    bool is_spacing = roles->row > 0 || (layout_is_one_cell(layout) && head->comment.end > 0);
    for (; at < row; at = head_line_end(head->text, at)) {
        const char *line = csv_text_at(head->text, at);

        if (csv_line_is_empty(line)
                ? !is_spacing && at >= head->comment.end && empty_line_may_be_row(line, layout)
                : csv_line_is_comment(line, layout->options->comment) &&
                      comment_may_be_first_row(line, layout))
            break;
    }
    return at;
}

static int read_head(struct layout *layout, struct head *head, uint64_t *lines)
{
    struct roles roles = {0};

    if (assign_roles(head, &roles) < 0)
        return -1;
    layout->delimiter = roles.delimiter;
    if (measure_width(layout, head, head->lines[roles.has_header ? roles.header : roles.row]) < 0 ||
        name_columns(layout, head, &roles) < 0 ||
        selection_make(&layout->columns, &head->wanted, &layout->names, layout->width) < 0)
        return -1;

    size_t body = roles.has_header ? head->lines[roles.header].end
                                   : start_without_header(layout, head, &roles);
    if (!roles.has_header && body <= head->comment.start)
        layout->header.size = 0; /* that comment is yet to be judged */
    *lines = csv_text_count_lines(csv_text_at(head->text, 0), body);
    csv_text_drop(head->text, body);
    return 0;
}

int layout_read(struct layout *layout, struct csv_text *text, const char *columns, uint64_t *lines)
{
    struct head head = {.text = text};
    int status = columns ? names_from_list(&head.wanted, columns) : 0;

    if (status == 0)
        status = csv_text_read(text, HEAD_STEP);
    if (status == 0)
        status = read_head(layout, &head, lines);
    buffer_free(&head.wanted.texts);
    buffer_free(&head.scratch.texts);
    return status;
}

void layout_free(struct layout *layout)
{
    buffer_free(&layout->header);
    buffer_free(&layout->names.texts);
    selection_free(&layout->columns);
}
