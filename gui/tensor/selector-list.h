/*
 * A column of selectors, one for each thing to choose on.
 *
 * Signal "chosen" (const HuskSelection *selection): the user changed that one.
 */
#pragma once

#include "gui/tensor/slice.h"

#include <gtk/gtk.h>

#define HUSK_TYPE_SELECTOR_LIST (husk_selector_list_get_type())
G_DECLARE_FINAL_TYPE(HuskSelectorList, husk_selector_list, HUSK, SELECTOR_LIST, GtkBox)

/* @selections is an array of HuskSelection, borrowed until the next call; NULL shows nothing. */
void husk_selector_list_show(HuskSelectorList *self, const GArray *selections);

/* Adds "next-index", "previous-index" and "all-indices" to @actions. They act on the selector with
 * the focus, else on the one used last, else on the first. */
void husk_selector_list_add_actions(HuskSelectorList *self, GActionMap *actions);
