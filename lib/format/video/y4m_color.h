/* Our extensions of YUV4MPEG2 for the tags primaries, transfer, mastering-display and
 * content-light. They are terse because FFmpeg refuses long lines. */
#ifndef FORMAT_Y4M_COLOR_H
#define FORMAT_Y4M_COLOR_H

#include "base/text.h"
#include "stream/tags.h"

/* Sets the tags that a parameter stands for. One that is not understood is ignored. */
MUST_CHECK int y4m_parse_color(const char *parameter, struct tags *tags);

/* Each gives one parameter, or "" if the tags say nothing for it. */
struct phrase y4m_print_cicp(const struct tags *tags);
struct phrase y4m_print_mastering_display(const struct tags *tags);
struct phrase y4m_print_content_light(const struct tags *tags);

#endif
