#include "stream/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/io.h"
#include "base/size.h"
#include "base/zero_copy.h"
#include "stream/pipe_flag.h"

/* Enough for headers and small records at one system call each. Large reads bypass the buffer. */
#define READ_AHEAD (32 * KIB)

static int examine(struct input *input)
{
    const struct stat *status = &input->file->state.status;

    if (file_state_get(input->fd, &input->file->state) < 0)
        return -1;
    if (S_ISDIR(status->st_mode))
        return fail("found a folder, expected a file");
    if (S_ISFIFO(status->st_mode)) {
        input->checks_flag = pipe_flag_prepare(input->fd);
        zero_copy_allow(input->fd);
    }

    /* Files under /proc claim to be empty, and are read like pipes. */
    off_t position =
        S_ISREG(status->st_mode) && status->st_size > 0 ? lseek(input->fd, 0, SEEK_CUR) : -1;
    if (position >= 0) {
        input->is_file = input->file->must_not_change = true;
        input->end = (uint64_t)status->st_size;
        input->position = size_min((uint64_t)position, input->end);
    }
    return 0;
}

/* Takes over a reference, even on failure. */
static struct input *new_input(struct open_file *file)
{
    struct input *input = file ? allocate(1, sizeof *input) : NULL;

    if (!input) {
        open_file_release(file);
        return NULL;
    }
    *input = (struct input){.file = file, .name = file->name, .fd = file->fd};
    return input;
}

struct input *input_adopt(int fd, const char *name)
{
    struct input *input = new_input(open_file_adopt(fd, name));

    if (!input || examine(input) < 0) {
        error_locate("%s", name);
        input_close(input);
        return NULL;
    }
    return input;
}

static struct input *fail_to_open(const char *name)
{
    error_set_errno("cannot open");
    error_locate("%s", name);
    return NULL;
}

static struct input *adopt_opened(int fd, const char *name)
{
    return fd < 0 ? fail_to_open(name) : input_adopt(fd, name);
}

struct input *input_open(const char *path)
{
    if (strcmp(path, "-") == 0)
        return adopt_opened(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input");
    return adopt_opened(open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), path);
}

static struct input *restrict_to(struct input *input, uint64_t offset, uint64_t size)
{
    if (input) {
        input->is_file = true;
        input->position = offset;
        input->end = offset + size;
    }
    return input;
}

struct input *input_range(int fd, uint64_t offset, uint64_t size, const char *name)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

    if (copy < 0)
        return fail_to_open(name);
    return restrict_to(new_input(open_file_adopt(copy, name)), offset, size);
}

struct input *input_part(const struct input *input, uint64_t size)
{
    return restrict_to(new_input(open_file_share(input->file)), input->position, size);
}

struct input *input_virtual(struct virtual_file *contents, uint64_t size, const char *name)
{
    return restrict_to(new_input(open_file_virtual(contents, name)), 0, size);
}

int input_read_at(const struct input *input, void *data, size_t size, uint64_t offset)
{
    return open_file_read_at(input->file, data, size, input->position + offset);
}

void input_close(struct input *input)
{
    if (!input)
        return;
    open_file_release(input->file);
    buffer_free(&input->buffer);
    free(input);
}

static size_t buffered(const struct input *input)
{
    return input->buffer.size - input->head;
}

static int fail_writer_failed(uint64_t size)
{
    if (size == 0)
        return fail("found no bytes at all: " FAILURE_CAUSE);
    return fail("cut off after %" PRIu64 " bytes: " FAILURE_CAUSE, size);
}

int input_check_writer(struct input *input, uint64_t size)
{
    if (input->checks_flag && pipe_flag_is_set(input->fd)) {
        input->writer_failed = true;
        pipe_flag_change(input->fd, false);
    }
    input->checks_flag = false;
    return input->writer_failed ? fail_writer_failed(size) : 0;
}

static void keep_tail(struct input *input, const unsigned char *data, size_t size)
{
    size_t added = size_min(size, sizeof input->tail);
    size_t kept = sizeof input->tail - added;

    memmove(input->tail, input->tail + added, kept);
    memcpy(input->tail + kept, data + size - added, added);
}

