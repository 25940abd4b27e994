/* The reader counts on the format's keys: that an id is one row, and that finding it is a seek. */
#include "recorder/read/tables.h"

#include "recorder/read/database.h"

/* Leaves out what an editor may respell: comments, spaces, quotes and case. */
static char *essence_of(const char *sql)
{
    GString *essence = g_string_new(NULL);

    while (*sql) {
        bool is_comment = sql[0] == '-' && sql[1] == '-';

        if (!is_comment && !g_ascii_isspace(*sql) && *sql != '"')
            g_string_append_c(essence, g_ascii_tolower(*sql));
        sql += is_comment ? strcspn(sql, "\n") : 1;
    }
    return g_string_free(essence, FALSE);
}

static bool check_definitions(HuskTrace *trace, GError **error)
{
    g_autofree char *format = essence_of(husk_schema_tables);
    g_auto(HuskRows) rows = husk_rows_start(
        trace, "SELECT lower(name), sql || ';' FROM sqlite_schema WHERE type LIKE 'table'", NULL,
        0);

    while (husk_rows_next(&rows)) {
        const char *name = husk_rows_string(&rows, 0);
        const char *sql = (const char *)sqlite3_column_text(rows.statement, 1);
        g_autofree char *opening = g_strconcat("createtable", name, "(", NULL);
        g_autofree char *definition = essence_of(sql ? sql : "");
        const char *wanted = name ? strstr(format, opening) : NULL;

        if (wanted && !g_str_has_prefix(wanted, definition)) {
            husk_database_damaged(trace, error,
                                  "its table '%s' has other columns or keys than "
                                  "the format's",
                                  name);
            return false;
        }
    }
    return true;
}

/* A generated column is a stranger's SQL too, and would run whenever it was read. */
static bool check_columns(HuskTrace *trace, GError **error)
{
    if (husk_rows_single(husk_rows_start(trace,
                                         "SELECT 1 FROM sqlite_schema AS entry,"
                                         " pragma_table_xinfo(entry.name, 'main')"
                                         " WHERE entry.type = 'table' AND hidden",
                                         NULL, 0))) {
        husk_database_damaged(trace, error, "it has a computed column");
        return false;
    }
    return true;
}

bool husk_tables_check(HuskTrace *trace, GError **error)
{
    return check_columns(trace, error) && check_definitions(trace, error) &&
           husk_trace_check(trace, error);
}
