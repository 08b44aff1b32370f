#include "format/video/palette.h"

#include <stdlib.h>
#include <string.h>

#include "base/size.h"

#define OPAQUE 0xff000000U

enum {
    CELL_BITS = 6, /* of each channel, in the histogram and in the cache of nearest colours */
    CELLS = 1 << 3 * CELL_BITS,
    HASH_BITS = 10,
};

/* The pixels whose colours fall in one cell, or in a box of cells. */
struct cluster {
    uint64_t count;
    uint64_t sums[3];
};

/* A range of the clusters. */
struct box {
    size_t first;
    size_t end;
    struct cluster total;
    unsigned axis; /* along which it varies most */
    double error;  /* the squared deviations along that */
};

struct quantizer {
    uint32_t slots[CELLS]; /* 1 + the cluster of each cell; later, 1 + its nearest colour */
    struct cluster clusters[CELLS];
    size_t cluster_count;
    struct box boxes[PALETTE_SIZE];
    size_t box_count;
    int colors[3][PALETTE_SIZE];
};

static bool is_transparent(const uint8_t *pixel)
{
    return pixel[3] < 128;
}

static uint32_t pack(unsigned red, unsigned green, unsigned blue)
{
    return OPAQUE | red << 16 | green << 8 | blue;
}

static size_t cell_of(unsigned red, unsigned green, unsigned blue)
{
    const unsigned shift = 8 - CELL_BITS;

    return ((red >> shift << CELL_BITS | green >> shift) << CELL_BITS) | blue >> shift;
}

/* A hash table of the colours that have been met. */
struct color_set {
    uint16_t slots[1 << HASH_BITS]; /* 1 + an index */
    uint16_t count;
};

/* The colour's index in the palette, to which it is added if it is new; or -1 if that is full. */
static int find_color(struct color_set *set, uint32_t *palette, uint32_t color)
{
    size_t slot = (uint32_t)((uint64_t)color * 0x9e3779b1U) >> (32 - HASH_BITS);

    while (set->slots[slot] && palette[set->slots[slot] - 1] != color)
        slot = (slot + 1) % COUNT_OF(set->slots);
    if (!set->slots[slot] && set->count < PALETTE_SIZE) {
        palette[set->count++] = color;
        set->slots[slot] = set->count;
    }
    return set->slots[slot] - 1;
}

/* Returns false if the image has too many colours. */
static bool map_exactly(const struct palette_job *job)
{
    struct color_set set = {0};
    bool has_transparent = false;

    for (size_t y = 0; y < job->height; y++) {
        const uint8_t *pixel = job->rgba + y * job->rgba_stride;

        for (size_t x = 0; x < job->width; x++, pixel += 4) {
            int index = is_transparent(pixel)
                            ? PALETTE_TRANSPARENT
                            : find_color(&set, job->palette, pack(pixel[0], pixel[1], pixel[2]));

            if (index < 0)
                return false;
            has_transparent |= is_transparent(pixel);
            job->indices[y * job->index_stride + x] = (uint8_t)index;
        }
    }
    return set.count + has_transparent <= PALETTE_SIZE;
}

static void count_colors(struct quantizer *quantizer, const struct palette_job *job)
{
    for (size_t y = 0; y < job->height; y++) {
        const uint8_t *pixel = job->rgba + y * job->rgba_stride;

        for (size_t x = 0; x < job->width; x++, pixel += 4) {
            uint32_t *slot = &quantizer->slots[cell_of(pixel[0], pixel[1], pixel[2])];

            if (is_transparent(pixel))
                continue;
            if (!*slot)
                *slot = (uint32_t)++quantizer->cluster_count;

            struct cluster *cluster = &quantizer->clusters[*slot - 1];
            cluster->count++;
            for (unsigned c = 0; c < 3; c++)
                cluster->sums[c] += pixel[c];
        }
    }
}

static double mean_of(const struct cluster *cluster, unsigned channel)
{
    return (double)cluster->sums[channel] / (double)cluster->count;
}

static struct box measure_box(const struct cluster *clusters, size_t first, size_t end)
{
    struct box box = {first, end};
    double squares[3] = {0};

    for (size_t i = first; i < end; i++) {
        box.total.count += clusters[i].count;
        for (unsigned c = 0; c < 3; c++) {
            box.total.sums[c] += clusters[i].sums[c];
            squares[c] += mean_of(&clusters[i], c) * (double)clusters[i].sums[c];
        }
    }
    for (unsigned c = 0; c < 3 && end - first > 1; c++) {
        double error = squares[c] - mean_of(&box.total, c) * (double)box.total.sums[c];

        if (error > box.error) {
            box.error = error;
            box.axis = c;
        }
    }
    return box;
}

