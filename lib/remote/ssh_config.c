#include "remote/ssh_config.h"

#include <ctype.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/io.h"
#include "base/size.h"
#include "remote/child.h"
#include "remote/lines.h"

static const char *const keywords[SSH_SETTING_COUNT] = {
    [SSH_HOST_NAME] = "HostName",
    [SSH_PORT] = "Port",
    [SSH_USER] = "User",
    [SSH_HOST_KEY_ALIAS] = "HostKeyAlias",
    [SSH_IDENTITY_FILES] = "IdentityFile",
    [SSH_IDENTITIES_ONLY] = "IdentitiesOnly",
    [SSH_IDENTITY_AGENT] = "IdentityAgent",
    [SSH_USER_KNOWN_HOSTS] = "UserKnownHostsFile",
    [SSH_GLOBAL_KNOWN_HOSTS] = "GlobalKnownHostsFile",
};

/* Ignoring these would use another route, or trust other keys, than the user asked for. The last
 * two occur only if there is no OpenSSH client to resolve them. */
static const char *const unsupported[] = {
    "ProxyJump",         "ProxyCommand",    "RevokedHostKeys",
    "KnownHostsCommand", "CertificateFile", "BindInterface",
    "BindAddress",       "Include",         "Match",
};

static bool matches_one(const char *pattern, const char *end, const char *name)
{
    const char *after_star = NULL;
    const char *resume = NULL;

    while (*name) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            resume = name;
        } else if (pattern < end && (*pattern == '?' || tolower((unsigned char)*pattern) ==
                                                            tolower((unsigned char)*name))) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++resume;
        } else {
            return false;
        }
    }
    while (pattern < end && *pattern == '*')
        pattern++;
    return pattern == end;
}

bool ssh_matches(const char *patterns, const char *name)
{
    static const char separators[] = ", \t\"";
    bool found = false;

    while (*(patterns += strspn(patterns, separators)) && *patterns != '#') {
        const char *end = patterns + strcspn(patterns, separators);
        bool negated = *patterns == '!';

        if (matches_one(patterns + negated, end, name)) {
            if (negated)
                return false;
            found = true;
        }
        patterns = end;
    }
    return found;
}

const char *ssh_config_word(const struct ssh_config *config, enum ssh_setting setting,
                            const char *previous)
{
    const struct buffer *words = &config->settings[setting];
    const char *first = (const char *)words->data;
    size_t offset = previous ? (size_t)(previous - first) + strlen(previous) + 1 : 0;

    return offset < words->size ? first + offset : NULL;
}

static int add_word(struct buffer *words, const char *word)
{
    return buffer_append(words, word, strlen(word) + 1);
}

/* The first value of a setting is used, but identities accumulate. `ssh -G` quotes nothing, so a
 * setting that takes one path may contain blanks. */
static int take_setting(struct ssh_config *config, enum ssh_setting setting, char *value)
{
    struct buffer *words = &config->settings[setting];
    bool is_lone_path = setting == SSH_IDENTITY_FILES || setting == SSH_IDENTITY_AGENT;

    if (words->size > 0 && setting != SSH_IDENTITY_FILES)
        return 0;
    if (is_lone_path && *value && !strpbrk(value, "\"#"))
        return add_word(words, value);
    for (const char *word; (word = lines_next_word(&value));) {
        if (add_word(words, word) < 0)
            return -1;
    }
    return 0;
}

static int take_line(struct ssh_config *config, const char *keyword, char *value, bool applies)
{
    for (unsigned i = 0; i < COUNT_OF(unsupported); i++) {
        if (strcasecmp(keyword, unsupported[i]) != 0 || config->seen_unsupported >> i & 1 ||
            (!applies && strcasecmp(keyword, "Match") != 0))
            continue;
        if (strcasecmp(value, "none") != 0)
            return fail(
                "the SSH configuration has %s, which the libssh2 transport does not support: "
                "use the OpenSSH client",
                unsupported[i]);
        config->seen_unsupported |= 1U << i;
    }
    for (enum ssh_setting setting = 0; applies && setting < SSH_SETTING_COUNT; setting++) {
        if (strcasecmp(keyword, keywords[setting]) == 0)
            return take_setting(config, setting, value);
    }
    return 0;
}

int ssh_config_parse(struct ssh_config *config, char *text, const char *host)
{
    for (bool applies = true; text;) {
        char *keyword = lines_trim(strsep(&text, "\n"));
        char *end = keyword + strcspn(keyword, " \t=");
        char *value = end + strspn(end, " \t=");

        *end = '\0';
        if (strcasecmp(keyword, "Host") == 0)
            applies = !host || ssh_matches(value, host);
        else if (take_line(config, keyword, value, applies) < 0)
            return -1;
    }
    return 0;
}

static int ask_openssh(struct ssh_config *config, const char *destination, const char *path)
{
    const struct child_options options = {0};
    const char *const with_path[] = {"ssh", "-T", "-G", "-F", path, "--", destination, NULL};
    const char *const without[] = {"ssh", "-T", "-G", "--", destination, NULL};
    struct buffer output = {0};
    struct buffer errors = {0};
    struct child child;
    int status = -1;

    if (child_start(&child, (char *const *)(path ? with_path : without), options) < 0)
        return -1;
    child_close(&child.input);
    if (io_read_all(child.output, LINES_LARGEST_FILE, &output) == 0 &&
        io_read_all(child.errors, LINES_LARGEST_FILE, &errors) == 0)
        status = output.size > 0 ? ssh_config_parse(config, (char *)output.data, NULL)
                                 : fail("ssh -G: %s", lines_trim((char *)errors.data));
    child_reap(&child);
    buffer_free(&output);
    buffer_free(&errors);
    return status;
}

