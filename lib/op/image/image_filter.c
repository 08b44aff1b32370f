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

/* Until an image and its result are this large together, threads would cost more than they give.
 */
#define THREADED_SIZE (96 * KIB)

/* Beyond those in use: enough for the cameras of a rig, whose frames take turns. */
enum {
    SPARE_PLANS = 8
};

struct known_plan {
    struct image_plan *plan; /* NULL if the place is empty */
    struct image in;
    struct image out;
    unsigned frames; /* that use it */
    bool outgrown;   /* later frames go to a better device */
    uint64_t last_used;
};

/* An image on its way through. */
struct frame {
    struct image_pair pair;
    struct known_plan *known; /* NULL if the frame is free */
    struct image_input input;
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

struct image_filter {
    const struct image_filter_ops *ops;
    void *context;
    struct engine *engine;
    size_t slot_count;
    struct slot *slots;
    struct frame *frames; /* one more than the slots */
    size_t plan_count;
    struct known_plan *plans;
    uint64_t clock;
    bool threaded;

    /* Of one call of images_run. */
    struct source *in;
    struct sink *out;
    unsigned workers;
    const struct device *device; /* of all strips in the pipeline */
    bool at_record;              /* the source stands at one that has not been taken */
    bool ended;
    bool failed; /* in reading, which waits until all that came before is written */
    struct error error;
    struct frame *current; /* has strips left, from this pass and row on */
    unsigned pass;
    size_t row;
};

struct image_filter *image_filter_new(const struct image_filter_ops *ops, void *context,
                                      struct engine *engine)
{
    struct image_filter *filter = allocate(1, sizeof *filter);
    size_t slots = (size_t)pool_threads(engine_host(engine)->pool) * PIPELINE_SLOTS_PER_WORKER;

    if (!filter)
        return NULL;
    *filter = (struct image_filter){
        .ops = ops,
        .context = context,
        .engine = engine,
        .slots = allocate(slots, sizeof *filter->slots),
        .frames = allocate(slots + 1, sizeof *filter->frames),
        .plans = allocate(slots + SPARE_PLANS, sizeof *filter->plans),
    };
    if (!filter->slots || !filter->frames || !filter->plans) {
        image_filter_free(filter);
        return NULL;
    }
    filter->slot_count = slots;
    filter->plan_count = slots + SPARE_PLANS;
    return filter;
}

void image_filter_free(struct image_filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < filter->slot_count; i++) {
        buffer_free(&filter->slots[i].result);
        block_free(&filter->slots[i].spent);
    }
    for (size_t i = 0; filter->slot_count > 0 && i <= filter->slot_count; i++) {
        struct frame *frame = &filter->frames[i];

        record_free(&frame->pair.result);
        block_free(&frame->input.block);
        buffer_free(&frame->later_planes);
        buffer_free(&frame->name);
    }
    for (size_t i = 0; i < filter->plan_count; i++) {
        if (filter->plans[i].plan)
            filter->ops->free_plan(filter->plans[i].plan);
    }
    free(filter->slots);
    free(filter->frames);
    free(filter->plans);
    free(filter);
}

size_t image_strip_rows(size_t rows, size_t size, size_t job_size, size_t least)
{
    return size_div_up(rows, size_clamp(size_div_up(size, job_size), 1, size_max(rows / least, 1)));
}

static bool serves(const struct image_filter *filter, const struct known_plan *known,
                   const struct image_pair *pair)
{
    return known->plan && !known->outgrown && image_equal(&known->in, &pair->in) &&
           image_equal(&known->out, &pair->out) &&
           (!filter->ops->serves || filter->ops->serves(filter->context, known->plan, pair));
}

static struct known_plan *find_plan(struct image_filter *filter, const struct image_pair *pair)
{
    struct known_plan *oldest = NULL;

