/* Only the reading stage changes who holds what. When it is given a slot, the strip that was there
 * has been written, and that is when it lets go of that strip's frame and plan. So no locks are
 * needed here. */
#include "op/image/image_filter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/pipeline.h"
#include "op/image/image_input.h"
#include "stream/spool.h"

/* Until a picture and its result are this large together, threads would cost more than they give.
 */
#define THREADED_SIZE (96 * KIB)

/* Beyond those in use: enough for the cameras of a rig, whose frames take turns. */
enum {
    SPARE_PLANS = 8
};

struct known_plan {
    struct picture_plan *plan; /* NULL if the place is empty */
    struct image in;
    struct image out;
    unsigned frames; /* that use it */
    bool outgrown;   /* later frames go to a better device */
    uint64_t last_used;
};

/* A picture on its way through. */
struct frame {
    struct picture picture;
    struct known_plan *known; /* NULL if the frame is free */
    struct picture_input input;
    struct buffer later_planes;        /* of the result, made along with the first */
    size_t released[IMAGE_MAX_PLANES]; /* bytes of each plane of the input */

    /* For messages: by the time that writing fails, the source may stand at a later record. */
    struct buffer name;
    uint64_t number;
};

struct slot {
    struct frame *frame; /* NULL if the slot is empty */
    struct strip strip;
    struct span reads[IMAGE_MAX_PLANES]; /* bytes of the input */
    struct buffer result;
    bool last;          /* of its frame */
    struct block spent; /* the input of a frame that has ended, to be released */
};

struct pictures {
    const struct picture_ops *ops;
    void *context;
    struct engine *engine;
    size_t slot_count;
    struct slot *slots;
    struct frame *frames; /* one more than the slots */
    size_t plan_count;
    struct known_plan *plans;
    uint64_t clock;
    bool threaded;
    bool inspected;

    /* Of one call of pictures_run. */
    struct source *in;
    struct sink *out;
    unsigned lanes;
    const struct device *device; /* of all strips in the pipeline */
    bool at_record;              /* the source stands at one that has not been taken */
    bool ended;
    bool failed; /* in reading, which waits until all that came before is written */
    struct error error;
    struct frame *current; /* has strips left, from this pass and row on */
    unsigned pass;
    size_t row;
};

struct pictures *pictures_new(const struct picture_ops *ops, void *context, struct engine *engine)
{
    struct pictures *pictures = allocate(1, sizeof *pictures);
    size_t slots = (size_t)pool_threads(engine_host(engine)->pool) * PIPELINE_SLOTS_PER_LANE;

    if (!pictures)
        return NULL;
    *pictures = (struct pictures){
        .ops = ops,
        .context = context,
        .engine = engine,
        .slots = allocate(slots, sizeof *pictures->slots),
        .frames = allocate(slots + 1, sizeof *pictures->frames),
        .plans = allocate(slots + SPARE_PLANS, sizeof *pictures->plans),
    };
    if (!pictures->slots || !pictures->frames || !pictures->plans) {
        pictures_free(pictures);
        return NULL;
    }
    pictures->slot_count = slots;
    pictures->plan_count = slots + SPARE_PLANS;
    return pictures;
}

void pictures_free(struct pictures *pictures)
{
    if (!pictures)
        return;
    for (size_t i = 0; i < pictures->slot_count; i++) {
        buffer_free(&pictures->slots[i].result);
        block_free(&pictures->slots[i].spent);
    }
    for (size_t i = 0; pictures->slot_count > 0 && i <= pictures->slot_count; i++) {
        struct frame *frame = &pictures->frames[i];

        record_free(&frame->picture.result);
        block_free(&frame->input.block);
        buffer_free(&frame->later_planes);
        buffer_free(&frame->name);
    }
    for (size_t i = 0; i < pictures->plan_count; i++) {
        if (pictures->plans[i].plan)
            pictures->ops->free_plan(pictures->plans[i].plan);
    }
    free(pictures->slots);
    free(pictures->frames);
    free(pictures->plans);
    free(pictures);
}

size_t picture_strip_rows(size_t rows, size_t size, size_t job_size, size_t least)
{
    return size_div_up(rows, size_clamp(size_div_up(size, job_size), 1, size_max(rows / least, 1)));
}

static struct known_plan *find_plan(struct pictures *pictures, const struct picture *picture)
{
    struct known_plan *oldest = NULL;

    for (struct known_plan *each = pictures->plans; each < pictures->plans + pictures->plan_count;
         each++) {
        if (each->plan && !each->outgrown && image_equal(&each->in, &picture->in) &&
            image_equal(&each->out, &picture->out)) {
            each->outgrown =
                engine_reconsider(pictures->engine, &each->plan->work, &each->plan->choice);
            if (!each->outgrown)
                return each;
        }
        if (each->frames == 0 && (!oldest || each->last_used < oldest->last_used))
            oldest = each;
    }
    if (!oldest) {
        error_set(ERROR_DATA, "found every plan in use");
        return NULL;
    }
    if (oldest->plan)
        pictures->ops->free_plan(oldest->plan);
    *oldest = (struct known_plan){pictures->ops->plan(pictures->context, pictures->engine, picture),
                                  picture->in, picture->out};
    return oldest->plan ? oldest : NULL;
}

