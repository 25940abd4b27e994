/* Runs husk's commands, and the reads that only the viewer makes, in this process. */
#pragma once

#include "tests/fuzz/case.h"

/* Aborts if a terminal escape gets through, or GLib warns. With @tell, lists the commands there. */
void exercise(const char *path, const Case *written, FILE *tell);
