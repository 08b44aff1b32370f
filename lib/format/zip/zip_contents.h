/* The contents of one entry of a zip file, inflated and checked as they are read. */
#ifndef FORMAT_ZIP_CONTENTS_H
#define FORMAT_ZIP_CONTENTS_H

#include "format/zip/zip_read.h"

/* `stored` is the entry's bytes in the file. It is owned, even on failure. */
MUST_CHECK struct input *zip_contents_open(struct input *stored, const struct zip_entry *entry);

#endif
