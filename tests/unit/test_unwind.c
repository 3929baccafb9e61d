/* The unwinder on this program's own stack, against glibc's backtrace, and on stacks that are laid out by hand. */
#include <execinfo.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/text.h"
#include "support.h"
#include "unwind/unwinder.h"

enum { PID = 0x7FFFFF00, WORDS = 64, CODE = 0x100000, NATIVE = 0x900000, STACK = 0x7000000 };
enum { X86_64_BP_SP_IP = 0x1C0 };

static struct tm_unwinder *create(struct tm_pool *pool, enum tm_unwind_machine machine)
{
    struct tm_notes *notes = TM_NEW(pool, struct tm_notes);
    notes->pool = pool;
    struct tm_unwinder *unwinder = tm_unwinder_create(pool, machine, NULL, notes);
    tm_unwinder_map(unwinder, PID, &(struct tm_unwind_mapping){CODE, CODE, .path = "/memfd:doublemapper (deleted)"});
    tm_unwinder_map(unwinder, PID, &(struct tm_unwind_mapping){NATIVE, CODE, .path = "/nowhere/libgone.so"});
    return unwinder;
}

static uint64_t slot(size_t index)
{
    return STACK + 8 * index;
}

static struct tm_unwound_stack unwind_x86_64(struct tm_unwinder *unwinder, uint32_t pid, uint64_t ip, size_t sp,
                                             uint64_t bp, const uint64_t *words)
{
    uint64_t registers[] = {bp, slot(sp), ip};
    struct tm_unwind_sample sample = {.pid = pid,
                                      .register_mask = X86_64_BP_SP_IP,
                                      .registers = {(const uint8_t *)registers, sizeof registers},
                                      .stack = {(const uint8_t *)(words + sp), 8 * (WORDS - sp)}};
    return tm_unwind(unwinder, &sample);
}

#define ASSERT_STACK(unwound, ...) \
    do { \
        struct tm_unwound_stack stack_ = unwound; \
        const uint64_t expected_[] = {__VA_ARGS__}; \
        assert_int_equal(stack_.count, TM_COUNT(expected_)); \
        assert_memory_equal(stack_.addresses, expected_, sizeof expected_); \
    } while (0)

#define ADD_METHOD(unwinder, start, code) \
    tm_unwinder_add_method(unwinder, PID, start, 0x80, (struct tm_span){(const uint8_t *)(code), sizeof(code) - 1})

POOL_TEST(a_frameless_leaf_keeps_its_caller)
{
    uint64_t words[WORDS] = {[1] = CODE + 0x110, [5] = CODE + 0x210};
    ASSERT_STACK(unwind_x86_64(create(pool, TM_UNWIND_X86_64), PID, CODE + 4, 1, slot(4), words), CODE + 4,
                 CODE + 0x110, CODE + 0x210);
}

POOL_TEST(a_stale_return_address_among_locals_is_no_frame)
{
    uint64_t words[WORDS] = {[1] = CODE + 0x110, [5] = CODE + 0x210};
    ASSERT_STACK(unwind_x86_64(create(pool, TM_UNWIND_X86_64), PID, CODE + 4, 0, slot(4), words), CODE + 4,
                 CODE + 0x210);
}

POOL_TEST(a_known_frameless_method_keeps_its_caller_anywhere)
{
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    ADD_METHOD(unwinder, CODE + 0x100, "\x53\x48\x83\xEC\x10\x90"); /* push rbx; sub rsp, 16 */
    uint64_t words[WORDS] = {slot(8), CODE + 0x110, [3] = CODE + 0x990, [5] = CODE + 0x210, [9] = CODE + 0x310};
    ASSERT_STACK(unwind_x86_64(unwinder, PID, CODE + 4, 0, slot(0), words), CODE + 4, CODE + 0x110, CODE + 0x210,
                 CODE + 0x310);
}

POOL_TEST(a_replaced_method_appears_once_under_its_caller)
{
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    ADD_METHOD(unwinder, CODE, "\x48\x8B\x45\x00\x50");
    uint64_t words[WORDS] = {slot(10), CODE + 0x110, [6] = slot(10), CODE + 0x210, [11] = CODE + 0x310};
    ASSERT_STACK(unwind_x86_64(unwinder, PID, CODE + 16, 0, slot(0), words), CODE + 16, CODE + 0x210, CODE + 0x310);
}

