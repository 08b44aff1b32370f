# shellcheck shell=sh disable=SC2154 # see start.sh
# The checks of --resume. They run in a subshell, which prints the reason and exits if one fails.

trun_sums=

trun_unknown() {
    trun_say host "$1"
    exit
}

# trun_provide_tools has checked our own build. A wrapper script also prints its tool's --version,
# so the contents of any other file are checked as well.
trun_tool() {
    if [ -n "$trun_has_our_build" ] && [ "${1##*/}" = "$1" ]; then
        trun_sums=$trun_sums$trun_program
        return
    fi
    trun_path=$(command -v "$1") || trun_unknown "$1 is not found"
    { [ "$(head -c 4 "$trun_path")" = "$(printf '\177ELF')" ] &&
        LC_ALL=C grep -qF '(tensorutils) ' "$trun_path"; } ||
        trun_unknown "$trun_path is not a program of tensorutils"
    [ "$("$1" --version)" = "${1##*/} (tensorutils) $trun_version" ] ||
        trun_unknown "$trun_path is of another version than $trun_version"
    trun_sums=$trun_sums$(cksum <"$trun_path") || trun_unknown 'cksum fails'
}

# shellcheck disable=SC3013 # every shell has -ef
trun_shell() { [ "$(command -v sh)" -ef /bin/sh ] || trun_unknown 'sh is not /bin/sh'; }

trun_absent() { [ ! -e "$1" ] || trun_unknown "$1 is a file that was not sent"; }

# trun_shared PATH 'INODE SIZE CTIME': the path leads to the file that trun sees.
trun_shared() {
    [ "$(stat -L -c '%i %s %Z' -- "$1")" = "$2" ] ||
        trun_unknown "$1 is not the file of that name that trun sees"
}

trun_report_environment() {
    trun_say host "checksum $({ echo "$trun_sums"; env | grep '^TENSORUTILS_' | LC_ALL=C sort; } | cksum)"
}
