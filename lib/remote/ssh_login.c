#ifdef HAVE_LIBSSH2
#include "remote/ssh_login.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/size.h"
#include "base/text.h"
#include "remote/base64.h"
#include "remote/known_hosts.h"
#include "remote/lines.h"

/* Before 1.11 it signs with RSA only by SHA-1, which OpenSSH refuses, and lacks GCM and ETM. */
static bool is_old_library(void)
{
    return !libssh2_version(0x010b00);
}

int ssh_fail(LIBSSH2_SESSION *session, const char *what)
{
    char *text = NULL;

    libssh2_session_last_error(session, &text, NULL, 0);
    return fail("%s: %s", what, text && *text ? text : "the host closed the connection");
}

static int open_socket(const char *host, const char *port)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    const int on = 1;
    struct addrinfo *addresses;
    int error = getaddrinfo(host, port, &hints, &addresses);
    int fd = -1;

    if (error)
        return fail("cannot resolve %s: %s", host, gai_strerror(error));
    for (const struct addrinfo *address = addresses; address && fd < 0;
         address = address->ai_next) {
        fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0 && connect(fd, address->ai_addr, address->ai_addrlen) == 0)
            break;
        error_set_errno("cannot connect to %s port %s", host, port);
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(addresses);
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return fd;
}

/* Offers those of `names` that libssh2 supports, and returns false if there are none. libssh2 would
 * drop the others itself, but 1.10 does so with an overlapping memcpy. */
static bool prefer(LIBSSH2_SESSION *session, int method, const char *names)
{
    const char **supported = NULL;
    int count = libssh2_session_supported_algs(session, method, &supported);
    struct phrase chosen = {""};

    for (size_t size; (size = strcspn(names, ",")) > 0; names += size + (names[size] == ',')) {
        for (int i = 0; i < count; i++) {
            size_t length = strlen(chosen.text);

            if (strncmp(supported[i], names, size) == 0 && supported[i][size] == '\0')
                snprintf(chosen.text + length, sizeof chosen.text - length, "%s%s",
                         length ? "," : "", supported[i]);
        }
    }
    if (count > 0)
        libssh2_free(session, supported);
    return *chosen.text && libssh2_session_method_pref(session, method, chosen.text) == 0;
}

/* Ask for a type of key that is in known_hosts. Any other type would look like a changed key. */
static int prefer_known_keys(LIBSSH2_SESSION *session, const struct known_hosts *known)
{
    static const struct {
        const char *type;
        const char *methods;
    } kinds[] = {
        {"ssh-ed25519", "ssh-ed25519"},
        {"ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256"},
        {"ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384"},
        {"ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521"},
        {"ssh-rsa", "rsa-sha2-512,rsa-sha2-256"},
    };
    const char *name = (const char *)known->name.data;
    struct phrase methods = {""};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t length = strlen(methods.text);

        if (known_hosts_has_type(known, kinds[i].type))
            snprintf(methods.text + length, sizeof methods.text - length, "%s%s", length ? "," : "",
                     kinds[i].methods);
    }
    if (prefer(session, LIBSSH2_METHOD_HOSTKEY, methods.text))
        return 0;
    if (*methods.text)
        return fail("Host key verification failed: %s is known only by an RSA key, which libssh2 "
                    "%s cannot check; use the OpenSSH client",
                    name, libssh2_version(0));
    if (known->has_authority)
        return fail("Host key verification failed: %s is known only by a certificate, which "
                    "libssh2 cannot check; use the OpenSSH client",
                    name);
    if (known->revoked.size > 0)
        return fail("Host key verification failed: known_hosts has no key for %s, unless it is a "
                    "revoked one",
                    name);
    return fail("Host key verification failed: %s is not in known_hosts", name);
}

/* Without instructions for SHA-256, SHA-512 is faster by half. */
static bool has_fast_sha256(void)
{
#if defined(__x86_64__)
    unsigned words[4];

    return __get_cpuid_count(7, 0, &words[0], &words[1], &words[2], &words[3]) &&
           words[1] & bit_SHA;
#else
    return true;
#endif
}

/* The defaults include arcfour, 3DES and MD5. */
static int prefer_secure_methods(LIBSSH2_SESSION *session)
{
    static const char exchanges[] =
        "curve25519-sha256,curve25519-sha256@libssh.org,ecdh-sha2-nistp256,ecdh-sha2-nistp384,"
        "ecdh-sha2-nistp521,diffie-hellman-group16-sha512,diffie-hellman-group14-sha256";
    /* Only counter mode is fast: see ssh_keystream.h. */
    static const char ciphers[] =
        "aes128-ctr,aes192-ctr,aes256-ctr,aes128-gcm@openssh.com,aes256-gcm@openssh.com";
    const char *macs = has_fast_sha256() ? "hmac-sha2-256-etm@openssh.com,hmac-sha2-256,"
                                           "hmac-sha2-512-etm@openssh.com,hmac-sha2-512"
                                         : "hmac-sha2-512-etm@openssh.com,hmac-sha2-512,"
                                           "hmac-sha2-256-etm@openssh.com,hmac-sha2-256";
    const struct {
        int method;
        const char *names;
    } lists[] = {
        {LIBSSH2_METHOD_KEX, exchanges},    {LIBSSH2_METHOD_CRYPT_CS, ciphers},
        {LIBSSH2_METHOD_CRYPT_SC, ciphers}, {LIBSSH2_METHOD_MAC_CS, macs},
        {LIBSSH2_METHOD_MAC_SC, macs},
    };

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (!prefer(session, lists[i].method, lists[i].names))
            return fail("found none of %s in libssh2", lists[i].names);
    }
    return 0;
}

