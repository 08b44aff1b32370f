/* The steps that change the axes of each record. */
#include <inttypes.h>

#include "op/array/meaning.h"
#include "op/array/permuter.h"
#include "op/array/steps.h"
#include "stream/image.h"
#include "stream/spool.h"

static int refuse_row_shards(const struct source *source, const char *work)
{
    if (source->shard.cut != CUT_ROWS)
        return 0;
    error_set(ERROR_DATA, "found shards cut by rows, which would change what %s gives", work);
    return source_locate(source->inner);
}

/* While rows and columns stay an image's, it is still the same part of its camera's frame, in the
 * same colours. */
static int keep_framing(struct record *record, const struct record *before)
{
    if (tags_adopt(&record->tags, &before->tags, "view") < 0 ||
        tags_adopt(&record->tags, &before->tags, "orientation") < 0 ||
        image_adopt_colors(&record->tags, &before->tags) < 0)
        return -1;
    if (tags_adopt(&record->tags, &before->tags, "stretched") < 0)
        return -1;
    return tags_adopt(&record->tags, &before->tags, "aspect");
}

struct reshaping {
    struct source source;
    struct shape shape;
    unsigned unknown;
};

static int fit_shape(const struct reshaping *step, struct record *record)
{
    struct shape shape = step->shape;

    if (shape_check(&shape, record->dtype) < 0)
        return -1;

    uint64_t elements = shape_product(&record->shape, 0);
    uint64_t known = shape_product(&shape, 0);
    if (step->unknown == MAX_RANK && known != elements)
        return fail("found %s, of %" PRIu64 " elements, expected %" PRIu64 " for the shape %s",
                    record_phrase(record).text, elements, known, shape_phrase(&shape, false).text);
    if (step->unknown != MAX_RANK) {
        if (known == 0 || elements % known != 0)
            return fail("found %s, of %" PRIu64 " elements, but the axes beside -1 make %" PRIu64,
                        record_phrase(record).text, elements, known);
        shape.dims[step->unknown] = elements / known;
    }

    struct image_axes image = meaning_image(record);
    bool keeps_pixels = image.y == 0 && image.x == 1 && !record->open && shape.rank >= 2 &&
                        shape.dims[0] == record->shape.dims[0] &&
                        shape.dims[1] == record->shape.dims[1];
    if (!shape_equal(&shape, &record->shape, 0))
        tags_drop(&record->tags, TAGS_LAYOUT);
    record->shape = shape;
    return keeps_pixels ? keep_framing(record, &step->source.inner->record) : 0;
}

static int next_reshaped(struct source *source, enum item *item)
{
    struct reshaping *step = (struct reshaping *)source;
    bool may_stay_open = step->unknown == 0 && shape_product(&step->shape, 0) > 0;

    if (source_pass_next(source, item) < 0)
        return -1;
    if (*item != ITEM_RECORD)
        return *item == ITEM_SHARD_OPEN ? refuse_row_shards(source, "reshaping") : 0;
    if (record_require_array(&source->record) < 0 ||
        (!may_stay_open && spool_settle(source->inner) < 0) ||
        source_mirror(source, source->inner, *item) < 0 || fit_shape(step, &source->record) < 0)
        return source_locate(source->inner);
    return 0;
}

struct source *step_reshape(struct source *in, const struct shape *shape, unsigned unknown)
{
    static const struct source_ops ops = {next_reshaped, source_pass_piece, NULL};
    struct reshaping *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    step->shape = *shape;
    step->unknown = unknown;
    return &step->source;
}

struct permutation {
    struct source source;
    unsigned axes[MAX_RANK];
    unsigned rank;
    bool identity;
    struct permuter permuter;
};

static bool transposes_image(const struct permutation *step, const struct record *record)
{
    struct image_axes image = meaning_image(record);

    return image.y == 0 && image.x == 1 && step->axes[0] == 1 && step->axes[1] == 0 &&
           step->rank == (image.channel == 2 ? 3U : 2U);
}

/* It is an image again, of the same pixels, but no longer a part of its camera's frame. */
static int describe_transposed_image(struct tags *tags)
{
    int64_t aspect[2];

    tags_drop(tags, TAGS_ROWS);
    tags_remove(tags, "view");
    tags_remove(tags, "orientation");
    tags_remove(tags, "field-order");
    if (!tags_integers(tags, "aspect", aspect, COUNT_OF(aspect)))
        return 0;
    return tags_set(tags, "aspect", TAG_INTEGERS, (int64_t[]){aspect[1], aspect[0]}, sizeof aspect);
}

static int describe_permuted(struct permutation *step)
{
    struct record *record = &step->source.record;
    struct source *in = step->source.inner;

    if (record_require_array(record) < 0)
        return -1;
    if (record->shape.rank != step->rank)
        return fail("found %s, expected %u axes to permute", record_phrase(record).text,
                    step->rank);
    if (step->identity)
        return 0;
    if (permuter_start(&step->permuter, in, step->axes) < 0)
        return -1;

    record->open = in->record.open;
    record->shape = shape_permuted(&in->record.shape, step->axes);
    if (transposes_image(step, &in->record))
        return describe_transposed_image(&record->tags);
    tags_drop(&record->tags, TAGS_PIXELS | TAGS_GRID | (step->axes[0] == 0 ? 0 : TAGS_ROWS));
    if (step->axes[step->rank - 1] != step->rank - 1)
        tags_remove(&record->tags, "columns");
    if (record_move_axis_names(record, step->axes, NULL) < 0)
        return -1;

    bool is_image = tags_has(&record->tags, "axes") && meaning_image(record).y < MAX_RANK;
    return is_image ? keep_framing(record, &in->record) : 0;
}

static int next_permuted(struct source *source, enum item *item)
{
    struct permutation *step = (struct permutation *)source;

    if (source_pass_next(source, item) < 0)
        return -1;
    if (*item == ITEM_SHARD_OPEN && step->axes[0] != 0)
        return refuse_row_shards(source, "moving the first axis");
    return *item == ITEM_RECORD && describe_permuted(step) < 0 ? source_locate(source->inner) : 0;
}

static int piece_permuted(struct source *source, struct piece *piece)
{
    struct permutation *step = (struct permutation *)source;

    return step->identity ? source_pass_piece(source, piece)
                          : permuter_piece(&step->permuter, piece);
}

static void release_permutation(struct source *source)
{
    permuter_free(&((struct permutation *)source)->permuter);
}

struct source *step_permute(struct source *in, const unsigned *axes, unsigned rank)
{
    static const struct source_ops ops = {next_permuted, piece_permuted, release_permutation};
    struct permutation *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    step->rank = rank;
    step->identity = true;
    for (unsigned axis = 0; axis < rank; axis++) {
        step->axes[axis] = axes[axis];
        step->identity &= axes[axis] == axis;
    }
    return &step->source;
}
