/*
 * A network card with a server's habits: it has several transmit queues, and its link goes down
 * for a second when it is brought up or given a new MTU. It prints a line each time.
 * Usage: nic DEVICE PORT; it makes both, and passes frames between them. Move PORT to a switch.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <linux/if_tun.h>
#include <linux/rtnetlink.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { QUEUES = 4, PORT = QUEUES, CHANGES, FILES, RESET_US = 1000000 };

static struct pollfd files[FILES];
static char bytes[65600];

static int open_tap(const char *name, int flags)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI | flags };
	int tap = open("/dev/net/tun", O_RDWR | O_NONBLOCK);

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	if (tap < 0 || ioctl(tap, TUNSETIFF, &request))
		err(1, "%s", name);
	return tap;
}

static int watch_links(void)
{
	struct sockaddr_nl links = { .nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK };
	int changes = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);

	if (changes < 0 || bind(changes, (struct sockaddr *)&links, sizeof(links)))
		err(1, "netlink");
	return changes;
}

static void set_carrier(int is_on)
{
	ioctl(files[0].fd, TUNSETCARRIER, &is_on);
	ioctl(files[PORT].fd, TUNSETCARRIER, &is_on);
}

/* 0 while the device is down. */
static int mtu_of(const char *name)
{
	struct ifreq request = { 0 };

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	ioctl(files[CHANGES].fd, SIOCGIFFLAGS, &request);
	if (!(request.ifr_flags & IFF_UP))
		return 0;
	ioctl(files[CHANGES].fd, SIOCGIFMTU, &request);
	return request.ifr_mtu;
}

static void reset_if_changed(const char *name)
{
	static int mtu;

	recv(files[CHANGES].fd, bytes, sizeof(bytes), 0);
	if (mtu == mtu_of(name))
		return;
	set_carrier(0);
	usleep(RESET_US);
	mtu = mtu_of(name);
	dprintf(1, "reset at MTU %d\n", mtu);
	set_carrier(mtu > 0);
}

int main(int argc, char **argv)
{
	ssize_t length;

	if (argc != 3)
		errx(2, "usage: nic DEVICE PORT");
	for (int i = 0; i < FILES; i++) {
		files[i].events = POLLIN;
		files[i].fd = i < QUEUES ? open_tap(argv[1], IFF_MULTI_QUEUE) :
			      i == PORT ? open_tap(argv[2], 0) : watch_links();
	}
	set_carrier(0);
	if (daemon(1, 1))
		err(1, "daemon");
	while (poll(files, FILES, -1) >= 0) {
		if (files[CHANGES].revents)
			reset_if_changed(argv[1]);
		for (int i = 0; i <= PORT; i++)
			while (files[i].revents && (length = read(files[i].fd, bytes, sizeof(bytes))) > 0)
				if (write(files[i == PORT ? 0 : PORT].fd, bytes, length) < 0)
					break;
	}
}
