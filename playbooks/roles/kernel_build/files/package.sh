# shellcheck shell=bash disable=SC2034,SC2154 # it shares build-kernel.sh's variables
# A real host's kernel: ./base.config plus the options, packaged as $FORMAT (deb or rpm).
# ./host-modules names the modules that the host uses; under $TRIM, no others are built.
# ./host-drivers has a line "MODULE WHAT IT DRIVES" for each one that the host cannot do without.
arch=() unneeded=()

# A distribution's config names its own release and certificates, and asks for debugging data
# that is large and needs more tools. A kernel on trial must reboot when it fails.
overrides() {
  cat <<'END'
CONFIG_LOCALVERSION=""
CONFIG_LOCALVERSION_AUTO=n
CONFIG_SYSTEM_TRUSTED_KEYS=""
CONFIG_SYSTEM_REVOCATION_KEYS=""
CONFIG_MODULE_SIG_KEY="certs/signing_key.pem"
CONFIG_DEBUG_INFO=n
CONFIG_DEBUG_INFO_NONE=y
CONFIG_DEBUG_INFO_DWARF_TOOLCHAIN_DEFAULT=n
CONFIG_DEBUG_INFO_DWARF4=n
CONFIG_DEBUG_INFO_DWARF5=n
CONFIG_DEBUG_INFO_BTF=n
CONFIG_WERROR=n
CONFIG_PANIC_ON_OOPS=y
CONFIG_PANIC_TIMEOUT=10
END
}

# Such options name files that only the distribution's own build has, like CONFIG_EFI_SBAT_FILE.
clear_missing_files() {
  local option file
  sed -nE 's/^(CONFIG_\w+_(FILE|KEYS|LIST|POLICY|SOURCE|WHITELIST))="(.+)"$/\1 \3/p' base.config |
    while read -r option file; do
      (cd "$objects" && [ -e "${file%% *}" ]) || echo "$option=\"\""
    done
}

kernel_make() { make -C "$objects" "$@"; }

