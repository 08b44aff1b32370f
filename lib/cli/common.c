#include "cli/common.h"

#include <stdio.h>
#include <string.h>

#include "base/cpu_share.h"
#include "base/encoding.h"
#include "base/schedule.h"
#include "base/version.h"
#include "cli/completion.h"
#include "cli/message.h"
#include "device/select/policy.h"
#include "format/array/by_name.h"
#include "format/video/clip.h"

static struct common_options options = {.reading.table.from_command_line = true};
static uint64_t threads;
static bool explain;
static bool help;
static bool version;
static enum shell shell = SHELL_NONE;

static const char *const shells[] = {"bash", "zsh", NULL};
static const char *const backend_names[] = {"auto", "ref", "cpu", "blas", "cuda", "vulkan", NULL};
static const char *const header_words[] = {"auto", "yes", "no", NULL};
static const char *const decimal_words[] = {"auto", ".", ",", NULL};
static const char *const empty_row_words[] = {"auto", "skip", "nan", NULL};

static int parse_lines(const struct cli_value *value, const char *text)
{
    return line_ranges_add(value->target, text);
}

static int parse_delimiter(const struct cli_value *value, const char *text)
{
    return table_delimiter_parse(text, value->target);
}

static int parse_encoding(const struct cli_value *value, const char *text)
{
    struct decoder decoder = {0};

    if (decoder_open(&decoder, text) < 0)
        return -1;
    decoder_close(&decoder);
    return cli_parse_text(value, text);
}

static int parse_format(const struct cli_value *value, const char *text)
{
    const struct format **format = value->target;

    *format = format_named(text);
    return *format ? 0 : fail_usage("found '%s', expected one of %s", text, format_names().text);
}

static int parse_from(const struct cli_value *value, const char *text)
{
    if (!by_name_knows(text))
        return fail_usage("found '%s', expected one of %s; other formats are told by their content",
                          text, by_name_extensions().text);
    return cli_parse_text(value, text);
}

static int parse_rate(const struct cli_value *value, const char *text)
{
    return ratio_parse_rate(text, value->target);
}

static int parse_quality(const struct cli_value *value, const char *text)
{
    uint64_t quality;

    if (!text_to_u64(text, &quality) || quality < 1 || quality > 100)
        return fail_usage("found '%s', expected 1 to 100", text);
    *(unsigned *)value->target = (unsigned)quality;
    return 0;
}

