#include "cli/option.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/hash.h"
#include "base/text.h"

enum {
    HELP_COLUMN = 26
};

struct parser {
    const struct cli_option *const *tables;
    char **next;
    uint64_t texts[CLI_MAX_OPTIONS]; /* a hash of what each option of the first table was given */
};

/* Finds an option by the `length` bytes of its name or, if `length` is 0, by its letter. */
static const struct cli_option *find(struct parser *parser, const char *name, size_t length,
                                     uint64_t **text_hash)
{
    for (const struct cli_option *const *table = parser->tables; *table; table++) {
        for (const struct cli_option *option = *table; option->name; option++) {
            bool same_name = strncmp(option->name, name, length) == 0 && !option->name[length];

            if (length > 0 ? !same_name : option->letter != *name)
                continue;
            *text_hash = table == parser->tables ? &parser->texts[option - *table] : NULL;
            return option;
        }
    }
    return NULL;
}

/* `attached` is a value in the option's own argument, or NULL. */
static int apply(struct parser *parser, const struct cli_option *option, const char *attached,
                 uint64_t *text_hash)
{
    const char *text = attached;

    if (!option->argument && attached)
        return fail_usage("--%s takes no value", option->name);
    if (option->argument && !attached) {
        if (!*parser->next)
            return fail_usage("--%s needs a value: %s", option->name, option->argument);
        text = *parser->next++;
    }
    if (text_hash)
        *text_hash = hash_text(*text_hash, text ? text : "");
    if (option->value.parse(&option->value, text) < 0) {
        if (error_last()->kind != ERROR_RESOURCE)
            error_last()->kind = ERROR_USAGE;
        return fail_within("--%s", option->name);
    }
    return 0;
}

static int parse_long(struct parser *parser, const char *name)
{
    size_t length = strcspn(name, "=");
    uint64_t *text_hash;
    const struct cli_option *option = length ? find(parser, name, length, &text_hash) : NULL;

    if (!option)
        return fail_usage("unknown option '--%.*s'", (int)length, name);
    return apply(parser, option, name[length] ? name + length + 1 : NULL, text_hash);
}

static int parse_letters(struct parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        uint64_t *text_hash;
        const struct cli_option *option = find(parser, letters, 0, &text_hash);

        if (!option)
            return fail_usage("unknown option '-%.*s'",
                              isascii(*letters) ? 1 : (int)strlen(letters), letters);
        if (option->argument)
            return apply(parser, option, letters[1] ? letters + 1 : NULL, text_hash);
        if (apply(parser, option, NULL, text_hash) < 0)
            return -1;
    }
    return 0;
}

/* Besides numbers: "-" itself, and "-:NAME" for a tensor of standard input. */
static bool is_operand(const char *argument)
{
    return argument[0] != '-' || argument[1] == '\0' || argument[1] == ':' || argument[1] == '.' ||
           isdigit((unsigned char)argument[1]) ||
           strncasecmp(argument, "-inf", strlen("-inf")) == 0;
}

static uint64_t hash_values(const struct parser *parser)
{
    const struct cli_option *table = parser->tables[0];
    uint64_t hash = 0;

    for (size_t i = 0; table[i].name; i++) {
        const struct cli_value *value = &table[i].value;

        hash = value->size > 0 ? hash_bytes(hash, value->target, value->size)
                               : hash_number(hash, parser->texts[i]);
    }
    return hash;
}

int cli_parse(const struct cli_option *const *tables, char **arguments, size_t *operand_count,
              uint64_t *hash)
{
    struct parser parser = {.tables = tables, .next = arguments};
    bool options_ended = false;

    *operand_count = 0;
    while (*parser.next) {
        char *argument = *parser.next++;

        if (options_ended || is_operand(argument))
            arguments[(*operand_count)++] = argument;
        else if (strcmp(argument, "--") == 0)
            options_ended = true;
        else if ((argument[1] == '-' ? parse_long(&parser, argument + 2)
                                     : parse_letters(&parser, argument + 1)) < 0)
            return -1;
    }
    arguments[*operand_count] = NULL;
    *hash = hash_values(&parser);
    return 0;
}

void cli_print_option(const struct cli_option *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

    width += printf("--%s %s", option->name, option->argument ? option->argument : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}
