/* Notices a camera that fits the others for only a part of the time. */
#include <stdlib.h>
#include <string.h>

#include "op/calib/checks.h"
#include "op/calib/fit.h"
#include "op/calib/refusal.h"

#define LEAST_SHARE 0.1 /* of a camera's motion, that must be matched */

/* A part is suspect if it is this long, has this share of the motion, and this little matches. */
#define SUSPECT_SECONDS 2.0
#define SUSPECT_MOTION 0.1
#define SUSPECT_SHARE 0.3

/* The camera has moved if another pose matches this much of that part, and differs by this many
 * units. Less than that is within the errors of published rigs. */
#define MOVED_SHARE 0.6
#define MOVED_UNITS 10.0

#define MOVED_GATE 512.0

enum {
    PART_BLOCKS = 150
};

/* Blocks at the start or the end of the footage. */
struct part {
    size_t camera;
    size_t first;
    size_t count;
    size_t blocks_unmatched;
    double excess; /* of the motion that is not matched over that which is */
    double motion;
};

/* Sets the motion of all blocks too. */
static struct part worst_end(const struct block_coverage *blocks, size_t count, bool from_end,
                             double *motion)
{
    struct part part = {0};
    struct part worst = {0};

    while (part.count < count) {
        const struct block_coverage *block =
            &blocks[from_end ? count - 1 - part.count : part.count];

        part.count++;
        part.first = from_end ? count - part.count : 0;
        part.motion += block->motion;
        part.blocks_unmatched += block->motion > 0 && !block->matched;
        part.excess += block->matched ? -block->motion : block->motion;
        worst = part.excess > worst.excess ? part : worst;
    }
    *motion = part.motion;
    return worst;
}

/* Fits one camera's pose to a span. Sets by how many units that moves its image, or 0 if no pose
 * matches. */
static int measure_move(const struct model *model, size_t index, struct time_span span,
                        double *units)
{
    struct model trial = {allocate(model->camera_count, sizeof *trial.cameras),
                          model->camera_count};
    struct sampling sampling = sampling_of(model, span, 2, PART_BLOCKS);
    struct fit_quality quality = {0};

    if (!trial.cameras)
        return -1;
    for (size_t i = 0; i < model->camera_count; i++) {
        trial.cameras[i] = model->cameras[i];
        memset(trial.cameras[i].prior, 0, sizeof trial.cameras[i].prior);
        memset(trial.cameras[i].change, 0, sizeof trial.cameras[i].change);
    }

    struct model_camera *camera = &trial.cameras[index];
    for (unsigned axis = 0; axis < 3; axis++)
        camera->prior[PARAMETER_TURN + axis] = 1;

    int status = fit_narrowing(&trial, sampling, MOVED_GATE);
    if (status == 0)
        status = fit_judge(&trial, sampling, index, &quality);
    *units = quality.share < MOVED_SHARE
                 ? 0
                 : vector_length(vector_of(camera->change + PARAMETER_TURN)) *
                       camera->camera.lens.focal[0] / camera->segments->unit;
    model_free(&trial);
    free(trial.cameras);
    return status;
}

static int check_part(const struct model *model, struct sampling sampling, struct part part)
{
    size_t index = part.camera;
    const struct model_camera *camera = &model->cameras[index];
    struct time_span span = {sampling_time(&sampling, part.first, 0),
                             sampling_time(&sampling, part.first + part.count, 0)};
    double when = (part.first > 0 ? span.from : span.to) - camera->camera.timing.offset;
    const char *other = model->camera_count == 2 ? model->cameras[!index].name : NULL;
    double units;

    if (span.to - span.from < SUSPECT_SECONDS)
        return 0;
    if (measure_move(model, index, span, &units) < 0)
        return -1;
    if (units >= MOVED_UNITS)
        return fail("%s%s%s: the camera moved, by %.0f pixels, about %.0f s into the footage of "
                    "%s. Keep it still, or calibrate each part by itself",
                    camera->name, other ? " or " : "", other ? other : "",
                    units * camera->segments->unit, when, camera->name);
    warning("%s: what it sees %s %.0f s fits no other camera. If it was moved or lost frames then, "
            "the rig holds only for the rest",
            camera->name, part.first > 0 ? "after" : "before", when);
    return 0;
}

/* Keeps the worst suspect part of all cameras. One that has moved also spoils the parts of others
 * in which it is their only partner. */
static int inspect_camera(const struct model *model, size_t index,
                          const struct block_coverage *blocks, size_t count, struct part *worst)
{
    if (coverage_share(blocks, count) < LEAST_SHARE)
        return refuse(REFUSAL_UNRELATED, model->cameras[index].name, "the other cameras");
    for (unsigned from_end = 0; from_end < 2; from_end++) {
        double motion;
        struct part part = worst_end(blocks, count, from_end, &motion);

        part.camera = index;
        if (part.motion >= SUSPECT_MOTION * motion && part.count < count &&
            coverage_share(blocks + part.first, part.count) < SUSPECT_SHARE &&
            part.blocks_unmatched > worst->blocks_unmatched)
            *worst = part;
    }
    return 0;
}

int check_agreement(const struct model *model, struct sampling sampling)
{
    struct part worst = {0};

    for (size_t i = 0; i < model->camera_count; i++) {
        struct block_coverage *blocks = fit_coverage(model, sampling, i);
        int status = blocks ? inspect_camera(model, i, blocks, sampling.blocks, &worst) : -1;

        free(blocks);
        if (status < 0)
            return -1;
    }
    return worst.count > 0 ? check_part(model, sampling, worst) : 0;
}
