#include "op/views/area_sums.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/size.h"

enum {
    SIDE = 32,
    FEW_PATCHES = 4,
    MOST_TILES = 1 << 24,
    VALUE_BITS = 21 /* so that the sum of a tile fits 32 */
};

/* For one y, by x: the sum of a tile's pixels above and left of that corner. */
struct line {
    uint32_t sums[SIDE + 1];
};

/* Below an empty row of pixels the line repeats, so a speck of noise needs only one. */
struct table {
    uint32_t lines[SIDE + 1]; /* [y]: the number of that line */
    uint64_t rows[SIDE];      /* [y]: of those above y, here and in all tiles to the left */
    uint64_t columns[SIDE];   /* [x]: of those left of x, here and in all tiles above */
};

/* The tables of a tile, and of the nearest tiles to its left and above it that have one. */
struct tile {
    uint64_t before; /* the sum of all pixels above and left of its first */
    uint32_t own;
    uint32_t left;
    uint32_t above;
};

int area_sums_unit_exponent(const struct spans *image)
{
    const float *values = spans_values(image);
    float greatest = 0;
    int exponent;

    for (size_t i = 0; i < spans_value_count(image); i++)
        greatest = values[i] > greatest ? values[i] : greatest;
    frexpf(greatest, &exponent);
    return exponent - VALUE_BITS;
}

static int zeros(struct buffer *buffer, size_t count, size_t size)
{
    if (buffer_prepare(buffer, count, size) < 0)
        return -1;
    memset(buffer->data, 0, buffer->size);
    return 0;
}

/* Returns how many tables there are, and at most how many lines. */
static size_t assign_tables(struct area_sums *sums, const struct spans *image, size_t *lines)
{
    const struct row_span *spans = spans_table(image);
    struct tile *tiles = (void *)sums->tiles.data;
    uint32_t count = 1;
    size_t pieces = 0;

    for (size_t i = 0; i < spans_count(image); i++) {
        struct tile *row = &tiles[spans[i].row / SIDE * sums->columns];

        for (size_t column = spans[i].begin / SIDE; column * SIDE < spans[i].end; column++) {
            if (row[column].own == 0)
                row[column].own = count++;
            pieces++;
        }
    }
    *lines = 1 + size_min(pieces, (size_t)count * SIDE);
    return count;
}

static void place_values(struct area_sums *sums, const struct spans *image)
{
    const struct tile *tiles = (const void *)sums->tiles.data;
    struct table *tables = (void *)sums->tables.data;
    struct line *lines = (void *)sums->lines.data;
    uint32_t line_count = 1;
    const float *value = spans_values(image);
    double scale = 1 / sums->unit;

    lines[0] = (struct line){0};
    for (size_t i = 0; i < spans_count(image); i++) {
        const struct row_span span = spans_table(image)[i];
        const struct tile *row = &tiles[span.row / SIDE * sums->columns];

        for (size_t x = span.begin; x < span.end;) {
            uint32_t *number = &tables[row[x / SIDE].own].lines[span.row % SIDE + 1];
            size_t end = size_min(span.end, (x / SIDE + 1) * SIDE);

            if (*number == 0) {
                *number = line_count++;
                lines[*number] = (struct line){0};
            }
            for (uint32_t *units = lines[*number].sums; x < end; x++)
                units[x % SIDE + 1] = area_sums_units(*value++, scale);
        }
    }
}

static void integrate(struct line *lines, struct table *table, const struct table *left,
                      const struct table *above)
{
    for (size_t y = 0; y < SIDE; y++) {
        const uint32_t *previous = lines[table->lines[y]].sums;
        uint32_t *next = lines[table->lines[y + 1]].sums;
        uint32_t along = 0;

        table->rows[y] = left->rows[y] + previous[SIDE];
        if (table->lines[y + 1] == 0) {
            table->lines[y + 1] = table->lines[y];
            continue;
        }
        for (size_t x = 1; x <= SIDE; x++) {
            along += next[x];
            next[x] = previous[x] + along;
        }
    }
    for (size_t x = 0; x < SIDE; x++)
        table->columns[x] = above->columns[x] + lines[table->lines[SIDE]].sums[x];
}

/* Along each axis, what a table holds lies between the values that equal its first and its last. */
static struct area patch_of(const struct line *lines, const struct table *table, size_t column,
                            size_t row)
{
    const uint32_t *steps[] = {lines[table->lines[SIDE]].sums, table->lines};
    const size_t corner[] = {column * SIDE, row * SIDE};
    struct area patch;

    for (unsigned axis = 0; axis < 2; axis++) {
        uint32_t before = 0;
        uint32_t after = 0;

        for (size_t i = 0; i < SIDE; i++) {
            before += steps[axis][i + 1] == 0;
            after += steps[axis][i] == steps[axis][SIDE];
        }
        patch.low[axis] = corner[axis] + before;
        patch.high[axis] = corner[axis] + SIDE - after;
    }
    return patch;
}

static void integrate_tiles(struct area_sums *sums, size_t rows)
{
    struct tile *tile = (void *)sums->tiles.data;
    struct table *tables = (void *)sums->tables.data;
    struct line *lines = (void *)sums->lines.data;
    struct area *patches = (void *)sums->patches.data;
    uint32_t *counts = (void *)sums->counts.data;
    uint32_t patch_count = 0;

    for (size_t row = 0; row + 1 < rows; row++) {
        uint64_t along = 0;
        uint32_t left = 0;
        uint32_t row_start = patch_count;

        for (size_t column = 0; column < sums->columns; column++, tile++, counts++) {
            struct tile *below = tile + sums->columns;

            tile->left = left;
            counts[sums->columns] = *counts + (patch_count - row_start);
            below->before = tile->before + along;
            below->above = tile->own ? tile->own : tile->above;
            if (tile->own == 0)
                continue;
            integrate(lines, &tables[tile->own], &tables[left], &tables[tile->above]);
            patches[patch_count++] = patch_of(lines, &tables[tile->own], column, row);
            along += lines[tables[tile->own].lines[SIDE]].sums[SIDE];
            left = tile->own;
        }
    }
}

