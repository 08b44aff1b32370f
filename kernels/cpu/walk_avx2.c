/* Eight walks are traced side by side, and then added one by one, so sums keep their order. Their
 * times take two vectors, which hides the latency of a step, and their offsets take one. */
#include <immintrin.h>
#include <string.h>

#include "kernels/cpu/vector.h"
#include "kernels/cpu/walk.h"

enum {
    HALF = WALK_LANES / 2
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

/* Writes the offsets of each step, and the shares if the rays fade. A lane that has ended runs on,
 * and what it writes is not read. */
KERNEL_INLINE void trace(const struct walk_legs *legs, bool fades, uint32_t *offsets,
                         double *shares, uint32_t lengths[WALK_LANES])
{
    const __m256i strides[] = {narrow_lanes(legs->stride[0]), narrow_lanes(legs->stride[1]),
                               narrow_lanes(legs->stride[2])};
    __m256i next[][3] = {
        {load(legs->next[0]), load(legs->next[1]), load(legs->next[2])},
        {load(legs->next[0] + HALF), load(legs->next[1] + HALF), load(legs->next[2] + HALF)}};
    __m256i now[] = {load(legs->now), load(legs->now + HALF)};
    __m256i offset = narrow_lanes(legs->offset);
    __m256i live = _mm256_set1_epi32(-1);
    __m256i length = _mm256_setzero_si256();
    __m256i masks[2];

    for (; _mm256_movemask_epi8(live); offsets += WALK_LANES, shares += WALK_LANES) {
        _mm256_storeu_si256((void *)offsets, offset);
        KERNEL_UNROLLED
        for (size_t half = 0; half < 2; half++) {
            if (fades)
                _mm256_storeu_pd(shares + half * HALF, shares_at(legs, half * HALF, now[half]));
            now[half] =
                _mm256_or_si256(earlier(earlier(next[half][0], next[half][1]), next[half][2]),
                                _mm256_set1_epi64x(WALK_TICK_END));
            masks[half] = _mm256_cmpgt_epi64(load(legs->end + half * HALF), now[half]);
        }
        length = _mm256_sub_epi32(length, live);
        live = _mm256_and_si256(live, narrow_masks(masks));
        KERNEL_UNROLLED
        for (unsigned axis = 0; axis < 3; axis++) {
            KERNEL_UNROLLED
            for (size_t half = 0; half < 2; half++) {
                __m256i period = load(legs->period[axis] + half * HALF);

                masks[half] = _mm256_cmpgt_epi64(next[half][axis], now[half]);
                next[half][axis] =
                    _mm256_add_epi64(next[half][axis], _mm256_andnot_si256(masks[half], period));
            }
            offset =
                _mm256_add_epi32(offset, _mm256_andnot_si256(narrow_masks(masks), strides[axis]));
        }
    }
    _mm256_storeu_si256((void *)lengths, length);
}

KERNEL_INLINE void add_legs(const struct walk_legs *legs, unsigned count, bool fades, bool marking,
                            struct walk_tile *tile)
{
    double *sums = tile->sums;
    unsigned char *marks = tile->marks;
    uint32_t lengths[WALK_LANES];

    trace(legs, fades, tile->offsets, tile->shares, lengths);
    for (unsigned lane = 0; lane < count; lane++) {
        unsigned slot = 2 * (lane % HALF) + lane / HALF;
        const uint32_t *offsets = tile->offsets + slot;
        const double *shares = tile->shares + lane;
        size_t end = (size_t)lengths[slot] * WALK_LANES;
        double value = legs->value[lane];

        walk_note_end(tile, offsets[0]);
        walk_note_end(tile, offsets[end - WALK_LANES]);
        for (size_t at = 0; at < end; at += WALK_LANES) {
            uint32_t offset = offsets[at];

            sums[offset] += fades ? shares[at] : value;
            if (marking)
                marks[offset / WALK_LINE] = 1;
        }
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

uint64_t walk_sweep_avx2(struct walk_tile *tile, size_t offset, float *values)
{
    unsigned char *marks = tile->marks + offset / WALK_LINE;
    uint64_t marked;
    uint64_t lit = 0;

    memcpy(&marked, marks, sizeof marked);
    memset(marks, 0, sizeof marked);
    /* A mark has as many bits as its line has sums, so its lowest bit is at the line's offset. */
    for (; marked; marked &= marked - 1) {
        for (int half = 0; half < WALK_LINE; half += 4) {
            int place = __builtin_ctzll(marked) + half;
            double *sums = tile->sums + offset + place;
            __m128 narrow = _mm256_cvtpd_ps(_mm256_loadu_pd(sums));
            unsigned set = (unsigned)_mm_movemask_ps(_mm_cmpgt_ps(narrow, _mm_setzero_ps()));

            _mm256_storeu_pd(sums, _mm256_setzero_pd());
            _mm_storeu_ps(values,
                          _mm_permutevar_ps(narrow, _mm_loadu_si128((const void *)packings[set])));
            values += __builtin_popcount(set);
            lit |= (uint64_t)set << place;
        }
    }
    return lit;
}
