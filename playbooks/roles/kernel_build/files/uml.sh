# shellcheck shell=bash disable=SC2034,SC2154 # it shares build-kernel.sh's variables
# The virtual lab's User-Mode Linux: only the options asked for, as one program.
arch=(ARCH=um)

kernel_make() { make -C "$work/source" O="$objects" "${arch[@]}" "$@"; }

check_tools() { :; }

# labctl remembers these builds itself, so that a run need not start Ansible.
recall() { false; }
remember() { :; }

configure() {
  objects=$work/objects
  as_kconfig options >"$work/options"
  kernel_make KCONFIG_ALLCONFIG="$work/options" allnoconfig
}

compile() {
  kernel_make -j"$(nproc)" linux || fail_with_log "compiling failed"
  cp -L "$objects/linux" "$1"
}
