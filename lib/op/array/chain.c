#include "op/array/chain.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/operand.h"
#include "kernels/array/convert_check.h"
#include "op/array/columns.h"

const char *const map_step_names[] = {
    "add", "sub",  "mul",     "div",  "pow",  "min",       "max",     "gt",    "lt",   "ge",
    "le",  "eq",   "ne",      "abs",  "neg",  "round",     "floor",   "ceil",  "sqrt", "exp",
    "log", "relu", "sigmoid", "tanh", "gelu", "normalize", "softmax", "where", "clip", NULL};

enum {
    STEP_CLIP = MAP_WHERE + 1,
    STEP_UNKNOWN
};
_Static_assert(COUNT_OF(map_step_names) == STEP_UNKNOWN + 1, "each step has a name");

static unsigned find_step(const char *word)
{
    unsigned step = 0;

    while (step < STEP_UNKNOWN && strcmp(word, map_step_names[step]) != 0)
        step++;
    return step;
}

int map_step_operand_count(const char *word)
{
    unsigned step = find_step(word);

    if (step == STEP_UNKNOWN)
        return -1;
    return step >= MAP_WHERE ? 2 : step < MAP_ABS;
}

/* What the numbers of a word need of their type. A long double holds any 64-bit integer. */
struct number_range {
    long double least;
    long double greatest;
    bool rounds;        /* f64 would change a whole number */
    bool rounds_digits; /* one that is written in digits alone */
};

/* Whether a number that is written in digits alone is a value of f64. */
static bool digits_fit_f64(const char *text, const char *end, double value)
{
    char printed[DBL_MAX_10_EXP + 2];
    const char *digits = text + strspn(text, " +-0");
    int length = snprintf(printed, sizeof printed, "%.0f", fabs(value));

    return digits == end ||
           (length == end - digits && strncmp(printed, digits, (size_t)length) == 0);
}

static void note_number(struct map_step *step, struct number_range *range, const char *text)
{
    char *end;
    long double value = strtold(text, &end);
    bool is_whole = value == rintl(value);
    bool is_digits = text + strspn(text, " +-0123456789") == end;
    bool rounds =
        is_digits ? !digits_fit_f64(text, end, (double)value) : is_whole && value != (double)value;

    step->is_inexact |= !is_whole;
    step->has_large_integer |= is_digits && fabsl(value) >= F32_EXACT_LIMIT;
    range->least = fminl(range->least, value);
    range->greatest = fmaxl(range->greatest, value);
    range->rounds |= rounds;
    range->rounds_digits |= rounds && is_digits;
}

