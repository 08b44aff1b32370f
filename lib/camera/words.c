#include "camera/words.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/size.h"

bool words_next_line(struct words *rest, struct words *line)
{
    const char *end = memchr(rest->begin, '\n', words_length(*rest));

    *line = (struct words){rest->begin, end ? end : rest->end};
    rest->begin = end ? end + 1 : rest->end;
    return line->begin < rest->end;
}

bool words_next(struct words *rest, const char *separators, struct words *word)
{
    while (rest->begin < rest->end && strchr(separators, *rest->begin))
        rest->begin++;
    word->begin = rest->begin;
    while (rest->begin < rest->end && !strchr(separators, *rest->begin))
        rest->begin++;
    word->end = rest->begin;
    return word->begin < word->end;
}

struct words words_trimmed(struct words words)
{
    while (words.begin < words.end && isspace((unsigned char)*words.begin))
        words.begin++;
    while (words.begin < words.end && isspace((unsigned char)words.end[-1]))
        words.end--;
    return words;
}

bool words_are(struct words words, const char *text)
{
    return words_length(words) == strlen(text) && memcmp(words.begin, text, strlen(text)) == 0;
}

bool words_to_number(struct words word, double *number)
{
    return words_length(word) < sizeof(struct phrase) &&
           text_to_double(words_copy(word).text, number);
}

int words_require_number(struct words word, double *number)
{
    if (!words_to_number(word, number) || !isfinite(*number))
        return fail("found %s, expected a number", words_quote(word).text);
    return 0;
}

struct phrase words_copy(struct words words)
{
    struct phrase copy;
    size_t length = size_min(words_length(words), sizeof copy.text - 1);

    memcpy(copy.text, words.begin, length);
    copy.text[length] = '\0';
    return copy;
}

struct phrase words_quote(struct words words)
{
    return text_quote(words.begin, words_length(words));
}

struct phrase words_folded(struct words words)
{
    struct phrase folded;
    size_t length = 0;

    for (const char *at = words.begin; at < words.end && length < sizeof folded.text - 1; at++) {
        if (isalnum((unsigned char)*at))
            folded.text[length++] = (char)tolower((unsigned char)*at);
    }
    folded.text[length] = '\0';
    return folded;
}
