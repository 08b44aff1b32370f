#include "op/draw/draw.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/image/convert.h"
#include "io/clock.h"
#include "op/draw/drawn_cameras.h"
#include "op/draw/mosaic.h"
#include "op/motion/camera_name.h"
#include "op/motion/luma.h"
#include "op/peaks/moment.h"

/* In its own periods: how long a camera's frame stays in a mosaic if no other follows. */
#define HOLD_PERIODS 1.25

/* A camera's part in a mosaic. */
struct tile {
    struct bitmap image;
    bool is_fresh; /* the image has come, and is not in the mosaic yet */
    double expiry; /* the time from which the cell is black, or NaN for at once */
};

struct drawer {
    struct draw_options options;
    struct drawn_cameras cameras;
    size_t expected;  /* cameras */
    uint64_t records; /* of this shard or input, without lead-in */
    struct bitmap image;
    struct record record;

    struct mosaic mosaic;
    struct tile tiles[RIG_MAX_CAMERAS];
    bool has_frame; /* that is not written yet */
    int64_t frame;
    double rate; /* the highest so far */
};

struct drawer *drawer_new(const struct draw_options *options)
{
    struct drawer *drawer = allocate(1, sizeof *drawer);

    if (!drawer)
        return NULL;
    drawer->options = *options;
    drawer->cameras.points = options->points;
    drawer->cameras.rig = options->rig;
    drawer->cameras.clocks = options->clocks;
    drawer->cameras.is_retimed = options->is_retimed;
    drawer->cameras.trail = options->trail;
    return drawer;
}

void drawer_free(struct drawer *drawer)
{
    if (!drawer)
        return;
    for (size_t i = 0; i < drawer->cameras.names.count; i++)
        bitmap_free(&drawer->tiles[i].image);
    drawn_cameras_free(&drawer->cameras);
    bitmap_free(&drawer->image);
    bitmap_free(&drawer->mosaic.bitmap);
    record_free(&drawer->record);
    free(drawer);
}

int drawer_expect(struct drawer *drawer, const char *camera)
{
    size_t index;

    if (drawn_cameras_find(&drawer->cameras, camera, &index) < 0)
        return -1;
    if (index < drawer->expected++)
        return fail("found two cameras named %s: name them with --camera NAME=PATH", camera);
    return 0;
}

int drawer_expect_rate(struct drawer *drawer, const int64_t rate[2])
{
    if (rate[0] == 0)
        return 0;
    drawer->rate = (double)rate[0] / (double)rate[1];
    return tags_set(&drawer->mosaic.bitmap.tags, "rate", TAG_INTEGERS, rate, 2 * sizeof *rate);
}

static int read_image(struct source *in, struct bitmap *bitmap)
{
    const struct record *record = &in->record;
    struct piece piece;

    if (luma_describe(in, &bitmap->image) < 0)
        return -1;
    if (record->dtype != DTYPE_U8 && record->dtype != DTYPE_U16 && !dtype_is_float(record->dtype))
        return fail("found %s, expected an image of u8, u16 or floats: use tcat --dtype u8, or "
                    "icolor --colormap",
                    record_phrase(record).text);
    bitmap->pixels.size = 0;
    do {
        if (source_piece(in, UINT64_MAX, &piece) < 0 || piece_append(&piece, &bitmap->pixels) < 0)
            return -1;
    } while (piece.size > 0);
    return tags_copy(&bitmap->tags, &record->tags);
}

/* An output's {name} is the stem of `source`, which must be the camera even if that is a folder of
 * images or several files. */
static int name_source(struct tags *tags, const char *camera)
{
    const char *source = tags_text(tags, "source");
    struct phrase name;

    if (source && strcmp(path_stem(source).text, camera) == 0)
        return 0;
    snprintf(name.text, sizeof name.text, "%s%s", camera, strchr(camera, '.') ? ".frames" : "");
    return tags_set_text(tags, "source", name.text);
}

