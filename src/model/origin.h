/* origin.h: the kinds of evidence that a pass adds up. */
#pragma once

/* What a total counts. A profile is made from one or more of these. */
enum tm_origin {
    TM_FROM_NOTHING,
    TM_FROM_THREAD_SAMPLES,
    TM_FROM_PAUSES, /* of the GC, in a process that has thread samples */
    TM_FROM_CPU_SAMPLES,
    TM_FROM_PAUSED_CPU_SAMPLES, /* the part of their time that fell in a pause of the GC */
    TM_FROM_SWITCHES,
    TM_FROM_TICKS,
    TM_FROM_RANDOM_SAMPLES,
    TM_FROM_OBJECT_SAMPLES,
    TM_FROM_PROFILER,
    TM_FROM_NATIVE_HEAP,
    TM_FROM_LIVE_TICKS, /* the five above again, for what is still alive */
    TM_FROM_LIVE_RANDOM_SAMPLES,
    TM_FROM_LIVE_OBJECT_SAMPLES,
    TM_FROM_LIVE_PROFILER,
    TM_FROM_LIVE_NATIVE_HEAP,
    TM_FROM_SNAPSHOT, /* a native one; the key's leaf is 0, and its flags have the snapshot's index */
    TM_FROM_CONTENTION,
    TM_FROM_LOCK_HOLDERS, /* the same waits, at the place of the holder */
    TM_FROM_HELD_WAITS,   /* and at that of the waiter, divided by holder */
    TM_FROM_WAITS,
    TM_FROM_THROWS,
    TM_FROM_INDUCED_GC,
    TM_FROM_LARGE_OBJECT_GC,
    TM_FROM_PINNED_OBJECT_GC,
    TM_FROM_EVENTS, /* plus the index of the pattern */
};
