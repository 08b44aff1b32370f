#include "io/encoder_pool.h"

#include <stdlib.h>

#include "base/queue.h"
#include "format/image/still.h"
#include "io/outfile.h"
#include "stream/content.h"

struct job {
    struct buffer path;
    struct picture picture;
    bool failed;
    struct error error;
};

struct album {
    const struct format *format;
    const struct write_options *options;
    struct staged_files *replacements;
    struct queue *queue;
    struct job *jobs;
};

struct page {
    struct sink sink;
    struct album *album;
    struct job *job;
    bool begun;
};

static void write_file(void *context, unsigned slot)
{
    const struct album *album = context;
    struct job *job = &album->jobs[slot];
    struct outfile *file = outfile_open((const char *)job->path.data);

    job->failed =
        !file ||
        album->format->codec->encode(&job->picture, album->options, outfile_output(file)) < 0 ||
        outfile_commit_or_stage(file, album->replacements) < 0;
    if (job->failed) {
        error_locate("%s", (const char *)job->path.data);
        job->error = *error_last();
    }
    outfile_free(file);
}

/* Collects the jobs that are done, and waits for as many others as leave `most`. */
static int collect(struct album *album, unsigned most)
{
    while (queue_length(album->queue) > most || queue_is_ready(album->queue)) {
        const struct job *job = &album->jobs[queue_collect(album->queue)];

        if (job->failed) {
            *error_last() = job->error;
            return -1;
        }
    }
    return 0;
}

static int begin(struct sink *sink)
{
    struct page *page = (struct page *)sink;

    if (page->begun)
        return still_fail_second(page->album->format);
    if (content_require(&sink->record, CONTENT_PLAIN) < 0)
        return -1;
    page->begun = true;
    return picture_begin(&page->job->picture, &sink->record, page->album->format);
}

static int put(struct sink *sink, const struct piece *piece)
{
    return piece_append(piece, &((struct page *)sink)->job->picture.pixels);
}

static int end(struct sink *sink)
{
    struct page *page = (struct page *)sink;

    return picture_end(&page->job->picture, &sink->record, page->album->format);
}

static int finish(struct sink *sink)
{
    struct album *album = ((struct page *)sink)->album;

    queue_submit(album->queue);
    return collect(album, queue_slots(album->queue) - 1);
}

struct sink *album_open_page(struct album *album, const char *path)
{
    static const struct sink_ops ops = {
        .begin = begin,
        .put = put,
        .end = end,
        .finish = finish,
        .takes_any = true,
    };
    struct job *job = &album->jobs[queue_vacancy(album->queue)];

    job->path.size = 0;

    struct page *page =
        buffer_print(&job->path, "%s", path) == 0 ? sink_new(&ops, sizeof *page, NULL) : NULL;
    if (!page)
        return NULL;
    page->album = album;
    page->job = job;
    return &page->sink;
}

struct album *album_new(const struct format *format, const struct write_options *options,
                        struct staged_files *replacements)
{
    struct album *album = allocate(1, sizeof *album);

    if (!album)
        return NULL;
    album->format = format;
    album->options = options;
    album->replacements = replacements;
    album->queue = queue_new(options->threads, write_file, album);
    album->jobs = album->queue ? allocate(queue_slots(album->queue), sizeof *album->jobs) : NULL;
    if (album->jobs)
        return album;
    album_free(album);
    return NULL;
}

int album_finish(struct album *album)
{
    return collect(album, 0);
}

void album_free(struct album *album)
{
    if (!album)
        return;

    struct error error = *error_last();
    unsigned slots = album->jobs ? queue_slots(album->queue) : 0;
    while (slots > 0 && queue_length(album->queue) > 0)
        queue_collect(album->queue);
    queue_free(album->queue);
    for (unsigned i = 0; i < slots; i++) {
        buffer_free(&album->jobs[i].path);
        picture_free(&album->jobs[i].picture);
    }
    free(album->jobs);
    free(album);
    *error_last() = error;
}
