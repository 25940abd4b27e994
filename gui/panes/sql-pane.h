/* A read-only query. Activating a row that has an event id moves the cursor. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_SQL_PANE (husk_sql_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskSqlPane, husk_sql_pane, HUSK, SQL_PANE, HuskPane)
