/*
 * Preloaded into iperf 2 in the virtual lab, where system calls, page faults and copies are the
 * main costs. TCP is given as many bytes, and is relieved of them as soon.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { LARGE = 65536, BUFFER_BYTES = 4 << 20 }; /* lab.py gives iperf this size */
enum { REAL_HOSTS_WRITE = 1 << 20 };
enum { REPORTER_NAP_NS = 16000000, LONGER_NAP_NS = 96000000 };

static int blank;
static char unread[BUFFER_BYTES];

__attribute__((constructor)) static void make_blank(void)
{
	blank = memfd_create("blank", MFD_CLOEXEC);
	if (ftruncate(blank, BUFFER_BYTES))
		abort();
}

/*
 * Where a write ends, TCP may send a short segment, which shows in a small window's goodput.
 * So only a socket with a very large buffer takes more at a time than it would on a real host.
 */
static size_t longest_write(int socket)
{
	int buffer_bytes = 0;
	socklen_t size = sizeof(buffer_bytes);

	getsockopt(socket, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, &size);
	return buffer_bytes >= 2 * BUFFER_BYTES ? BUFFER_BYTES : REAL_HOSTS_WRITE;
}

/* A large write lends TCP blank pages, and copies nothing. */
ssize_t write(int socket, const void *buffer, size_t length)
{
	static __thread size_t longest;
	off_t start = 0;

	if (length < LARGE)
		return syscall(SYS_write, socket, buffer, length);
	if (!longest)
		longest = longest_write(socket);
	return sendfile(socket, blank, &start, length < longest ? length : longest);
}

/* Threads take no time here, so all would connect at once, and overflow a short queue. */
int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	static long long earlier;
	long long wait_ns = __atomic_fetch_add(&earlier, 1, __ATOMIC_RELAXED) *
			    atoll(getenv("HANDSHAKE_GAP_NS"));

	if (wait_ns)
		nanosleep(&(struct timespec){ wait_ns / 1000000000, wait_ns % 1000000000 }, NULL);
	return syscall(SYS_connect, socket, address, length);
}

/* A large read waits until it is full, and discards the data. */
ssize_t recv(int socket, void *buffer, size_t length, int flags)
{
	/* A thread serves one stream. It must wake now and then, to notice that it should stop. */
	static const struct timeval patience = { .tv_usec = 500000 };
	static __thread int patient;

	if (length >= LARGE) {
		if (!patient)
			patient = !setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
		flags |= MSG_WAITALL | MSG_TRUNC;
	}
	return recvfrom(socket, buffer, length, flags, 0, 0);
}

/* Nothing reads the buffer that iperf fills for each stream, so all share one. */
void *_Znam(size_t length) /* operator new[] */
{
	return length < LARGE || length > BUFFER_BYTES ? malloc(length) : unread;
}

void _ZdaPv(void *block) /* operator delete[] */
{
	if (block != unread)
		free(block);
}

/* The thread that adds up iperf's report has nothing to say before the end. */
int clock_nanosleep(clockid_t clock, int flags, const struct timespec *nap, struct timespec *left)
{
	static const struct timespec longer = { .tv_nsec = LONGER_NAP_NS };

	if (!flags && !nap->tv_sec && nap->tv_nsec == REPORTER_NAP_NS)
		nap = &longer;
	return syscall(SYS_clock_nanosleep, clock, flags, nap, left) ? errno : 0;
}
