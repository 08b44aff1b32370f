/* Recognises a command that runs only tensorutils' tools, and finds the words that may name files.
 *
 * Such a command is one tool, or `sh -c` with one pipeline of tools and literal words. Only names
 * are compared: each host must check that a program of that name is the tool. */
#ifndef CMD_TRUN_TOOL_WORDS_H
#define CMD_TRUN_TOOL_WORDS_H

#include <stddef.h>

#include "base/error.h"

enum word_role {
    WORD_PROGRAM,
    WORD_PLAIN,       /* names no file: an option, a step, or the value of --dtype */
    WORD_INPUT,       /* any word that is not known to be something else */
    WORD_CALIBRATION, /* the value of --cameras */
    WORD_IMAGES,      /* the value of --images */
    WORD_SEARCH,      /* -r, or the value of --files-from: it leads to any number of files */
    WORD_OUTPUT,
};

struct tool_word {
    const char *text; /* of --name=value, only the value */
    enum word_role role;
};

/* All zero is empty. */
struct tool_words {
    struct tool_word *words;
    size_t count; /* 0 if the command is anything else */
    bool uses_shell;
    bool is_numbered;
    char *unquoted; /* the text of a script's words */
};

/* `command` ends with NULL, and must outlive the result. Free that even after a failure. With
 * `is_numbered`, $TRUN_SHARD and $TRUN_SHARDS may be in words that name no file. */
MUST_CHECK int tool_words_parse(struct tool_words *tools, char *const *command, bool is_numbered);
void tool_words_free(struct tool_words *tools);

/* The names of all tools but trun, separated by blanks. */
const char *tool_words_names(void);

/* Whether any word of any command is a tool's name, even in a script. */
bool tool_words_mention_tool(char *const *command);

/* Whether the first `length` bytes of `word` are an option that names a file to write. */
bool tool_words_is_output_option(const char *word, size_t length);

#endif
