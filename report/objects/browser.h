/* The answers of the object browser, as cli/serve/web/objects/ takes them. Objects go by their ids
 * in SQL. They have the heap's values, and so are for the dashboard alone. NULL is a failure. */
#pragma once

#include "analysis/objects/browser.h"
#include "base/json.h"

/* A list that may be long comes in pages of this many, of which the first is page 0. */
enum { OBJECTS_PER_PAGE = 50 };

json_t *browser_classes_json(const struct object_browser *browser);
/* Those of a KiB or more, in no order. */
json_t *browser_owners_json(const struct object_browser *browser);
json_t *browser_instances_json(const struct object_browser *browser, uint32_t class, uint32_t page,
                               struct error *err);
json_t *browser_object_json(const struct object_browser *browser, uint32_t object, uint32_t page,
                            uint32_t referrer_page, struct error *err);
/* A few levels of what object_browser_list_dominated() gives, and the dominators above. */
json_t *browser_tree_json(const struct object_browser *browser, uint32_t object, uint32_t class,
                          struct error *err);
