/* names.h: the names under which the inputs of a run have their results in the folder. */
#pragma once

#include "fleet/run/plan.h"
#include "fleet/store/folder.h"

/* Gives each file its name for good, after waiting for any run that is at work on one of them. An input keeps the name
 * that it has, also when it was moved; no other input ever gets that name. */
bool tm_reserve_names(struct tm_folder *folder, tm_batch_files *files, struct tm_error *error);
