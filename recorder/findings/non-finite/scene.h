/* The circumstances of one hop of a trail: its operands, the op that it is a derivative of, and its
 * lane. */
#pragma once

#include "recorder/findings/non-finite/trail.h"
#include "recorder/findings/pass.h"

typedef struct {
    HuskPass pass;       /* of the hop's own op */
    int order;           /* of the derivative; 0 for a value */
    HuskId op;           /* the forward op behind any built-in derivatives */
    HuskElement element; /* the matching one among that op's operands; may be none */
    GArray *lane;        /* of int64_t, for the user's own vmaps; empty if they do not batch it */
    bool in_all_lanes;   /* it lies under a vmap of the user's, but none batches it */
} HuskScene;

void husk_scene_read(HuskTrace *trace, const HuskTrail *trail, guint hop, HuskScene *scene);

void husk_scene_clear(HuskScene *scene);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuskScene, husk_scene_clear)

/* Whether the gradient that came into the backward node of @pass is 0 where @hop lies. */
bool husk_scene_gradient_is_zero(HuskTrace *trace, const HuskPass *pass, const HuskHop *hop);