/* What is no picture is refused before its end is waited for. */
static int read_to_end(struct source *in)
{
    struct record one_row = in->record;
    struct image image;

    if (!in->record.open)
        return 0;
    one_row.open = false;
    one_row.shape.dims[0] = 1;
    if (!record_is_planar(&one_row) && image_from_record(&one_row, &image) < 0)
        return -1;
    return spool_settle(in);
}

static int describe(struct pictures *pictures, struct frame *frame)
{
    struct picture *picture = &frame->picture;
    struct source *in = pictures->in;

    frame->name.size = 0;
    frame->number = in->records - 1;
    if (in->name && !in->in_shard && buffer_print(&frame->name, "%s", in->name) < 0)
        return -1;
    if (read_to_end(in) < 0 || image_from_record(&in->record, &picture->in) < 0 ||
        record_copy(&picture->result, &in->record) < 0)
        return -1;
    picture->result.sparse = false;
    picture->needs_limits = false;
    picture->needs_inspection = false;
    return pictures->ops->describe(pictures->context, picture);
}

static int find_limits(struct pictures *pictures, struct frame *frame)
{
    struct picture *picture = &frame->picture;
    bool inspects = picture->needs_inspection && !pictures->inspected;

    if (!picture->needs_limits && !inspects)
        return 0;
    if (picture_input_need(&frame->input, pictures->in, frame->input.size) < 0)
        return -1;
    picture->limits =
        picture_input_limits(&frame->input, engine_host(pictures->engine)->isa, picture->in.dtype);
    if (inspects)
        pictures->ops->inspect(picture);
    pictures->inspected |= inspects;
    return 0;
}

static int open_frame(struct pictures *pictures, struct frame *frame)
{
    struct picture *picture = &frame->picture;

    if (describe(pictures, frame) < 0 || picture_input_open(&frame->input, pictures->in) < 0 ||
        find_limits(pictures, frame) < 0)
        return -1;

    struct known_plan *known = find_plan(pictures, picture);
    size_t size = image_size(&picture->out);
    if (!known ||
        buffer_prepare(&frame->later_planes,
                       size - image_plane(&picture->out, known->plan->passes).offset, 1) < 0)
        return -1;
    known->frames++;
    known->last_used = ++pictures->clock;
    frame->known = known;
    memset(frame->released, 0, sizeof frame->released);
    pictures->threaded |= size >= THREADED_SIZE || frame->input.size + size >= THREADED_SIZE;
    pictures->current = frame;
    pictures->pass = 0;
    pictures->row = 0;
    return 0;
}

/* Makes the next record the current frame, or sets `ended`. */
static int advance(struct pictures *pictures)
{
    struct frame *frame = pictures->frames;
    enum item item = ITEM_RECORD;

    if (!pictures->at_record && source_next(pictures->in, &item) < 0)
        return -1;
    if (!pictures->at_record && (item != ITEM_RECORD || pictures->in->record.partial)) {
        source_repeat(pictures->in, item);
        pictures->ended = true;
        return 0;
    }
    pictures->at_record = false;
    while (frame->known)
        frame++;
    return open_frame(pictures, frame);
}

static size_t row_size(const struct image *image, unsigned index)
{
    struct plane plane = image_plane(image, index);

    return plane.width * plane.channels * dtype_size(image->dtype);
}

/* No later strip reads what lies above this one's input. */
static void release_above(const struct slot *slot)
{
    struct frame *frame = slot->frame;

    for (unsigned plane = 0; plane < frame->picture.in.pixfmt->planes; plane++) {
        size_t start = image_plane(&frame->picture.in, plane).offset + frame->released[plane];

        if (slot->reads[plane].first > start)
            frame->released[plane] += picture_input_release(
                &frame->input, (struct span){start, slot->reads[plane].first - start});
    }
}

static void empty_slot(struct slot *slot)
{
    struct frame *frame = slot->frame;

    if (frame && slot->last) {
        picture_input_close(&frame->input, &slot->spent);
        frame->known->frames--;
        frame->known = NULL;
    } else if (frame) {
        release_above(slot);
    }
    slot->frame = NULL;
}

static int find_input(struct pictures *pictures, struct slot *slot, struct frame *frame)
{
    const struct image *in = &frame->picture.in;
    size_t needed = slot->last ? frame->input.size : 0;

    for (unsigned plane = 0; plane < in->pixfmt->planes; plane++) {
        struct span rows = pictures->ops->reach(&slot->strip, plane);
        size_t offset = image_plane(in, plane).offset;
        size_t size = row_size(in, plane);

        slot->strip.in[plane] = frame->input.block.data + offset;
        slot->reads[plane] = (struct span){offset + rows.first * size, rows.count * size};
        if (rows.count > 0)
            needed = size_max(needed, offset + (rows.first + rows.count) * size);
    }
    return picture_input_need(&frame->input, pictures->in, needed);
}

