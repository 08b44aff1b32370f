#!/usr/bin/env bats
# The conformance suite, the unit tests and the fuzz targets, which are C programs.

load lib/common

@test "every variant of every kernel conforms to ref" {
    "$BUILD/tests/conformance"
}

@test "the unit tests pass" {
    for source in "$ROOT"/tests/unit/*.c; do
        echo "$source"
        "$BUILD/tests/unit/$(basename "$source" .c)"
    done
}

@test "every fuzz target passes on its seeds and on its past findings" {
    for source in "$ROOT"/tests/fuzz/*.c; do
        target=$(basename "$source" .c)
        echo "$target"
        "$BUILD/tests/replay/$target" "$ROOT/tests/data/$target"/*
    done
}
