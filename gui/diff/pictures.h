/* The heatmaps of A, B and A - B, under one row of selectors, with the same cell picked in each. */
#pragma once

#include "gui/diff/report.h"
#include "gui/worker.h"

#include <gtk/gtk.h>

#define HUSK_TYPE_DIFF_PICTURES (husk_diff_pictures_get_type())
G_DECLARE_FINAL_TYPE(HuskDiffPictures, husk_diff_pictures, HUSK, DIFF_PICTURES, GtkBox)

/* Borrows both for as long as it has a parent. */
GtkWidget *husk_diff_pictures_new(const HuskDiffReport *report, HuskPool *pool);
