/* Products of f16, summed in f32, on the cooperative matrices that a card's tensor cores provide.
 *
 * A workgroup makes a square tile of C, and each of its subgroups a block of that. The terms pass
 * through shared memory in slabs, in the layout that they have in their region, and the next slab
 * is on its way while one is multiplied. A quad is eight elements. */
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#include "kernels/vulkan/gemm.h"

layout(local_size_x = 256) in;

layout(push_constant) uniform launch_block {
    gemm_arguments arguments;
};

layout(constant_id = GEMM_CONSTANT_SIDE) const uint SIDE = GEMM_SMALL_SIDE;
layout(constant_id = GEMM_CONSTANT_ROWS) const uint ROWS = 16U;
layout(constant_id = GEMM_CONSTANT_COLUMNS) const uint COLUMNS = 16U;
layout(constant_id = GEMM_CONSTANT_TERMS) const uint TERMS = 16U;
layout(constant_id = GEMM_CONSTANT_DOWN) const uint DOWN = 4U;
layout(constant_id = GEMM_CONSTANT_ACROSS) const uint ACROSS = 2U;
layout(constant_id = GEMM_CONSTANT_A_ALONG_TERMS) const bool A_ALONG = true;
layout(constant_id = GEMM_CONSTANT_B_ALONG_TERMS) const bool B_ALONG = false;

#include "kernels/vulkan/gemm_tiles.glsl"

const uint THREADS = 256U;
const uint SLAB = GEMM_COOPERATIVE_SLAB;
const uint LOADS = SIDE * SLAB / 8U / THREADS; /* of a thread, from each operand's slab */

/* The matrices of a subgroup's block. */
const uint HIGH = SIDE / DOWN / ROWS;
const uint WIDE = SIDE / ACROSS / COLUMNS;

/* Tensor cores may round towards zero. Then 512 terms of one sign lose about 5e-6. */
const uint CHAIN = 512U;

#define a_matrix coopmat<float16_t, gl_ScopeSubgroup, ROWS, TERMS, gl_MatrixUseA>
#define b_matrix coopmat<float16_t, gl_ScopeSubgroup, TERMS, COLUMNS, gl_MatrixUseB>
#define c_matrix coopmat<float, gl_ScopeSubgroup, ROWS, COLUMNS, gl_MatrixUseAccumulator>
#define ROW_MAJOR gl_CooperativeMatrixLayoutRowMajor
#define COLUMN_MAJOR gl_CooperativeMatrixLayoutColumnMajor

/* Each line has a spare quad, so that the lines of a matrix are in different banks. */
const uint SLAB_QUADS = SIDE * (SLAB / 8U + 1U);
shared uvec4 slabs[2U * SLAB_QUADS];

/* A matrix for each subgroup. C has no padding, so its elements are stored one by one from here. */
shared float results[DOWN * ACROSS * ROWS * COLUMNS];

c_matrix sums[HIGH * WIDE]; /* of a chain */
c_matrix totals[HIGH * WIDE];
uvec4 fetched[2U * LOADS];

uint line_quads(bool along)
{
    return (along ? SLAB : SIDE) / 8U;
}

/* Operand 0 is A, and 1 is B. A quad that ends beyond its line finds the zeros that fill it up. */
void fetch(uint which, gemm_operand operand, bool along, uint corner, uint first_term)
{
    [[unroll]] for (uint i = 0U; i < LOADS; i++) {
        uint item = i * THREADS + gl_LocalInvocationID.x;
        uint line = item / line_quads(along) + (along ? corner : first_term);
        uint element = item % line_quads(along) * 8U + (along ? first_term : corner);

        fetched[which * LOADS + i] = uvec4(0U);
        if ((along ? line : element) < operand.side && (along ? element : line) < arguments.depth)
            fetched[which * LOADS + i] =
                load_quad(REGION(which), (line * operand.stride + element) / 8U);
    }
}