/* `offset` bytes have come before. */
static int fetch_from_pipe(struct input *input, uint64_t offset, void *data, size_t size,
                           size_t *count)
{
    if (!input->exhausted) {
        /* A FIFO reads as ended until its writer has opened it, but poll waits for one. */
        if ((offset == 0 && io_wait(input->fd, POLLIN, -1) < 0) ||
            io_read(input->fd, data, size, count) < 0)
            return -1;
        keep_tail(input, data, *count);
        input->exhausted = *count == 0;
    }
    if (!input->exhausted)
        return 0;

    bool has_line = has_failure_line(input->tail, sizeof input->tail);
    input->writer_failed |= has_line;
    return input_check_writer(input, has_line ? offset - FAILURE_LINE_SIZE : offset);
}

/* Reads bytes that lie past the buffered ones. None means the end. */
static int fetch(struct input *input, void *data, size_t size, size_t *count)
{
    uint64_t offset = input->position + buffered(input);

    *count = 0;
    if (!input->is_file)
        return fetch_from_pipe(input, offset, data, size, count);
    *count = size_min(size, input->end - offset);
    return open_file_read_at(input->file, data, *count, offset);
}

/* One read toward `wanted` buffered bytes. The buffer grows with what comes, not what is wanted. */
static int fill(struct input *input, size_t wanted, size_t *count)
{
    struct buffer *buffer = &input->buffer;
    size_t held = buffered(input);
    size_t room = size_max(READ_AHEAD, size_min(wanted - held, size_max(held, MIB)));

    if (input->head > 0) {
        memmove(buffer->data, buffer->data + input->head, held);
        buffer->size = held;
        input->head = 0;
    }
    if (buffer_reserve(buffer, held + room) < 0 ||
        fetch(input, buffer->data + held, room, count) < 0)
        return -1;
    buffer->size += *count;
    return 0;
}

static int fill_to(struct input *input, size_t wanted)
{
    for (size_t count = 1; count > 0 && buffered(input) < wanted;) {
        if (fill(input, wanted, &count) < 0)
            return -1;
    }
    return 0;
}

void input_verify_lazily(struct input *input, uint64_t start, uint64_t end, input_verifier *verify)
{
    input->verify = verify;
    input->verified_start = start;
    input->verified_end = end;
}

static bool needs_verifying(const struct input *input)
{
    return input->verify && input->position < input->verified_end;
}

/* Leaves the range in the buffer, so that what is delivered is what was verified. */
static int verify_range(struct input *input)
{
    struct buffer *buffer = &input->buffer;
    uint64_t start = input->verified_start;
    size_t size = input->verified_end - start;

    input->head = buffer->size = 0;
    if (buffer_reserve(buffer, size) < 0 || io_read_at(input->fd, buffer->data, size, start) < 0 ||
        input_check_unchanged(input) < 0 || input->verify(buffer->data, size, start) < 0)
        return -1;
    buffer->size = size;
    input->head = input->position - start;
    input->verify = NULL;
    return 0;
}

int input_peek(struct input *input, size_t wanted, const unsigned char **data, size_t *size)
{
    if ((needs_verifying(input) && verify_range(input) < 0) || fill_to(input, wanted) < 0)
        return -1;
    *data = input->buffer.data ? input->buffer.data + input->head : (const unsigned char *)"";
    *size = buffered(input);
    return 0;
}

int input_peek_all(struct input *input, size_t most, const unsigned char **data, size_t *size)
{
    *size = input_available(input);
    if (*size <= most && input_peek(input, most + 1, data, size) < 0)
        return -1;
    return *size > most ? fail("found more than %zu MiB, expected a smaller file", most / MIB) : 0;
}

void input_consume(struct input *input, size_t size)
{
    input->head += size_min(size, buffered(input));
    input->position += size;
    if (input->meter)
        atomic_fetch_add_explicit(input->meter, size, memory_order_relaxed);
}

int input_at_end(struct input *input, bool *at_end)
{
    const unsigned char *data;
    size_t size;

    if (input_peek(input, 1, &data, &size) < 0)
        return -1;
    *at_end = size == 0;
    return 0;
}

static int fail_cut_off(uint64_t end, uint64_t missing)
{
    return fail("cut off after %" PRIu64 " bytes, expected at least %" PRIu64 " more", end,
                missing);
}

int input_expect(const struct input *input, uint64_t size)
{
    if (input->is_file && size > input->end - input->position)
        return fail_cut_off(input->end, size - (input->end - input->position));
    return 0;
}

