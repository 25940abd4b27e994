#pragma once

#include "recorder/read/trace.h"

/* Fails if a table of the format is defined otherwise in @trace, or any has a computed column. */
bool husk_tables_check(HuskTrace *trace, GError **error);
