#include "stream/spill.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"

int spill_begin(struct spill *spill, struct spill_range *range)
{
    if (!spill->opened) {
        int fd = io_spill_file();

        if (fd < 0)
            return -1;
        output_init(&spill->output, fd, io_spill_directory());
        spill->output.hidden = true;
        spill->opened = true;
    }
    *range = (struct spill_range){.offset = spill->output.size};
    return 0;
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

int spill_replay(const struct spill *spill, struct spill_range range, struct output *output)
{
    struct input *input = spill_read(spill, range, spill->output.name);
    int status = input ? output_copy(output, input, range.size) : -1;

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
    spill->opened = false;
}
