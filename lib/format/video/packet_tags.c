#include "format/video/packet_tags.h"

#include <libdeflate.h>
#include <string.h>

#include "format/video/sound.h"

#define PACKET_PREFIX "packet-"

enum {
    SMALL_SHARE = 32, /* tags of less than the payload divided by this stay as they are */
    LEVEL = 2         /* higher ones gain little on lists, and are slow on sound */
};

static bool belongs_inside(const char *key)
{
    return strcmp(key, SOUND_TAG) == 0 ||
           (strncmp(key, PACKET_PREFIX, strlen(PACKET_PREFIX)) == 0 &&
            strcmp(key, PACKET_TAGS) != 0);
}

static int move_inside(struct tags *tags, struct tags *inside)
{
    struct tag tag;

    for (size_t cursor = 0; tags_next(tags, &cursor, &tag);) {
        if (belongs_inside(tag.key) && tags_adopt(inside, tags, tag.key) < 0)
            return -1;
    }
    for (size_t cursor = 0; tags_next(inside, &cursor, &tag);)
        tags_remove(tags, tag.key);
    return 0;
}

static int compress_with_size(const struct buffer *plain, struct buffer *value)
{
    uint32_t size = (uint32_t)plain->size;
    size_t bound = libdeflate_deflate_compress_bound(NULL, size);

    if (buffer_prepare(value, sizeof size + bound, 1) < 0)
        return -1;

    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    if (!compressor)
        return fail_memory();
    memcpy(value->data, &size, sizeof size);
    value->size = sizeof size + libdeflate_deflate_compress(compressor, plain->data, size,
                                                            value->data + sizeof size, bound);
    libdeflate_free_compressor(compressor);
    return 0;
}

int packet_tags_deflate(struct record *record)
{
    struct tags *tags = &record->tags;

    if (tags->stored.size < record_size(record) / SMALL_SHARE)
        return 0;

    struct tags inside = {0};
    struct buffer value = {0};
    int status = move_inside(tags, &inside) < 0 || compress_with_size(&inside.stored, &value) < 0
                     ? -1
                     : tags_set(tags, PACKET_TAGS, TAG_BYTES, value.data, value.size);

    buffer_free(&value);
    tags_free(&inside);
    return status;
}

static int decompress_with_size(const struct tag *tag, struct buffer *plain)
{
    uint32_t size = 0;

    memcpy(&size, tag->value, size_min(tag->size, sizeof size));
    if (tag->size < sizeof size || size > TAGS_MAX_SIZE)
        return fail("found no size, or one above %zu MiB", TAGS_MAX_SIZE / MIB);
    if (buffer_prepare(plain, size, 1) < 0)
        return -1;

    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return fail_memory();

    enum libdeflate_result result =
        libdeflate_deflate_decompress(decompressor, (const char *)tag->value + sizeof size,
                                      tag->size - sizeof size, plain->data, size, NULL);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS ? 0 : fail("found damaged data, expected deflated tags");
}

static int move_outside(const struct tags *inside, struct tags *tags)
{
    struct tag tag;

    tags_remove(tags, PACKET_TAGS);
    for (size_t cursor = 0; tags_next(inside, &cursor, &tag);) {
        if (!belongs_inside(tag.key))
            return fail("found the tag %s, expected those of packets and sound",
                        text_quote(tag.key, strlen(tag.key)).text);
        if (tags_adopt(tags, inside, tag.key) < 0)
            return -1;
    }
    return 0;
}

int packet_tags_inflate(struct record *record)
{
    struct buffer plain = {0};
    struct tags inside = {0};
    struct tag tag;

    if (!tags_find(&record->tags, PACKET_TAGS, &tag))
        return 0;

    int status = decompress_with_size(&tag, &plain) < 0 ||
                         tags_load(&inside, plain.data, plain.size) < 0 ||
                         move_outside(&inside, &record->tags) < 0
                     ? fail_within("tag \"" PACKET_TAGS "\"")
                     : record_check(record);
    tags_free(&inside);
    buffer_free(&plain);
    return status;
}
