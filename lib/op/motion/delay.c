#include "op/motion/delay.h"

#include <string.h>

#include "stream/tsr.h"

struct waiting {
    int64_t due;
    size_t rank;
    struct spill_range range;
};

static int store(struct spill *spill, const struct record *record, const struct piece *payload,
                 struct spill_range *range)
{
    struct record plain = *record;
    struct sink *sink = spill_begin(spill, range) == 0 ? tsr_writer(&spill->output) : NULL;

    plain.lead_in = false;
    bool stored = sink && sink_begin(sink, &plain) == 0 && sink_put(sink, payload) == 0 &&
                  sink_end(sink) == 0 && sink_finish(sink) == 0;
    sink_free(sink);
    return stored ? spill_end(spill, range) : -1;
}

static bool is_later(const struct waiting *a, const struct waiting *b)
{
    return a->due != b->due ? a->due > b->due : a->rank > b->rank;
}

int delay_add(struct delay *delay, int64_t due, size_t rank, const struct record *record,
              const struct piece *payload)
{
    struct waiting entry = {.due = due, .rank = rank};
    size_t place = delay->waiting.size / sizeof entry;

    if (store(&delay->spill, record, payload, &entry.range) < 0 ||
        buffer_append(&delay->waiting, &entry, sizeof entry) < 0)
        return -1;

    struct waiting *queue = (void *)delay->waiting.data;
    for (; place > 0 && is_later(&queue[place - 1], &entry); place--)
        queue[place] = queue[place - 1];
    queue[place] = entry;
    return 0;
}

void delay_insert_rank(struct delay *delay, size_t rank)
{
    struct waiting *queue = (void *)delay->waiting.data;

    for (size_t i = 0; i < delay->waiting.size / sizeof *queue; i++)
        queue[i].rank += queue[i].rank >= rank;
}

static int replay(const struct spill *spill, struct spill_range range, bool lead_in,
                  struct sink *out)
{
    struct source *stored = tsr_reader(spill_read(spill, range, "delayed frames"));
    enum item item;
    int status = stored ? source_next(stored, &item) : -1;

    if (status == 0) {
        stored->record.lead_in = lead_in;
        status = sink_copy_record(out, stored);
    }
    source_free(stored);
    return status;
}

int delay_release(struct delay *delay, int64_t now, bool lead_in, struct sink *out)
{
    struct waiting *queue = (void *)delay->waiting.data;

    while (delay->waiting.size > 0 && queue->due <= now) {
        if (replay(&delay->spill, queue->range, lead_in, out) < 0)
            return -1;
        spill_discard(&delay->spill, queue->range);
        delay->waiting.size -= sizeof *queue;
        memmove(queue, queue + 1, delay->waiting.size);
    }
    return 0;
}

void delay_free(struct delay *delay)
{
    spill_free(&delay->spill);
    buffer_free(&delay->waiting);
    *delay = (struct delay){0};
}
