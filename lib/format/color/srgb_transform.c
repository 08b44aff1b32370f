#include "format/color/srgb_transform.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "format/color/colorimetry.h"

enum {
    CACHE_SIZE = 16
};

struct srgb_transform {
    uint64_t key;
    unsigned users; /* the cache is one */
    bool is_identity;
    struct icc_pixels pixels;
    struct icc_link link;
    struct srgb_tables tables;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct srgb_transform *cache[CACHE_SIZE]; /* the last that was used is first */

/* Tries each level in grey and, for RGB, in every primary and secondary colour. */
static bool is_close_to_identity(const struct srgb_tables *tables, unsigned colors)
{
    for (unsigned lit = 1; lit < 1U << colors; lit++) {
        uint8_t in[(UINT8_MAX + 1) * 3];
        uint8_t out[sizeof in];
        size_t samples = (size_t)(UINT8_MAX + 1) * colors;

        for (size_t i = 0; i < samples; i++)
            in[i] = (uint8_t)(lit >> i % colors & 1 ? i / colors : 0);
        srgb_convert(ISA_PORTABLE, tables, DTYPE_U8, colors, out, in, UINT8_MAX + 1);
        for (size_t i = 0; i < samples; i++) {
            if (abs(out[i] - in[i]) > 1)
                return false;
        }
    }
    return true;
}

static int build(struct srgb_transform *transform, const struct color_space *space)
{
    if (space->unknown)
        return fail("found the primaries or transfer '%s', which this release cannot convert",
                    space->unknown);
    transform->tables.is_linear = space->transfer == TRANSFER_LINEAR;
    if (!space->icc) {
        transform->link.kind = ICC_TABLES;
        colorimetry_fill(&transform->tables, space);
        return 0;
    }
    if (icc_open(&transform->link, &transform->tables, space->icc, space->icc_size,
                 &transform->pixels) < 0)
        return -1;
    if (transform->link.kind == ICC_DAMAGED)
        icc_ignore(space->icc, space->icc_size, "is damaged");
    transform->is_identity = transform->link.kind == ICC_DAMAGED ||
                             (transform->link.kind == ICC_TABLES &&
                              is_close_to_identity(&transform->tables, transform->pixels.colors));
    return 0;
}

/* This and the next need the lock. */
static void release(struct srgb_transform *transform)
{
    if (!transform || --transform->users > 0)
        return;
    if (transform->link.kind == ICC_LOOKUP)
        icc_close(&transform->link);
    free(transform);
}

static struct srgb_transform *find(uint64_t key, const struct color_space *space,
                                   const struct icc_pixels *pixels)
{
    size_t place = 0;

    while (place < CACHE_SIZE - 1 && !(cache[place] && cache[place]->key == key))
        place++;

    struct srgb_transform *transform = cache[place];
    if (!transform || transform->key != key) {
        transform = allocate(1, sizeof *transform);
        if (!transform)
            return NULL;
        *transform = (struct srgb_transform){.key = key, .users = 1, .pixels = *pixels};
        if (build(transform, space) < 0) {
            free(transform);
            return NULL;
        }
        release(cache[place]);
    }
    for (; place > 0; place--)
        cache[place] = cache[place - 1];
    cache[0] = transform;
    return transform;
}

int srgb_transform_open(struct srgb_transform **transform, const struct color_space *space,
                        const struct icc_pixels *pixels)
{
    *transform = NULL;
    if (color_space_is_srgb(space))
        return 0;

    const uint64_t kind[] = {pixels->dtype, pixels->channels, pixels->colors, pixels->is_inverted};
    uint64_t key = hash_bytes(color_space_hash(space), kind, sizeof kind);

    pthread_mutex_lock(&lock);
    struct srgb_transform *found = find(key, space, pixels);
    if (found && !found->is_identity) {
        found->users++;
        *transform = found;
    }
    pthread_mutex_unlock(&lock);
    return found ? 0 : -1;
}

void srgb_transform_close(struct srgb_transform *transform)
{
    if (!transform)
        return;
    pthread_mutex_lock(&lock);
    release(transform);
    pthread_mutex_unlock(&lock);
}

void srgb_transform_run(const struct srgb_transform *transform, enum isa isa, void *out,
                        const void *in, size_t count)
{
    if (transform->link.kind == ICC_LOOKUP)
        icc_convert(&transform->link, out, in, count);
    else
        srgb_convert(isa, &transform->tables, transform->pixels.dtype, transform->pixels.channels,
                     out, in, count);
}
