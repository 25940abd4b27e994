/* A user's own SQL over the views of schema/views.sql. */
#pragma once

#include "recorder/read/trace.h"

typedef struct {
    GStrv columns;
    guint n_columns;
    guint n_rows;
    bool truncated;   /* there were more rows than the limit */
    int event_column; /* the first column that holds event ids, or -1 */
    GPtrArray *cells;
} HuskQuery;

/* Runs one statement that only reads, and keeps its first @max_rows rows as text. It stops when the
 * trace's cancellable fires. */
HuskQuery *husk_query_run(HuskTrace *trace, const char *sql, guint max_rows, GError **error);

void husk_query_free(HuskQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskQuery, husk_query_free)

/* NULL for SQL's NULL. A blob reads as its size, and very long text is cut. */
const char *husk_query_cell(const HuskQuery *query, guint row, guint column);
