#include "ingest/hprof/value_rows.h"

#include "heapgraph/value_tables.h"

static const char copy[] =
    "INSERT INTO _object_data SELECT v.id, v.id, field_set_id, value_string, array_element_type,"
    "  array_element_count, array_data_hash"
    " FROM _object o CROSS JOIN packed_heap_graph_object_data v ON v.id = o.id;"
    "INSERT INTO _primitive SELECT v.id, v.field_set_id, NULL, field_name, field_type,"
    "  coalesce(bool_value, byte_value, char_value, short_value, int_value, long_value,"
    "    float_value, double_value)"
    " FROM _object_data d CROSS JOIN packed_heap_graph_primitive v USING (field_set_id);"
    "DROP TABLE packed_heap_graph_object_data; DROP TABLE packed_heap_graph_primitive";

bool value_rows_write(sqlite3 *db, struct error *err)
{
    struct value_source source = {db};
    bool ok = value_tables_install(&source, "packed_", err) && sql_script(db, copy, err);
    value_source_destroy(&source);
    return ok;
}
