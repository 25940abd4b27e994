/* The functions that the all-ops tests examine: one sample of an op, and its derivatives. */
#pragma once

#include <husk/transforms.h>

#include "tests/engine/samples.h"

typedef struct {
    const HuskEntry *entry;
    const Sample *sample;
    HuskCall call;
    HuskTensors inputs; /* the call's tensors, without its numbers */
    bool constant[MAX_SAMPLE_INPUTS];
    HuskTensors tangents;   /* for the floating-point inputs */
    HuskTensors cotangents; /* for the floating-point results */

    /* Functions of @inputs. The last two use @tangents and @cotangents. */
    HuskFunction op, real_results, pushforward, pullback;
} Subject;

/* Calls @check on each sample of each op, in a scope of its own. Fails the test if an op refuses a
 * sample that it should take, or if anything leaks. */
void for_each_subject(void (*check)(const Subject *subject));

/* Makes @writing the same op, done in place on a view of a copy of its first input. */
void make_in_place(const Subject *subject, Subject *writing);

/* The outputs of @f, or an empty list after a failure. */
HuskTensors apply(const HuskFunction *f, HuskTensors inputs);

/* Fresh inputs of the same kinds as @subject's. */
HuskTensors redraw(const Subject *subject);

HuskTensors samples_like(HuskTensors tensors);

/* Fails the test and takes any pending error. A check that holds is not reported, to save time. */
void report(const Subject *subject, const char *what);
