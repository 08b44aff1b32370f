#include "op/views/octree.h"

#include <string.h>

#include "base/size.h"
#include "kernels/voxel/lattice.h"
#include "op/views/leaf_filter.h"

enum {
    LEAF_VOXELS = LEAF_SIDE * LEAF_SIDE * LEAF_SIDE
};
_Static_assert(LEAF_SIDE == LATTICE_SIDE - 1, "a leaf's voxels share the corners of one lattice");
_Static_assert(BLOCK_BRICKS *BLOCK_BRICKS *BLOCK_BRICKS <= LEAF_FILTER_BATCH,
               "the bricks of a block are filtered together");

/* What is known of a camera holds for all the cells within. */
enum {
    MAY_MOVE = 1,
    SEES_ALL = 2, /* it has every voxel in view */
    SEES_NONE = 4
};

struct cell {
    uint32_t first[3];
    uint64_t side;
    size_t moving; /* the cameras with MAY_MOVE */
    size_t seeing; /* those with SEES_ALL */
    uint8_t known[RIG_MAX_CAMERAS];
};

struct search {
    const struct host_views *host;
    uint64_t smallest; /* the side at which cells are visited, and not tested */
    int (*visit)(struct search *search, struct cell *cell);
    struct buffer *cubes;
    uint64_t leaves; /* of the brick; all, above bricks */
    float *values;
    bool lit;
};

static uint8_t project_cell(const struct host_views *host, size_t view, uint64_t side,
                            const double low[3], const double high[3])
{
    const struct camera *camera = &host->job->views[view].camera;
    struct rectangle pixels;
    struct area area;
    enum placing placing = lens_enclose(&camera->lens, &camera->pose, low, high, &pixels);

    if (placing == PLACES_NONE || !host_views_area(host, camera, &pixels, &area))
        return SEES_NONE;

    /* For a large cell, whole tiles are nearly as exact, and they are in the cache. */
    const struct area_sums *sums = &host->sums[view];
    bool moves = side > BRICK_SIDE ? area_sums_is_near(sums, &area) : area_sums_any(sums, &area);
    bool sees_all = placing == PLACES_ALL && host_views_lies_within(camera, &pixels);
    return (uint8_t)((moves ? MAY_MOVE : 0) | (sees_all ? SEES_ALL : 0));
}

/* Tests again the cameras that may see motion, and returns whether enough still do. */
static bool survives(const struct host_views *host, struct cell *cell)
{
    const struct voxel_grid *grid = &host->problem.grid;
    double low[3];
    double high[3];

    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t end = size_min(cell->first[axis] + cell->side, grid->counts[axis]);

        low[axis] = grid_coordinate(grid, axis, cell->first[axis]);
        high[axis] = grid_coordinate(grid, axis, (double)end);
    }
    for (size_t turn = 0; turn < host->job->count; turn++) {
        size_t view = host->order[turn];
        uint8_t before = cell->known[view];

        if (!(before & MAY_MOVE))
            continue;
        cell->known[view] = project_cell(host, view, cell->side, low, high) | (before & SEES_ALL);
        cell->moving -= !(cell->known[view] & MAY_MOVE);
        cell->seeing += (cell->known[view] & ~before & SEES_ALL) != 0;
        if (cell->moving < host_views_needed(host->job, cell->seeing))
            return false;
    }
    return cell->moving > 0;
}

/* Those of its brick's leaves that lie in a cell and may be lit; none for a cell outside the grid.
 */
static uint64_t leaves_of(const struct search *search, const struct cell *cell)
{
    uint64_t leaves = 1;

    for (unsigned axis = 3, stride = 1; axis-- > 0; stride *= BRICK_LEAVES) {
        if (cell->first[axis] >= search->host->problem.grid.counts[axis])
            return 0;
        leaves <<= cell->first[axis] % BRICK_SIDE / LEAF_SIDE * stride;
        leaves |= cell->side > LEAF_SIDE ? leaves << stride : 0;
    }
    return search->leaves & (cell->side >= BRICK_SIDE ? UINT64_MAX : leaves);
}

