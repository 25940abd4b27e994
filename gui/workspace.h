/* Lays out the panes. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_WORKSPACE (husk_workspace_get_type())
G_DECLARE_FINAL_TYPE(HuskWorkspace, husk_workspace, HUSK, WORKSPACE, HuskPane)

/* Adds the actions that lead to one of its panes. */
void husk_workspace_add_actions(HuskWorkspace *self, GActionMap *window);
