/*
 * Takes absolute paths out of text. A source file of the trace becomes the shortest tail of its
 * path that tells it from the others, "train.py". Any other path keeps only its end:
 * ".../weights.pt".
 */
#pragma once

#include "recorder/read/trace.h"

typedef struct HuskScrubber HuskScrubber;

HuskScrubber *husk_scrubber_new(HuskTrace *trace);
void husk_scrubber_free(HuskScrubber *scrubber);

/* Returns @text without absolute paths. Lines keep their numbers, and JSON stays valid. */
char *husk_scrub(const HuskScrubber *scrubber, const char *text);
