#include "unwind/unwinder.h"

#include "base/text.h"
#include "symbols/jit_code.h"
#include "symbols/mapped_file.h"
#include "unwind/chain.h"

/* What a sample can hold, and how much of that its other fields may take from the copy. */
enum { LARGEST_COPY = 65528, SAMPLE_FIELDS_SIZE = 2048 };

struct process {
    uint32_t pid;
    struct tm_address_space *space; /* NULL once it is forgotten */
    uint32_t later_threads;         /* that are known to run, beside the first */
    bool has_first_thread_ended;
};

struct tm_unwinder {
    struct tm_pool *pool;
    struct tm_notes *notes;
    enum tm_unwind_machine machine;
    struct tm_unwind_files *files;
    struct tm_table processes;
    bool are_running;
    struct tm_thread_roots roots;
    tm_unwound_addresses addresses;
    uint64_t samples;
    uint64_t beyond_copy, without_file, without_rule; /* truncated samples, by their cause */
    size_t largest_copy;
    const struct tm_unwind_file *most_missed;
};

struct tm_unwinder *tm_unwinder_create(struct tm_pool *pool, enum tm_unwind_machine machine,
                                       const tm_strings *symbol_paths, struct tm_notes *notes)
{
    struct tm_unwinder *unwinder = TM_NEW(pool, struct tm_unwinder);
    *unwinder = (struct tm_unwinder){.pool = pool,
                                     .notes = notes,
                                     .machine = machine,
                                     .files = tm_unwind_files_create(pool, machine, symbol_paths, notes),
                                     .roots = tm_thread_roots_make(pool),
                                     .processes = tm_table_make(pool, sizeof(uint32_t), sizeof(struct process))};
    return unwinder;
}

void tm_unwinder_use_input(struct tm_unwinder *unwinder, struct tm_input *input, bool may_open_members)
{
    tm_unwind_files_use_input(unwinder->files, input, may_open_members);
}

void tm_unwinder_use_running_processes(struct tm_unwinder *unwinder)
{
    unwinder->are_running = true;
}

static struct tm_address_space *create_space(struct tm_unwinder *self, uint32_t pid,
                                             const struct tm_address_space *parent)
{
    struct tm_address_space *space = tm_address_space_create(self->pool, pid, parent);
    if (self->are_running)
        space->running = tm_running_process_open(space->pool, pid);
    return space;
}

static struct tm_address_space *space_of(struct tm_unwinder *self, uint32_t pid)
{
    struct process *process = tm_table_put(&self->processes, &pid);
    if (!process->space)
        process->space = create_space(self, pid, NULL);
    return process->space;
}

static bool is_assembly(const char *path)
{
    return tm_ends_with(path, ".dll") || tm_ends_with(path, ".dll (deleted)") || tm_ends_with(path, ".exe");
}

void tm_unwinder_map(struct tm_unwinder *unwinder, uint32_t pid, const struct tm_unwind_mapping *mapping)
{
    /* A stack that is executable would make every saved frame pointer look like a return address. */
    if (strcmp(mapping->path, "[stack]") == 0)
        return;
    struct tm_address_space *space = space_of(unwinder, pid);
    struct tm_code_range range = {
        .start = mapping->start, .end = mapping->start + mapping->size, .file_offset = mapping->file_offset};
    if (!tm_is_jit_memory(mapping->path))
        range.file = tm_unwind_file_of(unwinder->files, mapping);
    else if (space->running)
        range.is_in_code_file = tm_running_process_note_code(space->running, mapping->path);
    range.is_managed = !range.file || is_assembly(mapping->path);
    /* A runtime maps its jitdump only so that the recording names it. */
    if (!range.file || !tm_pid_of_jitdump(mapping->path)) {
        tm_address_space_map(space, range);
    } else if (!space->jitdump) {
        space->jitdump = range.file->path;
        space->jit_files = NULL;
    }
}

void tm_unwinder_forget(struct tm_unwinder *unwinder, uint32_t pid)
{
    struct process *process = tm_table_find(&unwinder->processes, &pid);
    if (process && process->space) {
        tm_pool_destroy(process->space->pool);
        *process = (struct process){.pid = pid};
    }
}

void tm_unwinder_exit(struct tm_unwinder *unwinder, uint32_t pid, uint32_t tid)
{
    struct process *process = tm_table_find(&unwinder->processes, &pid);
    if (!process || !process->space)
        return;
    if (tid == pid)
        process->has_first_thread_ended = true;
    else if (process->later_threads)
        process->later_threads--;
    if (process->has_first_thread_ended && !process->later_threads)
        tm_unwinder_forget(unwinder, pid);
}

