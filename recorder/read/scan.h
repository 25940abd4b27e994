/* Reading events one after another, which is far cheaper than looking each one up. */
#pragma once

#include "recorder/read/database.h"
#include "recorder/read/event.h"

/* Far deeper than 64 levels can nest, so only a hand-edited trace gets here. */
#define HUSK_MAX_PATH_LENGTH 1024

/* The calls that hand a tensor's numbers to Python. On PyTorch, tolist() and numpy() show only as
 * the resolve_conj that they run. */
#define HUSK_CONVERSIONS "'item', 'tolist', 'numpy', 'resolve_conj'"

/* Starts at the nearest event after or before @id. If @level is not 0, only its events come. */
HuskRows husk_scan_start(HuskTrace *trace, HuskId id, HuskDirection direction, int level);

/* Only the calls and transforms in @range, the last first. */
HuskRows husk_scan_calls_backwards(HuskTrace *trace, HuskIdRange range);

/* The events in @range without the dispatches, kernels, wraps and internal calls. Unless
 * @all_nodes, the only backward nodes are those of custom functions. */
HuskRows husk_scan_landmarks(HuskTrace *trace, HuskIdRange range, bool all_nodes);

/* The operands that come with an event at no further cost. */
typedef struct {
    HuskId in0, out0;
    bool has_more; /* than inputs 0 and 1 and output 0 */
} HuskFirstOperands;

/* Of the landmark that @scan is at. */
HuskFirstOperands husk_scan_first_operands(const HuskRows *scan);

/* What a derivative through @transform depends on, the last first: its level's dispatches, wraps
 * and unwraps, the calls that convert a tensor, call a module or branch, and the grads and jvps
 * inside it. */
HuskRows husk_scan_level_backwards(HuskTrace *trace, const HuskEvent *transform);

bool husk_scan_next(HuskRows *scan, HuskEvent *event);

/* Moves @event to its parent. Returns false, leaving it as it was, if it has none. */
bool husk_event_climb(HuskTrace *trace, HuskEvent *event);

/* Moves a dispatch or a kernel to the call that it serves. Returns whether @event is a call now. */
bool husk_event_climb_to_call(HuskTrace *trace, HuskEvent *event);

/* Returns false, leaving @event as it was, if it is the first of its parent's. */
bool husk_event_previous_sibling(HuskTrace *trace, HuskEvent *event);

/* Whether @event is a custom function's call, one of its dispatches or its kernel. */
bool husk_event_is_custom(HuskTrace *trace, const HuskEvent *event);

/* Whether @event is an op on its way down: a call, a dispatch or a kernel. */
bool husk_event_is_op(const HuskEvent *event);

/* Whether @event is a dispatch in which a batching rule ran. */
bool husk_event_is_batching(const HuskEvent *event);

/* Whether @event is a call that the user's code made, not a transform or a built-in
 * backward node. */
bool husk_event_is_users_call(HuskTrace *trace, const HuskEvent *event);
