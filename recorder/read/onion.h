/* A recorded tensor: its wrappers, from the one that the code saw down to the plain tensor. */
#pragma once

#include "recorder/read/event.h"

typedef struct {
    int64_t size;       /* may be HUSK_UNKNOWN_SIZE; the tensor then has no values */
    int level;          /* the vmap level whose batch this axis is; 0 for an ordinary axis */
    int physical;       /* which axis of the plain tensor it is */
    const char *symbol; /* of an unknown size that is symbolic or ragged: "2*s0", "j1" */
} HuskAxis;

/* One wrapper, or the plain tensor at the core. */
typedef struct {
    HuskId tensor;
    const char *wrapper; /* "batched", "grad", "jvp", "functional"; NULL for the plain tensor */
    int level;
    int batch_dim;  /* an axis of the next ring; -1 unless batched */
    HuskId owner;   /* its level's transform event, or 0 */
    HuskId made_by; /* the innermost event that returned it, or 0 */
    const char *dtype;
    int ndim;
    HuskAxis *axes; /* its shape; a batch axis appears in the rings inside its wrapper */

    /* A subclass or a jagged tensor is the core, with no @wrapper. inner.h goes on from there. */
    const char *holder; /* its class; NULL for all else */
    bool is_jagged;

    bool is_fake; /* a core that has no values because it was fake, or only traced */
} HuskRing;

/* What the recorder noted about the whole storage, or about this view if the bytes are absent. */
typedef struct {
    bool known;         /* false if the trace keeps nothing of the data */
    bool has_range;     /* false if no element is finite */
    bool of_magnitudes; /* the elements are complex */
    double min;
    double max;
    int64_t nans;
    int64_t infs;
} HuskStoredStatistics;

typedef struct {
    HuskRing *rings; /* outermost first; the last is the plain tensor */
    int n_rings;

    /* Of the plain tensor. */
    const char *device;     /* may be NULL; may end in a note: "cpu (sparse_coo)" */
    const int64_t *strides; /* in elements; NULL if they were not recorded */
    int64_t offset;
    HuskId value;
    HuskId storage; /* the first value of the same storage */
    bool has_bytes;
    int64_t n_bytes;    /* of the whole storage */
    GBytes *bytes;      /* those, if they are few; else NULL */
    const char *absent; /* as the column value.absent */
    HuskStoredStatistics stored;
} HuskOnion;

/* Fails if there is no such tensor, or if its wrappers and shapes contradict each other. */
HuskOnion *husk_onion_read(HuskTrace *trace, HuskId tensor, GError **error);

/* The same for an operand of @event. Levels above @event have already taken their wrappers off;
 * their batch axes are marked too, wherever the trace shows which they are. */
HuskOnion *husk_onion_read_at(HuskTrace *trace, HuskId tensor, HuskId event, GError **error);

/* The tensor @inner of the subclass at the core of @onion. If the two have one shape, it is inside
 * the wrappers of @onion from the ring @peel on, and so has their lanes. */
HuskOnion *husk_onion_read_inner(HuskTrace *trace, const HuskOnion *onion, int peel, HuskId inner,
                                 GError **error);

void husk_onion_free(HuskOnion *onion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskOnion, husk_onion_free)

const HuskRing *husk_onion_core(const HuskOnion *onion);

/* Gives each axis that has no level yet the one that @levels has for its physical axis. */
void husk_onion_mark_axes(HuskOnion *onion, const int levels[HUSK_TRACE_MAX_DIMS]);

/* The index of the ring that is @tensor, or -1. */
int husk_onion_find(const HuskOnion *onion, HuskId tensor);

/* For an operand of @event: the tensor as the enclosing call saw it, with all its wrappers. Returns
 * @tensor if it is no ring of one. */
HuskId husk_onion_outermost(HuskTrace *trace, HuskId tensor, HuskId event);

bool husk_ring_has_known_shape(const HuskRing *ring);
bool husk_rings_have_one_shape(const HuskRing *a, const HuskRing *b);

/* Whether the level of @ring had ended by the event @cursor: the wrapper is dead, or escaped. */
bool husk_ring_has_escaped(HuskTrace *trace, const HuskRing *ring, HuskId cursor);
