#include "format/files.h"

#include "format/operand.h"

struct in_turn {
    struct source source; /* `inner` is the current operand */
    char *const *operands;
    size_t count;
    size_t opened;
    size_t skipped;
    bool started; /* the current operand has given an item, which cannot be taken back */
    const struct read_options *options;
};

/* Reads a file through, to learn whether it is whole before any of it is handed on. Data that lies
 * in the file as it is, is only seeked past. */
static int rehearse(const char *operand, struct read_options options)
{
    options.meter = NULL;

    struct source *source = operand_open(operand, &options);
    enum item item = ITEM_RECORD;
    int status = source ? 0 : -1;

    while (status == 0 && item != ITEM_END)
        status = source_next(source, &item) < 0 ? source_locate(source) : 0;
    source_free(source);
    return status;
}

static int open_next(struct in_turn *files)
{
    const char *operand = files->operands[files->opened++];

    files->started = false;
    files->source.name = NULL;
    source_free(files->source.inner);
    files->source.inner = NULL;
    if (files->options->skip_bad && operand_file_size(operand) > 0 &&
        rehearse(operand, *files->options) < 0)
        return -1;
    files->source.inner = operand_open(operand, files->options);
    return files->source.inner ? 0 : -1;
}

static int skip_bad(struct in_turn *files)
{
    if (!files->options->skip_bad || files->started || error_last()->kind != ERROR_DATA)
        return -1;
    warning("%s; skipped", error_last()->text);
    files->source.name = NULL;
    return ++files->skipped < files->count ? 0 : fail("none of the files could be read");
}

static int next(struct source *source, enum item *item)
{
    struct in_turn *files = (struct in_turn *)source;

    *item = ITEM_END;
    if (files->started && source_pass_next(source, item) < 0)
        return -1;
    while (*item == ITEM_END && files->opened < files->count) {
        if (open_next(files) == 0 && source_pass_next(source, item) == 0)
            files->started = true;
        else if (skip_bad(files) < 0)
            return -1;
        else
            *item = ITEM_END;
    }
    return 0;
}

struct source *files_in_turn(char *const *operands, size_t count,
                             const struct read_options *options)
{
    static const struct source_ops ops = {next, source_pass_piece, NULL};
    struct in_turn *files = source_new(&ops, sizeof *files, NULL, NULL);

    if (!files)
        return NULL;
    files->operands = operands;
    files->count = count;
    files->options = options;
    return &files->source;
}
