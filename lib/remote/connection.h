/* One process on one host, from starting its launcher to its exit: the greeting, the files that it
 * asks for, its messages, and whether it is alive. Nothing here waits. */
#ifndef REMOTE_CONNECTION_H
#define REMOTE_CONNECTION_H

#include <poll.h>

#include "base/child.h"
#include "remote/command_key.h"

enum {
    LINK_POLL_COUNT = 3,
    LINK_LAST_LINES = 3,
    LINK_LINE_SIZE = 1024
};

enum link_state {
    LINK_CLOSED,
    LINK_CONNECTING,
    LINK_READY,   /* child.input and child.output are the command's, and the caller's to use */
    LINK_CLOSING, /* dismissed, but not gone yet */
};

struct line {
    char text[LINK_LINE_SIZE];
    size_t length;
};

/* Set `plan`, `host` and `slot`, and leave the rest zero. Times are those of the caller's clock. */
struct link {
    const struct plan *plan;
    const struct machine *host;
    size_t slot;
    bool checks_cache; /* read the host's copies of the sent files, to find damage */

    enum link_state state;
    struct child child;
    double heard_at;      /* when it last showed life; the caller sets it too, once it is ready */
    bool beats;           /* so its silence means something */
    bool greeted;         /* it has logged in */
    struct phrase answer; /* the script's `host` line */

    struct buffer unsent; /* of the script */
    size_t sent;
    const struct cargo_file *upload;
    uint64_t uploaded;
    struct line greeting;
    struct line message;
    bool in_beat;
    struct phrase last_lines[LINK_LAST_LINES];
    size_t line_count;
};

/* Start the command; or a ping, which with a recipe asks for the host's setup: see script.h. */
MUST_CHECK int link_open(struct link *link, double now);
MUST_CHECK int link_open_ping(struct link *link, const struct recipe *recipe, double now);

/* Fills in what to wait for: input, output and errors. Output is always watched. */
void link_watch(const struct link *link, bool has_more_input, struct pollfd *watched);

/* Does what poll has found possible, except on the pipes of a link that is ready. An error is ours
 * and not the host's. */
MUST_CHECK int link_serve(struct link *link, const struct pollfd *watched, double now);

/* Sends what fits of part of a file, and adds that to *sent. If the child takes no more input,
 * child.input is closed. */
MUST_CHECK int link_send(struct link *link, int fd, uint64_t offset, uint64_t size, uint64_t *sent);

/* The same from memory. */
size_t link_write(struct link *link, const void *data, size_t size);

/* Reads what has come. At the end, child.output is closed. */
size_t link_read(struct link *link, void *data, size_t size);

/* Whether the child has exited and all its output has been read. */
bool link_has_ended(const struct link *link);

/* Whether the host has been silent for too long, and if so sets the error. */
bool link_has_timed_out(const struct link *link, double now);

/* Sets the error to how the child has ended. */
void link_blame_exit(const struct link *link);

/* Appends to the error the last lines that the child has printed. */
void link_quote_messages(struct link *link);

/* Ends the child. The link is closed by a later link_serve. */
void link_dismiss(struct link *link, double now);

/* Kills it, if it is still there. */
void link_free(struct link *link);

#endif
