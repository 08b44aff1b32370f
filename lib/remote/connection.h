/* One process on one host, from the start of its launcher to its exit: the handshake, the upload of
 * sent files, its messages and its heartbeat. No function here blocks. */
#ifndef REMOTE_CONNECTION_H
#define REMOTE_CONNECTION_H

#include "remote/child.h"
#include "remote/messages.h"
#include "remote/plan.h"

enum connection_state {
    CONNECTION_CLOSED,
    CONNECTION_CONNECTING,
    CONNECTION_READY,   /* the caller may use child.input and child.output */
    CONNECTION_CLOSING, /* told to end, but still running */
};

struct decoders;

/* Set the first eight, and leave the rest zero. Times are those of the caller's clock. */
struct connection {
    const struct plan *plan;
    const struct worker_host *host;
    size_t slot;
    size_t sharers; /* the workers among which the host's cores and cards are divided */
    bool is_first;  /* on its host: it reads cached copies whole, prunes the cache, and warns */
    bool holds_messages; /* the command has not worked anywhere yet, and so may be wrong */
    const struct decoders *decoders;
    uint64_t asked_decoders; /* the script checks these */

    struct phrase id; /* unique among all processes and hosts */
    enum connection_state state;
    struct child child;
    double heard_at;        /* its last sign of life; the caller also sets it on output */
    bool sends_heartbeats;  /* so silence means that the host is lost */
    bool logged_in;         /* the script has started */
    struct phrase answer;   /* the script's `host` line */
    struct phrase obstacle; /* the script's `unusable` line */
    uint64_t lacked_decoders;

    bool has_more_input; /* set by the caller: it has bytes for the command */
    bool can_write;      /* these three are what the last poll found for the child's pipes */
    bool can_read;
    bool has_messages;

    struct buffer unsent; /* of the script */
    size_t sent;
    const struct sent_file *upload;
    uint64_t uploaded;
    struct line handshake;
    struct line message;
    bool in_heartbeat;
    bool in_command; /* what comes on standard error is the command's */
    struct messages messages;
    double held_at; /* when the oldest message that is held came */
};

/* The first starts the command. The second starts a ping or, with `checks`, a check of the host's
 * environment: see script.h. */
MUST_CHECK int connection_open(struct connection *connection, double now);
MUST_CHECK int connection_open_ping(struct connection *connection, const struct host_checks *checks,
                                    double now);

/* Tells the plan's observer, if it has one, that the command has started. */
void connection_tell_observer(const struct connection *connection, const char *environment);

/* Whether anything waits to be written to the child. */
bool connection_has_input(const struct connection *connection);

/* Handles the events that poll reported, except for the input and output of a connection that is
 * ready. An error is a local one, not a failure of the host. */
MUST_CHECK int connection_serve(struct connection *connection, double now);

/* Sends as much of a range of a file as the pipe takes, and adds that to *sent. If the child has
 * closed its input, child.input is closed. */
MUST_CHECK int connection_send(struct connection *connection, int fd, uint64_t offset,
                               uint64_t size, uint64_t *sent);

/* The same from memory. */
size_t connection_write(struct connection *connection, const void *data, size_t size);

/* Reads the available output. At its end, child.output is closed. */
size_t connection_read(struct connection *connection, void *data, size_t size);

/* Whether the child has exited and all its output has been read. */
bool connection_has_ended(const struct connection *connection);

/* Whether the host has been silent for too long, and if so sets the error. */
bool connection_has_timed_out(const struct connection *connection, double now);

/* Sets the error to how the child has ended. */
void connection_set_exit_error(const struct connection *connection);

/* Appends to the error the last lines that the child has printed. */
void connection_quote_messages(struct connection *connection);

/* Whether the command has ended because of its usage, or because a program was not found. If so,
 * sets the error, with the command's message. */
bool connection_was_refused(struct connection *connection);

/* Drops the messages that have not been passed on, and all later ones. */
void connection_mute(struct connection *connection);

/* Whether the command is started without a shell, so that a failure to start is its own. */
bool connection_is_direct(const struct connection *connection);

/* Tells the child to end. A later connection_serve completes the close. */
void connection_close(struct connection *connection, double now);

/* Kills the child if it still runs. */
void connection_free(struct connection *connection);

#endif
