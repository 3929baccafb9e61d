/* findings.c: what the folder holds and what stands out in it, in the words of `tracemill DIR`. */
#include "base/escape.h"
#include "fleet/page/markup.h"
#include "fleet/page/sections.h"
#include "fleet/survey/wording.h"

/* Further findings are folded away. Plots are large, and their command draws the others. */
enum { MOST_OPEN = 4, MOST_PLOTS = 12 };

void tm_put_folder_facts(const struct tm_index_page *page, const tm_strings *warnings)
{
    const char *facts[] = {tm_word_contents(page->pool, page->survey), tm_word_faults(page->pool, page->survey),
                           tm_word_not_stored(page->pool, page->survey)};
    for (size_t i = 0; i < TM_COUNT(facts); i++)
        if (facts[i])
            tm_put_element(page->out, "p", facts[i]);
    tm_put(page->out, "<p class=\"quiet\">Times are in UTC. The commands on this page run in its folder.</p>\n<ul>");
    TM_EACH(const char *const, warning, warnings)
        tm_put_element(page->out, "li", *warning);
    tm_put(page->out, "</ul>\n");
}

static void begin_finding(struct tm_text *out, const tm_survey_findings *findings, size_t place)
{
    if (place == MOST_OPEN)
        tm_putf(out, "</ul><details><summary>%zu more</summary><ul>", findings->count - place);
    tm_put(out, findings->at[place].is_alarm ? "<li>" : "<li class=\"note\">");
}

static void end_findings(struct tm_text *out, const tm_survey_findings *findings, const char *if_none)
{
    tm_put(out, findings->count > MOST_OPEN ? "</ul></details>" : "</ul>");
    if (!findings->count)
        tm_put_element(out, "p", if_none);
    tm_put(out, "</section>\n");
}

void tm_put_steps(const struct tm_index_page *page)
{
    struct tm_text *out = page->out;
    tm_survey_findings findings = tm_word_steps(page->pool, page->survey);
    tm_put(out, "<section id=\"steps\"><h2>Steps and drifts</h2><ul>");
    for (size_t i = 0; i < findings.count; i++) {
        const char *plot = page->survey->steps.at[i].plot;
        begin_finding(out, &findings, i);
        tm_put_element(out, "p", findings.at[i].message);
        tm_put_element(out, "code", findings.at[i].command);
        if (plot && i < MOST_PLOTS)
            tm_putf(out, "<details%s><summary>Plot</summary>%s</details>", i ? "" : " open", plot);
        tm_put(out, "</li>\n");
    }
    end_findings(out, &findings, tm_word_lack_of_steps(page->pool, page->survey));
}

void tm_put_outliers(const struct tm_index_page *page)
{
    struct tm_text *out = page->out;
    tm_survey_findings findings = tm_word_outliers(page->pool, page->survey);
    tm_put(out, "<section id=\"outliers\"><h2>Traces that stand out</h2><ul>");
    for (size_t i = 0; i < findings.count; i++) {
        const struct tm_survey_finding *finding = &findings.at[i];
        const char *view = tm_format(page->pool, "profile=%s", finding->profile);
        begin_finding(out, &findings, i);
        tm_put(out, "<p>");
        tm_put_link(page->pool, out, tm_page_of_entry(page->pool, page->folder, finding->entry), view, finding->trace);
        tm_put_xml(out, finding->message + strlen(finding->trace));
        tm_put(out, "</p>");
        tm_put_element(out, "code", finding->command);
        tm_put(out, "</li>\n");
    }
    end_findings(out, &findings, tm_word_lack_of_outliers(page->pool, page->survey));
}
