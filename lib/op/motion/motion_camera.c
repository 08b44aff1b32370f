#include "op/motion/motion_camera.h"

#include <stdlib.h>

#include "op/motion/motion_noise.h"

struct frame {
    struct luma luma;
    struct tags tags;
};

struct motion_camera {
    struct motion_work *work;
    const struct luma *mask;
    struct image image; /* of its first frame */
    struct choice choice;
    struct op_plan *plan;
    uint64_t taken;
    size_t capacity;
    struct frame ring[];
};

uint64_t motion_depth(const struct motion_options *options)
{
    if (options->mode == MOTION_BACKGROUND)
        return options->window;
    return options->mode == MOTION_THREE ? 2 : 1;
}

struct motion_camera *motion_camera_new(struct motion_work *work, const struct luma *mask)
{
    size_t capacity = motion_depth(&work->options) + 1;
    struct motion_camera *camera = allocate(1, sizeof *camera + capacity * sizeof camera->ring[0]);

    if (!camera)
        return NULL;
    camera->work = work;
    camera->mask = mask;
    camera->capacity = capacity;
    return camera;
}

static void drop_plan(struct motion_camera *camera)
{
    op_plan_free(camera->plan);
    camera->plan = NULL;
}

void motion_camera_free(struct motion_camera *camera)
{
    if (!camera)
        return;
    drop_plan(camera);
    for (size_t i = 0; i < camera->capacity; i++) {
        block_free(&camera->ring[i].luma.pixels);
        tags_free(&camera->ring[i].tags);
    }
    free(camera);
}

uint64_t motion_camera_frames(const struct motion_camera *camera)
{
    return camera->taken;
}

/* Age 0 is the newest. */
static struct frame *frame_aged(struct motion_camera *camera, uint64_t age)
{
    return &camera->ring[(camera->taken - 1 - age) % camera->capacity];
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

static int prepare_plan(struct motion_camera *camera, const struct luma *luma)
{
    struct engine *engine = camera->work->engine;
    const struct motion_problem problem = {camera->work->options.mode, luma->dtype,
                                           luma->width * luma->height, camera->capacity - 1};
    const struct work work = {&motion_operation, {&problem}, image_size(&camera->image)};

    if (camera->plan && !engine_reconsider(engine, &work, &camera->choice))
        return 0;
    drop_plan(camera);
    if (engine_choose_for(engine, &work, "motion", &camera->choice) < 0)
        return -1;
    camera->plan = op_plan_new(&motion_operation, camera->choice.device, &problem);
    return camera->plan ? 0 : -1;
}

static void compare_with(struct motion_camera *camera, uint64_t age, size_t other,
                         struct motion_job *job)
{
    job->others[other] = frame_aged(camera, age)->luma.pixels.data;
    job->other_serials[other] = camera->taken - age;
}

/* Returns the frame that the result belongs to. */
static const struct frame *choose_images(struct motion_camera *camera, struct motion_job *job)
{
    const struct frame *subject = frame_aged(camera, job->mode == MOTION_THREE);
    uint64_t span = size_min(camera->taken, camera->capacity) - 1;

    job->now = subject->luma.pixels.data;
    job->now_serial = camera->taken - (job->mode == MOTION_THREE);
    compare_with(camera, job->mode == MOTION_DIFF, 0, job);
    compare_with(camera, span, 1, job);
    for (size_t i = 0; job->mode == MOTION_BACKGROUND && i < MOTION_MEDIAN_OF; i++)
        compare_with(camera, size_div_up((i + 1) * span, MOTION_MEDIAN_OF), i, job);
    return subject;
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

static int find_motion(struct motion_camera *camera)
{
    struct motion_work *work = camera->work;
    struct motion_job job = {
        .mode = work->options.mode,
        .dtype = frame_aged(camera, 0)->luma.dtype,
        .mask = camera->mask ? camera->mask->pixels.data : NULL,
        .threshold = work->options.threshold,
        .mask_serial = 1,
    };
    const struct frame *subject = choose_images(camera, &job);

    if (prepare_plan(camera, &subject->luma) < 0 || describe_result(&work->record, subject) < 0)
        return -1;
    if (job.threshold == MOTION_AUTO_THRESHOLD &&
        (motion_noise_level(engine_host(work->engine), &job, &subject->luma, &job.threshold) < 0 ||
         tags_set(&work->record.tags, "noise", TAG_REALS, &job.threshold, sizeof(double)) < 0))
        return -1;
    return op_plan_run(camera->plan, &(struct motion_request){job, &work->spent, &work->runs}, 0);
}

static void swap_blocks(struct block *a, struct block *b)
{
    struct block held = *a;

    *a = *b;
    *b = held;
}

int motion_camera_take(struct motion_camera *camera, struct source *in, bool *ready)
{
    struct motion_work *work = camera->work;
    struct frame *frame = &camera->ring[camera->taken % camera->capacity];
    struct image image;

    if (luma_describe(in, &image) < 0)
        return -1;
    if (camera->taken == 0)
        camera->image = image;
    if (check_image(camera, &image) < 0 || tags_copy(&frame->tags, &in->record.tags) < 0 ||
        luma_read(&frame->luma, in, &image, engine_host(work->engine), &work->scratch) < 0)
        return -1;
    camera->taken++;
    *ready = camera->taken > (work->options.mode == MOTION_THREE ? 2 : 1);
    if (*ready && find_motion(camera) < 0)
        return -1;
    /* The oldest is no longer needed. A mapping counts as memory in use, so the next job unmaps it.
     */
    if (*ready && camera->taken >= camera->capacity)
        swap_blocks(&work->spent, &frame_aged(camera, camera->capacity - 1)->luma.pixels);
    return 0;
}
