#include "stream/spill.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"

int spill_open(struct spill *spill)
{
    if (spill->opened)
        return 0;

    int fd = io_spill_file();
    if (fd < 0)
        return -1;
    output_init(&spill->output, fd, io_spill_directory());
    spill->output.hidden = true;
    spill->opened = true;
    return 0;
}

int spill_begin(struct spill *spill, struct spill_range *range)
{
    *range = (struct spill_range){.offset = spill->output.size};
    return spill_open(spill);
}

int spill_end(struct spill *spill, struct spill_range *range)
{
    range->size = spill->output.size - range->offset;
    return output_flush(&spill->output);
}

struct input *spill_read(const struct spill *spill, struct spill_range range, const char *name)
{
    struct input *input = input_range(spill->output.fd, range.offset, range.size, name);

    /* spill_discard puts zeros in the pages at the ends of a range, even while a pipe still holds
     * them. */
    if (input)
        input->pages_are_reused = true;
    return input;
}

struct input *spill_read_all(struct spill *spill)
{
    if (spill_open(spill) < 0 || output_flush(&spill->output) < 0)
        return NULL;
    return spill_read(spill, (struct spill_range){0, spill->output.size}, spill->output.name);
}

int spill_replay(struct spill *spill, struct output *output)
{
    struct input *input = spill_read_all(spill);
    int status = input ? output_copy(output, input, spill->output.size) : -1;

    input_close(input);
    return status;
}

static int copy_rest(struct input *input, struct output *output)
{
    const unsigned char *bytes;

    for (size_t size = 1; size > 0; input_consume(input, size)) {
        if (input_peek(input, 1, &bytes, &size) < 0 || output_write(output, bytes, size) < 0)
            return -1;
    }
    return 0;
}

struct input *spill_rest(struct input *input, const char *name)
{
    struct spill spill = {0};
    struct spill_range range;
    struct input *copy = NULL;

    if (spill_begin(&spill, &range) == 0 && copy_rest(input, &spill.output) == 0 &&
        spill_end(&spill, &range) == 0)
        copy = spill_read(&spill, range, name ? name : spill.output.name);
    spill_free(&spill);
    return copy;
}

void spill_discard(const struct spill *spill, struct spill_range range)
{
    /* A file system without holes keeps the space until the end, and nothing worse. */
    fallocate(spill->output.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)range.offset,
              (off_t)range.size);
}

void spill_free(struct spill *spill)
{
    if (spill->opened)
        close(spill->output.fd);
    output_free(&spill->output);
    *spill = (struct spill){0};
}