static const char *host_of(const char *destination)
{
    const char *at = strrchr(destination, '@');

    return at ? at + 1 : destination;
}

static int read_file(struct ssh_config *config, const char *destination, const char *path,
                     const char *home)
{
    const char *host = host_of(destination);
    struct buffer *user = &config->settings[SSH_USER];
    char own[PATH_MAX];

    if (strstr(destination, "://"))
        return fail("found the URI %s, which needs the OpenSSH client", destination);
    if (host > destination &&
        (buffer_append(user, destination, (size_t)(host - 1 - destination)) < 0 ||
         buffer_append(user, "", 1) < 0))
        return -1;
    snprintf(own, sizeof own, "%s/.ssh/config", home);
    if (path ? strcmp(path, "none") == 0 : access(own, F_OK) < 0)
        return 0;
    path = path ? path : own;

    char *text = lines_load(path);
    int status = text && ssh_config_parse(config, text, host) == 0 ? 0 : fail_at("%s", path);
    free(text);
    return status;
}

/* The values of %-tokens, in the order of `letters`. */
struct tokens {
    const char *letters;
    const char *values[8];
    const char *home;
};

static int expand_word(struct buffer *words, const char *word, const struct tokens *tokens)
{
    const char *at = word;
    int status = 0;

    if (strncmp(at, "~/", 2) == 0) {
        status = buffer_print(words, "%s", tokens->home);
        at++;
    }
    for (; *at && status == 0; at++) {
        const char *letter = *at == '%' && at[1] ? strchr(tokens->letters, at[1]) : NULL;

        if (letter)
            status = buffer_print(words, "%s", tokens->values[letter - tokens->letters]);
        else if (*at == '%' || strncmp(at, "${", 2) == 0)
            return fail("the SSH configuration has '%s', which the libssh2 transport cannot expand",
                        word);
        else
            status = buffer_print(words, "%c", *at);
        at += letter != NULL;
    }
    return status < 0 ? -1 : buffer_append(words, "", 1);
}

/* `fallback` is the words to use if none are set, and ends with NULL. */
static int complete(struct ssh_config *config, enum ssh_setting setting,
                    const char *const *fallback, const struct tokens *tokens)
{
    struct buffer expanded = {0};
    int status = 0;

    for (bool unset = config->settings[setting].size == 0; unset && *fallback && status == 0;)
        status = add_word(&config->settings[setting], *fallback++);
    if (!tokens)
        return status;
    for (const char *word = NULL; status == 0 && (word = ssh_config_word(config, setting, word));)
        status = expand_word(&expanded, word, tokens);
    buffer_free(&config->settings[setting]);
    config->settings[setting] = expanded;
    return status;
}

static int complete_all(struct ssh_config *config, const char *host, const char *login,
                        const char *home)
{
    static const char *const none[] = {NULL};
    static const char *const port[] = {"22", NULL};
    static const char *const identities[] = {"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa",
                                             "~/.ssh/id_rsa", NULL};
    static const char *const own_hosts[] = {"~/.ssh/known_hosts", "~/.ssh/known_hosts2", NULL};
    static const char *const shared_hosts[] = {"/etc/ssh/ssh_known_hosts", NULL};
    const struct tokens of_name = {"%h", {"%", host}, home};
    const char *name = ssh_config_word(config, SSH_HOST_NAME, NULL);

    /* In an IPv6 address, % begins the zone and is not a token. */
    if (complete(config, SSH_HOST_NAME, (const char *const[]){host, NULL},
                 name && !strchr(name, ':') ? &of_name : NULL) < 0 ||
        complete(config, SSH_PORT, port, NULL) < 0 ||
        complete(config, SSH_USER, (const char *const[]){login, NULL}, NULL) < 0)
        return -1;

    const struct tokens of_path = {
        "%dhnpru",
        {"%", home, ssh_config_word(config, SSH_HOST_NAME, NULL), host,
         ssh_config_word(config, SSH_PORT, NULL), ssh_config_word(config, SSH_USER, NULL), login},
        home,
    };
    if (complete(config, SSH_IDENTITY_FILES, identities, &of_path) < 0 ||
        complete(config, SSH_IDENTITY_AGENT, none, &of_path) < 0 ||
        complete(config, SSH_USER_KNOWN_HOSTS, own_hosts, &of_path) < 0)
        return -1;
    return complete(config, SSH_GLOBAL_KNOWN_HOSTS, shared_hosts, &of_path);
}

int ssh_config_load(struct ssh_config *config, const char *destination, const char *path)
{
    const struct passwd *account = getpwuid(getuid());
    char program[PATH_MAX];

    if (!account)
        return fail("found no account for this user, so no home folder");
    if ((child_find_program("ssh", program, sizeof program)
             ? ask_openssh(config, destination, path)
             : read_file(config, destination, path, account->pw_dir)) < 0)
        return -1;
    return complete_all(config, host_of(destination), account->pw_name, account->pw_dir);
}

void ssh_config_free(struct ssh_config *config)
{
    for (size_t i = 0; i < SSH_SETTING_COUNT; i++)
        buffer_free(&config->settings[i]);
}