/* A slower camera skips numbers of the common clock, which a writer would take for lost frames. */
static int number_by_own_rate(struct tags *tags)
{
    struct frame_stamp stamp = frame_stamp_of(tags);

    return stamp.rate > 0 ? tags_set_integer(tags, "frame", clock_frame(stamp.periods)) : 0;
}

/* Makes an image one that can be painted in colour, and written. Full range keeps grey's values. */
static int convert_image(const struct draw_options *options, struct bitmap *bitmap)
{
    const struct image *image = &bitmap->image;
    struct image_support support = {.alpha = true,
                                    .u16 = true,
                                    .f32 = true,
                                    .only_rgb = true,
                                    .icc = true,
                                    .primaries = true,
                                    .hdr = true,
                                    .aspect = true};

    if (options->needs_yuv && image->pixfmt->planes < IMAGE_MAX_PLANES) {
        bool is_deep = image->dtype == DTYPE_U16;

        support.icc = false;
        support.layout =
            (struct image){pixfmt_planar(1, 1, is_deep ? 16 : 8), is_deep ? DTYPE_U16 : DTYPE_U8};
        support.layout.range =
            image_is_gray(image) && image->range != RANGE_LIMITED ? RANGE_FULL : RANGE_LIMITED;
    } else if (canvas_takes(image)) {
        return 0;
    }
    return bitmap_convert(bitmap, &support, options->background, options->pool);
}

static int write_image(struct drawer *drawer, size_t camera, bool lead_in, struct sink *out)
{
    struct bitmap *image = &drawer->image;
    struct record *record = &drawer->record;

    if (convert_image(&drawer->options, image) < 0 ||
        drawn_cameras_draw(&drawer->cameras, camera, image) < 0)
        return -1;
    record_clear(record);
    record->lead_in = lead_in;
    if (bitmap_to_record(image, record) < 0 ||
        name_source(&record->tags, drawer->cameras.names.names[camera]) < 0 ||
        (drawer->expected > 1 && number_by_own_rate(&record->tags) < 0))
        return -1;
    tags_remove(&record->tags, "noise");
    return sink_record(out, record, image->pixels.data);
}

/* The cells suit the largest of the first frames. */
static int lay_out_mosaic(struct drawer *drawer)
{
    double width = 0;
    double height = 0;

    for (size_t i = 0; i < drawer->cameras.names.count; i++) {
        const struct bitmap *image = &drawer->tiles[i].image;

        width = fmax(width, (double)image->image.width * bitmap_aspect(image));
        height = fmax(height, (double)image->image.height);
    }
    return mosaic_lay_out(&drawer->mosaic, drawer->cameras.names.count, width, height);
}

/* Gives the mosaic the number and the time of the fastest camera that has a new frame. */
static int stamp_mosaic(struct drawer *drawer)
{
    struct tags *tags = &drawer->mosaic.bitmap.tags;
    const struct tags *fastest = NULL;

    for (size_t i = 0; i < drawer->cameras.names.count; i++) {
        const struct tags *own = &drawer->tiles[i].image.tags;

        if (drawer->tiles[i].is_fresh &&
            (!fastest || frame_stamp_of(own).rate > frame_stamp_of(fastest).rate))
            fastest = own;
    }
    if (frame_stamp_of(fastest).rate > drawer->rate) {
        drawer->rate = frame_stamp_of(fastest).rate;
        if (tags_adopt(tags, fastest, "rate") < 0)
            return -1;
    }
    if (tags_adopt(tags, fastest, "frame") < 0 || tags_adopt(tags, fastest, "time") < 0)
        return -1;
    return tags_set_text(tags, "source", "mosaic");
}

static double expiry_of(const struct tags *tags)
{
    double rate = frame_stamp_of(tags).rate;
    int64_t duration = 0;

    tags_integers(tags, "duration", &duration, 1);
    return moment_of(tags, 0).time +
           HOLD_PERIODS * fmax((double)duration / 1e9, rate > 0 ? 1 / rate : 0);
}

