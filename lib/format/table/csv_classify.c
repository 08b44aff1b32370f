/* Decides which of a table's first lines are its title, its header and its first row. */
#include "format/table/csv_head.h"

#include <inttypes.h>

#include "base/text.h"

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

static bool begins_with(const struct head *head, size_t index, const char *word)
{
    struct cells cells = head_split(head, head->lines[index], head->delimiter);
    struct cell cell;

    return cells_next(&cells, &cell) && cell_is_one_of(&cell, (const char *[]){word, NULL});
}

/* Whether a line is the last of DeepLabCut's header: scorer, perhaps individuals, bodyparts and
 * coords. */
static bool ends_stacked_header(struct head *head, size_t index)
{
    for (const char *at = DELIMITERS; *at && index > 0; at++) {
        head->delimiter = (char)(head->declared ? head->declared : *at);
        if (begins_with(head, index, "coords") && begins_with(head, index - 1, "bodyparts")) {
            head->stacked = index > 1 && begins_with(head, index - 2, "individuals") ? 2 : 1;
            return true;
        }
    }
    return false;
}

/* Finds a line that is certainly the header, or else the first without text in the columns that are
 * read. Failing both, it takes the first line with a number for a row, or else the second. */
static int find_first_row(struct head *head)
{
    bool by_name = columns_by_name(&head->wanted);
    size_t mixed = SIZE_MAX;
    int found = 0;

    for (size_t i = 0; i < MOST_TITLE_LINES && (found = head_read_line(head, i)) > 0; i++) {
        if (ends_stacked_header(head, i))
            found = 1;
        else if (head->wanted.count == 0)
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

int head_classify(struct head *head)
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
