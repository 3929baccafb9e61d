/* The unwinder on this program's own stack, against glibc's backtrace, and on stacks that are laid out by hand. */
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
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
        cmocka_unit_test(an_arm64_stub_returns_through_a_signed_link_register),
        cmocka_unit_test(any_registers_and_bytes_give_a_bounded_stack),
#ifdef __x86_64__
        cmocka_unit_test(the_stack_of_a_signal_handler_is_what_glibc_finds),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
