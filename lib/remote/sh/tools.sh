# shellcheck shell=sh disable=SC2154,SC2034 # see start.sh
# Gives a host the very tools that trun has: see ../sent_program.h. A step that fails sets
# trun_obstacle.

trun_cannot() {
    trun_obstacle=$1
    return 1
}

# Whether every tool on PATH is the program, stripped or not, and runs.
trun_has_same_build() {
    trun_own=$(command -v tensorutils) || return
    # shellcheck disable=SC3013 # every shell has -ef
    for trun_tool in $trun_tools; do command -v "$trun_tool" || echo; done |
        while read -r trun_path; do [ "$trun_path" -ef "$trun_own" ] || exit; done &&
        [ "$(dd bs=1M skip="$trun_code_start" count="$trun_code_size" iflag=skip_bytes,count_bytes \
            <"$trun_own" 2>/dev/null | cksum 2>/dev/null)" = "$trun_code_checksum $trun_code_size" ] &&
        trun_cores=$(tensorutils --cores 2>/dev/null)
}

# Prints the version of the host's own tools, if it has any.
trun_own_version() {
    set -- "$(tinfo --version 2>/dev/null </dev/null)"
    [ "${1#tinfo (tensorutils) }" = "$1" ] || echo "${1##* }"
}

# What can be known before the program is sent.
trun_check_system() {
    set -- "$(uname -m 2>/dev/null)" "$(getconf GNU_LIBC_VERSION 2>/dev/null)"
    trun_minor=${2#glibc 2.}
    if [ "${1:-$trun_machine}" != "$trun_machine" ]; then
        trun_cannot "found the architecture $1, expected $trun_machine"
    elif [ ! -e "${trun_loader:-/}" ]; then
        trun_cannot "found no $trun_loader, expected Linux with the GNU C library"
    elif [ "${trun_minor%%.*}" -lt "$trun_glibc_minor" ] 2>/dev/null; then
        trun_cannot "found the C library $2, expected 2.$trun_glibc_minor or later"
    elif ! command -v cksum >/dev/null || ! command -v find >/dev/null; then
        trun_cannot 'found no cksum or no find, expected both on PATH'
    fi
}

# The shell runs an empty file as a script, unless the file system is mounted noexec.
trun_check_cache() {
    trun_open_cache
    trun_part=$trun_cache/$trun_program.$trun_id
    true >"$trun_part" && chmod 500 "$trun_part" || exit 1
    case $trun_cache in
    *:*) trun_cannot "the cache $trun_cache has a colon, which PATH cannot hold" ;;
    *) "$trun_part" 2>/dev/null || trun_cannot "the cache $trun_cache forbids execution (noexec)" ;;
    esac
    rm -f "$trun_part"
    trun_part=
    [ -z "$trun_obstacle" ] || trun_cannot "$trun_obstacle; set XDG_CACHE_HOME to another folder"
}

trun_has_program() {
    [ -x "$trun_cache/$trun_program" ] &&
        trun_is_intact "$trun_cache/$trun_program" "$trun_program_size" "$trun_program_checksum"
}

# trun_link_tools FOLDER leaves in it a link for each tool, and nothing else.
# shellcheck disable=SC3013
trun_link_tools() {
    [ ! -h "$1" ] || rm -f "$1"
    [ -d "$1" ] || mkdir -p "$1" || exit 1
    for trun_path in "$1"/*; do
        case " tensorutils $trun_tools " in
        *" ${trun_path##*/} "*) ;;
        *) rm -rf "$trun_path" ;;
        esac
    done
    for trun_tool in tensorutils $trun_tools; do
        set -- "$1" "$1/$trun_tool" "$trun_cache/$trun_program"
        [ "$2" -ef "$3" ] || ln -s "../../$trun_program" "$2" 2>/dev/null ||
            [ "$2" -ef "$3" ] || ln -sf "../../$trun_program" "$2" || exit 1
    done
}

# trun_try_program PATH. The dynamic linker says what is missing.
trun_try_program() {
    trun_answer=$("$1" --cores 2>&1 </dev/null) && trun_cores=${trun_answer##*[!0-9]} && return
    trun_answer=$(echo "$trun_answer" | head -n 1)
    trun_cannot "the program does not start: ${trun_answer#*"$1": }"
}

trun_install() {
    trun_lease "$trun_program"
    if ! trun_has_program; then
        trun_check_cache || return
        trun_upload "$trun_program_number" "$trun_program" "$trun_program_size" \
            "$trun_program_checksum"
        chmod 500 "$trun_cache/$trun_program"
    fi
    trun_bin=$trun_cache/.$trun_program/bin
    trun_link_tools "$trun_bin"
    trun_try_program "$trun_bin/tensorutils" && export PATH="$trun_bin:$PATH"
}

# A host that cannot run the program may have its own build of this version.
trun_provide_tools() {
    if trun_has_same_build || { trun_check_system && trun_install; }; then
        trun_has_our_build=yes
        return
    fi
    if [ "$(trun_own_version)" = "$trun_version" ]; then
        set -- "using its own build of $trun_version"
    elif [ -z "$trun_needs_tools" ]; then
        set -- 'running the command without them'
    else
        trun_say unusable "cannot provide the tools: $trun_obstacle"
        exit 1
    fi
    [ -z "$trun_is_first" ] || trun_say warning "cannot provide the tools: $trun_obstacle; $1"
}

# trun_check_decoder NUMBER NAME
trun_check_decoder() { tensorutils --has-decoder "$2" </dev/null >/dev/null 2>&1 || trun_say lacks "$1"; }

# Sets trun_report to what trun_provide_tools would do.
trun_describe_tools() {
    trun_report="ok, tensorutils $trun_version"
    trun_has_same_build && return
    set -- "$(trun_own_version)"
    if ! trun_check_system || ! trun_check_cache ||
        { trun_has_program && ! trun_try_program "$trun_cache/$trun_program"; }; then
        if [ "$1" = "$trun_version" ]; then
            trun_report="$trun_report of its own build ($trun_obstacle)"
        else
            trun_report="unusable: $trun_obstacle"
        fi
    elif trun_has_program; then
        trun_report="$trun_report in its cache"
    else
        trun_report="ok, would send tensorutils $trun_version ($((trun_program_size / 1000000 + 1)) MB)"
        [ "$trun_cache" != "$trun_folder" ] || trun_report="$trun_report to each worker (no cache)"
        [ -z "$1" ] || trun_report="$trun_report in place of its own build of $1"
    fi
}

# The same where nothing is sent: on this machine, or by a trun that has no program beside it.
trun_describe_own_tools() {
    set -- "$(trun_own_version)"
    case $1 in
    '') trun_report='unusable: tensorutils is not installed or not on PATH' ;;
    "$trun_version") trun_report="ok, tensorutils $1" ;;
    *) trun_report="ok, tensorutils $1 (this is $trun_version)" ;;
    esac
}
