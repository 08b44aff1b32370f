/* Buffered bytes from a file or a pipe. Reading fails if the file has changed since it was opened,
 * and at the end of a pipe whose writer has failed. Most errors do not name the input: the caller
 * adds that. */
#ifndef STREAM_INPUT_H
#define STREAM_INPUT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/size.h"
#include "stream/failure_line.h"
#include "stream/open_file.h"

/* Memory for a size that a pipe's header states is limited to this much, or to this many times the
 * bytes that have arrived. */
#define INPUT_UNCONFIRMED_SIZE (32 * MIB)
#define INPUT_GROWTH_FACTOR 16

/* Checks `size` bytes that lie at `offset` of a file. */
typedef int input_verifier(const unsigned char *bytes, size_t size, uint64_t offset);

/* Callers may read these fields, and set `meter`, `pages_are_reused` and `on_other_thread`. Nobody
 * may splice from a pipe's `fd`: see base/zero_copy.h. */
struct input {
    struct open_file *file;
    const char *name; /* these two are the file's */
    int fd;
    bool is_file;      /* regular: it has an `end`, and can be skipped through and mapped */
    uint64_t position; /* of the next byte to be delivered; in a file, its offset */
    uint64_t end;
    _Atomic uint64_t *meter; /* if set, counts the bytes delivered */
    bool pages_are_reused;   /* its pages may be wiped as soon as they have been delivered */
    bool on_other_thread;    /* another thread reads it */

    struct buffer buffer;
    size_t head; /* buffer.data[head] is the byte at `position` */
    bool exhausted;

    input_verifier *verify; /* if set, has yet to check this range of a file */
    uint64_t verified_start;
    uint64_t verified_end;

    bool checks_flag; /* of a pipe */
    bool writer_failed;
    unsigned char tail[FAILURE_LINE_SIZE]; /* the last bytes that a pipe has brought */
};

/* "-" is standard input. Opening a FIFO does not wait for its writer; the first read does. */
MUST_CHECK struct input *input_open(const char *path);

/* Takes over a descriptor, even on failure, and reads on from where it stands. */
MUST_CHECK struct input *input_adopt(int fd, const char *name);

/* Part of a regular file, through a duplicate of `fd`. The rest of the file may change. */
MUST_CHECK struct input *input_range(int fd, uint64_t offset, uint64_t size, const char *name);

/* The next `size` bytes of an input that is a file, as another input. */
MUST_CHECK struct input *input_part(const struct input *input, uint64_t size);

/* Takes over a virtual file of `size` bytes, even on failure. It can be skipped through as a file
 * can, which computes nothing, but is never direct. */
MUST_CHECK struct input *input_virtual(struct virtual_file *contents, uint64_t size,
                                       const char *name);

void input_close(struct input *input);

/* Waits until `wanted` bytes are buffered or the input ends, and shows all that is buffered: less
 * than wanted only at the end. The view lasts until the next call other than input_consume. */
MUST_CHECK int input_peek(struct input *input, size_t wanted, const unsigned char **data,
                          size_t *size);

/* Shows all the rest. More than `most` bytes are an error. */
MUST_CHECK int input_peek_all(struct input *input, size_t most, const unsigned char **data,
                              size_t *size);

/* Moves past bytes that input_peek has shown. */
void input_consume(struct input *input, size_t size);

MUST_CHECK int input_at_end(struct input *input, bool *at_end);

/* These fail if the input ends first. */
MUST_CHECK int input_read(struct input *input, void *data, size_t size);
MUST_CHECK int input_skip(struct input *input, uint64_t size);

/* Fails at once if the input is a file with fewer than `size` bytes left. Call it before acting on
 * a size that a header states. */
MUST_CHECK int input_expect(const struct input *input, uint64_t size);

/* The same before a large allocation: from a pipe it waits for 1/INPUT_GROWTH_FACTOR of the bytes.
 * A view from input_peek does not last. */
MUST_CHECK int input_confirm_size(struct input *input, uint64_t size);

/* Reads onto the end of a buffer, which grows with what comes and not with `size`. */
MUST_CHECK int input_append(struct input *input, uint64_t size, struct buffer *buffer);

/* Has a range of a file, in which the input stands, verified before any of it is delivered. If all
 * of it is skipped, it is not read. */
void input_verify_lazily(struct input *input, uint64_t start, uint64_t end, input_verifier *verify);

/* Whether the next bytes may be taken straight from the file, as by mapping it. */
static inline bool input_is_direct(const struct input *input)
{
    return input->is_file && !input->file->contents && input->position >= input->verified_end;
}

/* Whether the next bytes may be read with input_read_at. */
static inline bool input_is_random_access(const struct input *input)
{
    return input->file->contents ? !input->file->contents->is_sequential : input_is_direct(input);
}

/* Reads bytes that the input is known to hold, `offset` past its position, which stays. Safe from
 * several threads at once. */
MUST_CHECK int input_read_at(const struct input *input, void *data, size_t size, uint64_t offset);

/* Moves to an offset of a file. */
void input_seek(struct input *input, uint64_t offset);

/* How many bytes can be had without waiting. */
uint64_t input_available(const struct input *input);

/* Waits up to `seconds` for `wanted` bytes, or the end. Returns 1 if a read of that many would not
 * block, 0 if it might, or -1. */
MUST_CHECK int input_wait(struct input *input, size_t wanted, double seconds);

/* For a caller that has read a pipe to its end through `fd`: fails if the pipe's flag says that the
 * writer failed. `size` bytes have come. */
MUST_CHECK int input_check_writer(struct input *input, uint64_t size);

/* For a reader that has found bad data: if the failure line is among the bytes at hand, replaces
 * the last error by that cause. */
void input_explain_error(const struct input *input);

/* Fails if the input is a file that has changed. For a caller that has read it through `fd`. */
MUST_CHECK int input_check_unchanged(const struct input *input);

#endif