POOL_TEST(the_managed_caller_of_code_without_tables_is_found)
{
    uint64_t words[WORDS] = {[1] = CODE + 0x990, [9] = CODE + 0x110, [12] = slot(10),
                             CODE + 0x112,       slot(20),           [21] = CODE + 0x210};
    struct tm_unwound_stack stack = unwind_x86_64(create(pool, TM_UNWIND_X86_64), PID, NATIVE + 4, 0, 42, words);
    ASSERT_STACK(stack, NATIVE + 4, CODE + 0x110, CODE + 0x210);
    assert_true(stack.is_truncated);
}

POOL_TEST(a_fork_inherits_mappings_and_an_exec_drops_them)
{
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    uint64_t words[WORDS] = {[1] = CODE + 0x110};
    tm_unwinder_fork(unwinder, PID, PID + 1);
    tm_unwinder_forget(unwinder, PID);
    ASSERT_STACK(unwind_x86_64(unwinder, PID + 1, CODE + 4, 0, slot(0), words), CODE + 4, CODE + 0x110);
    ASSERT_STACK(unwind_x86_64(unwinder, PID, CODE + 4, 0, slot(0), words), CODE + 4);
}

POOL_TEST(a_process_is_forgotten_with_its_last_thread)
{
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    uint64_t words[WORDS] = {[1] = CODE + 0x110};
    tm_unwinder_fork(unwinder, PID, PID);
    tm_unwinder_exit(unwinder, PID, PID);
    ASSERT_STACK(unwind_x86_64(unwinder, PID, CODE + 4, 0, slot(0), words), CODE + 4, CODE + 0x110);
    tm_unwinder_exit(unwinder, PID, PID + 1);
    ASSERT_STACK(unwind_x86_64(unwinder, PID, CODE + 4, 0, slot(0), words), CODE + 4);
}

POOL_TEST(a_mapping_leaves_what_sticks_out_on_either_side)
{
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    for (uint64_t start = CODE + 0x8000; start > CODE + 0x200; start -= 0x10)
        tm_unwinder_map(unwinder, PID, &(struct tm_unwind_mapping){start, 0x18, .path = "/nowhere/libgone.so"});
    uint64_t words[WORDS] = {[1] = CODE + 0x9000, [5] = CODE + 0x110};
    ASSERT_STACK(unwind_x86_64(unwinder, PID, CODE + 4, 1, slot(4), words), CODE + 4, CODE + 0x9000, CODE + 0x110);
}

POOL_TEST(only_an_optimized_method_of_unknown_bytes_may_lack_a_frame)
{
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    uint64_t words[WORDS] = {slot(8), CODE + 0x110, [3] = CODE + 0x210, [9] = CODE + 0x310};
    tm_unwinder_add_running_method(unwinder, PID, CODE, 0x80, TM_TIER_UNOPTIMIZED);
    tm_unwinder_add_running_method(unwinder, PID, CODE + 0x100, 0x80, TM_TIER_OPTIMIZED);
    tm_unwinder_add_running_method(unwinder, PID, CODE + 0x200, 0x80, TM_TIER_UNOPTIMIZED);
    ASSERT_STACK(unwind_x86_64(unwinder, PID, CODE + 4, 0, slot(0), words), CODE + 4, CODE + 0x110, CODE + 0x210,
                 CODE + 0x310);
    tm_unwinder_add_running_method(unwinder, PID, CODE + 0x100, 0x80, TM_TIER_UNOPTIMIZED);
    ASSERT_STACK(unwind_x86_64(unwinder, PID, CODE + 4, 0, slot(0), words), CODE + 4, CODE + 0x110, CODE + 0x310);
}

POOL_TEST(a_stub_that_has_saved_a_register_keeps_its_caller)
{
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    ADD_METHOD(unwinder, CODE + 0x100, "\x55\x48\x8B\xEC");
    uint64_t words[WORDS] = {42, CODE + 0x110, [5] = CODE + 0x210};
    ASSERT_STACK(unwind_x86_64(unwinder, PID, CODE + 4, 0, slot(4), words), CODE + 4, CODE + 0x110, CODE + 0x210);
}

