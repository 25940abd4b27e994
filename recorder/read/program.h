/* Reading a score_mod or a mask_mod. */
#pragma once

#include "recorder/read/trace.h"
#include "schema/program.h"

/**
 * Reads program @id, with its ops' names in @names. Free its steps with g_free(), also on failure.
 *
 * Every count is in range, and every operand, table and result exists. Whether the ops exist and
 * fit their operands is for whoever runs it to check.
 */
bool husk_stored_program_read(HuskTrace *trace, HuskId id, HuskStoredProgram *program,
                              GStringChunk *names, GError **error);
