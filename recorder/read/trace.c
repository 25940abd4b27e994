#include "recorder/read/trace.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "recorder/read/database.h"
#include "recorder/read/patience.h"
#include "recorder/read/tables.h"

#define HEAP_LIMIT (INT64_C(768) << 20)
#define BUSY_TIMEOUT_MS 2000
#define INSTRUCTIONS_BETWEEN_CANCEL_CHECKS 10000

G_DEFINE_QUARK(husk_trace_error, husk_trace_error)

static bool check_file(const char *path, struct stat *file, GError **error)
{
    if (stat(path, file) != 0 || g_access(path, R_OK) != 0) {
        int cause = errno;
        g_set_error(error, HUSK_TRACE_ERROR,
                    cause == ENOENT ? HUSK_TRACE_ERROR_MISSING : HUSK_TRACE_ERROR_UNREADABLE,
                    "cannot open %s: %s", path, g_strerror(cause));
        return false;
    }
    if (!S_ISREG(file->st_mode)) {
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_UNREADABLE,
                    "cannot open %s: it is %s", path,
                    S_ISDIR(file->st_mode) ? "a folder" : "not a regular file");
        return false;
    }
    return true;
}

/* SQLite opens these unasked, and would wait for ever on a pipe. */
static bool check_companions(const char *path, GError **error)
{
    static const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    g_autofree char *real = realpath(path, NULL);

    for (size_t i = 0; real && i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *companion = g_strconcat(real, suffixes[i], NULL);
        struct stat file;

        if (stat(companion, &file) == 0 && !S_ISREG(file.st_mode))
            return check_file(companion, &file, error);
    }
    return true;
}

static int should_stop(void *data)
{
    HuskTrace *trace = data;

    return g_cancellable_is_cancelled(trace->cancellable) ||
           (!trace->runs_users_query && !husk_patience_lasts(trace));
}

/* Applies SQLite's advice for files from strangers: nothing that the file holds may run. */
static void distrust(HuskTrace *trace)
{
    sqlite3 *db = trace->db;

    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_drop_modules(db, (const char *[]){"json_each", "json_tree", NULL});
    sqlite3_hard_heap_limit64(HEAP_LIMIT);
    sqlite3_progress_handler(db, INSTRUCTIONS_BETWEEN_CANCEL_CHECKS, should_stop, trace);
    sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
}

/* Returns SQLite's status after the first read of the file. */
static int connect_with(HuskTrace *trace, const char *options)
{
    g_autofree char *absolute = g_canonicalize_filename(trace->path, NULL);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", FALSE);
    g_autofree char *uri = g_strconcat("file://", escaped, options, NULL);

    sqlite3_close(trace->db);
    int status = sqlite3_open_v2(
        uri, &trace->db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    if (status != SQLITE_OK)
        return status;
    distrust(trace);
    return sqlite3_exec(trace->db, "PRAGMA cell_size_check = ON; PRAGMA application_id", NULL, NULL,
                        NULL);
}

static bool is_in_wal_mode(HuskTrace *trace)
{
    sqlite3_stmt *mode = NULL;

    sqlite3_prepare_v2(trace->db, "PRAGMA journal_mode", -1, &mode, NULL);
    bool is_wal = mode && sqlite3_step(mode) == SQLITE_ROW &&
                  g_strcmp0((const char *)sqlite3_column_text(mode, 0), "wal") == 0;
    sqlite3_finalize(mode);
    return is_wal;
}

static bool connect_to_trace(HuskTrace *trace, GError **error)
{
    int status = connect_with(trace, "");

    trace->has_log = status == SQLITE_OK && is_in_wal_mode(trace);

    /* SQLite finds a log by its name, so when the program is recorded again, a reader of the
     * finished trace would start reading the new one's log over the old pages. */
    if (status == SQLITE_OK && !trace->has_log)
        status = connect_with(trace, "?immutable=1");

    /* A recording that was cut short is still in WAL mode, which wants an index file beside it.
     * Where none can be made, SQLite keeps the index in memory if it need not share it. */
    if (status == SQLITE_CANTOPEN || status == SQLITE_READONLY) {
        g_autofree char *log = g_strconcat(trace->path, "-wal", NULL);
        bool has_log = g_file_test(log, G_FILE_TEST_EXISTS);

        connect_with(trace, has_log ? "?vfs=unix-none" : "?immutable=1");
        status = sqlite3_exec(trace->db, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA application_id",
                              NULL, NULL, NULL);
    }
    if (status != SQLITE_OK && status != SQLITE_NOTADB) {
        husk_database_error(trace, error);
        return false;
    }
    if (status == SQLITE_NOTADB ||
        husk_rows_single(husk_rows_start(trace, "PRAGMA application_id", NULL, 0)) !=
            HUSK_TRACE_APPLICATION_ID) {
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NOT_A_TRACE, "%s is not a husk trace",
                    trace->path);
        return false;
    }
    return true;
}

