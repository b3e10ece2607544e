#include "analysis/frame_name.h"
#include "base/mem.h"
#include "check.h"

#define APP "/data/app/~~x/com.shop-y/lib/arm64/libshop.so"

static void assert_shortens(const char *name, const char *expected)
{
    struct buf text = {0};
    function_add_short_name(&text, name);
    assert_string_equal(buf_text(&text), expected);
    buf_destroy(&text);
}

static void cpp_names_lose_their_noise_once(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"shop::Cart::load(int) const", "shop::Cart::load"},
        {"void std::vector<int, std::allocator<int> >::_M_realloc_insert<int&>(int&)",
         "std::vector::_M_realloc_insert"},
        {"std::__ndk1::basic_string<char>::append(char const*)", "std::basic_string::append"},
        {"(anonymous namespace)::parse(Text const&) &&", "(anonymous namespace)::parse"},
        {"std::pair<int, int> (anonymous namespace)::split<int>(int)",
         "(anonymous namespace)::split"},
        {"operator new(unsigned long)", "operator new"},
        {"operator new[](unsigned long, std::nothrow_t const&)", "operator new[]"},
        {"A::operator()(int)", "A::operator()"},
        {"A<int>::operator->() const", "A::operator->"},
        {"bool A::operator< <int>(int)", "A::operator<"},
        {"S& operator<<<char>(S&, char)", "operator<<"},
        {"A::run()::{lambda(int)#1}::operator()(int) const", "A::run::{lambda#1}::operator()"},
        {"A::name[abi:cxx11]() const", "A::name"},
        {"grow(int) [clone .isra.0]", "grow"},
        {"grow(int) (.cold.1)", "grow"},
        {"Box<(1>2)>::open()", "Box::open"},
        {"cooperator(int)", "cooperator"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_shortens(cases[i][0], cases[i][1]);
        assert_shortens(cases[i][1], cases[i][1]);
    }
}

static void other_names_stay_as_they_are(void **state)
{
    (void)state;
    static const char *const names[] = {"com.shop.Cart.<init>",
                                        "a.B.c | a.B.d",
                                        "(garbage collector)",
                                        "main.(*Cart).Load",
                                        "<T as core::fmt::Debug>::fmt",
                                        "load (cart.js:12)",
                                        "</script>",
                                        "<&\">",
                                        "a::b<",
                                        "a)",
                                        "a::b((",
                                        "libshop.so+0x1a2b"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_shortens(names[i], names[i]);
}

static void functions_are_told_apart_by_name_and_path(void **state)
{
    (void)state;
    static const struct {
        const char *name, *path, *package;
        enum origin origin;
    } cases[] = {
        {"shop::load", APP, "shop", ORIGIN_APP},
        {"std::vector::push_back", APP, "std", ORIGIN_SYSTEM},
        {"load.isra.0", APP, "", ORIGIN_APP},
        {"libshop.so.1+0x10", APP, "", ORIGIN_APP},
        {"art::Thread::Run", "/apex/com.android.art/lib64/libart.so", "art", ORIGIN_SYSTEM},
        {"com.shop.Cart.load", "/memfd:jit-cache (deleted)", "com.shop", ORIGIN_APP},
        {"com.shop.A.b | com.other.C.d", "", "com.shop", ORIGIN_APP},
        {"androidx.core.View.draw", "/data/app/x/base.apk", "androidx.core", ORIGIN_SYSTEM},
        {"com.android.launcher.A.b", "/system_ext/priv-app/L/L.apk", "com.android.launcher",
         ORIGIN_APP},
        {"androidx.bench.Shell.run", "/data/app/~~a==/androidx.bench.test-b==/oat/arm64/base.odex",
         "androidx.bench", ORIGIN_APP},
        {"androidx.test.Runner.run", "/data/app/~~a==/androidx.bench.test-b==/oat/arm64/base.odex",
         "androidx.test", ORIGIN_SYSTEM},
        {"0x4", "", "", ORIGIN_SYSTEM},
        {"(program)", "", "", ORIGIN_SYSTEM},
        {"compile", "node:internal/modules/cjs/loader", "", ORIGIN_SYSTEM},
        {"AHeapProfile_reportAllocation", APP, "", ORIGIN_PROFILER},
        {"malloc", "/opt/libheapprofd_glibc_preload.so", "", ORIGIN_SYSTEM},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(bytes_is(function_package(cases[i].name), cases[i].package));
        assert_int_equal(function_origin(cases[i].name, cases[i].path), cases[i].origin);
    }
}

static void wrappers_and_arrays_go_with_their_class(void **state)
{
    (void)state;
    assert_int_equal(class_origin("java.lang.Class<com.shop.Cart>"), ORIGIN_APP);
    assert_int_equal(class_origin("Inbox$Screen[]"), ORIGIN_APP);
    assert_int_equal(class_origin("byte[][]"), ORIGIN_SYSTEM);
    assert_int_equal(class_origin("org.kxml2.io.KXmlParser"), ORIGIN_SYSTEM);
    assert_int_equal(class_origin("[native] android.graphics.Bitmap"), ORIGIN_SYSTEM);
    assert_true(bytes_is(class_package("java.lang.Class<com.shop.Cart[]>"), "com.shop"));
    assert_true(bytes_is(class_package("Inbox$Screen"), ""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpp_names_lose_their_noise_once),
        cmocka_unit_test(other_names_stay_as_they_are),
        cmocka_unit_test(functions_are_told_apart_by_name_and_path),
        cmocka_unit_test(wrappers_and_arrays_go_with_their_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
