/* Detects Pixeltovoxelprojector's metadata.json. It names other files, so io/image_list.c reads it.
 */
#include <string.h>

#include "format/format.h"

/* The most leading white space that is waited for. */
#define SNIFFED_SIZE (4 * KIB)

static size_t skip_space(const unsigned char *head, size_t size, size_t at)
{
    while (at < size && head[at] && strchr(" \t\r\n\xef\xbb\xbf", head[at]))
        at++;
    return at;
}

/* A JSON array of objects. No CSV table begins like that. */
static enum sniff sniff(const unsigned char *head, size_t size)
{
    size_t at = 0;

    size = size_min(size, SNIFFED_SIZE);
    for (const char *mark = "[{"; *mark; mark++, at++) {
        at = skip_space(head, size, at);
        if (at == size)
            return size < SNIFFED_SIZE ? SNIFF_MORE : SNIFF_NO;
        if (head[at] != (unsigned char)*mark)
            return SNIFF_NO;
    }
    return SNIFF_YES;
}

static struct source *refuse(struct input *input, const struct read_options *options)
{
    (void)options;
    input_close(input);
    error_set(ERROR_DATA, "found a list of images, expected tensors");
    return NULL;
}

const struct format format_metadata = {.name = "metadata", .sniff = sniff, .reader = refuse};