static bool check_format(HuskTrace *trace, GError **error)
{
    int64_t format = husk_rows_single(husk_rows_start(trace, "PRAGMA user_version", NULL, 0));

    if (format > HUSK_TRACE_FORMAT) {
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NEWER_FORMAT,
                    "%s is in trace format %" G_GINT64_FORMAT
                    ", but husk %s reads formats up to %d; it needs a newer husk",
                    trace->path, format, HUSK_VERSION, HUSK_TRACE_FORMAT);
        return false;
    }
    return true;
}

/* The views stored in the file are a stranger's SQL. Temporary ones of our own hide them. */
static bool create_views(HuskTrace *trace, GError **error)
{
    static const char touch_every_table[] =
        "SELECT 1 FROM events, operands, tensors, unwraps, links, transforms, errors, info LIMIT 0";
    g_autoptr(GString) sql = g_string_new(husk_schema_views);

    g_string_replace(sql, "CREATE VIEW", "CREATE TEMP VIEW", 0);
    g_string_prepend(sql, "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -1024;");
    g_string_append(sql, touch_every_table);
    if (sqlite3_exec(trace->db, sql->str, NULL, NULL, NULL) != SQLITE_OK) {
        husk_database_error(trace, error);
        return false;
    }
    return true;
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

HuskTrace *husk_trace_open(const char *path, GError **error)
{
    g_autoptr(HuskTrace) trace = g_new0(HuskTrace, 1);

    trace->path = g_strdup(path);
    trace->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    trace->strings = g_string_chunk_new(4096);
    for (int i = 0; i < HUSK_N_CACHES; i++)
        trace->caches[i] = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);

    husk_patience_renew();
    if (!check_file(path, &trace->file, error) || !check_companions(path, error) ||
        !connect_to_trace(trace, error) || !check_format(trace, error) ||
        !husk_tables_check(trace, error) || !create_views(trace, error))
        return NULL;
    return g_steal_pointer(&trace);
}

HuskTrace *husk_trace_reopen(const HuskTrace *trace, GError **error)
{
    return husk_trace_open(trace->path, error);
}

void husk_database_adopt(HuskTrace *trace, HuskTrace *other)
{
    sqlite3 *db = trace->db;
    GHashTable *statements = trace->statements;

    trace->db = other->db;
    trace->statements = other->statements;
    trace->file = other->file;
    trace->has_log = other->has_log;
    other->db = db;
    other->statements = statements;
    distrust(trace);
    distrust(other);
}

void husk_trace_free(HuskTrace *trace)
{
    if (!trace)
        return;
    g_hash_table_unref(trace->statements);
    sqlite3_close(trace->db);
    for (int i = 0; i < HUSK_N_CACHES; i++)
        g_hash_table_unref(trace->caches[i]);
    husk_recent_clear(trace);
    g_string_chunk_free(trace->strings);
    g_clear_pointer(&trace->stages, g_ptr_array_unref);
    g_clear_object(&trace->cancellable);
    g_clear_error(&trace->failure);
    g_free(trace->path);
    g_free(trace);
}

