#include "op/matmul/gpu_panels.h"

#include <stdlib.h>

#include "kernels/array/convert.h"

/* Sizes and places along the axes of B as it is stored. */
struct stored {
    size_t line;
    size_t element;
};

struct gpu_panels {
    struct device *device;
    struct matmul_problem problem;
    enum dtype dtype;
    struct stored whole;
    struct buffer on_host; /* empty if B is resident */

    /* A panel has at most one span of terms. Many small ones share a buffer. */
    size_t panel_columns;
    struct stored panel;
    struct stored counts; /* in a matrix */
    struct gpu_region *regions;
    size_t region_count;

    /* Until the last row has come. */
    pthread_mutex_t lock;
    struct gpu_queue *queue;
    struct buffer packed;
    size_t rows_left;
};

static struct stored as_stored(const struct gpu_panels *panels, size_t term, size_t column)
{
    return panels->problem.b_transposed ? (struct stored){column, term}
                                        : (struct stored){term, column};
}

static size_t panel_index(const struct gpu_panels *panels, size_t matrix, struct stored at)
{
    return (matrix * panels->counts.line + at.line / panels->panel.line) * panels->counts.element +
           at.element / panels->panel.element;
}

/* The size of the panel that holds this place. */
static struct stored panel_at(const struct gpu_panels *panels, struct stored at)
{
    struct stored most = panels->panel;

    return (struct stored){
        size_min(most.line, panels->whole.line - size_round_down(at.line, most.line)),
        size_min(most.element, panels->whole.element - size_round_down(at.element, most.element))};
}

static size_t panel_size(const struct gpu_panels *panels, size_t index)
{
    struct stored size =
        panel_at(panels, (struct stored){index / panels->counts.element % panels->counts.line *
                                             panels->panel.line,
                                         index % panels->counts.element * panels->panel.element});

    return size_round_up(gpu_matrix_size(panels->dtype, size.line, size.element, false),
                         GPU_ALIGNMENT);
}

/* Panels are as few as will fit, and of much the same width. */
static void choose_panels(struct gpu_panels *panels)
{
    const struct matmul_problem *problem = &panels->problem;
    size_t terms = size_min(problem->depth, GEMM_SPAN);
    size_t column_size = size_round_up(terms, GPU_STRIDE_UNIT) * dtype_size(panels->dtype);
    size_t widest =
        size_round_down(gpu_largest_buffer(panels->device) / column_size, GPU_ALIGNMENT);
    size_t across = size_div_up(problem->columns, size_max(widest, GPU_ALIGNMENT));

    panels->panel_columns = size_round_up(size_div_up(problem->columns, across), GPU_ALIGNMENT);
    panels->panel = as_stored(panels, terms, panels->panel_columns);
    panels->counts = (struct stored){size_div_up(panels->whole.line, panels->panel.line),
                                     size_div_up(panels->whole.element, panels->panel.element)};
}

static void free_regions(struct gpu_panels *panels)
{
    for (size_t i = 0; i < panels->region_count; i++) {
        if (panels->regions[i].offset == 0)
            gpu_buffer_free(panels->regions[i].buffer);
    }
    free(panels->regions);
    panels->regions = NULL;
    panels->region_count = 0;
}

/* Adds one buffer, for as many of the next panels as it can hold. */
static int add_buffer(struct gpu_panels *panels, size_t count)
{
    size_t end = panels->region_count;
    size_t size = 0;

    do {
        panels->regions[end] = (struct gpu_region){NULL, size, panel_size(panels, end)};
        size += panels->regions[end++].size;
    } while (end < count && size + panel_size(panels, end) <= gpu_largest_buffer(panels->device));

    struct gpu_buffer *buffer = gpu_buffer_new(panels->device, size);
    if (!buffer)
        return -1;
    while (panels->region_count < end)
        panels->regions[panels->region_count++].buffer = buffer;
    return 0;
}

static int make_resident(struct gpu_panels *panels)
{
    choose_panels(panels);

    size_t count = panels->problem.matrices * panels->counts.line * panels->counts.element;
    panels->regions = allocate(count, sizeof *panels->regions);
    if (!panels->regions)
        return -1;
    while (panels->region_count < count) {
        if (add_buffer(panels, count) < 0)
            return -1;
    }
    panels->queue = gpu_queue_new(panels->device);
    return panels->queue ? 0 : -1;
}

static int find_memory(struct gpu_panels *panels)
{
    if (make_resident(panels) == 0)
        return 0;
    if (error_last()->kind != ERROR_DEVICE_MEMORY)
        return -1;
    free_regions(panels);
    return buffer_prepare(&panels->on_host, panels->rows_left,
                          panels->whole.element * dtype_size(panels->dtype));
}

struct gpu_panels *gpu_panels_new(struct device *device, const struct matmul_problem *problem,
                                  enum dtype dtype)
{
    struct gpu_panels *panels = allocate(1, sizeof *panels);

