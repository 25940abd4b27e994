#include "gui/diff/pictures.h"

#include "gui/heatmap/heatmap.h"
#include "gui/tensor/legend.h"
#include "gui/tensor/selector-list.h"
#include "gui/widgets/markup.h"

typedef struct {
    HuskHeatmap *heatmap; /* NULL if there is nothing to draw */
    HuskLegend *legend;
    GtkLabel *pick;
    HuskSlice *slice;
} Picture;

struct _HuskDiffPictures {
    GtkBox parent_instance;

    const HuskDiffReport *report;
    HuskPool *pool;
    HuskWorker worker;
    HuskChoice choice;
    int64_t index[HUSK_TRACE_MAX_DIMS]; /* of the picked element */

    HuskSelectorList *selectors;
    Picture pictures[HUSK_N_PICTURES];
};

G_DEFINE_FINAL_TYPE(HuskDiffPictures, husk_diff_pictures, GTK_TYPE_BOX)

static const char *const names[] = {"A", "B", "A − B"};

/* "B[5, 2, 7] = 0.25" */
static void show_pick(const Picture *picture, const char *name)
{
    const HuskValues *values = picture->slice->batch->values;
    g_autoptr(HuskText) text = husk_text_new();
    char digits[HUSK_ELEMENT_TEXT_SIZE];
    int64_t row, column;

    husk_heatmap_get_pick(picture->heatmap, &row, &column);
    husk_text_plain(text, strlen(name) > 1 ? "(%s)" : "%s", name);
    husk_slice_describe_cell(text, picture->slice, row, column);
    husk_text_plain(text, " = %s",
                    husk_values_format(values,
                                       husk_grid_element(&picture->slice->grid, row, column),
                                       HUSK_EXACT_DIGITS, digits));
    husk_label_set_styled(picture->pick, text);
}

/* Only tensors that could be subtracted have their cells in common. */
static void pick_in_all(HuskDiffPictures *self)
{
    for (int i = 0; i < HUSK_N_PICTURES; i++) {
        const Picture *picture = &self->pictures[i];
        int64_t row, column;

        if (picture->slice && self->report->batches[2]) {
            husk_slice_cell(picture->slice, self->index, &row, &column);
            g_signal_handlers_block_matched(picture->heatmap, G_SIGNAL_MATCH_DATA, 0, 0, NULL, NULL,
                                            self);
            husk_heatmap_pick(picture->heatmap, row, column);
            g_signal_handlers_unblock_matched(picture->heatmap, G_SIGNAL_MATCH_DATA, 0, 0, NULL,
                                              NULL, self);
        }
        if (picture->slice)
            show_pick(picture, names[i]);
    }
}

static void on_picked(HuskDiffPictures *self, HuskHeatmap *heatmap)
{
    int64_t row, column;

    husk_heatmap_get_pick(heatmap, &row, &column);
    for (int i = 0; i < HUSK_N_PICTURES; i++) {
        if (self->pictures[i].heatmap == heatmap && self->pictures[i].slice)
            husk_slice_index(self->pictures[i].slice, row, column, self->index);
    }
    pick_in_all(self);
}

/* Takes @slice. */
static void show_slice(Picture *picture, HuskSlice *slice)
{
    g_autoptr(HuskSlice) last = picture->slice;
    HuskHeatmapContent content = husk_slice_content(slice);

    picture->slice = slice;
    husk_heatmap_show(picture->heatmap, &content);
    husk_legend_show(picture->legend, slice);
}

/* ---- Choosing ---- */

static void start_slicing(HuskDiffPictures *self);

static void on_chosen(HuskDiffPictures *self, const HuskSelection *selection)
{
    husk_choice_set(&self->choice, selection, selection->chosen, selection->tiled);
    start_slicing(self);
}

typedef struct {
    HuskChoice choice;
    HuskScale scales[HUSK_N_PICTURES];
    HuskBatch *batches[HUSK_N_PICTURES];
    HuskSlice *slices[HUSK_N_PICTURES];
} Slicing;

static void cut_slices(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Slicing *slicing = data;

    slicing->choice.scale_locked = true;
    for (int i = 0; i < HUSK_N_PICTURES; i++) {
        slicing->choice.scale = slicing->scales[i];
        if (slicing->batches[i])
            slicing->slices[i] = husk_slice_new(slicing->batches[i], &slicing->choice, cancellable);
    }
}

