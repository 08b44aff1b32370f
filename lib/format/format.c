#include "format/format.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const struct format *const formats[] = {
    &format_tsr, &format_npy, &format_safetensors, &format_csv,
    &format_tsv, &format_y4m, &format_video,       &format_raw,
};

static bool answers_to(const struct format *format, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(format->extensions) && format->extensions[i]; i++) {
        if (strcasecmp(name, format->extensions[i]) == 0)
            return true;
    }
    return strcasecmp(name, format->name) == 0;
}

const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->writer && answers_to(formats[i], name))
            return formats[i];
    }
    return NULL;
}

struct phrase format_names(void)
{
    struct phrase names = {""};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t length = strlen(names.text);

        if (formats[i]->writer)
            snprintf(names.text + length, sizeof names.text - length, "%s%s", length ? " " : "",
                     formats[i]->name);
    }
    return names;
}

enum sniff format_sniff_magic(const unsigned char *head, size_t size, const char *magic,
                              size_t magic_size)
{
    if (memcmp(head, magic, size_min(size, magic_size)) != 0)
        return SNIFF_NO;
    return size < magic_size ? SNIFF_MORE : SNIFF_YES;
}

/* The first format that gives the best verdict. */
static enum sniff sniff_all(const unsigned char *head, size_t size, const struct format **format)
{
    enum sniff best = SNIFF_NO;

    for (size_t i = 0; i < COUNT_OF(formats) && best != SNIFF_YES; i++) {
        enum sniff verdict = formats[i]->sniff ? formats[i]->sniff(head, size) : SNIFF_NO;

        if (verdict > best) {
            best = verdict;
            *format = formats[i];
        }
    }
    return best;
}

/* Asks for no more bytes than it needs, since a live table may come a short line at a time. */
int format_detect(struct input *input, const struct format **format)
{
    const unsigned char *head;
    size_t size = 0;
    enum sniff verdict = SNIFF_MORE;

    while (verdict == SNIFF_MORE) {
        size_t wanted = size + 1;

        if (input_peek(input, wanted, &head, &size) < 0)
            return -1;
        if (size == 0)
            return fail("found no bytes at all, expected a tensor stream or file; "
                        "did a program before this one fail?");
        verdict = sniff_all(head, size, format);
        if (size < wanted)
            break;
    }
    /* An input that ends inside a signature was cut off, unless it could be a few digits. */
    if (verdict == SNIFF_NO || (verdict == SNIFF_MORE && head[0] < 0x80))
        *format = &format_csv;
    return 0;
}