check_tools() {
  local need missing=() needs=(rsync:rsync depmod:kmod cpio:cpio perl:perl openssl:openssl)
  [ "${MACHINE:-$(uname -m)}" = "$(uname -m)" ] ||
    fail "the host is $MACHINE and the builder $(uname -m); put a $MACHINE host in the group 'builder'"
  case $FORMAT in
    deb) needs+=(dpkg-buildpackage:dpkg-dev dh_listpackages:debhelper) ;;
    rpm) needs+=(rpmbuild:rpm) ;;
  esac
  ! grep -qE '^CONFIG_(KERNEL|MODULE_COMPRESS)_ZSTD=y' base.config || needs+=(zstd:zstd)
  for need in "${needs[@]}"; do
    PATH=$PATH:/usr/sbin:/sbin command -v "${need%:*}" || missing+=("${need#*:}")
  done
  for need in gelf.h:libelf-dev openssl/ssl.h:libssl-dev; do
    gcc -E -include "${need%:*}" -o /dev/null - </dev/null || missing+=("${need#*:}")
  done
  [ ${#missing[@]} = 0 ] || fail "the builder lacks tools; run: sudo apt-get install ${missing[*]}"
}

# Names the file that holds the key that this request led to, which spares unpacking the source.
memo() {
  local digest
  digest=$({
    echo "$NAME $FORMAT with headers"
    overrides
    sha256sum options base.config patches/* modules/*
    [ -z "$TRIM" ] || cat host-modules
    find -H "$SOURCE" -name .git -prune -o -type f -printf '%p %s %C@\n' | sort
  } | sha256sum)
  echo "$CACHE/requests/${digest:0:32}"
}

recall() { cat "$(memo)"; }

remember() {
  mkdir -p "$CACHE/requests"
  echo "$1" >"$(memo)"
}

# Of two lines that set one option, Kconfig takes the later.
configure() {
  objects=$work/source
  echo "$FORMAT format, with headers" >>"$work/inputs"
  rm -f "$objects"/localversion*
  { cat base.config && echo && clear_missing_files && overrides && cat options; } |
    as_kconfig >"$work/wanted"
  if grep -qx '# labctl: all other options are off' base.config; then
    kernel_make KCONFIG_ALLCONFIG="$work/wanted" allnoconfig || return
  else
    cp "$work/wanted" "$objects/.config" && kernel_make olddefconfig || return
  fi
  [ -z "$TRIM" ] || trim || return
  list_drivers >"$work/drivers"
}

# The recipe's own modules are not loaded on the host yet, so its options are set again.
trim() {
  { echo Module && cat host-modules; } >"$work/lsmod"
  kernel_make LSMOD="$work/lsmod" localmodconfig </dev/null || return
  as_kconfig options >>"$objects/.config"
  kernel_make olddefconfig
}

# What the .config builds, as a module or into the kernel, by the names that modules have.
list_drivers() {
  find "$objects" \( -name Makefile -o -name Kbuild \) -exec cat {} + |
    sed -e :a -e '/\\$/{N;s/\\\n/ /;ba' -e '}' |
    awk -F '[ \t:+=]+' '
      NR == FNR { if ($2 == "y" || $2 == "m") built["obj-$(" $1 ")"]; next }
      $1 in built || $1 == "obj-y" || $1 == "obj-m" {
        for (i = 2; i <= NF; i++) if (sub(/\.o$/, "", $i)) print $i
      }' "$objects/.config" - |
    sed 's|.*/||; y/-/_/' | sort -u
}

refuse_lost_drivers() {
  local module purpose lost=()
  while read -r module purpose; do
    [ -z "$module" ] || grep -qxF -- "$module" "$1" || lost+=("$module ($purpose)")
  done <"$request/host-drivers"
  [ ${#lost[@]} = 0 ] || fail "this kernel would lack a driver that the host needs: ${lost[*]};" \
    "turn it on in the recipe's or the base config, or use a source that has it"
}

# Usage: review VERSION [DRIVERS]; refuses a kernel of no use, and says how another series differs.
review() {
  local series gone=
  [ -z "${2:-}" ] || refuse_lost_drivers "$2"
  series=$(series_of "$1")
  [[ $series && $host_series && $series != "$host_series" ]] || return 0
  [ -z "${2:-}" ] || gone=$(grep -vxFf "$2" "$request/host-modules" | xargs) || true
  echo "the source is Linux $series and the host's own kernel is $host_series, so TCP and the" \
    "drivers differ too${gone:+, and these modules are gone: $gone}; to avoid that, give the" \
    "builder linux-source-$host_series, or name a source of that series"
}

# Recipes differ in a few files, so most of a second build comes from ccache.
use_ccache() {
  command -v ccache || return 0
  mkdir "$work/bin"
  ln -s "$(command -v ccache)" "$work/bin/gcc"
  export PATH=$work/bin:$PATH CCACHE_DIR=$CACHE/ccache CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1
  export CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
}

compile() {
  local release packages headers
  export PATH=$PATH:/usr/sbin:/sbin INSTALL_MOD_STRIP=1
  use_ccache
  kernel_make -j"$(nproc)" KBUILD_BUILD_VERSION=1 || fail_with_log "compiling failed"
  release=$(<"$objects/include/config/kernel.release")
  stage "packaging $release"
  case $FORMAT in
    deb)
      kernel_make -j"$(nproc)" KBUILD_BUILD_VERSION=1 KDEB_COMPRESS=gzip DPKG_FLAGS=-d bindeb-pkg ||
        fail_with_log "packaging failed"
      packages=("$work/linux-image-${release}"_*.deb)
      headers=("$work/linux-headers-${release}"_*.deb)
      ;;
    rpm)
      HOME=$objects kernel_make -j"$(nproc)" KBUILD_BUILD_VERSION=1 \
        RPMOPTS=--nodeps binrpm-pkg || fail_with_log "packaging failed"
      packages=("$objects"/rpmbuild/RPMS/*/"kernel-${release//-/_}"-*.rpm)
      headers=("$objects"/rpmbuild/RPMS/*/"kernel-devel-${release//-/_}"-*.rpm)
      ;;
  esac
  [ ${#packages[@]} = 1 ] || fail_with_log "the build made ${#packages[@]} packages of $release"
  cp "${packages[0]}" "$work/drivers" "$1"
  # A kernel that loads no modules has no headers.
  mkdir "$1/headers"
  [ ${#headers[@]} = 0 ] || cp "${headers[0]}" "$1/headers"
}
