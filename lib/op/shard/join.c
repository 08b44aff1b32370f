#include "op/shard/join.h"

#include <inttypes.h>
#include <stdio.h>

static int check_sequence(const struct joiner *joiner, const struct shard *shard)
{
    const struct shard *previous = &joiner->previous;

    if (joiner->shards > 0 &&
        (shard->fingerprint != previous->fingerprint || shard->cut != previous->cut))
        return fail("it is foreign: found fingerprint %016" PRIx64 ", expected %016" PRIx64
                    " like shard 0 in %s; their input, cut, tools or options differed",
                    shard->fingerprint, previous->fingerprint, joiner->first_name.text);
    if (shard->index < joiner->shards)
        return fail("it is repeated: found it a second time, expected each shard once");
    if (previous->last)
        return fail("it is foreign: found it after shard %" PRIu64 ", which is the last",
                    previous->index);
    if (shard->index > joiner->shards)
        return fail("shard %" PRIu64 " is missing before it", joiner->shards);
    if (shard->first != previous->first + previous->length)
        return fail("it is foreign: found it starting after %" PRIu64 " %s, expected %" PRIu64,
                    shard->first, cut_name(shard->cut), previous->first + previous->length);
    return 0;
}

static int begin_record(struct joiner *joiner, const struct record *first)
{
    struct record *whole = &joiner->whole;
    int64_t row = 0;

    if (record_copy(whole, first) < 0)
        return -1;
    tags_remove(&whole->tags, "rows");
    tags_remove(&whole->tags, "row-labels");
    tags_integers(&whole->tags, "row", &row, 1);
    if (row == 0)
        tags_remove(&whole->tags, "row");
    whole->open = joiner->stated_rows < 0 || content_of(whole) & CONTENT_TEXT;
    whole->shape.dims[0] = whole->open ? 0 : (uint64_t)joiner->stated_rows;
    return sink_begin(joiner->out, whole);
}

static int begin_whole(struct joiner *joiner, const struct record *first)
{
    if (first->shape.rank == 0)
        return fail("found a scalar, expected rows to join");
    joiner->stated_rows = -1;
    tags_integers(&first->tags, "rows", &joiner->stated_rows, 1);
    tags_integers(&first->tags, "row", &joiner->first_row, 1);
    joiner->whole_begun = true;
    return begin_record(joiner, first);
}

static int continue_whole(struct joiner *joiner, const struct record *record)
{
    if (!joiner->whole_begun)
        return fail("found rows, expected none like shard 0");
    if (record_require_appendable(record, &joiner->whole) < 0)
        return -1;
    if (!(content_of(record) & CONTENT_TEXT) ||
        tags_agree(&record->tags, &joiner->whole.tags, "text-list"))
        return 0;
    return sink_end(joiner->out) < 0 ? -1 : begin_record(joiner, record);
}

static int join_rows(struct joiner *joiner, struct source *source)
{
    const struct record *record = &source->record;
    bool is_first = joiner->shards == 0 && !joiner->whole_begun;
    int64_t row;

    if (content_require(record, CONTENT_TEXT) < 0 ||
        (is_first ? begin_whole : continue_whole)(joiner, record) < 0)
        return -1;
    if (tags_integers(&record->tags, "row", &row, 1) &&
        (uint64_t)row != (uint64_t)joiner->first_row + joiner->rows)
        return fail("found rows from %" PRId64 " on, expected them from %" PRIu64, row,
                    (uint64_t)joiner->first_row + joiner->rows);
    if (sink_copy(joiner->out, source, UINT64_MAX) < 0)
        return -1;
    return size_add(joiner->rows, source_rows(source), &joiner->rows)
               ? 0
               : fail("found 2^63 rows or more");
}

static struct combination *combination_at(const struct joiner *joiner, size_t index)
{
    return (struct combination *)(void *)joiner->combinations.data + index;
}

static size_t combination_count(const struct joiner *joiner)
{
    return joiner->combinations.size / sizeof(struct combination);
}

/* How many records of each kind a shard has held. */
struct record_counts {
    size_t whole;
    size_t partial;
};

static int join_record(struct joiner *joiner, struct source *source, struct record_counts *counts)
{
    static const struct combination fresh;

    if (source->record.lead_in)
        return 0;
    if (source->record.partial == PARTIAL_TOP_K)
        return top_k_add(&joiner->top_k, source);
    if (source->record.partial) {
        if (counts->partial == combination_count(joiner) &&
            buffer_append(&joiner->combinations, &fresh, sizeof fresh) < 0)
            return -1;
        return combination_add(combination_at(joiner, counts->partial++), source);
    }
    if (source->shard.cut == CUT_FRAMES)
        return sink_copy_record(joiner->out, source);
    if (counts->whole++ > 0 && !(content_of(&source->record) & CONTENT_TEXT))
        return fail("found a second record in a shard of rows, expected one");
    return join_rows(joiner, source);
}

static int join_records(struct joiner *joiner, struct source *source)
{
    size_t known_partials = combination_count(joiner);
    struct record_counts counts = {0};
    enum item item;

    do {
        if (source_next(source, &item) < 0 ||
            (item == ITEM_RECORD && join_record(joiner, source, &counts) < 0))
            return -1;
    } while (item == ITEM_RECORD);

    /* A shard with nothing to fold has no partial records at all. */
    if ((joiner->whole_begun && counts.whole == 0) ||
        (known_partials > 0 && counts.partial > 0 && counts.partial != known_partials))
        return fail("shard %" PRIu64 ": found other records than the shards before it have",
                    source->shard.index);
    return 0;
}

int join_shard(struct joiner *joiner, struct source *source)
{
    if (check_sequence(joiner, &source->shard) < 0 || join_records(joiner, source) < 0)
        return source_locate(source);
    if (joiner->shards++ == 0)
        snprintf(joiner->first_name.text, sizeof joiner->first_name.text, "%s", source->name);
    joiner->previous = source->shard;
    return 0;
}

static int end_whole(struct joiner *joiner)
{
    if (joiner->stated_rows >= 0 && joiner->rows != (uint64_t)joiner->stated_rows)
        return fail("found %" PRIu64 " rows in the shards, expected %" PRId64, joiner->rows,
                    joiner->stated_rows);
    if (content_of(&joiner->whole) & CONTENT_TEXT)
        return sink_end(joiner->out);
    return sink_end_rows(joiner->out, joiner->rows);
}

int join_finish(struct joiner *joiner)
{
    if (!joiner->previous.last)
        return fail("shard %" PRIu64 " is missing: %s", joiner->shards,
                    joiner->shards ? "the input ended before the last shard"
                                   : "found no shards at all");
    if (joiner->whole_begun && end_whole(joiner) < 0)
        return -1;
    for (size_t i = 0; i < combination_count(joiner); i++) {
        if (combination_write(combination_at(joiner, i), joiner->previous.cut, joiner->out) < 0)
            return -1;
    }
    return top_k_write(&joiner->top_k, joiner->out);
}

void joiner_free(struct joiner *joiner)
{
    for (size_t i = 0; i < combination_count(joiner); i++)
        combination_free(combination_at(joiner, i));
    buffer_free(&joiner->combinations);
    top_k_free(&joiner->top_k);
    record_free(&joiner->whole);
}
