#include "op/motion/motion_camera.h"

#include <stdlib.h>
#include <string.h>

#include "op/motion/exposure.h"

enum {
    CENTERED_WINDOW = 40, /* clears an object that moves a twentieth of its width in a frame */
    LEAST_CENTERED_WINDOW = 4,
    BACKGROUND_WINDOW = 25,
    BRIEF_CLIP = 8, /* frames, in which a slow particle moves no farther than a shaking edge */
};

/* The most that a centered window holds unless it is given: nine frames of 8K. */
#define WINDOW_MEMORY (300 * MIB)

struct frame {
    struct luma luma;
    struct tags tags;
    struct brightness brightness;
};

/* Frames are counted from 0 in the order in which they were taken. */
struct motion_camera {
    struct motion_work *work;
    const struct luma *mask;
    struct image image; /* of its first frame */
    struct choice choice;
    struct op_plan *plan;
    uint64_t begin;   /* the first frame since the last end */
    uint64_t subject; /* the frame of the next result */
    uint64_t taken;
    bool ended;
    size_t window;
    struct frame *ring; /* of window + 1 */
};

void motion_work_free(struct motion_work *work)
{
    block_free(&work->scratch);
    block_free(&work->spent);
    auto_motion_free(&work->automatic);
}

/* The most frames from the first to the last that a result depends on. */
static uint64_t longest_window(const struct motion_options *options)
{
    if (options->mode == MOTION_CENTERED)
        return options->window > 0 ? size_round_up(options->window, 2) : CENTERED_WINDOW;
    if (options->mode == MOTION_BACKGROUND)
        return options->window > 0 ? options->window : BACKGROUND_WINDOW;
    return motion_other_frames(options->mode);
}

/* The last result of a camera that ends early needs a whole window before it, and is written with
 * those of the others, half a window later. */
uint64_t motion_lead_in(const struct motion_options *options)
{
    uint64_t window = longest_window(options);

    return options->mode == MOTION_CENTERED ? window + window / 2 : window;
}

uint64_t motion_delay(const struct motion_options *options)
{
    return options->mode == MOTION_CENTERED ? longest_window(options)
                                            : options->mode == MOTION_THREE;
}

struct motion_camera *motion_camera_new(struct motion_work *work, const struct luma *mask)
{
    struct motion_camera *camera = allocate(1, sizeof *camera);

    if (camera)
        *camera = (struct motion_camera){work, mask, .ended = true};
    return camera;
}

static void drop_plan(struct motion_camera *camera)
{
    op_plan_free(camera->plan);
    camera->plan = NULL;
}

static int free_frame(void *context, size_t index, unsigned worker)
{
    struct frame *ring = context;

    (void)worker;
    block_free(&ring[index].luma.pixels);
    tags_free(&ring[index].tags);
    return 0;
}

void motion_camera_free(struct motion_camera *camera)
{
    if (!camera)
        return;
    drop_plan(camera);
    for (size_t i = 0; camera->ring && i <= camera->window; i++)
        free_frame(camera->ring, i, 0);
    free(camera->ring);
    free(camera);
}

static struct frame *frame_at(const struct motion_camera *camera, uint64_t index)
{
    return &camera->ring[index % (camera->window + 1)];
}

static int make_ring(struct motion_camera *camera, const struct image *image)
{
    const struct motion_options *options = &camera->work->options;
    size_t fitting = WINDOW_MEMORY / dtype_size(luma_dtype(image)) / image->width / image->height;

    camera->image = *image;
    camera->window = longest_window(options);
    if (options->mode == MOTION_CENTERED && options->window == 0)
        camera->window = size_round_down(
            size_clamp(fitting, LEAST_CENTERED_WINDOW + 1, camera->window + 1) - 1, 2);
    camera->ring = allocate(camera->window + 1, sizeof *camera->ring);
    return camera->ring ? 0 : -1;
}

static int check_image(const struct motion_camera *camera, const struct image *image)
{
    const struct image *first = &camera->image;
    const struct luma *mask = camera->mask;

    if (mask && (mask->width != image->width || mask->height != image->height))
        return fail("found frames of %zux%zu, expected the %zux%zu of this camera's mask",
                    image->width, image->height, mask->width, mask->height);
    if (image->width != first->width || image->height != first->height ||
        image->dtype != first->dtype || image->pixfmt->depth != first->pixfmt->depth)
        return fail("found a frame of %zux%zu %s %s, expected %zux%zu %s %s like the camera's "
                    "others",
                    image->width, image->height, dtype_name(image->dtype), image->pixfmt->name,
                    first->width, first->height, dtype_name(first->dtype), first->pixfmt->name);
    return 0;
}

