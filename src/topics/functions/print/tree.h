/* tree.h: the call tree, or its inverse. */
#pragma once

#include "model/profile.h"
#include "table/report.h"

/* Nodes under `min_percent` of the total are left out. */
void tm_report_tree(struct tm_report *report, const struct tm_profile *profile, bool callers, double min_percent);
