#include "camera/document.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/utf8.h"

enum {
    MOST_VALUES = 1 << 22 /* about 250 MB of memory */
};

int document_parse_json(struct document *document, const char *text, size_t size)
{
    json_error_t error;
    size_t mark = utf8_mark_size(text, size);

    if (!utf8_is_valid(text, size))
        return fail("found JSON that is not UTF-8: convert it with iconv -f ENCODING -t UTF-8");
    document->json = text + mark;
    document->root = json_read_text(text + mark, size - mark, JSON_DECODE_INT_AS_REAL, &error);
    if (!document->root && error_last()->kind == ERROR_DATA)
        error_prefix("line %d: found broken JSON", error.line);
    return document->root ? 0 : -1;
}

#ifndef HAVE_YAML
int document_parse_yaml(struct document *document, const char *text, size_t size)
{
    (void)document;
    (void)text;
    (void)size;
    error_set(ERROR_RESOURCE,
              "found YAML, but this build lacks libyaml: install libyaml-dev and build again");
    return -1;
}
#endif

#ifndef HAVE_EXPAT
int document_parse_xml(struct document *document, const char *text, size_t size)
{
    (void)document;
    (void)text;
    (void)size;
    error_set(ERROR_RESOURCE,
              "found XML, but this build lacks expat: install libexpat1-dev and build again");
    return -1;
}
#endif

json_t *document_scalar(const char *word)
{
    double number;

    return text_to_double(word, &number) && isfinite(number) ? json_real(number)
                                                             : json_string(word);
}

static int check_room(struct document *document, const json_t *holder, const char *key)
{
    if (++document->values > MOST_VALUES)
        return fail("found more than %d values: save the calibration without its maps or points",
                    MOST_VALUES);
    if (json_is_object(holder) && json_object_get(holder, key))
        return fail("found the key %s twice", text_quote(key, strlen(key)).text);
    return 0;
}

int document_insert(struct document *document, json_t *holder, const char *key, json_t *value,
                    size_t line)
{
    const struct document_line place = {value, line};

    if (check_room(document, holder, key) < 0) {
        json_decref(value);
        return -1;
    }
    if ((json_is_object(holder) ? json_object_set_new(holder, key, value)
                                : json_array_append_new(holder, value)) < 0)
        return fail_memory();
    return buffer_append(&document->lines, &place, sizeof place);
}

int document_check_depth(size_t depth)
{
    if (depth > DOCUMENT_DEEPEST)
        return fail("found tables and lists more than %d deep", DOCUMENT_DEEPEST);
    return 0;
}

void document_free(struct document *document)
{
    json_decref(document->root);
    buffer_free(&document->lines);
    *document = (struct document){0};
}

/* Counts the keys and values that are written before `wanted`. Jansson keeps their order, and
 * limits their depth. */
static bool count_before(json_t *value, const json_t *wanted, size_t *count)
{
    if (value == wanted)
        return true;
    ++*count;
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (count_before(json_array_get(value, i), wanted, count))
            return true;
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        ++*count;
        if (count_before(json_object_iter_value(at), wanted, count))
            return true;
    }
    return false;
}

/* Passes a string, a word, a number or an opening bracket, of JSON that is known to be sound. */
static const char *pass_token(const char *at)
{
    if (*at == '[' || *at == '{')
        return at + 1;
    if (*at != '"')
        return at + strcspn(at, " \t\r\n,]}");
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

/* Jansson keeps no positions, so the text is gone through again. */
static size_t json_line(const struct document *document, const json_t *value)
{
    size_t before = 0;
    size_t line = 1;

    if (!count_before(document->root, value, &before))
        return 1;
    for (const char *at = document->json;; at = pass_token(at)) {
        for (; *at && strchr(" \t\r\n,:]}", *at); at++)
            line += *at == '\n';
        if (before-- == 0)
            return line;
    }
}

static size_t listed_line(const struct document *document, const json_t *value)
{
    const struct document_line *lines = (const void *)document->lines.data;

    for (size_t i = 0; i < document->lines.size / sizeof *lines; i++) {
        if (lines[i].value == value)
            return lines[i].line;
    }
    return 1;
}

int document_blame(const struct document *document, const json_t *value)
{
    return fail_within("line %zu",
                       document->json ? json_line(document, value) : listed_line(document, value));
}
