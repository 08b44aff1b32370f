#include "io/deferred.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/queue.h"
#include "format/image/still.h"
#include "format/tiff/tiff_api.h"
#include "format/video/packet_tags.h"
#include "format/vips/vips_api.h"
#include "io/deferred_video.h"
#include "stream/memory_input.h"

#ifdef HAVE_FFMPEG
#include "format/ffmpeg/ffmpeg_unpack.h"
#endif

#define IMAGE_PREFIX "image/"
#define VIDEO_PREFIX "video/"

/* An image that is decoded ahead. */
struct image_job {
    struct record encoded;
    struct block file;
    struct record decoded;
    struct bitmap bitmap;
    bool has_failed;
    struct error error;
};

struct step {
    struct source source;
    struct source *in;
    const struct read_options *options;
    bool keeps_built_in; /* images whose decoder every host has */

    struct queue *queue; /* made for the first image */
    struct image_job *jobs;
    struct source *video; /* if set, gives the next frames */

    struct source *payload_from; /* or NULL, for `pixels` */
    struct piece pixels;
};

static bool is_video(const struct record *record)
{
    return tags_has(&record->tags, PACKET_TAGS) || tags_has(&record->tags, "packet-list");
}

/* The formats of stills whose libraries are loaded on demand. */
static const struct loaded_format {
    const char *name;
    const char *vips_loader; /* NULL for libtiff */
} loaded_formats[] = {
    {"avif", "heifload_buffer"}, {"gif", "gifload_buffer"},   {"heic", "heifload_buffer"},
    {"jxl", "jxlload_buffer"},   {"webp", "webpload_buffer"}, {"tiff", NULL},
};

static const struct loaded_format *loaded_format_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(loaded_formats); i++) {
        if (strcmp(name, loaded_formats[i].name) == 0)
            return &loaded_formats[i];
    }
    return NULL;
}

bool deferred_decoder_of(const struct record *record, struct phrase *name)
{
    const char *format = record_is_deferred(record) ? tags_text(&record->tags, "encoded-as") : NULL;

    if (!format || (!is_video(record) && !loaded_format_named(format)))
        return false;
    snprintf(name->text, sizeof name->text, "%s%.*s",
             is_video(record) ? VIDEO_PREFIX : IMAGE_PREFIX,
             (int)strspn(format, "abcdefghijklmnopqrstuvwxyz0123456789_"), format);
    return true;
}

int deferred_require_decoder(const char *name)
{
    const struct loaded_format *format = strncmp(name, IMAGE_PREFIX, strlen(IMAGE_PREFIX)) == 0
                                             ? loaded_format_named(name + strlen(IMAGE_PREFIX))
                                             : NULL;

    if (format)
        return format->vips_loader ? vips_require(format->vips_loader, format->name) : tiff_load();
    if (strncmp(name, VIDEO_PREFIX, strlen(VIDEO_PREFIX)) != 0)
        return fail("found %s, expected a decoder such as image/webp or video/h264",
                    text_quote(name, strlen(name)).text);
#ifdef HAVE_FFMPEG
    return ffmpeg_require_decoder(name + strlen(VIDEO_PREFIX));
#else
    return format_require_built(&format_video);
#endif
}

/* The decoded image gets all tags of the record but those that say how it was encoded. */
static int adopt_tags(struct record *decoded, const struct record *encoded)
{
    struct tag tag;

    decoded->lead_in = encoded->lead_in;
    for (size_t cursor = 0; tags_next(&encoded->tags, &cursor, &tag);) {
        if (strcmp(tag.key, "encoded-as") != 0 && strcmp(tag.key, DEFERRED_TAG) != 0 &&
            tags_adopt(&decoded->tags, &encoded->tags, tag.key) < 0)
            return -1;
    }
    return 0;
}

static void decode_image(void *context, unsigned slot)
{
    const struct step *step = context;
    struct image_job *job = &step->jobs[slot];
    const char *name = deferred_source_name(&job->encoded.tags);
    struct input *input = input_of_memory(job->file.data, job->file.size, name);

    record_clear(&job->decoded);

    int found = input ? still_load(input, step->options, &job->bitmap, &job->decoded) : -1;
    if (found == 0)
        error_set(ERROR_DATA, "found other data, expected one image: cut with tshard --decode");
    job->has_failed = found <= 0 || adopt_tags(&job->decoded, &job->encoded) < 0;
    input_close(input);
    if (!job->has_failed)
        return;
    error_locate("%s", name);
    job->error = *error_last();
}

