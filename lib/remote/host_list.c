#include "remote/host_list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "remote/lines.h"

int host_list_add(struct host_list *hosts, const char *name, uint64_t slots, bool is_local)
{
    if (slots > HOST_LIST_MAX_SLOTS - hosts->slots)
        return fail("%s: found %" PRIu64 " more slots, expected at most %d on all hosts together",
                    name, slots, HOST_LIST_MAX_SLOTS);
    hosts->slots += slots;
    for (size_t i = 0; i < hosts->count; i++) {
        struct worker_host *host = &hosts->items[i];

        if (host->is_local == is_local && strcmp(host->name, name) == 0) {
            host->slots += slots;
            return 0;
        }
    }

    char *copy = duplicate(name);
    if (!copy)
        return -1;
    hosts->items[hosts->count++] = (struct worker_host){copy, slots, is_local};
    return 0;
}

const struct worker_host *host_list_find_local(const struct host_list *hosts)
{
    for (size_t i = 0; i < hosts->count; i++) {
        if (hosts->items[i].is_local)
            return &hosts->items[i];
    }
    return NULL;
}

static int parse_slots(const char *text, uint64_t *slots)
{
    if (!text_to_u64(text, slots) || *slots == 0)
        return fail("found '%s', expected a number of slots from 1 up", text);
    return 0;
}

/* An IPv6 address has colons of its own, and takes slots only if it is in brackets. The number
 * that ends a URI is its port. */
static char *cut_off_slots(char *entry)
{
    char *address = strchr(entry, '@') ? strrchr(entry, '@') + 1 : entry;
    char *bracket = *address == '[' ? strchr(address, ']') : NULL;
    char *colon = strchr(address, ':');

    if (strncmp(entry, "ssh://", strlen("ssh://")) == 0)
        return NULL;
    if (bracket && (bracket[1] == ':' || bracket[1] == '\0')) {
        memmove(address, address + 1, (size_t)(bracket - address));
        bracket[-1] = '\0';
        return bracket[1] ? bracket + 2 : NULL;
    }
    if (!colon || strchr(colon + 1, ':'))
        return NULL;
    *colon = '\0';
    return colon + 1;
}

static int add_entry(struct host_list *hosts, char *entry, uint64_t slots)
{
    const char *count = cut_off_slots(entry);

    if (count && parse_slots(count, &slots) < 0)
        return fail_within("%s", entry);
    if (count && slots > HOST_LIST_MAX_SLOTS)
        return fail("%s: found %s slots, expected at most %d; a port belongs in the SSH "
                    "configuration, or in ssh://HOST:PORT",
                    entry, count, HOST_LIST_MAX_SLOTS);
    if (!*entry)
        return fail("found an empty name, expected HOST or HOST:SLOTS");
    return host_list_add(hosts, entry, slots, false);
}

int host_list_parse(struct host_list *hosts, const char *list)
{
    char *copy = duplicate(list);
    int status = copy ? 0 : -1;

    for (char *rest = copy; rest && status == 0;)
        status = add_entry(hosts, lines_trim(strsep(&rest, ",")), 1);
    free(copy);
    return status;
}

/* Besides our own form: GNU parallel's "4/host" and Open MPI's "host slots=4". */
static int add_line(struct host_list *hosts, char *line)
{
    static const char key[] = "slots=";
    char *entry = lines_next_word(&line);
    const char *past = entry;
    uint64_t slots = 1;
    uint64_t number;

    if (!entry)
        return 0;
    if (text_scan_u64(&past, &number) && *past == '/' && number > 0) {
        slots = number;
        entry += past + 1 - entry;
    }
    for (const char *word; (word = lines_next_word(&line));) {
        if (strncmp(word, key, strlen(key)) != 0)
            return fail("found '%s' after the host, expected nothing or slots=N", word);
        if (parse_slots(word + strlen(key), &slots) < 0)
            return -1;
    }
    do {
        if (add_entry(hosts, strsep(&entry, ","), slots) < 0)
            return -1;
    } while (entry && *entry);
    return 0;
}

int host_list_add_lines(struct host_list *hosts, char *text)
{
    size_t before = hosts->slots;

    for (size_t number = 1; text; number++) {
        if (add_line(hosts, strsep(&text, "\n")) < 0)
            return fail_within("line %zu", number);
    }
    return hosts->slots > before ? 0 : fail("found no hosts, expected one a line");
}

int host_list_add_file(struct host_list *hosts, const char *path)
{
    char *text = lines_load(path);
    int status = text && host_list_add_lines(hosts, text) == 0 ? 0 : fail_at("%s", path);

    free(text);
    return status;
}

void host_list_free(struct host_list *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->items[i].name);
    hosts->count = hosts->slots = 0;
}
