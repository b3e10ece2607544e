#include "cli/query/column_cache.h"

#include "base/units.h"

/* The bound rises for a dump that is too large for it, since a join within one jumps all over it.
 */
#define USUAL_LIMIT ((size_t)(256 * MIB))
enum { BYTES_PER_OBJECT = 96, BYTES_PER_REFERENCE = 32 };

static void free_piece(struct cached_piece *piece)
{
    heapgraph_index_destroy(&piece->index);
    free(piece);
}

void column_cache_destroy(struct column_cache *cache)
{
    for (size_t i = 0; i < cache->pieces.count; i++)
        free_piece(cache->pieces.at[i]);
    vec_free(&cache->pieces);
    block_codec_free(cache->codec);
}

void cached_dump_destroy(struct cached_dump *dump)
{
    free((void *)dump->blocks[0]);
}

bool column_cache_open(struct column_cache *cache, struct cached_dump *dump, struct error *err)
{
    struct heapgraph_packed *packed = &dump->packed;
    if (dump->blocks[0])
        return true;
    if (!cache->codec)
        cache->codec = block_codec_new(err);
    if (!heapgraph_packed_find(packed, cache->db, packed->ids.dump, err))
        return heapgraph_fail_as_damaged(err);

    size_t most_blocks = MAX_OF(packed->object_count, packed->reference_count) / BLOCK_LENGTH + 1;
    struct cached_piece **slots = mem_new(HEAPGRAPH_COLUMNS * most_blocks, sizeof *slots, err);
    for (size_t column = 0; slots && column < HEAPGRAPH_COLUMNS; column++)
        dump->blocks[column] = slots + column * most_blocks;
    size_t needed = (size_t)packed->object_count * BYTES_PER_OBJECT +
                    (size_t)packed->reference_count * BYTES_PER_REFERENCE;
    cache->limit = MAX_OF(cache->limit, MAX_OF(needed, USUAL_LIMIT));
    return slots;
}

/* Goes round the pieces, and drops those that were not used since it last came by. */
static void make_room(struct column_cache *cache, size_t size)
{
    while (cache->pieces.count && cache->size + size > cache->limit) {
        size_t place = cache->next_to_drop++ % cache->pieces.count;
        struct cached_piece *piece = cache->pieces.at[place];
        if (piece->was_used) {
            piece->was_used = false;
            continue;
        }
        cache->pieces.at[place] = cache->pieces.at[--cache->pieces.count];
        cache->next_to_drop = place + 1;
        cache->size -= piece->size;
        *piece->slot = NULL;
        free_piece(piece);
    }
}

/* `size` counts what the piece will point at, too. */
static bool add_piece(struct column_cache *cache, struct cached_piece **slot, size_t value_count,
                      size_t size, struct error *err)
{
    make_room(cache, size + sizeof **slot);
    if (vec_reserve(&cache->pieces, 1, err))
        *slot = mem_resize(NULL, 1, sizeof **slot + value_count * sizeof(int64_t), err);
    if (!*slot)
        return false;
    **slot = (struct cached_piece){slot, size + sizeof **slot, true};
    cache->pieces.at[cache->pieces.count++] = *slot;
    cache->size += (*slot)->size;
    return true;
}

void column_cache_fill(struct column_cache *cache, struct cached_dump *dump,
                       enum heapgraph_column column, uint32_t row, struct error *err)
{
    struct cached_piece **slot = &dump->blocks[column][row / BLOCK_LENGTH];
    size_t count = heapgraph_packed_read(&dump->packed, column, row, cache->codec, err);
    if (count && add_piece(cache, slot, count, count * sizeof(int64_t), err))
        memcpy((*slot)->values, cache->codec->values, count * sizeof(int64_t));
}

static void make_index(struct column_cache *cache, struct cached_dump *dump,
                       enum heapgraph_column column, struct error *err)
{
    size_t length = heapgraph_column_length(&dump->packed, column);
    size_t key_count = (size_t)heapgraph_column_limit(&dump->packed, column) + 1;
    int64_t least = column == COLUMN_CLASS ? 0 : -1;
    uint32_t *keys = mem_resize(NULL, length, sizeof *keys, err);
    for (uint32_t first = 0, count; first < length && !error_is_set(err); first += count) {
        count = heapgraph_packed_read(&dump->packed, column, first, cache->codec, err);
        for (uint32_t i = 0; i < count; i++)
            keys[first + i] = (uint32_t)MAX_OF(cache->codec->values[i], least);
    }
    struct heapgraph_index index = {0};
    if (!error_is_set(err) && heapgraph_index_init(&index, keys, length, key_count, err) &&
        add_piece(cache, &dump->indexes[column], 0,
                  (key_count + index.starts[key_count]) * sizeof *keys, err))
        dump->indexes[column]->index = index;
    else
        heapgraph_index_destroy(&index);
    free(keys);
}

const struct heapgraph_index *column_cache_index(struct column_cache *cache,
                                                 struct cached_dump *dump,
                                                 enum heapgraph_column column, struct error *err)
{
    if (!dump->indexes[column])
        make_index(cache, dump, column, err);
    if (!dump->indexes[column])
        return NULL;
    dump->indexes[column]->was_used = true;
    return &dump->indexes[column]->index;
}