static void finish_slicing(void *owner, void *data, const GError *error)
{
    HuskDiffPictures *self = owner;
    Slicing *slicing = data;
    const HuskSlice *leader = NULL;

    for (int i = HUSK_N_PICTURES - 1; i >= 0; i--) {
        if (!slicing->slices[i])
            continue;
        leader = leader ? leader : slicing->slices[i];
        show_slice(&self->pictures[i], g_steal_pointer(&slicing->slices[i]));
    }
    if (leader)
        husk_selector_list_show(self->selectors, leader->selections);
    pick_in_all(self);
}

static void free_slicing(void *data)
{
    Slicing *slicing = data;

    for (int i = 0; i < HUSK_N_PICTURES; i++) {
        g_clear_pointer(&slicing->slices[i], husk_slice_free);
        g_clear_pointer(&slicing->batches[i], husk_batch_unref);
    }
    g_free(slicing);
}

static void start_slicing(HuskDiffPictures *self)
{
    static const HuskJobType type = {cut_slices, finish_slicing, free_slicing, .patience_ms = 4};
    Slicing *slicing = g_new0(Slicing, 1);

    slicing->choice = self->choice;
    for (int i = 0; i < HUSK_N_PICTURES; i++) {
        HuskBatch *batch = self->report->batches[i];

        slicing->batches[i] = batch ? husk_batch_ref(batch) : NULL;
        slicing->scales[i] = self->report->scales[i];
    }
    husk_worker_start(&self->worker, self->pool, &type, self, slicing);
}

/* ---- The widget ---- */

static GtkWidget *new_picture(HuskDiffPictures *self, int i)
{
    Picture *picture = &self->pictures[i];
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);

    picture->heatmap =
        g_object_new(HUSK_TYPE_HEATMAP, "vexpand", TRUE, "height-request", 110, NULL);
    picture->legend = g_object_new(HUSK_TYPE_LEGEND, "height-request", 46, NULL);
    picture->pick = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_START,
                                 "css-classes", (const char *[]){"code", NULL}, NULL);
    husk_accessible_set_label(picture->heatmap, names[i]);
    g_signal_connect_swapped(picture->heatmap, "picked", G_CALLBACK(on_picked), self);
    gtk_box_append(GTK_BOX(box), g_object_new(GTK_TYPE_LABEL, "label", names[i], "css-classes",
                                              (const char *[]){"heading", NULL}, NULL));
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(picture->heatmap));
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(picture->legend));
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(picture->pick));
    return box;
}

GtkWidget *husk_diff_pictures_new(const HuskDiffReport *report, HuskPool *pool)
{
    HuskDiffPictures *self = g_object_new(HUSK_TYPE_DIFF_PICTURES, "orientation",
                                          GTK_ORIENTATION_VERTICAL, "spacing", 8, NULL);
    GtkBox *row = g_object_new(GTK_TYPE_BOX, "homogeneous", TRUE, "spacing", 18, NULL);

    self->report = report;
    self->pool = pool;
    self->choice = report->choice;
    memcpy(self->index, report->index, sizeof self->index);
    for (int i = 0; i < HUSK_N_PICTURES; i++) {
        if (report->batches[i])
            gtk_box_append(row, new_picture(self, i));
    }
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(row));
    start_slicing(self);
    return GTK_WIDGET(self);
}

static void husk_diff_pictures_dispose(GObject *object)
{
    husk_worker_cancel(&HUSK_DIFF_PICTURES(object)->worker);
    G_OBJECT_CLASS(husk_diff_pictures_parent_class)->dispose(object);
}

static void husk_diff_pictures_finalize(GObject *object)
{
    HuskDiffPictures *self = HUSK_DIFF_PICTURES(object);

    for (int i = 0; i < HUSK_N_PICTURES; i++)
        g_clear_pointer(&self->pictures[i].slice, husk_slice_free);
    G_OBJECT_CLASS(husk_diff_pictures_parent_class)->finalize(object);
}

static void husk_diff_pictures_class_init(HuskDiffPicturesClass *class)
{
    G_OBJECT_CLASS(class)->dispose = husk_diff_pictures_dispose;
    G_OBJECT_CLASS(class)->finalize = husk_diff_pictures_finalize;
}

static void husk_diff_pictures_init(HuskDiffPictures *self)
{
    self->selectors = g_object_new(HUSK_TYPE_SELECTOR_LIST, "spacing", 4, NULL);
    g_signal_connect_swapped(self->selectors, "chosen", G_CALLBACK(on_chosen), self);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->selectors));
    gtk_widget_add_css_class(GTK_WIDGET(self), "diff-pictures");
}
