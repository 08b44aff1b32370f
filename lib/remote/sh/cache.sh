# shellcheck shell=sh disable=SC2154 # see start.sh
# The cache of sent files, which several jobs and hosts may use at once.
#
#   KEY             a copy, named by its content and mode once it is complete
#   KEY.ID          an upload
#   .KEY/           its mtime is the last use of the copy
#   .KEY/lease.ID   a worker uses the copy; void if it has not been renewed for a day
#   .KEY/bin/       the tools' links, if the copy is the program
#   .pruning/       exists while copies are being removed
#
# A worker writes its lease and then waits until nobody prunes. A pruner makes .pruning and then
# looks for leases. So one of them always sees the other, without locks, which NFS may lack.

# Without a cache that is writable and private, copies go into the worker's folder.
trun_open_cache() {
    [ -z "$trun_cache" ] || return 0
    case $XDG_CACHE_HOME in
    /*) trun_cache=$XDG_CACHE_HOME/tensorutils/sent ;;
    *) trun_cache=${HOME:+$HOME/.cache/tensorutils/sent} ;;
    esac
    # shellcheck disable=SC3067 # every shell has -O
    [ "${trun_cache#/}" != "$trun_cache" ] && mkdir -p "$trun_cache" 2>/dev/null &&
        [ -O "$trun_cache" ] && chmod 700 "$trun_cache" 2>/dev/null && [ -w "$trun_cache" ] &&
        return
    trun_make_folder
    trun_cache=$trun_folder
}

# A pruner that takes 10 seconds has been killed.
trun_await_pruner() {
    trun_waits=0
    while [ -d "$trun_cache/.pruning" ] && [ $((trun_waits += 1)) -le 100 ]; do
        sleep 0.1 || sleep 1
    done 2>/dev/null
    [ "$trun_waits" -le 100 ] || rm -rf "$trun_cache/.pruning"
}

# trun_lease KEY
trun_lease() {
    trun_open_cache
    trun_leased="$trun_leased $1"
    # shellcheck disable=SC3067
    [ ! -e "$trun_cache/.$1" ] || [ -O "$trun_cache/.$1" ] || rm -rf "$trun_cache/.$1"
    for _ in 1 2 3; do
        [ -d "$trun_cache/.$1" ] || mkdir -p "$trun_cache/.$1"
        true >"$trun_cache/.$1/lease.$trun_id"
        trun_await_pruner
        [ ! -e "$trun_cache/.$1/lease.$trun_id" ] || return 0
    done
    exit 1
}

trun_renew_leases() {
    for trun_key in $trun_leased; do
        touch -c "$trun_cache/.$trun_key/lease.$trun_id"
    done
}

trun_kibibytes() { du -skc -- "$@" 2>/dev/null | tail -n 1 | cut -f 1; }

# trun_prune KIB removes the copies that were used longest ago, until that much more would fit.
trun_prune() (
    cd "$trun_cache" && [ "$trun_cache" != "$trun_folder" ] || exit
    excess=$(($(trun_kibibytes .) + $1 - trun_cache_limit))
    [ "$excess" -gt 0 ] && mkdir .pruning 2>/dev/null || exit
    trap 'rmdir .pruning' EXIT
    trap exit HUP INT PIPE TERM
    # shellcheck disable=SC2012 # other names than keys are skipped
    ls -Atr | while [ "$excess" -gt 0 ] && read -r name; do
        key=${name#.}
        key=${key%%.*}
        case $key in
        *[!0-9a-f-]*) continue ;;
        *-[45]00) ;;
        *) continue ;;
        esac
        if [ -d ".$key" ]; then
            [ "$name" = ".$key" ] || continue
            [ -z "$(find ".$key" -name 'lease.*' -mtime -1 || echo unknown)" ] || continue
        fi
        set -- "$key" "$key".* ".$key" ".$key".*
        excess=$((excess - $(trun_kibibytes "$@")))
        rm -rf -- "$@"
    done
)

# trun_is_intact FILE SIZE [CHECKSUM]. A copy is dated 2001, so a later write shows in its mtime.
trun_is_intact() {
    # shellcheck disable=SC3067
    [ -O "$1" ] && [ -n "$(find "$1" -prune -type f -size "$2"c -mtime +3650 2>/dev/null)" ] &&
        { [ -z "$3" ] || [ "$(cksum <"$1")" = "$3 $2" ]; }
}

# trun_upload NUMBER KEY SIZE CHECKSUM. A good copy that another host has put in a shared home
# meanwhile is not replaced, because over NFS that would fail its readers.
trun_upload() {
    trun_prune $(($3 / 1024))
    trun_part=$trun_cache/$2.$trun_id
    true >"$trun_part" &&
        trun_say want "$1" && head -c "$3" >"$trun_part" &&
        trun_say got "$1" && read -r _ &&
        chmod "${2##*-}" "$trun_part" && touch -m -t 200101010000 "$trun_part" &&
        trun_is_intact "$trun_part" "$3" "$4" || exit 1
    trun_is_intact "$trun_cache/$2" "$3" "$4" || mv -f "$trun_part" "$trun_cache/$2" || exit 1
    rm -f "$trun_part"
    trun_part=
}

# trun_fetch NUMBER KEY SIZE CHECKSUM sets trun_file to a copy whose key is leased. Only the first
# worker of a host reads all of it.
trun_fetch() {
    trun_file=$trun_cache/$2
    trun_is_intact "$trun_file" "$3" "${trun_is_first:+$4}" || trun_upload "$@"
}

trun_close_cache() {
    [ -z "$trun_leased" ] || [ -z "$trun_is_first" ] || trun_prune 0
}
