/* Says in a sentence each how the recording stands, and what went wrong in it. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_BANNER (husk_banner_get_type())
G_DECLARE_FINAL_TYPE(HuskBanner, husk_banner, HUSK, BANNER, HuskPane)