/* A mapping counts as memory in use, so the next job unmaps it. */
static void retire_oldest(struct motion_camera *camera)
{
    struct block *oldest = &frame_at(camera, camera->taken)->luma.pixels;
    struct block held = *oldest;

    if (camera->taken <= camera->window)
        return;
    *oldest = camera->work->spent;
    camera->work->spent = held;
}

static const uint8_t *mask_of(const struct motion_camera *camera)
{
    return camera->mask ? camera->mask->pixels.data : NULL;
}

int motion_camera_take(struct motion_camera *camera, struct source *in)
{
    struct motion_work *work = camera->work;
    bool is_centered = work->options.mode == MOTION_CENTERED;
    struct image image;

    if (luma_describe(in, &image) < 0 || (!camera->ring && make_ring(camera, &image) < 0) ||
        check_image(camera, &image) < 0)
        return -1;
    if (camera->ended) {
        camera->begin = camera->taken;
        camera->subject = camera->taken + !is_centered;
        camera->ended = false;
    }
    if (is_centered)
        retire_oldest(camera);

    struct frame *frame = frame_at(camera, camera->taken);
    if (tags_copy(&frame->tags, &in->record.tags) < 0 ||
        luma_read(&frame->luma, in, &image, engine_host(work->engine), &work->scratch) < 0)
        return -1;
    if (is_centered || work->options.threshold == MOTION_AUTO_THRESHOLD)
        brightness_measure(&frame->brightness, &frame->luma, mask_of(camera));
    camera->taken++;
    return 0;
}

/* Of two frames neither can be called the background, so they give their difference, once. */
void motion_camera_end(struct motion_camera *camera)
{
    if (camera->subject == camera->begin && camera->taken - camera->begin <= 2)
        camera->subject++;
    camera->ended = true;
}

const struct tags *motion_camera_pending(const struct motion_camera *camera)
{
    return camera->subject < camera->taken ? &frame_at(camera, camera->subject)->tags : NULL;
}

bool motion_camera_is_ready(const struct motion_camera *camera)
{
    enum motion_mode mode = camera->work->options.mode;

    if (mode != MOTION_CENTERED || camera->ended)
        return camera->subject + (mode == MOTION_THREE) < camera->taken;
    return camera->subject + camera->window / 2 < camera->taken &&
           camera->begin + camera->window < camera->taken;
}

static int prepare_plan(struct motion_camera *camera, const struct luma *luma)
{
    struct engine *engine = camera->work->engine;
    const struct motion_problem problem = {camera->work->options.mode, luma->dtype,
                                           luma->width * luma->height, camera->window};
    const struct work work = {&motion_operation, {&problem}, image_size(&camera->image)};

    if (camera->plan && !engine_reconsider(engine, &work, &camera->choice))
        return 0;
    drop_plan(camera);
    if (engine_choose_for(engine, &work, "motion", &camera->choice) < 0)
        return -1;
    camera->plan = op_plan_new(&motion_operation, camera->choice.device, &problem);
    return camera->plan ? 0 : -1;
}

/* The frame that is other number `which` of the next result. Its window ends at the newest. */
static uint64_t choose_other(const struct motion_camera *camera, enum motion_mode mode,
                             size_t which)
{
    uint64_t last = camera->taken - 1;
    uint64_t span = size_min(last - camera->begin, camera->window);

    if (mode == MOTION_THREE && which == 0)
        return last;
    if (mode == MOTION_BACKGROUND)
        return last - size_div_up((which + 1) * span, MOTION_MEDIAN_OF);
    if (mode != MOTION_CENTERED || span == 1)
        return last - span;

    /* Four lie near the ends, which a slow object reaches last. They begin at the end that is
     * farther from the subject. */
    const uint64_t eighth = (span + 5) / 8;
    const uint64_t distances[MOTION_MEDIAN_OF] = {0, eighth, (span + 1) / 2, span - eighth, span};
    uint64_t distance = distances[which];
    return 2 * (last - camera->subject) > span ? last - distance : last - span + distance;
}

static struct motion_exposure exposure_of(const struct motion_camera *camera, uint64_t other)
{
    const struct frame *subject = frame_at(camera, camera->subject);

