/* The voxels that a ray crosses, on the processor. gpu/walk_axis.h has the method. */
#ifndef KERNELS_VOXEL_WALK_H
#define KERNELS_VOXEL_WALK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"
#include "kernels/voxel/gpu/walk_entry.h"

enum {
    WALK_LONGEST_SIDE = 1 << 20, /* a tick is then 2^-15 voxels, and less in a smaller grid */
    WALK_BATCH = 64,             /* the most rays that a call takes */
    WALK_LANES = 8,
    WALK_LINE = 8,  /* sums along z that share a cache line and a dirty flag */
    WALK_SWEEP = 64 /* sums that are emptied together */
};

/* A camera and a grid, in voxels from the grid's low corner. */
struct walk_source {
    double origin[3];
    int64_t sides[3];
    double time_a_voxel;
    double attenuation; /* for each voxel of distance */
};

struct ray {
    double direction[3]; /* of length 1 */
    double value;
};

struct walk {
    const struct ray *ray;
    int64_t start[3]; /* the first voxel */
    int64_t sign[3];
    int64_t first[3]; /* the time of the first crossing, and between crossings */
    int64_t period[3];

    /* For walk_share. */
    double near;
    double fade;
};

/* The voxels from `low` up to, but without, `high`. */
struct walk_box {
    int64_t low[3];
    int64_t high[3];
};

struct walk_source walk_source_of(const double origin[3], const uint64_t sides[3],
                                  double attenuation);

/* Gives a walk for each ray that reaches the grid, in order, and returns their count. */
size_t walk_start(const struct walk_source *source, const struct ray *rays, size_t count,
                  struct walk *walks);

/* Grows `bounds` to hold the voxels of `box` that a walk visits. False if there are none. */
bool walk_enclose(const struct walk *walk, const struct walk_box *box, struct walk_box *bounds);

/* The sums of the voxels of a box, fewer than 2^31. Sums and dirty flags are zero to begin with and
 * after a sweep.
 *
 * The rows along z are numbered in C order and cut into lines. The first line of every row is
 * stored first, then every second line, and so on. The rays of a row of pixels lie in a plane, and
 * at any orientation that plane then touches few pages. In C order a horizontal plane touches a new
 * page at each step, and the TLB misses cost several times what the walk does. */
struct walk_tile {
    struct walk_box box;
    double *sums;
    size_t layer;         /* from a line of a row to its next: room for a line of each row */
    unsigned char *marks; /* for each line, row by row: 1 if it may hold something */
    size_t marks_a_row;   /* those of whole sweeps */
    bool crowded;         /* the caller sets every flag, which is quicker if most will be */

    /* Scratch: WALK_LANES of each for each voxel along the three sides. */
    uint32_t *sum_offsets;
    uint32_t *mark_offsets;
    double *shares;

    /* The least and greatest rows in which a walk has begun or ended. The caller resets them. */
    int64_t ends[2];
};

/* Adds rays to a tile, one after the other. Every ISA gives the same bits. */
void walk_add(enum isa isa, const struct walk_source *source, const struct ray *rays, size_t count,
              struct walk_tile *tile);

/* Empties WALK_SWEEP sums of a row from `z`, a multiple of that. Returns a bit for each that was
 * above 0, and puts those in `values`, which has room for all. */
uint64_t walk_sweep(enum isa isa, struct walk_tile *tile, size_t row, size_t z, float *values);

/* The rest is for the files of this kernel. */

/* A sweep reads more layers than the hardware prefetcher can follow. */
enum {
    WALK_SWEEP_AHEAD = 4 * WALK_LINE
};

/* A leg is the part of a walk that lies in a tile. These are several, one in each lane. */
struct walk_legs {
    int64_t next[3][WALK_LANES];
    int64_t period[3][WALK_LANES];
    int64_t stride[3][WALK_LANES]; /* the first two change the row, the last z */
    int64_t row[WALK_LANES];
    int64_t z[WALK_LANES];
    int64_t now[WALK_LANES];
    int64_t end[WALK_LANES];
    double value[WALK_LANES];
    double near[WALK_LANES];
    double fade[WALK_LANES];
};

static inline void walk_note_end(struct walk_tile *tile, int64_t row)
{
    tile->ends[0] = row < tile->ends[0] ? row : tile->ends[0];
    tile->ends[1] = row > tile->ends[1] ? row : tile->ends[1];
}

void walk_add_legs_avx2(const struct walk_legs *legs, unsigned count, bool fades,
                        struct walk_tile *tile);
uint64_t walk_sweep_avx2(double *sums, size_t layer, unsigned char *marks, float *values);

#endif
