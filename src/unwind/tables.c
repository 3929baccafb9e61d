/* tables.c: libdw finds the rules, and we apply them. libdwfl would do both, but it needs dlopen, and so cannot be
 * linked statically. A rule is kept once it is found, since libdw runs a function's whole program to find it. */
#include "unwind/tables.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/table.h"
#include "unwind/expression.h"

enum {
    MOST_RULES_KEPT = 1 << 15,
    LONGEST_EXPRESSION = 32,
    ENTRY_CODE_SIZE = 128, /* of _start, which has no rule in the dynamic loader */
    X86_64_SP = 7,
    ARM64_SP = 31,
};

/* A stretch of the tables' `operations`. */
struct expression {
    uint32_t first, count;
};

struct saved_register {
    unsigned number;
    struct expression place;
};

struct rule {
    uint64_t file_offset;
    struct expression cfa; /* empty if there is no rule */
    uint32_t first_saved, saved_count;
    unsigned return_register;
    bool is_outermost, is_signal_frame;
};

struct tm_unwind_tables {
    struct tm_pool *pool;
    Dwarf_CFI *eh_frame, *debug_frame;
    Dwarf *dwarf;
    const struct tm_elf_handle *handle;
    unsigned stack_pointer;
    struct tm_table rules;
    TM_VEC(struct saved_register) saved;
    TM_VEC(Dwarf_Op) operations;
    Dwarf_Frame *found; /* libdw's last answer, which is ours to free */
};

static void release(void *resource)
{
    struct tm_unwind_tables *self = resource;
    free(self->found);
    dwarf_cfi_end(self->eh_frame);
    dwarf_end(self->dwarf);
}

bool tm_unwind_tables_have_code(const struct tm_unwind_tables *tables, uint64_t file_offset, uint64_t size)
{
    TM_EACH(const GElf_Phdr, segment, &tables->handle->segments) {
        bool overlaps = segment->p_offset - file_offset < size || file_offset - segment->p_offset < segment->p_filesz;
        if (segment->p_flags & PF_X && segment->p_filesz && overlaps)
            return true;
    }
    return false;
}

struct tm_unwind_tables *tm_unwind_tables_read(struct tm_pool *pool, const struct tm_elf_handle *handle)
{
    struct tm_unwind_tables *self = TM_NEW(pool, struct tm_unwind_tables);
    self->pool = pool;
    self->handle = handle;
    self->stack_pointer = handle->header.e_machine == EM_AARCH64 ? ARM64_SP : X86_64_SP;
    self->rules = tm_table_make(pool, sizeof(uint64_t), sizeof(struct rule));
    if (!tm_unwind_tables_have_code(self, 0, UINT64_MAX)) /* as in a separate debug file */
        return NULL;
    tm_pool_defer(pool, release, self);
    self->eh_frame = dwarf_getcfi_elf(handle->elf);
    if (handle->has_debug_frame) {
        self->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
        self->debug_frame = dwarf_getcfi(self->dwarf);
    }
    return self->eh_frame || self->debug_frame ? self : NULL;
}

/* One that is too long is kept as an empty one, which has no result. */
static struct expression keep_expression(struct tm_unwind_tables *self, const Dwarf_Op *operations, size_t count)
{
    struct expression kept = {(uint32_t)self->operations.count, count <= LONGEST_EXPRESSION ? (uint32_t)count : 0};
    for (size_t i = 0; i < kept.count; i++)
        TM_PUSH(self->pool, &self->operations, operations[i]);
    return kept;
}

/* A register without a rule is taken to be unchanged, since some releases of libdw call rbx undefined by default. */
static void keep_saved_registers(struct tm_unwind_tables *self, struct rule *rule)
{
    rule->first_saved = (uint32_t)self->saved.count;
    for (unsigned number = 0; number < TM_FRAME_REGISTERS; number++) {
        Dwarf_Op room[3], *operations;
        size_t count;
        if (dwarf_frame_register(self->found, (int)number, room, &operations, &count) != 0)
            continue;
        bool is_undefined = !count && operations;
        if (is_undefined && number == rule->return_register)
            rule->is_outermost = true;
        if (!count)
            continue;
        struct saved_register saved = {number, keep_expression(self, operations, count)};
        TM_PUSH(self->pool, &self->saved, saved);
        rule->saved_count++;
    }
}

