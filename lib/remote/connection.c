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
#include "remote/script.h"

/* The time between SIGTERM and SIGKILL. */
#define GRACE_SECONDS 1.0

/* However short the timeout, several heartbeats must be missed. */
#define MIN_SILENCE_SECONDS 2.0

static void reset(struct connection *connection, double now)
{
    *connection = (struct connection){
        .plan = connection->plan,
        .host = connection->host,
        .slot = connection->slot,
        .checks_cache = connection->checks_cache,
        .child = CHILD_NONE,
        .heard_at = now,
        .unsent = connection->unsent,
    };
    connection->unsent.size = 0;
}

static int connect_to_shell(struct connection *connection)
{
    if (launcher_start(connection->plan, connection->host, &connection->child) < 0)
        return -1;
    connection->state = CONNECTION_CONNECTING;
    return 0;
}

static void tell_observer(const struct connection *connection, const char *environment)
{
    struct run_observer *observer = connection->plan->observer;

    if (observer)
        observer->add_worker(observer, connection->host, environment);
}

static int start_directly(struct connection *connection)
{
    struct phrase slot;
    const struct child_options options = {
        .variables = (const char *const[]){SCRIPT_HOST_VARIABLE "=local", slot.text, NULL},
        .own_group = true,
    };

    snprintf(slot.text, sizeof slot.text, SCRIPT_SLOT_VARIABLE "=%zu", connection->slot);
    if (child_start(&connection->child, connection->plan->command, options) < 0)
        return -1;
    connection->state = CONNECTION_READY;
    connection->logged_in = true;
    tell_observer(connection, NULL);
    return 0;
}

int connection_open(struct connection *connection, double now)
{
    reset(connection, now);
    if (connection->host->is_local && sent_files_are_in_place(&connection->plan->sent_files))
        return start_directly(connection);
    if (script_for_command(&connection->unsent, connection->plan, connection->host,
                           connection->slot, connection->checks_cache) < 0)
        return -1;
    return connect_to_shell(connection);
}

int connection_open_ping(struct connection *connection, const struct host_checks *checks,
                         double now)
{
    reset(connection, now);
    if ((checks ? script_for_environment(&connection->unsent, checks, connection->host)
                : script_for_ping(&connection->unsent)) < 0)
        return -1;
    return connect_to_shell(connection);
}

bool connection_has_input(const struct connection *connection)
{
    if (connection->state == CONNECTION_READY)
        return connection->has_more_input;
    return connection->sent < connection->unsent.size || connection->upload;
}

/* Once the child has failed, an empty pipe counts as ended, even if another process holds it open.
 * A command that succeeded may have left a background process to write its output. */
static size_t read_some(int *fd, void *data, size_t size, bool writer_exited)
{
    ssize_t count = *fd < 0 ? 0 : read(*fd, data, size);

    if (count == 0 || (count < 0 && (writer_exited || (errno != EAGAIN && errno != EINTR))))
        child_close(fd);
    return count > 0 ? (size_t)count : 0;
}

size_t connection_read(struct connection *connection, void *data, size_t size)
{
    struct child *child = &connection->child;

    return read_some(&child->output, data, size, child->exited && child->status != 0);
}

size_t connection_write(struct connection *connection, const void *data, size_t size)
{
    ssize_t count = connection->child.input < 0 ? 0 : write(connection->child.input, data, size);

    if (count < 0 && errno != EAGAIN && errno != EINTR)
        child_close(&connection->child.input);
    return count > 0 ? (size_t)count : 0;
}

int connection_send(struct connection *connection, int fd, uint64_t offset, uint64_t size,
                    uint64_t *sent)
{
    unsigned char bytes[64 * KIB];
    off_t from = (off_t)offset;

    if (connection->child.input < 0 || size == 0)
        return 0;

    ssize_t count = splice(fd, &from, connection->child.input, NULL, size, SPLICE_F_NONBLOCK);
    if (count > 0)
        *sent += (uint64_t)count;
    if (count > 0 || (count < 0 && errno == EAGAIN))
        return 0;

    /* A plain copy works where splice does not, and shows which side has failed. */
    size = size_min(size, sizeof bytes);
    if (io_read_at(fd, bytes, size, offset) < 0)
        return -1;
    *sent += connection_write(connection, bytes, size);
    return 0;
}

