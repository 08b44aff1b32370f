#include "remote/messages.h"

#include <stdio.h>
#include <string.h>

#include "base/size.h"

bool line_add(struct line *line, char letter)
{
    if (letter != '\n' && letter != '\r' && letter != '\0')
        line->text[line->length++] = letter;
    line->text[line->length] = '\0';
    return letter == '\n' || line->length == sizeof line->text - 1;
}

static bool ends_with(const char *text, const char *end)
{
    size_t length = strlen(text);

    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

static bool is_usage_error(const char *text)
{
    return ends_with(text, " (see --help)");
}

static bool is_not_found(const char *text)
{
    return ends_with(text, ": not found") || ends_with(text, ": command not found");
}

static void relay(const struct messages *messages, const char *line)
{
    char text[ERROR_TEXT_SIZE];

    snprintf(text, sizeof text, "%s: %.*s", messages->host, MESSAGES_LINE_SIZE, line);
    if (messages->relay)
        messages->relay(text);
}

static void keep(struct messages *messages, struct line *line)
{
    struct phrase *kept = &messages->last_lines[messages->count++ % MESSAGES_LAST_LINES];

    snprintf(kept->text, sizeof kept->text, "%.*s", (int)sizeof kept->text - 1, line->text);
    line->length = 0;
}

void messages_add_banner(struct messages *messages, struct line *line)
{
    if (line->length == 0)
        return;
    relay(messages, line->text);
    keep(messages, line);
}

void messages_add(struct messages *messages, struct line *line)
{
    if (line->length == 0)
        return;
    if (line->length >= sizeof messages->held - messages->held_size)
        messages_release(messages);
    memcpy(messages->held + messages->held_size, line->text, line->length + 1);
    messages->held_size += line->length + 1;
    messages->has_usage_error |= is_usage_error(line->text);
    messages->has_not_found |= is_not_found(line->text);
    keep(messages, line);
}

static void release_except(struct messages *messages, const char *omitted)
{
    for (size_t at = 0; at < messages->held_size; at += strlen(messages->held + at) + 1) {
        if (messages->held + at != omitted)
            relay(messages, messages->held + at);
    }
    messages->held_size = 0;
}

void messages_release(struct messages *messages)
{
    release_except(messages, NULL);
}

static void append_to_error(const char *separator, const char *text)
{
    struct error *error = error_last();
    size_t length = strlen(error->text);

    snprintf(error->text + length, sizeof error->text - length, "%s%.*s", separator,
             MESSAGES_LINE_SIZE, text);
}

void messages_quote_last(const struct messages *messages)
{
    size_t first = messages->count - size_min(messages->count, MESSAGES_LAST_LINES);

    for (size_t i = first; i < messages->count; i++)
        append_to_error(i == first ? ": " : " | ",
                        messages->last_lines[i % MESSAGES_LAST_LINES].text);
}

/* In a pipeline, the later stages fail too. Other programs give their reason last. */
void messages_quote_refusal(struct messages *messages)
{
    const char *reason = NULL;

    for (size_t at = 0; at < messages->held_size; at += strlen(messages->held + at) + 1) {
        reason = messages->held + at;
        if (is_usage_error(reason) || is_not_found(reason))
            break;
    }
    if (reason)
        append_to_error(": ", reason);
    release_except(messages, reason);
}
