/* shared_options.h: the tables of options that several commands include in their own, and the structs that they fill.
 */
#pragma once

#include "cli/option_values.h"
#include "pipeline/output.h"
#include "pipeline/trace.h"
#include "profiles/trace.h"
#include "table/format.h"
#include "topics/events/list.h"
#include "topics/functions/view.h"
#include "topics/gc/print/lines.h"

/* Where and how a report or rows are printed. */
struct tm_printing_options {
    const char *path;  /* NULL for standard output */
    bool uncompressed; /* whatever the path ends in */
    bool format_is_given, has_json_flag;
    enum tm_table_format format;
    const struct tm_format *diff_format; /* what diff writes in place of its report, or NULL */
};

/* Where and how a profile is written. */
struct tm_file_options {
    const char *path; /* or NULL */
    struct tm_output_options output;
};

/* For a struct tm_printing_options. */
extern const struct tm_option tm_json_table[];
extern const struct tm_option tm_report_format_table[]; /* -f and --json */
extern const struct tm_option tm_printing_table[];      /* those and -o */
extern const struct tm_option tm_diff_printing_table[]; /* likewise, with the formats of a difference */

/* For a struct tm_file_options. */
extern const struct tm_option tm_file_table[];

/* For a struct tm_output_options. */
extern const struct tm_option tm_output_table[];

/* For a const char *. */
extern const struct tm_option tm_file_list_table[];

/* For a struct tm_profile_options. */
extern const struct tm_option tm_profile_name_table[];
extern const struct tm_option tm_weight_table[];
extern const struct tm_option tm_weighing_table[]; /* tm_weight_table and --by */
extern const struct tm_option tm_stack_table[];
extern const struct tm_option tm_profile_table[];
extern const struct tm_option tm_snapshot_table[];

/* For a struct tm_view_options. */
extern const struct tm_option tm_row_count_table[];
extern const struct tm_option tm_own_table[];

/* For a tm_strings. */
extern const struct tm_option tm_own_prefix_table[];

/* For a struct tm_gc_filter. */
extern const struct tm_option tm_gc_filter_table[];

/* For a bool. */
extern const struct tm_option tm_follow_table[];

/* For a struct tm_event_choice. */
extern const struct tm_option tm_event_choice_table[];

/* For a struct tm_read_options. */
extern const struct tm_option tm_naming_table[];

/* This sets the limit of the call, and no field. */
extern const struct tm_option tm_memory_table[];

/* For a struct tm_read_options. */
extern const struct tm_option tm_trace_table[];

/* What --json or --format asks for, or else the output's name. */
enum tm_table_format tm_printed_format(const struct tm_printing_options *printing);
/* Whether that format is for a program. */
bool tm_prints_data(const struct tm_printing_options *printing);
/* Without --names, text for a person gets source names, and output for a program gets full ones. `printing` is NULL
 * for output that is always read by a program. */
bool tm_shows_source_names(const struct tm_read_options *read, const struct tm_printing_options *printing);
/* `view`, fitted to a person or to a program. */
struct tm_view_options tm_printed_view(struct tm_view_options view, const struct tm_printing_options *printing);
/* For the `take` of a --by: adds what these roots need to that option. */
void tm_need_roots(struct tm_call *call, unsigned roots);
/* Adds the places in _NT_SYMBOL_PATH. tm_trace_table does that by itself. */
void tm_add_symbol_variable(struct tm_call *call, struct tm_read_options *read);