/* Returns whether the line is now complete. A line that is too long is split. */
static bool add_to_line(struct line *line, char letter)
{
    if (letter != '\n' && letter != '\r' && letter != '\0')
        line->text[line->length++] = letter;
    line->text[line->length] = '\0';
    return letter == '\n' || line->length == sizeof line->text - 1;
}

static void relay_line(struct connection *connection, struct line *line)
{
    char text[ERROR_TEXT_SIZE];

    if (line->length == 0)
        return;
    line->length = 0;

    struct phrase *kept = &connection->last_lines[connection->line_count++ % CONNECTION_LAST_LINES];
    snprintf(kept->text, sizeof kept->text, "%.*s", (int)sizeof kept->text - 1, line->text);
    snprintf(text, sizeof text, "%s: %s", connection->host->name, line->text);
    if (connection->plan->relay)
        connection->plan->relay(text);
}

/* A heartbeat may arrive in the middle of a line. Returns whether anything was read. */
static bool read_messages(struct connection *connection, double now)
{
    char bytes[4 * KIB];
    size_t size = read_some(&connection->child.errors, bytes, sizeof bytes, false);

    for (size_t i = 0; i < size; i++) {
        bool ends_heartbeat = connection->in_heartbeat && bytes[i] == '\n';

        connection->in_heartbeat = bytes[i] == SCRIPT_HEARTBEAT;
        if (connection->in_heartbeat) {
            connection->sends_heartbeats = true;
            connection->heard_at = now;
        } else if (!ends_heartbeat && add_to_line(&connection->message, bytes[i])) {
            relay_line(connection, &connection->message);
        }
    }
    return size > 0;
}

static void flush_messages(struct connection *connection)
{
    /* Read at most one pipe's capacity, in case the child never stops writing. */
    for (unsigned reads = 0; reads < 16 && read_messages(connection, connection->heard_at); reads++)
        continue;
    relay_line(connection, &connection->handshake);
    relay_line(connection, &connection->message);
}

static const struct sent_file *requested_file(const struct connection *connection, const char *line,
                                              const char *word)
{
    const struct sent_files *sent_files = &connection->plan->sent_files;
    uint64_t number;

    if (strncmp(line, word, strlen(word)) != 0 || !text_to_u64(line + strlen(word), &number))
        return NULL;
    return number < sent_files_count(sent_files) ? sent_files_at(sent_files, number) : NULL;
}

static int handle_request(struct connection *connection, const char *line)
{
    const struct sent_file *received = requested_file(connection, line, "got ");

    connection->logged_in = true;
    connection->upload = requested_file(connection, line, "want ");
    connection->uploaded = 0;
    if (connection->upload)
        io_grow_pipe(connection->child.input);
    if (strcmp(line, "ready") == 0)
        connection->state = CONNECTION_READY;
    if (connection->state == CONNECTION_READY)
        tell_observer(connection, connection->answer.text);
    if (strncmp(line, "host ", strlen("host ")) == 0)
        snprintf(connection->answer.text, sizeof connection->answer.text, "%s",
                 line + strlen("host "));
    if (!received)
        return 0;
    return sent_file_check_unchanged(received) < 0 ? -1 : buffer_print(&connection->unsent, "\n");
}

/* Reads byte by byte, so that the command's output stays in the pipe. Lines that are not from the
 * script, such as a login banner, are relayed as messages. */
static int read_handshake(struct connection *connection, double now)
{
    struct line *line = &connection->handshake;
    char letter;

    for (size_t count = 0; count < 4 * KIB && connection->state == CONNECTION_CONNECTING &&
                           connection_read(connection, &letter, 1);
         count++) {
        if (!add_to_line(line, letter))
            continue;

        char *mark = strstr(line->text, SCRIPT_PREFIX);
        if (mark) {
            connection->heard_at = now;
            if (handle_request(connection, mark + strlen(SCRIPT_PREFIX)) < 0)
                return -1;
            *mark = '\0';
            line->length = (size_t)(mark - line->text);
        }
        relay_line(connection, line);
    }
    return 0;
}

