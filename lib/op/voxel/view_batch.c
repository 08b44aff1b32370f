#include "op/voxel/view_batch.h"

#include "base/size.h"

/* Some millions of rays, which take longer to walk than their grid does to fetch. */
#define LARGE_BATCH (64 * MIB)

bool view_batch_has_room(const struct view_batch *batch, size_t views)
{
    return batch->count + views <= RIG_MAX_CAMERAS &&
           batch->tables.size + batch->values.size < LARGE_BATCH;
}

int view_batch_add(struct view_batch *batch, const struct view *views, size_t count)
{
    for (const struct view *view = views; view < views + count; view++) {
        const struct spans *image = view->image;

        if (spans_count(image) == 0)
            continue;
        if (buffer_append(&batch->tables, image->table.data, image->table.size) < 0 ||
            buffer_append(&batch->values, image->values.data, image->values.size) < 0)
            return -1;
        batch->views[batch->count] = (struct view){view->camera, &batch->images[batch->count]};
        batch->images[batch->count++] = *image;
    }
    return 0;
}

/* Buffers move as they grow, so only now is it known where each image lies. */
const struct view *view_batch_take(struct view_batch *batch, size_t *count)
{
    unsigned char *table = batch->tables.data;
    unsigned char *values = batch->values.data;

    for (struct spans *copy = batch->images; copy < batch->images + batch->count; copy++) {
        copy->table.data = table;
        copy->values.data = values;
        table += copy->table.size;
        values += copy->values.size;
    }
    *count = batch->count;
    batch->count = batch->tables.size = batch->values.size = 0;
    return batch->views;
}

void view_batch_free(struct view_batch *batch)
{
    buffer_free(&batch->tables);
    buffer_free(&batch->values);
}
