#include "format/image/cicp.h"

#include <string.h>

static const char *const primaries_names[] = {
    [1] = "bt709",     [4] = "bt470m",    [5] = "bt470bg",  [6] = "smpte170m",
    [7] = "smpte240m", [8] = "film",      [9] = "bt2020",   [10] = "smpte428",
    [11] = "smpte431", [12] = "smpte432", [22] = "ebu3213",
};

static const char *const transfer_names[] = {
    [1] = "bt709",         [4] = "bt470m",     [5] = "bt470bg",       [6] = "smpte170m",
    [7] = "smpte240m",     [8] = "linear",     [9] = "log100",        [10] = "log316",
    [11] = "iec61966-2-4", [12] = "bt1361e",   [13] = "iec61966-2-1", [14] = "bt2020-10",
    [15] = "bt2020-12",    [16] = "smpte2084", [17] = "smpte428",     [18] = "arib-std-b67",
};

static const char *primaries_name(struct cicp cicp)
{
    return cicp.primaries < COUNT_OF(primaries_names) ? primaries_names[cicp.primaries] : NULL;
}

static const char *transfer_name(struct cicp cicp)
{
    return cicp.transfer < COUNT_OF(transfer_names) ? transfer_names[cicp.transfer] : NULL;
}

static unsigned code_of(const char *name, const char *const *names, size_t count, unsigned usual)
{
    for (unsigned code = 0; name && code < count; code++) {
        if (names[code] && strcmp(name, names[code]) == 0)
            return code;
    }
    return usual;
}

bool cicp_is_known(struct cicp cicp)
{
    return primaries_name(cicp) && transfer_name(cicp);
}

int cicp_set_tags(struct cicp cicp, struct tags *tags)
{
    const char *primaries = primaries_name(cicp);
    const char *transfer = transfer_name(cicp);

    if (primaries && tags_set_text(tags, "primaries", primaries) < 0)
        return -1;
    return transfer ? tags_set_text(tags, "transfer", transfer) : 0;
}

struct cicp cicp_of_tags(const struct tags *tags, struct cicp otherwise)
{
    return (struct cicp){
        code_of(tags_text(tags, "primaries"), primaries_names, COUNT_OF(primaries_names),
                otherwise.primaries),
        code_of(tags_text(tags, "transfer"), transfer_names, COUNT_OF(transfer_names),
                otherwise.transfer),
    };
}

int cicp_to_tags(struct cicp cicp, struct tags *tags)
{
    if ((!primaries_name(cicp) || cicp.primaries == CICP_PRIMARIES_SRGB) &&
        (!transfer_name(cicp) || cicp.transfer == CICP_TRANSFER_SRGB))
        return 0;
    return cicp_set_tags(cicp, tags);
}

bool cicp_from_tags(const struct tags *tags, struct cicp *cicp)
{
    *cicp = cicp_of_tags(tags, (struct cicp){CICP_PRIMARIES_SRGB, CICP_TRANSFER_SRGB});
    return !tags_has(tags, "icc") &&
           (cicp->primaries != CICP_PRIMARIES_SRGB || cicp->transfer != CICP_TRANSFER_SRGB);
}
