/* The way of one NaN or Inf, from a result back to where it began. */
#pragma once

#include "recorder/findings/non-finite/suspicion.h"

typedef struct {
    HuskElement element;
    HuskId op;     /* the call, dispatch or kernel that gave it; 0 if no op did */
    bool computed; /* by arithmetic, and not just moved */
} HuskHop;

/* A step inside a fused attention's score_mod. */
typedef struct {
    HuskId frame;
    char *sum; /* "log(0)"; NULL if there is no such step */
    const char *op;
    double value;
    double score; /* what score_mod returned */
    int64_t query, key;
} HuskScoreStep;

typedef enum {
    HUSK_BEGAN_COMPUTED, /* the last hop's op made it out of finite numbers */
    HUSK_BEGAN_STATED,   /* the last hop's op was given it as a number */
    HUSK_BEGAN_OUTSIDE,  /* it was in the data */
    HUSK_BEGAN_UNSET,    /* it was in memory that nothing had written */
    HUSK_BEGAN_EARLIER,  /* it joins a trail that is already explained */
} HuskBeginning;

typedef struct {
    GArray *hops; /* of HuskHop, the result first */
    HuskBeginning beginning;
    HuskScoreStep score_step;
    bool winding; /* at each fork it took the newer operand */
    bool blind;   /* somewhere the trace had only statistics */
} HuskTrail;

/* Follows @start back. @explained holds what husk_trail_settle() put there. */
HuskTrail *husk_trail_follow(HuskTrace *trace, HuskElement start, GHashTable *explained,
                             bool winding);

/* Returns an empty set for @explained. */
GHashTable *husk_trail_new_explained(void);

/* Lets later trails end where they meet the first @n_hops of this one. */
void husk_trail_settle(const HuskTrail *trail, guint n_hops, GHashTable *explained);

static inline const HuskHop *husk_trail_hop(const HuskTrail *trail, guint index)
{
    return &g_array_index(trail->hops, HuskHop, index);
}

void husk_trail_free(HuskTrail *trail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskTrail, husk_trail_free)
