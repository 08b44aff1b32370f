#include "format/table/csv_layout.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "format/table/csv_number.h"

/* In order of preference. */
#define DELIMITERS "\t;,| "

/* An empty last column is dropped if it is empty in this much text. */
#define TRIM_LOOK_AHEAD (64 * KIB)

enum {
    MOST_TITLE_LINES = 100,
    LEAST_KNOWN_NAMES = 3
};

struct line {
    size_t start; /* in the text */
    size_t end;
    uint64_t number;
    bool after_empty;
};

/* The first lines that have cells, and what has been decided about them. */
struct head {
    struct csv_text *text;
    struct names wanted; /* by --columns, or those of `known` that the header has */
    struct names known;
    struct line lines[MOST_TITLE_LINES + 2];
    size_t count;
    struct line comment; /* the last one above them all */
    struct line scanned; /* the end of the last line of any kind, and its last number */

    char declared; /* by --delimiter or sep= */
    char delimiter;
    bool has_header; /* it is the line above the first row */
    size_t row;      /* the first; `count` if there is none */
};

/* The cells of a line, by kind. */
struct counts {
    size_t cells;
    size_t filled;
    size_t extent; /* cells up to the last filled one */
    size_t quoted; /* without a comma, which would explain the quotes */
    size_t numbers;
    size_t texts;
    size_t names;
    size_t read; /* filled, in the columns that --columns takes by number, or in all */
    size_t read_texts;
    enum cell_kind first;
    bool first_is_name;
    bool first_is_quoted;
};

/* The end of the line at `start`, whatever its delimiter, or 0 if it has not arrived. */
static size_t head_line_end(const struct csv_text *text, size_t start)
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

/* Reads up to lines[index]. Returns 1, or 0 if the text ends first, or -1. */
static int head_read_line(struct head *head, size_t index)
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

static struct cells head_split(const struct head *head, struct line line, char delimiter)
{
    return (struct cells){csv_text_at(head->text, line.start), csv_text_at(head->text, line.end),
                          delimiter};
}

static bool line_has(const struct head *head, struct line line, const char *part)
{
    return memmem(csv_text_at(head->text, line.start), line.end - line.start, part, strlen(part));
}

static struct phrase quote_line(const struct head *head, size_t index)
{
    struct line line = head->lines[index];

    return text_quote(csv_text_at(head->text, line.start), line.end - line.start - 1);
}

static void warn_of_line(const struct head *head, size_t index, const char *role)
{
    warning("%s: line %" PRIu64 ": took %s for %s", head->text->input->name,
            head->lines[index].number, quote_line(head, index).text, role);
}

static struct counts head_count_cells(const struct head *head, struct line line, char delimiter)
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

static struct counts head_counts_at(const struct head *head, size_t index)
{
    return head_count_cells(head, head->lines[index], head->delimiter);
}

/* Empty cells at the end do not count. */
static bool equally_wide(struct counts a, struct counts b)
{
    return a.extent <= b.cells && b.extent <= a.cells;
}

/* Prefers one that splits the line above alike, and then one that leaves no text. With --decimal ,
 * a comma is the delimiter only in a line that has quotes. */
static char choose_delimiter(const struct head *head, size_t index)
{
    bool allows_comma =
        head->text->options->decimal != DECIMAL_COMMA || line_has(head, head->lines[index], "\"");
    char best = allows_comma ? ',' : ';';
    unsigned best_score = 0;

    if (head->declared)
        return head->declared;
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        struct counts line = head_count_cells(head, head->lines[index], *delimiter);
        struct counts above = head_count_cells(head, head->lines[index - (index > 0)], *delimiter);
        bool clean = line.texts == 0 && line.filled > 1;
        unsigned score = (above.cells > 1 && equally_wide(above, line) ? 8U : 1U) +
                         (clean ? 4U : 0U) + (line.texts == 0) + (line.numbers > 0);

        /* Text has blanks in it, so they split it only if nothing else does. */
        if (line.cells > 1 && score > best_score && (*delimiter != ',' || allows_comma) &&
            (*delimiter != CSV_BLANKS || best_score == 0 || clean)) {
            best = *delimiter;
            best_score = score;
        }
    }
    return best;
}

/* How many cells follow the first `skipped`, if they are consecutive integers; else 0. */
static uint64_t count_consecutive(const struct head *head, size_t index, size_t skipped,
                                  uint64_t *first)
{
    struct cells cells = head_split(head, head->lines[index], head->delimiter);
    uint64_t count = 0;

    *first = 0;
    for (struct cell cell; cells_next(&cells, &cell); count++) {
        const char *end = cell.text;
        uint64_t value;

        if (count < skipped)
            continue;
        if (!text_scan_u64(&end, &value) || end != cell.text + cell.size)
            return 0;
        *first = count == skipped ? value : *first;
        if (value != *first + count - skipped)
            return 0;
    }
    return count > skipped ? count - skipped : 0;
}

