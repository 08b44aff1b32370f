#include "format/table/csv_number.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/size.h"
#include "base/text.h"

/* The full expansion of any double fits. */
enum {
    LONGEST_NUMBER = 1100
};

bool cell_is_one_of(const struct cell *cell, const char *const *words)
{
    for (; *words; words++) {
        if (cell->size == strlen(*words) && strncasecmp(cell->text, *words, cell->size) == 0)
            return true;
    }
    return false;
}

/* Reads an empty cell, or a word that stands for a value. */
static bool word_value(const struct cell *cell, double *value)
{
    /* C prints nan(ind) on Windows. */
    static const struct {
        double value;
        const char *words[14];
    } meanings[] = {
        {NAN,
         {"", "NA", "N/A", "#N/A", "<NA>", "null", "None", "nan", "-nan", "+nan", "nan(ind)",
          "-nan(ind)"}},
        {INFINITY, {"inf", "+inf", "infinity", "+infinity"}},
        {-INFINITY, {"-inf", "-infinity"}},
        {1, {"true"}},
        {0, {"false"}},
    };

    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        *value = meanings[i].value;
        if (cell_is_one_of(cell, meanings[i].words))
            return true;
    }
    return false;
}

/* A number in the syntax of C. */
struct spelling {
    char text[LONGEST_NUMBER + 1];
};

/* Takes one character, or returns 0 if no number has it. A thousands separator other than a point
 * or a comma becomes an apostrophe. */
static char take_character(const char **at, const char *end, char delimiter)
{
    static const struct {
        const char *text;
        char ascii;
    } forms[] = {
        {"\u00a0", '\''}, {"\u202f", '\''}, {"\u2009", '\''}, {"\u2019", '\''}, {"\u2212", '-'},
    };
    const char *in = (*at)++;

    if ((unsigned char)*in < 0x80)
        return (char)(*in == ' ' && delimiter == ';' ? '\'' : *in);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        size_t size = strlen(forms[i].text);

        if ((size_t)(end - in) >= size && memcmp(in, forms[i].text, size) == 0) {
            *at = in + size;
            return forms[i].ascii;
        }
    }
    return 0;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* Rewrites a number in the syntax of C, or returns false. `group` may separate thousands. */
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
    *out = '\0';

    char *at = spelling->text + (*spelling->text == '-' || *spelling->text == '+');
    size_t digits = count_digits(at);
    char separator = at[digits];
    bool grouped = digits >= 1 && digits <= 3 && *at != '0' &&
                   (separator == '\'' || (group && separator == group));
    for (at += digits; grouped && *at == separator && count_digits(at + 1) == 3; at += 3)
        memmove(at, at + 1, strlen(at));
    if (mark && *at == mark && (mark == '.' || isdigit((unsigned char)at[1]))) {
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

/* 1.234.567 alone is more likely a version or an address, except between semicolons. */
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
    return word_value(cell, &value) ? CELL_WORD : CELL_TEXT;
}

bool cell_is_name(const struct cell *cell)
{
    bool has_letter = false;

    for (size_t i = 0; i < cell->size; i++)
        has_letter |= isalpha((unsigned char)cell->text[i]) || (unsigned char)cell->text[i] >= 0x80;
    return cell->quoted || (has_letter && !strchr("#[(", *cell->text) &&
                            !isdigit((unsigned char)cell->text[strspn(cell->text, "+-.")]));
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

/* Rounds a number of at least 0.5 by its digits. Returns false if it passes 64 bits. */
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

static bool fit_integer(bool negative, uint64_t magnitude, enum dtype dtype, uint64_t *value)
{
    *value = negative ? -magnitude : magnitude;
    if (dtype == DTYPE_U64)
        return !negative || magnitude == 0;
    return magnitude <= (uint64_t)INT64_MAX + negative;
}

const char *integer_scan(const char *text, enum dtype dtype, uint64_t *value)
{
    const char *end = text + (*text == '-');
    uint64_t magnitude;

    return text_scan_u64(&end, &magnitude) && fit_integer(*text == '-', magnitude, dtype, value)
               ? end
               : NULL;
}

/* `number` is the cell in the syntax of C, or NULL for a word; `real` is the nearest f64. */
static int to_integer(const struct cell *cell, const char *number, double real, enum dtype dtype,
                      uint64_t *value)
{
    uint64_t magnitude = real == 1;

    if (isnan(real))
        return fail("found a missing value, which %s cannot hold", dtype_name(dtype));
    if (isfinite(real) && (!number || fabs(real) < 0.5 || round_digits(number, &magnitude)) &&
        fit_integer(real < 0, magnitude, dtype, value))
        return 0;
    return fail("found %s, which does not fit %s", text_quote(cell->text, cell->size).text,
                dtype_name(dtype));
}

int cell_value(const struct cell *cell, char delimiter, struct notation notation, enum dtype dtype,
               union table_value *value)
{
    char group = (char)(notation.certain ? other_mark(notation.mark) : 0);
    struct spelling spelling;
    const char *number =
        respell(cell, delimiter, notation.mark, group, &spelling) ? spelling.text : NULL;

    if (number)
        value->real = strtod(number, NULL);
    else if (!word_value(cell, &value->real))
        return notation.mark && cell_kind(cell, delimiter) == CELL_NUMBER
                   ? fail("found %s, but other numbers here have a decimal %s",
                          text_quote(cell->text, cell->size).text,
                          notation.mark == '.' ? "point" : "comma")
                   : fail("found %s, expected a number; --columns picks the numeric columns",
                          text_quote(cell->text, cell->size).text);
    if (dtype != DTYPE_F64)
        return to_integer(cell, number, value->real, dtype, &value->integer);
    if (number && isinf(value->real))
        return fail("found %s, which is too large for f64",
                    text_quote(cell->text, cell->size).text);
    if (number && !holds_integer(number, value->real))
        return fail(
            "found %s, an integer that f64 cannot hold exactly: read the table with tcat "
            "--dtype i64, leave it out with --columns, or end it with .0 to have it rounded",
            text_quote(cell->text, cell->size).text);
    return 0;
}
