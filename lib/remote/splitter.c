#include "remote/splitter.h"

#include <inttypes.h>
#include <string.h>

#include "stream/tsr.h"

static void advance(struct splitter *splitter, struct bytes *rest, size_t size)
{
    rest->data += size;
    rest->size -= size;
    splitter->position += size;
}

static int follow_outer_block(struct splitter *splitter, enum wire_kind kind, uint64_t offset)
{
    if (!splitter->in_stream) {
        splitter->in_stream = true;
        splitter->stream_start = offset;
        return 0;
    }
    if (kind == WIRE_RECORD)
        return fail("found a record outside any shard, expected shards from tshard");
    if (kind != WIRE_SHARD && kind != WIRE_END)
        return fail("found %s at byte %" PRIu64 ", expected a shard or the end marker",
                    wire_kind_phrase(kind), offset);
    if (kind == WIRE_END &&
        wire_check_length(&splitter->header, splitter->position - splitter->stream_start) < 0)
        return -1;
    splitter->in_shard = splitter->in_stream = kind == WIRE_SHARD;
    return 0;
}

static int follow_block(struct splitter *splitter)
{
    const struct wire_header *header = &splitter->header;
    enum wire_kind kind = wire_kind_of(header);
    uint64_t offset = splitter->position - sizeof *header;

    if (!wire_is_intact(header))
        return fail("found %s at byte %" PRIu64 ", expected a block: the stream is damaged",
                    text_quote(header, 24).text, offset);
    if (wire_check_known(header, kind, offset, &splitter->version) < 0)
        return -1;
    if (header->body_size > SIZE_LIMIT)
        return fail("found a block of 2^63 bytes or more at byte %" PRIu64, offset);
    if (!splitter->in_shard)
        return follow_outer_block(splitter, kind, offset);
    if (kind == WIRE_START || kind == WIRE_SHARD || kind == WIRE_END)
        return fail("found %s at byte %" PRIu64 ", expected the rest of the shard before it",
                    wire_kind_phrase(kind), offset);
    splitter->in_shard = kind != WIRE_SEAL;
    splitter->body_left = header->body_size + wire_padding(header->body_size);
    return 0;
}

static int take_header(struct splitter *splitter, struct bytes *rest)
{
    unsigned char *header = (unsigned char *)&splitter->header;
    size_t had = splitter->header_size;
    size_t step = size_min(rest->size, sizeof splitter->header - had);

    memcpy(header + had, rest->data, step);
    if (!splitter->in_stream &&
        memcmp(header, WIRE_MAGIC, size_min(had + step, WIRE_KIND_SIZE)) != 0)
        return had == 0 ? tsr_fail_not_a_stream(rest->data, rest->size)
                        : tsr_fail_not_a_stream(header, had + step);
    advance(splitter, rest, step);
    splitter->header_size = (had + step) % sizeof splitter->header;
    return splitter->header_size == 0 ? follow_block(splitter) : 0;
}

int splitter_feed(struct splitter *splitter, struct shard_store *store, struct bytes *rest,
                  struct stored_shard *shard)
{
    struct stored_shard *current = &splitter->current;

    while (!splitter->in_shard && rest->size > 0) {
        if (take_header(splitter, rest) < 0 ||
            (splitter->in_shard &&
             stored_shard_append(current, store, &splitter->header, sizeof splitter->header) < 0))
            return -1;
    }

    const unsigned char *start = rest->data;
    while (splitter->in_shard && rest->size > 0) {
        size_t step = size_min(splitter->body_left, rest->size);

        splitter->body_left -= step;
        advance(splitter, rest, step);
        if (step == 0 && take_header(splitter, rest) < 0)
            return -1;
    }
    if (rest->data > start &&
        stored_shard_append(current, store, start, (size_t)(rest->data - start)) < 0)
        return -1;
    if (current->size > 0 && !splitter->in_shard) {
        stored_shard_complete(current);
        *shard = *current;
        *current = (struct stored_shard){0};
        return splitter->version == WIRE_CHECKED ? stored_shard_remove_checksums(shard, store) : 0;
    }
    return 0;
}

int splitter_find(struct splitter *splitter, struct shard_store *store, struct input *file,
                  struct stored_shard *shard)
{
    for (uint64_t start = 0; file->position < file->end;) {
        bool was_in_shard = splitter->in_shard;
        struct bytes rest;

        if (!was_in_shard)
            start = file->position;
        if (input_peek(file, sizeof splitter->header, &rest.data, &rest.size) < 0)
            return -1;

        size_t size = rest.size;
        if (take_header(splitter, &rest) < 0)
            return -1;
        input_consume(file, size - rest.size);
        if (input_skip(file, splitter->body_left) < 0)
            return -1;
        splitter->position += splitter->body_left;
        splitter->body_left = 0;
        if (was_in_shard && !splitter->in_shard) {
            *shard = (struct stored_shard){
                .fd = file->fd, .offset = start, .size = file->position - start};
            return splitter->version == WIRE_CHECKED ? stored_shard_remove_checksums(shard, store)
                                                     : 0;
        }
    }
    return 0;
}

int splitter_check_end(const struct splitter *splitter)
{
    if (splitter->position == 0)
        return fail("found no bytes at all, expected a tensor stream");
    if (splitter->in_stream || splitter->header_size > 0)
        return fail("cut off after %" PRIu64 " bytes, expected the rest of the stream and its end "
                    "marker",
                    splitter->position);
    return 0;
}

void splitter_free(struct splitter *splitter)
{
    stored_shard_free(&splitter->current);
    *splitter = (struct splitter){0};
}
