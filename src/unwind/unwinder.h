/* unwinder.h: from a thread's registers and a copy of the top of its stack to the addresses of its callers.
 *
 * Native code is unwound by the tables of its file, and managed code by frame pointers. Tell the unwinder of mappings,
 * forks, execs and samples in the order in which they happened. Everything that it is given may be anything. It belongs
 * to one thread, and lives as long as its pool. */
#pragma once

#include "base/cursor.h"
#include "base/notes.h"

enum tm_unwind_machine { TM_UNWIND_X86_64, TM_UNWIND_ARM64 };

/* An executable mapping. Its file is used only if it has the build id or, where there is none, the inode. */
struct tm_unwind_mapping {
    uint64_t start, size, file_offset;
    const char *path;                 /* as the kernel gives it; it is copied */
    struct tm_span build_id;          /* empty if unknown; it is copied */
    uint64_t inode, inode_generation; /* 0 if unknown */
};

/* The parts of a kernel sample that PERF_SAMPLE_REGS_USER and PERF_SAMPLE_STACK_USER add, for a 64-bit process. */
struct tm_unwind_sample {
    uint32_t pid;
    uint64_t register_mask;   /* the event's sample_regs_user */
    struct tm_span registers; /* eight bytes for each bit of the mask */
    struct tm_span stack;     /* from the stack pointer up: only the bytes that the kernel filled (dyn_size) */
    struct tm_span chain;     /* PERF_SAMPLE_CALLCHAIN's addresses, or none. They continue a stack beyond the copy. */
};

/* It holds until the next call of tm_unwind. */
struct tm_unwound_stack {
    const uint64_t *addresses; /* the instruction pointer, then return addresses, outermost last */
    size_t count;              /* 0 if the sample lacks the instruction or stack pointer */
    bool is_truncated;         /* It does not reach the start of the thread, or frames are missing within it. */
};

struct tm_input;
struct tm_unwinder;

/* Files are looked for at their recorded paths, in perf's cache, and in those of `symbol_paths` that are on this
 * machine. `symbol_paths` may be NULL. */
struct tm_unwinder *tm_unwinder_create(struct tm_pool *pool, enum tm_unwind_machine machine,
                                       const tm_strings *symbol_paths, struct tm_notes *notes);
/* Has files looked for beside `input` too and, with `may_open_members`, in its archives. That is safe only if the
 * recording is read from a seekable source. */
void tm_unwinder_use_input(struct tm_unwinder *unwinder, struct tm_input *input, bool may_open_members);
/* For a recorder, before the first mapping. The processes are running, under the ids that this one sees. Their files
 * are opened through /proc/PID/root, their compiled code is read from themselves, and no jitdump or perf map is. */
void tm_unwinder_use_running_processes(struct tm_unwinder *unwinder);
/* The sample_regs_user that a recorder should ask for. */
uint64_t tm_unwind_register_mask(enum tm_unwind_machine machine);

/* The mapping replaces whatever it overlaps. */
void tm_unwinder_map(struct tm_unwinder *unwinder, uint32_t pid, const struct tm_unwind_mapping *mapping);
/* `child` starts with the mappings of `parent`. The two are equal for a new thread. */
void tm_unwinder_fork(struct tm_unwinder *unwinder, uint32_t parent, uint32_t child);
/* A thread has ended. With the last one, the process is forgotten. */
void tm_unwinder_exit(struct tm_unwinder *unwinder, uint32_t pid, uint32_t tid);
/* Forgets the code of a process, as at an exec. */
void tm_unwinder_forget(struct tm_unwinder *unwinder, uint32_t pid);

enum { TM_PROLOGUE_SIZE = 32 };
/* Tells of a managed method or stub, with its first TM_PROLOGUE_SIZE bytes, or all if it is shorter. That says exactly
 * where a method without a frame keeps its return address. Otherwise it is inferred.
 * The unwinder reads the jitdump and the perf map of a process by itself. */
void tm_unwinder_add_method(struct tm_unwinder *unwinder, uint32_t pid, uint64_t start, uint64_t size,
                            struct tm_span first_bytes);
enum tm_method_tier { TM_TIER_UNOPTIMIZED, TM_TIER_REPLACEMENT /* on the stack: OSR */, TM_TIER_OPTIMIZED };
/* Tells of a method of a running process, whose bytes are read when they are needed. It may come before the mapping,
 * and again. Precompiled methods need be told only for a program that is one file. */
void tm_unwinder_add_running_method(struct tm_unwinder *unwinder, uint32_t pid, uint64_t start, uint64_t size,
                                    enum tm_method_tier tier);

struct tm_unwound_stack tm_unwind(struct tm_unwinder *unwinder, const struct tm_unwind_sample *sample);
/* Call it after the last sample. If a notable share of stacks was truncated, it says why and what would help. */
void tm_unwinder_warn(const struct tm_unwinder *unwinder);
