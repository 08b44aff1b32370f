"""A bad network between an SSH client and the sshd of a test, on loopback.

Usage: proxy.py SERVER_PORT PORT_FILE MODE [BYTES]

It writes the port that it listens on to PORT_FILE, and to PORT_FILE.sent a line for each connection
that has ended, with the bytes that the client sent and those that it received. MODE is:

    plain    nothing is wrong
    narrow   tiny segments and buffers
    cut      the first connection is closed once the server has sent BYTES
    freeze   the first connection falls silent then, but stays open
"""

import contextlib
import itertools
import os
import socket
import sys
import threading

SERVER_PORT, PORT_FILE, MODE = int(sys.argv[1]), sys.argv[2], sys.argv[3]


def new_socket() -> socket.socket:
    end = socket.socket()
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if MODE == "narrow":
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1024)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    return end


def copy(source: socket.socket, target: socket.socket, limit: int = sys.maxsize) -> int:
    """Until either end closes, or up to the limit."""
    total = 0
    with contextlib.suppress(OSError):
        while total < limit and (data := source.recv(min(limit - total, 1 << 16))):
            target.sendall(data)
            total += len(data)
    return total


def hang_up(*ends: socket.socket) -> None:
    for end in ends:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


def answer(server: socket.socket, client: socket.socket, is_first: bool) -> int:
    is_faulty = is_first and MODE in ("cut", "freeze")
    received = copy(server, client, int(sys.argv[4]) if is_faulty else sys.maxsize)
    if not is_faulty or MODE == "cut":
        hang_up(client, server)
    return received


def serve(client: socket.socket, is_first: bool) -> None:
    server = new_socket()
    server.connect(("127.0.0.1", SERVER_PORT))
    received: list[int] = []
    answering = threading.Thread(target=lambda: received.append(answer(server, client, is_first)))
    answering.start()
    sent = copy(client, server)
    hang_up(client, server)
    answering.join()
    server.close()
    client.close()
    with open(f"{PORT_FILE}.sent", "a", encoding="ascii") as log:
        log.write(f"{sent} {received[0]}\n")


def main() -> None:
    listener = new_socket()
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    with open(f"{PORT_FILE}.new", "w", encoding="ascii") as file:
        file.write(f"{listener.getsockname()[1]}\n")
    os.rename(f"{PORT_FILE}.new", PORT_FILE)
    for number in itertools.count():
        threading.Thread(target=serve, args=(listener.accept()[0], number == 0)).start()


if __name__ == "__main__":
    main()
