/*
 * A run as the user's code saw it: a stream of acts, each at the moment it ended. How a recorder or
 * a version of PyTorch carries one out is no part of it.
 */
#pragma once

#include "recorder/diff/diff.h"
#include "recorder/diff/lines.h"

typedef enum {
    HUSK_ACT_CALL,   /* its tensors are the outputs; of a backward node, the incoming gradient */
    HUSK_ACT_RESULT, /* one leaves a transform: the value, then any tangent */
    HUSK_ACT_READ,   /* Python takes a tensor's numbers */
    HUSK_ACT_VMAP,   /* one begins */
    HUSK_ACT_ERROR,
} HuskActKind;

/* A tensor, and as much of it as has been read. */
typedef struct {
    HuskId tensor;
    HuskOnion *onion;               /* NULL if the trace is damaged or cut short */
    HuskValues *values;             /* NULL while they are not at hand */
    const HuskElementType *widened; /* the narrower float that it was converted from, or NULL */
    bool has_weight;
    double weight; /* the root mean square, which rules out most pairs cheaply; NaN if unknown */
} HuskSample;

typedef struct {
    HuskActKind kind;
    HuskEvent event;
    const HuskLine *line;
    bool is_opaque; /* what ran inside it is left out */
    bool is_fatal;
    bool is_matched;    /* out of order, with a stray of the other run */
    bool may_count;     /* of a stray: it is a difference unless it is matched after all */
    HuskId other_event; /* of a stray: where the other run stood */
    int n_samples;
    HuskSample samples[];
} HuskAct;

void husk_sample_init(HuskSample *sample, HuskTrace *trace, HuskId tensor);

/* Reads the elements unless they are at hand. NULL if the trace has none. */
const HuskValues *husk_sample_values(HuskSample *sample, HuskTrace *trace);

/* Whether the elements are few enough to keep for each act ahead. */
bool husk_sample_is_small(const HuskSample *sample);

void husk_sample_clear(HuskSample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuskSample, husk_sample_clear)

void husk_act_free(HuskAct *act);

/* Sets the first sample's @widened if an input is a narrower float. Returns whether one is. */
bool husk_act_find_widening(HuskAct *act, HuskTrace *trace);

/* What a stream is to hold. */
typedef struct {
    HuskIdRange ranges[2];
    HuskQuantity quantity;
    int levels[2];  /* whose tangents */
    bool by_lane;   /* the ranges are chunks that share only some lanes */
    bool has_lanes; /* only @lanes count */
    HuskLanes lanes;
    int depth; /* of stretches within stretches */
} HuskStretch;

typedef struct HuskActReader HuskActReader;

/* Borrows @trace and @stretch. */
HuskActReader *husk_act_reader_new(HuskTrace *trace, const HuskStretch *stretch, int run);
void husk_act_reader_free(HuskActReader *acts);

/* Gives you the next act, still without its line, or NULL at the end. */
HuskAct *husk_act_reader_next(HuskActReader *acts);
