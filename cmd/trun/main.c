/* trun: run a command on each shard, here or on other hosts. */
#include <inttypes.h>
#include <stdio.h>

#include "base/amount.h"
#include "cli/cli.h"
#include "cli/message.h"
#include "cmd/trun/dispatch.h"
#include "cmd/trun/tool_words.h"
#include "remote/launcher.h"
#include "remote/ping.h"
#include "remote/ssh_client.h"

/* As many as tshard cuts. */
enum {
    MAX_SHARDS = 1 << 24
};

static struct plan plan = {
    .transport = TRANSPORT_UNSET,
    .strategy = STRATEGY_LEAST_LOADED,
    .retries = 3,
    .cache_size = PLAN_CACHE_SIZE,
    .relay = message_note,
};
static bool ping;
static const char *client_host;
static struct cli_tool tool;

static int add_hosts(const struct cli_value *value, const char *text)
{
    return host_list_parse(value->target, text);
}

static int add_sent_file(const struct cli_value *value, const char *text)
{
    return sent_files_add(value->target, text);
}

static int set_size(const struct cli_value *value, const char *text)
{
    double bytes;

    if (!amount_parse(text, true, &bytes) || bytes >= (double)SIZE_LIMIT)
        return fail_usage("found '%s', expected bytes, such as 500M or 20G", text);
    *(uint64_t *)value->target = (uint64_t)bytes;
    return 0;
}

static const struct cli_option options[] = {
    {"shards", 0, CLI_COUNT(&plan.shard_count), "N",
     "read no input; run with TRUN_SHARD from 0 to N-1"},
    {"workers", 'n', CLI_COUNT(&plan.local_workers), "N", "run N workers on this machine"},
    {"hosts", 'H', CLI_CUSTOM(add_hosts, &plan.hosts), "LIST", "run on HOST[:SLOTS],..."},
    {"hostfile", 0, CLI_TEXT(&plan.hostfile), "FILE", "run on the hosts in FILE, one per line"},
    {"transport", 0, CLI_CHOICE(&plan.transport, transport_names), "NAME", "ssh or libssh2"},
    {"ssh-config", 'F', CLI_TEXT(&plan.ssh_config), "FILE", "use this instead of ~/.ssh/config"},
    {"via", 0, CLI_TEXT(&plan.via), "LAUNCHER", "reach each " LAUNCHER_HOST " by this command"},
    {"send", 0, CLI_CUSTOM(add_sent_file, &plan.sent_files), "FILE",
     "copy FILE to the command's folder (repeatable)"},
    {"cache-size", 0, CLI_CUSTOM(set_size, &plan.cache_size), "BYTES",
     "prune each host's cache to this (default 4G)"},
    {"strategy", 0, CLI_CHOICE(&plan.strategy, strategy_names), "NAME",
     "least-loaded (default), round-robin or first-complete"},
    {"retries", 0, CLI_INDEX(&plan.retries), "N", "try a shard or host N more times (default 3)"},
    {"timeout", 0, CLI_POSITIVE(&plan.timeout), "S", "give up after S seconds without progress"},
    {"resume", 0, CLI_TEXT(&plan.resume_folder), "DIR",
     "keep finished shards in DIR, and reuse them"},
    {"trust-command", 0, CLI_FLAG(&plan.trusts_command), NULL,
     "reuse them even if the command has unknown inputs"},
    {"fresh", 0, CLI_FLAG(&plan.fresh), NULL, "start a new process for each shard"},
    {"ping", 0, CLI_FLAG(&ping), NULL, "only report which hosts are usable"},
    {LAUNCHER_CLIENT_OPTION, 0, CLI_TEXT(&client_host), "HOST",
     "only run one shell command on HOST, by libssh2"},
    {0},
};

static int check_plan(struct cli_run *run)
{
    plan.command = run->operands;
    if (ping || client_host)
        tool.uses = 0; /* no stream is written */
    if (client_host)
        return run->operand_count == 1 ? 0 : fail_usage("expected one shell command");
    if (!ping && run->operand_count == 0)
        return fail_usage("expected a command, as in: trun -- tmatmul - B.npy");
    if (plan.trusts_command && !plan.resume_folder)
        return fail_usage("found --trust-command, expected --resume with it");
    if (plan.shard_count > MAX_SHARDS)
        return fail_usage("--shards: found %" PRIu64 ", expected at most %d", plan.shard_count,
                          MAX_SHARDS);
    plan.tool_names = tool_words_names();
    plan.needs_tools = tool_words_mention_tool(plan.command);
    return plan_resolve(&plan);
}

static int report_hosts(struct cli_run *run)
{
    struct buffer report = {0};
    bool all_usable = false;
    int status = ping_hosts(&plan, &report, &all_usable);

    if (status == 0)
        fwrite(report.data, 1, report.size, stdout);
    buffer_free(&report);
    run->exit_status = !all_usable;
    return status;
}

/* Like ssh it exits with 255 on its own errors, to distinguish them from the command's. */
static int run_ssh_client(struct cli_run *run)
{
    if (ssh_client_run(client_host, plan.ssh_config, plan.command[0], &run->exit_status) == 0)
        return 0;
    if (error_last()->kind == ERROR_CLOSED_PIPE)
        return -1;
    fprintf(stderr, "libssh2: %s\n", error_last()->text);
    run->exit_status = 255;
    return 0;
}

static int run_plan(struct cli_run *run)
{
    if (ping || client_host)
        return client_host ? run_ssh_client(run) : report_hosts(run);
    if (plan.shard_count > 0)
        return dispatch_shards(&plan, NULL, run->output);

    struct input *input = input_open("-");
    int status = input ? dispatch_shards(&plan, input, run->output) : -1;
    input_close(input);
    return status;
}

static void free_plan(void)
{
    plan_free(&plan);
}

int main(int argc, char **argv)
{
    tool = (struct cli_tool){
        .name = "trun",
        .synopsis = "-- COMMAND [ARGUMENT]...",
        .summary = "Run a command on each shard: here, over SSH or under Slurm.",
        .examples =
            "tshard -n 64 A.npy | trun -H a,b:4 --send B.npy -- tmatmul - B.npy | tgather -o "
            "C.npy\n"
            "trun --shards 64 -H a,b -- sh -c 'tshard -n $TRUN_SHARDS -i $TRUN_SHARD A.npy | tmap "
            "abs' | tgather\n"
            "tshard -n 64 A.npy | trun --resume done -- sh -c 'tmatmul - B.npy | tcat --dtype "
            "f16'\n"
            "tshard -n 64 A.npy | trun --fresh -- sh -c 'tcat --to npy | ./model.py' | tgather\n"
            "trun --ping --hostfile hosts.txt",
        .options = options,
        .uses = CLI_WRITES,
        .start = check_plan,
        .stop = free_plan,
    };
    return cli_main(&tool, run_plan, argc, argv);
}
