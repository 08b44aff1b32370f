/* Any text as each of the notations that trun reads. */
#include <string.h>

#include "remote/slurm.h"
#include "remote/ssh_config.h"
#include "tests/fuzz/fuzz.h"

#ifdef HAVE_LIBSSH2
#include "remote/known_hosts.h"

static int as_known_hosts(char *text)
{
    struct known_hosts known = {.session = libssh2_session_init()};

    CHECK(known.session && buffer_print(&known.name, "host") == 0);
    CHECK(known_hosts_parse(&known, text) == 0);

    int status = known_hosts_check(&known, "key", 3);
    libssh2_session_free(known.session);
    known_hosts_free(&known);
    return status;
}
#endif

static int as_hosts(char *text)
{
    struct host_list hosts[3] = {0};
    const char *tasks = strrchr(text, '\n');
    int status = host_list_parse(&hosts[0], text);

    status |= slurm_add_nodes(&hosts[1], text, tasks ? tasks + 1 : "");
    status |= host_list_add_lines(&hosts[2], text);
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        CHECK(hosts[i].slots <= HOST_LIST_MAX_SLOTS);
        host_list_free(&hosts[i]);
    }
    return status;
}

static int as_ssh_output(char *text)
{
    struct ssh_config config = {0};
    int status = ssh_config_parse(&config, text, NULL);

    ssh_config_free(&config);
    return status;
}

/* With no ssh on PATH the file is read, and its ~ and % expanded, by our own code. */
static int as_ssh_config(char *text)
{
    struct input *file = fuzz_input((const uint8_t *)text, strlen(text));
    struct ssh_config config = {0};

    CHECK(setenv("PATH", "/dev/null", 1) == 0);

    int status = ssh_config_load(&config, "user@host", fuzz_path(file).text);
    ssh_config_free(&config);
    input_close(file);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int (*const readers[])(char *) = {
        as_hosts,
        as_ssh_output,
        as_ssh_config,
#ifdef HAVE_LIBSSH2
        as_known_hosts,
#endif
    };

    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        char *text = strndup(size > 0 ? (const char *)data : "", size);

        CHECK(text);
        readers[i](text);
        free(text);
    }
    return 0;
}
