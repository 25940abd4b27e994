/* A finding in full, laid out as a compiler would, for a font of fixed width. */
#pragma once

#include "recorder/findings/finding.h"

/* Returns the lines, as an array of HuskText. @heading comes first: "note". It may be NULL. The
 * source is quoted only if @quotes. */
GPtrArray *husk_diagnostic_lines(HuskTrace *trace, const HuskFinding *finding, const char *heading,
                                 bool quotes);
