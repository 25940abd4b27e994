#include "tests/support/inspect.h"

#include <glib.h>
#include <sqlite3.h>

static int append_row(void *data, int n_columns, char **cells, char **names)
{
    GString *rows = data;

    g_string_append(rows, rows->len ? "; " : "");
    for (int i = 0; i < n_columns; i++)
        g_string_append_printf(rows, "%s%s", i ? "|" : "", cells[i] ? cells[i] : "NULL");
    return 0;
}

const char *inspect_sql(const char *path, const char *sql)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    sqlite3 *db = NULL;

    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK ||
        sqlite3_exec(db, sql, append_row, rows, NULL) != SQLITE_OK)
        g_string_printf(rows, "error: %s", sqlite3_errmsg(db));
    sqlite3_close(db);
    return g_intern_string(rows->str);
}

const char *inspect_text(const char *path)
{
    g_autofree char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? g_intern_string(text) : "";
}

bool inspect_holds(const char *path, const void *needle, size_t size)
{
    g_autofree char *contents = NULL;
    gsize length = 0;

    if (!g_file_get_contents(path, &contents, &length, NULL))
        g_error("cannot read %s", path);
    return memmem(contents, length, needle, size) != NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *inspect_folder(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);

    g_autofree char *joined = g_strjoinv(" ", (char **)names->pdata);
    return g_intern_string(joined);
}
