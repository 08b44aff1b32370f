/* Any image as one plane of brightness. */
#ifndef OP_LUMA_H
#define OP_LUMA_H

#include "device/backend.h"
#include "kernels/motion/motion.h"
#include "stream/image.h"
#include "stream/source.h"

/* All zero is ready for use. Fill one again and again: it keeps its memory. */
struct luma {
    enum dtype dtype; /* u8 and u16 stay as they are, and all else becomes f32 */
    size_t width;
    size_t height;
    unsigned depth;      /* the bits that its format says are in use, or 0 */
    struct block pixels; /* does not depend on the source */
};

static inline enum dtype luma_dtype(const struct image *image)
{
    return image->dtype == DTYPE_U8 || image->dtype == DTYPE_U16 ? image->dtype : DTYPE_F32;
}

/* Whether it is known how much of its type the image uses. */
static inline bool luma_has_scale(const struct luma *luma)
{
    return luma->dtype == DTYPE_U8 || luma->depth > 0;
}

static inline float luma_at(const struct luma *luma, size_t pixel)
{
    return motion_pixel(luma->dtype, luma->pixels.data, pixel);
}

/* Reads the current record, unread so far, as an image. */
MUST_CHECK int luma_describe(struct source *in, struct image *image);

/* Reads its payload. Planar YUV gives its first plane, mapped if it lies in a file, and colour is
 * converted by BT.601's weights. Alpha is ignored. `scratch` may be shared between calls. */
MUST_CHECK int luma_read(struct luma *luma, struct source *in, const struct image *image,
                         const struct host *host, struct block *scratch);

#endif
