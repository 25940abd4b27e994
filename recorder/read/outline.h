/*
 * The event tree, flattened into the rows of a list.
 *
 * Only expanded rows exist. Where an event has thousands of children, or the trace thousands of
 * roots, they are folded into groups by id, so that nothing ever has to count them.
 */
#pragma once

#include "recorder/read/event.h"

typedef struct {
    HuskId event; /* of a group: its first event */
    HuskId last;  /* the last id under this row */
    int depth;    /* 0 for the outermost rows */
    bool is_group;
    bool expandable;
    bool expanded;
} HuskOutlineRow;

typedef struct HuskOutline HuskOutline;

/* Told of each change after it is made, as GListModel::items-changed is. */
typedef void (*HuskOutlineChanged)(guint position, guint removed, guint added, void *data);

/* Starts with everything collapsed. If @level is not 0, only that level's events are rows. @trace
 * must outlive the outline. @changed may be NULL. */
HuskOutline *husk_outline_new(HuskTrace *trace, int level, HuskOutlineChanged changed, void *data);

void husk_outline_free(HuskOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskOutline, husk_outline_free)

guint husk_outline_n_rows(const HuskOutline *outline);

/* NULL past the end. Valid until the outline changes. */
const HuskOutlineRow *husk_outline_row(const HuskOutline *outline, guint position);

/* The change that these report covers the rows beneath @position, not that row itself. */
void husk_outline_expand(HuskOutline *outline, guint position);
void husk_outline_collapse(HuskOutline *outline, guint position);

/* Brings the rows up to date with a trace that has grown, or lost its start. What was expanded
 * stays so, and only rows that come or go are reported. */
void husk_outline_refresh(HuskOutline *outline);

/* Finds the row of @event. Returns false if it is folded away or filtered out. */
bool husk_outline_find(const HuskOutline *outline, HuskId event, guint *position);

/* The same, after expanding whatever hides it. */
bool husk_outline_reveal(HuskOutline *outline, HuskId event, guint *position);
