#include "remote/script.h"

#include <inttypes.h>
#include <string.h>

#include "base/version.h"
#include "remote/resume.h"

/* The script signals the process group that has its own number, and so never one that it shares
 * with a launcher. `start` sees to it that there is such a group. */
static const char start[] = "kill -s 0 -- -$$ 2>/dev/null || ! command -v setsid >/dev/null ||\n"
                            "    exec setsid sh -c \"$trun_script\" sh \"$@\"\n"
                            "eval \"$trun_script\"\n"
                            "}\n";

static const char prologue[] =
    "trun_folder= trun_part=\n"
    "trun_tidy() { [ -z \"$trun_folder$trun_part\" ] || rm -rf \"$trun_folder\" \"$trun_part\"; }\n"
    "trun_abort() { trun_tidy; kill -s KILL -- -$$ $$; }\n"
    "trap trun_tidy EXIT\n"
    "trap trun_abort HUP INT PIPE TERM\n";

/* trun_fetch NUMBER KEY SIZE MODE leaves the path of that content in $trun_file. A copy is dated
 * long ago, so that writing to it shows, and gets its name only once it is whole. Its checksum is
 * kept beside it, to find other damage. A good copy that another host has put in a shared home
 * meanwhile is not replaced: over NFS that would fail its readers. Where there is no cache to write
 * to, a copy lasts as long as the folder. */
static const char fetch[] =
    "trun_cache=${XDG_CACHE_HOME:-${HOME:-$trun_folder}/.cache}/tensorutils/sent\n"
    "(umask 077; mkdir -p \"$trun_cache\" && chmod 700 \"$trun_cache\") 2>/dev/null &&\n"
    "    [ -w \"$trun_cache\" ] || trun_cache=$trun_folder\n"
    "trun_holds() { [ -n \"$(find \"$1\" -size \"$2\"c -mtime +3650 2>/dev/null)\" ]; }\n"
    "trun_cksum() {\n"
    "    while sleep 1 >/dev/null 2>&1; do echo '" SCRIPT_MARK "busy'; done &\n"
    "    trun_crc=$(cksum <\"$1\")\n"
    "    { kill -s KILL $!; wait $!; } 2>/dev/null\n"
    "    [ -n \"$trun_crc\" ]\n"
    "}\n"
    "trun_matches() { trun_cksum \"$trun_file\" && [ \"$trun_crc\" = \"$1\" ]; }\n"
    "trun_fetch() {\n"
    "    trun_file=$trun_cache/$2 trun_sum=$trun_cache/.$2.cksum\n"
    "    trun_holds \"$trun_file\" $3 &&\n"
    "        { ! $trun_check || trun_matches \"$(cat \"$trun_sum\" 2>/dev/null)\"; } && return\n"
    "    trun_part=$(mktemp \"$trun_file.XXXXXX\") &&\n"
    "    echo \"" SCRIPT_MARK "want $1\" && head -c $3 >\"$trun_part\" &&\n"
    "    echo \"" SCRIPT_MARK "got $1\" && read -r trun_verdict &&\n"
    "    chmod $4 \"$trun_part\" && touch -m -t 200101010000 \"$trun_part\" &&\n"
    "    trun_holds \"$trun_part\" $3 && trun_cksum \"$trun_part\" &&\n"
    "    echo \"$trun_crc\" >\"$trun_sum\" || exit 1\n"
    "    trun_holds \"$trun_file\" $3 && trun_matches \"$trun_crc\" ||\n"
    "        mv -f \"$trun_part\" \"$trun_file\" || exit 1\n"
    "    rm -f \"$trun_part\"\n"
    "    trun_part=\n"
    "}\n";

/* Each of these runs in a subshell, which prints the reason and exits if a check fails. A script
 * that calls a tool gives that tool's --version too, so look into the file as well. */
static const char setup_checks[] =
    "trun_unknown() { printf '" SCRIPT_MARK "host %s\\n' \"$1\"; exit; }\n"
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

static const char setup_answer[] =
    "echo \"" SCRIPT_MARK "host " SCRIPT_KNOWN "$({ echo \"$trun_sums\"\n"
    "    env | grep '^TENSORUTILS_' | LC_ALL=C sort; } | cksum)\"\n";

static const char enter_folder[] =
    "trun_link() { mkdir -p \"./${2%\"${2##*/}\"}\" && ln -s \"$1\" \"./$2\" || exit 1; }\n"
    "trun_folder=$(trap '' TERM; mktemp -d \"${TMPDIR:-/tmp}/trun.XXXXXX\") &&\n"
    "    cd \"$trun_folder\" || exit 1\n"
    "trun_folder=$PWD\n";

/* A new subshell drops a trapped signal that came before it first ran, and would then beat for ever
 * for a command that has ended. So the watchdog is dismissed by USR1, which the script does not
 * trap. TERM is ignored while it is forked: left to itself, that would leave the folder behind.
 *
 * srun --unbuffered gives a terminal, to which no tool would write a stream. */
