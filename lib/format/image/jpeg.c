/* JPEG. The codec is in format/libjpeg. */
#include "format/image/still.h"
#include "format/libjpeg/libjpeg_codec.h"

#define MAGIC "\xff\xd8\xff"

#ifdef HAVE_LIBJPEG
static const struct codec codec = {
    .holds_icc = true,
    .allows_trailer = true,
    .decode = libjpeg_decode,
    .encode = libjpeg_encode,
};
#endif

static enum sniff sniff(const unsigned char *head, size_t size)
{
    return format_sniff_magic(head, size, MAGIC, sizeof MAGIC - 1);
}

const struct format format_jpeg = {
    .name = "jpeg",
    .extensions = {"jpg"},
    .settings = SETTING_QUALITY | SETTING_SMALL,
    .sniff = sniff,
    .reader = still_reader,
    .writer = &still_writer,
#ifdef HAVE_LIBJPEG
    .codec = &codec,
#else
    .missing_library = "libjpeg",
#endif
};
