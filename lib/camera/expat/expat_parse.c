/* The XML of OpenCV's FileStorage as a document, through expat, which is loaded on first use.
 *
 * An element with children is a table, or a list if they are called _. Any other holds a text in
 * quotes, or one or more words. */
#include <expat.h>
#include <limits.h>
#include <string.h>

#include "base/library.h"
#include "camera/document.h"
#include "camera/words.h"

#define FUNCTIONS(X)                  \
    X(XML_ErrorString)                \
    X(XML_GetCurrentLineNumber)       \
    X(XML_GetErrorCode)               \
    X(XML_Parse)                      \
    X(XML_ParserCreate)               \
    X(XML_ParserFree)                 \
    X(XML_SetCharacterDataHandler)    \
    X(XML_SetElementHandler)          \
    X(XML_SetStartDoctypeDeclHandler) \
    X(XML_SetUserData)                \
    X(XML_StopParser)
#define SYMBOL(function) LIBRARY_SYMBOL(expat, function)

#define BLANKS " \t\n"

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} expat;

struct element {
    json_t *value; /* NULL until it has a child */
    size_t line;
};

struct reader {
    struct document *document;
    XML_Parser parser;
    struct element open[DOCUMENT_DEEPEST];
    unsigned depth;
    struct buffer text; /* since the last start tag */
    bool failed;        /* expat may call a handler again after it was stopped */
};

static void stop_unless(struct reader *reader, int status)
{
    if (status == 0)
        return;
    reader->failed = true;
    error_prefix("line %lu", (unsigned long)expat.XML_GetCurrentLineNumber(reader->parser));
    expat.XML_StopParser(reader->parser, XML_FALSE);
}

static int open_element(struct reader *reader, const char *name)
{
    if (reader->depth == 0 && strcmp(name, "opencv_storage") != 0)
        return fail("found XML of %s, expected OpenCV's \"opencv_storage\"",
                    text_quote(name, strlen(name)).text);
    if (document_check_depth(reader->depth + 1) < 0)
        return -1;
    if (reader->depth > 0) {
        struct element *holder = &reader->open[reader->depth - 1];

        if (!holder->value)
            holder->value = strcmp(name, "_") == 0 ? json_array() : json_object();
        if (!holder->value)
            return fail_memory();
    }
    reader->open[reader->depth++] =
        (struct element){NULL, expat.XML_GetCurrentLineNumber(reader->parser)};
    reader->text.size = 0;
    return 0;
}

static int read_text(struct reader *reader, struct element *element)
{
    if (buffer_append(&reader->text, "", 1) < 0)
        return -1;

    const char *all = (const char *)reader->text.data;
    struct words rest = words_trimmed((struct words){all, all + reader->text.size - 1});
    if (words_length(rest) >= 2 && *rest.begin == '"' && rest.end[-1] == '"') {
        element->value = json_stringn(rest.begin + 1, words_length(rest) - 2);
        return 0;
    }

    element->value = json_array();
    for (struct words word; element->value && words_next(&rest, BLANKS, &word);) {
        json_t *value = words_length(word) < sizeof(struct phrase)
                            ? document_scalar(words_copy(word).text)
                            : json_stringn(word.begin, words_length(word));

        if (json_array_size(element->value) == 0 && rest.begin == rest.end) {
            json_decref(element->value);
            element->value = value;
        } else if (document_insert(reader->document, element->value, NULL, value, element->line) <
                   0)
            return -1;
    }
    return 0;
}

static int close_element(struct reader *reader, const char *name)
{
    struct element *element = &reader->open[reader->depth - 1];

    if (!element->value && read_text(reader, element) < 0)
        return -1;
    if (--reader->depth > 0)
        return document_insert(reader->document, element[-1].value, name, element->value,
                               element->line);
    reader->document->root = element->value;
    return element->value ? 0 : fail_memory();
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct reader *reader = context;

    (void)attributes;
    if (!reader->failed)
        stop_unless(reader, open_element(reader, name));
}

static void on_end(void *context, const char *name)
{
    struct reader *reader = context;

    if (!reader->failed)
        stop_unless(reader, close_element(reader, name));
}

static void on_text(void *context, const char *text, int size)
{
    struct reader *reader = context;

    if (!reader->failed)
        stop_unless(reader, buffer_append(&reader->text, text, (size_t)size));
}

/* Without a document type there are no entities, which could name other files or expand without
 * bound. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name;
    (void)system;
    (void)public;
    (void)has_subset;
    stop_unless(context, fail("found a DOCTYPE, which OpenCV does not write and is not read"));
}

static int refuse(const struct reader *reader)
{
    enum XML_Error code = expat.XML_GetErrorCode(reader->parser);

    if (reader->failed)
        return -1;
    if (code == XML_ERROR_NO_MEMORY)
        return fail_memory();
    return fail("line %lu: found broken XML: %s",
                (unsigned long)expat.XML_GetCurrentLineNumber(reader->parser),
                expat.XML_ErrorString(code));
}

int document_parse_xml(struct document *document, const char *text, size_t size)
{
    static const struct library_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    static struct library library = {symbols};
    struct reader reader = {.document = document};

    if (size > INT_MAX)
        return fail("found %zu bytes of XML, expected at most %d", size, INT_MAX);
    if (library_load(&library, "libexpat.so.1") < 0)
        return fail_within("XML needs expat: install the package libexpat1");
    reader.parser = expat.XML_ParserCreate("UTF-8"); /* whatever it declares, it was converted */
    if (!reader.parser)
        return fail_memory();
    expat.XML_SetUserData(reader.parser, &reader);
    expat.XML_SetElementHandler(reader.parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(reader.parser, on_text);
    expat.XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);

    bool is_parsed = expat.XML_Parse(reader.parser, text, (int)size, XML_TRUE) == XML_STATUS_OK;
    int status = is_parsed && !reader.failed ? 0 : refuse(&reader);
    while (reader.depth > 0)
        json_decref(reader.open[--reader.depth].value);
    buffer_free(&reader.text);
    expat.XML_ParserFree(reader.parser);
    return status;
}
