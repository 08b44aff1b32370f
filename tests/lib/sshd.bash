# A real sshd on loopback, with keys and configuration of its own.
# shellcheck shell=bash

# sshd_start DIR [SSHD_CONFIG_LINE]...: afterwards `ssh -F DIR/ssh_config testhost` logs in as this
# user, with the tools on PATH. DIR also holds port, host_key, user_key and known_hosts.
sshd_start() {
    local dir=$1 port attempt
    shift
    mkdir -p "$dir"
    ((EUID != 0)) || mkdir -p /run/sshd
    ssh-keygen -q -t ed25519 -N '' -f "$dir/host_key"
    ssh-keygen -q -t ed25519 -N '' -f "$dir/user_key"

    # Another process may take the port between our choosing it and sshd's binding it.
    for attempt in 1 2 3 4 5; do
        port=$(python -c 'import socket
with socket.create_server(("127.0.0.1", 0)) as s: print(s.getsockname()[1])')
        sshd_configure "$dir" "$port" "$@"
        /usr/sbin/sshd -D -f "$dir/sshd_config" -E "$dir/log" </dev/null >/dev/null 2>&1 3>&- &
        echo $! >"$dir/pid"
        eventually grep -qsE 'Server listening|Cannot bind' "$dir/log" || break
        ! grep -q 'Server listening' "$dir/log" || return 0
        mv "$dir/log" "$dir/log.$attempt"
    done
    cat "$dir"/log* >&2
    return 1
}

# Earlier lines of sshd_config win, so the caller's come first.
sshd_configure() {
    local dir=$1 port=$2
    shift 2
    echo "$port" >"$dir/port"
    echo "[127.0.0.1]:$port $(cut -d' ' -f1,2 "$dir/host_key.pub")" >"$dir/known_hosts"
    printf '%s\n' "$@" "ListenAddress 127.0.0.1:$port" "HostKey $dir/host_key" \
        "AuthorizedKeysFile $dir/user_key.pub" 'PidFile none' 'StrictModes no' 'UsePAM no' \
        'PasswordAuthentication no' 'KbdInteractiveAuthentication no' 'PermitUserRC no' \
        "SetEnv HOME=$dir PATH=$BUILD/bin:/usr/bin:/bin ASAN_OPTIONS=${ASAN_OPTIONS:-}" \
        >"$dir/sshd_config"
    printf '%s\n' 'Host testhost*' 'HostName 127.0.0.1' "Port $port" \
        "IdentityFile $dir/user_key" 'IdentitiesOnly yes' "UserKnownHostsFile $dir/known_hosts" \
        'GlobalKnownHostsFile /dev/null' 'StrictHostKeyChecking yes' 'BatchMode yes' \
        'KexAlgorithms curve25519-sha256' >"$dir/ssh_config"
}

# sshd_stop DIR
sshd_stop() {
    [[ ! -f $1/pid ]] || kill "$(<"$1/pid")"
}
