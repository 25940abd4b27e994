/* Members of the JSON that `husk why` and `husk diff` print. What is absent is null. */
#pragma once

#include <json-glib/json-glib.h>

#include "recorder/read/source.h"

void husk_json_add_text(JsonBuilder *json, const char *name, const char *text);
void husk_json_add_id(JsonBuilder *json, const char *name, HuskId id);

/* "file" and "line" */
void husk_json_add_place(JsonBuilder *json, const HuskFrame *frame);

/* "lane", from an array of int64_t */
void husk_json_add_lane(JsonBuilder *json, const GArray *lane);

/* Prints what @json has built, on one line. */
void husk_print_json(JsonBuilder *json);

/* Prints JSON, in valid UTF-8, with escapes also for what JSON allows but a terminal obeys. */
void husk_print_json_text(const char *text);
