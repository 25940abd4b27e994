/* One cell in words: score_mod and mask_mod op by op, under their source lines. It has no GTK in
 * it. */
#pragma once

#include "recorder/attention/cell.h"

typedef struct {
    HuskText *what;  /* "%7 = mul(%6, 0.5)" */
    HuskText *value; /* may be empty */
    HuskId frame;    /* 0 if no line is known */
    bool is_title;
} HuskWalkthroughRow;

/* Returns an array of HuskWalkthroughRow that frees its rows. */
GArray *husk_walkthrough(HuskTrace *trace, const HuskHead *head, const HuskHeadCell *cell);

/* "batch 0, head 1, query 5, key 3: probability 0.25" */
void husk_walkthrough_heading(HuskText *text, const HuskHead *head, const HuskHeadCell *cell);
