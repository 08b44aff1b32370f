#include "remote/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/size.h"
#include "remote/launcher.h"
#include "remote/resume.h"
#include "remote/script.h"

/* Between asking a child to end and killing it. */
#define GRACE_SECONDS 1.0

/* Several beats, however short the timeout. */
#define LEAST_SILENCE_SECONDS 2.0

static void reset(struct link *link, double now)
{
    *link = (struct link){
        .plan = link->plan,
        .host = link->host,
        .slot = link->slot,
        .checks_cache = link->checks_cache,
        .child = CHILD_NONE,
        .heard_at = now,
        .unsent = link->unsent,
    };
    link->unsent.size = 0;
}

static int connect_to_shell(struct link *link)
{
    if (launcher_start(link->plan, link->host, &link->child) < 0)
        return -1;
    link->state = LINK_CONNECTING;
    return 0;
}

static int start_directly(struct link *link)
{
    struct phrase slot;
    const struct child_options options = {
        .variables = (const char *const[]){SCRIPT_HOST_VARIABLE "=local", slot.text, NULL},
        .own_group = true,
        .ends_with_thread = true,
    };

    snprintf(slot.text, sizeof slot.text, SCRIPT_SLOT_VARIABLE "=%zu", link->slot);
    if (child_start(&link->child, link->plan->command, options) < 0)
        return -1;
    link->state = LINK_READY;
    link->greeted = true;
    if (link->plan->resume)
        resume_add_worker(link->plan->resume, link->host, NULL);
    return 0;
}

int link_open(struct link *link, double now)
{
    reset(link, now);
    if (link->host->is_local && cargo_is_here(&link->plan->cargo))
        return start_directly(link);
    if (script_for_command(&link->unsent, link->plan, link->host, link->slot, link->checks_cache) <
        0)
        return -1;
    return connect_to_shell(link);
}

int link_open_ping(struct link *link, const struct recipe *recipe, double now)
{
    reset(link, now);
    if ((recipe ? script_for_setup(&link->unsent, recipe, link->host)
                : script_for_ping(&link->unsent)) < 0)
        return -1;
    return connect_to_shell(link);
}

void link_watch(const struct link *link, bool has_more_input, struct pollfd *watched)
{
    const struct child child = link->state == LINK_CLOSED ? CHILD_NONE : link->child;

    if (link->state != LINK_READY)
        has_more_input = link->sent < link->unsent.size || link->upload;
    watched[STDIN_FILENO] = (struct pollfd){has_more_input ? child.input : -1, POLLOUT, 0};
    watched[STDOUT_FILENO] = (struct pollfd){child.output, POLLIN, 0};
    watched[STDERR_FILENO] = (struct pollfd){child.errors, POLLIN, 0};
}

/* Once the child has exited, an empty pipe is at its end whoever else may hold it open. A command
 * that succeeded may have left its output to another process, though. */
static size_t read_some(int *fd, void *data, size_t size, bool orphaned)
{
    ssize_t count = *fd < 0 ? 0 : read(*fd, data, size);

    if (count == 0 || (count < 0 && (orphaned || (errno != EAGAIN && errno != EINTR))))
        child_close(fd);
    return count > 0 ? (size_t)count : 0;
}

size_t link_read(struct link *link, void *data, size_t size)
{
    struct child *child = &link->child;

    return read_some(&child->output, data, size, child->exited && child->status != 0);
}

size_t link_write(struct link *link, const void *data, size_t size)
{
    ssize_t count = link->child.input < 0 ? 0 : write(link->child.input, data, size);

    if (count < 0 && errno != EAGAIN && errno != EINTR)
        child_close(&link->child.input);
    return count > 0 ? (size_t)count : 0;
}

