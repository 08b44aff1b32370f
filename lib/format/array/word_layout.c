#include "format/array/word_layout.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/utf8.h"
#include "format/array/word_line.h"
#include "format/table/csv_number.h"

/* Two integers may be the first row of a live table, which must not wait for its second. */
#define SECOND_LINE_SECONDS 0.25

/* Larger values are rather years, counts or times, whose digits f32 might not keep. */
#define LARGEST_USUAL_VALUE 1000

enum {
    SAMPLE_LINES = 8
};

/* What one line looks like. */
struct sample {
    size_t numbers; /* fields at its end, the first field left out */
    enum token_kind {
        TOKEN_WORD,
        TOKEN_COMMENT, /* it begins as a comment of a table does */
        TOKEN_NUMBER,  /* or another value of a table, such as NA or a date */
        TOKEN_KINDS,
    } token;
    bool has_fraction;
    bool has_large_value;
    bool counts_up; /* by one, as names of columns do */
    bool has_space;
};

/* Shows the next line that is not blank, from *offset on, and moves past it. The line is empty at
 * the end, and if it is too long. */
static int peek_line(struct input *input, size_t *offset, struct text_span *line)
{
    const unsigned char *data;
    size_t size = *offset;

    *line = (struct text_span){"", ""};
    for (size_t wanted = size + 1; span_size(*line) == 0 && *offset < WORD_MAX_LINE;) {
        if (input_peek(input, wanted, &data, &size) < 0)
            return -1;

        struct text_span text = {(const char *)data + *offset, (const char *)data + size};
        bool is_whole = size < wanted || memchr(text.start, '\n', span_size(text));
        if (span_size(text) == 0 || (!is_whole && span_size(text) > WORD_MAX_LINE))
            break;
        if (is_whole) {
            *line = word_line_take(&text);
            *offset = (size_t)(text.start - (const char *)data);
        }
        wanted = (is_whole ? *offset : size) + 1;
    }
    return 0;
}

static enum token_kind kind_of_token(struct text_span token)
{
    struct cell cell = {token.start, span_size(token)};

    if (cell.size == 0 || (*cell.text >= '0' && *cell.text <= '9') ||
        cell_kind(&cell, CSV_BLANKS) != CELL_TEXT)
        return TOKEN_NUMBER;
    return strchr("#%/", *cell.text) ? TOKEN_COMMENT : TOKEN_WORD;
}

static struct sample examine(struct text_span line)
{
    struct sample sample = {.counts_up = true,
                            .has_space = memchr(line.start, ' ', span_size(line))};
    double later = 0;

    for (;; sample.numbers++) {
        struct text_span rest = line;
        struct text_span field = word_line_take_last(&rest);
        double value;

        if (span_size(rest) == 0 || !word_field_is_number(field, &value))
            break;
        sample.has_fraction |= memchr(field.start, '.', span_size(field)) != NULL;
        sample.has_large_value |= fabs(value) >= LARGEST_USUAL_VALUE;
        sample.counts_up &= !sample.has_fraction && (sample.numbers == 0 || later == value + 1);
        later = value;
        line = rest;
    }
    sample.token = kind_of_token(word_line_take_last(&line));
    return sample;
}

static bool parse_integer(struct text_span field, uint64_t *value)
{
    char text[24] = "";

    if (span_size(field) >= sizeof text)
        return false;
    memcpy(text, field.start, span_size(field));
    return strlen(text) == span_size(field) && text_to_u64(text, value);
}

static bool parse_count_line(struct text_span line, struct word_layout *layout)
{
    return parse_integer(word_line_take_last(&line), &layout->width) &&
           parse_integer(word_line_take_last(&line), &layout->rows) && span_size(line) == 0 &&
           layout->width > 0;
}

