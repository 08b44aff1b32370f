/* Pixel formats on a GPU. A tile is sent its pixels with a margin for the stencils, and a launch
 * makes each plane of its result. */
#include <stdlib.h>

#include "device/gpu/gpu_table.h"
#include "kernels/color/gpu/color_mix.h"
#include "kernels/color/gpu/color_paint.h"
#include "op/color/operation.h"

_Static_assert(COLOR_COMPONENTS == RECOLOR_COMPONENTS && COLOR_FIXED_CENTRE == FIXED_CENTRE &&
                   COLOR_FIXED_FRACTION == FIXED_FRACTION,
               "the kernel must work as ref does");

enum {
    X,
    Y
};

enum {
    GRIDS = 2,
    MIXES_WORDS = RECOLOR_COMPONENTS * COLOR_MIX_WORDS, /* in the table; any palette follows */
};

enum {
    PART_GRIDS, /* one for each */
    PART_OUT = PART_GRIDS + GRIDS,
    PART_VALUES, /* this and the next are for a colour map */
    PART_BOUNDS,
    PART_TABLE,
};

struct gpu_plan {
    struct op_plan plan;
    struct conversion conversion;
    struct gpu_table *table;
    size_t table_words;
    struct buffer converted[GPU_MAX_QUEUES];
};

/* A job on one queue, and its current tile. */
struct work {
    const struct gpu_plan *plan;
    const struct recolor_job *job;
    struct buffer *converted;
    double bounds[COLOR_PALETTE]; /* for a colour map */
    struct gpu_queue *queue;
    struct gpu_tile tile;
    struct gpu_table_part table;
    struct span pixels[2];
    struct span inputs[GRIDS][2];
};

static unsigned features(const void *problem)
{
    return ((const struct recolor_problem *)problem)->colormap ? FEATURE_F64 : 0;
}

static void fill_mixes(uint32_t *words, const struct conversion *conversion)
{
    for (unsigned i = 0; i < conversion->components; i++, words += COLOR_MIX_WORDS) {
        const struct sum *mix = &conversion->mixes[i];

        for (unsigned term = 0; term < mix->terms; term++)
            words[mix->sources[term]] = conversion->fixed_point ? (uint32_t)mix->fixed_weights[term]
                                                                : float_bits(mix->weights[term]);
        words[COLOR_COMPONENTS] =
            conversion->fixed_point ? (uint32_t)mix->fixed_bias : float_bits(mix->bias);
    }
}

static void fill_palette(uint32_t *words, enum colormap colormap)
{
    uint8_t ramp[COLOR_PALETTE];

    for (size_t i = 0; i < COLOR_PALETTE; i++)
        ramp[i] = (uint8_t)i;
    colormap_paint(ISA_PORTABLE, colormap, (struct limits){0, COLOR_PALETTE}, (uint8_t *)words,
                   DTYPE_U8, ramp, COLOR_PALETTE);
}

static bool is_reversed(struct limits limits)
{
    return limits.low > limits.high;
}

/* The doubles in ascending order, from -infinity at 0. All beyond the last are +infinity. */
static double nth_double(uint64_t n)
{
    const uint64_t zero = 0x7ff0000000000000; /* the bits of infinity, too */
    uint64_t bits = n < zero ? zero - n : size_min(n - zero, zero);
    double size = double_from_bits((uint)bits, (uint)(bits >> 32));

    return n < zero ? -size : size;
}

