/* Writes records as a table in text. */
#ifndef FORMAT_CSV_WRITE_H
#define FORMAT_CSV_WRITE_H

#include "format/format.h"

extern const struct writer_ops csv_writer;

#endif
