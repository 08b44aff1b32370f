#include "format/format.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/utf8.h"
#include "format/unsupported.h"
#include "format/vips/gif_header.h"

/* Where two match the same bytes, the earlier wins. */
static const struct format *const formats[] = {
    &format_tsr,      &format_npy,         &format_safetensors, &format_safetensors_index,
    &format_npz,      &format_hdf5,        &format_csv,         &format_tsv,
    &format_png,      &format_jpeg,        &format_pnm,         &format_pam,
    &format_bmp,      &format_tiff,        &format_webp,        &format_heic,
    &format_avif,     &format_jxl,         &format_still_gif,   &format_y4m,
    &format_voxelbin, &format_unsupported, &format_video,       &format_mp4,
    &format_mov,      &format_mkv,         &format_webm,        &format_avi,
    &format_ply,      &format_nrrd,        &format_metadata,    &format_raw,
};

static bool has_name(const struct format *format, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(format->extensions) && format->extensions[i]; i++) {
        if (strcasecmp(name, format->extensions[i]) == 0)
            return true;
    }
    return strcasecmp(name, format->name) == 0;
}

const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->writer && has_name(formats[i], name))
            return formats[i];
    }
    return NULL;
}

struct phrase format_names(void)
{
    struct phrase names = {""};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t length = strlen(names.text);

        if (formats[i]->writer)
            snprintf(names.text + length, sizeof names.text - length, "%s%s", length ? " " : "",
                     formats[i]->name);
    }
    return names;
}

bool path_suggests_still(const char *path)
{
    static const char *const extensions[] = {
        "png",  "jpg", "jpeg", "jpe",  "jfif", "pnm", "pbm",  "pgm", "ppm", "pam", "webp",
        "tiff", "tif", "heic", "heif", "hif",  "bmp", "avif", "gif", "jxl", NULL,
    };

    return path_has_extension(path, extensions);
}

enum sniff format_sniff_magic(const unsigned char *head, size_t size, const char *magic,
                              size_t magic_size)
{
    if (memcmp(head, magic, size_min(size, magic_size)) != 0)
        return SNIFF_NO;
    return size < magic_size ? SNIFF_MORE : SNIFF_YES;
}

/* The first format that gives the best match. While more bytes may come, one that is undecided is
 * waited for, so that the result does not depend on where a read happened to end. */
static enum sniff sniff_all(const unsigned char *head, size_t size, bool ended,
                            const struct format **format)
{
    enum sniff enough = ended ? SNIFF_YES : SNIFF_MORE;
    enum sniff best = SNIFF_NO;

    for (size_t i = 0; i < COUNT_OF(formats) && best < enough; i++) {
        enum sniff result = formats[i]->sniff ? formats[i]->sniff(head, size) : SNIFF_NO;

        if (result > best) {
            best = result;
            *format = formats[i];
        }
    }
    return best;
}

/* Asks for no more bytes than it needs, since a live table may come a short line at a time. */
int format_detect_content(struct input *input, const struct format **format)
{
    const unsigned char *head;
    size_t size = 0;
    enum sniff result = SNIFF_MORE;

    while (result == SNIFF_MORE) {
        size_t wanted = size + 1;

        if (input_peek(input, wanted, &head, &size) < 0)
            return -1;
        if (size == 0)
            return fail("found no bytes at all, expected a tensor stream or file; "
                        "did a program before this one fail?");
        result = sniff_all(head, size, size < wanted, format);
        if (size < wanted)
            break;
    }
    /* An input that ends inside a signature was cut off, unless it could be a short text. */
    if (result == SNIFF_NO ||
        (result == SNIFF_MORE && (head[0] < 0x80 || utf8_mark_size(head, size) > 0)))
        *format = &format_csv;
    /* One column of integers with the header P2 looks like a PNM file. */
    if (*format == &format_pnm && (has_name(&format_csv, path_extension(input->name)) ||
                                   has_name(&format_tsv, path_extension(input->name))))
        *format = &format_csv;

    bool is_animated = false;
    if (*format == &format_still_gif && gif_is_animated(input, &is_animated) < 0)
        return -1;
    if (is_animated)
        *format = &format_video;
    return 0;
}

int format_detect(struct input *input, const struct format **format)
{
    const unsigned char *head;
    size_t size;

    if (format_detect_content(input, format) < 0)
        return -1;
    if ((*format != &format_csv && *format != &format_metadata) ||
        !path_suggests_still(input->name))
        return 0;
    if (input_peek(input, 1, &head, &size) < 0)
        return -1;
    return fail("found %s, expected an image, as the name says",
                text_quote((const char *)head, size).text);
}

int format_detect_still(struct input *input, const struct format **format)
{
    if (format_detect_content(input, format) < 0 || format_require_built(*format) < 0)
        return -1;
    if (!(*format)->codec)
        *format = NULL;
    return 0;
}

int format_require_built(const struct format *format)
{
    if (format->missing_library)
        return fail("%s needs %s, which tensorutils was built without", format->name,
                    format->missing_library);
    return 0;
}

struct sink *writer_new(const struct writer_ops *ops, const struct format *format,
                        struct output *output, const struct write_options *options)
{
    if (ops->create)
        return ops->create(output, options);

    struct sink *sink = sink_new(&ops->sink, ops->size, output);
    if (!sink || !ops->open || ops->open(sink, format, options) == 0)
        return sink;
    sink_free(sink);
    return NULL;
}
