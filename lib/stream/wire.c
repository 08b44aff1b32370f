#include "stream/wire.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

#include "base/text.h"

static const struct {
    char name[WIRE_KIND_SIZE + 1];
    uint8_t fields;
    bool has_body;
    const char *phrase;
} kinds[WIRE_UNKNOWN] = {
    [WIRE_START] = {WIRE_MAGIC, 1, false, "the start of a stream"},
    [WIRE_RECORD] = {"record", 5, true, "a record header"},
    [WIRE_DENSE] = {"dense", 0, true, "a dense chunk"},
    [WIRE_SPARSE] = {"sparse", 2, true, "a sparse chunk"},
    [WIRE_CLOSE] = {"close", 1, false, "the close of a record"},
    [WIRE_SHARD] = {"shard", 5, false, "the start of a shard"},
    [WIRE_SEAL] = {"seal", 3, false, "the seal of a shard"},
    [WIRE_END] = {"end", 1, false, "the end marker"},
};

uint32_t wire_checksum(uint32_t checksum, const void *data, size_t size)
{
    return size > 0 ? libdeflate_crc32(checksum, data, size) : checksum;
}

static uint32_t header_checksum(const struct wire_header *header)
{
    return wire_checksum(0, header, offsetof(struct wire_header, checksum));
}

void wire_sign(struct wire_header *header, enum wire_kind kind)
{
    memcpy(header->kind, kinds[kind].name, WIRE_KIND_SIZE);
    header->checksum = header_checksum(header);
}

bool wire_is_intact(const struct wire_header *header)
{
    return header->checksum == header_checksum(header);
}

enum wire_kind wire_kind_of(const struct wire_header *header)
{
    enum wire_kind kind = WIRE_START;

    while (kind < WIRE_UNKNOWN && memcmp(header->kind, kinds[kind].name, WIRE_KIND_SIZE) != 0)
        kind++;
    return kind;
}

/* Whether all is zero that this kind of block does not use. */
static bool is_clean(const struct wire_header *header, enum wire_kind kind,
                     enum wire_version version)
{
    bool has_checksum = version == WIRE_CHECKED ? kinds[kind].has_body : kind == WIRE_RECORD;

    for (unsigned i = kinds[kind].fields; i < WIRE_FIELDS; i++) {
        if (header->fields[i] != 0)
            return false;
    }
    return (kinds[kind].has_body || header->body_size == 0) &&
           (has_checksum || header->body_checksum == 0);
}

int wire_check_known(const struct wire_header *header, enum wire_kind kind, uint64_t offset,
                     enum wire_version *version)
{
    if (kind == WIRE_START) {
        if (header->fields[0] != WIRE_PLAIN && header->fields[0] != WIRE_CHECKED)
            return fail("found a stream of version %" PRIu64
                        ", expected %d or %d: it needs a later release",
                        header->fields[0], WIRE_PLAIN, WIRE_CHECKED);
        *version = (enum wire_version)header->fields[0];
    }
    if (kind == WIRE_UNKNOWN || !is_clean(header, kind, *version))
        return fail("found a %s block at byte %" PRIu64
                    " of a kind that this release does not know",
                    text_quote(header->kind, strnlen(header->kind, WIRE_KIND_SIZE)).text, offset);
    return 0;
}

int wire_check_length(const struct wire_header *end, uint64_t length)
{
    if (end->fields[0] != length)
        return fail("found a stream of %" PRIu64 " bytes, but its end marker says %" PRIu64
                    ": part of it was lost or doubled",
                    length, end->fields[0]);
    return 0;
}

const char *wire_kind_phrase(enum wire_kind kind)
{
    return kinds[kind].phrase;
}
