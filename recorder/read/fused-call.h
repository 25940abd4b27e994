/* What a fused attention kernel was given.
 * Once read it needs no trace, and any thread may use it. */
#pragma once

#include "recorder/read/trace.h"
#include "schema/program.h"

/* An axis along which the heads lie: a lane axis, the batch or the head. */
typedef struct {
    int level;     /* the vmap level whose batch it is; 0 if none is known to be */
    int64_t first; /* the lane at index 0 */
    int64_t size;
} HuskHeadAxis;

/* A score_mod or a mask_mod, with the tensors that it closes over. */
typedef struct {
    HuskStoredProgram program;
    HuskId tables[HUSK_TRACE_MAX_TABLES];
} HuskMod;

typedef struct {
    HuskId kernel;
    const HuskElementType *type; /* of the scores */
    double scale;
    int64_t n_queries, n_keys;
    int64_t query_block, key_block;
    int n_lane_axes;
    HuskHeadAxis axes[HUSK_TRACE_MAX_DIMS]; /* the lane axes, the batch and the head */

    /* Plain tensors, whose dtypes and shapes agree with all the above. */
    HuskId query, key, blocks;
    HuskId peak, total; /* 0 if the kernel did not end */
    HuskMod score_mod, mask_mod;
    GStringChunk *names;
} HuskFusedCall;

/* Reads @kernel, which may be a forward or a backward one.
 * Fails if its rows contradict each other. */
HuskFusedCall *husk_fused_call_read(HuskTrace *trace, HuskId kernel, GError **error);

HuskFusedCall *husk_fused_call_ref(HuskFusedCall *call);
void husk_fused_call_unref(HuskFusedCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskFusedCall, husk_fused_call_unref)
