/* A box of the result is sent the box that it reads, which shrinks along each axis in turn. Where
 * memory is short, an axis's taps are added a few at a time, in the same order. Where the boxes
 * would then be mostly margin, the job goes to the device and back for each axis. */
#include "op/blur/gpu.h"

/* A display's driver may end a kernel that runs for long. */
enum {
    MOST_TAPS = 16384
};

_Static_assert(MOST_TAPS <= BLUR_MOST_TURNS, "lavapipe would cut the sums short");

/* A tile's extents are its outputs along each axis, then the taps of a launch along each. */
enum {
    OUTPUTS = 0,
    TAPS = GPU_BLUR_AXES
};

enum {
    PART_BOXES, /* the input of each pass, and the result */
    PART_WEIGHTS = PART_BOXES + GPU_BLUR_AXES + 1,
    PART_SCALES,
};

struct box {
    struct span sides[GPU_BLUR_AXES];
};

/* One trip to the device: some passes, from a ring of planes as in struct gaussian_job. */
struct work {
    const struct gpu_blur *blur;
    struct buffer *between;
    struct box whole;
    const unsigned char *ring;
    size_t ring_planes;
    unsigned char *out;
    struct span passes;
    struct gpu_queue *queue;
    struct gpu_tile tile;
};

static size_t pixel_size(const struct gaussian *gaussian)
{
    return gaussian->problem.channels * dtype_size(gaussian->problem.dtype);
}

/* With one line to a plane, as in an image, the second pass would only multiply by 1. */
static bool is_skipped(const struct gaussian *gaussian, unsigned axis)
{
    return axis == 1 && gaussian->axes[1].length == 1;
}

static void tile_sizes(const void *context, const size_t *extents, size_t *sizes)
{
    const struct work *work = context;
    const struct gpu_blur *blur = work->blur;
    size_t end = work->passes.first + work->passes.count;
    const struct gaussian *gaussian = blur->gaussian;

    for (unsigned done = 0; done <= GPU_BLUR_AXES; done++) {
        bool is_used = done == end ||
                       (done >= work->passes.first && done < end && !is_skipped(gaussian, done));
        size_t size = is_used ? pixel_size(gaussian) : 0;

        for (unsigned axis = 0; axis < GPU_BLUR_AXES; axis++)
            size *= size_min(extents[OUTPUTS + axis] + (axis < done ? 0 : extents[TAPS + axis] - 1),
                             gaussian->axes[axis].length);
        sizes[PART_BOXES + done] = size;
    }
    sizes[PART_WEIGHTS] = 0;
    sizes[PART_SCALES] = 0;
    for (unsigned axis = 0; axis < GPU_BLUR_AXES; axis++) {
        size_t scales = size_min(extents[OUTPUTS + axis], 2 * gaussian->axes[axis].radius + 1);

        sizes[PART_WEIGHTS] =
            size_max(sizes[PART_WEIGHTS], gpu_blur_scratch(blur, axis, extents[TAPS + axis]));
        sizes[PART_SCALES] = size_max(sizes[PART_SCALES], gpu_blur_scratch(blur, axis, scales));
    }
}

/* The first of the windows that make up a box, among the lines of some planes. It takes in as many
 * of the planes as it can, and sets `planes` to that number. */
static struct gpu_window window_of(const struct gaussian *gaussian, struct box box, size_t *planes)
{
    size_t lines = gaussian->axes[1].length;

    *planes = box.sides[1].count == lines ? box.sides[0].count : 1;
    return (struct gpu_window){
        {box.sides[0].first * lines + box.sides[1].first, *planes * box.sides[1].count},
        box.sides[2],
        gaussian->axes[2].length,
        pixel_size(gaussian)};
}

static size_t plane_size(const struct gaussian *gaussian, struct box box)
{
    return box.sides[1].count * box.sides[2].count * pixel_size(gaussian);
}

static void send_box(const struct work *work, struct box box, struct gpu_region to)
{
    const struct gaussian *gaussian = work->blur->gaussian;
    struct span all = box.sides[0];

    for (size_t done = 0, planes; done < all.count; done += planes) {
        size_t place = (all.first + done) % work->ring_planes;

        box.sides[0] = (struct span){place, size_min(all.count - done, work->ring_planes - place)};
        gpu_write_window(work->queue, gpu_after(to, done * plane_size(gaussian, box)), work->ring,
                         window_of(gaussian, box, &planes));
    }
}

