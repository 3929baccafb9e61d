/* inputs.h: the options and operands of a report on several inputs, as fleet/sum/ takes them. */
#pragma once

#include "cli/call.h"
#include "fleet/sum/inputs.h"

struct tm_input_options {
    struct tm_label_choice labels;
    unsigned roots; /* the words of --by that are no labels, as TM_BY_PROCESS and the like */
};
/* For such a struct: --where and --by. */
extern const struct tm_option tm_input_table[];

/* Whether there is more to read than one file. */
bool tm_has_several_inputs(const struct tm_call *call);
/* The operands. An input that is left out sets the call's status. Fails on wrong usage. */
bool tm_call_inputs(struct tm_call *call, bool for_collections, struct tm_inputs *inputs, struct tm_error *error);
/* Plans the options and reads the operands. One file without --where or a label for --by gives its profile as it is.
 * Otherwise the result is a sum, whose samples have TM_GROUP_LABEL if `inputs->labels.by` has keys afterwards.
 * NULL on failure. */
struct tm_profile *tm_call_summed_profile(struct tm_call *call, struct tm_input_options *inputs,
                                          struct tm_read_options *read, struct tm_profile_options *options,
                                          struct tm_error *error);
/* As tm_call_ask, for a topic with `answer_profile`. `inputs` is NULL for a command that takes one file. */
bool tm_call_ask_profile(struct tm_call *call, const struct tm_topic *topic, struct tm_question *question,
                         struct tm_input_options *inputs, struct tm_read_options *read,
                         const struct tm_printing_options *options, struct tm_error *error);
