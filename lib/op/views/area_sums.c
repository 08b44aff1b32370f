#include "op/views/area_sums.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/size.h"

enum {
    SIDE = 32,
    MOST_TILES = 1 << 24,
    VALUE_BITS = 21 /* so that the sum of a tile fits 32 */
};

struct table {
    uint32_t sums[SIDE + 1]
                 [SIDE + 1]; /* [y][x]: of the tile's pixels above and left of that corner */
    uint64_t rows[SIDE];     /* [y]: of those above y, here and in all tiles to the left */
    uint64_t columns[SIDE];  /* [x]: of those left of x, here and in all tiles above */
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

/* Returns how many tables there are. */
static size_t assign_tables(struct area_sums *sums, const struct spans *image)
{
    const struct row_span *spans = spans_table(image);
    struct tile *tiles = (void *)sums->tiles.data;
    uint32_t count = 1;

    for (size_t i = 0; i < spans_count(image); i++) {
        struct tile *row = &tiles[spans[i].row / SIDE * sums->columns];

        for (size_t column = spans[i].begin / SIDE; column * SIDE < spans[i].end; column++) {
            if (row[column].own == 0)
                row[column].own = count++;
        }
    }
    return count;
}

static void place_values(struct area_sums *sums, const struct spans *image)
{
    const struct tile *tiles = (const void *)sums->tiles.data;
    struct table *tables = (void *)sums->tables.data;
    const float *value = spans_values(image);
    double scale = 1 / sums->unit;

    for (size_t i = 0; i < spans_count(image); i++) {
        const struct row_span span = spans_table(image)[i];
        const struct tile *row = &tiles[span.row / SIDE * sums->columns];

        for (size_t x = span.begin; x < span.end; x++, value++)
            tables[row[x / SIDE].own].sums[span.row % SIDE + 1][x % SIDE + 1] =
                area_sums_units(*value, scale);
    }
}

static void integrate(struct table *table, const struct table *left, const struct table *above)
{
    for (size_t y = 1; y <= SIDE; y++) {
        uint32_t along = 0;

        for (size_t x = 1; x <= SIDE; x++) {
            along += table->sums[y][x];
            table->sums[y][x] = table->sums[y - 1][x] + along;
        }
    }
    for (size_t i = 0; i < SIDE; i++) {
        table->rows[i] = left->rows[i] + table->sums[i][SIDE];
        table->columns[i] = above->columns[i] + table->sums[SIDE][i];
    }
}

static void integrate_tiles(struct area_sums *sums, size_t rows)
{
    struct tile *tile = (void *)sums->tiles.data;
    struct table *tables = (void *)sums->tables.data;

    for (size_t row = 0; row + 1 < rows; row++) {
        uint64_t along = 0;
        uint32_t left = 0;

        for (size_t column = 0; column < sums->columns; column++, tile++) {
            struct tile *below = tile + sums->columns;

            tile->left = left;
            below->before = tile->before + along;
            below->above = tile->own ? tile->own : tile->above;
            if (tile->own == 0)
                continue;
            integrate(&tables[tile->own], &tables[left], &tables[tile->above]);
            along += tables[tile->own].sums[SIDE][SIDE];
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
        zeros(&sums->tables, assign_tables(sums, image), sizeof(struct table)) < 0)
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

    return tile->before + tables[tile->left].rows[y % SIDE] +
           tables[tile->above].columns[x % SIDE] + tables[tile->own].sums[y % SIDE][x % SIDE];
}

/* Most areas are far from any motion, and the tiles alone, which stay in the cache, show that. */
static bool are_tiles_empty(const struct area_sums *sums, const struct area *area)
{
    const struct tile *tiles = (const void *)sums->tiles.data;
    const struct tile *top = tiles + area->low[1] / SIDE * sums->columns;
    const struct tile *bottom = tiles + (area->high[1] + SIDE - 1) / SIDE * sums->columns;
    size_t left = area->low[0] / SIDE;
    size_t right = (area->high[0] + SIDE - 1) / SIDE;

    return bottom[right].before - bottom[left].before == top[right].before - top[left].before;
}

double area_sums_total(const struct area_sums *sums, const struct area *area)
{
    if (are_tiles_empty(sums, area))
        return 0;

    uint64_t total = sum_before(sums, area->high[0], area->high[1]) -
                     sum_before(sums, area->low[0], area->high[1]) -
                     sum_before(sums, area->high[0], area->low[1]) +
                     sum_before(sums, area->low[0], area->low[1]);

    return (double)(int64_t)total * sums->unit;
}

void area_sums_free(struct area_sums *sums)
{
    buffer_free(&sums->tiles);
    buffer_free(&sums->tables);
}
