#include "remote/ssh_client.h"

#ifdef HAVE_LIBSSH2
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "base/size.h"
#include "remote/ssh_keystream.h"
#include "remote/ssh_login.h"

/* The most that libssh2 puts in a packet. */
#define PACKET_SIZE 32700

/* No more input is taken while this much waits for the socket. */
#define QUEUE_LIMIT (256 * KIB)

#define BUFFER_SIZE (256 * KIB)

/* libssh2 fails if a packet is half sent when it must send another, as it does for a key exchange
 * or a window adjustment. So each packet goes whole into our own queue. */
struct client {
    LIBSSH2_SESSION *session;
    LIBSSH2_CHANNEL *channel;
    int socket;
    struct buffer queue;
    size_t flushed;         /* of the queue */
    struct buffer received; /* read from the socket, many packets at a time */
    size_t taken;           /* of `received` */
    bool drained;           /* the socket will give no more */
    bool hung_up;           /* report the closed socket to libssh2 */

    struct buffer input; /* from standard input */
    size_t input_sent;
    enum {
        INPUT_OPEN,
        INPUT_ENDED,
        INPUT_CLOSED, /* the host has been told */
    } input_state;
    struct buffer output;
};

static ssize_t queue_packet(libssh2_socket_t socket, const void *data, size_t size, int flags,
                            void **context)
{
    struct client *client = *context;

    (void)socket;
    (void)flags;
    return buffer_append(&client->queue, data, size) < 0 ? -ENOMEM : (ssize_t)size;
}

/* sshd holds a small packet back until the one before is acknowledged, which would take 40 ms. */
static ssize_t receive_and_acknowledge(libssh2_socket_t socket, void *data, size_t size, int flags,
                                       void **context)
{
    ssize_t count = recv(socket, data, size, flags);
    int on = 1;

    (void)context;
    if (count < 0)
        return -errno;
    setsockopt(socket, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
    return count;
}

static ssize_t take_received(libssh2_socket_t socket, void *data, size_t size, int flags,
                             void **context)
{
    struct client *client = *context;

    (void)socket;
    (void)flags;
    size = size_min(size, client->received.size - client->taken);
    if (size == 0)
        return client->hung_up ? -ECONNRESET : -EAGAIN;
    memcpy(data, client->received.data + client->taken, size);
    client->taken += size;
    return (ssize_t)size;
}

/* A lost connection is reported by the next read, after the data that came before it. */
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

static void receive(struct client *client)
{
    ssize_t count = receive_and_acknowledge(client->socket, client->received.data, BUFFER_SIZE,
                                            MSG_DONTWAIT, NULL);

    client->received.size = count > 0 ? (size_t)count : 0;
    client->taken = 0;
    client->drained = count == 0 || (count < 0 && count != -EAGAIN && count != -EINTR);
}

/* Both streams share one window, so both are always drained. */
static int copy_stream(struct client *client, int stream, int fd, bool *moved)
{
    for (;;) {
        ssize_t count = libssh2_channel_read_ex(client->channel, stream,
                                                (char *)client->output.data, BUFFER_SIZE);

        if (count == 0 || count == LIBSSH2_ERROR_EAGAIN)
            return 0;
        if (count < 0)
            return ssh_fail(client->session, "the connection was lost");
        *moved = true;
        if (io_write(fd, client->output.data, (size_t)count) < 0)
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
    bool all_taken = client->taken == client->received.size;
    struct pollfd watched[] = {
        {client->socket, (short)(POLLIN | (client->queue.size > 0 ? POLLOUT : 0)), 0},
        {wants_input ? STDIN_FILENO : -1, POLLIN, 0},
    };
    if (poll(watched, COUNT_OF(watched), may_wait && all_taken ? -1 : 0) < 0)
        return errno == EINTR ? 0 : fail_errno("cannot wait for the host");
    if (watched[1].revents) {
        if (io_read(STDIN_FILENO, client->input.data, BUFFER_SIZE, &client->input.size) < 0)
            return -1;
        client->input_sent = 0;
        client->input_state = client->input.size > 0 ? INPUT_OPEN : INPUT_ENDED;
    }
    if (watched[0].revents & ~POLLOUT && all_taken)
        receive(client);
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

        /* If the queue gets space, buffered input can be sent, so do not block. */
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
union callback {
    LIBSSH2_SEND_FUNC((*send));
    LIBSSH2_RECV_FUNC((*receive));
    void *data;
};

static void set_callback(const struct client *client, int kind, union callback callback)
{
    libssh2_session_callback_set(client->session, kind, callback.data);
}

static int run(struct client *client, const char *command, int *exit_status)
{
    if (buffer_reserve(&client->input, BUFFER_SIZE) < 0 ||
        buffer_reserve(&client->received, BUFFER_SIZE) < 0 ||
        buffer_reserve(&client->output, BUFFER_SIZE) < 0)
        return -1;
    set_callback(client, LIBSSH2_CALLBACK_RECV,
                 (union callback){.receive = receive_and_acknowledge});
    client->channel = libssh2_channel_open_session(client->session);
    if (!client->channel || libssh2_channel_exec(client->channel, command) != 0)
        return ssh_fail(client->session, "cannot start a command");
    libssh2_session_set_blocking(client->session, 0);
    set_callback(client, LIBSSH2_CALLBACK_SEND, (union callback){.send = queue_packet});
    set_callback(client, LIBSSH2_CALLBACK_RECV, (union callback){.receive = take_received});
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

    ssh_keystream_start();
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
    buffer_free(&client.received);
    buffer_free(&client.input);
    buffer_free(&client.output);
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
