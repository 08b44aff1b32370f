/* Eight walks are traced side by side, and then added one by one, so sums keep their order. Their
 * times take two vectors, which hides the latency of a step, and their positions take one.
 *
 * `trace` mirrors walk_next_tick, walk_step and walk_share of gpu/walk_*.h, and must give their
 * bits. The conformance suite compares them. */
#include <immintrin.h>
#include <string.h>

#include "kernels/common/vector.h"
#include "kernels/voxel/walk.h"

enum {
    HALF = WALK_LANES / 2,
    TOGETHER = 8, /* steps of one walk */
    GROUP = TOGETHER * WALK_LANES
};

KERNEL_INLINE __m256i load(const int64_t *lanes)
{
    return _mm256_loadu_si256((const void *)lanes);
}

/* The low 32 bits of each lane, in the order 0, 4, 1, 5, 2, 6, 3, 7. */
KERNEL_INLINE __m256i narrow_lanes(const int64_t *lanes)
{
    return _mm256_blend_epi32(load(lanes), _mm256_slli_epi64(load(lanes + HALF), 32), 0xaa);
}

KERNEL_INLINE __m256i narrow_masks(const __m256i masks[2])
{
    return _mm256_blend_epi32(masks[0], masks[1], 0xaa);
}

/* AVX2 has no minimum of 64-bit integers, but positive doubles are ordered as their bits are. */
KERNEL_INLINE __m256i earlier(__m256i a, __m256i b)
{
    return _mm256_castpd_si256(_mm256_min_pd(_mm256_castsi256_pd(a), _mm256_castsi256_pd(b)));
}

KERNEL_INLINE __m256d shares_at(const struct walk_legs *legs, size_t lane, __m256i now)
{
    const __m256d whole = _mm256_set1_pd(0x1p52);
    __m256d ticks = _mm256_sub_pd(
        _mm256_or_pd(_mm256_castsi256_pd(_mm256_srli_epi64(now, WALK_TICK_BITS)), whole), whole);
    __m256d loss = _mm256_mul_pd(_mm256_loadu_pd(legs->fade + lane), ticks);

    return _mm256_div_pd(_mm256_loadu_pd(legs->value + lane),
                         _mm256_add_pd(_mm256_loadu_pd(legs->near + lane), loss));
}

/* The positions of eight voxels, in the order of narrow_lanes. */
struct positions {
    __m256i row;
    __m256i z;
};

KERNEL_INLINE void store_positions(const struct walk_tile *tile, bool sets_dirty,
                                   struct positions positions, size_t at)
{
    __m256i line = _mm256_srli_epi32(positions.z, 3);
    __m256i within =
        _mm256_or_si256(_mm256_slli_epi32(positions.row, 3),
                        _mm256_and_si256(positions.z, _mm256_set1_epi32(WALK_LINE - 1)));
    __m256i layers = _mm256_mullo_epi32(line, _mm256_set1_epi32((int)tile->layer));

    _Static_assert(WALK_LINE == 1 << 3, "the shifts above divide and multiply by it");
    _mm256_storeu_si256((void *)(tile->sum_offsets + at), _mm256_add_epi32(layers, within));
    if (sets_dirty) {
        __m256i rows = _mm256_mullo_epi32(positions.row, _mm256_set1_epi32((int)tile->marks_a_row));

        _mm256_storeu_si256((void *)(tile->mark_offsets + at), _mm256_add_epi32(rows, line));
    }
}

/* Fills in the tile's scratch, and gives the length of each leg. A lane that has
 * ended runs on, and what it writes is not read. */
KERNEL_INLINE void trace(const struct walk_legs *legs, bool fades, bool sets_dirty,
                         const struct walk_tile tile, uint32_t lengths[WALK_LANES])
{
    const __m256i strides[] = {narrow_lanes(legs->stride[0]), narrow_lanes(legs->stride[1]),
                               narrow_lanes(legs->stride[2])};
    __m256i next[][3] = {
        {load(legs->next[0]), load(legs->next[1]), load(legs->next[2])},
        {load(legs->next[0] + HALF), load(legs->next[1] + HALF), load(legs->next[2] + HALF)}};
    __m256i now[] = {load(legs->now), load(legs->now + HALF)};
    struct positions positions = {narrow_lanes(legs->row), narrow_lanes(legs->z)};
    __m256i live = _mm256_set1_epi32(-1);
    __m256i length = _mm256_setzero_si256();
    __m256i masks[2];

    for (size_t at = 0; _mm256_movemask_epi8(live); at += WALK_LANES) {
        store_positions(&tile, sets_dirty, positions, at);
        KERNEL_UNROLLED
        for (size_t half = 0; half < 2; half++) {
            if (fades)
                _mm256_storeu_pd(tile.shares + at + half * HALF,
                                 shares_at(legs, half * HALF, now[half]));
            now[half] =
                _mm256_or_si256(earlier(earlier(next[half][0], next[half][1]), next[half][2]),
                                _mm256_set1_epi64x(WALK_TICK_END));
            masks[half] = _mm256_cmpgt_epi64(load(legs->end + half * HALF), now[half]);
        }
        length = _mm256_sub_epi32(length, live);
        live = _mm256_and_si256(live, narrow_masks(masks));
        KERNEL_UNROLLED
        for (unsigned axis = 0; axis < 3; axis++) {
            __m256i *place = axis < 2 ? &positions.row : &positions.z;

            KERNEL_UNROLLED
            for (size_t half = 0; half < 2; half++) {
                __m256i period = load(legs->period[axis] + half * HALF);

                masks[half] = _mm256_cmpgt_epi64(next[half][axis], now[half]);
                next[half][axis] =
                    _mm256_add_epi64(next[half][axis], _mm256_andnot_si256(masks[half], period));
            }
            *place =
                _mm256_add_epi32(*place, _mm256_andnot_si256(narrow_masks(masks), strides[axis]));
        }
    }
    _mm256_storeu_si256((void *)lengths, length);
}

