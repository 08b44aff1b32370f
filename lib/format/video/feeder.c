#include "format/video/feeder.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/pool.h"

/* Copies to the end of the input. Once nobody reads, it only consumes. */
static int copy_input(struct input *input, int fd, const char *name)
{
    const unsigned char *bytes;
    bool wanted = true;

    for (size_t size = 1; size > 0; input_consume(input, size)) {
        if (input_peek(input, 1, &bytes, &size) < 0)
            return -1;
        if (wanted && io_write(fd, bytes, size) < 0) {
            if (error_last()->kind != ERROR_CLOSED_PIPE)
                return fail_at("%s", name);
            wanted = false;
        }
    }
    return 0;
}

int feeder_spill(struct input *input)
{
    int fd = io_spill_file();

    if (fd >= 0 && copy_input(input, fd, io_spill_directory()) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static void *feed(void *argument)
{
    struct feeder *feeder = argument;

    io_cancel_bind(&feeder->cancel);
    if (copy_input(feeder->input, feeder->fd, feeder->input->name) < 0)
        feeder->error = *error_last();
    close(feeder->fd);
    return NULL;
}

int feeder_start(struct feeder *feeder, struct input *input)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    /* A write that blocked could not be cancelled. */
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    input->on_other_thread = true;
    feeder->input = input;
    feeder->fd = ends[1];
    feeder->running =
        io_cancel_init(&feeder->cancel) == 0 && thread_start(&feeder->thread, feed, feeder) == 0;
    if (feeder->running)
        return ends[0];
    io_cancel_free(&feeder->cancel);
    close(ends[0]);
    close(ends[1]);
    return -1;
}

int feeder_stop(struct feeder *feeder, bool to_end)
{
    if (!feeder->running)
        return 0;
    if (!to_end)
        io_cancel_raise(&feeder->cancel);
    pthread_join(feeder->thread, NULL);
    io_cancel_free(&feeder->cancel);
    feeder->running = false;
    if (!to_end || !*feeder->error.text)
        return 0;
    *error_last() = feeder->error;
    return -1;
}
