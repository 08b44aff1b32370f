/* Detection of the array formats that have no signature, and so depend on the file's extension. For
 * an input without one, such as a pipe, the options' `from` stands in. */
#ifndef FORMAT_BY_NAME_H
#define FORMAT_BY_NAME_H

#include "format/format.h"

/* Whether an extension is that of such a format, and all that are. */
bool by_name_knows(const char *extension);
struct phrase by_name_extensions(void);

/* As format_detect, with these formats too. */
MUST_CHECK int by_name_detect(struct input *input, const struct read_options *options,
                              const struct format **format);

/* For the readers: the type that the extension gives the values. */
enum dtype by_name_dtype(const struct input *input, const struct read_options *options);

#endif
