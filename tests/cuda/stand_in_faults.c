/* A card that computes wrongly, and reports nothing. */
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "tests/cuda/stand_in.h"

/* This changes a float by an eighth to a half, a byte by 64, and an integer by millions. */
#define SPOILT_BITS 0x00400000U

static bool strikes(const char *variable, uint64_t count)
{
    uint64_t first = setting(variable, UINT64_MAX);

    return getenv("STAND_IN_ONCE") ? count == first : count >= first;
}

/* Spoils the words that differ from `before`. Of a single one, it takes the middle. */
static void spoil(const struct object *object, const uint32_t *before)
{
    const char *how = getenv("STAND_IN_SPOIL");
    uint32_t *words = (void *)object->memory;
    size_t count = object->size / sizeof *words;
    size_t changed = 0;

    for (size_t i = 0; i < count; i++)
        changed += words[i] != before[i];
    for (size_t i = 0, seen = 0; i < count; i++) {
        if (words[i] != before[i] && (!how || strcmp(how, "one") != 0 || seen++ == changed / 2))
            words[i] ^= SPOILT_BITS;
    }
}

static void run_wrongly(const struct work *work)
{
    uint32_t *before[COUNT_OF(work->used)] = {0};

    for (size_t i = 0; i < work->used_count; i++) {
        before[i] = malloc(work->used[i]->size);
        REQUIRE(before[i], "the host is out of memory");
        memcpy(before[i], work->used[i]->memory, work->used[i]->size);
    }
    work->run(work);
    for (size_t i = 0; i < work->used_count; i++) {
        size_t first_use = 0;

        while (work->used[first_use] != work->used[i])
            first_use++;
        if (first_use == i)
            spoil(work->used[i], before[i]);
        free(before[i]);
    }
}

void work_compute(const struct work *work)
{
    bool is_victim = work->used[0]->card == card_at((int)setting("STAND_IN_VICTIM", 0));
    uint64_t count = is_victim ? ++*counter("computations") : 0;

    if (is_victim && strikes("STAND_IN_WRONG", count))
        run_wrongly(work);
    else if (!is_victim || !strikes("STAND_IN_DROP", count))
        work->run(work);
}
