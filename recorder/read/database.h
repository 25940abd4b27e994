/* The connection behind a HuskTrace. For the reader's own files, and for copying rows on export. */
#pragma once

#include <sqlite3.h>
#include <sys/stat.h>

#include "recorder/read/trace.h"

/* These leave room for arithmetic on what a trace claims. */
#define HUSK_MAX_EVENT_ID (INT64_C(1) << 60)
#define HUSK_MAX_ELEMENTS (INT64_C(1) << 56)

/* Longer text is cut, since any number of events may show it. */
#define HUSK_MAX_NAME_BYTES 4096
#define HUSK_MAX_MESSAGE_BYTES 16384
#define HUSK_MAX_TRACEBACK_BYTES (1 << 18)
#define HUSK_MAX_SOURCE_BYTES (1 << 22)

/* Rows that never change are read once, and kept by id. */
typedef enum {
    HUSK_CACHE_OPS,
    HUSK_CACHE_FRAMES,
    HUSK_CACHE_SOURCES,
    HUSK_CACHE_LAYOUTS,
    HUSK_N_CACHES,
} HuskCache;

/* Rows too many to keep. Describing one event asks for the same few again and again. */
typedef enum {
    HUSK_RECENT_EVENTS,
    HUSK_RECENT_OPERANDS,
    HUSK_RECENT_ARGUMENTS,
    HUSK_RECENT_TENSORS,
    HUSK_RECENT_VALUES,
    HUSK_RECENT_FIRST_LANES,
    HUSK_N_RECENT,
} HuskRecent;

#define HUSK_RECENT_SLOTS 512

typedef struct {
    HuskId id;
    void *row;
    GDestroyNotify free;
} HuskRecentSlot;

struct HuskTrace {
    char *path;
    sqlite3 *db;
    struct stat file;       /* as it was when the connection was made */
    bool has_log;           /* it is in WAL mode, so a recording may be adding to it */
    int64_t version;        /* SQLite's data_version at the last refresh */
    HuskKeep shown;         /* how much of the values to let be seen */
    GHashTable *statements; /* by the address of their SQL */
    GHashTable *caches[HUSK_N_CACHES];
    HuskRecentSlot recent[HUSK_N_RECENT][HUSK_RECENT_SLOTS];
    HuskId read_up_to[HUSK_N_RECENT]; /* see records.h */
    GStringChunk *strings;
    GCancellable *cancellable;
    HuskProgress progress;
    void *progress_data;
    GError *failure;
    bool given_up;         /* see patience.h */
    bool runs_users_query; /* which may take as long as its author likes */

    /* What onion-context.c last read, because each operand of an event asks for the same. */
    HuskId stages_of;
    GPtrArray *stages;
};

/* A query in progress. Declare it with g_auto(), which ends it. */
typedef struct {
    HuskTrace *trace;
    sqlite3_stmt *statement;
    bool temporary;

    /* Of a scan of events: the way it goes, or 0, and the id that it has reached. */
    int direction;
    HuskId reached;
} HuskRows;

/* Starts @sql, a string constant, with the integers that follow as its parameters. */
#define husk_rows(trace, sql, ...) \
    husk_rows_start(trace, sql, (const int64_t[]){__VA_ARGS__}, HUSK_COUNT_INTEGERS(__VA_ARGS__))
#define HUSK_COUNT_INTEGERS(...) ((int)(sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)))

HuskRows husk_rows_start(HuskTrace *trace, const char *sql, const int64_t *parameters, int count);

/* Starts @sql, a string constant, with @text as its one parameter. */
HuskRows husk_rows_with_text(HuskTrace *trace, const char *sql, const char *text);

/* Moves to the next row. Returns false at the end, and on a failure, which the trace remembers. */
bool husk_rows_next(HuskRows *rows);

void husk_rows_end(HuskRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuskRows, husk_rows_end)

bool husk_rows_is_null(const HuskRows *rows, int column);
int64_t husk_rows_integer(const HuskRows *rows, int column);

/* NaN for NULL, which is how SQLite stores it. */
double husk_rows_real(const HuskRows *rows, int column);

/* These give valid UTF-8, or NULL for NULL. The first two belong to the trace, and are cut after
 * HUSK_MAX_NAME_BYTES and @max_bytes. The last is whole, and yours. */
const char *husk_rows_string(const HuskRows *rows, int column);
const char *husk_rows_passage(const HuskRows *rows, int column, size_t max_bytes);
char *husk_rows_dup_string(const HuskRows *rows, int column);

/* Reads "[2, 3]" and returns the count, or -1. */
int husk_rows_sizes(const HuskRows *rows, int column, int64_t sizes[HUSK_TRACE_MAX_DIMS]);

/* The same, but a size may be HUSK_UNKNOWN_SIZE. */
int husk_rows_shape(const HuskRows *rows, int column, int64_t sizes[HUSK_TRACE_MAX_DIMS],
                    const char *symbols[HUSK_TRACE_MAX_DIMS]);

/* The first column of the first row, or 0. */
int64_t husk_rows_single(HuskRows rows);

/* The first column of all rows, as an array of HuskId. */
GArray *husk_rows_ids(HuskRows rows);

void *husk_cache_find(HuskTrace *trace, HuskCache cache, HuskId id);

/* Keeps @row, one block from g_malloc(), for the life of the trace. Returns it. */
void *husk_cache_keep(HuskTrace *trace, HuskCache cache, HuskId id, void *row);

/* The result lasts until the next row of its kind is kept. */
void *husk_recent_find(HuskTrace *trace, HuskRecent kind, HuskId id);

/* Takes @row, which a recording that goes on must not be able to change. */
void husk_recent_keep(HuskTrace *trace, HuskRecent kind, HuskId id, void *row, GDestroyNotify free);

void husk_recent_clear(HuskTrace *trace);

/* Swaps the connections of two traces that hold the same recording. */
void husk_database_adopt(HuskTrace *trace, HuskTrace *other);

/* The last event so far of the thread that @event is in; at least @event. */
HuskId husk_database_thread_end(HuskTrace *trace, HuskId event);

/* Sets @error to what the connection's last failure means. */
void husk_database_error(HuskTrace *trace, GError **error);

/* Sets @error to say that the trace is damaged, and how. */
void husk_database_damaged(HuskTrace *trace, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
