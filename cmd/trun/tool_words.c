#include "cmd/trun/tool_words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/size.h"
#include "base/text.h"
#include "op/array/chain.h"

/* Each list has a blank on both sides of each member. An omission is safe: a command is not
 * recognised, or a word is treated as a file name. */

/* Every tool but trun, which runs anything. The Makefile writes tool_list.h. */
#define TOOL(name) #name " "
static const char tool_names[] = " "
#include <tool_list.h>
    ;

/* These write reports, not records. */
static const char reporting_tools[] = " tbench tcmp tinfo ";

/* The options that take a value, and never a file. */
static const char plain_options[] =
    " -j -k -s --attenuation --axis --backend --background --batch --box --center --chroma --codec"
    " --colormap --columns --crf --crop --device --dtype --every --factor --fill --filter --fit"
    " --fps --from --from-matrix --from-range --gpu-memory --gpu-overhead --gpu-threshold --grid "
    "--limits"
    " --matrix --method --min-score --min-value --min-views --mode --offset --permute --pixfmt"
    " --preset --quality --range --raw --records --reshape --select --short-side --sigma --siting"
    " --size --slack --strategy --threads --threshold --time --to --top --voxel --window"
    " --metric ";

static const char tshard_options[] = " -i -n --frames --index --overlap --rows --shards ";
static const char output_options[] = " -o --manifest --output --plot ";
static const char reductions[] = " sum mean min max std argmin argmax ";

static bool is_listed(const char *list, const char *word, size_t length)
{
    for (const char *member = list + 1; *member; member += strcspn(member, " ") + 1) {
        if (strcspn(member, " ") == length && strncmp(member, word, length) == 0)
            return true;
    }
    return false;
}

static bool is_among(const char *list, const char *word)
{
    return is_listed(list, word, strlen(word));
}

bool tool_words_is_output_option(const char *word, size_t length)
{
    return is_listed(output_options, word, length);
}

const char *tool_words_names(void)
{
    return tool_names;
}

bool tool_words_mention_tool(char *const *command)
{
    static const char separators[] = " \t\n'\"`|&;<>()";

    for (; *command; command++) {
        for (const char *word = *command; *word; word += strspn(word, separators)) {
            size_t length = strcspn(word, separators);

            if (is_listed(tool_names, word, length))
                return true;
            word += length;
        }
    }
    return false;
}

/* The length of $TRUN_SHARD or $TRUN_SHARDS at `at`, with any braces and double quotes; or 0. */
static size_t shard_variable_length(const char *at)
{
    static const char *const forms[] = {"$TRUN_SHARDS", "$TRUN_SHARD", "${TRUN_SHARDS}",
                                        "${TRUN_SHARD}"};
    size_t quotes = *at == '"';

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        size_t length = quotes + strlen(forms[i]);

        if (strncmp(at + quotes, forms[i], strlen(forms[i])) == 0 &&
            (quotes ? at[length] == '"' : strchr(" \t\n|", at[length]) != NULL))
            return length + quotes;
    }
    return 0;
}

/* Copies a word to *copy without its quotes, and advances *copy. Returns the position after the
 * word, or NULL if the shell would expand or interpret it. A shard variable becomes "$". */
static const char *copy_literal(const char *at, char **copy, bool is_numbered)
{
    while (*at && !strchr(" \t\n|", *at)) {
        bool is_quoted = *at == '\'' || *at == '"';
        size_t length = is_quoted ? strcspn(at + 1, *at == '"' ? "\"$`\\" : "'") : 1;

        if (is_numbered && shard_variable_length(at) > 0) {
            *(*copy)++ = '$';
            at += shard_variable_length(at);
            continue;
        }
        if (is_quoted ? at[length + 1] != *at
                      : isascii(*at) && !isalnum((unsigned char)*at) && !strchr("%+,-./:=@_", *at))
            return NULL;
        memcpy(*copy, at + is_quoted, length);
        *copy += length;
        at += length + (is_quoted ? 2 : 0);
    }
    *(*copy)++ = '\0';
    return at;
}

/* False unless the script is one pipeline of literal words. */
static bool split_script(struct tool_words *tools, const char *at)
{
    char *copy = tools->unquoted;
    bool expects_program = true;

    while (at && at[strspn(at, " \t\n")]) {
        if (*at == ' ' || *at == '\t' || (*at == '\n' && expects_program)) {
            at++;
        } else if (*at == '\\' && at[1] == '\n') {
            at += 2;
        } else if (*at == '\n' || (*at == '|' && expects_program)) {
            return false;
        } else if (*at == '|') {
            expects_program = true;
            at++;
        } else {
            tools->words[tools->count++] =
                (struct tool_word){copy, expects_program ? WORD_PROGRAM : WORD_INPUT};
            expects_program = false;
            at = copy_literal(at, &copy, tools->is_numbered);
        }
    }
    return at && !expects_program;
}

