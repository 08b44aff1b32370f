#include "stream/tags.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    ANY_COUNT = 0,
    FLAG_CRITICAL = 1
};

/* The registry, sorted by key. tsr(5) gives the meanings; a released row never changes. */
static const struct known_tag {
    const char *key;
    enum tag_type type;
    unsigned count;
    unsigned subject; /* a sum of enum tag_subject */
    bool critical;    /* the elements cannot be understood without it */
} registry[] = {
    {"aspect", TAG_INTEGERS, 2, TAGS_PIXELS},
    {"axes", TAG_TEXTS, ANY_COUNT, TAGS_AXES},
    {"camera", TAG_TEXTS, 1, TAGS_CAMERA},
    {"camera-models", TAG_REALS, ANY_COUNT, TAGS_MOMENT | TAGS_GRID},
    {"camera-names", TAG_TEXTS, ANY_COUNT, TAGS_MOMENT | TAGS_GRID},
    {"clock", TAG_INTEGERS, 1, TAGS_CAMERA},
    {"columns", TAG_TEXTS, ANY_COUNT, TAGS_AXES},
    {"content-light", TAG_INTEGERS, 2, TAGS_PIXELS},
    {"count", TAG_INTEGERS, 1, TAGS_MOMENT},
    {"deferred", TAG_INTEGERS, 1},
    {"duration", TAG_INTEGERS, 1, TAGS_MOMENT},
    {"encoded-as", TAG_TEXTS, 1, .critical = true},
    {"field-order", TAG_TEXTS, 1, TAGS_PIXELS},
    {"frame", TAG_INTEGERS, 1, TAGS_MOMENT},
    {"icc", TAG_BYTES, ANY_COUNT, TAGS_PIXELS},
    {"mastering-display", TAG_REALS, 10, TAGS_PIXELS},
    {"matrix", TAG_TEXTS, 1, TAGS_PIXELS},
    {"metadata", TAG_TEXTS, ANY_COUNT, TAGS_ORIGIN},
    {"name", TAG_TEXTS, 1, TAGS_ORIGIN},
    {"noise", TAG_REALS, 1, TAGS_PIXELS},
    {"orientation", TAG_INTEGERS, 4, TAGS_PIXELS},
    {"origin", TAG_REALS, 3, TAGS_GRID},
    {"packet-coding", TAG_INTEGERS, 8},
    {"packet-language", TAG_TEXTS, 1},
    {"packet-lead-in", TAG_INTEGERS, 1, .critical = true},
    {"packet-list", TAG_INTEGERS, ANY_COUNT},
    {"packet-order", TAG_INTEGERS, ANY_COUNT, .critical = true},
    {"packet-pixels", TAG_TEXTS, 2},
    {"packet-sampling", TAG_INTEGERS, 2},
    {"packet-setup", TAG_BYTES, ANY_COUNT},
    {"packet-side-data", TAG_BYTES, ANY_COUNT},
    {"packet-tags", TAG_BYTES, ANY_COUNT, .critical = true},
    {"packet-timebase", TAG_INTEGERS, 2},
    {"packet-track", TAG_INTEGERS, 1},
    {"packet-video", TAG_INTEGERS, 20},
    {"page", TAG_INTEGERS, 1, TAGS_MOMENT},
    {"partial-terms", TAG_INTEGERS, 1},
    {"pixfmt", TAG_TEXTS, 1, TAGS_PIXELS},
    {"primaries", TAG_TEXTS, 1, TAGS_PIXELS},
    {"range", TAG_TEXTS, 1, TAGS_PIXELS},
    {"rate", TAG_INTEGERS, 2, TAGS_CAMERA},
    {"row", TAG_INTEGERS, 1, TAGS_ROWS},
    {"row-labels", TAG_TEXTS, ANY_COUNT, TAGS_ROWS},
    {"rows", TAG_INTEGERS, 1, TAGS_ROWS},
    {"sightings", TAG_REALS, ANY_COUNT, TAGS_MOMENT | TAGS_GRID},
    {"siting", TAG_TEXTS, 1, TAGS_PIXELS},
    {"size", TAG_INTEGERS, 2, TAGS_PIXELS},
    {"sound-packets", TAG_BYTES, ANY_COUNT, TAGS_MOMENT},
    {"source", TAG_TEXTS, 1, TAGS_ORIGIN},
    {"stretched", TAG_INTEGERS, 1, TAGS_PIXELS},
    {"subfolder", TAG_TEXTS, 1, TAGS_ORIGIN},
    {"text-columns", TAG_INTEGERS, ANY_COUNT, .critical = true},
    {"text-list", TAG_TEXTS, ANY_COUNT},
    {"time", TAG_INTEGERS, 1, TAGS_MOMENT},
    {"top-k", TAG_INTEGERS, 5},
    {"transfer", TAG_TEXTS, 1, TAGS_PIXELS},
    {"view", TAG_REALS, 6, TAGS_PIXELS},
    {"voxel", TAG_REALS, 1, TAGS_GRID},
};

