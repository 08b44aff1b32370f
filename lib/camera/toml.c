/* TOML 1.0, and a few things that it forbids but that are unambiguous, such as leading zeros. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/set.h"
#include "base/text.h"
#include "base/utf8.h"
#include "camera/document.h"

#define DIGITS "0123456789"

struct parser {
    const char *at; /* in text that ends with a NUL */
    size_t line;
    struct buffer word; /* the last key or string, followed by a NUL */
    struct document *document;
    struct set headed; /* the addresses of the tables that have had a header */
};

/* Passes blanks and a comment, up to the end of the line. */
static void pass_blanks(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t\r");
    if (*parser->at == '#')
        parser->at += strcspn(parser->at, "\n");
}

static bool pass(struct parser *parser, const char *mark)
{
    bool found = strncmp(parser->at, mark, strlen(mark)) == 0;

    parser->at += found ? strlen(mark) : 0;
    return found;
}

static bool accept(struct parser *parser, const char *mark)
{
    pass_blanks(parser);
    return pass(parser, mark);
}

static void pass_lines(struct parser *parser)
{
    while (accept(parser, "\n"))
        parser->line++;
}

static int refuse(const struct parser *parser, const char *expected)
{
    size_t length = strcspn(parser->at, "\r\n");

    if (length > 0)
        return fail("found %s, expected %s", text_quote(parser->at, length).text, expected);
    return fail("found the end of the %s, expected %s", *parser->at ? "line" : "file", expected);
}

static int take(struct parser *parser, size_t length)
{
    parser->at += length;
    return buffer_append(&parser->word, parser->at - length, length);
}

static int end_word(struct parser *parser)
{
    return buffer_print(&parser->word, "%s", "");
}

static int read_code_point(struct parser *parser, size_t digits)
{
    char copy[9] = "";
    unsigned char bytes[UTF8_LONGEST];

    if (strspn(parser->at, DIGITS "abcdefABCDEF") >= digits)
        memcpy(copy, parser->at, digits);

    uint32_t code = (uint32_t)strtoul(copy, NULL, 16);
    if (code == 0 || !utf8_is_character(code))
        return refuse(parser, "the hexadecimal number of a character");
    parser->at += digits;
    return buffer_append(&parser->word, bytes, (size_t)(utf8_put(bytes, code) - bytes));
}

/* What follows a backslash. */
static int read_escape(struct parser *parser, bool multiline)
{
    static const char letters[] = "btnfr\"\\";
    static const char meanings[] = "\b\t\n\f\r\"\\";
    const char *letter = *parser->at ? strchr(letters, *parser->at) : NULL;

    if (letter) {
        parser->at++;
        return buffer_append(&parser->word, &meanings[letter - letters], 1);
    }
    if (pass(parser, "u") || pass(parser, "U"))
        return read_code_point(parser, parser->at[-1] == 'u' ? 4 : 8);
    if (!multiline || parser->at[strspn(parser->at, " \t\r")] != '\n')
        return refuse(parser, "an escape after the backslash: write a path in single quotes");
    for (; isspace((unsigned char)*parser->at); parser->at++)
        parser->line += *parser->at == '\n';
    return 0;
}

static int read_string(struct parser *parser)
{
    const char triple[] = {*parser->at, *parser->at, *parser->at, '\0'};
    bool multiline = pass(parser, triple);
    const char *closing = multiline ? triple : triple + 2;

    parser->at += !multiline;
    parser->line += multiline && (pass(parser, "\n") || pass(parser, "\r\n"));
    /* A long string may itself end in quotes. */
    while ((multiline && strspn(parser->at, triple) > 3) || !pass(parser, closing)) {
        if (!*parser->at || (*parser->at == '\n' && !multiline))
            return refuse(parser, "a closing quote");
        parser->line += *parser->at == '\n';
        if ((*closing == '"' && pass(parser, "\\") ? read_escape(parser, multiline)
                                                   : take(parser, 1)) < 0)
            return -1;
    }
    return end_word(parser);
}

static bool at_string(const struct parser *parser)
{
    return *parser->at == '"' || *parser->at == '\'';
}

/* Reads one part of a dotted key into `word`. */
static int read_key(struct parser *parser)
{
    size_t length = 0;

    pass_blanks(parser);
    parser->word.size = 0;
    if (at_string(parser))
        return read_string(parser);
    while (isalnum((unsigned char)parser->at[length]) || parser->at[length] == '_' ||
           parser->at[length] == '-')
        length++;
    if (length == 0)
        return refuse(parser, "a key");
    return take(parser, length) < 0 ? -1 : end_word(parser);
}

