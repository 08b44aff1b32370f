#include "remote/script.h"

#include <inttypes.h>
#include <string.h>

#include "base/size.h"
#include "base/version.h"
#include "remote/decoders.h"
#include "remote/share.h"

/* The Makefile turns each file of sh/ into a string. */
static const char start_part[] =
#include <start.sh.h>
    ;
static const char cache_part[] =
#include <cache.sh.h>
    ;
static const char tools_part[] =
#include <tools.sh.h>
    ;
static const char environment_part[] =
#include <environment.sh.h>
    ;
static const char run_part[] =
#include <run.sh.h>
    ;

/* The script signals only the process group whose id is its own pid, so never a group that it
 * shares with a launcher. This creates that group if needed. */
static const char enter_group[] =
    "kill -s 0 -- -$$ 2>/dev/null || ! command -v setsid >/dev/null ||\n"
    "    exec setsid sh -c \"$trun_script\" sh \"$@\"\n"
    "eval \"$trun_script\"\n"
    "}\n";

/* A script being built. `failed` stays set after any failure. */
struct script_builder {
    const struct connection *connection;
    struct buffer *text;
    bool failed;
};

static void put(struct script_builder *builder, const char *text)
{
    builder->failed |= buffer_print(builder->text, "%s", text) < 0;
}

/* Nothing is special between single quotes but the single quote. */
static void put_quoted(struct script_builder *builder, const char *before, const char *text,
                       const char *after)
{
    put(builder, before);
    put(builder, "'");
    for (const char *quote; (quote = strchr(text, '\'')); text = quote + 1)
        builder->failed |= buffer_print(builder->text, "%.*s'\\''", (int)(quote - text), text) < 0;
    put(builder, text);
    put(builder, "'");
    put(builder, after);
}

static void put_number(struct script_builder *builder, const char *before, uint64_t number,
                       const char *after)
{
    builder->failed |= buffer_print(builder->text, "%s%" PRIu64 "%s", before, number, after) < 0;
}

/* A file's name in the cache ends with its mode there. */
static void put_key(struct script_builder *builder, const char *before,
                    const struct sent_file *file, const char *after)
{
    put(builder, before);
    put(builder, digest_phrase(file->content).text);
    put(builder, file->is_executable ? "-500" : "-400");
    put(builder, after);
}

static void put_program(struct script_builder *builder, const struct plan *plan)
{
    const struct sent_program *program = plan->program;
    uint64_t size = (uint64_t)program->file.state.status.st_size;

    put_key(builder, "trun_program=", &program->file, "\n");
    put_number(builder, "trun_program_number=", sent_files_count(&plan->sent_files), "\n");
    put_number(builder, "trun_program_size=", size, "\n");
    put_number(builder, "trun_program_checksum=", program->file.checksum, "\n");
    put_number(builder, "trun_code_start=", program->code_start, "\n");
    put_number(builder, "trun_code_size=", size - program->code_start, "\n");
    put_number(builder, "trun_code_checksum=", program->code_checksum, "\n");
    put_number(builder, "trun_glibc_minor=", program->glibc_minor, "\n");
    put_quoted(builder, "trun_machine=", program->machine.text, "\n");
    put_quoted(builder, "trun_loader=", program->loader.text, "\n");
    put_quoted(builder, "trun_tools=", plan->tool_names, "\n");
    put_quoted(builder, "trun_needs_tools=", plan->needs_tools ? "yes" : "", "\n");
}

static bool gets_program(const struct connection *connection)
{
    return !connection->host->is_local && connection->plan->program;
}

/* Defines the variables and functions of the setup, and begins it. */
static void put_start(struct script_builder *builder)
{
    const struct connection *connection = builder->connection;
    const struct worker_host *host = connection->host;

    put(builder, "trun_version=" TENSORUTILS_VERSION " trun_cores= trun_allowed_cores=\n");
    put_quoted(builder, "trun_id=", connection->id.text, "\n");
    if (host->allowed_cores > 0)
        put_number(builder, "trun_allowed_cores=", host->allowed_cores, "\n");
    put(builder, start_part);
    if (host->is_local) {
        put_number(builder, "trun_cores=", share_cores(), "\n");
        return;
    }
    put_quoted(builder, "trun_is_first=", connection->is_first ? "yes" : "", "\n");
    put_number(builder, "trun_cache_limit=", connection->plan->cache_size / KIB, "\n");
    put(builder, cache_part);
    put(builder, tools_part);
    if (gets_program(connection))
        put_program(builder, connection->plan);
    put(builder, "trun_begin_setup\n");
}

static void put_file(struct script_builder *builder, const struct sent_file *file, size_t number)
{
    if (builder->connection->host->is_local) {
        put_quoted(builder, "trun_file=", file->real_path, "\n");
    } else {
        put_number(builder, "trun_fetch ", number, "");
        put_key(builder, " ", file, "");
        put_number(builder, " ", (uint64_t)file->state.status.st_size, "");
        put_number(builder, " ", file->checksum, "\n");
    }
    for (size_t i = 0; i < COUNT_OF(file->names); i++) {
        if (file->names[i])
            put_quoted(builder, "trun_link \"$trun_file\" ", file->names[i], "\n");
    }
}

static void put_decoder_checks(struct script_builder *builder)
{
    const struct connection *connection = builder->connection;

    for (size_t i = 0; i < DECODERS_MAX; i++) {
        if (!(connection->asked_decoders >> i & 1))
            continue;
        put_number(builder, "trun_check_decoder ", i, "");
        put_quoted(builder, " ", connection->decoders->names[i].text, "\n");
    }
}

