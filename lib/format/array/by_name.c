#include "format/array/by_name.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/io.h"
#include "format/array/word_layout.h"

/* Enough to tell a stream or an npy. */
enum {
    SIGNATURE_SIZE = 8
};

static const struct named_format {
    const char *extension;
    const struct format *format;
    enum dtype dtype;
} named_formats[] = {
    {"fvecs", &format_vecs, DTYPE_F32},  {"ivecs", &format_vecs, DTYPE_I32},
    {"bvecs", &format_vecs, DTYPE_U8},   {"fbin", &format_fbin, DTYPE_F32},
    {"f16bin", &format_fbin, DTYPE_F16}, {"ibin", &format_fbin, DTYPE_I32},
    {"u8bin", &format_fbin, DTYPE_U8},   {"i8bin", &format_fbin, DTYPE_I8},
    {"vec", &format_word_vectors},
};

/* All zero if it is not listed. */
static struct named_format find_extension(const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(named_formats); i++) {
        if (strcasecmp(extension, named_formats[i].extension) == 0)
            return named_formats[i];
    }
    return (struct named_format){0};
}

bool by_name_knows(const char *extension)
{
    return find_extension(extension).format;
}

struct phrase by_name_extensions(void)
{
    struct phrase list = {""};

    for (size_t i = 0, length = 0; i < COUNT_OF(named_formats); i++, length = strlen(list.text))
        snprintf(list.text + length, sizeof list.text - length, "%s%s", i ? " " : "",
                 named_formats[i].extension);
    return list;
}

/* Standard input that is a file has that file's extension. */
static struct named_format look_up(const struct input *input, const struct read_options *options)
{
    char path[PATH_MAX];
    const char *extension = path_extension(input->name);

    if (!*extension && options->from)
        extension = options->from;
    else if (!*extension && input->is_file && io_descriptor_path(input->fd, path))
        extension = path_extension(path);
    return find_extension(extension);
}

enum dtype by_name_dtype(const struct input *input, const struct read_options *options)
{
    return look_up(input, options).dtype;
}

/* Whoever says how to read a table expects one. */
static bool expects_table(const struct read_options *options)
{
    const struct table_options *table = &options->table;

    return options->columns || table->delimiter || table->skip_lines.count > 0 || table->comment ||
           table->header != HEADER_AUTO || table->decimal != DECIMAL_AUTO || table->known_columns ||
           table->text_column;
}

static int detect_word_vectors(struct input *input, const struct read_options *options,
                               bool is_named, const struct format **format)
{
    static const char *const tables[] = {"csv", "tsv", "tab", NULL};
    struct word_layout layout;

    if (expects_table(options) || path_has_extension(input->name, tables))
        return 0;

    int found = word_layout_find(input, is_named, &layout);
    if (found > 0)
        *format = &format_word_vectors;
    return found;
}

/* The first bytes of these formats may be anything, so only two signatures override the name. */
static int detect_named(struct input *input, const struct read_options *options,
                        const struct format *named, const struct format **format)
{
    const unsigned char *head;
    size_t size;

    if (input_peek(input, SIGNATURE_SIZE, &head, &size) < 0)
        return -1;
    if (size == 0 || format_tsr.sniff(head, size) == SNIFF_YES ||
        format_npy.sniff(head, size) == SNIFF_YES)
        return 0;
    if (named == &format_word_vectors)
        return detect_word_vectors(input, options, true, format);
    *format = named;
    return 1;
}

int by_name_detect(struct input *input, const struct read_options *options,
                   const struct format **format)
{
    static const char *const hdf5[] = {"h5", "hdf5", NULL};
    const struct format *named = look_up(input, options).format;
    int found = named ? detect_named(input, options, named, format) : 0;

    if (found == 0)
        found = format_detect(input, format);
    /* HDF5 may begin with a block of the user's own. */
    if (found == 0 && *format == &format_csv && path_has_extension(input->name, hdf5))
        *format = &format_hdf5;
    if (found == 0 && *format == &format_csv && !named)
        found = detect_word_vectors(input, options, false, format);
    return found < 0 ? -1 : 0;
}
