#include "kernels/voxel/walk.h"

#include <math.h>

#include "base/extremes.h"
#include "kernels/common/vector.h"

/* The longest walk takes 2^60. No period is longer than twice that, so no time overflows. */
#define LONGEST_PERIOD 0x1p61
#define NEVER (INT64_C(3) << 61)

/* Walks begin inside a tick, so that crossings at simple fractions do not fall between two. */
#define DAWN 6408326

/* A ray that runs in a plane of the grid keeps to the voxels above it, in spite of rounding. */
#define PARALLEL 1e-12
#define ON_PLANE 1e-9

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

KERNEL_INLINE int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

KERNEL_INLINE int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Finds the distance at which a ray enters the grid. `inverse` is 0 along a parallel axis. */
KERNEL_INLINE bool find_entry(const struct walk_source *source, const double direction[3],
                              double inverse[3], double *entry)
{
    double exit = INFINITY;

    *entry = 0;
    KERNEL_UNROLLED
    for (unsigned axis = 0; axis < 3; axis++) {
        double origin = source->origin[axis];
        double side = (double)source->sides[axis];

        if (fabs(direction[axis]) < PARALLEL) {
            inverse[axis] = 0;
            exit = origin + ON_PLANE >= 0 && origin + ON_PLANE < side ? exit : 0;
            continue;
        }
        inverse[axis] = 1 / direction[axis];

        double low = -origin * inverse[axis];
        double high = (side - origin) * inverse[axis];
        *entry = greater(lesser(low, high), *entry);
        exit = lesser(greater(low, high), exit);
    }
    return *entry < exit;
}

KERNEL_INLINE void enter(const struct walk_source *source, const struct ray *ray,
                         const double inverse[3], double entry, struct walk *walk)
{
    const double *direction = ray->direction;
    double pace = source->time_a_voxel *
                  greater(fabs(direction[0]), greater(fabs(direction[1]), fabs(direction[2])));
    KERNEL_UNROLLED
    for (unsigned axis = 0; axis < 3; axis++) {
        bool parallel = inverse[axis] == 0;
        bool rises = inverse[axis] >= 0;
        double origin = source->origin[axis];
        double at = origin + (parallel ? ON_PLANE : entry * direction[axis]);

        /* A ray that enters by a high face is at index `side` there. */
        walk->start[axis] = (int64_t)lesser(greater(at, 0), (double)(source->sides[axis] - 1));
        walk->sign[axis] = rises ? 1 : -1;

        double wait = ((double)(walk->start[axis] + rises) - origin) * inverse[axis] - entry;
        walk->first[axis] =
            parallel ? NEVER : DAWN + (int64_t)lesser(greater(wait, 0) * pace, LONGEST_PERIOD);
        walk->period[axis] =
            parallel ? 1 : (int64_t)lesser(fabs(inverse[axis]) * pace, LONGEST_PERIOD);
    }
    walk->near = 1 + source->attenuation * entry;
    walk->fade = source->attenuation > 0 ? source->attenuation * ((WALK_TICK_END + 1) / pace) : 0;
}

/* Each stage is a long chain of operations. In a loop of its own, those of several rays overlap. */
size_t walk_start(const struct walk_source *source, const struct ray *rays, size_t count,
                  struct walk *walks)
{
    double inverses[WALK_BATCH][3];
    double entries[WALK_BATCH];
    size_t hits = 0;

    for (size_t i = 0; i < count; i++) {
        walks[hits].ray = &rays[i];
        if (find_entry(source, rays[i].direction, inverses[hits], &entries[hits]))
            hits++;
    }
    for (size_t i = 0; i < hits; i++)
        enter(source, walks[i].ray, inverses[i], entries[i], &walks[i]);
    return hits;
}

/* The time by which a walk has made so many crossings along an axis. */
KERNEL_INLINE int64_t time_of(const struct walk *walk, unsigned axis, int64_t crossings)
{
    int64_t time;

    if (crossings <= 0)
        return 0;
    if (__builtin_mul_overflow(crossings - 1, walk->period[axis], &time) ||
        __builtin_add_overflow(time, walk->first[axis], &time))
        return NEVER;
    return time;
}

