/* One thing that went wrong.
 * It holds ids only, so it outlives the HuskTrace that it was found in. */
#pragma once

#include "recorder/read/element.h"
#include "recorder/read/text.h"

/* Each is (constant, the name that `husk why --json` gives it). */
#define HUSK_FINDING_KINDS(X)                                 \
    X(DATA_DEPENDENT, "data-dependent")                       \
    X(INPLACE_UNBATCHED, "inplace-unbatched")                 \
    X(ESCAPED_TENSOR, "escaped-tensor")                       \
    X(CAPTURED_MUTATION, "captured-mutation")                 \
    X(RANDOMNESS, "randomness")                               \
    X(BAD_DIMS, "bad-dims")                                   \
    X(BAD_OUTPUT, "bad-output")                               \
    X(SAVED_TENSOR_MODIFIED, "saved-tensor-modified")         \
    X(MISSING_RULE, "missing-rule")                           \
    X(STORAGE_ACCESS, "storage-access")                       \
    X(AUTOGRAD_INSIDE_TRANSFORM, "autograd-inside-transform") \
    X(NON_FINITE, "non-finite")                               \
    X(ZERO_GRADIENT, "zero-gradient")                         \
    X(WRONG_RULE, "wrong-rule")                               \
    X(BRANCH_MUTATION, "branch-mutation")                     \
    X(BRANCH_ALIAS, "branch-alias")                           \
    X(BRANCH_MISMATCH, "branch-mismatch")                     \
    X(SHAPE_MISMATCH, "shape-mismatch")                       \
    X(DTYPE_MISMATCH, "dtype-mismatch")                       \
    X(SLOW_FALLBACK, "slow-fallback")                         \
    X(ERROR, "error")

typedef enum {
#define HUSK_FINDING_CONSTANT(constant, name) HUSK_FINDING_##constant,
    HUSK_FINDING_KINDS(HUSK_FINDING_CONSTANT)
#undef HUSK_FINDING_CONSTANT
} HuskFindingKind;

const char *husk_finding_kind_name(HuskFindingKind kind);

/* HUSK_FINDING_ERROR for NULL and for a name that this version does not know. */
HuskFindingKind husk_finding_kind_from_name(const char *name);

typedef enum {
    HUSK_MARK_CAUSE,   /* where the user would make the fix; a finding has one */
    HUSK_MARK_SYMPTOM, /* where the trouble showed; a finding has at most one */
    HUSK_MARK_CONTEXT,
} HuskMarkRole;

/* A place in the story of a finding. Any id may be 0. */
typedef struct {
    HuskMarkRole role;
    HuskId event;
    HuskId frame;  /* its line, which need not be that of @event */
    HuskId tensor; /* whose wrappers are worth showing there */
    int line;      /* another line of the frame's file, on which no op ran; 0 for the frame's own */
    char *label;   /* what happened there, in lower case with no full stop */
    HuskElement element; /* of the event's result, if it is about a single one */
} HuskMark;

typedef struct {
    HuskFindingKind kind;
    char *message;      /* one sentence with no full stop, which names neither line nor lane */
    GArray *marks;      /* of HuskMark, in the order in which they are told */
    GArray *lane;       /* of int64_t, one for each vmap level, outermost first; empty for none */
    GPtrArray *details; /* of char *: further sentences */
    char *advice;       /* the way out; may be NULL */
    int64_t count;      /* how often the same line did the same */
} HuskFinding;

HuskFinding *husk_finding_new(HuskFindingKind kind, const char *format, ...) G_GNUC_PRINTF(2, 3);
void husk_finding_free(HuskFinding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskFinding, husk_finding_free)

/* Adds @mark with a label. If it has no frame, it gets that of its event. */
void husk_finding_mark(HuskFinding *finding, HuskTrace *trace, HuskMark mark, const char *format,
                       ...) G_GNUC_PRINTF(4, 5);

void husk_finding_explain(HuskFinding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void husk_finding_advise(HuskFinding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The mark with @role. Without a symptom that is the cause, and without a cause an empty mark. */
const HuskMark *husk_finding_get_mark(const HuskFinding *finding, HuskMarkRole role);

/* Sets @place to where @mark is and returns it; NULL if that is not in the user's code. */
const HuskFrame *husk_mark_place(HuskTrace *trace, const HuskMark *mark, HuskFrame *place);

/* Appends "[1, 2]". */
void husk_describe_finding_lane(HuskText *text, const HuskFinding *finding);

/* Appends "train.py:7, lane [1, 2]: log of 0 gives -inf, which reaches the result". */
void husk_describe_finding(HuskText *text, HuskTrace *trace, const HuskFinding *finding);