/* For color_paint: each is found bit by bit, by ref's grey, which is a colour's number. */
static void find_bounds(double bounds[COLOR_PALETTE], struct limits limits, enum isa isa)
{
    uint64_t found[COLOR_PALETTE] = {0};
    double sign = is_reversed(limits) ? -1 : 1;

    for (uint64_t bit = (uint64_t)1 << 63; bit > 0; bit >>= 1) {
        double trials[COLOR_PALETTE];
        uint8_t rgba[COLOR_PALETTE * 4];

        for (size_t i = 0; i < COLOR_PALETTE; i++)
            trials[i] = sign * nth_double(found[i] | bit);
        colormap_paint(isa, COLORMAP_GRAY, limits, rgba, DTYPE_F64, trials, COLOR_PALETTE);
        for (size_t i = 0; i < COLOR_PALETTE; i++)
            found[i] |= rgba[4 * i] < i ? bit : 0;
    }
    for (size_t i = 0; i < COLOR_PALETTE; i++)
        bounds[i] = nth_double(found[i]);
}

static void release(struct op_plan *plan)
{
    struct gpu_plan *gpu = (struct gpu_plan *)plan;

    gpu_table_free(gpu->table);
    for (size_t i = 0; i < GPU_MAX_QUEUES; i++)
        buffer_free(&gpu->converted[i]);
}

static int init(struct op_plan *plan)
{
    struct gpu_plan *gpu = (struct gpu_plan *)plan;
    const struct recolor_problem *problem = plan->problem;

    gpu->table_words = MIXES_WORDS + (problem->colormap ? COLOR_PALETTE : 0);
    gpu->table = gpu_table_new(plan->device, 1, gpu->table_words);
    if (!gpu->table)
        return -1;
    conversion_init(&gpu->conversion, problem);
    fill_mixes(gpu_table_row(gpu->table, 0), &gpu->conversion);
    if (problem->colormap)
        fill_palette(gpu_table_row(gpu->table, 0) + MIXES_WORDS, problem->colormap);
    return 0;
}

/* The type in which the input crosses the bus: one that the kernels read, and that loses nothing
 * which ref would keep. */
static enum dtype sent_dtype(const struct conversion *conversion)
{
    enum dtype own = conversion->problem.in.dtype;

    if (!conversion->problem.colormap)
        return conversion->in.dtype;
    if (own == DTYPE_U8 || own == DTYPE_U16 || own == DTYPE_F32)
        return own;
    return dtype_size(own) < sizeof(float) ? DTYPE_F32 : DTYPE_F64;
}

/* How many components a grid of the input has, or 0 if these of the output use none of them. */
static unsigned components_used(const struct conversion *conversion, unsigned grid,
                                struct span outputs)
{
    for (size_t i = outputs.first; i < outputs.first + outputs.count; i++) {
        const struct sum *mix = &conversion->mixes[i];

        for (unsigned term = 0; term < mix->terms; term++) {
            if (place_of(&conversion->in, mix->sources[term]).grid == grid)
                return grid == 0 ? conversion->in.channels : 2;
        }
    }
    return 0;
}

static unsigned components_sent(const struct conversion *conversion, unsigned grid)
{
    return components_used(conversion, grid, (struct span){0, conversion->components});
}

/* The places of a grid that go with some pixels. */
static struct span on_grid(struct span pixels, unsigned shift)
{
    size_t first = pixels.first >> shift;

    return (struct span){first, size_div_up(pixels.first + pixels.count, 1U << shift) - first};
}

static struct span with_margin(struct span places, size_t length)
{
    size_t first = places.first - (places.first > 0);

    return (struct span){first, size_min(places.first + places.count + 1, length) - first};
}

static void tile_sizes(const void *context, const size_t *extents, size_t *sizes)
{
    const struct gpu_plan *plan = context;
    const struct conversion *conversion = &plan->conversion;
    const struct pixel_layout *out = &conversion->problem.out;
    size_t pixels[GRIDS];

    /* A margin at either end, and pixels that begin in the middle of a sample of chroma. */
    for (unsigned grid = 0; grid < GRIDS; grid++) {
        pixels[grid] = size_min((extents[X] >> grid * conversion->in.shift_x) + 4,
                                conversion->in_grids[grid].width) *
                       size_min((extents[Y] >> grid * conversion->in.shift_y) + 4,
                                conversion->in_grids[grid].height);
        sizes[PART_GRIDS + grid] =
            pixels[grid] * components_sent(conversion, grid) * dtype_size(conversion->in.dtype);
    }
    sizes[PART_OUT] = size_round_up(extents[X], 2) * size_round_up(extents[Y], 2) * out->channels *
                      dtype_size(out->dtype);
    sizes[PART_VALUES] =
        conversion->problem.colormap ? pixels[0] * dtype_size(sent_dtype(conversion)) : 0;
    sizes[PART_BOUNDS] = conversion->problem.colormap ? COLOR_PALETTE * sizeof(double) : 0;
    sizes[PART_TABLE] = gpu_table_scratch(plan->table, 1, plan->table_words);
}

