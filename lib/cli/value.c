/* The parsers behind CLI_FLAG, CLI_COUNT and the like. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "cli/option.h"

int cli_parse_flag(const struct cli_value *value, const char *text)
{
    (void)text;
    *(bool *)value->target = true;
    return 0;
}

int cli_parse_text(const struct cli_value *value, const char *text)
{
    *(const char **)value->target = text;
    return 0;
}

static int parse_integer(uint64_t *target, const char *text, unsigned minimum)
{
    if (!text_to_u64(text, target) || *target < minimum || *target > SIZE_LIMIT)
        return fail_usage("found '%s', expected a whole number from %u up", text, minimum);
    return 0;
}

int cli_parse_index(const struct cli_value *value, const char *text)
{
    return parse_integer(value->target, text, 0);
}

int cli_parse_count(const struct cli_value *value, const char *text)
{
    return parse_integer(value->target, text, 1);
}

int cli_parse_real(const struct cli_value *value, const char *text)
{
    double *target = value->target;

    if (!text_to_double(text, target) || !isfinite(*target))
        return fail_usage("found '%s', expected a number", text);
    return 0;
}

int cli_parse_nonnegative(const struct cli_value *value, const char *text)
{
    if (cli_parse_real(value, text) < 0 || *(double *)value->target < 0)
        return fail_usage("found '%s', expected a number from 0 up", text);
    return 0;
}

int cli_parse_positive(const struct cli_value *value, const char *text)
{
    if (cli_parse_real(value, text) < 0 || *(double *)value->target <= 0)
        return fail_usage("found '%s', expected a number above 0", text);
    return 0;
}

struct phrase cli_join(const char *const *words)
{
    struct phrase all = {""};

    for (; *words; words++) {
        size_t length = strlen(all.text);

        snprintf(all.text + length, sizeof all.text - length, "%s%s", length ? " " : "", *words);
    }
    return all;
}

int cli_parse_choice(const struct cli_value *value, const char *text)
{
    for (unsigned i = 0; value->choices[i]; i++) {
        if (strcmp(text, value->choices[i]) == 0) {
            *(unsigned *)value->target = i;
            return 0;
        }
    }
    return fail_usage("found '%s', expected one of %s", text, cli_join(value->choices).text);
}

int cli_parse_dtype(const struct cli_value *value, const char *text)
{
    return dtype_parse(text, value->target);
}

struct phrase cli_dtype_names(void)
{
    const char *names[DTYPE_COUNT] = {NULL};

    for (enum dtype dtype = DTYPE_BOOL; dtype < DTYPE_COUNT; dtype++)
        names[dtype - DTYPE_BOOL] = dtype_name(dtype);
    return cli_join(names);
}
