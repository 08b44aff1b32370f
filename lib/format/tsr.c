/* The tensor stream as a file format. */
#include "stream/tsr.h"
#include "format/format.h"
#include "stream/wire.h"

static enum sniff sniff(const unsigned char *head, size_t size)
{
    return format_sniff_magic(head, size, WIRE_MAGIC, WIRE_KIND_SIZE);
}

static struct source *reader(struct input *input, const struct read_options *options)
{
    (void)options;
    return tsr_reader(input);
}

/* Named files get checksums. Pipes and temporary files do not, which is faster and lets readers of
 * version 1 read them. */
static struct sink *new_writer(struct output *output, const struct write_options *options)
{
    (void)options;
    return output->hidden || output->is_named_file ? tsr_checked_writer(output)
                                                   : tsr_writer(output);
}

const struct format format_tsr = {
    .name = "tsr",
    .can_append = true,
    .sniff = sniff,
    .reader = reader,
    .writer = &(const struct writer_ops){.create = new_writer},
};
