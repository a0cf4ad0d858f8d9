/*
 * Usage: heartbeat FILE
 *
 * Writes the guest's time to the file, whenever the guest has been idle since the last time.
 * The guest's clock moves on only while all its programs wait, so one that spins stops this.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const struct timespec pause = {.tv_nsec = 20000000};
	int uptime = open("/proc/uptime", O_RDONLY);
	int output = argc == 2 ? open(argv[1], O_WRONLY | O_CREAT, 0644) : -1;
	double idle, idle_before = -1;

	if (uptime < 0 || output < 0)
		err(1, "cannot beat");
	for (;; nanosleep(&pause, NULL)) {
		char text[64] = "";

		if (pread(uptime, text, sizeof(text) - 1, 0) < 0 || sscanf(text, "%*f %lf", &idle) != 1)
			err(1, "/proc/uptime");
		if (idle > idle_before && pwrite(output, text, strlen(text), 0) < 0)
			err(1, "%s", argv[1]);
		idle_before = idle;
	}
}
