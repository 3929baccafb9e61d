/* rekey.h: the step that every reshaping of a profile shares. */
#pragma once

#include "model/profile.h"

/* Changes each sample's key in place with `change`, which returns false to drop it. Samples that become equal are
 * added up, and the runs follow. `change` may add stacks and label sets to `profile`. */
void tm_profile_rekey(struct tm_profile *profile,
                      bool (*change)(struct tm_profile *profile, struct tm_sample_key *key, void *context),
                      void *context);
