/* A stand-in for NVIDIA's driver and cuBLAS, in one library, for machines without a card.
 *
 * It runs the kernels' C on the host, and aborts with a message at whatever the documentation
 * forbids, or a card would get wrong. Where a card has a choice, it makes the unhelpful one: fresh
 * memory is rubbish, threads run out of order, and no work is done until somebody waits for it.
 *
 * It obeys CUDA_VISIBLE_DEVICES, unless that is 99, which hides only the cards of a real driver.
 * Card i has a UUID of bytes 100 + i.
 *
 * These variables set the scene:
 *
 *   STAND_IN_CARDS    compute capabilities, such as "9.0 7.5"; 9.0 if not set
 *   STAND_IN_DRIVER   the driver's version of CUDA, such as 12040
 *   STAND_IN_MEMORY   bytes on each card
 *   STAND_IN_TAKEN    bytes of the victim's that another process holds
 *   STAND_IN_SIZES    multiprocessors of each card, such as "20 132"; 42 if not set
 *   STAND_IN_LARGEST  a larger allocation fails, however much is said to be free
 *   STAND_IN_EAGER    if set, work is done as soon as it is given
 *   STAND_IN_DELAY    milliseconds that each product or launch takes more
 *   STAND_IN_RACES    if set, the threads of each launch are watched for races, which is slow
 *   STAND_IN_FAIL     N, or FUNCTION:N: that call fails, from 1. The next may succeed
 *   STAND_IN_LOSE     the same, but the card is lost for good
 *   STAND_IN_WRONG    N: from the Nth download on, every word has a wrong bit
 *   STAND_IN_SLIGHT   if set, only the middle word of each has
 *   STAND_IN_DROP     N: from the Nth product or launch on, none is done, and no error is reported
 *   STAND_IN_ONCE     if set, those two strike only the Nth
 *   STAND_IN_VICTIM   the card whose calls all these count; 0 if not set
 *   STAND_IN_COUNTS   a file that gets lines "NAME COUNT" at exit: for each function and kernel,
 *                     and for calls, streams_used, bytes_up, bytes_down, peak_bytes, and the
 *                     victim's downloads and computations */
#ifndef TESTS_CUDA_STAND_IN_H
#define TESTS_CUDA_STAND_IN_H

#include <cuda.h>
#include <stdint.h>

#include "base/error.h"

/* A card and its primary context. */
struct CUctx_st {
    int major;
    int minor;
    int multiprocessors;
    unsigned char uuid_byte;
    size_t used;
    unsigned retained;
    bool lost;
    bool may_leak; /* a call that frees something was made to fail */
};

uint64_t setting(const char *variable, uint64_t otherwise);

/* Every function runs between these two, which hold one lock for all. A call that enter() fails
 * must do nothing, unless it FREES and the card is lost. `card` is NULL for what concerns no card.
 */
enum trait {
    PLAIN = 0,
    ALLOCATES = 1 << 0,
    FREES = 1 << 1,
    SURVIVES_LOSS = 1 << 2,
};

CUresult enter(const char *function, struct CUctx_st *card, unsigned traits);
CUresult leave(CUresult result);

/* For a call that needs a current context, which is then the `current` card. */
CUresult enter_context(const char *function, unsigned traits);
extern _Thread_local struct CUctx_st *current;

/* NULL if there is no such card. */
struct CUctx_st *card_at(int ordinal);

#define REQUIRE(condition, ...) ((condition) ? (void)0 : misuse(__VA_ARGS__))
PRINTF_LIKE(1, 2) _Noreturn void misuse(const char *format, ...);

/* The name must last. */
uint64_t *counter(const char *name);

/* What belongs to a context has this as its first member. */
struct object {
    struct object *next;
    const char *kind; /* the function that made it */
    struct CUctx_st *card;
    uint64_t handle; /* what the caller holds; of memory, the first address */
    size_t size;
    unsigned users; /* among the work that has not been done */
    unsigned char *memory;
    struct touches *touches; /* of each word, if races are watched for */
};

extern struct object *objects;

/* Its handle is its address, until that is changed. */
void *object_new(const char *kind, size_t size);

/* The object of the current context that has this handle, or that address among its own. */
void *object_find(const char *kind, uint64_t handle);

/* Ends a call that FREES. */
CUresult leave_freeing(CUresult result, const char *kind, uint64_t handle);

/* A command in a stream. The caller's own struct has this as its first member. */
struct work {
    struct work *next;
    CUstream stream;
    void (*run)(const struct work *work); /* may be NULL */
    bool computes;                        /* it is a product or a launch */
    struct object *used[8];
    size_t used_count;
};

void *work_new(CUstream stream, size_t size, void (*run)(const struct work *work));
void work_submit(struct work *work);

/* Checks a range of device memory, keeps it from being freed, and gives the host's view of it. */
void *work_reach(struct work *work, CUdeviceptr address, size_t size, size_t alignment);

/* Does the stream's work, or drops it if the card is lost. */
void stream_drain(CUstream stream);

#endif