void deliver(uint which, bool along)
{
    [[unroll]] for (uint i = 0U; i < LOADS; i++) {
        uint item = i * THREADS + gl_LocalInvocationID.x;

        slabs[which * SLAB_QUADS + item + item / line_quads(along)] = fetched[which * LOADS + i];
    }
}

uint slab_index(uint which, bool along, uint position, uint term)
{
    return which * SLAB_QUADS + (along ? position : term) * (line_quads(along) + 1U) +
           (along ? term : position) / 8U;
}

/* `block` is this subgroup's first column and row in the tile. */
void multiply_slab(uvec2 block)
{
    [[unroll]] for (uint term = 0U; term < SLAB; term += TERMS) {
        b_matrix b[WIDE];

        [[unroll]] for (uint x = 0U; x < WIDE; x++)
            coopMatLoad(b[x], slabs, slab_index(1U, B_ALONG, block.x + x * COLUMNS, term),
                        line_quads(B_ALONG) + 1U, B_ALONG ? COLUMN_MAJOR : ROW_MAJOR);
        [[unroll]] for (uint y = 0U; y < HIGH; y++) {
            a_matrix a;

            coopMatLoad(a, slabs, slab_index(0U, A_ALONG, block.y + y * ROWS, term),
                        line_quads(A_ALONG) + 1U, A_ALONG ? ROW_MAJOR : COLUMN_MAJOR);
            [[unroll]] for (uint x = 0U; x < WIDE; x++)
                sums[y * WIDE + x] = coopMatMulAdd(a, b[x], sums[y * WIDE + x]);
        }
    }
}

/* `first` is its column and row in C. */
void store_matrix(c_matrix matrix, uvec2 first)
{
    uint own = gl_SubgroupID * ROWS * COLUMNS;

    coopMatStore(matrix, results, own, COLUMNS, ROW_MAJOR);
    barrier();
    for (uint i = gl_SubgroupInvocationID; i < ROWS * COLUMNS; i += THREADS / (DOWN * ACROSS)) {
        uvec2 at = first + uvec2(i % COLUMNS, i / COLUMNS);
        uint index = at.y * arguments.b.side + at.x;

        if (at.x < arguments.b.side && at.y < arguments.a.side) {
            float before = arguments.accumulate != 0U ? load_float(REGION(2), index) : 0.0;

            store_float(REGION(2), index, before + results[own + i]);
        }
    }
    barrier();
}

void main()
{
    uvec2 corner = find_corner();
    uvec2 block = uvec2(gl_SubgroupID % ACROSS * WIDE * COLUMNS, gl_SubgroupID / ACROSS * HIGH * ROWS);

    fetch(0U, arguments.a, A_ALONG, corner.y, 0U);
    fetch(1U, arguments.b, B_ALONG, corner.x, 0U);
    [[unroll]] for (uint i = 0U; i < HIGH * WIDE; i++)
        totals[i] = c_matrix(0.0);
    for (uint chain = 0U; chain < arguments.depth; chain += CHAIN) {
        uint end = min(chain + CHAIN, arguments.depth);

        [[unroll]] for (uint i = 0U; i < HIGH * WIDE; i++)
            sums[i] = c_matrix(0.0);
        [[dont_unroll]] for (uint term = chain; term < end; term += SLAB) {
            deliver(0U, A_ALONG);
            deliver(1U, B_ALONG);
            barrier();
            fetch(0U, arguments.a, A_ALONG, corner.y, term + SLAB);
            fetch(1U, arguments.b, B_ALONG, corner.x, term + SLAB);
            multiply_slab(block);
            barrier();
        }
        [[unroll]] for (uint i = 0U; i < HIGH * WIDE; i++)
            totals[i] += sums[i];
    }
    [[unroll]] for (uint i = 0U; i < HIGH * WIDE; i++)
        store_matrix(totals[i], corner + block + uvec2(i % WIDE * COLUMNS, i / WIDE * ROWS));
    count_workgroup();
}
