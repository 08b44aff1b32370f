#include "op/shard/cut_labels.h"

#include "stream/spill.h"

#define STEP_SIZE (512 * KIB)

struct align_step {
    struct source source;
    struct row_labels *labels;
    uint64_t rows; /* of the records that have ended */
};

static int next(struct source *source, enum item *item)
{
    struct align_step *step = (struct align_step *)source;

    if (source->inner->in_record)
        step->rows += source_rows(source->inner);
    row_labels_pad(step->labels, step->rows);
    return source_pass_next(source, item);
}

struct source *cut_labels_align(struct source *in, struct row_labels *labels)
{
    static const struct source_ops ops = {next, source_pass_piece};
    struct align_step *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    step->labels = labels;
    return &step->source;
}

static struct input *spill_rows(struct source *in, uint64_t size)
{
    struct spill spill = {0};
    struct block block = {0};
    int status = spill_open(&spill);

    for (bool more = true; status == 0 && more; more = block.size > 0) {
        status = source_fill(in, size_min(size - spill.output.size, STEP_SIZE), &block);
        if (status == 0)
            status = output_write(&spill.output, block.data, block.size);
    }

    struct input *rows = status == 0 ? spill_read_all(&spill) : NULL;
    block_free(&block);
    spill_free(&spill);
    return rows;
}

int cut_labels_write(struct sink *out, struct record *part, struct source *in, uint64_t size,
                     struct row_labels *labels, uint64_t first)
{
    struct input *rows = spill_rows(in, size);

    if (!rows)
        return -1;

    struct piece all = piece_of_input(rows, input_available(rows));
    if (part->open)
        part->shape.dims[0] = all.size / record_row_size(part);
    part->open = false;

    bool ok = row_labels_to_tag(labels, first, part) == 0 && sink_begin(out, part) == 0 &&
              sink_put(out, &all) == 0 && sink_end(out) == 0;
    input_close(rows);
    return ok ? 0 : -1;
}
