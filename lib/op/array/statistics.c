#include "op/array/statistics.h"

#include <math.h>

#include "kernels/array/convert.h"

enum {
    PIECE_LENGTH = 256 * 1024,
    STEP = 1024
};

/* Squares are taken about each group's own mean, so a large offset does not cost the variance its
 * precision. */
struct moments {
    double count;
    double mean;
    double squares;
    double min;
    double max;
};

static void merge(struct moments *all, struct moments part)
{
    double count = all->count + part.count;
    double shift = part.mean - all->mean;

    if (part.count == 0)
        return;
    all->squares += part.squares + shift * (shift * (all->count * part.count / count));
    all->mean = isfinite(shift) ? all->mean + shift * (part.count / count) : all->mean + part.mean;
    all->count = count;
    all->min = fmin(all->min, part.min);
    all->max = fmax(all->max, part.max);
}

static struct moments measure(double *values, size_t count, struct statistics *statistics)
{
    struct moments part = {.min = HUGE_VAL, .max = -HUGE_VAL};
    size_t kept = 0;
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        double value = values[i];

        if (isnan(value))
            continue;
        values[kept++] = value;
        sum += value;
        part.min = value < part.min ? value : part.min;
        part.max = value > part.max ? value : part.max;
        statistics->nonzero += value != 0;
    }
    statistics->nans += count - kept;
    part.count = (double)kept;
    part.mean = kept > 0 ? sum / part.count : 0;
    for (size_t i = 0; i < kept; i++)
        part.squares += (values[i] - part.mean) * (values[i] - part.mean);
    return part;
}

static void add_piece(const struct piece *piece, enum dtype dtype, struct moments *all,
                      struct statistics *statistics)
{
    size_t size = dtype_size(dtype);
    size_t stored = (piece->kind == PIECE_RUNS ? piece_values_size(piece) : piece->size) / size;
    uint64_t zeros = piece->size / size - stored;
    double values[STEP];

    for (size_t at = 0; at < stored; at += STEP) {
        size_t count = size_min(stored - at, STEP);

        convert(ISA_PORTABLE, DTYPE_F64, values, dtype, (const char *)piece->data + at * size,
                count);
        merge(all, measure(values, count, statistics));
    }
    merge(all, (struct moments){.count = (double)zeros});
}

int statistics_of(struct source *source, struct statistics *statistics)
{
    struct moments all = {.min = NAN, .max = NAN};
    struct block block = {0};
    struct piece piece;
    int status;

    *statistics = (struct statistics){0};
    while ((status = source_take_piece(source, PIECE_LENGTH, &block, &piece)) == 0 &&
           piece.size > 0)
        add_piece(&piece, source->record.dtype, &all, statistics);
    block_free(&block);
    statistics->min = all.min;
    statistics->max = all.max;
    statistics->mean = all.count > 0 ? all.mean : NAN;
    statistics->deviation = all.count > 0 ? sqrt(all.squares / all.count) : NAN;
    return status < 0 ? -1 : block_check_faults();
}
