#include "recorder/attention/map.h"

#include "recorder/attention/strip.h"

HuskSample husk_sample_range(int64_t first, int64_t end, int64_t most)
{
    /* An even step would see only one phase of a mask that repeats at a power of two. */
    int64_t step = ((end - first + most - 1) / most) | 1;
    int64_t start = first / step * step;

    return (HuskSample){start, step, (end - start + step - 1) / step};
}

static bool lies_within(HuskSample sample, int64_t length)
{
    return sample.first >= 0 && sample.first < length && sample.step > 0 && sample.count > 0 &&
           sample.count - 1 <= (length - 1 - sample.first) / sample.step;
}

static HuskValues *new_matrix(int64_t rows, int64_t columns)
{
    HuskValues *values = g_new(HuskValues, 1);
    double *cells = g_malloc_n(rows * columns, sizeof *cells);

    *values = (HuskValues){
        .type = husk_element_type_find("float64"),
        .ndim = 2,
        .shape = {rows, columns},
        .strides = {columns, 1},
        .count = rows * columns,
        .data = cells,
        .bytes = g_bytes_new_take(cells, rows * columns * sizeof *cells),
    };
    return values;
}

/* Fills the rows of the strip's queries, which start at @rows. */
static bool fill_rows(HuskStrip *strip, const HuskMap *map, double *rows, GCancellable *cancellable,
                      GError **error)
{
    HuskStripPlace *place = &strip->place;
    HuskSample keys = map->keys;
    HuskStripCells cells;

    for (int64_t column = 0; column < keys.count; column += HUSK_RUNNER_KEYS) {
        place->n_keys = (int)MIN(keys.count - column, HUSK_RUNNER_KEYS);
        for (int key = 0; key < place->n_keys; key++)
            place->keys[key] = keys.first + (column + key) * keys.step;
        if (g_cancellable_set_error_if_cancelled(cancellable, error) ||
            !husk_strip_compute(strip, map->kind, cells, error))
            return false;
        for (int query = 0; query < place->n_queries; query++) {
            for (int key = 0; key < place->n_keys; key++)
                rows[query * keys.count + column + key] = cells[key][query];
        }
    }
    return true;
}

HuskMap *husk_map_compute(const HuskHead *head, HuskMapKind kind, HuskSample queries,
                          HuskSample keys, GCancellable *cancellable, GError **error)
{
    g_auto(HuskStrip) strip = {0};

    if (head->absent[kind]) {
        g_set_error_literal(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NO_VALUES,
                            head->absent[kind]);
        return NULL;
    }
    if (!lies_within(queries, head->call->n_queries) || !lies_within(keys, head->call->n_keys)) {
        g_set_error_literal(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                            "this attention has no such queries and keys");
        return NULL;
    }
    if (!husk_strip_init(&strip, head, error))
        return NULL;

    g_autoptr(HuskMap) map = g_new(HuskMap, 1);
    *map = (HuskMap){kind, queries, keys, new_matrix(queries.count, keys.count), 0, NULL};
    for (int64_t row = 0; row < queries.count; row += HUSK_RUNNER_QUERIES) {
        husk_strip_set_queries(&strip, queries.first + row * queries.step, queries.step,
                               (int)MIN(queries.count - row, HUSK_RUNNER_QUERIES));
        if (!fill_rows(&strip, map, (double *)map->values->data + row * keys.count, cancellable,
                       error))
            return NULL;
    }
    map->n_failed = strip.score_mod.n_failed + strip.mask_mod.n_failed;
    if (strip.mask_mod.failure)
        map->failure = g_strconcat("mask_mod: ", strip.mask_mod.failure, NULL);
    else if (strip.score_mod.failure)
        map->failure = g_strconcat("score_mod: ", strip.score_mod.failure, NULL);
    return g_steal_pointer(&map);
}

void husk_map_free(HuskMap *map)
{
    husk_values_free(map->values);
    g_free(map->failure);
    g_free(map);
}
