#include "op/peaks/image_peaks.h"

#include <stdlib.h>

#include "op/motion/camera_name.h"
#include "op/peaks/moment.h"
#include "op/sighting/patch_noise.h"
#include "op/voxel/spans_read.h"

/* No other camera confirms a patch, so it must be nearly certain by itself. */
#define LEAST_CERTAINTY 0.9

/* An image that has no tags of vmotion, and more of its pixels lit than this, is footage. */
#define MOST_LIT_SHARE 0.9

static const char columns[] = "frame\0time\0camera\0x\0y\0score\0pixels\0common_clock";

struct row {
    double frame;
    double time;
    double camera; /* the index of the table's only text */
    double position[2];
    double score;
    double pixels;
    double common_clock; /* only for images with the tag `clock`, which CSV would lose */
};

static size_t row_size(const struct tags *image)
{
    return tags_has(image, "clock") ? sizeof(struct row) : offsetof(struct row, common_clock);
}

bool image_peaks_takes(const struct record *record)
{
    return tags_has(&record->tags, "pixfmt") ||
           (record->shape.rank == 2 && !record_is_table(record));
}

static int refuse_footage(const struct record *record)
{
    return fail("found %s that looks like footage, expected a grid or a motion image: pass it "
                "through vmotion first",
                record_phrase(record).text);
}

static int read_pixels(struct image_peaks *peaks, struct source *in)
{
    const struct record *record = &in->record;
    struct image image;
    enum isa isa;

    if (isa_choose(&isa) < 0 || luma_describe(in, &image) < 0)
        return -1;
    if (image.pixfmt->planes > 1 || image.pixfmt->channels > 1)
        return refuse_footage(record);
    if (spans_read(&peaks->pixels, in, image.width, isa, &peaks->scratch) < 0)
        return -1;

    double lit = (double)spans_value_count(&peaks->pixels) / (double)(image.width * image.height);
    bool is_motion = record->sparse || tags_has(&record->tags, "noise");
    return !is_motion && lit > MOST_LIT_SHARE ? refuse_footage(record) : 0;
}

static int by_falling_mass(const void *left, const void *right)
{
    const struct patch *a = left;
    const struct patch *b = right;
    double order = b->mass - a->mass;

    for (unsigned axis = 2; order == 0 && axis-- > 0;)
        order = a->center[axis] - b->center[axis];
    return (order > 0) - (order < 0);
}

/* Moves the patches to be listed to the front, the strongest first, and returns their number. */
static size_t choose_patches(struct image_peaks *peaks, const struct tags *tags)
{
    struct patch *patches = (void *)peaks->patches.found.data;
    double level = 0;
    size_t kept = 0;

    tags_reals(tags, "noise", &level, 1);

    struct patch_noise noise = patch_noise_of(&peaks->patches, level);
    for (size_t i = 0; i < peaks->patches.found.size / sizeof *patches; i++) {
        if (patches[i].mass >= peaks->min_score &&
            patch_certainty(&patches[i], noise) >= LEAST_CERTAINTY)
            patches[kept++] = patches[i];
    }
    qsort(patches, kept, sizeof *patches, by_falling_mass);
    return peaks->top > 0 ? size_min(kept, peaks->top) : kept;
}

/* Images that have neither a camera nor a frame number are the frames of one camera, whatever
 * files they come from. */
static int begin_table(struct record *table, const struct record *image, size_t rows,
                       struct sink *out)
{
    static const char *const adopted[] = {"frame", "time", "rate", "camera"};
    struct phrase stem;
    bool is_named = tags_has(&image->tags, "camera") || tags_has(&image->tags, "frame");
    const char *camera = is_named ? camera_name_of(&image->tags, &stem) : "";
    size_t names_size =
        sizeof columns - (tags_has(&image->tags, "clock") ? 0 : sizeof "common_clock");

    record_clear(table);
    table->dtype = DTYPE_F64;
    table->shape = (struct shape){2, {rows, row_size(&image->tags) / sizeof(double)}};
    table->lead_in = image->lead_in;
    for (size_t i = 0; i < COUNT_OF(adopted); i++) {
        if (tags_adopt(&table->tags, &image->tags, adopted[i]) < 0)
            return -1;
    }
    if (tags_set(&table->tags, "columns", TAG_TEXTS, columns, names_size) < 0 ||
        tags_set_integer(&table->tags, "text-columns",
                         offsetof(struct row, camera) / sizeof(double)) < 0 ||
        tags_set_text(&table->tags, "text-list", camera) < 0)
        return -1;
    return sink_begin(out, table);
}

static int write_table(struct image_peaks *peaks, const struct source *in, struct sink *out)
{
    const struct tags *tags = &in->record.tags;
    const struct patch *patches = (const void *)peaks->patches.found.data;
    size_t count = choose_patches(peaks, tags);
    uint64_t place = peaks->images + (in->in_shard ? in->shard.first : 0);
    struct moment moment = moment_of(tags, (int64_t)place);
    double view[] = {0, 0, 0, 0, 1, 1};

    tags_reals(tags, "view", view, COUNT_OF(view));
    if (begin_table(&peaks->table, &in->record, count, out) < 0)
        return -1;
    for (const struct patch *patch = patches; patch < patches + count; patch++) {
        struct row row = {moment.frame, moment.time, .score = patch->mass, .pixels = patch->pixels,
                          .common_clock = 1};

        for (unsigned axis = 0; axis < 2; axis++) {
            double step = view[4 + axis];

            row.position[axis] = patch->center[axis] * step + (view[2 + axis] + (step - 1) / 2);
        }
        if (sink_write(out, &row, row_size(tags)) < 0)
            return -1;
    }
    return sink_end(out);
}

int image_peaks_list(struct image_peaks *peaks, struct source *in, struct sink *out)
{
    if (read_pixels(peaks, in) < 0 || patches_find(&peaks->patches, &peaks->pixels) < 0 ||
        write_table(peaks, in, out) < 0)
        return -1;
    peaks->images += !in->record.lead_in;
    return 0;
}

void image_peaks_free(struct image_peaks *peaks)
{
    spans_free(&peaks->pixels);
    block_free(&peaks->scratch);
    patches_free(&peaks->patches);
    record_free(&peaks->table);
}
