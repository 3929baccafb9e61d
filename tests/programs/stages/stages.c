/* A C program for perf to record. Usage: stages MILLISECONDS [MODE]. It prints the processor time of each stage.
 *   (none)  One thread splits its time 60/30/10 between parse, layout and paint.
 *   family  A second thread runs paint, a forked child runs layout, and the first thread parses and sleeps in turns.
 *   tree    Walks 256 different stacks. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

enum { ROUNDS = 10, TREE_DEPTH = 8 };

static _Thread_local volatile uint64_t sink;

static double thread_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

FRAME static void mix(void)
{
    for (uint64_t i = 0; i < 100000; i++)
        sink = sink * 6364136223846793005U + i;
}

/* Returns the time that it really took. */
FRAME static double burn(double milliseconds)
{
    double start = thread_milliseconds();
    while (thread_milliseconds() < start + milliseconds)
        mix();
    return thread_milliseconds() - start;
}

static double parse_time, layout_time, paint_time;

FRAME static void parse(double milliseconds)
{
    parse_time += burn(milliseconds);
}

FRAME static void layout(double milliseconds)
{
    layout_time += burn(milliseconds);
}

FRAME static void paint(double milliseconds)
{
    paint_time += burn(milliseconds);
}

FRAME static void run_stages(double milliseconds)
{
    for (int round = 0; round < ROUNDS; round++) {
        parse(0.6 * milliseconds / ROUNDS);
        layout(0.3 * milliseconds / ROUNDS);
        paint(0.1 * milliseconds / ROUNDS);
    }
    printf("parse=%.1f\nlayout=%.1f\npaint=%.1f\n", parse_time, layout_time, paint_time);
}

FRAME static void *painter(void *milliseconds)
{
    pthread_setname_np(pthread_self(), "the painter");
    paint(0.1 * *(double *)milliseconds);
    return NULL;
}

FRAME static void rest(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

FRAME static void run_family(double milliseconds)
{
    if (fork() == 0) {
        layout(0.3 * milliseconds);
        printf("layout=%.1f\n", layout_time);
        return;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, painter, &milliseconds);
    for (int round = 0; round < ROUNDS; round++) {
        parse(0.6 * milliseconds / ROUNDS);
        rest();
    }
    pthread_join(thread, NULL);
    wait(NULL);
    printf("parse=%.1f\npaint=%.1f\n", parse_time, paint_time);
}

static void descend(unsigned path, int depth);

FRAME static void go_left(unsigned path, int depth)
{
    descend(path, depth);
}

FRAME static void go_right(unsigned path, int depth)
{
    descend(path, depth);
}

FRAME static void descend(unsigned path, int depth)
{
    if (!depth)
        mix();
    else if (path & 1)
        go_left(path >> 1, depth - 1);
    else
        go_right(path >> 1, depth - 1);
}

FRAME static void run_tree(double milliseconds)
{
    for (unsigned path = 0; thread_milliseconds() < milliseconds; path++)
        descend(path, TREE_DEPTH);
}

int main(int count, char **arguments)
{
    double milliseconds = count > 1 ? strtod(arguments[1], NULL) : 1000;
    const char *mode = count > 2 ? arguments[2] : "";
    if (strcmp(mode, "family") == 0)
        run_family(milliseconds);
    else if (strcmp(mode, "tree") == 0)
        run_tree(milliseconds);
    else
        run_stages(milliseconds);
    return 0;
}
