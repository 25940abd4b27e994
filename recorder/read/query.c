#include "recorder/read/query.h"

#include "recorder/read/database.h"

#define MAX_CELL_BYTES 2000

/* A read-only connection would still let SQL attach files, change pragmas or drop our views. */
static int allow_only_reading(void *data, int action, const char *table, const char *column,
                              const char *database, const char *view)
{
    /* SQLite asks this of itself when it first sets up json_each(). The file cannot be written. */
    if (action == SQLITE_UPDATE && g_str_equal(table, "sqlite_master"))
        return SQLITE_IGNORE;
    return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION ||
                   action == SQLITE_RECURSIVE
               ? SQLITE_OK
               : SQLITE_DENY;
}

static bool refuse(const char *message, GError **error)
{
    g_set_error_literal(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_QUERY, message);
    return false;
}

static bool report_failure(HuskTrace *trace, GError **error)
{
    int code = sqlite3_errcode(trace->db);

    if (code == SQLITE_INTERRUPT || code == SQLITE_CORRUPT) {
        husk_database_error(trace, error);
        return false;
    }
    return refuse(code == SQLITE_AUTH ? "a trace is read-only: only SELECT can run here"
                                      : sqlite3_errmsg(trace->db),
                  error);
}

static bool prepare(HuskTrace *trace, const char *sql, sqlite3_stmt **statement, GError **error)
{
    const char *rest = NULL;
    sqlite3_stmt *second = NULL;

    if (sqlite3_prepare_v2(trace->db, sql, -1, statement, &rest) != SQLITE_OK)
        return report_failure(trace, error);
    if (!*statement)
        return refuse("the query is empty", error);
    if (!sqlite3_stmt_readonly(*statement))
        return refuse("a trace is read-only: only SELECT can run here", error);

    bool has_more = sqlite3_prepare_v2(trace->db, rest, -1, &second, NULL) != SQLITE_OK || second;
    sqlite3_finalize(second);
    return !has_more || refuse("only one statement can run at a time", error);
}

static bool holds_event_ids(sqlite3_stmt *statement, int column)
{
    static const char *const names[] = {"event", "made_by", "parent", "forward", "owner", NULL};
    const char *name = sqlite3_column_name(statement, column);

    return g_strv_contains(names, name) ||
           (g_str_equal(name, "id") &&
            g_strcmp0(sqlite3_column_table_name(statement, column), "event") == 0);
}

static char *read_cell(sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);

    if (type == SQLITE_BLOB)
        return g_strdup_printf("(%d bytes)", sqlite3_column_bytes(statement, column));

    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? g_utf8_make_valid(text, (gssize)strnlen(text, MAX_CELL_BYTES)) : NULL;
}

static bool read_rows(HuskTrace *trace, sqlite3_stmt *statement, guint max_rows, HuskQuery *query,
                      GError **error)
{
    int n_columns = sqlite3_column_count(statement);

    query->n_columns = n_columns;
    query->columns = g_new0(char *, n_columns + 1);
    for (int i = n_columns - 1; i >= 0; i--) {
        query->columns[i] = g_utf8_make_valid(sqlite3_column_name(statement, i), -1);
        if (holds_event_ids(statement, i))
            query->event_column = i;
    }

    int status = sqlite3_step(statement);
    for (; status == SQLITE_ROW && query->n_rows < max_rows; status = sqlite3_step(statement)) {
        for (int i = 0; i < n_columns; i++)
            g_ptr_array_add(query->cells, read_cell(statement, i));
        query->n_rows++;
    }
    query->truncated = status == SQLITE_ROW;
    return status == SQLITE_ROW || status == SQLITE_DONE || report_failure(trace, error);
}

HuskQuery *husk_query_run(HuskTrace *trace, const char *sql, guint max_rows, GError **error)
{
    g_autoptr(HuskQuery) query = g_new0(HuskQuery, 1);
    sqlite3_stmt *statement = NULL;

    query->event_column = -1;
    query->cells = g_ptr_array_new_with_free_func(g_free);

    sqlite3_set_authorizer(trace->db, allow_only_reading, NULL);
    trace->runs_users_query = true;
    bool done = prepare(trace, sql, &statement, error) &&
                read_rows(trace, statement, max_rows, query, error);
    sqlite3_finalize(statement);
    trace->runs_users_query = false;
    sqlite3_set_authorizer(trace->db, NULL, NULL);
    return done ? g_steal_pointer(&query) : NULL;
}

void husk_query_free(HuskQuery *query)
{
    if (!query)
        return;
    g_strfreev(query->columns);
    g_ptr_array_unref(query->cells);
    g_free(query);
}

const char *husk_query_cell(const HuskQuery *query, guint row, guint column)
{
    return g_ptr_array_index(query->cells, row * query->n_columns + column);
}
