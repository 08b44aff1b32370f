#include "io/encoder_pool.h"

#include <stdlib.h>

#include "base/queue.h"
#include "format/image/convert.h"
#include "format/image/still.h"
#include "io/outfile.h"
#include "stream/content.h"

struct job {
    struct buffer path;
    struct bitmap bitmap;
    bool failed;
    struct error error;
};

struct encoder_pool {
    const struct format *format;
    const struct write_options *options;
    struct staged_files *replacements;
    struct queue *queue;
    struct job *jobs;
};

struct image_sink {
    struct sink sink;
    struct encoder_pool *pool;
    struct job *job;
    bool begun;
};

static void write_file(void *context, unsigned slot)
{
    const struct encoder_pool *pool = context;
    struct job *job = &pool->jobs[slot];
    struct outfile *file = outfile_open((const char *)job->path.data);

    job->failed = !file ||
                  bitmap_encode(&job->bitmap, pool->format->codec, pool->options, 1,
                                outfile_output(file)) < 0 ||
                  outfile_commit_or_stage(file, pool->replacements) < 0;
    if (job->failed) {
        error_locate("%s", (const char *)job->path.data);
        job->error = *error_last();
    }
    outfile_free(file);
}

/* Collects the jobs that are done, and waits until at most `most` remain. */
static int collect(struct encoder_pool *pool, unsigned most)
{
    while (queue_length(pool->queue) > most || queue_is_ready(pool->queue)) {
        const struct job *job = &pool->jobs[queue_collect(pool->queue)];

        if (job->failed) {
            *error_last() = job->error;
            return -1;
        }
    }
    return 0;
}

static int begin(struct sink *sink)
{
    struct image_sink *image = (struct image_sink *)sink;

    if (image->begun)
        return still_fail_second(image->pool->format);
    if (content_require(&sink->record, CONTENT_PLAIN) < 0)
        return -1;
    image->begun = true;
    return bitmap_begin(&image->job->bitmap, &sink->record, image->pool->format);
}

static int put(struct sink *sink, const struct piece *piece)
{
    return piece_append(piece, &((struct image_sink *)sink)->job->bitmap.pixels);
}

static int end(struct sink *sink)
{
    struct image_sink *image = (struct image_sink *)sink;

    return bitmap_from_record(&image->job->bitmap, &sink->record, image->pool->format);
}

static int finish(struct sink *sink)
{
    struct encoder_pool *pool = ((struct image_sink *)sink)->pool;

    queue_submit(pool->queue);
    return collect(pool, queue_slots(pool->queue) - 1);
}

struct sink *encoder_pool_open_file(struct encoder_pool *pool, const char *path)
{
    static const struct sink_ops ops = {
        .begin = begin,
        .put = put,
        .end = end,
        .finish = finish,
        .takes_any = true,
    };
    struct job *job = &pool->jobs[queue_next_slot(pool->queue)];

    job->path.size = 0;

    struct image_sink *image =
        buffer_print(&job->path, "%s", path) == 0 ? sink_new(&ops, sizeof *image, NULL) : NULL;
    if (!image)
        return NULL;
    image->pool = pool;
    image->job = job;
    return &image->sink;
}

struct encoder_pool *encoder_pool_new(const struct format *format,
                                      const struct write_options *options,
                                      struct staged_files *replacements)
{
    struct encoder_pool *pool = allocate(1, sizeof *pool);

    if (!pool)
        return NULL;
    pool->format = format;
    pool->options = options;
    pool->replacements = replacements;
    pool->queue = queue_new(options->threads, write_file, pool);
    pool->jobs = pool->queue ? allocate(queue_slots(pool->queue), sizeof *pool->jobs) : NULL;
    if (pool->jobs)
        return pool;
    encoder_pool_free(pool);
    return NULL;
}

int encoder_pool_finish(struct encoder_pool *pool)
{
    return collect(pool, 0);
}

void encoder_pool_free(struct encoder_pool *pool)
{
    if (!pool)
        return;

    struct error error = *error_last();
    unsigned slots = pool->jobs ? queue_slots(pool->queue) : 0;
    while (slots > 0 && queue_length(pool->queue) > 0)
        queue_collect(pool->queue);
    queue_free(pool->queue);
    for (unsigned i = 0; i < slots; i++) {
        buffer_free(&pool->jobs[i].path);
        bitmap_free(&pool->jobs[i].bitmap);
    }
    free(pool->jobs);
    free(pool);
    *error_last() = error;
}
