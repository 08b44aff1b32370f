/* Runs a tool: parses its arguments, opens its output, and turns errors into an exit status. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "cli/cli.h"
#include "cli/common.h"
#include "cli/filter.h"
#include "cli/message.h"
#include "cli/process.h"
#include "cli/progress.h"
#include "io/destination.h"
#include "io/failure_notice.h"
#include "io/file_kind.h"
#include "io/file_list.h"
#include "io/manifest.h"
#include "io/outfile.h"
#include "io/tabular.h"

struct source *cli_open_input(struct cli_run *run)
{
    if (run->passthrough)
        run->reading.accepted = CONTENT_ANY;
    run->folders.allows_videos = true;
    /* A manifest lists every source, so all must be read. */
    run->folders.skips_up_to_date = run->maps_sources && !run->manifest;
    return files_in_turn(run->operands, run->operand_count, &run->reading);
}

/* Called before anything slow or fallible, so that the output's reader is told of any failure. */
static int choose_output(struct common_options *common)
{
    failure_notice_prepare(common->path);
    if (!common->format && destination_format(common->path, &common->format) < 0)
        return -1;
    if (common->format == &format_raw)
        failure_notice_omit_line();
    return 0;
}

/* With a forgotten value, --manifest would take the first operand and replace it. */
static int check_manifest_path(const struct common_options *common)
{
    const char *path = common->manifest;
    const struct format *format = format_named(path_extension(path));

    if ((format && format != &format_csv) || path_suggests_still(path) || path_suggests_video(path))
        return fail_usage("--manifest: found '%s', expected the name of a CSV file to write", path);
    if (outfile_is_same(path, common->path))
        return fail_usage("--manifest and the output cannot both go to '%s'", path);
    return 0;
}

static int add_manifest(const char *path, struct cli_run *run)
{
    run->manifest = manifest_open(path);
    if (!run->manifest)
        return -1;
    run->output = manifest_sink(run->manifest, run->output);
    return run->output ? 0 : -1;
}

/* Leaves no output if --update finds that it is up to date. */
static int open_output(const struct cli_tool *tool, const struct common_options *common,
                       struct cli_run *run)
{
    bool is_standard = !common->path || strcmp(common->path, "-") == 0;
    const struct pattern_inputs inputs = {run->operands, run->operand_count, run->reading.skip_bad,
                                          &run->folders};
    int status;

    if (common->manifest && check_manifest_path(common) < 0)
        return -1;
    if (common->writing.update && !(tool->uses & (CLI_READS | CLI_READS_SHARDS)))
        return fail_usage("--update is for tools that read files");
    if (!common->format && is_standard && tool->uses & (CLI_WRITES_CSV | CLI_MAY_WRITE_CSV) &&
        !common->writing.update) {
        run->output =
            tabular_open(tool->uses & CLI_WRITES_CSV ? &format_csv : &format_tsr, &common->writing);
        status = run->output ? 0 : -1;
    } else {
        status = destination_open(common->path, common->format ? common->format : &format_tsr,
                                  &common->writing, &inputs, &run->output);
    }
    failure_notice_prepare(common->path);
    return run->output && common->manifest ? add_manifest(common->manifest, run) : status;
}