const char *husk_trace_path(const HuskTrace *trace)
{
    return trace->path;
}

int64_t husk_trace_size(const HuskTrace *trace)
{
    g_autofree char *log_path = g_strconcat(trace->path, "-wal", NULL);
    GStatBuf file = {0};
    GStatBuf log = {0};

    g_stat(trace->path, &file);
    g_stat(log_path, &log);
    return file.st_size + log.st_size;
}

void husk_trace_set_cancellable(HuskTrace *trace, GCancellable *cancellable)
{
    g_set_object(&trace->cancellable, cancellable);
}

void husk_trace_set_progress(HuskTrace *trace, HuskProgress progress, void *data)
{
    trace->progress = progress;
    trace->progress_data = data;
}

void husk_trace_report_progress(HuskTrace *trace, const char *task, double fraction)
{
    if (trace->progress)
        trace->progress(task, CLAMP(fraction, 0, 1), trace->progress_data);
}

void husk_trace_withhold(HuskTrace *trace, HuskKeep shown)
{
    trace->shown = shown;
    husk_recent_clear(trace);
}

void husk_trace_begin_reads(HuskTrace *trace)
{
    sqlite3_exec(trace->db, "SAVEPOINT reads", NULL, NULL, NULL);
}

void husk_trace_end_reads(HuskTrace *trace)
{
    sqlite3_exec(trace->db, "RELEASE reads", NULL, NULL, NULL);
}

bool husk_trace_check(HuskTrace *trace, GError **error)
{
    if (!trace->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&trace->failure));
    return false;
}

bool husk_trace_is_sound(HuskTrace *trace)
{
    return husk_patience_lasts(trace) && !trace->failure &&
           !g_cancellable_set_error_if_cancelled(trace->cancellable, &trace->failure);
}

void husk_trace_fail(HuskTrace *trace, GError *error)
{
    if (trace->failure)
        g_error_free(error);
    else
        trace->failure = error;
}

const char *husk_trace_meta(HuskTrace *trace, const char *key)
{
    g_auto(HuskRows) rows = husk_rows_with_text(trace, "SELECT value FROM meta WHERE key = ?", key);

    return husk_rows_next(&rows) ? husk_rows_passage(&rows, 0, HUSK_MAX_MESSAGE_BYTES) : NULL;
}

bool husk_trace_is_complete(HuskTrace *trace)
{
    return g_strcmp0(husk_trace_meta(trace, "state"), "complete") == 0;
}

GArray *husk_trace_threads(HuskTrace *trace)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(HuskIdRange));

    for (HuskId after = 0;;) {
        HuskIdRange range = {
            .first = husk_rows_single(
                husk_rows(trace, "SELECT id FROM event WHERE id > ? ORDER BY id LIMIT 1", after)),
        };
        if (range.first <= after || range.first > HUSK_MAX_EVENT_ID)
            return threads;
        range.last = husk_database_thread_end(trace, range.first);
        g_array_append_val(threads, range);
        after = range.last;
    }
}

int husk_trace_max_level(HuskTrace *trace)
{
    return (int)husk_rows_single(husk_rows(
        trace, "SELECT max(level) FROM op WHERE level BETWEEN 1 AND ?", HUSK_TRACE_MAX_LEVELS));
}

const char *husk_trace_level_transforms(HuskTrace *trace, int level)
{
    g_auto(HuskRows) rows = husk_rows(trace,
                                      "SELECT group_concat(transform, ', ') FROM"
                                      " (SELECT DISTINCT transform FROM op WHERE level = ?)",
                                      level);

    return husk_rows_next(&rows) ? husk_rows_string(&rows, 0) : NULL;
}

bool husk_trace_has_op(HuskTrace *trace, const char *name)
{
    return husk_rows_single(husk_rows_with_text(trace, "SELECT 1 FROM op WHERE name = ?", name));
}
