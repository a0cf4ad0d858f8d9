/*
 * A delay box for kernels without netem: passes frames between two tap devices.
 * Usage: delay-line WEST EAST FIFO; each line written to FIFO is "ONE_WAY_MS LOSS_PERCENT".
 * Loss is from west to east only.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { WEST, EAST, CONTROL, LARGEST_FRAME = 65600, BATCH = 32 };

struct frame {
	struct frame *next;
	double due;
	size_t length;
	char bytes[];
};

static struct { struct frame *first, *last; } queues[2];
static struct pollfd ports[3];
static double delay, loss;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static int open_tap(const char *name)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI };
	int tap = open("/dev/net/tun", O_RDWR | O_NONBLOCK);

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	if (tap < 0 || ioctl(tap, TUNSETIFF, &request))
		err(1, "%s", name);
	return tap;
}

static void receive(int side)
{
	static char bytes[LARGEST_FRAME];
	ssize_t length;

	for (int i = 0; i < BATCH && (length = read(ports[side].fd, bytes, sizeof(bytes))) > 0; i++) {
		if (side == WEST && drand48() < loss)
			continue;
		struct frame *frame = malloc(sizeof(*frame) + length);

		if (!frame)
			err(1, "queue");
		*frame = (struct frame){ .due = now() + delay, .length = length };
		memcpy(frame->bytes, bytes, length);
		*(queues[side].first ? &queues[side].last->next : &queues[side].first) = frame;
		queues[side].last = frame;
	}
}

/* Returns how long it is until the next frame is due. */
static double send_due(int side)
{
	struct frame *frame;

	while ((frame = queues[side].first) && frame->due <= now()) {
		if (write(ports[!side].fd, frame->bytes, frame->length) < 0)
			warn("frame lost");
		queues[side].first = frame->next;
		free(frame);
	}
	return frame ? frame->due - now() : 0.9;
}

static void reconfigure(void)
{
	char lines[256] = "", *rest = lines, *line;
	double milliseconds, percent;

	if (read(ports[CONTROL].fd, lines, sizeof(lines) - 1) < 0)
		err(1, "control");
	while ((line = strsep(&rest, "\n")))
		if (sscanf(line, "%lf %lf", &milliseconds, &percent) == 2)
			delay = milliseconds / 1e3, loss = percent / 100;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: delay-line WEST EAST FIFO");
	ports[WEST] = (struct pollfd){ .fd = open_tap(argv[1]), .events = POLLIN };
	ports[EAST] = (struct pollfd){ .fd = open_tap(argv[2]), .events = POLLIN };
	ports[CONTROL] = (struct pollfd){ .fd = open(argv[3], O_RDWR), .events = POLLIN };
	for (;;) {
		double wait = 0.9;

		for (int side = WEST; side <= EAST; side++) {
			double next = send_due(side);

			wait = next < 0 ? 0 : next < wait ? next : wait;
		}
		ppoll(ports, 3, &(struct timespec){ .tv_nsec = wait * 1e9 }, NULL);
		if (ports[CONTROL].revents)
			reconfigure();
		for (int side = WEST; side <= EAST; side++)
			if (ports[side].revents)
				receive(side);
	}
}