    if (camera->work->options.mode != MOTION_CENTERED || other == camera->subject)
        return (struct motion_exposure){0};
    return exposure_between(&subject->brightness, &frame_at(camera, other)->brightness,
                            subject->luma.dtype);
}

static void compare_with(const struct motion_camera *camera, uint64_t other, size_t which,
                         struct motion_job *job)
{
    job->others[which] = frame_at(camera, other)->luma.pixels.data;
    job->other_serials[which] = other + 1;
    job->exposures[which] = exposure_of(camera, other);
}

/* The nearest frame on one side of a frame that is no copy of it, or that frame if there is none.
 */
static uint64_t find_neighbour(const struct motion_camera *camera, uint64_t from, bool is_later)
{
    const struct brightness *own = &frame_at(camera, from)->brightness;
    uint64_t first = camera->taken - size_min(camera->taken - camera->begin, camera->window + 1);

    for (uint64_t at = from; is_later ? at + 1 < camera->taken : at > first;) {
        at = is_later ? at + 1 : at - 1;
        if (memcmp(own->spots, frame_at(camera, at)->brightness.spots,
                   own->count * sizeof *own->spots) != 0)
            return at;
    }
    return from;
}

/* Compares the subject with its two neighbours; at an end, with two on one side. */
static void compare_with_neighbours(const struct motion_camera *camera, struct motion_job *job)
{
    uint64_t before = find_neighbour(camera, camera->subject, false);
    uint64_t after = find_neighbour(camera, camera->subject, true);

    compare_with(camera, before != camera->subject ? before : find_neighbour(camera, after, true),
                 0, job);
    compare_with(camera, after != camera->subject ? after : find_neighbour(camera, before, false),
                 1, job);

    /* Only MOTION_CENTERED corrects exposure, and the median of these is the second. */
    for (size_t i = 2; i < MOTION_MEDIAN_OF; i++) {
        job->others[i] = job->others[1];
        job->exposures[i] = job->exposures[1];
    }
    if (job->exposures[0].gain == 0 && job->exposures[1].gain == 0)
        job->mode = MOTION_THREE;
}

static int describe_result(struct record *record, const struct frame *subject)
{
    const struct image image = {
        .pixfmt = pixfmt_packed(1),
        .dtype = subject->luma.dtype,
        .width = subject->luma.width,
        .height = subject->luma.height,
    };

    record->sparse = true;
    if (tags_copy(&record->tags, &subject->tags) < 0)
        return -1;
    tags_remove(&record->tags, "noise");
    image_drop_colors(&record->tags);
    return image_to_record(&image, record);
}

static int find_motion(struct motion_camera *camera, struct motion_image *result)
{
    struct motion_work *work = camera->work;
    const struct frame *subject = frame_at(camera, camera->subject);
    struct motion_job job = {
        .mode = work->options.mode,
        .dtype = subject->luma.dtype,
        .now = subject->luma.pixels.data,
        .mask = mask_of(camera),
        .threshold = work->options.threshold,
        .now_serial = camera->subject + 1,
        .mask_serial = 1,
    };

    for (size_t i = 0; i < motion_other_frames(job.mode); i++)
        compare_with(camera, choose_other(camera, job.mode, i), i, &job);

    struct motion_request request = {job, &work->spent, &result->runs};
    if (job.threshold != MOTION_AUTO_THRESHOLD)
        return op_plan_run(camera->plan, &request, 0);

    struct auto_motion_input input = {engine_host(work->engine),
                                      camera->plan,
                                      &subject->luma,
                                      subject->brightness.level,
                                      camera->taken - camera->begin <=
                                          size_min(camera->window, BRIEF_CLIP),
                                      job,
                                      work->options.whole_bodies};
    if (job.mode == MOTION_CENTERED)
        compare_with_neighbours(camera, &input.for_bodies);
    if (auto_motion_run(&work->automatic, &input, &request) < 0)
        return -1;
    return tags_set(&result->record.tags, "noise", TAG_REALS, &request.frames.threshold,
                    sizeof(double));
}

int motion_camera_fetch(struct motion_camera *camera, struct motion_image *result)
{
    const struct frame *subject = frame_at(camera, camera->subject);

    result->stamp = frame_stamp_of(&subject->tags);
    if (prepare_plan(camera, &subject->luma) < 0 || describe_result(&result->record, subject) < 0 ||
        find_motion(camera, result) < 0)
        return -1;
    camera->subject++;
    if (camera->work->options.mode != MOTION_CENTERED)
        retire_oldest(camera);
    return 0;
}
