#include "op/motion/luma.h"

#include "kernels/array/convert.h"
#include "stream/spool.h"

enum {
    TASK_PIXELS = 1 << 17,
    STEP_PIXELS = 1024, /* converted at a time, within the level 1 cache */
    MOST_CHANNELS = 4
};

struct luma_task {
    const struct image *image;
    enum isa isa;
    const unsigned char *from;
    struct luma *luma;
};

int luma_describe(struct source *in, struct image *image)
{
    return spool_settle(in) < 0 ? -1 : image_from_record(&in->record, image);
}

static int convert_to_luma(void *context, size_t index, unsigned worker)
{
    const struct luma_task *work = context;
    const struct image *image = work->image;
    enum dtype dtype = work->luma->dtype;
    unsigned channels = image->pixfmt->channels;
    size_t end = size_min((index + 1) * TASK_PIXELS, image->width * image->height);
    float widened[STEP_PIXELS * MOST_CHANNELS];

    (void)worker;
    for (size_t first = index * TASK_PIXELS; first < end; first += STEP_PIXELS) {
        size_t count = size_min(end - first, STEP_PIXELS);
        const void *from = work->from + first * channels * dtype_size(image->dtype);
        void *to = work->luma->pixels.memory.data + first * dtype_size(dtype);

        if (image->dtype != dtype) {
            convert(work->isa, dtype, channels == 1 ? to : widened, image->dtype, from,
                    count * channels);
            from = widened;
        }
        if (channels > 1)
            motion_luma(dtype, to, from, count, channels, image->pixfmt->is_bgr);
    }
    return 0;
}

int luma_read(struct luma *luma, struct source *in, const struct image *image,
              const struct host *host, struct block *scratch)
{
    size_t pixels = image->width * image->height;
    size_t size = pixels * image->pixfmt->channels * dtype_size(image->dtype);

    luma->dtype = luma_dtype(image);
    luma->width = image->width;
    luma->height = image->height;
    luma->depth = image->pixfmt->depth;
    if (image->pixfmt->channels == 1 && image->dtype == luma->dtype)
        return source_fill(in, size, &luma->pixels);

    block_release(&luma->pixels);
    if (source_fill(in, size, scratch) < 0 ||
        buffer_prepare(&luma->pixels.memory, pixels, dtype_size(luma->dtype)) < 0)
        return -1;
    luma->pixels.data = luma->pixels.memory.data;
    luma->pixels.size = luma->pixels.memory.size;

    struct luma_task work = {image, host->isa, scratch->data, luma};
    return pool_run(host->pool, size_div_up(pixels, TASK_PIXELS), convert_to_luma, &work);
}
