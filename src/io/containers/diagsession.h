/* diagsession.h: the members of a .diagsession that is a compound file, named as they are in one that is a zip.
 * Its streams E1, E2 and so on hold the resources that the stream metadata.xml lists, in that order. */
#pragma once

#include "io/source.h"

struct tm_diagsession;

/* Lives in `pool`. Any other compound file gives its streams as they are. NULL on failure. */
struct tm_diagsession *tm_diagsession_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error);
/* The unpacked member with this number, counted from 0, in `pool`. `name` lives as long as `session`.
 * NULL past the last member. */
struct tm_source *tm_diagsession_member(struct tm_diagsession *session, struct tm_pool *pool, size_t number,
                                        const char **name);
