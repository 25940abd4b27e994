/* What the readers of each kind of statement share. */
#pragma once

#include "recorder/export/repro/python.h"
#include "recorder/findings/origins.h"

#define HUSK_EACH_CHILD(trace, parent, child)                                                 \
    for (HuskEvent child = {.last = (parent)->id};                                            \
         husk_event_next(trace, MAX((child).id, (child).last), HUSK_FORWARDS, 0, &(child)) && \
         (child).id <= (parent)->last;)

/* ---- bindings.c ---- */

/* The value that @tensor is. One that no statement has made becomes data. */
HuskScriptValue *husk_read_value(HuskScript *script, HuskId tensor);

/* Makes @tensor, which may be 0, the next result of @statement. */
HuskScriptValue *husk_read_result(HuskScript *script, HuskStatement *statement, HuskId tensor);

/* Makes all the outputs of the statement's event its results. */
void husk_read_results(HuskScript *script, HuskStatement *statement);

/* Makes @tensor the next parameter of @function, which shares the memory of @argument. */
HuskScriptValue *husk_read_parameter(HuskScript *script, HuskScriptFunction *function,
                                     HuskId tensor, HuskScriptValue *argument);

/* The tensors of @event in one role, by position, as an array of HuskId with 0 for a gap. */
GArray *husk_read_operands(HuskScript *script, HuskId event, HuskRole role);

/* "_", or "(_, _)" for a @count of 2. */
const char *husk_read_pattern(HuskScript *script, guint count, const char *item);

bool husk_read_is_batched(HuskScript *script, HuskId tensor);

/* Whether the results of a statement outside any transform may as well be data. */
bool husk_read_is_preamble(HuskScript *script, const HuskStatement *statement);

/* ---- read.c ---- */

/* Reads the user's code that ran in @parent, a transform or a scope, into @function. */
void husk_read_body(HuskScript *script, HuskScriptFunction *function, const HuskEvent *parent);

/* ---- read-transform.c ---- */

/* The call of a transform that is being read. Chunks, a Jacobian's second level and the ops that
 * shape its results all follow its first level as siblings. */
typedef struct {
    HuskStatement *statement; /* NULL between two calls */
    GArray *pieces;           /* the tensors that it has made so far */
    GArray *leaving;          /* what its function's level unwrapped */
    GHashTable *wholes;       /* the tensor that each chunk was cut from */
} HuskNestReader;

void husk_nest_reader_clear(HuskNestReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuskNestReader, husk_nest_reader_clear)

/* Whether @event is a further level of the call before it. */
bool husk_nest_continues(HuskScript *script, const HuskEvent *event);

void husk_nest_read_level(HuskScript *script, HuskNestReader *reader, HuskScriptFunction *home,
                          const HuskEvent *event);
void husk_nest_read_internal(HuskScript *script, HuskNestReader *reader, const HuskEvent *call);
void husk_nest_finish(HuskScript *script, HuskNestReader *reader);

/* The pullback of the vjp whose level holds @event or, for 0, of the latest. */
HuskScriptValue *husk_nest_pullback(HuskScript *script, HuskId event);

/* ---- read-level.c ---- */

typedef enum {
    HUSK_LEAVES_AS_OUTPUT,
    HUSK_LEAVES_AS_AUX,
    HUSK_LEAVES_AS_GRADIENT,
} HuskLeavingRole;

typedef struct {
    HuskLeavingRole role;
    HuskId inside, outside, tangent;
} HuskLeaving;

/* Reads the arguments, the function and its results from one level of the reader's call. */
void husk_read_level(HuskScript *script, HuskNestReader *reader, const HuskEvent *level);

/* ---- read-higher-order.c ---- */

/* Returns false unless the statement is a custom function, control flow or attention. */
bool husk_read_higher_order(HuskScript *script, HuskStatement *statement);

/* Notes that @statement needs a definition from the source, and returns its name. */
const char *husk_read_borrow(HuskScript *script, HuskStatement *statement,
                             HuskScriptBorrowing wanted);

/* ---- read-error.c ---- */

/* For the script's error, where it was raised between the ops of @function. */
void husk_read_error(HuskScript *script, HuskScriptFunction *function, const HuskEvent *error);

/* Makes @statement the call that the trace's fact `refusal` describes. */
void husk_read_refusal(HuskScript *script, HuskStatement *statement);

/* Python for one of a recorder's outlines. Tensors are taken from @tensors while that lasts. */
const char *husk_read_outline(HuskScript *script, HuskStatement *statement, JsonNode *outline,
                              GQueue *tensors);

/* ---- ops.c ---- */

void husk_read_op(HuskScript *script, HuskStatement *statement);
