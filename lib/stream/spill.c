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
