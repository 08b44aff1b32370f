/* tinfo --plan: what the selector would choose for a product. */
#include <stdio.h>

#include "base/json.h"
#include "cmd/tinfo/devices.h"
#include "op/matmul/operation.h"
#include "op/matmul/product.h"

static int print_json(const struct engine *engine, struct buffer *text)
{
    const struct selection_input *input;
    const struct decision *decision = engine_last_decision(engine, &input);
    struct buffer reason = {0};

    if (decision_print(input, decision, &reason) < 0) {
        buffer_free(&reason);
        return -1;
    }

    json_t *devices = json_array();
    for (size_t i = 0; devices && i < decision->count; i++) {
        const char *label = input->candidates[decision->chosen[i]].label;

        if (json_array_append_new(devices, json_string(label)) < 0) {
            json_decref(devices);
            devices = NULL;
        }
    }

    json_t *object = json_pack(
        "{ss so sf sf so}", "backend", input->candidates[decision->chosen[0]].backend->name,
        "devices", devices, "operations", input->cost.arithmetic, "seconds", decision->seconds,
        "reason", json_of_text((const char *)reason.data));
    buffer_free(&reason);
    return json_print_line(object, text);
}

int forecast_product(struct engine *engine, const struct shape *sizes, enum dtype dtype, bool json,
                     struct buffer *text)
{
    const struct record a = {.dtype = dtype, .shape = {2, {sizes->dims[0], sizes->dims[1]}}};
    const struct record b = {.dtype = dtype, .shape = {2, {sizes->dims[1], sizes->dims[2]}}};
    struct product product;

    if (shape_check(&a.shape, dtype) < 0 || shape_check(&b.shape, dtype) < 0 ||
        product_describe(&product, &a, &b, (struct matmul_options){0}, NULL) < 0)
        return -1;

    const struct matmul_problem problem = {
        .kind = product.kind,
        .matrices = 1,
        .depth = product.depth,
        .columns = product.columns,
        .rows = sizes->dims[0],
        .a_dtype = dtype,
        .b_dtype = dtype,
    };
    struct choice choice;
    char what[2 * sizeof(struct phrase) + sizeof " by "];
    snprintf(what, sizeof what, "%s by %s", record_phrase(&a).text, record_phrase(&b).text);
    if (engine_choose(engine, &matmul_operation, &problem, what, &choice) < 0)
        return -1;
    if (json)
        return print_json(engine, text);
    if (buffer_print(text, "%s: ", what) < 0 || engine_print_decision(engine, text) < 0)
        return -1;
    return buffer_print(text, "\n");
}
