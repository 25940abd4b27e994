/* The visible part of one map of one head, ready to draw.
 * Never changes, so threads may share it. */
#pragma once

#include "gui/heatmap/painter.h"
#include "gui/tensor/slice.h"
#include "recorder/attention/map.h"

typedef struct {
    HuskId kernel;
    HuskMapKind kind;
    HuskChoice choice;
    HuskCellRange visible; /* holds only for a head as large as the last scene's */
} HuskSceneRequest;

typedef struct {
    HuskHead *head;
    GArray *selections; /* of HuskSelection */
    HuskMapKind kind;
    HuskGrid whole; /* all queries by all keys, without their values */
    HuskMap *map;   /* these two are NULL if the head lacks that map */
    HuskSlice *slice;
} HuskScene;

/* Reuses what it can of @last, which may be NULL; perhaps all of it. */
HuskScene *husk_scene_new(HuskTrace *trace, const HuskSceneRequest *request, HuskScene *last,
                          GCancellable *cancellable, GError **error);
HuskScene *husk_scene_ref(HuskScene *scene);
void husk_scene_unref(HuskScene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskScene, husk_scene_unref)

/* The rest need a map. */
bool husk_scene_shows(const HuskScene *scene, HuskCellRange visible);
HuskHeatmapContent husk_scene_content(const HuskScene *scene);

/* What the map shows, or what failed in it; and whether it has every cell. */
void husk_scene_describe_map(HuskText *text, const HuskScene *scene);
void husk_scene_describe_sample(HuskText *text, const HuskScene *scene);
