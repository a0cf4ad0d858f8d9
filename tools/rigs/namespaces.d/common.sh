# shellcheck shell=bash
# What the rigs of network namespaces share: hosts with an sshd each, on a management network.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin
here=$(dirname "$0")/namespaces.d state=$2
hosts=()
prefix=labctl-$(echo "$state" | cksum | cut -d' ' -f1)

inside() { ip netns exec "$prefix-$1" "${@:2}"; }
configure() { printf '%s\n' "${@:2}" | ip -n "$prefix-$1" -batch -; }

make_host() {
  ip netns add "$prefix-$1"
  echo "$prefix-$1" >>"$state/namespaces"
  configure "$1" "link set lo up"
}

# Usage: cable HOST INTERFACE ADDRESS SWITCH BRIDGE [IS_TEST_LINK]
cable() {
  ip link add name "$2" netns "$prefix-$1" ${6:+gso_max_segs 1} type veth \
    peer name "to-$1" netns "$prefix-$4" ${6:+mtu 9000}
  configure "$1" "address add $3/24 dev $2" "link set $2 up"
  configure "$4" "link set to-$1 master $5 up"
}

# These hosts are this very machine, so they see its system read-only, and accounts of their own.
# Usage: start_sshd HOST ADDRESS [SCRIPT]; the script gives the host another view of the machine.
start_sshd() {
  inside "$1" unshare --mount --uts bash -e "$here/${3:-shared-system.sh}" "$1" "$state" \
    /usr/sbin/sshd -f "$state/sshd_config" -o "ListenAddress $2" -E "$state/$1.log" </dev/null
  echo "$2 $(<"$state/host_key.pub")" >>"$state/known_hosts"
}

write_accounts() {
  mkdir -p /run/sshd "$state/home" "$state/hosts.d"
  chmod 1777 "$state/home" "$state/hosts.d"
  ssh-keygen -q -t ed25519 -N '' -C '' -f "$state/host_key"
  ssh-keygen -q -t ed25519 -N '' -C '' -f "$state/key"
  {
    printf "%s:x:%s:%s::$state/home:/bin/bash\n" root 0 0 admin 64001 65534 guest 64002 65534
    grep -E '^(sshd|tcpdump):' /etc/passwd
  } >"$state/passwd"
  printf '%s:*:1::::::\n' root admin guest >"$state/shadow"
  printf '%s\n' 'Defaults !fqdn, !pam_session, !syslog' 'admin ALL=(ALL) NOPASSWD: ALL' >"$state/sudoers"
  chmod 440 "$state/sudoers"
  echo "127.0.0.1 localhost ${hosts[*]}" >"$state/hosts"
  cat >"$state/sshd_config" <<END
HostKey $state/host_key
AuthorizedKeysFile $state/key.pub
PasswordAuthentication no
PidFile none
StrictModes no
MaxStartups 100
Subsystem sftp internal-sftp
END
  cat >"$state/ssh_config" <<END
Host 198.19.0.*
  IdentityFile $state/key
  UserKnownHostsFile $state/known_hosts
  ProxyCommand $(command -v nsenter) --net=/run/netns/$prefix-jump socat -b 262144 - TCP:%h:%p,nodelay
END
}

require_root_and_tools() {
  [ "$(id -u)" = 0 ] || { echo "the namespaces rig needs root" >&2 && exit 2; }
  if ! hash sshd ssh socat sudo gcc ip iperf ethtool ping 2>/dev/null; then
    echo "installing openssh, socat, sudo and the traffic tools" >&2
    { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -yq --no-install-recommends \
      openssh-{client,server} socat sudo gcc libc6-dev iproute2 iperf{,3} ethtool iputils-ping tcpdump; } >&2
  fi
}

# Makes each of $hosts, and `jump`, which holds the management network's bridge.
make_hosts() {
  local host
  require_root_and_tools
  write_accounts
  make_host jump
  configure jump "link add name switch up type bridge" "address add 198.19.0.254/24 dev switch"
  start_sshd jump 198.19.0.254
  for host in "${hosts[@]}"; do make_host "$host"; done
}

# Usage: manage HOST NUMBER [SCRIPT]
manage() {
  cable "$1" mgmt0 "198.19.0.$2" jump switch
  mkdir -m 1777 "$state/hosts.d/$1"
  start_sshd "$1" "198.19.0.$2" "${3:-}"
}

# Between the emulator's devices tap-west and tap-east.
start_delay_line() {
  gcc -O2 "$here/delay-line.c" -o "$state/delay-line"
  mkfifo "$state/delay"
  inside emulator setsid -f nice -n -15 "$state/delay-line" tap-west tap-east "$state/delay" \
    </dev/null &>"$state/delay-line.log"
}

# The inventory, as far as its hosts.
inventory_heading() {
  cat <<END
all:
  vars:
    ansible_user: root
    ansible_ssh_common_args: -F $state/ssh_config
    ansible_python_interpreter: /usr/bin/python3
    labctl_folder: "$state/hosts.d/{{ inventory_hostname }}"
    labctl_paths:
      default:
        emulator: command
        host: emulator
        receivers: [server]
        sets: [rate, buffer, rtt, loss]
        apply: |
          echo "\$ONE_WAY_MS \$LOSS_PERCENT" >$state/delay
          if [ -n "\$RATE_BPS" ]; then
            tc qdisc add dev tap-west root handle 1: tbf rate "\${RATE_BPS}bit" overhead 24 \\
              burst \$((RATE_BPS / 8000 + 2 * MTU + 76)) limit 1m
            tc qdisc add dev tap-west parent 1:1 pfifo limit "\$BUFFER_PACKETS"
          fi
        reset: |
          echo 0 0 >$state/delay
          tc qdisc del dev tap-west root 2>/dev/null || true
END
}

down() {
  local namespace
  [ -f "$state/namespaces" ] || return 0
  while read -r namespace; do
    [ -e "/run/netns/$namespace" ] || continue
    ip netns pids "$namespace" | xargs -r kill -KILL || true
    ip netns del "$namespace"
  done <"$state/namespaces"
}
