/* The lines that a worker prints: passes them on with its host's name, and finds among them why it
 * has failed. */
#ifndef REMOTE_MESSAGES_H
#define REMOTE_MESSAGES_H

#include <stddef.h>

#include "base/error.h"
#include "base/text.h"

enum {
    MESSAGES_LAST_LINES = 3,
    MESSAGES_LINE_SIZE = 1024
};

struct line {
    char text[MESSAGES_LINE_SIZE];
    size_t length;
};

/* Returns whether the line is now complete. A line that is too long is split. */
bool line_add(struct line *line, char letter);

/* Set the first two, and leave the rest zero. */
struct messages {
    const char *host;
    void (*relay)(const char *line); /* may be NULL */

    /* Every worker prints the same lines for a wrong command. So lines are held back for a while,
     * and only one worker's are shown. Each ends with a NUL. */
    char held[4 * MESSAGES_LINE_SIZE];
    size_t held_size;

    bool has_usage_error; /* of one of our tools */
    bool has_not_found;   /* of a shell */
    struct phrase last_lines[MESSAGES_LAST_LINES];
    size_t count;
};

/* Both empty the line. The first is for what comes before the command starts, and is not held. */
void messages_add_banner(struct messages *messages, struct line *line);
void messages_add(struct messages *messages, struct line *line);

/* Passes on the lines that are held. */
void messages_release(struct messages *messages);

/* Appends the last lines to the error. */
void messages_quote_last(const struct messages *messages);

/* Appends to the error the held line that says why the command was refused, and passes on the
 * others. */
void messages_quote_refusal(struct messages *messages);

#endif
