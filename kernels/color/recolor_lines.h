/* The kernels on lines. They are plain loops, which each ISA's file includes so that the compiler
 * makes vector code of them for that ISA. `fixed`, types and counts of channels and terms are
 * constants in each instance. */
#ifndef KERNELS_COLOR_RECOLOR_LINES_H
#define KERNELS_COLOR_RECOLOR_LINES_H

#include "kernels/color/recolor_rows.h"
#include "kernels/common/quantize.h"
#include "kernels/common/vector.h"

KERNEL_INLINE void split_sample(bool fixed, enum dtype dtype, void *line, size_t x, const void *row,
                                size_t index)
{
    if (fixed)
        ((int16_t *)line)[x] = fixed_from_sample(((const uint8_t *)row)[index], 8);
    else if (dtype == DTYPE_U8)
        ((float *)line)[x] = ((const uint8_t *)row)[index];
    else if (dtype == DTYPE_U16)
        ((float *)line)[x] = ((const uint16_t *)row)[index];
    else
        ((float *)line)[x] = ((const float *)row)[index];
}

KERNEL_INLINE void split_pixels(bool fixed, enum dtype dtype, unsigned channels, void *const *lines,
                                const void *row, size_t count)
{
    void *own[RECOLOR_COMPONENTS];

    KERNEL_UNROLLED
    for (unsigned channel = 0; channel < channels; channel++)
        own[channel] = lines[channel];
    KERNEL_INDEPENDENT
    for (size_t x = 0; x < count; x++) {
        KERNEL_UNROLLED
        for (unsigned channel = 0; channel < channels; channel++)
            split_sample(fixed, dtype, own[channel], x, row, x * channels + channel);
    }
}

KERNEL_INLINE void split_typed(bool fixed, enum dtype dtype, unsigned channels, void *const *lines,
                               const void *row, size_t count)
{
    if (channels == 1)
        split_pixels(fixed, dtype, 1, lines, row, count);
    else if (channels == 2)
        split_pixels(fixed, dtype, 2, lines, row, count);
    else if (channels == 3)
        split_pixels(fixed, dtype, 3, lines, row, count);
    else
        split_pixels(fixed, dtype, 4, lines, row, count);
}

static void split_fixed(void *const *lines, const void *row, const struct pixel_layout *layout,
                        unsigned channels, size_t count)
{
    int16_t *restrict line = lines[0];
    unsigned depth = layout->depth;

    if (layout->dtype == DTYPE_U8) {
        split_typed(true, DTYPE_U8, channels, lines, row, count);
        return;
    }
    for (size_t x = 0; x < count; x++)
        line[x] = fixed_from_sample(((const uint16_t *)row)[x], depth);
}

static void split_reals(void *const *lines, const void *row, const struct pixel_layout *layout,
                        unsigned channels, size_t count)
{
    if (layout->dtype == DTYPE_U8)
        split_typed(false, DTYPE_U8, channels, lines, row, count);
    else if (layout->dtype == DTYPE_U16)
        split_typed(false, DTYPE_U16, channels, lines, row, count);
    else
        split_typed(false, DTYPE_F32, channels, lines, row, count);
}

KERNEL_INLINE void merge_sample(bool fixed, enum dtype dtype, float largest, void *row,
                                size_t index, const void *line, size_t x)
{
    if (fixed)
        ((uint8_t *)row)[index] = byte_from_fixed(((const int16_t *)line)[x]);
    else if (dtype == DTYPE_U8)
        ((uint8_t *)row)[index] = (uint8_t)quantize(((const float *)line)[x], largest);
    else if (dtype == DTYPE_U16)
        ((uint16_t *)row)[index] = (uint16_t)quantize(((const float *)line)[x], largest);
    else
        ((float *)row)[index] = real_canonical(((const float *)line)[x]);
}

KERNEL_INLINE void merge_pixels(bool fixed, enum dtype dtype, unsigned channels, float largest,
                                void *row, void *const *lines, size_t count)
{
    const void *own[RECOLOR_COMPONENTS];

    KERNEL_UNROLLED
    for (unsigned channel = 0; channel < channels; channel++)
        own[channel] = lines[channel];
    KERNEL_INDEPENDENT
    for (size_t x = 0; x < count; x++) {
        KERNEL_UNROLLED
        for (unsigned channel = 0; channel < channels; channel++)
            merge_sample(fixed, dtype, largest, row, x * channels + channel, own[channel], x);
    }
}

