/*
 * Source text with the state of a session drawn on it: the current line, the lines that opened a
 * level, breakpoints, and beside each line the shape of its last result.
 */
#pragma once

#include "gui/session.h"

#include <gtksourceview/gtksource.h>

#define HUSK_TYPE_SOURCE_VIEW (husk_source_view_get_type())
G_DECLARE_FINAL_TYPE(HuskSourceView, husk_source_view, HUSK, SOURCE_VIEW, GtkSourceView)

/* Shows the file of @frame, scrolled to its line. */
void husk_source_view_show(HuskSourceView *self, HuskSession *session, const HuskFrame *frame);

/* Drops all that was read from the trace, or coloured for the last style. */
void husk_source_view_forget(HuskSourceView *self);

/* Makes any source buffer follow the light or dark style. */
void husk_source_buffer_follow_style(GtkSourceBuffer *buffer);
