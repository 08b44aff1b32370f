#include "base/json.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

/* Set while this thread parses. */
static _Thread_local jmp_buf *parser_exit;

/* An allocation has failed since this thread's last json_append_text. */
static _Thread_local bool out_of_memory;

static void *allocate_or_jump(size_t size)
{
    void *memory = malloc(size);

    if (!memory && parser_exit)
        longjmp(*parser_exit, 1);
    out_of_memory |= !memory;
    return memory;
}

__attribute__((constructor)) static void set_allocator(void)
{
    json_set_alloc_funcs(allocate_or_jump, free);
}

/* The parser must not see a failed allocation: Jansson 2.14 ignores one in its token buffer, and
 * then drops a character or fails an assertion. So the allocator jumps out of it. That leaks the
 * partial tree, but the tool is about to exit. */
json_t *json_read_text(const char *text, size_t size, size_t flags, json_error_t *problem)
{
    jmp_buf target;

    if (setjmp(target) != 0) {
        parser_exit = NULL;
        error_set_memory();
        return NULL;
    }
    parser_exit = &target;

    json_t *root = json_loadb(text, size, flags | JSON_REJECT_DUPLICATES, problem);
    parser_exit = NULL;
    if (!root)
        error_set(ERROR_DATA, "%s", problem->text);
    return root;
}

static int append_part(const char *part, size_t size, void *text)
{
    out_of_memory |= buffer_append(text, part, size) < 0;
    return out_of_memory ? -1 : 0;
}

int json_append_text(struct buffer *text, const json_t *value, size_t flags)
{
    bool printed = json_dump_callback(value, append_part, text, flags | JSON_ENCODE_ANY) == 0;
    bool complete = !out_of_memory;

    out_of_memory = false;
    if (!complete)
        return fail_memory();
    return printed ? buffer_print(text, "%s", "") : fail("found a value that JSON cannot hold");
}

int json_print_line(json_t *value, struct buffer *text)
{
    int status = json_append_text(text, value, JSON_COMPACT);

    json_decref(value);
    return status < 0 ? -1 : buffer_print(text, "\n");
}

json_t *json_of_text(const char *text)
{
    if (utf8_is_valid(text, strlen(text)))
        return json_string_nocheck(text);

    char *copy = duplicate(text);
    for (char *at = copy; at && *at; at++)
        *at = (char)((unsigned char)*at < 0x80 ? *at : '?');

    json_t *value = json_string(copy);
    free(copy);
    return value;
}
