/* The SQLite side of a recording. One thread at a time uses it. */
#pragma once

#include "recorder/write/batch.h"
#include "recorder/write/claim.h"

#include <sqlite3.h>

typedef struct {
    HuskClaim claim;
    sqlite3 *connection;
    sqlite3_stmt *one_row[HUSK_N_TABLES]; /* both prepared on first use */
    sqlite3_stmt *many_rows[HUSK_N_TABLES];
    HuskId largest_id[HUSK_N_TABLES];
    bool has_discarded;
} HuskDatabase;

/* Leaves an empty trace at @path. @database starts zeroed, and needs no closing on failure. */
bool husk_database_open(HuskDatabase *database, const char *path, HuskWriterError *error);

/* Commits all of @batch or none of it. */
bool husk_database_commit(HuskDatabase *database, const HuskBatch *batch, HuskWriterError *error);

/* Folds the log into the file. Releases everything, even on failure. */
bool husk_database_close(HuskDatabase *database, HuskWriterError *error);
