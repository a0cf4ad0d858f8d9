#!/bin/sh
# Installs the packages of the programs that are missing, and asks no mirror otherwise.
# Usage: install-tools.sh PROGRAM:APT_PACKAGE:DNF_PACKAGE...
# Not Ansible's package module, which needs the Python that this may have to install.
set -eu
export PATH="$PATH:/usr/sbin:/sbin" DEBIAN_FRONTEND=noninteractive

missing=
for tool; do
  command -v "${tool%%:*}" >/dev/null && continue
  names=${tool#*:}
  if command -v apt-get >/dev/null; then name=${names%:*}; else name=${names#*:}; fi
  case "$missing " in *" $name "*) ;; *) missing="$missing $name" ;; esac
done
[ -n "$missing" ] || exit 0

# shellcheck disable=SC2086 # one word a package
install() {
  if command -v apt-get; then
    apt-get update -q
    apt-get install -y -q --no-install-recommends $missing
  else
    dnf install -y $missing || { echo "On RHEL, iperf comes from EPEL." && false; }
  fi
}

if [ -z "${DRY_RUN:-}" ] && ! output=$(install 2>&1 </dev/null); then
  echo "cannot install$missing:"
  echo "$output" | tail -n 5
  exit 1
fi
echo "change: install$missing"
