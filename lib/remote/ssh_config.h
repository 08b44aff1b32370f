/* Reads the user's OpenSSH configuration for a host. */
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

/* Runs `ssh -G` for [USER@]HOST or, if there is no ssh, parses the file. `path` is NULL for the
 * user's own. An unsupported setting that affects routing or trust is an error. Afterwards the
 * name, port, user and lists of files are set, with ~ and % expanded. */
MUST_CHECK int ssh_config_load(struct ssh_config *config, const char *destination,
                               const char *path);

/* Applies the settings for `host` that are not set already. Modifies the text. If `host` is NULL,
 * as for the output of `ssh -G`, every line applies. */
MUST_CHECK int ssh_config_parse(struct ssh_config *config, char *text, const char *host);

/* The word after `previous`, or the first if that is NULL; or NULL. */
const char *ssh_config_word(const struct ssh_config *config, enum ssh_setting setting,
                            const char *previous);

/* Whether a name matches one of the patterns, and none of those that begin with "!". Patterns may
 * have * and ?, and are separated by commas or blanks. */
bool ssh_matches(const char *patterns, const char *name);

void ssh_config_free(struct ssh_config *config);

#endif
