#include "tests/support/scratch.h"

#include <ftw.h>
#include <glib.h>
#include <sqlite3.h>
#include <stdio.h>

#define MAX_OPEN_FOLDERS 8

static char *folder;

const char *scratch_path(const char *name)
{
    if (!folder)
        folder = g_dir_make_tmp("husk-test-XXXXXX", NULL);
    g_assert_nonnull(folder);

    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_intern_string(path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

void scratch_remove(void)
{
    if (folder)
        nftw(folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(&folder, g_free);
}

static int keep_first_column(void *result, int n_columns, char **cells, char **names)
{
    *(int64_t *)result = cells[0] ? g_ascii_strtoll(cells[0], NULL, 10) : 0;
    return 0;
}

int64_t scratch_sql(const char *path, const char *sql)
{
    sqlite3 *db = NULL;
    int64_t result = 0;

    if (sqlite3_open(path, &db) != SQLITE_OK ||
        sqlite3_exec(db, sql, keep_first_column, &result, NULL) != SQLITE_OK)
        g_error("%s, in: %s", sqlite3_errmsg(db), sql);
    sqlite3_close(db);
    return result;
}
