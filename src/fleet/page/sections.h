/* sections.h: the parts of a batch's index.html. index.js sorts and filters its table. */
#pragma once

#include "fleet/survey/survey.h"

struct tm_index_page {
    struct tm_pool *pool;
    const char *folder;
    const struct tm_survey *survey;
    struct tm_text *out;
};

void tm_put_folder_facts(const struct tm_index_page *page, const tm_strings *warnings);
void tm_put_steps(const struct tm_index_page *page);
void tm_put_outliers(const struct tm_index_page *page);
void tm_put_merged_profiles(const struct tm_index_page *page);
void tm_put_trace_table(const struct tm_index_page *page);
