/* Starts a compiled program with husk's libraries loaded into it. */
#pragma once

#include "recorder/cli/launch-paths.h"
#include "recorder/write/writer.h"

/* Whether the file at @path is compiled, rather than a script. */
bool husk_is_executable(const char *path);

/* Replaces this process with @words, and returns only on failure. An empty @output runs the program
 * without recording it. */
void husk_launch_executable(const HuskPaths *paths, char **words, const char *output, HuskKeep keep,
                            int64_t budget, GError **error);
