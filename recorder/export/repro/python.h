/* Spelling a stranger's text in Python so that it stays text. Results belong to the script. */
#pragma once

#include "recorder/export/repro/script.h"

bool husk_python_is_identifier(const char *text);
bool husk_python_is_keyword(const char *name);
bool husk_python_is_builtin(const char *name);

/* "params_0_weight" for "params['0.weight']". NULL if @text is NULL or has no letter. */
const char *husk_python_identifier(HuskScript *script, const char *text);

/* One line with no absolute path, fit to follow "#". */
const char *husk_python_comment(HuskScript *script, const char *text);

/* A string literal that has no holes in it. */
const char *husk_python_string(HuskScript *script, const char *text);

/* "torch.float32" for "float32". */
const char *husk_python_dtype(HuskScript *script, const char *name);

/* "(2, 3)", "(2,)" or "()" for an array of const char *. */
const char *husk_python_tuple(HuskScript *script, const GPtrArray *items);

/* The one item as it is, or else their tuple. */
const char *husk_python_one_or_tuple(HuskScript *script, const GPtrArray *items);

/* An argument of an op or an option of a transform; an array becomes a tuple. NULL is None. */
const char *husk_python_literal(HuskScript *script, JsonNode *node);

/* ---- JSON that may have any form ---- */

/* Gives an empty object unless @json, which may be NULL, is an object. */
JsonObject *husk_json_parse(const char *json);
JsonObject *husk_json_of_event(HuskTrace *trace, const HuskEvent *event);

/* Each gives NULL if @object is NULL, or the member is absent or of another type. */
JsonNode *husk_json_member(JsonObject *object, const char *name);
const char *husk_json_text(JsonObject *object, const char *name);
JsonArray *husk_json_array(JsonObject *object, const char *name);
JsonObject *husk_json_object(JsonObject *object, const char *name);

/* Returns @fallback unless @node is an integer of a sane size. */
int husk_json_integer(JsonNode *node, int fallback);
