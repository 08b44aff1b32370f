/* tensorutils: the multi-call program. It runs the tool by whose name it was started, or else the
 * one that its first argument names. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/cpu_share.h"
#include "base/size.h"
#include "base/version.h"
#include "cli/message.h"
#include "io/deferred.h"

enum {
    MAX_LINKS = 40 /* as many as Linux follows */
};

/* The Makefile writes tool_list.h, and renames each tool's main() to NAME_main(). */
#define TOOL(name) int name##_main(int argc, char **argv);
#include <tool_list.h>
#undef TOOL

static const struct tool {
    const char *name;
    int (*main)(int argc, char **argv);
} tools[] = {
#define TOOL(name) {#name, name##_main},
#include <tool_list.h>
#undef TOOL
    {"trun", NULL}, /* a program of its own, because libssh2 is slow to load */
};

static const struct tool *find_tool(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        if (strcmp(tools[i].name, name) == 0)
            return &tools[i];
    }
    return NULL;
}

/* A user's link to a tool may have any name, so follow links until one has a tool's name. */
static const struct tool *find_linked_tool(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const char *executed = (const char *)getauxval(AT_EXECFN);
    char path[2 * PATH_MAX];
    char target[PATH_MAX];

    snprintf(path, sizeof path, "%s", executed ? executed : "");
    for (int links = 0; links < MAX_LINKS; links++) {
        const struct tool *tool = find_tool(basename(path));
        ssize_t length = tool ? -1 : readlink(path, target, sizeof target);

        if (length <= 0)
            return tool;

        char *replaced = target[0] == '/' ? path : basename(path);
        snprintf(replaced, sizeof path - (size_t)(replaced - path), "%.*s", (int)length, target);
    }
    return NULL;
}

/* Replaces this process by the program of that name in the same folder. */
static int execute_sibling(const char *name, char **argv)
{
    char path[PATH_MAX + NAME_MAX];

    if (!realpath("/proc/self/exe", path))
        return fail("cannot find %s: /proc/self/exe: %s", name, strerror(errno));
    if (strcmp(basename(path), name) == 0)
        return fail("%s is a copy of tensorutils, which does not contain %s", path, name);
    snprintf(basename(path), NAME_MAX, "%s", name);
    execv(path, argv);
    return fail("cannot run %s: %s", path, strerror(errno));
}

static void print_help(void)
{
    printf("Usage: tensorutils TOOL [ARGUMENT]...\n"
           "Run a tool. Each tool can also be run by its own name.\n\nTools:\n");
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        printf("  %s\n", tools[i].name);
    printf("\nSee tensorutils TOOL --help and tensorutils(7).\n");
}

/* `word` is the first argument and `value` the second; either may be NULL. */
static int answer_without_tool(const char *word, const char *value)
{
    if (!word)
        return fail_usage("expected the name of a tool");
    if (strcmp(word, "--has-decoder") == 0)
        return value ? deferred_require_decoder(value) : fail_usage("expected a decoder's name");
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        print_help();
    else if (strcmp(word, "--version") == 0)
        printf("tensorutils %s\n", TENSORUTILS_VERSION);
    else if (strcmp(word, "--cores") == 0)
        printf("%u\n", cpu_share());
    else
        return fail_usage("found '%s', expected the name of a tool", word);
    return message_flush_output();
}

int main(int argc, char **argv)
{
    const struct tool *tool = argc > 0 ? find_tool(basename(argv[0])) : NULL;

    if (!tool)
        tool = find_linked_tool();
    if (!tool && argc > 1 && (tool = find_tool(argv[1])) != NULL) {
        argc--;
        argv++;
    }
    if (tool && tool->main)
        return tool->main(argc, argv);

    message_set_up("tensorutils");
    if ((tool ? execute_sibling(tool->name, argv)
              : answer_without_tool(argc > 1 ? argv[1] : NULL, argc > 2 ? argv[2] : NULL)) == 0)
        return 0;
    message_error(error_last());
    return error_last()->kind == ERROR_USAGE ? 2 : 1;
}