static void read_rule(struct tm_unwind_tables *self, struct rule *rule)
{
    uint64_t address;
    if (!tm_elf_code_address(self->handle, rule->file_offset, &address))
        return;
    free(self->found);
    self->found = NULL;
    if (dwarf_cfi_addrframe(self->eh_frame, address, &self->found) != 0 &&
        dwarf_cfi_addrframe(self->debug_frame, address, &self->found) != 0) {
        uint64_t entry = self->handle->header.e_entry;
        rule->is_outermost = entry && address - entry < ENTRY_CODE_SIZE;
        return;
    }
    Dwarf_Op *operations;
    size_t count;
    int return_register = dwarf_frame_info(self->found, NULL, NULL, &rule->is_signal_frame);
    if (return_register < 0 || dwarf_frame_cfa(self->found, &operations, &count) != 0)
        return;
    rule->return_register = (unsigned)return_register;
    rule->cfa = keep_expression(self, operations, count);
    keep_saved_registers(self, rule);
}

static const struct rule *rule_at(struct tm_unwind_tables *self, uint64_t file_offset)
{
    struct rule *rule = tm_table_find(&self->rules, &file_offset);
    if (rule)
        return rule;
    if (self->rules.count == MOST_RULES_KEPT) {
        tm_table_clear(&self->rules);
        self->saved.count = 0;
        self->operations.count = 0;
    }
    rule = tm_table_put(&self->rules, &file_offset);
    read_rule(self, rule);
    return rule;
}

bool tm_unwind_tables_use_register(struct tm_unwind_tables *tables, uint64_t file_offset, unsigned number)
{
    const struct rule *rule = rule_at(tables, file_offset);
    const Dwarf_Op *first = rule->cfa.count ? &tables->operations.at[rule->cfa.first] : NULL;
    return first && first->atom == DW_OP_bregx && first->number == number;
}

static struct tm_expression_result evaluate(const struct tm_unwind_tables *self, struct expression expression,
                                            const struct tm_expression_input *input)
{
    if (!expression.count)
        return (struct tm_expression_result){.is_valid = false};
    return tm_evaluate_expression(self->operations.at + expression.first, expression.count, input);
}

static void restore(const struct tm_unwind_tables *self, const struct saved_register *saved,
                    const struct tm_expression_input *input, struct tm_frame_state *caller)
{
    struct tm_expression_result place = evaluate(self, saved->place, input);
    /* Compilers do not describe the pops of an epilogue. A slot below the stack pointer is back in its register. */
    bool was_popped = place.is_valid && place.number < input->stack->start;
    if (place.is_valid && place.is_value)
        tm_frame_set(caller, saved->number, place.number);
    else if (place.is_valid && tm_stack_has(input->stack, place.number))
        tm_frame_set(caller, saved->number, tm_stack_word(input->stack, place.number));
    else if (!was_popped)
        caller->known &= ~(1U << saved->number);
}

enum tm_table_step tm_unwind_tables_step(struct tm_unwind_tables *tables, uint64_t file_offset,
                                         const struct tm_stack_copy *stack, struct tm_frame_state *frame)
{
    const struct rule *rule = rule_at(tables, file_offset);
    if (rule->is_outermost)
        return TM_STEP_OUTERMOST;
    struct tm_expression_input input = {.frame = frame, .stack = stack};
    struct tm_expression_result cfa = evaluate(tables, rule->cfa, &input);
    if (!cfa.is_valid && cfa.reads_below_copy)
        return TM_STEP_BELOW_COPY;
    if (!cfa.is_valid || cfa.number < stack->start)
        return TM_STEP_UNKNOWN;
    input.cfa = cfa.number;
    struct tm_frame_state caller = *frame;
    tm_frame_set(&caller, tables->stack_pointer, input.cfa);
    for (uint32_t i = 0; i < rule->saved_count; i++)
        restore(tables, &tables->saved.at[rule->first_saved + i], &input, &caller);
    if (!tm_frame_get(&caller, rule->return_register, &caller.pc))
        return input.cfa - stack->start > stack->bytes.size ? TM_STEP_BEYOND_COPY : TM_STEP_UNKNOWN;
    caller.is_interrupted = rule->is_signal_frame;
    *frame = caller;
    return TM_STEP_CALLER;
}
