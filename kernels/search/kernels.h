/* The inner loops of a search, for each ISA. Every `length` is a multiple of SCORE_LANES, and no
 * array needs to be aligned. */
#ifndef KERNELS_SEARCH_KERNELS_H
#define KERNELS_SEARCH_KERNELS_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/dtype.h"
#include "kernels/search/gpu/search_bound.h"
#include "kernels/search/score.h"

enum {
    TILE_ROWS = 6,
    TILE_MOST_QUERIES = 64,

    /* Without VNNI, x86 multiplies bytes into 16-bit sums. Such a sum takes terms 0 and 1, or 2 and
     * 3, of each 4 in a segment of this many. */
    TILE_SEGMENT = 64,
};

/* The bytes that a product takes. */
struct byte_format {
    int largest;     /* magnitude */
    int row_offset;  /* added to a row's bytes. If it is 0 they are signed, as a query's are */
    bool short_sums; /* so the terms of one 16-bit sum must have a norm of at most 181 */
};

/* The bounds of the queries of a tile, member by member. */
struct tile_bounds {
    float step[TILE_MOST_QUERIES];
    float norm[TILE_MOST_QUERIES];
    float error[TILE_MOST_QUERIES];
    float columns[BOUND_FLOAT_COLUMNS][TILE_MOST_QUERIES];
};

/* The products of TILE_ROWS rows and a panel of queries, and what turns them into bounds. */
struct tile {
    int32_t products[TILE_ROWS][TILE_MOST_QUERIES];
    const struct search_bound *rows;
    const struct tile_bounds *queries;
    const float *limits; /* for each query, the `bias` of its bound */
    unsigned float_columns;
    bool is_distance; /* those columns count by their differences, not their products */
};

/* out[j] = (values[j] * factor - center[j]) * scales[j] */
struct centering {
    double factor;
    const double *center;
    const double *scales;
    const double *weights;
};

/* Of the centred values, before they are rounded to f32. */
struct centered_sums {
    double squares;
    double weighted;
};

/* A vector that has been rounded to bytes. */
struct rounding {
    float step;
    float error; /* at least the norm of the change, but for the roundings of f32 */
};

struct search_kernels {
    enum isa isa;
    double speed; /* of `multiply`, as a multiple of that of f32 with this ISA */

    /* Converts any count of elements. */
    void (*widen)(double *out, enum dtype dtype, const void *in, size_t count);

    /* These give the bits of score.h. The second gives the dot products or squared distances of one
     * vector and each of 1 to TILE_ROWS others. */
    double (*dot)(const double *a, const double *b, size_t length);
    void (*sums)(double *out, const double *one, const double *const *others, size_t count,
                 size_t length, bool is_distance);

    struct centered_sums (*center)(float *out, const double *values,
                                   const struct centering *centering, size_t length);

    /* The values are finite, and the step is at least `least_step`. */
    struct rounding (*round)(uint8_t *out, const float *values, size_t length,
                             const struct byte_format *format, float least_step);

    struct byte_format format;
    size_t panel_queries;

    /* A panel is `panel_size` bytes that start as zeros. `pack` puts one query in its place. */
    size_t (*panel_size)(size_t length);
    void (*pack)(uint8_t *panel, size_t place, const int8_t *query, size_t length);

    /* The rows follow one another. Sets the tile's products, without the rows' offset. */
    void (*multiply)(struct tile *tile, const uint8_t *rows, const uint8_t *panel, size_t length);

    /* Sets a bit for each query whose bound reaches its limit. Returns whether it has set any. */
    bool (*select)(const struct tile *tile, uint64_t masks[TILE_ROWS]);
};

/* The fastest that this processor has under that ISA. */
const struct search_kernels *search_kernels_for(enum isa isa);

extern const struct search_kernels search_kernels_portable;
extern const struct search_kernels search_kernels_avx2;
extern const struct search_kernels search_kernels_avx512;
extern const struct search_kernels search_kernels_vnni;
extern const struct search_kernels search_kernels_dotprod;

#endif
