/* Any lines as a command line, and each of them as every kind of value that an option takes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/charconv.h"
#include "cli/option.h"
#include "cmd/tinfo/requirement.h"
#include "cmd/trun/command_key.h"
#include "device/select/policy.h"
#include "format/video/clip.h"
#include "io/pattern.h"
#include "op/array/chain.h"
#include "op/array/reduce.h"
#include "op/color/color.h"
#include "op/scale/scale.h"
#include "stream/tsr.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_WORDS = 16
};

static void as_shapes(const char *word)
{
    struct sample_format format;
    struct extent extent;
    struct ratio rate;
    struct shape shape;
    unsigned unknown;
    double box[6];

    if (shape_parse(word, &shape, &unknown) == 0)
        CHECK(shape.rank <= MAX_RANK && (unknown == MAX_RANK || shape.dims[unknown] == 1));
    if (extent_parse(word, &extent) == 0)
        CHECK(size_max(extent.width, extent.height) <= IMAGE_MAX_SIDE);
    if (sample_format_parse(word, &format) == 0)
        CHECK(format.pixfmt && format.dtype != DTYPE_NONE);
    if (ratio_parse_rate(word, &rate) == 0)
        CHECK(rate.numerator > 0 && rate.denominator > 0);
    if (text_to_doubles(word, ":,:,:", box))
        CHECK(isfinite(box[5]));
}

/* The C library is the reference for reading, and what is printed must read back. */
static void as_decimal(const char *word)
{
    char text[CHARCONV_LONGEST + 1];
    double value;
    char *end;
    const char *our_end = charconv_scan_f64(word, word + strlen(word), '.', &value);

    if (!our_end || *our_end || isnan(value))
        return;

    double expected = strtod(word, &end);
    CHECK(end == our_end && value == expected && signbit(value) == signbit(expected));
    *charconv_print_f64(text, value) = '\0';
    CHECK(strtod(text, NULL) == value);
}

/* What comes from the input may not lead out of the folder. */
static void as_pattern(const char *word, const char *name)
{
    struct buffer path = {0};
    struct tags tags = {0};
    struct pattern pattern;

    CHECK(tags_set_text(&tags, "source", name) == 0 && tags_set_text(&tags, "name", name) == 0);
    if (pattern_parse(&pattern, word) == 0) {
        CHECK(pattern_expand(&pattern, UINT64_MAX, &tags, &path) == 0);
        CHECK(strchr(word, '/') || !memchr(path.data, '/', path.size));
    }
    buffer_free(&path);
    tags_free(&tags);
}

static void as_reading_options(const char *word)
{
    static const uint8_t table[] = "x,y,\"a,b\",2\n1,2,3,4\n";
    const struct read_options options = {.raw = word, .columns = word, .threads = 1};

    fuzz_drain(format_raw.reader(fuzz_input(table, sizeof table - 1), &options));
    fuzz_drain(format_csv.reader(fuzz_input(table, sizeof table - 1), &options));
}

/* A list of axes is read when a record arrives. */
static void as_axes(const char *word)
{
    static const uint8_t image[] = "P6 2 1 255 rgbRGB";
    static struct engine *engine;
    struct output output;
    enum item item;

    if (!engine)
        engine = engine_new(&(struct engine_options){.backend = "cpu"}, pool_new(1));
    CHECK(engine);
    output_init(&output, memfd_create("folded", 0), "folded");

    struct reduce *reduce = reduce_new(engine, FOLD_SUM, word);
    struct source *in = format_pnm.reader(fuzz_input(image, sizeof image - 1),
                                          &(struct read_options){.threads = 1});
    struct sink *out = tsr_writer(&output);

    CHECK(reduce && in && out && source_next(in, &item) == 0);
    CHECK(reduce_record(reduce, in, out) == 0 || strstr(error_last()->text, "axis"));
    sink_free(out);
    source_free(in);
    reduce_free(reduce);
    close(output.fd);
    output_free(&output);
}

