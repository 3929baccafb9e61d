/* pe.h: the sections and directories of a Windows image or a .NET assembly. */
#pragma once

#include "io/source.h"

enum tm_pe_directory { TM_PE_EXCEPTIONS = 3, TM_PE_DEBUG = 6 };

struct tm_pe {
    struct tm_region image;
    struct tm_span optional_header, sections;
    bool is_64_bit;
};

/* Reads the headers into `pool`. */
bool tm_pe_read(struct tm_pool *pool, struct tm_region image, struct tm_pe *pe, struct tm_error *error);
/* Of a relative virtual address; 0 for one in no section. */
uint64_t tm_pe_file_offset(const struct tm_pe *pe, uint32_t address);
/* `out` is empty if the image has no such directory. False if it is damaged. */
bool tm_pe_load_directory(struct tm_pool *pool, const struct tm_pe *pe, enum tm_pe_directory directory,
                          struct tm_span *out);
/* Unpacks the portable PDB that the image embeds into `pool`. TM_ERROR_MISSING if it has none. */
bool tm_pe_embedded_pdb(struct tm_pool *pool, struct tm_region image, struct tm_span *out, struct tm_error *error);
