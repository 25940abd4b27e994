#pragma once

#include "recorder/write/writer.h"

#include <stdio.h>

/* Words a failure to write the trace at @path. Returns false. */
static inline bool husk_write_failed(HuskWriterError *error, const char *path, const char *cause)
{
    (void)snprintf(error->text, sizeof error->text, "cannot record to %.700s: %.250s", path, cause);
    return false;
}
