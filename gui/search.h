/* The moves that may have to read much of the trace. Each runs off the main thread, and then moves
 * the cursor or tells the user why not. */
#pragma once

#include "gui/session.h"

void husk_search_step(HuskSession *session, HuskStep step, HuskDirection direction);
void husk_search_text(HuskSession *session, const char *text, HuskDirection direction);
void husk_search_consumers(HuskSession *session);
void husk_search_partners(HuskSession *session);