static int find_output(struct slot *slot, const struct frame *frame)
{
    const struct image *out = &frame->picture.out;
    struct strip *strip = &slot->strip;
    size_t later = image_plane(out, strip->plan->passes).offset;

    if (buffer_prepare(&slot->result, strip->rows.count, row_size(out, strip->pass)) < 0)
        return -1;
    strip->out[strip->pass] = slot->result.data;
    for (unsigned plane = strip->plan->passes; plane < out->pixfmt->planes; plane++)
        strip->out[plane] = frame->later_planes.data + (image_plane(out, plane).offset - later) +
                            (strip->rows.first >> out->pixfmt->shift_y) * row_size(out, plane);
    return 0;
}

static int cut_strip(struct pictures *pictures, struct slot *slot)
{
    struct frame *frame = pictures->current;
    const struct picture_plan *plan = frame->known->plan;
    size_t height = image_plane(&frame->picture.out, pictures->pass).height;
    size_t count = size_min(plan->strip_rows[pictures->pass], height - pictures->row);

    slot->strip = (struct strip){&frame->picture, plan, pictures->pass, {pictures->row, count}};
    pictures->row = (pictures->row + count) % height;
    pictures->pass += pictures->row == 0;
    slot->last = pictures->pass == plan->passes;
    if (find_input(pictures, slot, frame) < 0 || find_output(slot, frame) < 0)
        return -1;
    slot->frame = frame;
    if (slot->last)
        pictures->current = NULL;
    return 0;
}

static const struct device *device_wanted(const struct pictures *pictures)
{
    return pictures->current ? pictures->current->known->plan->choice.device : NULL;
}

static unsigned lanes_wanted(const struct pictures *pictures)
{
    return pictures->threaded && pictures->current ? device_wanted(pictures)->queues : 1;
}

/* Also ends the pipeline if the next frame wants another number of lanes, or another device: two
 * may have a GPU in common. */
static int read_strip(void *context, unsigned index, bool *ended)
{
    struct pictures *pictures = context;
    struct slot *slot = &pictures->slots[index];

    empty_slot(slot);
    int status = pictures->current ? 0 : advance(pictures);
    if (status == 0 && pictures->current && device_wanted(pictures) == pictures->device &&
        lanes_wanted(pictures) == pictures->lanes)
        status = cut_strip(pictures, slot);
    if (status < 0) {
        source_locate(pictures->in);
        pictures->error = *error_last();
        pictures->failed = true;
    }
    *ended = !slot->frame;
    return 0;
}

static int fail_in(const struct frame *frame)
{
    if (frame->name.size == 0)
        return -1;
    return fail_at("%s: record %" PRIu64, (const char *)frame->name.data, frame->number);
}

static int compute_strip(void *context, unsigned index, unsigned lane)
{
    const struct pictures *pictures = context;
    struct slot *slot = &pictures->slots[index];

    block_release(&slot->spent);
    for (unsigned plane = 0; plane < slot->frame->picture.in.pixfmt->planes; plane++)
        picture_input_prefetch(&slot->frame->input, slot->reads[plane]);
    return pictures->ops->compute(&slot->strip, lane) < 0 ? fail_in(slot->frame) : 0;
}

static int write_strip(void *context, unsigned index)
{
    const struct pictures *pictures = context;
    const struct slot *slot = &pictures->slots[index];
    const struct frame *frame = slot->frame;
    struct sink *out = pictures->out;
    bool first = slot->strip.pass == 0 && slot->strip.rows.first == 0;

    if ((first && sink_begin(out, &frame->picture.result) < 0) ||
        sink_write(out, slot->result.data, slot->result.size) < 0)
        return fail_in(frame);
    if (slot->last && (sink_write(out, frame->later_planes.data, frame->later_planes.size) < 0 ||
                       sink_end(out) < 0))
        return fail_in(frame);
    return 0;
}

int pictures_run(struct pictures *pictures, struct source *in, struct sink *out)
{
    pictures->in = in;
    pictures->out = out;
    pictures->at_record = true;
    pictures->ended = false;
    while (!pictures->ended && !pictures->failed) {
        pictures->device = device_wanted(pictures);
        pictures->lanes = lanes_wanted(pictures);

        struct pipeline pipeline = {read_strip, compute_strip, write_strip, pictures,
                                    pictures->lanes};
        if (pipeline_run(&pipeline, engine_host(pictures->engine)->pool) < 0)
            return -1;
        for (size_t i = 0; i < pictures->slot_count; i++) {
            if (pictures->slots[i].last)
                empty_slot(&pictures->slots[i]);
            pictures->slots[i].frame = NULL;
        }
    }
    if (pictures->failed)
        *error_last() = pictures->error;
    return pictures->failed ? -1 : 0;
}
