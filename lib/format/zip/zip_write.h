/* Writes a zip file in one pass, also to a pipe. Sizes are always in zip64's fields, as NumPy's
 * are, and times are left out, so the same entries give the same bytes. */
#ifndef FORMAT_ZIP_WRITE_H
#define FORMAT_ZIP_WRITE_H

#include "stream/output.h"

struct zip_writer;

/* Borrows an output that has had no bytes yet. The data of a stored entry starts at a multiple of
 * 64. */
MUST_CHECK struct zip_writer *zip_writer_new(struct output *output, bool deflates);
void zip_writer_free(struct zip_writer *zip);

/* An entry is these three calls, the second any number of times. */
MUST_CHECK int zip_writer_begin(struct zip_writer *zip, const char *name);
MUST_CHECK int zip_writer_write(struct zip_writer *zip, const void *data, size_t size);
MUST_CHECK int zip_writer_end(struct zip_writer *zip);

/* Writes the directory. */
MUST_CHECK int zip_writer_finish(struct zip_writer *zip);

#endif
