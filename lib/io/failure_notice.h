/* Tells the reader of this process's output that the process failed, by the pipe's flag and by the
 * failure line. An output that is replaced atomically needs neither. */
#ifndef IO_FAILURE_NOTICE_H
#define IO_FAILURE_NOTICE_H

/* From now on, exiting without failure_notice_cancel signals a failure. `path` is as for
 * outfile_open. A FIFO that has no reader yet is not waited for, so call this again once the output
 * is open. */
void failure_notice_prepare(const char *path);

/* For an output in which the line would be read as data, or whose truncation readers detect
 * anyway. */
void failure_notice_omit_line(void);

/* Says that the output is complete. */
void failure_notice_cancel(void);

/* Writes the line, after the error has been printed. Like any write, it waits for a slow reader. */
void failure_notice_send(void);

/* The same for the handler of a fatal signal. It waits a second at most. */
void failure_notice_send_from_handler(void);

#endif
