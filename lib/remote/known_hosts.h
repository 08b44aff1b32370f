/* Checks a host's key against known_hosts. libssh2's own check ignores @revoked, applies an entry
 * without a port to every port, and stops at the first line that it cannot read. Needs libssh2. */
#ifndef REMOTE_KNOWN_HOSTS_H
#define REMOTE_KNOWN_HOSTS_H

#include <libssh2.h>

#include "remote/ssh_config.h"

/* Set `session` and leave the rest zero. Keys are kept as "\nTYPE BASE64\n". */
struct known_hosts {
    LIBSSH2_SESSION *session;
    struct buffer name; /* host, or [host]:port */
    struct buffer trusted;
    struct buffer revoked;
    bool has_authority;
};

/* Reads all the files that the configuration names. */
MUST_CHECK int known_hosts_load(struct known_hosts *known, const struct ssh_config *config);

/* Adds the keys for `name` from the text of one file. Modifies the text. */
MUST_CHECK int known_hosts_parse(struct known_hosts *known, char *text);

bool known_hosts_has_type(const struct known_hosts *known, const char *type);

/* Fails unless a key, in SSH's binary form, is trusted and not revoked. */
MUST_CHECK int known_hosts_check(const struct known_hosts *known, const void *key, size_t size);

void known_hosts_free(struct known_hosts *known);

#endif
