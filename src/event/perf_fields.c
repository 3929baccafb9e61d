#include "event/perf_fields.h"

const struct tm_field tm_perf_cpu_fields[] = {{.name = "Period", .type = TM_FIELD_U64},
                                              {.name = "Nanoseconds", .type = TM_FIELD_I64}};
const struct tm_field tm_perf_mapping_fields[] = {
    {.name = "Start", .type = TM_FIELD_HEX64},         {.name = "Size", .type = TM_FIELD_HEX64},
    {.name = "FileOffset", .type = TM_FIELD_HEX64},    {.name = "Inode", .type = TM_FIELD_U64},
    {.name = "InodeGeneration", .type = TM_FIELD_U64}, {.name = "Path", .type = TM_FIELD_UTF8Z},
    {.name = "BuildId", .type = TM_FIELD_UTF8Z}};
const struct tm_field tm_perf_symbol_fields[] = {{.name = "Start", .type = TM_FIELD_HEX64},
                                                 {.name = "Size", .type = TM_FIELD_HEX64},
                                                 {.name = "Name", .type = TM_FIELD_UTF8Z}};
