/* What a host says before trun's command starts: a banner, messages and the script's requests. */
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
    static const struct pollfd all_ready[LINK_POLL_COUNT] = {
        {.revents = POLLOUT}, {.revents = POLLIN}, {.revents = POLLIN}};
    static char name[] = "host";
    const struct machine host = {name, 1, false};
    struct plan plan = {.relay = check_relayed};
    struct link link = {&plan, &host, .state = LINK_CONNECTING, .child = CHILD_NONE};

    CHECK(cargo_add(&plan.cargo, "/proc/self/exe") == 0 && cargo_load(&plan.cargo, false) == 0);
    link.child.output = saying(data, size);
    link.child.errors = saying(data, size);
    while (link.state == LINK_CONNECTING && link.child.output >= 0)
        CHECK(link_serve(&link, all_ready, 0) == 0);
    error_set(ERROR_DATA, "it failed");
    link_quote_messages(&link);
    CHECK(!strchr(error_last()->text, '\n'));
    link_free(&link);
    plan_free(&plan);
    return 0;
}
