/* The blocks of a tensor stream, as tsr(5) defines them. Nothing here may ever change. */
#ifndef STREAM_WIRE_H
#define STREAM_WIRE_H

#include <stdint.h>

#include "base/error.h"
#include "base/size.h"

#define WIRE_MAGIC "\x89TSR\r\n\x1a\n"
#define WIRE_MAX_SPARSE_BODY (16 * MIB)

/* With checksums, no dense chunk is larger; and only a record's last is smaller, unless it is open.
 */
#define WIRE_CHECKED_CHUNK MIB

enum wire_version {
    WIRE_PLAIN = 1,
    WIRE_CHECKED = 2, /* every body has a checksum */
};

enum {
    WIRE_ALIGNMENT = 64,
    WIRE_KIND_SIZE = 8,
    WIRE_FIELDS = 5
};

enum wire_kind {
    WIRE_START,  /* version */
    WIRE_RECORD, /* type, rank, flags, partial, final type; the body is the axes and the tags */
    WIRE_DENSE,  /* the body is elements */
    WIRE_SPARSE, /* elements covered, runs; the body is the runs, then their values */
    WIRE_CLOSE,  /* elements of the record */
    WIRE_SHARD,  /* fingerprint, index, cut, first, overlap */
    WIRE_SEAL,   /* index, length, last */
    WIRE_END,    /* bytes of the stream */
    WIRE_UNKNOWN,
};

enum {
    WIRE_FLAG_OPEN = 1,
    WIRE_FLAG_SPARSE = 2,
    WIRE_FLAG_LEAD_IN = 4,
    WIRE_FLAGS_KNOWN = 7
};

struct wire_header {
    char kind[WIRE_KIND_SIZE];
    uint64_t body_size; /* without the zeros that pad it to WIRE_ALIGNMENT */
    uint64_t fields[WIRE_FIELDS];
    uint32_t body_checksum; /* 0 for a chunk in a plain stream */
    uint32_t checksum;      /* of all before it */
};

_Static_assert(sizeof(struct wire_header) == WIRE_ALIGNMENT, "a header has no padding");

/* CRC-32, continuing from `checksum`, which is 0 at first. */
uint32_t wire_checksum(uint32_t checksum, const void *data, size_t size);

/* Sets the kind and the checksum of a header that is otherwise complete. */
void wire_sign(struct wire_header *header, enum wire_kind kind);

bool wire_is_intact(const struct wire_header *header);
enum wire_kind wire_kind_of(const struct wire_header *header);

/* Fails for a version, a kind or a field that this release does not know. A start block sets
 * *version. `offset` is for the message. */
MUST_CHECK int wire_check_known(const struct wire_header *header, enum wire_kind kind,
                                uint64_t offset, enum wire_version *version);

/* Fails unless an end marker states the length that its stream has. */
MUST_CHECK int wire_check_length(const struct wire_header *end, uint64_t length);

/* "a record header", for messages. */
const char *wire_kind_phrase(enum wire_kind kind);

static inline size_t wire_padding(uint64_t size)
{
    return (WIRE_ALIGNMENT - size % WIRE_ALIGNMENT) % WIRE_ALIGNMENT;
}

#endif
