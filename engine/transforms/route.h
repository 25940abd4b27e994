/* The nodes that one backward pass visits. A tape holds nothing of a pass, so passes may nest. */
#pragma once

#include "engine/core/node.h"

typedef struct {
    HuskNode *node;
    bool is_goal;
    bool leads_on;          /* to a goal */
    HuskTensor **gradients; /* owned; what has arrived for each of the node's results */
    int n_gradients;
} HuskStop;

typedef struct {
    HuskStop *stops; /* latest first, so that a gradient is complete when its turn comes */
    int64_t count;
    HuskNode **goals; /* the node of each input, as it was when the pass began */
} HuskRoute;

/* Finds the nodes between @outputs and @inputs, or the leaves if there are no inputs. The route is
 * in the innermost scope, and must also be freed. */
bool husk_route_plan(HuskRoute *route, const HuskLevel *level, HuskTensors outputs,
                     HuskTensors inputs);
void husk_route_free(HuskRoute *route);

/* NULL if @node is NULL or not on the route. */
HuskStop *husk_route_find(const HuskRoute *route, const HuskNode *node);

/* The same for the node that made an input of the node of @stop. */
HuskStop *husk_route_source(const HuskRoute *route, const HuskStop *stop, int input);

void husk_stop_clear(HuskStop *stop);