    for (struct known_plan *each = filter->plans; each < filter->plans + filter->plan_count;
         each++) {
        if (serves(filter, each, pair)) {
            each->outgrown =
                engine_reconsider(filter->engine, &each->plan->work, &each->plan->choice);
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
        filter->ops->free_plan(oldest->plan);
    *oldest = (struct known_plan){filter->ops->plan(filter->context, filter->engine, pair),
                                  pair->in, pair->out};
    return oldest->plan ? oldest : NULL;
}

/* What is no image is refused before its end is waited for. */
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

static int describe(struct image_filter *filter, struct frame *frame)
{
    struct image_pair *pair = &frame->pair;
    struct source *in = filter->in;

    frame->name.size = 0;
    frame->number = in->records - 1;
    if (in->name && !in->in_shard && buffer_print(&frame->name, "%s", in->name) < 0)
        return -1;
    if (read_to_end(in) < 0 || image_from_record(&in->record, &pair->in) < 0 ||
        record_copy(&pair->result, &in->record) < 0)
        return -1;
    pair->in_tags = &in->record.tags;
    pair->result.sparse = false;
    pair->needs_limits = false;
    return filter->ops->describe(filter->context, pair);
}

static int find_limits(struct image_filter *filter, struct frame *frame)
{
    struct image_pair *pair = &frame->pair;

    if (!pair->needs_limits)
        return 0;
    if (image_input_need(&frame->input, filter->in, frame->input.size) < 0)
        return -1;
    pair->limits =
        image_input_limits(&frame->input, engine_host(filter->engine)->isa, pair->in.dtype);
    return 0;
}

static int open_frame(struct image_filter *filter, struct frame *frame)
{
    struct image_pair *pair = &frame->pair;

    if (describe(filter, frame) < 0 || image_input_open(&frame->input, filter->in) < 0 ||
        find_limits(filter, frame) < 0)
        return -1;

    struct known_plan *known = find_plan(filter, pair);
    size_t size = image_size(&pair->out);
    if (!known || buffer_prepare(&frame->later_planes,
                                 size - image_plane(&pair->out, known->plan->passes).offset, 1) < 0)
        return -1;
    known->frames++;
    known->last_used = ++filter->clock;
    frame->known = known;
    memset(frame->released, 0, sizeof frame->released);
    filter->threaded |= size >= THREADED_SIZE || frame->input.size + size >= THREADED_SIZE;
    filter->current = frame;
    filter->pass = 0;
    filter->row = 0;
    return 0;
}

/* Makes the next record the current frame, or sets `ended`. */
static int advance(struct image_filter *filter)
{
    struct frame *frame = filter->frames;
    enum item item = ITEM_RECORD;

    if (!filter->at_record && source_next(filter->in, &item) < 0)
        return -1;
    if (!filter->at_record && (item != ITEM_RECORD || filter->in->record.partial)) {
        source_repeat(filter->in, item);
        filter->ended = true;
        return 0;
    }
    filter->at_record = false;
    while (frame->known)
        frame++;
    return open_frame(filter, frame);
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

    for (unsigned plane = 0; plane < frame->pair.in.pixfmt->planes; plane++) {
        size_t start = image_plane(&frame->pair.in, plane).offset + frame->released[plane];

        if (slot->reads[plane].first > start)
            frame->released[plane] += image_input_release(
                &frame->input, (struct span){start, slot->reads[plane].first - start});
    }
}

static void empty_slot(struct slot *slot)
{
    struct frame *frame = slot->frame;

    if (frame && slot->last) {
        image_input_close(&frame->input, &slot->spent);
        frame->known->frames--;
        frame->known = NULL;
    } else if (frame) {
        release_above(slot);
    }
    slot->frame = NULL;
}

static int find_input(struct image_filter *filter, struct slot *slot, struct frame *frame)
{
    const struct image *in = &frame->pair.in;
    size_t needed = slot->last ? frame->input.size : 0;

    for (unsigned plane = 0; plane < in->pixfmt->planes; plane++) {
        struct span rows = filter->ops->reach(&slot->strip, plane);
        size_t offset = image_plane(in, plane).offset;
        size_t size = row_size(in, plane);

        slot->strip.in[plane] = frame->input.block.data + offset;
        slot->reads[plane] = (struct span){offset + rows.first * size, rows.count * size};
        if (rows.count > 0)
            needed = size_max(needed, offset + (rows.first + rows.count) * size);
    }
    return image_input_need(&frame->input, filter->in, needed);
}

static int find_output(struct slot *slot, const struct frame *frame)
{
    const struct image *out = &frame->pair.out;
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

static int cut_strip(struct image_filter *filter, struct slot *slot)
{
    struct frame *frame = filter->current;
    const struct image_plan *plan = frame->known->plan;
    size_t height = image_plane(&frame->pair.out, filter->pass).height;
    size_t count = size_min(plan->strip_rows[filter->pass], height - filter->row);

    slot->strip = (struct strip){&frame->pair, plan, filter->pass, {filter->row, count}};
    filter->row = (filter->row + count) % height;
    filter->pass += filter->row == 0;
    slot->last = filter->pass == plan->passes;
    if (find_input(filter, slot, frame) < 0 || find_output(slot, frame) < 0)
        return -1;
    slot->frame = frame;
    if (slot->last)
        filter->current = NULL;
    return 0;
}

static const struct device *device_wanted(const struct image_filter *filter)
{
    return filter->current ? filter->current->known->plan->choice.device : NULL;
}

static unsigned workers_wanted(const struct image_filter *filter)
{
    return filter->threaded && filter->current ? device_wanted(filter)->queues : 1;
}

/* Also ends the pipeline if the next frame wants another number of workers, or another device: two
 * may have a GPU in common. */
static int read_strip(void *context, unsigned index, bool *ended)
{
    struct image_filter *filter = context;
    struct slot *slot = &filter->slots[index];

    empty_slot(slot);
    int status = filter->current ? 0 : advance(filter);
    if (status == 0 && filter->current && device_wanted(filter) == filter->device &&
        workers_wanted(filter) == filter->workers)
        status = cut_strip(filter, slot);
    if (status < 0) {
        source_locate(filter->in);
        filter->error = *error_last();
        filter->failed = true;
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

static int compute_strip(void *context, unsigned index, unsigned worker)
{
    const struct image_filter *filter = context;
    struct slot *slot = &filter->slots[index];

    block_release(&slot->spent);
    for (unsigned plane = 0; plane < slot->frame->pair.in.pixfmt->planes; plane++)
        image_input_prefetch(&slot->frame->input, slot->reads[plane]);
    return filter->ops->compute(&slot->strip, worker) < 0 ? fail_in(slot->frame) : 0;
}

static int write_strip(void *context, unsigned index)
{
    const struct image_filter *filter = context;
    const struct slot *slot = &filter->slots[index];
    const struct frame *frame = slot->frame;
    struct sink *out = filter->out;
    bool first = slot->strip.pass == 0 && slot->strip.rows.first == 0;

    if ((first && sink_begin(out, &frame->pair.result) < 0) ||
        sink_write(out, slot->result.data, slot->result.size) < 0)
        return fail_in(frame);
    if (slot->last && (sink_write(out, frame->later_planes.data, frame->later_planes.size) < 0 ||
                       sink_end(out) < 0))
        return fail_in(frame);
    return 0;
}

int image_filter_run(struct image_filter *filter, struct source *in, struct sink *out)
{
    filter->in = in;
    filter->out = out;
    filter->at_record = true;
    filter->ended = false;
    while (!filter->ended && !filter->failed) {
        filter->device = device_wanted(filter);
        filter->workers = workers_wanted(filter);

        struct pipeline pipeline = {read_strip, compute_strip, write_strip, filter,
                                    filter->workers};
        if (pipeline_run(&pipeline, engine_host(filter->engine)->pool) < 0)
            return -1;
        for (size_t i = 0; i < filter->slot_count; i++) {
            if (filter->slots[i].last)
                empty_slot(&filter->slots[i]);
            filter->slots[i].frame = NULL;
        }
    }
    if (filter->failed)
        *error_last() = filter->error;
    return filter->failed ? -1 : 0;
}
