/*
 * A reproduction on its way from a trace to Python: functions, their statements and their values.
 *
 * A statement's code is Python with holes: "$2;" for its input 2, and "@0;" for its function 0.
 * Whatever cannot be written becomes a `problem`, which matters only if the slice needs it.
 */
#pragma once

#include <json-glib/json-glib.h>

#include "recorder/export/job.h"
#include "recorder/findings/finding.h"

#define HUSK_NOT_MAPPED G_MININT

typedef struct HuskScriptValue HuskScriptValue;
typedef struct HuskScriptFunction HuskScriptFunction;
typedef struct HuskStatement HuskStatement;

/* One lane that is kept of an axis. */
typedef struct {
    int axis;
    int64_t index;
} HuskPick;

/* A Python variable. It stays the same through writes in place. */
struct HuskScriptValue {
    HuskId tensor;    /* as first seen; 0 if the run never got to it */
    const char *wish; /* the user's name for it, or NULL */
    const char *hint; /* a name to fall back on, or NULL */
    const char *problem;
    HuskScriptFunction *home;
    HuskStatement *maker;    /* NULL for data and parameters */
    HuskScriptValue *memory; /* the value that it is a view of, or itself */
    bool is_data;            /* the script holds its elements */
    bool is_written;         /* of a memory: by some statement */
    GArray *picks;           /* of HuskPick; may be NULL */

    /* Found by slicing. */
    int uses;
    int captures;   /* uses from a function inside its home */
    bool escapes;   /* it is used after its home has returned */
    bool is_wanted; /* of a memory: a later statement reads it */
    int64_t used_at;
    const HuskStatement *user; /* NULL for a return */
    int64_t effects_after;

    /* Given by writing. */
    const char *name;
    bool is_compound; /* @name is an expression with an operator */
    bool requires_grad;
};

struct HuskScriptFunction {
    const char *wish;
    const char *name;
    HuskScriptFunction *parent;
    GPtrArray *parameters; /* of HuskScriptValue */
    GPtrArray *statements;
    GPtrArray *returns;      /* of HuskScriptValue */
    guint n_aux;             /* how many of them, at the end, are has_aux's */
    const char *return_code; /* if not NULL, what it returns, with holes for @returns */
    bool grad_enabled;
    bool is_stub; /* it is never called */
    bool is_needed;
    GHashTable *local_names;
};

/* An argument of a transformed function. */
typedef struct {
    HuskScriptValue *outer;
    HuskScriptValue *inner; /* @outer itself if the transform hands it through */
    HuskScriptValue *tangent;
    int dim;
    int rank;               /* its place among the differentiated arguments, or -1 */
    bool is_handed_through; /* to the innermost function of a composition */
    const char *narrowing;  /* code that follows @outer to take one lane of it, or NULL */
} HuskPassage;

typedef enum {
    HUSK_API_VMAP,
    HUSK_API_FUNCTIONALIZE,
    HUSK_API_GRAD,
    HUSK_API_GRAD_AND_VALUE,
    HUSK_API_JACREV,
    HUSK_API_JACFWD,
    HUSK_API_HESSIAN,
    HUSK_API_VJP,
    HUSK_API_JVP,
    HUSK_API_UNKNOWN,
} HuskApi;

/* One call of a transform, with its pytrees flattened. */
typedef struct {
    HuskApi api;
    HuskId level;         /* the event of the level that its function was read from */
    GArray *passages;     /* of HuskPassage */
    GArray *out_dims;     /* of int, one for each result of a vmap */
    const char *options;  /* those that flattening leaves as they are: ", chunk_size=2" */
    HuskStatement *inner; /* the transform that is all its function does, or NULL */
} HuskNest;

struct HuskStatement {
    HuskEvent event;
    HuskId last; /* event of its own; a Jacobian has several levels in a row */
    HuskScriptFunction *home;
    const char *code; /* NULL for a nest */
    HuskNest *nest;
    const char *problem;
    const char *pattern; /* how its results unpack: "(_, _), _" */
    GPtrArray *inputs;
    GPtrArray *results;
    GPtrArray *functions;
    GPtrArray *borrowed;      /* of HuskScriptBorrowing */
    HuskId literal;           /* the tensor whose elements fill the hole "#", or 0 */
    HuskScriptValue *written; /* may be NULL */
    const char *remark;       /* what the finding says of it */
    bool is_compound;
    bool is_random;
    bool is_needed;
    bool is_shown; /* its results are printed */
    bool is_inlined;
};

/* A class or a function that only the stored source can give. */
typedef struct {
    HuskId source;
    int line; /* one in or near it */
    const char *name;
} HuskScriptBorrowing;

typedef struct {
    HuskExportJob *job;
    HuskTrace *trace;
    const HuskFinding *finding;
    bool is_from_pytorch;
    HuskId error;        /* the event that the script is to raise again, or 0 */
    HuskId verdict;      /* the check that found a wrong rule, or 0 */
    GArray *marked;      /* of HuskId: the events that the script must hold */
    bool uses_autograd;  /* the finding lies in a backward() outside any transform */
    JsonObject *refusal; /* the trace's fact of that name, or NULL */
    const char *problem; /* the first that matters */
    GError *failure;     /* a damaged trace or a cancellation, which stopped the reading */
    HuskId reached;      /* the event that is being read */
    int depth;           /* of the functions that are being read */

    HuskScriptFunction *top;
    HuskStatement *goal; /* that raises, or whose results show the fault */
    GPtrArray *values;
    GPtrArray *statements; /* all of them, each before those in its functions */
    GPtrArray *functions;
    GHashTable *bound; /* HuskScriptValue by tensor */
    GStringChunk *texts;
} HuskScript;

HuskScript *husk_script_new(HuskExportJob *job, const HuskFinding *finding);
void husk_script_free(HuskScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskScript, husk_script_free)

/* All of these belong to the script. */
const char *husk_script_text(HuskScript *script, const char *format, ...) G_GNUC_PRINTF(2, 3);
HuskScriptValue *husk_script_value(HuskScript *script, HuskScriptFunction *home, HuskId tensor);
HuskScriptFunction *husk_script_function(HuskScript *script, HuskStatement *owner,
                                         const char *wish);
HuskStatement *husk_script_statement(HuskScript *script, HuskScriptFunction *home,
                                     const HuskEvent *event);
HuskNest *husk_script_nest(HuskStatement *statement, HuskApi api);

/* Keeps the first @problem that is not NULL. */
void husk_script_fail(HuskScript *script, const char *problem);

/* "train.py:7", or "event 12". */
const char *husk_script_place(HuskScript *script, const HuskEvent *event);

/* The innermost statement that holds @event, or NULL. */
HuskStatement *husk_script_find(const HuskScript *script, HuskId event);

bool husk_statement_holds(const HuskStatement *statement, HuskId event);
bool husk_statement_is_backward(const HuskStatement *statement);
HuskScriptFunction *husk_statement_body(const HuskStatement *statement);

/* Appends @value to the inputs, and returns its hole. */
const char *husk_statement_take(HuskScript *script, HuskStatement *statement,
                                HuskScriptValue *value);

/* Whether code in @function can name @value. */
bool husk_function_sees(const HuskScriptFunction *function, const HuskScriptValue *value);

const char *husk_api_name(HuskApi api);
HuskApi husk_api_from_name(const char *name);

/* ---- The stages, in order. Each leaves a problem in the script if it fails. ---- */

void husk_script_read(HuskScript *script);
void husk_script_slice(HuskScript *script);
void husk_script_narrow(HuskScript *script);
