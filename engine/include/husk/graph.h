/* A function captured as a graph of ops, as by make_fx. */
#pragma once

#include <husk/transforms.h>
#include <stdio.h>

typedef struct HuskGraph HuskGraph;

/* A zeroed struct, or NULL, gives the defaults. */
typedef struct {
    bool shapes_only; /* run no kernel. Inside a transform, a branch or a capture, none ever runs */
    bool symbolic;    /* the same, and the graph takes inputs of any sizes that pass its guards */
} HuskCaptureOptions;

/**
 * Runs @f on @inputs, and records the ops that come out below all its transforms. Tensors that @f
 * closes over become constants, which the graph shares with their owners.
 *
 * Returns: the graph, which the caller frees. Fails if @f reads a value that it has computed.
 */
HUSK_API HuskGraph *husk_capture(const HuskFunction *f, HuskTensors inputs,
                                 const HuskCaptureOptions *options);

HUSK_API void husk_graph_free(HuskGraph *graph);

/** Runs @graph under whatever transforms and capture are running. */
HUSK_API bool husk_graph_run(HuskGraph *graph, HuskTensors inputs, HuskTensors *outputs);

/** Returns: @graph as a function, for a transform. It is valid as long as @graph is. */
HUSK_API HuskFunction husk_graph_function(HuskGraph *graph);

/* A zeroed struct, or NULL, gives the defaults. */
typedef struct {
    bool strides; /* "f32[2, 3][3, 1]" in place of "f32[2, 3]" */
    bool devices; /* "f32[2, 3]cpu" */
} HuskPrintOptions;

/** Prints @graph as Python, with source lines where they are known, and its subgraphs nested. */
HUSK_API bool husk_graph_print(const HuskGraph *graph, FILE *stream,
                               const HuskPrintOptions *options);
