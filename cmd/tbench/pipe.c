/* Frames through a pipe from one thread to another: bare, and as a stream. */
#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"
#include "base/zero_copy.h"
#include "cmd/tbench/bench.h"
#include "op/array/batches.h"
#include "stream/tsr.h"

struct pipe_trial {
    struct trial trial;
    size_t frame_size;
    struct buffer frame; /* which is sent again and again */
    struct block last;   /* what the reader took last */
    size_t received;     /* bytes */
    int write_end;       /* the writer closes it */
    int writer_status;
    struct error writer_error;
};

struct protocol {
    int (*send)(struct pipe_trial *piping);
    int (*receive)(struct pipe_trial *piping, int fd); /* closes it */
};

static int send_bare(struct pipe_trial *piping)
{
    for (size_t i = 0; i < piping->trial.sizes.frames; i++) {
        if (zero_copy_write(piping->write_end, piping->frame.data, piping->frame.size) < 0)
            return -1;
    }
    return 0;
}

static int receive_bare(struct pipe_trial *piping, int fd)
{
    struct block *last = &piping->last;
    int status = buffer_prepare(&last->memory, BATCH_SIZE, 1);

    zero_copy_allow(fd);
    last->data = last->memory.data;
    for (size_t count = 1; status == 0 && count > 0; piping->received += count) {
        size_t left = piping->frame_size - piping->received % piping->frame_size;

        status = io_read(fd, last->memory.data, size_min(left, BATCH_SIZE), &count);
        last->size = count > 0 ? count : last->size;
    }
    close(fd);
    return status;
}

static int send_stream(struct pipe_trial *piping)
{
    const uint64_t *image = piping->trial.sizes.image;
    const struct record record = {DTYPE_U8, {2, {image[1], image[0]}}};
    struct output output;

    output_init(&output, piping->write_end, "the pipe");

    struct sink *sink = tsr_writer(&output);
    int status = sink ? 0 : -1;
    for (size_t i = 0; status == 0 && i < piping->trial.sizes.frames; i++)
        status = sink_record(sink, &record, piping->frame.data);
    if (status == 0)
        status = sink_finish(sink) < 0 ? -1 : output_flush(&output);
    sink_free(sink);
    output_free(&output);
    return status;
}

static int read_records(struct pipe_trial *piping, struct source *source)
{
    for (enum item item; source_next(source, &item) == 0;) {
        if (item == ITEM_END)
            return 0;
        for (size_t at = 0; at < piping->frame_size; at += BATCH_SIZE) {
            if (source_fill(source, BATCH_SIZE, &piping->last) < 0)
                return -1;
            piping->received += piping->last.size;
        }
    }
    return -1;
}

static int receive_stream(struct pipe_trial *piping, int fd)
{
    struct input *input = input_adopt(fd, "the pipe");
    struct source *source = input ? tsr_reader(input) : NULL;
    int status = source ? read_records(piping, source) : -1;

    source_free(source);
    return status;
}

static void describe(struct trial *trial)
{
    struct pipe_trial *piping = (struct pipe_trial *)trial;
    const struct bench_sizes *sizes = &trial->sizes;

    piping->frame_size = sizes->image[0] * sizes->image[1];
    trial->work =
        (struct amounts){.read = (double)(sizes->frames * piping->frame_size), .bound = LIMIT_PIPE};
}

static int start(struct trial *trial)
{
    struct pipe_trial *piping = (struct pipe_trial *)trial;

    return trial_random(trial, &piping->frame, DTYPE_U8, piping->frame_size, 0);
}

static void *write_all(void *context)
{
    struct pipe_trial *piping = context;

    piping->writer_status = ((const struct protocol *)piping->trial.variant)->send(piping);
    if (piping->writer_status < 0)
        piping->writer_error = *error_last();
    close(piping->write_end);
    return NULL;
}

static int run(struct trial *trial)
{
    struct pipe_trial *piping = (struct pipe_trial *)trial;
    pthread_t writer;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    io_grow_pipe(ends[0]);
    piping->write_end = ends[1];
    piping->received = 0;
    if (thread_start(&writer, write_all, piping) < 0) {
        close(ends[0]);
        close(ends[1]);
        return -1;
    }

    int status = ((const struct protocol *)trial->variant)->receive(piping, ends[0]);
    pthread_join(writer, NULL);
    if (piping->writer_status == 0 || piping->writer_error.kind == ERROR_CLOSED_PIPE)
        return status;
    *error_last() = piping->writer_error;
    return -1;
}

static int check(struct trial *trial)
{
    struct pipe_trial *piping = (struct pipe_trial *)trial;
    const struct block *last = &piping->last;
    size_t sent = trial->sizes.frames * piping->frame_size;

    if (piping->received != sent)
        return fail_wrong("found %zu bytes, expected %zu", piping->received, sent);
    if (trial_compare(trial, DTYPE_U8, last->data,
                      piping->frame.data + piping->frame_size - last->size, last->size) < 0)
        return -1;
    trial_poison(&piping->last.memory);
    return 0;
}

static void stop(struct trial *trial)
{
    struct pipe_trial *piping = (struct pipe_trial *)trial;

    buffer_free(&piping->frame);
    block_free(&piping->last);
}

static const struct benchmark passing = {
    sizeof(struct pipe_trial), TARGET_PROCESSOR, describe, start, run, check, stop};

const struct bench_case pipe_cases[] = {
    {"limit/pipe", "bare bytes, lent to a pipe and read", &passing,
     &(const struct protocol){send_bare, receive_bare}, FRAMES_4K(16), LIMIT_PIPE},
    {"pipe/frames", "a stream of u8 frames through a pipe", &passing,
     &(const struct protocol){send_stream, receive_stream}, FRAMES_HD(64)},
    {"pipe/records",
     "a stream of small records through a pipe",
     &passing,
     &(const struct protocol){send_stream, receive_stream},
     {.image = {32, 32}, .frames = 4096}},
    {0},
};