static int descend(struct search *search, struct cell *cell)
{
    uint64_t leaves = leaves_of(search, cell);
    struct cell child;

    if (leaves == 0)
        return 0;
    if (cell->side == search->smallest)
        return search->visit(search, cell);

    /* A single leaf is tested anyway. */
    if ((leaves & (leaves - 1)) != 0 && !survives(search->host, cell))
        return 0;
    for (unsigned octant = 0; octant < 8; octant++) {
        memcpy(&child, cell, offsetof(struct cell, known) + search->host->job->count);
        child.side /= 2;
        for (unsigned axis = 0; axis < 3; axis++)
            child.first[axis] += octant >> axis & 1 ? (uint32_t)child.side : 0;
        if (descend(search, &child) < 0)
            return -1;
    }
    return 0;
}

static int search_from(struct search *search, struct cube corner, uint64_t side)
{
    struct cell root = {.side = side, .moving = search->host->job->count};

    memcpy(root.first, corner.first, sizeof root.first);
    memset(root.known, MAY_MOVE, root.moving);
    return descend(search, &root);
}

static int list_cube(struct search *search, struct cell *cell)
{
    const struct cube cube = {{cell->first[0], cell->first[1], cell->first[2]},
                              (uint32_t)host_views_needed(search->host->job, cell->seeing)};

    return buffer_append(search->cubes, &cube, sizeof cube);
}

int octree_find_blocks(const struct host_views *host, struct buffer *blocks)
{
    const uint64_t *counts = host->problem.grid.counts;
    struct search search = {host, BLOCK_SIDE, list_cube, blocks, UINT64_MAX};
    uint64_t side = BLOCK_SIDE;

    while (side < size_max(counts[0], size_max(counts[1], counts[2])))
        side *= 2;
    return search_from(&search, (struct cube){{0}}, side);
}

int octree_find_bricks(const struct host_views *host, struct cube block, struct buffer *bricks)
{
    struct search search = {host, BRICK_SIDE, list_cube, bricks, UINT64_MAX};
    size_t kept = bricks->size / sizeof block;

    if (search_from(&search, block, BLOCK_SIDE) < 0)
        return -1;

    struct cube *listed = (void *)bricks->data;
    size_t end = bricks->size / sizeof block;
    if (end > kept)
        leaf_filter(host, listed + kept, end - kept);
    for (size_t i = kept; i < end; i++) {
        listed[kept] = listed[i];
        kept += listed[i].parts != 0;
    }
    bricks->size = kept * sizeof block;
    return 0;
}

/* The voxels of a leaf that may yet be lit. */
struct leaf {
    struct lens_batch lattice;
    size_t count;
    struct leaf_voxel {
        uint8_t corner; /* its first, in the lattice */
        uint8_t row;    /* of `evidence` */
        uint16_t lit;
        uint16_t in_view; /* besides the cameras that see all */
        uint16_t place;   /* in the brick */
    } voxels[LEAF_VOXELS];
    size_t stride; /* of the rows: odd, so that they do not share a set of the cache */
    float evidence[LEAF_VOXELS * (RIG_MAX_CAMERAS + 1)];
};

