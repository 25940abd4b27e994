/*
 * A case is a recipe for a damaged trace, and what to run on it. It is text, with these lines:
 *
 *   seed NAME          the sound trace to start from; this line comes first
 *   UPDATE ...         or any other SQL, which may put NULL where the schema forbids it
 *   byte OFFSET VALUE  sets a byte of the file, after all the SQL
 *   cut LENGTH         truncates the file
 *   reads NUMBER       the reader gives up after so many
 *   at NUMBER          the event and the tensor that the commands ask for, counted round the ids
 *   run NUMBER         only this one of the commands, counted round them
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    char *name;
    char *path; /* of a copy with small pages, which is much faster to damage */
    GBytes *image;
    int64_t n_events;
    int64_t n_tensors;
} Seed;

typedef struct {
    const Seed *seed;
    int64_t event;
    int64_t tensor;
    int64_t command; /* -1 for all */
    int64_t reads;   /* 0 for no limit */
    char *failure;   /* of the first SQL that failed, or NULL */
} Case;

/* Of Seed. */
extern GPtrArray *seeds;

/* A path in a folder that is removed at exit. Free it. */
char *case_scratch(const char *name);

/* Adds the trace at @path, which may be gzipped, under its name up to the first dot. */
void case_add_seed(const char *path);

const Seed *case_find_seed(const char *line);

/* Writes the trace that @text describes to @path. Returns false if it names no seed. */
bool case_write(const char *text, const char *path, Case *written);