/* Chroma's second plane follows its first. */
static int send_plane(const struct work *work, unsigned plane, struct gpu_region to)
{
    const struct conversion *conversion = &work->plan->conversion;
    const struct pixel_layout *in = &conversion->problem.in;
    struct place place = place_of(in, plane);
    const struct span *inputs = work->inputs[place.grid];
    size_t stride = conversion->in_grids[place.grid].width * place.channels;
    size_t first = (inputs[Y].first - work->job->top) * stride + inputs[X].first * place.channels;
    struct gpu_lines lines = {(const char *)work->job->in[plane] + first * dtype_size(in->dtype),
                              in->dtype, stride, inputs[Y].count, inputs[X].count * place.channels};
    size_t size = lines.count * lines.length * dtype_size(sent_dtype(conversion));

    return gpu_write_lines(work->queue, gpu_after(to, plane == 2 ? size : 0),
                           sent_dtype(conversion), lines.length, lines,
                           work->plan->plan.device->host.isa, work->converted);
}

static void paint(const struct work *work)
{
    const struct gpu_region *parts = work->tile.parts;
    color_paint_arguments arguments = {
        .bits = (uint)(8 * dtype_size(sent_dtype(&work->plan->conversion))),
        .palette = work->table.start + MIXES_WORDS,
        .is_reversed = is_reversed(work->job->limits),
    };

    gpu_write(work->queue, parts[PART_BOUNDS], work->bounds);
    gpu_launch(work->queue,
               &(struct gpu_launch){"color_paint",
                                    work->inputs[0][X].count * work->inputs[0][Y].count,
                                    &arguments,
                                    sizeof arguments,
                                    {parts[PART_VALUES], parts[PART_GRIDS], work->table.region,
                                     parts[PART_BOUNDS]}});
}

static int send_inputs(struct work *work)
{
    const struct conversion *conversion = &work->plan->conversion;
    const struct pixel_layout *in = &conversion->in;

    for (unsigned plane = 0; plane < in->planes; plane++) {
        unsigned grid = place_of(in, plane).grid;
        unsigned part = conversion->problem.colormap ? PART_VALUES : PART_GRIDS + grid;

        work->inputs[grid][X] = with_margin(on_grid(work->pixels[X], grid * in->shift_x),
                                            conversion->in_grids[grid].width);
        work->inputs[grid][Y] = recolor_reach(&conversion->problem, plane, work->pixels[Y]);
        if (components_sent(conversion, grid) > 0 &&
            send_plane(work, plane, work->tile.parts[part]) < 0)
            return -1;
    }
    if (conversion->problem.colormap)
        paint(work);
    return 0;
}

static uint pack_blend(const struct sum *sum)
{
    uint blend = sum->sources[0];

    for (unsigned term = 0; term < sum->terms; term++)
        blend |= (uint)(4 * sum->weights[term]) << 4 * (term + 1);
    return blend;
}

static color_stencil pack_stencil(const struct stencil *stencil, struct span outputs,
                                  struct span inputs)
{
    uint step = 2U << stencil->down >> stencil->up;

    return (color_stencil){(uint)(outputs.first * step - 2 * inputs.first), step,
                           (uint)inputs.count - 1,
                           pack_blend(&stencil->sums[0]) | pack_blend(&stencil->sums[1]) << 16};
}

