/* What the shell on a host is told to do. The host needs no program of ours for it.
 *
 * The script goes down standard input, and nothing follows until it asks: a shell reads ahead. It
 * speaks in lines on standard output that begin with SCRIPT_MARK:
 *
 *   want N     send the bytes of cargo file N
 *   got N      send a newline if they were the right ones
 *   ready      from here on, standard input and output are the command's
 *   host ...   the answer to a ping: the cores, then the toolkit's version if it has one
 *
 * While the command runs, SCRIPT_BEAT and a newline go to standard error four times a second. That
 * tells us a busy host from a dead one; and when the write fails, the script knows that we are gone
 * and ends all that it has started. */
#ifndef REMOTE_SCRIPT_H
#define REMOTE_SCRIPT_H

#include "remote/plan.h"

#define SCRIPT_MARK "@trun "
#define SCRIPT_BEAT '\036'

/* By this long after its launcher has gone, a script has noticed. */
#define SCRIPT_NOTICE_SECONDS 0.4

/* Tell the command where it runs: the host's name, and the worker's number there from 0. */
#define SCRIPT_HOST_VARIABLE "TRUN_HOST"
#define SCRIPT_SLOT_VARIABLE "TRUN_SLOT"

/* Both append. */
MUST_CHECK int script_for_command(struct buffer *script, const struct plan *plan,
                                  const struct machine *host, size_t slot);
MUST_CHECK int script_for_ping(struct buffer *script);

#endif