/* Reads the numbers again as integers if f64 would change one, and one type holds them all. */
static int keep_exact(struct map_step *step, const struct number_range *range)
{
    uint64_t *values = (void *)step->values.memory.data;
    bool is_signed = range->least < 0;
    char *end;

    if (!range->rounds)
        return 0;
    if (step->is_inexact || range->least < -0x1p63L ||
        range->greatest >= (is_signed ? 0x1p63L : 0x1p64L)) {
        step->is_inexact = true;
        if (!range->rounds_digits)
            return 0;
        return fail_usage("found '%s', with an integer that f64 would change, expected all to fit "
                          "i64 or all to fit u64",
                          step->word);
    }
    for (const char *at = step->word; at; at = *end ? end + 1 : NULL) {
        long double value = strtold(at, &end);

        *values++ = is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    step->record.dtype = is_signed ? DTYPE_I64 : DTYPE_U64;
    return 0;
}

/* Returns whether the word is numbers and commas, or -1. */
static int parse_numbers(struct map_step *step)
{
    struct buffer *memory = &step->values.memory;
    struct number_range range = {0};
    char *end;

    for (const char *at = step->word;; at = end + 1) {
        errno = 0;
        double value = strtod(at, &end);

        if (end == at || (*end != ',' && *end != '\0'))
            return 0;
        if (errno == ERANGE && isinf(value))
            return fail_usage("found '%s', which is too large for f64", step->word);
        if (buffer_append(memory, &value, sizeof value) < 0)
            return -1;
        note_number(step, &range, at);
        if (*end == '\0')
            break;
    }
    step->values.data = memory->data;
    step->values.size = memory->size;
    step->is_list = memory->size > sizeof(double);
    step->record.dtype = DTYPE_F64;
    step->record.shape = (struct shape){step->is_list, {memory->size / sizeof(double)}};
    return keep_exact(step, &range) < 0 ? -1 : 1;
}

static int load_record(struct map_step *step, struct source *source)
{
    struct record *record = &step->record;

    if (record_require_array(&source->record) < 0 || record_copy(record, &source->record) < 0 ||
        source_load(source, &step->values) < 0)
        return source_locate(source);
    record->open = false;
    if (record->shape.rank > 0)
        record->shape.dims[0] = source_rows(source);
    step->is_file = true;
    step->is_inexact = false;
    step->has_large_integer =
        !dtype_is_float(record->dtype) &&
        !convert_integers_within(record->dtype, step->values.data, shape_product(&record->shape, 0),
                                 (unsigned)ilogb(F32_EXACT_LIMIT));
    return operand_lone_end(source);
}

static int load_operand(struct map_step *step, unsigned threads)
{
    const struct read_options plain = {.threads = threads};
    const char *word = step->word;
    int parsed = parse_numbers(step);

    if (parsed != 0)
        return parsed < 0 ? -1 : 0;
    if (strcmp(word, "-") == 0)
        return fail_usage(
            "found '-', expected a number, a list or a file: only the data may be standard input");
    if (word[strspn(word, "0123456789+-.,e/ ")] == '\0' && access(word, F_OK) != 0)
        return fail_usage("found '%s', expected a number, a list such as 1,2,3 or a file", word);

    struct source *source = operand_open(word, &plain);
    int status = source && operand_lone_record(source) == 0 ? load_record(step, source) : -1;
    source_free(source);
    return status;
}

static int add_step(struct chain *chain, enum map_op op, const char *word, unsigned threads)
{
    struct map_step *step = &chain->steps[chain->count++];

    step->op = op;
    step->word = word;
    if (map_takes_rows(op) && !chain->row_step)
        chain->row_step = map_step_names[op];
    return word ? load_operand(step, threads) : 0;
}

static int add_clip(struct chain *chain, char *const *bounds, unsigned threads)
{
    double low;
    double high;

    if (text_to_double(bounds[0], &low) && text_to_double(bounds[1], &high) && low > high)
        return fail_usage("found clip %s %s, expected the lower bound first", bounds[0], bounds[1]);
    if (add_step(chain, MAP_MAX, bounds[0], threads) < 0)
        return -1;
    return add_step(chain, MAP_MIN, bounds[1], threads);
}

/* `words` has the step's name and then its operands. */
static int add_named(struct chain *chain, char *const *words, unsigned threads)
{
    unsigned step = find_step(words[0]);

    if (step == STEP_CLIP)
        return add_clip(chain, words + 1, threads);
    if (step != MAP_WHERE)
        return add_step(chain, step, step < MAP_ABS ? words[1] : NULL, threads);
    if (add_step(chain, MAP_WHERE, words[1], threads) < 0)
        return -1;
    return add_step(chain, MAP_WHERE, words[2], threads);
}

/* A misspelt step or a stray number should not be reported as a missing file. */
static int check_input(const char *word)
{
    double number;

    if (strcmp(word, "-") == 0 || access(word, F_OK) == 0 ||
        (strpbrk(word, "./:") && !text_to_double(word, &number)))
        return 0;
    return fail_usage("found '%s', expected a file or a step: tmap --help lists them", word);
}

static int fail_no_operand(const char *name)
{
    unsigned step = find_step(name);

    if (step < MAP_WHERE)
        return fail_usage("%s needs a number, a list or a file", name);
    return fail_usage("%s needs %s", name, step == STEP_CLIP ? "LO and HI" : "A and B");
}

int chain_parse(struct chain *chain, char **words, size_t *count, unsigned threads)
{
    size_t inputs = 0;

    chain->steps = allocate(*count + 1, sizeof *chain->steps);
    if (!chain->steps)
        return -1;
    for (size_t at = 0; at < *count; at++) {
        int operands = map_step_operand_count(words[at]);

        if (operands < 0) {
            if (check_input(words[at]) < 0)
                return -1;
            words[inputs++] = words[at];
            continue;
        }
        if ((size_t)operands >= *count - at)
            return fail_no_operand(words[at]);
        if (add_named(chain, words + at, threads) < 0)
            return -1;
        at += (size_t)operands;
    }
    *count = inputs;
    return chain->count > 0 ? 0 : fail_usage("expected a step, such as 'div 255'");
}

uint64_t chain_hash(const struct chain *chain, uint64_t hash)
{
    for (const struct map_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        const struct record *record = &step->record;
        struct column_names columns = column_names_of(record);

        hash = hash_number(hash_number(hash_number(hash, step->op), record->dtype), step->is_list);
        hash = hash_bytes(hash, record->shape.dims, record->shape.rank * sizeof(uint64_t));
        hash = hash_bytes(hash, step->values.data, step->values.size);
        if (columns.count > 0)
            hash = hash_bytes(hash, columns.texts, columns.size);
        /* 16777217 and 16777217.0 are one value, but only the first makes the work f64. */
        if (step->has_large_integer)
            hash = hash_text(hash, "integer");
    }
    return hash;
}

void chain_free(struct chain *chain)
{
    for (size_t i = 0; i < chain->count; i++) {
        record_free(&chain->steps[i].record);
        block_free(&chain->steps[i].values);
    }
    free(chain->steps);
    *chain = (struct chain){0};
}
