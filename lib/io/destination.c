#include "io/destination.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file_state.h"
#include "base/io.h"
#include "io/operand.h"
#include "io/outfile.h"
#include "io/target.h"

/* For a redirection such as `> x.npy`. A pipe or a removed file has no known extension. */
static int format_of_descriptor(int fd, const struct format **format)
{
    char path[PATH_MAX];
    struct stat status;

    *format = io_descriptor_path(fd, path) ? format_named(path_extension(path)) : NULL;
    if (!*format || (*format)->can_append || fstat(fd, &status) < 0 || status.st_size == 0)
        return 0;
    return fail("%s already holds data, and other programs would not read more %s after it: "
                "give all inputs to one tool, or add --to %s to append all the same",
                path, (*format)->name, (*format)->name);
}

int destination_format(const char *path, const struct format **format)
{
    int fd = outfile_descriptor(path);
    const char *extension = path ? path_extension(path) : "";
    struct stat status;

    *format = format_named(extension);
    if (!*format && fd >= 0)
        return format_of_descriptor(fd, format);
    if (*format)
        return 0;
    *format = &format_tsr;
    if (!*extension || pattern_has_placeholder(extension) ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return 0;
    return fail_usage("%s: found the extension '%s', expected one of %s, or --to FORMAT", path,
                      extension, format_names().text);
}

static void warn_unused_options(const struct format *format, const struct write_options *options)
{
    const struct {
        const char *name;
        unsigned setting;
        bool given;
    } all[] = {
        {"fps", SETTING_RATE, options->rate.numerator != 0},
        {"quality", SETTING_QUALITY, options->quality != 0},
        {"small", SETTING_SMALL, options->small},
        {"codec", SETTING_ENCODER, options->codec != NULL},
        {"crf", SETTING_ENCODER, options->has_crf},
        {"audio", SETTING_AUDIO, options->audio != NULL},
    };

    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i].given && !(format->settings & all[i].setting))
            warning("--%s means nothing to %s", all[i].name, format->name);
    }
}

static int fail_update(void)
{
    return fail_usage("--update needs a file for each source: expected -o with {name} and no %%d, "
                      "or one input file and one output file");
}

static int open_one_file(const char *path, const struct format *format,
                         const struct write_options *options, const struct pattern_inputs *inputs,
                         struct sink **sink)
{
    if (options->update) {
        char source[PATH_MAX];

        /* From several files or a folder, a source may have been removed since. */
        if (inputs->count != 1 || inputs->folders->from_list || outfile_descriptor(path) >= 0 ||
            strcmp(inputs->operands[0], "-") == 0 || operand_is_folder(inputs->operands[0]))
            return fail_update();
        operand_path(inputs->operands[0], source);
        if (file_is_newer(path, source))
            return 0;
    }
    *sink = target_open(path, format, options, NULL);
    return *sink ? 0 : -1;
}

int destination_open(const char *path, const struct format *format,
                     const struct write_options *options, const struct pattern_inputs *inputs,
                     struct sink **sink)
{
    struct pattern pattern;
    struct buffer name = {0};

    *sink = NULL;
    if (format_require_built(format) < 0 || pattern_parse(&pattern, path ? path : "-") < 0)
        return -1;
    warn_unused_options(format, options);
    if (pattern.numbered && options->update)
        return fail_update();
    if (pattern.numbered || pattern.named) {
        *sink = pattern_sink_open(pattern, format, options, inputs);
        return *sink ? 0 : -1;
    }

    int status = pattern_expand(&pattern, 0, NULL, &name) < 0
                     ? -1
                     : open_one_file((const char *)name.data, format, options, inputs, sink);
    buffer_free(&name);
    return status;
}
