#!/bin/bash
# Trial 5, host server, phase restore.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin restore

run_journal
