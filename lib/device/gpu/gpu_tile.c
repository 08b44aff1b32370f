#include "device/gpu/gpu_tile.h"

#include <assert.h>
#include <string.h>

#include "kernels/array/convert.h"

/* Stays in the level 2 cache on its way to the staging memory. */
#define PACKED_SIZE (512 * KIB)

static bool halve_longest(struct gpu_tile *tile, size_t among)
{
    size_t *longest = NULL;
    size_t longest_unit = 1;

    for (size_t i = 0; i < among; i++) {
        size_t unit = size_max(tile->units[i], 1);

        if (tile->extents[i] > unit && (!longest || tile->extents[i] > *longest)) {
            longest = &tile->extents[i];
            longest_unit = unit;
        }
    }
    if (longest)
        *longest = size_round_up(size_div_up(*longest, 2), longest_unit);
    return longest != NULL;
}

void gpu_tile_fit(struct gpu_tile *tile, struct gpu_queue *queue, size_t room,
                  gpu_tile_sizes *sizes_of, const void *context)
{
    size_t sizes[GPU_TILE_PARTS] = {0};
    size_t total;

    for (size_t i = 0; i < GPU_TILE_EXTENTS; i++)
        tile->extents[i] = size_min(tile->extents[i], GPU_LONGEST_EXTENT);
    do {
        sizes_of(context, tile->extents, sizes);
        total = 0;
        for (size_t i = 0; i < GPU_TILE_PARTS; i++) {
            tile->parts[i].offset = total;
            total += size_round_up(sizes[i], GPU_ALIGNMENT);
        }
    } while (total > room &&
             (halve_longest(tile, tile->eager) || halve_longest(tile, GPU_TILE_EXTENTS)));

    /* All parts share one slot, so jobs of different shapes cannot together exceed the room. */
    struct gpu_region scratch = gpu_scratch(queue, 0, total);
    for (size_t i = 0; i < GPU_TILE_PARTS; i++)
        tile->parts[i] = gpu_part(scratch, tile->parts[i].offset, sizes[i]);
}

static size_t window_offset(struct gpu_window window)
{
    return (window.rows.first * window.width + window.columns.first) * window.pixel_size;
}

/* Parts are neighbours in one buffer, so nothing else would notice one that is too small. */
static struct gpu_region start_of(struct gpu_region part, size_t size)
{
    assert(size <= part.size);
    return gpu_part(part, 0, size);
}

static size_t window_size(struct gpu_window window)
{
    return window.rows.count * window.columns.count * window.pixel_size;
}

/* Whole rows are copied as one. */
static size_t window_pieces(struct gpu_window window)
{
    return window.columns.count == window.width ? 1 : window.rows.count;
}

void gpu_write_window(struct gpu_queue *queue, struct gpu_region to, const void *plane,
                      struct gpu_window window)
{
    gpu_write_rows(queue, start_of(to, window_size(window)),
                   (const char *)plane + window_offset(window), window_pieces(window),
                   window.width * window.pixel_size);
}

void gpu_read_window(struct gpu_queue *queue, struct gpu_region from, void *plane,
                     struct gpu_window window)
{
    gpu_read_rows(queue, start_of(from, window_size(window)), (char *)plane + window_offset(window),
                  window_pieces(window), window.width * window.pixel_size);
}

int gpu_write_lines(struct gpu_queue *queue, struct gpu_region to, enum dtype dtype, size_t pitch,
                    struct gpu_lines lines, enum isa isa, struct buffer *packed)
{
    size_t line_size = pitch * dtype_size(dtype);
    size_t stride = lines.stride * dtype_size(lines.dtype);
    size_t most = size_div_up(PACKED_SIZE, line_size);

    if (dtype == lines.dtype && pitch == lines.length) {
        gpu_write_rows(queue, start_of(to, lines.count * line_size), lines.data, lines.count,
                       stride);
        return 0;
    }
    if (buffer_prepare(packed, size_min(most, lines.count), line_size) < 0)
        return -1;
    if (pitch > lines.length)
        memset(packed->data, 0, packed->size);
    for (size_t first = 0; first < lines.count; first += most) {
        size_t count = size_min(most, lines.count - first);

        for (size_t i = 0; i < count; i++)
            convert(isa, dtype, packed->data + i * line_size, lines.dtype,
                    (const char *)lines.data + (first + i) * stride, lines.length);
        gpu_write(queue, gpu_part(to, first * line_size, count * line_size), packed->data);
    }
    return 0;
}
