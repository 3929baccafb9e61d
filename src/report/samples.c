#include "report/samples.h"

#include "model/known_frames.h"

struct side {
    int64_t weight, waiting;
    struct tm_table leaves, owners;
};

static bool is_managed(const struct tm_view *view, const struct tm_sample *sample, const char *leaf)
{
    size_t count;
    const struct tm_label *labels = tm_profile_labels(view->profile, sample->key.labels, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(tm_view_text(view, labels[i].key), "state") == 0)
            return strcmp(tm_view_text(view, labels[i].text), "managed") == 0;
    struct tm_span bare = tm_bare_name(leaf);
    return memchr(bare.data, '.', bare.size);
}

void tm_report_samples(struct tm_report *report, struct tm_view *view)
{
    static const char *const keys[] = {"managed", "external"}, *const titles[] = {
                                                                   "Managed samples",
                                                                   "External samples (native code, or waiting)"};
    struct tm_table empty = tm_ranking_make(view->pool);
    struct side sides[2] = {{0, 0, empty, empty}, {0, 0, empty, empty}};
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        int64_t weight = sample->values[view->column];
        tm_view_load(view, sample->key.stack);
        const struct tm_step *leaf = &view->steps.at[view->leaf];
        struct side *side = &sides[!is_managed(view, sample, tm_view_text(view, leaf->function))];
        side->weight += weight;
        side->waiting += tm_view_waits(view) ? weight : 0;
        tm_ranking_add(&side->leaves, leaf->name, 0, sample, weight);
        tm_ranking_add(&side->owners, tm_view_innermost_own(view, view->steps.count), 0, sample, weight);
    }
    tm_report_profile(report, view->profile);
    if (strcmp(view->profile->name, "wall") == 0)
        tm_report_say(report,
                      "The cpu profile leaves out the external samples, and the managed ones that are in a wait.");
    for (size_t i = 0; i < TM_COUNT(sides); i++) {
        tm_report_section(report, keys[i], titles[i]);
        tm_report_fact(report, "samples", "Samples", tm_int(sides[i].weight));
        tm_report_fact(report, "percent", "Share", tm_share(tm_percent(sides[i].weight, view->total)));
        tm_report_fact(report, "waiting", "In a known wait", tm_int(sides[i].waiting));
        tm_report_ranking(report, view, &sides[i].leaves, "by_leaf", "By leaf", "name", NULL);
        tm_report_ranking(report, view, &sides[i].owners, "by_own_frame", "By own frame", "name", NULL);
        tm_report_end(report);
    }
}
