/* All findings, notes and gaps, with a row for each place in a finding's story. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_FINDING_PANE (husk_finding_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskFindingPane, husk_finding_pane, HUSK, FINDING_PANE, HuskPane)
