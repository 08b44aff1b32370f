#include "device/multi/job_copy.h"

#include <stdlib.h>
#include <string.h>

struct item {
    void *own;
    void *result; /* NULL for an input */
    size_t size;
    bool grows; /* then both are a struct buffer */
};

static struct item *items_of(const struct job_copy *copy, size_t *count)
{
    *count = copy->items.size / sizeof(struct item);
    return (void *)copy->items.data;
}

static void *add(struct job_copy *copy, void *result, size_t size)
{
    const struct item item = {allocate(1, size + 1), result, size};

    if (item.own && buffer_append(&copy->items, &item, sizeof item) == 0)
        return item.own;
    free(item.own);
    copy->failed = true;
    return NULL;
}

void *job_copy_alloc(struct job_copy *copy, size_t size)
{
    return add(copy, NULL, size);
}

void *job_copy_rows(struct job_copy *copy, const void *plane, size_t row_size, struct span rows)
{
    /* The rows above cost address space only. */
    size_t above = rows.first * row_size;
    char *own = job_copy_alloc(copy, above + rows.count * row_size);

    if (own && rows.count > 0)
        memcpy(own + above, (const char *)plane + above, rows.count * row_size);
    return own;
}

void *job_copy_input(struct job_copy *copy, const void *data, size_t size)
{
    return data ? job_copy_rows(copy, data, size, (struct span){0, 1}) : NULL;
}

struct buffer job_copy_buffer(struct job_copy *copy, const struct buffer *buffer)
{
    return (struct buffer){job_copy_input(copy, buffer->data, buffer->size), buffer->size,
                           buffer->size};
}

void *job_copy_output(struct job_copy *copy, void *data, size_t size)
{
    void *own = add(copy, data, size);

    return own ? memcpy(own, data, size) : NULL;
}

void job_copy_growing_output(struct job_copy *copy, struct buffer *own, struct buffer *result)
{
    const struct item item = {own, result, .grows = true};

    copy->failed |= buffer_append(&copy->items, &item, sizeof item) < 0;
}

struct runs *job_copy_runs(struct job_copy *copy, struct runs *result)
{
    struct runs *own = job_copy_alloc(copy, sizeof *own);

    if (own) {
        job_copy_growing_output(copy, &own->table, &result->table);
        job_copy_growing_output(copy, &own->values, &result->values);
    }
    return own;
}

void job_copy_deliver(struct job_copy *copy)
{
    size_t count;
    const struct item *items = items_of(copy, &count);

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

void job_copy_free(struct job_copy *copy)
{
    size_t count;
    const struct item *items = items_of(copy, &count);

    /* A buffer lies in the memory of an earlier item. */
    while (count-- > 0) {
        if (items[count].grows)
            buffer_free(items[count].own);
        else
            free(items[count].own);
    }
    buffer_free(&copy->items);
}
