#include "remote/ssh_client.h"

#ifdef HAVE_LIBSSH2
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "base/size.h"
#include "remote/ssh_login.h"

/* The most that libssh2 puts in a packet. */
#define PACKET_SIZE 32700

/* No more input is taken while this much waits for the socket. */
#define QUEUE_LIMIT (256 * KIB)

#define TRANSIT_SIZE (256 * KIB)

/* libssh2 cannot cope with half a packet sent when it needs to send another, as it does to answer
 * a change of keys or widen a window. So its packets always go whole into a queue of ours. */
struct client {
    LIBSSH2_SESSION *session;
    LIBSSH2_CHANNEL *channel;
    int socket;
    struct buffer queue;
    size_t flushed;      /* of the queue */
    struct buffer inbox; /* read from the socket, many packets at a time */
    size_t taken;        /* of the inbox */
    bool drained;        /* the socket will give no more */
    bool hung_up;        /* and libssh2 may know it, as it has nothing left to pass on */

    struct buffer input; /* from standard input */
    size_t input_sent;
    enum {
        INPUT_OPEN,
        INPUT_ENDED,
        INPUT_CLOSED, /* the host has been told */
    } input_state;
    struct buffer transit;
};

static ssize_t queue_packet(libssh2_socket_t socket, const void *data, size_t size, int flags,
                            void **context)
{
    struct client *client = *context;

    (void)socket;
    (void)flags;
    return buffer_append(&client->queue, data, size) < 0 ? -ENOMEM : (ssize_t)size;
}

static ssize_t take_from_inbox(libssh2_socket_t socket, void *data, size_t size, int flags,
                               void **context)
{
    struct client *client = *context;

    (void)socket;
    (void)flags;
    size = size_min(size, client->inbox.size - client->taken);
    if (size == 0)
        return client->hung_up ? -ECONNRESET : -EAGAIN;
    memcpy(data, client->inbox.data + client->taken, size);
    client->taken += size;
    return (ssize_t)size;
}

/* A connection that is lost shows when it is read, after all that came before. */
static void flush_queue(struct client *client)
{
    struct buffer *queue = &client->queue;
    ssize_t count = queue->size == 0
                        ? 0
                        : send(client->socket, queue->data + client->flushed,
                               queue->size - client->flushed, MSG_DONTWAIT | MSG_NOSIGNAL);

    if (count >= 0)
        client->flushed += (size_t)count;
    else if (errno != EAGAIN && errno != EINTR)
        client->flushed = queue->size;
    if (client->flushed > 0 && client->flushed >= queue->size / 2) {
        queue->size -= client->flushed;
        memmove(queue->data, queue->data + client->flushed, queue->size);
        client->flushed = 0;
    }
}

static void fill_inbox(struct client *client)
{
    ssize_t count = recv(client->socket, client->inbox.data, TRANSIT_SIZE, MSG_DONTWAIT);

    client->inbox.size = count > 0 ? (size_t)count : 0;
    client->taken = 0;
    client->drained = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
}

/* Both streams share one window, so both are always drained. */
static int copy_stream(struct client *client, int stream, int fd, bool *moved)
{
    for (;;) {
        ssize_t count = libssh2_channel_read_ex(client->channel, stream,
                                                (char *)client->transit.data, TRANSIT_SIZE);

        if (count == 0 || count == LIBSSH2_ERROR_EAGAIN)
            return 0;
        if (count < 0)
            return ssh_fail(client->session, "the connection was lost");
        *moved = true;
        if (io_write(fd, client->transit.data, (size_t)count) < 0)
            return -1;
    }
}

/* Input that the command no longer takes is dropped, as a pipe would. */
static int send_input(struct client *client, bool *moved)
{
    struct buffer *input = &client->input;
    ssize_t count = 1;

    while (count > 0 && client->input_sent < input->size && client->queue.size < QUEUE_LIMIT) {
        count = libssh2_channel_write(client->channel, (char *)input->data + client->input_sent,
                                      size_min(input->size - client->input_sent, PACKET_SIZE));
        if (count == LIBSSH2_ERROR_CHANNEL_CLOSED)
            count = (ssize_t)(input->size - client->input_sent);
        if (count < 0 && count != LIBSSH2_ERROR_EAGAIN)
            return ssh_fail(client->session, "the connection was lost");
        client->input_sent += count > 0 ? (size_t)count : 0;
        *moved |= count > 0;
    }
    if (client->input_state == INPUT_ENDED &&
        libssh2_channel_send_eof(client->channel) != LIBSSH2_ERROR_EAGAIN)
        client->input_state = INPUT_CLOSED;
    return 0;
}

