#!/bin/bash
# Stands in for gcc while the virtual lab's kernel is built. Over half of gcc's time goes into
# reading the same headers for each file, so this precompiles them. A file that they do not suit
# is compiled in the usual way, and so every message is gcc's usual one.
set -u
command=("$@") source=${*: -1} object=${*: -2:1}
as_usual() { exec gcc "${command[@]}"; }

[[ $source == *.c && " $* " == *" -D__KERNEL__ "*" -c -o $object "* ]] || as_usual
case $object in
  net/ipv[46]/*) common=(net/{tcp,udp,addrconf,ip6_route,xfrm,icmp}.h linux/{inetdevice,netfilter}.h) ;;
  net/* | drivers/net/*) common=(net/{ip,pkt_cls,pkt_sched}.h linux/{etherdevice,filter,if_vlan}.h) ;;
  crypto/* | drivers/* | fs/* | kernel/* | lib/* | mm/*)
    common=(linux/{mm,fs,syscalls,security,pagemap,seq_file,module,device,interrupt,swap}.h)
    ;;
  *) as_usual ;;
esac

# A macro that a file sets before an #include may be meant to change that header.
awk '/^# *(define|undef)/ && !/pr_fmt|CREATE_TRACE_POINTS/ { is_set = 1 }
     is_set && /^# *include +</ { exit 1 }' "$source" || as_usual

# gcc uses a precompiled header only if it comes first. So it takes in the headers that Kbuild
# puts before every file, and the macros that differ from file to file follow it.
flags=() kbuilds=() macros=''
while [ $# -gt 4 ]; do
  case $1 in
    -include) shift && kbuilds+=("$1") ;;
    -DKBUILD_* | -D__KBUILD_*) macro=${1#-D} && macros+="#define ${macro/=/ }"$'\n' ;;
    *) flags+=("$1") ;;
  esac
  shift
done
! grep -q '^# *define pr_fmt' "$source" || macros+=$'#undef pr_fmt\n'
printf %s "$macros" >"$object.macros.h"

read -r sum _ < <(cksum <<<"${kbuilds[*]} ${common[*]}")
header=precompiled-$sum.h
{
  flock 9
  if [ ! -e "$header" ]; then
    # A header may put the module's name in a message.
    {
      echo '#define KBUILD_MODNAME "kernel"'
      printf '#include "%s"\n' "${kbuilds[@]}" "${common[@]}"
      echo '#undef KBUILD_MODNAME'
    } >"$header"
    gcc "${flags[@]}" -x c-header -o "$header.gch" "$header"
  fi
} 9>"$header.lock" 2>/dev/null

[ -e "$header.gch" ] || as_usual
gcc -Werror -include "$header" -include "$object.macros.h" "${flags[@]}" -c -o "$object" \
  "$source" 2>/dev/null || as_usual
