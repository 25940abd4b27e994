#pragma once

#include <stdint.h>

/* Reads what the viewer's panes would, with the cursor where the trace opens and then at @event. */
void browse(const char *path, int64_t event);
