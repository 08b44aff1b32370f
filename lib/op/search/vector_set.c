#include "op/search/vector_set.h"

#include <stdlib.h>
#include <string.h>

void vector_load(const struct search_kernels *kernels, enum metric metric, size_t width,
                 struct search_rows row, struct score_vector *vector)
{
    size_t length = search_length(width);

    kernels->widen(vector->values, row.dtype, row.data, width);
    vector->squares = kernels->dot(vector->values, vector->values, length);
    if (metric == METRIC_COSINE)
        score_rescale(vector, length);
}

int vector_set_reset(struct vector_set *set, size_t capacity)
{
    set->count = 0;
    if (capacity <= set->capacity)
        return 0;
    free(set->vectors);
    set->capacity = 0;
    set->vectors = allocate(capacity, sizeof *set->vectors);
    if (!set->vectors ||
        buffer_prepare(&set->values, capacity * search_length(set->width), sizeof(double)) < 0)
        return -1;
    set->capacity = capacity;
    return 0;
}

void vector_set_add(struct vector_set *set, struct search_rows rows)
{
    size_t length = search_length(set->width);

    for (size_t i = 0; i < rows.count; i++, set->count++) {
        struct score_vector *vector = &set->vectors[set->count];

        vector->values = (double *)(void *)set->values.data + set->count * length;
        memset(vector->values + set->width, 0, (length - set->width) * sizeof(double));
        vector_load(set->kernels, set->metric, set->width, search_rows_part(rows, set->width, i, 1),
                    vector);
    }
}

int vector_set_sample(struct vector_set *set, struct search_rows rows)
{
    size_t count = set->width > BOUND_LONGEST ? 0 : size_min(rows.count, BOUND_SAMPLE);

    if (vector_set_reset(set, count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        vector_set_add(set, search_rows_part(rows, set->width, i * rows.count / count, 1));
    return 0;
}

void vector_set_free(struct vector_set *set)
{
    free(set->vectors);
    buffer_free(&set->values);
}
