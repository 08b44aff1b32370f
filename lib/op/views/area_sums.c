#include "op/views/area_sums.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/size.h"

enum {
    SIDE = 32,
    MOST_TILES = 1 << 24,
    VALUE_BITS = 21, /* so that the sum of a tile fits 32 */
    FEW_TILES = 16   /* up to which an exact answer costs less than a search that is misled */
};

/* Entry [y][x] is the sum of the pixels above and left of that corner. */
struct table {
    uint32_t sums[SIDE + 1][SIDE + 1];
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

/* Returns how many tiles get a slot. */
static size_t assign_slots(struct area_sums *sums, const struct spans *image, size_t rows)
{
    const struct row_span *spans = spans_table(image);
    uint32_t *slots = (void *)sums->slots.data;
    uint32_t *occupied = (void *)sums->occupied.data;
    size_t stride = sums->columns + 1;
    uint32_t count = 0;

    for (size_t i = 0; i < spans_count(image); i++) {
        for (size_t column = spans[i].begin / SIDE; column * SIDE < spans[i].end; column++)
            slots[spans[i].row / SIDE * sums->columns + column] = 1;
    }
    for (size_t row = 0; row < rows; row++, slots += sums->columns, occupied += stride) {
        uint32_t before = count;

        for (size_t column = 0; column < sums->columns; column++) {
            slots[column] = slots[column] ? ++count : 0;
            occupied[stride + column + 1] = occupied[column + 1] + count - before;
        }
    }
    return count;
}

static void place_values(struct area_sums *sums, const struct spans *image)
{
    const uint32_t *slots = (const void *)sums->slots.data;
    struct table *tables = (void *)sums->tables.data;
    const float *value = spans_values(image);
    double scale = 1 / sums->unit;

    for (size_t i = 0; i < spans_count(image); i++) {
        const struct row_span span = spans_table(image)[i];

        for (size_t x = span.begin; x < span.end; x++, value++) {
            struct table *table = &tables[slots[span.row / SIDE * sums->columns + x / SIDE] - 1];

            table->sums[span.row % SIDE + 1][x % SIDE + 1] = area_sums_units(*value, scale);
        }
    }
}

static void integrate(struct table *table)
{
    for (size_t y = 1; y <= SIDE; y++) {
        uint32_t along = 0;

        for (size_t x = 1; x <= SIDE; x++) {
            along += table->sums[y][x];
            table->sums[y][x] = table->sums[y - 1][x] + along;
        }
    }
}

int area_sums_build(struct area_sums *sums, const struct spans *image, size_t height)
{
    size_t rows = size_div_up(height, SIDE);

    sums->columns = size_div_up(image->row_length, SIDE);
    sums->unit = ldexp(1, area_sums_unit_exponent(image));
    if (rows * sums->columns > MOST_TILES)
        return fail("found an image of %" PRIu64 "x%zu, expected at most 2^34 pixels",
                    image->row_length, height);
    if (zeros(&sums->slots, rows * sums->columns, sizeof(uint32_t)) < 0 ||
        zeros(&sums->occupied, (rows + 1) * (sums->columns + 1), sizeof(uint32_t)) < 0)
        return -1;

    size_t count = assign_slots(sums, image, rows);
    if (zeros(&sums->tables, count, sizeof(struct table)) < 0)
        return -1;
    place_values(sums, image);
    for (size_t i = 0; i < count; i++)
        integrate((struct table *)(void *)sums->tables.data + i);
    return 0;
}

double area_sums_total(const struct area_sums *sums, struct area area)
{
    const uint32_t *slots = (const void *)sums->slots.data;
    const struct table *tables = (const void *)sums->tables.data;
    uint64_t total = 0;

    for (size_t y = area.low[1]; y < area.high[1]; y = (y | (SIDE - 1)) + 1) {
        size_t top = y % SIDE;
        size_t bottom = size_min(top + area.high[1] - y, SIDE);

        for (size_t x = area.low[0]; x < area.high[0]; x = (x | (SIDE - 1)) + 1) {
            uint32_t slot = slots[y / SIDE * sums->columns + x / SIDE];
            size_t left = x % SIDE;
            size_t right = size_min(left + area.high[0] - x, SIDE);

            if (slot > 0) {
                const struct table *table = &tables[slot - 1];

                total += (table->sums[bottom][right] - table->sums[bottom][left]) -
                         (table->sums[top][right] - table->sums[top][left]);
            }
        }
    }
    return (double)total * sums->unit;
}

bool area_sums_may_hold(const struct area_sums *sums, struct area area)
{
    const uint32_t *occupied = (const void *)sums->occupied.data;
    size_t stride = sums->columns + 1;
    size_t left = area.low[0] / SIDE;
    size_t top = area.low[1] / SIDE;
    size_t right = size_div_up(area.high[0], SIDE);
    size_t bottom = size_div_up(area.high[1], SIDE);

    if (occupied[bottom * stride + right] - occupied[bottom * stride + left] ==
        occupied[top * stride + right] - occupied[top * stride + left])
        return false;
    return (right - left) * (bottom - top) > FEW_TILES || area_sums_total(sums, area) > 0;
}

void area_sums_free(struct area_sums *sums)
{
    buffer_free(&sums->slots);
    buffer_free(&sums->occupied);
    buffer_free(&sums->tables);
}
