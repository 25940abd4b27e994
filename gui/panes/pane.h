/* A part of the window that shows a session, its property "session". Its children form a column. */
#pragma once

#include "gui/session.h"

#include <adwaita.h>

#define HUSK_TYPE_PANE (husk_pane_get_type())
G_DECLARE_DERIVABLE_TYPE(HuskPane, husk_pane, HUSK, PANE, GtkWidget)

struct _HuskPaneClass {
    GtkWidgetClass parent_class;

    /* Called on each change that is in @interests. */
    void (*update)(HuskPane *pane, HuskState *state, HuskChanges changes);
    HuskChanges interests;
};

HuskSession *husk_pane_session(gpointer pane);
HuskState *husk_pane_state(gpointer pane);

/* Shows @page of the pane's @pages, of which @spinner is one. The focus stays in the pane. */
void husk_pane_turn_to(gpointer pane, GtkStack *pages, gpointer page, GtkSpinner *spinner);
