/* Looks for a session's findings off the main thread: when a trace opens, and when its recording
 * ends. It has no GTK in it. */
#pragma once

#include "gui/session.h"

/* Adds the actions "analyse" and "stop-analysis" to @window. The analysis lasts as long as
 * @session. */
void husk_analysis_install(GActionMap *window, HuskSession *session);
