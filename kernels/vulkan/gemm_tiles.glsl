/* The order of the tiles of a product, for a shader that has defined SIDE and `arguments`. */

/* Tiles are visited down bands of this many, so that those at work share A and B in the cache. */
const uint BAND = 8U;

/* The first column and row of this workgroup's tile. */
uvec2 find_corner()
{
    uvec2 tiles = (uvec2(arguments.b.side, arguments.a.side) + SIDE - 1U) / SIDE;
    uint tile = arguments.first_tile + gl_WorkGroupID.x;
    uint top = tile / (BAND * tiles.x) * BAND;
    uint within = tile - top * tiles.x;
    uint height = min(tiles.y - top, BAND);

    return uvec2(within / height, top + within % height) * SIDE;
}
