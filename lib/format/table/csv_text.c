#include "format/table/csv_text.h"

#include <inttypes.h>
#include <string.h>

#include "base/cpu.h"
#include "base/decimal.h"
#include "base/size.h"
#include "base/text.h"
#include "base/utf8.h"
#include "format/table/csv_cell.h"
#include "stream/failure_line.h"

/* Ten million numbers fit. What is longer is taken to be no table, rather than fill the memory. */
#define LONGEST_LINE (256 * MIB)

/* While the first line goes on, so much of it is checked for bytes that are not text. */
#define CHECKED_SIZE (4 * KIB)

/* Long enough for a writer that gives a line at a time, and short for a user who waits for rows. */
#define LOOK_AHEAD_SECONDS 0.25
#define LOOK_AHEAD_STEP (64 * KIB)

static int see_encoding(struct csv_text *text)
{
    const unsigned char *head;
    size_t size;

    text->encoding = ENCODING_BYTES;
    if (input_peek(text->input, 4, &head, &size) < 0)
        return -1;
    if (utf8_mark_size(head, size) > 0) {
        input_consume(text->input, utf8_mark_size(head, size));
    } else if (size >= 2 && (head[0] ^ head[1]) == 1 && head[0] >= 0xfe) {
        text->encoding = head[0] == 0xff ? ENCODING_UTF16_LITTLE : ENCODING_UTF16_BIG;
        input_consume(text->input, 2);
    } else if (size >= 4 && !head[0] != !head[1] && !head[0] == !head[2] && !head[1] == !head[3]) {
        text->encoding = head[0] ? ENCODING_UTF16_LITTLE : ENCODING_UTF16_BIG;
    }
    return 0;
}

static uint32_t unit_at(const struct csv_text *text, const unsigned char *in)
{
    bool big = text->encoding == ENCODING_UTF16_BIG;

    return (uint32_t)in[!big] << 8 | in[big];
}

static bool starts_pair(uint32_t unit)
{
    return (unit & 0xfc00) == 0xd800;
}

static int fetch_utf16(struct csv_text *text, size_t most)
{
    struct buffer *buffer = &text->buffer;
    const unsigned char *in;
    size_t size;
    size_t at = 0;

    if (input_peek(text->input, size_clamp(input_available(text->input), 2, most), &in, &size) < 0)
        return -1;
    size_t least = size >= 2 && starts_pair(unit_at(text, in)) ? 4 : 2;
    if (input_peek(text->input, least, &in, &size) < 0 ||
        buffer_reserve(buffer, buffer->size + 2 * size) < 0)
        return -1;
    if (size > 0 && size < least)
        return fail("cut off inside a character of UTF-16");

    unsigned char *out = buffer->data + buffer->size;
    for (; at + 2 <= size; at += 2) {
        uint32_t code = unit_at(text, in + at);

        if (starts_pair(code) && at + 4 > size)
            break;
        if (starts_pair(code) && (unit_at(text, in + at + 2) & 0xfc00) == 0xdc00) {
            at += 2;
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(text, in + at) & 0x3ff));
        }
        out = utf8_put(out, utf8_is_character(code) ? code : 0xfffd);
    }
    buffer->size = (size_t)(out - buffer->data);
    input_consume(text->input, at);
    return 0;
}

static int fetch_bytes(struct csv_text *text, size_t most)
{
    struct buffer *buffer = &text->buffer;
    bool at_end = false;

    if (input_available(text->input) == 0 && input_at_end(text->input, &at_end) < 0)
        return -1;

    size_t size = at_end ? 0 : size_min(input_available(text->input), most);
    if (buffer_reserve(buffer, buffer->size + size + DECIMAL_READ_AHEAD + 1) < 0 ||
        input_read(text->input, buffer->data + buffer->size, size) < 0)
        return -1;
    buffer->size += size;
    return 0;
}

/* Turns "\r\n" and "\r" into "\n" in what has come since `start`, which is not nothing. */
static void unify_line_ends(struct csv_text *text, size_t start)
{
    unsigned char *out = text->buffer.data + start;
    const unsigned char *end = text->buffer.data + text->buffer.size;
    const unsigned char *in = out + (text->after_return && *out == '\n');

    text->after_return = end[-1] == '\r';
    while (in < end) {
        const unsigned char *stop = memchr(in, '\r', (size_t)(end - in));
        size_t size = (size_t)((stop ? stop : end) - in);

        if (out != in)
            memmove(out, in, size);
        out += size;
        if (!stop)
            break;
        in = stop + 1 + (stop + 1 < end && stop[1] == '\n');
        *out++ = '\n';
    }
    text->buffer.size = (size_t)(out - text->buffer.data);
}

/* Appends the whole lines from `at` to `end`, with those that --skip-lines names emptied. */
static int copy_kept_lines(struct csv_text *text, const char *at, const char *end,
                           struct buffer *kept)
{
    static const char skipped[] = {CSV_SKIPPED_LINE, '\n'};

