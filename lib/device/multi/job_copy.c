#include "device/multi/job_copy.h"

#include <stdlib.h>
#include <string.h>

struct item {
    void *own;
    void *result; /* NULL for an input */
    size_t size;
    bool grows; /* then both are a struct buffer */
};

static struct item *items_of(const struct replica *replica, size_t *count)
{
    *count = replica->items.size / sizeof(struct item);
    return (void *)replica->items.data;
}

static void *add(struct replica *replica, void *result, size_t size)
{
    const struct item item = {allocate(1, size + 1), result, size};

    if (item.own && buffer_append(&replica->items, &item, sizeof item) == 0)
        return item.own;
    free(item.own);
    replica->failed = true;
    return NULL;
}

void *replica_memory(struct replica *replica, size_t size)
{
    return add(replica, NULL, size);
}

void *replica_rows(struct replica *replica, const void *plane, size_t row_size, struct span rows)
{
    /* The rows above cost address space only. */
    size_t above = rows.first * row_size;
    char *own = replica_memory(replica, above + rows.count * row_size);

    if (own && rows.count > 0)
        memcpy(own + above, (const char *)plane + above, rows.count * row_size);
    return own;
}

void *replica_input(struct replica *replica, const void *data, size_t size)
{
    return data ? replica_rows(replica, data, size, (struct span){0, 1}) : NULL;
}

struct buffer replica_buffer(struct replica *replica, const struct buffer *buffer)
{
    return (struct buffer){replica_input(replica, buffer->data, buffer->size), buffer->size,
                           buffer->size};
}

void *replica_output(struct replica *replica, void *data, size_t size)
{
    void *own = add(replica, data, size);

    return own ? memcpy(own, data, size) : NULL;
}

void replica_growing_output(struct replica *replica, struct buffer *own, struct buffer *result)
{
    const struct item item = {own, result, .grows = true};

    replica->failed |= buffer_append(&replica->items, &item, sizeof item) < 0;
}

void replica_deliver(struct replica *replica)
{
    size_t count;
    const struct item *items = items_of(replica, &count);

    for (size_t i = 0; i < count; i++) {
        if (items[i].grows) {
            struct buffer *own = items[i].own;
            struct buffer *result = items[i].result;
            struct buffer replaced = *result;

            *result = *own;
            *own = replaced;
        } else if (items[i].result) {
            memcpy(items[i].result, items[i].own, items[i].size);
        }
    }
}

void replica_free(struct replica *replica)
{
    size_t count;
    const struct item *items = items_of(replica, &count);

    /* A buffer lies in the memory of an earlier item. */
    while (count-- > 0) {
        if (items[count].grows)
            buffer_free(items[count].own);
        else
            free(items[count].own);
    }
    buffer_free(&replica->items);
}
