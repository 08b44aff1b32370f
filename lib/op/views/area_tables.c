#include "op/views/area_tables.h"

#include "base/size.h"
#include "op/views/area_sums.h"

#define TABLE_SIZE (sizeof(uint32_t) * AREAS_SIDE * AREAS_SIDE)

enum {
    LONGEST_SIDE = 1 << 16 /* so that the sum of an image fits a double */
};

struct corner {
    uint64_t sum;
    uint32_t slot;
    uint32_t unused;
};

static size_t corners_along(size_t pixels)
{
    return size_div_up(pixels, AREAS_SIDE) + 1;
}

/* Gives each tile's sum to the corner below and right of it. */
static void sum_tiles(const struct spans *image, double scale, struct corner *map, size_t stride)
{
    const float *value = spans_values(image);

    for (size_t i = 0; i < spans_count(image); i++) {
        const struct row_span span = spans_table(image)[i];
        struct corner *row = map + (span.row / AREAS_SIDE + 1) * stride + 1;

        for (size_t x = span.begin; x < span.end;) {
            size_t end = size_min(span.end, (x / AREAS_SIDE + 1) * AREAS_SIDE);
            struct corner *corner = &row[x / AREAS_SIDE];
            uint32_t sum = 0;

            for (; x < end; x++, value++)
                sum += area_sums_units(*value, scale);
            corner->sum += sum;
        }
    }
}

static int make_map(void *context, size_t view, unsigned worker)
{
    struct area_tables *areas = context;
    struct mapped_image *mapped = &areas->images[view];
    const struct spans *image = areas->views[view].image;
    size_t stride = corners_along(areas->views[view].camera.width);
    size_t rows = corners_along(areas->views[view].camera.height);
    struct corner *above = (struct corner *)(void *)areas->corners.data + mapped->map;
    uint32_t slots = 0;

    (void)worker;
    mapped->unit_exponent = area_sums_unit_exponent(image);
    memset(above, 0, rows * stride * sizeof *above);
    sum_tiles(image, ldexp(1, -mapped->unit_exponent), above, stride);
    for (size_t row = 1; row < rows; row++, above += stride) {
        uint64_t along = 0;

        for (size_t column = 1; column < stride; column++) {
            struct corner *corner = &above[stride + column];

            above[column - 1].slot = corner->sum > 0 ? ++slots : 0;
            along += corner->sum;
            corner->sum = above[column].sum + along;
        }
    }
    mapped->table_count = slots;
    return 0;
}

int area_tables_begin(struct area_tables *areas, const struct view *views, size_t count)
{
    size_t corners = 0;

    areas->views = views;
    areas->count = count;
    for (size_t i = 0; i < count; i++) {
        const struct camera *camera = &views[i].camera;

        if (size_max(camera->width, camera->height) > LONGEST_SIDE)
            return fail_device("found an image of %zux%zu, expected at most %d a side on a GPU",
                               camera->width, camera->height, LONGEST_SIDE);
        areas->images[i].map = corners;
        corners += corners_along(camera->width) * corners_along(camera->height);
    }
    if (buffer_prepare(&areas->corners, corners, sizeof(struct corner)) < 0 ||
        pool_run(areas->device->host.pool, count, make_map, areas) < 0)
        return -1;
    areas->table_count = 0;
    for (size_t i = 0; i < count; i++) {
        areas->images[i].first_table = areas->table_count;
        areas->table_count += areas->images[i].table_count;
    }
    return 0;
}

void area_tables_describe(const struct area_tables *areas, size_t view,
                          uint32_t record[SIGHT_WORDS])
{
    const struct mapped_image *mapped = &areas->images[view];

    record[AREAS_WIDTH] = (uint32_t)areas->views[view].camera.width;
    record[AREAS_HEIGHT] = (uint32_t)areas->views[view].camera.height;
    record[AREAS_UNIT_EXPONENT] = (uint32_t)mapped->unit_exponent;
    record[AREAS_MAP] = (uint32_t)mapped->map;
    record[AREAS_TABLES] = (uint32_t)mapped->first_table;
    record[AREAS_TABLES + 1] = (uint32_t)(mapped->first_table + mapped->table_count);
}

