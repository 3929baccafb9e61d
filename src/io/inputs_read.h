/* inputs_read.h: the files that this process has read, so that no output replaces one or is more readable than one.
 *
 * tm_source_open notes each file, and a sink asks when it commits, so no command has to think of either. The record is
 * the process's own, as its umask is, and only its main thread may use it. */
#pragma once

#include <sys/stat.h>

#include "base/pool.h"

/* Until this is called, only modes are noted. */
void tm_track_inputs(struct tm_pool *pool);
/* Only regular files with content count, so pipes and the files of /proc do not. */
void tm_note_input(const struct stat *status);
/* For a file that is read in another way, or by another process. */
void tm_note_input_path(const char *path);
/* For as long as `pool` lives, files are only looked at, and are not noted. */
void tm_ignore_inputs_during(struct tm_pool *pool);
/* Later outputs hold nothing of the inputs so far, and so do not take their modes. */
void tm_forget_input_modes(void);

bool tm_was_input(const char *path);
/* Takes the file away from those who may not read every input. False, with errno set, if that is not permitted. */
bool tm_limit_readers(int fd);
