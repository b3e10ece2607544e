/* Many streams over one link to adbd. It outlives its links, so that the streams of a lost one can
 * be closed at leisure while a new one is in use. Any thread may open and use streams; one at a
 * time may attach and detach. */
#pragma once

#include "adb/handshake.h"

struct mux *mux_create(struct error *err);
/* Its streams must be closed. NULL is allowed. */
void mux_destroy(struct mux *mux);

/* Takes the link over, also on failure. The mux must be new or detached. */
bool mux_attach(struct mux *mux, struct link link, struct error *err);
/* Sends what is queued if that is quick, ends every stream, and closes the link, if there is one.
 */
void mux_detach(struct mux *mux);

struct stream *mux_open(struct mux *mux, const char *service, struct wait wait, struct error *err);
