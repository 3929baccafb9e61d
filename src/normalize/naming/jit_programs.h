/* jit_programs.h: a perf recording does not list a process's assemblies, but the names of its methods show them. */
#pragma once

#include "normalize/session/session.h"
#include "symbols/library.h"

/* Call after the pass. Fills `code.jit_assemblies`, and names each process that Linux calls `dotnet` after the assembly
 * that has its Main method. */
void tm_find_jit_programs(struct tm_session *session, struct tm_symbol_library *library);
