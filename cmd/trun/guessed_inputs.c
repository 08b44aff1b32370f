#include "cmd/trun/guessed_inputs.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cmd/trun/tool_words.h"
#include "format/format.h"

/* What ends a file's name in a script for `sh -c` or `python -c`. */
#define SEPARATORS " \t\n'\"`|&;<>(),"

/* B.npy, rig.json and ./model count, even if they are not sent. A log file does not, because it
 * changes with every run. */
static bool is_side_input(const char *path)
{
    static const char *const others[] = {"json", "toml", "npz", "py", "sh"};
    const char *extension = path_extension(path);

    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (strcasecmp(extension, others[i]) == 0)
            return true;
    }
    return format_named(extension) || (strchr(path, '/') && access(path, X_OK) == 0);
}

/* The name may be FILE:TENSOR. */
static int scan_name(struct side_inputs *inputs, const char *name, size_t length, bool is_written)
{
    char path[PATH_MAX];
    bool is_new;

    if (length >= sizeof path)
        return 0;
    snprintf(path, sizeof path, "%.*s", (int)length, name);
    if (access(path, F_OK) < 0)
        path[strcspn(path, ":")] = '\0';
    if (!is_side_input(path))
        return 0;
    return is_written ? set_add(&inputs->paths, path, &is_new)
                      : side_inputs_add(inputs, path, false);
}

/* Whether the word after this one names a file that is written. */
static bool precedes_output(const char *word, size_t length)
{
    return tool_words_is_output_option(word, length) ||
           (length == strlen("tee") && strncmp(word, "tee", length) == 0);
}

/* A file name is a whole word, or follows an equals sign: --cameras=rig.json, left=mask.png. */
static int scan_word(struct side_inputs *inputs, const char *word, size_t length, bool is_written)
{
    for (size_t at = 0; at < length; at++) {
        is_written |= at > 0 && word[at - 1] == '=' && precedes_output(word, at - 1);
        if ((at == 0 || word[at - 1] == '=') &&
            scan_name(inputs, word + at, length - at, is_written) < 0)
            return -1;
    }
    return 0;
}

/* Any argument may be a script in an unknown language, so quotes are not paired. Each quote is
 * tried as the start of a file name that contains blanks. */
static int scan_argument(struct side_inputs *inputs, const char *argument, bool is_written)
{
    if (scan_word(inputs, argument, strlen(argument), is_written) < 0)
        return -1;
    for (const char *word = argument; *word;) {
        size_t gap = strspn(word, SEPARATORS);

        is_written |= memchr(word, '>', gap) != NULL;
        word += gap;

        size_t length = strcspn(word, SEPARATORS);
        bool is_quoted = gap > 0 && (word[-1] == '\'' || word[-1] == '"');
        if (scan_word(inputs, word, length, is_written) < 0 ||
            (is_quoted && scan_word(inputs, word, strcspn(word, "'\""), is_written) < 0))
            return -1;
        is_written = precedes_output(word, length);
        word += length;
    }
    return 0;
}

int guessed_inputs_find(char *const *command, struct side_inputs *inputs)
{
    for (size_t i = 1; command[i]; i++) {
        bool is_written = precedes_output(command[i - 1], strlen(command[i - 1]));

        if (scan_argument(inputs, command[i], is_written) < 0)
            return -1;
    }
    return 0;
}
