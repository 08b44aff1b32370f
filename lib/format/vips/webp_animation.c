/* Writes an animated WebP. libvips takes all frames as one tall image, so they wait in a temporary
 * file, which is then mapped. */
#include "format/vips/webp.h"

#include <math.h>
#include <sys/mman.h>

#include "format/image/convert.h"
#include "format/video/sequence.h"
#include "stream/content.h"
#include "stream/spill.h"

/* In milliseconds. Viewers show a frame with less for a tenth of a second. */
#define SHORTEST_DELAY 11
#define LONGEST_DELAY 0xffffff

struct writer {
    struct sink sink;
    struct sequence sequence;
    struct pool *pool;
    struct bitmap bitmap;
    bool is_frame; /* the current record: it is not sound */
    double start;  /* of that frame, in seconds */

    struct image image; /* of every frame in the spill */
    struct tags colors; /* of the first */
    struct spill spill;
    struct spill_range frames;
    struct buffer delays; /* as int, of all those frames but the last */
    double last_start;    /* in milliseconds: the sum of the delays */
    bool warned_of_dropping;
};

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct frame_timing timing;

    if (sequence_add(&writer->sequence, &sink->record, &writer->is_frame, &timing) < 0)
        return -1;
    if (!writer->is_frame)
        return 0;
    writer->start = timing.start;
    return bitmap_begin(&writer->bitmap, &sink->record, &format_webp);
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;

    return writer->is_frame ? piece_append(piece, &writer->bitmap.pixels) : piece_skip(piece);
}

/* Ends the last frame at a time in seconds. */
static int add_delay(struct writer *writer, double time)
{
    int delay =
        (int)fmin(fmax(round(1000 * time) - writer->last_start, SHORTEST_DELAY), LONGEST_DELAY);

    writer->last_start += delay;
    return buffer_append(&writer->delays, &delay, sizeof delay);
}

/* The file has one profile, so frames are sRGB unless the first has one. */
static int convert_frame(struct writer *writer, const struct record *record)
{
    struct bitmap *bitmap = &writer->bitmap;
    bool is_first = !writer->image.pixfmt;
    const struct image_support support = {
        .alpha = true,
        .only_rgb = true,
        .icc = is_first || tags_has(&writer->colors, "icc"),
    };

    if (bitmap_from_record(bitmap, record, &format_webp) < 0 ||
        bitmap_convert(bitmap, &support, &writer->sequence.options->background, writer->pool) < 0)
        return -1;
    if (is_first)
        return tags_adopt(&writer->colors, &bitmap->tags, "icc");
    if (!image_equal(&bitmap->image, &writer->image))
        return fail("found frames that are shown at different sizes");
    if (!tags_agree(&writer->colors, &bitmap->tags, "icc"))
        return fail("found frames with different colour profiles: use icolor --srgb");
    return 0;
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    const struct bitmap *bitmap = &writer->bitmap;
    bool is_first = !writer->image.pixfmt;

    if (!writer->is_frame)
        return 0;
    /* A frame that comes too soon to be shown is left out, so that the speed stays right. */
    if (!is_first && round(1000 * writer->start) < writer->last_start + SHORTEST_DELAY) {
        if (!writer->warned_of_dropping)
            warning("%s: webp is shown at no more than 90 frames a second, so some are dropped: "
                    "--fps 90 or less keeps all",
                    sink->output->name);
        writer->warned_of_dropping = true;
        return 0;
    }
    if (convert_frame(writer, &sink->record) < 0 ||
        (is_first ? spill_begin(&writer->spill, &writer->frames)
                  : add_delay(writer, writer->start)) < 0)
        return -1;
    writer->image = bitmap->image;
    return output_write(&writer->spill.output, bitmap->pixels.data, bitmap->pixels.size);
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct buffer *file = &writer->bitmap.scratch;

    if (clip_require_frames(&writer->sequence.clip) < 0 ||
        add_delay(writer, timeline_end(&writer->sequence.timeline)) < 0 ||
        spill_end(&writer->spill, &writer->frames) < 0)
        return -1;

    void *frames =
        mmap(NULL, writer->frames.size, PROT_READ, MAP_SHARED, writer->spill.output.fd, 0);
    if (frames == MAP_FAILED)
        return fail_errno("cannot map the frames");

    struct vips_pixels pixels = vips_pixels_of(&writer->bitmap);
    pixels.image = writer->image;
    pixels.data = frames;
    pixels.frames = (int)(writer->delays.size / sizeof(int));
    pixels.delays = (const int *)writer->delays.data;

    int status = vips_encode(&webp_saver, &pixels, writer->sequence.options, file);
    munmap(frames, writer->frames.size);
    return status < 0 ? -1 : output_write(sink->output, file->data, file->size);
}

static void release(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    sequence_free(&writer->sequence);
    pool_free(writer->pool);
    bitmap_free(&writer->bitmap);
    tags_free(&writer->colors);
    spill_free(&writer->spill);
    buffer_free(&writer->delays);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;

    writer->sequence = (struct sequence){options, sink->output->name, format->name};
    writer->pool = pool_new(options->threads);
    return writer->pool ? 0 : -1;
}

const struct writer_ops webp_animation_writer = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release,
    .sink.takes_any = true,
    .sink.accepted = CONTENT_ENCODED,
    .size = sizeof(struct writer),
    .open = open_writer,
};
