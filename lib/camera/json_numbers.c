#include "camera/json_numbers.h"

#include <stdbool.h>

/* Counts every number, and stores the first `most`. False if there is anything else. */
static bool flatten(const json_t *value, unsigned depth, double *values, size_t most, size_t *count)
{
    if (json_is_number(value)) {
        if (*count < most)
            values[*count] = json_number_value(value);
        ++*count;
        return true;
    }
    if (!json_is_array(value) || depth == 0)
        return false;
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!flatten(json_array_get(value, i), depth - 1, values, most, count))
            return false;
    }
    return true;
}

static int collect(const json_t *object, const char *key, double *values, size_t most,
                   size_t *count)
{
    const json_t *value = json_object_get(object, key);

    *count = 0;
    if (value && !json_is_null(value) && !flatten(value, 2, values, most, count))
        return fail("found something other than numbers in \"%s\"", key);
    return 0;
}

int json_numbers(const json_t *object, const char *key, double *values, size_t count)
{
    const char *plural = count == 1 ? "" : "s";
    size_t found;

    if (!json_object_get(object, key))
        return fail("found no \"%s\", expected %zu number%s", key, count, plural);
    if (collect(object, key, values, count, &found) < 0)
        return -1;
    if (found != count)
        return fail("found %zu in \"%s\", expected %zu number%s", found, key, count, plural);
    return 0;
}

int json_some_numbers(const json_t *object, const char *key, double *values, size_t most,
                      size_t *count)
{
    if (collect(object, key, values, most, count) < 0)
        return -1;
    if (*count > most)
        return fail("found %zu numbers in \"%s\", expected at most %zu", *count, key, most);
    return 0;
}