/* The state of parsing one tool's arguments. */
struct stage {
    const char *tool;
    bool options_ended;
    bool expects_value;
    enum word_role value_role;
    bool follows_option; /* one that may or may not take a value */
    size_t operands;
    size_t step_operands; /* that tmap's last step still needs */
};

static bool is_option(const char *text)
{
    return text[0] == '-' && (text[1] == '-' || isalpha((unsigned char)text[1])) &&
           strncasecmp(text, "-inf", strlen("-inf")) != 0;
}

static void classify_option(struct stage *stage, struct tool_word *word)
{
    const char *text = word->text;
    bool is_long = text[1] == '-';
    size_t length = is_long ? strcspn(text, "=") : 2;
    enum word_role role = WORD_INPUT;

    if (is_listed(" -r --recursive ", text, length)) {
        word->role = WORD_SEARCH;
        return;
    }
    if (is_listed(plain_options, text, length) ||
        (strcmp(stage->tool, "tshard") == 0 && is_listed(tshard_options, text, length)))
        role = WORD_PLAIN;
    else if (is_listed(output_options, text, length))
        role = WORD_OUTPUT;
    else if (is_listed(" --cameras ", text, length))
        role = WORD_CALIBRATION;
    else if (is_listed(" --images ", text, length))
        role = WORD_IMAGES;
    else if (is_listed(" --files-from ", text, length))
        role = WORD_SEARCH;

    if (text[length]) {
        *word = (struct tool_word){text + length + is_long, role};
        return;
    }
    word->role = WORD_PLAIN;
    stage->options_ended = strcmp(text, "--") == 0;
    stage->expects_value = role != WORD_INPUT;
    stage->value_role = role;
    stage->follows_option = !stage->expects_value && !stage->options_ended;
}

/* `tmap log` does not read a file called log, but `tmap add log` does. */
static bool is_step_or_number(struct stage *stage, const char *text)
{
    double number;

    if (stage->step_operands > 0) {
        stage->step_operands--;
        return text_to_double(text, &number);
    }

    int operands = map_step_operand_count(text);
    stage->step_operands = operands > 0 ? (size_t)operands : 0;
    return operands >= 0;
}

static void classify_argument(struct stage *stage, struct tool_word *word)
{
    const char *text = word->text;
    bool may_be_value = stage->follows_option;

    stage->follows_option = false;
    if (stage->expects_value) {
        stage->expects_value = false;
        word->role = stage->value_role;
    } else if (!stage->options_ended && is_option(text)) {
        classify_option(stage, word);
    } else {
        bool is_keyword = strcmp(stage->tool, "tmap") == 0
                              ? is_step_or_number(stage, text)
                              : strcmp(stage->tool, "tfold") == 0 && stage->operands == 0 &&
                                    is_among(reductions, text);

        word->role = is_keyword && !may_be_value ? WORD_PLAIN : WORD_INPUT;
        stage->operands++;
    }
}

/* False if a program is not one of the tools, or a file's name depends on the shard. */
static bool classify(struct tool_words *tools)
{
    struct stage stage = {.tool = ""};

    for (struct tool_word *word = tools->words; word < tools->words + tools->count; word++) {
        if (word->role != WORD_PROGRAM) {
            classify_argument(&stage, word);
            if (tools->is_numbered && word->role != WORD_PLAIN && strchr(word->text, '$'))
                return false;
            continue;
        }
        stage = (struct stage){.tool = basename(word->text)};
        /* To the shell, X=bin/tcat is an assignment. */
        if (!is_among(tool_names, stage.tool) || is_among(reporting_tools, stage.tool) ||
            (tools->uses_shell && strpbrk(word->text, "=$")))
            return false;
    }
    return true;
}

int tool_words_parse(struct tool_words *tools, char *const *command, bool is_numbered)
{
    size_t count = 0;

    tools->is_numbered = is_numbered;
    while (command[count])
        count++;
    tools->uses_shell =
        count == 3 && is_among(" sh /bin/sh ", command[0]) && strcmp(command[1], "-c") == 0;

    size_t room = (tools->uses_shell ? strlen(command[2]) : count) + 1;
    tools->words = allocate(room, sizeof *tools->words);
    tools->unquoted = tools->words ? allocate(room, 1) : NULL;
    if (!tools->unquoted)
        return -1;
    for (size_t i = 0; !tools->uses_shell && i < count; i++)
        tools->words[tools->count++] =
            (struct tool_word){command[i], i ? WORD_INPUT : WORD_PROGRAM};
    if ((tools->uses_shell && !split_script(tools, command[2])) || !classify(tools))
        tools->count = 0;
    return 0;
}

void tool_words_free(struct tool_words *tools)
{
    free(tools->words);
    free(tools->unquoted);
}
