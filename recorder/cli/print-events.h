/* Events as lines of text, for `husk show` and `husk step`. */
#pragma once

#include "recorder/cli/terminal.h"

#define HUSK_DESCRIBE_ROW (HUSK_DESCRIBE_OP | HUSK_DESCRIBE_TENSOR_IDS | HUSK_DESCRIBE_BATCHES)

/* "vmap 1  log(#7 f32[v1 | 3]) -> #9 f32[v1 | 3]  batched  NaN" */
void husk_add_event(HuskText *line, HuskTrace *trace, const HuskEvent *event);

/* "train.py:6  z = torch.log(s)" */
void husk_add_source(HuskText *line, HuskTrace *trace, const HuskFrame *frame);

/* Prints the lines of an error's message after the first, each after a copy of @margin. */
void husk_print_rest_of_error(HuskTrace *trace, HuskId error, const HuskText *margin);

/* Prints the events in @range as a tree, down to @max_depth unless that is 0. If @level is not 0,
 * only that level's dispatches are rows. Returns the number of rows. */
int64_t husk_print_tree(HuskTrace *trace, HuskIdRange range, int max_depth, int level);

/* Whether `--level @level` keeps @event; 0 keeps all. */
bool husk_level_keeps(int level, const HuskEvent *event);