int link_send(struct link *link, int fd, uint64_t offset, uint64_t size, uint64_t *sent)
{
    unsigned char bytes[64 * KIB];
    off_t from = (off_t)offset;

    if (link->child.input < 0 || size == 0)
        return 0;

    ssize_t count = splice(fd, &from, link->child.input, NULL, size, SPLICE_F_NONBLOCK);
    if (count > 0)
        *sent += (uint64_t)count;
    if (count > 0 || (count < 0 && errno == EAGAIN))
        return 0;

    /* A plain copy works where splice does not, and tells which side has failed. */
    size = size_min(size, sizeof bytes);
    if (io_read_at(fd, bytes, size, offset) < 0)
        return -1;
    *sent += link_write(link, bytes, size);
    return 0;
}

/* Returns whether the line is now complete. One that is too long is cut in two. */
static bool add_to_line(struct line *line, char letter)
{
    if (letter != '\n' && letter != '\r' && letter != '\0')
        line->text[line->length++] = letter;
    line->text[line->length] = '\0';
    return letter == '\n' || line->length == sizeof line->text - 1;
}

static void relay_line(struct link *link, struct line *line)
{
    char text[ERROR_TEXT_SIZE];

    if (line->length == 0)
        return;
    line->length = 0;

    struct phrase *kept = &link->last_lines[link->line_count++ % LINK_LAST_LINES];
    snprintf(kept->text, sizeof kept->text, "%.*s", (int)sizeof kept->text - 1, line->text);
    snprintf(text, sizeof text, "%s: %s", link->host->name, line->text);
    if (link->plan->relay)
        link->plan->relay(text);
}

/* A beat may land in the middle of a line. Returns whether anything came. */
static bool read_messages(struct link *link, double now)
{
    char bytes[4 * KIB];
    size_t size = read_some(&link->child.errors, bytes, sizeof bytes, false);

    for (size_t i = 0; i < size; i++) {
        bool ends_beat = link->in_beat && bytes[i] == '\n';

        link->in_beat = bytes[i] == SCRIPT_BEAT;
        if (link->in_beat) {
            link->beats = true;
            link->heard_at = now;
        } else if (!ends_beat && add_to_line(&link->message, bytes[i])) {
            relay_line(link, &link->message);
        }
    }
    return size > 0;
}

static void flush_messages(struct link *link)
{
    /* A pipeful, and no more from a child that never stops. */
    for (unsigned reads = 0; reads < 16 && read_messages(link, link->heard_at); reads++)
        continue;
    relay_line(link, &link->greeting);
    relay_line(link, &link->message);
}

static const struct cargo_file *file_named(const struct link *link, const char *line,
                                           const char *word)
{
    const struct cargo *cargo = &link->plan->cargo;
    uint64_t number;

    if (strncmp(line, word, strlen(word)) != 0 || !text_to_u64(line + strlen(word), &number))
        return NULL;
    return number < cargo_count(cargo) ? cargo_at(cargo, number) : NULL;
}

static int obey(struct link *link, const char *line)
{
    const struct cargo_file *received = file_named(link, line, "got ");

    link->greeted = true;
    link->upload = file_named(link, line, "want ");
    link->uploaded = 0;
    if (link->upload)
        io_grow_pipe(link->child.input);
    if (strcmp(line, "ready") == 0)
        link->state = LINK_READY;
    if (link->state == LINK_READY && link->plan->resume)
        resume_add_worker(link->plan->resume, link->host, link->answer.text);
    if (strncmp(line, "host ", strlen("host ")) == 0)
        snprintf(link->answer.text, sizeof link->answer.text, "%s", line + strlen("host "));
    if (!received)
        return 0;
    return cargo_check_unchanged(received) < 0 ? -1 : buffer_print(&link->unsent, "\n");
}

/* Byte by byte, so as to leave in the pipe what the command writes. Whatever is not the script's
 * is a login banner or the like. */
static int read_greeting(struct link *link, double now)
{
    struct line *line = &link->greeting;
    char letter;

    for (size_t count = 0;
         count < 4 * KIB && link->state == LINK_CONNECTING && link_read(link, &letter, 1);
         count++) {
        if (!add_to_line(line, letter))
            continue;

        char *mark = strstr(line->text, SCRIPT_MARK);
        if (mark) {
            link->heard_at = now;
            if (obey(link, mark + strlen(SCRIPT_MARK)) < 0)
                return -1;
            *mark = '\0';
            line->length = (size_t)(mark - line->text);
        }
        relay_line(link, line);
    }
    return 0;
}

