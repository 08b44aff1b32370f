#include "format/table/csv_doubt.h"

#include <string.h>

#include "base/size.h"

/* What a comment would be as a row. Comment marks at the start of a cell are left out. */
struct comment_cells {
    bool as_wide; /* as a row */
    bool spaced;  /* it begins as prose does, with a short mark and a blank */
    size_t count;
    size_t numbers;
    size_t texts; /* in the columns that are taken */
};

static struct cell without_marks(struct cell cell)
{
    size_t marks = size_min(strspn(cell.text, "#%/ "), cell.size);

    return (struct cell){cell.text + marks, cell.size - marks, cell.quoted};
}

static struct comment_cells split_comment(const char *line, const struct layout *layout)
{
    struct cells cells = {line, (const char *)rawmemchr(line, '\n') + 1, layout->delimiter};
    const char *start = line + strspn(line, " \t");
    size_t marks = strspn(start, "#%/");
    struct comment_cells found = {.spaced = marks <= 2 && start[marks] == ' '};
    size_t extent = 0;

    for (struct cell cell; cells_next(&cells, &cell); found.count++) {
        struct cell bare = without_marks(cell);
        enum cell_kind kind = cell_kind(&bare, layout->delimiter);
        bool skipped =
            found.count < layout->width && layout->columns.places[found.count] == COLUMN_SKIPPED;

        extent = cell.size > 0 ? found.count + 1 : extent;
        found.numbers += kind == CELL_NUMBER;
        found.texts += kind == CELL_TEXT && !skipped;
    }
    found.as_wide = found.count >= layout->width && extent <= layout->width + layout->is_trimmed;
    return found;
}

static bool is_certain_comment(const char *line, const struct layout *layout)
{
    return layout->options->comment || *line == CSV_SKIPPED_LINE || csv_line_is_fence(line);
}

/* As in ########,3 or #1,2, even with a cell too few or too many. */
static bool reads_as_data(struct comment_cells found)
{
    return !found.spaced && found.texts == 0 &&
           (found.as_wide || (found.count > 1 && found.numbers > 0));
}

bool comment_may_be_row(const char *line, const struct layout *layout)
{
    if (is_certain_comment(line, layout))
        return false;

    struct comment_cells found = split_comment(line, layout);

    /* Bare columns of numbers, as for gnuplot, often have prose between them. */
    if (layout->names.count == 0 && found.spaced && found.texts > 0 &&
        (layout->delimiter == CSV_BLANKS || found.count == 1))
        return false;
    return found.as_wide || reads_as_data(found);
}

bool comment_may_be_first_row(const char *line, const struct layout *layout)
{
    return !is_certain_comment(line, layout) && reads_as_data(split_comment(line, layout));
}

bool empty_line_may_be_row(const char *line, const struct layout *layout)
{
    const char *set = layout->delimiter == '\t' ? "\t,;|\n" : ",;|\n";

    return layout_is_one_cell(layout) || line[strcspn(line, set)] != '\n';
}
