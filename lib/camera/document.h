/* JSON, TOML, YAML or XML as one tree of Jansson's values, and the line on which each stands. */
#ifndef CAMERA_DOCUMENT_H
#define CAMERA_DOCUMENT_H

#include "base/json.h"

/* Of tables and lists together. Reading, searching and freeing a tree all recurse. */
enum {
    DOCUMENT_DEEPEST = 32
};

/* All zero is empty. All numbers are reals. */
struct document {
    json_t *root;
    const char *json;    /* borrowed: the text, if it was JSON */
    struct buffer lines; /* else of struct document_line */
    size_t values;       /* how many were inserted */
};

struct document_line {
    const json_t *value;
    size_t line;
};

/* A NUL follows the text. Errors give the line. Free the document even after a failure. */
MUST_CHECK int document_parse_json(struct document *document, const char *text, size_t size);
MUST_CHECK int document_parse_toml(struct document *document, const char *text, size_t size);
MUST_CHECK int document_parse_yaml(struct document *document, const char *text, size_t size);
MUST_CHECK int document_parse_xml(struct document *document, const char *text, size_t size);
void document_free(struct document *document);

/* Puts the line on which a value begins before the last error, and returns -1. */
int document_blame(const struct document *document, const json_t *value);

/* The rest is for parsers. */

/* A number if the word is a finite one, and else a string. NULL if memory runs out. */
json_t *document_scalar(const char *word);

/* Appends to a list, or sets a key that a table does not have yet. It takes the value, which may be
 * NULL for lack of memory, even if it fails. */
MUST_CHECK int document_insert(struct document *document, json_t *holder, const char *key,
                               json_t *value, size_t line);

MUST_CHECK int document_check_depth(size_t depth);

#endif