/* All files are leased first, so that none is pruned to make room for another. */
static void put_setup(struct script_builder *builder)
{
    const struct connection *connection = builder->connection;
    const struct sent_files *sent_files = &connection->plan->sent_files;
    size_t count = sent_files_count(sent_files);
    bool is_local = connection->host->is_local;

    for (size_t i = 0; !is_local && i < count; i++)
        put_key(builder, "trun_lease ", sent_files_at(sent_files, i), "\n");
    put(builder, gets_program(connection) ? "trun_provide_tools\n" : "");
    put_decoder_checks(builder);
    if (count > 0 && !(is_local && sent_files_are_in_place(sent_files))) {
        put(builder, "trun_make_folder\ncd \"$trun_folder\" || exit 1\n");
        for (size_t i = 0; i < count; i++)
            put_file(builder, sent_files_at(sent_files, i), i);
    }
    put(builder, is_local ? "" : "trun_close_cache\ntrun_end_setup\n");
}

static void put_path_check(struct script_builder *builder, const char *path)
{
    struct stat status;

    if (builder->connection->plan->shard_count == 0 || stat(path, &status) < 0) {
        put_quoted(builder, "trun_absent ", path, "\n");
        return;
    }
    put_quoted(builder, "trun_shared ", path, "");
    put_number(builder, " '", status.st_ino, "");
    put_number(builder, " ", (uint64_t)status.st_size, "");
    put_number(builder, " ", (uint64_t)status.st_ctime, "'\n");
}

/* The text after `previous` in a list of texts that end with NULs, or the first; or NULL. */
static const char *next_text(const struct buffer *list, const char *previous)
{
    const char *first = (const char *)list->data;
    size_t at = previous ? (size_t)(previous - first) + strlen(previous) + 1 : 0;

    return at < list->size ? first + at : NULL;
}

/* Local files are part of the key already, so only the paths of other hosts are checked. */
static void put_environment_check(struct script_builder *builder, const struct host_checks *checks)
{
    put(builder, "(\n");
    put(builder, environment_part);
    put(builder, checks->uses_shell ? "trun_shell\n" : "");
    for (const char *name = NULL; (name = next_text(&checks->programs, name));)
        put_quoted(builder, "trun_tool ", name, "\n");
    for (const char *path = NULL;
         !builder->connection->host->is_local && (path = next_text(&checks->paths, path));)
        put_path_check(builder, path);
    put(builder, "trun_report_environment\n) </dev/null 2>/dev/null\n");
}

static void put_body(struct script_builder *builder)
{
    const struct connection *connection = builder->connection;
    const struct plan *plan = connection->plan;

    put_start(builder);
    put_quoted(builder, "export " SCRIPT_HOST_VARIABLE "=", connection->host->name, "");
    put_number(builder, " " SCRIPT_SLOT_VARIABLE "=", connection->slot, "\n");
    if (plan->shard_count > 0)
        put_number(builder, "export TRUN_SHARDS=", plan->shard_count, "\n");
    put_number(builder, "trun_sharers=", connection->sharers, "\n");
    put_setup(builder);
    if (plan->observer && plan->observer->checks)
        put_environment_check(builder, plan->observer->checks);
    put(builder, run_part);
    put(builder, "trun_share_cores\n");
    put(builder, plan->runs_only_tools ? "[ -z \"$CUDA_VISIBLE_DEVICES\" ] || " : "");
    put(builder, "trun_share_cards\n");
    put(builder, plan->shard_count > 0 ? "trun_run trun_run_shards \"$@\"\n"
                                       : "trun_run trun_run_once \"$@\"\n");
}

/* The braces make the shell read all of it before it runs any. */
int script_for_command(struct connection *connection)
{
    struct buffer body = {0};
    struct script_builder inner = {connection, &body, false};
    struct script_builder outer = {connection, &connection->unsent, false};

    put_body(&inner);
    put(&outer, "{\nset --");
    for (char *const *argument = connection->plan->command; *argument; argument++)
        put_quoted(&outer, " ", *argument, "");
    if (!inner.failed)
        put_quoted(&outer, "\ntrun_script=", (const char *)body.data, "\n");
    put(&outer, enter_group);
    buffer_free(&body);
    return inner.failed || outer.failed ? -1 : 0;
}

/* It checks the programs that a worker would run, so it may have to send them. */
int script_for_environment(struct connection *connection, const struct host_checks *checks)
{
    struct script_builder builder = {connection, &connection->unsent, false};

    put(&builder, "{\n");
    put_start(&builder);
    put(&builder, gets_program(connection) ? "trun_provide_tools\n" : "");
    put_environment_check(&builder, checks);
    put(&builder, "exit\n}\n");
    return builder.failed ? -1 : 0;
}

int script_for_ping(struct connection *connection)
{
    struct script_builder builder = {connection, &connection->unsent, false};

    put(&builder, "{\n");
    put_start(&builder);
    put(&builder, connection->host->is_local ? tools_part : "");
    put(&builder, gets_program(connection) ? "trun_describe_tools\n" : "trun_describe_own_tools\n");
    put(&builder, "trun_count_cores\ntrun_cleanup\ntrun_say host \"$trun_cores $trun_report\"\n");
    put(&builder, "exit\n}\n");
    return builder.failed ? -1 : 0;
}
