#include "remote/handshake.h"

#include <stdio.h>
#include <string.h>

#include "base/io.h"
#include "remote/decoders.h"
#include "remote/script.h"

/* The rest of a line that begins with `word`, or NULL. */
static const char *after(const char *line, const char *word)
{
    return strncmp(line, word, strlen(word)) == 0 ? line + strlen(word) : NULL;
}

static const struct sent_file *requested_file(const struct plan *plan, const char *text)
{
    size_t count = sent_files_count(&plan->sent_files);
    uint64_t number;

    if (!text || !text_to_u64(text, &number))
        return NULL;
    if (number == count && plan->program)
        return &plan->program->file;
    return number < count ? sent_files_at(&plan->sent_files, number) : NULL;
}

static void copy_answer(struct phrase *answer, const char *text)
{
    if (text)
        snprintf(answer->text, sizeof answer->text, "%s", text);
}

static int handle_request(struct connection *connection, const char *line)
{
    const struct sent_file *wanted = requested_file(connection->plan, after(line, "want "));
    const struct sent_file *received = requested_file(connection->plan, after(line, "got "));
    const char *warned = after(line, "warning ");
    const char *lacked = after(line, "lacks ");
    uint64_t decoder;

    connection->logged_in = true;
    if (lacked && text_to_u64(lacked, &decoder) && decoder < DECODERS_MAX)
        connection->lacked_decoders |= UINT64_C(1) << decoder;
    copy_answer(&connection->answer, after(line, "host "));
    copy_answer(&connection->obstacle, after(line, "unusable "));
    if (warned)
        warning("%s: %s", connection->host->name, warned);
    if (wanted || received) {
        connection->upload = wanted;
        connection->uploaded = 0;
        io_grow_pipe(connection->child.input);
    }
    if (strcmp(line, "ready") == 0) {
        connection->state = CONNECTION_READY;
        connection_tell_observer(connection, connection->answer.text);
    }
    if (!received)
        return 0;
    return sent_file_check_unchanged(received) < 0 ? -1 : buffer_print(&connection->unsent, "\n");
}

/* Reads byte by byte, so that the command's output stays in the pipe. Lines that are not from the
 * script, such as a login banner, are relayed as messages. */
int handshake_read(struct connection *connection, double now)
{
    struct line *line = &connection->handshake;
    char letter;

    for (size_t count = 0; count < 4 * KIB && connection->state == CONNECTION_CONNECTING &&
                           connection_read(connection, &letter, 1);
         count++) {
        if (!line_add(line, letter))
            continue;

        char *mark = strstr(line->text, SCRIPT_PREFIX);
        if (mark) {
            connection->heard_at = now;
            if (handle_request(connection, mark + strlen(SCRIPT_PREFIX)) < 0)
                return -1;
            *mark = '\0';
            line->length = (size_t)(mark - line->text);
        }
        messages_add_banner(&connection->messages, line);
    }
    return 0;
}

int handshake_write(struct connection *connection, double now)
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
