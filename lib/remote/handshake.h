/* trun's side of a connection until its command starts: sends the script, and answers it. See
 * script.h for its requests. An error is a local one. */
#ifndef REMOTE_HANDSHAKE_H
#define REMOTE_HANDSHAKE_H

#include "remote/connection.h"

MUST_CHECK int handshake_read(struct connection *connection, double now);
MUST_CHECK int handshake_write(struct connection *connection, double now);

#endif
