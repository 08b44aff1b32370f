#include "format/pattern.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

enum {
    MAX_WIDTH = 32
};

struct token {
    enum {
        LITERAL,
        NUMBER,
        STEM,
        TENSOR
    } kind;
    int width;
    size_t length; /* in the pattern */
};

static struct token scan(const char *text)
{
    if (strncmp(text, "{name}", strlen("{name}")) == 0)
        return (struct token){STEM, 0, strlen("{name}")};
    if (strncmp(text, "{tensor}", strlen("{tensor}")) == 0)
        return (struct token){TENSOR, 0, strlen("{tensor}")};
    if (*text != '%')
        return (struct token){LITERAL, 0, 1};

    const char *end = text + 1;
    uint64_t width = 0;
    text_scan_u64(&end, &width);
    if (*end == 'd' && width <= MAX_WIDTH)
        return (struct token){NUMBER, (int)width, (size_t)(end + 1 - text)};
    return (struct token){LITERAL, 0, text[1] == '%' ? 2 : 1};
}

unsigned pattern_placeholders(const char *path)
{
    unsigned found = 0;

    for (struct token token; *path; path += token.length) {
        token = scan(path);
        if (token.kind != LITERAL)
            found |= token.kind == NUMBER ? PATTERN_NUMBER : PATTERN_NAME;
    }
    return found;
}

/* A name comes from the input, so it must not be able to lead out of the folder. */
static int append_name(struct buffer *path, const char *name)
{
    size_t start = path->size;
    bool only_dots = name[strspn(name, ".")] == '\0';

    if (buffer_print(path, "%s%s", only_dots ? "_" : "", name) < 0)
        return -1;
    for (size_t i = start; i < path->size; i++) {
        if (path->data[i] == '/')
            path->data[i] = '_';
    }
    return 0;
}

static int append_token(struct buffer *path, const char *text, struct token token, uint64_t number,
                        const struct tags *tags)
{
    if (token.kind == LITERAL)
        return buffer_print(path, "%c", *text);
    if (token.kind == NUMBER)
        return buffer_print(path, "%0*" PRIu64, token.width, number);

    const char *key = token.kind == STEM ? "source" : "name";
    const char *value = tags_text(tags, key);
    if (!value)
        return fail("found no %s tag to put in place of %.*s; %%d numbers the files instead", key,
                    (int)token.length, text);
    struct phrase stem = path_stem(value);
    return append_name(path, token.kind == STEM ? stem.text : value);
}

int pattern_expand(const char *pattern, uint64_t number, const struct tags *tags,
                   struct buffer *path)
{
    path->size = 0;
    for (struct token token; *pattern; pattern += token.length) {
        token = scan(pattern);
        if (append_token(path, pattern, token, number, tags) < 0)
            return -1;
    }
    return 0;
}
