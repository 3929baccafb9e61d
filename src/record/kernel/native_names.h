/* native_names.h: writes the mappings and the native and kernel functions that samples hit, each when it is first hit,
 * so that the trace can be read without the process's files. */
#pragma once

#include "record/file/writer.h"
#include "unwind/unwinder.h"

/* Addresses from here up are the kernel's. */
#define TM_KERNEL_START (UINT64_C(0xff) << 56)

/* Frames that stand for processor time without samples. */
enum tm_stand_in { TM_STAND_IN_KERNEL, TM_STAND_IN_UNSAMPLED, TM_STAND_INS };

struct tm_native_names;

struct tm_native_names *tm_native_names_create(struct tm_pool *pool, uint32_t pid, struct tm_trace_writer *writer);
/* The mapping hides whatever it overlaps. */
void tm_native_names_map(struct tm_native_names *names, const struct tm_unwind_mapping *mapping);
/* Forgets the mappings, as at an exec. */
void tm_native_names_forget(struct tm_native_names *names);
/* Call it before the sample is written. */
void tm_native_names_cover(struct tm_native_names *names, const struct tm_recorded_sample *sample);
/* An address that has the frame's name, and at which no code is. */
uint64_t tm_native_names_stand_in(struct tm_native_names *names, enum tm_stand_in frame);
