/* Captured graphs, and the events that ran or added their lines. */
#pragma once

#include "recorder/read/event.h"

typedef enum {
    HUSK_NO_GRAPHS,
    HUSK_ONLY_BODIES, /* of higher-order ops, such as a score_mod */
    HUSK_OWN_GRAPHS,  /* that the program asked for */
} HuskGraphsHeld;

HuskGraphsHeld husk_trace_graphs(HuskTrace *trace);

typedef struct {
    char *kind; /* "captured", "forward", "joint" */
    char *name;
    char **lines; /* printable */
    int n_lines;
} HuskListing;

/* NULL if the trace lacks it, as when the recording was cut short inside its capture. */
HuskListing *husk_listing_read(HuskTrace *trace, HuskId id);
void husk_listing_free(HuskListing *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskListing, husk_listing_free)

/* Where an event is in a graph. */
typedef struct {
    HuskEvent scope; /* that runs or captures the graph; its id is 0 if there is none */
    int64_t line;    /* 0 if the event belongs to no one line */
} HuskGraphPlace;

HuskGraphPlace husk_graph_place(HuskTrace *trace, HuskId id);

/* The event in @scope for @line of its graph: that of the nearest line above, if it has none. */
HuskId husk_graph_event_at(HuskTrace *trace, const HuskEvent *scope, int64_t line);
