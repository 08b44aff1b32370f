/* The parsers of host lists, Slurm node lists and ssh_config. */
#include <string.h>

#include "remote/base64.h"
#include "remote/slurm.h"
#include "remote/ssh_config.h"
#include "tests/lib/check.h"

/* Whether hosts were added as "NAME=SLOTS ..." says, or refused if that is NULL. Empties them. */
static bool gave(struct host_list *hosts, int status, const char *expected)
{
    struct buffer text = {0};

    for (size_t i = 0; i < hosts->count; i++) {
        const struct worker_host *host = &hosts->items[i];

        CHECK(buffer_print(&text, "%s%s=%zu", i ? " " : "", host->name, host->slots) == 0);
    }

    bool agrees = expected ? status == 0 && text.data && strcmp((char *)text.data, expected) == 0
                           : status < 0;
    buffer_free(&text);
    host_list_free(hosts);
    return agrees;
}

static bool list_gives(const char *list, const char *expected)
{
    struct host_list hosts = {0};

    return gave(&hosts, host_list_parse(&hosts, list), expected);
}

static bool nodes_give(const char *nodes, const char *tasks, const char *expected)
{
    struct host_list hosts = {0};

    return gave(&hosts, slurm_add_nodes(&hosts, nodes, tasks), expected);
}

static void test_lists(void)
{
    CHECK(list_gives("a, me@b:4,a:2", "a=3 me@b=4"));
    CHECK(list_gives("::1,[::1]:2,me@[fe80::1%lo]:3,[::2]", "::1=3 me@fe80::1%lo=3 ::2=1"));
    CHECK(list_gives("ssh://a,ssh://me@b:22,ssh://[::1]:2",
                     "ssh://a=1 ssh://me@b:22=1 ssh://[::1]:2=1"));
    CHECK(list_gives("a:", NULL) && list_gives(":2", NULL) && list_gives("[]", NULL));
    CHECK(list_gives("a:1024,b", NULL) && list_gives("a:18446744073709551615", NULL));
}

static void test_slurm(void)
{
    CHECK(nodes_give("a", "", "a=1"));
    CHECK(nodes_give("gpu[08-10,3],big", "2(x3),5", "gpu08=2 gpu09=2 gpu10=2 gpu3=5 big=1"));
    CHECK(
        nodes_give("r[1-2]n[9-10]-ib,z", "1(x5)", "r1n9-ib=1 r1n10-ib=1 r2n9-ib=1 r2n10-ib=1 z=1"));
    CHECK(nodes_give("a[1-", "", NULL) && nodes_give("a[2-1]", "", NULL));
    CHECK(nodes_give("a]", "", NULL) && nodes_give("a,", "", NULL) && nodes_give("a[x]", "", NULL));
    CHECK(nodes_give("a[0-18446744073709551615]", "", NULL));
    CHECK(nodes_give("a", "0", NULL) && nodes_give("a", "2(x", NULL));
}

static void test_patterns(void)
{
    CHECK(ssh_matches("x,*.Example.org", "a.b.example.org") && ssh_matches("a?c*", "abc"));
    CHECK(ssh_matches("[h]:22?", "[h]:222") && !ssh_matches("h", "[h]:222"));
    CHECK(!ssh_matches("* !b*", "bad") && !ssh_matches("!b", "a") && !ssh_matches("a*b", "abc"));
}

static void test_configuration(void)
{
    char text[] = "# ours\nHost other\n Port 1\n ProxyJump x\nhost a? \n\tport=2\n"
                  " IdentityFile \"/my key\" # new\n ProxyJump none\n"
                  "Host *\nPort 3\nIdentityFile /b\nProxyJump y\n";
    char with_match[] = "Host other\nMatch all\n";
    struct ssh_config config = {0};

    CHECK(ssh_config_parse(&config, text, "ab") == 0);
    CHECK(strcmp(ssh_config_word(&config, SSH_PORT, NULL), "2") == 0);

    const char *first = ssh_config_word(&config, SSH_IDENTITY_FILES, NULL);
    const char *second = ssh_config_word(&config, SSH_IDENTITY_FILES, first);
    CHECK(strcmp(first, "/my key") == 0 && strcmp(second, "/b") == 0);
    CHECK(!ssh_config_word(&config, SSH_IDENTITY_FILES, second));
    CHECK(ssh_config_parse(&config, with_match, "ab") < 0 && strstr(error_last()->text, "Match"));
    ssh_config_free(&config);
}

/* The vectors of RFC 4648. */
static void test_base64(void)
{
    struct buffer text = {0};

    for (size_t size = 4; size <= 6; size++)
        CHECK(base64_print(&text, "foobar", size) == 0);
    CHECK(strcmp((char *)text.data, "Zm9vYg==Zm9vYmE=Zm9vYmFy") == 0);
    buffer_free(&text);
}

int main(void)
{
    test_lists();
    test_slurm();
    test_patterns();
    test_configuration();
    test_base64();
    return 0;
}
