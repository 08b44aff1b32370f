/* Tables in text are not read or written yet. */
#include "format/format.h"

static struct source *reader(struct input *input, const struct read_options *options)
{
    (void)options;
    input_close(input);
    error_set(ERROR_DATA, "found no known format");
    return NULL;
}

const struct format format_csv = {.name = "csv", .is_text = true, .reader = reader};
const struct format format_tsv = {.name = "tsv", .is_text = true, .reader = reader};