/* The size of the operands that are files and are read whole, which FILE:NAME is not. */
static uint64_t input_size(const struct cli_run *run)
{
    uint64_t total = 0;

    for (size_t i = 0; i < run->operand_count; i++) {
        const char *operand = run->operands[i];
        struct stat status;
        int found =
            strcmp(operand, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(operand, &status);

        if (found == 0 && S_ISREG(status.st_mode))
            total += (uint64_t)status.st_size;
    }
    return total;
}

/* With no operand a tool reads standard input, but with an empty list it reads nothing. */
static int choose_inputs(const struct files_from *list, struct name_list *names,
                         struct cli_run *run)
{
    static char dash[] = "-";
    static char *standard_input[] = {dash, NULL};

    if (list->path && run->operand_count > 0)
        return fail_usage("found '%s', expected no file to read besides those of --files-from",
                          run->operands[0]);
    if (list->path) {
        if (files_from_read(list, names) < 0)
            return -1;
        run->operand_count = names->count;
        if (names->count > 0)
            run->operands = names->names;
    } else if (run->operand_count == 0) {
        run->operands = standard_input;
        run->operand_count = 1;
    }
    return 0;
}

static int prepare(const struct cli_tool *tool, struct common_options *common,
                   struct name_list *listed, struct cli_run *run)
{
    bool reads = tool->uses & (CLI_READS | CLI_READS_SHARDS);

    if (tool->uses & CLI_WRITES && choose_output(common) < 0)
        return -1;
    run->reading = common->reading;
    run->reading.ignores_sound = common->format && common->format != &format_tsr &&
                                 !(common->format->settings & SETTING_AUDIO);
    run->folders =
        (struct folder_options){common->recursive, .from_list = common->list.path != NULL};
    run->reading.folders = &run->folders;
    run->maps_sources = tool->uses & CLI_MAPS_SOURCES;
    run->writing = &common->writing;
    run->format = common->format;
    run->computing = common->computing;
    run->pool = pool_new(common->reading.threads);
    if (!run->pool)
        return -1;
    if (tool->uses & CLI_COMPUTES) {
        run->engine = engine_new(&common->computing, run->pool);
        if (!run->engine || engine_check_names(run->engine) < 0)
            return -1;
    }
    if (tool->start && tool->start(run) < 0)
        return -1;
    if ((reads && choose_inputs(&common->list, listed, run) < 0) ||
        (tool->uses & CLI_WRITES && open_output(tool, common, run) < 0))
        return -1;
    if (reads)
        run->reading.meter = progress_start(run->operands, run->operand_count, run->folders);
    if (reads && run->engine)
        engine_expect(run->engine, input_size(run));
    return 0;
}

static int execute(const struct cli_tool *tool, int (*body)(struct cli_run *run),
                   struct common_options *common, struct cli_run *run)
{
    struct name_list listed = {0};
    int status = prepare(tool, common, &listed, run);
    bool is_up_to_date = tool->uses & CLI_WRITES && !run->output;

    /* A wrong command line leaves the output empty. */
    if (status < 0 && error_last()->kind == ERROR_USAGE)
        failure_notice_omit_line();
    if (status == 0 && !is_up_to_date)
        status = body ? body(run) : filter_run(tool, run);
    if (status == 0 && run->output)
        status = sink_finish(run->output);

    struct error error = *error_last();
    progress_stop();
    if (tool->stop)
        tool->stop();
    sink_free(run->output);
    engine_free(run->engine);
    pool_free(run->pool);
    name_list_free(&listed);
    *error_last() = error;
    return status;
}

static int report_failure(const struct cli_tool *tool)
{
    const struct error *error = error_last();

    if (error->kind == ERROR_CLOSED_PIPE)
        process_die_of_sigpipe();
    message_error(error);
    failure_notice_send();
    if (error->kind == ERROR_USAGE)
        return 2;
    return tool->failure_status ? tool->failure_status : 1;
}

int cli_main(const struct cli_tool *tool, int (*body)(struct cli_run *run), int argc, char **argv)
{
    struct cli_run run = {.operands = argv + (argc > 0)};
    struct common_options *common = NULL;
    uint64_t options_hash = 0;

    process_set_up();
    message_set_up(tool->name);
    int status = common_parse(tool, run.operands, &run.operand_count, &options_hash, &common);
    if (status == 0 && common) {
        run.settings_hash = hash_text(options_hash, tool->name);
        status = execute(tool, body, common, &run);
    } else if (status < 0 && tool->uses & CLI_WRITES) {
        failure_notice_prepare(NULL);
        failure_notice_omit_line();
    }
    if (status == 0)
        status = message_flush_output();
    if (status < 0)
        return report_failure(tool);
    failure_notice_cancel();
    return run.exit_status;
}

int cli_filter(const struct cli_tool *tool, int argc, char **argv)
{
    return cli_main(tool, NULL, argc, argv);
}
