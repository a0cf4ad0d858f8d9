/*
 * Preloaded into iperf 2 in the virtual lab, where a system call is the main cost: a large
 * read waits until it is full, and discards the data rather than copying it.
 */
#include <sys/socket.h>
#include <sys/time.h>

enum { LARGE_READ = 65536 };

ssize_t recv(int socket, void *buffer, size_t length, int flags)
{
	/* A thread serves one stream. It must wake now and then, to notice that it should stop. */
	static const struct timeval patience = { .tv_usec = 500000 };
	static __thread int patient;

	if (length >= LARGE_READ) {
		if (!patient)
			patient = !setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
		flags |= MSG_WAITALL | MSG_TRUNC;
	}
	return recvfrom(socket, buffer, length, flags, 0, 0);
}
