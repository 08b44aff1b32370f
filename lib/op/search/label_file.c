#include "op/search/label_file.h"

#include <inttypes.h>
#include <strings.h>

#include "base/hash.h"
#include "format/table/csv_cell.h"
#include "format/table/csv_text.h"

/* A record of the result holds its labels in a tag. */
#define LONGEST_LABEL MIB

struct reader {
    struct label_file *file;
    struct csv_text text;
    size_t at; /* the start of the current line */
    uint64_t line;
    char delimiter; /* of a manifest; else 0 */
    struct buffer label;
};

static struct cells cells_of_line(const struct reader *reader, char delimiter)
{
    return (struct cells){csv_text_at(&reader->text, reader->at),
                          csv_text_at(&reader->text, reader->text.whole), delimiter};
}

static bool next_cell_is(struct cells *cells, const char *name)
{
    struct cell cell;

    return cells_next(cells, &cell) && cell.size == strlen(name) &&
           strncasecmp(cell.text, name, cell.size) == 0;
}

/* A spreadsheet may have saved the manifest with another delimiter. */
static char manifest_delimiter(const struct reader *reader)
{
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        struct cells cells = cells_of_line(reader, *delimiter);

        if (next_cell_is(&cells, "row") && next_cell_is(&cells, "source"))
            return *delimiter;
    }
    return 0;
}

static int add_label(struct reader *reader)
{
    struct label_file *file = reader->file;
    struct buffer *label = &reader->label;

    if (label->size > LONGEST_LABEL)
        return fail("line %" PRIu64 ": found a label of %zu bytes, expected at most %zu",
                    reader->line, label->size, LONGEST_LABEL);
    row_labels_pad(file->labels, file->count + file->empty_lines);
    file->count += file->empty_lines + 1;
    file->empty_lines = 0;
    file->hash = hash_bytes(hash_number(file->hash, file->count), label->data, label->size);
    if (buffer_append(label, "", 1) < 0)
        return -1;
    return row_labels_add(file->labels, (const char *)label->data, label->size);
}

/* These two take the current line, and set *size to its bytes. */
static int take_plain_line(struct reader *reader, size_t *size)
{
    const char *line = csv_text_at(&reader->text, reader->at);

    *size = (size_t)(csv_next_line(line) - line);
    if (*size == 1) {
        reader->file->empty_lines++;
        return 0;
    }
    if (csv_text_require_utf8(&reader->text, reader->at, reader->at + *size, reader->line) < 0 ||
        buffer_append(&reader->label, line, *size - 1) < 0)
        return -1;
    return add_label(reader);
}

/* A file's name may have any bytes, and blanks at its ends. */
static int append_source(struct buffer *label, struct cell cell)
{
    const char *at = cell.text;
    const char *end = at + cell.size;

    while (cell.quoted && at[-1] != '"')
        at--;
    while (cell.quoted && *end != '"')
        end++;
    for (; at < end; at += cell.quoted && *at == '"' ? 2 : 1) {
        if (*at && buffer_append(label, at, 1) < 0)
            return -1;
    }
    return 0;
}

static int take_manifest_line(struct reader *reader, size_t *size)
{
    struct cell cells[2];
    struct cells line;
    uint64_t row;

    do {
        line = cells_of_line(reader, reader->delimiter);
        cells[0] = cells[1] = (struct cell){"", 0, false};
        for (struct cell cell, *next = cells; cells_next(&line, &cell);) {
            if (next < cells + COUNT_OF(cells))
                *next++ = cell;
        }
        if (line.unclosed && csv_text_read_quoted(&reader->text, reader->at, reader->line) < 0)
            return -1;
    } while (line.unclosed);
    *size = (size_t)(line.at - csv_text_at(&reader->text, reader->at));
    if (cells[0].size == 0 && cells[1].size == 0)
        return 0;

    const char *cursor = cells[0].text;
    if (!text_scan_u64(&cursor, &row) || cursor != cells[0].text + cells[0].size ||
        row != reader->file->count)
        return fail("line %" PRIu64 ": found %s, expected row %" PRIu64 " of a manifest",
                    reader->line, text_quote(cells[0].text, cells[0].size).text,
                    reader->file->count);
    return append_source(&reader->label, cells[1]) < 0 ? -1 : add_label(reader);
}

static int read_lines(struct reader *reader)
{
    struct csv_text *text = &reader->text;

    for (size_t size;; reader->at += size) {
        if (reader->at == text->whole) {
            csv_text_drop(text, reader->at);
            reader->at = 0;
            if (csv_text_read(text) < 0)
                return -1;
        }
        if (text->whole == 0)
            return 0;

        const char *line = csv_text_at(text, reader->at);
        reader->label.size = 0;
        if (reader->line == 1 && (reader->delimiter = manifest_delimiter(reader)))
            size = (size_t)(csv_next_line(line) - line);
        else if ((reader->delimiter ? take_manifest_line : take_plain_line)(reader, &size) < 0)
            return -1;
        reader->line += csv_text_count_lines(csv_text_at(text, reader->at), size);
    }
}

int label_file_load(struct label_file *file)
{
    const struct table_options options = {.encoding = file->encoding};
    struct reader reader = {file, .line = 1};

    if (!file->path || file->labels)
        return 0;
    file->labels = row_labels_new();

    struct input *input = file->labels ? input_open(file->path) : NULL;
    if (!input)
        return fail_at("%s", file->path);

    int status = csv_text_open(&reader.text, input, &options) < 0 || read_lines(&reader) < 0
                     ? fail_at("%s", input->name)
                     : 0;
    csv_text_close(&reader.text);
    buffer_free(&reader.label);
    input_close(input);
    return status;
}

int label_file_check(const struct label_file *file, uint64_t rows, bool all, const char *what)
{
    if (!file->path || (rows <= file->count + file->empty_lines && (!all || rows >= file->count)))
        return 0;
    error_set(ERROR_DATA,
              "found %" PRIu64 " labels for %s%" PRIu64 " %s, expected a line for each "
              "and no other line, or a manifest",
              file->count, all ? "" : "at least ", rows, what);
    return fail_at("%s", file->path);
}

void label_file_free(struct label_file *file)
{
    row_labels_free(file->labels);
}