int input_confirm_size(struct input *input, uint64_t size)
{
    uint64_t required = size_div_up(size, INPUT_GROWTH_FACTOR);
    const unsigned char *data;
    size_t held;

    if (input->is_file)
        return input_expect(input, size);
    if (input_peek(input, required, &data, &held) < 0)
        return -1;
    return held < required ? fail_cut_off(input->position + held, size - held) : 0;
}

/* Delivers some of `size` bytes from the buffer, into `data` unless that is NULL. */
static int deliver_buffered(struct input *input, unsigned char *data, size_t size, size_t *count)
{
    const unsigned char *held;

    if (input_peek(input, 1, &held, count) < 0)
        return -1;
    *count = size_min(*count, size);
    if (data)
        memcpy(data, held, *count);
    return 0;
}

/* `later` more bytes will be wanted, which matters only to the error message. */
static int deliver(struct input *input, unsigned char *data, size_t size, uint64_t later)
{
    for (size_t done = 0, count = 0; done < size; done += count) {
        unsigned char *to = data ? data + done : NULL;
        bool direct =
            to && buffered(input) == 0 && size - done >= READ_AHEAD && !needs_verifying(input);

        if ((direct ? fetch(input, to, size - done, &count)
                    : deliver_buffered(input, to, size - done, &count)) < 0)
            return -1;
        if (count == 0)
            return fail_cut_off(input->position, size - done + later);
        input_consume(input, count);
    }
    return 0;
}

int input_read(struct input *input, void *data, size_t size)
{
    return deliver(input, data, size, 0);
}

int input_append(struct input *input, uint64_t size, struct buffer *buffer)
{
    if (input_expect(input, size) < 0)
        return -1;
    for (uint64_t end = buffer->size + size; buffer->size < end;) {
        uint64_t allowed = size_max(size_max(INPUT_UNCONFIRMED_SIZE, buffer->capacity),
                                    INPUT_GROWTH_FACTOR * buffer->size);
        uint64_t capacity = end;

        /* Sizes are derived from the final one, so that the last reallocation copies little. */
        while (!input->is_file && capacity > allowed)
            capacity = size_div_up(capacity, INPUT_GROWTH_FACTOR);
        if (buffer_reserve(buffer, capacity) < 0 ||
            deliver(input, buffer->data + buffer->size, capacity - buffer->size, end - capacity) <
                0)
            return -1;
        buffer->size = capacity;
    }
    return 0;
}

int input_skip(struct input *input, uint64_t size)
{
    if (!input->is_file)
        return deliver(input, NULL, size, 0);
    if (input_expect(input, size) < 0)
        return -1;
    input_consume(input, size);
    return 0;
}

void input_seek(struct input *input, uint64_t offset)
{
    input->head = input->buffer.size;
    input->position = size_min(offset, input->end);
}

uint64_t input_available(const struct input *input)
{
    int queued = 0;

    if (input->is_file)
        return input->end - input->position;
    if (ioctl(input->fd, FIONREAD, &queued) < 0)
        queued = 0;
    return buffered(input) + (uint64_t)queued;
}

int input_wait(struct input *input, size_t wanted, double seconds)
{
    if (input->is_file || buffered(input) >= wanted)
        return 1;

    double deadline = clock_seconds() + seconds;
    while (!input->exhausted && input_available(input) < wanted) {
        double left = deadline - clock_seconds();
        int ready = io_wait(input->fd, POLLIN, left > 0 ? (int)(left * 1000) + 1 : 0);
        size_t count;

        if (ready <= 0)
            return ready;
        /* Too little has come. Take it out of the pipe, or poll would not wait again. */
        if (input_available(input) < wanted && fill(input, wanted, &count) < 0)
            return -1;
    }
    return 1;
}

void input_explain_error(const struct input *input)
{
    const struct error *error = error_last();

    if (!input->on_other_thread && error->kind == ERROR_DATA && !error->located &&
        !strstr(error->text, FAILURE_CAUSE) &&
        (has_failure_line(input->buffer.data, input->buffer.size) ||
         has_failure_line(input->tail, sizeof input->tail)))
        error_set(ERROR_DATA, "cut off: " FAILURE_CAUSE);
}

int input_check_unchanged(const struct input *input)
{
    return open_file_check(input->file);
}
