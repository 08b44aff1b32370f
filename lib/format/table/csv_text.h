/* The text of a table as it arrives: in UTF-8 if it was UTF-16, without a byte order mark, and with
 * every line, even the last, ended by one '\n'. A line that --skip-lines names is CSV_SKIPPED_LINE.
 */
#ifndef FORMAT_CSV_TEXT_H
#define FORMAT_CSV_TEXT_H

#include "format/table/csv_options.h"
#include "stream/input.h"

enum text_encoding {
    ENCODING_UNSEEN,
    ENCODING_BYTES,
    ENCODING_UTF16_LITTLE,
    ENCODING_UTF16_BIG,
};

/* Set `input` and `options`, and leave the rest zero. */
struct csv_text {
    struct input *input;
    const struct table_options *options;
    struct buffer buffer; /* DECIMAL_READ_AHEAD more bytes may be read after it */
    size_t whole;         /* how much of it is whole lines */
    bool ended;

    enum text_encoding encoding;
    bool had_line;
    bool after_return; /* the last byte was '\r' */
    uint64_t lines;    /* that have come, counted only as far as some are skipped */
};

static inline const char *csv_text_at(const struct csv_text *text, size_t offset)
{
    return (const char *)text->buffer.data + offset;
}

/* Waits for one more whole line, or the end, and takes what else has come, up to about `most`
 * bytes. The buffer may move. */
MUST_CHECK int csv_text_read(struct csv_text *text, size_t most);

/* For a decision that later lines may change: reads until `size` bytes of whole lines are held, or
 * the text ends. A pipe that has less is waited for only briefly, since it may be live, so the
 * caller must see to it that a wrong guess does not pass in silence. The buffer may move. */
MUST_CHECK int csv_text_look_ahead(struct csv_text *text, size_t size);

/* Forgets the first `size` bytes, which are whole lines. */
void csv_text_drop(struct csv_text *text, size_t size);

/* Fails if there are control characters, which no table has. So many `lines` came before. */
MUST_CHECK int csv_text_require_plain(const char *text, size_t size, uint64_t lines);

/* Fails if there is the line with which a tool that has failed ends its output. */
MUST_CHECK int csv_text_require_complete(const char *text, size_t size);

uint64_t csv_text_count_lines(const char *text, size_t size);

/* Appends text that is UTF-8 as it is, and any other as if it were Latin-1. */
MUST_CHECK int csv_text_append_utf8(struct buffer *to, const char *text, size_t size);

void csv_text_free(struct csv_text *text);

#endif
