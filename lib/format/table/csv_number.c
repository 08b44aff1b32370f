#include "format/table/csv_number.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/decimal.h"
#include "base/size.h"
#include "base/text.h"

/* The full expansion of any double fits. */
enum {
    LONGEST_NUMBER = 1100
};

#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_word(const struct cell *cell, const char *word)
{
    return cell->size == strlen(word) && strncasecmp(cell->text, word, cell->size) == 0;
}

static bool special_value(const struct cell *cell, double *value)
{
    static const char *const missing[] = {"NA", "NaN", "N/A", "#N/A", "<NA>", "null", "None"};
    size_t sign = cell->size > 0 && (*cell->text == '-' || *cell->text == '+');
    struct cell rest = {cell->text + sign, cell->size - sign, false};

    *value = NAN;
    if (is_word(&rest, "inf") || is_word(&rest, "infinity")) {
        *value = *cell->text == '-' ? -INFINITY : INFINITY;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(missing); i++) {
        if (is_word(cell, missing[i]))
            return true;
    }
    return is_word(&rest, "nan") || is_word(&rest, "nan(ind)"); /* as C prints it on Windows */
}

/* A cell in ASCII. */
struct spelling {
    char text[LONGEST_NUMBER + 1 + DECIMAL_READ_AHEAD];
};

/* Takes one character, or returns 0 if no number has it. Whatever can only set off thousands
 * becomes an apostrophe. */
static char take_character(const char **at, const char *end, char delimiter)
{
    static const struct {
        const char *text;
        char ascii;
    } forms[] = {
        {NO_BREAK_SPACE, '\''}, {"\xa0", '\''},         {"\xe2\x80\xaf", '\''},
        {"\xe2\x80\x89", '\''}, {"\xe2\x80\x99", '\''}, {"\xe2\x88\x92", '-'},
    };
    const unsigned char *in = (const unsigned char *)*at;
    size_t left = (size_t)(end - *at);

    if (*in < 0x80) {
        ++*at;
        return (char)(*in == ' ' && delimiter == ';' ? '\'' : *in);
    }
    if (left >= 3 && in[0] == 0xef && in[1] == 0xbc && in[2] >= 0x8b && in[2] <= 0x99) {
        *at += 3; /* a full-width digit, sign or mark */
        return (char)(in[2] - 0x60);
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        size_t size = strlen(forms[i].text);

        if (left >= size && memcmp(in, forms[i].text, size) == 0) {
            *at += size;
            return forms[i].ascii;
        }
    }
    return 0;
}

static size_t count_digits(const char *text)
{
    size_t count = 0;

    while (isdigit((unsigned char)text[count]))
        count++;
    return count;
}

/* Rewrites a number as C has it, or returns false. `group` may set off thousands. */
static bool respell(const struct cell *cell, char delimiter, char mark, char group,
                    struct spelling *spelling)
{
    const char *end = cell->text + cell->size;
    char *out = spelling->text;

    if (cell->size > LONGEST_NUMBER)
        return false;
    for (const char *at = cell->text; at < end;) {
        if (!(*out++ = take_character(&at, end, delimiter)))
            return false;
    }
    memset(out, 0, 1 + DECIMAL_READ_AHEAD);

    char *at = spelling->text + (*spelling->text == '-' || *spelling->text == '+');
    size_t digits = count_digits(at);
    char separator = at[digits];
    bool grouped = digits >= 1 && digits <= 3 && *at != '0' &&
                   (separator == '\'' || (group && separator == group));
    for (at += digits; grouped && *at == separator && count_digits(at + 1) == 3; at += 3)
        memmove(at, at + 1, strlen(at));
    if (mark && *at == mark) {
        *at++ = '.';
        digits += count_digits(at);
        at += count_digits(at);
    }
    if (!grouped && *at && strchr("eEdD", *at)) {
        *at++ = 'e';
        at += *at == '-' || *at == '+';
        digits = count_digits(at) ? digits : 0;
        at += count_digits(at);
    }
    return digits > 0 && *at == '\0';
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

/* 1.234.567 alone is more likely a version or an address, but for where semicolons divide cells. */
static bool fits_mark(const struct cell *cell, char delimiter, char mark)
{
    bool may_group = mark == '.' || delimiter == ';' || memchr(cell->text, ',', cell->size);
    struct spelling spelling;

    return respell(cell, delimiter, mark, (char)(may_group ? other_mark(mark) : 0), &spelling);
}

enum cell_kind cell_kind(const struct cell *cell, char delimiter)
{
    double value;

