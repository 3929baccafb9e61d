/* labels.c: the labels of a trace in a batch. */
#include "fleet/run/plan.h"

static void add_tags(struct tm_pool *pool, tm_entry_labels *labels, const tm_strings *tags)
{
    TM_EACH(const char *const, tag, tags) {
        const char *equals = strchr(*tag, '=');
        struct tm_span key = {.data = (const uint8_t *)*tag, .size = (size_t)(equals - *tag)};
        tm_labels_set(pool, labels, key, tm_span_of(equals + 1));
    }
}

const char *tm_labels_of_trace(struct tm_pool *pool, const struct tm_batch_options *options, const char *input,
                               const char *member, tm_entry_labels *labels)
{
    add_tags(pool, labels, &options->output.profile.labels);
    struct tm_label_template from = options->label_from;
    if (!from.text || tm_label_template_apply(pool, from, input, member, labels))
        return NULL;
    return tm_format(pool,
                     "has no labels from its path, which does not fit '%s' below %s; change --label-from (** stands "
                     "for any folders) or --label-root",
                     from.text, from.root);
}

tm_strings tm_labels_as_tags(struct tm_pool *pool, const tm_entry_labels *labels)
{
    tm_strings tags = {0};
    TM_EACH(const struct tm_entry_label, label, labels)
        TM_PUSH(pool, &tags, tm_format(pool, "%s=%s", label->key, label->value));
    return tags;
}
