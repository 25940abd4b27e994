/* The verdicts of `husk record --check` on the rules of custom functions. */
#pragma once

#include "recorder/read/event.h"
#include "recorder/read/text.h"

/* Returns the `check` events that did not agree, as an array of HuskId. If there are none, it reads
 * no event. */
GArray *husk_check_failures(HuskTrace *trace);

/* Returns the names of the custom functions whose rules ran and have no verdict, but not of those
 * that the user's code never names. The strings belong to the trace. A vmap rule counts only if
 * @with_vmap, since it may be a generated one. */
GPtrArray *husk_check_lacking(HuskTrace *trace, bool with_vmap);

/* "Swish.backward", or "the derivative of Swish.backward" */
char *husk_check_subject(HuskTrace *trace, const HuskEvent *check);

/* "check of Swish.backward" */
void husk_describe_check(HuskText *text, HuskTrace *trace, const HuskEvent *check);

/* "Disagrees with forward", "No verdict: forward draws random numbers" */
void husk_describe_verdict(HuskText *text, HuskTrace *trace, const HuskEvent *check);
