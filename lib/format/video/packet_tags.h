/* The tag `packet-tags`, which holds other tags deflated: see "Deferred records" in tsr(5). As they
 * are, the lists of a video at a low bit rate would add a third to its size. */
#ifndef FORMAT_PACKET_TAGS_H
#define FORMAT_PACKET_TAGS_H

#include "stream/record.h"

#define PACKET_TAGS "packet-tags"

/* Moves the tags of packets and of sound into that tag, unless they are small beside the payload.
 */
MUST_CHECK int packet_tags_deflate(struct record *record);

/* Moves them back, if there is that tag, and checks the record anew. */
MUST_CHECK int packet_tags_inflate(struct record *record);

#endif
