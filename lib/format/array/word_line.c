#include "format/array/word_line.h"

#include <math.h>
#include <string.h>

#include "base/charconv.h"
#include "base/text.h"

/* Values that all have this many decimals or more were printed with a fixed number of them. */
enum {
    FIXED_DECIMALS = 4
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    return at;
}

struct text_span word_line_take(struct text_span *text)
{
    const char *line_feed = memchr(text->start, '\n', span_size(*text));
    struct text_span line = {text->start, line_feed ? line_feed : text->end};

    text->start = line_feed ? line_feed + 1 : text->end;
    while (line.end > line.start && (is_blank(line.end[-1]) || line.end[-1] == '\r'))
        line.end--;
    return line;
}

struct text_span word_line_take_last(struct text_span *line)
{
    struct text_span field = {line->end, line->end};

    while (field.start > line->start && !is_blank(field.start[-1]))
        field.start--;
    line->end = field.start;
    while (line->end > line->start && is_blank(line->end[-1]))
        line->end--;
    return field;
}

bool word_field_is_number(struct text_span field, double *value)
{
    field.start += span_size(field) > 1 && field.start[0] == '+' && field.start[1] != '-';
    return charconv_scan_f64(field.start, field.end, '.', value) == field.end;
}

/* The fast path, for a token without blanks and finite values with one space before each. */
static bool parse_plain(struct text_span line, size_t width, struct text_span *token, float *values)
{
    const char *at = line.start;

    while (at < line.end && !is_blank(*at))
        at++;
    *token = (struct text_span){line.start, at};
    for (size_t i = 0; i < width; i++) {
        double value;

        if (at == line.end || *at != ' ')
            return false;
        at = charconv_scan_f64(at + 1, line.end, '.', &value);
        if (!at)
            return false;
        values[i] = (float)value;
        if (isinf(values[i]))
            return false;
    }
    return at == line.end;
}

static size_t count_fields(struct text_span line)
{
    size_t count = 0;

    while (span_size(word_line_take_last(&line)) > 0)
        count++;
    return count;
}

static int fail_width(struct text_span line, size_t width)
{
    size_t count = count_fields(line) - 1;

    return fail("found %zu value%s after the token, expected %zu, in %s", count,
                count == 1 ? "" : "s", width, text_quote(line.start, span_size(line)).text);
}

static int parse_value(struct text_span field, float *value)
{
    double wide;

    if (word_field_is_number(field, &wide)) {
        *value = (float)wide;
        if (!isinf(*value) || memchr(field.start, 'n', span_size(field)) ||
            memchr(field.start, 'N', span_size(field)))
            return 0;
    }
    return fail("found %s, expected a number with a decimal point that fits f32",
                text_quote(field.start, span_size(field)).text);
}

static bool has_point(struct text_span field)
{
    return memchr(field.start, '.', span_size(field));
}

/* A number at the end of a token of several fields is a value too many. The exception is an integer
 * before values that all have a point, as in "route 66 0.5 0.25". */
static bool ends_in_value(struct text_span token, bool all_have_points)
{
    struct text_span last = word_line_take_last(&token);
    double value;

    return span_size(token) > 0 && word_field_is_number(last, &value) &&
           (!all_have_points || has_point(last) || value < 0 || value != floor(value));
}

/* Works from the end, where the fields are known. A line that begins with a blank may have no
 * other token. */
static int parse_any(struct text_span line, size_t width, struct text_span *token, float *values)
{
    bool all_have_points = true;

    if (count_fields(line) + is_blank(*line.start) <= width)
        return fail_width(line, width);
    *token = line;
    for (size_t i = width; i-- > 0;) {
        struct text_span field = word_line_take_last(token);

        if (parse_value(field, &values[i]) < 0)
            return -1;
        all_have_points &= has_point(field);
    }
    token->start = skip_blanks(token->start, token->end);
    return ends_in_value(*token, all_have_points) ? fail_width(line, width) : 0;
}

int word_line_parse(struct text_span line, size_t width, struct text_span *token, float *values)
{
    if (!parse_plain(line, width, token, values) && parse_any(line, width, token, values) < 0)
        return -1;
    if (memchr(token->start, '\0', span_size(*token)))
        return fail("found a zero byte, expected a token");
    return 0;
}

static size_t count_decimals(struct text_span field)
{
    const char *point = memchr(field.start, '.', span_size(field));

    return point ? (size_t)(field.end - point - 1) : 0;
}

size_t word_line_fixed_decimals(struct text_span line, size_t width)
{
    size_t decimals = count_decimals(word_line_take_last(&line));

    for (size_t i = 1; i < width; i++) {
        if (count_decimals(word_line_take_last(&line)) != decimals)
            return 0;
    }
    return width > 1 && decimals >= FIXED_DECIMALS ? decimals : 0;
}

int word_line_check_complete(struct text_span line, size_t width, size_t decimals)
{
    struct text_span last = word_line_take_last(&line);

    if (count_decimals(last) >= decimals || word_line_fixed_decimals(line, width - 1) != decimals)
        return 0;
    return fail("cut off in the value %s, expected %zu decimals and a line end",
                text_quote(last.start, span_size(last)).text, decimals);
}