POOL_TEST(the_kernels_chain_continues_a_stack_beyond_the_copy)
{
    uint64_t words[WORDS] = {slot(4), CODE + 0x110, [4] = slot(WORDS + 8), CODE + 0x210};
    uint64_t registers[] = {slot(0), slot(0), CODE + 4};
    uint64_t chain[] = {PERF_CONTEXT_KERNEL,
                        UINT64_C(0xFFFFFFFF81000000),
                        PERF_CONTEXT_USER,
                        CODE + 4,
                        CODE + 0x110,
                        CODE + 0x210,
                        CODE + 0x310,
                        CODE + 0x410,
                        42};
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    ADD_METHOD(unwinder, CODE, "\x55\x48\x8B\xEC");
    struct tm_unwind_sample sample = {.pid = PID,
                                      .register_mask = X86_64_BP_SP_IP,
                                      .registers = {(const uint8_t *)registers, sizeof registers},
                                      .stack = {(const uint8_t *)words, sizeof words},
                                      .chain = {(const uint8_t *)chain, sizeof chain}};
    ASSERT_STACK(tm_unwind(unwinder, &sample), CODE + 4, CODE + 0x110, CODE + 0x210, CODE + 0x310, CODE + 0x410);
    assert_true(tm_unwind(unwinder, &sample).is_truncated);
}

POOL_TEST(the_code_of_a_running_process_is_read_from_its_memory_file)
{
    static const char method[] = "\x53\x48\x83\xEC\x10\x90"  /* push rbx; sub rsp, 16; nop */
                                 "\x48\x83\xC4\x10\x5B\xC3"; /* add rsp, 16; pop rbx; ret */
    int code = memfd_create("doublemapper", MFD_CLOEXEC);
    assert_int_equal(pwrite(code, method, sizeof method, 0x1000), sizeof method);
    uint32_t pid = (uint32_t)getpid();
    struct tm_notes notes = {.pool = pool};
    struct tm_unwinder *unwinder = tm_unwinder_create(pool, TM_UNWIND_X86_64, NULL, &notes);
    tm_unwinder_use_running_processes(unwinder);
    tm_unwinder_add_running_method(unwinder, pid, CODE, sizeof method, TM_TIER_OPTIMIZED);
    tm_unwinder_map(unwinder, pid, &(struct tm_unwind_mapping){CODE, CODE, 0x1000, "/memfd:doublemapper (deleted)"});
    close(code);
    uint64_t words[WORDS] = {[1] = CODE + 0x990, [3] = CODE + 0x110, [5] = CODE + 0x990, [9] = CODE + 0x210};
    ASSERT_STACK(unwind_x86_64(unwinder, pid, CODE + 5, 0, slot(8), words), CODE + 5, CODE + 0x110, CODE + 0x210);
    ASSERT_STACK(unwind_x86_64(unwinder, pid, CODE + 10, 2, slot(8), words), CODE + 10, CODE + 0x110, CODE + 0x210);
}

/* The map says that the innermost method replaced another. `first` is the address of the first method that it lists. */
static struct tm_unwound_stack unwind_with_map(struct tm_pool *pool, uint64_t first)
{
    char folder[] = "/tmp/tracemill-unwind-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *path = tm_format(pool, "%s/perf-7.map", folder);
    FILE *map = fopen(path, "w");
    assert_non_null(map);
    fprintf(map, "%llx 10 void [a] A::First()[QuickJitted]\n%x 80 void [a] A::Loop()[OptimizedTier1OSR]\n",
            (unsigned long long)first, (unsigned)CODE);
    fclose(map);
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    tm_unwinder_map(unwinder, PID, &(struct tm_unwind_mapping){.path = tm_format(pool, "%s/jit-7.dump", folder)});
    uint64_t words[WORDS] = {slot(10), CODE + 0x110, [6] = slot(10), CODE + 0x210};
    struct tm_unwound_stack stack = unwind_x86_64(unwinder, PID, CODE + 16, 0, slot(0), words);
    unlink(path);
    rmdir(folder);
    return stack;
}

POOL_TEST(the_map_of_another_process_is_not_believed)
{
    ASSERT_STACK(unwind_with_map(pool, CODE + 0x800), CODE + 16, CODE + 0x210);
    ASSERT_STACK(unwind_with_map(pool, STACK), CODE + 16, CODE + 0x110);
}

