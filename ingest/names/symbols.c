/* Applies ModuleSymbols messages to the frames that they name. */
#include "ingest/names/symbols.h"

#include "base/wire.h"
#include "ingest/names/symbol_files.h"

enum { TEXT_BUILD_ID_SIZE = 33 }; /* Chrome writes its build ids as text already */

struct frame_address {
    uint32_t id, address;
};

/* Processes have their own mappings of one library, so many frames can share an address. */
struct frames {
    VEC(struct frame_address) all;
    struct intern modules;   /* a path, a NUL and a build id in hex */
    struct intern addresses; /* a module's index and a rel_pc */
    u32_vec sets;            /* by address: the latest symbol set, or NONE */
    struct buf key;
};

static struct buf *start_module_key(struct frames *frames, struct bytes path)
{
    frames->key.size = 0;
    buf_add_bytes(&frames->key, path);
    buf_add_char(&frames->key, '\0');
    return &frames->key;
}

static bool load_frames(struct naming *naming, struct frames *frames)
{
    struct error *err = naming->err;
    sqlite3_stmt *rows =
        sql_query(naming->db, err,
                  "SELECT f.id, m.name, m.build_id, f.rel_pc FROM stack_profile_mapping m "
                  "JOIN stack_profile_frame f ON m.id = f.mapping",
                  "");
    while (sql_next(rows, err)) {
        buf_add_bytes(start_module_key(frames, sql_bytes(rows, 1)), sql_bytes(rows, 2));
        uint64_t key[] = {intern_add(&frames->modules, buf_bytes(&frames->key), err),
                          (uint64_t)sqlite3_column_int64(rows, 3)};
        struct frame_address frame = {
            sql_index(rows, 0), intern_add(&frames->addresses, bytes_of(key, sizeof key), err)};
        if (!vec_push(&frames->all, frame, err) ||
            (frame.address == frames->sets.count && !vec_push(&frames->sets, NONE, err)))
            break;
    }
    sqlite3_finalize(rows);
    return !error_is_set(err);
}

static uint32_t add_set(struct naming *naming, const Sym__Address *address)
{
    uint32_t set = naming->symbol_count;
    for (size_t i = 0; i < address->n_lines; i++) {
        const Sym__Line *line = address->lines[i];
        naming_add_symbol(naming, set, proto_bytes(line->function), proto_bytes(line->file),
                          line->has_number && line->file.len ? line->number : NONE, NONE);
    }
    return set;
}

static void apply_module(struct naming *naming, struct frames *frames, const Sym__Module *module)
{
    struct buf *module_key = start_module_key(frames, proto_bytes(module->path));
    if (module->build_id.len == TEXT_BUILD_ID_SIZE)
        buf_add_bytes(module_key, proto_bytes(module->build_id));
    else
        buf_add_hex(module_key, proto_bytes(module->build_id));
    uint32_t index = intern_find(&frames->modules, buf_bytes(module_key));
    naming->report->unknown_mappings += index == NONE;

    for (size_t i = 0; index != NONE && i < module->n_addresses; i++) {
        const Sym__Address *address = module->addresses[i];
        if (!address->n_lines)
            continue;
        uint64_t key[] = {index, address->rel_pc};
        uint32_t known = intern_find(&frames->addresses, bytes_of(key, sizeof key));
        uint32_t set = add_set(naming, address);
        if (known < frames->sets.count)
            frames->sets.at[known] = set;
        else
            naming->report->unknown_frames++;
    }
}

static bool apply_modules(struct naming *naming, struct frames *frames, struct bytes fields)
{
    struct wire in = wire_open(fields);
    for (struct wire_field field; !error_is_set(naming->err) && wire_next(&in, &field);) {
        if (field.number != FIELD_MODULE_SYMBOLS ||
            (!frames->all.count && !load_frames(naming, frames)))
            continue;
        Sym__Module *module = proto_unpack(&sym__module__descriptor, field.bytes, naming->err);
        if (module)
            apply_module(naming, frames, module);
        else
            naming_tell(naming, "warning", "symbols_malformed",
                        "Give the libraries with --symbols.",
                        "a packet of symbols in the trace is malformed");
        proto_free(module);
    }
    return buf_check(&frames->key, naming->err) && !error_is_set(naming->err);
}

static bool store_sets(struct naming *naming, const struct frames *frames)
{
    sqlite3_stmt *update =
        sql_query(naming->db, naming->err,
                  "UPDATE stack_profile_frame SET symbol_set_id = ? WHERE id = ?", "");
    for (size_t i = 0; i < frames->all.count; i++) {
        uint32_t set = frames->sets.at[frames->all.at[i].address];
        if (set != NONE)
            sql_rerun(update, naming->err, "xx", set, frames->all.at[i].id);
    }
    sqlite3_finalize(update);
    return !error_is_set(naming->err);
}

bool symbols_resolve(struct naming *naming, struct bytes found, const text_vec *dirs)
{
    struct frames frames = {0};
    struct buf modules = {0};
    bool ok = apply_modules(naming, &frames, found) &&
              (!dirs->count || symbol_files_resolve(naming, dirs, &modules)) &&
              apply_modules(naming, &frames, buf_bytes(&modules)) && store_sets(naming, &frames);
    buf_destroy(&modules);
    vec_free(&frames.all);
    vec_free(&frames.sets);
    intern_destroy(&frames.modules);
    intern_destroy(&frames.addresses);
    buf_destroy(&frames.key);
    return ok;
}
