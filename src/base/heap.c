#include "base/heap.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* More than the heap has at first, so asking for it grows the heap. It and all up to the next huge page are in
     * small pages, which spares a tiny job the clearing of a huge one. */
    SMALL_PAGES_BYTES = 192 << 10,
    HUGE_PAGES_BYTES = 192 << 20,
    LARGEST_HEAP_BLOCK = 32 << 20,
    USUAL_PAD = 128 << 10,
};

/* Faulting memory in by small pages takes a fifth of a conversion. So the heap is grown once, without being touched,
 * and the kernel is asked to back it with huge pages. What is freed stays in it, to be used again. */
void tm_prepare_heap(void)
{
    mallopt(M_ARENA_MAX, 1); /* an arena for each thread would lie outside it */
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * HUGE_PAGES_BYTES);
    mallopt(M_TOP_PAD, HUGE_PAGES_BYTES);
    char *start = sbrk(0);
    void *volatile block = malloc(SMALL_PAGES_BYTES);
    free(block);
    mallopt(M_TOP_PAD, USUAL_PAD);
    char *end = sbrk(0);
    if (end - start >= HUGE_PAGES_BYTES)
        madvise(end - HUGE_PAGES_BYTES, HUGE_PAGES_BYTES, MADV_HUGEPAGE);
}
