#!/bin/bash
# Trial 3, host client1, phase restore.
[[ $0 != */* ]] || cd "${0%/*}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin restore

run_journal
