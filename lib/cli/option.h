/* Table-driven parsing of GNU-style options. getopt_long(3) does not fit: it accepts abbreviations,
 * and takes a negative number for an option. */
#ifndef CLI_OPTION_H
#define CLI_OPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/dtype.h"
#include "base/text.h"

/* Where an option's value goes. */
struct cli_value {
    /* `text` is NULL for a flag. Failure is a usage error, and the caller names the option. */
    int (*parse)(const struct cli_value *value, const char *text);
    void *target;
    size_t size; /* of the target, whose bytes are hashed; if 0, the text is hashed instead */

    /* What shells offer, if either is set: a list that ends with NULL, or space-separated words. */
    const char *const *choices;
    struct phrase (*suggest)(void);
};

/* A table ends with a row of zeros. */
struct cli_option {
    const char *name;
    char letter; /* or 0 */
    struct cli_value value;
    const char *argument; /* its name in the help; NULL for a flag */
    const char *help;
};

int cli_parse_flag(const struct cli_value *value, const char *text);
int cli_parse_text(const struct cli_value *value, const char *text);
int cli_parse_index(const struct cli_value *value, const char *text);
int cli_parse_count(const struct cli_value *value, const char *text);
int cli_parse_real(const struct cli_value *value, const char *text);
int cli_parse_nonnegative(const struct cli_value *value, const char *text);
int cli_parse_positive(const struct cli_value *value, const char *text);
int cli_parse_choice(const struct cli_value *value, const char *text);
int cli_parse_dtype(const struct cli_value *value, const char *text);
struct phrase cli_dtype_names(void);

/* Joins `words`, which ends with NULL, with spaces. */
struct phrase cli_join(const char *const *words);

/* clang-format off */
#define CLI_TYPED(parse, type, pointer) \
    {parse, 1 ? (pointer) : (type *)NULL, sizeof(type), NULL}

#define CLI_FLAG(pointer)        CLI_TYPED(cli_parse_flag, bool, pointer)
#define CLI_INDEX(pointer)       CLI_TYPED(cli_parse_index, uint64_t, pointer) /* 0 or more */
#define CLI_COUNT(pointer)       CLI_TYPED(cli_parse_count, uint64_t, pointer) /* 1 or more */
#define CLI_REAL(pointer)        CLI_TYPED(cli_parse_real, double, pointer)    /* finite */
#define CLI_NONNEGATIVE(pointer) CLI_TYPED(cli_parse_nonnegative, double, pointer)
#define CLI_POSITIVE(pointer)    CLI_TYPED(cli_parse_positive, double, pointer)
#define CLI_DTYPE(pointer) \
    {cli_parse_dtype, 1 ? (pointer) : (enum dtype *)NULL, sizeof(enum dtype), NULL, cli_dtype_names}

/* Text that the library checks. Shells offer `names`, which ends with NULL. */
#define CLI_WORD(pointer, names) \
    {cli_parse_text, _Generic(*(pointer), const char *: (pointer)), 0, names}
#define CLI_TEXT(pointer) CLI_WORD(pointer, NULL)

/* An enum, set to the index of the text in `names`, which ends with NULL. */
#define CLI_CHOICE(pointer, names) \
    {cli_parse_choice, _Generic(*(pointer), unsigned: (pointer)), sizeof(unsigned), names}

/* A parser of the tool's own. It is called for each occurrence, in order. */
#define CLI_CUSTOM(parse, pointer) {parse, pointer, 0, NULL}

/* The same, with `.choices = ...` or `.suggest = ...` for shells. */
#define CLI_OFFERING(parse, pointer, offer) {parse, pointer, offer}
/* clang-format on */

enum {
    CLI_MAX_OPTIONS = 32 /* in the first table */
};

/* Reads the arguments by `tables`, which ends with NULL, and moves the operands to the front of
 * `arguments`. An argument such as -1 or -.5 is an operand. *hash is a hash of the values of the
 * first table, which does not depend on their order or spelling. */
MUST_CHECK int cli_parse(const struct cli_option *const *tables, char **arguments,
                         size_t *operand_count, uint64_t *hash);

/* Prints an option's entry in --help. */
void cli_print_option(const struct cli_option *option);

#endif
