# shellcheck shell=bash
## Routes for single flows. Each has a table and a rule, numbered as its port is.

# Usage: route_flow dport|sport PORT PEER OPTION...; the route to PEER, with those options.
route_flow() {
  local way=$1 port=$2 peer=$3 family=-4 route
  [[ $peer != *:* ]] || family=-6
  [ $EUID = 0 ] || fail "ECN by flow needs root; allow sudo without a password"
  read -ra route < <(ip -o route get fibmatch "$peer")
  undo unroute_flow "$family" "$port"
  ip "$family" route replace "$peer" "${route[@]:1}" "${@:4}" table "$port"
  # TCP by its number, since a small system has no /etc/protocols.
  ip "$family" rule add pref "$port" to "$peer" ipproto 6 "$way" "$port" table "$port" ||
    fail "ECN by flow needs Linux 4.17; set net.ipv4.tcp_ecn under 'tuning' instead"
}

unroute_flow() {
  ip "$1" rule del pref "$2" table "$2" 2>/dev/null || true
  ip "$1" route flush table "$2" 2>/dev/null || true
}
