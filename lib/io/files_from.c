#include "io/files_from.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/encoding.h"
#include "base/set.h"
#include "base/utf8.h"
#include "io/operand.h"

struct reader {
    const struct files_from *list;
    struct name_list *names;
    struct decoder decoder;
    struct buffer text; /* that has not been split yet */
};

static bool is_blank(const char *text, size_t length)
{
    while (length > 0 && isblank((unsigned char)text[length - 1]))
        length--;
    return length == 0;
}

static int add_name(struct reader *reader, const char *name, size_t length)
{
    size_t mark = reader->names->count == 0 ? utf8_mark_size(name, length) : 0;

    if (memchr(name, '\0', length))
        return fail("found a NUL byte, expected lines of names: add -0 for the output of find "
                    "-print0; " ENCODING_ADVICE);
    if (length == mark || (!reader->list->null && is_blank(name + mark, length - mark)))
        return 0;
    /* As an operand, that name would be standard input. */
    if (length == mark + 1 && name[mark] == '-')
        return name_list_add(reader->names, "./-", strlen("./-"));
    return name_list_add(reader->names, name + mark, length - mark);
}

/* Moves the complete names from the text to the list. */
static int split_names(struct reader *reader, bool is_last)
{
    char *text = (char *)reader->text.data;
    size_t size = reader->text.size;
    size_t start = 0;

    for (size_t i = 0; i < size; i++) {
        if (reader->list->null ? text[i] != '\0' : text[i] != '\n' && text[i] != '\r')
            continue;
        if (add_name(reader, text + start, i - start) < 0)
            return -1;
        start = i + 1;
    }

    size_t rest = size - start;
    reader->text.size = rest;
    if (rest == 0)
        return 0;
    if (reader->list->null && is_last && reader->names->count == 0 && text[size - 1] == '\n')
        return fail("found lines, expected names that end in NUL: leave out -0");
    if ((is_last || rest > PATH_MAX) && add_name(reader, text + start, rest) < 0)
        return -1;
    if (rest > PATH_MAX)
        return fail("found %s, expected a name of at most %d bytes",
                    text_quote(text + start, rest).text, PATH_MAX);
    memmove(text, text + start, rest);
    return 0;
}

static int read_names(struct reader *reader, struct input *input)
{
    size_t held = 0; /* the bytes of an incomplete character */

    for (bool is_last = false; !is_last;) {
        const unsigned char *bytes;
        size_t size;

        if (input_peek(input, held + 1, &bytes, &size) < 0)
            return -1;
        is_last = size == held;

        size_t used = size;
        if ((reader->list->encoding
                 ? decoder_append(&reader->decoder, bytes, size, is_last, &used, &reader->text)
                 : buffer_append(&reader->text, bytes, size)) < 0 ||
            split_names(reader, is_last) < 0)
            return -1;
        input_consume(input, used);
        held = size - used;
    }
    return 0;
}

/* Adds each folder on the way to a file, with its slash. */
static int add_parents(struct set *parents, const char *name)
{
    char path[PATH_MAX];
    bool added = true;

    snprintf(path, sizeof path, "%s", name);
    for (char *slash; added && (slash = strrchr(path, '/')); *slash = '\0') {
        slash[1] = '\0';
        if (set_add(parents, path, &added) < 0)
            return -1;
    }
    return 0;
}

static bool is_among(const struct set *parents, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s", name, name[strlen(name) - 1] == '/' ? "" : "/");
    return set_has(parents, path);
}

static int drop_parents(struct name_list *names)
{
    struct set parents = {0};
    size_t kept = 0;
    int status = 0;

    for (size_t i = 0; status == 0 && i < names->count; i++) {
        if (!operand_is_folder(names->names[i]))
            status = add_parents(&parents, names->names[i]);
    }
    for (size_t i = 0; i < names->count; i++) {
        if (!is_among(&parents, names->names[i]))
            names->names[kept++] = names->names[i];
    }
    names->count = kept;
    set_free(&parents);
    return status;
}

int files_from_read(const struct files_from *list, struct name_list *names)
{
    struct reader reader = {list, names};
    struct input *input = input_open(list->path);

    if (!input)
        return -1;

    int status = list->encoding ? decoder_open(&reader.decoder, list->encoding) : 0;
    if (status == 0 && read_names(&reader, input) < 0) {
        input_explain_error(input);
        status = fail_at("%s", input->name);
    }
    decoder_close(&reader.decoder);
    buffer_free(&reader.text);
    input_close(input);
    return status < 0 ? -1 : drop_parents(names);
}