/* Whether a line is a header although it has numbers: a label and years, pandas's ",0,1", or all
 * in quotes above numbers without. Returns -1 on failure. */
static int has_numbers_as_names(struct head *head, size_t index)
{
    struct counts line = head_counts_at(head, index);
    uint64_t first;
    uint64_t count = count_consecutive(head, index, 1, &first);
    bool is_pandas = line.first == CELL_EMPTY && count > 0 && first == 0;

    if (index > 0 && head_counts_at(head, index - 1).filled >= line.filled)
        return 0;
    if (count >= 2 && (is_pandas || (line.first == CELL_TEXT && first >= 1800 && first <= 2200)))
        return 1;
    if (!is_pandas && (line.quoted < line.cells || line.texts == line.filled))
        return 0;

    int more = head_read_line(head, index + 1);
    if (more <= 0)
        return more;

    const char *below = csv_text_at(head->text, head->lines[index + 1].start);
    struct counts next = head_counts_at(head, index + 1);
    return (is_pandas && below[0] == '0' && below[1] == head->delimiter) ||
           (line.quoted == line.cells && next.quoted < next.filled - next.texts);
}

/* Whether a line has all the names of --columns, above one as wide. Returns -1 on failure. */
static int has_wanted_names(struct head *head, size_t index)
{
    int found = 0;

    for (const char *at = DELIMITERS; *at && found == 0; at++) {
        struct names names = {0};

        head->delimiter = (char)(head->declared ? head->declared : *at);
        found = names_add_cells(&names, head_split(head, head->lines[index], head->delimiter),
                                SIZE_MAX);
        if (found == 0 && names.count > 1 && columns_found(&head->wanted, &names)) {
            int more = head_read_line(head, index + 1);

            found = more < 0 ? -1
                             : !more || equally_wide(head_counts_at(head, index),
                                                     head_counts_at(head, index + 1));
        }
        buffer_free(&names.texts);
    }
    return found;
}

/* Unless there are wanted columns, makes them the known names that a line has, if it has enough. */
static int head_want_known_names(struct head *head, struct line line, char delimiter)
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
    if (found.count >= LEAST_KNOWN_NAMES)
        head->wanted = found;
    else
        buffer_free(&found.texts);
    buffer_free(&names.texts);
    return status;
}

/* As has_wanted_names, when there are none yet. */
static int has_known_names(struct head *head, size_t index)
{
    for (const char *at = DELIMITERS; *at; at++) {
        char delimiter = (char)(head->declared ? head->declared : *at);

        if (head_want_known_names(head, head->lines[index], delimiter) < 0)
            return -1;
    }

    int found = head->wanted.count > 0 ? has_wanted_names(head, index) : 0;
    if (found == 0) {
        buffer_free(&head->wanted.texts);
        head->wanted = (struct names){0};
    }
    return found;
}

/* Finds a line that is certainly the header, or else the first without text in the columns that are
 * read. Failing both, it takes the first line with a number for a row, or else the second. */
static int find_first_row(struct head *head)
{
    bool by_name = columns_by_name(&head->wanted);
    size_t mixed = SIZE_MAX;
    int found = 0;

    for (size_t i = 0; i < MOST_TITLE_LINES && (found = head_read_line(head, i)) > 0; i++) {
        if (head->wanted.count == 0)
            found = has_known_names(head, i);
        else
            found = by_name ? has_wanted_names(head, i) : 0;
        if (found == 0) {
            head->delimiter = choose_delimiter(head, i);
            found = mixed < i ? 0 : has_numbers_as_names(head, i);
        }
        head->has_header = found > 0;
        head->row = i + head->has_header;

        struct counts line = head_counts_at(head, i);
        if (found != 0 || line.texts == 0 || (!by_name && line.read > 0 && line.read_texts == 0))
            return found;
        if (line.numbers > 0 && head->delimiter != CSV_BLANKS)
            mixed = size_min(mixed, i);
    }
    head->row = mixed < SIZE_MAX ? mixed : 1;
    head->delimiter = choose_delimiter(head, size_min(head->row, head->count - 1));
    return found;
}

/* A title line as wide and as full as the header may be the real one, above units or a damaged row.
 * Between blanks any prose may be as wide, so there an empty line ends the title. */
