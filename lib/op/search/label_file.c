#include "op/search/label_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/charconv.h"
#include "base/hash.h"
#include "format/table/csv_cell.h"
#include "format/table/csv_text.h"

/* A record of the result holds its labels in a tag. */
#define LONGEST_LABEL MIB

/* The columns of a manifest that are read. */
enum {
    FIELD_ROW,
    FIELD_SOURCE,
    FIELDS,
};

struct reader {
    struct label_file *file;
    struct csv_text text;
    size_t at; /* the start of the current line */
    uint64_t line;
    char delimiter;         /* of a manifest; else 0 */
    size_t columns[FIELDS]; /* counted from 1 */
    struct buffer label;
};

static struct cells cells_of_line(const struct reader *reader, char delimiter)
{
    return (struct cells){csv_text_at(&reader->text, reader->at),
                          csv_text_at(&reader->text, reader->text.whole), delimiter};
}

/* Whether the current line is the header of a manifest. A spreadsheet may have saved that with
 * another delimiter, or its columns in another order. */
static bool take_header(struct reader *reader)
{
    static const char *const names[FIELDS] = {[FIELD_ROW] = "row", [FIELD_SOURCE] = "source"};

    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        struct cells cells = cells_of_line(reader, *delimiter);
        struct cell cell;

        memset(reader->columns, 0, sizeof reader->columns);
        for (size_t column = 1; cells_next(&cells, &cell); column++) {
            for (size_t i = 0; i < FIELDS; i++) {
                if (cell.size == strlen(names[i]) &&
                    strncasecmp(cell.text, names[i], cell.size) == 0)
                    reader->columns[i] = column;
            }
        }
        if (reader->columns[FIELD_ROW] && reader->columns[FIELD_SOURCE]) {
            reader->delimiter = *delimiter;
            return true;
        }
    }
    return false;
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

/* This and take_manifest_line set *size to the bytes of the current line. */
static int take_plain_line(struct reader *reader, size_t *size)
{
    const char *line = csv_text_at(&reader->text, reader->at);

    *size = (size_t)(csv_next_line(line) - line);

    size_t length = *size - 1;
    while (length > 0 && isblank((unsigned char)line[length - 1]))
        length--;
    if (length == 0) {
        reader->file->empty_lines++;
        return 0;
    }
    if (csv_text_require_utf8(&reader->text, reader->at, reader->at + *size, reader->line) < 0 ||
        buffer_append(&reader->label, line, length) < 0)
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

static int split_manifest_line(struct reader *reader, struct cell fields[FIELDS], size_t *size)
{
    struct cells cells;
    struct cell cell;

    do {
        cells = cells_of_line(reader, reader->delimiter);
        fields[FIELD_ROW] = fields[FIELD_SOURCE] = (struct cell){"", 0, false};
        for (size_t column = 1; cells_next(&cells, &cell); column++) {
            for (size_t i = 0; i < FIELDS; i++)
                fields[i] = column == reader->columns[i] ? cell : fields[i];
        }
        if (cells.unclosed && csv_text_read_quoted(&reader->text, reader->at, reader->line) < 0)
            return -1;
    } while (cells.unclosed);
    *size = (size_t)(cells.at - csv_text_at(&reader->text, reader->at));
    return 0;
}

static int take_manifest_line(struct reader *reader, size_t *size)
{
    struct cell fields[FIELDS];
    double number;

    if (split_manifest_line(reader, fields, size) < 0)
        return -1;

    struct cell row = fields[FIELD_ROW];
    if (row.size == 0 && fields[FIELD_SOURCE].size == 0)
        return 0;
    if (charconv_scan_f64(row.text, row.text + row.size, '.', &number) != row.text + row.size ||
        number != (double)reader->file->count)
        return fail("line %" PRIu64 ": found %s, expected row %" PRIu64 " of a manifest",
                    reader->line, text_quote(row.text, row.size).text, reader->file->count);
    return append_source(&reader->label, fields[FIELD_SOURCE]) < 0 ? -1 : add_label(reader);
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
        if (reader->line == 1 && take_header(reader))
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
              "and no title, or a manifest whose first line has \"row\" and \"source\"",
              file->count, all ? "" : "at least ", rows, what);
    return fail_at("%s", file->path);
}

void label_file_free(struct label_file *file)
{
    row_labels_free(file->labels);
}
