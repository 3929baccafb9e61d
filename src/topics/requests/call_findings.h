/* call_findings.h: the findings `repeated-call` and `slow-call`. */
#pragma once

#include "topics/findings/finder.h"

extern const struct tm_finder tm_call_finder;
