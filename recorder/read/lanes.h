/* A lane is one index per vmap level. */
#pragma once

#include "recorder/read/onion.h"

#define HUSK_ALL_LANES (-1)

/* The chosen index by level number. It counts in the whole batch, also where vmap ran in chunks. */
typedef struct {
    int64_t index[HUSK_TRACE_MAX_LEVELS + 1];
} HuskLanes;

/* Chooses @index, which may be HUSK_ALL_LANES, at every level. */
void husk_lanes_init(HuskLanes *lanes, int64_t index);

/* A vmap level that a tensor was made under. */
typedef struct {
    int level;
    int ring;         /* the wrapper that it put on this tensor; -1 if the same for every index */
    HuskId transform; /* its event, or 0 */
    int64_t first;    /* its indices are @first to @first + @size - 1 */
    int64_t size;
} HuskLaneLevel;

/* Returns the vmap levels that were live where the tensor was made, outermost first, as an array
 * of HuskLaneLevel. */
GArray *husk_lane_levels(HuskTrace *trace, const HuskOnion *onion);

/* The same for the vmap levels that are live at @event. */
GArray *husk_lane_levels_at(HuskTrace *trace, HuskId event);

/* Reads "I,J": an index for each of @levels. On failure, @error names the valid range. */
bool husk_lanes_parse(HuskLanes *lanes, const char *text, const GArray *levels, GError **error);

/* The same for the levels of one tensor. Code under further vmap levels may have used it, so their
 * indices may follow; they make no difference. */
bool husk_lanes_parse_for(HuskTrace *trace, const HuskOnion *onion, HuskLanes *lanes,
                          const char *text, GError **error);

/* Moves each chosen index to the nearest that @levels have. */
void husk_lanes_clamp(HuskLanes *lanes, const GArray *levels);
