/* The text of a table as it arrives: converted to UTF-8, without a byte order mark, and with every
 * line ended by one '\n'. Reading fails at the line with which a failed tool ends its output. */
#ifndef FORMAT_CSV_TEXT_H
#define FORMAT_CSV_TEXT_H

#include "base/encoding.h"
#include "format/table/csv_options.h"
#include "stream/input.h"

struct csv_text {
    struct input *input;
    const struct table_options *options;
    struct buffer buffer; /* it may move at any read */
    size_t whole;         /* how much of it is whole lines */
    bool ended;

    struct decoder decoder;
    size_t undecoded; /* bytes of an incomplete character, left in the input */
    bool had_line;
    bool after_return; /* the last byte was '\r' */
    uint64_t lines;    /* read so far, counted only as far as --skip-lines reaches */
};

/* Close it even after a failure. */
MUST_CHECK int csv_text_open(struct csv_text *text, struct input *input,
                             const struct table_options *options);
void csv_text_close(struct csv_text *text);

static inline const char *csv_text_at(const struct csv_text *text, size_t offset)
{
    return (const char *)text->buffer.data + offset;
}

/* Waits for one more whole line or the end, and takes a block of what else has arrived. */
MUST_CHECK int csv_text_read(struct csv_text *text);

/* The same for a line at `start` that has an open quote. Fails at the end, and after 1 MiB. */
MUST_CHECK int csv_text_read_quoted(struct csv_text *text, size_t start, uint64_t line);

/* Reads until there are `size` bytes of whole lines, or the text ends. It waits only briefly for a
 * pipe, which may be live, so the caller must report a decision that proves wrong later. */
MUST_CHECK int csv_text_look_ahead(struct csv_text *text, size_t size);

/* Discards the first `size` bytes of whole lines. */
void csv_text_drop(struct csv_text *text, size_t size);

/* Fails if a range is not UTF-8 or has control characters. `line` is its number. */
MUST_CHECK int csv_text_require_utf8(const struct csv_text *text, size_t start, size_t end,
                                     uint64_t line);

uint64_t csv_text_count_lines(const char *text, size_t size);

#endif
