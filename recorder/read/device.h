/* What a plain tensor's device says of its data. Every function takes NULL too. */
#pragma once

#include "recorder/read/trace.h"

/* Whether the elements lie in memory one by one, so that the shape gives their size. */
bool husk_device_is_dense(const char *device);

/* Whether it is other than the CPU's ordinary memory, and so worth naming beside a shape. */
bool husk_device_is_unusual(const char *device);

/* Why a tensor on @device has no elements in the trace; NULL if the device is no reason. The text
 * lasts as long as @trace. */
const char *husk_device_why_absent(HuskTrace *trace, const char *device);
