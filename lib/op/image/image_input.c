#include "op/image/image_input.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* Memory that is given back must be faulted in again for the next image. Only for what is larger
 * than any frame of video is that worth it. */
#define HUGE_MAPPING (64 * MIB)
#define HUGE_BUFFER (256 * MIB)

/* What Linux maps for one fault. A read in each such stretch costs less than block_prefetch. */
#define FAULT_AROUND (64 * KIB)

#define SCAN_STEP (4 * MIB)

int image_input_open(struct image_input *input, struct source *source)
{
    struct block *block = &input->block;
    bool ended;

    input->size = record_size(&source->record);
    if (source_payload_ended(source, &ended) < 0)
        return -1;

    const struct input *origin = source_live_input(source);
    if (origin && origin->is_file)
        return source_load(source, block);
    block_release(block);
    if (source_confirm_size(source, input->size) < 0 ||
        buffer_reserve(&block->memory, input->size) < 0)
        return -1;
    block->data = block->memory.data;
    return 0;
}

int image_input_need(struct image_input *input, struct source *source, size_t size)
{
    struct block *block = &input->block;
    bool ended;

    while (block->size < size) {
        struct piece piece;

        if (source_piece(source, size - block->size, &piece) < 0 ||
            piece_read(&piece, block->memory.data + block->size) < 0)
            return -1;
        if (piece.size == 0)
            return fail("the payload ends inside the image");
        block->size += piece.size;
    }
    return size == input->size ? source_payload_ended(source, &ended) : 0;
}

void image_input_prefetch(const struct image_input *input, struct span bytes)
{
    const volatile unsigned char *data = input->block.data + bytes.first;

    if (!input->block.mapping || bytes.count == 0)
        return;
    for (size_t at = 0; at < bytes.count; at += FAULT_AROUND)
        (void)data[at];
    (void)data[bytes.count - 1];
}

size_t image_input_release(const struct image_input *input, struct span bytes)
{
    if (input->size < (input->block.mapping ? HUGE_MAPPING : HUGE_BUFFER))
        return 0;

    /* Only whole pages, as their neighbours may be in use. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *start = (unsigned char *)input->block.data + bytes.first;
    size_t lead = size_round_up((uintptr_t)start, page) - (uintptr_t)start;
    if (bytes.count < lead + page)
        return 0;

    size_t size = size_round_down(bytes.count - lead, page);
    madvise(start + lead, size, MADV_DONTNEED);
    return lead + size;
}

void image_input_close(struct image_input *input, struct block *spent)
{
    if (input->block.mapping) {
        struct block mapped = input->block;

        input->block = *spent;
        *spent = mapped;
    }
    block_release(&input->block);
}

struct limits image_input_limits(const struct image_input *input, enum isa isa, enum dtype dtype)
{
    struct limits limits = {INFINITY, -INFINITY};

    for (struct span bytes = {0}; bytes.first < input->size; bytes.first += bytes.count) {
        bytes.count = size_min(input->size - bytes.first, SCAN_STEP);
        image_input_prefetch(input, bytes);
        limits_widen(isa, &limits, dtype, input->block.data + bytes.first,
                     bytes.count / dtype_size(dtype));
        /* A file's pages can be had again. */
        if (input->block.mapping)
            image_input_release(input, bytes);
    }
    return limits;
}
