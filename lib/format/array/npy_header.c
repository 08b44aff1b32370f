#include "format/array/npy_header.h"

#include <inttypes.h>
#include <string.h>

#define MAX_HEADER_SIZE MIB

enum {
    PREFIX_SIZE = NPY_MAGIC_SIZE + 4, /* with the version, and the length as version 1 has it */
    ALIGNMENT = 64
};

static const char *const type_codes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "b1", [DTYPE_U8] = "u1",  [DTYPE_I8] = "i1",  [DTYPE_U16] = "u2",
    [DTYPE_I16] = "i2",  [DTYPE_U32] = "u4", [DTYPE_I32] = "i4", [DTYPE_U64] = "u8",
    [DTYPE_I64] = "i8",  [DTYPE_F16] = "f2", [DTYPE_F32] = "f4", [DTYPE_F64] = "f8",
};

static void skip_blanks(const char **cursor)
{
    *cursor += strspn(*cursor, " \t\r\n");
}

static bool accept(const char **cursor, const char *token)
{
    skip_blanks(cursor);
    if (strncmp(*cursor, token, strlen(token)) != 0)
        return false;
    *cursor += strlen(token);
    return true;
}

static bool accept_string(const char **cursor, char *text, size_t size)
{
    if (!accept(cursor, "'") && !accept(cursor, "\""))
        return false;

    const char *end = strchr(*cursor, (*cursor)[-1]);
    if (!end || (size_t)(end - *cursor) >= size)
        return false;
    memcpy(text, *cursor, (size_t)(end - *cursor));
    text[end - *cursor] = '\0';
    *cursor = end + 1;
    return true;
}

static int fail_syntax(const char *cursor, const char *expected)
{
    return fail("found %s in the npy header, expected %s",
                text_quote(cursor, size_min(strlen(cursor), 24)).text, expected);
}

static int parse_descr(const char **cursor, struct npy_header *header)
{
    char descr[32];

    header->is_unsupported = accept(cursor, "[");
    if (header->is_unsupported)
        return fail("found a structured array, expected plain numbers");
    if (!accept_string(cursor, descr, sizeof descr))
        return fail_syntax(*cursor, "a type");

    const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
    header->big_endian = descr[0] == '>';
    for (header->dtype = DTYPE_BOOL; header->dtype < DTYPE_COUNT; header->dtype++) {
        if (type_codes[header->dtype] && strcmp(code, type_codes[header->dtype]) == 0)
            return 0;
    }
    /* NumPy has no code for the types of ml_dtypes, and saves only their size. */
    header->dtype = DTYPE_BF16;
    if (strcmp(code, "V2") == 0)
        return 0;
    header->is_unsupported = true;
    if (strcmp(code, "V1") == 0 || strcmp(code, "f1") == 0)
        return fail("found type %s, which may be any kind of fp8: save it as safetensors",
                    text_quote(descr, strlen(descr)).text);
    if (code[0] == 'O')
        return fail("found pickled Python objects, which are never loaded; expected numbers");
    return fail("found type %s, expected booleans, integers or real floats of up to 64 bits",
                text_quote(descr, strlen(descr)).text);
}

static int parse_order(const char **cursor, struct npy_header *header)
{
    header->fortran_order = accept(cursor, "True");
    if (!header->fortran_order && !accept(cursor, "False"))
        return fail_syntax(*cursor, "True or False");
    return 0;
}

static int parse_shape(const char **cursor, struct npy_header *header)
{
    if (!accept(cursor, "("))
        return fail_syntax(*cursor, "a shape");
    header->shape.rank = 0;
    for (bool more = true; !accept(cursor, ")"); more = accept(cursor, ",")) {
        uint64_t length;

        if (!more || !text_scan_u64(cursor, &length))
            return fail_syntax(*cursor, "the length of an axis");
        header->is_unsupported = shape_append(&header->shape, length) < 0;
        if (header->is_unsupported)
            return -1;
        accept(cursor, "L"); /* as Python 2 wrote a long */
    }
    return 0;
}