static void make_plane(const struct work *work, unsigned plane)
{
    const struct conversion *conversion = &work->plan->conversion;
    const struct pixel_layout *out = &conversion->problem.out;
    const struct gpu_region *parts = work->tile.parts;
    struct place place = place_of(out, plane);
    size_t size = dtype_size(out->dtype);
    struct gpu_window window = {on_grid(work->pixels[Y], place.grid * out->shift_y),
                                on_grid(work->pixels[X], place.grid * out->shift_x),
                                conversion->out_grids[place.grid].width, place.channels * size};
    color_mix_arguments arguments = {
        .in_bits = (uint)(8 * dtype_size(conversion->in.dtype)),
        .fixed_depth = conversion->fixed_point ? conversion->in.depth : 0,
        .out_bits = (uint)(8 * size),
        .largest = (1U << out->depth) - 1,
        .channels = place.channels,
        .width = (uint)window.columns.count,
        .pixels = (uint)(window.columns.count * window.rows.count),
        .mixes = work->table.start + plane * COLOR_MIX_WORDS,
    };

    for (unsigned grid = 0; grid < GRIDS; grid++)
        arguments.grids[grid] = (color_grid){
            pack_stencil(&conversion->across[place.grid][grid], window.columns,
                         work->inputs[grid][X]),
            pack_stencil(&conversion->down[place.grid][grid], window.rows, work->inputs[grid][Y]),
            components_used(conversion, grid, (struct span){plane, place.channels}),
            conversion->in.planes == 3};
    gpu_launch(work->queue, &(struct gpu_launch){"color_mix",
                                                 size_div_up(arguments.pixels * size, sizeof(uint)),
                                                 &arguments,
                                                 sizeof arguments,
                                                 {parts[PART_GRIDS], parts[PART_GRIDS + 1],
                                                  parts[PART_OUT], work->table.region}});
    window.rows.first -= work->job->rows.first >> place.grid * out->shift_y;
    gpu_read_window(work->queue, parts[PART_OUT], work->job->out[plane], window);
}

static int attempt(void *context, struct gpu_queue *queue, size_t room)
{
    struct work work = *(const struct work *)context;
    const struct gpu_plan *plan = work.plan;
    struct span columns = {0, plan->conversion.problem.width};

    work.queue = queue;
    work.tile = (struct gpu_tile){{columns.count, work.job->rows.count}, {2, 2}};
    gpu_tile_fit(&work.tile, queue, room, tile_sizes, plan);
    work.table = gpu_table_get(plan->table, queue, work.tile.parts[PART_TABLE], (struct span){0, 1},
                               (struct span){0, plan->table_words});
    while (gpu_next_part(&work.pixels[Y], work.job->rows, work.tile.extents[Y])) {
        while (gpu_next_part(&work.pixels[X], columns, work.tile.extents[X])) {
            if (send_inputs(&work) < 0)
                return -1;
            for (unsigned plane = 0; plane < plan->conversion.problem.out.planes; plane++)
                make_plane(&work, plane);
        }
    }
    return 0;
}

static int run(struct op_plan *plan, const void *data, unsigned index)
{
    const struct recolor_job *job = data;
    struct gpu_plan *gpu = (struct gpu_plan *)plan;
    struct gpu_queue *queue = gpu_queue_of(plan->device, index);
    struct work work = {gpu, job, &gpu->converted[index]};

    if (gpu->conversion.problem.colormap)
        find_bounds(work.bounds, job->limits, plan->device->host.isa);
    if (gpu_table_use(gpu->table, queue) < 0)
        return -1;
    return gpu_in_tiles(queue, attempt, &work);
}

const struct implementation color_gpu = {
    .features = features,
    .plan_size = sizeof(struct gpu_plan),
    .init = init,
    .release = release,
    .run = run,
    .job_size = GPU_JOB_SIZE,
};