static int exchange_bytes(struct client *client, bool may_wait)
{
    bool wants_input =
        client->input_state == INPUT_OPEN && client->input_sent == client->input.size;
    bool inbox_empty = client->taken == client->inbox.size;
    struct pollfd watched[] = {
        {client->socket, (short)(POLLIN | (client->queue.size > 0 ? POLLOUT : 0)), 0},
        {wants_input ? STDIN_FILENO : -1, POLLIN, 0},
    };
    if (poll(watched, COUNT_OF(watched), may_wait && inbox_empty ? -1 : 0) < 0)
        return errno == EINTR ? 0 : fail_errno("cannot wait for the host");
    if (watched[1].revents) {
        if (io_read(STDIN_FILENO, client->input.data, TRANSIT_SIZE, &client->input.size) < 0)
            return -1;
        client->input_sent = 0;
        client->input_state = client->input.size > 0 ? INPUT_OPEN : INPUT_ENDED;
    }
    if (watched[0].revents & ~POLLOUT && inbox_empty)
        fill_inbox(client);
    return 0;
}

/* The exit status reads 0 until the channel has closed, so wait for that. */
static int pump(struct client *client)
{
    for (;;) {
        size_t taken = client->taken;
        bool moved = false;

        if (send_input(client, &moved) < 0 || copy_stream(client, 0, STDOUT_FILENO, &moved) < 0 ||
            copy_stream(client, SSH_EXTENDED_DATA_STDERR, STDERR_FILENO, &moved) < 0)
            return -1;
        moved |= client->taken != taken;
        if (!moved && libssh2_channel_eof(client->channel) &&
            libssh2_channel_wait_closed(client->channel) == 0)
            return 0;
        if (!moved && client->drained)
            return fail("the host closed the connection");

        /* A queue that is about to empty makes room for input that has been read already. */
        bool was_full = client->queue.size >= QUEUE_LIMIT;
        flush_queue(client);
        if (exchange_bytes(client, !moved && !(was_full && client->queue.size < QUEUE_LIMIT)) < 0)
            return -1;
    }
}

static int take_exit_status(struct client *client, int *exit_status)
{
    char *name = NULL;

    *exit_status = libssh2_channel_get_exit_status(client->channel);
    libssh2_channel_get_exit_signal(client->channel, &name, NULL, NULL, NULL, NULL, NULL);
    if (!name)
        return 0;
    error_set(ERROR_DATA, "the remote command was killed by SIG%s", name);
    libssh2_free(client->session, name);
    return -1;
}

/* libssh2 takes its callbacks as pointers to data. */
static void take_over_socket(struct client *client)
{
    const union {
        LIBSSH2_SEND_FUNC((*function));
        void *data;
    } sender = {queue_packet};
    const union {
        LIBSSH2_RECV_FUNC((*function));
        void *data;
    } receiver = {take_from_inbox};

    libssh2_session_set_blocking(client->session, 0);
    libssh2_session_callback_set(client->session, LIBSSH2_CALLBACK_SEND, sender.data);
    libssh2_session_callback_set(client->session, LIBSSH2_CALLBACK_RECV, receiver.data);
}

static int run(struct client *client, const char *command, int *exit_status)
{
    if (buffer_reserve(&client->input, TRANSIT_SIZE) < 0 ||
        buffer_reserve(&client->inbox, TRANSIT_SIZE) < 0 ||
        buffer_reserve(&client->transit, TRANSIT_SIZE) < 0)
        return -1;
    client->channel = libssh2_channel_open_session(client->session);
    if (!client->channel || libssh2_channel_exec(client->channel, command) != 0)
        return ssh_fail(client->session, "cannot start a command");
    take_over_socket(client);
    if (pump(client) < 0 || take_exit_status(client, exit_status) < 0)
        return -1;
    libssh2_session_disconnect(client->session, "done");
    flush_queue(client);
    return 0;
}

int ssh_client_run(const char *destination, const char *config_path, const char *command,
                   int *exit_status)
{
    struct client client = {.socket = -1};
    struct ssh_config config = {0};
    int status = -1;

    if (libssh2_init(0) != 0)
        return fail("cannot start libssh2");
    client.session = libssh2_session_init_ex(NULL, NULL, NULL, &client);
    if (!client.session)
        error_set(ERROR_DATA, "cannot start libssh2");
    else if (ssh_config_load(&config, destination, config_path) == 0 &&
             ssh_login(client.session, &config, &client.socket) == 0)
        status = run(&client, command, exit_status);

    /* Freeing a session waits for its channels to close, unless the host is seen to be gone. */
    client.hung_up = true;
    if (client.socket >= 0)
        shutdown(client.socket, SHUT_RDWR);
    if (client.session)
        libssh2_session_free(client.session);
    if (client.socket >= 0)
        close(client.socket);
    libssh2_exit();
    ssh_config_free(&config);
    buffer_free(&client.queue);
    buffer_free(&client.inbox);
    buffer_free(&client.input);
    buffer_free(&client.transit);
    return status;
}
#else
int ssh_client_run(const char *destination, const char *config_path, const char *command,
                   int *exit_status)
{
    (void)destination;
    (void)config_path;
    (void)command;
    *exit_status = 0;
    return fail("this trun was built without libssh2");
}
#endif
