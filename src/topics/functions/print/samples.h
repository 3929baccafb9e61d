/* samples.h: managed against external samples. */
#pragma once

#include "table/report.h"
#include "topics/functions/view.h"

/* Thread samples must have their `state` label. Any other sample is managed if its leaf is. */
void tm_report_samples(struct tm_report *report, struct tm_view *view);
