#include "format/video/container.h"

#include <string.h>

#include "format/image/bytes.h"
#include "format/signature.h"
#include "format/vips/gif_header.h"

enum {
    TS_PACKET = 188,
    TS_SYNC = 0x47,
    M2TS_PREFIX = 4,
    BOX_HEADER = 8,
    LONGEST_PEEK = 1 << 20
};

/* The meaning of each is a demuxer's name. The brand after ftyp is waited for, since it may be that
 * of an image. */
static const struct signature signatures[] = {
    {PATTERN("\0\0??ftyp????"), "mov"},
    {PATTERN("\0???moov"), "mov"},
    {PATTERN("\0???mdat"), "mov"},
    {PATTERN("\0\0??wide"), "mov"},
    {PATTERN("\0\0??free"), "mov"},
    {PATTERN("\0\0??skip"), "mov"},
    {PATTERN("\0\0??pnot"), "mov"},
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
    /* Bare streams begin with a parameter set, a message or the delimiter of an image. */
    {PATTERN("\0\0\0\1\x67"), "h264"},
    {PATTERN("\0\0\0\1\x47"), "h264"},
    {PATTERN("\0\0\0\1\x27"), "h264"},
    {PATTERN("\0\0\0\1\x06"), "h264"},
    {PATTERN("\0\0\0\1\x09"), "h264"},
    {PATTERN("\0\0\0\1\x40\1"), "hevc"},
    {PATTERN("\0\0\0\1\x46\1"), "hevc"},
};

/* A transport stream has only a "G" at the start of each packet. A live table must not wait for
 * three packets, so the first packet must have a header that is not text (UTF-16 aside). For the
 * same reason a newline within the `prefix` means text, although those bytes could be an M2TS
 * timestamp. */
static enum sniff match_transport(const unsigned char *head, size_t size, size_t prefix)
{
    size_t stride = prefix + TS_PACKET;
    bool is_binary = false;

    if (size >= 2 && memcmp(head, "\xff\xfe", 2) == 0)
        return SNIFF_NO;
    for (size_t at = prefix; at <= prefix + 2 * stride; at += stride) {
        if (at < size && head[at] != TS_SYNC)
            return SNIFF_NO;
    }
    for (size_t at = prefix + 1; at < size_min(size, prefix + 4); at++)
        is_binary |= head[at] < '\t' || (head[at] > '\r' && head[at] < ' ');
    if (size <= prefix ? memchr(head, '\n', size) != NULL : size >= prefix + 4 && !is_binary)
        return SNIFF_NO;
    return size > prefix + 2 * stride ? SNIFF_YES : SNIFF_MORE;
}

static enum sniff better(enum sniff a, enum sniff b)
{
    return a > b ? a : b;
}

static enum sniff match_video(const unsigned char *head, size_t size, const char **demuxer)
{
    enum sniff listed = signature_find(head, size, signatures, COUNT_OF(signatures), demuxer);

    if (listed == SNIFF_YES)
        return listed;
    *demuxer = "mpegts";
    return better(listed,
                  better(match_transport(head, size, 0), match_transport(head, size, M2TS_PREFIX)));
}

enum sniff container_sniff(const unsigned char *head, size_t size)
{
    const char *demuxer;

    return match_video(head, size, &demuxer);
}

int container_identify(struct input *input, const char **demuxer)
{
    const unsigned char *head;
    size_t size;

    if (input_peek(input, 1, &head, &size) < 0)
        return -1;
    if (match_video(head, size, demuxer) != SNIFF_YES)
        return fail("cut off after %zu bytes, expected a video", size);
    return 0;
}

/* An AVI that was written to a pipe does not know its length: that gives 0. */
static uint64_t riff_length(const unsigned char header[BOX_HEADER])
{
    uint64_t length = load_little_endian(header + 4, 4);

    return length == 0 || length == UINT32_MAX ? 0 : length + BOX_HEADER;
}

/* Only MP4 in fragments can be live. It says so in a short index at the start. */
static int is_fragmented(struct input *input, bool *fragmented)
{
    const unsigned char *head;
    size_t size;

    *fragmented = false;
    for (size_t at = 0, length; at < LONGEST_PEEK; at += length) {
        if (input_peek(input, at + BOX_HEADER, &head, &size) < 0)
            return -1;
        length = size < at + BOX_HEADER ? 0 : load_big_endian(head + at, 4);
        if (length < BOX_HEADER || length > LONGEST_PEEK)
            break;
        if (memcmp(head + at + 4, "moov", 4) != 0)
            continue;
        if (input_peek(input, at + length, &head, &size) < 0)
            return -1;
        *fragmented = memmem(head + at, size_min(length, size - at), "mvex", 4) != NULL;
        break;
    }
    return 0;
}

int container_can_stream(struct input *input, const char *demuxer, bool *can)
{
    const unsigned char *head;
    size_t size;

    if (strcmp(demuxer, "mov") == 0)
        return is_fragmented(input, can);
    if (input_peek(input, BOX_HEADER, &head, &size) < 0)
        return -1;
    *can = strcmp(demuxer, "avi") == 0 ? riff_length(head) == 0 : strcmp(demuxer, "gif") != 0;
    return 0;
}

/* Walks the outermost boxes of MP4, or chunks of AVI. What does not look like one ends the walk. */
static int check_boxes(struct input *file, bool is_riff)
{
    for (uint64_t length; input_available(file) >= BOX_HEADER;) {
        const unsigned char *head;
        size_t size;

        if (input_peek(file, 2 * (size_t)BOX_HEADER, &head, &size) < 0)
            return -1;
        length = is_riff ? riff_length(head) : load_big_endian(head, 4);
        if (!is_riff && length == 1 && size >= 2 * (size_t)BOX_HEADER)
            length = load_big_endian(head + BOX_HEADER, 8);

        bool matters = is_riff
                           ? memcmp(head, "RIFF", 4) == 0
                           : memcmp(head + 4, "mdat", 4) == 0 || memcmp(head + 4, "moo", 3) == 0;
        if (length < BOX_HEADER || (!matters && length > input_available(file)))
            break;
        if (input_skip(file, length) < 0)
            return -1;
    }
    return 0;
}

/* Extensions and images, each ending in a series of counted blocks, until the trailer. */
static int check_gif(struct input *file)
{
    unsigned char bytes[13];

    if (input_read(file, bytes, sizeof bytes) < 0 ||
        input_skip(file, gif_palette_size(bytes[10])) < 0)
        return -1;
    for (;;) {
        if (input_read(file, bytes, 1) < 0)
            return -1;
        if (bytes[0] != '!' && bytes[0] != ',')
            return 0;
        if (bytes[0] == ',' &&
            (input_read(file, bytes, 9) < 0 || input_skip(file, gif_palette_size(bytes[8])) < 0))
            return -1;
        for (bytes[0] = 1; bytes[0] > 0;) {
            if (input_skip(file, bytes[0]) < 0 || input_read(file, bytes, 1) < 0)
                return -1;
        }
    }
}

int container_check_length(const struct input *input, const char *demuxer)
{
    struct input *file = input_part(input, input_available(input));
    int status = file ? 0 : -1;

    if (file && strcmp(demuxer, "gif") == 0)
        status = check_gif(file);
    else if (file && (strcmp(demuxer, "mov") == 0 || strcmp(demuxer, "avi") == 0))
        status = check_boxes(file, strcmp(demuxer, "avi") == 0);
    input_close(file);
    return status;
}
