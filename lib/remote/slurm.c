#include "remote/slurm.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct expansion {
    struct host_list *hosts;
    const char *tasks; /* what is left of the list */
    uint64_t slots;
    uint64_t repeats; /* nodes still to get `slots` */
    struct phrase name;
};

static const char *variable(const char *name, const char *older_name)
{
    const char *value = getenv(name);

    if (!value || !*value)
        value = getenv(older_name);
    return value ? value : "";
}

static const char *node_list(void)
{
    return variable("SLURM_JOB_NODELIST", "SLURM_NODELIST");
}

bool slurm_has_allocation(void)
{
    return *variable("SLURM_JOB_ID", "SLURM_JOBID") && *node_list();
}

static bool skip(const char **cursor, const char *text)
{
    bool found = strncmp(*cursor, text, strlen(text)) == 0;

    *cursor += found ? strlen(text) : 0;
    return found;
}

static int read_tasks(struct expansion *expansion)
{
    const char *at = expansion->tasks;

    expansion->slots = expansion->repeats = 1;
    if (!*at)
        return 0;
    if (!text_scan_u64(&at, &expansion->slots) ||
        (skip(&at, "(x") && !(text_scan_u64(&at, &expansion->repeats) && skip(&at, ")"))) ||
        (*at && !skip(&at, ",")) || expansion->slots == 0 || expansion->repeats == 0)
        return fail("found the tasks '%s', expected a list such as 2(x3),1", expansion->tasks);
    expansion->tasks = at;
    return 0;
}

static int add_node(struct expansion *expansion)
{
    if (expansion->repeats == 0 && read_tasks(expansion) < 0)
        return -1;
    expansion->repeats--;
    return host_list_add(expansion->hosts, expansion->name.text, expansion->slots, false);
}

static int fail_nodes(const char *text)
{
    return fail("found the nodes '%s', expected a list such as a[01-04,07],b", text);
}

/* Adds every name that the pattern at *cursor expands to, and moves past the pattern. The first
 * `length` bytes of expansion->name are their common prefix. */
static int expand(struct expansion *expansion, const char **cursor, size_t length)
{
    char *name = expansion->name.text;
    const size_t room = sizeof expansion->name.text - sizeof "18446744073709551615";
    const char *pattern = *cursor;
    size_t literal = strcspn(pattern, "[],");
    const char *at = pattern + literal;
    const char *close = strchr(at, ']');

    if (length + literal >= room || (*at != '[' && length + literal == 0))
        return fail_nodes(pattern);
    memcpy(name + length, pattern, literal);
    length += literal;
    name[length] = '\0';
    *cursor = at;
    if (!skip(&at, "["))
        return add_node(expansion);
    do {
        const char *digits = at;
        uint64_t number = 0;
        bool valid = close && text_scan_u64(&at, &number);
        int width = (int)(at - digits);
        uint64_t last = number;

        if (!valid || width > 19 || (skip(&at, "-") && !text_scan_u64(&at, &last)) || last < number)
            return fail_nodes(pattern);
        for (; number <= last; number++) {
            int added = snprintf(name + length, sizeof expansion->name.text - length, "%0*" PRIu64,
                                 width, number);

            *cursor = close + 1;
            if (expand(expansion, cursor, length + (size_t)added) < 0)
                return -1;
        }
    } while (skip(&at, ","));
    return at == close ? 0 : fail_nodes(pattern);
}

int slurm_add_nodes(struct host_list *hosts, const char *nodes, const char *tasks)
{
    struct expansion expansion = {.hosts = hosts, .tasks = tasks};
    const char *at = nodes;

    do {
        if (expand(&expansion, &at, 0) < 0)
            return -1;
    } while (skip(&at, ","));
    return *at ? fail_nodes(nodes) : 0;
}

/* The CPUs are listed as the tasks are. */
static int set_allowed_cores(struct host_list *hosts, size_t first, const char *cpus)
{
    struct expansion expansion = {.tasks = cpus};

    for (size_t i = first; i < hosts->count && (*expansion.tasks || expansion.repeats > 0); i++) {
        if (expansion.repeats == 0 && read_tasks(&expansion) < 0)
            return -1;
        expansion.repeats--;
        hosts->items[i].allowed_cores = expansion.slots;
    }
    return 0;
}

int slurm_add_allocation(struct host_list *hosts)
{
    const char *tasks = getenv("SLURM_TASKS_PER_NODE");
    const char *cpus = getenv("SLURM_JOB_CPUS_PER_NODE");
    size_t first = hosts->count;

    if (slurm_add_nodes(hosts, node_list(), tasks ? tasks : "") < 0 ||
        set_allowed_cores(hosts, first, cpus ? cpus : "") < 0)
        return fail_within("the Slurm allocation");
    return 0;
}