    for (size_t size; at < end; at += size) {
        size = (size_t)((const char *)rawmemchr(at, '\n') + 1 - at);
        if (!line_ranges_have(&text->options->skip_lines, ++text->lines)) {
            if (buffer_append(kept, at, size) < 0)
                return -1;
        } else if (csv_text_require_complete(at, size) < 0 ||
                   buffer_append(kept, skipped, sizeof skipped) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Adds the lines that end at `end` to the whole ones. */
static int add_lines(struct csv_text *text, size_t end)
{
    struct buffer *buffer = &text->buffer;
    struct buffer kept = {0};

    if (!line_ranges_reach(&text->options->skip_lines, text->lines + 1)) {
        text->whole = end;
        return 0;
    }

    int status =
        copy_kept_lines(text, csv_text_at(text, text->whole), csv_text_at(text, end), &kept);
    size_t whole = text->whole + kept.size;
    if (status == 0)
        status = buffer_append(&kept, buffer->data + end, buffer->size - end);
    if (status == 0) {
        buffer->size = text->whole;
        status = buffer_append(buffer, kept.data, kept.size);
    }
    if (status == 0)
        text->whole = whole;
    buffer_free(&kept);
    return status;
}

static int read_some(struct csv_text *text, size_t most)
{
    struct buffer *buffer = &text->buffer;
    size_t start = buffer->size;

    if (start > LONGEST_LINE)
        return fail("found over %zu MiB of text without a row", LONGEST_LINE / MIB);
    if ((text->encoding == ENCODING_BYTES ? fetch_bytes(text, most) : fetch_utf16(text, most)) < 0)
        return -1;
    text->ended = buffer->size == start;
    if (!text->ended)
        unify_line_ends(text, start);
    else if (text->whole < start && buffer_append(buffer, "\n", 1) < 0)
        return -1;

    const unsigned char *last =
        buffer->size > start ? memrchr(buffer->data + start, '\n', buffer->size - start) : NULL;
    text->had_line |= last != NULL;
    if ((last && add_lines(text, (size_t)(last + 1 - buffer->data)) < 0) ||
        buffer_reserve(buffer, buffer->size + DECIMAL_READ_AHEAD) < 0)
        return -1;
    memset(buffer->data + buffer->size, 0, DECIMAL_READ_AHEAD);
    if (text->had_line)
        return 0;
    return csv_text_require_plain(csv_text_at(text, 0), size_min(buffer->size, CHECKED_SIZE), 0);
}

int csv_text_read(struct csv_text *text, size_t most)
{
    if (text->encoding == ENCODING_UNSEEN && see_encoding(text) < 0)
        return -1;
    for (size_t before = text->whole; text->whole == before && !text->ended;) {
        if (read_some(text, most) < 0)
            return -1;
    }
    return 0;
}

int csv_text_look_ahead(struct csv_text *text, size_t size)
{
    double deadline = clock_seconds() + LOOK_AHEAD_SECONDS;

    while (text->whole < size && !text->ended) {
        int ready = input_wait(text->input, 1, deadline - clock_seconds());

        if (ready <= 0)
            return ready;
        if (read_some(text, LOOK_AHEAD_STEP) < 0)
            return -1;
    }
    return 0;
}

void csv_text_drop(struct csv_text *text, size_t size)
{
    struct buffer *buffer = &text->buffer;

    if (size == 0)
        return;
    buffer->size -= size;
    text->whole -= size;
    memmove(buffer->data, buffer->data + size, buffer->size + DECIMAL_READ_AHEAD);
}

/* Escape begins a terminal's colour codes. */
static bool is_plain(char byte)
{
    return (unsigned char)byte >= ' ' || byte == '\t' || byte == '\n' || byte == '\x1b' ||
           byte == CSV_SKIPPED_LINE;
}

int csv_text_require_plain(const char *text, size_t size, uint64_t lines)
{
    /* A stream's magic, with its line end rewritten. */
    static const char magic[] = "\x89TSR\n\x1a";
    size_t start = 0;
    size_t at = 0;

    for (; at < size && is_plain(text[at]); at++)
        start = text[at] == '\n' ? at + 1 : start;
    if (at == size)
        return 0;

    const char *stream = memmem(text, size, magic, strlen(magic));
    if (stream && stream > text)
        return fail("found %s before the tensor stream; does a login script print it?",
                    text_quote(text, (size_t)(stream - text)).text);
    lines += csv_text_count_lines(text, start);
    if (lines == 0)
        return fail("found %s, which is no known format and is not text",
                    text_quote(text, size_min(size, size_max(at + 1, 16))).text);
    return fail("line %" PRIu64
                ": found the byte 0x%02x, so this is no known format and is not text",
                lines + 1, (unsigned)text[at]);
}

int csv_text_require_complete(const char *text, size_t size)
{
    /* The byte after the quote is rare, and memchr is the faster. */
    if (memchr(text, FAILURE_LINE[1], size) && has_failure_line(text, size))
        return fail(FAILURE_CAUSE);
    return 0;
}

uint64_t csv_text_count_lines(const char *text, size_t size)
{
    uint64_t count = 0;

    for (const char *end = text + size; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        count++;
    return count;
}

int csv_text_append_utf8(struct buffer *to, const char *text, size_t size)
{
    const unsigned char *in = (const unsigned char *)text;
    const uint32_t euro = 0x20ac; /* Windows has it where Latin-1 has a control character */

    if (utf8_is_valid(in, size))
        return buffer_append(to, text, size);
    if (buffer_reserve(to, to->size + 3 * size) < 0)
        return -1;
    for (size_t i = 0; i < size; i++)
        to->size = (size_t)(utf8_put(to->data + to->size, in[i] == 0x80 ? euro : in[i]) - to->data);
    return 0;
}

void csv_text_free(struct csv_text *text)
{
    buffer_free(&text->buffer);
}
