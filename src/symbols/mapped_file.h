/* mapped_file.h: what a Linux process had mapped, as far as the kernel's path and inode for it tell. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the path stands for executable memory without a file, in which a runtime keeps the code that it compiles. */
bool tm_is_jit_memory(const char *path);
/* Whether the open file is that inode. A rebuilt program often gets the inode of the old one, in a new generation.
 * `generation` is 0 if it is unknown, and not every file system tells it. A file that is written over keeps both. */
bool tm_is_same_inode(int fd, uint64_t inode, uint64_t generation);
