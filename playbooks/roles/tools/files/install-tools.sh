#!/bin/sh
# Installs the packages of the programs that are missing, and asks no mirror otherwise.
# Usage: install-tools.sh PROGRAM:APT_PACKAGE:DNF_PACKAGE...
# With $MODULE_TOOLS, a list of the same kind, it also installs those and the kernel's headers.
# $PROGRAM_TOOLS and $SHIPPED_TOOLS are such lists too, of the user's programs and of labctl's.
# Not Ansible's package module, which needs the Python that this may have to install.
set -eu
export PATH="$PATH:/usr/sbin:/sbin" DEBIAN_FRONTEND=noninteractive

has_apt() { command -v apt-get >/dev/null; }

# Usage: find_missing TOOL...; sets $missing to their packages.
find_missing() {
  missing=
  for tool; do
    command -v "${tool%%:*}" >/dev/null && continue
    names=${tool#*:}
    if has_apt; then name=${names%:*}; else name=${names#*:}; fi
    [ -n "$name" ] || continue
    case "$missing " in *" $name "*) ;; *) missing="$missing $name" ;; esac
  done
}

# shellcheck disable=SC2086 # one word a package
install() {
  if has_apt; then
    apt-get update -q
    apt-get install -y -q --no-install-recommends $missing || return
    # Debian starts an example server with it, which nobody has asked for.
    case "$missing " in *" ngtcp2-server "*) systemctl disable --now ngtcp2d || true ;; esac
  else
    dnf install -y $missing
  fi
}

# Leaves what the package manager said in $output.
install_missing() {
  [ -n "$missing" ] || return 0
  [ -n "${DRY_RUN:-}" ] || output=$(install 2>&1 </dev/null) || return 1
  echo "change: install$missing"
}

# Usage: warn_of_absent TOOL...
warn_of_absent() {
  for tool; do
    command -v "${tool%%:*}" >/dev/null ||
      echo "warning: lacks ${tool%%:*}, so a program that needs it cannot run there; install it by hand"
  done
}

# shellcheck disable=SC2086 # one word a tool
find_missing "$@" ${PROGRAM_TOOLS:-}
if ! install_missing; then
  echo "cannot install$missing:"
  echo "$output" | tail -n 5
  has_apt || echo "On RHEL, iperf comes from EPEL."
  exit 1
fi

# Not every distribution has these, and most experiments do without them.
# shellcheck disable=SC2086 # one word a tool
{
  find_missing ${SHIPPED_TOOLS:-}
  install_missing || true
  [ -n "${DRY_RUN:-}" ] || warn_of_absent ${PROGRAM_TOOLS:-} ${SHIPPED_TOOLS:-}
}

release=$(uname -r)
modules=${LABCTL_ROOT:-}/lib/modules/$release
if [ -z "${MODULE_TOOLS:-}" ] || [ ! -d "$modules" ]; then exit 0; fi
# shellcheck disable=SC2086 # one word a tool
find_missing $MODULE_TOOLS
if has_apt; then headers=linux-headers; else headers=kernel-devel; fi
[ -e "$modules/build/Makefile" ] || missing="$missing $headers-$release"
# Mirrors drop an old kernel's headers, and only a recipe's C file needs them.
install_missing ||
  echo "warning: cannot install$missing ($(echo "$output" | tail -n 1)), so it cannot build" \
    "a recipe's C file; update its kernel, reboot it, and provision again"
