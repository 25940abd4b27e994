/*
 * Writes a trace. It takes plain structs and knows nothing of who feeds it.
 *
 * Any thread may call it. A call copies what it is given into a bounded buffer, and waits when that
 * is full; a thread of the writer's own inserts the rows and commits every few tens of
 * milliseconds.
 *
 * The first failure sticks: what was committed stays, later calls do nothing and return 0, and
 * husk_writer_close() gives the cause. In a forked child every call does nothing.
 */
#pragma once

#include "schema/program.h"

#define HUSK_WRITER_DEFAULT_BUDGET (INT64_C(1) << 30)

typedef struct HuskWriter HuskWriter;

typedef struct {
    char text[1024];
} HuskWriterError;

/**
 * Starts a trace at @path that keeps @budget bytes of values. Past that it keeps statistics, and
 * the bytes only of tiny values and of the first few that are not finite.
 *
 * An earlier trace there is replaced, but only once the new one can be written. Any other file
 * that is not empty, and a trace that is still being recorded, is refused.
 *
 * Returns: NULL on failure, with the cause in @error.
 */
HuskWriter *husk_writer_open(const char *path, HuskKeep keep, int64_t budget,
                             HuskWriterError *error);

/**
 * Ends the events that are still open, folds the trace into one file and frees @writer. No other
 * thread may be calling it.
 *
 * Returns: false if any write failed, with the first cause in @error.
 */
bool husk_writer_close(HuskWriter *writer, HuskWriterError *error);

/**
 * Keeps only the last @count outermost transform calls, or all for 0. Call it before any event.
 *
 * The first call that raises or returns a NaN is the last: the recording stops where the next would
 * begin.
 */
void husk_writer_keep_last(HuskWriter *writer, int64_t count);

/* False once @tensor has been discarded with its call. If it is still in use, write it again. */
bool husk_writer_has_tensor(const HuskWriter *writer, HuskId tensor);

/* Sets a fact about the run. The writer sets state, husk, values, budget and started itself. */
void husk_writer_meta(HuskWriter *writer, const char *key, const char *value);

/* ---- The user's code ---- */

/* Stores @text, which may be NULL, the first time that @path is seen. */
HuskId husk_writer_source(HuskWriter *writer, const char *path, const char *text);

typedef struct {
    HuskId caller;
    HuskId source;
    int line;
    const char *function;
    const char *target; /* these two may be NULL */
    const char *module;
} HuskWriteFrame;

HuskId husk_writer_frame(HuskWriter *writer, const HuskWriteFrame *frame);

/* ---- Tensors ---- */

/* What the writer remembers of one storage. The caller keeps it with the storage, zeroed at first,
 * and sets @written when the bytes may have changed, or are viewed as another dtype. */
typedef struct {
    HuskId first_value;
    HuskId value;
    HuskId tensor; /* the latest that refers to @value */
    int64_t generation;
    bool bytes_kept;
    bool written;
} HuskStorageMemo;

typedef struct {
    const char *dtype;
    int ndim;
    const int64_t *shape; /* -1 where a size is not known */
    HuskId made_by;
} HuskWriteTensor;

typedef struct {
    const char *device;
    const int64_t *strides; /* these three count elements */
    int64_t offset;
    int64_t length;
    const void *bytes; /* the whole storage; NULL for a tensor without data */
    HuskStorageMemo *memo;
} HuskWriteMemory;

typedef struct {
    const char *kind; /* "batched", "grad", "jvp" */
    int level;
    int batch_dim; /* -1 unless batched */
    HuskId inner;
    HuskId owner;
} HuskWriteWrapper;

HuskId husk_writer_plain(HuskWriter *writer, const HuskWriteTensor *tensor,
                         const HuskWriteMemory *memory);
HuskId husk_writer_wrapper(HuskWriter *writer, const HuskWriteTensor *tensor,
                           const HuskWriteWrapper *wrapper);

/* Either of those, whichever of @wrapper and @memory is not NULL. @shape, which may be NULL, is a
 * JSON array with text for the sizes that are not known. */
