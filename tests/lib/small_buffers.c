/* For LD_PRELOAD: gives each IPv4 socket tiny buffers, so that sends come up short. */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int socket(int domain, int type, int protocol)
{
    const int size = 4096;
    int fd = (int)syscall(SYS_socket, domain, type, protocol);

    if (fd >= 0 && domain == AF_INET) {
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof size);
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof size);
    }
    return fd;
}
