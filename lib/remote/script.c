#include "remote/script.h"

#include <inttypes.h>
#include <string.h>

#include "base/version.h"

/* The script signals only the process group whose id is its own pid, so never a group that it
 * shares with a launcher. `start` creates that group if needed. */
static const char start[] = "kill -s 0 -- -$$ 2>/dev/null || ! command -v setsid >/dev/null ||\n"
                            "    exec setsid sh -c \"$trun_script\" sh \"$@\"\n"
                            "eval \"$trun_script\"\n"
                            "}\n";

static const char prologue[] = "trun_folder= trun_part=\n"
                               "trun_cleanup() { [ -z \"$trun_folder$trun_part\" ] || rm -rf "
                               "\"$trun_folder\" \"$trun_part\"; }\n"
                               "trun_abort() { trun_cleanup; kill -s KILL -- -$$ $$; }\n"
                               "trap trun_cleanup EXIT\n"
                               "trap trun_abort HUP INT PIPE TERM\n";

/* trun_fetch NUMBER KEY SIZE MODE sets $trun_file to the host's copy of a sent file.
 *
 * A copy gets its name only once it is complete. It is dated 2001, so that a later write shows in
 * its mtime, and its checksum is stored beside it to detect other damage. A good copy that another
 * host has put in a shared home meanwhile is not replaced, because over NFS that would fail its
 * readers. Without a writable cache, the copy goes into the worker's folder. */
static const char fetch[] =
    "trun_cache=${XDG_CACHE_HOME:-${HOME:-$trun_folder}/.cache}/tensorutils/sent\n"
    "(umask 077; mkdir -p \"$trun_cache\" && chmod 700 \"$trun_cache\") 2>/dev/null &&\n"
    "    [ -w \"$trun_cache\" ] || trun_cache=$trun_folder\n"
    "trun_is_cached() { [ -n \"$(find \"$1\" -size \"$2\"c -mtime +3650 2>/dev/null)\" ]; }\n"
    "trun_cksum() {\n"
    "    while sleep 1 >/dev/null 2>&1; do echo '" SCRIPT_PREFIX "busy'; done &\n"
    "    trun_crc=$(cksum <\"$1\")\n"
    "    { kill -s KILL $!; wait $!; } 2>/dev/null\n"
    "    [ -n \"$trun_crc\" ]\n"
    "}\n"
    "trun_matches() { trun_cksum \"$trun_file\" && [ \"$trun_crc\" = \"$1\" ]; }\n"
    "trun_fetch() {\n"
    "    trun_file=$trun_cache/$2 trun_sum=$trun_cache/.$2.cksum\n"
    "    trun_is_cached \"$trun_file\" $3 &&\n"
    "        { ! $trun_check || trun_matches \"$(cat \"$trun_sum\" 2>/dev/null)\"; } && return\n"
    "    trun_part=$(mktemp \"$trun_file.XXXXXX\") &&\n"
    "    echo \"" SCRIPT_PREFIX "want $1\" && head -c $3 >\"$trun_part\" &&\n"
    "    echo \"" SCRIPT_PREFIX "got $1\" && read -r trun_reply &&\n"
    "    chmod $4 \"$trun_part\" && touch -m -t 200101010000 \"$trun_part\" &&\n"
    "    trun_is_cached \"$trun_part\" $3 && trun_cksum \"$trun_part\" &&\n"
    "    echo \"$trun_crc\" >\"$trun_sum\" || exit 1\n"
    "    trun_is_cached \"$trun_file\" $3 && trun_matches \"$trun_crc\" ||\n"
    "        mv -f \"$trun_part\" \"$trun_file\" || exit 1\n"
    "    rm -f \"$trun_part\"\n"
    "    trun_part=\n"
    "}\n";

/* These run in a subshell, which prints the reason and exits if a check fails. A wrapper script
 * also prints its tool's --version, so the file's contents are checked as well. */
