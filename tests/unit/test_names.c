/* What no command shows of names: the packets made for a trace, and damaged input. */
#include "check.h"

#include "base/fault.h"
#include "base/file.h"
#include "base/units.h"
#include "ingest/ingest.h"
#include "ingest/names/elf.h"
#include "ingest/names/java_names.h"
#include "ingest/names/proguard.h"
#include "ingest/names/symbolizer.h"

#include <stdio.h>

#define LIBRARY TESTS_DIR "/data/gallery.debug"

static const char map[] = "org.example.Renamed -> Inbox$EventBus:\n"
                          "    java.util.List all -> listeners\n";

static void write_file(const char *path, struct bytes content)
{
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(content.data, 1, content.size, file) == content.size &&
                fclose(file) == 0);
}

static void skip_without_symbolizer(void)
{
    struct error err = {0};
    char *program = symbolizer_find(&err);
    bool is_missing = !program;
    free(program);
    if (is_missing)
        skip();
}

/* Ingests a trace, and appends every name that it then has. */
static void list_names(const char *trace, struct names_options names, struct names_report *report,
                       struct buf *out)
{
    struct error err = {0};
    struct ingest_options options = {trace, scratch_path("names.db"), INGEST_OBJECTS_NONE, names};
    assert_ok(ingest(&options, report, &err), &err);
    sqlite3 *db;
    assert_int_equal(sqlite3_open(options.database, &db), SQLITE_OK);
    sqlite3_stmt *rows =
        sql_query(db, &err,
                  "SELECT printf('%s %s:%d', name, source_file, line_number) FROM stack_function "
                  "UNION ALL SELECT name FROM java_type UNION ALL SELECT name FROM java_field",
                  "");
    while (sql_next(rows, &err))
        buf_printf(out, "%s\n", sql_text(rows, 0));
    sqlite3_finalize(rows);
    sqlite3_close(db);
    assert_ok(!error_is_set(&err), &err);
}

static void assert_packets_carry_names(const char *trace, struct names_options names,
                                       const char *expected)
{
    struct error err = {0};
    struct names_report report = {0}, second = {0};
    struct buf from_files = {0}, from_packets = {0}, extended = {0};
    list_names(trace, names, &report, &from_files);
    assert_contains(buf_text(&from_files), expected);

    assert_ok(file_load(trace, GIB, &extended, &err), &err);
    buf_add_bytes(&extended, buf_bytes(&report.packets));
    write_file(scratch_path("extended.pftrace"), buf_bytes(&extended));
    list_names(scratch_path("extended.pftrace"), (struct names_options){0}, &second, &from_packets);
    assert_string_equal(buf_text(&from_packets), buf_text(&from_files));
    assert_true(!second.packets.size && !second.unknown_frames && !second.unknown_mappings);

    names_report_destroy(&report);
    buf_destroy(&from_files);
    buf_destroy(&from_packets);
    buf_destroy(&extended);
}

static void symbols_travel_with_the_trace(void **state)
{
    (void)state;
    skip_without_symbolizer();
    const char *dirs[] = {LIBRARY};
    assert_packets_carry_names(TESTS_DIR "/data/gallery-stripped.pftrace",
                               (struct names_options){.symbol_dirs = {dirs, 1}},
                               "gallery::FontStore::load() ././gallery.cc:33");
}

static void java_names_travel_with_the_trace(void **state)
{
    (void)state;
    const char *path = scratch_path("mapping.txt");
    write_file(path, bytes_of_text(map));
    const char *files[] = {path};
    assert_packets_carry_names(TESTS_DIR "/data/app-leak.pftrace",
                               (struct names_options){.mapping_files = {files, 1}},
                               "org.example.Renamed.all");
}

