/* Projection matrices in text, however they are laid out, or in JSON, listed or by name. */
#include <ctype.h>
#include <string.h>

#include "base/size.h"
#include "camera/fields.h"
#include "camera/words.h"

#define SEPARATORS " \t,;[]{}\""

enum {
    ROW = 4,
    WHOLE = 12
};

/* A line is an optional label and then numbers. */
struct line {
    struct words label;
    struct words numbers;
    size_t count;
};

struct reading {
    struct rig *rig;
    struct phrase name; /* of the next matrix, or empty */
    size_t first_line;
    double matrix[WHOLE];
    size_t filled;
};

static bool begins_as_number(struct words word)
{
    double number;

    return strchr("0123456789+-.", *word.begin) || words_to_number(word, &number);
}

static struct line split_line(struct words text)
{
    struct line line = {.label = {text.begin, text.begin}};
    struct words word;
    size_t named = 0; /* words of the label */

    for (const char *at = text.begin; at < text.end; at++) {
        if (*at == '#' || *at == '%')
            text.end = at;
        else if (*at == ':' || *at == '=')
            line.label.end = at + 1;
    }
    bool marked = line.label.end > text.begin;
    line.numbers = text = (struct words){line.label.end, text.end};
    line.label.end -= marked;
    while (words_next(&text, SEPARATORS, &word)) {
        if (marked || line.count > 0 || begins_as_number(word)) {
            line.count++;
            continue;
        }
        line.label = (struct words){named++ ? line.label.begin : word.begin, word.end};
        line.numbers.begin = word.end;
    }
    /* "Camera 2" is a heading, and "2" before a whole matrix is its name. */
    if ((!marked && named > 0 && line.count == 1) ||
        (!marked && line.count == WHOLE + 1 && !named)) {
        words_next(&line.numbers, SEPARATORS, &word);
        line.label = (struct words){named ? line.label.begin : word.begin, word.end};
        line.count--;
    }
    line.label = words_trimmed(line.label);
    return line;
}

/* Most of the lines that have several numbers have a row of them, or about a matrix. */
static bool text_has_matrices(const struct rig_file *file)
{
    struct words rest = {file->text, file->text + file->size};
    size_t fitting = 0;
    size_t others = 0;

    for (struct words text; words_next_line(&rest, &text);) {
        size_t count = split_line(text).count;
        bool fits = count == ROW || (count >= WHOLE - 1 && count <= WHOLE + ROW);

        fitting += fits;
        others += count > 1 && !fits;
    }
    return fitting > 0 && fitting >= others;
}

static bool is_matrix(const json_t *value)
{
    const json_t *first = json_array_get(value, 0);

    return json_is_number(first)
               ? json_array_size(value) == WHOLE
               : json_array_size(first) == ROW && json_is_number(json_array_get(first, 0));
}

static bool recognises(const struct rig_file *file)
{
    json_t *root = (json_t *)rig_json(file); /* Jansson's iterators change nothing */
    const json_t *first = json_is_array(root) ? json_array_get(root, 0)
                                              : json_object_iter_value(json_object_iter(root));

    if (!root)
        return text_has_matrices(file);
    return is_matrix(root) || is_matrix(first);
}

static int add_camera(struct rig *rig, const char *name, const double matrix[WHOLE])
{
    struct camera camera = {.pixels = PIXELS_UNKNOWN};

    if (camera_set_projection(&camera, matrix) < 0)
        return -1;
    return rig_add(rig, name, RIG_EVERY_FRAME, camera);
}

static int add_matrix(struct reading *reading)
{
    struct phrase name = *reading->name.text ? reading->name : rig_unnamed(reading->rig);

    reading->filled = 0;
    *reading->name.text = '\0';
    if (add_camera(reading->rig, name.text, reading->matrix) < 0)
        return fail_within("line %zu: camera %s", reading->first_line, name.text);
    return 0;
}

