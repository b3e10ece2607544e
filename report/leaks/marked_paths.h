/* The holders of dead objects, or of any class, with their paths. */
#pragma once

#include "base/json.h"
#include "heaprules/marked_path.h"

/* For a terminal. `detail` has thread names, so this is not for what gets passed around. */
void marked_paths_write_text(struct buf *out, const marked_path_vec *paths);

/* Sets "holders", "path" (the first holder's, as texts) and "paths". Returns the object, or NULL
 * when memory runs out or it was NULL. Without `with_details`, it has nothing from the heap's
 * strings. */
json_t *json_with_marked_paths(json_t *object, const marked_path_vec *paths, bool with_details);