HuskId husk_writer_spelled(HuskWriter *writer, const HuskWriteTensor *tensor, const char *shape,
                           const HuskWriteWrapper *wrapper, const HuskWriteMemory *memory);
void husk_writer_link(HuskWriter *writer, HuskId tensor, const char *kind, HuskId other);

/* ---- Events ---- */

typedef struct {
    const char *name;
    enum {
        HUSK_WRITE_NULL,
        HUSK_WRITE_BOOL, /* in @integer */
        HUSK_WRITE_INTEGER,
        HUSK_WRITE_REAL,
        HUSK_WRITE_TEXT,
        HUSK_WRITE_INTEGERS,
    } type;
    union {
        int64_t integer;
        double real;
        const char *text;
        struct {
            const int64_t *items;
            int count;
        } integers;
    };
} HuskWriteArgument;

/* Returns the id for HuskWriteEvent.arguments: 0 if @count is 0. */
HuskId husk_writer_arguments(HuskWriter *writer, const HuskWriteArgument *arguments, int count);

/* The same for a JSON object that the caller has already rendered. */
HuskId husk_writer_arguments_json(HuskWriter *writer, const char *json);

typedef struct {
    HuskId tensor; /* 0 where the operand is a number or absent */
    bool peeled;   /* the event takes this tensor's outermost wrapper off */
} HuskWriteInput;

typedef struct {
    HuskEventKind kind;
    const char *name;
    int level;             /* 0 if none applies */
    const char *transform; /* these two may be NULL */
    const char *action;
    uint32_t saved; /* as the column op.saved */
    bool grad_enabled;
    bool traced;
    HuskId frame;
    HuskId arguments;
    HuskId partner; /* as the column event.partner */
    const HuskWriteInput *inputs;
    int n_inputs;
} HuskWriteEvent;

/* Opens an event inside the calling thread's innermost open one. */
HuskId husk_writer_begin(HuskWriter *writer, const HuskWriteEvent *event);

/* Ends the calling thread's innermost open event. An output of 0 is left out. */
void husk_writer_end(HuskWriter *writer, const HuskId *outputs, int n_outputs);

/* Gives the event @id the kind, name, action and the like of @event, once those are known. */
void husk_writer_restate(HuskWriter *writer, HuskId id, const HuskWriteEvent *event);

/* Notes that @event took off the wrapper @outer, which is not one of its peeled inputs. */
void husk_writer_unwrap(HuskWriter *writer, HuskId event, HuskId outer);

/* Notes that @event saved @tensor for backward, beyond what HuskWriteEvent.saved can say. */
void husk_writer_saved(HuskWriter *writer, HuskId event, int position, HuskId tensor);

/* Rows of the tables `level` and `error`. A later call for the same event replaces the row. */
typedef struct {
    const char *function;
    int64_t batch_size; /* -1 unless vmap */
    int64_t first_lane;
    HuskId built_at;
    HuskId returned_at;
} HuskWriteLevel;

typedef struct {
    const char *cause; /* may be NULL */
    const char *message;
    const char *traceback; /* may be NULL */
    bool fatal;
    HuskId origin; /* a frame, or 0 */
} HuskWriteError;

void husk_writer_level(HuskWriter *writer, HuskId event, const HuskWriteLevel *level);
void husk_writer_error(HuskWriter *writer, HuskId event, const HuskWriteError *error);

/* A row of the table `graph`. The caller numbers them, since a scope names its graph first. */
typedef struct {
    const char *kind;
    const char *name;
    const char *code;
} HuskWriteGraph;

void husk_writer_graph(HuskWriter *writer, HuskId id, const HuskWriteGraph *graph);

/* ---- Fused attention ---- */

/* Returns the id of @program, whose rows are stored once however often it comes. */
HuskId husk_writer_program(HuskWriter *writer, const HuskStoredProgram *program);

typedef struct {
    double scale;
    int64_t query_block;
    int64_t key_block;
    int n_lane_axes;
    HuskId score_mod; /* these two may be 0 */
    HuskId mask_mod;
} HuskWriteAttention;

void husk_writer_attention(HuskWriter *writer, HuskId kernel, const HuskWriteAttention *attention);