int area_sums_build(struct area_sums *sums, const struct spans *image, size_t height)
{
    size_t rows = size_div_up(height, SIDE) + 1;

    sums->columns = size_div_up(image->row_length, SIDE) + 1;
    sums->unit = ldexp(1, area_sums_unit_exponent(image));
    if ((rows - 1) * (sums->columns - 1) > MOST_TILES)
        return fail("found an image of %" PRIu64 "x%zu, expected at most 2^34 pixels",
                    image->row_length, height);
    if (zeros(&sums->tiles, rows * sums->columns, sizeof(struct tile)) < 0 ||
        zeros(&sums->counts, rows * sums->columns, sizeof(uint32_t)) < 0)
        return -1;

    size_t lines;
    size_t tables = assign_tables(sums, image, &lines);
    if (zeros(&sums->tables, tables, sizeof(struct table)) < 0 ||
        buffer_prepare(&sums->lines, lines, sizeof(struct line)) < 0 ||
        buffer_prepare(&sums->patches, tables, sizeof(struct area)) < 0)
        return -1;
    place_values(sums, image);
    integrate_tiles(sums, rows);
    return 0;
}

/* Of all pixels above and left of a corner. */
static inline uint64_t sum_before(const struct area_sums *sums, size_t x, size_t y)
{
    const struct tile *tile =
        (const struct tile *)(const void *)sums->tiles.data + y / SIDE * sums->columns + x / SIDE;
    const struct table *tables = (const void *)sums->tables.data;
    const struct line *lines = (const void *)sums->lines.data;

    return tile->before + tables[tile->left].rows[y % SIDE] +
           tables[tile->above].columns[x % SIDE] +
           lines[tables[tile->own].lines[y % SIDE]].sums[x % SIDE];
}

/* The corners, in `counts`, of the tiles that an area touches. */
struct tile_range {
    const uint32_t *top;
    const uint32_t *bottom;
    size_t left;
    size_t right;
};

static inline struct tile_range range_of(const struct area_sums *sums, const struct area *area)
{
    const uint32_t *counts = (const void *)sums->counts.data;

    return (struct tile_range){counts + area->low[1] / SIDE * sums->columns,
                               counts + (area->high[1] + SIDE - 1) / SIDE * sums->columns,
                               area->low[0] / SIDE, (area->high[0] + SIDE - 1) / SIDE};
}

static inline size_t tables_within(struct tile_range range)
{
    return range.bottom[range.right] - range.bottom[range.left] -
           (range.top[range.right] - range.top[range.left]);
}

bool area_sums_is_near(const struct area_sums *sums, const struct area *area)
{
    return tables_within(range_of(sums, area)) > 0;
}

size_t area_sums_patches(const struct area_sums *sums, const struct area *area,
                         const struct area **patches, size_t most)
{
    const struct area *all = (const void *)sums->patches.data;
    struct tile_range range = range_of(sums, area);
    size_t total = tables_within(range);

    for (size_t count = 0; count < total && total <= most; range.top = range.bottom) {
        range.bottom = range.top + sums->columns;

        size_t first =
            range.top[sums->columns - 1] + range.bottom[range.left] - range.top[range.left];
        size_t found = tables_within(range);

        /* Most rows have none or one, and then no branch depends on which. */
        patches[count] = &all[first];
        for (size_t i = 1; i < found; i++)
            patches[count + i] = &all[first + i];
        count += found;
    }
    return total;
}

/* Most areas are far from any motion, and the tiles alone, which stay in the cache, show that. */
double area_sums_total(const struct area_sums *sums, const struct area *area)
{
    if (!area_sums_is_near(sums, area))
        return 0;

    uint64_t total = sum_before(sums, area->high[0], area->high[1]) -
                     sum_before(sums, area->low[0], area->high[1]) -
                     sum_before(sums, area->high[0], area->low[1]) +
                     sum_before(sums, area->low[0], area->low[1]);

    return (double)(int64_t)total * sums->unit;
}

bool area_sums_any(const struct area_sums *sums, const struct area *area)
{
    const struct area *patches[FEW_PATCHES] = {NULL};
    bool meets = area_sums_patches(sums, area, patches, FEW_PATCHES) > FEW_PATCHES;

    for (size_t i = 0; i < FEW_PATCHES && patches[i]; i++) {
        const size_t *low = patches[i]->low;
        const size_t *high = patches[i]->high;

        if (low[0] >= area->high[0] || high[0] <= area->low[0] || low[1] >= area->high[1] ||
            high[1] <= area->low[1])
            continue;
        if (low[0] >= area->low[0] && high[0] <= area->high[0] && low[1] >= area->low[1] &&
            high[1] <= area->high[1])
            return true;
        meets = true;
    }
    return meets && area_sums_total(sums, area) > 0;
}

void area_sums_free(struct area_sums *sums)
{
    buffer_free(&sums->tiles);
    buffer_free(&sums->tables);
    buffer_free(&sums->lines);
    buffer_free(&sums->counts);
    buffer_free(&sums->patches);
}
