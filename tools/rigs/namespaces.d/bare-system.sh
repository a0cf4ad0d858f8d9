# shellcheck shell=bash
# Runs a command as a freshly installed host that may be provisioned. Whatever it writes to its
# system stays in memory, and it cannot reach what the whole machine shares: only for that reason
# may it have a boot id of its own, by which labctl takes it for another machine.
# Usage, in new mount and UTS namespaces: bare-system.sh HOST STATE COMMAND...
host=$1 state=$2
hostname "$host"
mount -t tmpfs -o mode=755 run /run
mkdir -p /run/sshd /run/whole/usr
install -m 755 "$(dirname "$0")/apt-get" /run/apt-get
mount --bind -o ro /usr /run/whole/usr
for folder in etc usr; do
  mkdir -p /run/changes/$folder /run/work/$folder
  mount -t overlay -o "lowerdir=/$folder,upperdir=/run/changes/$folder,workdir=/run/work/$folder" \
    system /$folder
done
cp --remove-destination "$state"/{passwd,shadow,sudoers,hosts} /etc
cp --remove-destination /run/apt-get /usr/bin
rm -f /usr/{bin,sbin}/{ethtool,iperf,iperf3,tar,tc,tcpdump}
uutils=/usr/lib/cargo/bin/coreutils # as on Ubuntu 26.04
[[ $host == client1 || ! -d $uutils ]] || ln -sf $uutils/* /usr/local/bin

mount --bind "$state" "$state"
mount --bind /proc/sys/net /proc/sys/net
mount --bind /sys/devices/virtual/net /sys/devices/virtual/net
for folder in /proc/sys /proc/irq; do mount --rbind $folder $folder; done
cat /proc/sys/kernel/random/uuid >/run/boot_id
mount --bind /run/boot_id /proc/sys/kernel/random/boot_id
for folder in / /proc/sys /proc/irq /sys; do mount -o remount,bind,ro $folder; done
mount -t tmpfs boot /boot
[[ $state == /tmp/* ]] || mount -t tmpfs tmp /tmp
exec setpriv --bounding-set=-sys_boot,-sys_module,-sys_rawio,-sys_time "${@:3}"
