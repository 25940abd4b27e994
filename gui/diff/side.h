/* One run's half of a difference: its lines, its op, and a way to step through it from there. */
#pragma once

#include "gui/diff/report.h"

#include <gtk/gtk.h>

/* The button activates "diff.step(@run)". */
GtkWidget *husk_diff_side_new(const HuskDiffSide *side, int run, const char *path);
