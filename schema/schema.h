/* The trace format's identity and vocabulary, shared by the writer and the reader. */
#pragma once

#include "schema/elements.h"

#define HUSK_TRACE_APPLICATION_ID 0x4875736B /* "Husk" */
#define HUSK_TRACE_PART_BYTES (1 << 20)

/* In SQL: how many bytes a row of `value` has, or NULL. */
#define HUSK_VALUE_LENGTH "iif(typeof(bytes) = 'integer', bytes, length(bytes))"

#define HUSK_TRACE_FORMAT 1
#define HUSK_TRACE_IDS_PER_THREAD INT64_C(10000000000)
#define HUSK_TRACE_MAX_DIMS 64
#define HUSK_TRACE_MAX_LEVELS 64
#define HUSK_UNKNOWN_SIZE (-1) /* of an axis that is symbolic or ragged */

/* The id of a row. 0 stands for NULL. */
typedef int64_t HuskId;

/* The text of tables.sql and views.sql. */
extern const char husk_schema_tables[];
extern const char husk_schema_views[];

typedef enum {
    HUSK_EVENT_TRANSFORM,
    HUSK_EVENT_CALL,
    HUSK_EVENT_DISPATCH,
    HUSK_EVENT_KERNEL,
    HUSK_EVENT_WRAP,
    HUSK_EVENT_UNWRAP,
    HUSK_EVENT_BACKWARD,
    HUSK_EVENT_SCOPE,
    HUSK_EVENT_ERROR,
    HUSK_EVENT_CHECK,
    HUSK_EVENT_OTHER, /* a kind that this version does not know */
} HuskEventKind;

const char *husk_event_kind_name(HuskEventKind kind);
HuskEventKind husk_event_kind_from_name(const char *name);

/* How much of the data a trace keeps. */
typedef enum {
    HUSK_KEEP_ALL,
    HUSK_KEEP_STATS,
    HUSK_KEEP_NONE,
} HuskKeep;

const char *husk_keep_name(HuskKeep keep);
bool husk_keep_from_name(const char *name, HuskKeep *keep);
