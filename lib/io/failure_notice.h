/* Tells whoever reads this process's output if the process does not succeed: by the pipe's flag,
 * and by the failure line. An output that is replaced atomically needs neither. */
#ifndef IO_FAILURE_NOTICE_H
#define IO_FAILURE_NOTICE_H

/* From now on, any end but failure_notice_cancel is a failure. `path` is as for outfile_open. A
 * FIFO that has no reader yet is not waited for, so call this again once the output is open. */
void failure_notice_prepare(const char *path);

/* For an output in which the line would pass for data, or that shows a cut by itself. */
void failure_notice_omit_line(void);

/* Says that the output is whole. */
void failure_notice_cancel(void);

/* Writes the line, after the error has been printed. Like any write, it waits for a slow reader. */
void failure_notice_send(void);

/* The same for the handler of a fatal signal. It waits a second at most. */
void failure_notice_send_from_handler(void);

#endif