/* A walk visits no voxel twice, so several sums may be read before any is written. No load then
 * waits to learn the address of a store. */
KERNEL_INLINE void add_steps(double *sums, const uint32_t *offsets, const double *shares,
                             bool fades, size_t count)
{
    double *positions[TOGETHER];
    double totals[TOGETHER];

    KERNEL_UNROLLED
    for (size_t i = 0; i < count; i++) {
        positions[i] = sums + offsets[i * WALK_LANES];
        totals[i] = *positions[i] + shares[fades ? i * WALK_LANES : 0];
    }
    KERNEL_UNROLLED
    for (size_t i = 0; i < count; i++)
        *positions[i] = totals[i];
}

KERNEL_INLINE void add_legs(const struct walk_legs *legs, unsigned count, bool fades,
                            bool sets_dirty, struct walk_tile *tile)
{
    const struct walk_tile kept = *tile; /* the dirty flags could alias it */
    uint32_t lengths[WALK_LANES];

    trace(legs, fades, sets_dirty, kept, lengths);
    for (unsigned lane = 0; lane < count; lane++) {
        unsigned slot = 2 * (lane % HALF) + lane / HALF;
        const uint32_t *offsets = kept.sum_offsets + slot;
        const double *shares = kept.shares + lane;
        size_t end = (size_t)lengths[slot] * WALK_LANES;
        const double value = legs->value[lane];
        size_t at = 0;

        walk_note_end(tile, legs->row[lane]);
        walk_note_end(tile, offsets[end - WALK_LANES] % (uint32_t)kept.layer / WALK_LINE);
        for (; at + GROUP <= end; at += GROUP)
            add_steps(kept.sums, offsets + at, fades ? shares + at : &value, fades, TOGETHER);
        for (; at < end; at += WALK_LANES)
            add_steps(kept.sums, offsets + at, fades ? shares + at : &value, fades, 1);
        for (at = slot; sets_dirty && at < end; at += WALK_LANES)
            kept.marks[kept.mark_offsets[at]] = 1;
    }
}

void walk_add_legs_avx2(const struct walk_legs *legs, unsigned count, bool fades,
                        struct walk_tile *tile)
{
    if (fades && tile->crowded)
        add_legs(legs, count, true, false, tile);
    else if (fades)
        add_legs(legs, count, true, true, tile);
    else if (tile->crowded)
        add_legs(legs, count, false, false, tile);
    else
        add_legs(legs, count, false, true, tile);
}

/* For each set of four lanes, the order that brings them to the front. */
static const int32_t packings[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
};

uint64_t walk_sweep_avx2(double *sums, size_t layer, unsigned char *marks, float *values)
{
    uint64_t flags;
    uint64_t lit = 0;

    memcpy(&flags, marks, sizeof flags);
    memset(marks, 0, sizeof flags);
    /* A flag has as many bits as its line has sums, so its lowest bit is at the line's offset. */
    for (; flags; flags &= flags - 1) {
        unsigned z = (unsigned)__builtin_ctzll(flags);
        double *line = sums + z / WALK_LINE * layer;

        __builtin_prefetch(line + WALK_SWEEP_AHEAD, 1);
        for (unsigned half = 0; half < WALK_LINE; half += 4) {
            __m128 narrow = _mm256_cvtpd_ps(_mm256_loadu_pd(line + half));
            unsigned set = (unsigned)_mm_movemask_ps(_mm_cmpgt_ps(narrow, _mm_setzero_ps()));

            _mm256_storeu_pd(line + half, _mm256_setzero_pd());
            _mm_storeu_ps(values,
                          _mm_permutevar_ps(narrow, _mm_loadu_si128((const void *)packings[set])));
            values += __builtin_popcount(set);
            lit |= (uint64_t)set << (z + half);
        }
    }
    return lit;
}
