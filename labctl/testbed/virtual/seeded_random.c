/*
 * C++'s std::random_device asks the processor, which no seed reaches. With this library
 * preloaded, it asks the guest's kernel. ngtcp2's BBR, for one, draws its phases from it.
 */
#include <sys/random.h>

unsigned int next_value(void *device) __asm__("_ZNSt13random_device9_M_getvalEv");

unsigned int next_value(void *device)
{
	unsigned int value = 0;

	(void)device;
	return getrandom(&value, sizeof(value), 0) < 0 ? 0 : value;
}
