#include "gui/events/outline-model.h"

struct _HuskOutlineModel {
    GObject parent_instance;

    HuskOutline *outline;
};

static GType get_item_type(GListModel *model)
{
    return G_TYPE_OBJECT;
}

static guint get_n_items(GListModel *model)
{
    const HuskOutline *outline = HUSK_OUTLINE_MODEL(model)->outline;

    return outline ? husk_outline_n_rows(outline) : 0;
}

static gpointer get_item(GListModel *model, guint position)
{
    return position < get_n_items(model) ? g_object_new(G_TYPE_OBJECT, NULL) : NULL;
}

static void list_model_init(GListModelInterface *interface)
{
    interface->get_item_type = get_item_type;
    interface->get_n_items = get_n_items;
    interface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(HuskOutlineModel, husk_outline_model, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, list_model_init))

static void on_changed(guint position, guint removed, guint added, void *model)
{
    if (removed > 0 || added > 0)
        g_list_model_items_changed(model, position, removed, added);
}

/* Told of one change that both removes and adds, a list view would fetch every new item. */
void husk_outline_model_reset(HuskOutlineModel *self, HuskTrace *trace, int level)
{
    guint removed = get_n_items(G_LIST_MODEL(self));

    g_clear_pointer(&self->outline, husk_outline_free);
    on_changed(0, removed, 0, self);
    if (trace)
        self->outline = husk_outline_new(trace, level, on_changed, self);
    on_changed(0, 0, get_n_items(G_LIST_MODEL(self)), self);
}

HuskOutline *husk_outline_model_outline(HuskOutlineModel *self)
{
    return self->outline;
}

const HuskOutlineRow *husk_outline_model_row(HuskOutlineModel *self, guint position)
{
    return self->outline ? husk_outline_row(self->outline, position) : NULL;
}

bool husk_outline_model_climb(HuskOutlineModel *self, guint *position)
{
    const HuskOutlineRow *row = husk_outline_model_row(self, *position);

    if (!row || row->depth == 0)
        return false;
    while (husk_outline_row(self->outline, --*position)->depth >= row->depth)
        ;
    return true;
}

static void husk_outline_model_class_init(HuskOutlineModelClass *class)
{
}

static void husk_outline_model_init(HuskOutlineModel *self)
{
}
