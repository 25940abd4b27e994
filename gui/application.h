#pragma once

#include <adwaita.h>

#define HUSK_APPLICATION_ID "org.husk.Viewer"
#define HUSK_RESOURCES "/org/husk/Viewer/"

#define HUSK_TYPE_APPLICATION (husk_application_get_type())
G_DECLARE_FINAL_TYPE(HuskApplication, husk_application, HUSK, APPLICATION, AdwApplication)

/* Each viewer is a process of its own, so `husk view` returns when its window closes. */
HuskApplication *husk_application_new(void);
