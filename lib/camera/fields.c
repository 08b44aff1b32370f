#include "camera/fields.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

static const json_t *find(const struct fields *fields, const char *key)
{
    const json_t *value = json_object_get(fields->entry, key);

    if (!value || json_is_null(value))
        value = json_object_get(fields->defaults, key);
    return json_is_null(value) ? NULL : value;
}

/* Jansson has only one true, one false and one null, so they have no line of their own. */
static const json_t *take(struct fields *fields, const char *key)
{
    const json_t *value = find(fields, key);

    fields->last = json_is_boolean(value) ? NULL : value;
    return value;
}

static struct phrase describe(const json_t *value)
{
    if (json_is_string(value))
        return text_quote(json_string_value(value), json_string_length(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? (struct phrase){"true"} : (struct phrase){"false"};
    if (json_is_array(value) || json_is_object(value))
        return json_is_array(value) ? (struct phrase){"a list"} : (struct phrase){"a table"};
    return json_is_null(value) ? (struct phrase){"null"} : (struct phrase){"a number"};
}

static int refuse(const json_t *value, const char *key, const char *expected)
{
    return fail("found %s in \"%s\", expected %s", describe(value).text, key, expected);
}

bool fields_has(const struct fields *fields, const char *key)
{
    return find(fields, key) != NULL;
}

size_t fields_count(const json_t *value)
{
    size_t count = 1;

    if (json_object_get(value, "data"))
        value = json_object_get(value, "data");
    for (; json_is_array(value); value = json_array_get(value, 0))
        count *= json_array_size(value);
    return count;
}

/* An element may have several channels. */
static int check_matrix(const json_t *matrix, const char *key)
{
    double rows = json_number_value(json_object_get(matrix, "rows"));
    double columns = json_number_value(json_object_get(matrix, "cols"));
    size_t count = fields_count(matrix);

    if (rows * columns > 0 && fmod((double)count, rows * columns) != 0)
        return fail("found %zu values in \"%s\", expected its %g rows of %g", count, key, rows,
                    columns);
    return 0;
}

/* Counts the numbers of a value, which may be NULL, and stores the first `most`. */
static int flatten(const json_t *value, const char *key, unsigned depth, double *values,
                   size_t most, size_t *count)
{
    if (json_object_get(value, "data")) {
        if (check_matrix(value, key) < 0)
            return -1;
        value = json_object_get(value, "data");
    }
    if (json_is_number(value) && (*count)++ < most)
        values[*count - 1] = json_number_value(value);
    if (!value || json_is_number(value))
        return 0;
    if (!json_is_array(value) || depth == 0)
        return refuse(value, key, "a number");
    for (size_t i = 0, first = json_array_size(json_array_get(value, 0));
         i < json_array_size(value); i++) {
        if (flatten(json_array_get(value, i), key, depth - 1, values, most, count) < 0)
            return -1;
        if (json_array_size(json_array_get(value, i)) != first)
            return fail("found rows of %zu and %zu numbers in \"%s\", expected one length", first,
                        json_array_size(json_array_get(value, i)), key);
    }
    return 0;
}

int fields_numbers(struct fields *fields, const char *key, double *values, size_t count)
{
    const char *plural = count == 1 ? "" : "s";
    size_t found = 0;

    if (flatten(take(fields, key), key, 2, values, count, &found) < 0)
        return -1;
    if (!fields_has(fields, key))
        return fail("found no \"%s\", expected %zu number%s", key, count, plural);
    if (found != count)
        return fail("found %zu in \"%s\", expected %zu number%s", found, key, count, plural);
    return 0;
}

int fields_some_numbers(struct fields *fields, const char *key, double *values, size_t most,
                        size_t *count)
{
    *count = 0;
    if (flatten(take(fields, key), key, 2, values, most, count) < 0)
        return -1;
    if (*count > most)
        return fail("found %zu numbers in \"%s\", expected at most %zu", *count, key, most);
    return 0;
}

int fields_number(struct fields *fields, const char *key, double *value)
{
    bool given = json_object_get(fields->entry, key) || json_object_get(fields->defaults, key);

    return given ? fields_numbers(fields, key, value, 1) : 0;
}

int fields_flag(struct fields *fields, const char *key, bool *value)
{
    const json_t *flag = take(fields, key);
    double number =
        json_is_number(flag) ? json_number_value(flag) : -1; /* OpenCV has no booleans */

    if (flag && !json_is_boolean(flag) && number != 0 && number != 1)
        return refuse(flag, key, "true or false");
    *value = flag ? json_is_true(flag) || number == 1 : *value;
    return 0;
}

int fields_text(struct fields *fields, const char *key, const char **value)
{
    const json_t *text = take(fields, key);

    if (text && !json_is_string(text))
        return refuse(text, key, "a string");
    *value = text ? json_string_value(text) : *value;
    return 0;
}

int fields_check_distortion(struct fields *fields, const char *key)
{
    json_t *entry = (json_t *)fields->entry; /* Jansson's iterators change nothing */

    for (void *at = json_object_iter(entry); at && !fields_has(fields, key);
         at = json_object_iter_next(entry, at)) {
        const char *other = json_object_iter_key(at);

        if ((strncasecmp(other, "dist", strlen("dist")) == 0 || strcmp(other, "D") == 0) &&
            json_is_array(take(fields, other)))
            return fail("found \"%s\", expected \"%s\"", other, key);
    }
    return 0;
}

int fields_add(struct fields *fields, struct rig *rig, const char *name, int64_t frame,
               struct camera camera)
{
    fields->last = NULL;
    return rig_add(rig, name, frame, camera);
}

int fields_blame(const struct fields *fields, const char *camera)
{
    if (camera)
        error_prefix("camera %s", camera);
    return document_blame(fields->document, fields->last ? fields->last : fields->entry);
}
