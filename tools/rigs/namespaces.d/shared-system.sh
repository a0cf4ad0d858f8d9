# shellcheck shell=bash
# Runs a command as a host that sees this machine's system read-only.
# Usage, in new mount and UTS namespaces: shared-system.sh HOST STATE COMMAND...
hostname "$1"
for folder in /boot /etc /usr; do mount --bind -o ro $folder $folder; done
for file in passwd shadow sudoers hosts; do mount --bind "$2/$file" /etc/$file; done
mount -t tmpfs -o mode=755 run /run/sshd
exec "${@:3}"
