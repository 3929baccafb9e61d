/* findings.h: the findings `compilation` and `start-up`, from the answer that `jit` prints. */
#pragma once

#include "topics/findings/finder.h"

extern const struct tm_finder tm_jit_finder;