POOL_TEST(an_arm64_stub_returns_through_a_signed_link_register)
{
    uint64_t words[WORDS] = {[5] = CODE + 0x210};
    uint64_t registers[33] = {[29] = slot(4), UINT64_C(0x2A) << 48 | (CODE + 0x80000), slot(0), CODE + 4};
    struct tm_unwind_sample sample = {.pid = PID,
                                      .register_mask = tm_unwind_register_mask(TM_UNWIND_ARM64),
                                      .registers = {(const uint8_t *)registers, sizeof registers},
                                      .stack = {(const uint8_t *)words, sizeof words}};
    ASSERT_STACK(tm_unwind(create(pool, TM_UNWIND_ARM64), &sample), CODE + 4, CODE + 0x80000, CODE + 0x210);
}

/* Maps this process's files, and gives the mapping of the test's own code. */
static struct tm_unwind_mapping map_self(struct tm_pool *pool, struct tm_unwinder *unwinder)
{
    struct tm_unwind_mapping own = {0};
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *rest, *path = strchr(line, '/');
        struct stat status;
        line[strcspn(line, "\n")] = 0;
        if (!path || !strstr(line, " r-xp ") || stat(path, &status) != 0)
            continue;
        struct tm_unwind_mapping mapping = {
            .start = strtoull(line, &rest, 16), .path = tm_copy_string(pool, path), .inode = status.st_ino};
        mapping.size = strtoull(rest + 1, &rest, 16) - mapping.start;
        mapping.file_offset = strtoull(rest + strlen(" r-xp "), NULL, 16);
        tm_unwinder_map(unwinder, PID, &mapping);
        if ((uintptr_t)map_self - mapping.start < mapping.size)
            own = mapping;
    }
    fclose(maps);
    return own;
}

static uint64_t random_word(uint64_t *seed, const struct tm_unwind_mapping *own)
{
    const uint64_t choices[] = {slot(random_below(seed, WORDS + 4)),
                                CODE + random_below(seed, 0x400),
                                own->start + random_below(seed, own->size),
                                NATIVE + 8,
                                random_below(seed, UINT64_MAX),
                                UINT64_MAX - random_below(seed, 32)};
    return choices[random_below(seed, TM_COUNT(choices))];
}

POOL_TEST(any_registers_and_bytes_give_a_bounded_stack)
{
    uint64_t seed = 1;
    for (enum tm_unwind_machine machine = TM_UNWIND_X86_64; machine <= TM_UNWIND_ARM64; machine++) {
        struct tm_unwinder *unwinder = create(pool, machine);
        struct tm_unwind_mapping own = map_self(pool, unwinder);
        ADD_METHOD(unwinder, CODE, "\x48\x8B\x45\x00\x50");
        ADD_METHOD(unwinder, CODE + 0x100, "\x48\x81\xEC\xFF\xFF\xFF\xFF");
        for (int round = 0; round < 20000; round++) {
            uint64_t registers[33], words[WORDS];
            for (size_t i = 0; i < TM_COUNT(registers); i++)
                registers[i] = random_word(&seed, &own);
            for (size_t i = 0; i < WORDS; i++)
                words[i] = random_word(&seed, &own);
            size_t size = random_below(&seed, sizeof words + 1);
            struct tm_unwind_sample sample = {.pid = PID,
                                              .register_mask = round % 8 ? tm_unwind_register_mask(machine)
                                                                         : random_below(&seed, UINT64_MAX),
                                              .registers = {(const uint8_t *)registers, sizeof registers},
                                              .stack = {(const uint8_t *)words + sizeof words - size, size}};
            assert_true(tm_unwind(unwinder, &sample).count <= size / 8 + 2);
        }
    }
}

#ifdef __x86_64__
static struct {
    uint64_t registers[4]; /* bx, bp, sp and ip */
    uint8_t stack[1 << 16];
    ssize_t stack_size;
    void *callers[WORDS];
    int caller_count;
} captured;

static void capture(int signal)
{
    ucontext_t context;
    getcontext(&context);
    const int order[] = {REG_RBX, REG_RBP, REG_RSP, REG_RIP};
    for (size_t i = 0; i < TM_COUNT(order); i++)
        captured.registers[i] = (uint64_t)context.uc_mcontext.gregs[order[i]];
    int memory = open("/proc/self/mem", O_RDONLY);
    captured.stack_size = pread(memory, captured.stack, sizeof captured.stack, context.uc_mcontext.gregs[REG_RSP]);
    close(memory);
    captured.caller_count = backtrace(captured.callers, WORDS);
}

