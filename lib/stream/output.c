#include "stream/output.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/size.h"
#include "base/zero_copy.h"
#include "stream/pipe_flag.h"

#define PENDING_LIMIT (64 * KIB)

/* Stays in the level 2 cache between the read and the write. */
#define TRANSIT_SIZE (256 * KIB)

/* Short enough to keep a progress bar moving. */
#define SEND_STEP (16 * MIB)

void output_init(struct output *output, int fd, const char *name)
{
    struct stat status;

    *output = (struct output){.name = name, .fd = fd};
    if (fstat(fd, &status) < 0)
        return;
    output->is_named_file = S_ISREG(status.st_mode) && status.st_nlink > 0;
    output->is_socket = S_ISSOCK(status.st_mode);
    output->is_pipe = S_ISFIFO(status.st_mode);
    if (output->is_pipe)
        pipe_flag_prepare(fd);
    if (S_ISREG(status.st_mode) && !(fcntl(fd, F_GETFL) & O_APPEND)) {
        off_t origin = lseek(fd, 0, SEEK_CUR);

        output->patchable = origin >= 0;
        output->origin = origin >= 0 ? (uint64_t)origin : 0;
    }
}

void output_free(struct output *output)
{
    buffer_free(&output->pending);
    buffer_free(&output->transit);
}

static int write_now(struct output *output, const void *data, size_t size)
{
    if ((output->is_pipe ? zero_copy_write : io_write)(output->fd, data, size) < 0)
        return fail_at("%s", output->name);
    return 0;
}

int output_flush(struct output *output)
{
    size_t size = output->pending.size;

    output->pending.size = 0;
    return write_now(output, output->pending.data, size);
}

int output_publish(struct output *output)
{
    return output->hidden ? 0 : output_flush(output);
}

int output_write(struct output *output, const void *data, size_t size)
{
    if (output->pending.size + size > PENDING_LIMIT && output_flush(output) < 0)
        return -1;
    output->size += size;
    if (size >= PENDING_LIMIT)
        return write_now(output, data, size);
    return buffer_append(&output->pending, data, size);
}

int output_zeros(struct output *output, size_t size)
{
    static const unsigned char zeros[256];

    for (size_t step; size > 0; size -= step) {
        step = size_min(size, sizeof zeros);
        if (output_write(output, zeros, step) < 0)
            return -1;
    }
    return 0;
}

/* A socket keeps the pages that it is given, and so may a reader that splices them on. */
static bool may_send(const struct output *output, const struct input *input)
{
    if (!input_is_direct(input) || output->is_socket)
        return false;
    return !output->is_pipe || !input->pages_are_reused || zero_copy_is_allowed(output->fd);
}

/* Sends what it can of a file without copying it, and lowers *size by that. A failure only leaves
 * more for the plain copy, which can tell whether it was the read or the write.
 *
 * A pipe holds the file's pages, not a copy of them, so this returns only when they have been read:
 * see base/zero_copy.h. */
static int send_from_file(struct output *output, struct input *input, uint64_t *size)
{
    unsigned char tail[ZERO_COPY_TAIL];
    size_t kept = output->is_pipe ? sizeof tail : 0;
    uint64_t start = output->size;

    if (output_flush(output) < 0)
        return -1;
    while (*size > kept) {
        off_t offset = (off_t)input->position;
        ssize_t sent = sendfile(output->fd, input->fd, &offset, size_min(*size - kept, SEND_STEP));

        if (sent <= 0)
            break;
        if (input_skip(input, (uint64_t)sent) < 0)
            return -1;
        output->size += (uint64_t)sent;
        *size -= (uint64_t)sent;
    }
    if (kept == 0 || output->size == start)
        return input_check_unchanged(input);
    if (input_read(input, tail, kept) < 0)
        return -1;
    output->size += kept;
    *size -= kept;
    if (zero_copy_end(output->fd, tail, kept) < 0)
        return fail_at("%s", output->name);
    return input_check_unchanged(input);
}

/* Verifying has brought the bytes into the input's buffer, so they go out from there. */
static int copy_verified(struct output *output, struct input *input, uint64_t *size)
{
    const unsigned char *data;
    size_t held;

    if (input_peek(input, 1, &data, &held) < 0)
        return -1;
    held = size_min(held, *size);
    input_consume(input, held);
    *size -= held;
    return output_write(output, data, held);
}

int output_copy(struct output *output, struct input *input, uint64_t size)
{
    if (input_expect(input, size) < 0)
        return -1;
    if (input->is_file && !input_is_direct(input) && copy_verified(output, input, &size) < 0)
        return -1;
    if (size >= ZERO_COPY_THRESHOLD && may_send(output, input) &&
        send_from_file(output, input, &size) < 0)
        return -1;

    for (size_t step; size > 0; size -= step) {
        uint64_t available = input_available(input);

        /* Before waiting for more, let out what has come so far. */
        if (available == 0 && output_publish(output) < 0)
            return -1;
        step = size_clamp(available, 1, size_min(size, TRANSIT_SIZE));
        if (buffer_prepare(&output->transit, step, 1) < 0 ||
            input_read(input, output->transit.data, step) < 0 ||
            output_write(output, output->transit.data, step) < 0)
            return -1;
    }
    return 0;
}

int output_piece(struct output *output, const struct piece *piece)
{
    if (piece->kind == PIECE_INPUT)
        return output_copy(output, piece->input, piece->size);
    return output_write(output, piece->data, piece->size);
}

int output_patch(struct output *output, uint64_t offset, const void *data, size_t size)
{
    if (output_flush(output) < 0)
        return -1;
    if (io_write_at(output->fd, data, size, output->origin + offset) < 0)
        return fail_at("%s", output->name);
    return 0;
}