static int handshake(LIBSSH2_SESSION *session, int fd, const struct known_hosts *known)
{
    int status = libssh2_session_handshake(session, fd);
    size_t size = 0;

    if (status == LIBSSH2_ERROR_KEX_FAILURE)
        return fail("the host and libssh2 %s share no cipher, MAC, key exchange or known type of "
                    "host key%s; use the OpenSSH client",
                    libssh2_version(0), is_old_library() ? " (it lacks GCM, ETM and RSA)" : "");
    if (status != 0)
        return ssh_fail(session, "the SSH handshake failed");

    const char *key = libssh2_session_hostkey(session, &size, NULL);
    return key ? known_hosts_check(known, key, size) : ssh_fail(session, "found no host key");
}

struct login {
    LIBSSH2_SESSION *session;
    const struct ssh_config *config;
    const char *user;
    bool tried_any;
    bool tried_rsa;
    bool has_encrypted_key;
};

/* Whether the .pub file of a private key contains this text. */
static bool public_file_has(const char *identity, const char *text)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s", identity,
             strcmp(path_extension(identity), "pub") == 0 ? "" : ".pub");

    char *line = lines_load(path);
    bool found = line && strstr(line, text);
    free(line);
    return found;
}

static bool may_offer(const struct login *login, const struct libssh2_agent_publickey *key)
{
    const char *only = ssh_config_word(login->config, SSH_IDENTITIES_ONLY, NULL);
    bool allowed = !only || strcmp(only, "yes") != 0;
    struct buffer text = {0};

    if (base64_print(&text, key->blob, key->blob_len) == 0 && text.size > 0) {
        for (const char *path = NULL;
             !allowed && (path = ssh_config_word(login->config, SSH_IDENTITY_FILES, path));)
            allowed = public_file_has(path, (const char *)text.data);
    }
    buffer_free(&text);
    return allowed;
}

static bool try_agent(struct login *login)
{
    const char *path = ssh_config_word(login->config, SSH_IDENTITY_AGENT, NULL);
    LIBSSH2_AGENT *agent = libssh2_agent_init(login->session);
    struct libssh2_agent_publickey *key = NULL;
    bool accepted = false;

    if (!agent)
        return false;
    if (path && strcmp(path, "SSH_AUTH_SOCK") != 0)
        libssh2_agent_set_identity_path(agent, *path == '$' ? getenv(path + 1) : path);
    if ((!path || strcmp(path, "none") != 0) && libssh2_agent_connect(agent) == 0 &&
        libssh2_agent_list_identities(agent) == 0) {
        while (!accepted && libssh2_agent_get_identity(agent, &key, key) == 0) {
            if (!may_offer(login, key))
                continue;
            login->tried_any = true;
            login->tried_rsa |=
                memmem(key->blob, key->blob_len, "ssh-rsa", strlen("ssh-rsa")) != NULL;
            accepted = libssh2_agent_userauth(agent, login->user, key) == 0;
        }
    }
    libssh2_agent_free(agent);
    return accepted;
}

static bool try_files(struct login *login)
{
    for (const char *path = NULL;
         (path = ssh_config_word(login->config, SSH_IDENTITY_FILES, path));) {
        if (access(path, R_OK) < 0)
            continue;

        int status =
            libssh2_userauth_publickey_fromfile(login->session, login->user, NULL, path, "");
        if (status == 0)
            return true;
        login->tried_any = true;
        login->tried_rsa |= public_file_has(path, "ssh-rsa ");
        login->has_encrypted_key |=
            status == LIBSSH2_ERROR_FILE || status == LIBSSH2_ERROR_KEYFILE_AUTH_FAILED;
    }
    return false;
}

static int authenticate(LIBSSH2_SESSION *session, const struct ssh_config *config)
{
    struct login login = {session, config, ssh_config_word(config, SSH_USER, NULL)};

    if (try_agent(&login) || try_files(&login))
        return 0;
    return fail("Permission denied for %s: %s%s%s", login.user,
                login.tried_any ? "no key was accepted" : "found no key, in an agent or a file",
                login.tried_rsa && is_old_library()
                    ? "; libssh2 before 1.11 cannot log in with RSA keys, so use an Ed25519 one or "
                      "the OpenSSH client"
                    : "",
                login.has_encrypted_key ? "; a key with a passphrase must be in ssh-agent" : "");
}

int ssh_login(LIBSSH2_SESSION *session, const struct ssh_config *config, int *socket_fd)
{
    struct known_hosts known = {.session = session};
    int status = -1;

    *socket_fd = open_socket(ssh_config_word(config, SSH_HOST_NAME, NULL),
                             ssh_config_word(config, SSH_PORT, NULL));
    if (*socket_fd >= 0 && known_hosts_load(&known, config) == 0 &&
        prefer_known_keys(session, &known) == 0 && prefer_secure_methods(session) == 0)
        status = handshake(session, *socket_fd, &known);
    known_hosts_free(&known);
    return status < 0 ? -1 : authenticate(session, config);
}
#endif
