# Sums up TAP files in one line.
/^ok .*# skip/ { skipped++; next }
/^ok / { passed++ }
/^not ok / { failed++ }
END { printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : "" }
