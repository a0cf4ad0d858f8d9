# shellcheck shell=bash disable=SC2034,SC2154 # it shares build-kernel.sh's variables
# The virtual lab's User-Mode Linux: only the options asked for, as one program. Those that are
# `m` are left for labctl to build when a trial needs them, from kit.tar.gz.
arch=(ARCH=um)

# A third of the source's bytes, or over half with the drivers.
unneeded=(--exclude='*/drivers/gpu/drm/amd/include' --exclude='*/arch/*/boot/dts')
if [ -z "$DRIVERS" ]; then
  unneeded+=(--exclude='*/Documentation/devicetree')
  for folder in drivers/{clk,gpu,iio,media,net/ethernet,net/wireless,scsi,staging} sound/{pci,soc}; do
    unneeded+=(--exclude="*/$folder/*.[ch]")
  done
fi
# UML's own flags make every call indirect and every memcpy a call. Only modules need the former.
flags="-mcmodel=small -fbuiltin -pipe"

kernel_make() {
  make -C "$work/source" O="$objects" "${arch[@]}" CC="bash $work/quick-cc.sh" KCFLAGS="$flags" "$@"
}

check_tools() { :; }
review() { :; }

# labctl remembers these builds itself, so that a run need not start Ansible.
recall() { false; }
remember() { :; }

configure() {
  objects=$work/objects
  cp quick-cc.sh "$work" # whose path, unlike this folder's, has no spaces
  echo "$flags" | sha256sum | sed 's/-$/flags/' >>"$work/inputs"
  as_kconfig options >"$work/options"
  # Older releases have no other way to ask for it.
  sed -n 's/^CONFIG_SYSCTL=y/CONFIG_PROC_SYSCTL=y/p' options >>"$work/options"
  kernel_make KCONFIG_ALLCONFIG="$work/options" allnoconfig || return
  build_in_what_modules_need || return
  # A release may lack a module, and labctl refuses only the trials that need it.
  sed -i '/=m$/d' options
}

# Such as SCTP's checksums. They differ by release, and some can only be selected.
build_in_what_modules_need() {
  local needed
  needed=$(grep -vxFf options "$objects/.config" | sed -n 's/^CONFIG_\(.*\)=m$/\tselect \1/p')
  [ -n "$needed" ] || return 0
  printf '\nconfig LAB_MODULES_NEEDS\n\tdef_bool y\n%s\n' "$needed" >>"$work/source/Kconfig"
  kernel_make KCONFIG_ALLCONFIG="$work/options" allnoconfig
}

compile() {
  kernel_make -j"$(nproc)" linux || fail_with_log "compiling failed"
  cp -L "$objects/linux" "$1"
  grep -qx CONFIG_MODULES=y "$objects/.config" || return 0
  stage "keeping what modules are built from"
  keep_kit "$1" || fail_with_log "cannot keep the kernel's headers"
}

# Writes kit.tar.gz, and `loadable`, which has a line "MODULE FOLDER" for each that it can give.
keep_kit() (
  kernel_make modules_prepare && cp "$objects/vmlinux.symvers" "$objects/Module.symvers" || exit
  cd "$work/source" || exit
  # shellcheck disable=SC2016 # it is Make's $(...)
  for folder in net/{ipv4,sched,sctp}; do
    sed -n 's/^\(CONFIG_.*\)=m$/obj-$(\1)/p' "$objects/.config" | grep -Ff - "$folder/Makefile" |
      sed -E "s|.*=\s*(\w+)\.o.*|\1 $folder|"
  done >"$1/loadable"
  cd "$work" || exit
  tar -c --use-compress-program='gzip -1' -f "$1/kit.tar.gz" \
    --exclude=source/include/{drm,dt-bindings,linux/mfd,media,sound} \
    source/{Makefile,include,scripts,net/{ipv4,sched,sctp}} \
    source/arch/{um,x86/{Makefile*,include,um}} \
    objects/{.config,Makefile,Module.symvers,include,scripts,arch/*/include}
)