static int send_script_and_files(struct connection *connection, double now)
{
    const struct sent_file *file = connection->upload;
    uint64_t before = connection->uploaded;

    if (connection->sent < connection->unsent.size)
        connection->sent += connection_write(connection, connection->unsent.data + connection->sent,
                                             connection->unsent.size - connection->sent);
    if (!file)
        return 0;

    uint64_t size = (uint64_t)file->state.status.st_size;
    if (connection_send(connection, file->fd, before, size - before, &connection->uploaded) < 0)
        return fail_at("%s", file->path);
    if (connection->uploaded > before)
        connection->heard_at = now;
    if (connection->uploaded == size)
        connection->upload = NULL;
    return 0;
}

int connection_serve(struct connection *connection, double now)
{
    if (connection->state == CONNECTION_CLOSING &&
        (connection->child.exited || now - connection->heard_at > GRACE_SECONDS)) {
        child_reap(&connection->child);
        connection->state = CONNECTION_CLOSED;
    }
    if (connection->state == CONNECTION_CLOSING || connection->state == CONNECTION_CLOSED)
        return 0;
    if (connection->has_messages)
        read_messages(connection, now);
    if (connection->state == CONNECTION_READY)
        return 0;
    if ((connection->can_read || connection->child.exited) && read_handshake(connection, now) < 0)
        return -1;
    return connection->can_write ? send_script_and_files(connection, now) : 0;
}

bool connection_has_ended(const struct connection *connection)
{
    return connection->child.exited && connection->child.output < 0;
}

bool connection_has_timed_out(const struct connection *connection, double now)
{
    double limit = connection->plan->timeout > 0 ? connection->plan->timeout : PLAN_CONNECT_SECONDS;
    double silence = now - connection->heard_at;

    if (connection->state == CONNECTION_CONNECTING && silence > limit)
        error_set(ERROR_DATA, "timed out: no answer within %g s", limit);
    else if (connection->sends_heartbeats && !connection->child.exited &&
             silence > fmax(limit, MIN_SILENCE_SECONDS))
        error_set(ERROR_DATA, "timed out: no heartbeat for %.0f s", silence);
    else
        return false;
    return true;
}

void connection_set_exit_error(const struct connection *connection)
{
    const char *launcher = launcher_name(connection->plan, connection->host);
    const struct child *child = &connection->child;
    bool is_ssh = launcher_is_ssh(connection->plan, connection->host);

    if (connection->state == CONNECTION_CONNECTING)
        error_set(ERROR_DATA, "%s: %s %s",
                  connection->logged_in ? "cannot send the files" : "cannot connect", launcher,
                  child_phrase(child).text);
    else if (is_ssh && (child->status == 255 || child->status < 0))
        error_set(ERROR_DATA, "the connection was lost: %s %s", launcher, child_phrase(child).text);
    else
        error_set(ERROR_DATA, "%s %s", connection->plan->command[0], child_phrase(child).text);
}

void connection_quote_messages(struct connection *connection)
{
    struct error *error = error_last();

    flush_messages(connection);

    size_t first = connection->line_count - size_min(connection->line_count, CONNECTION_LAST_LINES);
    for (size_t i = first; i < connection->line_count; i++) {
        size_t length = strlen(error->text);

        snprintf(error->text + length, sizeof error->text - length, "%s%s",
                 i == first ? ": " : " | ", connection->last_lines[i % CONNECTION_LAST_LINES].text);
    }
}

void connection_close(struct connection *connection, double now)
{
    if (connection->state == CONNECTION_CLOSED || connection->state == CONNECTION_CLOSING)
        return;
    flush_messages(connection);
    child_terminate(&connection->child);
    connection->state = CONNECTION_CLOSING;
    connection->heard_at = now;
    if (connection->child.exited) {
        child_reap(&connection->child);
        connection->state = CONNECTION_CLOSED;
    }
}

void connection_free(struct connection *connection)
{
    if (connection->state != CONNECTION_CLOSED)
        child_reap(&connection->child);
    connection->state = CONNECTION_CLOSED;
    buffer_free(&connection->unsent);
}
