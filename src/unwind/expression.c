#include "unwind/expression.h"

#include <dwarf.h>

enum { MOST_OPERANDS = 16, WORD_BITS = 64 };

struct evaluation {
    uint64_t operands[MOST_OPERANDS];
    size_t count;
    bool failed, is_value, reads_below_copy;
};

static void push(struct evaluation *self, uint64_t value)
{
    if (self->count == MOST_OPERANDS)
        self->failed = true;
    else
        self->operands[self->count++] = value;
}

static uint64_t pop(struct evaluation *self)
{
    if (self->count)
        return self->operands[--self->count];
    self->failed = true;
    return 0;
}

static void push_register(struct evaluation *self, const struct tm_frame_state *frame, uint64_t number, uint64_t offset)
{
    uint64_t value = 0;
    self->failed |= !tm_frame_get(frame, number, &value);
    push(self, value + offset);
}

static void push_word_at(struct evaluation *self, const struct tm_stack_copy *stack, uint64_t address)
{
    if (address < stack->start) {
        self->reads_below_copy = true;
        self->failed |= !stack->word_below;
        push(self, stack->word_below);
    } else {
        self->failed |= !tm_stack_has(stack, address);
        push(self, tm_stack_word(stack, address));
    }
}

static void apply_binary(struct evaluation *self, uint8_t atom)
{
    uint64_t right = pop(self), left = pop(self);
    if (atom == DW_OP_plus)
        push(self, left + right);
    else if (atom == DW_OP_minus)
        push(self, left - right);
    else if (atom == DW_OP_mul)
        push(self, left * right);
    else if (atom == DW_OP_and)
        push(self, left & right);
    else if (atom == DW_OP_shl && right < WORD_BITS)
        push(self, left << right);
    else if (atom == DW_OP_ge)
        push(self, (int64_t)left >= (int64_t)right);
    else
        self->failed = true;
}

static void apply(struct evaluation *self, const Dwarf_Op *operation, const struct tm_expression_input *input)
{
    uint8_t atom = operation->atom;
    if (atom == DW_OP_call_frame_cfa) {
        push(self, input->cfa);
    } else if (atom == DW_OP_plus_uconst) {
        push(self, pop(self) + operation->number);
    } else if (atom == DW_OP_bregx) {
        push_register(self, input->frame, operation->number, operation->number2);
    } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        push_register(self, input->frame, (uint64_t)(atom - DW_OP_breg0), operation->number);
    } else if (atom == DW_OP_regx) {
        push_register(self, input->frame, operation->number, 0);
        self->is_value = true;
    } else if (atom == DW_OP_stack_value) {
        self->is_value = true;
    } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        push(self, (uint64_t)(atom - DW_OP_lit0));
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        push(self, operation->number);
    } else if (atom == DW_OP_drop) {
        pop(self);
    } else if (atom == DW_OP_deref) {
        push_word_at(self, input->stack, pop(self));
    } else {
        apply_binary(self, atom);
    }
}

struct tm_expression_result tm_evaluate_expression(const Dwarf_Op *operations, size_t count,
                                                   const struct tm_expression_input *input)
{
    struct evaluation self = {0};
    for (size_t i = 0; i < count && !self.failed; i++)
        apply(&self, &operations[i], input);
    uint64_t number = pop(&self);
    return (struct tm_expression_result){.is_valid = !self.failed,
                                         .reads_below_copy = self.reads_below_copy,
                                         .is_value = self.is_value,
                                         .number = number};
}