static int parse_dict(const char *cursor, struct npy_header *header)
{
    static const struct {
        const char *key;
        int (*parse)(const char **cursor, struct npy_header *header);
    } entries[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    unsigned seen = 0;

    if (!accept(&cursor, "{"))
        return fail_syntax(cursor, "a dict");
    for (bool more = true; !accept(&cursor, "}"); more = accept(&cursor, ",")) {
        const char *start = cursor;
        char key[16];
        size_t i = 0;

        if (!more || !accept_string(&cursor, key, sizeof key) || !accept(&cursor, ":"))
            return fail_syntax(start, "a key");
        while (i < COUNT_OF(entries) && strcmp(key, entries[i].key) != 0)
            i++;
        if (i == COUNT_OF(entries))
            return fail_syntax(start, "descr, fortran_order or shape");
        if (entries[i].parse(&cursor, header) < 0)
            return -1;
        seen |= 1U << i;
    }
    skip_blanks(&cursor);
    if (*cursor || seen != (1U << COUNT_OF(entries)) - 1)
        return fail_syntax(cursor, "just descr, fortran_order and shape");
    return shape_check(&header->shape, header->dtype);
}

static int read_prefix(struct input *input, uint32_t *size)
{
    const unsigned char *head;
    size_t available;
    unsigned char prefix[NPY_MAGIC_SIZE + 2];

    if (input_peek(input, NPY_MAGIC_SIZE, &head, &available) < 0)
        return -1;
    if (memcmp(head, NPY_MAGIC, size_min(available, NPY_MAGIC_SIZE)) != 0)
        return fail("found %s after the array, expected the end or another array",
                    text_quote(head, size_min(available, 16)).text);
    if (input_read(input, prefix, sizeof prefix) < 0)
        return -1;

    unsigned version = prefix[NPY_MAGIC_SIZE];
    if (version < 1 || version > 3)
        return fail("found npy version %u, expected 1 to 3", version);
    *size = 0;
    if (input_read(input, size, version == 1 ? sizeof(uint16_t) : sizeof(uint32_t)) < 0)
        return -1;
    if (*size > MAX_HEADER_SIZE)
        return fail("found an npy header of %" PRIu32 " bytes, expected at most %zu", *size,
                    MAX_HEADER_SIZE);
    return 0;
}

int npy_header_read(struct input *input, struct npy_header *header)
{
    struct buffer text = {0};
    uint32_t size;
    int status = -1;

    *header = (struct npy_header){0};
    if (read_prefix(input, &size) == 0 && buffer_reserve(&text, size + 1) == 0 &&
        input_read(input, text.data, size) == 0) {
        text.data[size] = '\0';
        status = parse_dict((const char *)text.data, header);
    }
    buffer_free(&text);
    return status;
}

int npy_header_make(enum dtype dtype, const struct shape *shape, size_t size, struct buffer *bytes)
{
    if (!type_codes[dtype])
        return fail("found %s, which npy cannot hold: convert it with tcat --dtype f32",
                    dtype_name(dtype));

    bytes->size = 0;
    if (buffer_append(bytes, NPY_MAGIC "\1\0\0\0", PREFIX_SIZE) < 0 ||
        buffer_print(bytes, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                     dtype_size(dtype) == 1 ? '|' : '<', type_codes[dtype]) < 0)
        return -1;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        if (buffer_print(bytes, "%s%" PRIu64, axis ? ", " : "", shape->dims[axis]) < 0)
            return -1;
    }
    if (buffer_print(bytes, "%s), }", shape->rank == 1 ? "," : "") < 0)
        return -1;

    size = size_round_up(size_max(size, bytes->size + 1), ALIGNMENT);
    if (buffer_print(bytes, "%*s", (int)(size - bytes->size), "\n") < 0)
        return -1;
    uint16_t length = (uint16_t)(size - PREFIX_SIZE);
    memcpy(bytes->data + PREFIX_SIZE - sizeof length, &length, sizeof length);
    return 0;
}