static void as_selector_options(const char *word)
{
    const struct engine_options each[] = {
        {.backend = word},    {.select = word},       {.preset = word},  {.gpu_threshold = word},
        {.gpu_memory = word}, {.gpu_overhead = word}, {.devices = word}, {.strategy = word},
    };

    for (size_t i = 0; i < COUNT_OF(each); i++) {
        struct policy policy;

        if (policy_read(&policy, &each[i]) == 0)
            CHECK(policy.threshold >= 0 && policy.devices.count <= MULTI_MAX_DEVICES);
        else
            CHECK(error_last()->kind == ERROR_USAGE);
    }
}

static void as_requirement(const char *word)
{
    struct requirements requirements = {0};
    int status = requirements_add(&requirements, word);

    CHECK(status == 0 ? requirements.count == 1 : error_last()->kind == ERROR_USAGE);
}

/* tmap and trun --resume would read such a file. */
static bool may_name_file(char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strpbrk(words[i], "/:") || access(words[i], F_OK) == 0)
            return true;
    }
    return false;
}

static void as_chain(char *const *words, size_t count)
{
    struct chain chain = {0};
    char *moved[MOST_WORDS];
    size_t inputs = count;

    memcpy(moved, words, count * sizeof *words);
    if (chain_parse(&chain, moved, &inputs, 1) == 0)
        CHECK(chain.count > 0 && chain.count + inputs <= count);
    chain_free(&chain);
}

static void as_command(char *const *words)
{
    struct command_key key = {0};

    CHECK(command_key_make(&key, &(struct plan){.command = words, .resume_folder = "kept"}, NULL) ==
          0);
    command_key_free(&key);
}

/* Nothing that the shell would expand or run may pass for a literal word. */
static void as_script(char *script)
{
    static char shell[] = "sh";
    static char option[] = "-c";
    struct tool_words tools = {0};

    CHECK(tool_words_parse(&tools, (char *const[]){shell, option, script, NULL}, false) == 0);
    CHECK(tools.count == 0 || strpbrk(script, "'\"") || !strpbrk(script, "$`*?[~{<>;&(#"));
    tool_words_free(&tools);
}

static void as_options(char **words, size_t count)
{
    static const char *const choices[] = {"one", "two", NULL};
    static struct {
        bool flag;
        uint64_t count;
        double real;
        enum dtype dtype;
        unsigned choice;
        const char *text;
    } values;
    static const struct cli_option options[] = {
        {"flag", 'f', CLI_FLAG(&values.flag), NULL, ""},
        {"count", 'n', CLI_COUNT(&values.count), "N", ""},
        {"real", 'r', CLI_POSITIVE(&values.real), "X", ""},
        {"dtype", 0, CLI_DTYPE(&values.dtype), "T", ""},
        {"choice", 'c', CLI_CHOICE(&values.choice, choices), "C", ""},
        {"text", 't', CLI_TEXT(&values.text), "T", ""},
        {0},
    };
    static const struct cli_option *const tables[] = {options, NULL};
    size_t operands;
    uint64_t hash;

    if (cli_parse(tables, words, &operands, &hash) == 0)
        CHECK(operands <= count && !words[operands]);
    else
        CHECK(error_last()->kind == ERROR_USAGE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = allocate(size + 1, 1);
    char *words[MOST_WORDS + 1] = {NULL};
    size_t count = 0;

    CHECK(text);
    memcpy(text, data, size);
    for (char *rest = text; rest && count < MOST_WORDS;)
        words[count++] = strsep(&rest, "\n");
    for (size_t i = 0; i < count; i++) {
        as_shapes(words[i]);
        as_decimal(words[i]);
        as_pattern(words[i], words[count - 1]);
        as_reading_options(words[i]);
        as_axes(words[i]);
        as_selector_options(words[i]);
        as_requirement(words[i]);
        as_script(words[i]);
    }
    if (!may_name_file(words, count)) {
        as_chain(words, count);
        as_command(words);
    }
    as_options(words, count);
    free(text);
    return 0;
}
