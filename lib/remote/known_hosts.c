#ifdef HAVE_LIBSSH2
#include "remote/known_hosts.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "remote/base64.h"
#include "remote/lines.h"

/* Whether text is 20 bytes in base64, and then `end`. */
static bool is_sha1(const char *text, char end)
{
    return strspn(text, BASE64_DIGITS) == 27 && text[27] == '=' && text[28] == end;
}

/* A hashed name needs an HMAC, which libssh2 offers only as part of its check. So have it check a
 * list of this one name with a dummy key. */
static bool matches_hashed(const struct known_hosts *known, const char *hashed)
{
    static const char key[] = "AAAAAAAAAAAAAAAAAAAAAAAA";
    const int form = LIBSSH2_KNOWNHOST_TYPE_PLAIN | LIBSSH2_KNOWNHOST_KEYENC_BASE64 |
                     LIBSSH2_KNOWNHOST_KEY_SSHRSA;
    const char *salt = hashed + strlen("|1|");
    struct phrase line;

    if (!is_sha1(salt, '|') || !is_sha1(strchr(salt, '|') + 1, '\0'))
        return false;
    snprintf(line.text, sizeof line.text, "%s ssh-rsa %s", hashed, key);

    LIBSSH2_KNOWNHOSTS *list = libssh2_knownhost_init(known->session);
    if (!list)
        return false;

    bool found = libssh2_knownhost_readline(list, line.text, strlen(line.text),
                                            LIBSSH2_KNOWNHOST_FILE_OPENSSH) == 0 &&
                 libssh2_knownhost_check(list, (const char *)known->name.data, key, strlen(key),
                                         form, NULL) == LIBSSH2_KNOWNHOST_CHECK_MATCH;
    libssh2_knownhost_free(list);
    return found;
}

static bool matches(const struct known_hosts *known, const char *names)
{
    if (strncmp(names, "|1|", strlen("|1|")) == 0)
        return matches_hashed(known, names);
    return ssh_matches(names, (const char *)known->name.data);
}

/* A key that is revoked for one name is revoked for all. */
static int take_line(struct known_hosts *known, char *line)
{
    const char *first = lines_next_word(&line);
    const char *marker = first && *first == '@' ? first : "";
    const char *names = *marker ? lines_next_word(&line) : first;
    const char *type = names ? lines_next_word(&line) : NULL;
    const char *key = type ? lines_next_word(&line) : NULL;

    if (!key)
        return 0;
    if (strcmp(marker, "@revoked") == 0)
        return buffer_print(&known->revoked, "\n%s %s\n", type, key);
    if (!matches(known, names))
        return 0;
    known->has_authority |= strcmp(marker, "@cert-authority") == 0;
    return *marker ? 0 : buffer_print(&known->trusted, "\n%s %s\n", type, key);
}

int known_hosts_parse(struct known_hosts *known, char *text)
{
    while (text) {
        if (take_line(known, strsep(&text, "\n")) < 0)
            return -1;
    }
    return 0;
}

static int load_files(struct known_hosts *known, const struct ssh_config *config,
                      enum ssh_setting setting)
{
    for (const char *path = NULL; (path = ssh_config_word(config, setting, path));) {
        if (access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR))
            continue;

        char *text = lines_load(path);
        int status = text ? known_hosts_parse(known, text) : -1;
        free(text);
        if (status < 0)
            return -1;
    }
    return 0;
}

int known_hosts_load(struct known_hosts *known, const struct ssh_config *config)
{
    const char *alias = ssh_config_word(config, SSH_HOST_KEY_ALIAS, NULL);
    const char *host = ssh_config_word(config, SSH_HOST_NAME, NULL);
    const char *port = ssh_config_word(config, SSH_PORT, NULL);

    if ((alias || strcmp(port, "22") == 0 ? buffer_print(&known->name, "%s", alias ? alias : host)
                                          : buffer_print(&known->name, "[%s]:%s", host, port)) < 0)
        return -1;
    for (unsigned char *at = known->name.data; *at; at++)
        *at = (unsigned char)tolower(*at);
    if (load_files(known, config, SSH_USER_KNOWN_HOSTS) < 0)
        return -1;
    return load_files(known, config, SSH_GLOBAL_KNOWN_HOSTS);
}

static bool has_text(const struct buffer *keys, const char *text)
{
    return keys->size > 0 && strstr((const char *)keys->data, text);
}

bool known_hosts_has_type(const struct known_hosts *known, const char *type)
{
    struct phrase start;

    snprintf(start.text, sizeof start.text, "\n%s ", type);
    return has_text(&known->trusted, start.text);
}

int known_hosts_check(const struct known_hosts *known, const void *key, size_t size)
{
    const char *name = (const char *)known->name.data;
    struct buffer end = {0};
    int status = -1;

    if (buffer_print(&end, " ") == 0 && base64_print(&end, key, size) == 0)
        status = buffer_print(&end, "\n");
    if (status == 0 && has_text(&known->revoked, (const char *)end.data))
        status = fail("Host key verification failed: the key of %s is revoked", name);
    if (status == 0 && !has_text(&known->trusted, (const char *)end.data))
        status = fail("Host key verification failed: the key of %s has changed from the one in "
                      "known_hosts; someone may be impersonating the host",
                      name);
    buffer_free(&end);
    return status;
}

void known_hosts_free(struct known_hosts *known)
{
    buffer_free(&known->name);
    buffer_free(&known->trusted);
    buffer_free(&known->revoked);
}
#endif
