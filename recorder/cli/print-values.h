/* A tensor's elements and statistics as lines of text. */
#pragma once

#include "recorder/cli/terminal.h"
#include "recorder/read/statistics.h"

/* Prints a line for each run along the last axis, after its index. Of a large value it prints the
 * ends of each axis. */
void husk_print_elements(const HuskValues *values);

/* Prints the range and moments, then which lanes hold NaN or Inf, and the first place of each. */
void husk_print_statistics(const HuskValues *values);

/* Prints what the recorder noted about a value whose elements are absent, if anything. */
void husk_print_stored_statistics(const HuskStoredStatistics *stored);
