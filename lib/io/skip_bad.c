#include "io/skip_bad.h"

#include "io/operand.h"

/* Any matrix of floats could be a grey image, so only one with a pixfmt tag counts. */
static int require_image(const struct record *record)
{
    bool has_pixels =
        (record->dtype == DTYPE_U8 || record->dtype == DTYPE_U16) && record->shape.rank >= 2;

    if (has_pixels || tags_has(&record->tags, "pixfmt"))
        return 0;
    return fail("found %s, expected an image", record_phrase(record).text);
}

/* Reads all of an operand to find its errors. Uncompressed payloads are skipped by seeking. */
static int read_through(const char *text, struct read_options options)
{
    options.meter = NULL;
    options.deferral = NULL;

    struct source *source = operand_open(text, &options);
    enum item item = ITEM_RECORD;
    int status = source ? 0 : -1;

    while (status == 0 && item != ITEM_END) {
        if (source_next(source, &item) < 0 ||
            (item == ITEM_RECORD && options.images_only && require_image(&source->record) < 0))
            status = source_locate(source);
    }
    source_free(source);
    return status;
}

struct source *operand_open_checked(const char *text, const struct read_options *options)
{
    if (options->skip_bad && operand_file_size(text) > 0 && read_through(text, *options) < 0)
        return NULL;
    return operand_open(text, options);
}

int skip_bad_file(const struct read_options *options)
{
    if (!options->skip_bad || error_last()->kind != ERROR_DATA)
        return -1;
    warning("%s; skipped", error_last()->text);
    return 0;
}
