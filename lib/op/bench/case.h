/* A benchmark case: a name, a benchmark of trial.h, and the sizes to run it at. */
#ifndef OP_BENCH_CASE_H
#define OP_BENCH_CASE_H

#include <stdbool.h>
#include <stdint.h>

/* A case uses those that apply to it. */
struct bench_sizes {
    uint64_t product[3]; /* rows, depth and columns */
    uint64_t image[2];   /* width and height */
    uint64_t frames;
    uint64_t grid; /* voxels a side */
    uint64_t cameras;
    double moving; /* the share of pixels */
};

/* A case should have enough frames to outgrow the caches. */
/* clang-format off */
#define FRAMES_HD(count) {.image = {1920, 1080}, .frames = (count)}
#define FRAMES_4K(count) {.image = {3840, 2160}, .frames = (count)}
/* clang-format on */

/* Rates that bound the others. */
enum limit {
    LIMIT_NONE,
    LIMIT_F32,
    LIMIT_F64,
    LIMIT_READ,
    LIMIT_COPY,
    LIMIT_PIPE,
    LIMIT_UPLOAD,
    LIMIT_DOWNLOAD,

    /* These are not limits for other cases, but the selector uses them. */
    LIMIT_SENDING,
    LIMIT_FETCHING,
    LIMIT_ROUND_TRIPS,
    LIMIT_COUNT,
};

/* A table of these ends with a row of zeros. */
struct bench_case {
    const char *name; /* FAMILY/VARIANT */
    const char *about;
    const struct benchmark *benchmark;
    const void *variant; /* the benchmark's own */
    struct bench_sizes sizes;
    enum limit measures;
    bool calibrates;
    unsigned iterations; /* if not 0, it takes long and runs only when it is named */
};

#endif
