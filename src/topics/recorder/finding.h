/* finding.h: finds a recording that cost so much that it changed what it measured. */
#pragma once

#include "topics/findings/finder.h"

extern const struct tm_finder tm_recorder_cost_finder;
