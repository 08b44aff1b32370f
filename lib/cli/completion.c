#include "cli/completion.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

static bool names_file(const struct cli_option *option)
{
    const char *argument = option->argument;

    return strstr(argument, "FILE") || strstr(argument, "PATH") || strstr(argument, "DIR");
}

/* The values to offer, separated by spaces. */
static struct phrase values_of(const struct cli_value *value)
{
    if (value->suggest)
        return value->suggest();
    return value->choices ? cli_join(value->choices) : (struct phrase){""};
}

/* With no words, bash falls back on the names of files, unless that is turned off. */
static void print_bash_case(const struct cli_option *option)
{
    printf("    --%s", option->name);
    if (option->letter)
        printf(" | -%c", option->letter);
    if (names_file(option))
        printf(") return ;;\n");
    else
        printf(") words='%s' && compopt +o default ;;\n", values_of(&option->value).text);
}

static void print_bash(const struct cli_tool *tool, const struct cli_option *const *tables)
{
    printf("_tensorutils_%s() {\n"
           "    local word=$2 previous=$3 words=\n"
           "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    case $previous in\n",
           tool->name);
    for (const struct cli_option *const *table = tables; *table; table++)
        for (const struct cli_option *option = *table; option->name; option++)
            if (option->argument)
                print_bash_case(option);

    printf("    *)\n");
    if (tool->keywords)
        printf("        ((COMP_CWORD > 1)) || words='%s'\n", cli_join(tool->keywords).text);
    printf("        [[ $word != -* ]] || words='\n");
    for (const struct cli_option *const *table = tables; *table; table++)
        for (const struct cli_option *option = *table; option->name; option++)
            printf("            --%s\n", option->name);
    printf("        '\n"
           "        ;;\n"
           "    esac\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
           "}\n"
           "complete -o default -F _tensorutils_%s %s\n",
           tool->name, tool->name);
}

/* For use within single quotes, in a specification of _arguments. */
static void print_zsh_text(const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf(strchr("[]:\\", *text) ? "\\%c" : "%c", *text);
    }
}

/* Any option may be repeated, and its value may be in the same word. */
static void print_zsh_option(const struct cli_option *option)
{
    const char *attached = option->argument ? "=" : "";

    if (option->letter)
        printf("    '*'{-%c%s,--%s%s}'[", option->letter, option->argument ? "+" : "", option->name,
               attached);
    else
        printf("    '*--%s%s[", option->name, attached);
    print_zsh_text(option->help);
    putchar(']');
    if (option->argument) {
        putchar(':');
        print_zsh_text(option->argument);
        if (names_file(option))
            printf(":_files");
        else
            printf(":(%s)", values_of(&option->value).text);
    }
    printf("' \\\n");
}

static void print_zsh(const struct cli_tool *tool, const struct cli_option *const *tables)
{
    printf("#compdef %s\n_arguments -s -S \\\n", tool->name);
    for (; *tables; tables++)
        for (const struct cli_option *option = *tables; option->name; option++)
            print_zsh_option(option);
    if (tool->keywords)
        printf("    '1:keyword:(%s)' \\\n", cli_join(tool->keywords).text);
    printf("    '*:file:_files'\n");
}

void completion_print(enum shell shell, const struct cli_tool *tool,
                      const struct cli_option *const *tables)
{
    if (shell == SHELL_BASH)
        print_bash(tool, tables);
    else
        print_zsh(tool, tables);
}
