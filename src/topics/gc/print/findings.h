/* findings.h: findings about garbage collections, as text or JSON. */
#pragma once

#include "table/report.h"
#include "topics/gc/findings.h"

void tm_report_gc_findings(struct tm_report *report, const tm_gc_findings *findings);
