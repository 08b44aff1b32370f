#include "op/search/match_sorter.h"

#include <stdlib.h>
#include <string.h>

#include "base/io.h"

enum {
    RUN_LENGTH = 1 << 19, /* 12 MiB */
    LEAST_READ = 64,      /* matches of a run at a time */
};

static int spill_run(struct match_sorter *sorter)
{
    matches_sort(sorter->held, sorter->count);
    if (spill_open(&sorter->spill) < 0 ||
        output_write(&sorter->spill.output, sorter->held, sorter->count * sizeof *sorter->held) < 0)
        return -1;
    sorter->count = 0;
    sorter->runs++;
    return 0;
}

int match_sorter_add(struct match_sorter *sorter, const struct match *matches, size_t count)
{
    /* Pages that are never used cost nothing. */
    if (count > 0 && !sorter->held && !(sorter->held = allocate(RUN_LENGTH, sizeof *matches)))
        return -1;
    for (size_t part; count > 0; count -= part, matches += part) {
        if (sorter->count == RUN_LENGTH && spill_run(sorter) < 0)
            return -1;
        part = size_min(count, RUN_LENGTH - sorter->count);
        memcpy(sorter->held + sorter->count, matches, part * sizeof *matches);
        sorter->count += part;
    }
    return 0;
}

/* Places count the matches of the whole file. */
struct run_reader {
    uint64_t next;
    uint64_t end;
};

struct merge {
    const struct output *file;
    struct run_reader *readers;
    struct match *windows; /* for each run, the `window` matches that its next one is among */
    size_t window;
    struct match *heap; /* the first match of each run that has one left */
};

static int read_match(const struct merge *merge, size_t run, struct match *match)
{
    struct run_reader *reader = &merge->readers[run];
    struct match *window = merge->windows + run * merge->window;
    size_t at = reader->next % RUN_LENGTH % merge->window;
    size_t size = size_min(reader->end - reader->next, merge->window) * sizeof *match;

    if (at == 0 && io_read_at(merge->file->fd, window, size, reader->next * sizeof *match) < 0)
        return fail_at("%s", merge->file->name);
    reader->next++;
    *match = window[at];
    match->run = (uint32_t)run;
    return 0;
}

/* Replaces the first match of a binary heap. */
static void sift_down(struct match *heap, size_t count, struct match match)
{
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && match_precedes(&heap[child + 1], &heap[child]);
        if (!match_precedes(&heap[child], &match))
            break;
        heap[at] = heap[child];
    }
    heap[at] = match;
}

static int merge_runs(const struct merge *merge, size_t runs, struct match_consumer consumer)
{
    uint64_t total = merge->file->size / sizeof(struct match);

    for (size_t run = 0; run < runs; run++) {
        merge->readers[run] =
            (struct run_reader){run * RUN_LENGTH, size_min((run + 1) * RUN_LENGTH, total)};
        if (read_match(merge, run, &merge->heap[run]) < 0)
            return -1;
    }
    matches_sort(merge->heap, runs);
    while (runs > 0) {
        size_t run = merge->heap->run;
        struct match next;

        if (consumer.take(consumer.context, merge->heap) < 0)
            return -1;
        if (merge->readers[run].next == merge->readers[run].end)
            next = merge->heap[--runs];
        else if (read_match(merge, run, &next) < 0)
            return -1;
        sift_down(merge->heap, runs, next);
    }
    return 0;
}

static int drain_spill(struct match_sorter *sorter, struct match_consumer consumer)
{
    if (spill_run(sorter) < 0 || output_flush(&sorter->spill.output) < 0)
        return -1;
    free(sorter->held);
    sorter->held = NULL;

    size_t runs = sorter->runs;
    struct merge merge = {&sorter->spill.output, .window = size_max(RUN_LENGTH / runs, LEAST_READ)};
    bool has_memory = (merge.readers = allocate(runs, sizeof *merge.readers)) &&
                      (merge.windows = allocate(runs * merge.window, sizeof *merge.windows)) &&
                      (merge.heap = allocate(runs, sizeof *merge.heap));
    int status = has_memory ? merge_runs(&merge, runs, consumer) : -1;

    free(merge.readers);
    free(merge.windows);
    free(merge.heap);
    return status;
}

int match_sorter_drain(struct match_sorter *sorter, struct match_consumer consumer)
{
    if (sorter->runs > 0)
        return drain_spill(sorter, consumer);
    matches_sort(sorter->held, sorter->count);
    for (size_t i = 0; i < sorter->count; i++) {
        if (consumer.take(consumer.context, &sorter->held[i]) < 0)
            return -1;
    }
    return 0;
}

void match_sorter_free(struct match_sorter *sorter)
{
    free(sorter->held);
    spill_free(&sorter->spill);
}
