#include "op/motion/image_queue.h"

#include <string.h>

struct waiting {
    struct motion_image image;

    /* If it is in the spill, which the oldest never is: its table, then its values. */
    struct spill_range range;
    size_t table_size;
};

static size_t count_of(const struct image_queue *queue)
{
    return queue->waiting.size / sizeof(struct waiting) - queue->gone;
}

static struct waiting *waiting_of(const struct image_queue *queue)
{
    return (struct waiting *)(void *)queue->waiting.data + queue->gone;
}

struct motion_image *image_queue_front(const struct image_queue *queue)
{
    return count_of(queue) > 0 ? &waiting_of(queue)->image : NULL;
}

static int store(struct spill *spill, struct waiting *entry)
{
    struct runs *runs = &entry->image.runs;

    if (spill_begin(spill, &entry->range) < 0 ||
        output_write(&spill->output, runs->table.data, runs->table.size) < 0 ||
        output_write(&spill->output, runs->values.data, runs->values.size) < 0 ||
        spill_end(spill, &entry->range) < 0)
        return -1;
    entry->table_size = runs->table.size;
    return 0;
}

static int load(const struct spill *spill, struct waiting *entry)
{
    struct runs *runs = &entry->image.runs;
    struct input *input = spill_read(spill, entry->range, "delayed frames");
    bool loaded = input && buffer_prepare(&runs->table, entry->table_size, 1) == 0 &&
                  buffer_prepare(&runs->values, entry->range.size - entry->table_size, 1) == 0 &&
                  input_read(input, runs->table.data, runs->table.size) == 0 &&
                  input_read(input, runs->values.data, runs->values.size) == 0;

    input_close(input);
    spill_discard(spill, entry->range);
    return loaded ? 0 : -1;
}

int image_queue_push(struct image_queue *queue, struct motion_image *image)
{
    struct waiting entry = {*image};
    bool spills = count_of(queue) >= queue->in_memory && runs_count(&image->runs) > 0;

    if (spills && store(queue->spill, &entry) < 0)
        return -1;
    if (spills)
        entry.image.runs = (struct runs){0};
    if (buffer_append(&queue->waiting, &entry, sizeof entry) < 0)
        return -1;
    if (spills)
        runs_free(&image->runs);
    *image = (struct motion_image){0};
    return 0;
}

int image_queue_pop(struct image_queue *queue, struct motion_image *spare)
{
    struct waiting *waiting = waiting_of(queue);

    motion_image_free(spare);
    *spare = queue->past[IMAGE_QUEUE_PAST - 1];
    memmove(queue->past + 1, queue->past, sizeof queue->past - sizeof *queue->past);
    queue->past[0] = waiting->image;
    queue->past_count = size_min(queue->past_count + 1, IMAGE_QUEUE_PAST);

    /* Minutes of images may wait, so they are moved up only once half of the room is free. */
    queue->gone++;
    if (queue->gone >= count_of(queue)) {
        queue->waiting.size = count_of(queue) * sizeof *waiting;
        memmove(queue->waiting.data, waiting + 1, queue->waiting.size);
        queue->gone = 0;
    }
    waiting = waiting_of(queue);
    return count_of(queue) > 0 && waiting->range.size > 0 ? load(queue->spill, waiting) : 0;
}

void image_queue_free(struct image_queue *queue)
{
    for (size_t i = 0; i < count_of(queue); i++)
        motion_image_free(&waiting_of(queue)[i].image);
    for (size_t i = 0; i < IMAGE_QUEUE_PAST; i++)
        motion_image_free(&queue->past[i]);
    buffer_free(&queue->waiting);
}
