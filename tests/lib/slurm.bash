# A real one-node Slurm on loopback, with a munge key, configuration, ports and state of its own.
# shellcheck shell=bash

# slurm_start DIR: afterwards, with SLURM_CONF=DIR/slurm.conf, sbatch and its kin submit to the node
# `node01`. DIR must be short enough for the paths of sockets.
slurm_start() {
    local dir=$1 attempt
    mkdir -p "$dir/state" "$dir/spool"
    (umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
    slurm_daemon "$dir" munged --foreground --force --key-file="$dir/munge.key" \
        --socket="$dir/munge" --pid-file="$dir/munged.lock" --seed-file="$dir/munge.seed"
    eventually test -S "$dir/munge"

    # Another process may take a port between our choosing it and Slurm's binding it.
    for attempt in 1 2 3; do
        slurm_configure "$dir"
        slurm_daemon "$dir" slurmctld -D -c -f "$dir/slurm.conf"
        slurm_daemon "$dir" slurmd -D -N node01 -f "$dir/slurm.conf"
        eventually slurm_has_settled "$dir" || break
        grep -qs fatal "$dir"/slurm*.log || return 0
        slurm_end "$dir" slurmd slurmctld
        echo "attempt $attempt:" && cat "$dir"/slurm*.log
    done
    cat "$dir"/*.log
    return 1
}

slurm_daemon() {
    SLURM_CONF=$1/slurm.conf "/usr/sbin/$2" "${@:3}" </dev/null >"$1/$2.log" 2>&1 3>&- &
    echo $! >"$1/$2.pid"
}

slurm_has_settled() {
    grep -qs fatal "$1"/slurm*.log ||
        { grep -qs 'Running as primary' "$1/slurmctld.log" &&
            [[ $(SLURM_CONF=$1/slurm.conf sinfo --noheader --format=%t) == idle ]]; }
}

# The daemons listen where the machine's name resolves, so they are given the name localhost.
slurm_configure() {
    local dir=$1 ports
    read -ra ports < <(python -c 'import socket
print(*[s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "12"]])')
    cat >"$dir/slurm.conf" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=${ports[0]}
SlurmdPort=${ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=$dir/munge
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.lock
SlurmdPidFile=$dir/slurmd.lock
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node01 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node01 Default=YES State=UP
END
}

slurm_is_gone() { [[ $(ps -o stat= -p "$1") != [^Z]* ]]; }

slurm_end() {
    local dir=$1 name pid
    for name in "${@:2}"; do
        [[ -f $dir/$name.pid ]] || continue
        pid=$(<"$dir/$name.pid")
        slurm_is_gone "$pid" || kill "$pid"
        eventually slurm_is_gone "$pid"
    done
}

# slurm_stop DIR
slurm_stop() {
    slurm_end "$1" slurmd slurmctld munged
}
