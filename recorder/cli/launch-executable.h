/* Starts a compiled program with husk's libraries loaded into it. */
#pragma once

#include "recorder/cli/launch-paths.h"
#include "recorder/write/writer.h"

typedef struct {
    const char *output; /* empty to run the program without recording it */
    HuskKeep keep;
    int64_t budget;
    int64_t last;
} HuskLaunch;

/* Whether the file at @path is compiled, rather than a script. */
bool husk_is_executable(const char *path);

/* Replaces this process with @words, and returns only on failure. */
void husk_launch_executable(const HuskPaths *paths, char **words, const HuskLaunch *launch,
                            GError **error);