KERNEL_INLINE void merge_typed(bool fixed, enum dtype dtype, unsigned channels, unsigned depth,
                               void *row, void *const *lines, size_t count)
{
    float largest = (float)((1U << depth) - 1);

    if (channels == 1)
        merge_pixels(fixed, dtype, 1, largest, row, lines, count);
    else if (channels == 2)
        merge_pixels(fixed, dtype, 2, largest, row, lines, count);
    else if (channels == 3)
        merge_pixels(fixed, dtype, 3, largest, row, lines, count);
    else
        merge_pixels(fixed, dtype, 4, largest, row, lines, count);
}

static void merge_fixed(void *row, void *const *lines, const struct pixel_layout *layout,
                        unsigned channels, size_t count)
{
    merge_typed(true, DTYPE_U8, channels, layout->depth, row, lines, count);
}

static void merge_reals(void *row, void *const *lines, const struct pixel_layout *layout,
                        unsigned channels, size_t count)
{
    if (layout->dtype == DTYPE_U8)
        merge_typed(false, DTYPE_U8, channels, layout->depth, row, lines, count);
    else if (layout->dtype == DTYPE_U16)
        merge_typed(false, DTYPE_U16, channels, layout->depth, row, lines, count);
    else
        merge_typed(false, DTYPE_F32, channels, layout->depth, row, lines, count);
}

KERNEL_INLINE void add_terms(bool fixed, unsigned terms, void *out, struct sum sum,
                             const void *const *lines, size_t count)
{
    const void *own[RECOLOR_TERMS];

    KERNEL_UNROLLED
    for (unsigned term = 0; term < terms; term++)
        own[term] = lines[term];
    KERNEL_INDEPENDENT
    for (size_t x = 0; x < count; x++) {
        int16_t whole = sum.fixed_bias;
        float real = sum.bias;

        KERNEL_UNROLLED
        for (unsigned term = 0; term < terms; term++) {
            if (fixed)
                whole = (int16_t)(whole + fixed_product(((const int16_t *)own[term])[x],
                                                        sum.fixed_weights[term]));
            else
                real += sum.weights[term] * ((const float *)own[term])[x];
        }
        if (fixed)
            ((int16_t *)out)[x] = whole;
        else
            ((float *)out)[x] = real;
    }
}

KERNEL_INLINE void add_typed(bool fixed, void *out, const struct sum *sum, const void *const *lines,
                             size_t count)
{
    if (sum->terms == 0)
        add_terms(fixed, 0, out, *sum, lines, count);
    else if (sum->terms == 1)
        add_terms(fixed, 1, out, *sum, lines, count);
    else if (sum->terms == 2)
        add_terms(fixed, 2, out, *sum, lines, count);
    else
        add_terms(fixed, 3, out, *sum, lines, count);
}

static void add_fixed(void *out, const struct sum *sum, const void *const *lines, size_t count)
{
    add_typed(true, out, sum, lines, count);
}

static void add_reals(void *out, const struct sum *sum, const void *const *lines, size_t count)
{
    add_typed(false, out, sum, lines, count);
}

KERNEL_INLINE void move_element(bool fixed, void *out, size_t to, const void *in, size_t from)
{
    if (fixed)
        ((int16_t *)out)[to] = ((const int16_t *)in)[from];
    else
        ((float *)out)[to] = ((const float *)in)[from];
}

KERNEL_INLINE void zip_typed(bool fixed, void *out, const void *even, const void *odd, size_t count)
{
    KERNEL_INDEPENDENT
    for (size_t x = 0; x < count; x++) {
        move_element(fixed, out, 2 * x, even, x);
        move_element(fixed, out, 2 * x + 1, odd, x);
    }
}

KERNEL_INLINE void unzip_typed(bool fixed, void *even, void *odd, const void *in, size_t count)
{
    KERNEL_INDEPENDENT
    for (size_t x = 0; x < count; x++) {
        move_element(fixed, even, x, in, 2 * x);
        move_element(fixed, odd, x, in, 2 * x + 1);
    }
}

static void zip_fixed(void *out, const void *even, const void *odd, size_t count)
{
    zip_typed(true, out, even, odd, count);
}

static void zip_reals(void *out, const void *even, const void *odd, size_t count)
{
    zip_typed(false, out, even, odd, count);
}

static void unzip_fixed(void *even, void *odd, const void *in, size_t count)
{
    unzip_typed(true, even, odd, in, count);
}

static void unzip_reals(void *even, void *odd, const void *in, size_t count)
{
    unzip_typed(false, even, odd, in, count);
}

#endif
