#include "op/matmul/covariance.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/matmul/gram.h"

int covariance_start(struct covariance *covariance, size_t width)
{
    covariance_free(covariance);
    covariance->width = width;
    covariance->means = allocate(width + 1, width * sizeof(double));
    return covariance->means ? 0 : -1;
}

/* The pairwise update of Chan, Golub and LeVeque. */
int covariance_add(struct covariance *covariance, struct covariance_part part)
{
    size_t width = covariance->width;
    double *means = covariance->means;
    double before = (double)covariance->terms;

    if (!size_add(covariance->terms, part.terms, &covariance->terms))
        return fail("found 2^63 terms or more");
    for (size_t i = 0; part.terms > 0 && i < width; i++) {
        double share = (double)part.terms / (double)covariance->terms;
        double shift = (part.means[i] - means[i]) * share;
        double *products = means + (i + 1) * width;
        const double *added = part.products + i * part.stride;

        for (size_t j = i; j < width; j++)
            products[j] += added[j] + before * shift * (part.means[j] - means[j]);
        means[i] += shift;
    }
    return 0;
}

int covariance_add_record(struct covariance *covariance, struct source *source, uint64_t terms)
{
    size_t width = source->record.shape.dims[1];
    struct block block = {0};
    int status = source_load(source, &block);

    if (status == 0 && !covariance->means)
        status = covariance_start(covariance, width);
    if (status == 0 && width > 0) {
        const double *means = (const void *)block.data;

        status = covariance_add(covariance,
                                (struct covariance_part){terms, means, means + width, width});
    }
    block_free(&block);
    return status;
}

int covariance_write(struct covariance *covariance, struct sink *out)
{
    size_t width = covariance->width;
    double *products = covariance->means + width;

    if (width > 0 && covariance->terms < 2)
        return fail("found %" PRIu64 " row%s, expected at least 2 for a covariance",
                    covariance->terms, covariance->terms == 1 ? "" : "s");
    for (size_t i = 0; i < width; i++) {
        for (size_t j = i; j < width; j++)
            products[i * width + j] /= (double)(covariance->terms - 1);
    }
    gram_mirror(products, width);
    return sink_write(out, products, width * width * sizeof *products);
}

int covariance_write_partial(struct covariance *covariance, struct sink *out)
{
    size_t width = covariance->width;

    gram_mirror(covariance->means + width, width);
    return sink_write(out, covariance->means, (width + 1) * width * sizeof(double));
}

void covariance_free(struct covariance *covariance)
{
    free(covariance->means);
    *covariance = (struct covariance){0};
}
