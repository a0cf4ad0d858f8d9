/*
 * Preloaded into ping in the virtual lab. It spins for the last 10 ms before a request is due,
 * which would take most of a second to simulate. It counts in milliseconds, so naps serve as well.
 */
#include <time.h>

int sched_yield(void)
{
	return nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
}
