#!/bin/bash
# Trial 4, host emulator, phase go.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin go