    if (cell->size == 0)
        return CELL_EMPTY;
    if (fits_mark(cell, delimiter, '.') || fits_mark(cell, delimiter, ','))
        return CELL_NUMBER;
    return special_value(cell, &value) ? CELL_SPECIAL : CELL_TEXT;
}

bool cell_has_mark(const struct cell *cell, char delimiter)
{
    struct spelling spelling;

    return !respell(cell, delimiter, 0, 0, &spelling) && cell_kind(cell, delimiter) == CELL_NUMBER;
}

char cell_proven_mark(const struct cell *cell, char delimiter)
{
    struct spelling spelling;
    bool point = respell(cell, delimiter, '.', ',', &spelling);

    if (point)
        return respell(cell, delimiter, ',', '.', &spelling) ? 0 : '.';
    return fits_mark(cell, delimiter, ',') ? ',' : 0;
}

/* Whether `value` is exactly the number, if that is written as a whole one. */
static bool holds_integer(const char *number, double value)
{
    char exact[LONGEST_NUMBER];

    number += strspn(number, "+-0");
    if (fabs(value) < 0x1p53 || number[count_digits(number)] != '\0')
        return true;
    snprintf(exact, sizeof exact, "%.0f", fabs(value));
    return strcmp(exact, number) == 0;
}

static int fail_not_a_number(const struct cell *cell, char delimiter, struct notation notation)
{
    struct phrase found = text_quote(cell->text, cell->size);

    if (notation.mark && cell_kind(cell, delimiter) == CELL_NUMBER)
        return fail("found %s, but other numbers here have a decimal %s", found.text,
                    notation.mark == '.' ? "point" : "comma");
    return fail("found %s, expected a number; --columns picks the numeric columns", found.text);
}

static bool fit_integer(bool negative, uint64_t magnitude, enum dtype dtype, uint64_t *value)
{
    *value = negative ? -magnitude : magnitude;
    if (dtype == DTYPE_U64)
        return !negative || magnitude == 0;
    return magnitude <= (uint64_t)INT64_MAX + negative;
}

/* For a number below 2^53, which rounds as it does from a stream of f64. */
static bool round_small(double real, enum dtype dtype, uint64_t *value)
{
    int64_t whole = (int64_t)real;

    if ((double)whole != real)
        whole = llrint(real);
    *value = (uint64_t)whole;
    return whole >= 0 || dtype == DTYPE_I64;
}

/* Rounds a large number, spelt as C has it, by its digits. Returns false if it passes 64 bits. */
static bool round_digits(const char *number, uint64_t *magnitude)
{
    const char *at = number + strspn(number, "+-");
    const char *exponent = strchr(at, 'e');
    long places = (long)count_digits(at) + (exponent ? strtol(exponent + 1, NULL, 10) : 0);

    for (*magnitude = 0; places > 0; places--) {
        at += *at == '.';

        int digit = isdigit((unsigned char)*at) ? *at++ - '0' : 0;
        if (__builtin_mul_overflow(*magnitude, 10, magnitude) ||
            __builtin_add_overflow(*magnitude, digit, magnitude))
            return false;
    }
    at += *at == '.';
    if (!isdigit((unsigned char)*at) || *at < '5')
        return true;

    bool is_tie = *at == '5' && !isdigit((unsigned char)at[1 + strspn(at + 1, "0.")]);
    return !__builtin_add_overflow(*magnitude, is_tie ? *magnitude % 2 : 1, magnitude);
}

const char *integer_scan(const char *text, char mark, enum dtype dtype, uint64_t *value)
{
    const char *digits = text + (*text == '-');
    const char *end = digits;
    uint64_t magnitude = 0;
    double real;

    for (; (unsigned char)(*end - '0') < 10; end++)
        magnitude = magnitude * 10 + (uint64_t)(*end - '0');

    /* Up to 19 digits cannot have wrapped. */
    if (end > digits && end - digits <= 19 && *end != mark && (*end | 0x20) != 'e')
        return fit_integer(digits > text, magnitude, dtype, value) ? end : NULL;
    end = decimal_scan(text, mark, &real);
    return end && fabs(real) < 0x1p53 && round_small(real, dtype, value) ? end : NULL;
}

/* `number` is the cell as C spells it, and `real` the nearest f64, or NaN if it is missing. */
static int take_integer(const struct cell *cell, const char *number, double real, enum dtype dtype,
                        uint64_t *value)
{
    uint64_t magnitude;

    if (isnan(real))
        return fail("found a missing value, which %s cannot hold", dtype_name(dtype));
    if (fabs(real) < 0x1p53 ? round_small(real, dtype, value)
                            : isfinite(real) && round_digits(number, &magnitude) &&
                                  fit_integer(real < 0, magnitude, dtype, value))
        return 0;
    return fail("found %s, which does not fit %s", text_quote(cell->text, cell->size).text,
                dtype_name(dtype));
}

static int require_exact(const struct cell *cell, const char *number, double real)
{
    if (isinf(real))
        return fail("found %s, which is too large for f64",
                    text_quote(cell->text, cell->size).text);
    if (!holds_integer(number, real))
        return fail(
            "found %s, an integer that f64 cannot hold exactly: read the table with tcat "
            "--dtype i64, leave it out with --columns, or end it with .0 to have it rounded",
            text_quote(cell->text, cell->size).text);
    return 0;
}

int cell_value(const struct cell *cell, char delimiter, struct notation notation, enum dtype dtype,
               union table_value *value)
{
    char group = (char)(notation.certain ? other_mark(notation.mark) : 0);
    struct spelling spelling;
    double real = NAN;

    if (cell->size == 0 || !respell(cell, delimiter, notation.mark, group, &spelling)) {
        if (cell->size > 0 && !special_value(cell, &real))
            return fail_not_a_number(cell, delimiter, notation);
        spelling.text[0] = '\0';
    } else if (!decimal_scan(spelling.text, '.', &real)) {
        real = strtod(spelling.text, NULL);
        if (dtype == DTYPE_F64 && require_exact(cell, spelling.text, real) < 0)
            return -1;
    }
    value->real = real;
    return dtype == DTYPE_F64 ? 0 : take_integer(cell, spelling.text, real, dtype, &value->integer);
}
