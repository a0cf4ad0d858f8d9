#!/bin/bash
# A host's kernels and boot loader: Debian's GRUB, or RHEL's through grubby.
#   survey NAME                  refuse an unsafe host; else print what a build of NAME needs
#   prepare RELEASE              pin the good kernel as the default; say if RELEASE is installed
#   install RELEASE PACKAGE...   install it and its headers, keeping the default
#   arm RELEASE [ALGORITHM]      choose it for the next boot only
#   verify [RELEASE [ALGORITHM]] say how the armed boot went, or check a kernel that was running
# It prints "change: ..." for each change (only that, under $DRY_RUN), and "NAME=VALUE" facts.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin:/usr/local/sbin
root=${LABCTL_ROOT:-}
state=$root/var/lib/labctl
running=$(uname -r)

fail() {
  echo "$*"
  exit 1
}

quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) || fail "$1 failed: $(tail -n 10 <<<"$output")"
}

# Usage: change DESCRIPTION COMMAND...
change() {
  [ -n "${DRY_RUN:-}" ] || quietly "${@:2}"
  echo "change: $1"
}

# A file that is right already is left alone.
write() {
  [ ! -f "$1" ] || [ "$(<"$1")" != "$2" ] || return 0
  mkdir -p "$(dirname "$1")" && echo "$2" >"$1"
}

grub_variable() { "$grub-editenv" "$root/boot/$grub/grubenv" list | sed -n "s/^$1=//p"; }

## Debian and Ubuntu

DEBIAN_SETTINGS='# Written by labctl: a pinned default, and a reboot where a boot fails.
GRUB_DEFAULT=saved
GRUB_SAVEDEFAULT=false
GRUB_RECORDFAIL_TIMEOUT=5
GRUB_CMDLINE_LINUX="'\$'GRUB_CMDLINE_LINUX panic=10"'

# GRUB does not check an entry's name, and boots another kernel for a wrong one.
deb_entry() {
  local menu entry
  menu=$(grep -om1 "'gnulinux-advanced-[^']*'" "$root/boot/grub/grub.cfg") || true
  entry=$(grep -om1 "'gnulinux-${1//[.+]/.}-advanced-[^']*'" "$root/boot/grub/grub.cfg") || return
  tr -d "'" <<<"${menu:+$menu>}$entry"
}

deb_write_settings() { write "$1" "$DEBIAN_SETTINGS" && update-grub; }

deb_settle() {
  local file=$root/etc/default/grub.d/zz-labctl.cfg
  if [ "$(cat "$file" 2>/dev/null)" != "$DEBIAN_SETTINGS" ] || ! obeys_pin; then
    change "write ${file#"$root"}" deb_write_settings "$file"
  fi
}

deb_installed() { [ "$(dpkg-query -W -f '${db:Status-Status}' "linux-image-$1" 2>/dev/null)" = installed ]; }
deb_install() { DEBIAN_FRONTEND=noninteractive dpkg -i "$@"; }
deb_prepare_entry() { :; }

## RHEL and its relatives

rpm_entry() { grubby --info="/boot/vmlinuz-$1" 2>/dev/null | sed -n 's/^id="\(.*\)"$/\1/p' | grep -m1 .; }

rpm_settle() {
  local file=$root/etc/sysconfig/kernel
  if grep -qs '^UPDATEDEFAULT=.*yes' "$file"; then
    change "set UPDATEDEFAULT=no in ${file#"$root"}" sed -i 's/^UPDATEDEFAULT=.*/UPDATEDEFAULT=no/' "$file"
  fi
}

rpm_installed() { rpm -q "kernel-${1//-/_}" >/dev/null; }

# Not dnf, whose limit of three kernels could remove the good one.
rpm_install() { rpm -i --oldpackage "$@"; }

rpm_prepare_entry() {
  quietly grubby --update-kernel="/boot/vmlinuz-$1" --args='panic=10 rd.shell=0 rd.emergency=reboot'
}

## Both

