#include "op/track/length_filter.h"

#include <string.h>

/* Looking at this many for each new track keeps a third of the accounts in use, or more. */
enum {
    REVIEWS = 3
};

struct account {
    uint64_t length;
    uint64_t waiting;
    int64_t last_frame;
    uint64_t label; /* its number in the result, plus 1; or 0 while it has none */
};

struct entry {
    size_t account;
    struct track_row row;
};

static struct account *accounts_of(const struct ledger *ledger)
{
    return (void *)ledger->accounts.data;
}

int ledger_open(struct ledger *ledger, const struct link_limits *limits, int64_t frame,
                size_t *account)
{
    const struct account fresh = {.last_frame = frame};
    size_t count = ledger->accounts.size / sizeof fresh;

    for (size_t i = 0; i < REVIEWS && count > 0; i++) {
        *account = ledger->reviewed = (ledger->reviewed + 1) % count;

        struct account *old = &accounts_of(ledger)[*account];
        if (old->waiting == 0 && !link_bridges(limits, old->last_frame, frame)) {
            *old = fresh;
            return 0;
        }
    }
    *account = count;
    return buffer_append(&ledger->accounts, &fresh, sizeof fresh);
}

int ledger_enter(struct ledger *ledger, size_t account, const struct detection *detection)
{
    const struct instant *when = &detection->when;
    const struct entry entry = {account, {0, (double)when->frame, when->time, detection->place}};
    struct account *owner = &accounts_of(ledger)[account];

    owner->length++;
    owner->waiting++;
    owner->last_frame = when->frame;
    return buffer_append(&ledger->waiting, &entry, sizeof entry);
}

int ledger_release(struct ledger *ledger, const struct link_limits *limits, int64_t frame,
                   struct buffer *rows)
{
    struct entry *entries = (void *)ledger->waiting.data;
    size_t count = ledger->waiting.size / sizeof *entries;

    for (; ledger->released < count; ledger->released++) {
        struct entry *entry = &entries[ledger->released];
        struct account *owner = &accounts_of(ledger)[entry->account];
        bool is_long = owner->length >= ledger->min_length;

        if (!is_long && frame < INT64_MAX && link_bridges(limits, owner->last_frame, frame))
            break;
        owner->waiting--;
        if (!is_long)
            continue;
        owner->label = owner->label ? owner->label : ++ledger->listed;
        entry->row.track = (double)(owner->label - 1);
        if (buffer_append(rows, &entry->row, sizeof entry->row) < 0)
            return -1;
    }
    if (ledger->released > count / 2) {
        ledger->waiting.size = (count - ledger->released) * sizeof *entries;
        memmove(entries, entries + ledger->released, ledger->waiting.size);
        ledger->released = 0;
    }
    return 0;
}

void ledger_free(struct ledger *ledger)
{
    buffer_free(&ledger->waiting);
    buffer_free(&ledger->accounts);
}