/* Whether a token and a space are followed by bytes that no text has. */
static int has_binary_row(struct input *input, const struct word_layout *layout)
{
    const unsigned char *data;
    size_t size;

    if (input_peek(input, layout->header_size + 1, &data, &size) < 0)
        return -1;

    const unsigned char *row = data + layout->header_size;
    const unsigned char *space = memchr(row, ' ', size - layout->header_size);
    if (!space || layout->width > WORD_MAX_WIDTH || memchr(row, '\n', (size_t)(space - row)))
        return 0;

    size_t start = (size_t)(space + 1 - data);
    size_t length = size_min(size - start, layout->width * sizeof(float));
    for (size_t i = start; i < start + length; i++) {
        if (data[i] == 0 || (data[i] < ' ' && !strchr("\t\r\n", data[i])))
            return 1;
    }
    return !utf8_is_valid(data + start, length);
}

static int find_after_count(struct input *input, bool is_named, struct word_layout *layout)
{
    size_t offset = layout->header_size;
    struct text_span line;
    int has_more = is_named ? 1 : input_wait(input, offset + 1, SECOND_LINE_SECONDS);

    if (has_more <= 0)
        return has_more;
    if (peek_line(input, &offset, &line) < 0)
        return -1;

    struct sample second = examine(line);
    bool has_word = second.token != TOKEN_NUMBER;
    layout->is_counted = true;
    layout->decimals = word_line_fixed_decimals(line, second.numbers);
    if (second.numbers == 1 && !has_word)
        return 0;
    if (second.numbers >= layout->width)
        return is_named ||
               (layout->width > 1 && (second.token == TOKEN_WORD || second.has_fraction));

    int is_binary = has_binary_row(input, layout);
    layout->is_binary = is_binary > 0;
    return is_binary != 0 ? is_binary
                          : is_named || (second.token == TOKEN_WORD && second.numbers > 1);
}

/* The first lines must be what a table with a header, a title or comments is not. */
static int find_uncounted(struct input *input, bool is_named, struct sample first, size_t offset)
{
    size_t tokens[TOKEN_KINDS] = {0};
    size_t lines = 1;

    if (first.numbers == 0 || (!is_named && (first.token == TOKEN_NUMBER || first.numbers < 2 ||
                                             first.has_large_value || !first.has_space)))
        return 0;
    tokens[first.token]++;
    for (struct text_span line; lines < SAMPLE_LINES; lines++) {
        if (peek_line(input, &offset, &line) < 0)
            return -1;
        if (span_size(line) == 0)
            break;

        struct sample next = examine(line);
        if (!is_named && (next.has_large_value || (first.counts_up && next.has_fraction)))
            return 0;
        if (next.numbers == 0 && !is_named)
            return 0;
        if (next.numbers < first.numbers)
            break;
        tokens[next.token]++;
    }
    if (tokens[TOKEN_NUMBER] == 0 && tokens[TOKEN_WORD] > 0 && (lines > 1 || first.has_fraction))
        return 1;
    return is_named ? tokens[TOKEN_WORD] > 0
                    : tokens[TOKEN_WORD] >= size_max(2, tokens[TOKEN_NUMBER]);
}

int word_layout_find(struct input *input, bool is_named, struct word_layout *layout)
{
    const unsigned char *data;
    size_t size;
    size_t offset = 0;
    struct text_span line;

    if (peek_line(input, &offset, &line) < 0 || input_peek(input, 0, &data, &size) < 0)
        return -1;

    size_t mark_size = line.start == (const char *)data ? utf8_mark_size(data, span_size(line)) : 0;
    line.start += mark_size;
    *layout = (struct word_layout){.header_size = offset};
    if (parse_count_line(line, layout))
        return find_after_count(input, is_named, layout);

    struct sample first = examine(line);
    *layout = (struct word_layout){.width = first.numbers, .header_size = mark_size};
    layout->decimals = word_line_fixed_decimals(line, first.numbers);
    return find_uncounted(input, is_named, first, offset);
}