static const char environment_checks[] =
    "trun_unknown() { printf '" SCRIPT_PREFIX "host %s\\n' \"$1\"; exit; }\n"
    "trun_tool() {\n"
    "    trun_path=$(command -v \"$1\") || trun_unknown \"$1 is not found\"\n"
    "    [ \"$(head -c 4 \"$trun_path\")\" = \"$(printf '\\177ELF')\" ] &&\n"
    "        LC_ALL=C grep -qF '(tensorutils) ' \"$trun_path\" ||\n"
    "        trun_unknown \"$trun_path is not a program of tensorutils\"\n"
    "    [ \"$(\"$1\" --version)\" = \"${1##*/} (tensorutils) " TENSORUTILS_VERSION "\" ] ||\n"
    "        trun_unknown \"$trun_path is of another version than " TENSORUTILS_VERSION "\"\n"
    "    trun_sums=$trun_sums$(cksum <\"$trun_path\") || trun_unknown 'cksum fails'\n"
    "}\n"
    "trun_shell() { [ \"$(command -v sh)\" -ef /bin/sh ] || trun_unknown 'sh is not /bin/sh'; }\n"
    "trun_absent() { [ ! -e \"$1\" ] || trun_unknown \"$1 is a file that was not sent\"; }\n"
    "trun_sums=\n";

static const char environment_answer[] =
    "echo \"" SCRIPT_PREFIX "host " SCRIPT_CHECKSUM "$({ echo \"$trun_sums\"\n"
    "    env | grep '^TENSORUTILS_' | LC_ALL=C sort; } | cksum)\"\n";

static const char enter_folder[] =
    "trun_link() { mkdir -p \"./${2%\"${2##*/}\"}\" && ln -s \"$1\" \"./$2\" || exit 1; }\n"
    "trun_folder=$(trap '' TERM; mktemp -d \"${TMPDIR:-/tmp}/trun.XXXXXX\") &&\n"
    "    cd \"$trun_folder\" || exit 1\n"
    "trun_folder=$PWD\n";

/* A new subshell loses a trapped signal that arrives before it first runs, and would then send
 * heartbeats for ever. So the watchdog is stopped by USR1, which the script does not trap. TERM is
 * ignored during the fork, because its default action would leave the folder behind.
 *
 * srun --unbuffered makes standard output a terminal, which tools refuse to write a stream to. So
 * the output then goes through cat. */
static const char run[] =
    "trap '' TERM\n"
    "{\n"
    "    trap : PIPE; trap 'kill $!; exit' TERM USR1; exec 3>&2 2>/dev/null\n"
    "    while printf '\\036\\n' >&3; do sleep 0.25 3>&- & wait $! || sleep 1 3>&-; done\n"
    "    trap '' TERM; kill -s TERM -- -$$; sleep 1; trun_abort\n"
    "} </dev/null >/dev/null &\n"
    "trun_watchdog=$!\n"
    "trap trun_abort TERM\n"
    "echo '" SCRIPT_PREFIX "ready'\n"
    "if [ -t 1 ]; then\n"
    "    { trun_status=$({ { (\"$@\") 3>&- 4>&-; echo $? >&3; } | cat >&4; } 3>&1); } 4>&1\n"
    "else\n"
    "    (\"$@\"); trun_status=$?\n"
    "fi\n"
    "[ \"$trun_status\" != 127 ] || command -v tinfo >/dev/null ||\n"
    "    echo \"tensorutils is not installed here, or is not on PATH ($PATH)\" >&2\n"
    "trap '' TERM\n"
    "[ \"$trun_status\" = 0 ] || kill -s TERM -- -$$ 2>/dev/null\n"
    "printf '\\036\\n' >&2\n"
    "kill -s USR1 $trun_watchdog 2>/dev/null\n"
    "exit \"${trun_status:-1}\"\n";

