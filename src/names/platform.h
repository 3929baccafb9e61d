/* platform.h: which code comes with .NET, as opposed to the user's own and that of other libraries. */
#pragma once

#include "names/frame_name.h"
#include <stdbool.h>

/* `name` starts with the function's namespace, as tm_bare_name gives it. */
bool tm_is_platform_function(const char *name);
/* Whether the runtime made the function while the process ran. Such a function is the platform's too. */
bool tm_is_generated_function(const char *name);
bool tm_is_platform_module(const char *module);
/* Whether it is the core library, which holds System.Object. */
bool tm_is_core_module(const char *module);
/* These two know the native modules of Linux: those of glibc and musl, and those of the .NET runtime. */
bool tm_is_c_library(const char *module);
bool tm_is_native_runtime(const char *module);
/* Either of those, or another native module that .NET ships or uses on Linux, such as its host or OpenSSL. */
bool tm_is_native_platform(const char *module);