static size_t date_length(const char *at)
{
    static const char parts[] = DIGITS "-+:.TtZz";
    size_t digits = strspn(at, DIGITS);
    size_t length = strspn(at, parts);

    if (!(digits == 4 && at[4] == '-' && length >= 10) && !(digits == 2 && at[2] == ':'))
        return 0;
    if (length == 10 && at[10] == ' ' && isdigit((unsigned char)at[11]))
        length += 1 + strspn(at + 11, parts);
    return length;
}

static bool to_number(const char *word, double *number)
{
    char *end;

    if (word[0] != '0' || (word[1] != 'o' && word[1] != 'b'))
        return text_to_double(word, number);
    *number = (double)strtoull(word + 2, &end, word[1] == 'o' ? 8 : 2);
    return end > word + 2 && !*end;
}

/* Copies a bare value into `word`, less the underscores between its digits. */
static int copy_bare(struct parser *parser, size_t length)
{
    const char *at = parser->at;

    for (size_t i = 0; i < length; i++) {
        bool spacer = at[i] == '_' && i > 0 && isxdigit((unsigned char)at[i - 1]) &&
                      isxdigit((unsigned char)at[i + 1]);

        if (!spacer && buffer_append(&parser->word, at + i, 1) < 0)
            return -1;
    }
    return end_word(parser);
}

static json_t *made(json_t *value)
{
    if (!value)
        error_set_memory();
    return value;
}

/* Dates, nan and inf, which JSON lacks, become strings. */
static json_t *read_scalar(struct parser *parser)
{
    bool quoted = at_string(parser);
    size_t date = date_length(parser->at);
    size_t length = date > 0 ? date : strcspn(parser->at, " \t\r\n,]}#");
    double number = NAN;

    parser->word.size = 0;
    if ((quoted ? read_string(parser) : copy_bare(parser, length)) < 0)
        return NULL;

    const char *word = (const char *)parser->word.data;
    bool truth = strcmp(word, "true") == 0 || strcmp(word, "false") == 0;
    if (quoted)
        return made(json_string_nocheck(word));
    if (date == 0 && !truth && !to_number(word, &number)) {
        error_set(ERROR_DATA, "found %s, expected a number, a string in quotes, true or false",
                  length > 0 ? text_quote(parser->at, length).text : "no value");
        return NULL;
    }
    parser->at += length;
    if (truth)
        return json_boolean(*word == 't');
    return made(isfinite(number) ? json_real(number) : json_string_nocheck(word));
}

/* A table or a list, and how many others hold it. */
struct holder {
    json_t *value;
    unsigned depth;
};

static const char *key_of(const struct parser *parser)
{
    return (const char *)parser->word.data;
}

static int refuse_key(const struct parser *parser)
{
    return fail("found %s twice, expected each key and table once",
                text_quote(key_of(parser), parser->word.size).text);
}

/* Puts a value at the end of a list, or into a table. Owns it, even on failure. */
static int attach(struct parser *parser, struct holder holder, const char *key, json_t *value)
{
    const struct document_line place = {value, parser->line};

    if ((json_is_array(holder.value) ? json_array_append_new(holder.value, value)
                                     : json_object_set_new_nocheck(holder.value, key, value)) < 0)
        return fail_memory();
    return buffer_append(&parser->document->lines, &place, sizeof place);
}

/* Attaches a new table or list, and moves into it. */
static int descend(struct parser *parser, struct holder *holder, const char *key, json_t *fresh)
{
    if (attach(parser, *holder, key, fresh) < 0)
        return -1;
    *holder = (struct holder){fresh, holder->depth + 1};
    return document_check_depth(holder->depth);
}

/* Moves into the table of the last key, or the last of its list of tables. */
static int enter(struct parser *parser, struct holder *table)
{
    json_t *inner = json_object_get(table->value, key_of(parser));

    if (!inner)
        return descend(parser, table, key_of(parser), json_object());
    *table = (struct holder){inner, table->depth + 1};
    if (json_is_array(inner))
        *table =
            (struct holder){json_array_get(inner, json_array_size(inner) - 1), table->depth + 1};
    return json_is_object(table->value) ? 0 : refuse_key(parser);
}