KERNEL_INLINE int64_t crossings_by(const struct walk *walk, unsigned axis, int64_t time)
{
    return time < walk->first[axis] ? 0 : (time - walk->first[axis]) / walk->period[axis] + 1;
}

/* A walk is in the box from the end of tick `times[0]` until the tick of `times[1]`. */
KERNEL_INLINE bool find_times(const struct walk *walk, const struct walk_box *box, int64_t times[2])
{
    times[0] = 0;
    times[1] = NEVER;
    KERNEL_UNROLLED
    for (unsigned axis = 0; axis < 3; axis++) {
        bool rises = walk->sign[axis] > 0;
        int64_t to_low = box->low[axis] - walk->start[axis];
        int64_t to_high = box->high[axis] - walk->start[axis];

        times[0] = later(times[0], time_of(walk, axis, rises ? to_low : 1 - to_high));
        times[1] = earlier(times[1], time_of(walk, axis, rises ? to_high : 1 - to_low));
    }
    times[0] |= WALK_TICK_END;
    return times[0] < times[1];
}

bool walk_enclose(const struct walk *walk, const struct walk_box *box, struct walk_box *bounds)
{
    int64_t times[2];

    if (!find_times(walk, box, times))
        return false;
    times[1] = (times[1] & ~(int64_t)WALK_TICK_END) - 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        for (unsigned end = 0; end < 2; end++) {
            int64_t index =
                walk->start[axis] + walk->sign[axis] * crossings_by(walk, axis, times[end]);

            bounds->low[axis] = earlier(bounds->low[axis], index);
            bounds->high[axis] = later(bounds->high[axis], index + 1);
        }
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
    for (unsigned axis = 0; axis < 3; axis++) {
        int64_t crossings = crossings_by(walk, axis, times[0]);

        legs->next[axis][lane] = walk->first[axis] + crossings * walk->period[axis];
        legs->period[axis][lane] = walk->period[axis];
        legs->stride[axis][lane] = walk->sign[axis] * strides[axis];
        at[axis] = walk->start[axis] + walk->sign[axis] * crossings - box->low[axis];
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

KERNEL_INLINE unsigned char *mark_at(const struct walk_tile *tile, size_t row, size_t z)
{
    return tile->marks + row * tile->marks_a_row + z / WALK_LINE;
}

/* Which axis comes next cannot be predicted, so nothing branches on it. */
KERNEL_INLINE void add_leg(const struct walk_legs *legs, unsigned lane, bool fades,
                           struct walk_tile *tile)
{
    const struct walk_tile kept = *tile; /* the marks could alias it */
    int64_t next[] = {legs->next[0][lane], legs->next[1][lane], legs->next[2][lane]};
    int64_t row = legs->row[lane];
    int64_t z = legs->z[lane];

    walk_note_end(tile, row);
    for (int64_t now = legs->now[lane];;) {
        *sum_at(&kept, (size_t)row, (size_t)z) +=
            fades ? walk_share(legs->value[lane], legs->near[lane], legs->fade[lane], now)
                  : legs->value[lane];
        if (!kept.crowded)
            *mark_at(&kept, (size_t)row, (size_t)z) = 1;
        now = earlier(earlier(next[0], next[1]), next[2]) | WALK_TICK_END;
        if (now >= legs->end[lane])
            break;
        KERNEL_UNROLLED
        for (unsigned axis = 0; axis < 3; axis++) {
            int64_t crosses = -(int64_t)(next[axis] <= now);

            next[axis] += crosses & legs->period[axis][lane];
            *(axis < 2 ? &row : &z) += crosses & legs->stride[axis][lane];
        }
    }
    walk_note_end(tile, row);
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
        return walk_sweep_avx2(sum_at(tile, row, z), tile->layer, mark_at(tile, row, z), values);
#else
    (void)isa;
#endif
    for (unsigned line = 0; line < WALK_SWEEP; line += WALK_LINE) {
        unsigned char *mark = mark_at(tile, row, z + line);

        if (!*mark)
            continue;
        *mark = 0;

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
