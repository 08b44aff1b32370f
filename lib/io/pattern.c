#include "io/pattern.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define DIGITS "0123456789"

enum {
    MAX_WIDTH = 32
};

struct token {
    enum {
        LITERAL,
        PERCENT, /* %% */
        BRACES,  /* {{text}} */
        NUMBER,
        SUBFOLDER,
        STEM,
        TENSOR,
        AMBIGUOUS,
        UNKNOWN_FIELD,
    } kind;
    size_t length; /* in the pattern */
    int width;
};

/* The length of a percent sign, any digits and a d; or 0. */
static size_t conversion_length(const char *text)
{
    size_t digits = strspn(text + 1, DIGITS);

    return text[1 + digits] == 'd' ? digits + 2 : 0;
}

/* Names such as my%20data and 100%done have no number in them. */
static struct token scan_percent(const char *text)
{
    size_t length = conversion_length(text);
    const char *digits = text + 1;
    uint64_t width = 0;

    if (text[1] == '%')
        return (struct token){PERCENT, 2};
    if (length == 0)
        return (struct token){LITERAL, 1};
    if (text[1] == 'd')
        return (struct token){isalnum((unsigned char)text[length]) ? AMBIGUOUS : NUMBER, length};
    if (text[1] != '0')
        return (struct token){isalpha((unsigned char)text[length]) ? LITERAL : AMBIGUOUS, length};
    if (!text_scan_u64(&digits, &width) || width > MAX_WIDTH)
        return (struct token){AMBIGUOUS, length};
    return (struct token){NUMBER, length, (int)width};
}

/* The length of a pair of braces with their contents; or 0. */
static size_t field_length(const char *text)
{
    size_t inside = *text == '{' ? strcspn(text + 1, "{}/") : 0;

    return *text == '{' && text[1 + inside] == '}' ? inside + 2 : 0;
}

static struct token scan_brace(const char *text)
{
    size_t length = field_length(text);
    size_t inner = field_length(text + 1);

    if (inner > 0 && text[1 + inner] == '}')
        return (struct token){BRACES, inner + 2};
    if (length == 0)
        return (struct token){LITERAL, 1};
    if (strncmp(text, "{dir}", length) == 0)
        return (struct token){SUBFOLDER, length};
    if (strncmp(text, "{name}", length) == 0)
        return (struct token){STEM, length};
    return (struct token){strncmp(text, "{tensor}", length) == 0 ? TENSOR : UNKNOWN_FIELD, length};
}

static struct token scan(const char *text)
{
    if (*text == '%')
        return scan_percent(text);
    return *text == '{' ? scan_brace(text) : (struct token){LITERAL, 1};
}

static bool is_field(struct token token)
{
    return token.kind == SUBFOLDER || token.kind == STEM || token.kind == TENSOR;
}

bool pattern_has_placeholder(const char *text)
{
    for (struct token token; *text; text += token.length) {
        token = scan(text);
        if (token.kind == NUMBER || is_field(token))
            return true;
    }
    return false;
}

/* The length of the leading path components that exist already and have no placeholder. */
static size_t existing_length(const char *text)
{
    char start[PATH_MAX];
    size_t length = 0;

    while (strpbrk(text + length, "%{")) {
        size_t longer = length + 1 + strcspn(text + length + 1, "/");

        if (snprintf(start, sizeof start, "%.*s", (int)longer, text) >= PATH_MAX ||
            pattern_has_placeholder(start) || access(start, F_OK) < 0)
            break;
        length = longer;
    }
    return length;
}

int pattern_parse(struct pattern *pattern, const char *text)
{
    struct token token;

    *pattern = (struct pattern){.text = text, .existing = existing_length(text)};
    for (const char *at = text + pattern->existing; *at; at += token.length) {
        token = scan(at);

        int length = (int)token.length;
        if (token.kind == AMBIGUOUS)
            return fail_usage("%s: found %.*s, which may be a number's place or part of the name: "
                              "write %%01d or %%05d for a number, or %%%.*s for the text",
                              text, length, at, length, at);
        if (token.kind == UNKNOWN_FIELD)
            return fail_usage("%s: found the field %.*s, expected {name}, {dir} or {tensor}; "
                              "write {%.*s} for the text",
                              text, length, at, length, at);
        pattern->numbered |= token.kind == NUMBER;
        pattern->named |= is_field(token);
        pattern->has_dir |= token.kind == SUBFOLDER;
    }
    return 0;
}

