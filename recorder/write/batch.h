/* Rows that wait to be inserted, all in one transaction. */
#pragma once

#include "recorder/write/bytes.h"
#include "schema/schema.h"

/* Each takes rows with the columns of its table in tables.sql, in that order. */
typedef enum {
    HUSK_TABLE_META,
    HUSK_TABLE_SOURCE,
    HUSK_TABLE_FRAME,
    HUSK_TABLE_OP,
    HUSK_TABLE_ARGUMENTS,
    HUSK_TABLE_EVENT,
    HUSK_TABLE_EVENT_END, /* (id, last, out0) of an event that an earlier batch left open */
    HUSK_TABLE_EVENT_OP,  /* (id, op) of one that has turned out otherwise */
    HUSK_TABLE_MORE_OPERAND,
    HUSK_TABLE_MORE_UNWRAP,
    HUSK_TABLE_MORE_SAVED,
    HUSK_TABLE_LAYOUT,
    HUSK_TABLE_TENSOR,
    HUSK_TABLE_VALUE,
    HUSK_TABLE_VALUE_PART,
    HUSK_TABLE_LINK,
    HUSK_TABLE_LEVEL,
    HUSK_TABLE_GRAPH,
    HUSK_TABLE_ATTENTION,
    HUSK_TABLE_PROGRAM,
    HUSK_TABLE_PROGRAM_STEP,
    HUSK_TABLE_ERROR,
    HUSK_TABLE_OLD_EVENTS, /* these two are orders to delete; see discard.c */
    HUSK_TABLE_OLD_ROWS,
    HUSK_N_TABLES,
} HuskTable;

typedef struct {
    enum {
        HUSK_CELL_NULL,
        HUSK_CELL_INTEGER,
        HUSK_CELL_REAL,
        HUSK_CELL_TEXT,
        HUSK_CELL_BLOB,
    } type;
    uint32_t length; /* of a text or blob */
    union {
        int64_t integer;
        double real;
        size_t start; /* of a text or blob, in the batch's payload */
    };
} HuskCell;

typedef struct {
    HuskBytes cells[HUSK_N_TABLES];
    HuskBytes payload;
    size_t size; /* of all the above, in bytes */
    bool out_of_memory;
} HuskBatch;

#define HUSK_NULL_CELL ((HuskCell){.type = HUSK_CELL_NULL})

static inline HuskCell husk_cell_integer(int64_t integer)
{
    return (HuskCell){.type = HUSK_CELL_INTEGER, .integer = integer};
}

static inline HuskCell husk_cell_integer_if(bool present, int64_t integer)
{
    return (HuskCell){.type = present ? HUSK_CELL_INTEGER : HUSK_CELL_NULL, .integer = integer};
}

/* For ids and the other columns where NULL stands for 0. */
static inline HuskCell husk_cell_nonzero(int64_t integer)
{
    return husk_cell_integer_if(integer != 0, integer);
}

static inline HuskCell husk_cell_real(double real)
{
    return (HuskCell){.type = HUSK_CELL_REAL, .real = real};
}

/* These copy the data into @batch. A NULL @text gives a NULL cell. */
HuskCell husk_batch_text(HuskBatch *batch, const char *text);
HuskCell husk_batch_blob(HuskBatch *batch, const void *data, size_t size);

static inline void husk_batch_append(HuskBatch *batch, HuskTable table, const HuskCell *row,
                                     size_t size)
{
    HuskCell *end = husk_bytes_extend(&batch->cells[table], size);

    if (!end) {
        batch->out_of_memory = true;
        return;
    }
    /* Field by field, so that the compiler builds the row in place and not on the stack first. */
    for (size_t i = 0; i < size / sizeof *row; i++) {
        end[i].type = row[i].type;
        end[i].length = row[i].length;
        end[i].integer = row[i].integer;
    }
    batch->size += size;
}

#define HUSK_BATCH_ADD(batch, table, ...)                     \
    do {                                                      \
        const HuskCell cells[] = {__VA_ARGS__};               \
        husk_batch_append(batch, table, cells, sizeof cells); \
    } while (0)

static inline void husk_batch_meta(HuskBatch *batch, const char *key, HuskCell value)
{
    HUSK_BATCH_ADD(batch, HUSK_TABLE_META, husk_batch_text(batch, key), value);
}

static inline HuskCell *husk_batch_cells(const HuskBatch *batch, HuskTable table)
{
    return (HuskCell *)batch->cells[table].data;
}

static inline size_t husk_batch_count_cells(const HuskBatch *batch, HuskTable table)
{
    return batch->cells[table].size / sizeof(HuskCell);
}

/* Empties @batch, and keeps its memory for the next rows. */
void husk_batch_clear(HuskBatch *batch);
void husk_batch_free(HuskBatch *batch);
