/* What the writers of each part of a script share. Texts that they return belong to the script. */
#pragma once

#include "recorder/export/repro/python.h"
#include "recorder/read/values.h"

#define HUSK_MAX_STORED_ELEMENTS (1 << 26)

typedef struct {
    HuskScript *script;
    GString *out;
    GString *code; /* the same without comments, to tell which imports it needs */
    int indent;
    const HuskFrame *quoted;  /* the line in the latest comment */
    GHashTable *quoted_files; /* ids of sources */
    GHashTable *global_names;
    GHashTable *counts; /* by name: the last suffix that it got */
    GPtrArray *stored;  /* of HuskValues, for the .npz */
} HuskPage;

/* ---- write.c ---- */

void husk_page_line(HuskPage *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes sure of an empty line, or of two outside any function, unless a block has just begun. */
void husk_page_gap(HuskPage *page);

void husk_write_statements(HuskPage *page, HuskScriptFunction *function);

/* Writes a `def` whose parameters are @parameters. */
void husk_write_function(HuskPage *page, HuskScriptFunction *function, const GPtrArray *parameters);

/* ---- write-nest.c ---- */

/* Writes the function of a transform. Returns the expression that calls it. */
const char *husk_write_nest(HuskPage *page, const HuskStatement *statement);

/* ---- names.c ---- */

/* Names all that is seen from more than one function. To be called before any other is named. */
void husk_name_shared(HuskPage *page);

const char *husk_name_value(HuskPage *page, HuskScriptValue *value);

/* A name like @wish that @home does not have yet; with NULL, that no function has. */
const char *husk_name_fresh(HuskPage *page, HuskScriptFunction *home, const char *wish);

/* ---- data.c ---- */

/* The elements of @tensor, narrowed by @lanes or @picks, which may be NULL. NULL with a problem. */
HuskValues *husk_data_read(HuskScript *script, HuskId tensor, const HuskLanes *lanes,
                           const GArray *picks);

/* An expression for @values, which may be NULL. Its further lines are indented by @column. */
const char *husk_data_expression(HuskPage *page, const HuskValues *values, int column);

/* The variables for all the data that the script uses. */
void husk_write_data(HuskPage *page);

/* ---- ending.c ---- */

void husk_write_shown(HuskPage *page, const HuskStatement *statement);

/* These two print, or check, what the goal's results alone do not show. */
void husk_write_opening(HuskPage *page);
void husk_write_ending(HuskPage *page);
