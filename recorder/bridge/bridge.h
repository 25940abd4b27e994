/* What a language front adds to a recording. No other thread may be in the engine meanwhile. */
#pragma once

#include <husk/record.h>

void husk_record_fact(HuskRecording *recording, const char *key, const char *value);

/* Says that the error recorded last ends the recording. @traceback may be NULL. */
void husk_record_fatal(HuskRecording *recording, const char *traceback, struct HuskPlace *origin);
