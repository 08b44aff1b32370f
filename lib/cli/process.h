/* Process-wide state: signals and the standard descriptors. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

/* After this, failed writes and mapped files that shrink are errors, not signals, and a fatal
 * signal first removes or marks unfinished output. SIGPIPE and SIGXFSZ are caught rather than
 * ignored, so child programs get their default actions. */
void process_set_up(void);

/* Ends the process by SIGPIPE, for which shells print no message. */
_Noreturn void process_die_of_sigpipe(void);

#endif
