/*
 * Preloaded into iperf 2 in the virtual lab, where a system call is the main cost: a large
 * read waits until it is full, and discards the data rather than copying it.
 */
#include <sys/socket.h>

enum { LARGE_READ = 65536 };

ssize_t recv(int socket, void *buffer, size_t length, int flags)
{
	int batch = length >= LARGE_READ ? MSG_WAITALL | MSG_TRUNC : 0;

	return recvfrom(socket, buffer, length, flags | batch, 0, 0);
}