    if (!panels)
        return NULL;
    *panels = (struct gpu_panels){device, *problem, dtype, .lock = PTHREAD_MUTEX_INITIALIZER};
    panels->whole = as_stored(panels, problem->depth, problem->columns);
    panels->rows_left = problem->matrices * panels->whole.line;
    if (find_memory(panels) < 0) {
        gpu_panels_free(panels);
        return NULL;
    }
    return panels;
}

static void end_uploads(struct gpu_panels *panels)
{
    gpu_queue_free(panels->queue);
    panels->queue = NULL;
    buffer_free(&panels->packed);
}

void gpu_panels_free(struct gpu_panels *panels)
{
    if (!panels)
        return;
    end_uploads(panels);
    free_regions(panels);
    buffer_free(&panels->on_host);
    pthread_mutex_destroy(&panels->lock);
    free(panels);
}

bool gpu_panels_are_resident(const struct gpu_panels *panels)
{
    return panels->regions != NULL;
}

size_t gpu_panels_reach(const struct gpu_panels *panels, size_t column)
{
    size_t left = panels->problem.columns - column;

    if (!gpu_panels_are_resident(panels))
        return left;
    return size_min(left, panels->panel_columns - column % panels->panel_columns);
}

/* From a place to the end of its panel. */
static struct gpu_matrix resident_from(const struct gpu_panels *panels, size_t matrix,
                                       struct stored at)
{
    struct gpu_region panel = panels->regions[panel_index(panels, matrix, at)];
    size_t stride = size_round_up(panel_at(panels, at).element, GPU_STRIDE_UNIT);
    size_t offset = (at.line % panels->panel.line * stride + at.element % panels->panel.element) *
                    dtype_size(panels->dtype);

    return (struct gpu_matrix){gpu_part(panel, offset, panel.size - offset), panels->dtype, stride,
                               panels->problem.b_transposed};
}

static int write_panels(struct gpu_panels *panels, size_t matrix, struct span rows,
                        const char *data)
{
    struct gpu_lines lines = {.dtype = panels->problem.b_dtype, .stride = panels->whole.element};

    for (size_t done = 0; done < rows.count; done += lines.count) {
        struct stored at = {rows.first + done, 0};

        lines.count =
            size_min(rows.count - done, panels->panel.line - at.line % panels->panel.line);
        for (; at.element < panels->whole.element; at.element += lines.length) {
            struct gpu_matrix to = resident_from(panels, matrix, at);

            lines.data = data + (done * lines.stride + at.element) * dtype_size(lines.dtype);
            lines.length = panel_at(panels, at).element;
            if (gpu_write_lines(panels->queue, to.region, to.dtype, to.stride, lines,
                                panels->device->host.isa, &panels->packed) < 0)
                return -1;
        }
    }
    panels->rows_left -= rows.count;
    if (panels->rows_left > 0)
        return 0;

    int status = gpu_finish(panels->queue);
    end_uploads(panels);
    return status;
}

static unsigned char *on_host(const struct gpu_panels *panels, size_t matrix, struct stored at)
{
    size_t line = matrix * panels->whole.line + at.line;

    return panels->on_host.data +
           (line * panels->whole.element + at.element) * dtype_size(panels->dtype);
}

int gpu_panels_upload(struct gpu_panels *panels, size_t matrix, struct span rows, const void *data)
{
    if (!gpu_panels_are_resident(panels)) {
        convert(panels->device->host.isa, panels->dtype,
                on_host(panels, matrix, (struct stored){rows.first, 0}), panels->problem.b_dtype,
                data, rows.count * panels->whole.element);
        return 0;
    }
    pthread_mutex_lock(&panels->lock);

    int status = write_panels(panels, matrix, rows, data);
    pthread_mutex_unlock(&panels->lock);
    return status;
}

int gpu_panels_get(const struct gpu_panels *panels, struct gpu_b_block block,
                   struct gpu_queue *queue, struct gpu_region scratch, struct buffer *packed,
                   struct gpu_matrix *matrix)
{
    struct stored at = as_stored(panels, block.terms.first, block.columns.first);
    struct stored size = as_stored(panels, block.terms.count, block.columns.count);

    if (gpu_panels_are_resident(panels)) {
        *matrix = resident_from(panels, block.matrix, at);
        return 0;
    }

    struct gpu_lines lines = {on_host(panels, block.matrix, at), panels->dtype,
                              panels->whole.element, size.line, size.element};
    *matrix =
        (struct gpu_matrix){scratch, panels->dtype, size_round_up(size.element, GPU_STRIDE_UNIT),
                            panels->problem.b_transposed};
    return gpu_write_lines(queue, scratch, matrix->dtype, matrix->stride, lines,
                           panels->device->host.isa, packed);
}
