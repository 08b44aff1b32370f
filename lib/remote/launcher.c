#include "remote/launcher.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A command line being built. `failed` stays set after any failure. */
struct words {
    struct buffer text; /* each ended by a NUL */
    size_t count;
    bool failed;
};

/* Adds a word, with `host` in place of each LAUNCHER_HOST unless that is NULL. */
static void add(struct words *words, const char *word, const char *host)
{
    for (const char *mark; host && (mark = strstr(word, LAUNCHER_HOST));) {
        words->failed |= buffer_print(&words->text, "%.*s%s", (int)(mark - word), word, host) < 0;
        word = mark + strlen(LAUNCHER_HOST);
    }
    words->failed |= buffer_append(&words->text, word, strlen(word) + 1) < 0;
    words->count++;
}

static void add_all(struct words *words, const char *const *list, const char *host)
{
    for (; *list; list++)
        add(words, *list, host);
}

/* Splits into words as the shell would, before the host is substituted. wordexp rejects unquoted
 * braces, so LAUNCHER_HOST is quoted first. */
static int split_launcher(const char *via, wordexp_t *split)
{
    struct buffer escaped = {0};
    char quote = '\0';
    int status = buffer_print(&escaped, "%s", "");

    for (const char *at = via; *at && status == 0; at++) {
        if (!quote && strncmp(at, LAUNCHER_HOST, strlen(LAUNCHER_HOST)) == 0) {
            status = buffer_print(&escaped, "'%s'", LAUNCHER_HOST);
            at += strlen(LAUNCHER_HOST) - 1;
        } else if (*at == '\\' && at[1] && quote != '\'') {
            status = buffer_print(&escaped, "%.2s", at++);
        } else {
            if (*at == quote)
                quote = '\0';
            else if (!quote && (*at == '\'' || *at == '"'))
                quote = *at;
            status = buffer_print(&escaped, "%c", *at);
        }
    }

    int problem = status == 0 ? wordexp((const char *)escaped.data, split, WRDE_NOCMD) : 0;
    if (problem == WRDE_NOSPACE)
        status = fail_memory();
    else if (problem != 0)
        status = fail_usage("--via: found '%s', expected one command with its quotes closed; put "
                            "any other shell syntax in a script",
                            via);
    buffer_free(&escaped);
    return status;
}

int launcher_parse(struct plan *plan)
{
    if (split_launcher(plan->via, &plan->via_words) < 0)
        return -1;
    if (plan->via_words.we_wordc == 0)
        return fail_usage("--via: found nothing, expected a command");
    for (size_t i = 0; i < plan->hosts.count; i++) {
        const char *name = plan->hosts.items[i].name;

        if (*name == '-')
            return fail_usage("found the host '%s', which a launcher would take for an option",
                              name);
    }
    return 0;
}

static void add_launcher(struct words *words, const struct plan *plan, const char *host)
{
    /* A terminal or a RemoteCommand in the user's configuration would break the pipe, and port
     * forwardings would be repeated for each worker. */
    static const char *const ssh[] = {
        "ssh", "-T", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none", NULL,
    };
    static const char nodes[] = "--nodelist=" LAUNCHER_HOST;
    /* Without --unbuffered, Slurm holds output back until a newline happens to come. */
    static const char *const srun[] = {
        "srun",         "--nodes=1", "--ntasks=1", "--overlap", "--whole",
        "--unbuffered", "--quiet",   nodes,        NULL,
    };
    static const char self[] = "/proc/self/exe";
    static const char client[] = "--" LAUNCHER_CLIENT_OPTION;
    char path[PATH_MAX];

    if (plan->transport == TRANSPORT_VIA || plan->transport == TRANSPORT_SRUN) {
        add_all(words, plan->via ? (const char *const *)plan->via_words.we_wordv : srun, host);
        return;
    }
    if (plan->transport == TRANSPORT_SSH)
        add_all(words, ssh, NULL);
    else
        add_all(words, (const char *[]){realpath(self, path) ? path : self, client, host, NULL},
                NULL);
    if (plan->ssh_config)
        add_all(words, (const char *[]){"-F", plan->ssh_config, NULL}, NULL);
    add(words, "--", NULL);
    if (plan->transport == TRANSPORT_SSH)
        add(words, host, NULL);
}

int launcher_start(const struct plan *plan, const struct worker_host *host, struct child *child)
{
    struct words words = {0};

    if (!host->is_local)
        add_launcher(&words, plan, host->name);
    add(&words, "sh", NULL);

    char **arguments = words.failed ? NULL : allocate(words.count + 1, sizeof *arguments);
    char *word = (char *)words.text.data;
    for (size_t i = 0; arguments && i < words.count; i++, word += strlen(word) + 1)
        arguments[i] = word;

    const struct child_options options = {
        /* ssh needs the terminal to ask for a passphrase. */
        .own_group = host->is_local || plan->transport != TRANSPORT_SSH,
    };
    int status = arguments ? child_start(child, arguments, options) : -1;
    free(arguments);
    buffer_free(&words.text);
    return status;
}

const char *launcher_name(const struct plan *plan, const struct worker_host *host)
{
    if (host->is_local)
        return "sh";
    if (launcher_is_ssh(plan, host))
        return transport_names[plan->transport];
    return plan->transport == TRANSPORT_SRUN ? "srun" : "the launcher";
}

bool launcher_is_ssh(const struct plan *plan, const struct worker_host *host)
{
    return !host->is_local &&
           (plan->transport == TRANSPORT_SSH || plan->transport == TRANSPORT_LIBSSH2);
}
