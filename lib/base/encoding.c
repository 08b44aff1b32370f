#include "base/encoding.h"

#include <errno.h>
#include <stdint.h>

int decoder_open(struct decoder *decoder, const char *name)
{
    if (!*name) /* iconv would take it for the locale's */
        return fail_usage("found '', expected an encoding that iconv -l lists");
    decoder->state = iconv_open("UTF-8", name);
    if ((intptr_t)decoder->state == -1)
        return errno == EINVAL
                   ? fail_usage("found '%s', expected an encoding that iconv -l lists", name)
                   : fail_errno("cannot convert from %s", name);
    decoder->name = name;
    return 0;
}

void decoder_close(struct decoder *decoder)
{
    if (decoder->name)
        iconv_close(decoder->state);
    decoder->name = NULL;
}

int decoder_append(struct decoder *decoder, const void *bytes, size_t size, bool is_last,
                   size_t *used, struct buffer *text)
{
    const size_t spare = 64; /* room for a character, and for what iconv holds back to the end */
    char *in = (char *)bytes;
    size_t left = size;
    int cause = E2BIG;

    while (cause == E2BIG) {
        size_t room = left + spare;

        if (buffer_reserve(text, text->size + room + spare) < 0)
            return -1;

        char *out = (char *)text->data + text->size;
        cause = left > 0 && iconv(decoder->state, &in, &left, &out, &room) == SIZE_MAX ? errno : 0;
        room += spare;
        if (cause == 0 && is_last)
            iconv(decoder->state, NULL, NULL, &out, &room);
        text->size = (size_t)(out - (char *)text->data);
    }
    *used = size - left;
    if (cause == EILSEQ)
        return fail("found the byte 0x%02x, which is not text in %s: give another --encoding",
                    (unsigned char)*in, decoder->name);
    if (cause != 0 && is_last)
        return fail("cut off inside a character of %s", decoder->name);
    return 0;
}

int encoding_convert(const char *name, struct buffer *text)
{
    struct decoder decoder = {0};
    struct buffer converted = {0};
    size_t used;
    int status = decoder_open(&decoder, name);

    if (status == 0)
        status = decoder_append(&decoder, text->data, text->size, true, &used, &converted);
    if (status == 0)
        status = buffer_print(&converted, "%s", "");
    decoder_close(&decoder);
    buffer_free(status == 0 ? text : &converted);
    if (status == 0)
        *text = converted;
    return status;
}
