/* The interpreter stack at a cursor. */
#pragma once

#include "recorder/read/event.h"
#include "recorder/read/text.h"

/* A live level, plain autograd, a capture, or the kernel beneath them all. husk_describe_event() of
 * @op says what it received, and husk_describe_action() what it did. */
typedef struct {
    int level;           /* 0 below the levels */
    HuskEvent transform; /* the event that opened the level; its id is 0 below them */
    HuskEvent op;        /* the dispatch or kernel; its id is 0 if no op is passing this level */
    bool reached;        /* @op is the cursor or encloses it */
    GArray
        *sent; /* of HuskEvent: the first few ops that it sent down, or that its user's code ran */
} HuskStackRow;

/**
 * Returns an array of HuskStackRow, innermost level first, that frees its rows.
 *
 * Below the cursor the rows follow the op on its way down. Where a rule sent several ops down, they
 * follow the one of the same name, or else the last.
 */
GArray *husk_stack_at(HuskTrace *trace, HuskId cursor);

/* What a row did with one of its @sent: "sends down", "runs" or "raises". */
const char *husk_stack_verb(const HuskEvent *sent);

/* "; sends down view, mul". Nothing if only the op itself went on, which the next row shows. */
void husk_stack_describe_sent(HuskText *text, const HuskStackRow *row);
