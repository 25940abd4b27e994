/* Says how a recording went wrong: the exception, or where it was cut short. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_BANNER (husk_banner_get_type())
G_DECLARE_FINAL_TYPE(HuskBanner, husk_banner, HUSK, BANNER, HuskPane)
