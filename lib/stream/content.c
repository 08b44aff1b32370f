#include "stream/content.h"

#include <inttypes.h>
#include <string.h>

/* The integers that the tag `packet-list` has for each packet. */
enum {
    PACKET_SIZE,
    PACKET_PRESENTATION_TIME,
    PACKET_DECODING_TIME,
    PACKET_DURATION,
    PACKET_FLAGS,
    PACKET_FIELDS,
};

enum {
    PACKET_FLAG_KEY = 1,
    PACKET_FLAG_DISCARD = 2,
};

unsigned content_of(const struct record *record)
{
    unsigned content = record->partial > PARTIAL_MAX ? CONTENT_STATE : CONTENT_PLAIN;

    if (!record->tags.maybe_critical)
        return content;
    if (tags_has(&record->tags, "text-columns"))
        content |= CONTENT_TEXT;
    if (tags_has(&record->tags, "encoded-as"))
        content |= CONTENT_ENCODED;
    return content;
}

int content_require(const struct record *record, unsigned accepted)
{
    unsigned refused = content_of(record) & ~accepted;

    if (refused & CONTENT_STATE)
        return fail("found one shard's part of a result: join the parts with tgather first");
    if (refused & CONTENT_TEXT)
        return fail("found a table with text columns, expected numbers: write it with tcat --to "
                    "csv, and read the other columns with --columns");
    if (refused & CONTENT_ENCODED) {
        const char *name = tags_text(&record->tags, "encoded-as");

        return fail("found data that is still encoded as %s, expected numbers: this release only "
                    "passes it on, as tsr",
                    text_quote(name, strlen(name)).text);
    }
    return 0;
}

static bool is_wide_table(const struct record *record)
{
    return record_is_table(record) && (record->dtype == DTYPE_F64 || record->dtype == DTYPE_I64);
}

static bool is_column(const struct record *table, int64_t number)
{
    return number >= 0 && (uint64_t)number < table->shape.dims[1];
}

static int check_text(const struct record *record)
{
    struct tag columns;
    int64_t previous = -1;

    if (!is_wide_table(record))
        return fail("found text columns in %s, expected a table of f64 or i64 with column names",
                    record_phrase(record).text);
    if (record->partial != PARTIAL_NONE && record->partial != PARTIAL_TOP_K)
        return fail("found text columns in a partial record that is not a top-k");
    if (!tags_find(&record->tags, "text-columns", &columns) || columns.size == 0 ||
        !tags_has(&record->tags, "text-list"))
        return fail("found an empty tag \"text-columns\", or no tag \"text-list\" with it");
    for (size_t i = 0; i < columns.size / sizeof(int64_t); i++) {
        int64_t column = tag_integer_at(&columns, i);

        if (column <= previous || !is_column(record, column))
            return fail("found text column %" PRId64 ", expected ascending numbers below %" PRIu64,
                        column, record->shape.dims[1]);
        previous = column;
    }
    return 0;
}

static int check_packets(const struct record *record, const struct tag *packets)
{
    size_t count = packets->size / sizeof(int64_t);
    int64_t base[2] = {0};
    uint64_t total = 0;

    if (!tags_integers(&record->tags, "packet-timebase", base, 2) || base[0] < 1 || base[1] < 1)
        return fail("found packets without a positive time base");
    if (count % PACKET_FIELDS != 0)
        return fail("found %zu integers in tag \"packet-list\", expected %d for each packet", count,
                    PACKET_FIELDS);
    for (size_t at = 0; at < count; at += PACKET_FIELDS) {
        int64_t size = tag_integer_at(packets, at + PACKET_SIZE);
        int64_t flags = tag_integer_at(packets, at + PACKET_FLAGS);

        if (size < 0 || !size_add(total, (uint64_t)size, &total) ||
            tag_integer_at(packets, at + PACKET_DURATION) < 0 || flags < 0 ||
            flags > (PACKET_FLAG_KEY | PACKET_FLAG_DISCARD))
            return fail("found an impossible size, duration or flag in packet %zu",
                        at / PACKET_FIELDS);
    }
    if (total != record_size(record))
        return fail("found packets of %" PRIu64 " bytes in all, which do not fill %s", total,
                    record_phrase(record).text);
    return 0;
}

static int check_encoded(const struct record *record)
{
    struct tag packets;

    if (record->dtype != DTYPE_U8 || record->shape.rank != 1 || record->partial)
        return fail("found encoded data in %s, expected a vector of u8 that is not partial",
                    record_phrase(record).text);
    return tags_find(&record->tags, "packet-list", &packets) ? check_packets(record, &packets) : 0;
}

static int check_terms(const struct record *record)
{
    int64_t terms = -1;

    tags_integers(&record->tags, "partial-terms", &terms, 1);
    if (record->partial == PARTIAL_ARGMIN || record->partial == PARTIAL_ARGMAX) {
        if (record->final_dtype == DTYPE_I64 && terms >= 0)
            return 0;
        return fail("found part of an argmin or argmax, expected the final type i64 and a count of "
                    "0 or more in tag \"partial-terms\"");
    }
    if (record->dtype != DTYPE_F64 || terms < 0)
        return fail("found part of a mean, deviation or covariance in %s, expected f64 with a "
                    "count of 0 or more in tag \"partial-terms\"",
                    record_phrase(record).text);
    if (record->partial == PARTIAL_COVARIANCE &&
        (record->shape.rank != 2 || record->shape.dims[0] != record->shape.dims[1] + 1 ||
         record->final_dtype != DTYPE_F64))
        return fail("found part of a covariance in %s, expected a row of means above a square, and "
                    "the final type f64",
                    record_phrase(record).text);
    return 0;
}

static bool is_text_column(const struct record *table, int64_t number)
{
    struct tag columns;

    if (!tags_find(&table->tags, "text-columns", &columns))
        return false;
    for (size_t i = 0; i < columns.size / sizeof(int64_t); i++) {
        if (tag_integer_at(&columns, i) == number)
            return true;
    }
    return false;
}

static int check_top_k(const struct record *record)
{
    int64_t rule[TOP_K_FIELDS];

    if (!is_wide_table(record) || record->final_dtype != record->dtype)
        return fail("found part of a top-k in %s, expected a table of f64 or i64, with column "
                    "names and the same final type",
                    record_phrase(record).text);
    if (!tags_integers(&record->tags, "top-k", rule, TOP_K_FIELDS) || rule[TOP_K_LARGEST] < 0 ||
        rule[TOP_K_LARGEST] > 1 || rule[TOP_K_LIMIT] < 0)
        return fail("found part of a top-k without a valid tag \"top-k\"");
    for (size_t i = TOP_K_KEY_COLUMN; i <= TOP_K_TIE_COLUMN; i++) {
        if (!is_column(record, rule[i]) || is_text_column(record, rule[i]))
            return fail("found a top-k ordered by column %" PRId64 ", expected one of numbers",
                        rule[i]);
    }
    return 0;
}

int content_check(const struct record *record)
{
    unsigned content = content_of(record);

    if ((content & CONTENT_TEXT && check_text(record) < 0) ||
        (content & CONTENT_ENCODED && check_encoded(record) < 0))
        return -1;
    if (!(content & CONTENT_STATE))
        return 0;
    return record->partial == PARTIAL_TOP_K ? check_top_k(record) : check_terms(record);
}
