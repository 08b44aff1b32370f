#include "format/table/csv_options.h"

#include <string.h>

#include "base/text.h"

int table_delimiter_parse(const char *text, char *delimiter)
{
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    if (strcmp(text, "blanks") == 0)
        text = " ";
    if (strlen(text) != 1 || !strchr("\t ,;|:/\\~^!$&*=@_", *text))
        return fail_usage("found '%s', expected tab, blanks or one of ,;|:/\\~^!$&*=@_", text);
    *delimiter = *text;
    return 0;
}

/* Reads "A-B" or "A-", and moves *at past it. */
static bool scan_range(const char **at, struct line_range *range)
{
    if (!text_scan_u64(at, &range->first) || **at != '-')
        return false;
    ++*at;
    range->last = UINT64_MAX;
    if (**at != ',' && **at != '\0' && !text_scan_u64(at, &range->last))
        return false;
    return range->first >= 1 && range->first <= range->last;
}

static int add_range(struct line_ranges *lines, struct line_range range)
{
    if (lines->count == MAX_LINE_RANGES)
        return fail_usage("found more than %d ranges of lines", MAX_LINE_RANGES);
    lines->ranges[lines->count++] = range;
    return 0;
}

int line_ranges_add(struct line_ranges *lines, const char *text)
{
    struct line_range range = {.first = 1};

    if (text_to_u64(text, &range.last))
        return add_range(lines, range);
    for (const char *at = text; scan_range(&at, &range) && (*at == ',' || *at == '\0'); at++) {
        if (add_range(lines, range) < 0)
            return -1;
        if (*at == '\0')
            return 0;
    }
    return fail_usage("found '%s', expected a count of lines, or ranges such as 2-2,7-9", text);
}

bool line_ranges_overlap(const struct line_ranges *lines, uint64_t first, uint64_t last)
{
    for (size_t i = 0; i < lines->count; i++) {
        if (last >= lines->ranges[i].first && first <= lines->ranges[i].last)
            return true;
    }
    return false;
}
