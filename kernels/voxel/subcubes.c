#include "kernels/voxel/subcubes.h"

#include "kernels/common/vector.h"

/* The parts' centres lie 1 or 3 half steps from the cube's. */
static void place_centers(const int16_t half[3], uint16_t centers[restrict SUBCUBES])
{
    uint16_t plane[SUBCUBES_SIDE * SUBCUBES_SIDE];

    KERNEL_UNROLLED
    for (int i = 0; i < SUBCUBES_SIDE * SUBCUBES_SIDE; i++)
        plane[i] = (uint16_t)((i / SUBCUBES_SIDE * 2 - 3) * half[1] +
                              (i % SUBCUBES_SIDE * 2 - 3) * half[2]);
    KERNEL_UNROLLED
    for (int x = 0; x < SUBCUBES_SIDE; x++) {
        for (int i = 0; i < SUBCUBES_SIDE * SUBCUBES_SIDE; i++)
            *centers++ = (uint16_t)((x * 2 - 3) * half[0] + plane[i]);
    }
}

static uint64_t within_portable(const struct subcube_steps *steps,
                                const struct subcube_window *windows, size_t count)
{
    uint16_t centers[2][SUBCUBES];
    uint16_t within[SUBCUBES] = {0};
    uint64_t bits = 0;

    place_centers(steps->half[0], centers[0]);
    place_centers(steps->half[1], centers[1]);
    for (const struct subcube_window *window = windows; window < windows + count; window++) {
        for (size_t i = 0; i < SUBCUBES; i++)
            within[i] |= ((uint16_t)(centers[0][i] - window->low[0]) <= window->width[0]) &
                         ((uint16_t)(centers[1][i] - window->low[1]) <= window->width[1]);
    }
    for (size_t first = 0; first < SUBCUBES; first += 16) {
        uint16_t some = 0;

        for (size_t i = 0; i < 16; i++)
            some |= (uint16_t)(-within[first + i] & 1 << i);
        bits |= (uint64_t)some << first;
    }
    return bits;
}

uint64_t subcubes_within(enum isa isa, const struct subcube_steps *steps,
                         const struct subcube_window *windows, size_t count)
{
#if defined(__x86_64__)
    if (isa_allows(isa, ISA_AVX2))
        return subcubes_within_avx2(steps, windows, count);
#else
    (void)isa;
#endif
    return within_portable(steps, windows, count);
}
