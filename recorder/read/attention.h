/* Which way a call of attention went: through a fused kernel, or decomposed into ordinary ops. */
#pragma once

#include "recorder/read/event.h"
#include "recorder/read/text.h"

/**
 * The fused kernel of the attention that @event is part of: its call, a dispatch, an op in its
 * score_mod, or its backward node. 0 if there is none.
 *
 * A backward node leads to the forward kernel, or to its own if the trace lacks that.
 */
HuskId husk_attention_kernel(HuskTrace *trace, HuskId event);

/* For a call of attention or its backward node: @before, then "fused" or "decomposed: " and the
 * reason. Nothing for any other event. */
void husk_describe_attention_path(HuskText *text, HuskTrace *trace, const HuskEvent *event,
                                  const char *before);
