/* How to reach a host, by the user's OpenSSH configuration. */
#ifndef REMOTE_SSH_CONFIG_H
#define REMOTE_SSH_CONFIG_H

#include "base/buffer.h"

enum ssh_setting {
    SSH_HOST_NAME,
    SSH_PORT,
    SSH_USER,
    SSH_HOST_KEY_ALIAS,
    SSH_IDENTITY_FILES,
    SSH_IDENTITIES_ONLY,
    SSH_IDENTITY_AGENT,
    SSH_USER_KNOWN_HOSTS,
    SSH_GLOBAL_KNOWN_HOSTS,
    SSH_SETTING_COUNT,
};

/* All zero is nothing set. */
struct ssh_config {
    struct buffer settings[SSH_SETTING_COUNT]; /* each a list of words, ended by NULs */
    unsigned seen_unsupported;                 /* as bits, those that have been set to "none" */
};

/* Asks the OpenSSH client what it makes of [USER@]HOST, or reads the file itself if there is none.
 * `path` is NULL for the user's own. A setting that matters and would not be honoured is an error.
 * Afterwards the name, port, user and lists of files are set, with ~ and % expanded. */
MUST_CHECK int ssh_config_load(struct ssh_config *config, const char *destination,
                               const char *path);

/* Takes what the text of a file says of `host`, unless it is set already. Cuts the text up.
 * With `host` NULL, as for the output of `ssh -G`, all of it applies. */
MUST_CHECK int ssh_config_parse(struct ssh_config *config, char *text, const char *host);

/* The word after `previous`, or the first if that is NULL; or NULL. */
const char *ssh_config_word(const struct ssh_config *config, enum ssh_setting setting,
                            const char *previous);

/* Whether a name is among patterns with * and ?, and not among those with a ! before them. They
 * are separated by commas or blanks. */
bool ssh_matches(const char *patterns, const char *name);

void ssh_config_free(struct ssh_config *config);

#endif
