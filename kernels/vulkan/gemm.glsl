/* A product in tiles, for a shader that has defined its types and how to load and store them.
 *
 * A workgroup of 16 by 16 threads makes a square tile of C. Each thread keeps 4 by 4 sums in its
 * registers, or four such blocks half a tile apart. The terms pass through shared memory in slabs:
 * while one is multiplied the next is on its way from memory, so there is one barrier for each. All
 * loads have four elements. Two slabs of A and of B are 16 KiB, which every device has.
 *
 * After each chain of terms the sums are added to C and start again from zero. That bounds the
 * rounding error as gemm.h does on the processor, and needs no second set of registers.
 *
 * Inner loops must be unrolled, for the registers' sake and for lavapipe's limit on iterations. */
#include "kernels/vulkan/gemm_tiles.glsl"

const uint THREADS = 256U;
const uint BLOCKS = SIDE / 64U; /* of a thread, along each axis */
const uint SIDE_QUADS = SIDE / 4U;
const uint SLAB_QUADS = SLAB * SIDE_QUADS; /* at most THREADS */

layout(local_size_x = 256) in;

/* [A or B][even or odd slab][term][quad along the side] */
shared real4 slabs[4U * SLAB_QUADS];

real4 sums[4U * BLOCKS * BLOCKS];

/* A warp that transposes stores the same few positions of every fourth term. This moves those to
 * different banks, and keeps the quads that a warp reads in different banks too. */
uint slab_index(uint term, uint position)
{
    return term * SIDE_QUADS + (position ^ term / 4U * (32U / SLAB));
}

/* The four elements of each slab that this thread fetches. Its neighbours take the next four. */
struct loader {
    uint term; /* of the first, within the slab */
    uint position;
    uint first; /* quad of the region, for slab 0 */
    uint term_step;
    bool inside;
};

loader loader_for(gemm_operand operand, uint corner)
{
    uint thread = gl_LocalInvocationID.x;
    bool along = operand.along_terms != 0U;
    uint term = along ? thread % (SLAB / 4U) * 4U : thread / SIDE_QUADS;
    uint position = along ? thread / (SLAB / 4U) : thread % SIDE_QUADS * 4U;
    uint term_step = along ? 1U : operand.stride;
    uint first = term * term_step + (corner + position) * (along ? operand.stride : 1U);

    return loader(term, position, first / 4U, term_step,
                   thread < SLAB_QUADS && corner + position < operand.side);
}

/* A quad that starts inside a line and ends beyond it finds the zeros that fill the line up. */
packed4 fetch(region from, loader route, uint first_term)
{
    if (route.inside && first_term + route.term < arguments.depth)
        return load_packed(from, route.first + first_term / 4U * route.term_step);
    return packed4(0);
}

void deliver(uint slab, gemm_operand operand, loader route, packed4 fetched)
{
    real4 values = unpack(fetched, operand.sign_bit);

    if (SLAB_QUADS < THREADS && gl_LocalInvocationID.x >= SLAB_QUADS)
        return;

    uint at = slab * SLAB_QUADS + slab_index(route.term, route.position / 4U);
    if (operand.along_terms == 0U) {
        slabs[at] = values;
        return;
    }
    [[unroll]] for (uint i = 0U; i < 4U; i++)
        slabs[at + i * SIDE_QUADS][route.position % 4U] = values[i];
}

/* `own` is this thread's first quad of columns, and of rows. */
void multiply_slab(uint parity, uvec2 own)
{
    [[unroll]] for (uint term = 0U; term < SLAB; term++) {
        real4 a[BLOCKS];
        real4 b[BLOCKS];

        [[unroll]] for (uint i = 0U; i < BLOCKS; i++) {
            a[i] = slabs[parity * SLAB_QUADS + slab_index(term, own.y) + 16U * i];
            b[i] = slabs[(2U + parity) * SLAB_QUADS + slab_index(term, own.x) + 16U * i];
        }
        [[unroll]] for (uint row = 0U; row < 4U * BLOCKS; row++) {
            [[unroll]] for (uint i = 0U; i < BLOCKS; i++)
                sums[row * BLOCKS + i] =
                    fma(real4(a[row / 4U][row % 4U]), b[i], sums[row * BLOCKS + i]);
        }
    }
}

/* `first` is the column and row of this thread's first sum. */
void store_sums(uvec2 first, bool accumulate)
{
    uint columns = arguments.b.side;

    [[unroll]] for (uint i = 0U; i < 4U * BLOCKS * BLOCKS; i++) {
        uint row = first.y + i / BLOCKS / 4U * 64U + i / BLOCKS % 4U;
        uint column = first.x + i % BLOCKS * 64U;

        if (ALIGNED) {
            if (row < arguments.a.side && column < columns)
                store_four((row * columns + column) / 4U, sums[i], accumulate);
        } else {
            [[unroll]] for (uint k = 0U; k < 4U; k++) {
                if (row < arguments.a.side && column + k < columns)
                    store_one(row * columns + column + k, sums[i][k], accumulate);
            }
        }
    }
}

void main()
{
    /* 32 neighbours are 8 across and 4 down, so that they read few quads of either slab. */
    uint thread = gl_LocalInvocationID.x;
    uvec2 own = uvec2(thread % 8U + thread / 32U % 2U * 8U, thread / 8U % 4U + thread / 64U * 4U);
    uvec2 corner = find_corner();
    loader a = loader_for(arguments.a, corner.y);
    loader b = loader_for(arguments.b, corner.x);
    packed4 next_a = fetch(REGION(0), a, 0U);
    packed4 next_b = fetch(REGION(1), b, 0U);

    for (uint chain = 0U; chain < arguments.depth; chain += CHAIN) {
        uint end = min(chain + CHAIN, arguments.depth);

        [[unroll]] for (uint i = 0U; i < 4U * BLOCKS * BLOCKS; i++)
            sums[i] = real4(0);
        [[dont_unroll]] for (uint term = chain; term < end; term += SLAB) {
            uint parity = term / SLAB % 2U;

            deliver(parity, arguments.a, a, next_a);
            deliver(2U + parity, arguments.b, b, next_b);
            barrier();
            next_a = fetch(REGION(0), a, term + SLAB);
            next_b = fetch(REGION(1), b, term + SLAB);
            multiply_slab(parity, own);
        }
        store_sums(corner + 4U * own, chain > 0U || arguments.accumulate != 0U);
    }
    count_workgroup();
}
