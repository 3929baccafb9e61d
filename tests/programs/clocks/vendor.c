/* A native library that no profiler knows. Its names do not say which functions compute and which wait. */
#include <stdint.h>
#include <time.h>
#include <unistd.h>

uint64_t vendor_alpha(int milliseconds);
uint64_t vendor_beta(int rounds);
void vendor_gamma(void);
void vendor_delta(int milliseconds);

static uint64_t compute(uint64_t state, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    return state;
}

static int64_t now_in_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Computes for this long. */
uint64_t vendor_alpha(int milliseconds)
{
    int64_t end = now_in_milliseconds() + milliseconds;
    uint64_t state = 1;
    while (now_in_milliseconds() < end)
        state = compute(state, 100000);
    return state;
}

/* Computes this much. */
uint64_t vendor_beta(int rounds)
{
    return compute(1, rounds);
}

/* Waits for ever. */
void vendor_gamma(void)
{
    for (;;)
        pause();
}

/* Waits for this long. */
void vendor_delta(int milliseconds)
{
    struct timespec timeout = {.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1000000L};
    nanosleep(&timeout, NULL);
}