static int send_preliminaries(struct link *link, double now)
{
    const struct cargo_file *file = link->upload;
    uint64_t before = link->uploaded;

    if (link->sent < link->unsent.size)
        link->sent +=
            link_write(link, link->unsent.data + link->sent, link->unsent.size - link->sent);
    if (!file)
        return 0;

    uint64_t size = (uint64_t)file->state.status.st_size;
    if (link_send(link, file->fd, before, size - before, &link->uploaded) < 0)
        return fail_at("%s", file->path);
    if (link->uploaded > before)
        link->heard_at = now;
    if (link->uploaded == size)
        link->upload = NULL;
    return 0;
}

int link_serve(struct link *link, const struct pollfd *watched, double now)
{
    if (link->state == LINK_CLOSING &&
        (link->child.exited || now - link->heard_at > GRACE_SECONDS)) {
        child_reap(&link->child);
        link->state = LINK_CLOSED;
    }
    if (link->state == LINK_CLOSING || link->state == LINK_CLOSED)
        return 0;
    if (watched[STDERR_FILENO].revents)
        read_messages(link, now);
    if (link->state == LINK_READY)
        return 0;
    if ((watched[STDOUT_FILENO].revents || link->child.exited) && read_greeting(link, now) < 0)
        return -1;
    return watched[STDIN_FILENO].revents ? send_preliminaries(link, now) : 0;
}

bool link_has_ended(const struct link *link)
{
    return link->child.exited && link->child.output < 0;
}

bool link_has_timed_out(const struct link *link, double now)
{
    double limit = link->plan->timeout > 0 ? link->plan->timeout : PLAN_CONNECT_SECONDS;
    double silence = now - link->heard_at;

    if (link->state == LINK_CONNECTING && silence > limit)
        error_set(ERROR_DATA, "timed out: no answer within %g s", limit);
    else if (link->beats && !link->child.exited && silence > fmax(limit, LEAST_SILENCE_SECONDS))
        error_set(ERROR_DATA, "timed out: no sign of life for %.0f s", silence);
    else
        return false;
    return true;
}

void link_blame_exit(const struct link *link)
{
    const char *launcher = launcher_name(link->plan, link->host);
    const struct child *child = &link->child;
    bool is_ssh = launcher_is_ssh(link->plan, link->host);

    if (link->state == LINK_CONNECTING)
        error_set(ERROR_DATA, "%s: %s %s",
                  link->greeted ? "cannot send the files" : "cannot connect", launcher,
                  child_phrase(child).text);
    else if (is_ssh && (child->status == 255 || child->status < 0))
        error_set(ERROR_DATA, "the connection was lost: %s %s", launcher, child_phrase(child).text);
    else
        error_set(ERROR_DATA, "%s %s", link->plan->command[0], child_phrase(child).text);
}

void link_quote_messages(struct link *link)
{
    struct error *error = error_last();

    flush_messages(link);

    size_t first = link->line_count - size_min(link->line_count, LINK_LAST_LINES);
    for (size_t i = first; i < link->line_count; i++) {
        size_t length = strlen(error->text);

        snprintf(error->text + length, sizeof error->text - length, "%s%s",
                 i == first ? ": " : " | ", link->last_lines[i % LINK_LAST_LINES].text);
    }
}

void link_dismiss(struct link *link, double now)
{
    if (link->state == LINK_CLOSED || link->state == LINK_CLOSING)
        return;
    flush_messages(link);
    child_terminate(&link->child);
    link->state = LINK_CLOSING;
    link->heard_at = now;
    if (link->child.exited) {
        child_reap(&link->child);
        link->state = LINK_CLOSED;
    }
}

void link_free(struct link *link)
{
    if (link->state != LINK_CLOSED)
        child_reap(&link->child);
    link->state = LINK_CLOSED;
    buffer_free(&link->unsent);
}
