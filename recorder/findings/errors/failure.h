/* An exception, with what the trace shows to have been going on when it was raised. */
#pragma once

#include "recorder/findings/finding.h"
#include "recorder/findings/origins.h"
#include "recorder/read/op-traits.h"

enum {
    HUSK_FAILURE_OPERANDS = 64
};

/* An event that does not apply has the id 0. */
typedef struct {
    HuskTrace *trace;
    HuskEvent error;
    HuskErrorDetails details;
    GArray *path; /* of HuskEvent: what encloses the error, outermost first */

    HuskEvent transform; /* the innermost of each kind */
    HuskEvent node;
    HuskEvent call;     /* only if the op itself raised, rather than Python code that it ran */
    HuskEvent dispatch; /* likewise */

    HuskOnion *operands[HUSK_FAILURE_OPERANDS]; /* of @call by position; NULL for no tensor */
    HuskOnion *culprit;                         /* that the recorder named; may be NULL */
    bool refuses_tangent;                       /* which is then the culprit */
} HuskFailure;

bool husk_failure_read(HuskFailure *failure, HuskTrace *trace, HuskId error);
void husk_failure_clear(HuskFailure *failure);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuskFailure, husk_failure_clear)

/* The ring that @transform has put on @onion, which may be NULL; else NULL. */
const HuskRing *husk_ring_of(const HuskOnion *onion, const HuskEvent *transform);

/* The innermost enclosing vmap, or the innermost grad or jvp; NULL if there is none. */
const HuskEvent *husk_failure_vmap(const HuskFailure *failure);
const HuskEvent *husk_failure_derivative(const HuskFailure *failure);

/* The innermost enclosing vmap that batches @onion, or NULL. */
const HuskEvent *husk_failure_batcher(const HuskFailure *failure, const HuskOnion *onion);

/* "vmap 2", or "the vmap inside jacfwd". The text lasts as long as the program. */
const char *husk_failure_level_name(const HuskEvent *transform);

/* "f32[2, 3]", as the code saw it; likewise. */
const char *husk_failure_type(const HuskOnion *onion);

/* Marks where the error was raised, with @role. @onion may be NULL. */
#define husk_mark_failure(finding, failure, role, onion, ...)                             \
    husk_finding_mark(finding, (failure)->trace, husk_failure_mark(failure, role, onion), \
                      __VA_ARGS__)
HuskMark husk_failure_mark(const HuskFailure *failure, HuskMarkRole role, const HuskOnion *onion);

/* Marks the call that opened @transform's level, which may be NULL, as context. */
void husk_mark_level(HuskFinding *finding, const HuskFailure *failure, const HuskEvent *transform);

/* ---- classify.c: each of these looks for one pattern, and returns NULL or 0 without it. ---- */

HuskFindingKind husk_failure_classify(const HuskFailure *failure);

/* An operand with a batched wrapper whose level has ended. */
const HuskOnion *husk_failure_escaped(const HuskFailure *failure, const HuskRing **ring);

/* The target of a write that lacks the level @vmap, which another operand has. */
const HuskOnion *husk_failure_unbatched_target(const HuskFailure *failure, const HuskEvent **vmap);

/* The call that wrote to a tensor which the failing backward node had saved. */
HuskId husk_failure_spoiling_write(const HuskFailure *failure, HuskId *saved);

/* ---- misfits.c ---- */

/* Two operands whose shapes do not go together, or else the first two. Either may be NULL. */
typedef struct {
    const HuskOnion *one, *other;
    char *reason;      /* NULL unless the op's rule is known, and broken */
    int back;          /* where the sizes of @one are wrong, from its end; 0 for no one dimension */
    bool other_is_odd; /* most operands agree with @one */
} HuskMisfit;

HuskMisfit husk_failure_shape_misfit(const HuskFailure *failure);
void husk_misfit_clear(HuskMisfit *misfit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuskMisfit, husk_misfit_clear)

/* The size of @ring's dimension -@back, which broadcasting takes for 1 if there is none. */
int64_t husk_size_from_end(const HuskRing *ring, int back);

/* The mask or index of the call, if it has a dtype that none can have. */
const HuskOnion *husk_failure_bad_selector(const HuskFailure *failure);

/* The operand whose dtype stands out. */
const HuskOnion *husk_failure_odd_dtype(const HuskFailure *failure);

/* ---- stores.c ---- */

/* The line that kept what @maker made until @use, by the source text. It is in the file of the
 * frame that this returns; NULL if none is found. */
const HuskFrame *husk_find_store(HuskTrace *trace, const HuskFrame *maker, const HuskFrame *use,
                                 int *line);

/* ---- The explanations ---- */

HuskFinding *husk_explain_data_dependent(const HuskFailure *failure);
HuskFinding *husk_explain_escaped_tensor(const HuskFailure *failure);
HuskFinding *husk_explain_randomness(const HuskFailure *failure);
HuskFinding *husk_explain_storage_access(const HuskFailure *failure);
HuskFinding *husk_explain_autograd_inside(const HuskFailure *failure);

HuskFinding *husk_explain_inplace_unbatched(const HuskFailure *failure);
HuskFinding *husk_explain_captured_mutation(const HuskFailure *failure);
HuskFinding *husk_explain_saved_modified(const HuskFailure *failure);

HuskFinding *husk_explain_bad_dims(const HuskFailure *failure);
HuskFinding *husk_explain_bad_output(const HuskFailure *failure);
HuskFinding *husk_explain_missing_rule(const HuskFailure *failure);
HuskFinding *husk_explain_failed_guard(const HuskFailure *failure);
HuskFinding *husk_explain_branch(const HuskFailure *failure, HuskFindingKind kind);

HuskFinding *husk_explain_shape_mismatch(const HuskFailure *failure);
HuskFinding *husk_explain_dtype_mismatch(const HuskFailure *failure);
