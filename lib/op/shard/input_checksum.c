#include "op/shard/input_checksum.h"

#include <string.h>

#include "stream/wire.h"

/* Elements a piece, which stays in the level 2 cache. */
enum {
    PIECE_LENGTH = 32 * 1024
};

struct step {
    struct source source;
    uint32_t *checksum;
    uint64_t elements; /* of this record, so far */
    struct block block;
};

static int next(struct source *source, enum item *item)
{
    struct step *step = (struct step *)source;

    if (source_pass_next(source, item) < 0)
        return -1;

    struct phrase shape = record_phrase(&source->record);
    *step->checksum = wire_checksum(*step->checksum, shape.text, strlen(shape.text));
    /* These give the elements their meaning. */
    static const char *const keys[] = {"columns", "text-list", "packet-list"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct tag tag;

        if (tags_find(&source->record.tags, keys[i], &tag))
            *step->checksum = wire_checksum(*step->checksum, tag.value, tag.size);
    }
    step->elements = 0;
    return 0;
}

/* Runs may be divided anywhere and may hold zeros, so only the other elements count, each with its
 * index. */
static void fold_runs(struct step *step, const struct piece *piece)
{
    const char *value = piece->data;

    for (const struct run *run = piece->runs; run < piece->runs + piece->run_count; run++) {
        for (uint64_t i = 0; i < run->length; i++, value += piece->element_size) {
            uint64_t entry[] = {step->elements + run->offset + i, 0};

            memcpy(&entry[1], value, piece->element_size);
            if (entry[1] != 0)
                *step->checksum = wire_checksum(*step->checksum, entry, sizeof entry);
        }
    }
    step->elements += piece->size / piece->element_size;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct step *step = (struct step *)source;

    if (source_take_piece(source->inner, PIECE_LENGTH, &step->block, piece) < 0)
        return -1;
    if (piece->kind == PIECE_RUNS && piece->size > 0)
        fold_runs(step, piece);
    else
        *step->checksum = wire_checksum(*step->checksum, piece->data, piece->size);
    return 0;
}

static void release(struct source *source)
{
    block_free(&((struct step *)source)->block);
}

struct source *input_checksum_step(struct source *in, uint32_t *checksum)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct step *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    step->checksum = checksum;
    return &step->source;
}
