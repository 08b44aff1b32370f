/* JPEG, scaled while it is decoded. */
#include "format/image/shrink.h"
#include "tests/fuzz/fuzz.h"

static struct resample_axis third_of(size_t inputs)
{
    size_t outputs = size_div_up(inputs, 3);

    return (struct resample_axis){inputs, outputs, 0, (double)inputs / (double)outputs};
}

static bool plan(const void *context, size_t width, size_t height, struct resample_problem *problem)
{
    (void)context;
    problem->filter = width % 2 ? FILTER_BOX : FILTER_BICUBIC;
    problem->x = third_of(width);
    problem->y = third_of(height);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct shrink_request request = {plan, NULL, isa_native()};
    const struct read_options options = {.threads = 1, .shrink = &request};

    if (size > 0 && format_jpeg.codec && format_jpeg.sniff(data, size) == SNIFF_YES)
        fuzz_drain(format_jpeg.reader(fuzz_input(data, size), &options));
    return 0;
}
