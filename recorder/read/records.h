/* The rows of the tables `tensor` and `value`. A reader that goes through them in order is served
 * from blocks that are read ahead, since a step costs far less than a query. */
#pragma once

#include "recorder/read/onion.h"

typedef struct {
    HuskId layout, inner, owner, made_by, value;
    int64_t offset;
} HuskTensorRecord;

typedef struct {
    HuskId storage;
    HuskStoredStatistics stored;
    const char *absent;
    bool has_bytes;
    int64_t n_bytes;
    GBytes *bytes; /* all of them, if they are few; else NULL */
} HuskValueRecord;

/* NULL if there is no such row. The result lasts until the next call. */
const HuskTensorRecord *husk_tensor_record(HuskTrace *trace, HuskId id);
const HuskValueRecord *husk_value_record(HuskTrace *trace, HuskId id);
