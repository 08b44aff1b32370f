#include "op/voxel/sparse_decode.h"

#include "base/size.h"
#include "kernels/voxel/gpu/marks.h"

enum {
    PIECE_LEAVES = 8192, /* whose runs stay in the level 2 cache until they are emitted */
    MOST_RUNS_A_LEAF = MARKS_A_LEAF / 2,
};

struct decoding {
    struct decoded_leaves *slots;
    const struct listed_tile *tile;
    const struct voxel_job *job;
    size_t leaves_taken;
    size_t voxels_emitted;
};

static int take_leaves(void *context, unsigned index, bool *ended)
{
    struct decoding *decoding = context;
    struct decoded_leaves *slot = &decoding->slots[index];

    slot->first = decoding->leaves_taken;
    slot->end = size_min(slot->first + PIECE_LEAVES, decoding->tile->leaf_count);
    decoding->leaves_taken = slot->end;
    *ended = slot->first == slot->end;
    return 0;
}

static uint64_t first_voxel_of(const struct listed_tile *tile, struct listed leaf)
{
    uint64_t item = (uint64_t)leaf.number * MARKS_A_LEAF;
    unsigned bits = tile->segment_bits;

    if (bits == 0)
        return tile->first + item;
    return tile->first +
           ((uint64_t)tile->segments[item >> bits].number << bits | item % (1U << bits));
}

static int decode_leaves(void *context, unsigned index, unsigned worker)
{
    const struct decoding *decoding = context;
    const struct listed_tile *tile = decoding->tile;
    struct decoded_leaves *slot = &decoding->slots[index];
    size_t count = 0;
    size_t voxels = 0;
    uint64_t last_end = UINT64_MAX;

    (void)worker;
    if (buffer_prepare(&slot->table, (slot->end - slot->first) * MOST_RUNS_A_LEAF,
                       sizeof(struct run)) < 0)
        return -1;

    struct run *table = (void *)slot->table.data;
    for (size_t i = slot->first; i < slot->end; i++) {
        uint64_t segment = (uint64_t)tile->leaves[i].number * MARKS_A_LEAF >> tile->segment_bits;

        if (tile->segment_bits > 0 && segment >= tile->segment_count)
            return check_fail(tile->check, "found voxels outside their tile");

        uint64_t first = first_voxel_of(tile, tile->leaves[i]);
        for (uint64_t marks = tile->leaves[i].leaf; marks != 0;) {
            unsigned begin = (unsigned)__builtin_ctzll(marks);
            unsigned length = (unsigned)__builtin_ctzll(~(marks >> begin));

            if (count > 0 && first + begin == last_end)
                table[count - 1].length += length;
            else
                table[count++] = (struct run){first + begin, length};
            last_end = first + begin + length;
            voxels += length;
            marks &= UINT64_MAX << (begin + length);
        }
    }
    slot->table.size = count * sizeof *table;
    slot->voxels = voxels;
    return 0;
}

static int emit_runs(void *context, unsigned index)
{
    struct decoding *decoding = context;
    const struct decoded_leaves *slot = &decoding->slots[index];
    const struct runs voxels = {
        .table = slot->table,
        .values = {.data = decoding->tile->values + decoding->voxels_emitted * sizeof(float),
                   .size = slot->voxels * sizeof(float)},
    };

    decoding->voxels_emitted += slot->voxels;
    if (decoding->voxels_emitted > decoding->tile->value_count)
        return check_fail(decoding->tile->check, "found more voxels than values");
    return decoding->job->emit(decoding->job->context, &voxels);
}

int sparse_decode(struct sparse_decoder *decoder, const struct listed_tile *tile,
                  const struct voxel_job *job, struct pool *pool)
{
    struct decoding decoding = {decoder->slots, tile, job};
    size_t workers = size_min(size_div_up(tile->leaf_count, PIECE_LEAVES),
                              size_min(pool_threads(pool), SPARSE_DECODE_THREADS));
    const struct pipeline pipeline = {take_leaves, decode_leaves, emit_runs, &decoding,
                                      (unsigned)workers};

    return pipeline_run(&pipeline, pool);
}

void sparse_decoder_free(struct sparse_decoder *decoder)
{
    for (size_t i = 0; i < COUNT_OF(decoder->slots); i++)
        buffer_free(&decoder->slots[i].table);
}
