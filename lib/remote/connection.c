#include "remote/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cpu_share.h"
#include "base/io.h"
#include "base/size.h"
#include "remote/handshake.h"
#include "remote/launcher.h"
#include "remote/script.h"
#include "remote/share.h"

/* The time between SIGTERM and SIGKILL. */
#define GRACE_SECONDS 1.0

/* However short the timeout, several heartbeats must be missed. */
#define MIN_SILENCE_SECONDS 2.0

/* Long enough for a launcher to pass on the exit of a command that has printed an error. */
#define HOLD_SECONDS 2.0

static int reset(struct connection *connection, double now)
{
    struct digest random;

    *connection = (struct connection){
        .plan = connection->plan,
        .host = connection->host,
        .slot = connection->slot,
        .sharers = connection->sharers,
        .is_first = connection->is_first,
        .holds_messages = connection->holds_messages,
        .decoders = connection->decoders,
        .asked_decoders = connection->asked_decoders,
        .child = CHILD_NONE,
        .heard_at = now,
        .unsent = connection->unsent,
        .messages = {connection->host->name, connection->plan->relay},
    };
    connection->unsent.size = 0;
    if (getentropy(&random, sizeof random) < 0)
        return fail_errno("cannot get random bytes");
    connection->id = digest_phrase(random);
    return 0;
}

static int connect_to_shell(struct connection *connection)
{
    if (launcher_start(connection->plan, connection->host, &connection->child) < 0)
        return -1;
    connection->state = CONNECTION_CONNECTING;
    return 0;
}

void connection_tell_observer(const struct connection *connection, const char *environment)
{
    struct run_observer *observer = connection->plan->observer;

    if (observer)
        observer->add_worker(observer, connection->host, environment);
}

static int start_directly(struct connection *connection)
{
    unsigned count = share_threads(connection->slot, connection->sharers);
    const char *openmp_given = getenv("OMP_NUM_THREADS");
    struct phrase slot;
    struct phrase threads;
    struct phrase openmp;
    const char *host = SCRIPT_HOST_VARIABLE "=local";
    const char *const variables[] = {host, slot.text, threads.text,
                                     openmp_given && *openmp_given ? NULL : openmp.text, NULL};
    const struct child_options options = {.variables = variables, .own_group = true};

    snprintf(slot.text, sizeof slot.text, SCRIPT_SLOT_VARIABLE "=%zu", connection->slot);
    snprintf(threads.text, sizeof threads.text, CPU_SHARE_VARIABLE "=%u", count);
    snprintf(openmp.text, sizeof openmp.text, "OMP_NUM_THREADS=%u", count);
    if (child_start(&connection->child, connection->plan->command, options) < 0)
        return -1;
    connection->state = CONNECTION_READY;
    connection->logged_in = connection->in_command = true;
    connection_tell_observer(connection, NULL);
    return 0;
}

bool connection_is_direct(const struct connection *connection)
{
    return connection->host->is_local && connection->plan->shard_count == 0 &&
           sent_files_are_in_place(&connection->plan->sent_files) &&
           !share_may_divide_cards(connection->sharers, !connection->plan->runs_only_tools);
}

int connection_open(struct connection *connection, double now)
{
    if (reset(connection, now) < 0)
        return -1;
    if (connection_is_direct(connection))
        return start_directly(connection);
    return script_for_command(connection) < 0 ? -1 : connect_to_shell(connection);
}

int connection_open_ping(struct connection *connection, const struct host_checks *checks,
                         double now)
{
    if (reset(connection, now) < 0 ||
        (checks ? script_for_environment(connection, checks) : script_for_ping(connection)) < 0)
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

static void add_message(struct connection *connection, double now)
{
    if (connection->messages.held_size == 0)
        connection->held_at = now;
    if (connection->in_command)
        messages_add(&connection->messages, &connection->message);
    else
        messages_add_banner(&connection->messages, &connection->message);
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
            connection->sends_heartbeats = connection->in_command = true;
            connection->heard_at = now;
        } else if (!ends_heartbeat && line_add(&connection->message, bytes[i])) {
            add_message(connection, now);
        }
    }
    return size > 0;
}

static void read_last_messages(struct connection *connection)
{
    /* Read at most one pipe's capacity, in case the child never stops writing. */
    for (unsigned reads = 0; reads < 16 && read_messages(connection, connection->heard_at); reads++)
        continue;
    messages_add_banner(&connection->messages, &connection->handshake);
    add_message(connection, connection->heard_at);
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
    if (!connection->holds_messages || now - connection->held_at > HOLD_SECONDS)
        messages_release(&connection->messages);
    if (connection->state == CONNECTION_READY)
        return 0;
    if ((connection->can_read || connection->child.exited) && handshake_read(connection, now) < 0)
        return -1;
    return connection->can_write ? handshake_write(connection, now) : 0;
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

    if (connection->obstacle.text[0])
        error_set(ERROR_DATA, "%s", connection->obstacle.text);
    else if (connection->state == CONNECTION_CONNECTING)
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
    read_last_messages(connection);
    messages_release(&connection->messages);
    messages_quote_last(&connection->messages);
}

/* A shell gives 126 for a command that cannot be run and 127 for one that is not found. A pipeline
 * has the status of its last command, so the messages count too. Other programs may mean something
 * else by 2 or by "not found", so those count only until the command has worked somewhere. */
bool connection_was_refused(struct connection *connection)
{
    const struct messages *messages = &connection->messages;
    int status = connection->child.status;

    if (connection->state != CONNECTION_READY || !connection->child.exited || status < 0 ||
        (status > 2 && status != 126 && status != 127))
        return false;
    read_last_messages(connection);
    if (status <= 2 && !messages->has_usage_error &&
        !(connection->holds_messages && (status == 2 || messages->has_not_found)))
        return false;
    connection_set_exit_error(connection);
    messages_quote_refusal(&connection->messages);
    return true;
}

void connection_mute(struct connection *connection)
{
    connection->messages.relay = NULL;
}

void connection_close(struct connection *connection, double now)
{
    if (connection->state == CONNECTION_CLOSED || connection->state == CONNECTION_CLOSING)
        return;
    read_last_messages(connection);
    messages_release(&connection->messages);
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