/* Stored before each key. */
struct tag_head {
    uint32_t value_size;
    uint16_t key_size; /* with its NUL */
    uint8_t type;
    uint8_t flags;
};

static int compare_key(const void *key, const void *row)
{
    return strcmp(key, ((const struct known_tag *)row)->key);
}

static const struct known_tag *known(const char *key)
{
    return bsearch(key, registry, COUNT_OF(registry), sizeof *registry, compare_key);
}

bool tag_is_list(const char *key)
{
    const struct known_tag *rule = known(key);

    return rule && rule->count == ANY_COUNT;
}

bool tags_next(const struct tags *tags, size_t *cursor, struct tag *tag)
{
    struct tag_head head;

    if (*cursor >= tags->stored.size)
        return false;
    memcpy(&head, tags->stored.data + *cursor, sizeof head);
    const char *key = (const char *)tags->stored.data + *cursor + sizeof head;
    *tag = (struct tag){key, head.type, head.flags & FLAG_CRITICAL, key + head.key_size,
                        head.value_size};
    *cursor += sizeof head + head.key_size + head.value_size;
    return true;
}

/* Finds the bytes of a tag or, if there is none, the empty range where it belongs. */
static bool locate(const struct tags *tags, const char *key, size_t *start, size_t *end,
                   struct tag *tag)
{
    for (*start = *end = 0; tags_next(tags, end, tag); *start = *end) {
        int order = strcmp(tag->key, key);

        if (order == 0)
            return true;
        if (order > 0)
            break;
    }
    *end = *start;
    return false;
}

bool tags_find(const struct tags *tags, const char *key, struct tag *tag)
{
    size_t start;
    size_t end;

    return locate(tags, key, &start, &end, tag);
}

bool tags_has(const struct tags *tags, const char *key)
{
    struct tag tag;

    return tags_find(tags, key, &tag);
}

int64_t tag_integer_at(const struct tag *tag, size_t index)
{
    int64_t value;

    memcpy(&value, (const char *)tag->value + index * sizeof value, sizeof value);
    return value;
}

const char *tags_text(const struct tags *tags, const char *key)
{
    struct tag tag;

    return tags_find(tags, key, &tag) && tag.type == TAG_TEXTS && tag.size > 0 ? tag.value : NULL;
}

static size_t count_values(const struct tag *tag)
{
    const char *bytes = tag->value;
    size_t count = 0;

    if (tag->type == TAG_BYTES)
        return tag->size;
    if (tag->type != TAG_TEXTS)
        return tag->size / sizeof(int64_t);
    for (size_t i = 0; i < tag->size; i++)
        count += bytes[i] == '\0';
    return count;
}

size_t tags_count(const struct tags *tags, const char *key)
{
    struct tag tag;

    return tags_find(tags, key, &tag) ? count_values(&tag) : 0;
}

static bool get_numbers(const struct tags *tags, const char *key, enum tag_type type, void *values,
                        size_t size)
{
    struct tag tag;

    if (!tags_find(tags, key, &tag) || tag.type != type || tag.size != size)
        return false;
    memcpy(values, tag.value, size);
    return true;
}

bool tags_integers(const struct tags *tags, const char *key, int64_t *values, size_t count)
{
    return get_numbers(tags, key, TAG_INTEGERS, values, count * sizeof *values);
}

bool tags_reals(const struct tags *tags, const char *key, double *values, size_t count)
{
    return get_numbers(tags, key, TAG_REALS, values, count * sizeof *values);
}

static bool same_value(const struct tag *a, const struct tag *b)
{
    return a->type == b->type && a->size == b->size && memcmp(a->value, b->value, a->size) == 0;
}

bool tags_agree(const struct tags *a, const struct tags *b, const char *key)
{
    struct tag of_a;
    struct tag of_b;
    bool in_a = tags_find(a, key, &of_a);
    bool in_b = tags_find(b, key, &of_b);

    return in_a && in_b ? same_value(&of_a, &of_b) : in_a == in_b;
}

/* `rule` is NULL for a tag that is not known. */
static int check_tag(const struct tag *tag, const struct known_tag *rule)
{
    const char *bytes = tag->value;
    bool numbers = tag->type == TAG_INTEGERS || tag->type == TAG_REALS;

    if ((tag->type == TAG_TEXTS && tag->size > 0 && bytes[tag->size - 1] != '\0') ||
        (numbers && tag->size % sizeof(int64_t) != 0))
        return fail("tag %s ends inside a value", text_quote(tag->key, strlen(tag->key)).text);
    if (!rule && tag->critical)
        return fail("found the critical tag %s, which this release does not know",
                    text_quote(tag->key, strlen(tag->key)).text);
    if (rule && (tag->type != rule->type || (rule->count && count_values(tag) != rule->count)))
        return fail("tag \"%s\" has another type or count of values than tsr(5) gives it",
                    tag->key);
    if (rule && rule->critical && !tag->critical)
        return fail("tag \"%s\" lacks the critical mark that tsr(5) gives it", tag->key);
    return 0;
}

