"""Has py_server.py run the script on standard input, and exits as the script did.

Usage: python -IS py_client.py SOCKET [ARGUMENT]...
"""

# Importing `socket` would more than double the time of this program.
import _socket
import os
import sys

streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server = _socket.socket(_socket.AF_UNIX)
server.connect(sys.argv[1])
server.sendmsg([b"%d" % os.getpid()], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
status = server.recv(1)
sys.exit(status[0] if status else "py: the script died")
