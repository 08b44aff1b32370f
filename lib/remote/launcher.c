#include "remote/launcher.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

/* A command line being built. `failed` stays set after any failure. */
struct words {
    struct buffer text; /* each ended by a NUL */
    size_t count;
    bool failed;
};

/* Adds a word, with `host` in place of each LAUNCHER_HOST unless that is NULL. */
static void add_with(struct words *words, const char *word, const char *host)
{
    for (const char *mark; host && (mark = strstr(word, LAUNCHER_HOST));) {
        words->failed |= buffer_print(&words->text, "%.*s%s", (int)(mark - word), word, host) < 0;
        word = mark + strlen(LAUNCHER_HOST);
    }
    words->failed |= buffer_append(&words->text, word, strlen(word) + 1) < 0;
    words->count++;
}

static void add(struct words *words, const char *word)
{
    add_with(words, word, NULL);
}

static void add_all(struct words *words, const char *const *list)
{
    for (; *list; list++)
        add(words, *list);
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
    if (status == 0 && wordexp((const char *)escaped.data, split, WRDE_NOCMD) != 0)
        status = fail_usage("--via: found '%s', expected one command with its quotes closed; put "
                            "any other shell syntax in a script",
                            via);
    buffer_free(&escaped);
    return status;
}

int launcher_check(const struct plan *plan)
{
    wordexp_t split = {0};

    if (split_launcher(plan->via, &split) < 0)
        return -1;

    int status = split.we_wordc > 0 ? 0 : fail_usage("--via: found nothing, expected a command");
    for (size_t i = 0; i < host_list_count(&plan->hosts) && status == 0; i++) {
        const char *name = host_list_at(&plan->hosts, i)->name;

        if (*name == '-')
            status =
                fail_usage("found the host '%s', which a launcher would take for an option", name);
    }
    wordfree(&split);
    return status;
}

static void add_via(struct words *words, const char *via, const char *host)
{
    wordexp_t split = {0};

    if (split_launcher(via, &split) < 0) {
        words->failed = true;
        return;
    }
    for (size_t i = 0; i < split.we_wordc; i++)
        add_with(words, split.we_wordv[i], host);
    wordfree(&split);
}

static void add_own_client(struct words *words, const char *host)
{
    static const char self[] = "/proc/self/exe";
    char path[PATH_MAX];

    add(words, realpath(self, path) ? path : self);
    add(words, "--" LAUNCHER_CLIENT_OPTION);
    add(words, host);
}

static void add_launcher(struct words *words, const struct plan *plan, const char *host)
{
    /* A terminal or a RemoteCommand in the user's configuration would break the pipe, and port
     * forwardings would be repeated for each worker. */
    static const char *const ssh[] = {
        "ssh", "-T", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none", NULL,
    };
    /* Without --unbuffered, Slurm holds output back until a newline happens to come. */
    static const char *const srun[] = {
        "srun", "--nodes=1", "--ntasks=1", "--overlap", "--whole", "--unbuffered", "--quiet", NULL,
    };

    if (plan->transport == TRANSPORT_VIA) {
        add_via(words, plan->via, host);
        return;
    }
    if (plan->transport == TRANSPORT_SRUN) {
        add_all(words, srun);
        add_with(words, "--nodelist=" LAUNCHER_HOST, host);
        return;
    }
    if (plan->transport == TRANSPORT_SSH)
        add_all(words, ssh);
    else
        add_own_client(words, host);
    if (plan->ssh_config) {
        add(words, "-F");
        add(words, plan->ssh_config);
    }
    add(words, "--");
    if (plan->transport == TRANSPORT_SSH)
        add(words, host);
}

int launcher_start(const struct plan *plan, const struct worker_host *host, struct child *child)
{
    struct words words = {0};

    if (!host->is_local)
        add_launcher(&words, plan, host->name);
    add(&words, "sh");

    char **arguments = words.failed ? NULL : allocate(words.count + 1, sizeof *arguments);
    char *word = (char *)words.text.data;
    for (size_t i = 0; arguments && i < words.count; i++, word += strlen(word) + 1)
        arguments[i] = word;

    const struct child_options options = {
        /* ssh needs the terminal to ask for a passphrase. */
        .own_group = host->is_local || plan->transport != TRANSPORT_SSH,
        .ends_with_thread = true,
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