int tags_set(struct tags *tags, const char *key, enum tag_type type, const void *value, size_t size)
{
    const struct known_tag *rule = known(key);
    struct tag tag = {key, type, rule && rule->critical, value, size};
    struct tag_head head = {(uint32_t)size, (uint16_t)(strlen(key) + 1), (uint8_t)type,
                            tag.critical ? FLAG_CRITICAL : 0};
    struct buffer *old = &tags->stored;
    struct buffer new = {0};
    size_t start;
    size_t end;

    if (check_tag(&tag, rule) < 0)
        return -1;
    tags->maybe_critical |= tag.critical;
    locate(tags, key, &start, &end, &tag);
    size_t total = old->size - (end - start) + sizeof head + head.key_size + size;
    if (total > TAGS_MAX_SIZE)
        return fail("found %zu bytes of tags, expected at most %zu", total, TAGS_MAX_SIZE);

    if (buffer_reserve(&new, total) < 0 || buffer_append(&new, old->data, start) < 0 ||
        buffer_append(&new, &head, sizeof head) < 0 ||
        buffer_append(&new, key, head.key_size) < 0 || buffer_append(&new, value, size) < 0 ||
        (end < old->size && buffer_append(&new, old->data + end, old->size - end) < 0)) {
        buffer_free(&new);
        return -1;
    }
    buffer_free(old);
    *old = new;
    return 0;
}

int tags_set_text(struct tags *tags, const char *key, const char *text)
{
    return tags_set(tags, key, TAG_TEXTS, text, strlen(text) + 1);
}

int tags_set_integer(struct tags *tags, const char *key, int64_t value)
{
    return tags_set(tags, key, TAG_INTEGERS, &value, sizeof value);
}

int tags_adopt(struct tags *tags, const struct tags *from, const char *key)
{
    struct tag tag;

    if (tags_find(from, key, &tag))
        return tags_set(tags, key, (enum tag_type)tag.type, tag.value, tag.size);
    tags_remove(tags, key);
    return 0;
}

void tags_remove(struct tags *tags, const char *key)
{
    struct tag tag;
    size_t start;
    size_t end;

    if (!locate(tags, key, &start, &end, &tag))
        return;
    memmove(tags->stored.data + start, tags->stored.data + end, tags->stored.size - end);
    tags->stored.size -= end - start;
}

void tags_drop(struct tags *tags, unsigned subjects)
{
    for (size_t i = 0; i < COUNT_OF(registry); i++) {
        if (registry[i].subject & subjects)
            tags_remove(tags, registry[i].key);
    }
}

/* Both are in order, so one pass over each does. */
void tags_keep_shared(struct tags *tags, const struct tags *other)
{
    struct tag tag;
    struct tag match;
    size_t other_cursor = 0;
    size_t kept = 0;
    bool more = tags_next(other, &other_cursor, &match);

    for (size_t start = 0, end = 0; tags_next(tags, &end, &tag); start = end) {
        while (more && strcmp(match.key, tag.key) < 0)
            more = tags_next(other, &other_cursor, &match);
        if (!more || strcmp(match.key, tag.key) != 0 || !same_value(&tag, &match))
            continue;
        memmove(tags->stored.data + kept, tags->stored.data + start, end - start);
        kept += end - start;
    }
    tags->stored.size = kept;
}

/* Whether a whole tag with a proper key begins `rest`. */
static bool is_framed(const unsigned char *rest, size_t size)
{
    struct tag_head head;

    if (size < sizeof head)
        return false;
    memcpy(&head, rest, sizeof head);
    return sizeof head + head.key_size + head.value_size <= size && head.key_size >= 2 &&
           head.flags <= FLAG_CRITICAL &&
           strnlen((const char *)rest + sizeof head, head.key_size) == head.key_size - 1U;
}

static int check_stored(struct tags *tags)
{
    const char *previous = "";
    struct tag tag;

    tags->maybe_critical = false;
    for (size_t cursor = 0; cursor < tags->stored.size; previous = tag.key) {
        if (!is_framed(tags->stored.data + cursor, tags->stored.size - cursor) ||
            !tags_next(tags, &cursor, &tag))
            return fail("found a malformed tag");
        if (strcmp(previous, tag.key) >= 0)
            return fail("found tag %s out of order, expected ascending keys",
                        text_quote(tag.key, strlen(tag.key)).text);
        if (check_tag(&tag, known(tag.key)) < 0)
            return -1;
        tags->maybe_critical |= tag.critical;
    }
    return 0;
}

int tags_load(struct tags *tags, const void *stored, size_t size)
{
    tags->stored.size = 0;
    if (buffer_append(&tags->stored, stored, size) == 0 && check_stored(tags) == 0)
        return 0;
    tags->stored.size = 0;
    return -1;
}

int tags_copy(struct tags *to, const struct tags *from)
{
    to->stored.size = 0;
    to->maybe_critical = from->maybe_critical;
    return buffer_append(&to->stored, from->stored.data, from->stored.size);
}

void tags_free(struct tags *tags)
{
    buffer_free(&tags->stored);
}
