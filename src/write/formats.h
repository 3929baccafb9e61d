/* formats.h: the table of output formats. `-f`, the guess from `-o`, the help and the list after a typo all read it. */
#pragma once

#include "base/text.h"
#include "model/gc_table.h"
#include "model/pass_options.h"
#include "model/profile.h"
#include "write/overview.h"

struct tm_diff;

/* What a writer is given. What its format does not use may be NULL. */
struct tm_output {
    const char *title; /* the input's name */
    const struct tm_profile *profile;
    const struct tm_summary *summary;
    const tm_collections *collections;
    const struct tm_overview *overview;
    tm_shown_profiles profiles; /* without an overview: any that go with `profile`, itself among them, in one tree */
    const struct tm_diff *diff; /* the comparison that the profile is of */
    tm_strings warnings;        /* for a format that shows them; tm_write_output adds those of its notes */
    const struct tm_markers *markers; /* only of a recorded trace, and not with --aggregate */
    bool paired;                      /* the profile is from tm_compare, and folded lines get both values */
    enum tm_name_style style;         /* as given with --names; without that, pprof keeps arguments out of its names */
};

struct tm_format {
    const char *name, *extension, *summary;
    const char *also;                           /* another ending that means it */
    bool profile, lines, timeline, collections; /* what it uses */
    bool overview;                              /* it shows all that a trace has, unless only totals are asked for */
    bool markers;                               /* it uses those and the collections, where the input is a trace */
    bool labels;                                /* it keeps those of samples */
    bool gzipped;                               /* always, and so binary */
    bool strains_viewers;                       /* a large file gets a warning, since its viewers may fail to open it */
    bool replaces_extension; /* of the name given with -o, as dotnet-trace does for its two formats */
    bool aggregates;         /* it can hold totals alone, as --aggregate and a merge need */
    bool pairs;              /* it holds the old and the new value of a comparison, not their difference */
    /* `scratch` may be destroyed afterwards. */
    void (*write)(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out);
};

/* The first is the default. The last has no name. */
extern const struct tm_format tm_formats[];

/* Ignores case. NULL if there is none. */
const struct tm_format *tm_format_named(const char *name);
/* By its ending, with or without a further .gz or .zst; else the default. */
const struct tm_format *tm_format_of_path(struct tm_pool *pool, const char *path);

void tm_pprof_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out);
void tm_speedscope_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out);
void tm_chromium_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out);
void tm_html_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out);
void tm_firefox_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out);
void tm_folded_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out);
void tm_gc_csv_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out);
