#!/bin/bash
# Builds a kernel from ./options, ./patches and ./modules into $CACHE/KEY, where KEY is a digest of
# the source, what was added to it and the final .config. Prints "built FOLDER" or "cached FOLDER",
# or "missing" in a dry run, and then "NAME=VALUE" facts: release, file, headers and remark.
# ./format.sh supplies: arch, unneeded, check_tools, recall, remember, configure, review, compile.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C KBUILD_BUILD_USER=labctl KBUILD_BUILD_HOST=labctl
: "${CACHE:?}" "${NAME:?}"
CACHE=${CACHE/#\~/$HOME}
request=$PWD
exec 3>&1 4>&2 >log 2>&1

stage() { echo "== $*"; }
fail() {
  echo "$*" >&4
  exit 1
}
# A parallel build goes on for a while after the compiler's complaint.
fail_with_log() { fail "$1"$'\n'"$(grep -v '^  [A-Z]\+  ' "$request/log" | tail -n 15)"; }
series_of() { [[ ! $1 =~ [0-9]+\.[0-9]+ ]] || echo "${BASH_REMATCH[0]}"; }
in_order() { [ "$(printf '%s\n' "$@" | sort -V)" = "$(printf '%s\n' "$@")" ]; }
as_kconfig() { sed -E 's/^(CONFIG_.*)=n$/# \1 is not set/' "$@"; }

host_series=$(series_of "${HOST_RELEASE:-}")

# shellcheck source=playbooks/roles/kernel_build/files/uml.sh
. ./format.sh

# Of the sources in /usr/src: the host's own series, else the next newer, else the newest.
find_packaged_source() {
  local found series
  # shellcheck disable=SC2206 # the glob is wanted
  found=("${LABCTL_SOURCES:-/usr/src}"/${PACKAGE:-linux-source-*}.tar.*)
  [ ${#found[@]} -gt 0 ] ||
    fail "no kernel source in /usr/src; run: sudo apt-get install ${PACKAGE:-linux-source}"
  mapfile -t found < <(printf '%s\n' "${found[@]}" | sed 's/\.tar\./ &/' | sort -V -k1,1 | tr -d ' ')
  for SOURCE in "${found[@]}"; do
    series=$(series_of "${SOURCE##*/}")
    if [ -n "$host_series" ] && in_order "$host_series" "$series"; then break; fi
  done
}

unpack() {
  mkdir "$work/source"
  if [ -d "$SOURCE" ]; then
    tar -C "$SOURCE" --exclude=.git -c . | tar -C "$work/source" -x
    make -C "$work/source" "${arch[@]}" mrproper || fail "$SOURCE is not a Linux source tree"
    (cd "$work/source" && find . -type f -print0 | sort -z | xargs -0 sha256sum) | sha256sum
  else
    XZ_DEFAULTS=--threads=0 tar -C "$work/source" --strip-components=1 --no-same-owner \
      "${unneeded[@]}" -xf "$SOURCE" || fail_with_log "cannot unpack $SOURCE"
    sha256sum <"$SOURCE"
  fi | tail -n 1 | sed 's/-$/source/' >"$work/inputs"
  [ -f "$work/source/Kconfig" ] || fail "$SOURCE is not a Linux source tree"
}

apply_patches() {
  local version file before title
  version=$(make -s -C "$work/source" kernelversion)
  for file in "$request"/patches/*; do
    IFS=_ read -r _ before title <<<"${file##*/}"
    if [ -n "$before" ] && in_order "$before" "$version"; then continue; fi
    patch -d "$work/source" -p1 --forward --batch --fuzz=1 <"$file" ||
      fail_with_log "the patch $title does not apply to Linux $version"
    sha256sum <"$file" | sed 's/-$/patch/' >>"$work/inputs"
  done
}

# They are built in, so the same steps serve a kernel that loads no modules.
add_modules() {
  local file name ipv4=$work/source/net/ipv4
  for file in "$request"/modules/tcp_*.c; do
    name=${file##*/tcp_}
    name=${name%.c}
    # Of two algorithms with one name, the kernel keeps the first and says nothing.
    ! grep -qE "\.name\s*=\s*\"$name\"" /dev/null "$ipv4"/tcp_*.c ||
      fail "Linux has an algorithm called $name; give yours another name, or write a patch"
    cp "$file" "$ipv4/labctl_$name.c"
    echo "obj-y += labctl_$name.o" >>"$ipv4/Makefile"
    sha256sum <"$file" | sed "s/-$/module $name/" >>"$work/inputs"
  done
}

# Kconfig drops an option in silence when it is unknown or its dependencies are unmet.
check_config() {
  local line lost=()
  while IFS= read -r line; do
    case $line in
      "" | "#"*) ;;
      *=n) ! grep -q "^${line%n}" "$objects/.config" || lost+=("$line") ;;
      *) grep -qxF -- "$line" "$objects/.config" || lost+=("$line") ;;
    esac
  done <"$request/options"
  [ ${#lost[@]} = 0 ] ||
    fail "the final .config lacks ${lost[*]}; check the spelling, and add what it depends on"
}

finish() {
  local folder=$CACHE/$key image headers remark
  image=("$folder"/{linux*,kernel*}) headers=("$folder"/headers/*)
  remark=$(review "$(<"$folder/release")" "$folder/drivers")
  echo "$key" >result
  printf '%s\n' "$1 $folder" "release=$(<"$folder/release")" "file=${image[0]##*/}" \
    "headers=${headers[*]##*/}" "remark=$remark" >&3
  exit
}

[ -n "$SOURCE" ] || find_packaged_source
SOURCE=${SOURCE/#\~/$HOME}
if [ -e "$SOURCE" ] && key=$(recall) && [ -d "$CACHE/$key" ]; then finish cached; fi
for tool in make gcc flex bison bc patch; do
  command -v $tool || fail "$tool is missing; run: sudo apt-get install $tool"
done
check_tools
if [ -n "${DRY_RUN:-}" ]; then
  printf '%s\n' missing "remark=$(review "${SOURCE##*/}")" >&3
  exit
fi
[ -e "$SOURCE" ] || fail "the kernel source $SOURCE does not exist"

# Not under the cache, whose path may have spaces, which Kbuild refuses.
work=$(mktemp -d /var/tmp/labctl-kernel.XXXXXX)
trap 'rm -rf "$work"' EXIT
if [ -n "$OWNER" ]; then
  (while kill -0 "$OWNER" && kill -0 $$; do sleep 1; done; ! kill -0 $$ || kill 0) 3>&- 4>&- 2>&- &
fi

stage "waiting for another build"
mkdir -p "$CACHE"
exec 5>"$CACHE/lock"
flock 5

stage "unpacking ${SOURCE##*/}"
unpack
apply_patches
add_modules

stage "configuring"
configure || fail_with_log "configuring failed"
check_config
review "" "$work/drivers"
sha256sum <"$objects/.config" | sed 's/-$/config/' >>"$work/inputs"
key=$({ echo "$NAME" && cat "$work/inputs"; } | sha256sum | cut -c1-16)

outcome=cached
if [ ! -d "$CACHE/$key" ]; then
  stage "compiling"
  export LOCALVERSION="-$NAME-${key:0:8}"
  partial=$CACHE/partial
  rm -rf "$partial"
  mkdir "$partial"
  compile "$partial"
  cp "$work/inputs" "$partial"
  cp "$objects/.config" "$partial/config"
  cp "$objects/include/config/kernel.release" "$partial/release"
  mv "$partial" "$CACHE/$key"
  outcome=built
fi
remember "$key"
finish $outcome
