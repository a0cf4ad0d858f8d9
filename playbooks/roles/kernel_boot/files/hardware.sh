#!/bin/bash
# What a new kernel must keep of a host: its modules, its drivers and the names of its ports.
#   survey GOOD           print the modules that it uses, and the drivers that it cannot do without
#   keep GOOD             remember those modules, and have labctl's kernels name the ports as now
#   check GOOD RELEASE    refuse an installed kernel that lacks one of those drivers
# GOOD is the good kernel's release. It prints "change: ..." and "NAME=VALUE", as boot.sh does.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
root=${LABCTL_ROOT:-}
good=$2
remembered=$root/var/lib/labctl/modules-$good

# Trials load these when they need them.
FOR_TRIALS='(sch|act|cls|tcp)_.*|ifb|sctp|(inet|udp|sctp)_diag|veth|bridge|8021q'

runs_good_kernel() { [ "$(uname -r)" = "$good" ]; }
as_module_names() { tr -s ': ' '\n' | sed -E 's|.*/||; s/\.ko.*//; y/-/_/' | sort -u; }

# Under a trimmed kernel the list is the remembered one, or each build would lead to another.
loaded_modules() {
  [ ! -f "$remembered" ] || cat "$remembered"
  if runs_good_kernel || [ ! -f "$remembered" ]; then cut -d' ' -f1 "$root/proc/modules"; fi
}

# With all that they depend on, so that the list is the same before and after a trial. A module
# that the good kernel does not ship, such as a user's algorithm, is left out.
used_modules() {
  local wanted
  [ -f "$root/lib/modules/$good/modules.dep" ] || return 0
  wanted=$({ loaded_modules && echo "$FOR_TRIALS"; } | paste -sd'|')
  sed 'y/-/_/; s|[^ ]*/||g' "$root/lib/modules/$good/modules.dep" |
    { grep -E "^($wanted)\.ko" || true; } | as_module_names
}

# The modules that drive a device and the buses that lead to it.
modules_of_device() {
  local folder
  folder=$(readlink -f "$1")
  while [[ $folder == */devices/* ]]; do
    [ ! -e "$folder/driver/module" ] || basename "$(readlink -f "$folder/driver/module")"
    folder=${folder%/*}
  done
}

# A bond, a VLAN or a bridge counts only with a real port beneath it.
modules_of_port() {
  local port=$root/sys/class/net/$1 lower beneath
  beneath=$(for lower in "$port"/lower_*; do modules_of_port "${lower##*/lower_}"; done)
  modules_of_device "$port"
  [ -n "$beneath" ] || return 0
  echo "$beneath"
  sed -n 's/^DEVTYPE=bond$/bonding/p; s/^DEVTYPE=vlan$/8021q/p; s/^DEVTYPE=bridge$/bridge/p' \
    "$port/uevent"
}

modules_of_root() {
  local source filesystem name type
  read -r source filesystem < <(findmnt -nvo SOURCE,FSTYPE /)
  echo "$filesystem"
  [[ $source == /dev/* ]] || return 0
  while read -r name type; do
    modules_of_device "$root/sys/class/block/$name"
    [[ $name != dm-* ]] || echo dm_mod
    [[ $name != nvme* ]] || echo nvme
    case $type in
      crypt) echo dm_crypt ;;
      mpath) echo dm_multipath ;;
      raid[456]) echo raid456 ;;
      raid*) echo "$type" ;;
    esac
  done < <(lsblk -snro KNAME,TYPE "$source")
}

# Usage: file_of RELEASE MODULE; its path under /lib/modules/RELEASE, also if it is built in.
file_of() {
  grep -hsoE -m1 "^[^:]*/${2//_/[-_]}\.ko" "$root/lib/modules/$1"/modules.{dep,builtin} /dev/null |
    sed -n 1p || true
}

# Lines of "MODULE WHAT IT DRIVES". The management and test ports are among those with an address.
needed_drivers() {
  local port module purpose
  {
    for port in $(ip -o address show scope global | awk '{ print $2 }' | sort -u); do
      modules_of_port "$port" | awk -v port="$port" '{ print $1, "the port", port }'
    done
    modules_of_root | sed 's/$/ the root disk/'
  } | sort -u | while read -r module purpose; do
    [ -z "$(file_of "$good" "$module")" ] || echo "$module $purpose"
  done
}

comes_with() { [[ $(file_of "$1" "$2") == kernel/* ]]; }

# A vendor's driver is not looked for in the source: DKMS builds it, and `check` looks afterwards.
survey() {
  local module purpose
  echo "modules=$(used_modules | xargs)"
  needed_drivers | while read -r module purpose; do
    if comes_with "$good" "$module"; then echo "driver=$module $purpose"; fi
  done
}

# Lines of "ADDRESS NAME". A bond's member shows the bond's address, and its own as permaddr.
real_ports() {
  local port address
  for port in "$root"/sys/class/net/*/device; do
    port=${port%/device}
    address=$(ip -o link show dev "${port##*/}" |
      sed -nE 's/.* (link\/ether|permaddr) (([0-9a-f]{2}:){5}[0-9a-f]{2})( .*|\\.*)?$/\2/p')
    [ -z "$address" ] || echo "$address ${port##*/}"
  done
}

# Not .link files, which would hide the host's own. Ports that share an address are left alone.
naming_rules() {
  local hex='[0-9a-f]'
  echo "# Written by labctl: its kernels name the ports as $good does."
  echo "SYSCTL{kernel.osrelease}!=\"*-$hex$hex$hex$hex$hex$hex$hex$hex\", GOTO=\"labctl_end\""
  real_ports | sort | uniq -u -w 17 | while read -r address name; do
    echo "SUBSYSTEM==\"net\", ACTION==\"add\", DRIVERS==\"?*\", ATTR{address}==\"$address\", NAME=\"$name\""
  done
  echo 'LABEL="labctl_end"'
}

# A file that is right already is left alone.
write() {
  [ ! -f "$1" ] || [ "$(<"$1")" != "$2" ] || return 0
  mkdir -p "$(dirname "$1")" && echo "$2" >"$1"
}

keep() {
  local file=$root/etc/udev/rules.d/70-labctl-names.rules rules modules
  rules=$(naming_rules) modules=$(used_modules)
  if [ ! -f "$file" ] || { runs_good_kernel && [ "$(<"$file")" != "$rules" ]; }; then
    [ -n "${DRY_RUN:-}" ] || write "$file" "$rules"
    echo "change: keep the names of the ports, in ${file#"$root"}"
  fi
  [ -n "${DRY_RUN:-}" ] || write "$remembered" "$modules"
}

check() {
  local release=$2 module purpose lost=()
  while read -r module purpose; do
    if [ -z "$(file_of "$release" "$module")" ]; then
      lost+=("$module ($purpose)")
    elif comes_with "$release" "$module" && ! comes_with "$good" "$module"; then
      echo "remark=$purpose gets Linux's own $module under $release, and a vendor's under $good"
    fi
  done < <(needed_drivers)
  [ ${#lost[@]} = 0 ] || {
    echo "$release lacks a driver that the host needs, and was not booted: ${lost[*]};" \
      "turn it on in the recipe's config, or for a vendor's driver see: dkms status"
    exit 1
  }
}

"$@"
