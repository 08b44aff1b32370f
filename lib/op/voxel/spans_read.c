#include "op/voxel/spans_read.h"

#include "kernels/array/convert.h"

enum {
    STEP = 1024, /* converted at a time, within the level 1 cache */
    PIECE_ELEMENTS = 1 << 20
};

int spans_add_elements(struct spans *spans, uint64_t offset, const unsigned char *elements,
                       uint64_t count, enum dtype dtype, enum isa isa)
{
    float values[STEP];

    for (uint64_t at = 0; at < count; at += STEP) {
        size_t length = size_min(count - at, STEP);

        convert(isa, DTYPE_F32, values, dtype, elements + at * dtype_size(dtype), length);
        if (spans_add(spans, offset + at, values, length) < 0)
            return -1;
    }
    return 0;
}

int spans_read(struct spans *spans, struct source *in, uint64_t row_length, enum isa isa,
               struct block *scratch)
{
    enum dtype dtype = in->record.dtype;
    size_t size = dtype_size(dtype);
    struct piece piece;

    spans_reset(spans, row_length);
    for (uint64_t offset = 0;; offset += piece.size / size) {
        if (source_take_piece(in, PIECE_ELEMENTS, scratch, &piece) < 0)
            return -1;
        if (piece.size == 0)
            return 0;

        const struct run whole = {0, piece.size / size};
        const struct run *runs = piece.kind == PIECE_RUNS ? piece.runs : &whole;
        const unsigned char *elements = piece.data;
        for (size_t i = 0; i < (piece.kind == PIECE_RUNS ? piece.run_count : 1); i++) {
            if (spans_add_elements(spans, offset + runs[i].offset, elements, runs[i].length, dtype,
                                   isa) < 0)
                return -1;
            elements += runs[i].length * size;
        }
    }
}

int spans_read_image(struct spans *spans, struct source *in, const struct image *image,
                     const struct host *host, struct luma *luma, struct block *scratch)
{
    if (image->pixfmt->planes == 1 && image->pixfmt->channels == 1)
        return spans_read(spans, in, image->width, host->isa, scratch);
    if (luma_read(luma, in, image, host, scratch) < 0)
        return -1;
    spans_reset(spans, image->width);
    return spans_add_elements(spans, 0, luma->pixels.data, image->width * image->height,
                              luma->dtype, host->isa);
}
