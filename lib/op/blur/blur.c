#include <stdlib.h>
#include <string.h>

#include "base/pipeline.h"
#include "op/blur/blur_state.h"
#include "stream/grid.h"
#include "stream/image.h"
#include "stream/spool.h"

/* The arrays of a record. */
struct layout {
    struct gaussian_problem parts[IMAGE_MAX_PLANES];
    unsigned count;
    bool has_alpha;
};

struct blur *blur_new(struct engine *engine, double sigma)
{
    size_t slots = (size_t)pool_threads(engine_host(engine)->pool) * PIPELINE_SLOTS_PER_WORKER;

    if (sigma > GAUSSIAN_MAX_SIGMA) {
        error_set(ERROR_USAGE, "--sigma: found %g, expected at most %g", sigma, GAUSSIAN_MAX_SIGMA);
        return NULL;
    }

    struct blur *blur = allocate(1, sizeof *blur);
    if (!blur)
        return NULL;
    *blur = (struct blur){engine, sigma, .slots = allocate(slots, sizeof *blur->slots),
                          .slot_count = slots};
    if (!blur->slots) {
        free(blur);
        return NULL;
    }
    return blur;
}

static void free_plans(struct blur *blur)
{
    for (struct blur_plan *plan = blur->plans; plan < blur->plans + COUNT_OF(blur->plans); plan++) {
        op_plan_free(plan->plan);
        plan->plan = NULL;
        gaussian_free(&plan->gaussian);
    }
}

void blur_free(struct blur *blur)
{
    if (!blur)
        return;
    free_plans(blur);
    for (struct blur_slot *slot = blur->slots; slot < blur->slots + blur->slot_count; slot++) {
        buffer_free(&slot->result);
        buffer_free(&slot->converted);
        tiles_free(&slot->tiles);
        runs_free(&slot->runs);
    }
    free(blur->slots);
    record_free(&blur->result);
    block_free(&blur->block);
    buffer_free(&blur->ring);
    buffer_free(&blur->converted);
    tiles_free(&blur->tiles);
    free(blur);
}

static bool is_grid(const struct record *record)
{
    const char *first_axis = tags_text(&record->tags, "axes");

    if (record->shape.rank != 3 || tags_has(&record->tags, "pixfmt"))
        return false;
    if (first_axis && *first_axis)
        return strcmp(first_axis, "y") != 0;
    return tags_has(&record->tags, "voxel") || tags_has(&record->tags, "origin") ||
           record->shape.dims[2] > 4;
}

static int lay_out_grid(const struct record *record, double sigma, struct layout *layout)
{
    struct voxel_grid grid;

    if (grid_from_record(record, &grid) < 0)
        return -1;
    *layout = (struct layout){
        {{{grid.counts[0], grid.counts[1], grid.counts[2]}, 1, {sigma, sigma, sigma}}}, 1};
    return 0;
}

/* Channels without a pixel format may be anything, and are blurred each for itself. */
static int lay_out_image(const struct record *record, double sigma, struct layout *layout)
{
    struct image image;

    if (image_from_record(record, &image) < 0)
        return -1;
    layout->count = image.pixfmt->planes;
    layout->has_alpha = image.pixfmt->has_alpha && tags_has(&record->tags, "pixfmt");
    for (unsigned i = 0; i < layout->count; i++) {
        struct plane plane = image_plane(&image, i);
        double down = sigma / (i > 0 ? 1 << image.pixfmt->shift_y : 1);
        double across = sigma / (i > 0 ? 1 << image.pixfmt->shift_x : 1);

        layout->parts[i] = (struct gaussian_problem){
            {plane.height, 1, plane.width}, plane.channels, {down, sigma, across}};
    }
    return 0;
}

static int describe(struct blur *blur, struct source *in, struct layout *layout)
{
    const struct record *record = &in->record;
    struct record *result = &blur->result;

    if (!record_is_planar(record) && record->shape.rank != 2 && record->shape.rank != 3)
        return fail("found %s, expected a grid [X,Y,Z] or an image%s", record_phrase(record).text,
                    record->shape.rank > 3 ? ": tcat --unstack splits frames" : "");
    if (spool_settle(in) < 0 || record_copy(result, record) < 0 ||
        (is_grid(record) ? lay_out_grid : lay_out_image)(record, blur->sigma, layout) < 0)
        return -1;

    bool is_photo = !is_grid(record) && (record->dtype == DTYPE_U8 || record->dtype == DTYPE_U16);
    enum dtype real = record->dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
    result->dtype = is_photo ? record->dtype : real;
    tags_remove(&result->tags, "noise");
    for (unsigned i = 0; i < layout->count; i++) {
        layout->parts[i].dtype = real;
        layout->parts[i].sparse =
            record->sparse && layout->count == 1 && layout->parts[i].channels == 1;
    }
    return shape_check(&result->shape, real);
}

static bool is_same_problem(const struct gaussian_problem *a, const struct gaussian_problem *b)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        if (a->lengths[axis] != b->lengths[axis] || a->sigmas[axis] != b->sigmas[axis])
            return false;
    }
    return a->channels == b->channels && a->dtype == b->dtype && a->sparse == b->sparse;
}

static int prepare_plans(struct blur *blur, const struct record *record,
                         const struct layout *layout)
{
    struct work work = {&blur_operation, .input_size = record->sparse ? 0 : record_size(record)};
    bool at_hand = true;

    for (unsigned i = 0; i < layout->count; i++) {
        const struct blur_plan *plan = &blur->plans[i > 0];

        work.parts[i] = &plan->gaussian;
        at_hand &= plan->plan && is_same_problem(&plan->gaussian.problem, &layout->parts[i]);
    }
    if (at_hand && !engine_reconsider(blur->engine, &work, &blur->choice))
        return 0;
    free_plans(blur);

    size_t count = size_min(layout->count, COUNT_OF(blur->plans));
    for (size_t i = 0; i < count; i++) {
        if (gaussian_init(&blur->plans[i].gaussian, &layout->parts[i]) < 0)
            return -1;
    }
    if (engine_choose_for(blur->engine, &work, record_phrase(&blur->result).text, &blur->choice) <
        0)
        return -1;
    for (struct blur_plan *plan = blur->plans; plan < blur->plans + count; plan++) {
        plan->plan = op_plan_new(&blur_operation, blur->choice.device, &plan->gaussian);
        if (!plan->plan)
            return -1;
    }
    return 0;
}

int blur_record(struct blur *blur, struct source *in, struct sink *out)
{
    struct layout layout;
    bool ended;

    if (describe(blur, in, &layout) < 0 || sink_begin(out, &blur->result) < 0)
        return -1;
    if (record_size(&blur->result) == 0)
        layout.count = 0;
    else if (prepare_plans(blur, &in->record, &layout) < 0)
        return -1;
    for (unsigned i = 0; i < layout.count; i++) {
        struct blur_plan *plan = &blur->plans[i > 0];
        struct blur_part part = {
            .blur = blur,
            .in = in,
            .out = out,
            .plan = plan->plan,
            .gaussian = &plan->gaussian,
            .isa = engine_host(blur->engine)->isa,
            .has_alpha = layout.has_alpha,
        };
        if ((layout.parts[i].sparse ? blur_sparse : blur_dense)(&part) < 0)
            return -1;
    }
    return source_payload_ended(in, &ended) < 0 ? -1 : sink_end(out);
}
