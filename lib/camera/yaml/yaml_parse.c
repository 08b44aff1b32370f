/* YAML as a document, through libyaml, which is loaded on first use. */
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "base/library.h"
#include "base/text.h"
#include "camera/document.h"

#define FUNCTIONS(X)          \
    X(yaml_event_delete)      \
    X(yaml_parser_delete)     \
    X(yaml_parser_initialize) \
    X(yaml_parser_parse)      \
    X(yaml_parser_set_input_string)
#define SYMBOL(function) LIBRARY_SYMBOL(libyaml, function)

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} libyaml;

/* Many times what a camera takes. It also limits the depth that aliases can add. */
enum {
    LARGEST_ALIAS = 1024
};

struct reader {
    struct document *document;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t line;
    json_t *anchors; /* for each name, its value and the number of values in that */
};

static int advance(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;

    libyaml.yaml_event_delete(&reader->event);
    if (libyaml.yaml_parser_parse(&reader->parser, &reader->event)) {
        reader->line = reader->event.start_mark.line + 1;
        return 0;
    }
    if (!parser->problem)
        return fail_memory();
    if (parser->error != YAML_READER_ERROR)
        reader->line = parser->problem_mark.line + 1;
    return fail("found broken YAML: %s", parser->problem);
}

/* Tags are ignored: !!opencv-matrix is known by its members. */
static json_t *scalar_of(const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;

    if (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return json_string(text);
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        return json_boolean(strcasecmp(text, "true") == 0);
    if (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0)
        return json_null();
    return document_scalar(text);
}

/* The value is shared, but counts as a copy, because readers go through it as one. */
static int read_alias(struct reader *reader, json_t *holder, const char *key)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const json_t *anchor = json_object_get(reader->anchors, name);
    json_int_t size = json_integer_value(json_array_get(anchor, 1));

    if (!anchor)
        return fail("found the alias %s before its anchor's end",
                    text_quote(name, strlen(name)).text);
    if (size > LARGEST_ALIAS)
        return fail("found an alias for more than %d values", LARGEST_ALIAS);
    reader->document->values += (size_t)size - 1;
    return document_insert(reader->document, holder, key, json_incref(json_array_get(anchor, 0)),
                           reader->line);
}

static int read_value(struct reader *reader, json_t *holder, const char *key, unsigned depth);

static int read_pair(struct reader *reader, json_t *table, unsigned depth)
{
    if (reader->event.type != YAML_SCALAR_EVENT)
        return fail("found a key that is a list, a table or an alias, expected a word");
    if (strcmp((const char *)reader->event.data.scalar.value, "<<") == 0)
        return fail("found the merge key <<, which is not read: write its members out");

    char *key = duplicate((const char *)reader->event.data.scalar.value);
    int status = !key || advance(reader) < 0 ? -1 : read_value(reader, table, key, depth);
    free(key);
    return status;
}

/* From the event that opens a list or a table to the one that closes it. */
static int read_members(struct reader *reader, json_t *holder, unsigned depth)
{
    if (document_check_depth(depth) < 0)
        return -1;
    while (advance(reader) == 0) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT ||
            reader->event.type == YAML_MAPPING_END_EVENT)
            return 0;
        if ((json_is_array(holder) ? read_value(reader, holder, NULL, depth)
                                   : read_pair(reader, holder, depth)) < 0)
            break;
    }
    return -1;
}

static const char *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    return (const char *)(event->type == YAML_MAPPING_START_EVENT
                              ? event->data.mapping_start.anchor
                              : event->data.sequence_start.anchor);
}

static int read_value(struct reader *reader, json_t *holder, const char *key, unsigned depth)
{
    struct document *document = reader->document;
    yaml_event_type_t type = reader->event.type;
    size_t before = document->values;
    char *anchor = NULL;

    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader, holder, key);
    if (anchor_of(&reader->event) && !(anchor = duplicate(anchor_of(&reader->event))))
        return -1;

    json_t *value = type == YAML_SCALAR_EVENT          ? scalar_of(&reader->event)
                    : type == YAML_MAPPING_START_EVENT ? json_object()
                                                       : json_array();
    int status = document_insert(document, holder, key, value, reader->line);
    if (status == 0 && type != YAML_SCALAR_EVENT)
        status = read_members(reader, value, depth + 1);
    if (status == 0 && anchor &&
        json_object_set_new(reader->anchors, anchor,
                            json_pack("[OI]", value, (json_int_t)(document->values - before))) < 0)
        status = fail_memory();
    free(anchor);
    return status;
}

/* OpenCV starts another document whenever it appends to a file, so all are read as one table. */
static int read_documents(struct reader *reader)
{
    while (advance(reader) == 0) {
        const yaml_event_t *event = &reader->event;

        if (event->type == YAML_STREAM_END_EVENT)
            return 0;
        if (event->type == YAML_SEQUENCE_START_EVENT ||
            (event->type == YAML_SCALAR_EVENT && event->data.scalar.length > 0))
            return fail("found YAML that is a list or a text, expected keys with values");
        if (event->type == YAML_MAPPING_START_EVENT &&
            read_members(reader, reader->document->root, 1) < 0)
            break;
    }
    return -1;
}

int document_parse_yaml(struct document *document, const char *text, size_t size)
{
    static const struct library_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    static struct library library = {symbols};
    struct reader reader = {.document = document, .line = 1};

    if (library_load(&library, "libyaml-0.so.2") < 0)
        return fail_within("YAML needs libyaml: install the package libyaml-0-2");
    if (!libyaml.yaml_parser_initialize(&reader.parser))
        return fail_memory();
    libyaml.yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, size);
    document->root = json_object();
    reader.anchors = json_object();

    int status = document->root && reader.anchors ? read_documents(&reader) : fail_memory();
    json_decref(reader.anchors);
    libyaml.yaml_event_delete(&reader.event);
    libyaml.yaml_parser_delete(&reader.parser);
    return status < 0 ? fail_within("line %zu", reader.line) : 0;
}
