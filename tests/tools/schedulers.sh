#!/bin/bash
# Digests 64 simulated ranks under Slurm and under Open MPI, kills a task part-way, runs the job again and looks for the
# straggler. Needs root, and Debian's slurmctld, slurmd, slurm-client, openmpi-bin and iproute2.
#
# Usage: schedulers.sh TRACETOP
set -euo pipefail

# The cluster has no authentication, so it must be reachable from nowhere else.
[ "${2:-}" = isolated ] || exec unshare --net "$0" "$(realpath "$1")" isolated
ip link set lo up

tracetop=$1
work=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null || true; wait; rm -rf "$work"' EXIT

ranks=64
straggler=37

fail() {
    echo "schedulers: $*" >&2
    exit 1
}

count_digests() { find "$1" -name '*.digest.gz' | wc -l; }

start_slurm() {
    ip address add 127.0.0.2/8 dev lo # without a second address Slurm cannot resolve its own host
    export SLURM_CONF=$work/slurm.conf
    cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool-%n
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd-%n.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd-%n.log
NodeName=n[1-4] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17004] CPUs=1
PartitionName=all Nodes=n[1-4] Default=YES State=UP
CONF
    mkdir "$work"/{state,spool-n{1..4}}
    slurmctld -D >/dev/null 2>&1 &
    daemons+=($!)
    for node in n{1..4}; do
        slurmd -D -N "$node" >/dev/null 2>&1 &
        daemons+=($!)
    done

    for _ in {1..120}; do
        [ "$(sinfo --noheader --format '%D %t' 2>/dev/null)" != "4 idle" ] || return 0
        sleep 0.5
    done
    tail "$work"/*.log >&2
    fail "the nodes did not come up"
}

# Task 2 is killed as soon as it has written a digest. A lease on its fifth trace holds it up until then.
write_dying_task() {
    cat >"$work/dying" <<'TASK'
#!/usr/bin/env python3
import fcntl, os, signal, subprocess, sys
if os.environ.get("OMPI_COMM_WORLD_RANK", os.environ.get("SLURM_PROCID")) != "2":
    os.execv(sys.argv[1], sys.argv[1:])
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
fifth = open(os.path.join(sys.argv[-1], "simulated-rank-18.json.gz"))
fcntl.fcntl(fifth, fcntl.F_SETLEASE, fcntl.F_WRLCK)
task = subprocess.Popen(sys.argv[1:])
signal.sigwait([signal.SIGIO])
task.kill()
os.kill(os.getpid(), signal.SIGKILL)
TASK
    chmod +x "$work/dying"
}

check_job() {
    local digests=$work/$1 found before
    shift
    local job=("$tracetop" --shard auto --digest "$digests" "$work/traces")

    if timeout 120 "$@" "$work/dying" "${job[@]}" >/dev/null 2>&1; then fail "$1 did not notice the killed task"; fi
    before=$(count_digests "$digests")
    ((before >= 4 && before < ranks)) || fail "$1: $before digests after the kill"
    found=$("$tracetop" --merge -r ranks "$digests")
    grep -q "^Missing ranks: .*" <<<"$found" || fail "$1: no rank is missed"

    found=$(timeout 120 "$@" "${job[@]}" | awk '{ written += $1; current += $3 } END { print NR, written, current }')
    [ "$found" = "4 $((ranks - before)) $before" ] || fail "$1: tasks, written and up to date are $found"
    [ "$(count_digests "$digests")" = $ranks ] || fail "$1: not one digest for each trace"

    found=$("$tracetop" --merge "$digests")
    grep -q "Rank $straggler is the straggler.*All $ranks ranks are loaded" <<<"$found" || fail "$1: $found"
    echo "$1: $before digests before the kill, $ranks after the second run; rank $straggler is the straggler"
}

# Each node reads a folder of its own, in which the files have the same names.
check_own_disks() {
    local rank found
    for ((rank = 0; rank < ranks; rank++)); do
        mkdir -p "$work/n$((rank / 16 + 1))"
        cp "$work/traces/simulated-rank-$rank.json.gz" "$work/n$((rank / 16 + 1))/gpu$((rank % 16)).json.gz"
    done

    timeout 120 srun -N 4 bash -c "exec '$tracetop' --digest '$work/own' '$work'/\$SLURMD_NODENAME" >/dev/null
    found=$("$tracetop" --merge "$work/own")
    grep -q "Rank $straggler ran on host n3, where 1 of 16 ranks is late" <<<"$found" || fail "own disks: $found"
    echo "srun on the nodes' own folders: rank $straggler ran on n3"
}

python3 "$(dirname "$0")/simulate_training.py" "$work/traces" --ranks $ranks --slow-rank $straggler >/dev/null
write_dying_task
check_job mpi mpirun --allow-run-as-root --oversubscribe -n 4 # first: it refuses a loopback with two addresses
start_slurm
check_job slurm srun -N 4
check_own_disks