static int update_cell(struct drawer *drawer, size_t index, double time)
{
    const struct draw_options *options = &drawer->options;
    struct tile *tile = &drawer->tiles[index];

    if (!tile->is_fresh) {
        if (!(time < tile->expiry))
            mosaic_paste(&drawer->mosaic, index, NULL);
        return 0;
    }
    if (mosaic_fit(&drawer->mosaic, &tile->image, options->background, options->pool) < 0 ||
        drawn_cameras_draw(&drawer->cameras, index, &tile->image) < 0)
        return -1;
    mosaic_paste(&drawer->mosaic, index, &tile->image);
    tile->is_fresh = false;
    tile->expiry = expiry_of(&tile->image.tags);
    return 0;
}

static int write_mosaic(struct drawer *drawer, struct sink *out)
{
    const struct name_list *names = &drawer->cameras.names;
    const struct bitmap *mosaic = &drawer->mosaic.bitmap;

    if ((drawer->mosaic.cells == 0 && lay_out_mosaic(drawer) < 0) || stamp_mosaic(drawer) < 0)
        return -1;
    if (names->count > drawer->mosaic.cells)
        return fail("found the camera %s after the mosaic was laid out: give it a file of its own",
                    names->names[drawer->mosaic.cells]);
    for (size_t i = 0; i < names->count; i++) {
        if (update_cell(drawer, i, moment_of(&mosaic->tags, 0).time) < 0)
            return -1;
    }
    drawer->has_frame = false;

    /* Cells that have no new frame must keep their pixels, so a copy is converted. */
    if (drawer->options.needs_yuv) {
        struct bitmap *copy = &drawer->image;

        copy->image = mosaic->image;
        copy->pixels.size = 0;
        if (buffer_append(&copy->pixels, mosaic->pixels.data, mosaic->pixels.size) < 0 ||
            tags_copy(&copy->tags, &mosaic->tags) < 0 || convert_image(&drawer->options, copy) < 0)
            return -1;
        mosaic = copy;
    }
    if (bitmap_to_record(mosaic, &drawer->record) < 0)
        return -1;
    return sink_record(out, &drawer->record, mosaic->pixels.data);
}

static int add_to_mosaic(struct drawer *drawer, const char *name, struct source *in,
                         struct sink *out)
{
    int64_t frame = frame_stamp_of(&in->record.tags).number;
    size_t camera;

    if (drawer->has_frame && frame < drawer->frame)
        return fail("found frames that go backwards, expected the cameras' frames in turn: give "
                    "each camera as a file of its own");
    if ((drawer->has_frame && frame > drawer->frame && write_mosaic(drawer, out) < 0) ||
        drawn_cameras_find(&drawer->cameras, name, &camera) < 0 ||
        read_image(in, &drawer->tiles[camera].image) < 0)
        return -1;
    drawer->tiles[camera].is_fresh = drawer->has_frame = true;
    drawer->frame = frame;
    return 0;
}

int drawer_frame(struct drawer *drawer, struct source *in, struct sink *out)
{
    struct tags *tags = &in->record.tags;
    int64_t place = (int64_t)(drawer->records + (in->in_shard ? in->shard.first : 0));
    struct phrase stem;
    size_t camera;

    if (!tags_has(tags, "frame") && tags_set_integer(tags, "frame", place) < 0)
        return -1;
    drawer->records += !in->record.lead_in;

    const char *name = camera_name_of(tags, &stem);
    if (drawer->options.mosaic)
        return add_to_mosaic(drawer, name, in, out);
    if (drawn_cameras_find(&drawer->cameras, name, &camera) < 0 ||
        read_image(in, &drawer->image) < 0)
        return -1;
    return write_image(drawer, camera, in->record.lead_in, out);
}

int drawer_flush(struct drawer *drawer, const struct shard *shard, struct sink *out)
{
    drawer->records = 0;
    if (drawer->has_frame && write_mosaic(drawer, out) < 0)
        return -1;
    if (!shard)
        drawn_cameras_report(&drawer->cameras);
    return 0;
}