void tm_unwinder_fork(struct tm_unwinder *unwinder, uint32_t parent, uint32_t child)
{
    if (parent == child) {
        struct process *process = tm_table_put(&unwinder->processes, &parent);
        process->later_threads++;
        return;
    }
    tm_unwinder_forget(unwinder, child);
    struct tm_address_space *space = create_space(unwinder, child, space_of(unwinder, parent));
    struct process *process = tm_table_put(&unwinder->processes, &child);
    process->space = space;
}

void tm_unwinder_add_method(struct tm_unwinder *unwinder, uint32_t pid, uint64_t start, uint64_t size,
                            struct tm_span first_bytes)
{
    tm_address_space_add_method(space_of(unwinder, pid), start, size, TM_TIER_UNOPTIMIZED, first_bytes);
}

void tm_unwinder_add_running_method(struct tm_unwinder *unwinder, uint32_t pid, uint64_t start, uint64_t size,
                                    enum tm_method_tier tier)
{
    tm_address_space_add_method(space_of(unwinder, pid), start, size, tier, (struct tm_span){0});
}

static void count_sample(struct tm_unwinder *self, const struct tm_walk *walk, enum tm_table_step last_step)
{
    self->samples++;
    self->largest_copy = TM_MAX(self->largest_copy, walk->stack.bytes.size);
    if (walk->missing_file) {
        self->without_file++;
        walk->missing_file->misses++;
        if (!self->most_missed || walk->missing_file->misses > self->most_missed->misses)
            self->most_missed = walk->missing_file;
    } else if (last_step == TM_STEP_BEYOND_COPY) {
        self->beyond_copy++;
    } else if (last_step != TM_STEP_OUTERMOST || walk->has_gap) {
        self->without_rule++;
    }
}

struct tm_unwound_stack tm_unwind(struct tm_unwinder *unwinder, const struct tm_unwind_sample *sample)
{
    struct tm_walk walk = {.machine = unwinder->machine, .files = unwinder->files};
    if (!tm_walk_start(&walk, sample))
        return (struct tm_unwound_stack){.is_truncated = true};
    walk.space = space_of(unwinder, sample->pid);
    /* All frames but the innermost two have their addresses in the copy, so more than that is a circle. */
    size_t most_frames = walk.stack.bytes.size / TM_WORD + 2;
    enum tm_table_step step = TM_STEP_CALLER;
    unwinder->addresses.count = 0;
    while (step == TM_STEP_CALLER && unwinder->addresses.count < most_frames) {
        TM_PUSH(unwinder->pool, &unwinder->addresses, walk.frame.pc);
        step = tm_walk_step(&walk);
    }
    if (step == TM_STEP_OUTERMOST && !walk.has_gap)
        tm_thread_roots_learn(&unwinder->roots, &unwinder->addresses);
    if (step == TM_STEP_BEYOND_COPY)
        step = tm_continue_by_chain(&walk, sample->chain, &unwinder->roots, &unwinder->addresses);
    count_sample(unwinder, &walk, step);
    return (struct tm_unwound_stack){.addresses = unwinder->addresses.at,
                                     .count = unwinder->addresses.count,
                                     .is_truncated = step != TM_STEP_OUTERMOST || walk.has_gap};
}

static unsigned percent_of_samples(const struct tm_unwinder *self, uint64_t count)
{
    return self->samples ? (unsigned)(count * 100 / self->samples) : 0;
}

void tm_unwinder_warn(const struct tm_unwinder *unwinder)
{
    size_t earlier_warnings = unwinder->notes->lines.count;
    unsigned without_file = percent_of_samples(unwinder, unwinder->without_file);
    if (without_file >= TM_NOTABLE_PERCENT)
        tm_warn(unwinder->notes,
                "%u%% of stacks may lack callers, since the recorded build of %s was not found or has no unwind "
                "tables; give --symbols a folder with the recorded programs and libraries",
                without_file, tm_from_utf8(unwinder->pool, tm_span_of(tm_base_name(unwinder->most_missed->path))));
    unsigned beyond_copy = percent_of_samples(unwinder, unwinder->beyond_copy);
    if (beyond_copy >= TM_NOTABLE_PERCENT && unwinder->largest_copy < LARGEST_COPY - SAMPLE_FIELDS_SIZE)
        tm_warn(unwinder->notes,
                "%u%% of stacks are deeper than the %zu bytes that were copied, and lack their outer callers; record "
                "with `--call-graph dwarf,%d`",
                beyond_copy, unwinder->largest_copy, LARGEST_COPY);
    unsigned without_rule = percent_of_samples(unwinder, unwinder->without_rule);
    if (without_rule >= TM_NOTABLE_PERCENT)
        tm_warn(unwinder->notes,
                "%u%% of stacks pass through code that has no unwind tables, so they may lack callers and count as "
                "truncated; if the program keeps frame pointers, as node does, record with `-g` instead",
                without_rule);
    if (unwinder->notes->lines.count > earlier_warnings)
        unwinder->notes->explains_truncation = true;
}