static void fetch_box(const struct work *work, struct box box, struct gpu_region from)
{
    const struct gaussian *gaussian = work->blur->gaussian;
    struct span all = box.sides[0];

    for (size_t done = 0, planes; done < all.count; done += planes) {
        box.sides[0] =
            (struct span){all.first - work->whole.sides[0].first + done, all.count - done};
        gpu_read_window(work->queue, gpu_after(from, done * plane_size(gaussian, box)), work->out,
                        window_of(gaussian, box, &planes));
    }
}

/* Those that lie inside the axis for any of these places. */
static struct span taps_used(const struct gaussian_axis *axis, struct span places)
{
    size_t first = axis->radius - size_min(axis->radius, places.first + places.count - 1);
    size_t end = axis->radius + size_min(axis->radius + 1, axis->length - places.first);

    return (struct span){first, end - first};
}

static struct span reach_of(const struct gaussian_axis *axis, struct span places, struct span taps)
{
    size_t start = places.first + taps.first;
    size_t first = start - size_min(start, axis->radius);
    size_t end = start + places.count + taps.count - 1 - axis->radius;

    return (struct span){first, size_min(end, axis->length) - first};
}

/* From the input of this axis's pass to `to`, where the sums for `box` are. */
static void add_taps(const struct work *work, unsigned index, struct box box, struct span taps,
                     struct gpu_region to)
{
    const struct gaussian *gaussian = work->blur->gaussian;
    const struct gaussian_axis *axis = &gaussian->axes[index];
    const struct gpu_region *parts = work->tile.parts;
    struct span places = box.sides[index];
    struct span all = taps_used(axis, places);
    blur_dense_arguments job = {
        .axis = gpu_blur_axis(axis),
        .inner = (uint)gaussian->problem.channels,
        .inputs = (uint)reach_of(axis, places, taps).count,
        .outputs = (uint)places.count,
        .before = (uint)size_min(places.first, axis->radius),
        .after = (uint)size_min(axis->length - places.first - places.count, axis->radius),
        .taps = (uint)taps.count,
        .missing = (uint)(axis->radius - size_min(axis->radius, places.first + taps.first)),
        .is_first = taps.first == all.first,
        .is_last = taps.first + taps.count == all.first + all.count,
    };
    uint low = blur_scale_index(job.axis, job.before, job.after + job.outputs - 1);
    uint high = blur_scale_index(job.axis, job.before + job.outputs - 1, job.after);
    struct gpu_table_part weights =
        gpu_blur_get(work->blur, index, GPU_BLUR_WEIGHTS, taps, work->queue, parts[PART_WEIGHTS]);
    struct gpu_table_part scales =
        gpu_blur_get(work->blur, index, GPU_BLUR_SCALES, (struct span){low, high + 1 - low},
                     work->queue, parts[PART_SCALES]);
    size_t size = box.sides[0].count * plane_size(gaussian, box);

    job.weights = weights.start;
    job.scales = scales.start - low;
    for (unsigned later = index + 1; later < GPU_BLUR_AXES; later++)
        job.inner *= (uint)box.sides[later].count;
    gpu_launch(work->queue,
               &(struct gpu_launch){gaussian->problem.dtype == DTYPE_F32 ? "blur_dense_f32"
                                                                         : "blur_dense_f64",
                                    size / dtype_size(gaussian->problem.dtype),
                                    &job,
                                    sizeof job,
                                    {parts[PART_BOXES + index], to, weights.region, scales.region},
                                    taps.count});
}

/* Puts into `to` a box of the array that has been blurred along its first `passes` axes. */
static void make_box(const struct work *work, unsigned passes, struct box box, struct gpu_region to)
{
    const struct gaussian *gaussian = work->blur->gaussian;

    if (passes == work->passes.first) {
        send_box(work, box, to);
        return;
    }

    unsigned index = is_skipped(gaussian, passes - 1) ? passes - 2 : passes - 1;
    const struct gaussian_axis *axis = &gaussian->axes[index];
    struct span all = taps_used(axis, box.sides[index]);
    for (struct span taps = {0}; gpu_next_part(&taps, all, work->tile.extents[TAPS + index]);) {
        struct box inputs = box;

        inputs.sides[index] = reach_of(axis, box.sides[index], taps);
        make_box(work, index, inputs, work->tile.parts[PART_BOXES + index]);
        add_taps(work, index, box, taps, to);
    }
}