/* Follows a dotted key up to its last part. */
static int read_path(struct parser *parser, struct holder *table)
{
    while (read_key(parser) == 0) {
        if (!accept(parser, "."))
            return 0;
        if (enter(parser, table) < 0)
            break;
    }
    return -1;
}

static int read_value(struct parser *parser, struct holder holder, const char *key);

static int read_pair(struct parser *parser, struct holder table)
{
    struct buffer key = {0};

    if (read_path(parser, &table) < 0)
        return -1;
    if (!accept(parser, "="))
        return fail("found %s with no = after it, expected a key and its value",
                    text_quote(key_of(parser), parser->word.size).text);
    if (json_object_get(table.value, key_of(parser)))
        return refuse_key(parser);

    int status = buffer_print(&key, "%s", key_of(parser));
    if (status == 0)
        status = read_value(parser, table, (const char *)key.data);
    buffer_free(&key);
    return status;
}

/* The rest of a list or of an inline table. */
static int read_members(struct parser *parser, struct holder holder)
{
    bool is_list = json_is_array(holder.value);
    const char *closing = is_list ? "]" : "}";
    struct phrase expected;
    size_t first_line = parser->line;

    pass_lines(parser);
    for (bool parted = true; !accept(parser, closing); pass_lines(parser)) {
        if (!parted || !*parser->at) {
            snprintf(expected.text, sizeof expected.text,
                     "a comma, or the %s of the %s that begins on line %zu", closing,
                     is_list ? "list" : "table", first_line);
            return refuse(parser, expected.text);
        }
        if ((is_list ? read_value(parser, holder, NULL) : read_pair(parser, holder)) < 0)
            return parser->line > first_line && !strstr(error_last()->text, " begins on line ")
                       ? fail_within("in what begins on line %zu", first_line)
                       : -1;
        pass_lines(parser);
        parted = accept(parser, ",");
    }
    return 0;
}

static int read_value(struct parser *parser, struct holder holder, const char *key)
{
    bool is_list = accept(parser, "[");

    if (is_list || accept(parser, "{"))
        return descend(parser, &holder, key, is_list ? json_array() : json_object()) < 0
                   ? -1
                   : read_members(parser, holder);

    json_t *scalar = read_scalar(parser);
    return scalar ? attach(parser, holder, key, scalar) : -1;
}

static int open_listed_table(struct parser *parser, struct holder *table)
{
    json_t *list = json_object_get(table->value, key_of(parser));

    if (list && !json_is_array(list))
        return refuse_key(parser);
    if (list)
        *table = (struct holder){list, table->depth + 1};
    else if (descend(parser, table, key_of(parser), json_array()) < 0)
        return -1;
    return descend(parser, table, NULL, json_object());
}

static int open_table(struct parser *parser, struct holder *table)
{
    char address[32];
    bool first;

    if (json_is_array(json_object_get(table->value, key_of(parser))))
        return refuse_key(parser);
    if (enter(parser, table) < 0)
        return -1;
    snprintf(address, sizeof address, "%p", (void *)table->value);
    if (set_add(&parser->headed, address, &first) < 0)
        return -1;
    return first ? 0 : refuse_key(parser);
}

static int read_line(struct parser *parser, struct holder *table)
{
    bool listed = accept(parser, "[[");

    if (!listed && !accept(parser, "["))
        return read_pair(parser, *table);
    *table = (struct holder){parser->document->root, 0};
    if (read_path(parser, table) < 0)
        return -1;
    if (!accept(parser, listed ? "]]" : "]"))
        return refuse(parser, "the ] that closes a table's name");
    return listed ? open_listed_table(parser, table) : open_table(parser, table);
}

static int read_lines(struct parser *parser, const char *end)
{
    struct holder table = {parser->document->root, 0};

    for (pass_lines(parser); *parser->at; pass_lines(parser)) {
        if (read_line(parser, &table) < 0)
            return -1;
        pass_blanks(parser);
        if (*parser->at && *parser->at != '\n')
            return refuse(parser, "the end of the line");
    }
    return parser->at == end ? 0 : fail("found a NUL byte, expected text");
}

int document_parse_toml(struct document *document, const char *text, size_t size)
{
    struct parser parser = {.at = text, .line = 1, .document = document};

    document->root = json_object();

    int status = document->root ? read_lines(&parser, text + size) : fail_memory();
    buffer_free(&parser.word);
    set_free(&parser.headed);
    return status < 0 ? fail_within("line %zu", parser.line) : 0;
}
