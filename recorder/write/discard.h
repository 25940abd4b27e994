/* Deletes the rows that have left the window. Each returns false if SQLite fails. */
#pragma once

#include "recorder/write/batch.h"

#include <sqlite3.h>

/* Carries out the rows of HUSK_TABLE_OLD_EVENTS and HUSK_TABLE_OLD_ROWS in @batch. */
bool husk_discard(sqlite3 *connection, const HuskBatch *batch);

/* Clears the references to events that are gone. */
bool husk_discard_references(sqlite3 *connection);
