#include "base/natural_order.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"

#define DIGITS "0123456789"

struct number {
    bool negative;
    const char *whole; /* without leading zeros */
    size_t whole_length;
    const char *fraction; /* without trailing zeros */
    size_t fraction_length;
    const char *end;
};

static bool is_digit(char character)
{
    return isdigit((unsigned char)character);
}

/* Anywhere else, as in frame-1.png, a hyphen separates. */
static bool is_minus(const char *name, const char *at)
{
    return *at == '-' && is_digit(at[1]) && (at == name || at[-1] == '_' || at[-1] == '=');
}

/* Not in a version such as v1.10, or where there are several dots, as in 2024.01.10. */
static bool has_fraction(const char *name, const char *digits, const char *end)
{
    size_t before = (size_t)(digits - name);

    if (*end != '.' || !is_digit(end[1]))
        return false;
    if (before >= 1 && tolower((unsigned char)digits[-1]) == 'v')
        return before >= 2 && isalpha((unsigned char)digits[-2]);
    if (before >= 2 && digits[-1] == '.' && is_digit(digits[-2]))
        return false;
    end += 1 + strspn(end + 1, DIGITS);
    return *end != '.' || !is_digit(end[1]);
}

/* Returns whether a number starts at `at`, which lies in `name`. */
static bool scan_number(const char *name, const char *at, bool decimals, struct number *number)
{
    bool negative = is_minus(name, at);
    const char *digits = at + negative;

    if (!is_digit(*digits))
        return false;

    const char *whole = digits + strspn(digits, "0");
    const char *end = whole + strspn(whole, DIGITS);
    *number = (struct number){negative, whole, (size_t)(end - whole), end, 0, end};
    if (!decimals || !has_fraction(name, digits, end))
        return true;
    number->fraction = end + 1;
    number->fraction_length = strspn(number->fraction, DIGITS);
    number->end = number->fraction + number->fraction_length;
    while (number->fraction_length > 0 && number->fraction[number->fraction_length - 1] == '0')
        number->fraction_length--;
    return true;
}

static int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_magnitudes(const struct number *a, const struct number *b)
{
    int order = compare_sizes(a->whole_length, b->whole_length);

    if (order == 0)
        order = memcmp(a->whole, b->whole, a->whole_length);
    if (order == 0)
        order = memcmp(a->fraction, b->fraction, size_min(a->fraction_length, b->fraction_length));
    return order ? order : compare_sizes(a->fraction_length, b->fraction_length);
}

static int compare_numbers(const struct number *a, const struct number *b)
{
    if (a->negative != b->negative)
        return a->negative ? -1 : 1;
    return a->negative ? compare_magnitudes(b, a) : compare_magnitudes(a, b);
}

/* Among other characters, every number has the place of a digit. */
static int compare_by_value(const char *a_name, const char *b_name, bool decimals)
{
    const char *a = a_name;
    const char *b = b_name;

    for (;;) {
        struct number x;
        struct number y;
        bool a_is_number = scan_number(a_name, a, decimals, &x);
        bool b_is_number = scan_number(b_name, b, decimals, &y);
        bool are_numbers = a_is_number && b_is_number;
        int order = are_numbers ? compare_numbers(&x, &y)
                                : (a_is_number ? '0' : (unsigned char)*a) -
                                      (b_is_number ? '0' : (unsigned char)*b);

        if (order != 0 || !*a)
            return order;
        a = are_numbers ? x.end : a + 1;
        b = are_numbers ? y.end : b + 1;
    }
}

static int compare(const char *a, const char *b, bool decimals)
{
    int order = compare_by_value(a, b, decimals);

    return order ? order : strcmp(a, b);
}

int natural_compare(const char *a, const char *b)
{
    return compare(a, b, true);
}

static int with_decimals(const void *a, const void *b)
{
    return compare(*(char *const *)a, *(char *const *)b, true);
}

static int without_decimals(const void *a, const void *b)
{
    return compare(*(char *const *)a, *(char *const *)b, false);
}

/* No program prints one value as both 3.1 and 3.10, so such names count past 9. */
static bool counts_after_dot(const char *a, const char *b)
{
    return (strstr(a, ".10") || strstr(b, ".10")) && compare_by_value(a, b, true) == 0 &&
           compare_by_value(a, b, false) != 0;
}

void natural_sort(char **names, size_t count)
{
    qsort(names, count, sizeof *names, with_decimals);
    for (size_t i = 1; i < count; i++) {
        if (counts_after_dot(names[i - 1], names[i])) {
            qsort(names, count, sizeof *names, without_decimals);
            return;
        }
    }
}
