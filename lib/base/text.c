#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool text_scan_u64(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t total = 0;

    if (!isdigit((unsigned char)*at))
        return false;
    for (; isdigit((unsigned char)*at); at++) {
        if (__builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, *at - '0', &total))
            return false;
    }
    *cursor = at;
    *value = total;
    return true;
}

bool text_to_u64(const char *text, uint64_t *value)
{
    return text_scan_u64(&text, value) && *text == '\0';
}

bool text_to_i64(const char *text, int64_t *value)
{
    uint64_t magnitude;
    int sign = *text == '-' ? -1 : 1;

    return text_to_u64(text + (*text == '-' || *text == '+'), &magnitude) &&
           !__builtin_mul_overflow(magnitude, sign, value);
}

bool text_to_double(const char *text, double *value)
{
    char *end;

    *value = strtod(text, &end);
    return end != text && *end == '\0' && !isspace((unsigned char)*text);
}

bool text_to_doubles(const char *text, const char *separators, double *values)
{
    for (char *end;; text = end + 1, separators++, values++) {
        *values = strtod(text, &end);
        if (end == text || !isfinite(*values) || *end != *separators)
            return false;
        if (!*end)
            return true;
    }
}

struct phrase text_quote(const void *bytes, size_t size)
{
    enum {
        LONGEST = 100
    };
    const unsigned char *in = bytes;
    struct phrase quoted = {"\""};
    size_t length = 1;
    size_t i = 0;

    for (; i < size && length < LONGEST; i++) {
        char *out = quoted.text + length;
        size_t room = sizeof quoted.text - length;

        if (in[i] == '\n' || in[i] == '\r')
            length += (size_t)snprintf(out, room, "\\%c", in[i] == '\n' ? 'n' : 'r');
        else
            length += (size_t)snprintf(out, room, isprint(in[i]) ? "%c" : "\\x%02x", in[i]);
    }
    snprintf(quoted.text + length, sizeof quoted.text - length, "\"%s", i < size ? "..." : "");
    return quoted;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* The dot before the extension, or the end. A leading dot only hides a file. */
static const char *stem_end(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot && dot != name ? dot : name + strlen(name);
}

struct phrase path_stem(const char *path)
{
    const char *name = base_name(path);
    struct phrase stem;

    snprintf(stem.text, sizeof stem.text, "%.*s", (int)(stem_end(name) - name), name);
    return stem;
}

const char *path_extension(const char *path)
{
    const char *end = stem_end(base_name(path));

    return *end ? end + 1 : end;
}

const char *path_below(const char *folder, const char *path)
{
    size_t length = strlen(folder);

    if (strncmp(folder, path, length) != 0)
        return NULL;
    if (length > 0 && folder[length - 1] == '/')
        return path + length;
    if (path[length] == '/')
        return path + length + 1;
    return path[length] ? NULL : path + length;
}

bool path_has_extension(const char *path, const char *const *extensions)
{
    const char *extension = path_extension(path);

    while (*extensions && strcasecmp(extension, *extensions) != 0)
        extensions++;
    return *extensions != NULL;
}