/* A script being built. `failed` stays set after any failure. */
struct script_builder {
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

static void put_file(struct script_builder *builder, const struct sent_file *file, size_t number,
                     bool local)
{
    const char *mode = file->state.status.st_mode & S_IXUSR ? "500" : "400";

    if (local)
        put_quoted(builder, "trun_file=", file->real_path, "\n");
    else
        builder->failed |= buffer_print(builder->text, "trun_fetch %zu %s-%s %" PRIu64 " %s\n",
                                        number, digest_phrase(file->content).text, mode,
                                        (uint64_t)file->state.status.st_size, mode) < 0;
    for (size_t i = 0; i < 2; i++) {
        if (file->names[i])
            put_quoted(builder, "trun_link \"$trun_file\" ", file->names[i], "\n");
    }
}

static void put_calls(struct script_builder *builder, const char *function,
                      const struct buffer *arguments)
{
    for (size_t at = 0; at < arguments->size;) {
        const char *argument = (const char *)arguments->data + at;

        put_quoted(builder, function, argument, "\n");
        at += strlen(argument) + 1;
    }
}

/* Local files have been hashed already, so only other hosts are checked for unsent files. */
static void put_environment_check(struct script_builder *builder, const struct host_checks *checks,
                                  const struct worker_host *host)
{
    put(builder, "(\n");
    put(builder, environment_checks);
    put(builder, checks->uses_shell ? "trun_shell\n" : "");
    put_calls(builder, "trun_tool ", &checks->programs);
    if (!host->is_local)
        put_calls(builder, "trun_absent ", &checks->absent_paths);
    put(builder, environment_answer);
    put(builder, ") </dev/null 2>/dev/null\n");
}

static void put_body(struct script_builder *builder, const struct plan *plan,
                     const struct worker_host *host, size_t slot, bool checks_cache)
{
    const struct host_checks *checks = plan->observer ? plan->observer->checks : NULL;

    put(builder, prologue);
    put_quoted(builder, "export " SCRIPT_HOST_VARIABLE "=", host->name, "");
    builder->failed |= buffer_print(builder->text, " " SCRIPT_SLOT_VARIABLE "=%zu\n", slot) < 0;
    if (sent_files_count(&plan->sent_files) > 0) {
        put(builder, enter_folder);
        put(builder, checks_cache ? "trun_check=true\n" : "trun_check=false\n");
        put(builder, host->is_local ? "" : fetch);
    }
    for (size_t i = 0; i < sent_files_count(&plan->sent_files); i++)
        put_file(builder, sent_files_at(&plan->sent_files, i), i, host->is_local);
    if (checks)
        put_environment_check(builder, checks, host);
    put(builder, run);
}

/* The braces make the shell read all of it before it runs any. */
int script_for_command(struct buffer *script, const struct plan *plan,
                       const struct worker_host *host, size_t slot, bool checks_cache)
{
    struct buffer body = {0};
    struct script_builder inner = {&body, false};
    struct script_builder outer = {script, false};

    put_body(&inner, plan, host, slot, checks_cache);
    put(&outer, "{\nset --");
    for (char *const *argument = plan->command; *argument; argument++)
        put_quoted(&outer, " ", *argument, "");
    if (!inner.failed)
        put_quoted(&outer, "\ntrun_script=", (const char *)body.data, "\n");
    put(&outer, start);
    buffer_free(&body);
    return inner.failed || outer.failed ? -1 : 0;
}

int script_for_environment(struct buffer *script, const struct host_checks *checks,
                           const struct worker_host *host)
{
    struct script_builder builder = {script, false};

    put(&builder, "{\n");
    put_environment_check(&builder, checks, host);
    put(&builder, "exit\n}\n");
    return builder.failed ? -1 : 0;
}

int script_for_ping(struct buffer *script)
{
    return buffer_print(script, "%s",
                        "echo \"" SCRIPT_PREFIX "host $(nproc 2>/dev/null ||"
                        " getconf _NPROCESSORS_ONLN 2>/dev/null || echo 0)"
                        " $(tinfo --version 2>/dev/null </dev/null)\"; exit\n");
}
