#!/bin/bash
# Trial 2, host emulator, phase probe.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin probe