static void lay_out(struct leaf *leaf, const struct voxel_grid *grid, const struct cell *cell)
{
    double faces[3][LATTICE_SIDE];
    unsigned counts[3];
    unsigned first = 0;
    unsigned point = 0;

    for (unsigned axis = 0; axis < 3; axis++) {
        for (unsigned step = 0; step < LATTICE_SIDE; step++)
            faces[axis][step] = grid_coordinate(grid, axis, cell->first[axis] + step);
        counts[axis] = (unsigned)size_min(grid->counts[axis] - cell->first[axis], LEAF_SIDE);
        first = first * BRICK_SIDE + cell->first[axis] % BRICK_SIDE;
    }
    leaf->count = 0;
    for (unsigned x = 0; x < LATTICE_SIDE; x++) {
        for (unsigned y = 0; y < LATTICE_SIDE; y++) {
            for (unsigned z = 0; z < LATTICE_SIDE; z++, point++) {
                leaf->lattice.world[0][point] = faces[0][x];
                leaf->lattice.world[1][point] = faces[1][y];
                leaf->lattice.world[2][point] = faces[2][z];
                if (x >= counts[0] || y >= counts[1] || z >= counts[2])
                    continue;
                leaf->voxels[leaf->count] = (struct leaf_voxel){
                    .corner = (uint8_t)point,
                    .row = (uint8_t)leaf->count,
                    .place = (uint16_t)(first + (x * BRICK_SIDE + y) * BRICK_SIDE + z),
                };
                leaf->count++;
            }
        }
    }
}

/* Drops each voxel that would stay below `least` even if all `later` cameras agreed on it. */
static void evaluate_camera(const struct host_views *host, size_t view, uint8_t known, size_t later,
                            size_t least, struct leaf *leaf)
{
    const struct camera *camera = &host->job->views[view].camera;
    enum isa isa = host->plan.device->host.isa;
    struct lattice_bounds bounds;
    size_t kept = 0;

    lens_project(isa, &camera->lens, &camera->pose, &leaf->lattice, LATTICE_POINTS);
    lattice_bound(isa, &leaf->lattice, &bounds);
    for (size_t i = 0; i < leaf->count; i++) {
        struct leaf_voxel voxel = leaf->voxels[i];
        const struct rectangle footprint = {
            {bounds.low[0][voxel.corner], bounds.low[1][voxel.corner]},
            {bounds.high[0][voxel.corner], bounds.high[1][voxel.corner]}};

        if (host_views_in_view(camera, &footprint)) {
            float evidence = known & MAY_MOVE ? host_views_evidence(host, view, &footprint) : 0;

            leaf->evidence[voxel.row * leaf->stride + voxel.lit] = evidence;
            voxel.lit = (uint16_t)(voxel.lit + (evidence > 0));
            voxel.in_view = (uint16_t)(voxel.in_view + !(known & SEES_ALL));
        }
        leaf->voxels[kept] = voxel;
        kept += voxel.lit + later >= least;
    }
    leaf->count = kept;
}

static int fill_leaf(struct search *search, struct cell *cell)
{
    const struct host_views *host = search->host;

    if (!survives(host, cell))
        return 0;

    const struct voxel_job *job = host->job;
    size_t least = host_views_needed(job, cell->seeing);
    size_t later = cell->moving;
    struct leaf leaf;

    leaf.stride = job->count | 1;
    lay_out(&leaf, &host->problem.grid, cell);
    for (size_t turn = 0; turn < job->count && leaf.count > 0; turn++) {
        size_t view = host->order[turn];

        if (cell->known[view] & MAY_MOVE)
            evaluate_camera(host, view, cell->known[view], --later, least, &leaf);
    }
    /* A camera without motion here matters only if having a voxel in view can raise K. */
    for (size_t view = 0; view < job->count && leaf.count > 0; view++) {
        if (cell->known[view] == 0 && host_views_needed(job, job->count) > least)
            evaluate_camera(host, view, 0, 0, least, &leaf);
    }
    for (size_t i = 0; i < leaf.count; i++) {
        const struct leaf_voxel *voxel = &leaf.voxels[i];

        search->values[voxel->place] =
            host_views_value(&leaf.evidence[voxel->row * leaf.stride], voxel->lit,
                             host_views_needed(job, cell->seeing + voxel->in_view));
    }
    search->lit |= leaf.count > 0;
    return 0;
}

bool octree_fill_brick(const struct host_views *host, struct cube brick, float values[BRICK_VOXELS])
{
    struct search search = {host, LEAF_SIDE, fill_leaf, .leaves = brick.parts};

    search.values = values;
    return search_from(&search, brick, BRICK_SIDE) == 0 && search.lit;
}