static struct tm_unwound_stack unwind_captured(struct tm_unwinder *unwinder, size_t stack_size)
{
    struct tm_unwind_sample sample = {.pid = PID,
                                      .register_mask = X86_64_BP_SP_IP | 2,
                                      .registers = {(const uint8_t *)captured.registers, sizeof captured.registers},
                                      .stack = {captured.stack, stack_size}};
    return tm_unwind(unwinder, &sample);
}

POOL_TEST(the_stack_of_a_signal_handler_is_what_glibc_finds)
{
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    struct tm_unwind_mapping own = map_self(pool, unwinder);
    /* The first call loads a library, which a signal handler must not do. */
    backtrace(captured.callers, WORDS);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = capture}, NULL);
    raise(SIGUSR1);
    assert_true(captured.stack_size > 0);
    struct tm_unwound_stack stack = unwind_captured(unwinder, (size_t)captured.stack_size);
    assert_false(stack.is_truncated);
    size_t callers = stack.count - 1; /* A sanitizer adds a frame of its own below them. */
    assert_in_range(callers, captured.caller_count - 2, captured.caller_count - 1);
    assert_memory_equal(stack.addresses + 1, captured.callers + captured.caller_count - callers, 8 * callers);

    assert_true(unwind_captured(unwinder, 256).is_truncated);
    own.inode++;
    tm_unwinder_map(unwinder, PID, &own);
    assert_true(unwind_captured(unwinder, (size_t)captured.stack_size).is_truncated);
    own.inode--;
    own.build_id = tm_span_of("of another build");
    tm_unwinder_map(unwinder, PID, &own);
    assert_true(unwind_captured(unwinder, (size_t)captured.stack_size).is_truncated);
}

/* Never run. As in OpenSSL's SHA-512, its rule is that the return address is where the word at rsp - 8 points. */
extern const char moving_frame[];
__asm__(".pushsection .text\nmoving_frame:\n.cfi_startproc\n.cfi_escape 0x0F, 5, 0x77, 0x78, 0x06, 0x23, 8\n"
        "nop\n.cfi_endproc\n.popsection");

POOL_TEST(a_rule_that_reads_below_the_stack_pointer_is_followed)
{
    struct tm_unwinder *unwinder = create(pool, TM_UNWIND_X86_64);
    map_self(pool, unwinder);
    uint64_t words[WORDS] = {[4] = slot(11), [7] = CODE + 0x990, [11] = CODE + 0x110, [21] = CODE + 0x210};
    ASSERT_STACK(unwind_x86_64(unwinder, PID, (uintptr_t)moving_frame, 0, slot(20), words), (uintptr_t)moving_frame,
                 CODE + 0x110, CODE + 0x210);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frameless_leaf_keeps_its_caller),
        cmocka_unit_test(a_stale_return_address_among_locals_is_no_frame),
        cmocka_unit_test(a_known_frameless_method_keeps_its_caller_anywhere),
        cmocka_unit_test(a_replaced_method_appears_once_under_its_caller),
        cmocka_unit_test(the_managed_caller_of_code_without_tables_is_found),
        cmocka_unit_test(a_fork_inherits_mappings_and_an_exec_drops_them),
        cmocka_unit_test(a_process_is_forgotten_with_its_last_thread),
        cmocka_unit_test(a_mapping_leaves_what_sticks_out_on_either_side),
        cmocka_unit_test(only_an_optimized_method_of_unknown_bytes_may_lack_a_frame),
        cmocka_unit_test(a_stub_that_has_saved_a_register_keeps_its_caller),
        cmocka_unit_test(the_kernels_chain_continues_a_stack_beyond_the_copy),
        cmocka_unit_test(the_code_of_a_running_process_is_read_from_its_memory_file),
        cmocka_unit_test(the_map_of_another_process_is_not_believed),
        cmocka_unit_test(an_arm64_stub_returns_through_a_signed_link_register),
        cmocka_unit_test(any_registers_and_bytes_give_a_bounded_stack),
#ifdef __x86_64__
        cmocka_unit_test(the_stack_of_a_signal_handler_is_what_glibc_finds),
        cmocka_unit_test(a_rule_that_reads_below_the_stack_pointer_is_followed),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
