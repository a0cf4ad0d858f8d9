# shellcheck shell=bash disable=SC2034,SC2154 # it shares build-kernel.sh's variables
# The virtual lab's User-Mode Linux: only the options asked for, as one program.
arch=(ARCH=um)

# A third of the source's bytes.
unneeded=(--exclude='*/drivers/gpu/drm/amd/include' --exclude='*/arch/*/boot/dts')
# UML's own flags provide for modules, and make every call indirect and every memcpy a call.
flags="-mcmodel=small -fbuiltin -pipe"

kernel_make() { make -C "$work/source" O="$objects" "${arch[@]}" KCFLAGS="$flags" "$@"; }

check_tools() { :; }
review() { :; }

# labctl remembers these builds itself, so that a run need not start Ansible.
recall() { false; }
remember() { :; }

configure() {
  objects=$work/objects
  echo "$flags" | sha256sum | sed 's/-$/flags/' >>"$work/inputs"
  as_kconfig options >"$work/options"
  kernel_make KCONFIG_ALLCONFIG="$work/options" allnoconfig
}

compile() {
  kernel_make -j"$(nproc)" linux || fail_with_log "compiling failed"
  cp -L "$objects/linux" "$1"
}