static void each_failed_allocation_is_an_error(void **state)
{
    (void)state;
    struct error err = {0};
    struct names_report report = {0};
    struct ingest_options plain = {TESTS_DIR "/data/app-leak.pftrace", scratch_path("faults.db"),
                                   INGEST_OBJECTS_NONE};
    assert_ok(ingest(&plain, &report, &err), &err);
    sqlite3 *db;
    assert_int_equal(sqlite3_open(plain.database, &db), SQLITE_OK);
    assert_ok(sql_script(db, "DELETE FROM unnamed_library; DELETE FROM stack_function", &err),
              &err);

    const char *files[] = {scratch_path("mapping.txt")}, *dirs[] = {TESTS_DIR "/unit"};
    write_file(files[0], bytes_of_text(map));
    struct names_options options = {{dirs, 1}, {files, 1}};
    u64_vec callsites = {(uint64_t[]){map_pair(NONE, 0)}, 1};
    for (long step = 1, struck = true; struck; step++) {
        assert_ok(sql_script(db, "BEGIN", &err), &err);
        fault_arm(FAULT_ALLOCATE, step);
        bool ok = names_resolve(db, bytes_of_text(""), &callsites, &options, NULL, &report, &err);
        struck = !fault_is_armed(FAULT_ALLOCATE);
        fault_arm(FAULT_ALLOCATE, 0);
        assert_int_equal(ok, !struck);
        assert_int_equal(err.kind, struck ? ERROR_MEMORY : ERROR_NONE);
        error_clear(&err);
        names_report_destroy(&report);
        sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
    }
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

static void a_damaged_elf_file_is_never_read_past_its_end(void **state)
{
    (void)state;
    struct error err = {0};
    struct buf whole = {0};
    struct elf elf;
    assert_ok(file_load(LIBRARY, GIB, &whole, &err), &err);
    assert_true(elf_read(buf_bytes(&whole), &elf));
    assert_true(elf.build_id.size == 20 && elf.detail == ELF_DEBUG_INFO &&
                elf.code.address == 0x1000);

    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        size_t size = i % 4 ? whole.size : 1 + random_below(&seed, 1024);
        uint8_t *file = (uint8_t *)mem_copy(whole.data, size, &err);
        for (int hit = 0; hit < 20; hit++) { /* the headers lie at both ends */
            size_t offset = random_below(&seed, MIN_OF(size, 2048));
            file[hit % 2 ? offset : size - 1 - offset] = (uint8_t)random_below(&seed, 256);
        }
        if (elf_read(bytes_of(file, size), &elf))
            assert_true(elf.build_id.data >= file &&
                        elf.build_id.data + elf.build_id.size <= file + size && elf.code.alignment);
        free(file);
    }
    buf_destroy(&whole);
}

static void a_method_line_gives_both_ranges(void **state)
{
    (void)state;
    struct proguard_line line;
    struct bytes text = bytes_of_text("    12:14:a.B[] c.D.lambda$e$0(int,f.G):70 -> <init>");
    assert_true(proguard_parse_line(text, &line) && line.kind == PROGUARD_METHOD);
    assert_true(bytes_is(line.type, "a.B[]") && bytes_is(line.name, "c.D.lambda$e$0") &&
                bytes_is(line.short_name, "<init>"));
    assert_true(line.short_lines.first == 12 && line.short_lines.last == 14 &&
                line.lines.first == 70 && line.lines.last == 70);
    for (text.size -= strlen("<init>"); text.size > strlen("    "); text.size--)
        assert_false(proguard_parse_line(text, &line));
}

static void a_path_tells_its_package(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/data/app/com.a-1/base.apk", "com.a"},
        {"/data/app/~~x-y==/com.a-z-w==/split.apk!classes2.dex", "com.a"},
        {"/[anon:dalvik-classes.dex extracted in memory from /data/app/com.a-1/base.apk]", "com.a"},
        {"/product/app/Maps/Maps.apk", "com.google.android.apps.maps"},
        {"/data/app/com.a/base.apk", ""},
        {"/data/app/", ""},
        {"/system/framework/framework.jar", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_true(bytes_is(java_package_of(cases[i][0]), cases[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_travel_with_the_trace),
        cmocka_unit_test(java_names_travel_with_the_trace),
        cmocka_unit_test(each_failed_allocation_is_an_error),
        cmocka_unit_test(a_damaged_elf_file_is_never_read_past_its_end),
        cmocka_unit_test(a_method_line_gives_both_ranges),
        cmocka_unit_test(a_path_tells_its_package),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