static int refuse_part(const struct reading *reading)
{
    return fail("line %zu: found a matrix of %zu rows, expected 3", reading->first_line,
                reading->filled / ROW);
}

static int read_row(struct reading *reading, struct words *numbers, size_t line)
{
    static const double homogeneous[ROW] = {0, 0, 0, 1};
    double *row = reading->matrix + reading->filled;
    bool is_padding = reading->filled == 0;

    for (size_t i = 0; i < ROW; i++) {
        struct words word;

        words_next(numbers, SEPARATORS, &word);
        if (words_require_number(word, &row[i]) < 0)
            return fail_within("line %zu", line);
        is_padding &= row[i] == homogeneous[i];
    }
    if (reading->filled == 0)
        reading->first_line = line;
    reading->filled += is_padding ? 0 : ROW;
    return reading->filled == WHOLE ? add_matrix(reading) : 0;
}

static int read_line(struct reading *reading, struct line line, size_t number)
{
    bool labelled = words_length(line.label) > 0;

    if (line.count % ROW != 0 || line.count == WHOLE - ROW || line.count > WHOLE + ROW)
        return fail("line %zu: found %zu number%s, expected a row of 4 or a matrix of 12", number,
                    line.count, line.count == 1 ? "" : "s");
    if (reading->filled > 0 && (labelled || line.count > ROW))
        return refuse_part(reading);
    /* PMVS heads every file so. */
    if (labelled && !words_are(line.label, "CONTOUR"))
        reading->name = words_copy(line.label);
    for (size_t done = 0; done < line.count; done += ROW) {
        if (read_row(reading, &line.numbers, number) < 0)
            return -1;
    }
    return 0;
}

static int read_text(const struct rig_file *file, struct rig *rig)
{
    struct words rest = {file->text, file->text + file->size};
    struct reading reading = {.rig = rig};
    struct words text;
    size_t gap = 0; /* empty lines since the last row */

    if (file->one_of_many)
        reading.name = path_stem(file->path);
    for (size_t number = 1; words_next_line(&rest, &text); number++) {
        struct line line = split_line(text);

        /* Gaps within a matrix mean that a row is missing, unless all rows are spaced out. */
        if (line.count > 0 && gap > 0 && reading.filled == WHOLE - ROW &&
            number - gap == reading.first_line + 2)
            return refuse_part(&reading);
        gap = line.count > 0 ? 0 : gap + (words_length(words_trimmed(text)) == 0);
        if (file->one_of_many)
            line.label.end = line.label.begin;
        if (read_line(&reading, line, number) < 0)
            return -1;
    }
    return reading.filled > 0 ? refuse_part(&reading) : 0;
}

static int read_json(const struct rig_file *file, json_t *value, const char *name, struct rig *rig)
{
    json_t *entry = json_pack("{sO}", "P", value);
    struct fields fields = {&file->document, entry};
    double matrix[WHOLE];
    int status = entry ? 0 : fail_memory();

    if (entry &&
        (fields_numbers(&fields, "P", matrix, WHOLE) < 0 || add_camera(rig, name, matrix) < 0))
        status = fields_blame(&fields, name);
    json_decref(entry);
    return status;
}

static int read_matrices(const struct rig_file *file, struct rig *rig)
{
    json_t *root = (json_t *)rig_json(file);
    const char *name;
    json_t *value;
    size_t index;

    if (!root)
        return read_text(file, rig);
    if (is_matrix(root))
        return read_json(file, root, rig_unnamed(rig).text, rig);
    json_object_foreach (root, name, value) {
        if (read_json(file, value, name, rig) < 0)
            return -1;
    }
    json_array_foreach (root, index, value) {
        if (read_json(file, value, rig_unnamed(rig).text, rig) < 0)
            return -1;
    }
    return 0;
}

const struct rig_reader rig_reader_matrices = {"3x4 projection matrices", recognises,
                                               read_matrices};
