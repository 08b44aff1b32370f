/* The multi-call program that lies beside trun, as it is sent to a host that lacks it.
 *
 * Only the bytes that the kernel loads are sent, and they identify the build. So symbols and
 * debugging data do not travel, and a stripped copy is the same program. */
#ifndef REMOTE_SENT_PROGRAM_H
#define REMOTE_SENT_PROGRAM_H

#include "remote/sent_files.h"

struct sent_program {
    struct sent_file file; /* in memory, and without names */

    /* Of the bytes after the ELF header, which strip(1) leaves as they are. */
    uint64_t code_start;
    uint32_t code_checksum;

    /* What a host must have. */
    struct phrase machine; /* as `uname -m` prints it */
    struct phrase loader;  /* the path of the dynamic linker, or "" */
    uint64_t glibc_minor;
};

/* *program is NULL if there is none beside trun. Free it even after a failure. */
MUST_CHECK int sent_program_load(struct sent_program **program);
void sent_program_free(struct sent_program *program);

#endif
