/* What a host sends before trun's command starts: a banner, messages and the script's requests. */
#include <string.h>

#include "remote/connection.h"
#include "tests/fuzz/fuzz.h"

static void check_relayed(const char *line)
{
    CHECK(strncmp(line, "host: ", strlen("host: ")) == 0 && !strpbrk(line, "\r\n"));
}

/* The descriptor of a file with these bytes. */
static int saying(const uint8_t *data, size_t size)
{
    struct input *input = fuzz_input(data, size);
    int fd = dup(input->fd);

    input_close(input);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char name[] = "host";
    const struct worker_host host = {name, 1, false};
    struct plan plan = {.relay = check_relayed};
    struct connection connection = {&plan,
                                    &host,
                                    .state = CONNECTION_CONNECTING,
                                    .child = CHILD_NONE,
                                    .can_write = true,
                                    .can_read = true,
                                    .has_messages = true,
                                    .messages = {name, check_relayed}};

    CHECK(sent_files_add(&plan.sent_files, "/proc/self/exe") == 0 &&
          sent_files_load(&plan.sent_files, false) == 0);
    connection.child.output = saying(data, size);
    connection.child.errors = saying(data, size);
    while (connection.state == CONNECTION_CONNECTING && connection.child.output >= 0)
        CHECK(connection_serve(&connection, 0) == 0);
    error_set(ERROR_DATA, "it failed");
    connection_quote_messages(&connection);
    CHECK(!strchr(error_last()->text, '\n'));
    connection_free(&connection);
    plan_free(&plan);
    return 0;
}
