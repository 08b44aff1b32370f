#include "format/table/csv_columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/size.h"
#include "base/text.h"

/* Loop over names with this, from names_at(names, 0). */
static const char *next_name(const struct names *names, const char *name)
{
    name += strlen(name) + 1;
    return name < (const char *)names->texts.data + names->texts.size ? name : NULL;
}

const char *names_at(const struct names *names, size_t index)
{
    const char *name = names->count ? (const char *)names->texts.data : NULL;

    for (; name && index > 0; index--)
        name = next_name(names, name);
    return name;
}

bool name_is_formula(const char *name)
{
    name += strspn(name, "' ");
    return *name && strchr("=+-@\t\r", *name);
}

int names_add(struct names *names, const struct cell *cell)
{
    struct buffer *texts = &names->texts;
    size_t start = texts->size;

    if (buffer_append(texts, cell->text, strnlen(cell->text, cell->size)) < 0 ||
        buffer_append(texts, "", 1) < 0)
        return -1;

    char *out = (char *)texts->data + start;
    for (const char *in = out + (*out == '\'' && name_is_formula(out)); *in; in++) {
        in += cell->quoted && in[0] == '"' && in[1] == '"';
        *out++ = *in;
    }
    *out++ = '\0';
    texts->size = (size_t)(out - (char *)texts->data);
    names->count++;
    return 0;
}

int names_add_cells(struct names *names, struct cells cells, size_t most)
{
    for (struct cell cell; names->count < most && cells_next(&cells, &cell);) {
        if (names_add(names, &cell) < 0)
            return -1;
    }
    return 0;
}

int names_intern(struct names *names, const struct cell *cell, size_t *index)
{
    size_t start = names->texts.size;

    if (names_add(names, cell) < 0)
        return -1;

    const char *added = (const char *)names->texts.data + start;
    const char *name = (const char *)names->texts.data;
    for (*index = 0; strcmp(name, added) != 0; name += strlen(name) + 1)
        ++*index;
    if (name != added) {
        names->texts.size = start;
        names->count--;
    }
    return 0;
}

int names_from_list(struct names *names, const char *list)
{
    struct buffer line = {0};
    int status = buffer_print(&line, "%s\n", list);

    if (status == 0) {
        const char *text = (const char *)line.data;

        status = names_add_cells(names, (struct cells){text, text + line.size, ','}, SIZE_MAX);
    }
    buffer_free(&line);

    bool complete = names->count > 0;
    for (const char *name = names_at(names, 0); name; name = next_name(names, name))
        complete &= *name != '\0';
    if (status == 0 && !complete)
        return fail_usage("--columns: found '%s', expected names or numbers, as in x,y or 1,3-5",
                          list);
    return status;
}

/* Reads "3", "3-5" or "3-", which runs to UINT64_MAX. */
static bool parse_range(const char *text, uint64_t *first, uint64_t *last)
{
    if (!text_scan_u64(&text, first))
        return false;
    *last = *text ? UINT64_MAX : *first;
    return !*text || (*text == '-' && (!text[1] || text_to_u64(text + 1, last)));
}

size_t names_find(const struct names *header, const char *wanted, size_t *column)
{
    size_t found = 0;

    for (int pass = 0; pass < 2 && found == 0; pass++) {
        size_t index = 0;

        for (const char *name = names_at(header, 0); name; name = next_name(header, name)) {
            if ((pass == 0 ? strcmp(name, wanted) : strcasecmp(name, wanted)) == 0 && !found++)
                *column = index;
            index++;
        }
    }
    return found;
}

bool columns_found(const struct names *wanted, const struct names *header)
{
    uint64_t first;
    uint64_t last;
    size_t column;

    for (const char *item = names_at(wanted, 0); item; item = next_name(wanted, item)) {
        if (!parse_range(item, &first, &last) && !names_find(header, item, &column))
            return false;
    }
    return true;
}

bool columns_by_name(const struct names *wanted)
{
    return !columns_found(wanted, &(struct names){0});
}

bool columns_cover(const struct names *wanted, size_t column)
{
    uint64_t first;
    uint64_t last;

    for (const char *item = names_at(wanted, 0); item; item = next_name(wanted, item)) {
        if (parse_range(item, &first, &last) && column + 1 >= first && column < last)
            return true;
    }
    return false;
}

static int fail_unknown_name(const char *item, const struct names *header)
{
    char known[ERROR_TEXT_SIZE / 2] = "";
    size_t length = 0;

    if (header->count == 0)
        return fail("found no header, so no column '%s': give --columns numbers, from 1", item);
    for (const char *name = names_at(header, 0); name && length < sizeof known;
         name = next_name(header, name))
        length += (size_t)snprintf(known + length, sizeof known - length, "%s%s",
                                   length ? ", " : "", name);
    return fail("found no column '%s'; there are %s%s", item, known,
                length >= sizeof known ? "..." : "");
}

static int take_item(struct selection *selection, const char *item, const struct names *header,
                     size_t width)
{
    size_t column = 0;
    size_t found = names_find(header, item, &column);
    uint64_t first = column + 1;
    uint64_t last = first;

    if (found > 1)
        return fail("found %zu columns named '%s': give --columns a number", found, item);
    if (!found && !parse_range(item, &first, &last))
        return fail_unknown_name(item, header);
    last = last == UINT64_MAX ? width : last;
    if (first == 0 || first > last || last > width)
        return fail("found no column %s: the table has columns 1 to %zu", item, width);
    for (column = first - 1; column < last; column++) {
        if (selection->places[column] != COLUMN_SKIPPED)
            return fail_usage("--columns takes column %zu twice", column + 1);
        selection->places[column] = selection->count++;
    }
    return 0;
}

static int name_selection(struct selection *selection, const struct names *header, size_t width)
{
    const char **taken = allocate(selection->count, sizeof *taken);
    const char *name = names_at(header, 0);
    int status = taken ? 0 : -1;

    for (size_t column = 0; taken && name && column < width; column++) {
        if (selection->places[column] != COLUMN_SKIPPED)
            taken[selection->places[column]] = name;
        name = next_name(header, name);
    }
    for (size_t i = 0; status == 0 && i < selection->count; i++) {
        name = taken[i] ? taken[i] : "";
        status = buffer_append(&selection->names.texts, name, strlen(name) + 1);
    }
    selection->names.count = selection->count;
    free(taken);
    return status;
}

int selection_make(struct selection *selection, const struct names *wanted,
                   const struct names *header, size_t width)
{
    selection->places = allocate(width, sizeof *selection->places);
    if (!selection->places)
        return -1;
    for (size_t column = 0; column < width; column++)
        selection->places[column] = wanted->count ? COLUMN_SKIPPED : selection->count++;
    for (const char *item = names_at(wanted, 0); item; item = next_name(wanted, item)) {
        if (take_item(selection, item, header, width) < 0)
            return -1;
    }
    return header->count ? name_selection(selection, header, width) : 0;
}

void selection_free(struct selection *selection)
{
    free(selection->places);
    buffer_free(&selection->names.texts);
}