static const char run[] =
    "trap '' TERM\n"
    "{\n"
    "    trap : PIPE; trap 'kill $!; exit' TERM USR1; exec 3>&2 2>/dev/null\n"
    "    while printf '\\036\\n' >&3; do sleep 0.25 3>&- & wait $! || sleep 1 3>&-; done\n"
    "    trap '' TERM; kill -s TERM -- -$$; sleep 1; trun_abort\n"
    "} </dev/null >/dev/null &\n"
    "trun_watchdog=$!\n"
    "trap trun_abort TERM\n"
    "echo '" SCRIPT_MARK "ready'\n"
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

/* A script under construction. The first failure sticks. */
struct draft {
    struct buffer *text;
    bool failed;
};

static void put(struct draft *draft, const char *text)
{
    draft->failed |= buffer_print(draft->text, "%s", text) < 0;
}

/* Nothing is special between single quotes but the single quote. */
static void put_quoted(struct draft *draft, const char *before, const char *text, const char *after)
{
    put(draft, before);
    put(draft, "'");
    for (const char *quote; (quote = strchr(text, '\'')); text = quote + 1)
        draft->failed |= buffer_print(draft->text, "%.*s'\\''", (int)(quote - text), text) < 0;
    put(draft, text);
    put(draft, "'");
    put(draft, after);
}

static void put_file(struct draft *draft, const struct cargo_file *file, size_t number, bool local)
{
    const char *mode = file->state.status.st_mode & S_IXUSR ? "500" : "400";

    if (local)
        put_quoted(draft, "trun_file=", file->real_path, "\n");
    else
        draft->failed |= buffer_print(draft->text, "trun_fetch %zu %s-%s %" PRIu64 " %s\n", number,
                                      digest_phrase(file->content).text, mode,
                                      (uint64_t)file->state.status.st_size, mode) < 0;
    for (size_t i = 0; i < 2; i++) {
        if (file->names[i])
            put_quoted(draft, "trun_link \"$trun_file\" ", file->names[i], "\n");
    }
}

/* The files of this machine have been looked at directly. */
static void put_setup(struct draft *draft, const struct recipe *recipe, const struct machine *host)
{
    const struct tool_words *tools = &recipe->tools;
    const struct buffer *paths = &recipe->host_paths;

    put(draft, "(\n");
    put(draft, setup_checks);
    put(draft, tools->uses_shell ? "trun_shell\n" : "");
    for (size_t i = 0; i < tools->count; i++) {
        if (tools->words[i].role == WORD_PROGRAM)
            put_quoted(draft, "trun_tool ", tools->words[i].text, "\n");
    }
    for (size_t at = 0; !host->is_local && at < paths->size;) {
        const char *path = (const char *)paths->data + at;

        put_quoted(draft, "trun_absent ", path, "\n");
        at += strlen(path) + 1;
    }
    put(draft, setup_answer);
    put(draft, ") </dev/null 2>/dev/null\n");
}

static void put_body(struct draft *draft, const struct plan *plan, const struct machine *host,
                     size_t slot, bool checks_cache)
{
    const struct recipe *recipe = plan->resume ? resume_known_recipe(plan->resume) : NULL;

    put(draft, prologue);
    put_quoted(draft, "export " SCRIPT_HOST_VARIABLE "=", host->name, "");
    draft->failed |= buffer_print(draft->text, " " SCRIPT_SLOT_VARIABLE "=%zu\n", slot) < 0;
    if (cargo_count(&plan->cargo) > 0) {
        put(draft, enter_folder);
        put(draft, checks_cache ? "trun_check=true\n" : "trun_check=false\n");
        put(draft, host->is_local ? "" : fetch);
    }
    for (size_t i = 0; i < cargo_count(&plan->cargo); i++)
        put_file(draft, cargo_at(&plan->cargo, i), i, host->is_local);
    if (recipe)
        put_setup(draft, recipe, host);
    put(draft, run);
}

/* The braces make the shell read all of it before it runs any. */
int script_for_command(struct buffer *script, const struct plan *plan, const struct machine *host,
                       size_t slot, bool checks_cache)
{
    struct buffer body = {0};
    struct draft inner = {&body, false};
    struct draft outer = {script, false};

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

int script_for_setup(struct buffer *script, const struct recipe *recipe, const struct machine *host)
{
    struct draft draft = {script, false};

    put(&draft, "{\n");
    put_setup(&draft, recipe, host);
    put(&draft, "exit\n}\n");
    return draft.failed ? -1 : 0;
}

int script_for_ping(struct buffer *script)
{
    return buffer_print(script, "%s",
                        "echo \"" SCRIPT_MARK "host $(nproc 2>/dev/null ||"
                        " getconf _NPROCESSORS_ONLN 2>/dev/null || echo 0)"
                        " $(tinfo --version 2>/dev/null </dev/null)\"; exit\n");
}
