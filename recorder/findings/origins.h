/* Where a tensor got its memory, its shape and its dtype, followed back through the
 * user's calls. */
#pragma once

#include "recorder/read/onion.h"

/* Whether @name is one of @names, which have a space before and after each. */
bool husk_name_is_among(const char *name, const char *names);

/* Whether @call writes to its input 0. */
bool husk_call_writes(const HuskEvent *call);

/* A tensor, and the call that returned it; @call.id is 0 if it came from outside the recording. */
typedef struct {
    HuskId tensor;
    HuskEvent call;
} HuskOrigin;

HuskOrigin husk_origin_of(HuskTrace *trace, HuskId tensor);

/* Passes over views and writes. */
HuskOrigin husk_origin_of_memory(HuskTrace *trace, HuskId tensor);

/* These pass over the calls that took it from an input. */
HuskOrigin husk_origin_of_shape(HuskTrace *trace, HuskId tensor);
HuskOrigin husk_origin_of_dtype(HuskTrace *trace, HuskId tensor);

/* A number that tensors share if they share memory. */
HuskId husk_memory_identity(HuskTrace *trace, HuskId tensor);