static int check_title(const struct head *head)
{
    size_t index = head->row - 1;
    uint64_t number = head->lines[index].number;
    struct counts header = head_counts_at(head, index);
    struct counts row = head_counts_at(head, head->row);
    bool is_prose = head->delimiter == CSV_BLANKS || row.cells == 1;
    size_t doubtful = index;

    for (size_t i = index; i > 0 && !(is_prose && head->lines[i].after_empty); i--) {
        struct counts title = head_counts_at(head, i - 1);

        if (!equally_wide(title, row) || title.filled + (title.first == CELL_EMPTY) < header.filled)
            continue;
        if (title.numbers == 0)
            return fail("line %" PRIu64 ": found %s, which may be the header or a damaged row: "
                        "--skip-lines %" PRIu64 " skips the lines above it, and --skip-lines "
                        "%" PRIu64 "-%" PRIu64 " this one",
                        number, quote_line(head, index).text, number - 1, number, number);
        doubtful = i - 1;
    }
    if (doubtful < index)
        warn_of_line(head, doubtful, "a title, not for a row; --skip-lines confirms that");
    return 0;
}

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

/* Lines above the first row that have a number, or no name, are damaged rows: parsing them fails.
 * One that is empty in the columns that are read is a row too, if the line above is as full. */
static int find_header(struct head *head)
{
    for (; head->row > 0; head->row--) {
        struct counts line = head_counts_at(head, head->row - 1);
        bool is_missing = line.read == 0 && head->row > 1 && !columns_by_name(&head->wanted) &&
                          head_counts_at(head, head->row - 2).filled >= line.filled;

        if (line.numbers == 0 && line.names > 0 && !is_missing)
            break;
    }
    head->has_header = head->row > 0;
    return head->has_header && head->row < head->count ? check_title(head) : 0;
}

/* Any text could pass for a header with no rows. */
static int check_lone_header(const struct head *head)
{
    size_t index = head->row - 1;
    struct line line = head->lines[index];
    struct counts counts = head_counts_at(head, index);

    if (counts.quoted == counts.cells)
        return 0;
    if (counts.filled < 2 || line_has(head, line, ", ") || head->delimiter == CSV_BLANKS ||
        strchr("{[<", *csv_text_at(head->text, line.start)))
        return fail("found %s, expected a tensor or a table of numbers",
                    quote_line(head, index).text);
    if (line_has(head, line, " "))
        warn_of_line(head, index, "the header of a table with no rows");
    return 0;
}

/* Without an index, pandas writes the header 0,1,2. Warns of it if the next line has fractions, or
 * is slow to arrive. */
static int check_first_row(const struct head *head)
{
    size_t end = head->lines[head->row].end;
    uint64_t first;
    uint64_t count = count_consecutive(head, head->row, 0, &first);

    if (count == 0 || first != 0)
        return 0;
    if (csv_text_look_ahead(head->text, end + 1) < 0)
        return -1;

    struct line below = {end, head_line_end(head->text, end)};
    if (below.end > 0
            ? line_has(head, below, ".") || (head->delimiter != ',' && line_has(head, below, ","))
            : count > 1 && !head->text->ended)
        warn_of_line(head, head->row, "a row; if it is pandas's header, give --header yes");
    return 0;
}

/* Sets the delimiter, the header and the first row. */
static int head_classify(struct head *head)
{
    enum table_header header = head->text->options->header;
    int found = head_read_line(head, 0);

    if (found <= 0)
        return found < 0 ? -1 : fail("found only comments and empty lines, expected a table");
    head->has_header = header == HEADER_YES;
    head->row = head->has_header;
    if (header == HEADER_AUTO &&
        (find_first_row(head) < 0 || (!head->has_header && find_header(head) < 0)))
        return -1;
    found = head_read_line(head, head->row);
    if (found < 0)
        return -1;
    if (header != HEADER_AUTO) {
        head->delimiter = choose_delimiter(head, size_min(head->row, head->count - 1));
        return 0;
    }
    if (!found)
        return check_lone_header(head);
    return head->has_header ? 0 : check_first_row(head);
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

/* From the header; or, for the names of --columns, from the comment where NumPy writes them. */
static int name_columns(struct layout *layout, struct head *head)
{
    struct line line = head->has_header ? head->lines[head->row - 1] : head->comment;
    const char *text = csv_text_at(head->text, line.start);

    if (line.end == line.start)
        return 0;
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

    const char *text_name = head->text->options->text_column;
    if (!text_name || names_find(&layout->names, text_name, &layout->text_column) == 0 ||
        !layout_reads(layout, layout->text_column))
        layout->text_column = COLUMN_SKIPPED;
    *body = head->has_header ? first.end : find_body(layout, head);
    if (*body <= head->comment.start)
        layout->header.size = 0; /* that comment is among the rows */
    return 0;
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