/* Only a plain name may be passed on to FFmpeg. */
static int parse_codec(const struct cli_value *value, const char *text)
{
    if (!*text || *text == '-' || text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        return fail_usage("found '%s', expected an encoder of ffmpeg, such as ffv1", text);
    return cli_parse_text(value, text);
}

static int parse_background(const struct cli_value *value, const char *text)
{
    return background_parse(text, value->target);
}

static int parse_crf(const struct cli_value *value, const char *text)
{
    options.writing.has_crf = true;
    return cli_parse_nonnegative(value, text);
}

static const struct cli_option reading_options[] = {
    {"recursive", 'r', CLI_FLAG(&options.recursive), NULL, "read the subfolders of folders too"},
    {"files-from", 0, CLI_TEXT(&options.list.path), "FILE",
     "read the files that FILE names, one a line; - is standard input"},
    {"null", '0', CLI_FLAG(&options.list.null), NULL,
     "those names end in NUL, as from find -print0"},
    {"skip-bad", 0, CLI_FLAG(&options.reading.skip_bad), NULL,
     "warn about unreadable files and skip them"},
    {"columns", 0, CLI_TEXT(&options.reading.columns), "LIST",
     "read only these columns of a CSV or other text table"},
    {"encoding", 0, CLI_CUSTOM(parse_encoding, &options.reading.table.encoding), "NAME",
     "the encoding of text, if it is not UTF-8"},
    {"delimiter", 0, CLI_CUSTOM(parse_delimiter, &options.reading.table.delimiter), "CHAR",
     "what separates a table's cells, or tab or blanks"},
    {"skip-lines", 0, CLI_CUSTOM(parse_lines, &options.reading.table.skip_lines), "N|A-B",
     "skip a table's first N lines, or lines A to B"},
    {"comment", 0, CLI_TEXT(&options.reading.table.comment), "PREFIX",
     "skip a table's lines that begin with this"},
    {"header", 0, CLI_CHOICE(&options.reading.table.header, header_words), "yes|no",
     "whether a table's first line has its names"},
    {"decimal", 0, CLI_CHOICE(&options.reading.table.decimal, decimal_words), "MARK",
     "a table's decimal mark: . or ,"},
    {"empty-rows", 0, CLI_CHOICE(&options.reading.table.empty_rows, empty_row_words), "HOW",
     "skip a table's empty rows, or read them as nan"},
    {"images", 0, CLI_TEXT(&options.reading.images), "DIR",
     "the folder of the images that a metadata.json lists"},
    {"from", 0, CLI_OFFERING(parse_from, &options.reading.from, .suggest = by_name_extensions),
     "FORMAT", "read a pipe as fvecs, bvecs, fbin or the like"},
    {"raw", 0, CLI_TEXT(&options.reading.raw), "DTYPE:SHAPE",
     "read raw binary data of this type and shape"},
    {0},
};

static const struct cli_option writing_options[] = {
    {"output", 'o', CLI_TEXT(&options.path), "PATH",
     "write to PATH; %d, {dir} or {name} in it gives many files"},
    {"to", 0, CLI_OFFERING(parse_format, &options.format, .suggest = format_names), "FORMAT",
     "write this format, whatever the extension"},
    {"update", 0, CLI_FLAG(&options.writing.update), NULL,
     "skip each source whose output is newer"},
    {"manifest", 0, CLI_TEXT(&options.manifest), "FILE",
     "write the source of each row to FILE, as CSV"},
    {"fps", 0, CLI_CUSTOM(parse_rate, &options.writing.rate), "RATE", "frame rate of video output"},
    {"codec", 0, CLI_CUSTOM(parse_codec, &options.writing.codec), "NAME",
     "FFmpeg encoder for video output; ffv1 is lossless"},
    {"crf", 0, CLI_CUSTOM(parse_crf, &options.writing.crf), "N",
     "constant rate factor for video; lower is better"},
    {"audio", 0, CLI_TEXT(&options.writing.audio), "FILE|none",
     "the sound of video output, instead of the input's"},
    {"background", 0, CLI_CUSTOM(parse_background, &options.writing.background), "COLOR",
     "what shows where alpha is dropped (default white)"},
    {"quality", 0, CLI_CUSTOM(parse_quality, &options.writing.quality), "N",
     "JPEG quality, 1 to 100 (default 90)"},
    {"small", 0, CLI_FLAG(&options.writing.small), NULL,
     "write smaller images or npz, more slowly"},
    {0},
};

static const struct cli_option computing_options[] = {
    {"backend", 0, CLI_WORD(&options.computing.backend, backend_names), "NAME",
     "auto (default), ref, cpu, blas, cuda or vulkan"},
    {"select", 0, CLI_WORD(&options.computing.select, selection_names), "POLICY",
     "choose a backend by auto, prefer-gpu, prefer-cpu or threshold"},
    {"device", 0, CLI_TEXT(&options.computing.devices), "LIST",
     "use these GPUs, such as 0,1 or vulkan:1, or all"},
    {"strategy", 0, CLI_WORD(&options.computing.strategy, strategy_names), "NAME",
     "share work among GPUs: least-loaded, round-robin, first-complete"},
    {"gpu-threshold", 0, CLI_TEXT(&options.computing.gpu_threshold), "FLOPS",
     "use no GPU for records with fewer operations"},
    {"gpu-memory", 0, CLI_TEXT(&options.computing.gpu_memory), "BYTES",
     "use at most this much of each GPU's memory"},
    {"gpu-overhead", 0, CLI_TEXT(&options.computing.gpu_overhead), "US",
     "assume that a GPU dispatch takes US microseconds"},
    {"preset", 0, CLI_WORD(&options.computing.preset, preset_names), "NAME",
     "set the --gpu-* options: default or inference"},
    {"explain", 0, CLI_FLAG(&explain), NULL, "say which backend runs the work, and why"},
    {0},
};

static const struct cli_option general_options[] = {
    {"threads", 'j', CLI_COUNT(&threads), "N", "use N threads (default: one per CPU)"},
    {"help", 'h', CLI_FLAG(&help), NULL, "show this help"},
    {"version", 0, CLI_FLAG(&version), NULL, "show the version"},
    {"completion", 0, CLI_CHOICE(&shell, shells), "SHELL", "print completions for bash or zsh"},
    {0},
};

static bool is_in_help(const struct cli_tool *tool, const struct cli_option *option)
{
    struct phrase names;
    struct phrase name;

    snprintf(names.text, sizeof names.text, " output to threads help version %s ",
             tool->common_in_help ? tool->common_in_help : "");
    snprintf(name.text, sizeof name.text, " %s ", option->name);
    return strstr(names.text, name.text) != NULL;
}

static void print_help(const struct cli_tool *tool, const struct cli_option *const *tables)
{
    printf("Usage: %s [OPTION]... %s\n%s\n\nOptions:\n", tool->name, tool->synopsis, tool->summary);
    for (; *tables; tables++) {
        for (const struct cli_option *option = *tables; option->name; option++) {
            if (*tables == tool->options || is_in_help(tool, option))
                cli_print_option(option);
        }
    }
    printf("Less common options that the tools share are in tensorutils(7).\n");
    printf("\nExamples:\n");
    for (const char *line = tool->examples; *line;) {
        size_t length = strcspn(line, "\n");

        printf("  %.*s\n", (int)length, line);
        line += length + (line[length] != '\0');
    }
    printf("\nSee %s(1).\n", tool->name);
}

/* The parser takes -0 for a number, which it is to tmap. With a list it is the option. */
static int settle_list_options(char **operands, size_t *count)
{
    size_t kept = 0;

    if (!options.list.path)
        return options.list.null ? fail_usage("--null goes with --files-from") : 0;
    for (size_t i = 0; i < *count; i++) {
        bool with_r = strcmp(operands[i], "-0r") == 0;

        options.recursive |= with_r;
        if (with_r || strcmp(operands[i], "-0") == 0)
            options.list.null = true;
        else
            operands[kept++] = operands[i];
    }
    operands[kept] = NULL;
    *count = kept;
    options.list.encoding = options.reading.table.encoding;
    return 0;
}

int common_parse(const struct cli_tool *tool, char **arguments, size_t *operand_count,
                 uint64_t *hash, struct common_options **common)
{
    static const struct cli_option none[] = {{0}};
    const struct cli_option *const offered[] = {
        tool->other_options ? tool->other_options : none,
        tool->options ? tool->options : none,
        tool->uses & CLI_READS ? reading_options : none,
        tool->uses & CLI_WRITES ? writing_options : none,
        tool->uses & (CLI_COMPUTES | CLI_BACKEND_OPTIONS) ? computing_options : none,
        general_options,
        NULL,
    };
    const struct cli_option *const *tables = offered + 1;

    if (cli_parse(tables, arguments, operand_count, hash) < 0)
        return -1;
    if (help)
        print_help(tool, tables);
    else if (version)
        printf("%s (tensorutils) %s\n", tool->name, TENSORUTILS_VERSION);
    else if (shell != SHELL_NONE)
        completion_print(shell, tool, offered);
    if (help || version || shell != SHELL_NONE)
        return 0;
    if (settle_list_options(arguments, operand_count) < 0)
        return -1;

    options.reading.threads = threads ? (unsigned)size_min(threads, POOL_MAX_THREADS) : cpu_share();
    options.writing.threads = options.reading.threads;
    options.computing.explain = explain ? message_note : NULL;
    *common = &options;
    return 0;
}
