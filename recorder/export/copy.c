#include "recorder/export/copy.h"

#include <errno.h>

#include "recorder/read/save.h"

#define ROWS_BETWEEN_ADVANCES 4096

bool husk_copy_check(const HuskCopy *copy, sqlite3 *db, int status)
{
    if (status == SQLITE_OK || status == SQLITE_DONE)
        return true;
    if (db == copy->from)
        husk_database_error(copy->job->trace, copy->error);
    else if (sqlite3_errcode(db) == SQLITE_CONSTRAINT || sqlite3_errcode(db) == SQLITE_MISMATCH)
        husk_database_damaged(copy->job->trace, copy->error, "%s", sqlite3_errmsg(db));
    else if (sqlite3_errcode(db) == SQLITE_IOERR && sqlite3_system_errno(db))
        husk_save_failed(copy->job->output, sqlite3_system_errno(db), copy->error);
    else
        g_set_error(copy->error, G_IO_ERROR, G_IO_ERROR_FAILED, "cannot write %s: %s",
                    copy->job->output, sqlite3_errmsg(db));
    return false;
}

static void bind_named(sqlite3_stmt *statement, const char *name, int64_t value)
{
    int index = sqlite3_bind_parameter_index(statement, name);

    if (index)
        sqlite3_bind_int64(statement, index, value);
}

/* Prepares the first statement of @sql, with the job's options as its named parameters. */
static sqlite3_stmt *prepare(const HuskCopy *copy, sqlite3 *db, const char *sql, const char **rest)
{
    const HuskExportJob *job = copy->job;
    sqlite3_stmt *statement = NULL;

    if (!husk_copy_check(copy, db, sqlite3_prepare_v2(db, sql, -1, &statement, rest)))
        return NULL;
    bind_named(statement, ":first", job->range.first);
    bind_named(statement, ":last", job->range.last);
    bind_named(statement, ":source", !job->options.no_source);
    bind_named(statement, ":statistics", job->options.values != HUSK_KEEP_NONE);
    bind_named(statement, ":elements", job->options.values == HUSK_KEEP_ALL);
    return statement;
}

bool husk_copy_script(const HuskCopy *copy, sqlite3 *db, const char *sql)
{
    while (*sql) {
        g_autoptr(sqlite3_stmt) statement = prepare(copy, db, sql, &sql);

        if (!statement || !husk_copy_check(copy, db, sqlite3_step(statement)))
            return false;
    }
    return true;
}

bool husk_copy_change(const HuskCopy *copy, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);

    bool changed =
        sql ? husk_copy_check(copy, copy->to, sqlite3_exec(copy->to, sql, NULL, NULL, NULL))
            : husk_save_failed(copy->job->output, ENOMEM, copy->error);
    sqlite3_free(sql);
    return changed;
}

bool husk_copy_count(const HuskCopy *copy, sqlite3 *db, const char *sql, int64_t *result)
{
    g_autoptr(sqlite3_stmt) statement = prepare(copy, db, sql, NULL);

    if (!statement)
        return false;

    int status = sqlite3_step(statement);
    *result = status == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    return status == SQLITE_ROW || husk_copy_check(copy, db, status);
}

bool husk_copy_advance(HuskCopy *copy)
{
    return husk_job_advance(copy->job, (double)copy->done / (double)MAX(copy->total, 1),
                            copy->error);
}

bool husk_copy_each_row(HuskCopy *copy, sqlite3_stmt *rows, const char *sql, HuskCopyHandler handle)
{
    g_autoptr(sqlite3_stmt) statement = rows ? prepare(copy, copy->to, sql, NULL) : NULL;
    int status = SQLITE_OK;

    while (statement && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        if (!handle(copy, rows, statement) ||
            (++copy->done % ROWS_BETWEEN_ADVANCES == 0 && !husk_copy_advance(copy)))
            return false;
    }
    return statement && husk_copy_check(copy, copy->from, status);
}

bool husk_copy_run(const HuskCopy *copy, sqlite3_stmt *statement)
{
    sqlite3_step(statement);
    return husk_copy_check(copy, copy->to, sqlite3_reset(statement));
}

bool husk_copy_row(HuskCopy *copy, sqlite3_stmt *row, sqlite3_stmt *statement)
{
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        if (!husk_copy_check(copy, copy->to,
                             sqlite3_bind_value(statement, i + 1, sqlite3_column_value(row, i))))
            return false;
    }
    return husk_copy_run(copy, statement);
}

sqlite3_stmt *husk_copy_select(const HuskCopy *copy, const HuskCopyTable *table,
                               const char *columns, const char *condition)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT %s FROM %s WHERE %s AND %s", columns, table->name,
                        copy->job->is_partial ? table->wanted : "true", condition);

    return prepare(copy, copy->from, sql, NULL);
}

bool husk_copy_table(HuskCopy *copy, const HuskCopyTable *table)
{
    g_autoptr(sqlite3_stmt) rows = husk_copy_select(copy, table, table->columns, "true");
    g_autoptr(GString) insert = g_string_new(NULL);

    g_string_printf(insert, "INSERT OR FAIL INTO %s VALUES (?", table->name);
    for (int i = 1; i < sqlite3_column_count(rows); i++)
        g_string_append(insert, ", ?");
    g_string_append(insert, ")");
    return husk_copy_each_row(copy, rows, insert->str, husk_copy_row);
}