static int submit_image(struct step *step)
{
    if (!step->queue) {
        step->queue = queue_new(step->options->threads, decode_image, step);
        step->jobs = step->queue ? allocate(queue_slots(step->queue), sizeof *step->jobs) : NULL;
        if (!step->jobs)
            return -1;
    }

    struct image_job *job = &step->jobs[queue_next_slot(step->queue)];
    if (step->in->record.sparse)
        return fail("found a sparse image file, expected a dense one");
    if (record_copy(&job->encoded, &step->in->record) < 0 || source_load(step->in, &job->file) < 0)
        return -1;
    queue_submit(step->queue);
    return 0;
}

static bool is_image_to_decode(const struct step *step, const struct record *record)
{
    struct phrase name;

    return record_is_deferred(record) && !is_video(record) &&
           (!step->keeps_built_in || deferred_decoder_of(record, &name));
}

/* Reads until the queue is full, or `in` stands before an item that is no such image. */
static int fill_queue(struct step *step)
{
    while (!step->queue || queue_length(step->queue) < queue_slots(step->queue)) {
        enum item item;

        if (source_next(step->in, &item) < 0)
            return -1;
        if (item != ITEM_RECORD || !is_image_to_decode(step, &step->in->record)) {
            source_repeat(step->in, item);
            break;
        }
        if (submit_image(step) < 0)
            return -1;
    }
    return 0;
}

/* These three return 1 if they have given an item, 0 if they have not, or -1. */

static int give_image(struct step *step)
{
    const struct image_job *job = &step->jobs[queue_collect(step->queue)];
    int64_t kind = DEFERRED_REQUIRED;

    if (!job->has_failed) {
        step->payload_from = NULL;
        step->pixels = piece_of_memory(job->bitmap.pixels.data, job->bitmap.pixels.size);
        return record_copy(&step->source.record, &job->decoded) < 0 ? -1 : 1;
    }
    *error_last() = job->error;
    tags_integers(&job->encoded.tags, DEFERRED_TAG, &kind, 1);
    /* Lead-in with a frame missing would change the frames after it. */
    if (job->error.kind != ERROR_DATA || step->source.shard.overlap > 0 ||
        (kind != DEFERRED_SKIPPABLE && !step->options->skip_bad))
        return -1;
    warning("%s; skipped", job->error.text);
    return 0;
}

static int give_frame(struct step *step)
{
    enum item item;

    if (source_next(step->video, &item) < 0)
        return -1;
    step->payload_from = step->video;
    if (item == ITEM_RECORD)
        return record_copy(&step->source.record, &step->video->record) < 0 ? -1 : 1;
    source_free(step->video);
    step->video = NULL;
    return 0;
}

static int give_other(struct step *step, enum item *item)
{
    const struct record *record = &step->in->record;

    if (source_next(step->in, item) < 0)
        return -1;
    step->payload_from = step->in;
    if (*item != ITEM_RECORD || !record_is_deferred(record) || !is_video(record))
        return source_mirror(&step->source, step->in, *item) < 0 ? -1 : 1;
    step->video = deferred_video_open(step->in, step->options);
    return step->video ? 0 : -1;
}

static int next(struct source *source, enum item *item)
{
    struct step *step = (struct step *)source;
    int given = 0;

    while (given == 0) {
        *item = ITEM_RECORD;
        if (step->video)
            given = give_frame(step);
        else if (fill_queue(step) < 0)
            given = -1;
        else if (step->queue && queue_length(step->queue) > 0)
            given = give_image(step);
        else
            given = give_other(step, item);
    }
    if (given < 0)
        return source_locate(step->in);
    source->record.lead_in &= source->in_shard;
    return 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct step *step = (struct step *)source;

    if (step->payload_from)
        return source_piece(step->payload_from, UINT64_MAX, piece) < 0 ? source_locate(step->in)
                                                                       : 0;
    *piece = step->pixels;
    step->pixels.size = 0;
    return 0;
}

static void release(struct source *source)
{
    struct step *step = (struct step *)source;
    unsigned slots = step->jobs ? queue_slots(step->queue) : 0;

    queue_free(step->queue);
    for (struct image_job *job = step->jobs; slots > 0; job++, slots--) {
        record_free(&job->encoded);
        record_free(&job->decoded);
        block_free(&job->file);
        bitmap_free(&job->bitmap);
    }
    free(step->jobs);
    source_free(step->video);
}

struct source *deferred_step(struct source *in, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct step *step = source_new(&ops, sizeof *step, NULL, NULL);

    if (!step)
        return NULL;
    step->in = in;
    step->options = options;
    step->source.name = in->name;
    step->source.shard = in->shard;
    step->source.in_shard = in->in_shard;
    return &step->source;
}

int deferred_copy_decoded(struct sink *sink, struct source *shard, unsigned threads)
{
    const struct read_options options = {.threads = threads};
    struct source *decoded = deferred_step(shard, &options);

    if (!decoded)
        return -1;
    ((struct step *)decoded)->keeps_built_in = true;

    int status = sink_copy_shard(sink, decoded);
    source_free(decoded);
    return status;
}