/* A name comes from the input, so it must not be able to lead out of the folder. */
static int append_name(struct buffer *path, const char *name, size_t length)
{
    size_t start = path->size;
    bool only_dots = strspn(name, ".") >= length;

    if (buffer_print(path, "%s%.*s", only_dots ? "_" : "", (int)length, name) < 0)
        return -1;
    for (size_t i = start; i < path->size; i++) {
        if (path->data[i] == '/')
            path->data[i] = '_';
    }
    return 0;
}

/* Each folder is a name of its own. Those that lead nowhere are left out. */
static int append_subfolder(struct buffer *path, const char *subfolder)
{
    size_t start = path->size;

    for (size_t length; *subfolder; subfolder += length + (subfolder[length] == '/')) {
        length = strcspn(subfolder, "/");
        if (length == 0 || (length == 1 && *subfolder == '.'))
            continue;
        if ((path->size > start && buffer_print(path, "/") < 0) ||
            append_name(path, subfolder, length) < 0)
            return -1;
    }
    return 0;
}

static int append_field(struct buffer *path, const char *text, struct token token,
                        const struct tags *tags)
{
    const char *key = token.kind == TENSOR ? "name" : "source";
    const char *value = tags_text(tags, key);

    if (!value)
        return fail("found no %s tag to put in place of %.*s; %%d numbers the files instead", key,
                    (int)token.length, text);
    if (token.kind == SUBFOLDER) {
        value = tags_text(tags, "subfolder");
        return value ? append_subfolder(path, value) : 0;
    }

    struct phrase stem = path_stem(value);
    const char *name = token.kind == STEM ? stem.text : value;
    return append_name(path, name, strlen(name));
}

/* In the name of one file, %% is an escape only where one is needed. */
static int append_text(struct buffer *path, const struct pattern *pattern, const char *text,
                       struct token token)
{
    bool names_many = pattern->numbered || pattern->named;

    if (token.kind == BRACES)
        return buffer_print(path, "%.*s", (int)token.length - 2, text + 1);
    if (token.kind == PERCENT && (names_many || conversion_length(text + 1) > 0))
        return buffer_print(path, "%%");
    return buffer_print(path, "%.*s", (int)token.length, text);
}

int pattern_expand(const struct pattern *pattern, uint64_t number, const struct tags *tags,
                   struct buffer *path)
{
    const char *at = pattern->text + pattern->existing;

    path->size = 0;

    int status = buffer_print(path, "%.*s", (int)pattern->existing, pattern->text);
    for (struct token token; status == 0 && *at; at += token.length) {
        token = scan(at);
        if (token.kind == NUMBER)
            status = buffer_print(path, "%0*" PRIu64, token.width, number);
        else if (is_field(token))
            status = append_field(path, at, token, tags);
        else
            status = append_text(path, pattern, at, token);
        /* An empty {dir} takes its slash with it, or {dir}/x would be absolute. */
        if (token.kind == SUBFOLDER && (path->size == 0 || path->data[path->size - 1] == '/'))
            token.length += strspn(at + token.length, "/");
    }
    return status;
}

bool pattern_output_folders(const struct pattern *pattern, struct output_folders *folders)
{
    const char *rest = pattern->text + pattern->existing;
    const char *slash = *rest == '/' ? "/" : "";

    snprintf(folders->top, sizeof folders->top, "%.*s%s.", (int)pattern->existing, pattern->text,
             slash);
    rest += strspn(rest, "/");

    const char *below = path_below("{dir}", rest);
    const char *end = below ? strchr(below, '/') : NULL;
    snprintf(folders->in_each, sizeof folders->in_each, "%.*s", end ? (int)(end - below) : 0,
             end ? below : "");

    struct phrase next;
    snprintf(next.text, sizeof next.text, "%.*s", (int)strcspn(rest, "/"), rest);
    return pattern_has_placeholder(next.text);
}
