#include "kernels/voxel/walk.h"

#include <math.h>

#include "kernels/common/vector.h"

struct walk_source walk_source_of(const double origin[3], const uint64_t sides[3],
                                  double attenuation)
{
    struct walk_source source = {.attenuation = attenuation};

    for (unsigned axis = 0; axis < 3; axis++) {
        source.origin[axis] = origin[axis];
        source.sides[axis] = (int64_t)sides[axis];
    }
    source.time_a_voxel = ldexp(1, __builtin_clzll(sides[0] | sides[1] | sides[2]) - 4);
    return source;
}

KERNEL_INLINE void enter(const struct walk_source *source, const double inverses[3], double entry,
                         struct walk *walk)
{
    const double *direction = walk->ray->direction;
    double time_scale =
        walk_time_scale(source->time_a_voxel, real3_of(direction[0], direction[1], direction[2]));

    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++) {
        const walk_slab slab = {source->origin[i], direction[i], inverses[i],
                                (double)source->sides[i]};
        walk_axis axis = walk_axis_of(slab, entry, time_scale);

        walk->start[i] = axis.voxel;
        walk->sign[i] = axis.stride;
        walk->first[i] = axis.next;
        walk->period[i] = axis.period;
    }
    walk->near = walk_near(source->attenuation, entry);
    walk->fade = walk_fade(source->attenuation, time_scale);
}

/* Each stage is a long chain of operations. In a loop of its own, those of several rays overlap. */
size_t walk_start(const struct walk_source *source, const struct ray *rays, size_t count,
                  struct walk *walks)
{
    const struct walk_source copy = *source; /* which no store can change */
    double inverses[WALK_BATCH][3];
    double entries[WALK_BATCH];
    size_t hits = 0;

    for (size_t i = 0; i < count; i++) {
        walk_range range = walk_whole_ray();

        KERNEL_UNROLLED
        for (unsigned axis = 0; axis < 3; axis++) {
            walk_slab slab =
                walk_slab_of(copy.origin[axis], rays[i].direction[axis], (uint)copy.sides[axis]);

            inverses[hits][axis] = slab.inverse;
            range = walk_clip(range, slab);
        }
        walks[hits].ray = &rays[i];
        entries[hits] = range.entry;
        if (range.entry < range.leave)
            hits++;
    }
    for (size_t i = 0; i < hits; i++)
        enter(&copy, inverses[i], entries[i], &walks[i]);
    return hits;
}

/* Its voxel counts from index `low`. */
KERNEL_INLINE walk_axis axis_from(const struct walk *walk, unsigned i, int64_t low)
{
    return (walk_axis){(int)(walk->start[i] - low), (int)walk->sign[i], walk->first[i],
                       walk->period[i]};
}

/* A walk is in the box from the end of tick `times[0]` until the tick of `times[1]`. */
KERNEL_INLINE bool find_times(const struct walk *walk, const struct walk_box *box, int64_t times[2])
{
    times[0] = 0;
    times[1] = WALK_NEVER;
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++) {
        walk_axis axis = axis_from(walk, i, box->low[i]);
        uint side = (uint)(box->high[i] - box->low[i]);

        times[0] = wide_max(times[0], walk_time_in(axis, side));
        times[1] = wide_min(times[1], walk_time_out(axis, side));
    }
    times[0] |= WALK_TICK_END;
    return times[0] < times[1];
}

bool walk_enclose(const struct walk *walk, const struct walk_box *box, struct walk_box *bounds)
{
    int64_t times[2];

    if (!find_times(walk, box, times))
        return false;
    times[1] = (times[1] & ~WALK_TICK_END) - 1;
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++) {
        const walk_axis axis = axis_from(walk, i, 0);
        int64_t first = walk_advance(axis, times[0]).voxel;
        int64_t last = walk_advance(axis, times[1]).voxel;

        bounds->low[i] = wide_min(bounds->low[i], wide_min(first, last));
        bounds->high[i] = wide_max(bounds->high[i], wide_max(first, last) + 1);
    }
    return true;
}

KERNEL_INLINE bool take_leg(const struct walk *walk, const struct walk_box *box,
                            struct walk_legs *legs, unsigned lane)
{
    int64_t times[2];
    int64_t at[3];
    const int64_t strides[] = {box->high[1] - box->low[1], 1, 1};

