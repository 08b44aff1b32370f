/* The shell scripts that run on a host, put together from the parts in sh/. They need no program of
 * tensorutils there.
 *
 * A script is sent on standard input. Nothing else is sent until it asks, because a shell reads
 * ahead. It writes lines that begin with SCRIPT_PREFIX to standard output:
 *
 *   want N        send the bytes of sent file N; the program follows the last of them
 *   got N         send a newline if the file did not change during the upload
 *   busy          it is reading a large file, and has not hung
 *   lacks N       decoder N cannot be loaded
 *   warning ...   for the user
 *   unusable ...  why the command cannot be run on this host
 *   ready         from here on, standard input and output are the command's
 *   done ID       with --shards: the command has succeeded on the shard whose index was sent as a
 *                 line, and all its output has come before this
 *   host ...      the answer to a ping: the number of cores, then "ok, ..." or "unusable: ..."; or,
 *                 for --resume, the host's environment
 *
 * An environment is SCRIPT_CHECKSUM and a checksum of the command's programs and of the
 * TENSORUTILS_ variables; or else the reason why the command's inputs are not known on that host.
 *
 * Before the command starts, and four times a second while it runs, SCRIPT_HEARTBEAT and a newline
 * go to standard error. That distinguishes a busy host from a dead one. When the write fails, trun
 * has gone, and the script ends everything that it has started. */
#ifndef REMOTE_SCRIPT_H
#define REMOTE_SCRIPT_H

#include "remote/connection.h"

#define SCRIPT_PREFIX "@trun "
#define SCRIPT_CHECKSUM "checksum "
#define SCRIPT_HEARTBEAT '\036'

/* A script notices within this time that its launcher has gone. */
#define SCRIPT_NOTICE_SECONDS 0.4

/* These give the command its host's name, and its worker's number on that host, from 0. */
#define SCRIPT_HOST_VARIABLE "TRUN_HOST"
#define SCRIPT_SLOT_VARIABLE "TRUN_SLOT"

/* All of these append to connection->unsent. */
MUST_CHECK int script_for_command(struct connection *connection);
MUST_CHECK int script_for_environment(struct connection *connection,
                                      const struct host_checks *checks);
MUST_CHECK int script_for_ping(struct connection *connection);

#endif