void area_tables_send(struct area_tables *areas, size_t room)
{
    size_t share = size_max(room - size_min(areas->corners.size, room), TABLE_SIZE);

    areas->tables = sight_store_get(&areas->store, areas->device, areas->queue, areas->first_slot,
                                    (areas->table_count + 1) * TABLE_SIZE, share);
    areas->loads = areas->table_count / (areas->tables.size / TABLE_SIZE) + 1;
    areas->load = (areas_load){0};
    areas->maps = gpu_scratch(areas->queue, areas->first_slot + 1, areas->corners.size);
    gpu_write(areas->queue, areas->maps, areas->corners.data);
}

/* The first of the values in the row of tiles that has this table, or in the next row. */
static size_t value_near_table(const struct area_tables *areas, size_t view, size_t table,
                               bool in_next_row)
{
    const struct spans *image = areas->views[view].image;
    const struct corner *map =
        (const struct corner *)(const void *)areas->corners.data + areas->images[view].map;
    size_t corner = 0;

    while (map[corner].slot != table + 1)
        corner++;

    size_t row = corner / corners_along(areas->views[view].camera.width) + in_next_row;
    size_t span = spans_seek(image, row * AREAS_SIDE, 0, 0);
    return span < spans_count(image) ? spans_table(image)[span].first : spans_value_count(image);
}

static int place_pixels(void *context, size_t view, struct gpu_queue *queue)
{
    const struct area_tables *areas = context;
    const struct mapped_image *mapped = &areas->images[view];
    size_t first = size_max(mapped->first_table, areas->load.first);
    size_t end = size_min(mapped->first_table + mapped->table_count, areas->load.end);

    if (first >= end)
        return 0;

    struct gpu_region tables = gpu_part(areas->tables, (first - areas->load.first) * TABLE_SIZE,
                                        (end - first) * TABLE_SIZE);
    areas_place_arguments arguments = {
        .load = {(uint)(first - mapped->first_table), (uint)(end - mapped->first_table)},
        .map = (uint)mapped->map,
        .stride = (uint)corners_along(areas->views[view].camera.width),
        .unit_exponent = mapped->unit_exponent,
    };
    struct pixel_work work = {
        .image = areas->views[view].image,
        .first = value_near_table(areas, view, arguments.load.first, false),
        .end = value_near_table(areas, view, arguments.load.end - 1, true),
        .launch = {"areas_place", 0, &arguments, sizeof arguments, {[2] = areas->maps, tables}},
        .pixels = &arguments.pixels,
        .output = tables,
    };
    return sights_run(queue, &work);
}

static void integrate(const struct area_tables *areas, bool down)
{
    const areas_integrate_arguments arguments = {down};
    size_t tables = size_min(areas->load.end, areas->table_count) - areas->load.first;
    const struct gpu_launch launch = {"areas_integrate",
                                      tables * (down ? AREAS_SIDE / 4 : AREAS_SIDE),
                                      &arguments,
                                      sizeof arguments,
                                      {areas->tables}};

    gpu_launch(areas->queue, &launch);
}

int area_tables_load(struct area_tables *areas, size_t load)
{
    size_t most = areas->tables.size / TABLE_SIZE;

    if (areas->load.end == (load + 1) * most)
        return 0;
    areas->load = (areas_load){(uint)(load * most), (uint)((load + 1) * most)};
    if (gpu_finish(areas->queue) < 0 ||
        gpu_parallel_for(areas->device, areas->count, place_pixels, areas) < 0)
        return -1;
    integrate(areas, false);
    integrate(areas, true);
    return 0;
}

void area_tables_free(struct area_tables *areas)
{
    gpu_buffer_free(areas->store.buffer);
    buffer_free(&areas->corners);
}