/* Cuts a box in two at its mean. */
static void split_box(struct quantizer *quantizer, struct box *box)
{
    struct cluster *clusters = quantizer->clusters;
    double mean = mean_of(&box->total, box->axis);
    size_t middle = box->first;

    for (size_t i = box->first; i < box->end; i++) {
        struct cluster cluster = clusters[i];

        if (mean_of(&cluster, box->axis) < mean) {
            clusters[i] = clusters[middle];
            clusters[middle++] = cluster;
        }
    }
    middle = size_clamp(middle, box->first + 1, box->end - 1);
    quantizer->boxes[quantizer->box_count++] = measure_box(clusters, middle, box->end);
    *box = measure_box(clusters, box->first, middle);
}

static void choose_colors(struct quantizer *quantizer, uint32_t *palette)
{
    struct box *boxes = quantizer->boxes;
    int(*colors)[PALETTE_SIZE] = quantizer->colors;

    boxes[quantizer->box_count++] = measure_box(quantizer->clusters, 0, quantizer->cluster_count);
    while (quantizer->box_count < PALETTE_TRANSPARENT) {
        struct box *worst = boxes;

        for (size_t i = 1; i < quantizer->box_count; i++)
            worst = boxes[i].error > worst->error ? &boxes[i] : worst;
        if (worst->error <= 0)
            break;
        split_box(quantizer, worst);
    }
    for (size_t i = 0; i < quantizer->box_count; i++) {
        for (unsigned c = 0; c < 3; c++)
            colors[c][i] = (int)(mean_of(&boxes[i].total, c) + 0.5);
        palette[i] = pack((unsigned)colors[0][i], (unsigned)colors[1][i], (unsigned)colors[2][i]);
    }
}

static size_t nearest_color(struct quantizer *quantizer, const int color[3])
{
    uint32_t *slot =
        &quantizer->slots[cell_of((unsigned)color[0], (unsigned)color[1], (unsigned)color[2])];
    int least = INT32_MAX;

    if (*slot)
        return *slot - 1;
    for (size_t i = 0; i < quantizer->box_count; i++) {
        int red = quantizer->colors[0][i] - color[0];
        int green = quantizer->colors[1][i] - color[1];
        int blue = quantizer->colors[2][i] - color[2];
        int ranked = (red * red + green * green + blue * blue) * PALETTE_SIZE + (int)i;

        least = ranked < least ? ranked : least;
    }
    *slot = 1 + (uint32_t)least % PALETTE_SIZE;
    return *slot - 1;
}

/* Sierra's light filter: half of a pixel's error goes right, and a quarter each down and down to
 * the left. `errors` has one more pixel than a row, and is in quarters of a level. */
static void dither_row(struct quantizer *quantizer, const uint8_t *pixel, size_t width,
                       int (*errors)[3], uint8_t *indices)
{
    int carried[3] = {0};

    for (size_t x = 0; x < width; x++, pixel += 4) {
        int color[3];

        for (unsigned c = 0; c < 3; c++) {
            int value = pixel[c] + (2 * carried[c] + errors[x + 1][c]) / 4;

            color[c] = value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : value;
        }

        size_t index =
            is_transparent(pixel) ? PALETTE_TRANSPARENT : nearest_color(quantizer, color);
        for (unsigned c = 0; c < 3; c++) {
            carried[c] = is_transparent(pixel) ? 0 : color[c] - quantizer->colors[c][index];
            errors[x][c] += carried[c];
            errors[x + 1][c] = carried[c];
        }
        indices[x] = (uint8_t)index;
    }
}

static void clear_palette(uint32_t *palette)
{
    for (unsigned i = 0; i < PALETTE_SIZE; i++)
        palette[i] = i == PALETTE_TRANSPARENT ? 0 : pack(i, i, i);
}

int palette_reduce(const struct palette_job *job)
{
    clear_palette(job->palette);
    if (map_exactly(job))
        return 0;
    clear_palette(job->palette);

    struct quantizer *quantizer = allocate(1, sizeof *quantizer);
    int(*errors)[3] = quantizer ? allocate(job->width + 1, sizeof *errors) : NULL;
    if (errors) {
        count_colors(quantizer, job);
        choose_colors(quantizer, job->palette);
        memset(quantizer->slots, 0, sizeof quantizer->slots);
        for (size_t y = 0; y < job->height; y++) {
            memset(errors[0], 0, sizeof *errors);
            dither_row(quantizer, job->rgba + y * job->rgba_stride, job->width, errors,
                       job->indices + y * job->index_stride);
        }
    }

    int status = errors ? 0 : -1;
    free(errors);
    free(quantizer);
    return status;
}
