/* What the shell on a host is told to do. The host needs no program of ours for it.
 *
 * The script goes down standard input, and nothing follows until it asks: a shell reads ahead. It
 * speaks in lines on standard output that begin with SCRIPT_MARK:
 *
 *   want N     send the bytes of cargo file N
 *   got N      send a newline if they were the right ones
 *   busy       it is reading a large file, and has not hung
 *   ready      from here on, standard input and output are the command's
 *   host ...   the answer to a ping: the cores, then the toolkit's version if it has one; or,
 *              for --resume, the host's setup
 *
 * A setup is SCRIPT_KNOWN and a checksum of the command's programs and of the TENSORUTILS_
 * variables; or else the reason why the command's inputs cannot be known on that host.
 *
 * While the command runs, SCRIPT_BEAT and a newline go to standard error four times a second. That
 * tells us a busy host from a dead one; and when the write fails, the script knows that we are gone
 * and ends all that it has started. */
#ifndef REMOTE_SCRIPT_H
#define REMOTE_SCRIPT_H

#include "remote/command_key.h"

#define SCRIPT_MARK "@trun "
#define SCRIPT_KNOWN "checksum "
#define SCRIPT_BEAT '\036'

/* By this long after its launcher has gone, a script has noticed. */
#define SCRIPT_NOTICE_SECONDS 0.4

/* Tell the command where it runs: the host's name, and the worker's number there from 0. */
#define SCRIPT_HOST_VARIABLE "TRUN_HOST"
#define SCRIPT_SLOT_VARIABLE "TRUN_SLOT"

/* All append. With `checks_cache`, a cached copy of a sent file is read through before it is used.
 */
MUST_CHECK int script_for_command(struct buffer *script, const struct plan *plan,
                                  const struct machine *host, size_t slot, bool checks_cache);
MUST_CHECK int script_for_setup(struct buffer *script, const struct recipe *recipe,
                                const struct machine *host);
MUST_CHECK int script_for_ping(struct buffer *script);

#endif