    if (!find_times(walk, box, times))
        return false;
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++) {
        walk_axis axis = walk_advance(axis_from(walk, i, box->low[i]), times[0]);

        legs->next[i][lane] = axis.next;
        legs->period[i][lane] = axis.period;
        legs->stride[i][lane] = axis.stride * strides[i];
        at[i] = axis.voxel;
    }
    legs->row[lane] = at[0] * strides[0] + at[1];
    legs->z[lane] = at[2];
    legs->now[lane] = times[0];
    legs->end[lane] = times[1];
    legs->value[lane] = walk->ray->value;
    legs->near[lane] = walk->near;
    legs->fade[lane] = walk->fade;
    return true;
}

KERNEL_INLINE double *sum_at(const struct walk_tile *tile, size_t row, size_t z)
{
    return tile->sums + z / WALK_LINE * tile->layer + row * WALK_LINE + z % WALK_LINE;
}

KERNEL_INLINE unsigned char *dirty_flag_at(const struct walk_tile *tile, size_t row, size_t z)
{
    return tile->marks + row * tile->marks_a_row + z / WALK_LINE;
}

/* Its voxel is its part of the row's number, or z. */
KERNEL_INLINE walk_axis axis_of_leg(const struct walk_legs *legs, unsigned lane, unsigned i,
                                    int64_t voxel)
{
    return (walk_axis){(int)voxel, (int)legs->stride[i][lane], legs->next[i][lane],
                       legs->period[i][lane]};
}

KERNEL_INLINE void add_leg(const struct walk_legs *legs, unsigned lane, bool fades,
                           struct walk_tile *tile)
{
    const struct walk_tile kept = *tile; /* the dirty flags could alias it */
    walk_axis x = axis_of_leg(legs, lane, 0, legs->row[lane]);
    walk_axis y = axis_of_leg(legs, lane, 1, 0);
    walk_axis z = axis_of_leg(legs, lane, 2, legs->z[lane]);

    walk_note_end(tile, x.voxel);
    for (int64_t now = legs->now[lane];;) {
        size_t row = (uint)(x.voxel + y.voxel);

        *sum_at(&kept, row, (uint)z.voxel) +=
            fades ? walk_share(legs->value[lane], legs->near[lane], legs->fade[lane], now)
                  : legs->value[lane];
        if (!kept.crowded)
            *dirty_flag_at(&kept, row, (uint)z.voxel) = 1;
        now = walk_next_tick(x, y, z);
        if (now >= legs->end[lane])
            break;
        x = walk_step(x, now);
        y = walk_step(y, now);
        z = walk_step(z, now);
    }
    walk_note_end(tile, x.voxel + y.voxel);
}

static void add_legs(enum isa isa, const struct walk_legs *legs, unsigned count, bool fades,
                     struct walk_tile *tile)
{
#if defined(__x86_64__)
    if (count > 1 && isa_allows(isa, ISA_AVX2)) {
        walk_add_legs_avx2(legs, count, fades, tile);
        return;
    }
#else
    (void)isa;
#endif
    for (unsigned lane = 0; lane < count; lane++) {
        if (fades)
            add_leg(legs, lane, true, tile);
        else
            add_leg(legs, lane, false, tile);
    }
}

void walk_add(enum isa isa, const struct walk_source *source, const struct ray *rays, size_t count,
              struct walk_tile *tile)
{
    struct walk_legs legs = {0};
    struct walk walks[WALK_BATCH];
    size_t hits = walk_start(source, rays, count, walks);
    unsigned lanes = 0;

    for (size_t i = 0; i < hits; i++) {
        lanes += take_leg(&walks[i], &tile->box, &legs, lanes);
        if (lanes == WALK_LANES || i + 1 == hits) {
            add_legs(isa, &legs, lanes, source->attenuation > 0, tile);
            lanes = 0;
        }
    }
}

uint64_t walk_sweep(enum isa isa, struct walk_tile *tile, size_t row, size_t z, float *values)
{
    uint64_t lit = 0;

#if defined(__x86_64__)
    if (isa_allows(isa, ISA_AVX2))
        return walk_sweep_avx2(sum_at(tile, row, z), tile->layer, dirty_flag_at(tile, row, z),
                               values);
#else
    (void)isa;
#endif
    for (unsigned line = 0; line < WALK_SWEEP; line += WALK_LINE) {
        unsigned char *flag = dirty_flag_at(tile, row, z + line);

        if (!*flag)
            continue;
        *flag = 0;

        double *sums = sum_at(tile, row, z + line);
        __builtin_prefetch(sums + WALK_SWEEP_AHEAD, 1);
        for (unsigned i = 0; i < WALK_LINE; i++) {
            *values = (float)sums[i];
            lit |= (uint64_t)(*values > 0) << (line + i);
            values += *values > 0;
            sums[i] = 0;
        }
    }
    return lit;
}
