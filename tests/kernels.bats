#!/usr/bin/env bats
# The conformance suite and the unit tests, which are C programs.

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
