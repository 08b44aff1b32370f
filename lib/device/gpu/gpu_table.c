#include "device/gpu/gpu_table.h"

#include <stdatomic.h>
#include <stdlib.h>

struct gpu_table {
    struct device *device;
    size_t rows;
    size_t columns;
    uint32_t *words;
    atomic_size_t jobs;
    _Atomic(struct gpu_buffer *) resident; /* set once all the words are there */
};

struct gpu_table *gpu_table_new(struct device *device, size_t rows, size_t columns)
{
    uint32_t *words = allocate(rows, columns * sizeof *words);
    struct gpu_table *table = words ? allocate(1, sizeof *table) : NULL;

    if (!table) {
        free(words);
        return NULL;
    }
    *table = (struct gpu_table){device, rows, columns, words};
    return table;
}

void gpu_table_free(struct gpu_table *table)
{
    if (!table)
        return;
    gpu_buffer_free(atomic_load(&table->resident));
    free(table->words);
    free(table);
}

uint32_t *gpu_table_row(const struct gpu_table *table, size_t row)
{
    return table->words + row * table->columns;
}

/* Exactly one job, the second, uploads the table. The others use scratch until that is done. */
int gpu_table_use(struct gpu_table *table, struct gpu_queue *queue)
{
    if (atomic_fetch_add(&table->jobs, 1) != 1)
        return 0;

    struct gpu_buffer *buffer =
        gpu_buffer_new(table->device, table->rows * table->columns * sizeof *table->words);
    if (buffer) {
        gpu_write(queue, gpu_whole(buffer), table->words);
        if (gpu_finish(queue) == 0) {
            atomic_store(&table->resident, buffer);
            return 0;
        }
        gpu_buffer_free(buffer);
    }
    return error_last()->kind == ERROR_DEVICE_MEMORY ? 0 : -1;
}

size_t gpu_table_scratch(const struct gpu_table *table, size_t rows, size_t columns)
{
    return atomic_load(&table->resident) ? 0 : rows * columns * sizeof *table->words;
}

struct gpu_table_part gpu_table_get(const struct gpu_table *table, struct gpu_queue *queue,
                                    struct gpu_region scratch, struct span rows,
                                    struct span columns)
{
    struct gpu_buffer *resident = atomic_load(&table->resident);

    if (resident)
        return (struct gpu_table_part){gpu_whole(resident),
                                       (uint32_t)(rows.first * table->columns + columns.first),
                                       (uint32_t)table->columns};
    gpu_write_window(queue, scratch, table->words,
                     (struct gpu_window){rows, columns, table->columns, sizeof *table->words});
    return (struct gpu_table_part){scratch, 0, (uint32_t)columns.count};
}
