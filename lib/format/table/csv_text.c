#include "format/table/csv_text.h"

#include <inttypes.h>

#include "base/cpu.h"
#include "base/text.h"
#include "base/utf8.h"
#include "format/table/csv_cell.h"

/* With its values, a block stays in the level 2 cache. */
#define BLOCK_SIZE (128 * KIB)

/* Ten million numbers fit. A longer line is refused, so that it cannot fill the memory. */
#define LONGEST_LINE (256 * MIB)
#define LONGEST_QUOTED MIB

/* This much of the first line is checked for zero bytes, without waiting for its end. */
#define CHECKED_SIZE (4 * KIB)

/* Long enough for a writer that gives a line at a time, and short for a user who waits for rows. */
#define LOOK_AHEAD_SECONDS 0.25

/* Appends what has arrived, and waits only if that is nothing. */
static int fetch(struct csv_text *text)
{
    size_t least = text->undecoded + 1;
    size_t wanted = size_clamp(input_available(text->input), least, BLOCK_SIZE);
    const unsigned char *bytes;
    size_t size;
    size_t used;

    if (input_peek(text->input, text->decoder.name ? wanted : least, &bytes, &size) < 0)
        return -1;
    text->ended = size < least;
    if (!text->decoder.name)
        return input_append(text->input, size_min(input_available(text->input), BLOCK_SIZE),
                            &text->buffer);
    if (decoder_append(&text->decoder, bytes, size, text->ended, &used, &text->buffer) < 0)
        return -1;
    input_consume(text->input, used);
    text->undecoded = size - used;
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

/* Adds the lines up to `end` to the whole ones, and empties those that --skip-lines names. */
static int add_lines(struct csv_text *text, size_t end)
{
    static const char skipped[] = {CSV_SKIPPED_LINE, '\n'};
    const struct line_ranges *ranges = &text->options->skip_lines;
    struct buffer copy = {0};
    size_t size = end - text->whole;

    /* The failure line's second byte is rare, and memchr is faster than memmem. */
    if (memchr(csv_text_at(text, text->whole), FAILURE_LINE[1], size) &&
        has_failure_line(csv_text_at(text, text->whole), size))
        return fail(FAILURE_CAUSE);
    if (!line_ranges_overlap(ranges, text->lines + 1, UINT64_MAX)) {
        text->whole = end;
        return 0;
    }
    if (buffer_append(&copy, csv_text_at(text, text->whole), text->buffer.size - text->whole) < 0)
        return -1;

    const char *start = (const char *)copy.data;
    int status = 0;
    text->buffer.size = text->whole;
    for (const char *at = start; status == 0 && at < start + size; at = csv_next_line(at)) {
        text->lines++;
        status = line_ranges_overlap(ranges, text->lines, text->lines)
                     ? buffer_append(&text->buffer, skipped, sizeof skipped)
                     : buffer_append(&text->buffer, at, (size_t)(csv_next_line(at) - at));
    }
    text->whole = text->buffer.size;
    if (status == 0)
        status = buffer_append(&text->buffer, start + size, copy.size - size);
    buffer_free(&copy);
    return status;
}

/* The first control character, or `size`. Escape is allowed, for a terminal's colour codes. */
static size_t find_control(const char *text, size_t size)
{
    size_t at = 0;

    while (at < size &&
           ((unsigned char)text[at] >= ' ' || (text[at] && strchr("\t\n\r\x1b", text[at]))))
        at++;
    return at;
}

/* Refuses binary data early, and alike however it is divided as it arrives. */
static int check_first_line(const struct csv_text *text)
{
    const char *start = csv_text_at(text, 0);
    size_t size = size_min(text->buffer.size, CHECKED_SIZE);
    const char *zero = memchr(start, '\0', size);

    if (!zero || memchr(start, '\n', (size_t)(zero - start)) ||
        line_ranges_overlap(&text->options->skip_lines, 1, 1))
        return 0;
    return csv_text_require_utf8(text, 0, size, 1);
}

static int read_block(struct csv_text *text)
{
    struct buffer *buffer = &text->buffer;
    size_t start = buffer->size;

    if (start > LONGEST_LINE)
        return fail("found over %zu MiB of text without a row", LONGEST_LINE / MIB);
    if (fetch(text) < 0)
        return -1;
    if (buffer->size > start)
        unify_line_ends(text, start);
    if (text->ended && text->whole < buffer->size && buffer_append(buffer, "\n", 1) < 0)
        return -1;
    if (buffer->size == start)
        return 0;
    if (!text->had_line && check_first_line(text) < 0)
        return -1;

    const unsigned char *last = memrchr(buffer->data + start, '\n', buffer->size - start);
    if (!last)
        return 0;

    size_t mark = text->had_line ? 0 : utf8_mark_size(buffer->data, buffer->size);
    text->had_line = true;
    text->whole += mark;
    csv_text_drop(text, mark);
    return add_lines(text, (size_t)(last + 1 - buffer->data) - mark);
}

int csv_text_read(struct csv_text *text)
{
    for (size_t before = text->whole; text->whole == before && !text->ended;) {
        if (read_block(text) < 0)
            return -1;
    }
    return 0;
}

int csv_text_read_quoted(struct csv_text *text, size_t start, uint64_t line)
{
    if (!text->ended && text->whole - start <= LONGEST_QUOTED)
        return csv_text_read(text);
    if (csv_text_require_utf8(text, start, text->whole, line) < 0)
        return -1;
    return fail("line %" PRIu64 ": found a quote that is never closed", line);
}

int csv_text_look_ahead(struct csv_text *text, size_t size)
{
    double deadline = clock_seconds() + LOOK_AHEAD_SECONDS;

    while (text->whole < size && !text->ended) {
        int ready = input_wait(text->input, 1, deadline - clock_seconds());

        if (ready <= 0)
            return ready;
        if (read_block(text) < 0)
            return -1;
    }
    return 0;
}

void csv_text_drop(struct csv_text *text, size_t size)
{
    if (size == 0)
        return;
    text->buffer.size -= size;
    text->whole -= size;
    memmove(text->buffer.data, text->buffer.data + size, text->buffer.size);
}

int csv_text_require_utf8(const struct csv_text *text, size_t start, size_t end, uint64_t line)
{
    static const char magic[] = "\x89TSR\n"; /* a stream's, with its line end rewritten */
    const char *all = csv_text_at(text, 0);
    const char *bytes = all + start;
    size_t control = find_control(bytes, end - start);

    if (control == end - start && utf8_is_valid(bytes, end - start))
        return 0;

    const char *stream = memmem(all, end, magic, strlen(magic));
    if (stream && stream > all)
        return fail("found %s before the tensor stream; does a login script print it?",
                    text_quote(all, (size_t)(stream - all)).text);
    if (control == end - start)
        return fail("line %" PRIu64 ": found %s, which is no known format and is not text in "
                    "UTF-8; " ENCODING_ADVICE,
                    line, text_quote(bytes, end - start - 1).text);
    return fail("line %" PRIu64 ": found the byte 0x%02x in %s, which is no known format and is "
                "not text in UTF-8; " ENCODING_ADVICE,
                line, (unsigned)bytes[control], text_quote(bytes, size_min(end - start, 16)).text);
}

uint64_t csv_text_count_lines(const char *text, size_t size)
{
    uint64_t count = 0;

    for (const char *end = text + size; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        count++;
    return count;
}

int csv_text_open(struct csv_text *text, struct input *input, const struct table_options *options)
{
    const unsigned char *head;
    size_t size;

    *text = (struct csv_text){.input = input, .options = options};
    if (!options->encoding)
        return 0;

    /* In another encoding, UTF-8's byte order mark would turn the first number into a name. */
    if (input_peek(input, 3, &head, &size) < 0)
        return -1;
    return utf8_mark_size(head, size) ? 0 : decoder_open(&text->decoder, options->encoding);
}

void csv_text_close(struct csv_text *text)
{
    decoder_close(&text->decoder);
    buffer_free(&text->buffer);
}
