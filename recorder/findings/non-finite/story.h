/* Puts the trail of a NaN or an Inf into words. */
#pragma once

#include "recorder/findings/finding.h"
#include "recorder/findings/non-finite/trail.h"

/* Which hop of a trail is to blame, and for what. */
typedef struct {
    enum {
        HUSK_BLAME_NOBODY,
        HUSK_BLAME_BIRTH,        /* its op made the number */
        HUSK_BLAME_FIRST_USE,    /* its op is the first to compute with bad data */
        HUSK_BLAME_SPOILED_MASK, /* its op turned a deliberate Inf into a NaN */
        HUSK_BLAME_LEAKED_MASK,  /* its op made a mask, which later ops took for a number */
    } reason;
    guint hop;
} HuskBlame;

/* @result is the event that handed the trail's start to the program. */
HuskFinding *husk_tell_non_finite(HuskTrace *trace, const HuskTrail *trail, HuskBlame blame,
                                  const HuskEvent *result);

/* The hop where the trail's Inf became a NaN, or -1. */
int husk_trail_find_spoiling(const HuskTrail *trail);
