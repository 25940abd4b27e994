/*
 * Copying rows from a trace into a new one. Functions that fail set the copy's error.
 *
 * SQL may use these parameters: :first and :last, the range; and :source, :statistics and
 * :elements, whether those go in.
 */
#pragma once

#include "recorder/export/job.h"
#include "recorder/read/database.h"

typedef struct {
    HuskExportJob *job;
    sqlite3 *from;
    sqlite3 *to;
    GError **error;
    int64_t done; /* both count rows, the second only roughly */
    int64_t total;
} HuskCopy;

typedef struct {
    const char *name;
    const char *columns; /* what goes into each of the table's columns */
    const char *wanted;  /* the rows that a range of events needs */
} HuskCopyTable;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Returns whether @status, the result of a call on @db, is a success. */
bool husk_copy_check(const HuskCopy *copy, sqlite3 *db, int status);

bool husk_copy_advance(HuskCopy *copy);
bool husk_copy_script(const HuskCopy *copy, sqlite3 *db, const char *sql);
bool husk_copy_count(const HuskCopy *copy, sqlite3 *db, const char *sql, int64_t *result);

/* These two work on the new trace. @format is as sqlite3_mprintf() takes it. */
bool husk_copy_change(const HuskCopy *copy, const char *format, ...);
bool husk_copy_run(const HuskCopy *copy, sqlite3_stmt *statement);

/* Selects @columns of the original's wanted rows that meet @condition. NULL on failure. */
sqlite3_stmt *husk_copy_select(const HuskCopy *copy, const HuskCopyTable *table,
                               const char *columns, const char *condition);

/* Calls @handle with each of @rows, which may be NULL after a failure, and with @sql prepared on
 * the new trace. */
typedef bool (*HuskCopyHandler)(HuskCopy *copy, sqlite3_stmt *row, sqlite3_stmt *statement);
bool husk_copy_each_row(HuskCopy *copy, sqlite3_stmt *rows, const char *sql,
                        HuskCopyHandler handle);

/* Runs @statement with the columns of @row as its parameters. */
bool husk_copy_row(HuskCopy *copy, sqlite3_stmt *row, sqlite3_stmt *statement);

bool husk_copy_table(HuskCopy *copy, const HuskCopyTable *table);

/* Copies as much of the table `value` as the options keep. The tensors must be there already. */
bool husk_copy_values(HuskCopy *copy);