/* Also sets the passes. Returns about how many bytes will be sent. */
static double fit_tile(struct work *work, struct span passes, size_t room)
{
    const struct gaussian *gaussian = work->blur->gaussian;
    size_t *extents = work->tile.extents;
    size_t all[GPU_TILE_EXTENTS];
    double boxes = 1;

    work->passes = passes;
    for (unsigned axis = 0; axis < GPU_BLUR_AXES; axis++) {
        bool is_blurred = axis >= passes.first && axis < passes.first + passes.count;

        all[OUTPUTS + axis] = work->whole.sides[axis].count;
        all[TAPS + axis] = is_blurred ? 2 * gaussian->axes[axis].radius + 1 : 1;
        extents[OUTPUTS + axis] = all[OUTPUTS + axis];
        extents[TAPS + axis] = size_min(all[TAPS + axis], MOST_TAPS);
    }
    gpu_tile_fit(&work->tile, work->queue, room, tile_sizes, work);
    for (size_t i = 0; i < GPU_TILE_EXTENTS; i++)
        boxes *= (double)size_div_up(all[i], extents[i]);
    return boxes * (double)work->tile.parts[PART_BOXES + passes.first].size;
}

static void make_boxes(const struct work *work)
{
    const struct span *whole = work->whole.sides;
    const size_t *extents = work->tile.extents;
    unsigned end = (unsigned)(work->passes.first + work->passes.count);
    struct gpu_region result = work->tile.parts[PART_BOXES + end];
    struct box box = {0};

    while (gpu_next_part(&box.sides[0], whole[0], extents[OUTPUTS])) {
        while (gpu_next_part(&box.sides[1], whole[1], extents[OUTPUTS + 1])) {
            while (gpu_next_part(&box.sides[2], whole[2], extents[OUTPUTS + 2])) {
                make_box(work, end, box, result);
                fetch_box(work, box, result);
            }
        }
    }
}

/* The passes write alternately to the result and to the workspace, so that the last ends in the
 * result.
 */
static int blur_axis_by_axis(struct work work, size_t room)
{
    const struct gaussian *gaussian = work.blur->gaussian;
    size_t planes = work.whole.sides[0].count;

    if (buffer_prepare(work.between, planes, gaussian->plane_size) < 0)
        return -1;

    unsigned char *targets[] = {is_skipped(gaussian, 1) ? work.between->data : work.out,
                                work.between->data, work.out};
    for (unsigned axis = 0; axis < GPU_BLUR_AXES; axis++) {
        if (is_skipped(gaussian, axis))
            continue;
        work.out = targets[axis];
        fit_tile(&work, (struct span){axis, 1}, room);
        make_boxes(&work);
        if (gpu_finish(work.queue) < 0)
            return -1;
        work.ring = work.out;
        work.ring_planes = planes;
        work.whole.sides[0].first = 0;
    }
    return 0;
}

static int attempt(void *context, struct gpu_queue *queue, size_t room)
{
    struct work *work = context;
    const struct gaussian *gaussian = work->blur->gaussian;
    size_t least =
        gaussian_reach(&gaussian->axes[0], work->whole.sides[0]).count * gaussian->plane_size;

    work->queue = queue;
    if (fit_tile(work, (struct span){0, GPU_BLUR_AXES}, room) > (double)(GPU_BLUR_AXES * least))
        return blur_axis_by_axis(*work, room);
    make_boxes(work);
    return 0;
}

int gpu_blur_dense(struct gpu_blur *blur, const struct gaussian_job *job, unsigned index)
{
    const struct gaussian_axis *axes = blur->gaussian->axes;
    struct gpu_queue *queue = gpu_queue_of(blur->plan.device, index);
    struct work work = {
        .blur = blur,
        .between = &blur->workspaces[index].values,
        .whole = {{job->planes, {0, axes[1].length}, {0, axes[2].length}}},
        .ring = job->ring,
        .ring_planes = job->ring_planes,
        .out = job->out,
    };

    return gpu_blur_use(blur, queue) < 0 ? -1 : gpu_in_tiles(queue, attempt, &work);
}
