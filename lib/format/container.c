#include "format/container.h"

#include <string.h>

enum {
    TS_PACKET = 188,
    TS_SYNC = 0x47,
    M2TS_PREFIX = 4,
    BOX_HEADER = 8
};

/* In a pattern, '?' is any byte. */
#define PATTERN(text) text, sizeof(text) - 1

static const struct signature {
    const char *pattern;
    size_t size;
    const char *demuxer;
} signatures[] = {
    {PATTERN("\0\0??ftyp"), "mov"},
    {PATTERN("\0???moov"), "mov"},
    {PATTERN("\0???mdat"), "mov"},
    {PATTERN("\0\0??wide"), "mov"},
    {PATTERN("\0\0??free"), "mov"},
    {PATTERN("\x1a\x45\xdf\xa3"), "matroska"},
    {PATTERN("RIFF????AVI "), "avi"},
    {PATTERN("GIF87a"), "gif"},
    {PATTERN("GIF89a"), "gif"},
    {PATTERN("FLV\1"), "flv"},
    {PATTERN("OggS\0"), "ogg"},
    {PATTERN("DKIF\0"), "ivf"},
    {PATTERN("nut/multimedia container\0"), "nut"},
    {PATTERN("\x30\x26\xb2\x75\x8e\x66\xcf\x11"), "asf"},
    {PATTERN("\x06\x0e\x2b\x34\x02\x05\x01\x01"), "mxf"},
    {PATTERN("\x1f\x07\0"), "dv"},
    {PATTERN("\0\0\1\xba"), "mpeg"},
    {PATTERN("\0\0\1\xb3"), "mpegvideo"},
    /* Bare streams begin with a parameter set or the delimiter of a picture. */
    {PATTERN("\0\0\0\1\x67"), "h264"},
    {PATTERN("\0\0\0\1\x27"), "h264"},
    {PATTERN("\0\0\0\1\x09"), "h264"},
    {PATTERN("\0\0\0\1\x40\1"), "hevc"},
    {PATTERN("\0\0\0\1\x46\1"), "hevc"},
};

static enum sniff match(const unsigned char *head, size_t size, const struct signature *signature)
{
    for (size_t i = 0; i < size_min(size, signature->size); i++) {
        if (signature->pattern[i] != '?' && (unsigned char)signature->pattern[i] != head[i])
            return SNIFF_NO;
    }
    return size < signature->size ? SNIFF_MORE : SNIFF_YES;
}

/* A transport stream has only a "G" at the start of each packet. So that a live table is not kept
 * waiting for three packets, the first must have a header that no text has. */
static enum sniff match_transport(const unsigned char *head, size_t size, size_t prefix)
{
    size_t stride = prefix + TS_PACKET;
    bool is_binary = false;

    for (size_t at = prefix; at <= prefix + 2 * stride; at += stride) {
        if (at < size && head[at] != TS_SYNC)
            return SNIFF_NO;
    }
    for (size_t at = prefix + 1; at < size_min(size, prefix + 4); at++)
        is_binary |= head[at] < '\t' || (head[at] > '\r' && head[at] < ' ');
    if (!is_binary && (size >= prefix + 4 || memchr(head, '\n', size)))
        return SNIFF_NO;
    return size > prefix + 2 * stride ? SNIFF_YES : SNIFF_MORE;
}

enum sniff container_sniff(const unsigned char *head, size_t size, const char **demuxer)
{
    enum sniff best = SNIFF_NO;

    for (size_t i = 0; i < COUNT_OF(signatures) + 2 && best != SNIFF_YES; i++) {
        bool is_listed = i < COUNT_OF(signatures);
        enum sniff verdict =
            is_listed ? match(head, size, &signatures[i])
                      : match_transport(head, size, (i - COUNT_OF(signatures)) * M2TS_PREFIX);

        *demuxer = is_listed ? signatures[i].demuxer : "mpegts";
        best = verdict > best ? verdict : best;
    }
    return best;
}

/* MP4 and its kin can be read straight through only if the index comes before the data. */
int container_needs_seeking(struct input *input, const char *demuxer, bool *needs)
{
    const unsigned char *head;
    size_t size;

    *needs = strcmp(demuxer, "mov") == 0;
    for (size_t at = 0, length = BOX_HEADER; *needs && length >= BOX_HEADER && at < 64 * KIB;
         at += length) {
        if (input_peek(input, at + BOX_HEADER, &head, &size) < 0)
            return -1;
        if (size < at + BOX_HEADER || memcmp(head + at + 4, "mdat", 4) == 0)
            break;
        *needs = memcmp(head + at + 4, "moov", 4) != 0;
        length = (size_t)head[at] << 24 | (size_t)head[at + 1] << 16 | (size_t)head[at + 2] << 8 |
                 head[at + 3];
    }
    return 0;
}
