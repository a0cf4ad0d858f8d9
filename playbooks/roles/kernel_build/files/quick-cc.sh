#!/bin/bash
# Stands in for gcc while the virtual lab's kernel is built. Over half of gcc's time goes into
# reading the same headers for each file, so this precompiles them. A file that they do not suit
# is compiled in the usual way, and so every message is gcc's usual one.
set -u
command=("$@") source=${*: -1} object=${*: -2:1}
as_usual() { exec gcc "${command[@]}"; }

[[ $source == *.c && " $* " == *" -D__KERNEL__ "*" -c -o $object "* ]] || as_usual
case $object in
  net/* | drivers/net/*) common=net/ip.h ;;
  crypto/* | drivers/* | fs/* | kernel/* | mm/*) common=linux/mm.h ;;
  *) as_usual ;;
esac

# A macro that a file sets before an #include may be meant to change that header.
awk '/^# *(define|undef)/ && !/pr_fmt|CREATE_TRACE_POINTS/ { is_set = 1 }
     is_set && /^# *include +</ { exit 1 }' "$source" || as_usual

# gcc uses a precompiled header only if it comes first. So it takes in the headers that Kbuild
# puts before every file, and the macros that differ from file to file follow it.
flags=() includes='' macros=''
while [ $# -gt 4 ]; do
  case $1 in
    -include) shift && includes+="#include \"$1\""$'\n' ;;
    -DKBUILD_* | -D__KBUILD_*) macro=${1#-D} && macros+="#define ${macro/=/ }"$'\n' ;;
    *) flags+=("$1") ;;
  esac
  shift
done
! grep -q '^# *define pr_fmt' "$source" || macros+=$'#undef pr_fmt\n'
printf %s "$macros" >"$object.macros.h"

includes+="#include <$common>"
header=precompiled-$(cksum <<<"$includes" | tr -d ' ').h
{
  flock 9
  if [ ! -e "$header" ]; then
    echo "$includes" >"$header"
    gcc "${flags[@]}" -x c-header -o "$header.gch" "$header"
  fi
} 9>"$header.lock" 2>/dev/null

gcc -Werror -include "$header" -include "$object.macros.h" "${flags[@]}" -c -o "$object" \
  "$source" 2>/dev/null || as_usual
