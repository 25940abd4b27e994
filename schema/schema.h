/* The trace format's identity and vocabulary, shared by the writer and the reader. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HUSK_TRACE_APPLICATION_ID 0x4875736B /* "Husk" */
#define HUSK_TRACE_FORMAT 1
#define HUSK_TRACE_IDS_PER_THREAD INT64_C(10000000000)
#define HUSK_TRACE_MAX_DIMS 64
#define HUSK_TRACE_MAX_LEVELS 64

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

/* How to read the elements of one dtype. */
typedef struct {
    const char *name;       /* "float32" */
    const char *short_name; /* "f32" */
    const char *numpy;      /* "<f4" */
    size_t size;
    enum {
        HUSK_ELEMENT_BOOL,
        HUSK_ELEMENT_INTEGER,
        HUSK_ELEMENT_FLOAT,
    } category;
    /* Both read element @index of @bytes, which need not be aligned. */
    double (*real)(const void *bytes, int64_t index);
    int64_t (*integer)(const void *bytes, int64_t index); /* NULL for floats */
} HuskElementType;

/* Returns NULL for a dtype whose elements this version cannot read. */
const HuskElementType *husk_element_type_find(const char *name);