if command -v grubby >/dev/null; then
  format=rpm grub=grub2
elif command -v update-grub >/dev/null; then
  format=deb grub=grub
else
  fail "it has neither update-grub nor grubby; labctl boots kernels only through GRUB"
fi

entry() { "${format}_entry" "$1"; }

# RHEL 8 keeps its menu on the EFI partition.
obeys_pin() {
  grep -qs 'set default="[$]{saved_entry}"' "$root/boot/$grub/grub.cfg" "$root"/boot/efi/EFI/*/grub.cfg
}

# The last kernel that the host ran and labctl did not build.
good_kernel() {
  local pinned
  pinned=$(cat "$state/good-kernel" 2>/dev/null) || true
  if grep -q '(labctl@labctl)' "$root/proc/version" && [ -f "$root/boot/vmlinuz-$pinned" ]; then
    echo "$pinned"
  else
    echo "$running"
  fi
}
good=$(good_kernel)

refuse_secure_boot() {
  local variable
  for variable in "$root"/sys/firmware/efi/efivars/SecureBoot-*; do
    [ "$(od -An -tu1 -j4 -N1 "$variable" | xargs)" != 1 ] ||
      fail "Secure Boot is on, and would reject an unsigned kernel; turn it off in the firmware"
  done
}

# If GRUB cannot clear its one-time choice, a panicking kernel boots for ever.
refuse_unwritable_grubenv() {
  local file layers cure="put /boot on a plain ext4 or XFS partition"
  file=$(readlink -f "$root/boot/$grub/grubenv")
  [[ -f $file && $(stat -c %s "$file") == 1024 ]] ||
    fail "/boot/$grub/grubenv is missing or damaged; run: $grub-editenv /boot/$grub/grubenv create"
  [ -w "$file" ] || fail "/boot/$grub/grubenv is read-only; mount /boot for writing"
  layers=$("$grub-probe" -t abstraction "$file" && "$grub-probe" -t fs "$file") ||
    fail "$grub-probe cannot tell what holds /boot/$grub/grubenv; $cure"
  layers=$(grep -E 'lvm|raid|diskfilter|crypto|luks|btrfs|zfs' <<<"$layers" | xargs) || true
  [ -z "$layers" ] ||
    fail "GRUB cannot write its grubenv on $layers, so it cannot boot a kernel only once; $cure"
}

# The good kernel's files tell the size of the next; an initramfs is written beside its old copy.
refuse_full_boot() {
  local free needed
  free=$(df -P -B 1M "$root/boot" | awk 'NR == 2 { print $4 }')
  needed=$(du -cm "$root"/boot/*-"$good"{,.im[g]} | awk 'END { print $1 * 2 }')
  [ "$free" -ge "$needed" ] ||
    fail "/boot has $free MiB free, and a kernel needs $needed; remove kernels that you do not use"
}

survey() {
  local earlier=("$root"/boot/vmlinuz-*-"$1"-????????)
  refuse_secure_boot
  refuse_unwritable_grubenv
  [ "$good" != "$running" ] || ! grep -q '(labctl@labctl)' "$root/proc/version" ||
    fail "the good kernel is gone; boot one of the distribution's kernels first"
  entry "$good" >/dev/null || fail "GRUB has no entry for $good, so there is no kernel to fall back on"
  [ $format = deb ] || obeys_pin ||
    fail "GRUB ignores its saved default; set GRUB_DEFAULT=saved and run grub2-mkconfig"
  [ ${#earlier[@]} -gt 0 ] || refuse_full_boot
  printf '%s\n' "format=$format" "good=$good" "running=$running" "machine=$(uname -m)"
  [ -z "${WANT_CONFIG:-}" ] || [ -f "$root/boot/config-$good" ] ||
    fail "there is no /boot/config-$good to start from; set labctl_kernel_base_config"
  [ -z "${WANT_CONFIG:-}" ] || echo "config=$(base64 -w0 "$root/boot/config-$good")"
}

pin() {
  local wanted
  wanted=$(entry "$good") || fail "GRUB has no entry for $good"
  [ "$(grub_variable saved_entry)" = "$wanted" ] ||
    change "pin $good as the default kernel" "$grub-set-default" "$wanted"
  "${format}_settle"
  [ -z "${DRY_RUN:-}" ] || return 0
  # apt spares only the running kernel and the newest ones, which may all be ours.
  [ $format = rpm ] ||
    write "$root/etc/apt/apt.conf.d/01labctl" "APT::NeverAutoRemove { \"^linux-.*-${good//+/.}\$\"; };"
  write "$state/good-kernel" "$good"
  if ! obeys_pin || [ "$(grub_variable saved_entry)" != "$(entry "$good")" ]; then
    fail "$good did not become GRUB's default; look for GRUB_DEFAULT under /etc/default"
  fi
}

installed() { "${format}_installed" "$1" && [ -f "$root/boot/vmlinuz-$1" ]; }

prepare() {
  pin
  if installed "$1"; then echo installed=yes; else echo installed=no; fi
}

install() {
  packages=("${@:2}")
  trap 'rm -f "${packages[@]}"' EXIT
  refuse_full_boot
  # Even a failed installation may have moved the default.
  (change "install $1" "${format}_install" "${packages[@]}") || { pin && exit 1; }
  pin
}

# Where a server's firmware keeps a panic's last words, and where systemd moves them at boot.
crash_records() { find "$root/sys/fs/pstore" "$root/var/lib/systemd/pstore" -type f "$@" 2>/dev/null || true; }

arm() {
  local wanted
  wanted=$(entry "$1") || fail "GRUB has no entry for $1, although it is installed"
  "${format}_prepare_entry" "$1"
  quietly "$grub-reboot" "$wanted"
  [ "$(grub_variable next_entry)" = "$wanted" ] || fail "GRUB did not take $1 for the next boot"
  write "$state/armed" "$*"
  sync
}

offers() { grep -qw -- "$1" "$root/proc/sys/net/ipv4/tcp_available_congestion_control"; }

kernel_fault() {
  local differences
  if [ -n "$1" ] && ! offers "$1" && ! { modprobe -q "tcp_$1" && offers "$1"; }; then
    echo "it does not offer '$1'; correct 'algorithm' or 'config' in the recipe"
  elif [ -x "$root/usr/local/sbin/labctl-network" ] && [ -n "$just_booted" ]; then
    systemctl start labctl-network 2>/dev/null || true
    differences=$(labctl-network plan 2>&1 | sed 's/^change: //' | paste -sd';') || true
    [ -z "$differences" ] || echo "the test network is not as it should be: $differences"
  fi
}

# What the boot before this one left behind.
evidence() {
  local panic
  if [ -n "$(grub_variable next_entry)" ]; then
    "$grub-editenv" "$root/boot/$grub/grubenv" unset next_entry
    echo "GRUB did not take up its one-time entry"
    return
  fi
  panic=$(crash_records -newer "$state/armed" -exec grep -ahoE 'Kernel panic - .*' {} + | tail -n 1)
  if [ -n "$panic" ]; then
    echo "$panic"
  elif [[ $(journalctl -qk -b -1 -o cat 2>/dev/null) == *"Linux version $1 "* ]]; then
    echo "its journal shows that it got as far as systemd: see journalctl -b -1"
  fi
}

verify() {
  local release=${1:-} algorithm=${2:-} just_booted=
  if [ -z "$release" ]; then
    [ -f "$state/armed" ] || fail "labctl has not tried a kernel on this host"
    read -r release algorithm <"$state/armed"
    just_booted=yes
  fi
  printf '%s\n' "release=$release" "running=$running" "good=$good"
  if [ "$running" = "$release" ]; then
    echo "fault=$(kernel_fault "$algorithm")"
  else
    systemctl start systemd-pstore 2>/dev/null || true # it may still be moving the records
    echo "evidence=$(evidence "$release")"
  fi
}

"$@"
