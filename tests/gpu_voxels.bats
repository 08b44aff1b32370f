#!/usr/bin/env bats
# Motion and voxels through the tools, on lavapipe and on the stand-in for CUDA's driver.

load lib/common
load lib/gpu
load lib/cuda

RIG=(--cameras "$BATS_FILE_TMPDIR/cameras.json")
BOX=(--box '-1.6:1.7,-1.3:1.8,0.6:3.5')
GRID=("${RIG[@]}" "${BOX[@]}" --voxel 0.1)
ROUNDING=(--rtol 3e-7) # of sums of rays

setup_file() {
    tgen scene "$BATS_FILE_TMPDIR" --cameras 3 --objects 2 --frames 7 --size 160x120
}

setup() {
    common_setup
    SCENE=$BATS_FILE_TMPDIR
    vmotion --mode diff --backend ref "$SCENE"/*.y4m -o motion.tsr
}

# expect OPTION...: the CPU's result for the motion, which must not be empty.
expect() {
    vvoxel --backend cpu "$@" motion.tsr | cat >expected.tsr # as on a pipe, for cmp
    [[ $(tinfo --stats expected.tsr) =~ nonzero=[1-9] ]]
}

from_videos_to_peaks() {
    local mode backend
    use_gpu "$1"
    for mode in diff three 'background --window 3' 'centered --window 4'; do
        for backend in ref "$1"; do
            # shellcheck disable=SC2086 # the mode has an option
            vmotion --backend "$backend" --mode $mode "$SCENE"/*.y4m | tee "$backend.tsr" |
                if [[ $mode == three ]]; then
                    vvoxel --backend "$backend" "${GRID[@]}" --method rays
                else
                    vvoxel --backend "$backend" "${GRID[@]}"
                fi | vpeaks >"$backend.csv"
        done
        tcmp ref.tsr "$1.tsr"
        (($(wc -l <ref.csv) > 4))
        cmp ref.csv "$1.csv"
    done
}

@test "Vulkan finds the peaks that ref does, in every mode and by both methods" {
    from_videos_to_peaks vulkan
}

@test "CUDA finds the peaks that ref does, in every mode and by both methods" {
    from_videos_to_peaks cuda
}

@test "a sum of rays stays on the device, and shards give the same sum" {
    use_gpu cuda
    sum=("${GRID[@]}" --method rays --attenuation 0.3 --accumulate)
    expect "${sum[@]}"
    vvoxel --backend cuda "${sum[@]}" motion.tsr | tcmp "${ROUNDING[@]}" - expected.tsr
    equal "$(cuda_count rays_total)" 1

    tshard --frames 2 --overlap 1 "$SCENE"/*.y4m | vmotion --mode diff --backend cuda --threshold 20 |
        vvoxel --backend cuda "${sum[@]}" | tgather >shards.tsr
    vmotion --mode diff --threshold 20 "$SCENE"/*.y4m >motion.tsr
    expect "${sum[@]}"
    tcmp "${ROUNDING[@]}" shards.tsr expected.tsr
}

@test "a sum over more frames than fit in one job includes them all" {
    use_gpu cuda
    echo '{"cameras": [{"name": "a", "width": 3, "height": 3, "position": [0.1, 0.1, 3],
           "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "fov": 0.01}]}' >rig.json
    tgen ones 3x3 --dtype u8 --records 1100 -o a.tsr
    vvoxel --backend cuda --cameras rig.json --grid 2 --voxel 1 --method rays --accumulate a.tsr |
        tcat --reshape 1x8 --to csv >sum.csv
    equal "$(cat sum.csv)" 0,0,0,0,0,0,9900,9900
    equal "$(cuda_count rays_total)" 2
}

@test "shards of views join to the unsharded grids" {
    use_gpu vulkan
    vmotion --mode diff --threshold 20 "$SCENE"/*.y4m >motion.tsr
    expect "${GRID[@]}"
    tshard --frames 2 --overlap 1 "$SCENE"/*.y4m | vmotion --mode diff --backend vulkan --threshold 20 |
        vvoxel --backend vulkan "${GRID[@]}" | tgather | tcmp - expected.tsr
}

# The nonzero voxels project to the right of all the first cell's corners.
@test "the search keeps a cell that straddles a camera's plane" {
    use_gpu cuda
    echo '{"cameras": [{"name": "a", "width": 64, "height": 64, "position": [-0.3, 7, 13.6],
           "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "fov": 2.4}]}' >rig.json
    tgen zeros 64x64 | tmap add "$(seq -s, -50 13)" >motion.tsr
    options=(--cameras rig.json --box '0:600,0:14,-18:14' --voxel 1 --min-views 1)
    expect "${options[@]}"
    vvoxel --backend cuda "${options[@]}" motion.tsr | cmp - expected.tsr
}

@test "work is tiled to stay under a memory limit, or when an allocation fails" {
    use_gpu cuda
    while read -r method threshold voxel; do
        vmotion --mode diff --threshold "$threshold" "$SCENE"/*.y4m | tslice --records :3 : >motion.tsr
        options=("${RIG[@]}" "${BOX[@]}" --method "$method" --voxel "$voxel" -j 1)
        expect "${options[@]}"
        job=(vvoxel --backend cuda "${options[@]}" motion.tsr)
        "${job[@]}" | cmp - expected.tsr
        (($(cuda_count peak_bytes) > 128 * 1024))
        "${job[@]}" --gpu-memory 128K | cmp - expected.tsr
        (($(cuda_count peak_bytes) <= 128 * 1024))
        STAND_IN_LARGEST=30000 "${job[@]}" | cmp - expected.tsr
    done <<'END'
views 9 0.2
rays  5 0.12
END
}

@test "the cost of a grid far above the buffer limit depends on its nonzero voxels" {
    use_gpu vulkan
    use_gpu cuda
    vmotion --mode three --threshold 120 "$SCENE"/*.y4m | tslice --records :3 : >motion.tsr
    huge=("${RIG[@]}" --method rays --voxel 0.001 --box '-2.885:2.885,-2:2.123,0:3.752')
    expect "${huge[@]}"
    vvoxel --backend vulkan "${huge[@]}" motion.tsr | cmp - expected.tsr

    for method in views rays; do
        large=("${RIG[@]}" --method "$method" --grid 500 --voxel 0.02)
        expect "${large[@]}"
        vvoxel --backend vulkan "${large[@]}" motion.tsr | cmp - expected.tsr
        vvoxel --backend cuda "${large[@]}" motion.tsr | cmp - expected.tsr
        (($(cuda_count peak_bytes) < 4000000 && $(cuda_count bytes_down) < 1000000))
    done
}

@test "cameras have a stream each, and further frames allocate nothing" {
    use_gpu cuda
    made() { echo "$(cuda_count cuMemAlloc) $(cuda_count cuMemHostAlloc) $(cuda_count cuStreamCreate)"; }
    for camera in cam0{1,2,3}; do
        once+=(--camera "$camera=$SCENE/$camera.y4m")
    done
    for plays in 2 4; do
        cameras+=("${once[@]}" "${once[@]}")
        vmotion --mode diff --backend cuda -j 1 --threshold 20 "${cameras[@]}" >motion.tsr
        equal "$(cuda_count streams_used)" 3
        made >$plays.txt
        for method in views rays; do
            vvoxel --backend cuda -j 1 "${GRID[@]}" --method $method motion.tsr >grids.tsr
            (($(cuda_count sparse_list) >= 6 * plays))
            made >>$plays.txt
        done
    done
    cmp 2.txt 4.txt
}

# The validation layers object to a shader with doubles there.
@test "a card without f64 gives the same voxels, also in surveyed coordinates" {
    use_fake_cards d
    export FAULT_NO_F64=1
    jq '.cameras[] |= (.t = [range(3) as $i | .t[$i] - .R[3 * $i] * 5e5 - .R[3 * $i + 1] * 54e5])' \
        "$SCENE/cameras.json" >far.json
    far=(--cameras far.json --box '499998.4:500001.7,5399998.7:5400001.8,0.6:3.5' --voxel 0.1)
    expect "${far[@]}"
    vvoxel --backend vulkan "${far[@]}" motion.tsr | cmp - expected.tsr
    for attenuation in 1e-30 0.3 1e9; do
        rays=("${far[@]}" --method rays --attenuation "$attenuation" --accumulate)
        expect "${rays[@]}"
        vvoxel --backend vulkan "${rays[@]}" motion.tsr | tcmp "${ROUNDING[@]}" - expected.tsr
    done
}

@test "what a GPU cannot do is refused with the reason" {
    use_fake_cards d
    for method in views rays; do
        job=(vvoxel --backend vulkan --method "$method" motion.tsr)
        fails 1 'at most 2\^42 voxels' "${job[@]}" "${RIG[@]}" --grid 16385 --voxel 0.0002
        FAULT_PLAIN=1 fails 1 '64-bit integers' "${job[@]}" "${GRID[@]}"
    done

    tgen ones 1x65537 --dtype u8 -o a.tsr
    echo '{"cameras": [{"name": "a", "width": 65537, "height": 1, "position": [0, 0, 3],
           "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "fov": 1}]}' >rig.json
    fails 1 '65537x1, expected at most 65536 a side' \
        vvoxel --backend vulkan --cameras rig.json --grid 3 --voxel 1 --min-views 1 a.tsr
}
